//! Documents with a secret in their name or their folder's.

use std::fs;

use serde_json::{Value, json};

use crate::home::{Home, text};

/// Of one length, so they look the same when masked.
const TOKENS: [&str; 2] = [concat!("gh", "p_q7Rw2LmZ9xTb4Kd8Vn3c"), concat!("gh", "p_q7Rw5HsY1pUe6Jf0Gm4a")];

fn assert_clean(home: &Home) {
    assert!(!home.has_on_disk("q7Rw") && !home.terms().iter().any(|term| term.contains("q7rw")));
}

fn hits(home: &Home, word: &str) -> Vec<Value> {
    home.hits(&[word, "--mode", "keyword"])
}

#[test]
fn two_such_files_stay_two_and_their_paths_still_name_them() {
    for name in ["KEY.md", "notes_KEY.md", "KEY/notes.md"] {
        let home = Home::new();
        let names = TOKENS.map(|token| name.replace("KEY", token));
        let paths = [home.file(&names[0], "A heron."), home.file(&names[1], "A plover.")];
        let import = || home.json(&["import", "--no-embed", &paths[0], &paths[1]]);
        assert_eq!([&import()["chats"], &import()["added"]], [2, 0]);
        let id = text(&hits(&home, "heron")[0]["chat_id"]).to_owned();
        assert_clean(&home);
        for given in [&names[0], &id] {
            assert_eq!(home.json(&["show", given])["messages"][0]["text"], "A heron.");
            assert_eq!(home.hits(&["heron plover", "--mode", "keyword", "--chat", given]).len(), 1);
        }
        home.forget(&["--chat", &names[0]]);
        home.file(&names[0], "A curlew.");
        assert_eq!(import()["added"], 0);
        assert!(hits(&home, "heron").is_empty() && hits(&home, "plover").len() == 1);
        home.json(&["forget", "--lift", "--chat", &names[0]]);
        assert_eq!(import()["added"], 1);
    }
}

#[test]
fn sync_follows_such_a_file_as_it_moves_goes_and_returns() {
    let home = Home::new();
    let place = |name: &str| format!("{}/{name}.md", TOKENS[0]);
    let path = home.file(&place(TOKENS[0]), "A heron.");
    home.file(&place(TOKENS[1]), "A plover.");
    let sync = || home.json(&["sync", "--no-embed", "--documents", TOKENS[0]]);
    assert_eq!(sync()["added"], 2);
    let again = sync();
    assert_eq!([&again["read"], &again["gone"]], [&json!([]), &json!([])]);
    home.json(&["chats", "set", &path, "--project", "survey"]);

    let moved = path.replace(".md", " old.md");
    fs::rename(&path, &moved).unwrap();
    assert_eq!(sync()["removed"], 1);
    assert!(matches!(&hits(&home, "heron")[..], [hit] if hit["project"] == "survey"));
    let aside = home.file("aside", "");
    fs::rename(&moved, &aside).unwrap();
    sync();
    assert!(hits(&home, "heron").is_empty() && hits(&home, "plover").len() == 1);
    fs::rename(&aside, &moved).unwrap();
    sync();
    assert_eq!(hits(&home, "heron").len(), 1);
    assert_clean(&home);
}

#[test]
fn scrub_masks_a_stored_path_and_an_older_backup_keeps_it_forgotten() {
    let home = Home::new();
    let plain = home.file("KEY.md", "A heron.");
    home.json(&["import", "--no-embed", &plain]);
    let planted = |column: &str| format!("{column} = replace({column}, 'KEY.md', '{}.md')", TOKENS[0]);
    let [id, title, file] = ["chat_id", "title", "file"].map(planted);
    home.plant(&format!("UPDATE chats SET {id}, {title}; UPDATE messages SET {file}; UPDATE store SET text_epoch = 1"));
    let path = home.file(&format!("{}.md", TOKENS[0]), "A heron.");
    let added = || home.json(&["import", "--no-embed", &path])["added"].clone();
    assert_eq!(added(), 0);
    home.json(&["backup", "backup"]);
    let cite = hits(&home, "heron")[0]["cite"].clone();

    assert!(!home.json(&["scrub", "--yes"]).to_string().contains("q7Rw"));
    assert_clean(&home);
    assert_eq!(home.json(&["show", text(&cite)])["messages"][0]["text"], "A heron.");
    assert_eq!(added(), 0);
    home.forget(&["--chat", &path]);
    home.json(&["restore", "backup"]);
    assert!(!home.has_on_disk("heron"));
}
