//! Users as an administrator creates and deletes them.

use std::io::{self, Write};
use std::sync::mpsc;

use ibid::{Ibid, ImportOptions};
use serde_json::{Value, json};

use crate::home::{Home, said, text};
use crate::serve_client::{Client, Server, token};
use crate::serve_upkeep::eventually;

/// Creates the user, and returns a token of theirs.
pub fn sign_up(admin: &Client, name: &str) -> String {
    admin.ok("POST /admin/users", json!({ "name": name }));
    text(&admin.ok(&format!("POST /admin/users/{name}/tokens"), "")["token"]).to_owned()
}

fn turn(id: &str, words: &str) -> Value {
    json!({ "messages": [said(id, words)] })
}

fn store(ibid: &Ibid, id: &str) -> ibid::Result<u64> {
    let line = said(id, "Where do herons nest?").to_string();
    Ok(ibid.import_from("turn.jsonl", line.as_bytes(), &ImportOptions::default().embed(false))?.added)
}

#[test]
fn an_administrator_signs_users_up_and_ends_their_tokens() {
    let home = Home::new();
    let (server, own) = (Server::start(&home, &[]), home.json(&["token", "create", "--admin"]));
    let admin = server.client(text(&own["token"]));
    let ana = server.client(&sign_up(&admin, "ana"));
    admin.ok("POST /admin/users", json!({ "name": "지민 Kim" }));
    assert_eq!(admin.get("/admin/users?limit=1"), json!({ "users": [{ "name": "ana" }], "more": true }));
    assert_eq!(admin.get("/admin/users?offset=1"), json!({ "users": [{ "name": "지민 Kim" }], "more": false }));
    let service = server.client(&token(&home, &["--service"]));
    service.with("ibid-user", "%EC%A7%80%EB%AF%BC%20Kim").get("/v1/status");
    assert_eq!(admin.refused("POST /admin/users", json!({ "name": "ana" })), 409);
    for name in ["", "../x", ".x", "%61na", "ana ", &"a".repeat(81)] {
        assert_eq!(admin.refused("POST /admin/users", json!({ "name": name })), 400, "{name}");
    }
    for route in ["GET /admin/users/bo/tokens", "POST /admin/users/bo/tokens", "DELETE /admin/users/bo"] {
        assert_eq!(admin.refused(route, ""), 404);
    }

    let route = "POST /admin/users/ana/tokens";
    assert_eq!(admin.refused(route, json!({ "kind": "admin" })), 400);
    let made = admin.ok(route, json!({ "name": "viewer", "read_only": true }));
    let viewer = server.client(text(&made["token"]));
    assert_eq!(viewer.refused("POST /v1/messages", turn("1", "Hello")), 403);
    let listed = admin.get("/admin/users/ana/tokens");
    assert!(listed["tokens"][1]["name"] == "viewer" && !listed.to_string().contains("ibid_"), "{listed}");
    admin.ok(&format!("DELETE /admin/tokens/{}", text(&made["id"])), "");
    assert_eq!(viewer.refused("GET /v1/status", ""), 401);
    ana.get("/v1/status");
    assert_eq!(admin.refused(&format!("DELETE /admin/tokens/{}", text(&own["id"])), ""), 404);
}

#[test]
fn nothing_brings_a_deleted_user_back() {
    let home = Home::with(&[said("1", "A pike lives in the weir.")]);
    let server = Server::keeping_up(&home, &["--no-dream"]);
    let (admin, service) = (server.client(&token(&home, &["--admin"])), token(&home, &["--service"]));
    let (own, folder) = (sign_up(&admin, "ana"), home.path().join("users/ana"));
    let open = || home.options().user("ana").open();
    // As `ibid mcp` and `ibid sync --watch` hold it, in another process.
    let elsewhere = open().unwrap();
    store(&elsewhere, "1").unwrap();
    assert_eq!(server.client(&own).get("/v1/status")["messages"], 1);
    let body = turn("late", "The heron is back.").to_string();
    let mut in_flight = server.accepted(&own, body.len());

    assert_eq!(admin.ok("DELETE /admin/users/ana", "")["tokens"], 1);
    in_flight.write_all(body.as_bytes()).unwrap();
    let mut status = [0; 12];
    io::Read::read_exact(&mut in_flight, &mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 401");
    assert_eq!(server.client(&service).with("ibid-user", "ana").refused("POST /v1/messages", &body), 404);
    assert!(store(&elsewhere, "2").is_err() && elsewhere.status().is_err() && open().is_err());
    assert!(home.error(&["add", "--user=ana", "--chat=c", "Hello"]).contains("deleted this user"));
    assert!(!folder.exists() && !home.has_on_disk("heron") && home.has_on_disk("weir"));
    assert_eq!(admin.get("/admin/users")["users"], json!([{ "name": "default" }]));

    // Whoever takes the name next gets nothing of the old user's, and the old user nothing of theirs.
    let next = server.client(&sign_up(&admin, "ana"));
    assert_eq!(next.get("/v1/status")["messages"], 0);
    store(&open().unwrap(), "3").unwrap();
    assert!(store(&elsewhere, "4").is_err() && elsewhere.status().is_err());
    assert_eq!(server.client(&own).refused("GET /v1/status", ""), 401);
    assert_eq!(next.get("/v1/status")["messages"], 1);
}

#[test]
fn a_user_who_is_deleted_amid_writes_leaves_no_folder() {
    let home = Home::new();
    let server = Server::keeping_up(&home, &[]);
    let (admin, service) = (server.client(&token(&home, &["--admin"])), token(&home, &["--service"]));
    let client = server.client(&service).with("ibid-user", "ana");
    for round in 0..3 {
        sign_up(&admin, "ana");
        let elsewhere = home.options().user("ana").open().unwrap();
        let (wrote, written) = mpsc::channel();
        std::thread::scope(|scope| {
            for writer in 0..3 {
                let (client, wrote) = (&client, wrote.clone());
                scope.spawn(move || {
                    let send =
                        |n| client.send("POST /v1/messages", &turn(&format!("{writer}-{n}"), "Why?").to_string());
                    let statuses = (0..u32::MAX).map(|n| send(n).unwrap().status());
                    assert_eq!(statuses.inspect(|_| wrote.send(()).unwrap()).find(|it| *it != 200).unwrap(), 404);
                });
            }
            scope.spawn(|| (0..u32::MAX).find(|n| store(&elsewhere, &n.to_string()).is_err()));
            written.iter().take(1 + 2 * round).for_each(drop);
            admin.ok("DELETE /admin/users/ana", "");
        });
        assert!(!home.path().join("users/ana").exists());
    }
}

#[test]
fn an_interrupted_deletion_is_finished() {
    let home = Home::with(&[said("1", "The spare key is under the heron.")]);
    let (own, admin) = (token(&home, &[]), token(&home, &["--admin"]));
    let before = home.contents();
    Server::start(&home, &[]).client(&admin).ok("DELETE /admin/users/default", "");
    // As if the server had died once the mark was written.
    let home = Home::holding(&before.into_iter().chain(home.contents()).collect());
    let server = Server::keeping_up(&home, &[]);
    assert!(matches!(server.client(&own).refused("GET /v1/chats", ""), 401 | 404));
    eventually(|| home.json(&["token", "list"])["tokens"].as_array().unwrap().len() == 1);
    assert!(!home.stored("").exists());
}

#[test]
fn what_was_forgotten_can_be_lifted() {
    let home = Home::with(&[said("1", "otter")]);
    let server = Server::start(&home, &[]);
    let client = server.client(&token(&home, &[]));
    client.ok("POST /v1/forget", json!({ "chat_id": "chat-1", "confirm": true }));
    assert_eq!(client.refused("POST /v1/messages", turn("1", "otter")), 400);
    assert_eq!(client.refused("POST /v1/forget/lift", ""), 400);
    assert_eq!(client.ok("POST /v1/forget/lift", json!({ "chat_id": "chat-1" })), json!({ "lifted": 1 }));
    assert_eq!(client.ok("POST /v1/messages", turn("1", "otter"))["added"], 1);
}
