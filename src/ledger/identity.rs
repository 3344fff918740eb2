//! Tells which stored chat an arriving one is, where its file gave it no id, and which closed project it belongs in.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Reader;
use super::sql::params;
use super::tombstones::UNIQUE_ID_BYTES;
use crate::error::Result;
use crate::secrets;
use crate::types::{ChatHead, ImportedMessage, Role, id_hash};

/// Gaps in the numbers are passed over up to here, whatever number an id from elsewhere has.
const MOST_ALIKE: i64 = 10_000;

/// The id that a chat is stored under.
#[derive(Debug, Clone)]
pub(crate) struct Identity {
    pub chat_id: String,
    /// The other chat that it has most in common with.
    pub alike: Option<String>,
}

enum Likeness {
    /// No chat has the id, or ever had.
    Unused,
    /// One is the other, grown.
    Same,
    /// With the number of messages that both have.
    Differs(usize),
}

impl Reader<'_> {
    /// Chats that open alike have one derived id. The first keeps it, and those that differ get `~2`, `~3` and so on.
    pub(super) fn identify(&self, head: &ChatHead, turns: &[ImportedMessage]) -> Result<Identity> {
        let stem = head.chat_id.split('~').next().unwrap_or_default();
        // A file numbers its own repeats, which may be equal.
        if stem != head.chat_id && !matches!(self.likeness(&head.source, &head.chat_id, turns)?, Likeness::Differs(_)) {
            return Ok(Identity { chat_id: head.chat_id.clone(), alike: None });
        }
        let sql = "SELECT chat_id FROM chats WHERE chat_id > ?1 || '~' AND chat_id < ?1 || '~:' AND source = ?2";
        let numbers =
            self.rows(sql, [stem, &head.source], |row| Ok(row.text(0)?[stem.len() + 1..].parse::<i64>().ok()))?;
        let last = numbers.into_iter().flatten().max().unwrap_or(1);
        let (mut free, mut alike, mut number) = (None, None, 0);
        let chat_id = loop {
            number += 1;
            let id = if number == 1 { stem.to_owned() } else { format!("{stem}~{number}") };
            match self.likeness(&head.source, &id, turns)? {
                Likeness::Same => break id,
                Likeness::Unused if number >= last.min(MOST_ALIKE) => break free.unwrap_or(id),
                Likeness::Unused => free = free.or(Some(id)),
                Likeness::Differs(shared) => alike = alike.max(Some((shared, id))),
            }
        };
        Ok(Identity { chat_id, alike: alike.map(|(_, id)| id) })
    }

    /// Tool output does not count, as it is stored only on request. What was forgotten does.
    fn likeness(&self, source: &str, chat_id: &str, turns: &[ImportedMessage]) -> Result<Likeness> {
        let stored: Vec<(String, Option<String>)> = self.rows(
            "SELECT message_id, CASE WHEN NOT masked AND length(message_id) < ?3 THEN text END
             FROM chats c CROSS JOIN messages m ON m.chat = c.id WHERE chat_id = ?1 AND source = ?2 AND role != 'tool'",
            params![chat_id, source, UNIQUE_ID_BYTES as i64],
            |row| row.try_into(),
        )?;
        let forgotten = self.forgotten_of(source, chat_id)?.into_iter().map(|(message, _)| message);
        let known: FxHashSet<i64> = stored.iter().map(|(id, _)| id_hash(id)).chain(forgotten).collect();
        if known.is_empty() {
            return Ok(Likeness::Unused);
        }
        let spoken = || turns.iter().filter(|turn| turn.role != Role::Tool);
        let shared = spoken().filter(|turn| known.contains(&id_hash(&turn.message_id))).count();
        let is_grown = shared >= known.len().min(spoken().count());
        // Where a file numbers its messages, an id says nothing of the text.
        let mut texts = FxHashMap::<&str, Vec<&str>>::default();
        for (id, text) in &stored {
            texts.entry(id).or_default().extend(text.as_deref());
        }
        let bare = |text: &str| secrets::masked(text).split_whitespace().collect::<String>();
        let says_the_same = |turn: &ImportedMessage| {
            let revisions = texts.get(&*turn.message_id).filter(|revisions| !revisions.is_empty());
            revisions.is_none_or(|all| all.iter().any(|&text| text == turn.text || bare(text) == bare(&turn.text)))
        };
        Ok(if is_grown && spoken().all(says_the_same) { Likeness::Same } else { Likeness::Differs(shared) })
    }

    /// For a chat that is not stored: the closed project of the chat that it forks, or of its own forgotten messages.
    pub(super) fn closed_origin(&self, head: &ChatHead) -> Result<Option<String>> {
        let closed = self.closed_projects()?;
        if closed.is_empty() {
            return Ok(None);
        }
        let sql = "SELECT (SELECT project FROM chats WHERE chat_id = ?1 AND source = ?2)";
        let parents: Option<String> = self.value(sql, params![head.forked_from, head.source])?;
        let forgotten = self.forgotten_of(&head.source, &head.chat_id)?;
        let was_in = |name: &str| forgotten.iter().any(|&(_, project)| project == Some(id_hash(name)));
        Ok(closed.into_iter().find(|name| parents.as_ref() == Some(name) || was_in(name)))
    }
}
