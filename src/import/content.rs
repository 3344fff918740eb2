//! Message content as model APIs spell it: a string, or a list of typed parts.

use jiff::Timestamp;

use super::json::Json;
use super::markup::{without_recall, without_thinking};
use super::output::Output;
use crate::types::{ImportedMessage, Role};

/// Parts of these families are reasoning, media or tool traffic.
const WORDLESS: &[&str] = &[
    "think",
    "reason",
    "encrypted",
    "image",
    "audio",
    "video",
    "file",
    "document",
    "tool",
    "function",
    "search",
    "fallback",
    "skill",
    "mention",
    "step",
];

/// The visible text of each part.
pub(super) fn texts<'a>(content: &'a Json, out: &mut Output) -> Vec<&'a str> {
    let mut texts = Vec::new();
    for part in parts(content).iter().filter(|part| !part["thought"].is_true()) {
        match part["type"].text() {
            "" | "text" | "Text" | "input_text" | "output_text" | "refusal" => {
                let places = [part, &part["text"], &part["text"]["value"], &part["value"], &part["refusal"]];
                texts.extend(places.into_iter().find_map(Json::as_str));
            }
            other if WORDLESS.iter().any(|family| other.contains(family)) => {}
            other => out.unknown("part type", other),
        }
    }
    texts
}

pub(super) fn parts<'a, 'b>(content: &'a Json<'b>) -> &'a [Json<'b>] {
    if let Json::Array(parts) = content { parts } else { std::slice::from_ref(content) }
}

/// One message from its parts, without the blank ones and without what ibid itself injected.
pub(super) fn join(parts: impl IntoIterator<Item = impl Into<String>>) -> String {
    let kept = parts.into_iter().map(|part| without_recall(part.into())).filter(|part| !part.trim().is_empty());
    kept.collect::<Vec<_>>().join("\n")
}

/// The same for a live turn, and without the reasoning before a reply.
pub(crate) fn as_said<'a>(role: Role, parts: impl IntoIterator<Item = &'a str>) -> String {
    let text = join(parts);
    if role == Role::Assistant { without_thinking(&text).to_owned() } else { text }
}

/// A tool's name and arguments.
pub(super) fn tool_call(name: &str, arguments: &Json) -> String {
    match arguments {
        Json::Null => name.to_owned(),
        Json::Text(text) => format!("{name} {text}"),
        other => format!("{name} {}", serde_json::to_string(other).unwrap_or_default()),
    }
}

/// The text in a tool's result, however it is wrapped. Media is left out.
pub(super) fn tool_output(result: &Json) -> String {
    match result {
        Json::Text(text) => without_recall(text.to_string()),
        Json::Array(parts) => join(parts.iter().map(tool_output)),
        _ => ["content", "output", "text", "functionResponse", "response", "error"]
            .into_iter()
            .find(|key| result.has(key))
            .map_or_else(String::new, |key| tool_output(&result[key])),
    }
}

/// The calls and results among a message's parts, as turns named after `id`.
pub(super) fn tool_turns(id: &str, content: &Json) -> Vec<ImportedMessage> {
    let text = |part: &Json| match part["type"].text() {
        kind if kind.ends_with("tool_use") => tool_call(part["name"].text(), &part["input"]),
        kind if kind.ends_with("tool_result") || part.has("functionResponse") => tool_output(part),
        _ => tool_call(part["functionCall"]["name"].text(), &part["functionCall"]["args"]),
    };
    numbered_tools(id, parts(content).iter().map(text))
}

pub(super) fn numbered_tools(id: &str, texts: impl Iterator<Item = String>) -> Vec<ImportedMessage> {
    let spoken = texts.enumerate().filter(|(_, text)| !text.trim().is_empty());
    spoken.map(|(place, text)| ImportedMessage::new(format!("{id}:tool:{place}"), Role::Tool, text)).collect()
}

/// Gives a turn with no time that of the turn before it, or the chat's.
pub(super) fn inherit_times(turns: &mut [ImportedMessage], started: Option<Timestamp>) {
    let mut latest = started.or_else(|| turns.iter().find_map(|turn| turn.time));
    for turn in turns {
        latest = turn.time.or(latest);
        turn.time = latest;
    }
}
