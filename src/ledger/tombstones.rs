//! Remembers what was forgotten, by hashes of its identity alone.

use serde::{Deserialize, Serialize};

use super::erase::Forget;
use super::row::micros;
use super::sql::params;
use super::{Reader, Viewpoint, Writer};
use crate::error::Result;
use crate::import::chat_hash;
use crate::types::{ChatHead, ImportedMessage, id_hash};

pub(super) const WHOLE_CHAT: i64 = -1;
pub(super) const TITLE: i64 = -2;
/// An id this long was made to be unique, so the same one in another chat, at the same time, is a copy.
pub(super) const UNIQUE_ID_BYTES: usize = 16;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Tombstone {
    pub message: i64,
    pub chat: i64,
    pub source: String,
    pub cite_key: i64,
    pub project: Option<i64>,
    pub time: Option<i64>,
    pub copy_of: Option<i64>,
}

/// The tombstones that bear on one chat.
pub(super) struct Graveyard<'a> {
    /// `None` where nothing was ever forgotten.
    ledger: Option<&'a Reader<'a>>,
    source: &'a str,
    chat: i64,
    forked_from: Option<i64>,
}

impl Graveyard<'_> {
    /// Also keeps out what was forgotten of a chat that opened alike, or of a document before it moved.
    pub fn sharing_with(self, chat: Option<i64>) -> Self {
        Self { forked_from: chat.or(self.forked_from), ..self }
    }

    pub fn holds_chat(&self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM tombstones WHERE message = ?1 AND chat = ?2 AND source = ?3)";
        self.ledger.map_or(Ok(false), |ledger| ledger.value(sql, params![WHOLE_CHAT, self.chat, self.source]))
    }

    pub fn holds_title(&self, title: &str) -> Result<bool> {
        let Some(ledger) = self.ledger else { return Ok(false) };
        ledger.value(
            "SELECT EXISTS (SELECT 1 FROM tombstones WHERE message = ?1 AND chat = ?2 AND source = ?3 AND cite_key = ?4)",
            params![TITLE, self.chat, self.source, id_hash(title)],
        )
    }

    /// Whether the message, its chat, or the original that it copies was forgotten.
    pub fn holds(&self, turn: &ImportedMessage) -> Result<bool> {
        let Some(ledger) = self.ledger else { return Ok(false) };
        let copy_time = micros(turn.time).filter(|_| turn.message_id.len() >= UNIQUE_ID_BYTES);
        ledger.value(
            "SELECT EXISTS (SELECT 1 FROM tombstones WHERE message = ?1 AND chat = ?2 AND source = ?3)
                OR EXISTS (SELECT 1 FROM tombstones WHERE message = ?4 AND chat IN (?2, ?5) AND source = ?3)
                OR (?6 IS NOT NULL AND EXISTS (SELECT 1 FROM tombstones WHERE message = ?4 AND time = ?6 AND source = ?3))",
            params![WHOLE_CHAT, self.chat, self.source, id_hash(&turn.message_id), self.forked_from, copy_time],
        )
    }
}

impl Reader<'_> {
    pub(super) fn graveyard<'a>(&'a self, head: &'a ChatHead) -> Result<Graveyard<'a>> {
        let any: bool = self.value("SELECT EXISTS (SELECT 1 FROM tombstones)", [])?;
        let (chat, forked_from) = (chat_hash(&head.chat_id), head.forked_from.as_deref().map(id_hash));
        Ok(Graveyard { ledger: any.then_some(self), source: &head.source, chat, forked_from })
    }

    /// The hashes of the id and the project of each forgotten message of a chat.
    pub(super) fn forgotten_of(&self, source: &str, chat_id: &str) -> Result<Vec<(i64, Option<i64>)>> {
        let sql = "SELECT message, project FROM tombstones INDEXED BY tombstones_by_chat WHERE chat = ?1 AND source = ?2 AND message >= 0";
        self.rows(sql, params![chat_hash(chat_id), source], |row| row.try_into())
    }

    pub(super) fn tombstones(&self) -> Result<Vec<Tombstone>> {
        let sql = "SELECT message, chat, source, cite_key, project, time, copy_of FROM tombstones
                   ORDER BY message, chat, source, cite_key";
        self.rows(sql, [], |row| {
            let (message, chat, source, cite_key, project, time, copy_of) = row.try_into()?;
            Ok(Tombstone { message, chat, source, cite_key, project, time, copy_of })
        })
    }
}

impl Writer<'_> {
    pub(super) fn bury(&self, tombstone: &Tombstone) -> Result<()> {
        let Tombstone { message, chat, source, cite_key, project, time, copy_of } = tombstone;
        let sql = "INSERT INTO tombstones VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                   ON CONFLICT (message, chat, source, cite_key) DO UPDATE SET project = ?5, time = ?6, copy_of = ?7";
        self.run(sql, params![message, chat, source, cite_key, project, time, copy_of]).map(drop)
    }

    /// Lets `what` be imported again, with the copies that went with it. Returns how many messages that frees.
    pub fn lift(&self, from: &Viewpoint, what: &Forget) -> Result<u64> {
        let mut all = self.tombstones()?;
        if let Viewpoint::Project(own) = from {
            let (own, closed) =
                (id_hash(own), Vec::from_iter(self.closed_projects()?.iter().map(|name| id_hash(name))));
            let closed_one = |project: Option<i64>| project.filter(|project| closed.contains(project));
            all.retain(|stone| !stone.source.is_empty() && closed_one(stone.project) == closed_one(Some(own)));
        }
        let cited = |key: u64| all.iter().find(|stone| stone.cite_key == key.cast_signed());
        let (chat, project, cited) = match what {
            Forget::Chat { chat_id, .. } => (chat_hash(chat_id), None, None),
            Forget::Project(name) => (0, Some(id_hash(name)), None),
            Forget::Message(cite) => (0, None, cited(cite.key)),
            _ => (0, None, None),
        };
        let is_meant = |stone: &&Tombstone| match what {
            Forget::Chat { source, .. } => {
                stone.chat == chat && source.as_ref().is_none_or(|source| *source == stone.source)
            }
            Forget::Message(_) => cited.is_some_and(|cited| {
                (cited.message, cited.chat, &cited.source) == (stone.message, stone.chat, &stone.source)
            }),
            Forget::Project(_) => stone.project == project,
            Forget::Source(source) => stone.source == *source,
            Forget::Before(time) | Forget::Expired(time) => stone.time.is_some_and(|said| said < time.as_microsecond()),
            Forget::Everything => true,
        };
        let meant: rustc_hash::FxHashSet<i64> = all.iter().filter(is_meant).map(|stone| stone.cite_key).collect();
        // A copy's tombstone would go on blocking its original, and the other way round.
        let originals: rustc_hash::FxHashSet<i64> =
            all.iter().filter(is_meant).map(|stone| stone.copy_of.unwrap_or(stone.cite_key)).collect();
        let mut freed = 0;
        for stone in all.iter().filter(|stone| ![WHOLE_CHAT, TITLE].contains(&stone.message)) {
            if meant.contains(&stone.cite_key) || originals.contains(&stone.copy_of.unwrap_or(stone.cite_key)) {
                let sql = "DELETE FROM tombstones WHERE message IN (?1, ?2, ?3) AND chat = ?4 AND source = ?5";
                freed +=
                    u64::from(self.run(sql, params![stone.message, WHOLE_CHAT, TITLE, stone.chat, stone.source])? > 0);
            }
        }
        Ok(freed)
    }
}
