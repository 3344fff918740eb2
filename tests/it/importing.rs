//! Import, identity, revisions and export.

use std::io::Write;

use serde_json::{Value, json};

use crate::home::{Home, jsonl, parsed, said, stdout, text, with};

fn in_chat(id: &str, words: &str) -> Value {
    with(said(id, words), json!({ "chat_id": "chat" }))
}

fn order(home: &Home) -> Vec<String> {
    home.lines(&["export"]).iter().map(|message| text(&message["message_id"]).to_owned()).collect()
}

/// A question with two answers, of which `chosen` is on display.
fn chatgpt(title: &str, updated: u64, chosen: &str) -> String {
    let node = |id: &str, parent: &str, role: &str, words: &str| {
        json!({ "id": id, "parent": parent, "message": { "id": id, "author": { "role": role }, "create_time": 1.7e9,
            "content": { "content_type": "text", "parts": [words] } } })
    };
    json!([{ "conversation_id": "c1", "title": title, "update_time": updated, "current_node": chosen, "mapping": {
        "root": { "id": "root", "message": null },
        "q": node("q", "root", "user", "Name my canoe"),
        "a1": node("a1", "q", "assistant", "Try Driftwood"),
        "a2": node("a2", "q", "assistant", "Try Kingfisher"),
    } }])
    .to_string()
}

#[test]
fn a_zipped_export_is_found_with_its_link_and_answer() {
    let home = Home::new();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("conversations.json", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(chatgpt("Boats", 1_700_000_000, "a2").as_bytes()).unwrap();
    let export = home.file("export.zip", zip.finish().unwrap().into_inner());
    let report = home.json(&["import", &export]);
    assert_eq!([&report["chats"], &report["added"], &report["pending"]], [1, 3, 0]);
    assert_eq!(home.json(&["import", &export])["added"], 0);

    let hit = &home.hits(&["canoe", "--mode", "keyword"])[0];
    assert_eq!(hit["answer"]["text"], "Try Kingfisher");
    assert!(text(&hit["url"]).ends_with("/c/c1"));
    let page = stdout(&home.run(&["search", "canoe", "--mode", "keyword"]));
    for part in
        ["Boats", "2023-11-14", "user", "Name my canoe", "Try Kingfisher", text(&hit["cite"]), text(&hit["url"])]
    {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    assert!(!page.contains('\u{1b}'));
}

#[test]
fn a_newer_export_moves_the_main_thread_and_an_older_one_does_not() {
    let home = Home::new();
    let (old, new) = (chatgpt("Boats", 1_700_000_000, "a1"), chatgpt("Paddling", 1_700_000_900, "a2"));
    for export in [&old, &new, &old] {
        home.json(&["import", "--no-embed", &home.file("conversations.json", export)]);
    }
    let abandoned: Vec<Value> = home.lines(&["export"]).into_iter().filter(|m| m["branch"] == "abandoned").collect();
    assert_eq!(abandoned.len(), 1);
    assert_eq!([&abandoned[0]["message_id"], &abandoned[0]["title"]], ["a1", "Paddling"]);
    assert_eq!(home.found(&["paddling", "--mode", "keyword"]), ["q"]);
    assert!(home.found(&["boats", "--mode", "keyword"]).is_empty());
}

#[test]
fn an_edit_is_a_new_revision_and_the_old_citation_still_opens() {
    let home = Home::with(&[said("1", "meet at the harbour")]);
    let old = home.hits(&["harbour"]).remove(0);
    assert_eq!(home.store(&[said("1", "meet at the station")])["revised"], 1);
    assert!(home.found(&["harbour"]).is_empty());
    assert_eq!(home.hits(&["meet"]).iter().map(|hit| &hit["revision"]).collect::<Vec<_>>(), [2]);
    let opened = &home.json(&["show", text(&old["cite"])])["messages"][0];
    assert_eq!((&opened["text"], &opened["superseded"]), (&old["text"], &json!(true)));

    assert_eq!(home.store(&[said("1", "meet at the harbour")])["added"], 0);
    assert_eq!(home.hits(&["harbour"])[0]["cite"], old["cite"]);
}

#[test]
fn new_messages_take_their_place_in_the_files_order() {
    let home = Home::with(&[in_chat("b", "two"), in_chat("d", "four")]);
    home.store(&[in_chat("a", "one"), in_chat("b", "two"), in_chat("c", "three"), in_chat("d", "four")]);
    home.store(&[in_chat("e", "five")]);
    assert_eq!(order(&home), ["a", "b", "c", "d", "e"]);
    let cite = home.hits(&["three", "--mode", "keyword"])[0]["cite"].clone();
    let around = home.json(&["show", text(&cite), "--around", "1"]);
    assert_eq!(
        around["messages"].as_array().unwrap().iter().map(|m| &m["message_id"]).collect::<Vec<_>>(),
        ["b", "c", "d"]
    );
}

#[test]
fn an_export_imports_to_the_same_lines_and_citations() {
    let extras = json!({ "time": "2026-01-02T03:04:05.678Z", "speaker": "Ana", "title": "Notes", "project": "p",
        "mode": "no-memory", "branch": "subagent", "parent_id": "0", "url": "https://example.org/c" });
    let first = Home::with(&[with(said("1", "  kept\r\n exactly \u{0} \u{9b} 그대로 "), extras), said("2", "draft")]);
    first.store(&[said("2", "final")]);
    first.json(&["import", "--no-embed", &first.file("c.json", chatgpt("Boats", 1_700_000_000, "a1"))]);
    let export = stdout(&first.run(&["export"]));
    assert_eq!(first.lines(&["export"])[0]["text"], "  kept\r\n exactly \u{0} \u{9b} 그대로 ");

    let second = Home::new();
    for added in [6, 0] {
        assert_eq!(parsed(&second.pipe(&["--json", "import", "--no-embed", "-"], &export))[0]["added"], added);
        assert_eq!(stdout(&second.run(&["export"])), export);
    }
    for hit in first.hits(&["kept final driftwood"]) {
        assert_eq!(second.json(&["show", text(&hit["cite"])]), first.json(&["show", text(&hit["cite"])]));
    }
}

#[test]
fn bad_input_names_the_file_and_changes_nothing() {
    let home = Home::with(&[said("1", "still here")]);
    let whole = chatgpt("Boats", 1, "a1");
    let bad = [
        "absent.zip".to_owned(),
        home.file("empty.json", ""),
        home.file("cut.json", &whole[..whole.len() / 2]),
        home.file("cut.zip", b"PK\x03\x04\x14\x00\x00\x00"),
        home.file("other.json", r#"{"name": "a package"}"#),
    ];
    for path in &bad {
        assert!(home.error(&["import", "--no-embed", path]).contains(path.rsplit('/').next().unwrap()));
    }
    assert_eq!(order(&home), ["1"]);
}

#[test]
fn a_bad_record_is_skipped_and_counted() {
    let home = Home::new();
    let lines = format!("{}{{\"chat_id\": oops}}\n{}", jsonl(&[said("1", "one")]), jsonl(&[said("2", "two")]));
    let report = home.json(&["import", "--no-embed", &home.file("m.jsonl", lines)]);
    assert_eq!([&report["added"], &report["skipped"]], [2, 1]);
}

#[test]
fn a_chat_id_in_two_sources_is_refused_with_both_named() {
    let home = Home::with(&["alpha", "beta"].map(|source| with(in_chat("1", source), json!({ "source": source }))));
    for args in [&["show", "chat"][..], &["search", "alpha", "--chat", "chat"]] {
        assert!(home.error(args).contains("alpha and beta"));
    }
    assert_eq!(home.json(&["show", "chat", "--source", "beta"])["messages"][0]["text"], "beta");
}
