//! Open WebUI's export: each chat is a tree of messages under `history`.

use std::collections::HashSet;
use std::sync::LazyLock;

use html_escape::decode_html_entities;
use regex::{Captures, Regex};

use super::lists;
use crate::error::Result;
use crate::import::ids::Namer;
use crate::import::json::Json;
use crate::import::limits::MAX_ID_BYTES;
use crate::import::markup::without_thinking;
use crate::import::output::Output;
use crate::import::tree::{self, Node};
use crate::import::{content, time};
use crate::types::{ChatHead, Naming, Role, Transcript};

pub(super) fn recognises(record: &Json) -> bool {
    let is_tree = |chat: &Json| matches!(chat["history"]["messages"], Json::Object(_));
    is_tree(record) || is_tree(&record["chat"]) || matches!(record["chat"]["messages"], Json::Array(_))
}

pub(super) fn read(record: &Json, out: &mut Output) -> Result<()> {
    let chat = if record.has("chat") { &record["chat"] } else { record };
    let mut messages: Vec<_> =
        chat["history"]["messages"].fields().iter().map(|(id, message)| (Some(id.to_string()), message)).collect();
    if messages.is_empty() {
        messages.extend(chat["messages"].items().iter().map(|message| (message["id"].label(), message)));
    }
    let (mut nodes, mut seen, mut namer) = (Vec::new(), HashSet::new(), Namer::default());
    for (id, message) in messages {
        let id = id.filter(|id| id.len() <= MAX_ID_BYTES && seen.insert(id.clone()));
        let id = id.unwrap_or_else(|| namer.next(Role::User, message["content"].text()));
        let mut node = Node::new(id, message["parentId"].label(), time::parse(&message["timestamp"]));
        if let Some(role) = lists::role(message["role"].text(), out) {
            read_message(message, role, &mut node, out);
        }
        nodes.push(node);
    }
    let either = |key: &str| record[key].label().or_else(|| chat[key].label());
    let head = ChatHead {
        source: "open-webui".to_owned(),
        naming: Naming::of(&either("id")),
        chat_id: either("id").unwrap_or_else(|| tree::derived_chat_id(&nodes)),
        title: either("title"),
        project: either("folder_id"),
        as_of: time::parse(&record["updated_at"]),
        ..ChatHead::default()
    };
    let started = time::parse(&record["created_at"]).or_else(|| time::parse(&chat["timestamp"]));
    let leaf = chat["history"]["currentId"].label();
    out.chat(Transcript { head, turns: tree::thread(nodes, leaf.as_deref(), started) })
}

fn read_message(message: &Json, role: Role, node: &mut Node, out: &mut Output) {
    let (mut text, mut tools) = (content::join(content::texts(&message["content"], out)), Vec::new());
    if role == Role::Assistant {
        text = without_details(without_thinking(&text), &mut tools);
    }
    let items = message["output"].items();
    if text.trim().is_empty() {
        let said = items.iter().filter(|item| item["type"].text() == "message");
        text = content::join(said.flat_map(|item| content::texts(&item["content"], out)).map(without_thinking));
    }
    if role != Role::Tool || out.options.tools {
        node.say(role, &text);
    }
    if out.options.tools {
        if tools.is_empty() {
            tools.extend(items.iter().map(|item| match item["type"].text() {
                "function_call" => content::tool_call(item["name"].text(), &item["arguments"]),
                "function_call_output" => content::tool_output(item),
                _ => String::new(),
            }));
        }
        tools.iter().enumerate().for_each(|(place, text)| node.add(Role::Tool, None, place, text));
    }
}

/// Takes out the folded blocks of reasoning and tool use. A `<details>` that the model itself wrote has no type.
fn without_details(text: &str, tools: &mut Vec<String>) -> String {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"(?s)<details\s[^>]*?\btype="(reasoning|tool_calls|code_interpreter)"(.*?)(?:</details>\s*|\z)"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let before = text.len();
    let rest = BLOCK.replace_all(text, |block: &Captures| {
        if &block[1] != "reasoning" {
            let value = |name| block[2].split_once(&format!(" {name}=\""))?.1.split('"').next();
            let values = ["name", "arguments", "result", "output"].into_iter().filter_map(value);
            tools.push(content::join(values.map(decode_html_entities)));
        }
        ""
    });
    if rest.len() < before { rest.trim().to_owned() } else { rest.into_owned() }
}
