//! The HTTP API answers as the command line does.

use serde_json::{Value, json};

use crate::home::{Home, said, stdout, text, with};
use crate::serve_client::{Client, Server, token};

const NOW: &str = "2026-06-01T12:00:00Z";

fn serving(home: &Home) -> (Server, Client) {
    let server = Server::start(home, &["--now", NOW]);
    let client = server.client(&token(home, &[]));
    (server, client)
}

fn demo() -> Home {
    let home = Home::new();
    home.json(&["import", concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/demo/history.jsonl")]);
    home
}

#[test]
fn hits_and_citations_are_those_of_the_command_line() {
    let home = demo();
    let (_server, client) = serving(&home);
    let printed = |args: &[&str]| home.json(&[args, &["--now", NOW]].concat());
    let searches: [(Value, &[&str]); 3] = [
        (json!({ "query": "heavy bread" }), &["heavy bread"]),
        (
            json!({ "query": "rent", "by": "chat", "limit": 2, "after": "March" }),
            &["rent", "--by=chat", "-k2", "--after=March"],
        ),
        (
            json!({ "query": "starter", "mode": "keyword", "role": "user" }),
            &["starter", "--mode=keyword", "--role=user"],
        ),
    ];
    for (body, args) in searches {
        let mut found = client.ok("POST /v1/search", body);
        for hit in found["hits"].as_array_mut().unwrap() {
            hit.as_object_mut().unwrap().remove("matches").unwrap();
        }
        assert_eq!(found, printed(&[&["search"], args].concat()));
        let cite = text(&found["hits"][0]["cite"]);
        assert_eq!(client.get(&format!("/v1/citations/{cite}?around=1")), printed(&["show", cite, "--around=1"]));
    }
    let hit = &client.ok("POST /v1/search", json!({ "query": "rye", "mode": "keyword" }))["hits"][0];
    let [start, end]: [usize; 2] = serde_json::from_value(hit["matches"][0].clone()).unwrap();
    assert_eq!(&text(&hit["text"])[start..end], "rye");

    assert_eq!(client.get("/v1/chats?offset=1&limit=2"), printed(&["chats", "--offset=1", "-k2"]));
    assert_eq!(client.ok("POST /v1/recall", json!({ "question": "my starter" })), printed(&["recall", "my starter"]));
    assert_eq!(client.send("GET /v1/export/messages", "").unwrap().body(), &home.run(&["export"]).stdout);
    assert_eq!(client.get("/openapi.json"), printed(&["serve", "--openapi"]));
    assert_eq!(client.ok("POST /v1/feedback", json!({ "cite": hit["cite"], "relevant": true }))["votes"], 1);
}

#[test]
fn a_long_chat_comes_in_pages() {
    let turn = |n: u32| with(said(&n.to_string(), &format!("step{n}")), json!({ "chat_id": "a/b c" }));
    let home = Home::with(&(0..30).map(turn).collect::<Vec<_>>());
    let (_server, client) = serving(&home);
    let page = |query: &str| {
        let page = client.get(&format!("/v1/chats/a%2Fb%20c?limit=5&{query}"));
        assert_eq!(page["total"], 30);
        let ids: Vec<&str> =
            page["messages"].as_array().unwrap().iter().map(|turn| text(&turn["message_id"])).collect();
        format!("{}: {}", page["offset"], ids.join(" "))
    };
    let at = |word: &str| format!("at={}", text(&home.hits(&[word, "--mode=keyword"])[0]["cite"]));
    assert_eq!(page("offset=28"), "28: 28 29");
    assert_eq!(page(&at("step12")), "10: 10 11 12 13 14");
    assert_eq!(page(&at("step29")), "25: 25 26 27 28 29");
}

#[test]
fn a_memory_is_saved_changed_restored_exported_and_erased() {
    let home = Home::new();
    let (_server, client) = serving(&home);
    let saved = client.ok("POST /v1/memories", json!({ "text": "I keep bees.", "topic": "hobbies" }));
    let path = format!("/v1/memories/{}", text(&saved["id"]));
    client.ok(&format!("PATCH {path}"), json!({ "text": "I keep hens." }));
    assert_eq!(client.ok(&format!("POST {path}/restore"), "")["text"], "I keep bees.");
    assert_eq!(client.get(&format!("{path}/history"))["versions"].as_array().unwrap().len(), 3);
    assert_eq!(client.get("/v1/summary"), home.json(&["memory", "summary", "--now", NOW]));

    let zip = client.send("GET /v1/export/memories", "").unwrap().into_body();
    assert_eq!(Home::new().json(&["import", &home.file("memories.zip", zip)])["memories"], 1);

    let changed = client.ok(&format!("PATCH {path}"), json!({ "pin": "pinned", "muted": true }));
    assert_eq!((text(&changed["pin"]), text(&changed["status"])), ("pinned", "muted"));
    assert_eq!(client.get("/v1/memories")["memories"], json!([]));
    assert_eq!(client.get("/v1/memories?all=true&query=bees")["memories"][0]["id"], saved["id"]);
    client.ok(&format!("DELETE {path}"), "");
    assert_eq!(client.refused(&format!("GET {path}"), ""), 404);
}

#[test]
fn dreams_switches_and_forgetting_act_on_the_store() {
    let home = demo();
    let (_server, client) = serving(&home);
    let dream = client.ok("POST /v1/dreams", "");
    assert_ne!(client.get("/v1/memories")["memories"], json!([]));
    client.ok(&format!("POST /v1/dreams/{}/undo", dream["id"]), "");
    assert_eq!(client.get("/v1/dreams")["dreams"][0]["undone"], true);
    assert_eq!(client.get("/v1/memories")["memories"], json!([]));

    assert_eq!(client.ok("PUT /v1/settings/sensitive", json!({ "value": "on" }))["sensitive"], true);
    assert_eq!(client.ok("PUT /v1/projects/x", json!({ "mode": "isolated" })), home.json(&["project", "list"]));

    assert_eq!(client.refused("POST /v1/forget", json!({ "confirm": true })), 400);
    assert_eq!(client.ok("POST /v1/forget", json!({ "chat_id": "lease" }))["chats"], 1);
    client.get("/v1/chats/lease");
    assert_eq!(client.ok("POST /v1/forget", json!({ "chat_id": "lease", "confirm": true }))["purged"], true);
    assert_eq!(client.refused("GET /v1/chats/lease", ""), 404);
}

#[test]
fn a_turn_that_is_sent_again_changes_nothing() {
    let home = Home::new();
    let server = Server::start(&home, &[]);
    let client = server.client(&token(&home, &[]));
    let send = || client.ok("POST /v1/messages", json!({ "messages": [said("1", "Is the ferry running?")] }));
    assert_eq!(send()["added"], 1);
    let first = stdout(&home.run(&["export"]));
    assert_eq!(send()["added"], 0);
    assert_eq!(stdout(&home.run(&["export"])), first);
    assert!(home.json(&["export"])["time"].is_string());
}

/// Spells a tree as `tag[href](children)`, and checks each text against its offset.
fn spelled(nodes: &Value, source: &str) -> String {
    let spell = |node: &Value| match node["text"].as_str() {
        Some(words) => {
            assert!(source[node["start"].as_u64().unwrap() as usize..].starts_with(words), "{node}");
            words.to_owned()
        }
        None => {
            let detail = node["href"].as_str().or(node["language"].as_str()).map(|detail| format!("[{detail}]"));
            format!("{}{}({})", text(&node["tag"]), detail.unwrap_or_default(), spelled(&node["children"], source))
        }
    };
    nodes.as_array().unwrap().iter().map(spell).collect()
}

#[test]
fn markdown_gives_html_and_script_links_only_as_text() {
    let deep = (">".repeat(5000) + " deep", "blockquote(".repeat(24) + "deep" + &")".repeat(24));
    let unsafe_links = "[a](javascript:alert(1)) [b](JAVA&#83;cript:x) ![c](data:text/html,x) [d](//e)";
    let cases = [
        ("<script>alert(1)</script>", "p(<script>alert(1)</script>)"),
        ("안녕 <img src=x onerror=a> **b** `c`", "p(안녕 <img src=x onerror=a> strong(b) code(c))"),
        (unsafe_links, &format!("p({unsafe_links})")),
        ("<javascript:alert(1)>", "p(<javascript:alert(1)>)"),
        ("![a](https://e.example/i) <b@e.example>", "p(a[https://e.example/i](a) a[mailto:b@e.example](b@e.example))"),
        ("# a\n```rust\nlet b;\n```\n- c", "h1(a)pre[rust](let b;\n)ul(li(c))"),
        ("|a|\n|-|\n|b|", "table(tr(th(a))tr(td(b)))"),
        (&deep.0, &deep.1),
    ];
    let home = Home::with(&cases.iter().zip(0..).map(|(case, n)| said(&n.to_string(), case.0)).collect::<Vec<_>>());
    let (_server, client) = serving(&home);
    for (n, (source, expected)) in cases.into_iter().enumerate() {
        let chat = client.get(&format!("/v1/chats/chat-{n}?markdown=true"));
        assert_eq!(spelled(&chat["messages"][0]["blocks"], source), expected);
    }
}
