//! The router and the MCP handler, inside a program that is not ibid's binary.

use ibid::mcp::Handler;
use ibid::mcp::rmcp::ServiceExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::runtime::Runtime;

use crate::home::{Home, said, text};
use crate::serve_client::Client;

#[allow(dead_code, reason = "its `main`")]
#[path = "../../examples/mounted.rs"]
mod example;

/// A client without a token, and one with. The example is served until the runtime is dropped.
fn serve_example(home: &Home) -> (Runtime, Client, Client) {
    let (runtime, (app, token)) = (Runtime::new().unwrap(), example::app(home.path()).unwrap());
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let stranger = Client::of(&listener.local_addr().unwrap().to_string());
    runtime.spawn(async { axum::serve(listener, app).await });
    let client = stranger.with("authorization", &format!("Bearer {token}"));
    (runtime, stranger, client.with("accept", "application/json, text/event-stream"))
}

fn call(tool: &str, arguments: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": arguments } })
}

#[test]
fn the_example_serves_its_own_route_and_guards_those_of_ibid() {
    let home = Home::new();
    let (_runtime, stranger, client) = serve_example(&home);
    assert_eq!(stranger.send("GET /", "").unwrap().body(), b"A program of my own");
    assert_eq!(stranger.refused("GET /memory/v1/status", ""), 401);
    assert_eq!(client.with("host", "other.example").refused("GET /memory/v1/status", ""), 403);
    assert_eq!(client.refused("GET /memory/nothing", ""), 404);

    client.ok("POST /memory/v1/messages", json!({ "messages": [said("1", "The kiln reached cone six.")] }));
    let cite = &client.ok("POST /memory/v1/search", json!({ "query": "kiln", "after": "2020" }))["hits"][0]["cite"];
    assert_eq!(client.get(&format!("/memory/v1/citations/{}", text(cite)))["messages"][0]["message_id"], "1");
    let search = call("conversation_search", json!({ "query": "kiln" }));
    let found = client.with("content-type", "application/json").ok("POST /memory/mcp", search);
    assert!(text(&found["result"]["content"][0]["text"]).contains(&format!("[{}]", text(cite))), "{found}");
}

#[test]
fn an_error_over_http_names_no_path_and_no_command() {
    let home = Home::with(&[said("1", "The kiln reached cone six.")]);
    let (_runtime, _, client) = serve_example(&home);
    let is_ledger = |file: &walkdir::DirEntry| file.file_name().to_string_lossy().starts_with("ledger");
    let ledgers = walkdir::WalkDir::new(home.path()).into_iter().map(Result::unwrap).filter(is_ledger);
    ledgers.for_each(|file| std::fs::write(file.path(), [7; 8192]).unwrap());
    let path = home.path().to_str().unwrap();
    assert!(home.error(&["chats"]).contains(path));
    let recent = call("recent_chats", json!({})).to_string();
    for (route, body) in [("GET /memory/v1/chats", ""), ("POST /memory/mcp", &recent)] {
        let answer = client.with("content-type", "application/json").send(route, body).unwrap().into_body();
        let answer = String::from_utf8(answer).unwrap();
        assert!(answer.contains("damaged") && !answer.contains(path) && !answer.contains("`ibid"), "{answer}");
    }
}

#[tokio::test]
async fn the_handler_answers_over_a_transport_of_ones_own() {
    let home = Home::with(&[said("1", "The kiln reached cone six.")]);
    let handler = Handler::new(home.open().assistant());
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    tokio::spawn(async { handler.serve(theirs).await.unwrap().waiting().await });
    let me = json!({ "name": "test", "version": "1" });
    let hello = json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": me });
    let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello });
    let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let mut ours = BufReader::new(ours);
    ours.write_all(format!("{hello}\n{ready}\n{}\n", call("recent_chats", json!({}))).as_bytes()).await.unwrap();
    let mut replies = ours.lines();
    replies.next_line().await.unwrap();
    let reply: Value = serde_json::from_str(&replies.next_line().await.unwrap().unwrap()).unwrap();
    assert!(text(&reply["result"]["content"][0]["text"]).contains("chat_id «chat-1»"), "{reply}");
}
