//! LM Studio's files: one chat each, as a list of messages, each with all its versions.

use jiff::Timestamp;

use super::lists;
use crate::error::Result;
use crate::import::ids::Namer;
use crate::import::json::Json;
use crate::import::markup::without_thinking;
use crate::import::outcome::base_name;
use crate::import::output::Output;
use crate::import::tree::{self, Node};
use crate::import::{content, time};
use crate::types::{ChatHead, Naming, Role, Transcript};

const ROOT: &str = "root";

pub(super) fn recognises(record: &Json) -> bool {
    let is_message = |message: &Json| message["versions"].items().iter().any(|version| version.has("role"));
    record["messages"].items().iter().any(is_message) || record.has("messages") && record.has("perChatPredictionConfig")
}

pub(super) fn read(chat: &Json, out: &mut Output) -> Result<()> {
    // A chat is saved as soon as it is opened.
    out.may_be_empty();
    let (mut nodes, mut namer) = (vec![Node::new(ROOT.to_owned(), None, None)], Namer::default());
    let (messages, mut leaf) = (chat["messages"].items(), ROOT.to_owned());
    for (place, message) in messages.iter().enumerate() {
        let (versions, parent) = (message["versions"].items(), leaf.clone());
        let selected = message["currentlySelected"].label().and_then(|index| index.parse::<usize>().ok());
        let selected = selected.filter(|&index| index < versions.len()).or(versions.len().checked_sub(1));
        // Only replies have times. A prompt was sent just before its first one.
        let answered = messages.get(place + 1).and_then(|next| next["versions"].items().iter().find_map(time_of));
        for (index, version) in versions.iter().enumerate() {
            let Some(role) = lists::role(version["role"].text(), out) else { continue };
            let text = text_of(version, role, out);
            let mut node = Node::new(namer.next(role, &text), Some(parent.clone()), time_of(version).or(answered));
            if role != Role::Tool || out.options.tools {
                node.say(role, &text);
            }
            if out.options.tools {
                let parts = blocks(version).flat_map(|block| block["content"].items());
                parts.enumerate().for_each(|(place, part)| node.add(Role::Tool, None, place, &tool_text(part)));
            }
            if Some(index) == selected {
                leaf.clone_from(&node.id);
            }
            nodes.push(node);
        }
    }

    let id = chat["id"].label().or_else(|| id_in_name(out.file)).or_else(|| chat["createdAt"].label());
    let changes = ["updatedAt", "userLastMessagedAt", "assistantLastMessagedAt"];
    let head = ChatHead {
        source: "lm-studio".to_owned(),
        naming: Naming::of(&id),
        chat_id: id.unwrap_or_else(|| tree::derived_chat_id(&nodes)),
        title: chat["name"].label().or_else(|| chat["title"].label()),
        as_of: changes.iter().filter_map(|key| time::parse(&chat[key])).max(),
        ..ChatHead::default()
    };
    out.chat(Transcript { head, turns: tree::thread(nodes, Some(&leaf), time::parse(&chat["createdAt"])) })
}

fn id_in_name(file: &str) -> Option<String> {
    base_name(file).strip_suffix(".conversation.json").filter(|id| id.parse::<u64>().is_ok()).map(str::to_owned)
}

/// A step's id starts with its time.
fn time_of(version: &Json) -> Option<Timestamp> {
    version["steps"].items().iter().find_map(|step| time::from_text(step["stepIdentifier"].text().split('-').next()?))
}

/// A prompt is its own block. Its `preprocessed` copy holds what plugins injected.
fn blocks<'a, 'b>(version: &'a Json<'b>) -> impl Iterator<Item = &'a Json<'b>> {
    let steps = version["steps"].items().iter().filter(|step| step["type"].text() == "contentBlock");
    std::iter::once(version).chain(steps).filter(|block| {
        let style = block["style"].as_str().unwrap_or(block["style"]["type"].text());
        !["think", "reason"].iter().any(|family| style.contains(family))
    })
}

fn text_of(version: &Json, role: Role, out: &mut Output) -> String {
    content::join(blocks(version).map(|block| {
        // Structural parts are the marks of the model's template.
        let parts = content::parts(&block["content"]).iter().filter(|part| !part["isStructural"].is_true());
        let texts: Vec<&str> = parts.flat_map(|part| content::texts(part, out)).collect();
        if role == Role::Assistant { answer(&texts.concat()).to_owned() } else { texts.join("\n") }
    }))
}

/// Where the program did not know a model's marks for reasoning, they are still in the text.
fn answer(text: &str) -> &str {
    if text.trim_start().starts_with("<|channel|>") {
        return text.rsplit_once("<|channel|>final<|message|>").map_or("", |(_, reply)| reply);
    }
    match text.split_once("\n</think>\n") {
        // Some templates write the opening tag themselves.
        Some((before, reply)) if !before.contains("<think>") => reply.trim_start(),
        _ => without_thinking(text),
    }
}

fn tool_text(part: &Json) -> String {
    match part["type"].text() {
        "toolCallRequest" => content::tool_call(part["name"].text(), &part["parameters"]),
        "toolCallResult" => content::tool_output(part),
        _ => String::new(),
    }
}
