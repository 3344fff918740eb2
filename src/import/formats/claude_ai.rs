//! Claude.ai's export: each conversation lists its messages, edits and retries among them, under `chat_messages`.

use std::collections::HashSet;

use crate::error::Result;
use crate::import::json::Json;
use crate::import::limits::MAX_ID_BYTES;
use crate::import::markup::{extract, without_recall};
use crate::import::output::Output;
use crate::import::time;
use crate::import::tree::{self, Node};
use crate::types::{ChatHead, Kind, Naming, Role, Transcript, derived_id};

const ROOT: &str = "00000000-0000-4000-8000-000000000000";
/// What the flat `text` field shows in place of a tool block.
const PLACEHOLDER: &str = "This block is not supported on your current device yet.";

pub(super) fn recognises(record: &Json) -> bool {
    matches!(record["chat_messages"], Json::Array(_))
}

pub(super) fn read(chat: &Json, out: &mut Output) -> Result<()> {
    let messages = chat["chat_messages"].items();
    // If no message names another as its parent, the array's order is all there is.
    let linked = messages.iter().any(|message| message["parent_message_uuid"].label().is_some_and(|id| id != ROOT));
    let mut seen = HashSet::new();
    let mut nodes: Vec<Node> = Vec::with_capacity(messages.len());
    for (place, message) in messages.iter().enumerate() {
        let id = message["uuid"].label().filter(|id| id.len() <= MAX_ID_BYTES && seen.insert(id.clone()));
        let id = id.unwrap_or_else(|| derived_message_id(place, message));
        let parent = match message["parent_message_uuid"].label().filter(|_| linked) {
            Some(parent) => (parent != ROOT).then_some(parent),
            None => nodes.last().map(|previous| previous.id.clone()),
        };
        let mut node = Node::new(id, parent, time::parse(&message["created_at"]));
        match message["sender"].text().to_ascii_lowercase().as_str() {
            "human" | "user" => read_message(message, Role::User, &mut node, out),
            "assistant" => read_message(message, Role::Assistant, &mut node, out),
            "system" => {}
            _ => out.skip_aloud("message with no known role"),
        }
        nodes.push(node);
    }

    let id = chat["uuid"].label();
    let head = ChatHead {
        source: "claude-ai".to_owned(),
        url: id.as_ref().map(|id| format!("https://claude.ai/chat/{id}")),
        naming: Naming::of(&id),
        chat_id: id.unwrap_or_else(|| tree::derived_chat_id(&nodes)),
        title: chat["name"].label(),
        // Only browser captures name a project.
        project: chat["project"]["name"].label().or_else(|| chat["project_uuid"].label()),
        as_of: time::parse(&chat["updated_at"]),
        ..ChatHead::default()
    };
    let (leaf, started) = (chat["current_leaf_message_uuid"].label(), time::parse(&chat["created_at"]).or(head.as_of));
    out.chat(Transcript { head, turns: tree::thread(nodes, leaf.as_deref(), started) })
}

/// From the fields as the source gave them, so that no change to the cleaning of text can move an id.
fn derived_message_id(place: usize, message: &Json) -> String {
    let place = place.to_string();
    let mut parts = vec![place.as_str(), message["sender"].text(), message["text"].text()];
    parts.extend(message["content"].items().iter().filter_map(|block| block["text"].as_str()));
    derived_id(&parts)
}

fn read_message(message: &Json, role: Role, node: &mut Node, out: &mut Output) {
    let blocks = message["content"].items();
    let mut text = String::new();
    for (place, block) in blocks.iter().enumerate() {
        match block["type"].as_str().unwrap_or("text") {
            "text" | "voice_note" => {
                // A citation splits one sentence over several blocks.
                let cited = |block: &Json| !block["citations"].items().is_empty();
                let before = place.checked_sub(1).map(|place| &blocks[place]);
                let continues = before.is_some_and(|before| before.has("text") && (cited(before) || cited(block)));
                append(&mut text, block.as_str().unwrap_or(block["text"].text()), continues);
            }
            "tool_use" => read_tool_use(block, place, node, out),
            "tool_result" if out.options.tools => node.add(Role::Tool, None, place, &tool_output(&block["content"])),
            "tool_result" | "thinking" | "redacted_thinking" | "image" | "token_budget" | "flag" => {}
            other => out.unknown("block type", other),
        }
    }
    // The flat text repeats the blocks, reasoning included, so it serves only where they say nothing at all.
    if text.is_empty() && blocks.iter().all(|block| block["type"].text() == "text") {
        text = message["content"].label().unwrap_or_else(|| message["text"].text().to_owned());
        if role == Role::Assistant && text.contains(PLACEHOLDER) {
            text = text.replace(&format!("```\n{PLACEHOLDER}\n```"), "").replace(PLACEHOLDER, "").trim().to_owned();
        }
    }
    if role == Role::Assistant && text.contains("<ant") {
        let (visible, _) = extract(&text, "antThinking", true);
        let (rest, artifacts) = extract(&visible, "antArtifact", true);
        for (place, body) in artifacts.iter().enumerate() {
            node.add(role, Some(Kind::Document), format_args!("inline-{place}"), body);
        }
        text = rest;
    }
    node.say(role, &without_recall(text));
    for (place, attachment) in message["attachments"].items().iter().enumerate() {
        let content = without_recall(attachment["extracted_content"].text().to_owned());
        node.add(role, Some(Kind::Attachment), place, &content);
    }
}

fn append(text: &mut String, piece: &str, continues: bool) {
    if !(continues || text.is_empty() || piece.is_empty() || text.ends_with('\n') || piece.starts_with('\n')) {
        text.push_str("\n\n");
    }
    text.push_str(piece);
}

fn read_tool_use(block: &Json, place: usize, node: &mut Node, out: &Output) {
    let (name, input) = (block["name"].text(), &block["input"]);
    let document = match name {
        "artifacts" => input["content"].as_str().or(input["new_str"].as_str()),
        "create_file" => input["file_text"].as_str(),
        _ => None,
    };
    if let Some(document) = document {
        node.add(Role::Assistant, Some(Kind::Document), place, document);
    } else if out.options.tools {
        node.add(Role::Tool, None, place, &format!("{name} {}", serde_json::to_string(input).unwrap_or_default()));
    }
}

fn tool_output(content: &Json) -> String {
    let parts = content.items().iter().filter_map(|part| part["text"].as_str());
    without_recall(content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n"))
}
