//! A Claude.ai export that comes as several zips, only some of which hold chats.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::home::Home;

fn part(home: &Home, name: &str, member: &str, content: &Value) -> String {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(member, zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(content.to_string().as_bytes()).unwrap();
    home.file(&format!("export/{name}-000.zip"), zip.finish().unwrap().into_inner())
}

#[test]
fn the_parts_import_together_and_one_without_chats_is_refused_alone() {
    let home = Home::new();
    let chat = json!([{"uuid": "c", "chat_messages": [{"uuid": "m", "sender": "human", "text": "Why is it flat?"}]}]);
    let users = part(&home, "users", "users.json", &json!([{"full_name": "A baker"}]));
    let projects = part(&home, "projects", "projects/p.json", &json!({"uuid": "p", "name": "Bread", "docs": []}));
    let memories = part(&home, "memories", "memories/a.json", &json!({"account_uuid": "a"}));
    let chats = part(&home, "conversations", "conversations.json", &chat);
    let manifest = home.file("export/manifest-1.json", json!({"data_files": []}).to_string());

    assert!(home.error(&["import", &users]).contains("together with the others"));
    assert!(home.error(&["import", &users, &projects]).contains("together with the others"));
    assert!(home.error(&["import", &manifest]).contains("Download the parts"));
    let named = home.json(&["import", "--no-embed", &users, &manifest, &chats, &projects, &memories]);
    assert_eq!((&named["added"], &named["warnings"]), (&json!(1), &json!([])));
    let folder = Home::new().json(&["import", "--no-embed", users.trim_end_matches("users-000.zip")]);
    assert_eq!((&folder["added"], &folder["warnings"]), (&json!(1), &json!([])));
}
