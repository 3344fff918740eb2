//! Indexes heal, a ledger that cannot be used is left as it is, and a backup puts it right.

use std::fs;

use serde_json::json;

use crate::home::{Home, parsed, said, stderr, text, with};

const LEDGER: &str = "ledger.sqlite";

fn embedded() -> Home {
    let home = Home::new();
    home.import(&[said("kiln", "The kiln cools overnight"), said("gone", "Marzipan needs bitter almonds")]);
    home.json(&["backup", "backup"]);
    home.forget(&["--chat", "chat-gone"]);
    home.import(&[said("train", "Book the night train to Vienna")]);
    home
}

/// The file deleted, emptied, halved and short of its last two bytes.
fn cuts(bytes: &[u8]) -> Vec<Option<Vec<u8>>> {
    let lengths = [0, bytes.len() / 2, bytes.len().saturating_sub(2)].into_iter().filter(|_| !bytes.is_empty());
    lengths.map(|length| Some(bytes[..length].to_vec())).chain([None]).collect()
}

#[test]
fn each_file_but_the_ledger_may_be_cut_altered_or_deleted() {
    let (original, mut random) = (embedded(), fastrand::Rng::with_seed(4));
    let search = ["--json", "--now", "2026-01-01", "search", "pottery kiln at night"];
    let (expected, contents) = (parsed(&original.run(&search)), original.contents());
    for (name, bytes) in contents.iter().filter(|(name, _)| !name.ends_with(LEDGER)) {
        let is_json = name.extension().is_some_and(|end| end == "json");
        let altered = (!bytes.is_empty()).then(|| {
            let mut altered = bytes.clone();
            altered[if is_json { 0 } else { random.usize(..bytes.len().div_ceil(4)) }] ^= 0xff;
            Some(altered)
        });
        for harmed in cuts(bytes).into_iter().chain(altered) {
            let (home, case) = (Home::holding(&contents), format!("{name:?}, {:?}", harmed.as_ref().map(Vec::len)));
            let path = home.path().join(name);
            harmed.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes)).unwrap();
            let output = home.run(&search);
            assert_eq!(parsed(&output), expected, "{case}");
            let is_index = !bytes.is_empty() && !name.ends_with("forgotten.json");
            assert_eq!(stderr(&output).contains("Rebuilding"), is_index, "{case}: {}", stderr(&output));
            assert!(!stderr(&output).contains("panicked"), "{case}: {}", stderr(&output));
            assert_eq!(
                home.json(if is_index { &["doctor"] } else { &["doctor", "--repair"] })["sound"],
                true,
                "{case}"
            );
        }
    }
}

#[test]
fn a_large_index_file_that_rots_unseen_does_not_stop_a_search() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut words = || (0..200).map(|_| format!("w{:x} ", random.u32(..))).collect::<String>();
    let home = Home::with(&(0..300).map(|id| said(&id.to_string(), &format!("kiln {}", words()))).collect::<Vec<_>>());
    let (name, bytes) =
        home.contents().into_iter().find(|(name, _)| name.extension().is_some_and(|end| end == "term")).unwrap();
    assert!(bytes.len() > 256 << 10);
    let (path, kept) = (home.path().join(name), bytes.len() - 4096);
    fs::write(&path, [&bytes[..16], &vec![0x3f; kept - 16], &bytes[kept..]].concat()).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(matches!(home.run(&["search", "kiln"]).status.code(), Some(0 | 1)));
    assert!(home.run(&["doctor", "--repair"]).status.success());
    assert_eq!(home.hits(&["kiln"]).len(), 10);
}

#[test]
fn an_index_of_another_state_is_named_by_doctor_and_not_trusted() {
    let home = Home::with(&[said("a", "alpaca"), said("b", "badger")]);
    let mut stale = home.contents();
    home.forget(&["--chat", "chat-a"]);
    stale.extend(home.contents().into_iter().filter(|(name, _)| !name.to_string_lossy().contains("keyword")));
    let home = Home::holding(&stale);
    let output = home.run(&["doctor"]);
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stdout).contains("doctor --repair"));
    assert!(stderr(&home.run(&["search", "alpaca"])).contains("out of date"));
    assert!(!home.terms().contains("alpaca"));
    home.assert_sound();
}

#[test]
fn a_damaged_ledger_is_left_untouched_until_a_restore_which_keeps_the_forgetting() {
    let original = embedded();
    let (contents, backup) = (original.contents(), original.path().with_file_name("backup"));
    for harmed in cuts(&fs::read(original.stored(LEDGER)).unwrap()).into_iter().chain([Some(vec![7; 8192])]) {
        let home = Home::holding(&contents);
        let path = home.stored(LEDGER);
        harmed.as_ref().map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes)).unwrap();
        let file = home.file("new.jsonl", said("new", "words").to_string());
        for args in [&["search", "kiln"][..], &["import", &file], &["forget", "--all", "--yes"], &["backup", "b"]] {
            assert!(home.error(args).contains("damaged"), "{args:?}");
        }
        assert_eq!(home.run(&["doctor", "--repair"]).status.code(), Some(2));
        assert!(fs::read(&path).ok() == harmed);

        let report = home.json(&["restore", backup.to_str().unwrap()]);
        let aside = report["replaced"].as_str().map(|folder| fs::read(format!("{folder}/{LEDGER}")).unwrap());
        assert!(aside == harmed);
        assert_eq!(home.found(&["pottery oven", "--mode", "vector"]), ["kiln"]);
        assert!(!home.has_on_disk("arzipan"));
        home.assert_sound();
    }
}

#[test]
fn a_restore_sets_the_old_ledger_aside_and_brings_nothing_forgotten_back() {
    let home = embedded();
    let report = home.json(&["restore", "backup"]);
    assert_eq!((&report["messages"], &report["forgotten"]), (&json!(1), &json!(1)));
    assert!(!home.has_on_disk("arzipan") && !home.has_on_disk("Vienna"));
    assert_eq!(home.store(&[said("gone", "Marzipan")])["added"], 0);
    let aside = format!("{}/{LEDGER}", text(&report["replaced"]));
    assert!(!std::path::Path::new(&aside).starts_with(home.path().canonicalize().unwrap()));
    home.json(&["restore", &aside]);
    assert_eq!(home.ids(), ["kiln", "train"]);
}

#[test]
fn what_is_no_backup_is_neither_restored_nor_overwritten() {
    let (home, other) = (Home::with(&[said("a", "alpaca")]), Home::with(&[said("b", "badger")]));
    home.json(&["backup", "backup"]);
    let whole = fs::read(home.path().with_file_name("backup")).unwrap();
    let (notes, cut) = (home.file("notes", "mine"), home.file("cut", &whole[..whole.len() / 2]));
    let (live, before) = (other.stored(LEDGER), home.contents());
    for file in [&notes, &cut, "absent", live.to_str().unwrap()] {
        assert!(home.error(&["restore", file]).contains("unchanged"), "{file}");
    }
    for file in [&notes, live.to_str().unwrap(), home.stored("copy").to_str().unwrap()] {
        home.error(&["backup", file]);
    }
    assert!(home.contents().iter().all(|(name, bytes)| bytes.is_empty() || before[name] == *bytes));
    assert_eq!((fs::read_to_string(notes).unwrap().as_str(), other.ids()), ("mine", vec!["b".to_owned()]));
}

#[test]
fn a_newer_format_is_refused_and_no_byte_changes() {
    let home = Home::with(&[with(said("a", "alpaca"), json!({ "project": "zoo" }))]);
    home.json(&["backup", "backup"]);
    home.sql().pragma_update(None, "user_version", 9999).unwrap();
    let before = home.contents();
    for command in [
        "search alpaca",
        "import messages.jsonl",
        "forget --all --yes",
        "doctor --repair",
        "restore backup",
        "project set zoo --mode isolated",
    ] {
        assert!(home.error(&command.split(' ').collect::<Vec<_>>()).contains("Upgrade ibid"), "{command}");
    }
    assert!(home.contents() == before);
}
