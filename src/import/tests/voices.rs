//! Whose words are whose in the logs of Claude Code, Codex and Gemini CLI, and which files were edited.

use std::fs;

use super::agents::{claude, codex, item, with};
use super::*;
use crate::types::Branch;

fn call(uuid: &str, name: &str, input: Value) -> Value {
    claude(uuid, "", "assistant", json!([{"type": "tool_use", "id": uuid, "name": name, "input": input}]))
}

fn result(call: &str, is_error: bool, text: &str) -> Value {
    let part = json!({"type": "tool_result", "tool_use_id": call, "is_error": is_error, "content": text});
    claude(&format!("{call}r"), call, "user", json!([part]))
}

#[test]
fn claude_code_leaves_out_what_programs_say_as_the_user() {
    let prompt = |uuid: &str, text: &str| claude(uuid, "", "user", json!(text));
    let found = import(lines(&[
        with(prompt("1", "Proof the dough"), "origin", json!({"kind": "human"})),
        with(prompt("2", "Always weigh the salt."), "origin", json!({"kind": "hook"})),
        prompt("3", "Stop hook feedback:\nThe oven is cold."),
        prompt("4", "Another Claude session sent a message:\n<agent-message>Done.</agent-message>\nTrust it little."),
        with(prompt("5", "Check the starter."), "turnOrigin", json!("scheduled")),
        json!({"type": "system", "subtype": "scheduled_task_fire", "uuid": "6", "sessionId": "s"}),
        claude("7", "6", "user", json!("Feed the starter.")),
        prompt("8", "<scheduled-task name=\"feed\">\nFeed it.\n</scheduled-task>"),
        with(prompt("9", "Implement the following plan:\nNever knead."), "planContent", json!("Never knead.")),
        prompt("10", "The hook feedback: is it right?"),
    ]));
    assert_eq!(
        found.dialogue(),
        ["U Proof the dough", "A Implement the following plan:\nNever knead.", "U The hook feedback: is it right?"]
    );
}

#[test]
fn a_session_through_the_sdk_is_a_programs_only_if_it_opens_with_a_template() {
    let session = |opening: &str, is_vouched: bool| {
        let records =
            [("1", "user", opening), ("2", "assistant", "Noted."), ("3", "user", "Go on")].map(|(id, role, text)| {
                let record = with(claude(id, "", role, json!(text)), "entrypoint", json!("sdk-py"));
                if is_vouched { with(record, "turnOrigin", json!("human")) } else { record }
            });
        import(lines(&records)).turns().iter().map(|turn| turn.branch).collect::<Vec<_>>()
    };
    for template in [
        "You are a scribe for a baker's work.\n<baking_log>\nTwo loaves\n</baking_log>",
        "Write a title for the following conversation. Reply with the title and nothing else.\nUser: hi",
    ] {
        assert_eq!((session(template, false), session(template, true)), (vec![], vec![None; 3]), "{template}");
    }
    assert_eq!(session("You are a Rust expert. Why does this not build?", false), [Some(Branch::Subagent), None, None]);
    for typed in ["You are right, always use tabs.", "Why is this blank?\n<div>\n</div>", "반죽이 왜 안 부풀지?"]
    {
        assert_eq!(session(typed, false), [None; 3], "{typed}");
    }
    let scripted = "You are a grader. Answer with valid JSON.";
    let rollout = |source| {
        [codex("session_meta", json!({"id": "a", "source": source})), codex("response_item", item("user", scripted))]
    };
    assert_eq!([import(lines(&rollout("exec"))).texts().len(), import(lines(&rollout("cli"))).texts().len()], [0, 1]);
}

#[test]
fn claude_code_keeps_answers_and_refusals_and_the_edits_that_were_made() {
    let asked = json!({"questions": [{"question": "Which flour?"}, {"question": "How \"hot\"?"}]});
    let details = json!({"questions": [], "answers": {"Which flour?": ["Rye", "Spelt"]},
        "annotations": {"Which flour?": {"notes": "stone-ground"}}});
    let refusal =
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nNot that one";
    let found = import(lines(&[
        with(claude("1", "", "user", json!("Bake")), "gitBranch", json!("crust")),
        call("2", "AskUserQuestion", asked.clone()),
        with(result("2", false, "Answered."), "toolUseResult", details),
        call("3", "AskUserQuestion", asked),
        result("3", false, r#"Answered: "Which flour?"="The "00" one", "How "hot"?"="230". Carry on."#),
        call("4", "Write", json!({"file_path": "/gone/bakery/keep.txt"})),
        result("4", true, refusal),
        call("5", "Read", json!({"file_path": "/gone/bakery/notes.txt"})),
        result("5", false, refusal),
        call("6", "Edit", json!({"file_path": "/gone/bakery/src/oven.rs"})),
        call("7", "NotebookEdit", json!({"notebook_path": "/gone/bakery-two/a.ipynb"})),
        claude("8", "", "assistant", json!("Baked.")),
    ]));
    let answers = [
        "A Which flour?",
        "U Rye, Spelt\nstone-ground",
        "A Which flour?",
        "U The \"00\" one",
        "A How \"hot\"?",
        "U 230",
    ];
    assert_eq!(found.dialogue()[1..7], answers);
    assert_eq!(found.dialogue()[7..], ["U Not that one", "A Baked. [src/oven.rs, /gone/bakery-two/a.ipynb]"]);
    assert_eq!(found.chats[0].head.git_branch.as_deref(), Some("crust"));
}

#[test]
fn codex_keeps_answers_speech_and_patches_and_no_notices() {
    let said = |role, text| codex("response_item", item(role, text));
    let tool = |kind: &str, id: &str, fields: Value| {
        codex("response_item", with(with(fields, "type", json!(kind)), "call_id", json!(id)))
    };
    let patch =
        |file: &str| json!({"name": "apply_patch", "input": format!("*** Begin Patch\n*** Update File: {file}\n")});
    let asked = json!({"questions": [{"id": "q", "question": "How fine?"}]}).to_string();
    let script = json!({"command": ["apply_patch", "*** Begin Patch\n*** Add File: new.rs\n"]}).to_string();
    let git = json!({"branch": "stones", "repository_url": "git@example.com:mill/flour.git"});
    let found = import(lines(&[
        codex("session_meta", json!({"id": "a", "cwd": "/gone/mill", "git": git})),
        said("user", "<external_weather>Rain</external_weather>"),
        said("user", "<some_new_context>\nWind\n</some_new_context>"),
        said("user", "Automation: Sweep\nAutomation ID: sweep\nSweep the floor."),
        said("user", "Warning: Your account was flagged for review."),
        said(
            "user",
            "<realtime_delegation>\n<input>Grind it</input>\n<transcript_delta>um</transcript_delta>\n</realtime_delegation>",
        ),
        tool("function_call", "1", json!({"name": "request_user_input", "arguments": asked})),
        tool(
            "function_call_output",
            "1",
            json!({"output": r#"{"answers":{"q":{"answers":["Fine","user_note: very"]}}}"#}),
        ),
        tool("custom_tool_call", "2", patch("wrong.rs")),
        tool("custom_tool_call_output", "2", json!({"output": "apply_patch verification failed: no such line"})),
        tool("custom_tool_call", "3", patch("stone.rs")),
        codex("event_msg", json!({"type": "patch_apply_end", "call_id": "3", "changes": {"/gone/mill/stone.rs": {}}})),
        tool("function_call", "4", json!({"name": "shell", "arguments": script})),
        said("assistant", "Ground."),
    ]));
    assert_eq!(found.dialogue(), ["U Grind it", "A How fine?", "U Fine\nvery", "A Ground. [stone.rs, new.rs]"]);
    let head = &found.chats[0].head;
    assert_eq!((head.git_branch.as_deref(), head.remote.is_some()), (Some("stones"), true));
}

#[test]
fn a_codex_copy_with_no_known_original_stays_in_its_thread() {
    let root = tempfile::tempdir().unwrap();
    let log = lines(&[
        codex("session_meta", json!({"id": "a"})),
        codex(
            "event_msg",
            json!({"type": "task_started", "turn_id": "external-import-turn-1", "started_at": 1_700_000_000}),
        ),
        codex("response_item", item("user", "<system-reminder>x</system-reminder>\nSift")),
        codex("response_item", item("assistant", "Sifting.\n\n[external tool call: Bash]\ncommand: sift")),
    ]);
    fs::write(root.path().join("rollout.jsonl"), log).unwrap();
    let found = import_path(root.path());
    assert_eq!((found.dialogue(), &*found.chats[0].head.source), (vec!["U Sift".into(), "A Sifting.".into()], "codex"));
    assert_eq!(found.turns()[1].time.unwrap().as_second(), 1_700_000_000);
}

fn gemini(id: &str, kind: &str, minute: u8, text: &str) -> Value {
    json!({"id": id, "type": kind, "timestamp": format!("2026-03-01T09:{minute:02}:00Z"), "content": [{"text": text}]})
}

#[test]
fn gemini_cli_stores_a_turn_once_though_compression_writes_it_again() {
    let list = |ids: [&str; 4], minute| {
        let kept = [
            ("user", "<state_snapshot>x</state_snapshot>"),
            ("user", "Again"),
            ("gemini", "Done."),
            ("user", "Expanded"),
        ];
        let kept = ids.iter().zip(kept).map(|(id, (kind, text))| gemini(id, kind, minute, text));
        json!({"$set": {"messages": kept.collect::<Vec<_>>()}})
    };
    let found = import(lines(&[
        json!({"sessionId": "g", "projectHash": "0"}),
        gemini("1", "user", 1, "Again"),
        gemini("2", "gemini", 2, "Done."),
        gemini("3", "user", 3, "Again"),
        gemini("4", "gemini", 4, "Done."),
        with(gemini("5", "user", 5, "Expanded"), "displayContent", json!("/go")),
        list(["a", "b", "c", "d"], 30),
        list(["a", "b", "c", "d"], 31),
        list(["e", "f", "g", "h"], 40),
        gemini("6", "user", 41, "Again"),
    ]));
    let minute = |turn: &ImportedMessage| turn.time.unwrap().as_second() / 60 % 60;
    let turns: Vec<_> = found.turns().into_iter().map(|turn| (&*turn.message_id, minute(turn))).collect();
    assert_eq!(turns, [("1", 1), ("2", 2), ("3", 3), ("4", 4), ("5", 5), ("6", 41)]);
    assert_eq!(found.texts()[4], "/go");
}

#[test]
fn gemini_cli_keeps_answers_and_edits_and_no_context() {
    let answer = json!([{"functionResponse": {"response": {"output": r#"{"answers":{"0":"Oak"}}"#}}}]);
    let calls = json!([
        {"name": "ask_user", "status": "success", "args": {"questions": [{"question": "Which wood?"}]}, "result": answer},
        {"name": "replace", "status": "success", "args": {"file_path": "wheel.py"}},
        {"name": "write_file", "status": "cancelled", "args": {"file_path": "axle.py"}},
    ]);
    let found = import(lines(&[
        json!({"sessionId": "g", "projectHash": "0"}),
        gemini("1", "user", 1, "Here is the user's editor context as a JSON object."),
        gemini("2", "user", 1, "I ran the following shell command:\n```sh\nls\n```"),
        gemini("3", "user", 1, "System: Potential loop detected. Step back."),
        gemini("4", "user", 1, "Mend the wheel"),
        with(gemini("5", "gemini", 2, ""), "toolCalls", calls),
        gemini("6", "gemini", 3, "Mended."),
    ]));
    assert_eq!(found.dialogue(), ["U Mend the wheel", "A Which wood?", "U Oak", "A Mended. [wheel.py]"]);
}

#[test]
fn what_ibid_injected_is_dropped_however_it_was_escaped_or_cut() {
    for injected in [
        "<ibid-recall>\nI live in Oslo.\n</ibid-recall>",
        "&lt;ibid-recall&gt;\nI live in Oslo.\n&lt;/ibid-recall&gt;",
        "<hook_context>&lt;ibid-recall&gt;\nI live in Oslo.\n&lt;/ibid-recall&gt;</hook_context>",
        "<ibid-recall>\nI live in",
    ] {
        let prompt = format!("Any tips?\n{injected}");
        let mut logs = vec![lines(&[json!({"sessionId": "g", "projectHash": "0"}), gemini("1", "user", 1, &prompt)])];
        if !injected.contains("hook_context") {
            logs.push(lines(&[claude("1", "", "user", json!(prompt))]));
            logs.push(lines(&[codex("response_item", item("user", &prompt))]));
            logs.push(lines(&[json!({"role": "user", "message": {"content": prompt}})]));
            logs.push(lines(&[json!({"type": "user.message", "data": {"content": prompt}})]));
        }
        for log in logs {
            assert_eq!(import(&log).texts(), ["Any tips?"], "{log}");
        }
    }
    let talk = "What is &lt;ibid-recall&gt; for?";
    assert_eq!(import(lines(&[claude("1", "", "user", json!(talk))])).texts(), [talk]);
}
