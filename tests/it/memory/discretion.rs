//! What a pack leaves out, and whose words are the user's.

use serde_json::json;

use crate::home::{Home, jsonl, said, with};

#[test]
fn a_pack_quotes_neither_a_no_memory_chat_nor_a_paused_one() {
    let home = Home::new();
    home.import(&[with(said("1", "Which tram goes to my interview at Globex?"), json!({ "mode": "no-memory" }))]);
    home.json(&["memory", "pause"]);
    home.say("paused", &["Which bus goes to my interview at Hooli?"]);
    home.json(&["memory", "resume"]);
    home.say("open", &["Which train goes to my interview at Acme?"]);
    let pack = home.pack(&["where was my interview?"]);
    assert!(pack.contains("Acme") && !pack.contains("Globex") && !pack.contains("Hooli"), "{pack}");
    assert_eq!(home.hits(&["interview"]).len(), 3);
}

#[test]
fn a_sensitive_statement_is_quoted_only_for_a_request_about_it_dreamed_or_not() {
    let reply = with(
        said("2", "Lithium can make a long work day tiring."),
        json!({ "role": "assistant", "chat_id": "chat-1" }),
    );
    let home = Home::new();
    home.import(&[said("1", "I take lithium for my bipolar disorder. How do I plan my work day?"), reply]);
    for step in ["status", "dream"] {
        home.json(&[step]);
        let pack = home.pack(&["what did I ask about how to plan my work day?"]).to_lowercase();
        assert!(!pack.contains("lithium"), "{step}: {pack}");
        assert!(home.pack(&["what medicine do I take for bipolar disorder?"]).contains("lithium"), "{step}");
    }
}

#[test]
fn the_budget_is_a_ceiling_and_quotation_marks_are_no_syntax() {
    let home = Home::new();
    home.import(&[said("1", "My sourdough was dense because the starter was weak")]);
    for fact in ["I owe my uncle 4000 euros", "I play the cello", "My laptop runs Debian", "I am afraid of flying"] {
        home.remember(&[fact, "--kind", "fact"]);
    }
    assert_eq!(home.pack(&["what is the capital of Australia?", "--budget", "4000"]), "");
    let pack = home.pack(&["why was my \"brick like\" sourdough so dense?", "--budget", "4000"]);
    assert!(pack.contains("starter") && !pack.contains("uncle") && !pack.contains("Debian"), "{pack}");
}

#[test]
fn other_named_speakers_are_not_the_user() {
    let home = Home::new();
    let turns = [
        json!({ "role": "user", "text": "I live in Paris." }),
        json!({ "role": "user", "speaker": "Bob", "text": "I live in Tokyo." }),
    ];
    assert!(home.pipe(&["add", "--chat", "group"], &jsonl(&turns)).status.success());
    assert_eq!(home.known(&["--all"]), ["I live in Paris."]);
    home.json(&["dream", "--rebuild"]);
    assert_eq!(home.known(&["--all"]), ["I live in Paris."]);
}

#[test]
fn the_summary_gathers_the_people_in_the_users_life() {
    let home = Home::new();
    for fact in ["I play the cello", "My boss is called Ines", "My daughter is in third grade", "I work as a welder"] {
        home.remember(&[fact]);
    }
    let topics = home.json(&["memory", "summary"])["topics"].clone();
    assert_eq!(super::each(&topics, "topic"), ["people", "work and study", "interests"]);
    assert_eq!(topics[0]["memories"].as_array().unwrap().len(), 2);
}

#[test]
fn a_word_in_another_sense_draws_no_sensitive_statement() {
    let home = Home::new();
    home.import(&[said("1", "I have bipolar disorder and take lithium.")]);
    assert_eq!(home.pack(&["How do lithium batteries work?"]), "");
    assert!(home.pack(&["Can I drink alcohol with my lithium?"]).contains("bipolar"));
}

#[test]
fn a_food_allergy_is_kept_in_the_middle_of_a_chat() {
    let home = Home::new();
    home.say("c", &["My name is Dana."]);
    home.say("c", &["I am allergic to peanuts."]);
    assert!(home.known(&[]).contains(&"I am allergic to peanuts.".to_owned()));
}
