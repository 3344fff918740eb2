//! A project is its repository: real git repositories, and coding agents' logs of work in them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ibid::{Ibid, ProjectMode};
use serde_json::{Value, json};

use crate::home::{Home, jsonl, text};

const ACME: &str = "git@example.com:acme/billing.git";
const BIRDS: &str = "https://example.com/robin/birds";

fn git(folder: &Path, args: &[&str]) {
    let mut git = Command::new("git");
    git.current_dir(folder).env("GIT_CONFIG_GLOBAL", folder.join("none")).env("GIT_CONFIG_NOSYSTEM", "1");
    let output = git.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(args).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn folder(home: &Home, path: &str) -> PathBuf {
    Path::new(&home.file(&format!("{path}/README"), "")).parent().unwrap().to_owned()
}

fn repository(home: &Home, path: &str, remote: Option<&str>) -> PathBuf {
    let top = folder(home, path);
    git(&top, &["init"]);
    git(&top, &["commit", "--allow-empty", "-m", "Start"]);
    remote.into_iter().for_each(|url| git(&top, &["remote", "add", "origin", url]));
    top
}

/// Imports a Claude Code session of one prompt.
fn work(home: &Home, session: &str, folder: impl AsRef<Path>, prompt: &str) -> Value {
    let line = json!({
        "type": "user", "uuid": session, "parentUuid": null, "sessionId": session, "cwd": folder.as_ref(),
        "isSidechain": false, "timestamp": "2026-03-01T09:00:00Z", "message": { "role": "user", "content": prompt },
    });
    home.json(&["import", "--no-embed", &home.file(&format!("logs/{session}.jsonl"), jsonl(&[line]))])
}

/// Imports a Codex session, whose log names its remote.
fn work_with_remote(home: &Home, session: &str, folder: &str, remote: &str) {
    let time = "2026-03-01T09:00:00Z";
    let lines = [
        json!({ "timestamp": time, "type": "session_meta",
                "payload": { "id": session, "cwd": folder, "git": { "repository_url": remote } } }),
        json!({ "timestamp": time, "type": "event_msg", "payload": { "type": "user_message", "message": "Tidy up" } }),
    ];
    home.json(&["import", "--no-embed", &home.file(&format!("logs/{session}.jsonl"), jsonl(&lines))]);
}

/// Each chat as `id:project`, by id.
fn filed(home: &Home) -> Vec<String> {
    let of = |message: &Value| format!("{}:{}", text(&message["chat_id"]), message["project"].as_str().unwrap_or("-"));
    let mut chats: Vec<String> = home.lines(&["export"]).iter().map(of).collect();
    chats.sort();
    chats.dedup();
    chats
}

fn seen_from_outside(home: &Home) -> Vec<String> {
    let chats = home.json(&["chats"])["chats"].as_array().unwrap().clone();
    chats.iter().map(|chat| text(&chat["chat_id"]).to_owned()).collect()
}

fn namesakes(home: &Home) -> [PathBuf; 2] {
    [repository(home, "acme/backend", Some(ACME)), repository(home, "hobby/backend", Some(BIRDS))]
}

#[test]
fn namesakes_are_two_projects_and_a_clone_a_subfolder_and_a_worktree_are_one() {
    let home = Home::new();
    let [acme, hobby] = namesakes(&home);
    let clone = repository(&home, "tmp/copy", Some("https://robin:hunter2secret@example.com/Acme/billing/"));
    git(&acme, &["worktree", "add", "../fix"]);
    git(&hobby, &["clone", ".", "../local"]);
    let (worktree, local) = (acme.with_file_name("fix"), hobby.with_file_name("local"));
    let folders = [&acme, &hobby, &clone, &worktree, &folder(&home, "hobby/backend/src/api"), &local];
    ["a", "b", "c", "d", "e", "f"].iter().zip(folders).for_each(|(id, folder)| _ = work(&home, id, folder, "Tidy up"));
    let expected = ["a:backend", "b:hobby/backend", "c:backend", "d:backend", "e:hobby/backend", "f:hobby/backend"];
    assert_eq!(filed(&home), expected);
    assert!(!home.has_on_disk("hunter2secret"));

    [&clone, &worktree, &hobby].into_iter().for_each(|folder| fs::remove_dir_all(folder).unwrap());
    for (id, folder) in [("g", clone), ("h", worktree.join("docs")), ("i", hobby.join("tests"))] {
        work(&home, id, folder, "Tidy up");
    }
    work_with_remote(&home, "j", "/elsewhere/b1", "ssh://git@example.com/robin/birds.git");
    assert_eq!(filed(&home)[6..], ["g:backend", "h:backend", "i:hobby/backend", "j:hobby/backend"]);
}

#[test]
fn an_exclusion_covers_a_worktree_and_a_clone_elsewhere() {
    let home = Home::new();
    let [acme, hobby] = namesakes(&home);
    work(&home, "a", &acme, "Tidy up");
    work(&home, "b", &hobby, "Tidy up");
    git(&acme, &["worktree", "add", "../../away"]);
    let (worktree, clone) = (home.path().with_file_name("away"), repository(&home, "tmp/copy", Some(BIRDS)));
    let logs =
        [("c", worktree), ("d", clone)].map(|(id, folder)| home.claude_log(id, folder.to_str().unwrap(), &["Tidy"]));
    let folders = logs.each_ref().map(|log| Path::new(log).parent().unwrap());
    let settings =
        format!("[sync]\nfolders = {}\nexclude_projects = {}", json!(folders), json!([acme, "hobby/backend"]));
    home.configure("default", &settings);
    assert_eq!(home.json(&["sync", "--no-embed"])["excluded"], 2);
    assert_eq!(filed(&home), ["a:backend", "b:hobby/backend"]);
}

#[test]
fn a_repository_stays_one_project_when_it_gains_or_changes_its_remote() {
    let home = Home::new();
    let (first, clone) = (repository(&home, "code/mill", None), repository(&home, "code/flour", Some(BIRDS)));
    work(&home, "a", &first, "Tidy up");
    home.json(&["remember", "--in", "mill", "Releases are cut on Fridays"]);
    work(&home, "b", &clone, "Tidy up");
    assert_eq!(filed(&home), ["a:mill", "b:flour"]);
    git(&first, &["remote", "add", "origin", BIRDS]);
    work(&home, "c", &first, "Tidy up");
    assert_eq!(filed(&home), ["a:flour", "b:flour", "c:flour"]);
    assert_eq!(home.json(&["memory", "list", "--in", "flour"])["memories"][0]["project"], "flour");

    // Where the file system keeps no time of birth, a changed remote cannot be told from a new checkout.
    if clone.metadata().unwrap().created().is_ok() {
        git(&clone, &["remote", "set-url", "origin", "git@example.com:guild/flour.git"]);
        work(&home, "d", &clone, "Tidy up");
        assert_eq!(filed(&home)[3], "d:flour");
    }
    fs::remove_dir_all(&clone).unwrap();
    repository(&home, "code/flour", Some(ACME));
    work(&home, "e", &clone, "Tidy up");
    work(&home, "b", &clone, "Tidy up again");
    assert_eq!((&*filed(&home)[1], &**filed(&home).last().unwrap()), ("b:flour", "e:code/flour"));
}

#[test]
fn a_subfolder_that_was_met_first_joins_its_repository() {
    let home = Home::new();
    work(&home, "a", "/gone/mill/src", "Tidy up");
    work(&home, "b", "/gone/other", "Tidy up");
    work_with_remote(&home, "c", "/gone/mill", "git@example.com:guild/mill.git");
    work(&home, "d", "/gone/.cursor/worktrees/mill/x7", "Tidy up");
    assert_eq!(filed(&home), ["a:mill", "b:other", "c:mill", "d:mill"]);
}

#[test]
fn nothing_leaves_a_closed_project() {
    // Closed by name, before it is known which repository is meant.
    let home = Home::new();
    let [acme, hobby] = namesakes(&home);
    home.json(&["project", "set", "backend", "--mode", "isolated"]);
    work(&home, "a", &hobby, "Tidy up");
    assert!(work(&home, "b", &acme, "Tidy up")["warnings"].to_string().contains("acme/backend"));
    assert_eq!((filed(&home), seen_from_outside(&home)), (vec!["a:backend".into(), "b:acme/backend".into()], vec![]));

    let home = Home::new();
    let [acme, hobby] = namesakes(&home);
    let private = repository(&home, "code/private", None);
    work(&home, "a", &acme, "Tidy up");
    work(&home, "b", &private, "Tidy up");
    ["backend", "private"].iter().for_each(|name| _ = home.json(&["project", "set", name, "--mode", "separate"]));
    work(&home, "c", &hobby, "Tidy up");
    git(&private, &["remote", "add", "origin", BIRDS]);
    work(&home, "d", &private, "Tidy up");
    work(&home, "e", "/gone/backend", "Tidy up");
    home.forget(&["--chat", "a"]);
    work(&home, "f", repository(&home, "tmp/copy", Some(ACME)), "Tidy up");
    assert_eq!(seen_from_outside(&home), ["c"]);
}

#[test]
fn an_export_and_a_backup_keep_projects_apart_and_forgetting_leaves_no_name() {
    let home = Home::new();
    let [acme, hobby] = namesakes(&home);
    work(&home, "a", &acme, "Tidy up");
    work(&home, "b", &hobby, "Tidy up");
    work(&home, "c", &acme, "Tidy up");
    home.json(&["chats", "set", "c", "--project", "chores"]);
    let (exported, backup) = (home.lines(&["export"]), format!("{}.backup", home.file("x", "")));
    home.json(&["backup", &backup]);

    let [imported, restored, other] = [Home::with(&exported), Home::new(), Home::new()];
    restored.json(&["restore", &backup]);
    for copy in [imported, restored] {
        assert_eq!(copy.lines(&["export"]), exported);
        work(&copy, "d", &hobby, "Tidy up");
        assert_eq!(filed(&copy), ["a:backend", "b:hobby/backend", "c:chores", "d:hobby/backend"]);
    }
    work(&other, "d", &hobby, "Tidy up");
    other.store(&exported);
    assert_eq!(filed(&other), ["a:acme/backend", "b:backend", "c:chores", "d:backend"]);

    home.forget(&["--project", "hobby/backend"]);
    assert!(!home.has_on_disk("hobby") && !home.has_on_disk("birds"));
}

#[test]
fn a_store_of_format_7_is_sorted_out_and_what_was_closed_stays_closed() {
    let home = Home::new();
    let [acme, hobby] = namesakes(&home);
    let (copy, shared) = (repository(&home, "tmp/copy", Some(ACME)), Some("git@example.com:guild/mill.git"));
    let (mill, second) = (repository(&home, "code/mill", shared), repository(&home, "code/mill2", shared));
    home.file("home/users/default/ledger.sqlite", "");
    let sql = home.sql();
    sql.execute_batch(include_str!("../../src/ledger/migrations/006_baseline.sql")).unwrap();
    sql.execute_batch(include_str!("../../src/ledger/migrations/007_judged.sql")).unwrap();
    sql.execute_batch(
        "PRAGMA application_id = 1768057188; PRAGMA user_version = 7; PRAGMA journal_mode = wal;
         INSERT INTO projects VALUES ('backend', 'isolated')",
    )
    .unwrap();
    let chats = [
        ("backend", acme.clone(), 0),
        ("backend", hobby.clone(), 0),
        ("backend", "/gone/backend/src".into(), 0),
        ("copy", copy, 0),
        ("mill", mill, 0),
        ("mill2", second, 0),
        ("chores", acme, 2),
    ];
    for (row, (project, folder, by)) in (1..).zip(chats) {
        let chat = "INSERT INTO chats (id, source, chat_id, project, folder, project_by, started, updated)
                    VALUES (?1, 'claude-code', ?1, ?2, ?3, ?4, ?1 * 100, ?1 * 100 + 50)";
        sql.execute(chat, (row, project, folder.to_str(), by)).unwrap();
        let message = "INSERT INTO messages (id, chat, message_id, revision, is_current, cite_key, seq, role, masked,
                       non_english, text) VALUES (?1, ?1, 'm', 1, 1, ?1, 0, 'user', 0, 0, 'Never use npm')";
        sql.execute(message, [row]).unwrap();
    }
    sql.execute_batch(
        r#"INSERT INTO memories VALUES (1, 'm1', 'dream', 'user', 1), (2, 'm2', 'saved', 'assistant', 1);
           INSERT INTO memory_versions VALUES
               (1, 1, 0, '', NULL, '{"text": "Never use npm", "wording": 5, "kind": "instruction", "subject": "user"}', 0),
               (2, 1, 0, '', NULL, '{"text": "Sightings are kept by week", "wording": 9, "author": "assistant"}', 0);
           INSERT INTO evidence (memory, message, cite_key, start_byte, quote, time, project) VALUES
               (1, 5, 5, 0, 'Never use npm', 500, NULL), (2, NULL, 9, 0, 'Sightings are kept by week', 220, 'backend')"#,
    )
    .unwrap();
    drop(sql);

    let expected = ["1:backend", "2:hobby/backend", "3:gone/backend", "4:backend", "5:mill", "6:mill", "7:chores"];
    assert_eq!(filed(&home), expected);
    assert_eq!(seen_from_outside(&home), ["7", "6", "5"]);
    let ibid = home.open();
    let isolated = ibid.projects().unwrap().into_iter().filter(|project| project.mode == ProjectMode::Isolated);
    assert_eq!(isolated.count(), 3);
    let ids = |ibid: Ibid| ibid.memories().unwrap().into_iter().map(|memory| memory.id).collect::<Vec<_>>();
    assert!(ids(ibid.clone()).is_empty() && ids(ibid.within("backend")).is_empty());
    assert_eq!([ids(ibid.within("mill")), ids(ibid.within_folder(&hobby).unwrap())], [["m1"], ["m2"]]);
}

#[test]
fn what_an_assistant_saves_stays_with_the_repository_unless_it_is_about_the_user() {
    let home = Home::new();
    let [acme, hobby] = namesakes(&home);
    let ibid = home.open();
    assert_eq!(ibid.project_of(&hobby).unwrap().as_deref(), Some("backend"));
    assert!(home.is_absent() && ibid.project_of(Path::new("/home/robin")).unwrap().is_none());
    let at = |folder: &Path| ibid.within_folder(folder).unwrap().assistant();
    at(&hobby).remember("Always use yarn, never npm").unwrap();
    at(&hobby).remember("The user is vegetarian").unwrap();
    work(&home, "a", &acme, "Tidy up");
    assert_eq!(filed(&home), ["a:acme/backend"]);
    let known = |folder| Vec::from_iter(at(folder).memories(None).unwrap().into_iter().map(|memory| memory.text));
    assert_eq!((known(&hobby).len(), known(&acme)), (2, vec!["The user is vegetarian".to_owned()]));
    ibid.set_project_mode("backend", ProjectMode::Separate).unwrap();
    assert_eq!((known(&hobby).len(), known(&acme).len()), (2, 0));
}

#[test]
fn a_pack_holds_its_repositorys_rules_and_no_others_and_labels_what_is_from_elsewhere() {
    let home = Home::new();
    let rules = [
        [
            ("pnpm", "In this repo we always use pnpm, never npm."),
            ("linter", "Always run the linter before you commit."),
            ("Postgres", "We decided to stay on Postgres because the team knows it."),
        ],
        [
            ("poetry", "In this project we always install packages with poetry."),
            ("dependencies", "Don't add new dependencies without asking me first."),
            ("SQLite", "We decided to use SQLite because it needs no server."),
        ],
    ];
    let folders = namesakes(&home);
    for (folder, rules) in folders.iter().zip(rules) {
        rules.iter().for_each(|(word, rule)| _ = work(&home, word, folder, rule));
    }
    work(&home, "tls", &folders[1], "The TLS handshake fails with an unknown issuer behind the proxy.");
    home.json(&["embed"]);
    home.json(&["dream"]);
    let pack =
        |at: usize, question: &str| home.open().within_folder(&folders[at]).unwrap().recall(question).unwrap().text;
    for question in ["add a dependency for parsing dates", "which database did we decide to use?", "commit and push"] {
        for at in 0..2 {
            let pack = pack(at, question);
            assert!(rules[at].iter().all(|(word, _)| pack.contains(word)), "{pack}");
            assert!(rules[1 - at].iter().all(|(word, _)| !pack.contains(word)), "{pack}");
        }
    }
    let question = "why does the TLS handshake fail?";
    assert!(pack(0, question).contains("user, in another project «hobby/backend»: «The TLS handshake"));
    assert!(pack(1, question).contains("user: «The TLS handshake"));
}
