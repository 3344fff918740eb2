//! Reads documents: PDF, DOCX, Markdown, plain text, HTML and CSV.
//!
//! `routing` tells a document from a chat. Its format's reader gives an `Outline`, inside `confine` where another
//! crate's parser might not come back, and `sections` cuts that into messages.

mod confine;
mod csv;
mod docx;
mod fault;
mod format;
mod header;
mod html;
mod id;
mod markdown;
mod outline;
#[cfg(feature = "pdf")]
mod pdf;
pub(super) mod routing;
mod sections;
#[cfg(test)]
mod tests;
mod uploads;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use jiff::Timestamp;

use super::outcome::Outcome;
use super::output::Output;
use super::{ReadOptions, Sink, Tally};
use crate::error::Result;
use crate::secrets;
use crate::types::{ChatHead, FILE, ImportedMessage, Kind, Role, Transcript, derived_id};
use fault::{Fault, MAX_FILE_BYTES};
use format::Format;
pub(crate) use format::{is_document, is_passed_over};
pub(super) use format::{is_export, is_private, is_word};
pub use id::document_id;
pub(crate) use id::{chat_hash, document_path, masked_id};
pub(super) use uploads::{Uploads, is_upload, uploaded};

/// What the folders and archives around a file say of it.
#[derive(Default, Clone)]
pub(super) struct Place {
    /// It came by a stream, so its name is not a path.
    pub is_streamed: bool,
    /// It lies among hidden files, dependencies or an account's details.
    pub is_private: bool,
    pub changed: Option<Timestamp>,
    pub uploads: Option<Rc<Uploads>>,
}

/// Reads a file as a document, whatever it looks like. An empty one gives a transcript with no turns.
pub(crate) fn read_document(path: &Path, sink: &mut dyn Sink, tally: &mut Tally) -> Result<()> {
    let (name, options, mut bytes) = (path.display().to_string(), ReadOptions::default(), Vec::new());
    let mut out = Output::new(&name, &options, sink);
    let read = File::open(path).and_then(|file| {
        out.place.changed = changed(&file);
        file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)
    });
    if let Err(error) = read {
        return Outcome::unreadable(&name, &error).into_result(&name);
    }
    match read_sections(Format::of(&name, &bytes).unwrap_or(Format::Text), &bytes, &options) {
        Ok(sections) => send(sections, &mut out, tally),
        Err(Fault::Empty) => send(Sections::default(), &mut out, tally),
        Err(fault) => Err(fault.error(&name)),
    }
}

/// The sections of a file that came with `owner`. There are none if it is not a document, or is a bad one.
pub(in crate::import) fn attached(
    name: &str,
    bytes: &[u8],
    owner: &ImportedMessage,
    out: &mut Output,
) -> Vec<ImportedMessage> {
    let format = Format::of_name(name).and_then(|_| Format::of(name, bytes));
    let sections = match format.map(|format| read_sections(format, bytes, out.options)) {
        None | Some(Err(Fault::Empty)) => return Vec::new(),
        Some(Ok(sections)) => sections,
        Some(Err(fault)) => {
            out.skip(fault::SKIPPED);
            out.note(format!("skipped the attachment {name:.120?}: {fault}"));
            return Vec::new();
        }
    };
    sections.gaps.iter().for_each(|gap| out.note(format!("the attachment {name:.120?}: {gap}")));
    let own = |section: ImportedMessage| ImportedMessage {
        message_id: format!("{}:attachment:{}", owner.message_id, derived_id(&[name, &section.message_id])),
        role: owner.role,
        time: owner.time,
        speaker: owner.speaker.clone(),
        seq: owner.seq,
        branch: owner.branch,
        kind: Some(Kind::Attachment),
        file: Some(name.to_owned()),
        ..section
    };
    sections.turns.into_iter().map(own).collect()
}

pub(super) fn changed(file: &File) -> Option<Timestamp> {
    let time = Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok()?;
    Timestamp::from_second(time.as_second()).ok()
}

#[derive(Default)]
struct Sections {
    turns: Vec<ImportedMessage>,
    /// What could not be read, of a file that is otherwise sound.
    gaps: Vec<String>,
}

fn read_sections(format: Format, bytes: &[u8], options: &ReadOptions) -> Result<Sections, Fault> {
    let outline = format.read(bytes, options.encoding)?;
    let turns = sections::of(&outline.parts, Role::Other)?;
    if turns.is_empty() { Err(Fault::Empty) } else { Ok(Sections { turns, gaps: outline.gaps }) }
}

fn send(Sections { mut turns, gaps }: Sections, out: &mut Output, tally: &mut Tally) -> Result<()> {
    let (chat_id, file) = if out.place.is_streamed {
        let hash = derived_id(&turns.iter().map(|turn| turn.message_id.as_str()).collect::<Vec<_>>());
        (format!("{}#{hash}", out.file), out.file.to_owned())
    } else {
        let path = document_id(Path::new(out.file));
        (path.clone(), path)
    };
    for (turn, seq) in turns.iter_mut().zip(0..) {
        (turn.seq, turn.time) = (Some(seq), out.place.changed);
        (turn.kind, turn.file) = (Some(Kind::Document), Some(file.clone()));
    }
    gaps.iter().for_each(|gap| tally.warn(format!("{}: {gap}", out.file)));
    let title = secrets::masked_path(out.file).rsplit(['/', '\\']).next().map(str::to_owned);
    let head = ChatHead { source: FILE.to_owned(), chat_id, title, is_whole: true, ..ChatHead::default() };
    out.chat(Transcript { head, turns })
}
