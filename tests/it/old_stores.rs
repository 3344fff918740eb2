//! Stores that earlier releases wrote, which every later one must open whole.
//!
//! `tests/stores/write.py` writes each with the released binary, and it never changes afterwards.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::home::{Home, said, text};

fn unpack(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut zip = zip::ZipArchive::new(File::open(path).unwrap()).unwrap();
    let files = (0..zip.len()).map(|index| {
        let (mut file, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.enclosed_name().unwrap(), bytes)
    });
    files.collect()
}

/// A later release may print more fields, may title a chat that had no title, and may weigh and order memories otherwise.
fn assert_covers(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (field, then) in then.iter().filter(|(_, then)| !then.is_f64()) {
                let now = now.get(field).unwrap_or_else(|| panic!("{place} has lost {field}"));
                assert_covers(now, then, &format!("{place}.{field}"));
            }
        }
        (Value::Array(now), Value::Array(then)) => {
            assert_eq!(now.len(), then.len(), "{place}");
            let by_id = |items: &[Value]| {
                let mut items = items.to_vec();
                items.sort_by_key(|item| item["id"].to_string());
                items
            };
            by_id(now).iter().zip(&by_id(then)).for_each(|(now, then)| assert_covers(now, then, place));
        }
        (Value::String(_), Value::Null) if place.ends_with(" chats.chats.title") => {}
        _ => assert_eq!(now, then, "{place}"),
    }
}

fn check(home: &Home, expected: &Value) {
    for printed in expected["printed"].as_array().unwrap() {
        let args: Vec<&str> = printed["args"].as_array().unwrap().iter().map(text).collect();
        assert_covers(&json!(home.lines(&args)), &printed["lines"], &args.join(" "));
    }
    assert!(text(&home.json(&["recall", "what should I cook?"])["text"]).contains("I am vegetarian"));
    assert_eq!(home.found(&["a puppy that needs exercise", "--mode", "vector"])[0], "dog-0");
    assert!(home.hits(&["herons", "--mode", "keyword"]).is_empty());
    assert_eq!(home.found(&["herons", "--in", "private"])[0], "diary-0");
    // The two turns of the forgotten chat stay out.
    let again = home.store(expected["imported"].as_array().unwrap());
    assert_eq!((&again["added"], &again["skipped"], &again["pending"]), (&json!(0), &json!(2), &json!(0)));
    home.assert_sound();
    assert_eq!(home.forget(&["--chat", "kiln"])["purged"], true);
    assert!(!home.has_on_disk("kiln"));
}

/// The home's files, its backup, and what that release printed.
pub fn sample(path: &Path) -> (Home, Vec<u8>, Value) {
    let mut contents = unpack(path);
    let [backup, expected] = ["backup", "expected.json"].map(|name| contents.remove(Path::new(name)).unwrap());
    (Home::holding(&contents), backup, serde_json::from_slice(&expected).unwrap())
}

#[test]
fn every_checked_in_store_opens_and_restores() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores")).unwrap();
    let paths = files.map(|entry| entry.unwrap().path());
    let archives: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == "zip")).collect();
    assert!(!archives.is_empty());
    for archive in archives {
        let (home, backup, expected) = sample(&archive);
        assert_eq!(home.json(&["config"])["sync.exclude_projects"], json!(["diary"]));
        check(&home, &expected);
        let restored = Home::new();
        restored.json(&["restore", &restored.file("backup", backup)]);
        check(&restored, &expected);
    }
}

#[test]
fn a_format_from_before_the_first_release_is_refused_and_no_byte_changes() {
    let home = Home::with(&[said("a", "alpaca")]);
    home.sql().pragma_update(None, "user_version", 5).unwrap();
    let before = home.contents();
    assert!(home.error(&["search", "alpaca"]).contains("it has format 5"));
    assert!(home.contents() == before);
    let other = Home::new();
    let backup = other.file("old", fs::read(home.stored("ledger.sqlite")).unwrap());
    assert!(other.error(&["restore", &backup]).contains("old: it has format 5"));
}

#[test]
fn the_next_dream_judges_an_old_stores_memories_again_and_erases_none() {
    let (home, ..) = sample(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores/format-6.zip"));
    let listed = || home.json(&["memory", "list", "--all"])["memories"].as_array().unwrap().clone();
    let before = listed();
    assert!(home.json(&["dream", "--dry-run"])["warnings"].to_string().contains("judged again"));
    assert!(home.json(&["dream"])["warnings"].to_string().contains("judged again"));
    let after = listed();
    let status =
        |words: &str| after.iter().find(|memory| text(&memory["text"]).contains(words)).unwrap()["status"].clone();
    assert_eq!([status("I draw my sword"), status("healing potion")], ["suggested"; 2]);
    assert_eq!(status("I work as a nurse"), "current");
    for old in &before {
        let now = after.iter().find(|memory| memory["id"] == old["id"]).unwrap();
        let is_learned = ["dream", "chat"].contains(&text(&old["origin"])) && old["pin"] == "auto";
        assert!(now["text"] == old["text"] && (is_learned || now["status"] == old["status"]), "{old}");
    }
    assert_eq!(home.json(&["dream"])["changes"], json!([]));

    let waiting = home.json(&["memory", "review"])["memories"].clone();
    let [kept, dropped] = [0, 1].map(|at| text(&waiting[at]["id"]));
    let reviewed = home.json(&["memory", "review", "--accept", kept, "--dismiss", dropped]);
    assert_eq!(reviewed["accepted"][0]["status"], "current");
    assert!(listed().iter().all(|memory| memory["id"] != dropped));
    assert!(home.error(&["memory", "review", "--accept", kept]).contains("not a suggestion"));
}
