//! Reads chat histories, and streams them to a sink. Knows nothing of storage.
//!
//! Bytes pass through `unpack` (folders, archives, compression), `decode` (text encodings), `records` (one JSON value
//! at a time) and `detect`, which hands each record to its row of the table in `formats`. A SQLite file goes from
//! `unpack` to `database`, and `documents` takes the files that are neither chats nor memories.

mod agent;
mod calendar;
mod charset;
mod content;
mod database;
mod decode;
mod detect;
mod documents;
mod formats;
mod git;
mod held;
mod html;
mod ids;
mod json;
mod limits;
mod mail;
mod markup;
mod notes;
mod outcome;
mod output;
mod parts;
mod records;
mod script;
#[cfg(test)]
mod tests;
mod time;
mod tree;
mod unpack;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::types::{ImportedNote, MAX_MESSAGE_BYTES, Transcript};
pub(crate) use content::as_said;
pub(crate) use decode::encoding_named;
pub use documents::document_id;
pub(crate) use documents::{chat_hash, document_path, is_document, is_passed_over, masked_id, read_document};
pub(crate) use held::finish;
pub(crate) use ids::CopyNamer;
pub(crate) use notes::{escaping, own};
use outcome::Outcome;
use unpack::Unpacker;
pub(crate) use workspace::locate;

const MAX_WARNINGS: usize = 50;

/// Takes chats as they are read.
pub(crate) trait Sink {
    /// An error ends the read, and comes back from it unchanged.
    fn chat(&mut self, transcript: Transcript) -> Result<()>;

    /// Takes a memory. A sink that wants chats alone ignores it.
    fn note(&mut self, _note: ImportedNote) {}

    /// Whether this chat of a database has been taken before with the same `stamp`, and so need not be read.
    fn has_read(&mut self, _chat_id: &str, _stamp: i64) -> bool {
        false
    }

    /// Calls `each` with the chat id, message id and parent id of every mail that was taken before.
    fn stored_mail(&mut self, _each: &mut MailVisitor<'_>) -> Result<()> {
        Ok(())
    }

    /// Whether the mail with this hash of its id was forgotten.
    fn has_forgotten_mail(&mut self, _id: i64) -> Result<bool> {
        Ok(false)
    }

    /// The mails of a thread, or the occurrences of an event, that were taken before.
    fn stored(&mut self, _source: &str, _chat_id: &str) -> Result<Transcript> {
        Ok(Transcript::default())
    }
}

pub(crate) type MailVisitor<'a> = dyn FnMut(&str, &str, Option<&str>) + 'a;

#[derive(Debug, Default, Clone)]
pub(crate) struct ReadOptions {
    /// Also emit tool calls and their output.
    pub tools: bool,
    /// Also read the documents in a folder or an archive. One that is named is always read.
    pub documents: bool,
    /// Of the files that are neither UTF-8 nor UTF-16.
    pub encoding: Option<&'static encoding_rs::Encoding>,
    /// When a stream's file last changed.
    pub changed: Option<jiff::Timestamp>,
}

/// What a read left out.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    /// How many records were bad or unusable, by reason. What is left out by design is not counted.
    pub skipped: BTreeMap<String, u64>,
    pub warnings: Vec<String>,
    /// The named parts of an export that hold no chats, which is an error only if nothing else was named.
    pub spare_parts: Vec<Error>,
    /// The names of the documents that could not be read.
    bad_documents: BTreeSet<String>,
    /// The mail and events that wait for [`finish`].
    held: held::Held,
}

impl Tally {
    /// Whether the error is of one document, and so no reason for the rest of an import to fail.
    pub fn is_bad_document(&self, error: &Error) -> bool {
        matches!(error, Error::Input { file, .. } if self.bad_documents.contains(file))
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning);
        } else if self.warnings.len() == MAX_WARNINGS {
            self.warnings.push(format!("more than {MAX_WARNINGS} warnings; the rest are not shown"));
        }
    }
}

/// Reads a file, an archive or a folder. Chats that reached the sink before an error stay there. Mail and events
/// reach it only at [`finish`].
pub(crate) fn read_path(path: &Path, options: &ReadOptions, sink: &mut dyn Sink, tally: &mut Tally) -> Result<()> {
    let name = &path.display().to_string();
    match Unpacker::new(name, options, sink, tally).path(path)? {
        part @ (Outcome::Spare | Outcome::Manifest(_)) => tally.spare_parts.extend(part.into_result(name).err()),
        outcome => outcome.into_result(name)?,
    }
    Ok(())
}

/// Reads a file that ibid came upon by itself. Unlike one that the user names, it may well hold nothing.
pub(crate) fn read_found(path: &Path, options: &ReadOptions, sink: &mut dyn Sink, tally: &mut Tally) -> Result<()> {
    let outcome = Unpacker::new("", options, sink, tally).path(path)?;
    finish(&jiff::ZonedDateTime::now(), sink, tally)?;
    outcome.into_result(&path.display().to_string())
}

/// Where a SQLite database keeps its latest changes.
pub(crate) fn write_ahead_log(database: &Path) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}

/// Reads what can be read only once, such as standard input. `name` stands for it in messages.
pub(crate) fn read_stream(
    name: &str,
    input: &mut dyn Read,
    options: &ReadOptions,
    sink: &mut dyn Sink,
    tally: &mut Tally,
) -> Result<()> {
    Unpacker::new(name, options, sink, tally).stream(name, input)?.into_result(name)
}
