//! What dreams have read, their candidates, and their log.

use std::ops::Range;

use jiff::Timestamp;

use super::{Body, parse};
use crate::error::Result;
use crate::ledger::row::time;
use crate::ledger::scope::VISIBLE;
use crate::ledger::sql::params;
use crate::ledger::{Reader, Viewpoint, Writer};
use crate::types::{Cite, Role};

const TYPED: &str =
    "FROM messages WHERE chat = ?1 AND role = 'user' AND is_current AND kind IS NULL AND branch IS NULL";
const CANDIDATES: &str =
    "FROM candidates k CROSS JOIN messages m ON m.id = message CROSS JOIN chats c ON c.id = m.chat";

/// A chat that has changed since a dream last read it.
#[derive(Debug, Clone)]
pub(crate) struct Undreamed {
    pub chat: i64,
    pub last_change: i64,
    pub first_change: i64,
    /// Messages up to this row have been read.
    pub read_up_to: i64,
    pub updated: Option<Timestamp>,
    /// It can be seen from the dream's viewpoint.
    pub is_in_sight: bool,
}

/// A version that a dream made.
pub(crate) struct Dreamed {
    pub memory: i64,
    pub version: u32,
    pub reason: String,
    pub body: Body,
    pub is_undone: bool,
}

/// A candidate, as it is stored until it is consolidated.
pub(crate) struct Proposal {
    /// Its row, once it has one.
    pub row: i64,
    pub message: i64,
    pub bytes: Range<usize>,
    /// JSON: what the dreamer made of it.
    pub details: String,
}

impl Reader<'_> {
    /// Follows the change sequence, so its cost does not grow with the history. With `all`, every chat counts as new.
    pub fn undreamed(&self, from: &Viewpoint, all: bool) -> Result<Vec<Undreamed>> {
        let sql = format!(
            "SELECT c.id, max(ch.seq), min(ch.seq), CASE WHEN ?2 THEN 0 ELSE coalesce(max(x.last_message), 0) END,
                c.updated, {VISIBLE}
             FROM changes ch CROSS JOIN messages m ON m.id = ch.message CROSS JOIN chats c ON c.id = m.chat
             LEFT JOIN extractions x ON x.chat = m.chat
             WHERE ch.seq > CASE WHEN ?2 THEN 0 ELSE (SELECT dreamed FROM store) END
                AND (?2 OR ch.seq > coalesce(x.last_change, 0)) AND c.mode = 'normal' AND m.role != 'other'
             GROUP BY c.id, c.updated, c.project ORDER BY c.updated NULLS FIRST, c.id"
        );
        self.rows(&sql, params![from, all], |row| {
            let (chat, last_change, first_change, read_up_to) = (row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?);
            Ok(Undreamed {
                chat,
                last_change,
                first_change,
                read_up_to,
                updated: time(row, 4)?,
                is_in_sight: row.get(5)?,
            })
        })
    }

    /// Up to `limit` candidates of the visible chats, in the order that they were said.
    pub fn candidates(&self, from: &Viewpoint, limit: u32) -> Result<Vec<Proposal>> {
        let sql = format!(
            "SELECT k.id, message, start_byte, end_byte, details {CANDIDATES} WHERE {VISIBLE}
             ORDER BY m.time NULLS FIRST, m.chat, m.seq, start_byte, k.id LIMIT ?2"
        );
        self.rows(&sql, params![from, limit], |row| {
            let bytes = row.get::<u32>(2)? as usize..row.get::<u32>(3)? as usize;
            Ok(Proposal { row: row.get(0)?, message: row.get(1)?, bytes, details: row.get(4)? })
        })
    }

    /// The version of the judge that the learned memories have passed, if any has been learned.
    pub fn judged_by(&self) -> Result<Option<u32>> {
        self.value("SELECT judged_by FROM store", [])
    }

    pub fn user_messages(&self) -> Result<u32> {
        self.value("SELECT coalesce((SELECT messages FROM language_counts WHERE role = 'user'), 0)", [])
    }

    /// The row of the first message that a person typed in a chat.
    pub fn opening_of_chat(&self, chat: i64) -> Result<Option<i64>> {
        Ok(self.rows(&format!("SELECT id {TYPED} ORDER BY seq, id LIMIT 1"), [chat], |row| row.get(0))?.pop())
    }

    /// How many people type in a chat. All without a name count as one.
    pub fn speakers_of_chat(&self, chat: i64) -> Result<u32> {
        self.value(&format!("SELECT count(DISTINCT coalesce(speaker, '')) {TYPED}"), [chat])
    }

    pub fn chats_with_candidates(&self, from: &Viewpoint) -> Result<u64> {
        self.value::<u32>(&format!("SELECT count(DISTINCT m.chat) {CANDIDATES} WHERE {VISIBLE}"), [from]).map(u64::from)
    }

    /// Each dream's id, time and dreamer. The latest first.
    pub fn dreams(&self) -> Result<Vec<(i64, Timestamp, String)>> {
        let sql = "SELECT id, time, dreamer FROM dreams ORDER BY id DESC";
        self.rows(sql, [], |row| Ok((row.get(0)?, time(row, 1)?.unwrap_or_default(), row.get(2)?)))
    }

    /// In the order that it made them.
    pub fn versions_by_dream(&self, dream: i64) -> Result<Vec<Dreamed>> {
        let sql = "SELECT memory, version, reason, body, undone FROM memory_versions WHERE dream = ?1 ORDER BY rowid";
        let rows: Vec<(i64, u32, String, String, bool)> = self.rows(sql, [dream], |row| row.try_into())?;
        rows.into_iter()
            .map(|(memory, version, reason, body, is_undone)| {
                Ok(Dreamed { memory, version, reason, body: parse(&body)?, is_undone })
            })
            .collect()
    }

    /// Whether the dream that added a memory has been taken back.
    pub fn is_added_in_vain(&self, memory: i64) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM memory_versions WHERE memory = ?1 AND version = 1 AND undone)",
            [memory],
        )
    }

    /// The roles of the main thread's messages after this one.
    pub fn roles_after(&self, message: i64) -> Result<Vec<Role>> {
        let sql = "SELECT DISTINCT later.role FROM messages m CROSS JOIN messages later ON later.chat = m.chat AND later.seq > m.seq
                   WHERE m.id = ?1 AND later.branch IS NULL";
        self.rows(sql, [message], |row| row.get(0))
    }
}

impl Writer<'_> {
    /// Records that a chat was read up to the row `last_message`.
    pub fn add_extraction(&self, chat: &Undreamed, last_message: i64) -> Result<()> {
        let sql = "INSERT INTO extractions SELECT id, ?2, ?3 FROM chats WHERE id = ?1
                   ON CONFLICT (chat) DO UPDATE SET last_change = ?2, last_message = ?3";
        self.run(sql, [chat.chat, chat.last_change, last_message]).map(drop)
    }

    /// What has been forgotten meanwhile is passed over.
    pub fn add_candidates(&self, found: &[Proposal]) -> Result<()> {
        let sql = "INSERT INTO candidates (message, start_byte, end_byte, details) SELECT id, ?2, ?3, ?4 FROM messages WHERE id = ?1";
        found.iter().try_for_each(|Proposal { message, bytes, details, .. }| {
            self.run(sql, params![message, bytes.start as i64, bytes.end as i64, details]).map(drop)
        })
    }

    pub fn set_judged_by(&self, version: u32) -> Result<()> {
        self.run("UPDATE store SET judged_by = ?1 WHERE judged_by IS DISTINCT FROM ?1", [version]).map(drop)
    }

    pub fn set_dreamed(&self, change: i64) -> Result<()> {
        self.run("UPDATE store SET dreamed = ?1 WHERE dreamed != ?1", [change]).map(drop)
    }

    /// Makes every visible chat new again, those from before a reset too.
    pub fn forget_extractions(&self, from: &Viewpoint) -> Result<()> {
        self.run(&format!("DELETE FROM extractions WHERE chat IN (SELECT id FROM chats c WHERE {VISIBLE})"), [from])?;
        self.run(&format!("DELETE FROM candidates WHERE id IN (SELECT k.id {CANDIDATES} WHERE {VISIBLE})"), [from])?;
        self.run(&format!("UPDATE chats AS c SET reset_up_to = 0 WHERE reset_up_to > 0 AND {VISIBLE}"), [from])?;
        self.set_dreamed(0)
    }

    pub fn drop_candidate(&self, proposal: &Proposal) -> Result<()> {
        self.run("DELETE FROM candidates WHERE id = ?1", [proposal.row]).map(drop)
    }

    pub fn begin_dream(&self, time: Timestamp, dreamer: &str) -> Result<i64> {
        self.insert("INSERT INTO dreams (time, dreamer) VALUES (?1, ?2)", params![time.as_microsecond(), dreamer])
    }

    /// A dream that changed nothing leaves no trace. Returns whether this one stays.
    pub fn end_dream(&self, dream: i64) -> Result<bool> {
        let sql = "DELETE FROM dreams WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM memory_versions WHERE dream = ?1)
                   AND NOT EXISTS (SELECT 1 FROM evidence WHERE dream = ?1)";
        Ok(self.run(sql, [dream])? == 0)
    }

    /// Marks what a dream did to a memory, from the version `first` on.
    pub fn mark_undone(&self, dream: i64, memory: i64, first: u32) -> Result<()> {
        let sql = "UPDATE memory_versions SET undone = TRUE WHERE dream = ?1 AND memory = ?2 AND version >= ?3";
        self.run(sql, [dream, memory, first.into()]).map(drop)
    }

    /// The evidence no longer counts as a dream's.
    pub fn adopt_evidence(&self, memory: i64, cite: Cite) -> Result<()> {
        self.run(
            "UPDATE evidence SET dream = NULL WHERE memory = ?1 AND cite_key = ?2",
            [memory, cite.key.cast_signed()],
        )
        .map(drop)
    }
}
