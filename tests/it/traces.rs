//! Forgetting says what is true: of memories, titles, replies and replaced ledgers. Retention holds in any process.

use ibid::{Mode, Query, SyncOptions};
use serde_json::{Value, json};

use crate::closed::{DOG, JOB};
use crate::home::{Home, jsonl, said, stderr, stdout, text, with};

fn cite_of(home: &Home, word: &str, role: &str) -> String {
    text(&home.hits(&[word, "--mode", "keyword", "--role", role])[0]["cite"]).to_owned()
}

#[test]
fn only_the_memories_that_go_are_listed() {
    let in_one = |id, words| with(said(id, words), json!({ "chat_id": "one" }));
    let home = Home::with(&[in_one("dog", DOG), in_one("job", JOB), said("again", DOG)]);
    home.json(&["dream"]);
    for consent in ["--dry-run", "--yes"] {
        let report = home.json(&["forget", "--chat", "one", consent]);
        assert_eq!((&report["memories"], &report["memories_kept"]), (&json!([JOB]), &json!(1)));
    }
    assert_eq!(home.states(&[]), [format!("current {DOG}")]);
}

#[test]
fn a_title_goes_with_the_text_that_made_it_and_quoting_replies_are_named() {
    let turn = |id, role, words| {
        with(said(id, words), json!({ "chat_id": "c", "role": role, "title": "Affair with Zebulon" }))
    };
    let chat = [
        turn("1", "user", "I am having an affair with Zebulon."),
        turn("2", "assistant", "You said that you are having an affair with him."),
        turn("3", "user", "How long should rice simmer?"),
        turn("4", "assistant", "Twelve minutes."),
    ];
    let home = Home::with(&chat);
    let title = || home.json(&["chats"])["chats"][0]["title"].clone();
    home.json(&["backup", "backup"]);
    assert!(home.forget(&[&cite_of(&home, "minutes", "assistant")])["titles"] == 0 && title() == "Affair with Zebulon");

    let report = home.forget(&[&cite_of(&home, "affair", "user")]);
    assert_eq!((&report["titles"], &report["quoted_by"]), (&json!(1), &json!([cite_of(&home, "affair", "assistant")])));
    home.store(&chat);
    home.store(&[turn("5", "user", "And lentils?")]);
    assert!(title() == "How long should rice simmer?" && !home.has_on_disk("ebulon"));
    home.json(&["restore", "backup"]);
    assert!(title() == "How long should rice simmer?" && !home.has_on_disk("ebulon"));

    home.json(&["forget", "--lift", "--chat", "c"]);
    home.store(&chat);
    assert_eq!(title(), "Affair with Zebulon");
}

#[test]
fn a_ledger_that_was_set_aside_is_named_until_it_is_deleted() {
    let home = Home::with(&[said("a", "a wombat"), said("b", "a numbat")]);
    let id = home.json(&["remember", "I collect zithers"])["id"].clone();
    home.json(&["backup", "backup"]);
    let folder = text(&home.json(&["restore", "backup"])["replaced"]).to_owned();
    for command in [&["doctor"][..], &["forget", "--chat", "chat-a", "--yes"], &["memory", "forget", text(&id)]] {
        let output = home.run(command);
        assert!(output.status.success() && (stdout(&output) + &stderr(&output)).contains(&folder), "{command:?}");
    }
    std::fs::remove_dir_all(&folder).unwrap();
    assert!(!stdout(&home.run(&["doctor"])).contains(&folder));
    assert_eq!(home.forget(&["--chat", "chat-b"])["set_aside"], json!([]));
}

#[test]
fn retention_holds_in_a_store_that_stays_open() {
    let old = |id, words| -> Value { with(said(id, words), json!({ "time": "2020-01-01T00:00:00Z" })) };
    let home = Home::with(&[old("old", "an old walrus"), said("new", "a new walrus")]);
    let ibid = home.open();
    let hits = || ibid.search(Query::new("walrus").mode(Mode::Keyword)).unwrap().hits.len();
    assert_eq!(hits(), 2);
    // This moves the cut-off under the open store, as a new day does.
    home.plant("INSERT INTO settings VALUES ('keep-chats', '30')");
    assert!(hits() == 1 && !home.has_on_disk("old walrus"));

    let file = home.file("history/chat.jsonl", jsonl(&[old("synced", "a synced walrus")]));
    let folder = std::path::Path::new(&file).parent().unwrap();
    let report = ibid.sync(&SyncOptions::default().agents(false).embed(false).folder(folder)).unwrap();
    assert!(report.import.skipped == 1 && hits() == 1 && !home.has_on_disk("synced walrus"));
}

#[test]
fn an_export_of_memories_brings_back_none_that_went_with_its_chat() {
    let home = Home::new();
    home.json(&["add", "--chat", "a", "My dog is named Zorblat."]);
    let notes = home.file("notes/other.txt", "").replace("/other.txt", "");
    home.json(&["memory", "export", &notes]);
    home.json(&["forget", "--chat", "a", "--yes"]);
    home.json(&["import", &notes]);
    assert!(!home.json(&["memory", "list", "--all"]).to_string().contains("Zorblat"));
}
