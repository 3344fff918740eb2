//! Ends a process in each gap between the ledger and an index, then reopens the store and checks it.
//!
//! Each test runs itself as a child again and again, which ends one failure point later each time.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, fs};

use crate::{Error, Forget, Ibid, MemoryStatus, Message, Mode, Query, Role, SyncOptions};

/// How many failure points a child passes before it ends at one.
const CRASH_AT: &str = "IBID_TEST_CRASH_AT";
const CRASH_IN: &str = "IBID_TEST_CRASH_IN";
const CRASHED: i32 = 86;

const KEPT: &str = "The kiln cools overnight";
const OTHER: &str = "Marzipan needs bitter almonds";

const MOVES: [&str; 2] = ["I live in Seoul.", "I moved to Busan."];

pub(crate) fn reached(point: &str) {
    static PASSED: AtomicU32 = AtomicU32::new(0);
    if env::var(CRASH_AT).is_ok_and(|chosen| chosen == PASSED.fetch_add(1, Ordering::Relaxed).to_string()) {
        eprint!("{point}");
        // No destructor runs, so nothing is flushed, rolled back or closed.
        std::process::exit(CRASHED);
    }
}

/// Work to interrupt, in a scratch folder.
struct Scenario {
    prepare: fn(&Path),
    work: fn(&Path),
    before: &'static [&'static str],
    after: &'static [&'static str],
}

const SCENARIOS: [Scenario; 6] = [
    Scenario { prepare: |_| {}, work: |dir| import(dir, &[KEPT, OTHER]), before: &[], after: &[KEPT, OTHER] },
    Scenario {
        prepare: |dir| import(dir, &[KEPT]),
        work: |dir| import(dir, &[KEPT, OTHER]),
        before: &[KEPT],
        after: &[KEPT, OTHER],
    },
    Scenario { prepare: |dir| import(dir, &[KEPT, OTHER]), work: forget_other, before: &[KEPT, OTHER], after: &[KEPT] },
    Scenario {
        prepare: |dir| {
            import(dir, &[KEPT, OTHER]);
            open(dir).backup(dir.join("backup")).unwrap();
            forget_other(dir);
            import(dir, &[KEPT, OTHER, "Said after the backup"]);
        },
        work: |dir| drop(open(dir).restore(dir.join("backup")).unwrap()),
        before: &[KEPT, "Said after the backup"],
        after: &[KEPT],
    },
    Scenario {
        prepare: |dir| {
            import(dir, &[KEPT]);
            fs::create_dir(dir.join("chats")).unwrap();
            fs::write(dir.join("chats/new.jsonl"), lines(&[KEPT, OTHER])).unwrap();
        },
        work: |dir| drop(open(dir).sync(&SyncOptions::default().agents(false).folder(dir.join("chats"))).unwrap()),
        before: &[KEPT],
        after: &[KEPT, OTHER],
    },
    Scenario { prepare: |dir| import(dir, &MOVES), work: dream, before: &MOVES, after: &MOVES },
];

/// However often it was cut short before, a dream that ends leaves the same memories.
fn dream(dir: &Path) {
    let ibid = open(dir);
    ibid.dream(&Default::default()).unwrap();
    let memories = ibid.memories().unwrap();
    let found: Vec<_> =
        memories.iter().map(|memory| (memory.text.as_str(), memory.status, memory.evidence.len())).collect();
    assert_eq!(found, [(MOVES[1], MemoryStatus::Current, 1), (MOVES[0], MemoryStatus::Superseded, 1)]);
}

fn open(dir: &Path) -> Ibid {
    Ibid::open(dir.join("home")).unwrap()
}

/// Each text in a chat of its own.
fn lines(texts: &[&str]) -> String {
    let messages = texts.iter().enumerate().map(|(chat, text)| Message::new(chat.to_string(), "1", Role::User, *text));
    messages.map(|message| serde_json::to_string(&message).unwrap() + "\n").collect()
}

fn import(dir: &Path, texts: &[&str]) {
    let report = open(dir).import_from("chats", lines(texts).as_bytes(), &Default::default()).unwrap();
    assert_eq!(report.pending, 0);
}

fn forget_other(dir: &Path) {
    match open(dir).forget(&Forget::chat("1", None)) {
        Err(Error::NotFound(_)) => {}
        report => assert!(report.unwrap().purged),
    }
}

fn files(dir: &Path) -> impl Iterator<Item = walkdir::DirEntry> + use<> {
    walkdir::WalkDir::new(dir).into_iter().flatten()
}

/// What the store holds, having checked that search agrees, and that what it does not hold is in no file.
fn checked_texts(dir: &Path) -> Vec<String> {
    let (ibid, mut texts) = (open(dir), Vec::new());
    ibid.export::<Error>(|message| {
        texts.push(message.text);
        Ok(())
    })
    .unwrap();
    let modes: &[Mode] =
        if ibid.status().unwrap().pending == 0 { &[Mode::Keyword, Mode::Vector] } else { &[Mode::Keyword] };
    for (text, &mode) in [KEPT, OTHER].iter().flat_map(|text| modes.iter().map(move |mode| (*text, mode))) {
        let hits = ibid.search(Query::new(text).mode(mode)).unwrap().hits;
        let count = |texts: &mut dyn Iterator<Item = &String>| texts.filter(|found| *found == text).count();
        assert_eq!(count(&mut hits.iter().map(|hit| &hit.message.text)), count(&mut texts.iter()), "{mode:?}");
    }
    if texts.iter().all(|text| text != OTHER) && dir.join("home/users/default/forgotten.json").exists() {
        // Closing a ledger's file would drop this process's locks on it.
        drop(ibid);
        for file in files(&dir.join("home")).filter(|file| file.file_type().is_file()) {
            assert!(memchr::memmem::find(&fs::read(file.path()).unwrap(), b"arzipan").is_none(), "{file:?}");
        }
    }
    texts
}

/// Runs a scenario in a child on a copy of `start`. Returns where it ended, unless it ran to its end.
fn crash(scenario: usize, start: &Path, dir: &Path, passing: u32) -> Option<String> {
    for file in files(start).skip(1) {
        let copy = dir.join(file.path().strip_prefix(start).unwrap());
        if file.file_type().is_dir() {
            crate::util::files::create_private_dir(&copy).unwrap();
        } else {
            fs::copy(file.path(), copy).unwrap();
        }
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", "--nocapture", "crash_tests::a_crash_at_any_failure_point_loses_and_leaks_nothing"]);
    child.env(CRASH_AT, passing.to_string()).env(CRASH_IN, scenario.to_string()).current_dir(dir);
    let output = child.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(matches!(output.status.code(), Some(0 | CRASHED)), "{said}");
    (!output.status.success()).then_some(said)
}

fn points_in_the_source() -> BTreeSet<String> {
    let pattern = regex::Regex::new(r#"fail_point!\("([a-z-]+)"\)"#).unwrap();
    let source: String = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"))
        .filter_map(|file| fs::read_to_string(file.path()).ok())
        .collect();
    pattern.captures_iter(&source).map(|found| found[1].to_owned()).collect()
}

#[test]
fn a_crash_at_any_failure_point_loses_and_leaks_nothing() {
    if let Ok(scenario) = env::var(CRASH_IN) {
        return (SCENARIOS[scenario.parse::<usize>().unwrap()].work)(&env::current_dir().unwrap());
    }
    let mut points = BTreeSet::new();
    for (number, scenario) in SCENARIOS.iter().enumerate() {
        let start = tempfile::tempdir().unwrap();
        (scenario.prepare)(start.path());
        for passing in 0.. {
            let scratch = tempfile::tempdir().unwrap();
            let dir = scratch.path();
            let Some(point) = crash(number, start.path(), dir, passing) else { break };
            println!("scenario {number}, ended at {point}");
            let texts = checked_texts(dir);
            assert!(texts == scenario.before || texts == scenario.after, "{texts:?}");
            (scenario.work)(dir);
            assert_eq!(checked_texts(dir), scenario.after);
            let diagnosis = open(dir).doctor().unwrap();
            assert!(diagnosis.sound, "{diagnosis:?}");
            points.insert(point);
        }
    }
    assert_eq!(points, points_in_the_source(), "every failure point needs a scenario that reaches it");
}
