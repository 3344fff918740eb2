//! `sync`: what it finds, what it reads again, and watching.

use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Stdio;

use ibid::{SyncOptions, WatchEvent};
use serde_json::{Value, json};

use crate::home::{Home, jsonl, said, stdout, text, with};

const SESSION: &str = "person/.claude/projects/-code-kiln/s1.jsonl";

/// A line of a Claude Code session.
fn turn(session: &str, folder: &str, id: &str, content: impl Into<Value>) -> String {
    jsonl(&[json!({
        "type": "user", "uuid": id, "parentUuid": null, "sessionId": session, "cwd": folder, "isSidechain": false,
        "timestamp": "2026-03-01T09:00:00Z", "message": { "role": "user", "content": content.into() },
    })])
}

fn kiln(id: &str, content: impl Into<Value>) -> String {
    turn("s1", "/code/kiln", id, content)
}

fn append(path: impl AsRef<Path>, text: &str) {
    OpenOptions::new().append(true).create(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

fn configure(home: &Home, settings: &str) -> String {
    home.configure("default", settings)
}

/// How many files a sync reads, and how many messages it adds.
fn sync(home: &Home, flags: &[&str]) -> (usize, u64) {
    let report = home.json(&[&["sync", "--no-embed"], flags].concat());
    (report["read"].as_array().unwrap().len(), report["added"].as_u64().unwrap())
}

#[test]
fn finds_each_agent_and_gives_the_command_that_resumes_it() {
    let home = Home::new();
    assert_eq!(home.run(&["sync"]).status.code(), Some(1));
    home.file(SESSION, turn("s1", "/code/my kiln", "u1", "The glaze cracked."));
    let rollout = [
        json!({ "timestamp": "2026-03-01T09:00:00Z", "type": "session_meta", "payload": { "id": "s2", "cwd": "/code/loom" } }),
        json!({ "timestamp": "2026-03-01T09:00:01Z", "type": "event_msg",
                "payload": { "type": "user_message", "message": "The shuttle jams." } }),
    ];
    home.file("person/.codex/sessions/2026/03/01/rollout-s2.jsonl", jsonl(&rollout));
    let session = json!({
        "sessionId": "s3", "projectHash": "ab12", "startTime": "2026-03-01T09:00:00Z",
        "messages": [{ "id": "m1", "timestamp": "2026-03-01T09:00:00Z", "type": "user", "content": "The anvil rings." }],
    });
    home.file("person/.gemini/tmp/ab12/chats/session-s3.json", session.to_string());
    for other in [".claude/projects/-code-kiln/memory/MEMORY.md", ".codex/history.jsonl", ".gemini/tmp/ab12/logs.json"]
    {
        home.file(&format!("person/{other}"), "not a chat");
    }

    assert_eq!(sync(&home, &["--dry-run"]), (3, 0));
    assert!(home.is_absent());
    let report = home.json(&["sync"]);
    assert_eq!((&report["added"], &report["pending"], &report["warnings"]), (&json!(3), &json!(0), &json!([])));
    let resume = |word| text(&home.hits(&[word])[0]["resume"]).to_owned();
    assert_eq!(resume("glaze"), "cd '/code/my kiln' && claude --resume s1");
    assert_eq!(resume("shuttle"), "cd /code/loom && codex resume s2");
    assert_eq!(resume("anvil"), "gemini --resume s3");
    assert!(stdout(&home.run(&["search", "shuttle"])).contains("resume: cd /code/loom && codex resume s2"));
}

#[test]
fn reads_only_what_changed_and_keeps_a_chat_whose_file_is_gone() {
    let home = Home::new();
    let second = kiln("u2", "The second firing went well.");
    let written = kiln("u1", "The glaze cracked.") + &second[..40];
    let file = home.file(SESSION, &written);
    assert_eq!(sync(&home, &[]), (1, 1));
    assert_eq!(sync(&home, &[]), (0, 0));
    assert_eq!(fs::read_to_string(&file).unwrap(), written);
    append(&file, &second[40..]);
    assert_eq!(sync(&home, &[]), (1, 1));
    fs::remove_file(&file).unwrap();
    assert_eq!(sync(&home, &[]), (0, 0));
    assert_eq!(home.lines(&["export"]).len(), 2);
}

#[test]
fn with_nothing_new_neither_model_nor_index_is_touched() {
    let home = Home::new();
    home.file(SESSION, kiln("u1", "The glaze cracked."));
    sync(&home, &[]);
    let index = home.path().join("users/default/keyword");
    fs::remove_dir_all(&index).unwrap();
    assert_eq!(home.json(&["sync"])["pending"], 1);
    assert!(!index.exists());
}

#[test]
fn a_bad_file_is_one_warning() {
    let home = Home::new();
    home.file(SESSION, kiln("u1", "The glaze cracked."));
    home.file("person/.claude/projects/-code-kiln/bad.jsonl", [0, 159, 146, 150]);
    let report = home.json(&["sync", "--no-embed"]);
    assert_eq!(report["added"], 1);
    assert!(text(&report["warnings"][0]).contains("bad.jsonl"));
    assert_eq!(home.json(&["sync"])["warnings"], json!([]));
}

#[test]
fn asking_for_tools_reads_files_again_once() {
    let home = Home::new();
    let result = json!([{ "type": "tool_result", "tool_use_id": "t1", "content": "1240 degrees" }]);
    home.file(SESSION, kiln("u1", "How hot is it?") + &kiln("u2", result));
    assert_eq!(sync(&home, &[]), (1, 1));
    configure(&home, "[sync]\ntools = true");
    assert_eq!(sync(&home, &[]), (1, 1));
    configure(&home, "");
    assert_eq!([sync(&home, &[]), sync(&home, &["--tools"])], [(0, 0); 2]);
}

#[test]
fn settings_add_folders_and_exclude_projects_until_they_no_longer_do() {
    let home = Home::new();
    home.file(SESSION, kiln("u1", "The glaze cracked."));
    home.file("person/.claude/projects/-code-loom/s2.jsonl", turn("s2", "/code/loom/src", "u2", "The shuttle jams."));
    home.file("person/exports/notes.jsonl", jsonl(&[said("n1", "Buy more clay.")]));
    configure(&home, "[sync]\nfolders = ['~/exports']\nexclude_projects = ['kiln', '/code/loom']");
    let report = home.json(&["sync", "--no-embed"]);
    assert_eq!((&report["added"], &report["excluded"]), (&json!(1), &json!(2)));
    assert_eq!(sync(&home, &[]), (0, 0));
    configure(&home, "[sync]\nfolders = ['~/exports']\nexclude_projects = ['kiln']");
    assert_eq!(sync(&home, &[]), (2, 1));
    assert!(home.found(&["glaze"]).is_empty());
}

#[test]
fn a_mistake_in_the_settings_names_its_line() {
    let home = Home::new();
    for mistake in ["exclude = ['kiln']", "tools = 'yes'", "folders = ['a' 'b']"] {
        let path = configure(&home, &format!("# Mine\n[sync]\n{mistake}\n"));
        assert!(home.error(&["sync"]).contains(&format!("{path}: line 3: ")), "{mistake}");
        assert_eq!(home.json(&["status"])["config"], path);
    }
}

#[test]
fn what_is_forgotten_stays_out_and_unnamed_until_it_is_lifted() {
    let home = Home::new();
    let file = home.file(SESSION, kiln("u1", "The glaze cracked."));
    sync(&home, &[]);
    home.json(&["forget", "--chat", "s1", "--yes"]);
    append(&file, &kiln("u2", "It cracked again."));
    assert_eq!(sync(&home, &[]), (1, 0));
    for entry in walkdir::WalkDir::new(home.path()).into_iter().flatten().filter(|entry| entry.path().is_file()) {
        assert!(memchr::memmem::find(&fs::read(entry.path()).unwrap(), b"kiln").is_none(), "{entry:?}");
    }
    home.json(&["forget", "--chat", "s1", "--lift"]);
    assert_eq!(sync(&home, &[]), (1, 2));
}

#[test]
fn watching_follows_a_late_folder_past_a_bad_file_and_embeds() {
    let home = Home::new();
    let folder = home.path().with_file_name("late");
    let line = |id| jsonl(&[with(said(id, &format!("Firing number {id}.")), json!({ "chat_id": "kiln" }))]);
    let ibid = home.open();
    let (mut passes, mut ticks) = (Vec::new(), 0);
    let watched = ibid.watch(&SyncOptions::default().agents(false).folder(&folder), |event| {
        let WatchEvent::Synced(report) = event else {
            ticks += 1;
            assert!(ticks < 300, "stuck after {passes:?}");
            let is_done = passes.len() == 3 && ibid.status().unwrap().pending == 0;
            return if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        };
        passes.push((report.import.added, report.import.warnings.len()));
        match passes.len() {
            1 => drop([home.file("late/bad.json", "{]"), home.file("late/deep/chat.jsonl", line("1"))]),
            2 => append(folder.join("deep/chat.jsonl"), &line("2")),
            _ => {}
        }
        ControlFlow::Continue(())
    });
    watched.unwrap();
    assert_eq!(passes, [(0, 1), (1, 1), (1, 0)]);
    assert_eq!(ibid.search("firing").unwrap().hits.len(), 2);
}

#[test]
fn watching_dreams_over_a_chat_that_has_gone_idle() {
    let home = Home::new();
    home.file(
        "chats/bees.jsonl",
        jsonl(&[with(said("1", "I work as a beekeeper in Tartu."), json!({ "time": "2026-03-01T09:00:00Z" }))]),
    );
    let mut watcher = home
        .command(&["sync", "--watch", "--folder", "chats"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut notes = BufReader::new(watcher.stderr.take().unwrap()).lines().map(Result::unwrap);
    let dreamed = notes.find(|line| line.contains("ream"));
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    assert!(dreamed.as_ref().is_some_and(|line| line.starts_with("note: Dream 1")), "{dreamed:?}");
    assert_eq!(home.json(&["memory", "list"])["memories"][0]["text"], "I work as a beekeeper in Tartu.");
}

#[test]
fn one_log_is_synced_with_the_settings_and_without_waiting() {
    let home = Home::new();
    let log = home.file(SESSION, kiln("u1", "The glaze cracked."));
    let excluded = home.file("person/.claude/projects/-code-loom/s2.jsonl", turn("s2", "/code/loom", "u2", "It jams."));
    configure(&home, "[sync]\nexclude_projects = ['loom']");
    let ibid = home.open();
    let added = |path: &str| ibid.sync_log(path).unwrap().map(|report| report.import.added);
    assert_eq!([added(&log), added(&log), added(&excluded)], [Some(1), Some(0), Some(0)]);
    assert_eq!(sync(&home, &[]), (0, 0));

    append(&log, &kiln("u3", "It cracked again."));
    let store = home.path().join("users/default");
    for name in ["locks/sync", "locks/ledger"] {
        let lock = fs::File::open(store.join(name)).unwrap();
        lock.lock().unwrap();
        assert_eq!(added(&log), None, "{name}");
        lock.unlock().unwrap();
    }
    let writer = rusqlite::Connection::open(store.join("ledger.sqlite")).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(added(&log), None);
    drop(writer);
    assert_eq!(added(&log), Some(1));
}

#[test]
fn watching_outlives_broken_settings_and_a_store_that_cannot_be_written() {
    let home = Home::new();
    let folder = home.path().with_file_name("chats");
    home.file("chats/kiln.jsonl", jsonl(&[said("1", "The glaze cracked.")]));
    let settings = configure(&home, "[sync");
    let obstacle = home.path().join("users/default/locks/sync");
    fs::create_dir_all(&obstacle).unwrap();
    let (tell, notices) = std::sync::mpsc::channel();
    let options = home.options().on_progress(move |progress| {
        if let ibid::Progress::Notice(text) = progress {
            tell.send(text.to_owned()).unwrap();
        }
    });
    let (ibid, mut heard, mut ticks) = (options.open().unwrap(), Vec::new(), 0);
    let watched = ibid.watch(&SyncOptions::default().agents(false).embed(false).folder(&folder), |event| {
        ticks += 1;
        assert!(ticks < 300, "stuck after {heard:?}");
        for notice in notices.try_iter() {
            match heard.len() {
                0 => fs::remove_file(&settings).unwrap(),
                1 => fs::remove_dir(&obstacle).unwrap(),
                _ => {}
            }
            heard.push(notice);
        }
        if matches!(event, WatchEvent::Synced(_)) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    watched.unwrap();
    assert!(heard[0].contains("config.toml") && heard[1].contains("locks"), "{heard:?}");
    assert_eq!(heard[2..], ["Syncing works again."]);
    assert_eq!(home.found(&["glaze"]), ["1"]);
}
