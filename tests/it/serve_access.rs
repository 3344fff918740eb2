//! Who gets an answer, and how far a token reaches.

use serde_json::json;

use crate::home::{Home, said, stdout, text, with};
use crate::serve_client::{Server, token};

/// Every route under /v1 in the OpenAPI document, with whether it writes.
fn routes(server: &Server) -> Vec<(String, bool)> {
    let document = server.stranger().get("/openapi.json");
    let mut routes = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/v1")) {
        for (method, operation) in methods.as_object().unwrap() {
            let route = format!("{} {}", method.to_uppercase(), path.replace(['{', '}'], ""));
            routes.push((route, operation["tags"][0] == "writes"));
        }
    }
    assert!(routes.len() > 20);
    routes
}

#[test]
fn no_route_answers_without_a_live_token() {
    let home = Home::with(&[said("1", "The spare key is under the heron.")]);
    let server = Server::start(&home, &[]);
    let (kept, ended) = (token(&home, &[]), home.json(&["token", "create"]));
    let revoked = server.client(text(&ended["token"]));
    revoked.get("/v1/chats");
    home.json(&["token", "revoke", text(&ended["id"])]);
    for (route, _) in routes(&server) {
        for client in [&server.stranger(), &server.client("ibid_0"), &server.client(text(&ended["id"])), &revoked] {
            assert_eq!(client.refused(&route, ""), 401, "{route}");
        }
    }
    assert_eq!(server.client(&kept).get("/v1/status")["messages"], 1);
    assert_eq!(server.stranger().get("/health"), json!({ "status": "ok" }));
    assert!(home.error(&["token", "revoke", text(&ended["id"])]).contains("no such token"));
}

#[test]
fn tokens_are_stored_hashed_and_private_also_when_made_at_once() {
    let home = Home::new();
    let tokens = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| token(&home, &[]))).map(|thread| thread.join().unwrap())
    });
    assert_eq!(home.json(&["token", "list"])["tokens"].as_array().unwrap().len(), 8);
    for entry in walkdir::WalkDir::new(home.path()).into_iter().map(Result::unwrap) {
        let held = format!("{:?} {:?}", entry.path(), std::fs::read_to_string(entry.path()));
        assert!(tokens.iter().all(|token| !held.contains(&token[5..])));
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&entry.metadata().unwrap()) & 0o077, 0);
    }
    home.json(&["token", "revoke", &tokens[0]]);
    assert_eq!(home.json(&["token", "list"])["tokens"].as_array().unwrap().len(), 7);
    assert!(home.error(&["token", "create", "--user", "../x"]).contains("not a user name"));
}

#[test]
fn users_see_only_their_own_although_they_take_turns_in_one_open_store() {
    let home = Home::with(&[said("1", "The spare key is under the heron.")]);
    let server = Server::start(&home, &["--open-stores=1"]);
    let (owner, other) = (server.client(&token(&home, &[])), server.client(&token(&home, &["--user=other"])));
    let search = json!({ "query": "heron" });
    let cite = owner.ok("POST /v1/search", &search)["hits"][0]["cite"].clone();
    assert_eq!(other.ok("POST /v1/search", &search)["hits"], json!([]));
    assert_eq!(other.refused("POST /v1/search?user=default", &search), 400);
    assert_eq!(other.refused(&format!("GET /v1/citations/{}", text(&cite)), ""), 404);
    other.ok("POST /v1/messages", json!({ "messages": [said("2", "Where do herons nest?")] }));
    assert_eq!(owner.refused("GET /v1/chats/chat-2", ""), 404);
    other.ok("POST /v1/forget", json!({ "all": true, "confirm": true }));
    assert_eq!(owner.ok("POST /v1/search", &search)["hits"][0]["cite"], cite);
}

#[test]
fn a_foreign_host_or_origin_gets_nothing() {
    let home = Home::new();
    let server = Server::start(&home, &["--allow-host=memory.example", "--allow-origin=https://app.example"]);
    let client = server.client(&token(&home, &[]));
    let origins =
        ["https://other.example", "null", "http://127.0.0.1:1", "http://app.example"].map(|it| ("origin", it));
    let hosts = ["other.example", "localhost.other.example", "a@localhost"].map(|it| ("host", it));
    for (name, value) in origins.into_iter().chain(hosts) {
        for route in ["GET /v1/status", "OPTIONS /v1/status", "GET /"] {
            assert_eq!(client.with(name, value).refused(route, ""), 403, "{value}");
        }
    }
    let refusal = client.with("host", "other.example").send("GET /", "").unwrap().into_body();
    assert!(String::from_utf8(refusal).unwrap().contains("--allow-host"));
    client.with("origin", &server.url).get("/v1/status");
    client.with("host", "Memory.example:8443").get("/v1/status");
    for (client, route, status) in [(&server.stranger(), "OPTIONS /v1/status", 204), (&client, "GET /v1/status", 200)] {
        let response = client.with("origin", "https://app.example").send(route, "").unwrap();
        assert_eq!(response.status(), status);
        assert_eq!(response.headers()["access-control-allow-origin"], "https://app.example");
    }
}

#[test]
fn a_read_only_token_changes_nothing() {
    let home = Home::with(&[said("1", "The spare key is under the heron.")]);
    let server = Server::start(&home, &[]);
    let client = server.client(&token(&home, &["--read-only"]));
    for (route, writes) in routes(&server) {
        let only_reads =
            route.starts_with("GET") || ["POST /v1/search", "POST /v1/matches", "POST /v1/recall"].contains(&&*route);
        assert_eq!(writes, !only_reads, "{route}");
        assert_eq!(client.send(&route, "").unwrap().status() == 403, writes, "{route}");
    }
}

#[test]
fn a_token_that_is_fixed_to_a_project_never_leaves_it() {
    let home =
        Home::with(&[said("out", "A heron outside."), with(said("in", "A heron."), json!({ "project": "pond" }))]);
    home.json(&["project", "set", "pond", "--mode=isolated"]);
    let memory = home.json(&["remember", "I live outside of town."]);
    let server = Server::start(&home, &[]);
    let client = server.client(&token(&home, &["--in=pond"]));
    for path in ["chats", "chats?in=pond", "memories", "summary", "export/messages", "instructions", "hidden"] {
        let answer = client.get(&format!("/v1/{path}")).to_string();
        assert!(!answer.contains("outside") && !answer.contains("chat-out"), "{answer}");
    }
    let add = |message| json!({ "messages": [message] });
    let beyond = [
        ("GET /v1/chats?in=other", json!({})),
        ("GET /v1/status", json!({})),
        ("GET /v1/chats?account=true", json!({})),
        ("GET /v1/dreams/rebuild", json!({})),
        ("GET /v1/settings/keep-chats/loss?value=1", json!({})),
        ("POST /v1/import?name=chats.jsonl", said("new", "From a file.")),
        ("POST /v1/embed", json!({})),
        ("PATCH /v1/chats/chat-in", json!({ "project": "" })),
        ("POST /v1/dreams", json!({})),
        ("POST /v1/dreams/1/undo", json!({})),
        ("PUT /v1/projects/pond", json!({ "mode": "open" })),
        ("PUT /v1/settings/keep-chats", json!({ "value": "1" })),
        ("POST /v1/messages", add(said("out", "This would draw the chat in."))),
        ("POST /v1/messages", add(with(said("new", "Elsewhere."), json!({ "project": "other" })))),
    ];
    for (route, body) in beyond {
        let body = if route.starts_with("GET") { String::new() } else { body.to_string() };
        assert_eq!(client.refused(route, body), 403, "{route}");
    }
    assert_eq!(client.refused("GET /v1/chats?in=", ""), 400);
    assert_eq!(client.get("/v1/export")["messages"], 1);
    assert_eq!(client.ok("POST /v1/matches", json!({ "query": "heron" }))["total"], 1);
    let outside = home.hits(&["outside", "--mode=keyword"]);
    assert_eq!(client.refused(&format!("PUT /v1/hidden/{}", text(&outside[0]["cite"])), ""), 404);
    assert_eq!(client.refused(&format!("DELETE /v1/memories/{}", text(&memory["id"])), ""), 404);
    client.ok("POST /v1/messages", add(said("new", "A frog.")));
    assert_eq!(client.ok("POST /v1/forget", json!({ "all": true, "confirm": true }))["chats"], 2);
    assert_eq!(home.json(&["export"])["text"], "A heron outside.");
    assert!(stdout(&home.run(&["memory", "list"])).contains("outside of town"));
}

#[test]
fn the_token_of_ui_is_its_own_and_is_not_stored() {
    let home = Home::with(&[said("1", "The spare key is under the heron.")]);
    let server = Server::of(&home, &["ui", "--no-open"]);
    let (origin, own) = server.url.split_once("/#token=").unwrap();
    assert!(origin.starts_with("http://127.0.0.1:"));
    assert_eq!(server.client(own).get("/v1/status")["messages"], 1);
    assert_eq!(home.json(&["token", "list"])["tokens"], json!([]));
    assert_eq!(server.client(&token(&home, &[])).refused("GET /v1/status", ""), 401);
    let page = server.stranger().send("GET /", "").unwrap();
    assert!(page.headers()["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
}
