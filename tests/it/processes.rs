//! Processes that are killed, or that share a store, lose nothing and fail nobody.

use std::ops::Range;
use std::process::{Child, Stdio};
use std::time::Instant;

use ibid::{Forget, Mode, Query};
use serde_json::{Value, json};

use crate::home::{Home, jsonl, parsed, said, with};

/// Ten messages to a chat.
fn history(ids: Range<usize>) -> Vec<Value> {
    ids.map(|id| with(said(&format!("{id:05}"), &format!("note n{id}x")), json!({ "chat_id": (id / 10).to_string() })))
        .collect()
}

fn start(home: &Home, args: &[&str]) -> Child {
    home.command(args).arg("--json").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn assert_holds_each_once(home: &Home, count: usize) {
    assert!(home.ids() == (0..count).map(|id| format!("{id:05}")).collect::<Vec<_>>());
    assert_eq!(home.found(&[&format!("\"n{}x\"", count - 1), "--mode", "keyword"]).len(), 1);
    home.assert_sound();
}

#[test]
fn an_import_that_is_killed_again_and_again_ends_with_each_message_once() {
    let mut random = fastrand::Rng::with_seed(4);
    // The first takes two transactions, and the second is embedded.
    for (count, flags) in [(9000, &["--no-embed"][..]), (40, &[])] {
        let (home, rehearsal) = (Home::new(), Home::new());
        let file = home.file("history.jsonl", jsonl(&history(0..count)));
        let import = [&["import", &file], flags].concat();
        // The rehearsal only spreads the kills over the import: any moment must do.
        let started = Instant::now();
        rehearsal.json(&import);
        let (whole, mut stored) = (started.elapsed(), 0);
        for step in 0..8 {
            let mut child = start(&home, &import);
            std::thread::sleep(whole.mul_f64((f64::from(step) + random.f64()) / 10.0));
            child.kill().unwrap();
            child.wait().unwrap();
            let now = home.json(&["status"])["messages"].as_u64().unwrap();
            assert!(now >= stored);
            assert_eq!(home.hits(&["note", "--mode", "keyword"]).is_empty(), now == 0);
            stored = now;
        }
        assert_eq!(home.json(&import)["pending"], if flags.is_empty() { 0 } else { count });
        assert_holds_each_once(&home, count);
    }
}

#[test]
fn six_imports_at_once_store_each_message_once() {
    let home = Home::new();
    let files = (0..6).map(|part| home.file(&format!("{part}.jsonl"), jsonl(&history(part * 20..part * 20 + 50))));
    let mut imports: Vec<Child> = files.map(|file| start(&home, &["import", &file])).collect();
    while imports.iter_mut().any(|import| import.try_wait().unwrap().is_none()) {
        home.hits(&["note"]);
    }
    let reports = imports.into_iter().map(|import| parsed(&import.wait_with_output().unwrap()).remove(0));
    assert_eq!(reports.map(|report| report["added"].as_u64().unwrap()).sum::<u64>(), 150);
    assert_eq!(home.json(&["status"])["pending"], 0);
    assert_holds_each_once(&home, 150);
}

#[test]
fn readers_never_fail_during_a_forget_a_rebuild_or_a_restore() {
    let home = Home::new();
    home.import(&history(0..50));
    home.json(&["backup", "backup"]);
    let ibid = home.open();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for chat in ["1", "2", "3"] {
                home.forget(&["--chat", chat]);
                home.json(&["restore", "backup"]);
                std::fs::remove_file(home.stored("keyword/meta.json")).ok();
                home.json(&["doctor", "--repair"]);
            }
        });
        while !writer.is_finished() {
            let hit = ibid.search(Query::new("n7x").mode(Mode::Keyword)).unwrap().hits.remove(0);
            assert_eq!(ibid.show(hit.cite, 0).unwrap().messages[0].message.text, "note n7x");
            assert_eq!(home.found(&["\"n7x\""]), ["00007"]);
        }
    });
    assert_eq!(ibid.preview_forget(&Forget::Everything).unwrap().messages, 20);
}

#[test]
fn a_backup_made_under_writes_holds_whole_imports() {
    let (home, copy) = (Home::with(&history(0..100)), Home::new());
    let backup = home.path().with_file_name("backup");
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (1..10).for_each(|part| drop(home.store(&history(part * 100..part * 100 + 100)))));
        loop {
            home.json(&["backup", "backup"]);
            let count = copy.json(&["restore", backup.to_str().unwrap()])["messages"].as_u64().unwrap();
            assert_eq!(count % 100, 0);
            assert_holds_each_once(&copy, count as usize);
            if writer.is_finished() {
                break;
            }
        }
    });
}
