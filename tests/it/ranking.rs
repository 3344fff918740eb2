//! What the ranker promises beyond its scores on the benchmarks.

use serde_json::{Value, json};

use crate::home::{Home, said, stdout, text, with};

/// A Thursday.
const NOW: [&str; 2] = ["--now", "2026-05-14T12:00:00Z"];

fn on(date: &str, id: &str, words: &str) -> Value {
    with(said(id, words), json!({ "time": format!("2026-{date}T10:00:00Z") }))
}

fn diary() -> Home {
    let home = Home::new();
    home.import(&[
        on("01-05", "seoul", "I live in Seoul, near the river."),
        on("02-11", "dog", "My dog is called Pepper."),
        on("03-03", "march-run", "I ran ten kilometres in the park."),
        on("03-20", "busan", "I moved to Busan for a new job."),
        on("04-09", "told-later", "Yesterday I went to a concert with my cousin."),
        on("04-21", "other-concert", "I went to a concert with my cousin."),
        on("05-08", "thanks", "Thanks!"),
        on("05-08", "friday", "I need a plan for repainting the stairwell before my parents visit."),
        on("05-12", "tuesday-run", "I ran five kilometres in the park."),
        on("05-13", "soup", "How long should lentil soup simmer?"),
    ]);
    home
}

#[test]
fn dates_are_preferred_and_a_time_alone_gives_its_turns() {
    let home = diary();
    let found = |query: &str| home.found(&[&[query], &NOW[..]].concat());
    assert_eq!(found("How far did I run in March?")[..2], ["march-run", "tuesday-run"]);
    assert_eq!(found("How far did I run last Tuesday?")[..2], ["tuesday-run", "march-run"]);
    assert_eq!(found("Who was at the concert on April 8th?")[0], "told-later");
    for query in ["What did we talk about on Friday?", "지난주에 무슨 얘기 했지?", "我们上周五聊了什么？"]
    {
        assert_eq!(found(query), ["friday", "thanks"], "{query}");
    }
    assert_eq!(found("What was our last conversation about?"), ["soup"]);
    assert_eq!(found("What was on the agenda two days ago?")[0], "tuesday-run");
}

#[test]
fn the_users_time_zone_decides_the_day() {
    let late = with(said("late", "A thought at midnight"), json!({ "time": "2026-05-12T16:00:00Z" }));
    let home = Home::with(&[late, on("05-12", "noon", "A thought at noon")]);
    assert_eq!(home.found(&["what did we discuss yesterday?", "--now", "2026-05-14T09:00:00+09:00"]), ["late"]);
}

#[test]
fn the_newer_statement_comes_first_only_when_the_present_is_asked_for() {
    let home = diary();
    assert_eq!(home.found(&["Where do I live?"])[0], "seoul");
    assert_eq!(home.found(&["Where do I live now?"])[..2], ["busan", "seoul"]);
    assert_eq!(home.found(&["What is my dog called now?"])[0], "dog");
}

#[test]
fn each_part_of_a_question_gets_evidence() {
    let home = diary();
    let mut found = home.found(&["Who did I go to a concert with, and what is my dog called?", "-k", "2"]);
    found.retain(|id| id != "dog");
    assert!(matches!(&found[..], [concert] if concert == "told-later" || concert == "other-concert"), "{found:?}");
}

#[test]
fn a_poor_match_is_flagged_and_still_returned() {
    let home = diary();
    let poor = home.json(&["search", "quarterly tax filing for a Delaware corporation"]);
    assert!(poor["weak"] == true && poor["hits"].as_array().unwrap().len() == 10);
    assert!(stdout(&home.run(&["search", "quarterly tax filing"])).contains("Nothing matches well"));
    assert_eq!(home.json(&["search", "what is my pet's name?"])["weak"], false);
}

#[test]
fn explain_adds_up_and_says_what_was_understood() {
    let answer = diary().json(&[&["search", "where did I run in March?", "--explain"], &NOW[..]].concat());
    assert_eq!(answer["understood"]["periods"][0]["start"], "2026-03-01T00:00:00Z");
    for hit in answer["hits"].as_array().unwrap() {
        let sum: f64 = hit["signals"].as_array().unwrap().iter().map(|signal| signal["effect"].as_f64().unwrap()).sum();
        assert!((sum - hit["score"].as_f64().unwrap()).abs() < 1e-3);
    }
}

#[test]
fn copies_and_abandoned_branches_give_way() {
    let answer =
        "To descale the kettle, fill it with equal parts vinegar and water, boil it, leave it for an hour and rinse";
    let mut messages: Vec<Value> =
        (0..150).map(|n| said(&format!("copy{n}"), &format!("{answer} {}.", n % 3))).collect();
    let other = "Citric acid is what I ended up using on the limescale in the kettle.";
    messages.extend([with(said("abandoned", other), json!({ "branch": "abandoned" })), said("other", other)]);
    let home = Home::with(&messages);
    for mode in ["hybrid", "keyword"] {
        let found = home.found(&["descale the kettle", "-k", "3", "--mode", mode]);
        assert!(found[0].starts_with("copy") && found[1] == "other" && found.len() == 3, "{found:?}");
    }
    let home = Home::with(&[&messages[..2], &messages[151..]].concat());
    assert_eq!(home.found(&["descale the kettle with vinegar", "--by", "chat"])[2], "other");
}

#[test]
fn an_answer_is_found_by_the_question_before_it_and_by_its_speaker() {
    let turns = [
        ("Ana", "Lovely weather today."),
        ("Bo", "It is! Ana, which instrument did you take up?"),
        ("Ana", "The cello, and I practise every single evening."),
        ("Bo", "Nice. I should get going."),
    ];
    let turns = turns
        .iter()
        .zip(0..)
        .map(|((speaker, words), n)| with(said(&n.to_string(), words), json!({ "chat_id": "c", "speaker": speaker })));
    let home = Home::with(&turns.collect::<Vec<_>>());
    let query = "Which instrument did Ana take up?";
    assert_eq!(home.found(&[query])[..3], ["2", "1", "0"]);
    assert_eq!(home.found(&[query, "--mode", "keyword"]), ["1"]);
    assert!(text(&home.hits(&[query])[1]["answer"]["text"]).contains("cello"));
}

#[test]
fn the_assistants_own_words_find_its_turn() {
    let turn = |id, role, words| with(said(id, words), json!({ "chat_id": "c", "role": role }));
    let home = Home::new();
    home.import(&[
        turn("q", "user", "I want to keep my basil alive indoors. What should I do?"),
        turn("a", "assistant", "Give basil six hours of sun, and pinch off the flower buds."),
    ]);
    for query in ["pinch off the flower buds", "flower buds", "What did you say about basil and sun?"] {
        assert_eq!(home.found(&[query])[0], "a", "{query}");
    }
}

/// One chat, in which a turn's id starts with the first letter of its role.
fn exchange(chat: &str, turns: &[(&str, &str)]) -> Vec<Value> {
    let role = |id: &str| if id.starts_with('u') { "user" } else { "assistant" };
    turns.iter().map(|(id, words)| with(said(id, words), json!({ "chat_id": chat, "role": role(id) }))).collect()
}

#[test]
fn a_question_about_how_it_was_solved_gets_the_turn_that_solved_it() {
    let home = diary();
    let agent = [
        ("u-error", "The deploy dies with a TLS error: x509 certificate signed by unknown authority"),
        ("a-looks", "Let me look at the TLS configuration."),
        ("u-nudge", "fix it"),
        ("a-wrong", "I changed the minimum protocol version to 1.2."),
        ("u-failed", "Still the same."),
        ("a-reads", "Let me read the Dockerfile."),
        ("a-right", "The slim image ships no root store. I added ca-certificates to it, and the rollout goes through."),
        ("u-commit", "commit that"),
        ("a-commit", "Done."),
        ("u-other", "Now rename the billing module to invoices, and update every import of it."),
        ("a-other", "I changed the name in eleven files, and the tests pass."),
    ];
    let by_the_user = [
        ("u-jam", "My printer reports a paper jam though the tray is clear."),
        ("a-guess", "Try switching it off for a minute."),
        ("u-found", "Never mind, it turned out that a staple was stuck under the roller."),
    ];
    let korean = [
        ("u-ko", "빌드할 때 메모리 부족 오류가 나요"),
        ("a-ko-wrong", "캐시를 지워 보세요."),
        ("u-ko-failed", "여전히 안 돼요"),
        ("a-ko-right", "워커 수를 2개로 줄이도록 설정을 수정했습니다."),
    ];
    let unsolved =
        [("u-flaky", "The checkout test is flaky on Mondays"), ("a-intends", "Let me check what's failing.")];
    home.import(&exchange("flaky", &unsolved));
    home.import(&[exchange("tls", &agent), exchange("printer", &by_the_user), exchange("build", &korean)].concat());
    for by in ["message", "chat"] {
        assert_eq!(home.found(&["How did we fix that TLS error?", "--by", by])[0], "a-right");
    }
    assert_eq!(home.found(&["How was the paper jam solved?"])[0], "u-found");
    assert_eq!(home.found(&["메모리 부족 오류 어떻게 해결했지?"])[0], "a-ko-right");
    assert_eq!(home.found(&["How did we fix the flaky checkout test?"])[0], "u-flaky");
    assert_eq!(home.found(&["When did we get a TLS error?"])[0], "u-error");
    assert!(!home.found(&["How did we fix that TLS error?", "--role", "user"]).contains(&"a-right".to_owned()));
}

#[test]
fn a_name_in_the_best_turn_leads_to_the_rest_of_the_answer() {
    let home = diary();
    let hit = |id: &str| {
        let hits = home.hits(&["Where does my cousin work?", "--explain", "-k", "20"]);
        hits.into_iter().find(|hit| hit["message_id"] == id).unwrap()
    };
    home.import(&[
        on("02-01", "name", "I have one cousin, and I call her Minseo."),
        on("02-20", "linked", "Last month Minseo joined the port authority."),
        on("02-21", "unlinked", "Last month Haruka joined the port authority."),
    ]);
    let follows = |hit: &Value| hit["signals"].as_array().unwrap().iter().any(|signal| signal["name"] == "follows");
    let (linked, unlinked) = (hit("linked"), hit("unlinked"));
    assert!(follows(&linked) && !follows(&unlinked) && linked["score"].as_f64() > unlinked["score"].as_f64());
}
