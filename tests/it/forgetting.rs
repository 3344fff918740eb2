//! What is forgotten leaves every file, stays away, and takes nothing else along.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::home::{Home, said, stderr, text, with};

fn pair() -> [Value; 2] {
    [said("gone", "Marzipan needs bitter almonds"), said("kept", "The kiln cools overnight")]
}

#[test]
fn most_of_twenty_thousand_messages_leave_no_byte_and_no_term() {
    let mut random = fastrand::Rng::with_seed(4);
    let (mut messages, mut kept) = (Vec::new(), BTreeSet::new());
    for chat in 0..2000 {
        let project = if random.u8(..10) < 7 { "old" } else { "new" };
        for id in 0..10 {
            let stem = format!("zqx{}vat", (0..9).map(|_| random.lowercase()).collect::<String>());
            let words = format!("{stem}s {}", "and so on ".repeat(random.usize(..20)));
            // Every chat has the same ids and time, which is the worst case for finding copies.
            let fields = json!({ "chat_id": chat.to_string(), "project": project, "time": "2025-01-01T00:00:00Z" });
            let message = with(said(&id.to_string(), &words), fields);
            messages.push(if id == 0 { with(message, json!({ "title": stem })) } else { message });
            kept.extend((project == "new").then_some(stem));
        }
    }
    let home = Home::with(&messages);
    let marker = regex::bytes::Regex::new("zqx[a-z]{9}vat").unwrap();
    let indexed = || home.terms().into_iter().filter(|term| term.starts_with("zqx") && term.ends_with("vat"));
    assert_eq!(indexed().count(), 20_000);
    let before = home.contents();

    let report = home.forget(&["--project", "old"]);
    assert_eq!((&report["messages"], &report["purged"]), (&json!(20_000 - kept.len()), &json!(true)));
    let after = home.contents();
    let found = after.values().flat_map(|file| marker.find_iter(file));
    assert!(found.map(|stem| String::from_utf8_lossy(stem.as_bytes()).into_owned()).collect::<BTreeSet<_>>() == kept);
    assert!(indexed().collect::<BTreeSet<_>>() == kept);
    let mut dictionaries = before.keys().filter(|name| name.extension().is_some_and(|end| end == "term"));
    assert!(dictionaries.all(|name| !after.contains_key(name)));
    assert_eq!(home.hits(&[kept.first().unwrap(), "--mode", "keyword"]).len(), 1);
}

#[test]
fn a_forgotten_vector_leaves_every_file() {
    let home = Home::new();
    home.import(&pair());
    let code = |id: &str| -> Vec<u8> {
        let sql = "SELECT code FROM vectors JOIN chunks k ON k.id = chunk JOIN messages m ON m.id = message WHERE message_id = ?1";
        home.sql().query_row(sql, [id], |row| row.get(0)).unwrap()
    };
    let (gone, kept) = (code("gone"), code("kept"));
    home.forget(&["--chat", "chat-gone"]);
    assert!(!home.has_on_disk(gone) && home.has_on_disk(kept));
    assert_eq!(home.found(&["pottery oven", "--mode", "vector"]), ["kept"]);
}

#[test]
fn each_selector_takes_its_own_and_lift_lets_it_back() {
    let messages = [
        with(said("a", "alpaca"), json!({ "time": "2020-01-01T00:00:00Z" })),
        with(said("b", "badger"), json!({ "time": "2024-01-01T00:00:00Z", "chat_id": "chat-a" })),
        with(said("c", "coyote"), json!({ "project": "zoo" })),
        with(said("d", "dingo"), json!({ "source": "other" })),
    ];
    let home = Home::with(&messages);
    let cite = home.hits(&["badger"])[0]["cite"].clone();
    let cases: [(&[&str], &[&str]); 6] = [
        (&["--chat", "chat-a"], &["c", "d"]),
        (&[text(&cite)], &["a", "c", "d"]),
        (&["--project", "zoo"], &["a", "b", "d"]),
        (&["--source", "other"], &["a", "b", "c"]),
        (&["--before", "2022-01-01"], &["b", "c", "d"]),
        (&["--all"], &[]),
    ];
    for (what, left) in cases {
        let gone = 4 - left.len();
        assert_eq!(home.forget(what)["messages"], gone, "{what:?}");
        assert_eq!(home.store(&messages)["skipped"], gone, "{what:?}");
        assert_eq!(home.ids(), left);
        assert_eq!(home.json(&[&["forget", "--lift"], what].concat())["lifted"], gone, "{what:?}");
        assert_eq!(home.store(&messages)["added"], gone, "{what:?}");
    }
}

#[test]
fn a_message_goes_in_all_its_revisions_and_a_chat_stays_closed_to_new_ones() {
    let home = Home::with(&[said("a", "first draft"), said("b", "another chat")]);
    home.store(&[said("a", "second draft")]);
    home.forget(&[text(&home.hits(&["second"])[0]["cite"])]);
    assert!(!home.has_on_disk("draft"));
    home.forget(&["--chat", "chat-b"]);
    assert_eq!(home.store(&[with(said("c", "later"), json!({ "chat_id": "chat-b" }))])["added"], 0);
}

#[test]
fn it_shows_what_will_go_and_asks() {
    let (home, args) = (Home::with(&pair()), ["forget", "--chat", "chat-gone"]);
    assert!(home.error(&args).contains("chat-gone"));
    assert_eq!(home.pipe(&args, "n\n").status.code(), Some(2));
    assert_eq!(home.json(&["forget", "--all", "--dry-run"])["messages"], 2);
    assert_eq!(home.ids(), ["gone", "kept"]);
    assert!(home.pipe(&args, "y\n").status.success());
    assert_eq!(home.ids(), ["kept"]);
}

#[test]
fn a_purge_that_a_reader_blocks_is_finished_by_the_next_open() {
    let home = Home::with(&pair());
    let reader = home.sql();
    reader.execute_batch("BEGIN; CREATE TEMP TABLE seen AS SELECT count(*) FROM messages").unwrap();
    let output = home.run(&["forget", "--chat", "chat-gone", "--yes"]);
    assert!(output.status.success() && stderr(&output).contains("still on disk"), "{}", stderr(&output));
    assert!(home.hits(&["marzipan"]).is_empty());
    // The connection stays open, so that closing it cannot be what clears the log.
    reader.execute_batch("COMMIT").unwrap();
    assert!(stderr(&home.run(&["chats"])).contains("Finished an erasure"));
    assert!(!home.has_on_disk("arzipan") && home.has_on_disk("kiln"));
}

#[test]
fn copies_in_forks_go_too_and_lookalikes_stay() {
    let words = "Marzipan needs bitter almonds";
    let turn =
        |chat: &str, id: &str, words: &str, fields| with(with(said(id, words), json!({ "chat_id": chat })), fields);
    let then = || json!({ "time": "2025-01-01T00:00:00Z" });
    let messages = [
        turn("root", "1", words, then()),
        turn("root", "2", "hi", then()),
        turn("silent fork", "1", words, then()),
        turn("fork", "1", words, json!({ "forked_from": "root" })),
        turn("fork", "2", "Its own way", json!({})),
        turn("fork of fork", "1", words, json!({ "forked_from": "fork" })),
        turn("stranger", "2", "hi", then()),
    ];
    let home = Home::with(&messages);
    home.json(&["backup", "backup"]);
    assert_eq!(home.forget(&["--chat", "root"])["copies"], 3);
    for again in [&["import", "--no-embed", "messages.jsonl"][..], &["restore", "backup"]] {
        home.json(again);
        assert_eq!(home.ids(), ["2", "2"], "{again:?}");
        assert!(!home.has_on_disk("arzipan"));
    }
    home.json(&["forget", "--lift", "--chat", "root"]);
    assert_eq!(home.store(&messages)["added"], 5);
}
