//! Where a format puts the chats of one file, and its account of what it left out.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::documents::Place;
use super::json::Json;
use super::limits::Flaw;
use super::{MAX_MESSAGE_BYTES, ReadOptions, Sink, Tally};
use crate::error::Result;
use crate::types::{ImportedNote, Transcript};
use crate::util::RealPath;
use crate::util::files::nearby;

/// Type names come from the file, so there can be any number, of any length.
const MAX_NOTES: usize = 20;
const MAX_TYPE_CHARS: usize = 40;

pub(super) struct Output<'a> {
    pub file: &'a str,
    /// The user named this very file, not a folder or an archive around it.
    pub is_named: bool,
    /// What the user asked to import: this file, or a folder or an archive around it.
    pub named: &'a str,
    pub place: Place,
    pub options: &'a ReadOptions,
    sink: &'a mut dyn Sink,
    any_message: bool,
    holds_memories: bool,
    may_be_empty: bool,
    skipped: BTreeMap<String, u64>,
    notes: BTreeMap<String, u64>,
}

impl<'a> Output<'a> {
    pub fn new(file: &'a str, options: &'a ReadOptions, sink: &'a mut dyn Sink) -> Self {
        Self {
            file,
            is_named: false,
            named: "",
            place: Place::default(),
            holds_memories: false,
            may_be_empty: false,
            options,
            sink,
            any_message: false,
            skipped: BTreeMap::new(),
            notes: BTreeMap::new(),
        }
    }

    /// Where the file lies, for a format that keeps more beside it.
    pub fn path(&self) -> PathBuf {
        path_of(self.file)
    }

    /// See [`Sink::has_read`].
    pub fn has_read(&mut self, chat_id: &str, stamp: i64) -> bool {
        self.sink.has_read(chat_id, stamp)
    }

    /// Spares a file with no messages its warning, unless the user named it or some of it was bad.
    pub fn may_be_empty(&mut self) {
        self.may_be_empty = true;
    }

    /// Passes on a record that could be parsed, and counts one that could not.
    pub fn sound<'b>(&mut self, record: Json<'b>) -> Option<Json<'b>> {
        if record.is_null() {
            self.skip_aloud(&Flaw::Invalid.to_string());
        }
        Some(record).filter(|record| !record.is_null())
    }

    /// Sends a chat, or its next piece, to the sink, unless it has no turns.
    pub fn chat(&mut self, mut transcript: Transcript) -> Result<()> {
        transcript.turns.retain(|turn| {
            let fits = turn.text.len() <= MAX_MESSAGE_BYTES;
            if !fits {
                self.skip_aloud(&format!("message over the limit of {} MiB", MAX_MESSAGE_BYTES >> 20));
            }
            fits
        });
        if transcript.turns.is_empty() && !transcript.head.is_whole {
            return Ok(());
        }
        self.any_message = true;
        self.sink.chat(transcript)
    }

    /// Says that the file's messages are sent later.
    pub fn deferred(&mut self) {
        self.any_message = true;
    }

    /// Sends memories to the sink. A file of them is not expected to hold messages.
    pub fn memories(&mut self, notes: Vec<ImportedNote>) {
        self.holds_memories = true;
        notes.into_iter().filter(|note| !note.text.trim().is_empty()).for_each(|note| self.sink.note(note));
    }

    /// Counts a bad record.
    pub fn skip(&mut self, reason: &str) {
        *self.skipped.entry(reason.to_owned()).or_default() += 1;
    }

    /// Counts a bad record, and names its file in a warning.
    pub fn skip_aloud(&mut self, reason: &str) {
        self.skip(reason);
        self.note(format!("skipped: {reason}"));
    }

    /// Counts something for the file's warning.
    pub fn note(&mut self, note: String) {
        let listed = self.notes.len() < MAX_NOTES || self.notes.contains_key(&note);
        *self.notes.entry(if listed { note } else { "other problems".to_owned() }).or_default() += 1;
    }

    /// Counts a sign that the format has drifted, such as an unknown "block type".
    pub fn unknown(&mut self, what: &str, name: &str) {
        let name: String = name.chars().take(MAX_TYPE_CHARS).collect();
        self.note(format!("left out: unknown {what} {name:?}, which may hold text"));
    }

    /// Adds to the tally. Not for a file of an unknown format, whose records were never messages.
    pub fn report(&self, format: &str, tally: &mut Tally) {
        for (reason, count) in &self.skipped {
            *tally.skipped.entry(reason.clone()).or_default() += count;
        }
        if !self.notes.is_empty() {
            let notes: Vec<_> = self.notes.iter().map(|(note, count)| format!("{note} ({count})")).collect();
            tally.warn(format!("{}: {}", self.file, notes.join("; ")));
        }
        let is_empty_by_design = self.may_be_empty && !self.is_named && self.skipped.is_empty();
        if !self.any_message && !self.holds_memories && !is_empty_by_design {
            let skipped: u64 = self.skipped.values().sum();
            tally.warn(format!("{}: recognised as {format}, but gave 0 messages ({skipped} skipped)", self.file));
        }
    }
}

/// A member of an archive has no real path, and keeps its name.
pub(super) fn path_of(file: &str) -> PathBuf {
    nearby(file).and_then(|path| path.real_path().ok()).unwrap_or_else(|| file.into())
}
