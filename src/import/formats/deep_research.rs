//! ChatGPT's Deep Research reports, which its export keeps in the state of a widget and not in a reply.

use std::collections::HashSet;

use super::chatgpt::without_markers;
use crate::import::content;
use crate::import::json::Json;
use crate::import::tree::Node;
use crate::types::{Kind, Role};

/// How the state is shown to the model.
const PREFACE: &str = "The latest state of the widget is:";

/// The reports of one chat. Several messages may carry the same one.
#[derive(Default)]
pub(super) struct Reports(HashSet<String>);

impl Reports {
    pub fn read(&mut self, message: &Json, node: &mut Node) {
        let (metadata, sdk) = (&message["metadata"], &message["metadata"]["chatgpt_sdk"]);
        let holders = [sdk, &sdk["tool_response_metadata"], metadata];
        let mut states =
            holders.into_iter().flat_map(|holder| [&holder["widget_state"], &holder["venus_widget_state"]]);
        let stored = states.find_map(|state| state.as_str().map_or_else(|| report(state), report_in));
        let shown = || {
            let body = &message["content"];
            let mut texts = body["parts"].items().iter().chain([&body["text"]]);
            texts.find_map(|text| report_in(text.text().strip_prefix(PREFACE)?))
        };
        if let Some(text) = stored.or_else(shown).filter(|text| self.0.insert(text.clone())) {
            node.add(Role::Assistant, Some(Kind::Document), "report", &text);
        }
    }
}

fn report_in(state: &str) -> Option<String> {
    state.contains("report_message").then(|| report(&Json::from_text(state)))?
}

fn report(state: &Json) -> Option<String> {
    let body = &state["report_message"]["content"];
    let parts = body["parts"].items().iter().chain([body]);
    let text = content::join(parts.map(|part| without_markers(part.as_str().unwrap_or(part["text"].text()))));
    Some(text).filter(|text| !text.is_empty())
}
