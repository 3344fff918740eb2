//! What the server neither does unasked nor gives away.

use std::path::Path;

use serde_json::json;

use crate::home::{Home, said, text, with};
use crate::losses::old;
use crate::serve_client::{Server, token};

#[test]
fn a_setting_that_erases_needs_confirm() {
    let home = Home::with(&[old("1")]);
    let server = Server::start(&home, &[]);
    let (client, route) = (server.client(&token(&home, &[])), "PUT /v1/settings/keep-chats");
    assert_eq!(client.refused(route, json!({ "value": 30 })), 409);
    assert!(client.get("/v1/settings")["keep-chats"].is_null() && home.ids().len() == 1);
    assert_eq!(client.ok(route, json!({ "value": 30, "confirm": true }))["keep-chats"], 30);
    assert!(home.ids().is_empty());
    assert_eq!(client.refused("POST /v1/messages", json!({ "messages": [old("2")] })), 400);
}

#[test]
fn every_route_refuses_what_it_does_not_know() {
    let home = Home::with(&[said("1", "otter")]);
    let server = Server::start(&home, &[]);
    let client = server.client(&token(&home, &[]));
    let document = client.get("/openapi.json");
    for (path, methods) in document["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/v1")) {
        let path = path.replace("{cite}", "7k2m9x4qv1bd:0-1").replace("{id}", "1").replace(['{', '}'], "");
        for (method, operation) in methods.as_object().unwrap() {
            if operation["security"] == json!([]) {
                continue;
            }
            let route = format!("{} {path}", method.to_uppercase());
            let refusal = client.send(&format!("{route}?projct=x"), "").unwrap().into_body();
            assert!(String::from_utf8(refusal).unwrap().contains("unknown parameter `projct`"), "{route}");
            if ["post", "put", "patch"].contains(&method.as_str()) {
                assert_eq!(client.refused(&route, json!({ "projct": "x" })), 400, "{route}");
            }
        }
    }
    assert_eq!(client.refused("POST /mcp?project=x", "{}"), 400);
    assert_eq!(client.refused("POST /v1/search", json!({ "query": "otter", "projct": "x" })), 400);
    let turn = with(said("2", "Hello"), json!({ "projct": "x", "seq": 3 }));
    let report = client.ok("POST /v1/messages", json!({ "messages": [turn] }));
    assert!(text(&report["warnings"][0]).contains(r#"{"projct"}"#), "{report}");
}

#[test]
fn no_answer_names_a_path() {
    let home = Home::new();
    home.import(&[said("1", "otter")]);
    let scratch = home.path().parent().unwrap().to_str().unwrap();
    let lost = Path::new(scratch).join("lost-model");
    home.sql().execute("UPDATE store SET model = ?1, model_chosen = 1", [lost.to_str()]).unwrap();
    let server = Server::start(&home, &[]);
    let client = server.client(&token(&home, &[])).with("accept", "application/json, text/event-stream");
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call",
        "params": { "name": "conversation_search", "arguments": { "query": "otter" } } });
    for (route, body) in [
        ("POST /v1/search", json!({ "query": "otter" })),
        ("POST /v1/recall", json!({ "question": "otter" })),
        ("POST /v1/messages", json!({ "messages": [said("2", "Hello")] })),
        ("POST /mcp", call),
    ] {
        let answer = client.with("content-type", "application/json").ok(route, body).to_string();
        assert!(answer.contains("by keyword") && !answer.contains(scratch), "{route}: {answer}");
    }
    let status = client.get("/v1/status");
    assert!(status["model"] == "lost-model" && !status.to_string().contains(scratch), "{status}");
}
