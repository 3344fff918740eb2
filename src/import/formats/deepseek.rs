//! DeepSeek's chats: trees of messages that are made of typed fragments. The export has them under `mapping` or
//! `messages`, and a capture from the browser under `chat_messages`.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::error::Result;
use crate::import::json::Json;
use crate::import::limits::MAX_ID_BYTES;
use crate::import::output::Output;
use crate::import::tree::{self, Node};
use crate::import::{content, time};
use crate::types::{ChatHead, Naming, Role, Transcript};

/// Reasoning, uploads, and the site's own notices, such as "The server is busy".
const HIDDEN_TYPES: &[&str] = &["THINK", "THINKING", "FILE", "TIP", "CONTENT_RISK", "TEMPLATE_RESPONSE"];

pub(super) fn recognises(record: &Json) -> bool {
    let chat = unwrapped(record);
    let is_own = |message: &Json| matches!(message["fragments"], Json::Array(_));
    // Older files have no fragments. No other vendor has these names beside a tree.
    chat["mapping"].fields().iter().any(|(_, node)| is_own(&node["message"]) || node["message"].has("inserted_at"))
        || chat.has("mapping") && chat.has("inserted_at")
        || chat.has("chat_session") && chat.has("chat_messages")
        || listed(chat).iter().any(is_own)
}

/// A capture holds the server's whole answer, or a part of it.
fn unwrapped<'a, 'b>(record: &'a Json<'b>) -> &'a Json<'b> {
    [&record["data"]["biz_data"], &record["biz_data"]].into_iter().find(|inner| !inner.is_null()).unwrap_or(record)
}

fn listed<'a, 'b>(chat: &'a Json<'b>) -> &'a [Json<'b>] {
    chat[if chat.has("chat_messages") { "chat_messages" } else { "messages" }].items()
}

pub(super) fn read(record: &Json, out: &mut Output) -> Result<()> {
    let chat = unwrapped(record);
    let of_tree = chat["mapping"].fields().iter();
    let of_tree = of_tree.map(|(id, node)| (id.to_string(), node["parent"].label(), &node["message"]));
    let of_list = listed(chat).iter().zip(1_u64..).map(|(message, place)| {
        let id = message["message_id"].label().or_else(|| message["id"].label());
        (id.unwrap_or_else(|| place.to_string()), message["parent_id"].label(), message)
    });
    let (mut nodes, mut seen, mut prompts) = (Vec::new(), HashSet::new(), HashMap::new());
    for (id, mut parent, message) in of_tree.chain(of_list) {
        if id.len() > MAX_ID_BYTES || !seen.insert(id.clone()) {
            out.skip_aloud("message with a repeated or overlong id");
            continue;
        }
        let time = time::parse(&message["inserted_at"]);
        let (prompt, reply) = texts(message, parent.as_ref().and_then(|id| prompts.get(id)) == Some(&true), out);
        prompts.insert(id.clone(), !prompt.is_empty() && reply.is_empty());
        let (role, text) = if reply.is_empty() { (Role::User, &prompt) } else { (Role::Assistant, &reply) };
        if !prompt.is_empty() && !reply.is_empty() {
            let mut asking = Node::new(format!("{id}:request"), parent, time);
            asking.say(Role::User, &prompt);
            parent = Some(asking.id.clone());
            nodes.push(asking);
        }
        let mut node = Node::new(id, parent, time);
        node.say(role, text);
        if out.options.tools {
            let fragments = message["fragments"].items().iter().enumerate();
            fragments.for_each(|(place, fragment)| node.add(Role::Tool, None, place, &pages(fragment)));
        }
        nodes.push(node);
    }

    let about = if chat.has("chat_session") { &chat["chat_session"] } else { chat };
    let either = |one: &str, other: &str| if about.has(one) { &about[one] } else { &about[other] };
    let id = either("id", "conversation_id").label();
    let head = ChatHead {
        source: "deepseek".to_owned(),
        url: id.as_ref().map(|id| format!("https://chat.deepseek.com/a/chat/s/{id}")),
        naming: Naming::of(&id),
        chat_id: id.unwrap_or_else(|| tree::derived_chat_id(&nodes)),
        title: about["title"].label(),
        as_of: time::parse(either("updated_at", "update_time")),
        ..ChatHead::default()
    };
    let started = time::parse(either("inserted_at", "create_time")).or(head.as_of);
    let leaf = either("current_message_id", "current_node").label();
    out.chat(Transcript { head, turns: tree::thread(nodes, leaf.as_deref(), started) })
}

/// What the user typed in a message, and what was replied in it.
fn texts(message: &Json, follows_prompt: bool, out: &mut Output) -> (String, String) {
    let (mut prompt, mut reply) = (Vec::new(), Vec::new());
    for fragment in message["fragments"].items() {
        match fragment["type"].text().to_ascii_uppercase().as_str() {
            "REQUEST" => prompt.push(fragment["content"].text()),
            "RESPONSE" => reply.push(fragment["content"].text()),
            other if HIDDEN_TYPES.contains(&other) || is_tool(other) => {}
            other => out.unknown("fragment type", other),
        }
    }
    if message["fragments"].items().is_empty() {
        match message["role"].text().to_ascii_lowercase().as_str() {
            "user" => prompt.push(message["content"].text()),
            "assistant" => reply.push(message["content"].text()),
            // With no roles, the two sides take turns.
            "" if follows_prompt => reply.push(message["content"].text()),
            "" => prompt.push(message["content"].text()),
            "system" => {}
            _ => out.skip_aloud("message with no known role"),
        }
    }
    (content::join(prompt), content::join(reply.into_iter().map(without_citations)))
}

fn is_tool(fragment_type: &str) -> bool {
    ["SEARCH", "TOOL", "READ_LINK"].iter().any(|family| fragment_type.contains(family))
}

/// The pages that a search found, or that were opened.
fn pages(fragment: &Json) -> String {
    let found = fragment["results"].items().iter().chain([&fragment["result"], fragment]);
    content::join(found.flat_map(|page| ["title", "url", "snippet"].map(|key| page[key].text())))
}

/// In code, the same brackets are a slice.
fn without_citations(reply: &str) -> String {
    static CODE_OR_CITATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"((?s:```.*?```)|`[^`\n]+`)| ?\[(?:citation|reference): ?[0-9]+\]").expect("the pattern is valid")
    });
    CODE_OR_CITATION.replace_all(reply, "$1").into_owned()
}
