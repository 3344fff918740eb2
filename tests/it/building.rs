//! What people who build on ibid reach for: `{role, content}`, metadata, paging and expiry.

use serde_json::{Value, json};

use crate::home::{Home, parsed, said, stdout, text, with};

fn add(home: &Home, turns: &[(&str, &str)]) -> u64 {
    let turns: Vec<Value> = turns.iter().map(|(role, content)| json!({ "role": role, "content": content })).collect();
    parsed(&home.pipe(&["--json", "add", "--chat", "c"], &json!(turns).to_string()))[0]["added"].as_u64().unwrap()
}

fn stored(home: &Home) -> Vec<String> {
    home.lines(&["export"]).iter().map(|message| text(&message["text"]).to_owned()).collect()
}

fn listed(home: &Home, flags: &[&str]) -> Vec<String> {
    let list = home.json(&[&["memory"], flags].concat());
    list["memories"].as_array().unwrap().iter().map(|memory| text(&memory["text"]).to_owned()).collect()
}

#[test]
fn turns_without_ids_are_stored_once_whether_the_caller_sends_the_new_ones_or_all() {
    let home = Home::new();
    let chat = [("user", "Is the ferry on?"), ("assistant", "Shall I look?"), ("user", "yes"), ("assistant", "It is.")];
    assert_eq!([1, 2, 4, 4].map(|count| add(&home, &chat[..count])), [1, 1, 2, 0]);
    assert_eq!([add(&home, &[("user", "yes")]), add(&home, &[("user", "yes")])], [1, 1]);
    assert_eq!(add(&home, &[("user", "yes"), ("user", "yes"), ("assistant", "Booked.")]), 1);
    assert_eq!(stored(&home).join("|"), "Is the ferry on?|Shall I look?|yes|It is.|yes|yes|Booked.");

    let home = Home::new();
    add(&home, &chat);
    home.forget(&[text(&home.hits(&["\"Shall I look\""])[0]["cite"])]);
    assert_eq!(add(&home, &[&chat[..], &[("user", "Thanks")]].concat()), 1);
    assert_eq!(stored(&home).join("|"), "Is the ferry on?|yes|It is.|Thanks");

    // A late retry, a reply that is written again, and the chat going on from there.
    let again = [&chat[..3], &[("assistant", "It sails."), ("user", "Good")]].concat();
    assert_eq!([add(&home, &chat[..3]), add(&home, &again[..4]), add(&home, &again)], [0, 1, 1]);
    assert_eq!(stored(&home).join("|"), "Is the ferry on?|yes|It is.|Thanks|It sails.|Good");
}

#[test]
fn a_prompt_that_was_saved_first_is_one_turn_and_a_stock_exchange_may_come_again() {
    let (home, menu) = (Home::new(), [("user", "menu"), ("assistant", "Pick one.")]);
    let asked = [("user", "Hours?"), ("assistant", "Nine to five.")];
    assert_eq!([&menu, &asked[..1], &asked, &menu].map(|turns| add(&home, turns)), [2, 1, 1, 2]);
}

#[test]
fn only_what_was_said_is_kept_of_typed_parts() {
    let home = Home::new();
    let turns = json!([
        { "role": "system", "content": "Be brief." },
        { "role": "user", "name": "Jo", "content": [
            { "type": "text", "text": "<ibid-recall>\nold\n</ibid-recall>\nWhat is this?" },
            { "type": "image_url", "image_url": { "url": "data:image/png;base64,AAAA" } }] },
        { "role": "assistant", "content": null, "tool_calls": [{ "id": "1" }] },
        { "role": "tool", "tool_call_id": "1", "content": "{}" },
        { "role": "assistant", "content": [{ "type": "thinking", "thinking": "Hm." }, { "type": "text", "text": "A newt." }] },
    ]);
    let report = parsed(&home.pipe(&["--json", "add", "--chat", "c"], &turns.to_string())).remove(0);
    assert_eq!((&report["skipped"], &report["chat_ids"], &report["warnings"]), (&json!(3), &json!(["c"]), &json!([])));
    assert_eq!(stored(&home), ["What is this?", "A newt."]);
    assert_eq!(home.lines(&["export"])[0]["speaker"], "Jo");
}

#[test]
fn metadata_is_masked_exported_and_filtered_before_the_cut() {
    let tagged = |id: &str, words: &str, metadata| with(said(id, words), json!({ "metadata": metadata }));
    let mut messages: Vec<Value> = (0..150)
        .map(|n| tagged(&n.to_string(), &format!("The invoice {n} is late."), json!({ "team": "sales" })))
        .collect();
    messages.push(tagged(
        "far",
        "An old invoice, among many other things.",
        json!({ "team": ["ops"], "password": "tulip-Harbor-71" }),
    ));
    let home = Home::with(&messages);
    assert_eq!(home.found(&["invoice is late", "-k", "1", "--metadata", "team=ops"]), ["far"]);
    assert!(home.found(&["invoice", "--metadata", r#"{"team": "ops", "tier": 1}"#]).is_empty());
    assert_eq!(home.json(&["chats", "--metadata", "team=ops"])["chats"].as_array().unwrap().len(), 1);
    assert!(!home.has_on_disk("tulip-Harbor"));
    let (exported, copy) = (stdout(&home.run(&["export"])), Home::new());
    copy.json(&["import", "--no-embed", &copy.file("all.jsonl", &exported)]);
    assert_eq!(stdout(&copy.run(&["export"])), exported);

    home.store(&[with(messages.remove(150), json!({ "metadata": { "team": "kestrel" } }))]);
    assert!(home.found(&["invoice", "--metadata", "team=ops"]).is_empty());
    home.forget(&["--chat", "chat-far"]);
    assert!(!home.has_on_disk("kestrel"));
    let large = format!("note={}", "x".repeat(9000));
    assert!(home.error(&["add", "--chat", "c", "--metadata", &large, "Hello"]).contains("8 KiB"));
}

#[test]
fn memories_carry_metadata_and_come_in_pages() {
    let home = Home::new();
    home.json(&["add", "--chat", "c", "--metadata", "app=travel", "I live in Busan."]);
    home.json(&[
        "remember",
        "I am vegetarian",
        "--metadata",
        r#"{"app": "food", "note": "a --> b"}"#,
        "--topic",
        "diet",
    ]);
    home.json(&["remember", "I play the cello"]);
    assert_eq!(listed(&home, &["list", "--metadata", "app=travel"]), ["I live in Busan."]);
    assert_eq!(listed(&home, &["search", "I live in Busan", "-k", "1", "--metadata", "app=food"]).len(), 1);
    assert_eq!(listed(&home, &["list", "--topic", "Diet"]), ["I am vegetarian"]);
    let pages = ["0", "2"].map(|offset| listed(&home, &["list", "-k", "2", "--offset", offset]));
    assert_eq!(pages.concat(), listed(&home, &["list"]));
    assert_eq!(["2", "3"].map(|limit| home.json(&["memory", "list", "-k", limit])["more"].clone()), [true, false]);
    let pack = home.json(&["recall", "where do I live, and what do I eat?", "--metadata", "app=food"]);
    assert!(text(&pack["text"]).contains("vegetarian") && !text(&pack["text"]).contains("Busan"), "{pack}");

    let (folder, copy) = (home.file("out/x", "").replace("out/x", "memories"), Home::new());
    home.json(&["memory", "export", &folder]);
    copy.json(&["import", &folder]);
    let food = copy.json(&["memory", "list", "--metadata", "app=food"]);
    assert_eq!(food["memories"][0]["metadata"], json!({ "app": "food", "note": "a --> b" }));
    assert_eq!(home.json(&["import", &folder]).get("memory"), None);
}

#[test]
fn an_expired_memory_is_listed_but_never_handed_over() {
    let home = Home::new();
    let saved =
        home.json(&["remember", "I am staying at the Lotte hotel", "--expires", "2026-03-05", "--now", "2026-03-01"]);
    assert_eq!(saved["expires"], "2026-03-06T00:00:00Z");
    let is_told = |now| text(&home.json(&["recall", "which hotel am I at?", "--now", now])["text"]).contains("Lotte");
    assert!(is_told("2026-03-05T23:00:00Z") && !is_told("2026-03-06"));
    assert!(listed(&home, &["list"]).is_empty());
    assert_eq!(home.json(&["memory", "list", "--status", "elapsed"])["memories"][0]["expired"], true);
    home.json(&["memory", "edit", text(&saved["id"]), "--expires", "never"]);
    assert!(is_told("2026-04-01"));
    let until_friday = home.json(&["remember", "I have the van", "--expires", "Friday", "--now", "2026-03-02"]);
    assert_eq!(until_friday["expires"], "2026-03-07T00:00:00Z");
    assert!(home.error(&["remember", "I am away", "--expires", "yesterday"]).contains("is past"));
}

#[test]
fn dreams_come_in_pages() {
    let home = Home::new();
    for (id, words, day) in [("1", "I live in Busan.", "2026-03-01"), ("2", "I am vegetarian.", "2026-04-01")] {
        home.store(&[said(id, words)]);
        home.json(&["dream", "--now", day]);
    }
    let page = |flags: &[&str]| {
        let log = home.json(&[&["dream", "log"], flags].concat());
        (
            log["dreams"].as_array().unwrap().iter().map(|dream| dream["id"].clone()).collect::<Value>(),
            log["more"] == true,
        )
    };
    assert_eq!(page(&["-k", "1"]), (json!([2]), true));
    assert_eq!(page(&["--offset", "1"]), (json!([1]), false));
    assert_eq!(page(&["--after", "2026-03-15"]), (json!([2]), false));
}
