//! Gemini CLI's sessions: one object, or a log of messages and patches to replay.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::Log;
use crate::error::Result;
use crate::import::ids::Namer;
use crate::import::json::Json;
use crate::import::markup::extract;
use crate::import::output::Output;
use crate::import::{content, time, workspace};
use crate::types::{Branch, ChatHead, ImportedMessage, Role, Transcript};

const HIDDEN_TAGS: &[&str] = &["session_context", "hook_context", "state_snapshot"];
const REFERENCED_FILES: &str = "--- Content from referenced files ---";
/// What the program says in the model's name, after context that it injected.
const CANNED_REPLIES: &[&str] = &["Got it. Thanks for the context!", "Got it. Thanks for the additional context!"];

pub(super) fn recognises(record: &Json) -> bool {
    is_header(record)
        || record["$set"].has("lastUpdated")
        || record["$set"].has("messages")
        || matches!(record["type"].text(), "user" | "gemini") && ["id", "content"].iter().all(|key| record.has(key))
}

fn is_header(record: &Json) -> bool {
    let lists_replies = || record["messages"].items().iter().any(|message| message["type"].text() == "gemini");
    record.has("sessionId") && (record.has("projectHash") || record.has("startTime") || lists_replies())
}

pub(super) fn open() -> Box<dyn Log> {
    Box::<Session>::default()
}

struct Entry {
    turns: Vec<ImportedMessage>,
    withdrawn: bool,
}

#[derive(Default)]
struct Session {
    id: Option<String>,
    title: Option<String>,
    project_hash: Option<String>,
    is_subagent: bool,
    started: Option<Timestamp>,
    updated: Option<Timestamp>,
    entries: Vec<Entry>,
    places: HashMap<String, usize>,
    namer: Namer,
}

impl Log for Session {
    fn record(&mut self, record: &Json, out: &mut Output) -> Result<()> {
        if let Some(id) = record["$rewindTo"].label() {
            let from = self.places.get(&id).copied().unwrap_or(self.entries.len());
            self.entries[from..].iter_mut().for_each(|entry| entry.withdrawn = true);
        } else if record.has("$set") {
            self.patch(&record["$set"], out);
        } else if is_header(record) {
            if self.id.is_some() && self.id != record["sessionId"].label() {
                Box::new(std::mem::take(self)).finish(out)?;
            }
            self.patch(record, out);
        } else {
            self.message(record, out);
        }
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Output) -> Result<()> {
        let label = |entry: Entry| {
            let branch = entry.withdrawn.then_some(Branch::Abandoned);
            entry.turns.into_iter().map(move |turn| ImportedMessage { branch, ..turn })
        };
        let mut turns: Vec<ImportedMessage> = self.entries.into_iter().flat_map(label).collect();
        content::inherit_times(&mut turns, self.started);
        let Some(id) = self.id.or_else(|| Some(turns.first()?.message_id.clone())) else { return Ok(()) };
        if self.is_subagent {
            for turn in &mut turns {
                (turn.message_id, turn.branch) = (format!("{id}:{}", turn.message_id), Some(Branch::Subagent));
            }
        }
        let file = Path::new(out.file).canonicalize().unwrap_or_else(|_| out.file.into());
        let head = ChatHead {
            title: self.title,
            as_of: turns.iter().map(|turn| turn.time).fold(self.updated, Option::max),
            ..workspace::head("gemini-cli", id, working_folder(&file, self.project_hash.as_deref()), None)
        };
        let head = match parent_session(&file).filter(|_| self.is_subagent) {
            Some(chat_id) => workspace::yielding(ChatHead { chat_id, ..head }),
            None => head,
        };
        out.chat(Transcript { head, turns })
    }

    fn may_be_growing(&self) -> bool {
        true
    }
}

impl Session {
    /// A new list of messages displaces the old one, which stays as earlier history.
    fn patch(&mut self, fields: &Json, out: &mut Output) {
        self.id = self.id.take().or_else(|| fields["sessionId"].label());
        self.title = fields["summary"].label().or(self.title.take());
        self.project_hash = fields["projectHash"].label().or(self.project_hash.take());
        self.is_subagent |= fields["kind"].text() == "subagent";
        self.started = self.started.or_else(|| time::parse(&fields["startTime"]));
        self.updated = self.updated.max(time::parse(&fields["lastUpdated"]));
        fields["messages"].items().iter().for_each(|message| self.message(message, out));
    }

    fn message(&mut self, message: &Json, out: &mut Output) {
        let (role, text) = match message["type"].text() {
            "user" => (Role::User, visible(message, Role::User, out)),
            "gemini" | "model" => (Role::Assistant, visible(message, Role::Assistant, out)),
            "" => return out.skip_aloud("message with no known role"),
            "info" | "warning" | "error" => (Role::Tool, String::new()),
            other => return out.unknown("message type", other),
        };
        let id = message["id"].label().unwrap_or_else(|| self.namer.next(role, &text));
        let mut turns: Vec<ImportedMessage> =
            (!text.is_empty()).then(|| ImportedMessage::new(&id, role, text)).into_iter().collect();
        if out.options.tools {
            let texts = message["toolCalls"].items().iter().flat_map(|call| {
                [content::tool_call(call["name"].text(), &call["args"]), content::tool_output(&call["result"])]
            });
            turns.extend(content::numbered_tools(&id, texts));
        }
        let time = time::parse(&message["timestamp"]);
        turns.iter_mut().for_each(|turn| turn.time = time);
        let (entry, place) = (Entry { turns, withdrawn: false }, *self.places.entry(id).or_insert(self.entries.len()));
        match self.entries.get_mut(place) {
            Some(earlier) => *earlier = entry,
            None => self.entries.push(entry),
        }
    }
}

fn visible(message: &Json, role: Role, out: &mut Output) -> String {
    let mut text = content::join(content::texts(&message["displayContent"], out));
    if text.is_empty() {
        text = content::join(content::texts(&message["content"], out));
    }
    if role == Role::Assistant {
        return if CANNED_REPLIES.contains(&text.as_str()) { String::new() } else { text };
    }
    if let Some((typed, _)) = text.split_once(REFERENCED_FILES) {
        text.truncate(typed.trim_end().len());
    }
    HIDDEN_TAGS.iter().fold(text, |text, tag| extract(&text, tag, true).0)
}

/// A subagent's log lies in `chats/PARENT/`, and names its parent nowhere else.
fn parent_session(file: &Path) -> Option<String> {
    let folder = file.parent().filter(|folder| folder.parent().is_some_and(|above| above.ends_with("chats")))?;
    Some(folder.file_name()?.to_string_lossy().into_owned())
}

/// A log holds only a hash of its folder. The path is in a marker beside `chats`, or in the list of projects.
fn working_folder(file: &Path, hash: Option<&str>) -> Option<String> {
    let project = file.ancestors().find(|folder| folder.ends_with("chats"))?.parent()?;
    if let Some(marker) = workspace::side_file(&project.join(".project_root")) {
        return Some(marker.trim().to_owned()).filter(|folder| !folder.is_empty());
    }
    let mut list = workspace::side_file(&project.parent()?.parent()?.join("projects.json"))?.into_bytes();
    let list = Json::parse(&mut list).ok()?;
    let hashed = |folder: &str| Sha256::digest(folder).iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let found = list["projects"].fields().iter().find(|(folder, name)| {
        project.file_name().is_some_and(|own| own == name.text()) || hash == Some(&hashed(folder))
    });
    found.map(|(folder, _)| folder.to_string())
}
