//! The two sequences that indexes follow. They need nothing else of the ledger.

use std::ops::Range;

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Reader;
use super::row::time;
use super::sql::params;
use crate::error::Result;
use crate::types::{Branch, Kind, Role};

/// A sequence is read in pages, since PostgreSQL hands over all the rows of a statement at once.
const CHANGES_PER_PAGE: u32 = 512;
const VECTORS_PER_PAGE: u32 = 4096;

/// A place in a sequence. Places of different epochs cannot be compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Position {
    pub epoch: i64,
    pub seq: i64,
}

impl Position {
    /// How far this is behind `head`, if it lies on the way there.
    pub fn behind(self, head: Self) -> Option<i64> {
        (self.epoch == head.epoch && self.seq <= head.seq).then(|| head.seq - self.seq)
    }
}

/// Where both sequences end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Heads {
    pub text: Position,
    pub vectors: Position,
}

/// A message as it is after a change. One that is no longer current has no chunks.
pub(crate) struct Change {
    pub seq: i64,
    pub message: i64,
    pub chat: i64,
    pub place: u32,
    pub role: Role,
    pub branch: Option<Branch>,
    pub kind: Option<Kind>,
    /// Of a section of a file.
    pub file: Option<String>,
    pub heading: Option<String>,
    pub speaker: Option<String>,
    pub time: Option<Timestamp>,
    /// The chat's title, on its first message, and on every mail.
    pub title: Option<String>,
    pub text: String,
    /// The files that were edited in it.
    pub files: Vec<String>,
    pub chunks: Vec<(i64, Range<usize>)>,
}

impl Reader<'_> {
    pub fn heads(&self) -> Result<Heads> {
        self.row(
            "SELECT text_epoch, coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'changes'), 0),
                vector_epoch, coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'vectors'), 0)
             FROM store",
            [],
            |row| {
                let position = |at| -> Result<_> {
                    Ok(Position { epoch: row.get::<i64>(at)? ^ self.sql.era(), seq: row.get(at + 1)? })
                };
                Ok(Heads { text: position(0)?, vectors: position(2)? })
            },
        )
    }

    /// No chunk has ever had a greater id.
    pub fn last_chunk(&self) -> Result<i64> {
        self.value("SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'chunks'), 0)", [])
    }

    /// Visits the changes after `seq` in order, until `visit` returns false.
    pub fn changes_after(&self, mut seq: i64, mut visit: impl FnMut(Change) -> Result<bool>) -> Result<()> {
        const PAGE: &str = "(SELECT seq, message FROM changes WHERE seq > ?1 ORDER BY seq LIMIT ?2) ch";
        let chunks_sql = format!(
            "SELECT k.message, k.id, start_byte, end_byte FROM {PAGE} CROSS JOIN chunks k ON k.message = ch.message"
        );
        let sql = "SELECT ch.seq, m.id, m.chat, m.seq, m.role, m.branch, m.speaker, m.time, m.text,
                CASE WHEN m.kind = 'mail' OR (m.file IS NULL AND m.seq = (SELECT min(seq) FROM messages WHERE chat = m.chat))
                    THEN (SELECT title FROM chats WHERE id = m.chat) END, m.files, m.kind, m.file, m.heading
             FROM changes ch CROSS JOIN messages m ON m.id = ch.message WHERE ch.seq > ?1 ORDER BY ch.seq LIMIT ?2";
        loop {
            let (start, mut visited, mut by_message) = (seq, 0, FxHashMap::<i64, Vec<_>>::default());
            self.rows(&chunks_sql, params![start, CHANGES_PER_PAGE], |row| {
                let (message, id, start, end): (i64, i64, u32, u32) = row.try_into()?;
                by_message.entry(message).or_default().push((id, start as usize..end as usize));
                Ok(())
            })?;
            self.each(sql, params![start, CHANGES_PER_PAGE], |row| {
                let message = row.get(1)?;
                let mut chunks = by_message.remove(&message).unwrap_or_default();
                chunks.sort_unstable_by_key(|&(id, _)| id);
                seq = row.get(0)?;
                let goes_on = visit(Change {
                    seq,
                    message,
                    chat: row.get(2)?,
                    place: row.get(3)?,
                    role: row.get(4)?,
                    branch: row.get(5)?,
                    kind: row.get(11)?,
                    file: row.get(12)?,
                    heading: row.get(13)?,
                    speaker: row.get(6)?,
                    time: time(row, 7)?,
                    text: row.get(8)?,
                    title: row.get(9)?,
                    files: super::files::split(row.text_or_null(10)?),
                    chunks,
                })?;
                visited += u32::from(goes_on);
                Ok(goes_on)
            })?;
            if visited < CHANGES_PER_PAGE {
                return Ok(());
            }
        }
    }

    /// Visits the chunk id and code of each vector after `seq`, in order.
    pub fn vectors_after(&self, mut seq: i64, mut visit: impl FnMut(i64, &[u8]) -> Result<()>) -> Result<()> {
        let sql = "SELECT seq, chunk, code FROM vectors WHERE seq > ?1 ORDER BY seq LIMIT ?2";
        loop {
            let page = self.rows(sql, [seq, VECTORS_PER_PAGE.into()], |row| {
                seq = row.get(0)?;
                visit(row.get(1)?, row.bytes(2)?)
            })?;
            if page.len() < VECTORS_PER_PAGE as usize {
                return Ok(());
            }
        }
    }
}
