//! The two sequences that indexes follow. They need nothing else of the ledger.

use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Reader;
use super::values::time;
use crate::error::Result;
use crate::types::{Branch, Kind, Role};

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
                let position =
                    |at| -> rusqlite::Result<_> { Ok(Position { epoch: row.get(at)?, seq: row.get(at + 1)? }) };
                Ok(Heads { text: position(0)?, vectors: position(2)? })
            },
        )
    }

    /// No chunk has ever had a greater id.
    pub fn last_chunk(&self) -> Result<i64> {
        self.value("SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'chunks'), 0)", [])
    }

    /// Visits the changes after `seq` in order, until `visit` returns false.
    pub fn changes_after(&self, seq: i64, mut visit: impl FnMut(Change) -> Result<bool>) -> Result<()> {
        let mut statement = self.sql.prepare_cached(
            "SELECT ch.seq, m.id, m.chat, m.seq, m.role, m.branch, m.speaker, m.time, m.text,
                iif(m.kind IS 'mail' OR (m.file IS NULL AND m.seq = (SELECT min(seq) FROM messages WHERE chat = m.chat)),
                    (SELECT title FROM chats WHERE id = m.chat), NULL), m.files, m.kind, m.file, m.heading
             FROM changes ch JOIN messages m ON m.id = ch.message WHERE ch.seq > ?1 ORDER BY ch.seq",
        )?;
        let mut rows = statement.query([seq])?;
        while let Some(row) = rows.next()? {
            let message = row.get(1)?;
            let chunks = self.rows(
                "SELECT id, start_byte, end_byte FROM chunks WHERE message = ?1 ORDER BY id",
                [message],
                |row| Ok((row.get(0)?, row.get::<_, u32>(1)? as usize..row.get::<_, u32>(2)? as usize)),
            )?;
            let change = Change {
                seq: row.get(0)?,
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
                files: super::files::split(row.get::<_, Option<String>>(10)?.as_deref()),
                chunks,
            };
            if !visit(change)? {
                break;
            }
        }
        Ok(())
    }

    /// Visits the chunk id and code of each vector after `seq`, in order.
    pub fn vectors_after(&self, seq: i64, mut visit: impl FnMut(i64, &[u8]) -> Result<()>) -> Result<()> {
        let mut statement = self.sql.prepare_cached("SELECT chunk, code FROM vectors WHERE seq > ?1 ORDER BY seq")?;
        let mut rows = statement.query([seq])?;
        while let Some(row) = rows.next()? {
            visit(row.get(0)?, row.get_ref(1)?.as_blob().map_err(rusqlite::Error::from)?)?;
        }
        Ok(())
    }
}
