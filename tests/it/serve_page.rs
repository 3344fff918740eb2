//! The routes that let the page do without a terminal: uploads, whole lists of matches, and the user's controls.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use serde_json::{Value, json};

use crate::home::{Home, jsonl, said, text, with};
use crate::serve_client::{Client, Server, token};

fn serving(home: &Home) -> (Server, Client) {
    let server = Server::start(home, &[]);
    let client = server.client(&token(home, &[]));
    (server, client)
}

#[test]
fn an_upload_may_be_larger_than_any_other_body_and_is_embedded_in_steps() {
    let home = Home::new();
    let (_server, client) = serving(&home);
    let file =
        jsonl(&[said("1", "The kiln cools overnight.")]) + &"\n".repeat(5 << 20) + &jsonl(&[said("2", "Glaze.")]);
    let report = client.ok("POST /v1/import?name=pots.jsonl&project=clay", &file);
    assert_eq!((&report["added"], &report["pending"]), (&json!(2), &json!(2)));
    assert_eq!(client.ok("POST /v1/search", json!({ "query": "kiln" }))["hits"][0]["project"], "clay");
    assert_eq!(client.ok("POST /v1/embed", ""), json!({ "embedded": 2, "pending": 0 }));
    assert_eq!(client.ok("POST /v1/import?name=pots.jsonl", &file)["added"], 0);
}

#[test]
fn a_bad_upload_says_why_under_its_own_name() {
    let home = Home::new();
    let (server, client) = serving(&home);
    let refusal = client.send("POST /v1/import?name=odd.json", r#"{"neither": "nor"}"#).unwrap();
    assert_eq!(refusal.status(), 400);
    assert!(String::from_utf8_lossy(refusal.body()).contains("odd.json: "));
    for query in ["", "name=..", "name=a%2Fb.jsonl", "name=a.jsonl&encoding=none", "name=a.jsonl&project=+"] {
        assert_eq!(client.refused(&format!("POST /v1/import?{query}"), said("1", "Fine.")), 400, "{query}");
    }
    for (length, status) in [(1_u64 << 40, "413"), (1000, "400")] {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        let head =
            format!("Host: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: {length}", token(&home, &[]));
        write!(stream, "POST /v1/import?name=a.txt HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
        if status == "400" {
            stream.write_all(b"The first half of a note").and_then(|()| stream.shutdown(Shutdown::Write)).unwrap();
        }
        let mut answer = String::new();
        let _ = stream.read_to_string(&mut answer);
        // A client that has hung up may get no answer.
        assert!(
            answer.starts_with(&format!("HTTP/1.1 {status}")) || (answer.is_empty() && status == "400"),
            "{answer}"
        );
    }
    assert_eq!(client.get("/v1/status")["messages"], 0);
}

#[test]
fn an_upload_has_nothing_read_that_it_names() {
    let home = Home::new();
    let folder = home.repository("mill");
    std::fs::write(format!("{folder}/.git/config"), "[remote \"origin\"]\nurl = https://e.example/private/mill\n")
        .unwrap();
    let log = home.claude_log("s", &folder, &["Why does the mill stop?"]);
    let (_server, client) = serving(&home);
    client.ok("POST /v1/import?name=s.jsonl", std::fs::read_to_string(&log).unwrap());
    let stored = home.json(&["export"]);
    assert!(stored["project"] == "mill" && !stored.to_string().contains("private"), "{stored}");

    let own = Home::new();
    own.json(&["import", "--no-embed", &log]);
    assert!(own.json(&["export"]).to_string().contains("private"));
}

#[test]
fn the_pages_of_matches_hold_what_was_counted() {
    let turn = |n: u32| {
        let words = if n.is_multiple_of(2) { "An otter swam by" } else { "The tax form is due" };
        let time = format!("2026-{:02}-10T08:20:00Z", 1 + n % 3);
        with(
            said(&n.to_string(), &format!("{words}, entry {n}.")),
            json!({ "time": time, "chat_id": (n / 4).to_string() }),
        )
    };
    let home = Home::new();
    home.import(&(0..300).map(turn).collect::<Vec<_>>());
    let (_server, client) = serving(&home);
    for (body, expected) in [
        (json!({ "query": "otter", "limit": 70 }), 150),
        (json!({ "query": "otter", "limit": 70, "mode": "keyword" }), 150),
        (json!({ "query": "otter", "limit": 70, "by": "chat" }), 75),
    ] {
        let page = |query: &str| client.ok(&format!("POST /v1/matches?{query}"), &body);
        let first = page("");
        assert_eq!(first["with_words"], expected);
        let hits: Vec<Value> =
            (0..3).flat_map(|n| page(&format!("offset={}", 70 * n))["hits"].as_array().unwrap().clone()).collect();
        let cites: std::collections::BTreeSet<&str> = hits.iter().map(|hit| text(&hit["cite"])).collect();
        assert_eq!((json!(hits.len()), cites.len()), (first["total"].clone(), hits.len()));
        assert!(hits.iter().all(|hit| hit["title"].is_string()));

        let times: Vec<(i64, u64)> = serde_json::from_value(first["times"].clone()).unwrap();
        assert_eq!(times.iter().map(|(_, count)| count).sum::<u64>(), expected);
        for (start, count) in times {
            let narrowed = page(&format!("from={start}&until={}", start + 900));
            assert_eq!(
                (&narrowed["total"], narrowed["hits"].as_array().unwrap().len()),
                (&json!(count), count as usize)
            );
        }
    }
}

#[test]
fn a_chat_is_moved_and_taken_out_of_memory() {
    let home = Home::with(&[said("1", "The kiln cools overnight."), said("2", "Glaze.")]);
    let (_server, client) = serving(&home);
    let changed = client.ok("PATCH /v1/chats/chat-1", json!({ "project": "clay", "mode": "no-memory" }));
    assert_eq!((text(&changed["project"]), text(&changed["mode"])), ("clay", "no-memory"));
    client.ok("PUT /v1/projects/clay", json!({ "mode": "isolated" }));
    assert_eq!(client.get("/v1/chats/chat-1?in=clay")["chat"], changed);
    assert_eq!(
        (&client.get("/v1/export?in=clay")["messages"], &client.get("/v1/export")["messages"]),
        (&json!(1), &json!(2))
    );
    assert!(client.ok("PATCH /v1/chats/chat-1?in=clay", json!({ "project": "" }))["project"].is_null());
}

#[test]
fn a_hidden_message_leaves_the_pack_until_it_is_lifted() {
    let home = Home::new();
    home.import(&[said("1", "The kiln in the shed has to cool overnight before it is opened.")]);
    let (_server, client) = serving(&home);
    let passages = || {
        client.ok("POST /v1/recall", json!({ "question": "When can I open the kiln in the shed?" }))["passages"].clone()
    };
    let hidden = client.ok(&format!("PUT /v1/hidden/{}", text(&passages()[0]["cite"])), "");
    assert_eq!(passages(), json!([]));
    assert_eq!(
        client.ok(&format!("DELETE /v1/hidden/{}", text(&hidden["hidden"][0]["cite"])), "")["hidden"],
        json!([])
    );
    assert_ne!(passages(), json!([]));
}

#[test]
fn a_server_inside_a_project_says_so_and_can_look_from_outside() {
    let home = Home::with(&[said("1", "Outside."), with(said("2", "Inside."), json!({ "project": "pond" }))]);
    home.json(&["project", "set", "pond", "--mode=isolated"]);
    let server = Server::of(&home, &["ui", "--no-open", "--in=pond"]);
    let client = server.client(server.url.split_once("#token=").unwrap().1);
    assert_eq!(client.get("/v1/session")["project"], "pond");
    assert_eq!(client.get("/v1/chats")["chats"][0]["chat_id"], "chat-2");
    assert_eq!(client.get("/v1/chats?account=true")["chats"][0]["chat_id"], "chat-1");
    assert_eq!(client.refused("GET /v1/chats?account=true&in=pond", ""), 400);
}
