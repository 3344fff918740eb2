//! Request ids, the log in JSON and the metrics.

use std::io::{self, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::home::{Home, said};
use crate::serve_client::{Client, Server, token};
use crate::serve_upkeep::eventually;
use crate::serve_users::sign_up;

fn id_of(client: &Client) -> String {
    client.send("GET /v1/chats/chat-zebra", "").unwrap().headers()["x-request-id"].to_str().unwrap().to_owned()
}

#[test]
fn the_log_and_the_metrics_hold_nothing_that_a_user_said_or_named() {
    let home = Home::new();
    let server = Server::keeping_up(&home, &["--log-format=json"]);
    let admin = server.client(&token(&home, &["--admin"]));
    let own = sign_up(&admin, "zebra");
    let client = server.client(&own).with("ibid-user", "zebra");
    client.ok("POST /v1/messages?in=zebra", json!({ "messages": [said("zebra", "I saw a zebra.")] }));
    client.ok("POST /v1/search", json!({ "query": "zebra", "mode": "keyword" }));
    client.refused("GET /zebra", "");
    client.refused("POST /v1/search", json!({ "zebra": 1 }));
    let mut stream = TcpStream::connect(&server.address).unwrap();
    stream.write_all(b"ZEBRA /v1/chats HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").unwrap();
    io::read_to_string(stream).unwrap();
    // The error for this file quotes it.
    home.configure("zebra", "zebra = 1");
    eventually(|| server.log().contains(r#""failure":"settings""#));

    let uuid = "0b7e1f0c-52d1-4c1e-9d57-6f3a2b8c9e10";
    assert_eq!(id_of(&client.with("x-request-id", uuid)), uuid);
    let ids =
        [id_of(&client), id_of(&client.with("x-request-id", "about-the-zebra-that-i-saw")), id_of(&server.stranger())];
    assert!(ids[0] != ids[1] && ids.iter().all(|id| id.len() == 16));

    let (log, metrics) = (server.log(), admin.send("GET /metrics", "").unwrap());
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let line = lines.iter().find(|line| line["id"] == ids[0]).unwrap();
    assert!(line["route"] == "/v1/chats/{chat_id}" && line["status"] == 200 && line["time"].is_string(), "{line}");
    let metrics = String::from_utf8(metrics.into_body()).unwrap();
    for sample in [
        r#"ibid_requests_total{method="GET",route="/v1/chats/{chat_id}",status="200"} 3"#,
        r#"ibid_requests_total{method="GET",route="none",status="404"} 1"#,
        r#"ibid_request_duration_seconds_bucket{method="POST",route="/v1/search",le="+Inf"} 2"#,
        "ibid_open_stores 1",
    ] {
        assert!(metrics.lines().any(|line| line == sample), "{sample}\n{metrics}");
    }
    let all = (log + &metrics).to_lowercase();
    assert!(!all.contains("zebra") && !all.contains(&own[5..]), "{all}");
}
