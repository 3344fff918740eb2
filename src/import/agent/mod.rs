//! What the readers of coding agents' logs share.

pub(super) mod answers;
pub(super) mod authorship;
pub(super) mod editor;
mod edits;

use std::path::Path;

use jiff::Timestamp;

pub(super) use self::edits::Edits;
use super::ids::{self, Namer};
use super::json::Json;
use super::output::Output;
use super::{content, workspace};
use crate::error::Result;
use crate::types::{Branch, ChatHead, ImportedMessage, Naming, Role, Transcript};

/// A session's turns, as they are read.
#[derive(Default)]
pub(super) struct Dialogue {
    pub turns: Vec<ImportedMessage>,
    pub edits: Edits,
    /// Of the turns that are added next.
    pub time: Option<Timestamp>,
    pub branch: Option<Branch>,
    namer: Namer,
}

impl Dialogue {
    /// Adds a turn, unless it is blank. One with no id is named by its text.
    pub fn say(&mut self, id: Option<String>, role: Role, text: &str) {
        let text = content::join([text.trim()]);
        if !text.is_empty() {
            let id = id.unwrap_or_else(|| self.namer.next(role, &text));
            self.push(ImportedMessage::new(id, role, text));
        }
    }

    pub fn push(&mut self, turn: ImportedMessage) {
        self.turns.push(ImportedMessage { time: self.time, branch: self.branch, ..turn });
    }

    /// Moves on to the time that a record gives, if it gives one.
    pub fn date(&mut self, time: &Json) {
        self.time = super::time::parse(time).or(self.time);
    }

    /// A tool's call. `id` is what its result will name it by.
    pub fn call(&mut self, id: &str, tool: &str, arguments: &Json, out: &Output) {
        self.edits.note_call(self.turns.len(), id, tool, arguments);
        if out.options.tools {
            self.say(None, Role::Tool, &content::tool_call(tool, arguments));
        }
    }

    pub fn result(&mut self, result: &Json, out: &Output) {
        if out.options.tools {
            self.say(None, Role::Tool, &content::tool_output(result));
        }
    }

    /// Adds what the user answered to a tool's questions.
    pub fn answered(&mut self, id: &str, pairs: impl IntoIterator<Item = answers::Pair>) {
        answers::turns(id, pairs).into_iter().for_each(|turn| self.push(turn));
    }

    pub fn append(&mut self, later: Self) {
        self.edits.append(self.turns.len(), later.edits);
        self.turns.extend(later.turns);
    }

    /// Sends the chat. A head with no id gets one from the opening turns.
    ///
    /// Agents save a session before its first prompt, so one with no turns is no fault.
    pub fn send(mut self, mut head: ChatHead, out: &mut Output) -> Result<()> {
        out.may_be_empty();
        content::inherit_times(&mut self.turns, None);
        self.edits.attach(&mut self.turns, head.folder.as_deref());
        if head.chat_id.is_empty() {
            (head.chat_id, head.naming) = (ids::from_opening(&self.turns), Naming::Derived);
        }
        out.chat(Transcript { head, turns: self.turns })
    }

    /// Sends a subagent's session as part of the chat that started it, or where there is none, as a chat of its own.
    pub fn send_under(mut self, parent: Option<String>, head: ChatHead, out: &mut Output) -> Result<()> {
        let Some(chat_id) = parent else { return self.send(head, out) };
        for turn in &mut self.turns {
            turn.message_id = format!("{}:{}", head.chat_id, turn.message_id);
            turn.branch = Some(Branch::Subagent);
        }
        self.send(workspace::yielding(ChatHead { chat_id, ..head }), out)
    }

    pub fn latest(&self) -> Option<Timestamp> {
        self.turns.iter().filter_map(|turn| turn.time).max()
    }
}

/// The JSON in a file that lies beside a log, or null.
pub(super) fn side_json(path: &Path) -> Json<'static> {
    Json::from_text(&workspace::side_file(path).unwrap_or_default())
}

/// The last part of a path.
pub(super) fn name_of(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().into_owned())
}

pub(super) fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

pub(super) fn opens_with(text: &str, openings: &[&str]) -> bool {
    let text = text.trim_start();
    openings.iter().any(|opening| text.starts_with(opening))
}
