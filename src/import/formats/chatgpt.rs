//! ChatGPT's export: each conversation is a tree of nodes under `mapping`.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::deep_research::Reports;
use crate::error::Result;
use crate::import::documents;
use crate::import::json::Json;
use crate::import::limits::MAX_ID_BYTES;
use crate::import::markup::without_recall;
use crate::import::notes::vendors;
use crate::import::output::Output;
use crate::import::time;
use crate::import::tree::{self, Node};
use crate::types::{ChatHead, ChatMode, Kind, Naming, Role, Transcript};

const HIDDEN_TYPES: &[&str] = &["thoughts", "reasoning_recap", "user_editable_context", "model_editable_context"];
const TOOL_TYPES: &[&str] =
    &["code", "execution_output", "tether_quote", "sonic_webpage", "system_error", "tether_browsing_display"];

pub(super) fn recognises(record: &Json) -> bool {
    let Json::Object(nodes) = &record["mapping"] else { return false };
    ["title", "conversation_id", "create_time", "current_node"].iter().any(|key| record.has(key))
        || nodes.iter().any(|(_, node)| node.has("message"))
}

pub(super) fn read(chat: &Json, out: &mut Output) -> Result<()> {
    let mapping = chat["mapping"].fields();
    if mapping.iter().any(|(id, _)| id.len() > MAX_ID_BYTES) {
        out.skip_aloud(&format!("conversation with an id over the limit of {MAX_ID_BYTES} bytes"));
        return Ok(());
    }
    let listed_under: HashMap<&str, &str> = mapping
        .iter()
        .flat_map(|(id, node)| node["children"].items().iter().map(move |child| (child.text(), id.as_ref())))
        .collect();
    let (mut seen, mut reports) = (HashSet::new(), Reports::default());
    let mut nodes = Vec::with_capacity(mapping.len());
    for (id, entry) in mapping.iter().filter(|(id, _)| seen.insert(id)) {
        let parent = entry["parent"].label().or_else(|| listed_under.get(id.as_ref()).map(|&id| id.to_owned()));
        let mut node = Node::new(id.to_string(), parent, time::parse(&entry["message"]["create_time"]));
        if entry.has("message") {
            reports.read(&entry["message"], &mut node);
            read_message(&entry["message"], &mut node, out);
            node.attach(documents::uploaded(&entry["message"], id, out));
        }
        nodes.push(node);
    }

    let id = chat["conversation_id"].label().or_else(|| chat["id"].label());
    let head = ChatHead {
        source: "chatgpt".to_owned(),
        url: id.as_ref().map(|id| format!("https://chatgpt.com/c/{id}")),
        naming: Naming::of(&id),
        chat_id: id.unwrap_or_else(|| tree::derived_chat_id(&nodes)),
        title: chat["title"].label(),
        project: project(chat),
        mode: chat["is_do_not_remember"].is_true().then_some(ChatMode::NoMemory),
        as_of: time::parse(&chat["update_time"]),
        ..ChatHead::default()
    };
    let started = time::parse(&chat["create_time"]).or(head.as_of);
    let saved = mapping.iter().flat_map(|(_, entry)| vendors::of_chatgpt(&entry["message"], head.project.as_deref()));
    let saved: Vec<_> = saved.collect();
    if head.mode.is_none() && !saved.is_empty() {
        out.memories(saved);
    }
    out.chat(Transcript { head, turns: tree::thread(nodes, chat["current_node"].label().as_deref(), started) })
}

/// Projects and custom GPTs share these fields. The export has a project's id, not its name.
fn project(chat: &Json) -> Option<String> {
    let mut ids = ["gizmo_id", "conversation_template_id"].into_iter().filter_map(|key| chat[key].label());
    ids.find(|id| id.starts_with("g-p-") || chat["gizmo_type"].text() == "snorlax")
}

fn read_message(message: &Json, node: &mut Node, out: &mut Output) {
    let (content, metadata, author) = (&message["content"], &message["metadata"], &message["author"]);
    let content_type = content["content_type"].as_str().unwrap_or("text");
    let recipient = message["recipient"].as_str().filter(|name| !name.is_empty()).unwrap_or("all");
    let role = author["role"].text();
    let is_memory = recipient == "bio" || role == "tool" && author["name"].text() == "bio";
    if is_memory
        || matches!(role, "system" | "developer")
        || HIDDEN_TYPES.contains(&content_type)
        || message["channel"].text() == "analysis"
        || metadata["is_visually_hidden_from_conversation"].is_true()
        || metadata["is_user_system_message"].is_true()
    {
        return;
    }
    let Ok(role) = role.parse::<Role>() else { return out.skip_aloud("message with no known role") };
    if role == Role::Assistant && recipient.starts_with("canmore.") && read_canvas(content, node, out) {
        return;
    }
    if role == Role::Tool || recipient != "all" || TOOL_TYPES.contains(&content_type) {
        if out.options.tools {
            node.say(Role::Tool, &text_of(content, out));
        }
    } else if !matches!(content_type, "text" | "multimodal_text") {
        out.unknown("content type", content_type);
    } else if content.is_null() {
        out.skip("message with no content");
    } else if role == Role::Assistant {
        node.say(role, &without_markers(&text_of(content, out)));
    } else {
        node.say(role, &text_of(content, out));
    }
}

fn text_of(content: &Json, out: &mut Output) -> String {
    let mut texts = vec![content.text(), content["text"].text(), content["result"].text(), content["parts"].text()];
    for part in content["parts"].items() {
        match (part, part["content_type"].text()) {
            (Json::Text(text), _) => texts.push(text),
            (_, "audio_transcription" | "text" | "") => texts.push(part["text"].text()),
            (_, media) if media.ends_with("asset_pointer") => {}
            (_, other) => out.unknown("part type", other),
        }
    }
    texts.retain(|text| !text.is_empty());
    without_recall(texts.join("\n"))
}

/// Adds a Canvas document, or the new text of an edit to one. False if the call holds neither.
fn read_canvas(content: &Json, node: &mut Node, out: &mut Output) -> bool {
    let mut bytes = text_of(content, out).into_bytes();
    let Ok(call) = Json::parse(&mut bytes) else {
        out.skip("Canvas document that is not valid JSON");
        return false;
    };
    let edits = call["updates"].items().iter().map(|update| &update["replacement"]);
    let texts: Vec<_> = std::iter::once(&call["content"]).chain(edits).filter_map(Json::as_str).collect();
    for (place, text) in texts.iter().enumerate() {
        node.add(Role::Assistant, Some(Kind::Document), place, &without_markers(text));
    }
    !texts.is_empty()
}

/// Removes citations and widgets, and keeps the words of the sentence that a marker stands for.
pub(super) fn without_markers(text: &str) -> String {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            r"\x{E200}([^\x{E200}\x{E201}]*)\x{E201}",
            // A reply can stop in the middle of a marker.
            r"\x{E200}[\x{E202}a-z0-9_]*",
            r"[\x{E201}-\x{E206}]",
            r"【[^【】†\n]*†[^【】\n]*】",
            r":contentReference\[oaicite:[0-9]+\]\{index=[0-9]+\}",
        ];
        Regex::new(&patterns.join("|")).expect("the pattern is valid")
    });
    let (mut kept, mut from) = (String::with_capacity(text.len()), 0);
    for marker in MARKER.captures_iter(text) {
        let span = marker.get_match().range();
        kept.push_str(&text[from..span.start]);
        from = span.end;
        if let Some(words) = words_of(&marker) {
            kept.push_str(&words);
        } else if kept.ends_with(' ') && text[from..].chars().next().is_none_or(|next| " \n.,;".contains(next)) {
            kept.pop();
        }
    }
    kept + &text[from..]
}

fn words_of(marker: &Captures) -> Option<String> {
    let mut fields = marker.get(1)?.as_str().split('\u{E202}');
    let (kind, payload) = (fields.next()?, fields.next()?);
    match kind {
        "url" | "link_title" => Some(payload.to_owned()),
        _ if kind.ends_with("entity") => Json::parse(&mut Vec::from(payload)).ok()?.items().get(1)?.label(),
        _ => None,
    }
}
