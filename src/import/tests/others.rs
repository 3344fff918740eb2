//! Gemini Takeout, Open WebUI, lists of messages and plain transcripts.

use super::*;
use crate::types::{Branch, Role};

pub(super) fn takeout() -> String {
    let record = |time: &str, title: &str, html: &[&str]| {
        let replies: Vec<_> = html.iter().map(|html| json!({"html": html})).collect();
        json!({"header": "Gemini Apps", "title": title, "time": format!("2026-03-01T{time}:00Z"), "safeHtmlItem": replies})
    };
    let mut linked = record("09:05", "Prompted Linked", &[]);
    linked["details"] = json!([{"url": "https://gemini.google.com/app/ab12"}]);
    json!([
        {"header": "gemini.google.com", "products": ["Chrome"], "title": "Visited", "time": "2026-03-01T13:00:00Z"},
        record("12:00", "Kysyit: Myöhemmin", &[]),
        record("09:11", "Gave feedback: Good response", &[]),
        record("09:10", "Prompted And rye?", &["Denser.", "Heavier."]),
        linked,
        record("09:00", "Prompted Why flat?", &["<p>Too <b>w</b>et &amp; cold</p><script>a<b</script><ul><li><p>Wait</p></ul>"]),
    ])
    .to_string()
}

#[test]
fn takeout_groups_by_link_or_by_pause() {
    let found = import(takeout());
    let mut chats: Vec<Vec<&str>> = found.chats.iter().map(|c| c.turns.iter().map(|t| &*t.text).collect()).collect();
    chats.sort();
    let morning = vec!["Why flat?", "Too wet & cold\n\n- Wait", "And rye?", "Denser.", "Heavier."];
    assert_eq!(chats, [vec!["Kysyit: Myöhemmin"], vec!["Linked"], morning]);
    assert!(found.chats[0].head.chat_id == "ab12" && found.chats[1].head.chat_id.starts_with("inferred-"));
    assert!(import("<html><style>.mdl-grid{}</style>").error.contains("JSON"));
}

#[test]
fn html_keeps_code_and_tables_readable() {
    let html = "<pre>if a &lt; b:\n    go()</pre><table><tr><td>1</td><td>2</td></tr><tr><td>3 < 4</td></tr></table>";
    assert_eq!(html::to_text(html), "if a < b:\n    go()\n\n1 | 2\n3 < 4");
}

pub(super) fn open_webui() -> String {
    let reply =
        "<details type=\"reasoning\">\nhm\n</details>\n<details type=\"tool_calls\" name=\"scale\"></details>\nNew.";
    let output =
        json!([{"type": "reasoning"}, {"type": "message", "content": [{"type": "output_text", "text": "More."}]}]);
    json!([{"id": "w", "chat": {"timestamp": 1_700_000_000_000_u64, "history": {"currentId": "d", "messages": {
        "a": {"role": "user", "content": "First try"},
        "b": {"role": "user", "content": "Second try"},
        "c": {"role": "assistant", "parentId": "b", "content": reply},
        "d": {"role": "assistant", "parentId": "c", "content": "", "output": output},
    }}}}])
    .to_string()
}

#[test]
fn open_webui_follows_the_current_leaf() {
    let found = import(open_webui());
    assert_eq!(found.texts(), ["First try", "Second try", "New.", "More."]);
    assert_eq!((found.turns()[0].branch, found.turns()[1].branch), (Some(Branch::Abandoned), None));
    assert!(import_with_tools(open_webui()).texts().contains(&"scale"));
}

pub(super) fn messages(reply: &str) -> Vec<Value> {
    vec![
        json!({"role": "system", "content": "rules"}),
        json!({"role": "user", "content": [{"type": "text", "text": "How long to proof?"}, {"type": "image_url"}]}),
        json!({"role": "assistant", "content": null, "tool_calls": [{"function": {"name": "clock", "arguments": "{}"}}]}),
        json!({"role": "tool", "content": "noon"}),
        json!({"role": "assistant", "content": format!("<think>hm</think>\n{reply}")}),
    ]
}

#[test]
fn every_layout_of_openai_messages_gives_the_same_chats() {
    let (one, two) = (json!(messages("An hour.")), json!(messages("Two hours.")));
    let wrapped = [json!({"messages": one}), json!({"messages": two})];
    let found = import(lines(&wrapped));
    assert_eq!(found.texts(), ["How long to proof?", "An hour.", "How long to proof?", "Two hours."]);
    assert_ne!(found.chats[0].head.chat_id, found.chats[1].head.chat_id);
    for layout in [json!(wrapped).to_string(), json!([one, two]).to_string(), format!("{one}\n{two}\n")] {
        assert_eq!(import(layout).chats, found.chats);
    }
    let edited = format!("{},}}\n{}", wrapped[0].to_string().trim_end_matches('}'), wrapped[1]);
    for retyped in [edited, format!("```json\n{:#}\n```\n", json!(wrapped))] {
        assert_eq!(import(retyped).chats, found.chats);
    }
    let grown = import(lines(&messages("An hour.")) + &lines(&messages("Or less.")));
    assert_eq!((&grown.chats[0].head, &grown.chats[0].turns[..2]), (&found.chats[0].head, &found.chats[0].turns[..]));
    assert_eq!(import_with_tools(one.to_string()).texts()[1..3], ["clock {}", "noon"]);
}

#[test]
fn sharegpt_keeps_chats_with_one_id_apart() {
    let chat = json!({"id": "x", "system": "rules", "conversations": [
        {"from": "human", "value": "<p>mine</p>"}, {"from": "observation", "value": "tool"},
        {"from": "gpt", "value": "<div class=\"markdown\"><p>Yours &amp; mine</p></div>"},
    ]});
    let found = import(lines(&[chat.clone(), chat]));
    assert_eq!(found.texts()[..2], ["<p>mine</p>", "Yours & mine"]);
    assert_eq!(found.chats.iter().map(|chat| &*chat.head.chat_id).collect::<Vec<_>>(), ["x", "x~2"]);
}

#[test]
fn transcripts_may_label_their_turns_in_many_ways() {
    let labels = [
        ("User: ", "Assistant: "),
        ("USER : ", "ai:"),
        ("**You:** ", "**Claude**: "),
        ("## User\n\n", "## 🤖 GPT-4o\n\n"),
        ("You said:\n", "ChatGPT said:\n"),
        ("나의 말:\n", "ChatGPT의 말:\n"),
        ("사용자: ", "어시스턴트: "),
        ("用户：", "助手："),
        ("Q: ", "A: "),
        ("\x1B[32mUser:\x1B[0m ", "\0Assistant: "),
        ("[2026-03-01 09:00] User: ", "Assistant (09:01): "),
    ];
    let reply = "**Like** this:\n```\nUser: root\n```";
    for (user, assistant) in labels {
        for above in ["", "# Bread\n\nSystem: be brief\n\n"] {
            let found =
                import(format!("{above}{user}How?\nSystem: Debian\n\n---\n{assistant}{reply}\n").replace('\n', "\r\n"));
            assert_eq!(found.texts(), ["How?\nSystem: Debian", reply], "{user} {}", found.error);
            assert_eq!(found.turns()[1].role, Role::Assistant);
            assert_eq!(found.chats[0].head.title.is_some(), !above.is_empty());
        }
    }
}

#[test]
fn a_transcript_takes_its_date_from_above() {
    let found = import("Bread\nDate: March 1, 2026\nModel: large\n\nUser (09:30): Why?\nAssistant: Yeast.");
    assert_eq!(found.texts(), ["Why?", "Yeast."]);
    assert_eq!(found.turns()[1].time.unwrap().to_string(), "2026-03-01T09:30:00Z");
}

#[test]
fn notes_and_memories_are_not_transcripts() {
    assert!(import("User: root\nPassword: none").error.contains("unknown format"));
    for name in ["MEMORY.md", "project/memory/tone.md"] {
        let mut text = &b"User: Why?\nAssistant: Yeast."[..];
        let found = Imported::by(|sink, tally| read_stream(name, &mut text, &ReadOptions::default(), sink, tally));
        assert!(found.chats.is_empty());
    }
}
