//! `sync` over folders of documents, as their files are edited, moved and deleted.

use std::fs;

use serde_json::{Value, json};

use crate::home::{Home, text};

const BIRDS: [&str; 6] = ["heron", "plover", "curlew", "dunlin", "avocet", "godwit"];

fn notes(last: &str) -> String {
    let note = |bird: &str| format!("## The {bird}\n\nWe counted the {bird} on the mudflats at dawn.\n\n");
    BIRDS.map(note).concat() + &format!("## Weather\n\n{last}\n")
}

fn following() -> (Home, String) {
    let home = Home::new();
    let path = home.file("notes/birds.md", notes("Fog until nine."));
    home.file("notes/.obsidian/cache.md", "An ocelot.");
    home.configure("default", &format!("[sync]\ndocuments = [{:?}]", path.replace("birds.md", "")));
    let report = home.json(&["sync"]);
    assert_eq!((&report["added"], &report["pending"], &report["warnings"]), (&json!(7), &json!(0), &json!([])));
    // Writing the settings made the store's folder, with the usual mode.
    home.json(&["doctor", "--repair"]);
    (home, path)
}

fn sync(home: &Home) -> Value {
    home.json(&["sync", "--no-embed"])
}

fn titles(home: &Home, word: &str) -> Vec<String> {
    home.hits(&[word, "--mode", "keyword"]).iter().map(|hit| text(&hit["title"]).to_owned()).collect()
}

#[test]
fn an_edit_embeds_only_what_changed_and_old_citations_open() {
    let (home, path) = following();
    let old = home.hits(&["fog"]).remove(0);
    assert_eq!(sync(&home)["read"], json!([]));
    fs::write(&path, "## Tide\n\nLow at six.\n\n".to_owned() + &notes("Sleet all day.")).unwrap();
    let report = sync(&home);
    assert_eq!([&report["added"], &report["removed"], &report["pending"]], [2, 1, 2]);
    assert!(titles(&home, "fog").is_empty() && titles(&home, "sleet") == ["birds.md"]);
    assert_eq!(home.json(&["show", text(&old["cite"])])["messages"][0]["text"], old["text"]);

    fs::write(&path, notes("Fog until nine.")).unwrap();
    assert_eq!(sync(&home)["added"], 0);
    assert_eq!(home.hits(&["fog", "--mode", "keyword"])[0]["cite"], old["cite"]);
    home.assert_sound();
}

#[test]
fn a_moved_file_keeps_its_vectors_and_its_project_and_a_deleted_one_is_not_found() {
    let (home, path) = following();
    let old = home.hits(&["heron"]).remove(0);
    home.json(&["chats", "set", text(&old["chat_id"]), "--project", "survey"]);
    let moved = path.replace("birds.md", "waders.md");
    fs::rename(&path, &moved).unwrap();
    assert_eq!(home.json(&["sync", "--dry-run"])["gone"], json!([old["chat_id"]]));
    assert_eq!(titles(&home, "heron"), ["birds.md"]);
    assert_eq!(sync(&home)["pending"], 0);
    assert_eq!(titles(&home, "heron"), ["waders.md"]);
    assert_eq!(home.hits(&["heron"])[0]["project"], "survey");

    let aside = path.replace("notes/birds.md", "aside");
    fs::rename(&moved, &aside).unwrap();
    assert_eq!(sync(&home)["removed"], 7);
    assert!(home.hits(&["heron"]).is_empty());
    assert_eq!(home.json(&["chats", "--kind", "document"])["chats"], json!([]));
    assert_eq!(home.json(&["show", text(&old["cite"])])["messages"][0]["removed"], true);
    fs::rename(&aside, &moved).unwrap();
    sync(&home);
    assert_eq!(titles(&home, "heron"), ["waders.md"]);
    fs::write(&moved, "").unwrap();
    sync(&home);
    assert!(titles(&home, "heron").is_empty());
    home.assert_sound();
}

#[test]
fn a_file_that_is_moved_and_mostly_rewritten_stays_closed_off_or_forgotten() {
    for is_forgotten in [false, true] {
        let (home, path) = following();
        let id = text(&home.hits(&["heron"])[0]["chat_id"]).to_owned();
        home.json(&["chats", "set", "notes/birds.md", "--project", "survey"]);
        home.json(&["project", "set", "survey", "--mode", "isolated"]);
        if is_forgotten {
            home.forget(&["--chat", &id]);
        }
        fs::remove_file(&path).unwrap();
        let rewritten = notes("").replace("dawn", "dusk").replacen("dusk", "dawn", 1);
        let file = fs::File::open(home.file("notes/later.md", rewritten)).unwrap();
        file.set_modified(std::time::SystemTime::UNIX_EPOCH).ok();
        sync(&home);
        assert!(titles(&home, "heron").is_empty());
        assert_eq!(home.has_on_disk("heron on the"), !is_forgotten);
    }
}

#[test]
fn a_missing_folder_and_a_file_imported_by_name_stay() {
    let (home, path) = following();
    let named = home.file("elsewhere/lease.txt", "The deposit is held for a month.");
    home.json(&["import", "--no-embed", &named]);
    fs::remove_file(&named).unwrap();
    let folder = path.replace("/birds.md", "");
    fs::rename(&folder, folder.replace("notes", "unplugged")).unwrap();
    assert!(sync(&home)["warnings"].to_string().contains("no such folder"));
    assert!(titles(&home, "heron") == ["birds.md"] && titles(&home, "deposit") == ["lease.txt"]);
    home.configure("default", "");
    sync(&home);
    assert!(titles(&home, "heron").is_empty() && titles(&home, "deposit") == ["lease.txt"]);
}

#[test]
fn a_forgotten_file_leaves_its_former_places_and_no_rename_brings_it_back() {
    let (home, path) = following();
    let shared = "## The heron\n\nWe counted the heron on the mudflats at dawn.\n\n";
    home.file("notes/other.md", format!("{shared}## Kit\n\nBoots.\n\n## Food\n\nTea."));
    fs::write(&path, notes("Sleet all day.")).unwrap();
    sync(&home);
    let moved = path.replace("birds.md", "waders.md");
    fs::rename(&path, &moved).unwrap();
    sync(&home);
    home.forget(&["--chat", text(&home.hits(&["plover"])[0]["chat_id"])]);
    fs::rename(&moved, path.replace("birds.md", "again.md")).unwrap();
    sync(&home);
    assert!(["plover", "Fog until", "Sleet"].iter().all(|word| !home.has_on_disk(word)));
    assert_eq!(titles(&home, "heron"), ["other.md"]);
}
