//! Finds the user's words in a turn of the user's role.

use super::{Task, text_of};
use crate::import::agent::opens_with;
use crate::import::content;
use crate::import::json::Json;
use crate::import::markup::leading_element;
use crate::import::output::Output;
use crate::types::Role;

const TAGS: &[&str] = &["task", "feedback", "answer", "user_message", "user_input", "user_command"];
/// The tools whose result is what the user typed.
const ASKING: &[&str] =
    &["ask_followup_question", "ask_question", "attempt_completion", "plan_mode_respond", "plan_mode_response"];
/// What the program says before the user's words, in the result of any tool.
const FRAMES: &[&str] = &["The user denied", "The user approved", "The user provided", "The user has provided"];
const FRAME_AFTER_OUTPUT: &str = "\nThe user provided the following feedback:\n<feedback>";
const FAILURES: &[&str] = &["The user denied", "The tool execution failed", "Skipping tool", "Error", "<error"];
/// How the program's own parts open, besides with a tag.
const NOTICES: &[&str] = &[
    "[ERROR]",
    "[NOTE]",
    "[TASK RESUMPTION]",
    "[SYSTEM",
    "# task_progress",
    "# TODO",
    "# Todo",
    "# Next Steps",
    "Tool [",
    "Skipping tool",
    "The user ",
    "You seem to be having trouble",
    "Please continue from the following summary",
    "This session is being continued",
];

impl Task {
    pub(super) fn prompt(&mut self, id: Option<String>, parts: &[Json], out: &Output) {
        let (mut typed, mut untagged, mut has_results) = (Vec::new(), None, false);
        // The tool that the part before named, without giving its result.
        let mut announced = None;
        for part in parts {
            let text = text_of(part);
            let (call, tool, result) = if part["type"].text() == "tool_result" {
                let (call, output) = (part["tool_use_id"].text(), content::tool_output(&part["content"]));
                let (named, result) = headed(&output).unwrap_or((part["name"].text(), &output));
                (call, self.tools.get(call).map_or(named, String::as_str).to_owned(), result.to_owned())
            } else if text.starts_with("<environment_details>") {
                self.facts.learn(text);
                continue;
            } else if let Some(tool) = announced.take() {
                ("", tool, text.to_owned())
            } else if let Some((tool, result)) = headed(text) {
                announced = result.is_empty().then(|| tool.to_owned());
                ("", tool.to_owned(), result.to_owned())
            } else {
                text.split_once("<environment_details>").inspect(|(_, details)| self.facts.learn(details));
                typed.extend(feedback(text).or_else(|| tagged(text)));
                untagged = untagged.or(Some(text).filter(|text| !text.is_empty() && !is_notice(text)));
                continue;
            };
            has_results = true;
            let status = Json::from_text(result.lines().next().unwrap_or_default())["status"].label();
            if part["is_error"].is_true()
                || opens_with(&result, FAILURES)
                || matches!(status.as_deref(), Some("denied" | "error"))
            {
                self.dialogue.edits.cancel(call);
            }
            typed.extend(said_to(&tool, &result).filter(|_| !part["is_error"].is_true() || !ASKING.contains(&&*tool)));
            self.dialogue.result(&Json::Text(result.into()), out);
        }
        if typed.is_empty() && !has_results {
            typed.extend(untagged.and_then(|text| text.split("<environment_details>").next()).map(str::to_owned));
        }
        self.say_all(id.as_deref(), Role::User, &typed);
    }
}

/// The tool and the result in text such as `[read_file for 'a.rs'] Result: …`.
fn headed(text: &str) -> Option<(&str, &str)> {
    let (heading, result) = text.strip_prefix('[')?.split_once("] Result:")?;
    let tool = heading.split(' ').next()?;
    let is_a_name = !tool.is_empty() && tool.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    is_a_name.then_some((tool, result.trim()))
}

/// A file or a command's output may hold the same tags, so they count only where the program puts them.
fn said_to(tool: &str, result: &str) -> Option<String> {
    if let Some(note) = feedback(result) {
        Some(note)
    } else if tool == "ask_question" {
        Some(result.to_owned())
    } else if ASKING.contains(&tool) || opens_with(result, FRAMES) {
        tagged(result)
    } else if result.starts_with("Command is still running") {
        tagged(&result[result.rfind(FRAME_AFTER_OUTPUT)?..])
    } else {
        None
    }
}

/// Roo Code gives a note on a tool as JSON.
fn feedback(text: &str) -> Option<String> {
    let note = Json::from_text(text.lines().next().filter(|line| line.starts_with("{\"status\""))?);
    note["feedback"].label().filter(|_| matches!(note["status"].text(), "denied" | "approved" | "guidance"))
}

/// The body of the first of the user's tags. Instructions may come before it, and the files that it mentions after.
fn tagged(mut text: &str) -> Option<String> {
    while let Some((_, after)) = leading_element(text).filter(|(tag, _)| !TAGS.contains(tag)) {
        text = after;
    }
    let opening = |tag: &'static str| {
        let is_whole = |&(at, open): &(usize, &str)| text[at + open.len()..].starts_with(['>', ' ']);
        let starts_line = |&(at, _): &(usize, &str)| at == 0 || text[..at].ends_with(['\n', ':', ' ']);
        Some((text.match_indices(&format!("<{tag}")).filter(is_whole).find(starts_line)?.0, tag))
    };
    let (at, tag) = TAGS.iter().copied().filter_map(opening).min()?;
    let (inside, close) = (text[at..].split_once('>')?.1, format!("</{tag}>"));
    let (body, _) = inside.split_once(&format!("\n{close}")).or_else(|| inside.split_once(&close))?;
    Some(body.replace(" (see below for file content)", "").replace(" (see below for folder content)", ""))
}

fn is_notice(text: &str) -> bool {
    opens_with(text, NOTICES) || leading_element(text).is_some_and(|(tag, _)| tag.contains(['_', '-']))
}
