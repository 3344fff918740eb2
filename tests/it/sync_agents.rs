//! `sync` with several agents: where it finds them, their databases, and chats that two of them hold.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::home::{Home, jsonl, text};

const EDITORS: &str = if cfg!(target_os = "macos") { "person/Library/Application Support" } else { "person/.config" };

fn stored(home: &Home) -> Vec<String> {
    let lines = home.lines(&["export"]);
    let mut stored: Vec<_> =
        lines.iter().map(|line| format!("{} {}", text(&line["source"]), text(&line["text"]))).collect();
    stored.sort();
    stored
}

/// How many messages a sync reads, and how many of those it adds.
fn sync(home: &Home) -> (u64, u64) {
    let report = home.json(&["sync", "--no-embed"]);
    assert_eq!(report["warnings"], json!([]));
    (report["messages"].as_u64().unwrap(), report["added"].as_u64().unwrap())
}

/// A database that its program has open, with all that it wrote still in the log.
fn live(home: &Home, name: &str, tables: &str) -> Connection {
    let sql = Connection::open(home.file(name, "")).unwrap();
    sql.execute_batch(&format!("PRAGMA journal_mode = WAL; {tables}")).unwrap();
    sql
}

fn opencode(home: &Home) -> Connection {
    let tables = "CREATE TABLE session (id UNIQUE, directory); CREATE TABLE message (id, session_id, data);
                  CREATE TABLE part (id, message_id, data); CREATE TABLE credential (value)";
    live(home, "person/.local/share/opencode/opencode.db", tables)
}

fn say(opencode: &Connection, session: &str, words: &str) {
    opencode
        .execute_batch(&format!(
            r#"BEGIN; INSERT OR IGNORE INTO session VALUES ('{session}', '/gone/{session}');
            INSERT INTO message VALUES ('{words}', '{session}', '{{"role":"user"}}');
            INSERT INTO part VALUES ('{words}', '{words}', '{{"type":"text","text":"{words}"}}'); COMMIT"#
        ))
        .unwrap();
}

#[test]
fn finds_each_agent_and_stores_a_cursor_chat_once() {
    let home = Home::new();
    let request = |words| json!({"sessionId": words, "requests": [{"requestId": "1", "message": {"text": words}}]});
    home.file(&format!("{EDITORS}/Code/User/workspaceStorage/h/chatSessions/a.json"), request("one").to_string());
    let log = jsonl(&[json!({"kind": 0, "v": request("two")})]);
    home.file(&format!("{EDITORS}/VSCodium/User/globalStorage/emptyWindowChatSessions/b.jsonl"), log);
    let event = json!({"type": "user.message", "data": {"content": "three"}});
    home.file("person/.copilot/session-state/c/events.jsonl", jsonl(&[event]));
    let task = |words| json!([{"role": "user", "content": format!("<task>{words}</task>")}]).to_string();
    let storage = format!("{EDITORS}/Code/User/globalStorage");
    home.file(&format!("{storage}/saoudrizwan.claude-dev/tasks/1/api_conversation_history.json"), task("four"));
    home.file(&format!("{storage}/rooveterinaryinc.roo-cline/tasks/2/api_conversation_history.json"), task("five"));
    let session = json!({"sessionId": "d", "agent": "lead", "messages": [{"role": "user", "content": "six"}]});
    home.file("person/.cline/data/sessions/d/d.messages.json", session.to_string());
    say(&opencode(&home), "loom", "seven");
    let prompt =
        |words| json!({"role": "user", "message": {"content": format!("<user_query>\n{words}\n</user_query>")}});
    home.file("person/.cursor/projects/gone/agent-transcripts/e/e.jsonl", jsonl(&[prompt("eight"), prompt("nine")]));
    let rows = r#"CREATE TABLE cursorDiskKV (key, value);
        INSERT INTO cursorDiskKV VALUES ('composerData:e', '{}'), ('bubbleId:e:1', '{"type":1,"text":"eight"}')"#;
    let _cursor = live(&home, &format!("{EDITORS}/Cursor/User/globalStorage/state.vscdb"), rows);
    for other in ["person/.local/share/opencode/auth.json", "person/.cursor/projects/gone/terminals/1.txt"] {
        home.file(other, "not a chat");
    }

    assert_eq!([sync(&home), sync(&home)], [(10, 9), (0, 0)]);
    let all = "cline four, cline six, copilot one, copilot two, copilot-cli three, cursor eight, cursor nine, \
               opencode seven, roo-code five";
    assert_eq!(stored(&home).join(", "), all);
}

#[test]
fn of_a_live_database_only_the_chats_that_changed_are_read_again() {
    let home = Home::new();
    let sql = opencode(&home);
    for (session, words) in [("loom", "warp"), ("kiln", "glaze"), ("diary", "private")] {
        say(&sql, session, words);
    }
    home.configure("default", "[sync]\nexclude_projects = ['diary']");
    assert_eq!(sync(&home), (2, 2));
    say(&sql, "loom", "weft");
    assert_eq!(sync(&home), (2, 1));
    sql.execute_batch("UPDATE part SET data = replace(data, 'glaze', 'glazes')").unwrap();
    assert_eq!(sync(&home), (1, 1));
    sql.execute_batch("INSERT INTO credential VALUES ('x')").unwrap();
    assert_eq!(home.json(&["sync", "--no-embed"])["read"], json!([]));
    home.configure("default", "");
    assert_eq!(sync(&home).1, 1);
}

#[test]
fn watching_follows_a_database() {
    let home = Home::new();
    let sql = opencode(&home);
    say(&sql, "loom", "warp");
    let mut watcher =
        home.command(&["--json", "sync", "--watch", "--no-embed"]).stdout(Stdio::piped()).spawn().unwrap();
    let reports = BufReader::new(watcher.stdout.take().unwrap()).lines();
    let mut added = reports.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["added"].as_u64());
    let first = added.next();
    say(&sql, "loom", "weft");
    let second = added.next();
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    assert_eq!([first, second], [Some(Some(1)); 2]);
}

/// A session of Claude Code, and a thread of Codex that began as a copy of it.
fn original_and_copy(home: &Home) -> [String; 2] {
    let said = [("user", "Why does the shuttle jam?"), ("assistant", "Its tip is bent.")];
    let original = said.map(|(role, words)| {
        json!({"type": role, "uuid": role, "sessionId": "s1", "cwd": "/gone/loom", "timestamp": "2026-03-01T09:00:00Z",
            "message": {"content": words}})
    });
    let event = |payload| json!({"timestamp": "2026-04-01T09:00:00Z", "type": "event_msg", "payload": payload});
    let copy = [
        json!({"type": "session_meta", "payload": {"id": "s2", "cwd": "/gone/loom"}}),
        event(json!({"type": "task_started", "turn_id": "external-import-turn-1"})),
        event(json!({"type": "user_message", "message": said[0].1})),
        event(
            json!({"type": "agent_message", "message": "[external_agent_tool_result]\nx\n[/external_agent_tool_result]"}),
        ),
        event(json!({"type": "agent_message", "message": said[1].1})),
        event(json!({"type": "agent_message", "message": "<EXTERNAL SESSION IMPORTED>"})),
        event(json!({"type": "task_started", "turn_id": "own"})),
        event(json!({"type": "user_message", "message": "Mend it."})),
    ];
    let imports = json!({"records": [{"source_path": "C:\\gone\\s1.jsonl", "imported_thread_id": "s2"}]});
    home.file("codex/external_agent_session_imports.json", imports.to_string());
    [home.file("claude/s1.jsonl", jsonl(&original)), home.file("codex/sessions/rollout-s2.jsonl", jsonl(&copy))]
}

#[test]
fn a_copy_of_another_agents_chat_is_stored_once_in_either_order() {
    let all = ["claude-code Its tip is bent.", "claude-code Why does the shuttle jam?", "codex Mend it."];
    for order in [&[0, 1, 0][..], &[1, 0, 1], &[1]] {
        let home = Home::new();
        let files = original_and_copy(&home);
        for &at in order {
            home.json(&["import", "--no-embed", &files[at]]);
        }
        assert_eq!(stored(&home), all, "{order:?}");
        let time = if order.contains(&0) { json!("2026-03-01T09:00:00Z") } else { Value::Null };
        assert_eq!(home.hits(&["shuttle"])[0]["time"], time, "{order:?}");
    }
}

#[test]
fn neither_a_copy_nor_its_original_brings_back_what_was_forgotten() {
    for [first, second] in [[0, 1], [1, 0]] {
        let home = Home::new();
        let files = original_and_copy(&home);
        home.json(&["import", "--no-embed", &files[first]]);
        let cite = home.hits(&["shuttle"])[0]["cite"].clone();
        home.json(&["forget", text(&cite), "--yes"]);
        home.json(&["import", "--no-embed", &files[second]]);
        assert_eq!(stored(&home), ["claude-code Its tip is bent.", "codex Mend it."], "{first}");
    }
}
