//! What the server does for its stores unasked.

use std::time::{Duration, Instant};

use ibid::jiff::Timestamp;
use serde_json::{Value, json};

use crate::home::{Home, jsonl, said, with};
use crate::llm::fake::{Fake, Reply};
use crate::losses::old;
use crate::serve_client::{Server, token};

/// The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(300), "it never came about");
        std::thread::sleep(Duration::from_millis(200));
    }
}

fn store(home: &Home, user: &str, messages: &[Value]) {
    home.json(&["import", "--no-embed", "--user", user, &home.file("messages.jsonl", jsonl(messages))]);
}

fn long_ago(id: &str, words: &str) -> Value {
    with(said(id, words), json!({ "time": "2025-03-01T12:00:00Z" }))
}

fn known(home: &Home, user: &str) -> String {
    home.json(&["memory", "list", "--all", "--user", user]).to_string()
}

/// From a log in JSON.
fn steps(server: &Server, task: &str) -> Vec<Value> {
    server
        .log()
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|it| it["task"] == task)
        .collect()
}

#[test]
fn backlogs_are_embedded_in_turns_for_users_who_send_no_request() {
    let home = Home::new();
    store(&home, "a-large", &Vec::from_iter((0..140).map(|n| said(&n.to_string(), "otter"))));
    store(&home, "damaged", &[said("1", "otter")]);
    std::fs::write(home.path().join("users/damaged/ledger.sqlite"), [7; 8192]).unwrap();
    store(&home, "z-small", &[said("1", "heron")]);
    let server = Server::keeping_up(&home, &["--no-dream", "--open-stores=1", "--log-format=json"]);
    eventually(|| steps(&server, "embed").len() == 5);
    let embedded = steps(&server, "embed");
    assert_eq!(Vec::from_iter(embedded.iter().map(|step| &step["done"])), [64, 0, 1, 64, 12]);
    assert_eq!(embedded[1]["failure"], "damaged");
    let admin = server.client(&token(&home, &["--admin"]));
    assert_eq!(admin.get("/admin/users")["users"][1], json!({ "name": "damaged", "failing": "damaged" }));

    // Another process brings more.
    store(&home, "z-small", &[said("2", "pike")]);
    eventually(|| home.json(&["status", "--user=z-small"])["pending"] == 0);
    assert_eq!(home.json(&["status", "--user=a-large"])["pending"], 0);
}

#[test]
fn idle_chats_are_dreamed_over_and_a_live_one_is_left() {
    let live = with(said("2", "I live in Busan."), json!({ "time": Timestamp::now() }));
    let home = Home::with(&[long_ago("1", "I am vegetarian."), live]);
    let _server = Server::keeping_up(&home, &["--no-embed"]);
    eventually(|| known(&home, "default").contains("vegetarian"));
    assert!(!known(&home, "default").contains("Busan"));
}

#[test]
fn retention_reaches_a_store_that_nobody_opens() {
    let home = Home::with(&[old("1"), said("2", "otter")]);
    // As if the days had passed since it was set.
    home.plant("INSERT INTO settings VALUES ('keep-chats', '30')");
    let server = Server::keeping_up(&home, &["--no-embed", "--no-dream"]);
    let metrics = server.client(&token(&home, &["--metrics"]));
    let counts = || String::from_utf8(metrics.send("GET /metrics", "").unwrap().into_body()).unwrap();
    eventually(|| !counts().contains("ibid_upkeep_steps_total{task=\"retain\"} 0"));
    drop(server);
    assert!(!home.has_on_disk("walrus") && home.has_on_disk("otter"));
}

#[cfg(unix)]
#[test]
fn an_llm_gets_only_its_own_users_open_chats_and_holds_up_nobody() {
    let (home, silent) = (Home::new(), Fake::new(|_| Some(Reply::Silence)));
    let closed = with(long_ago("2", "I keep a tame heron."), json!({ "project": "pond" }));
    store(&home, "a-llm", &[closed, long_ago("1", "I work as a baker in Lyon.")]);
    home.json(&["project", "set", "pond", "--mode=isolated", "--user=a-llm"]);
    home.configure("a-llm", &format!("[llm]\nurl = {:?}", silent.url));
    let mut server = Server::keeping_up(&home, &["--no-embed"]);
    eventually(|| silent.everything_sent().contains("baker"));
    store(&home, "b-local", &[long_ago("1", "I am vegetarian.")]);
    eventually(|| known(&home, "b-local").contains("vegetarian"));
    assert!(!silent.everything_sent().contains("vegetarian") && !silent.everything_sent().contains("heron"));
    server.signal("TERM");
    assert!(server.ends_well());
    assert_eq!(home.json(&["doctor", "--user=a-llm"])["sound"], true);
}
