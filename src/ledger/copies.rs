//! Finds the copies that forked chats hold of the messages marked to go.

use std::hash::{BuildHasher, RandomState};

use rustc_hash::FxHashMap;

use super::Reader;
use super::row::Row;
use super::tombstones::UNIQUE_ID_BYTES;
use crate::error::Result;
use crate::types::FILE;

/// Equal short messages with equal short ids, such as an opening "hi", are no sign of a fork.
const TELLING_TEXT_BYTES: usize = 24;
const COLUMNS: &str = "c.source, m.message_id, m.text, m.time, c.chat_id, c.forked_from";

impl Reader<'_> {
    /// A fork repeats a message under the same id, with the same time unless it names the chat that it came from.
    /// Two files that share a paragraph are no fork.
    ///
    /// This matches by hash, since a join on ids is quadratic where every chat numbers its messages from 1.
    pub(super) fn mark_copies(&self) -> Result<()> {
        let hasher = RandomState::new();
        let mut originals = FxHashMap::<u64, i64>::default();
        let marked = format!(
            "SELECT {COLUMNS}, coalesce(d.copy_of, m.cite_key)
             FROM doomed d CROSS JOIN messages m ON m.id = d.message CROSS JOIN chats c ON c.id = m.chat
             ORDER BY d.message"
        );
        // `IS TRUE` keeps either database from making a join of it.
        let namesakes = format!(
            "SELECT {COLUMNS}, m.id FROM messages m CROSS JOIN chats c ON c.id = m.chat
             WHERE m.id NOT IN (SELECT message FROM doomed) AND c.source != '{FILE}'
                AND (m.message_id IN (SELECT message_id FROM doomed CROSS JOIN messages m ON m.id = message)) IS TRUE"
        );
        // Each round reaches one fork further.
        loop {
            self.rows(&marked, [], |row| {
                let key = row.get(6)?;
                originals.extend(signs(row, &hasher)?.map(|sign| (sign, key)));
                Ok(())
            })?;
            let mut copies = Vec::<[i64; 2]>::new();
            self.rows(&namesakes, [], |row| {
                if let Some(&original) = signs(row, &hasher)?.find_map(|sign| originals.get(&sign)) {
                    copies.push([row.get(6)?, original]);
                }
                Ok(())
            })?;
            if copies.is_empty() {
                return Ok(());
            }
            for copy in copies {
                self.doom("INSERT INTO doomed VALUES (?1, ?2)", copy)?;
            }
            self.mark_other_revisions()?;
        }
    }
}

/// Hashes of a row of [`COLUMNS`], at least one of which a message shares with its copy.
fn signs(row: &Row<'_>, hasher: &RandomState) -> Result<impl Iterator<Item = u64> + use<>> {
    let word = |column| row.text_or_null(column);
    let (id, text) = (word(1)?.unwrap_or_default(), word(2)?.unwrap_or_default());
    let content = hasher.hash_one((word(0)?, id, text));
    let is_telling = id.len() >= UNIQUE_ID_BYTES || text.len() >= TELLING_TEXT_BYTES;
    let time = row.get::<Option<i64>>(3)?.filter(|_| is_telling).map(|time| hasher.hash_one((content, time)));
    let [own, parent] = [word(4)?, word(5)?].map(|chat| chat.map(|chat| hasher.hash_one((content, "chat", chat))));
    Ok([time, own, parent].into_iter().flatten())
}
