//! Search, show, chats and status.

use serde_json::json;

use crate::home::{Home, parsed, said, stdout, text, with};

#[test]
fn words_are_found_in_each_language_and_in_code() {
    let cases = [
        ("비밀번호", "비밀번호는 자주 바꾸는 게 좋아요"),
        ("猫", "我家的猫很胖"),
        ("hiking", "We hiked the ridge"),
        ("retry", "call max_retry_count first"),
        ("parser.rs", "see src/import/parser.rs"),
        ("9fceb02", "broken since 9fceb02d0ae598e95dc970b74767f19372d61af8"),
        ("🎉", "shipped 🎉"),
        ("to be or not to be", "To be, or not to be"),
    ];
    let home = Home::with(&cases.map(|(query, message)| said(query, message)));
    for (query, _) in cases {
        assert_eq!(home.found(&[query, "--mode", "keyword"]), [query]);
    }
}

#[test]
fn any_text_is_a_query() {
    let home = Home::new();
    home.import(&[said("1", "hello")]);
    for query in
        ["", "   ", "\"", "\"\"", "a:b AND (c OR", "*?[]{}\\~^", "'; DROP TABLE chats; --", "\u{202e}\u{1b}[2J"]
    {
        assert!(home.json(&["search", "--", query])["hits"].is_array(), "{query}");
    }
}

#[test]
fn a_quoted_phrase_must_occur() {
    let home = Home::new();
    home.import(&[
        said("yes", "Drain the Rain\nBarrel now"),
        said("stem", "it rained barrels"),
        said("order", "barrel rain"),
    ]);
    for mode in ["hybrid", "keyword", "vector"] {
        assert_eq!(home.found(&["water \"rain barrel\"", "--mode", mode]), ["yes"]);
    }
}

#[test]
fn the_end_of_a_long_message_is_found_by_word_and_by_meaning() {
    let filler: String = (0..300).map(|n| format!("Invoice {n} was paid on time and filed. ")).collect();
    let long = format!("{filler}\n\nFinally, the dog must see the veterinarian about his limp.");
    let home = Home::new();
    home.import(&[said("long", &long), said("other", "The printer is out of paper.")]);
    for (query, mode) in [("limp", "keyword"), ("injured pet needs a doctor", "vector"), ("injured pet", "hybrid")] {
        let hits = home.hits(&[query, "--mode", mode]);
        let (start, end) = (hits[0]["start"].as_u64().unwrap() as usize, hits[0]["end"].as_u64().unwrap() as usize);
        assert_eq!(hits[0]["text"], long[start..end]);
        assert!(start > 0 && long[start..end].ends_with("about his limp."), "{mode}");
        assert_eq!(hits.iter().filter(|hit| hit["message_id"] == "long").count(), 1);
    }
}

#[test]
fn filters_apply_before_the_best_are_cut() {
    let common = json!({ "time": "2026-03-10T12:00:00Z", "source": "a", "project": "p" });
    let mut messages: Vec<_> =
        (0..400).map(|n| with(said(&n.to_string(), &format!("tea tea {n}")), common.clone())).collect();
    let rare = |id: &str, fields| {
        with(with(said(id, &format!("After the {id} meeting we had some cake and tea")), common.clone()), fields)
    };
    messages.extend([
        rare("late", json!({ "time": "2026-04-01T00:00:00Z" })),
        rare("early", json!({ "time": "2026-02-28T23:59:59Z" })),
        rare("role", json!({ "role": "assistant" })),
        rare("source", json!({ "source": "b" })),
        rare("project", json!({ "project": "q" })),
        rare("timeless", json!({ "time": null })),
    ]);
    let home = Home::new();
    home.import(&messages);
    for (flag, value, id) in [
        ("--after", "2026-04-01", "late"),
        ("--before", "last month", "early"),
        ("--role", "assistant", "role"),
        ("--source", "b", "source"),
        ("--project", "q", "project"),
        ("--chat", "chat-timeless", "timeless"),
    ] {
        for mode in ["hybrid", "keyword", "vector"] {
            assert_eq!(home.found(&["tea", flag, value, "--mode", mode, "--now", "2026-04-15T00:00:00Z"]), [id]);
        }
    }
}

#[test]
fn by_chat_gives_each_chat_once_even_if_one_is_huge() {
    let mut messages: Vec<_> =
        (0..600).map(|n| with(said(&n.to_string(), &format!("tea {n}")), json!({ "chat_id": "huge" }))).collect();
    messages.push(said("small", "In the afternoon there was a walk, some rain, and then a cup of tea"));
    let home = Home::new();
    home.import(&messages);
    for mode in ["hybrid", "keyword", "vector", "fusion"] {
        let hits = home.hits(&["tea", "--by", "chat", "--mode", mode]);
        let mut chats: Vec<&str> = hits.iter().map(|hit| text(&hit["chat_id"])).collect();
        chats.sort_unstable();
        assert_eq!(chats, ["chat-small", "huge"], "{mode}");
    }
}

#[test]
fn a_batch_answers_every_line_in_step() {
    let home = Home::with(&[said("1", "apples"), said("2", "pears")]);
    let answers = parsed(&home.pipe(&["search", "--batch"], "{\"query\": \"pear\"}\n\n{\"query\": \"plum\"}\n"));
    assert_eq!((&answers[0]["hits"][0]["message_id"], &answers[1]["hits"]), (&json!("2"), &json!([])));

    let output = home.pipe(&["search", "--batch"], "nonsense\n{\"query\": \"apple\"}\n");
    assert_eq!((output.status.code(), stdout(&output).lines().count()), (Some(2), 2));
}

#[test]
fn an_absent_store_has_nothing_and_stays_absent() {
    let home = Home::new();
    for (args, list) in [(&["search", "x"][..], "hits"), (&["chats"], "chats"), (&["show", "x"], "messages")] {
        let output = home.run(&[&["--json"], args].concat());
        assert_eq!((output.status.code(), &parsed(&output)[0][list]), (Some(1), &json!([])));
    }
    assert!(home.is_absent());
}

#[test]
fn chats_come_most_recent_first_and_status_counts_them() {
    let at = |id, time: &str| with(said(id, "hello"), json!({ "time": time }));
    let home =
        Home::with(&[at("old", "2025-01-01T00:00:00Z"), said("undated", "hello"), at("new", "2026-01-01T00:00:00Z")]);
    let chats = home.json(&["chats"]);
    let ids: Vec<&str> = chats["chats"].as_array().unwrap().iter().map(|chat| text(&chat["chat_id"])).collect();
    assert_eq!(ids, ["chat-new", "chat-old", "chat-undated"]);
    let status = home.json(&["status"]);
    assert_eq!([&status["chats"], &status["messages"], &status["pending"]], [3, 3, 3]);
}

#[test]
fn stored_text_cannot_drive_the_terminal() {
    let nasty = "alarm \u{1b}]0;title\u{7}\u{9b}2J\rgone\u{202e}";
    let home = Home::with(&[with(said("1", nasty), json!({ "title": nasty, "speaker": nasty }))]);
    for args in [&["search", "alarm"][..], &["show", "chat-1"], &["chats"], &["export"]] {
        let page = stdout(&home.command(args).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").output().unwrap());
        assert!(
            page.contains("gone") && !page.contains(['\u{7}', '\u{9b}', '\r', '\u{202e}']) && !page.contains("\u{1b}]")
        );
    }
}

#[test]
fn the_demo_answers_and_leaves_no_store() {
    let home = Home::new();
    let answers = home.lines(&["demo"]);
    let chats: Vec<&str> = answers[1..].iter().map(|answer| text(&answer["hits"][0]["chat_id"])).collect();
    assert_eq!(chats[..4], ["sourdough", "cat-checkup", "uploader", "jeju"]);
    assert!(home.is_absent());
    assert!(stdout(&home.run(&["completions", "bash"])).contains("--no-embed"));
}

#[test]
fn the_order_of_a_versions_numbers_counts() {
    let home = Home::with(&[
        said("a", "Pinned to v2.3.14."),
        said("b", "We moved on to v2.14.3 in the spring, after a long wait."),
    ]);
    for (query, expected) in [("v2.3.14", "a"), ("v2.14.3", "b"), ("2.14.3", "b")] {
        assert_eq!(home.found(&[query, "--mode", "keyword"])[0], expected);
    }
}

#[test]
fn a_mistyped_or_unfinished_word_finds_the_one_that_was_meant() {
    let home = Home::with(&[said("k", "Kubernetes drains the node"), said("c", "The configuration is lost")]);
    for (query, expected) in [("kuberntes", "k"), ("kubrenetes", "k"), ("kuber", "k"), ("configurat", "c")] {
        assert_eq!(home.found(&[query]), [expected], "{query}");
        assert!(home.found(&[query, "--mode", "keyword"]).is_empty());
    }
}

#[test]
fn a_closed_project_suggests_no_word() {
    let home =
        Home::with(&[with(said("k", "Zanzibarium ships in May"), json!({ "project": "vault" })), said("o", "Hello")]);
    home.json(&["project", "set", "vault", "--mode", "isolated"]);
    assert_eq!(home.json(&["search", "zanzi", "--explain"])["understood"]["terms"], json!(["zanzi"]));
    assert_eq!(home.found(&["zanzi", "--in", "vault"]), ["k"]);
}

#[test]
fn a_hit_that_was_found_by_its_meaning_shows_its_closest_sentence() {
    let (first, closest) = ("The invoice went out on Monday. ", "Our dog has been limping since the walk.");
    let home = Home::new();
    home.import(&[said("1", &format!("{first}{closest} The printer is out of paper."))]);
    let hit = &home.hits(&["injured pet", "--closest"])[0];
    assert_eq!(hit["closest"], json!({ "start": first.len(), "end": first.len() + closest.len() }));
    assert!(stdout(&home.run(&["search", "injured pet"])).contains(&format!("   … {closest}")));
    assert!(home.hits(&["invoice", "--closest"])[0].get("closest").is_none());
}

#[test]
fn a_citation_as_a_query_opens_its_message() {
    let home = Home::with(&[said("1", "The barrel is drained"), said("2", "The gutter leaks")]);
    let cite = text(&home.hits(&["gutter"])[0]["cite"]).to_owned();
    assert_eq!(home.found(&[&format!("[{cite}]")]), ["2"]);
    let unknown = home.json(&["search", "7k2m9x4qv1bd:0-118"]);
    assert!(unknown["hits"] == json!([]) && text(&unknown["warnings"][0]).contains("no message is cited"));
}

#[test]
fn one_stray_word_does_not_outweigh_the_meaning_of_a_few_typed_ones() {
    let home = Home::new();
    home.import(&[
        said("stray", "How quickly can you reply?"),
        said("meant", "I need meatless dinner recipes that take under twenty minutes"),
        said("other", "The printer is out of paper."),
    ]);
    assert_eq!(home.found(&["vegetarian quick meals"])[0], "meant");
}
