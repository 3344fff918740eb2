//! The record of each chat, and the files that it edited.

use ibid::{Filter, Query, request};
use serde_json::{Value, json};

use crate::home::{Home, said, stdout, text, with};

/// The user and a coding agent take turns, on this day of March.
fn chat(id: &str, day: u8, turns: &[(&str, &[&str])]) -> Vec<Value> {
    let message = |(at, (text, files)): (usize, &(&str, &[&str]))| {
        json!({
            "chat_id": id, "message_id": format!("{id}-{at}"), "role": (["user", "assistant"][at % 2]), "text": text,
            "time": format!("2026-03-0{day}T09:0{at}:00Z"), "folder": "/code/mill", "git_branch": format!("fix/{id}"),
            "files": files,
        })
    };
    turns.iter().enumerate().map(message).collect()
}

fn history() -> Vec<Value> {
    let fix = "Good catch! I raised the session timeout to an hour. The refresh path still needs a test.";
    let login: [(&str, &[&str]); 6] = [
        ("hi", &[]),
        ("Hello! How can I help?", &[]),
        ("People get logged out after a minute", &[]),
        (fix, &["/code/mill/src/auth.rs", "/code/mill/ledgerbook.toml"]),
        ("thanks!", &[]),
        ("You're welcome.", &[]),
    ];
    let talk: [(&str, &[&str]); 2] =
        [("Which chat library does auth.rs touch?", &[]), ("None, as auth.rs has no chat.", &["src/oauth.rs"])];
    [chat("login", 1, &login), chat("talk", 2, &talk)].concat()
}

fn listed(home: &Home, flags: &[&str]) -> Vec<Value> {
    home.json(&[&["chats"], flags].concat())["chats"].as_array().unwrap().clone()
}

#[test]
fn a_chat_has_a_title_and_a_record_whose_citations_open() {
    let home = Home::with(&history());
    let Value::Object(chat) = listed(&home, &[]).remove(1) else { panic!() };
    let record = &chat["record"];
    assert_eq!(chat["title"], "People get logged out after a minute");
    assert_eq!(
        (&record["files"], &record["branch"]),
        (&json!(["src/auth.rs", "ledgerbook.toml"]), &json!("fix/login"))
    );
    for (said, words) in [
        (&record["asked"], "People get logged out after a minute"),
        (&record["outcome"][0], "I raised the session timeout to an hour."),
        (&record["left_open"][0], "The refresh path still needs a test."),
    ] {
        let opened = &home.hits(&[text(&said["cite"])])[0];
        assert_eq!((text(&said["text"]), text(&opened["text"])), (words, words));
    }
    let page = stdout(&home.run(&["chats"]));
    assert!(page.contains("left open The refresh path") && page.contains("src/auth.rs, ledgerbook.toml"), "{page}");
    let brief = home.open().chat("login", None).unwrap().brief();
    assert!(brief.starts_with("  outcome: «I raised the session timeout to an hour.» "), "{brief}");
    assert!(home.lines(&["export"]).iter().all(|message| message["title"].is_null()));
}

#[test]
fn a_file_finds_the_chat_that_edited_it() {
    let home = Home::new();
    home.import(&history());
    assert_eq!(home.found(&["--file", "auth.rs"]), ["login-3"]);
    assert_eq!(home.found(&["logged out", "--file", "src/Auth.rs"])[0], "login-2");
    assert_eq!(home.found(&["ledgerbook", "--mode", "keyword"]), ["login-3"]);
    assert_eq!((listed(&home, &["--file", "auth.rs"]).len(), listed(&home, &["--file", "src/"]).len()), (1, 2));
    assert!(
        listed(&home, &["--file", "%"]).is_empty() && home.found(&["--file", "auth.rs", "--role", "user"]).is_empty()
    );
    assert!(home.error(&["chats", "--file", " "]).contains("Name a file"));
    for query in ["which chat touched auth.rs?", "auth.rs 수정한 대화", "哪个对话改过 auth.rs"] {
        assert_eq!(home.found(&[query])[0], "login-3");
    }
    let ibid = home.open();
    let hits = ibid.search(Query::new("").filter(Filter::default().file("auth.rs"))).unwrap().hits;
    assert_eq!(hits[0].message.text, text(&history()[3]["text"]));

    home.json(&["chats", "set", "login", "--project", "vault"]);
    home.json(&["project", "set", "vault", "--mode", "separate"]);
    assert!(home.found(&["--file", "auth.rs"]).is_empty() && listed(&home, &["--file", "auth.rs"]).is_empty());
    assert!(home.found(&["which chat touched auth.rs?"]).iter().all(|id| id.starts_with("talk")));
    assert_eq!(home.found(&["--file", "auth.rs", "--in", "vault"]), ["login-3"]);
}

#[cfg(feature = "serve")]
#[test]
fn http_has_the_record_and_the_filter() {
    let home = Home::with(&history());
    let token = crate::serve_client::token(&home, &[]);
    let server = crate::serve_client::Server::start(&home, &[]);
    let client = server.client(&token);
    assert_eq!(client.get("/v1/chats?file=auth.rs")["chats"], json!(listed(&home, &["--file", "auth.rs"])));
    assert_eq!(
        client.ok("POST /v1/search", json!({ "query": "", "file": "auth.rs" }))["hits"][0]["message_id"],
        "login-3"
    );
}

#[test]
fn files_are_masked_exported_and_erased_with_their_message() {
    let bare: Vec<Value> = history().into_iter().map(|message| with(message, json!({ "files": [] }))).collect();
    let home = Home::with(&bare);
    assert_eq!(home.store(&history())["added"], 0);
    home.store(&bare);
    let key = format!("ghp_{}", "aB3dE5fG7".repeat(4));
    home.store(&[with(said("key", "Saved."), json!({ "files": [format!("keys/{key}.txt"), "a\nb", ""] }))]);
    assert!(!home.has_on_disk(&key));
    let exported = home.lines(&["export"]);
    assert_eq!(exported[3]["files"], history()[3]["files"]);
    assert_eq!(Home::with(&exported).lines(&["export"]), exported);

    let [edit, prompt] = ["ledgerbook", "logged"].map(|word| home.hits(&[word, "--mode", "keyword"]).remove(0));
    [edit, prompt].iter().for_each(|hit| _ = home.forget(&[text(&hit["cite"])]));
    assert!(!home.has_on_disk("ledgerbook"));
    let chat = listed(&home, &[]).remove(1);
    assert_eq!(
        (&chat["title"], &chat["record"]["files"], &chat["record"]["left_open"]),
        (&json!("hi"), &json!([]), &json!([]))
    );
}

#[test]
fn an_assistant_gets_no_record_of_what_is_hidden() {
    let turns: [(&str, &[&str]); 2] =
        [("Draft a letter about my divorce", &[]), ("I wrote it, with the custody dates.", &["custody.md"])];
    let home = Home::with(&[chat("letter", 3, &turns), history()].concat());
    home.json(&["add", "--chat", "live", "Don't bring up my divorce again."]);
    let list = home.open().assistant().list_chats(&request::Chats::default()).unwrap();
    let told = serde_json::to_string(&list).unwrap();
    assert!(!told.contains("divorce") && !told.contains("custody") && told.contains("session timeout"), "{told}");
}
