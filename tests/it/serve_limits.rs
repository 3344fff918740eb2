//! The server under bad input, overload and shutdown.

use std::io::{self, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::home::{Home, said, text};
use crate::serve_client::{Server, token};

#[test]
fn bad_requests_get_json_errors_and_store_nothing() {
    let home = Home::new();
    let server = Server::start(&home, &[]);
    let client = server.client(&token(&home, &[]));
    let oversized = " ".repeat(4 << 20) + "{";
    let nested = format!(r#"{{"query": "a", "after": {}"#, "[".repeat(100_000));
    let half_good = json!({ "messages": [said("1", "Fine."), { "text": "No ids." }] }).to_string();
    let cases = [
        ("POST /v1/messages", &*oversized, 413),
        ("POST /v1/messages", &half_good, 400),
        ("POST /v1/messages", r#"{"messages": []}"#, 400),
        ("POST /v1/search", &nested, 400),
        ("POST /v1/search", r#"{"query": "#, 400),
        ("POST /v1/search", r#"{"query": "\ud800"}"#, 400),
        ("POST /v1/search", r#"{"query": "a", "limit": 501}"#, 400),
        ("POST /v1/search", r#"{"query": "a", "after": "the twelfth of never"}"#, 400),
        ("POST /v1/dreams", "[true, true]", 400),
        ("POST /v1/dreams", r#"{"llm": "URL"}"#, 400),
        ("POST /v1/dreams", r#"{"blocks": "blocks.toml"}"#, 400),
        ("POST /v1/dreams/one/undo", "", 400),
        ("GET /v1/chats?offset=-1", "", 400),
        ("GET /v1/chats?limit=1001", "", 400),
        ("GET /v1/chats/%ff", "", 400),
        ("GET /v1/citations/nonsense", "", 400),
        ("GET /v1/citations/7k2m9x4qv1bd:0-118", "", 404),
        ("GET /v1/nothing", "", 404),
        ("GET /assets/..%2fmod.rs", "", 404),
        ("DELETE /v1/chats", "", 405),
        ("POST /health", "", 405),
    ];
    for (route, body, status) in cases {
        assert_eq!(client.refused(route, body), status, "{route} {body:.40}");
    }
    assert_eq!(client.get("/v1/status")["messages"], 0);
}

#[test]
fn a_busy_user_gets_429_and_a_full_server_503() {
    let home = Home::new();
    let server = Server::start(&home, &["--queue=2"]);
    let [first, second, third] = ["a", "b", "c"].map(|user| token(&home, &["--user", user]));
    let _held = server.accepted(&first, 2);
    assert_eq!(server.client(&first).refused("GET /v1/status", ""), 429);
    server.client(&second).get("/v1/status");
    let mut held = server.accepted(&second, 2);
    assert_eq!(server.client(&third).refused("GET /v1/status", ""), 503);
    server.stranger().get("/health");
    held.write_all(b"{}").unwrap();
    io::Read::read_exact(&mut held, &mut [0]).unwrap();
    server.client(&third).get("/v1/status");
}

#[cfg(unix)]
#[test]
fn a_shutdown_finishes_what_it_accepted_and_leaves_stalled_clients() {
    let home = Home::new();
    let (mut server, token) = (Server::start(&home, &[]), token(&home, &[]));
    let body = json!({ "messages": [said("late", "Sent after the signal.")] }).to_string();
    let (mut late, stalled) = (server.accepted(&token, body.len()), server.accepted(&token, 10));
    let (_idle, mut half) =
        (TcpStream::connect(&server.address).unwrap(), TcpStream::connect(&server.address).unwrap());
    half.write_all(b"GET /hea").unwrap();
    server.signal("INT");
    while !server.log().contains("Finishing") {
        std::thread::yield_now();
    }
    late.write_all(body.as_bytes()).unwrap();
    assert!(io::read_to_string(late).unwrap().starts_with("HTTP/1.1 200"));
    assert!(io::read_to_string(stalled).unwrap().starts_with("HTTP/1.1 408"));
    assert!(server.ends_well());
    assert_eq!(home.json(&["export"])["message_id"], "late");
}

#[cfg(unix)]
#[test]
fn a_shutdown_amid_writes_loses_no_acknowledged_turn() {
    let home = Home::new();
    let (mut server, token) = (Server::start(&home, &[]), token(&home, &[]));
    let (acknowledge, acknowledged) = std::sync::mpsc::channel();
    for writer in 0..6 {
        let (client, acknowledge) = (server.client(&token), acknowledge.clone());
        std::thread::spawn(move || {
            for id in (0..u32::MAX).map(|turn| format!("{writer}-{turn}")) {
                let body = json!({ "messages": [said(&id, "How late is the last tram?")] }).to_string();
                match client.send("POST /v1/messages", &body) {
                    Ok(response) if response.status() == 200 => acknowledge.send(id).unwrap(),
                    _ => break,
                }
            }
        });
    }
    drop(acknowledge);
    let mut ids: Vec<String> = acknowledged.iter().take(30).collect();
    server.signal("TERM");
    ids.extend(acknowledged);
    assert!(server.ends_well() && ids.len() >= 30);
    let stored = home.lines(&["export"]);
    assert!(ids.iter().all(|id| stored.iter().any(|message| text(&message["message_id"]) == id)));
}

#[test]
fn the_log_holds_no_text_name_or_token() {
    let home = Home::new();
    let (server, token) = (Server::start(&home, &[]), token(&home, &[]));
    let client = server.client(&token);
    client.ok("POST /v1/messages?in=zebra", json!({ "messages": [said("zebra", "I saw a zebra.")] }));
    client.ok("POST /v1/search", json!({ "query": "zebra" }));
    // The second replaces the first, and the library's notice of that quotes it.
    client.ok("POST /v1/memories", json!({ "text": "I live in Zebra Falls." }));
    client.ok("POST /v1/memories", json!({ "text": "I moved to Lisbon." }));
    client.get("/v1/chats/chat-zebra");
    client.get("/v1/memories?query=zebra");
    client.refused("GET /zebra", "");
    client.refused("POST /v1/search", json!({ "zebra": 1 }));
    let log = server.log();
    assert!(log.contains("GET /v1/chats/{chat_id} 200"), "{log}");
    assert!(!log.to_lowercase().contains("zebra") && !log.contains(&token[5..]), "{log}");
}
