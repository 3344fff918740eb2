//! Retention, for messages that have no time.

use serde_json::{Value, json};

use crate::home::{Home, said, with};

const LONG_AGO: Option<&str> = Some("2020-01-01T00:00:00Z");

fn turn(chat: &str, id: &str, time: Option<&str>) -> Value {
    with(said(id, &format!("The {id} swims")), json!({ "chat_id": chat, "time": time }))
}

/// The old chat arrives in two pieces.
fn chats() -> Vec<Value> {
    let now = ibid::jiff::Timestamp::now().to_string();
    vec![
        turn("old", "walrus", LONG_AGO),
        turn("active", "seal", LONG_AGO),
        turn("active", "otter", None),
        turn("active", "heron", Some(&now)),
        turn("old", "narwhal", None),
        turn("timeless", "plover", None),
    ]
}

const TASK: &str = "BEGIN:VCALENDAR\nBEGIN:VTODO\nUID:t\nSUMMARY:Feed the dugong\nLAST-MODIFIED:20200101T000000Z\n\
    END:VTODO\nEND:VCALENDAR\n";

#[test]
fn a_message_without_a_time_goes_with_its_chats_last_activity() {
    let (home, set) = (Home::with(&chats()), ["config", "set", "keep-chats", "30"]);
    home.json(&["import", "--no-embed", &home.file("tasks.ics", TASK)]);
    assert_eq!(home.json(&["forget", "--before", "2021-01-01", "--dry-run"])["messages"], 2);
    let preview = home.json(&[&set[..], &["--dry-run"]].concat());
    assert_eq!([&preview["messages"], &preview["chats"]], [4, 2]);
    home.json(&[&set[..], &["--yes"]].concat());
    assert_eq!(home.ids(), ["heron", "otter", "plover"]);
    assert!(!home.has_on_disk("narwhal") && !home.has_on_disk("dugong"));
}

#[test]
fn an_import_skips_it_as_it_does_the_rest_of_an_old_chat() {
    let home = Home::with(&[said("first", "Hello")]);
    home.json(&["config", "set", "keep-chats", "30"]);
    assert_eq!(home.store(&chats())["skipped"], 3);
    assert_eq!(home.json(&["import", "--no-embed", &home.file("tasks.ics", TASK)])["skipped"], 1);
    assert_eq!(home.ids(), ["first", "heron", "otter", "plover"]);
}
