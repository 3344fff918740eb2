//! Cancelled work stops soon, leaves the store sound, and carries on when it is asked for again.

use std::fmt::Debug;

use ibid::{Cancel, DreamOptions, Error, Ibid, ImportOptions, Progress, SyncOptions};
use serde_json::Value;

use crate::home::{Home, jsonl, said};

/// Runs `work` until it first reports progress that `is_enough`, and returns the store.
fn cancelled<T: Debug>(
    home: &Home,
    is_enough: fn(Progress<'_>) -> bool,
    work: impl FnOnce(&Ibid) -> ibid::Result<T>,
) -> Ibid {
    let cancel = Cancel::new();
    let switch = cancel.clone();
    let observer = move |progress: Progress<'_>| {
        if is_enough(progress) {
            switch.cancel();
        }
    };
    let ibid = home.options().on_progress(observer).open().unwrap();
    let outcome = cancel.run(|| work(&ibid));
    assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");
    let diagnosis = ibid.doctor().unwrap();
    assert!(diagnosis.findings.iter().all(|finding| finding.ok || finding.part == "model"), "{diagnosis:?}");
    ibid
}

fn chats(count: usize, text: &str) -> Vec<Value> {
    (0..count).map(|id| said(&id.to_string(), text)).collect()
}

#[test]
fn an_import_and_a_sync_stop_between_chats() {
    let history = jsonl(&chats(5000, "The barrel is full."));
    for is_sync in [false, true] {
        let home = Home::new();
        let file = home.file("logs/chats.jsonl", &history);
        let folder = SyncOptions::default().agents(false).embed(false).folder(file.trim_end_matches("chats.jsonl"));
        let work = |ibid: &Ibid| match is_sync {
            true => ibid.sync(&folder).map(|report| report.import),
            false => ibid.import_with([&file], &ImportOptions::default().embed(false)),
        };
        let ibid = cancelled(&home, |progress| matches!(progress, Progress::Import { .. }), work);
        let stored = ibid.status().unwrap().messages;
        assert!((1..5000).contains(&stored), "{stored}");
        assert_eq!(work(&ibid).unwrap().added, 5000 - stored);
    }
}

#[test]
fn embedding_keeps_its_finished_batches() {
    let home = Home::with(&chats(600, "The barrel is full."));
    let ibid = cancelled(&home, |progress| matches!(progress, Progress::Embed { done: 1.., .. }), Ibid::embed);
    let left = ibid.status().unwrap().pending;
    assert!((1..600).contains(&left), "{left}");
    assert_eq!(ibid.embed().unwrap().embedded, left);
}

#[test]
fn a_dream_reads_the_rest_next_time() {
    let home = Home::with(&[vec![said("first", "I am vegetarian.")], chats(39, "Thanks!")].concat());
    let dream = |ibid: &Ibid| ibid.dream(&DreamOptions::default());
    let ibid = cancelled(&home, |progress| matches!(progress, Progress::Dream { .. }), dream);
    assert!((1..40).contains(&dream(&ibid).unwrap().chats));
    assert_eq!(ibid.memories().unwrap()[0].text, "I am vegetarian.");
}
