//! Several machines on one real PostgreSQL.

mod caches;
mod connecting;
mod forgetting;
mod isolation;
mod moving;
mod outages;
mod sharing;
mod turns;

use std::io::Write;

use serde_json::{Value, json};

use crate::home::{Home, jsonl, said, text, with};
use crate::postgres;
use crate::postgres::database::Database;
use crate::postgres::server::Postgres;
use crate::serve_client::{Client, Server};
use crate::serve_upkeep::eventually;

/// Enough for a user's indexes to be written to a cache.
const MANY: usize = 300;

/// The URL of the server that the tests share.
fn shared_server() -> Option<String> {
    let url = std::env::var("IBID_TEST_DATABASE").ok().filter(|_| std::env::var_os(postgres::PROGRAMS).is_some());
    if url.is_none() {
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        // Past the harness, which hides what a passing test prints.
        let _ = writeln!(std::io::stderr(), "left out: {test} needs the PostgreSQL that .ci/run starts");
    }
    url
}

fn database() -> Option<Database> {
    shared_server().map(|url| Database::beside(&url))
}

fn own_server() -> Option<Postgres> {
    shared_server().map(|_| Postgres::quick())
}

/// A home that is only a cache.
struct Machine {
    home: Home,
    flag: String,
}

impl Machine {
    fn on(url: &str) -> Self {
        Self { home: Home::new(), flag: format!("--database={url}") }
    }

    fn args<'a>(&'a self, args: &[&'a str]) -> Vec<&'a str> {
        [&[self.flag.as_str()], args].concat()
    }

    fn lines(&self, args: &[&str]) -> Vec<Value> {
        self.home.lines(&self.args(args))
    }

    fn json(&self, args: &[&str]) -> Value {
        self.lines(args).remove(0)
    }

    fn import(&self, messages: &[Value], flags: &[&str]) {
        self.json(&[&["import", &self.home.file("messages.jsonl", jsonl(messages))], flags].concat());
    }

    fn token(&self, flags: &[&str]) -> String {
        text(&self.json(&[&["token", "create"], flags].concat())["token"]).to_owned()
    }

    fn serve(&self, flags: &[&str]) -> Server {
        Server::start(&self.home, &self.args(flags))
    }

    fn keep_up(&self, flags: &[&str]) -> Server {
        Server::keeping_up(&self.home, &self.args(flags))
    }
}

/// Replies, from which nothing is learned, each with `word` and its number.
fn filler(word: &str, count: usize) -> Vec<Value> {
    let reply = |number| {
        let message = said(&format!("{word}-{number}"), &format!("The {word} was seen on day {number}."));
        with(message, json!({ "role": "assistant", "chat_id": format!("{word}-{}", number / 20) }))
    };
    (0..count).map(reply).collect()
}

fn turn(id: &str, words: &str) -> Value {
    json!({ "messages": [said(id, words)] })
}

#[track_caller]
fn add(client: &Client, id: &str, words: &str) {
    assert_eq!(client.ok("POST /v1/messages", turn(id, words))["added"], 1);
}

#[track_caller]
fn hits(client: &Client, query: &str, mode: &str) -> Vec<Value> {
    let answer = client.ok("POST /v1/search", json!({ "query": query, "mode": mode }));
    answer["hits"].as_array().unwrap().clone()
}

/// The ids of the messages that hold a word.
#[track_caller]
fn found(client: &Client, word: &str) -> Vec<String> {
    hits(client, &format!("\"{word}\""), "keyword").iter().map(|hit| text(&hit["message_id"]).to_owned()).collect()
}

fn status(client: &Client, route: &str) -> u16 {
    client.send(route, "").unwrap().status().as_u16()
}

fn body(client: &Client, route: &str, sent: &str) -> String {
    let response = client.send(route, sent).unwrap();
    let answer = String::from_utf8_lossy(response.body()).into_owned();
    assert_eq!(response.status(), 200, "{route}: {answer}");
    answer
}
