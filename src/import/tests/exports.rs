//! The exports of DeepSeek, Grok, AI Studio and LM Studio, and ChatGPT's Deep Research reports.

use std::fs;

use super::files::zipped;
use super::*;
use crate::types::{Branch, ChatMode, Kind};

impl Imported {
    fn abandoned(&self) -> Vec<&str> {
        let turns = self.turns().into_iter().filter(|turn| turn.branch == Some(Branch::Abandoned));
        turns.map(|turn| turn.text.as_str()).collect()
    }

    pub(super) fn times(&self) -> Vec<String> {
        self.turns().iter().map(|turn| turn.time.map(|time| time.to_string()).unwrap_or_default()).collect()
    }

    fn ids(&self) -> Vec<&str> {
        self.turns().iter().map(|turn| turn.message_id.as_str()).collect()
    }
}

/// Each message's id, parent, role, time and fragments.
fn deepseek_messages() -> Vec<Value> {
    let said = |id: u32, parent: Option<u32>, fragments: &[(&str, &str)]| {
        let role = if fragments[0].0 == "REQUEST" { "USER" } else { "ASSISTANT" };
        let fragments: Vec<_> = fragments.iter().map(|(kind, text)| json!({"type": kind, "content": text})).collect();
        let time = format!("2026-03-01T17:0{id}:00+08:00");
        json!({"message_id": id, "parent_id": parent, "role": role, "inserted_at": time, "fragments": fragments})
    };
    vec![
        said(1, None, &[("REQUEST", "Why flat?")]),
        said(2, Some(1), &[("TEMPLATE_RESPONSE", "The server is busy.")]),
        said(3, Some(1), &[("THINK", "hm"), ("RESPONSE", "Too cold.")]),
        said(4, Some(1), &[("SEARCH", ""), ("RESPONSE", "Too wet [citation:1][reference:2]. See `a[citation:1]`.")]),
    ]
}

#[test]
fn every_layout_of_deepseek_gives_the_same_chat() {
    let (messages, mut mapping) = (deepseek_messages(), json!({"root": {"message": null}}));
    for message in &messages {
        let parent = message["parent_id"].as_u64().map_or("root".to_owned(), |id| id.to_string());
        let bare = json!({"inserted_at": message["inserted_at"], "fragments": message["fragments"]});
        mapping[message["message_id"].to_string()] = json!({"parent": parent, "message": bare});
    }
    let found = import(json!([{"id": "d", "title": "Bread", "mapping": mapping}]).to_string());
    assert_eq!(found.dialogue(), ["U Why flat?", "A Too cold.", "A Too wet. See `a[citation:1]`."]);
    assert_eq!((found.abandoned(), found.ids()), (vec!["Too cold."], vec!["1", "3", "4"]));
    assert_eq!((found.times()[0].as_str(), found.tally.warnings.len()), ("2026-03-01T09:01:00Z", 0));
    let head = &found.chats[0].head;
    assert_eq!((&*head.source, head.url.as_deref()), ("deepseek", Some("https://chat.deepseek.com/a/chat/s/d")));

    let capture = json!({"chat_session": {"id": "d", "title": "Bread"}, "chat_messages": messages});
    let listed = json!({"id": "d", "title": "Bread", "messages": messages});
    for layout in [json!({"code": 0, "data": {"biz_data": capture}}), capture, listed] {
        assert_eq!(import(layout.to_string()).chats, found.chats);
    }
}

#[test]
fn deepseek_follows_the_message_on_display_and_reads_old_files() {
    let capture = json!({"chat_session": {"current_message_id": 3}, "chat_messages": deepseek_messages()});
    assert!(import(capture.to_string()).abandoned()[0].starts_with("Too wet"));
    let old = json!({"inserted_at": "2025-02-01T09:00:00Z", "mapping": {
        "1": {"parent": "root", "message": {"content": "Why?"}},
        "2": {"parent": "1", "message": {"content": "Yeast.", "thinking_content": "hm"}},
        "3": {"parent": "2", "message": {"fragments": [
            {"type": "REQUEST", "content": "More?"}, {"type": "RESPONSE", "content": "Salt."}, {"type": "POEM"},
        ]}},
    }});
    let found = import(old.to_string());
    assert_eq!(found.dialogue(), ["U Why?", "A Yeast.", "U More?", "A Salt."]);
    assert!(found.abandoned().is_empty() && found.warned("POEM"));
}

fn grok_chat(id: &str, responses: &[(&str, Option<&str>, &str, &str)]) -> Value {
    let wrapped = responses.iter().zip(0_u64..).map(|((id, parent, sender, text), minute)| {
        let time = json!({"$date": {"$numberLong": (1_772_355_600_000 + 60_000 * minute).to_string()}});
        json!({"response": {"_id": id, "parent_response_id": parent, "sender": sender, "message": text,
            "create_time": time, "thinking_trace": "hm", "steps": [{"tagged_text": {"header": "hm"}}]}})
    });
    json!({"conversation": {"id": id, "title": "Bread"}, "responses": wrapped.collect::<Vec<_>>()})
}

#[test]
fn grok_keeps_branches_and_artifacts_and_drops_cards() {
    let reply = "Wet.<grok:render type=\"cite\">\n<argument name=\"id\">3</argument>\n</grok:render> Try:\n\
        <xaiArtifact title=\"r.md\">\nLess water\n</xaiArtifact>";
    let mut chat = grok_chat(
        "g",
        &[
            ("a", Some("absent"), "human", "Why?"),
            ("b", Some("a"), "ASSISTANT", reply),
            ("c", Some("a"), "grok-4", "Cold."),
        ],
    );
    chat["conversation"]["leaf_response_id"] = json!("b");
    chat["conversation"]["temporary"] = json!(true);
    let found = import(json!({"conversations": [chat], "projects": [], "tasks": []}).to_string());
    assert_eq!(found.dialogue(), ["U Why?", "A Cold.", "A Wet. Try:", "A Less water"]);
    assert_eq!((found.abandoned(), found.turns()[3].kind), (vec!["Cold."], Some(Kind::Document)));
    assert_eq!(found.times()[1], "2026-03-01T09:02:00Z");
    let head = &found.chats[0].head;
    assert_eq!((head.url.as_deref(), head.mode), (Some("https://grok.com/c/g"), Some(ChatMode::NoMemory)));
}

#[test]
fn grok_tells_unlinked_messages_from_an_edit_of_the_first() {
    let chat = |second_parent| {
        let said = [("a", None, "human", "1"), ("b", second_parent, "assistant", "2"), ("c", None, "human", "3")];
        grok_chat("g", &[&said[..], &[("d", Some("c"), "assistant", "4")]].concat()).to_string()
    };
    assert!(import(chat(None)).abandoned().is_empty());
    assert_eq!(import(chat(Some("a"))).abandoned(), ["1", "2"]);
}

#[test]
fn an_unknown_sender_is_kept_with_a_warning() {
    let sent_by = |sender| import(grok_chat("g", &[("a", None, sender, "Wet.")]).to_string());
    assert!(sent_by("oracle").warned("sender is unknown") && sent_by("Grok-4").tally.warnings.is_empty());
    assert_eq!(sent_by("oracle").dialogue(), ["A Wet."]);
}

#[test]
fn a_grok_export_is_read_chat_by_chat_and_without_its_other_files() {
    let chats = ["g", "h"].map(|id| grok_chat(id, &[("a", None, "human", id)]));
    let whole = format!("{:#}", json!({"conversations": chats, "media_posts": [{"original_prompt": "a cat"}]}));
    let cut = import(&whole[..whole.rfind("\"responses\"").unwrap()]);
    assert!(cut.texts() == ["g"] && cut.error.contains("truncated"));
    let private = line(1, "private");
    let found = import(zipped(&[
        ("ttl/30d/export_data/u/prod-grok-backend.json", whole.as_bytes()),
        ("ttl/30d/export_data/u/prod-mc-auth-mgmt-api.json", private.as_bytes()),
        ("ttl/30d/export_data/u/prod-mc-billing.json", private.as_bytes()),
        ("ttl/30d/export_data/u/prod-mc-asset-server/1/content", b"User: Uploaded\nAssistant: Yes"),
    ]));
    assert_eq!((found.texts(), found.tally.warnings.len()), (vec!["g", "h"], 0));
}

#[test]
fn ai_studio_takes_its_title_from_the_file_and_hides_thoughts() {
    let mut chunks = vec![
        json!({"role": "user", "driveImage": {"id": "x"}}),
        json!({"role": "user", "inlineFile": {"mimeType": "text/plain", "data": "ZmxvdXI="}}),
        json!({"role": "user", "text": "Why is my loaf flat?", "createTime": "2026-03-01T09:00:00Z"}),
        json!({"role": "model", "text": "hm", "isThought": true}),
        json!({"role": "model", "text": "hmToo wet.", "parts": [{"text": "hm", "thought": true}, {"text": "Too w"}, {"text": "et."}]}),
    ];
    let file = |chunks: &[Value]| {
        let prompt = json!({"chunks": chunks, "pendingInputs": [{"role": "user", "text": "draft"}]});
        json!({"systemInstruction": {"text": "rules"}, "chunkedPrompt": prompt}).to_string()
    };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Bread v2.5"), file(&chunks)).unwrap();
    fs::write(folder.path().join("Untitled prompt"), file(&[])).unwrap();
    let found = import_path(folder.path());
    assert_eq!(found.dialogue(), ["U flour", "U Why is my loaf flat?", "A Too wet."]);
    assert_eq!(
        (found.chats[0].head.title.as_deref(), found.turns()[0].kind),
        (Some("Bread v2.5"), Some(Kind::Attachment))
    );
    assert!(found.times().iter().all(|time| time == "2026-03-01T09:00:00Z") && found.tally.warnings.is_empty());

    chunks.push(json!({"role": "user", "text": "Thanks"}));
    let grown = import(file(&chunks));
    assert_eq!((&grown.chats[0].head.chat_id, &grown.ids()[..3]), (&found.chats[0].head.chat_id, &found.ids()[..]));
    assert_eq!(grown.chats[0].head.title, None);
}

#[test]
fn lm_studio_follows_the_selected_versions() {
    let text = |text: &str| json!([{"type": "text", "text": text}]);
    let prompt = |said| json!({"role": "user", "content": text(said), "preprocessed": {"content": text("injected")}});
    let reply = |said| {
        json!({"type": "multiStep", "role": "assistant", "steps": [
            {"type": "contentBlock", "stepIdentifier": "1772355660000-0.1", "style": {"type": "thinking"}, "content": text("hm")},
            {"type": "contentBlock", "content": [{"type": "toolCallRequest", "name": "scale"}]},
            {"type": "contentBlock", "content": [{"type": "text", "text": "<|end|>", "isStructural": true}]},
            {"type": "contentBlock", "content": text(said)},
            {"type": "debugInfoBlock", "debugInfo": "naming"},
        ]})
    };
    let channels = "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Cold.";
    let chat = json!({"name": "Bread", "createdAt": 1_772_355_600_000_u64, "systemPrompt": "rules", "messages": [
        {"versions": [{"role": "system", "content": text("rules")}], "currentlySelected": 0},
        {"versions": [prompt("Why?")], "currentlySelected": 0},
        {"versions": [reply("<think>hm</think>Wet."), reply(channels), reply("hm\n</think>\n\nOld.")], "currentlySelected": 0},
        {"versions": [prompt("Thanks")], "currentlySelected": 7},
    ]});
    let found = import(chat.to_string());
    assert_eq!(found.dialogue(), ["U Why?", "A Cold.", "A Old.", "A Wet.", "U Thanks"]);
    assert_eq!((found.abandoned(), found.times()[0].as_str()), (vec!["Cold.", "Old."], "2026-03-01T09:01:00Z"));
    let head = &found.chats[0].head;
    assert_eq!(
        (&*head.chat_id, head.title.as_deref(), found.tally.warnings.len()),
        ("1772355600000", Some("Bread"), 0)
    );
    assert!(import_with_tools(chat.to_string()).texts().contains(&"scale"));
}

#[test]
fn a_deep_research_report_is_one_document_wherever_it_lies() {
    let state =
        json!({"report_message": {"content": {"parts": ["Rye keeps \u{E200}cite\u{E202}turn1view0\u{E201}."]}}});
    let mut carriers = [node("q", "tool", 2, "{}"), node("q", "tool", 2, ""), node("q", "system", 2, "")];
    carriers[0]["message"]["metadata"] = json!({"chatgpt_sdk": {"widget_state": state.to_string()}});
    carriers[1]["message"]["metadata"] =
        json!({"chatgpt_sdk": {"tool_response_metadata": {"venus_widget_state": state}}});
    carriers[2]["message"]["content"]["parts"] = json!([format!("The latest state of the widget is: {state}")]);
    for carrier in carriers {
        let mut chat = chatgpt("c", "Research rye");
        (chat["mapping"]["r"], chat["mapping"]["s"]) = (carrier.clone(), carrier);
        chat["mapping"]["s"]["parent"] = json!("r");
        let found = import(chat.to_string());
        assert_eq!(found.dialogue(), ["U Research rye", "A Rye keeps."]);
        assert_eq!((found.ids()[1], found.turns()[1].kind), ("r:document:report", Some(Kind::Document)));
    }
}
