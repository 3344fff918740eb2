//! Messages as OpenAI's API and its imitators take them: a `role` and a `content`.

use super::lists::{self, Dialect, Said};
use crate::import::content;
use crate::import::json::Json;
use crate::import::output::Output;
use crate::types::Role;

pub(super) const DIALECT: Dialect = Dialect { source: "openai", is_message, read };

pub(super) fn recognises(record: &Json) -> bool {
    lists::holds(record, &DIALECT)
}

fn is_message(message: &Json) -> bool {
    let bodies = ["content", "parts", "tool_calls", "function_call"];
    message["role"].as_str().is_some() && bodies.iter().any(|key| message.has(key))
        || matches!(message["type"].text(), "function_call" | "function_call_output") && message.has("call_id")
}

fn read(message: &Json, out: &mut Output) -> Option<Said> {
    let body = if message.has("content") { &message["content"] } else { &message["parts"] };
    let (role, text) = match (message["type"].text(), message["role"].text()) {
        ("reasoning", _) => return None,
        ("function_call", "") => (Role::Tool, content::tool_call(message["name"].text(), &message["arguments"])),
        ("function_call_output", "") => (Role::Tool, content::tool_output(&message["output"])),
        _ if message["channel"].text() == "analysis" => return None,
        (_, role) => (lists::role(role, out)?, content::join(content::texts(body, out))),
    };
    let mut tools = Vec::new();
    if out.options.tools {
        let calls = message["tool_calls"].items().iter().map(|call| &call["function"]);
        let calls = calls.chain([&message["function_call"]]);
        tools.extend(calls.map(|call| content::tool_call(call["name"].text(), &call["arguments"])));
        tools.extend(content::tool_turns("", body).into_iter().map(|turn| turn.text));
    }
    Some(Said { role, text, tools })
}
