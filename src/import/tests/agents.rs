//! The logs of coding agents.

use std::fs;

use super::*;
use crate::types::{Branch, Role};

pub(super) fn claude(uuid: &str, parent: &str, role: &str, content: Value) -> Value {
    json!({"type": role, "uuid": uuid, "parentUuid": parent, "sessionId": "s", "cwd": "/gone/bakery",
        "timestamp": "2026-03-01T09:00:00Z", "message": {"id": "shared", "content": content}})
}

pub(super) fn with(mut record: Value, key: &str, value: Value) -> Value {
    record[key] = value;
    record
}

fn branches(found: &Imported) -> Vec<Option<Branch>> {
    found.turns().iter().map(|turn| turn.branch).collect()
}

fn ids(found: &Imported) -> Vec<&str> {
    found.turns().iter().map(|turn| turn.message_id.as_str()).collect()
}

pub(super) fn claude_log() -> String {
    let command = "<command-name>/bake</command-name>\n<command-args>two loaves</command-args>";
    let call =
        json!([{"type": "thinking", "thinking": "hm"}, {"type": "tool_use", "name": "Oven", "input": {"c": 230}}]);
    let queued = json!({"type": "queued_command", "commandMode": "prompt", "prompt": "with seeds"});
    let relayed = with(with(queued.clone(), "prompt", json!("relayed")), "origin", json!({"from": "helper"}));
    lines(&[
        json!({"type": "summary", "summary": "Elsewhere", "leafUuid": "other"}),
        claude("1", "", "user", json!(command)),
        with(claude("2", "1", "user", json!("expanded")), "isMeta", json!(true)),
        claude("3", "2", "assistant", call),
        claude("4", "3", "user", json!([{"type": "tool_result", "content": "hot"}])),
        json!({"type": "queue-operation", "operation": "remove", "reason": "absorbed_mid_turn", "content": "with seeds"}),
        json!({"type": "attachment", "uuid": "5", "parentUuid": "4", "attachment": queued}),
        json!({"type": "attachment", "uuid": "5b", "parentUuid": "5", "attachment": relayed}),
        claude("6", "5", "assistant", json!([{"type": "text", "text": "Baked."}])),
        claude("1", "", "user", json!(command)),
        claude("7", "6", "user", json!("Slice it")),
        claude("8", "7", "assistant", json!("Sliced.")),
        claude("9", "6", "user", json!("<system-reminder>x</system-reminder>\n<ibid-recall>y</ibid-recall>\nCool it")),
        claude("10", "9", "user", json!("[Request interrupted by user]")),
        json!({"type": "custom-title", "customTitle": "Loaves"}),
        json!({"type": "ai-title", "aiTitle": "Baking"}),
    ])
}

#[test]
fn claude_code_keeps_what_was_typed_and_shown() {
    let found = import(claude_log() + r#"{"type":"assistant","mess"#);
    assert_eq!(found.texts(), ["/bake two loaves", "with seeds", "Baked.", "Slice it", "Sliced.", "Cool it"]);
    assert_eq!(branches(&found), [None, None, None, Some(Branch::Abandoned), Some(Branch::Abandoned), None]);
    let head = &found.chats[0].head;
    assert_eq!((&*head.chat_id, head.title.as_deref(), head.project.as_deref()), ("s", Some("Loaves"), Some("bakery")));
    assert!(found.tally.warnings.is_empty() && found.skipped() == 0, "{:?}", found.tally);
    assert_eq!(import_with_tools(claude_log()).texts()[1..3], [r#"Oven {"c":230}"#, "hot"]);
}

#[test]
fn a_log_that_grows_keeps_its_ids() {
    for log in [claude_log(), codex_log("a"), gemini_log()] {
        let whole = import(&log);
        for (end, _) in log.match_indices('\n') {
            assert!(ids(&whole).starts_with(&ids(&import(&log[..=end]))), "{}", &log[..end]);
        }
    }
}

#[test]
fn a_subagent_joins_its_parent_and_a_worktree_its_repository() {
    let root = tempfile::tempdir().unwrap();
    let (logs, worktree) = (root.path().join("logs"), root.path().join("topic"));
    fs::create_dir_all(logs.join("s/subagents")).unwrap();
    fs::create_dir_all(worktree.join("src")).unwrap();
    fs::write(worktree.join(".git"), "gitdir: /code/mill/.git/worktrees/topic\n").unwrap();
    let prompt = with(claude("1", "", "user", json!("Grind")), "cwd", json!(worktree.join("src")));
    let task = with(with(prompt.clone(), "isSidechain", json!(true)), "agentId", json!("a7"));
    fs::write(logs.join("s.jsonl"), lines(&[prompt])).unwrap();
    fs::write(logs.join("s/subagents/agent-a7.jsonl"), lines(&[task])).unwrap();
    let found = import_path(&logs);
    assert_eq!((ids(&found), branches(&found)), (vec!["1", "a7:1"], vec![None, Some(Branch::Subagent)]));
    let (parent, subagent) = (&found.chats[0].head, &found.chats[1].head);
    assert!(parent.chat_id == subagent.chat_id && subagent.as_of < parent.as_of);
    assert_eq!(parent.project.as_deref(), Some("mill"));
}

#[test]
fn a_project_is_named_without_its_folder() {
    let project = |folder: &str, remote| workspace::head("x", String::new(), Some(folder.to_owned()), remote).project;
    assert_eq!(project("/gone/copy", Some("git@example.com:mill/flour.git")).as_deref(), Some("flour"));
    assert_eq!(project(r"Q:\gone\mill\.claude\worktrees\fix", None).as_deref(), Some("mill"));
    assert_eq!([project("/home/baker", None), project(r"C:\Users\baker", None)], [None, None]);
}

pub(super) fn codex(kind: &str, payload: Value) -> Value {
    json!({"timestamp": "2026-03-01T09:00:00Z", "type": kind, "payload": payload})
}

pub(super) fn item(role: &str, text: &str) -> Value {
    json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]})
}

pub(super) fn codex_log(id: &str) -> String {
    let event = |kind: &str, text: &str| codex("event_msg", json!({"type": kind, "message": text}));
    lines(&[
        codex("session_meta", json!({"id": id, "cwd": "/gone/mill"})),
        codex("session_meta", json!({"id": "a"})),
        codex("response_item", item("developer", "rules")),
        codex("response_item", item("user", "<environment_context>x</environment_context>")),
        codex("response_item", item("user", "# Context from my IDE setup:\n\n## My request for Codex:\nagain\n")),
        event("user_message", "again"),
        event("agent_message", "Done."),
        codex("response_item", item("assistant", "Done.")),
        event("user_message", "again"),
        codex("response_item", item("assistant", "Twice.")),
        codex("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1})),
    ])
}

#[test]
fn codex_pairs_its_two_channels_and_a_fork_repeats_ids() {
    let (found, fork) = (import(codex_log("a")), import(codex_log("b").replace("09:00", "10:00")));
    assert_eq!(found.texts(), ["again", "Done.", "again", "Twice."]);
    assert_eq!(branches(&found), [None, None, Some(Branch::Abandoned), Some(Branch::Abandoned)]);
    assert!(ids(&found) == ids(&fork) && ids(&found)[0] != ids(&found)[2]);
    assert_eq!((&*fork.chats[0].head.chat_id, fork.chats[0].head.forked_from.as_deref()), ("b", Some("a")));
}

#[test]
fn a_codex_subagent_leaves_out_what_it_replays() {
    let turn = |id: &str| codex("event_msg", json!({"type": "task_started", "turn_id": id}));
    let meta = json!({"id": "00000002-0000-7", "session_id": "a", "forked_from_id": "a", "source": {"subagent": {}}});
    let said = |text| codex("response_item", item("user", text));
    let log = [codex("session_meta", meta), turn("00000001-0000-7"), said("old"), turn("00000003-0000-7"), said("new")];
    let found = import(lines(&log));
    assert_eq!((found.texts(), branches(&found)), (vec!["new"], vec![Some(Branch::Subagent)]));
    assert_eq!(found.chats[0].head.chat_id, "a");
}

#[test]
fn an_early_rollout_takes_its_title_from_the_index() {
    let root = tempfile::tempdir().unwrap();
    let header = json!({"id": "a", "timestamp": "2025-06-01T09:00:00Z", "instructions": null});
    fs::create_dir(root.path().join("sessions")).unwrap();
    for (name, records) in [
        ("sessions/rollout.jsonl", vec![header, json!({"record_type": "state"}), item("user", "Sift")]),
        ("session_index.jsonl", ["Old", "New"].map(|name| json!({"id": "a", "thread_name": name})).into()),
        ("history.jsonl", vec![json!({"session_id": "a", "ts": 1, "text": "Sift"})]),
    ] {
        fs::write(root.path().join(name), lines(&records)).unwrap();
    }
    let found = import_path(root.path());
    assert_eq!((found.texts(), found.chats[0].head.title.as_deref()), (vec!["Sift"], Some("New")));
    assert!(found.turns()[0].time.is_some() && found.tally.warnings.is_empty());
}

pub(super) fn gemini_log() -> String {
    let said = |id: &str, kind: &str, text: &str| json!({"id": id, "type": kind, "content": [{"text": text}]});
    lines(&[
        json!({"sessionId": "g", "projectHash": "0", "startTime": "2026-03-01T09:00:00Z"}),
        said("1", "user", "Read @a\n--- Content from referenced files ---\nfile"),
        said("2", "gemini", "Re"),
        said("2", "gemini", "Read."),
        json!({"$set": {"summary": "Reading", "messages": [said("3", "user", "<session_context>x</session_context>")]}}),
        said("4", "user", "Oops"),
        json!({"$rewindTo": "4"}),
        said("5", "info", "notice"),
        with(said("6", "user", "expanded"), "displayContent", json!("/go")),
    ])
}

#[test]
fn gemini_cli_replays_its_log() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("chats/g")).unwrap();
    fs::write(root.path().join(".project_root"), "/gone/mill").unwrap();
    fs::write(root.path().join("chats/session.jsonl"), gemini_log()).unwrap();
    let messages = [json!({"id": "1", "type": "gemini", "content": "Helped."})];
    let subagent = json!({"sessionId": "h", "kind": "subagent", "messages": messages});
    fs::write(root.path().join("chats/g/h.json"), format!("{subagent:#}")).unwrap();
    let found = import_path(root.path());
    assert_eq!(found.texts(), ["Read @a", "Read.", "Oops", "/go", "Helped."]);
    assert_eq!(branches(&found), [None, None, Some(Branch::Abandoned), None, Some(Branch::Subagent)]);
    assert!(found.chats.iter().all(|chat| chat.head.chat_id == "g" && chat.head.project.as_deref() == Some("mill")));
    assert_eq!((found.turns()[1].role, found.chats[0].head.title.as_deref()), (Role::Assistant, Some("Reading")));
}
