//! A password that is sent alone, in reply to a request for it.

use serde_json::{Value, json};

use crate::home::{Home, said, text, with};

const PASSWORD: &str = "Plum7&kettle9";
const REQUEST: &str = "What is the router's password?";

fn turn(id: &str, role: &str, words: &str) -> Value {
    with(said(id, words), json!({ "chat_id": "c", "role": role }))
}

fn texts(home: &Home) -> Vec<String> {
    home.lines(&["export"]).iter().map(|message| text(&message["text"]).to_owned()).collect()
}

#[test]
fn an_imported_answer_is_masked_and_stays_so_when_the_request_is_forgotten() {
    let chat = [
        turn("1", "assistant", REQUEST),
        turn("2", "user", "One moment"),
        turn("3", "user", PASSWORD),
        turn("4", "assistant", "Which model is it?"),
        turn("5", "user", "Archer-C7v5"),
    ];
    let home = Home::new();
    assert_eq!(home.store(&chat)["masked"], 1);
    assert_eq!(texts(&home)[1..], ["One moment", "*************", "Which model is it?", "Archer-C7v5"]);
    let cite = home.hits(&["router"])[0]["cite"].clone();
    home.forget(&["--message", text(&cite)]);
    assert_eq!(home.store(&chat)["added"], 0);
    assert!(!home.has_on_disk("kettle"));
}

#[test]
fn an_answer_on_another_branch_follows_its_parent() {
    let retry = with(turn("4", "user", PASSWORD), json!({ "parent_id": "1" }));
    let home =
        Home::with(&[turn("1", "assistant", REQUEST), turn("2", "user", "No"), turn("3", "assistant", "Fine"), retry]);
    assert!(!home.has_on_disk("kettle") && texts(&home).len() == 4);
}

#[test]
fn a_live_answer_is_masked_and_makes_no_memory() {
    let home = Home::new();
    home.json(&["add", "--chat", "c", "--role", "assistant", REQUEST]);
    let added = home.json(&["add", "--chat", "c", PASSWORD]);
    assert!(!added.to_string().contains("kettle") && !home.has_on_disk("kettle"));
    assert_eq!(texts(&home), [REQUEST, "*************"]);
    assert_eq!(home.number("SELECT count(*) FROM memories"), 0);
}

#[test]
fn scrub_masks_an_old_answer_and_the_memory_that_quotes_it() {
    let chat = [turn("1", "assistant", REQUEST), turn("2", "user", PASSWORD)];
    let home = Home::with(&chat);
    home.json(&["remember", PASSWORD]);
    let plant = format!(
        "UPDATE messages SET text = '{PASSWORD}', masked = FALSE WHERE message_id = '2'; UPDATE store SET text_epoch = 1;
         UPDATE evidence SET message = (SELECT id FROM messages WHERE message_id = '2')"
    );
    home.plant(&plant);
    assert_eq!(home.store(&chat)["added"], 0);
    let preview = home.json(&["scrub"]);
    assert_eq!(preview["secrets"].as_array().unwrap().len(), 1);
    assert!(!preview.to_string().contains("kettle") && home.has_on_disk("kettle"));
    home.json(&["scrub", "--yes"]);
    assert!(!home.has_on_disk("kettle"));
}
