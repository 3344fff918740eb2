//! Finds what the assistant said. It asks, plans and concludes through tools, which older replies call in XML.

use std::borrow::Cow;

use super::Task;
use crate::import::content;
use crate::import::json::Json;
use crate::import::markup::extract;
use crate::import::output::Output;
use crate::types::Role;

/// The tools that speak to the user, each with the argument that it shows.
const SPEAKING: &[(&str, &str)] = &[
    ("act_mode_respond", "response"),
    ("ask_followup_question", "question"),
    ("ask_question", "question"),
    ("attempt_completion", "result"),
    ("plan_mode_respond", "response"),
    ("plan_mode_response", "response"),
    ("submit_and_exit", "summary"),
];
const SILENT: &str = "access_mcp_resource apply_diff apply_patch browser_action codebase_search condense \
    execute_command fetch_instructions focus_chain generate_explanation generate_image insert_content inspect_site \
    list_code_definition_names list_files load_mcp_documentation new_rule new_task read_file replace_in_file \
    report_bug run_slash_command search_and_replace search_files summarize_task switch_mode task_progress \
    update_todo_list use_mcp_tool use_skill use_subagents web_fetch web_search write_to_file";
/// What the program adds in the model's name.
const NOTICES: &[&str] = &["[Response interrupted by", "Failure: I did not provide a response."];

impl Task {
    pub(super) fn reply(&mut self, id: Option<String>, parts: &[Json], out: &mut Output) {
        let (mut said, mut calls) = (Vec::new(), Vec::new());
        for part in parts {
            if part["type"].text() == "tool_use" {
                let tool = part["name"].text();
                self.tools.insert(part["id"].text().to_owned(), tool.to_owned());
                said.extend(shown_by(tool).and_then(|key| part["input"][key].label()));
                continue;
            }
            for text in content::texts(part, out) {
                let text = ["thinking", "think"].iter().fold(text.to_owned(), |text, tag| extract(&text, tag, true).0);
                let mut rest = NOTICES.iter().fold(&*text, |text, notice| text.split(notice).next().unwrap_or(text));
                while let Some((before, tool, body, after)) = next_call(rest) {
                    said.push(before.to_owned());
                    match shown_by(tool) {
                        Some(key) => said.push(argument(body, key).unwrap_or(body).to_owned()),
                        None => calls.push((tool.to_owned(), body.to_owned())),
                    }
                    rest = after;
                }
                said.push(rest.to_owned());
            }
        }
        said.retain(|text| !text.trim().is_empty());
        self.say_all(id.as_deref(), Role::Assistant, &said);
        for (tool, body) in &calls {
            let path = argument(body, "path").map(|path| (Cow::Borrowed("path"), Json::Text(path.trim().into())));
            let whole = (Cow::Borrowed("input"), Json::Text(body.trim().into()));
            self.dialogue.call("", tool, &Json::Object(path.into_iter().chain([whole]).collect()), out);
        }
        for part in parts.iter().filter(|part| part["type"].text() == "tool_use") {
            if shown_by(part["name"].text()).is_none() {
                self.dialogue.call(part["id"].text(), part["name"].text(), &part["input"], out);
            }
        }
    }
}

fn shown_by(tool: &str) -> Option<&'static str> {
    SPEAKING.iter().find(|(name, _)| *name == tool).map(|(_, key)| *key)
}

/// The text before the first call in XML, its tool, its body and the text after it. A call may be cut short.
fn next_call(text: &str) -> Option<(&str, &str, &str, &str)> {
    text.match_indices('<').find_map(|(at, _)| {
        let rest = &text[at + 1..];
        let (tool, inside) = rest.split_at(rest.find(|c: char| !c.is_ascii_lowercase() && c != '_')?);
        let is_known = shown_by(tool).is_some() || SILENT.split(' ').any(|known| known == tool);
        let inside = inside.strip_prefix('>').filter(|_| is_known && !text[..at].ends_with('`'))?;
        let (body, after) = inside.split_once(&format!("</{tool}>")).unwrap_or((inside, ""));
        Some((&text[..at], tool, body, after))
    })
}

fn argument<'a>(body: &'a str, key: &str) -> Option<&'a str> {
    let (_, inside) = body.split_once(&format!("<{key}>"))?;
    Some(inside.split_once(&format!("</{key}>")).map_or(inside, |(value, _)| value))
}
