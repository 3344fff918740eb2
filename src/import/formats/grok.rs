//! Grok's export: each record is a `conversation` with its `responses`, which are the messages of both sides.

use std::collections::HashSet;

use crate::error::Result;
use crate::import::ids::Namer;
use crate::import::json::Json;
use crate::import::limits::MAX_ID_BYTES;
use crate::import::markup::{extract, without_recall, without_thinking};
use crate::import::output::Output;
use crate::import::tree::{self, Node};
use crate::import::{content, time};
use crate::types::{ChatHead, ChatMode, Kind, Naming, Role, Transcript};

/// Citations, pictures and tool calls, which the site draws as cards.
const CARDS: &[&str] = &["grok:render", "grok-card", "xai:tool_usage_card"];

pub(super) fn recognises(record: &Json) -> bool {
    matches!((&record["conversation"], &record["responses"]), (Json::Object(_), Json::Array(_)))
}

pub(super) fn read(record: &Json, out: &mut Output) -> Result<()> {
    let (mut nodes, mut seen, mut namer) = (Vec::<Node>::new(), HashSet::new(), Namer::default());
    let mut follows_unlinked = false;
    for entry in record["responses"].items() {
        let message = if entry.has("response") { &entry["response"] } else { entry };
        let (role, text) = (role(message["sender"].text(), out), message["message"].text());
        let id = id_of(message, &["response_id", "_id", "id"]);
        let id = id.filter(|id| id.len() <= MAX_ID_BYTES && seen.insert(id.clone()));
        let id = id.unwrap_or_else(|| namer.next(role.unwrap_or(Role::Tool), text));
        // Old messages have no links. Among linked ones, a prompt with none is an edit of the first.
        let linked = id_of(message, &["parent_response_id"]);
        let continues = std::mem::replace(&mut follows_unlinked, linked.is_none()) || role != Some(Role::User);
        let parent = linked.or_else(|| nodes.last().filter(|_| continues).map(|previous| previous.id.clone()));
        let mut node = Node::new(id, parent, time::parse(&message["create_time"]));
        match role {
            Some(Role::Assistant) => read_reply(message, &mut node, out),
            Some(role) => node.say(role, &without_recall(text.to_owned())),
            None => {}
        }
        nodes.push(node);
    }

    let chat = &record["conversation"];
    let id = id_of(chat, &["conversation_id", "id", "_id"]);
    let head = ChatHead {
        source: "grok".to_owned(),
        url: id.as_ref().map(|id| format!("https://grok.com/c/{id}")),
        naming: Naming::of(&id),
        chat_id: id.unwrap_or_else(|| tree::derived_chat_id(&nodes)),
        title: chat["title"].label(),
        mode: chat["temporary"].is_true().then_some(ChatMode::NoMemory),
        as_of: time::parse(&chat["modify_time"]),
        ..ChatHead::default()
    };
    let (leaf, started) = (id_of(chat, &["leaf_response_id"]), time::parse(&chat["create_time"]).or(head.as_of));
    out.chat(Transcript { head, turns: tree::thread(nodes, leaf.as_deref(), started) })
}

fn id_of(record: &Json, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| record[key].label().or_else(|| record[key]["$oid"].label()))
}

/// A reply's sender may be the name of any model.
fn role(sender: &str, out: &mut Output) -> Option<Role> {
    match sender.trim().to_ascii_lowercase().as_str() {
        "human" | "user" => Some(Role::User),
        "system" | "developer" | "tool" => None,
        "" => {
            out.skip_aloud("message with no known role");
            None
        }
        name => {
            if !["assistant", "model", "ai"].contains(&name) && !name.contains("grok") {
                out.note("kept as a reply, though its sender is unknown".to_owned());
            }
            Some(Role::Assistant)
        }
    }
}

fn read_reply(message: &Json, node: &mut Node, out: &Output) {
    let text = without_thinking(message["message"].text()).to_owned();
    let text = CARDS.iter().fold(text, |text, card| extract(&text, card, false).0);
    let (reply, artifacts) = extract(&text, "xaiArtifact", true);
    for (place, body) in artifacts.iter().enumerate() {
        node.add(Role::Assistant, Some(Kind::Document), format_args!("inline-{place}"), body);
    }
    node.say(Role::Assistant, &without_recall(reply));
    if out.options.tools {
        let pages = message["web_search_results"].items().iter();
        let found = content::join(pages.flat_map(|page| ["title", "url", "preview"].map(|key| page[key].text())));
        node.add(Role::Tool, None, 0, &found);
    }
}
