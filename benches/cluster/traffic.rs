//! What the clients say and ask. Each turn bears its user's mark, by which it shows in anyone else's answer.

use std::sync::LazyLock;

use fastrand::Rng;
use ibid::Message;
use regex::Regex;
use serde_json::{Value, json};

use crate::client::Request;

/// The sample also holds questions, which are not messages.
static SAMPLE: LazyLock<Vec<Message>> = LazyLock::new(|| {
    let lines = include_str!("../../datasets/sample/english.jsonl").lines();
    lines.filter_map(|line| serde_json::from_str(line).ok()).collect()
});

fn mark(user: usize) -> String {
    format!("owner{user}x")
}

/// The users whose marks are in `text`.
pub fn owners(text: &str) -> impl Iterator<Item = usize> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"owner(\d+)x").unwrap());
    MARK.captures_iter(text).map(|found| found[1].parse().unwrap())
}

/// The id is also a word of the text, to search for. All users have the same chats.
fn turn(user: usize, id: &str, said: &Message) -> Value {
    let text = format!("{} ({} {id})", said.text, mark(user));
    json!({ "chat_id": said.chat_id, "message_id": id, "role": said.role, "text": text })
}

/// The ids of a user's first messages, which are everyone else's too.
pub fn first_ids(messages: usize) -> impl Iterator<Item = String> {
    (0..messages).map(|number| format!("first{number}"))
}

pub fn first_messages(user: usize, messages: usize) -> Request {
    let said = SAMPLE.iter().cycle().skip(user % SAMPLE.len());
    let turns: Vec<Value> = first_ids(messages).zip(said).map(|(id, said)| turn(user, &id, said)).collect();
    Request::post(user, "/v1/messages", json!({ "messages": turns }))
}

pub fn add(user: usize, id: &str, random: &mut Rng) -> Request {
    Request::post(user, "/v1/messages", json!({ "messages": [turn(user, id, random.choice(&*SAMPLE).unwrap())] }))
}

pub fn search(user: usize, random: &mut Rng) -> Request {
    Request::post(user, "/v1/search", json!({ "query": words(random) }))
}

/// Searches, recalls and lists in the proportions of `benches/load.rs`.
pub fn read(user: usize, random: &mut Rng) -> Request {
    match random.u8(..7) {
        0..4 => search(user, random),
        4..6 => Request::post(user, "/v1/recall", json!({ "question": words(random) })),
        _ => Request::get(user, "/v1/chats"),
    }
}

/// A search for what only `other` has said.
pub fn pry(user: usize, other: usize) -> Request {
    Request::post(user, "/v1/search", json!({ "query": mark(other) }))
}

fn words(random: &mut Rng) -> String {
    let [first, second] = [(); 2].map(|()| random.choice(&*SAMPLE).unwrap().text.split(' '));
    // From two messages, so that a query seldom comes again.
    first.take(6).chain(second.take(2)).collect::<Vec<_>>().join(" ")
}
