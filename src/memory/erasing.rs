//! Deletes memories from the ledger. The store then clears its files of them.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::Memories;
use crate::error::Result;
use crate::ledger::{Author, Ledger, Record, Writer};
use crate::types::{Memory, Origin, Pin, words_hash};

impl Memories<'_> {
    /// Erases the memory, and keeps its words from being learned again. Its chats stay.
    pub fn forget_memory(&self, id: &str) -> Result<Memory> {
        let memory = self.ledger.read(|reader| self.find(reader, id))?.memory;
        let hide = self.hide_repeats(id)?;
        self.ledger.write(|writer| {
            hide(writer)?;
            let record = writer.record(self.find(writer, id)?.record.row)?;
            let versions = writer.versions(record.row)?;
            let quotes = record.evidence.iter().map(|evidence| &evidence.quote);
            let texts = quotes.chain(versions.iter().map(|(.., body)| &body.text)).map(String::as_str);
            let words: FxHashSet<i64> = texts.chain([record.words()]).map(words_hash).collect();
            words.iter().try_for_each(|&words| writer.unlearn(words))?;
            // A rebuild or an undo leaves withdrawn memories of the same words, for the log.
            let is_twin = |other: &Record| {
                words.contains(&words_hash(other.words()))
                    || record.evidence.iter().any(|evidence| other.quotes(evidence.cite))
            };
            erase_where(writer, |other| other.row == record.row || (other.body.withdrawn && is_twin(other))).map(drop)
        })?;
        Ok(memory)
    }

    /// Erases a project's memories, or from outside any all of them, and closes their chats so far to memory. Custom
    /// instructions stay. Returns how many.
    pub fn reset(&self) -> Result<u64> {
        self.ledger.read(|reader| reader.refuse_unknown_project(self.from))?;
        self.ledger.write(|writer| {
            writer.reset_chats(self.from.as_owner())?;
            writer.erase_evidence(|record, evidence| {
                let is_here = self.project().is_none() || evidence.scope.home(record.body.subject) == self.project();
                is_here && record.origin != Origin::Instructions
            })
        })
    }
}

fn erase_where(writer: &Writer<'_>, pick: impl Fn(&Record) -> bool) -> Result<u64> {
    let rows: Vec<i64> = writer.records()?.iter().filter(|record| pick(record)).map(|record| record.row).collect();
    writer.erase_memories(&rows, false).map(|()| rows.len() as u64)
}

pub(crate) fn is_unasked_sensitive(record: &Record) -> bool {
    record.body.sensitive && record.body.author != Author::User
}

pub(crate) fn erase_unasked_sensitive(writer: &Writer<'_>) -> Result<u64> {
    erase_where(writer, is_unasked_sensitive)
}

/// What is pinned never is, nor are custom instructions.
pub(crate) fn is_untouched_since(record: &Record, before: Timestamp) -> bool {
    let touched = if record.body.author == Author::User { record.said().max(record.updated) } else { record.said() };
    touched < before && record.body.pin != Pin::Pinned && record.origin != Origin::Instructions
}

/// Returns whether any went.
pub(crate) fn erase_untouched_since(ledger: &Ledger, before: Timestamp) -> Result<bool> {
    let is_expired = |record: &Record| is_untouched_since(record, before);
    // Looking first keeps a mere opening from writing.
    let has_expired = ledger.read(|reader| reader.records())?.iter().any(is_expired);
    Ok(has_expired && ledger.write(|writer| erase_where(writer, is_expired))? > 0)
}
