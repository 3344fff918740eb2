//! ShareGPT: each chat lists `from` and `value` pairs under `conversations`.

use super::lists::{self, Dialect, Said};
use crate::import::json::Json;
use crate::import::output::Output;
use crate::import::{content, html};
use crate::types::Role;

pub(super) const DIALECT: Dialect = Dialect { source: "sharegpt", is_message, read };

pub(super) fn recognises(record: &Json) -> bool {
    lists::holds(record, &DIALECT)
}

fn is_message(message: &Json) -> bool {
    message["from"].as_str().is_some() && message.has("value")
}

fn read(message: &Json, out: &mut Output) -> Option<Said> {
    let role = lists::role(message["from"].text(), out)?;
    let body = if message.has("value") { &message["value"] } else { &message["text"] };
    let text = content::join(content::texts(body, out));
    let text = if role == Role::Assistant && is_scraped(text.trim()) { html::to_text(&text) } else { text };
    Some(Said { role, text, tools: Vec::new() })
}

/// A scraped reply is markup from end to end. One that only shows some HTML is not.
fn is_scraped(text: &str) -> bool {
    ["<div", "<p>", "<p ", "<ol", "<ul", "<pre>"].iter().any(|tag| text.starts_with(tag)) && text.ends_with('>')
}
