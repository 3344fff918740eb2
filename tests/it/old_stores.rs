//! Stores that earlier releases wrote, which every later one must open. A file in `tests/stores` never changes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::home::{Home, said, text, with};

/// Beside the home's files in each archive: what that release printed.
const EXPECTED: &str = "expected.json";

const MEAL: &str = "what should I cook?";

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores")
}

fn history() -> Vec<Value> {
    vec![
        with(said("kiln", "The kiln cools overnight"), json!({ "title": "Pottery", "time": "2025-03-01T09:00:00Z" })),
        with(
            said("tea", "녹차는 식힌 물에 우려요"),
            json!({ "source": "other", "speaker": "Host", "mode": "no-memory" }),
        ),
        said("router", "my password is Plum7kettle9 for the router"),
        said("diary", "A diary entry about herons"),
        said("gone", "Marzipan needs bitter almonds"),
    ]
}

#[test]
#[ignore = "run once for each new format, and commit the file"]
fn write_a_store_of_this_format() {
    let home = Home::with(&[said("kiln", "The kiln is still hot")]);
    let old_cite = home.hits(&["kiln"])[0]["cite"].clone();
    home.import(&history());
    home.json(&["project", "set", "private", "--mode", "isolated"]);
    home.json(&["chats", "set", "chat-diary", "--project", "private"]);
    home.forget(&["--chat", "chat-gone"]);
    let cites = [old_cite, home.hits(&["router", "--mode", "keyword"])[0]["cite"].clone()];
    let shown = cites.map(|cite| home.json(&["show", text(&cite)])["messages"][0].clone());
    home.json(&["remember", "I am vegetarian", "--now", "2025-03-01T09:00:00Z"]);
    let recalled = home.json(&["recall", MEAL])["memories"][0]["evidence"].clone();
    let expected = json!({ "export": home.lines(&["export"]), "shown": shown, "recalled": recalled });

    fs::create_dir_all(folder()).unwrap();
    let name = format!("format-{}.zip", home.json(&["status"])["format"]);
    let mut zip = zip::ZipWriter::new(File::create_new(folder().join(name)).unwrap());
    for (name, bytes) in home.contents().into_iter().chain([(EXPECTED.into(), expected.to_string().into())]) {
        zip.start_file_from_path(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap();
}

fn unpack(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut zip = zip::ZipArchive::new(File::open(path).unwrap()).unwrap();
    let files = (0..zip.len()).map(|index| {
        let (mut file, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.enclosed_name().unwrap(), bytes)
    });
    files.collect()
}

/// A later release may print more fields.
fn assert_covers(now: &Value, then: &Value) {
    then.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(&now[field], value, "{field} of {then}"));
}

fn check(home: &Home, expected: &Value) {
    let (export, exported) = (home.lines(&["export"]), expected["export"].as_array().unwrap());
    assert_eq!(export.len(), exported.len());
    export.iter().zip(exported).for_each(|(now, then)| assert_covers(now, then));
    for shown in expected["shown"].as_array().unwrap() {
        assert_covers(&home.json(&["show", text(&shown["cite"])])["messages"][0], shown);
    }
    // The first formats' samples hold no memory.
    if let Some(evidence) = expected.get("recalled") {
        assert_covers(&home.json(&["recall", MEAL])["memories"][0]["evidence"][0], &evidence[0]);
    }
    assert_eq!(home.found(&["녹차", "--mode", "keyword"]), ["tea"]);
    assert_eq!(home.found(&["pottery oven", "--mode", "vector"])[0], "kiln");
    assert!(home.hits(&["herons", "--mode", "keyword"]).is_empty());
    assert_eq!(home.found(&["herons", "--in", "private"]), ["diary"]);
    let again = home.store(&history());
    assert_eq!((&again["added"], &again["skipped"], &again["pending"]), (&json!(0), &json!(1), &json!(0)));
    home.assert_sound();
    assert_eq!(home.forget(&["--chat", "chat-kiln"])["purged"], true);
    assert!(!home.has_on_disk("kiln"));
}

#[test]
fn every_checked_in_store_opens_and_restores() {
    let archives: Vec<_> = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!archives.is_empty());
    for archive in archives {
        let mut contents = unpack(&archive);
        let expected = serde_json::from_slice(&contents.remove(Path::new(EXPECTED)).unwrap()).unwrap();
        check(&Home::holding(&contents), &expected);
        let restored = Home::new();
        restored.json(&["restore", &restored.file("backup", &contents[Path::new("users/default/ledger.sqlite")])]);
        check(&restored, &expected);
    }
}
