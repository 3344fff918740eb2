//! Neither an undo nor a rebuild brings back what the user has forgotten or corrected.

use serde_json::json;

use crate::closed::{DOG, JOB};
use crate::home::{Home, said, with};

/// Both memories have been derived twice.
fn rebuilt() -> Home {
    let home = Home::with(&[said("dog", DOG), said("job", JOB)]);
    home.json(&["dream"]);
    home.json(&["dream", "--rebuild"]);
    home
}

#[test]
fn a_forgotten_memory_is_in_no_log_and_never_comes_back() {
    let home = rebuilt();
    home.json(&["memory", "forget", &home.memory_with(&[], "Pickle")]);
    for command in [&["dream", "log"][..], &["dream", "undo"], &["dream", "--rebuild"], &["dream", "log"]] {
        assert!(!home.json(command).to_string().contains("Pickle"), "{command:?}");
        assert_eq!(home.states(&[]), [format!("current {JOB}")]);
    }
    let sql = "SELECT count(*) FROM memory_versions WHERE body LIKE '%Pickle%'";
    assert_eq!(home.number(sql), 0);
}

#[test]
fn undoing_a_rebuild_leaves_what_the_user_has_changed() {
    for change in [&["edit", "I have a whippet called Pickle."][..], &["mute"], &["pin"]] {
        let home = rebuilt();
        let id = home.memory_with(&[], "Pickle");
        home.json(&[&["memory", change[0], &id], &change[1..]].concat());
        let (before, history) = (home.states(&[]), home.json(&["memory", "history", &id]));
        let undone = home.json(&["dream", "undo"]).to_string();
        assert!(undone.contains("pharmacist") && !undone.contains("Pickle"), "{undone}");
        assert_eq!((home.states(&[]), home.json(&["memory", "history", &id])), (before, history));
    }
}

#[test]
fn undoing_a_dream_takes_back_what_a_rebuild_made_of_it() {
    let home = rebuilt();
    assert_eq!(home.json(&["dream", "undo", "1"])["changes"].as_array().unwrap().len(), 2);
    assert!(home.states(&[]).is_empty());
    assert!(home.json(&["dream", "undo", "2"])["changes"] == json!([]) && home.states(&[]).is_empty());
}

#[test]
fn what_the_user_denied_in_a_chat_stays_retired() {
    let home = Home::with(&[with(said("town", "I live in Seoul."), json!({ "time": "2025-01-10T10:00:00Z" }))]);
    home.json(&["dream"]);
    home.json(&["dream", "--rebuild"]);
    home.json(&["add", "--chat", "c", "--role", "assistant", "You live in Seoul."]);
    home.json(&["add", "--chat", "c", "That's wrong."]);
    for command in [&["dream", "log"][..], &["dream", "undo"], &["dream", "--rebuild"]] {
        home.json(command);
        assert_eq!(home.states(&[]), ["superseded I live in Seoul."], "{command:?}");
    }
}
