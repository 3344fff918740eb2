//! Cursor's chats: its agent's transcripts, as JSON Lines or plain text, and its editor's database.
//!
//! A chat may be in both under one id. A transcript has no ids for its messages, so both name them by their text.

pub(super) mod database;
mod folder;
pub(in crate::import) mod plain;

use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use super::Log;
use crate::error::Result;
use crate::import::agent::{Dialogue, is_uuid, name_of, opens_with};
use crate::import::json::Json;
use crate::import::markup::{extract, leading_element, without_thinking};
use crate::import::output::Output;
use crate::import::{content, time, workspace};
use crate::types::{ChatHead, Role};

pub(super) const SOURCE: &str = "cursor";
pub(super) const TRANSCRIPTS: &str = "agent-transcripts";
/// Stands for reasoning.
const REDACTED: &str = "[REDACTED]";
/// Prompts that Cursor writes for the user.
const CANNED: &[&str] = &[
    "Briefly inform the user about the task result",
    "The above subagent result is already visible to the user",
    "The beginning of the above subagent result is already visible",
    "[Previous conversation summary]",
];
const CANNED_AFTER_A_TITLE: &str = "Implement the plan as specified, it is attached for your reference";
/// How many of a transcript's paths are kept to find its folder by.
const CLUES: usize = 64;

pub(super) fn recognises(record: &Json) -> bool {
    let is_spoken = matches!(record["role"].text(), "user" | "assistant") && record["message"].has("content");
    is_spoken && !record.has("type") && !record.has("content") || record["type"].text() == "turn_ended"
}

pub(super) fn open() -> Box<dyn Log> {
    Box::<Session>::default()
}

#[derive(Default)]
struct Session {
    dialogue: Dialogue,
    /// Paths that its tools were given.
    paths: Vec<String>,
}

impl Log for Session {
    fn record(&mut self, record: &Json, out: &mut Output) -> Result<()> {
        let body = &record["message"]["content"];
        match record["role"].text() {
            "user" => self.prompt(&content::texts(body, out).join("\n")),
            "assistant" => content::texts(body, out).into_iter().for_each(|text| reply(&mut self.dialogue, text)),
            "" | "system" | "tool" => {}
            _ => out.skip_aloud("message with no known role"),
        }
        for part in content::parts(body) {
            match part["type"].text() {
                "tool_use" => self.call(part["name"].text(), &part["input"], out),
                "tool_result" => self.dialogue.result(part, out),
                _ => {}
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Output) -> Result<()> {
        let file = out.path();
        let project = file.ancestors().find(|folder| folder.ends_with(TRANSCRIPTS)).and_then(Path::parent);
        let id = chat_id(&file).filter(|id| project.is_some() || is_uuid(id)).unwrap_or_default();
        let above = file.parent().filter(|folder| folder.ends_with("subagents")).and_then(Path::parent);
        let parent = above.and_then(name_of).map(|name| if name == TRANSCRIPTS { id.clone() } else { name });
        let head = match project.and_then(|project| folder::find(project, &self.paths)) {
            Some(folder) => workspace::head(SOURCE, id, Some(folder), None),
            // The database may know better than a guess.
            None => workspace::yielding(ChatHead {
                project: project.and_then(folder::guess_name),
                ..workspace::head(SOURCE, id, None, None)
            }),
        };
        self.dialogue.send_under(parent, head, out)
    }

    fn may_be_growing(&self) -> bool {
        true
    }
}

impl Session {
    fn prompt(&mut self, text: &str) {
        let context = text.rsplit_once("<user_query>").map_or(text, |(context, _)| context);
        let written = extract(context, "timestamp", false).1.into_iter().rev().find_map(written_time);
        self.dialogue.time = written.or(self.dialogue.time);
        self.dialogue.say(None, Role::User, typed(text));
    }

    fn call(&mut self, tool: &str, arguments: &Json, out: &Output) {
        let paths = ["path", "working_directory", "target_directory"].iter().filter_map(|key| arguments[key].label());
        self.paths.extend(paths.take(CLUES - self.paths.len()));
        self.dialogue.call("", tool, arguments, out);
    }
}

pub(super) fn chat_id(transcript: &Path) -> Option<String> {
    Some(name_of(transcript)?.split('.').next()?.to_owned())
}

/// The user's words follow all that the program attached, which may itself quote the tag.
pub(super) fn typed(text: &str) -> &str {
    let opening = text.rfind("\n<user_query>").map(|at| at + 1).or_else(|| text.find("<user_query>"));
    let mut rest = text;
    if let Some(query) = opening.map(|at| &text[at + "<user_query>".len()..]) {
        rest = query.rsplit_once("</user_query>").map_or(query, |(query, _)| query);
    } else {
        while let Some((_, after)) = leading_element(rest).filter(|(tag, _)| tag.contains('_') || *tag == "timestamp") {
            rest = after;
        }
    }
    unless_canned(rest)
}

fn unless_canned(prompt: &str) -> &str {
    if opens_with(prompt, CANNED) || prompt.contains(CANNED_AFTER_A_TITLE) { "" } else { prompt }
}

fn reply(dialogue: &mut Dialogue, text: &str) {
    let mut text = without_thinking(text).trim_end();
    while let Some(shown) = text.strip_suffix(REDACTED) {
        text = shown.trim_end();
    }
    dialogue.say(None, Role::Assistant, text);
}

/// Reads a time such as `Monday, Jun 8, 2026, 2:15 PM (UTC+5:30)`.
fn written_time(text: &str) -> Option<Timestamp> {
    let text = text.replace(['\u{202F}', '\u{A0}'], " ").replace('\u{2212}', "-");
    let (local, zone) = text.trim().split_once(" (").unwrap_or((text.trim(), ""));
    let local = local.split_once("day, ").map_or(local, |(_, date)| date);
    let offset = zone.trim_end_matches(')').trim_start_matches("UTC").trim_start_matches("GMT");
    let (hours, minutes) = offset.split_once(':').unwrap_or((offset, "0"));
    let hours: i8 = if hours.is_empty() { 0 } else { hours.parse().ok()? };
    let minutes = i64::from(minutes.parse::<u8>().ok()?) * if offset.starts_with('-') { -1 } else { 1 };
    time::from_text(local)?.checked_sub(SignedDuration::from_mins(i64::from(hours) * 60 + minutes)).ok()
}
