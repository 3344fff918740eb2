//! What dreams have read, their candidates, and their log.

use std::ops::Range;

use jiff::Timestamp;
use rusqlite::params;

use super::{Body, parse};
use crate::error::Result;
use crate::ledger::values::time;
use crate::ledger::{Reader, Writer};

/// A chat that has changed since a dream last read it.
#[derive(Debug, Clone)]
pub(crate) struct Undreamed {
    pub chat: i64,
    pub last_change: i64,
    pub first_change: i64,
    /// Messages up to this row have been read.
    pub read_up_to: i64,
    pub updated: Option<Timestamp>,
}

/// A stored candidate.
pub(crate) struct Proposal {
    pub message: i64,
    pub bytes: Range<usize>,
    pub reading: String,
    pub code: Vec<u8>,
}

impl Reader<'_> {
    /// Follows the change sequence, so its cost does not grow with the history. With `all`, every chat counts as new.
    pub fn undreamed(&self, all: bool) -> Result<Vec<Undreamed>> {
        self.rows(
            "SELECT m.chat, max(ch.seq), min(ch.seq), iif(?1, 0, coalesce(x.last_message, 0)), c.updated
             FROM changes ch CROSS JOIN messages m ON m.id = ch.message CROSS JOIN chats c ON c.id = m.chat
             LEFT JOIN extractions x ON x.chat = m.chat
             WHERE ch.seq > iif(?1, 0, (SELECT dreamed FROM store)) AND (?1 OR ch.seq > coalesce(x.last_change, 0))
                AND c.mode = 'normal'
             GROUP BY m.chat ORDER BY c.updated, c.id",
            [all],
            |row| {
                let (chat, last_change, first_change, read_up_to) =
                    (row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?);
                Ok(Undreamed { chat, last_change, first_change, read_up_to, updated: time(row, 4)? })
            },
        )
    }

    pub fn has_candidates(&self) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM candidates)", [])
    }

    pub fn chats_with_candidates(&self) -> Result<u64> {
        let sql = "SELECT count(DISTINCT m.chat) FROM candidates CROSS JOIN messages m ON m.id = message";
        self.value::<u32>(sql, []).map(u64::from)
    }

    /// Each dream's id, time and dreamer, and whether it was undone. The latest first.
    pub fn dreams(&self) -> Result<Vec<(i64, Timestamp, String, bool)>> {
        let sql = "SELECT id, time, dreamer, undone FROM dreams ORDER BY id DESC";
        self.rows(sql, [], |row| Ok((row.get(0)?, time(row, 1)?.unwrap_or_default(), row.get(2)?, row.get(3)?)))
    }

    /// The versions that a dream made, in order: the memory's row, the version, the reason and the body.
    pub fn versions_by_dream(&self, dream: i64) -> Result<Vec<(i64, u32, String, Body)>> {
        let sql = "SELECT memory, version, reason, body FROM memory_versions WHERE dream = ?1 ORDER BY rowid";
        let rows: Vec<(i64, u32, String, String)> = self.rows(sql, [dream], |row| row.try_into())?;
        rows.into_iter().map(|(memory, version, reason, body)| Ok((memory, version, reason, parse(&body)?))).collect()
    }

    /// The roles of the main thread's messages after this one.
    pub fn roles_after(&self, message: i64) -> Result<Vec<crate::types::Role>> {
        let sql = "SELECT DISTINCT later.role FROM messages m JOIN messages later ON later.chat = m.chat AND later.seq > m.seq
                   WHERE m.id = ?1 AND later.branch IS NULL";
        self.rows(sql, [message], |row| row.get(0))
    }
}

impl Writer<'_> {
    /// Records that a chat was read up to the row `last_message`. What has been forgotten meanwhile is passed over.
    pub fn add_extraction(&self, chat: &Undreamed, last_message: i64, found: &[Proposal]) -> Result<()> {
        let sql = "REPLACE INTO extractions SELECT id, ?2, ?3 FROM chats WHERE id = ?1";
        self.run(sql, [chat.chat, chat.last_change, last_message])?;
        for Proposal { message, bytes, reading, code } in found {
            let sql = "INSERT INTO candidates (message, start_byte, end_byte, reading, code)
                       SELECT id, ?2, ?3, ?4, ?5 FROM messages WHERE id = ?1";
            self.run(sql, params![message, bytes.start as i64, bytes.end as i64, reading, code])?;
        }
        Ok(())
    }

    pub fn set_dreamed(&self, change: i64) -> Result<()> {
        self.run("UPDATE store SET dreamed = ?1 WHERE dreamed != ?1", [change]).map(drop)
    }

    /// Makes every chat new again, those from before a reset too.
    pub fn forget_extractions(&self) -> Result<()> {
        self.sql.execute_batch(
            "DELETE FROM extractions; DELETE FROM candidates; DELETE FROM closures WHERE reason = 'reset'",
        )?;
        self.set_dreamed(0)
    }

    /// Removes and returns up to `limit` candidates, in the order that they were said.
    pub fn take_candidates(&self, limit: u32) -> Result<Vec<Proposal>> {
        let found = self.rows(
            "SELECT k.id, message, start_byte, end_byte, reading, code FROM candidates k CROSS JOIN messages m ON m.id = message
             ORDER BY m.time, m.chat, m.seq, start_byte LIMIT ?1",
            [limit],
            |row| {
                let bytes = row.get::<_, u32>(2)? as usize..row.get::<_, u32>(3)? as usize;
                Ok((row.get::<_, i64>(0)?, Proposal { message: row.get(1)?, bytes, reading: row.get(4)?, code: row.get(5)? }))
            },
        )?;
        found
            .into_iter()
            .map(|(row, proposal)| self.run("DELETE FROM candidates WHERE id = ?1", [row]).map(|_| proposal))
            .collect()
    }

    pub fn begin_dream(&self, time: Timestamp, dreamer: &str) -> Result<i64> {
        self.value(
            "INSERT INTO dreams (time, dreamer) VALUES (?1, ?2) RETURNING id",
            params![time.as_microsecond(), dreamer],
        )
    }

    /// A dream that changed nothing leaves no trace. Returns whether this one stays.
    pub fn end_dream(&self, dream: i64) -> Result<bool> {
        let sql = "DELETE FROM dreams WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM memory_versions WHERE dream = ?1)
                   AND NOT EXISTS (SELECT 1 FROM evidence WHERE dream = ?1)";
        Ok(self.run(sql, [dream])? == 0)
    }

    /// Also takes back the evidence that the dream gave to memories which were there before it.
    pub fn mark_undone(&self, dream: i64) -> Result<()> {
        self.run(
            "DELETE FROM evidence WHERE dream = ?1 AND memory IN (SELECT memory FROM evidence WHERE dream IS NULL OR dream < ?1)",
            [dream],
        )?;
        self.run("UPDATE dreams SET undone = 1 WHERE id = ?1", [dream]).map(drop)
    }
}
