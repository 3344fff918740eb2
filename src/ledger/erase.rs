//! Decides what a `forget` takes, and deletes it. The bytes leave the files in [`super::upkeep`].

use jiff::Timestamp;
use rusqlite::{Params, params};
use rustc_hash::FxHashSet;

use super::scope::VISIBLE;
use super::tombstones::{Tombstone, WHOLE_CHAT};
use super::{Reader, Viewpoint, Writer};
use crate::error::Result;
use crate::types::{Chat, ChatHead, Cite, ImportedMessage, Role, id_hash};

/// What to forget.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Forget {
    /// A chat. Make one with [`Forget::chat`].
    #[non_exhaustive]
    Chat {
        /// The source's own id for it.
        chat_id: String,
        /// Needed only where two sources use the id.
        source: Option<String>,
    },
    /// The cited message, whole, in all its revisions.
    Message(Cite),
    /// Every chat of a project.
    Project(String),
    /// Every chat from a source.
    Source(String),
    /// Every message said before this time. One without a time stays.
    Before(Timestamp),
    /// Every chat.
    Everything,
}

impl Forget {
    /// A chat. `source` is needed only where two sources use the id.
    pub fn chat(chat_id: impl Into<String>, source: Option<&str>) -> Self {
        Self::Chat { chat_id: chat_id.into(), source: source.map(str::to_owned) }
    }
}

/// What is marked to go.
#[derive(Debug, Default)]
pub(crate) struct Erasure {
    /// The chats that go whole.
    pub chats: Vec<Chat>,
    /// The chats that only lose messages.
    pub trimmed: Vec<Chat>,
    pub messages: u64,
    /// Of those messages, the copies in forked chats.
    pub copies: u64,
    /// The statements of the memories that it fed.
    pub memories: Vec<String>,
}

impl Reader<'_> {
    /// Marks every revision of what is to go in the connection's own table `doomed`, and describes it.
    pub fn mark(&self, from: &Viewpoint, what: &Forget) -> Result<Erasure> {
        self.clear_marks()?;
        match what {
            Forget::Chat { chat_id, source } => {
                self.mark_where("c.id = ?2", params![from, self.find_chat(from, chat_id, source.as_deref())?])
            }
            Forget::Message(cite) => self.mark_where("m.id = ?2", params![from, self.cited(from, *cite)?.row]),
            Forget::Project(name) => self.mark_where("c.project = ?2", params![from, name]),
            Forget::Source(source) => self.mark_where("c.source = ?2", params![from, source]),
            Forget::Before(time) => self.mark_where("m.time < ?2", params![from, time.as_microsecond()]),
            Forget::Everything => self.mark_where("1", [from]),
        }?;
        self.mark_copies()?;
        let memories = [self.doomed_memories()?, self.saved_memories_of(from, what)?].concat();
        Ok(Erasure { memories: self.statements(from, &memories)?, ..self.describe_marks(from)? })
    }

    fn clear_marks(&self) -> Result<()> {
        Ok(self.sql.execute_batch(
            "CREATE TEMP TABLE IF NOT EXISTS doomed (message INTEGER PRIMARY KEY, copy_of INTEGER); DELETE FROM doomed",
        )?)
    }

    fn mark_where(&self, condition: &str, params: impl Params) -> Result<()> {
        let sql = format!(
            "INSERT INTO doomed (message) SELECT m.id FROM chats c JOIN messages m ON m.chat = c.id WHERE {VISIBLE} AND {condition}"
        );
        self.sql.execute(&sql, params)?;
        self.mark_other_revisions()
    }

    pub(super) fn mark_other_revisions(&self) -> Result<()> {
        Ok(self.sql.execute_batch(
            "INSERT OR IGNORE INTO doomed SELECT other.id, d.copy_of FROM doomed d
             CROSS JOIN messages m ON m.id = d.message CROSS JOIN messages other USING (chat, message_id)",
        )?)
    }

    fn describe_marks(&self, from: &Viewpoint) -> Result<Erasure> {
        let touched = "c.id IN (SELECT chat FROM doomed CROSS JOIN messages ON id = message)";
        let keeps_some = "EXISTS (SELECT 1 FROM messages WHERE chat = c.id AND id NOT IN (SELECT message FROM doomed))";
        let (messages, copies): (i64, i64) = self.row(
            "SELECT count(*), count(copy_of) FROM doomed CROSS JOIN messages ON id = message WHERE is_current",
            [],
            |row| row.try_into(),
        )?;
        Ok(Erasure {
            chats: self.select_chats(&format!("{touched} AND NOT {keeps_some} ORDER BY updated DESC"), [from])?,
            trimmed: self.select_chats(&format!("{touched} AND {keeps_some} ORDER BY updated DESC"), [from])?,
            messages: messages.unsigned_abs(),
            copies: copies.unsigned_abs(),
            memories: Vec::new(),
        })
    }
}

impl Writer<'_> {
    /// Deletes `what`, and leaves its tombstones.
    pub fn erase(&self, from: &Viewpoint, what: &Forget) -> Result<Erasure> {
        let erasure = self.mark(from, what)?;
        let takes_whole_chats = !matches!(what, Forget::Message(_) | Forget::Before(_));
        let marked = self.rows(
            "SELECT m.message_id, c.chat_id, c.source, m.cite_key, c.project, m.time, d.copy_of
             FROM doomed d CROSS JOIN messages m ON m.id = d.message CROSS JOIN chats c ON c.id = m.chat",
            [],
            |row| {
                let (message, chat) = (id_hash(row.get_ref(0)?.as_str()?), id_hash(row.get_ref(1)?.as_str()?));
                let project = row.get_ref(4)?.as_str_or_null()?.map(id_hash);
                let (source, cite_key, time, copy_of) = (row.get(2)?, row.get(3)?, row.get(5)?, row.get(6)?);
                Ok(Tombstone { message, chat, source, cite_key, project, time, copy_of })
            },
        )?;
        let mut closed = FxHashSet::default();
        for stone in &marked {
            self.bury(stone)?;
            if takes_whole_chats && stone.copy_of.is_none() && closed.insert((stone.chat, &stone.source)) {
                self.bury(&Tombstone { message: WHOLE_CHAT, cite_key: 0, time: None, ..stone.clone() })?;
            }
        }
        self.erase_memories(&self.saved_memories_of(from, what)?, true)?;
        self.delete_marked()?;
        Ok(erasure)
    }

    /// Takes on another ledger's tombstones, and deletes what they cover. Returns how many messages.
    pub(super) fn erase_buried(&self, tombstones: &[Tombstone]) -> Result<u64> {
        tombstones.iter().try_for_each(|stone| self.bury(stone))?;
        self.clear_marks()?;
        // A fork's link is left out: here the text can tell a copy from a message that only has the same id.
        let chats = self.rows("SELECT id, source, chat_id FROM chats WHERE ?1", [!tombstones.is_empty()], |row| {
            let (chat, source, chat_id): (i64, _, _) = row.try_into()?;
            Ok((chat, ChatHead { source, chat_id, ..ChatHead::default() }))
        })?;
        for (chat, head) in &chats {
            let graveyard = self.graveyard(head)?;
            let turns = self.rows("SELECT id, message_id, time FROM messages WHERE chat = ?1", [chat], |row| {
                let turn = ImportedMessage {
                    time: super::values::time(row, 2)?,
                    ..ImportedMessage::new(row.get::<_, String>(1)?, Role::User, "")
                };
                Ok((row.get::<_, i64>(0)?, turn))
            })?;
            for (message, turn) in turns {
                if graveyard.holds(&turn)? {
                    self.run("INSERT INTO doomed (message) VALUES (?1)", [message])?;
                }
            }
        }
        self.mark_copies()?;
        let erased = self.describe_marks(&Viewpoint::Owner)?.messages;
        self.delete_marked()?;
        self.erase_buried_memories()?;
        Ok(erased)
    }

    /// The one place where messages are deleted. Whatever is derived from messages must go here too: by a cascade
    /// from `messages`, as chunks and vectors do, or by a statement over `doomed`.
    fn delete_marked(&self) -> Result<()> {
        let chats: Vec<i64> =
            self.rows("SELECT DISTINCT chat FROM doomed CROSS JOIN messages ON id = message", [], |row| row.get(0))?;
        if chats.is_empty() {
            return Ok(());
        }
        let fed = self.doomed_memories()?;
        self.run("DELETE FROM messages WHERE id IN (SELECT message FROM doomed)", [])?;
        self.rederive(&fed)?;
        for chat in chats {
            self.run(
                "DELETE FROM chats WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM messages WHERE chat = ?1)",
                [chat],
            )?;
            let sql = "UPDATE chats SET (started, updated) = (SELECT min(time), max(time) FROM messages WHERE chat = ?1) WHERE id = ?1";
            self.run(sql, [chat])?;
        }
        self.demand_purge()
    }
}
