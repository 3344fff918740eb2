//! Gemini CLI's sessions: one object, or a log of messages and patches to replay.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::Log;
use crate::error::Result;
use crate::import::agent::{Dialogue, answers, opens_with};
use crate::import::ids::{Namer, fingerprint};
use crate::import::json::Json;
use crate::import::markup::extract;
use crate::import::output::Output;
use crate::import::{content, time, workspace};
use crate::types::{Branch, ChatHead, ImportedMessage, Role, Transcript};

const HIDDEN_TAGS: &[&str] = &["session_context", "hook_context", "state_snapshot"];
const REFERENCED_FILES: &str = "--- Content from referenced files ---";
/// What the program says in the user's name.
const CANNED_PROMPTS: &[&str] = &[
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Potential loop detected.",
    "System: Please continue.",
    "This is the Gemini CLI. We are setting up the context for our chat.",
];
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
    id: String,
    dialogue: Dialogue,
    /// The fingerprint of what the model was sent, which may be more than was shown.
    sent: String,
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
    /// The places of the entries that have each fingerprint, in order.
    alike: HashMap<String, Vec<usize>>,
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
        let (file, mut whole) = (out.path(), Dialogue::default());
        let folder = working_folder(&file, self.project_hash.as_deref());
        for Entry { mut dialogue, withdrawn, .. } in self.entries {
            dialogue.turns.iter_mut().for_each(|turn| turn.branch = withdrawn.then_some(Branch::Abandoned));
            whole.append(dialogue);
        }
        let Dialogue { mut turns, edits, .. } = whole;
        edits.attach(&mut turns, folder.as_deref());
        content::inherit_times(&mut turns, self.started);
        let Some(id) = self.id.or_else(|| Some(turns.first()?.message_id.clone())) else { return Ok(()) };
        if self.is_subagent {
            for turn in &mut turns {
                (turn.message_id, turn.branch) = (format!("{id}:{}", turn.message_id), Some(Branch::Subagent));
            }
        }
        let head = ChatHead {
            title: self.title,
            as_of: turns.iter().map(|turn| turn.time).fold(self.updated, Option::max),
            ..workspace::head("gemini-cli", id, folder, None)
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
        let list = fields["messages"].items();
        let repeats = if self.entries.is_empty() { vec![None; list.len()] } else { self.repeats(list, out) };
        for (message, repeated) in list.iter().zip(repeats) {
            match repeated {
                Some(place) => self.places.extend(message["id"].label().map(|id| (id, place))),
                None => self.message(message, out),
            }
        }
    }

    /// The entry that each message of a new list only repeats. Compression writes the latest turns again, under new ids
    /// and with the present time, so they are matched by their text, from the end.
    fn repeats(&self, list: &[Json], out: &mut Output) -> Vec<Option<usize>> {
        let known = |message: &Json| self.places.get(message["id"].text()).copied();
        let (kept, mut end) = (list.iter().filter_map(known).collect::<HashSet<_>>(), self.entries.len());
        let mut repeats = vec![None; list.len()];
        for (message, repeated) in list.iter().zip(&mut repeats).rev() {
            let print = sent(message, out);
            *repeated = match known(message) {
                Some(place) => {
                    Some(place).filter(|&place| self.entries[place].sent == print && !message.has("toolCalls"))
                }
                None => self.alike.get(&print).and_then(|places| {
                    let earlier = &places[..places.partition_point(|&place| place < end)];
                    earlier.iter().copied().rfind(|place| !kept.contains(place) && !self.entries[*place].withdrawn)
                }),
            };
            end = repeated.unwrap_or(end);
        }
        repeats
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
        let place = *self.places.entry(id.clone()).or_insert(self.entries.len());
        // A message that is written again keeps its first id and its time.
        let earlier = self.entries.get(place);
        let (id, mut dialogue) = (earlier.map_or(id, |earlier| earlier.id.clone()), Dialogue::default());
        dialogue.time =
            earlier.and_then(|earlier| earlier.dialogue.time).or_else(|| time::parse(&message["timestamp"]));
        if !text.is_empty() {
            dialogue.push(ImportedMessage::new(&id, role, text));
        }
        follow_tools(&id, message["toolCalls"].items(), &mut dialogue, out);
        let entry = Entry { id, dialogue, sent: sent(message, out), withdrawn: false };
        if !entry.sent.is_empty() && earlier.is_none_or(|earlier| earlier.sent != entry.sent) {
            let places = self.alike.entry(entry.sent.clone()).or_default();
            places.insert(places.partition_point(|&other| other < place), place);
        }
        match self.entries.get_mut(place) {
            Some(earlier) => *earlier = entry,
            None => self.entries.push(entry),
        }
    }
}

fn follow_tools(id: &str, calls: &[Json], dialogue: &mut Dialogue, out: &Output) {
    if out.options.tools {
        let texts = calls.iter().flat_map(|call| {
            [content::tool_call(call["name"].text(), &call["args"]), content::tool_output(&call["result"])]
        });
        content::numbered_tools(id, texts).into_iter().for_each(|turn| dialogue.push(turn));
    }
    for (place, call) in
        calls.iter().enumerate().filter(|(_, call)| !matches!(call["status"].text(), "error" | "cancelled"))
    {
        dialogue.edits.note_call(dialogue.turns.len(), "", call["name"].text(), &call["args"]);
        if call["name"].text() == "ask_user" {
            let result = Json::from_text(&content::tool_output(&call["result"]));
            let given = (0..).map(|number: usize| answers::choices(&result["answers"][&number.to_string()]));
            dialogue.answered(&format!("{id}:{place}"), answers::questions(&call["args"]).into_iter().zip(given));
        }
    }
}

/// What tells a message when it is written again: its text, or else its calls. Empty if it has neither.
fn sent(message: &Json, out: &mut Output) -> String {
    let role = if message["type"].text() == "user" { Role::User } else { Role::Assistant };
    match cleaned(&message["content"], role, out) {
        text if text.is_empty() => message["toolCalls"].items().iter().map(|call| call["id"].text()).collect(),
        text => fingerprint(role, &text),
    }
}

fn visible(message: &Json, role: Role, out: &mut Output) -> String {
    let is_displayed = content::texts(&message["displayContent"], out).iter().any(|text| !text.trim().is_empty());
    cleaned(&message[if is_displayed { "displayContent" } else { "content" }], role, out)
}

fn cleaned(body: &Json, role: Role, out: &mut Output) -> String {
    let is_canned = |text: &&str| role == Role::User && opens_with(text, CANNED_PROMPTS);
    let mut text = content::join(content::texts(body, out).into_iter().filter(|text| !is_canned(text)));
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
