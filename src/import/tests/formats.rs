//! What each format keeps and hides.

use super::*;
use crate::types::{Branch, ChatMode, Kind, Message, Role};

pub(super) fn branching_chat() -> Value {
    json!({
        "conversation_id": "c", "current_node": "d", "gizmo_id": "g-p-1", "is_do_not_remember": true,
        "update_time": 1_700_001_000.5,
        "mapping": {
            "a": node("b", "assistant", 9, "retry"),
            "b": node("z", "user", 1, "question"),
            "c": node("b", "system", 2, "hidden"),
            "d": node("c", "assistant", 0, "answer"),
            "z": {"message": null},
        },
    })
}

#[test]
fn chatgpt_follows_links_and_labels_branches() {
    let found = import(branching_chat().to_string());
    let turns = found.turns();
    let shape: Vec<_> = turns.iter().map(|turn| (&*turn.text, turn.parent_id.as_deref(), turn.branch)).collect();
    let abandoned = Some(Branch::Abandoned);
    assert_eq!(shape, [("question", None, None), ("retry", Some("b"), abandoned), ("answer", Some("b"), None)]);
    let head = &found.chats[0].head;
    assert_eq!((head.project.as_deref(), head.mode), (Some("g-p-1"), Some(ChatMode::NoMemory)));
    assert_eq!(head.url.as_deref(), Some("https://chatgpt.com/c/c"));
    assert_eq!(head.as_of.unwrap().as_millisecond(), 1_700_001_000_500);

    let mut dangling = branching_chat();
    dangling["current_node"] = json!("gone");
    assert_eq!(import(dangling.to_string()).texts(), ["question", "answer", "retry"]);
}

#[test]
fn cycles_gaps_and_long_chains_lose_nothing() {
    let cycle = json!({"a": node("b", "user", 1, "one"), "b": node("a", "assistant", 2, "two")});
    let gap = json!({"b": node("x", "assistant", 2, "two"), "a": node("y", "user", 1, "one")});
    for mapping in [cycle, gap] {
        let found = import(json!({"mapping": mapping}).to_string());
        assert_eq!(found.texts(), ["one", "two"]);
        assert!(found.turns().iter().all(|turn| turn.branch.is_none()));
    }
    let chain: serde_json::Map<_, _> =
        (1..=20_000).map(|at| (at.to_string(), node(&(at - 1).to_string(), "user", at, "on"))).collect();
    assert_eq!(import(json!({"mapping": chain}).to_string()).turns().len(), 20_000);
}

#[test]
fn chatgpt_tells_chat_text_from_the_rest() {
    let call = |recipient: &str, minute, text: &str| {
        let mut call = node("a", "assistant", minute, text);
        call["message"]["recipient"] = json!(recipient);
        call
    };
    let typed = |content: Value| json!({"parent": "a", "message": {"author": {"role": "user"}, "content": content}});
    let parts = json!([{"content_type": "audio_transcription", "text": "spoken"}, {"content_type": "x_asset_pointer"}]);
    let chat = json!({"id": "c", "mapping": {
        "a": node("", "user", 1, "typed"),
        "b": call("bio", 2, "a memory"),
        "c": call("python", 3, "1 + 1"),
        "d": call("canmore.create_textdoc", 4, r#"{"name":"n","content":"a canvas"}"#),
        "e": typed(json!({"content_type": "multimodal_text", "parts": parts})),
        "f": typed(json!({"content_type": "user_editable_context", "user_profile": "a baker"})),
        "g": typed(json!({"content_type": "hologram", "text": "new"})),
    }});
    let found = import(chat.to_string());
    assert_eq!(found.texts(), ["typed", "spoken", "a canvas"]);
    assert_eq!(found.turns()[1].time, found.turns()[0].time);
    assert_eq!((&*found.turns()[2].message_id, found.turns()[2].kind), ("d:document:0", Some(Kind::Document)));
    assert!(found.warned("unknown content type \"hologram\"") && found.skipped() == 0);
    assert_eq!(import_with_tools(chat.to_string()).texts(), ["typed", "spoken", "1 + 1", "a canvas"]);
}

#[test]
fn chatgpt_markers_leave_the_sentence() {
    let text = "Try \u{E200}entity\u{E202}[\"food\",\"rye\"]\u{E201} flour \u{E200}cite\u{E202}turn0search1\u{E201}. \
                \u{E203}Sift\u{E204} it【3†source】 【注】 \u{E200}cite\u{E202}turn0";
    let found = import(json!({"mapping": {"a": node("", "assistant", 1, text)}}).to_string());
    assert_eq!(found.texts(), ["Try rye flour. Sift it 【注】"]);
}

pub(super) fn claude_chat() -> Value {
    let blocks = json!([
        {"type": "thinking", "thinking": "musing"},
        {"type": "text", "text": "first"},
        {"type": "tool_use", "name": "create_file", "input": {"file_text": "a file"}},
        {"type": "tool_result", "content": [{"type": "text", "text": "done"}]},
        {"type": "text", "text": "second"},
    ]);
    let old = "<antThinking>musing</antThinking>\n\nHere.\n\n<antArtifact title=\"t\">\na poem\n</antArtifact>";
    json!({"uuid": "c", "name": "", "created_at": "2025-01-02T03:04:05Z", "chat_messages": [
        {"uuid": "a", "sender": "human", "text": "", "attachments": [{"extracted_content": "a paste"}]},
        {"uuid": "b", "parent_message_uuid": "a", "sender": "assistant", "text": old},
        {"uuid": "c", "parent_message_uuid": "a", "sender": "assistant", "text": "musing first", "content": blocks},
    ]})
}

#[test]
fn claude_keeps_blocks_pastes_and_documents() {
    let found = import(claude_chat().to_string());
    assert_eq!(found.texts(), ["a paste", "Here.", "a poem", "first\n\nsecond", "a file"]);
    let turns = found.turns();
    let ids: Vec<_> = turns.iter().map(|turn| (&*turn.message_id, turn.branch.is_some())).collect();
    let expected =
        [("a:attachment:0", false), ("b", true), ("b:document:inline-0", true), ("c", false), ("c:document:2", false)];
    assert_eq!(ids, expected);
    assert!(turns.iter().all(|turn| turn.time.is_some()) && found.chats[0].head.title.is_none());
    assert_eq!(import_with_tools(claude_chat().to_string()).turns()[5].role, Role::Tool);
}

#[test]
fn a_blank_export_warns() {
    let found = import(r#"[{"uuid":"c","chat_messages":[]}]"#);
    assert!(found.error.is_empty() && found.skipped() == 0 && found.warned("0 messages"));
}

#[test]
fn recalled_text_is_not_stored_again() {
    assert_eq!(import(chatgpt("a", "<ibid-recall>old</ibid-recall>\nnew").to_string()).texts(), ["new"]);
}

#[test]
fn derived_ids_hold_as_a_chat_grows() {
    let said = json!({"sender": "human", "text": "again"});
    let short = import(json!({"chat_messages": [said]}).to_string());
    let long = import(json!({"name": "Renamed", "chat_messages": [said, said]}).to_string());
    assert_eq!(short.chats[0].head.chat_id, long.chats[0].head.chat_id);
    assert_eq!(short.turns()[0], long.turns()[0]);
    assert_ne!(long.turns()[0].message_id, long.turns()[1].message_id);

    let native = import("{\"chat_id\":1,\"role\":\"USER\",\"text\":\"again\"}\n".repeat(2));
    let expected = ["0", "1"].map(|place| crate::types::derived_id(&[place, "user", "", "again"]));
    assert_eq!(native.turns().iter().map(|turn| &*turn.message_id).collect::<Vec<_>>(), expected);
}

#[test]
fn native_reads_every_field() {
    let full = json!({
        "chat_id": "c", "message_id": "m", "role": "tool", "text": " as <ibid-recall>is</ibid-recall>\r\n",
        "time": "1970-01-01T00:00:00.000000001Z", "speaker": "s", "title": "t", "project": "p", "source": "x", "seq": 0,
        "parent_id": "l", "branch": "subagent", "kind": "document", "mode": "no-memory", "revision": 2, "url": "u",
        "folder": "f", "forked_from": "k", "masked": true,
    });
    let message: Message = serde_json::from_value(full.clone()).unwrap();
    assert_eq!(import(full.to_string()).chats, [Transcript::from(message)]);
}

#[test]
fn native_groups_lines_in_bounded_pieces() {
    let other =
        "{\"chat_id\":2,\"role\":\"user\",\"text\":\"x\"}\n{\"chat_id\":2,\"role\":\"system\",\"text\":\"x\"}\n";
    let found = import((0..1001).map(|id| line(id, "x")).collect::<String>() + other + &line(1001, "x"));
    assert_eq!(found.chats.iter().map(|chat| chat.turns.len()).collect::<Vec<_>>(), [1000, 1, 1, 1]);
    assert_eq!(found.skipped(), 1);
}

#[test]
fn times_have_many_spellings() {
    let read = |time: &Value| {
        let found = import(json!({"chat_id": 1, "role": "user", "text": "x", "time": time}).to_string());
        found.turns()[0].time.map(|time| time.to_string())
    };
    let same = json!([
        1_709_301_600,
        1_709_301_600_000_u64,
        "1709301600.0",
        "2024-03-01T23:00:00+09:00",
        "2024-03-01 14:00",
        "2024-03-01 14:00:00 UTC",
        "2024-03-01 15:00:00 +0100",
        "2024/03/01 14:00:00",
        "March 1, 2024 at 2:00 PM",
        "Fri, 01 Mar 2024 14:00:00 GMT",
    ]);
    for time in same.as_array().unwrap() {
        assert_eq!(read(time).as_deref(), Some("2024-03-01T14:00:00Z"), "{time}");
    }
    for time in [json!(0), json!(-1e300), json!("03/01/2024"), json!("soon")] {
        assert_eq!(read(&time), None, "{time}");
    }
}
