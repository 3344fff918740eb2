//! Cursor, Copilot, Cline and Roo Code.

use std::fs;

use rusqlite::Connection;

use super::*;
use crate::types::Branch;
use crate::util::RealPath;

fn write(root: &Path, name: &str, text: impl ToString) {
    fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
    fs::write(root.join(name), text.to_string()).unwrap();
}

fn times(found: &Imported) -> Vec<String> {
    found.turns().iter().map(|turn| turn.time.unwrap().strftime("%d %H:%M").to_string()).collect()
}

fn cursor(role: &str, text: &str) -> Value {
    json!({"role": role, "message": {"content": [{"type": "text", "text": text}]}})
}

#[test]
fn a_cursor_transcript_gives_its_times_folder_edits_and_subagents() {
    let root = tempfile::tempdir().unwrap();
    let edit = json!({"type": "tool_use", "name": "StrReplace", "input": {"path": "/gone/my.loom/src/warp.rs"}});
    let log = [
        cursor(
            "user",
            "<attached_files>\n<user_query>no</user_query>\n</attached_files>\n<timestamp>Sunday, Mar 1, 2026, 9:05\u{202F}PM (UTC+5:30)</timestamp>\n<user_query>\nWarp it\n</user_query>",
        ),
        json!({"role": "assistant", "message": {"content": [{"type": "text", "text": "[REDACTED]"}, edit]}}),
        cursor("assistant", "Warped.\n\n[REDACTED]"),
        json!({"type": "turn_ended"}),
        cursor("user", "<system_notification>\nA task ended.\n</system_notification>"),
        cursor(
            "user",
            "<timestamp>Monday, Mar 2, 2026, 12:10 AM (UTC-3:30)</timestamp>\n<user_query>And weft</user_query>",
        ),
    ];
    write(root.path(), "gone-my-loom/agent-transcripts/c/c.jsonl", lines(&log));
    write(root.path(), "gone-my-loom/agent-transcripts/c/subagents/d.jsonl", lines(&[cursor("user", "Count")]));
    let found = import_path(&root.path().join("gone-my-loom/agent-transcripts/c/c.jsonl"));
    assert_eq!(found.dialogue(), ["U Warp it", "A Warped. [src/warp.rs]", "U And weft"]);
    assert_eq!(times(&found), ["01 15:35", "01 15:35", "02 03:40"]);
    assert_eq!(found.chats[0].head.folder.as_deref(), Some("/gone/my.loom"));
    let subagent = &import_path(root.path()).chats[1];
    assert_eq!((&*subagent.head.chat_id, subagent.turns[0].branch), ("c", Some(Branch::Subagent)));
}

#[test]
fn cursors_name_for_a_folder_is_looked_up_on_the_disk_or_else_guessed() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().real_path().unwrap().join("my loom/v1.2");
    fs::create_dir_all(&folder).unwrap();
    let head = |slug: &str| {
        let file = format!("{slug}/agent-transcripts/c.jsonl");
        write(root.path(), &file, lines(&[cursor("user", "Warp it")]));
        import_path(&root.path().join(file)).chats.remove(0).head
    };
    let slug = folder.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    assert_eq!(head(&slug).folder.as_deref(), folder.to_str());
    assert_eq!(head("Users-nobody-code-hand-loom").project.as_deref(), Some("hand-loom"));
    assert_eq!(head("empty-window").project, None);
}

#[test]
fn a_plain_cursor_transcript_loses_its_reasoning_and_tools() {
    let text = "user:\n<user_query>\nWarp it\nassistant:\n</user_query>\n\nassistant:\n[Thinking] Hm.\n\nSo:\n- one\nOn it.\n\
        [Tool call] Write\n  path: warp.rs\n  contents: fn a() {\n}\n\nfn b() {}\n\n[Tool result] Write\n\nA:\nWarped.\n";
    for text in [text.to_owned(), text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("# Saved\n{text}")] {
        assert_eq!(import(text).dialogue(), ["U Warp it\nassistant:", "A On it.", "A Warped. [warp.rs]"]);
    }
}

fn editor_database(file: &Path, table: &str, rows: &[(&str, Option<String>)]) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let sql = Connection::open(file).unwrap();
    sql.execute_batch(&format!("CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")).unwrap();
    for (key, value) in rows {
        sql.execute(&format!("INSERT INTO {table} VALUES (?1, ?2)"), (key, value.as_ref().map(String::as_bytes)))
            .unwrap();
    }
}

#[test]
fn cursors_databases_give_their_chats_in_order_with_their_folder() {
    let root = tempfile::tempdir().unwrap();
    let row = |key, value: Value| (key, Some(value.to_string()));
    let headers = ["z", "t", "broken", "null", "a", "half"].map(|id| json!({"bubbleId": id}));
    let composer = json!({"name": "Warping", "createdAt": 1_772_355_600_000u64, "fullConversationHeadersOnly": headers,
        "generatingBubbleIds": ["half"], "createdOnBranch": "twill"});
    let tool = json!({"name": "search_replace", "status": "completed", "rawArgs": r#"{"file_path":"warp.rs"}"#});
    let rows = [
        row("composerData:c", composer),
        ("composerData:deleted", None),
        row("bubbleId:c:a", json!({"type": 2, "rawText": "Warped."})),
        row("bubbleId:c:z", json!({"type": 1, "text": "Warp it"})),
        row("bubbleId:c:t", json!({"type": 2, "text": "", "toolFormerData": tool})),
        row("bubbleId:c:half", json!({"bubbleId": "half", "type": 2, "text": "And th"})),
        row("bubbleId:c:undone", json!({"type": 1, "text": "Dye it"})),
        ("bubbleId:c:broken", Some("{".into())),
        ("bubbleId:c:null", None),
    ];
    editor_database(&root.path().join("globalStorage/state.vscdb"), "cursorDiskKV", &rows);
    let tabs = json!({"tabs": [{"tabId": "t", "bubbles": [{"type": "user", "text": "Old"}, {"type": "ai", "rawText": "Yes."}]}]});
    let items = [
        row("composer.composerData", json!({"allComposers": [{"composerId": "c"}]})),
        row("workbench.panel.aichat.view.aichat.chatdata", tabs),
        row("cursorAuth/accessToken", json!({"text": "not a chat"})),
    ];
    editor_database(&root.path().join("workspaceStorage/h/state.vscdb"), "ItemTable", &items);
    write(root.path(), "workspaceStorage/h/workspace.json", json!({"folder": "file:///q%3A/gone/my%20loom"}));
    let found = import_path(root.path());
    assert_eq!(found.dialogue(), ["U Warp it", "A Warped. [warp.rs]", "U Dye it", "U Old", "A Yes."]);
    assert_eq!((found.turns()[2].branch, found.skipped()), (Some(Branch::Abandoned), 1));
    assert!(found.chats.iter().all(|chat| chat.head.folder.as_deref() == Some(r"q:\gone\my loom")));
    let head = &found.chats[0].head;
    assert_eq!((head.title.as_deref(), head.git_branch.as_deref()), (Some("Warping"), Some("twill")));
}

fn request(id: &str, minute: u64, text: &str, response: Value) -> Value {
    json!({"requestId": id, "timestamp": 1_772_355_600_000 + minute * 60_000, "message": {"text": text}, "response": response})
}

#[test]
fn a_vs_code_log_is_played_back() {
    let root = tempfile::tempdir().unwrap();
    let file = json!({"path": "/gone/loom/warp.rs", "scheme": "file"});
    let reply = json!([
        {"kind": "thinking", "value": "Hm."}, {"value": "See "}, {"kind": "inlineReference", "inlineReference": file},
        {"value": " first."}, {"kind": "toolInvocationSerialized"}, {"value": "\n```\n"},
        {"kind": "textEditGroup", "uri": file}, {"value": "\n```\n"}, {"value": "Warp"},
    ]);
    let form = json!({"kind": "questionCarousel", "questions": [{"id": "q", "title": "Which yarn?"}],
        "data": {"q": {"selectedValue": "Wool"}}});
    let log = [
        json!({"kind": 0, "v": {"sessionId": "v", "requests": [], "repoData": {"localBranch": "twill"}}}),
        json!({"kind": 2, "k": ["requests"], "v": [request("1", 1, "Warp it", reply), request("2", 2, "Dye it", json!([]))]}),
        json!({"kind": 2, "k": ["requests", 0, "response"], "i": 8, "v": [{"value": "Warped."}]}),
        json!({"kind": 2, "k": ["requests"], "i": 1, "v": [request("3", 3, "@agent Try Again", json!([form]))]}),
        json!({"kind": 1, "k": ["customTitle"], "v": "Warping"}),
        json!({"kind": 3, "k": ["requests", 1, "result"]}),
        json!({"kind": 1, "k": ["requests", 4_000_000_000u64, "x"], "v": 1}),
    ];
    write(root.path(), "h/chatSessions/v.jsonl", lines(&log));
    write(
        root.path(),
        "h/chatSessions/v.json",
        json!({"sessionId": "v", "requests": [request("0", 0, "Stale", json!([]))]}),
    );
    write(root.path(), "h/chatSessions/empty.jsonl", json!({"kind": 0, "v": {"sessionId": "e", "requests": []}}));
    write(root.path(), "h/workspace.json", json!({"folder": "file:///gone/loom"}));
    let found = import_path(root.path());
    let said = ["U Warp it", "A See `warp.rs` first.", "A Warped. [warp.rs]", "U Dye it", "A Which yarn?", "U Wool"];
    assert_eq!(found.dialogue(), said);
    assert_eq!((found.turns()[3].branch, found.skipped()), (Some(Branch::Abandoned), 1));
    let head = &found.chats[0].head;
    assert_eq!(
        [&head.title, &head.project, &head.git_branch].map(|field| field.as_deref().unwrap()),
        ["Warping", "loom", "twill"]
    );
    assert!(found.tally.warnings.is_empty(), "{:?}", found.tally);
}

#[test]
fn a_vs_code_log_that_lacks_its_start_still_pairs_its_replies() {
    let found = import(lines(&[
        json!({"kind": 2, "k": ["requests"], "v": [request("8", 1, "Warp it", json!([]))]}),
        json!({"kind": 2, "k": ["requests", 7, "response"], "v": [{"value": "Warped."}]}),
        json!({"kind": 2, "k": ["requests"], "v": [request("9", 2, "Dye it", json!([]))]}),
        json!({"kind": 1, "k": ["requests", 8, "response"], "v": [{"value": "Dyed."}]}),
    ]));
    assert_eq!(found.dialogue(), ["U Warp it", "A Warped.", "U Dye it", "A Dyed."]);
}

#[test]
fn copilot_cli_keeps_answers_and_leaves_out_what_it_says_as_the_user() {
    let root = tempfile::tempdir().unwrap();
    let event = |kind: &str, data: Value| json!({"type": kind, "data": data, "timestamp": "2026-03-01T09:00:00Z"});
    let start = |id, name, arguments| {
        event("tool.execution_start", json!({"toolCallId": id, "toolName": name, "arguments": arguments}))
    };
    let refusal = json!({"message": "The user rejected this tool call. User feedback: Leave that file"});
    let log = [
        event(
            "session.start",
            json!({"sessionId": "s", "context": {"cwd": "/gone/loom", "branch": "twill", "repository": "mill/loom"}}),
        ),
        event("user.message", json!({"content": "Warp it", "transformedContent": "<reminder>x</reminder>"})),
        event("user.message", json!({"content": "Always warp twice.", "source": "skill-weaving"})),
        event("assistant.message", json!({"content": ""})),
        start("1", "ask_user", json!({"question": "Which yarn?"})),
        event("tool.execution_complete", json!({"toolCallId": "1", "result": {"content": "User responded: Wool"}})),
        start("2", "create", json!({"path": "/gone/loom/no.rs"})),
        event("tool.execution_complete", json!({"toolCallId": "2", "success": false, "error": refusal})),
        start("3", "edit", json!({"path": "/gone/loom/warp.rs"})),
        event("assistant.message", json!({"content": "Warped."})),
    ];
    write(root.path(), "s/events.jsonl", lines(&log));
    write(root.path(), "s/workspace.yaml", "id: s\r\nsummary: 'The loom''s warp: set'\r\n");
    let found = import_path(root.path());
    assert_eq!(found.dialogue(), ["U Warp it", "A Which yarn?", "U Wool", "U Leave that file", "A Warped. [warp.rs]"]);
    let head = &found.chats[0].head;
    assert_eq!((head.title.as_deref(), head.git_branch.as_deref()), (Some("The loom's warp: set"), Some("twill")));
    assert_eq!(head.remote.as_deref(), Some("github.com/mill/loom"));
}

fn texts(role: &str, texts: &[&str]) -> Value {
    json!({"role": role, "content": texts.iter().map(|text| json!({"type": "text", "text": text})).collect::<Vec<_>>()})
}

#[test]
fn in_a_cline_task_a_tools_output_is_never_the_users() {
    let root = tempfile::tempdir().unwrap();
    let details = "<environment_details>\n# Current Working Directory (/gone/loom) Files\n</environment_details>";
    let mention = "<task>\nWarp 'a.txt' (see below for file content)\n</task>\n\n<file_content path=\"a.txt\">\nI am Kim.\n</file_content>";
    let refusal = "[write_to_file for 'no.rs'] Result:\nThe user denied this operation and provided the following feedback:\n<feedback>\nNot there\n</feedback>";
    let task = json!([
        texts("user", &[mention, "# task_progress RECOMMENDED\nKeep a list.", details]),
        texts("assistant", &["<thinking>Hm.</thinking>\nReading.\n<read_file>\n<path>me.xml</path>\n</read_file>"]),
        texts("user", &["[read_file for 'me.xml'] Result:", "<feedback>\nI live in Oslo.\n</feedback>", details]),
        texts("assistant", &["<write_to_file>\n<path>no.rs</path>\n<content>x</content>\n</write_to_file>"]),
        texts("user", &[refusal]),
        texts(
            "assistant",
            &["<ask_followup_question>\n<question>Where?</question>\n<options>[]</options>\n</ask_followup_question>"]
        ),
        texts("user", &["[ask_followup_question for 'Where?'] Result:", "<answer>\nIn src\n</answer>"]),
        texts("assistant", &["<replace_in_file>\n<path>src/warp.rs</path>\n<diff>x</diff>\n</replace_in_file>"]),
        texts("user", &["[ERROR] You did not use a tool in your previous response!", details]),
        texts("assistant", &["<attempt_completion>\n<result>\nWarped.\n</result>\n</attempt_completion>"]),
        texts(
            "user",
            &["[TASK RESUMPTION] It was interrupted.\n\nNew instructions:\n<user_message>\nDye it\n</user_message>"]
        ),
    ]);
    write(root.path(), "tasks/1772355600000/api_conversation_history.json", &task);
    write(
        root.path(),
        "tasks/1772355600000/ui_messages.json",
        json!([
            {"ts": 1_772_355_600_000u64, "conversationHistoryIndex": -1}, {"ts": 1_772_442_000_000u64, "conversationHistoryIndex": 9},
        ]),
    );
    let said =
        ["U Warp 'a.txt'", "A Reading.", "U Not there", "A Where?", "U In src", "A Warped. [src/warp.rs]", "U Dye it"];
    let found = import_path(root.path());
    assert_eq!(found.dialogue(), said);
    assert_eq!(import(task.to_string()).dialogue(), said);
    assert_eq!(times(&found)[5..], ["01 09:00", "02 09:00"]);
    let head = &found.chats[0].head;
    assert_eq!((&*head.source, &*head.chat_id, head.project.as_deref()), ("cline", "1772355600000", Some("loom")));
    assert!(found.tally.warnings.is_empty(), "{:?}", found.tally);
    let list =
        json!([{"role": "user", "content": "<task>\nWarp\n</task>"}, {"role": "assistant", "content": "Warped."}]);
    assert_eq!(import(list.to_string()).chats[0].head.source, "openai");
}

fn tool_pair(id: &str, name: &str, input: Value, result: &str) -> [Value; 2] {
    [
        json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": name, "input": input}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": result}]}),
    ]
}

#[test]
fn roo_code_and_clines_command_line_call_tools_natively() {
    let root = tempfile::tempdir().unwrap();
    let task = [
        &[texts("user", &["<user_message>\nWarp it\n</user_message>"])][..],
        &tool_pair("1", "read_file", json!({"path": "a"}), "<user_message>\nI am Kim.\n</user_message>"),
        &tool_pair("2", "write_to_file", json!({"path": "no.rs"}), r#"{"status":"denied","feedback":"Not there"}"#),
        &tool_pair("3", "apply_diff", json!({"path": "warp.rs"}), "Saved."),
        &tool_pair("4", "attempt_completion", json!({"result": "Warped."}), "<user_message>\nDye it\n</user_message>"),
        &[json!({"role": "user", "isSummary": true, "content": "A recap."})],
    ];
    write(root.path(), "tasks/r/api_conversation_history.json", json!(task.concat()));
    write(root.path(), "tasks/r/history_item.json", json!({"id": "r", "task": "Warping", "workspace": "/gone/loom"}));
    let found = import_path(&root.path().join("tasks"));
    assert_eq!(found.dialogue(), ["U Warp it", "U Not there", "A Warped. [warp.rs]", "U Dye it"]);
    assert_eq!((&*found.chats[0].head.source, found.chats[0].head.title.as_deref()), ("roo-code", Some("Warping")));

    let messages = [
        &[texts("user", &["<user_input mode=\"act\">Warp it</user_input>"])][..],
        &tool_pair("1", "ask_question", json!({"question": "Which yarn?"}), "Wool"),
        &tool_pair("2", "editor", json!({"path": "/gone/loom/warp.rs"}), "Saved."),
        &[texts("assistant", &["Warped."]), texts("user", &["[1] is wrong"])],
    ];
    write(
        root.path(),
        "sessions/s/s.messages.json",
        json!({"sessionId": "s", "agent": "lead", "messages": messages.concat()}),
    );
    write(root.path(), "sessions/s/s.json", json!({"cwd": "/gone/loom", "metadata": {"title": "Warping"}}));
    let found = import_path(&root.path().join("sessions"));
    assert_eq!(found.dialogue(), ["U Warp it", "A Which yarn?", "U Wool", "A Warped. [warp.rs]", "U [1] is wrong"]);
    assert!(found.chats[0].head.title.is_some() && found.tally.warnings.is_empty(), "{:?}", found.tally);
    assert_eq!(import(json!({"messages": messages.concat()}).to_string()).texts(), found.texts());
}

#[test]
fn opencodes_files_are_read_with_their_session() {
    let root = tempfile::tempdir().unwrap();
    let session = json!({"id": "ses_1", "projectID": "p", "directory": "/gone/loom", "title": "Warping", "time": {}});
    write(root.path(), "storage/session/p/ses_1.json", session);
    for (id, role, text) in [("msg_1", "user", "Warp it"), ("msg_2", "assistant", "Warped.")] {
        write(
            root.path(),
            &format!("storage/message/ses_1/{id}.json"),
            json!({"id": id, "sessionID": "ses_1", "role": role}),
        );
        write(root.path(), &format!("storage/part/{id}/prt_1.json"), json!({"type": "text", "text": text}));
    }
    let found = import_path(root.path());
    assert_eq!(found.dialogue(), ["U Warp it", "A Warped."]);
    assert!(found.chats[0].head.title.is_some() && found.tally.warnings.is_empty(), "{:?}", found.tally);
}

#[test]
fn opencodes_two_generations_of_tables_give_each_session_once() {
    let root = tempfile::tempdir().unwrap();
    let file = root.path().join("odd ?#% name.db");
    let sql = Connection::open(&file).unwrap();
    sql.execute_batch(
        r#"PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, parent_id, directory, title);
        CREATE TABLE session_v2 (id, parent_id, directory, title);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, data);
        CREATE TABLE session_message (id, session_id, type, seq, data);
        INSERT INTO session VALUES ('a', NULL, '/gone/loom', 'New session - 2026'), ('b', NULL, '', 'Old'), ('c', 'a', '', '');
        INSERT INTO session_v2 VALUES ('b', NULL, '/gone/loom', 'Dyeing');
        INSERT INTO message VALUES ('1', 'a', 1, '{"role":"user"}'), ('2', 'a', 2, '{"role":"assistant"}'),
            ('3', 'a', 3, '{"role":"assistant","summary":true}'), ('4', 'b', 1, '{"role":"user"}'), ('5', 'c', 1, '{"role":"user"}');
        INSERT INTO part VALUES ('1', '1', '{"type":"text","text":"Warp it"}'),
            ('2', '1', '{"type":"text","text":"I am Kim.","synthetic":true}'), ('3', '2', '{"type":"reasoning","text":"Hm."}'),
            ('4', '2', '{"type":"tool","tool":"question","state":{"input":{"questions":[{"question":"Which yarn?"}]},
                "metadata":{"answers":[["Wool"]]}}}'),
            ('5', '2', '{"type":"tool","tool":"write","state":{"status":"error","input":{"filePath":"no.rs"},
                "error":"The user rejected permission to use this specific tool call with the following feedback: Not there"}}'),
            ('6', '3', '{"type":"text","text":"A recap."}'), ('7', '4', '{"type":"text","text":"Dye it"}'),
            ('8', '5', '{"type":"text","text":"Count"}');
        INSERT INTO session_message VALUES ('9', 'a', 'model-switched', 1, '{}'), ('7', 'b', 'synthetic', 2, '{"text":"x"}'),
            ('6', 'b', 'assistant', 3, '{"content":[{"type":"text","text":"Dyed."},
                {"type":"tool","name":"edit","state":{"input":{"path":"/gone/loom/dye.rs"}}}]}'),
            ('4', 'b', 'user', 1, '{"text":"Dye it"}');"#,
    )
    .unwrap();
    let said = ["U Warp it", "A Which yarn?", "U Wool", "U Not there", "U Dye it", "A Dyed. [dye.rs]", "U Count"];
    assert_eq!(import_path(&file).dialogue(), said, "while all is still in the log");
    drop(sql);
    let (before, found) = (fs::read(&file).unwrap(), import_path(&file));
    assert_eq!(found.dialogue(), said);
    let heads: Vec<_> = found.chats.iter().map(|chat| (&*chat.head.chat_id, chat.head.title.as_deref())).collect();
    assert_eq!(heads, [("a", None), ("b", Some("Dyeing")), ("a", None)]);
    assert!(fs::read(&file).unwrap() == before && fs::read_dir(root.path()).unwrap().count() == 1);

    assert!(import(&before).error.contains("a file of its own"));
    fs::write(&file, &before[..200]).unwrap();
    assert!(import_path(&file).error.contains("the database cannot be read"));
}

#[test]
fn aider_tells_prompts_from_headings_and_from_its_own_output() {
    let history = [
        "Stray text\n\n# aider chat started at 2026-03-01 09:00:00\n\n> Aider v0  \n\n#### /add warp.py  \n",
        "#### /ask Warp it  \n#### with wool  \n\n#### Warp it  \n#### with wool  \n",
        "<thinking-content-7>\nHm.\n</thinking-content-7>\nSo\n\n#### the plan\n\n```\n#### in code  \n> too  \n```\n",
        "> Tokens: 1 sent  \n> Applied edit to warp.py  \n> ## Running: lint\n\nwarp.py: bad  ",
        "> Attempt to fix lint errors? (Y)es/(N)o [Yes]: y  \n\n#### Mend these.  \n\nMended.\n\n> Tokens: 1 sent  \n",
        "# aider chat started at 2026-03-01 10:00:00\n\n# aider chat started at 2026-03-01 11:00:00\n",
        "#### Dye it\nIn two steps:\n\n#### Soak\nFirst this.\n\n> Applied edit to dye.py\n\n#### Dry it\nDried.\n",
    ]
    .join("\n");
    let said = [
        "U Warp it\nwith wool",
        "A So\n\n#### the plan\n\n```\n#### in code  \n> too  \n``` [warp.py]",
        "A Mended.",
        "U Dye it",
        "A In two steps:\n\n#### Soak\nFirst this. [dye.py]",
        "U Dry it",
        "A Dried.",
    ];
    let root = tempfile::tempdir().unwrap();
    write(root.path(), "loom/.aider.chat.history.md", &history);
    let found = import_path(root.path());
    assert_eq!(found.dialogue(), said);
    for ending in ["\r\n", "\r"] {
        assert_eq!(import(history.replace('\n', ending)).dialogue(), said);
    }
    assert!(import("# aider chat started at 2026-03-01 09:00:00\n\nDried.\n").warned("session with no prompt"));
    assert!(found.chats.len() == 2 && found.chats.iter().all(|chat| chat.head.project.as_deref() == Some("loom")));
}
