//! Decides what a `forget` takes, and deletes it. The bytes leave a folder's files in `folder/purge.rs`.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::age::CHAT_TIME;
use super::record::Detail;
use super::scope::VISIBLE;
use super::sql::{Params, params};
use super::tombstones::{TITLE, Tombstone, WHOLE_CHAT};
use super::traces::Traces;
use super::{Reader, Viewpoint, Writer};
use crate::error::Result;
use crate::import::chat_hash;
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
    /// What retention takes: as `Before`, and a message without a time once its chat's last activity is before this.
    /// An event counts from its own date, even if it came by mail.
    Expired(Timestamp),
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
    /// The statements of the memories that go with it.
    pub memories: Vec<String>,
    /// The memories that lose evidence, and stay.
    pub memories_kept: u64,
    /// The trimmed chats that lose their title.
    pub titles: u64,
    pub quoted_by: Vec<Cite>,
    /// The rows of the events that go only because their mails do.
    pub invited: FxHashSet<i64>,
}

impl Reader<'_> {
    /// Marks every revision of what is to go in the connection's own table `doomed`, and describes it.
    pub fn mark(&self, from: &Viewpoint, what: &Forget) -> Result<Erasure> {
        self.sql.clear_marks()?;
        match what {
            Forget::Chat { chat_id, source } => {
                self.mark_where("c.id = ?2", params![from, self.find_chat(from, chat_id, source.as_deref())?])
            }
            Forget::Message(cite) => self.mark_where("m.id = ?2", params![from, self.cited(from, *cite)?.row]),
            Forget::Project(name) => self.mark_where("c.project = ?2", params![from, name]),
            Forget::Source(source) => self.mark_where("c.source = ?2", params![from, source]),
            Forget::Before(time) => self.mark_where("m.time < ?2", params![from, time.as_microsecond()]),
            Forget::Expired(time) => {
                self.mark_where(&format!("coalesce(m.time, {CHAT_TIME}) < ?2"), params![from, time.as_microsecond()])
            }
            Forget::Everything => self.mark_where("TRUE", [from]),
        }?;
        if matches!(what, Forget::Message(_)) {
            self.mark_attached_files()?;
        }
        self.mark_copies()?;
        if matches!(what, Forget::Chat { .. } | Forget::Message(_)) {
            self.mark_former_sections(from, matches!(what, Forget::Chat { .. }))?;
        }
        let invited = if matches!(what, Forget::Expired(_)) { FxHashSet::default() } else { self.mark_invitations()? };
        let (memories, memories_kept) = self.losses(from, &self.doomed_evidence(from, Some(what))?)?;
        let mut erasure = Erasure { memories, memories_kept, invited, ..self.describe_marks(from)? };
        if erasure.messages > 0 && !matches!(what, Forget::Chat { .. } | Forget::Message(_)) {
            self.refuse_unknown_project(from)?;
        }
        for traces in self.traces()? {
            if traces.stays && self.is_in_sight(from, traces.chat)? {
                erasure.titles += u64::from(traces.title.is_some());
                erasure.quoted_by.extend(traces.quoted_by);
            }
        }
        Ok(erasure)
    }

    fn mark_where(&self, condition: &str, params: impl Params) -> Result<()> {
        let sql = format!(
            "INSERT INTO doomed (message) SELECT m.id FROM chats c JOIN messages m ON m.chat = c.id WHERE {VISIBLE} AND {condition}"
        );
        self.doom(&sql, params)?;
        self.mark_other_revisions()
    }

    fn mark_attached_files(&self) -> Result<()> {
        self.doom(
            "INSERT INTO doomed (message) SELECT part.id FROM doomed d CROSS JOIN messages m ON m.id = d.message
             CROSS JOIN messages part ON part.chat = m.chat
             WHERE m.kind IS DISTINCT FROM 'attachment' AND part.kind = 'attachment'
                AND (part.parent_id = m.message_id AND m.kind = 'mail'
                     OR part.file IS NOT NULL AND instr(part.message_id, m.message_id || ':attachment:') = 1)
             ON CONFLICT DO NOTHING",
            [],
        )
    }

    pub(super) fn mark_other_revisions(&self) -> Result<()> {
        self.doom(
            "INSERT INTO doomed SELECT other.id, d.copy_of FROM doomed d CROSS JOIN messages m ON m.id = d.message
             CROSS JOIN messages other ON other.chat = m.chat AND other.message_id = m.message_id
             WHERE other.id != m.id ON CONFLICT DO NOTHING",
            [],
        )
    }

    fn describe_marks(&self, from: &Viewpoint) -> Result<Erasure> {
        let touched = "c.id IN (SELECT chat FROM doomed CROSS JOIN messages m ON m.id = message)";
        let keeps_some = "EXISTS (SELECT 1 FROM messages WHERE chat = c.id AND id NOT IN (SELECT message FROM doomed))";
        let (messages, copies): (i64, i64) = self.row(
            "SELECT count(*), count(copy_of) FROM doomed CROSS JOIN messages m ON m.id = message WHERE is_current OR removed",
            [],
            |row| row.try_into(),
        )?;
        Ok(Erasure {
            chats: self.select_chats(
                &format!("{touched} AND NOT {keeps_some} ORDER BY updated DESC NULLS LAST, id DESC"),
                [from],
                Detail::Title,
            )?,
            trimmed: self.select_chats(
                &format!("{touched} AND {keeps_some} ORDER BY updated DESC NULLS LAST, id DESC"),
                [from],
                Detail::Title,
            )?,
            messages: messages.unsigned_abs(),
            copies: copies.unsigned_abs(),
            ..Erasure::default()
        })
    }
}

impl Writer<'_> {
    /// Deletes `what`, and leaves its tombstones.
    pub fn erase(&self, from: &Viewpoint, what: &Forget) -> Result<Erasure> {
        let erasure = self.mark(from, what)?;
        let takes_whole_chats = !matches!(what, Forget::Message(_) | Forget::Before(_) | Forget::Expired(_));
        let marked = self.rows(
            "SELECT m.message_id, c.chat_id, c.source, m.cite_key, c.project, m.time, d.copy_of, m.id
             FROM doomed d CROSS JOIN messages m ON m.id = d.message CROSS JOIN chats c ON c.id = m.chat",
            [],
            |row| {
                let (message, chat) = (id_hash(row.text(0)?), chat_hash(row.text(1)?));
                let project = row.text_or_null(4)?.map(id_hash);
                let (source, cite_key, time, copy_of) = (row.get(2)?, row.get(3)?, row.get(5)?, row.get(6)?);
                Ok((row.get::<i64>(7)?, Tombstone { message, chat, source, cite_key, project, time, copy_of }))
            },
        )?;
        let mut closed = FxHashSet::default();
        for (_, stone) in marked.iter().filter(|(row, _)| !erasure.invited.contains(row)) {
            self.bury(stone)?;
            if takes_whole_chats && stone.copy_of.is_none() && closed.insert((stone.chat, &stone.source)) {
                self.bury(&Tombstone { message: WHOLE_CHAT, cite_key: 0, time: None, ..stone.clone() })?;
            }
        }
        self.delete_marked(&self.doomed_evidence(from, Some(what))?)?;
        Ok(erasure)
    }

    /// Takes on another ledger's tombstones, and deletes what they cover. Returns how many messages.
    pub(super) fn erase_buried(&self, tombstones: &[Tombstone]) -> Result<u64> {
        tombstones.iter().try_for_each(|stone| self.bury(stone))?;
        self.sql.clear_marks()?;
        // A fork's link is left out: here the text can tell a copy from a message that only has the same id.
        let chats = self.rows("SELECT id, source, chat_id FROM chats WHERE ?1", [!tombstones.is_empty()], |row| {
            let (chat, source, chat_id): (i64, _, _) = row.try_into()?;
            Ok((chat, ChatHead { source, chat_id, ..ChatHead::default() }))
        })?;
        for (chat, head) in &chats {
            let graveyard = self.graveyard(head)?;
            let turns = self.rows("SELECT id, message_id, time FROM messages WHERE chat = ?1", [chat], |row| {
                let turn = ImportedMessage {
                    time: super::row::time(row, 2)?,
                    ..ImportedMessage::new(row.get::<String>(1)?, Role::User, "")
                };
                Ok((row.get::<i64>(0)?, turn))
            })?;
            for (message, turn) in turns {
                if graveyard.holds(&turn)? {
                    self.run("INSERT INTO doomed (message) VALUES (?1)", [message])?;
                }
            }
        }
        self.mark_copies()?;
        self.mark_invitations()?;
        let erased = self.describe_marks(&Viewpoint::Owner)?.messages;
        self.delete_marked(&self.doomed_evidence(&Viewpoint::Owner, None)?)?;
        self.erase_buried_memories()?;
        Ok(erased)
    }

    /// The one place where messages are deleted. Whatever is derived from messages must go here too: by a cascade
    /// from `messages`, as chunks and vectors do, or by a statement over `doomed`.
    fn delete_marked(&self, evidence: &[(i64, i64)]) -> Result<()> {
        let chats = self.traces()?;
        for (memory, key) in evidence {
            self.run("DELETE FROM evidence WHERE memory = ?1 AND cite_key = ?2", [memory, key])?;
        }
        chats.iter().filter(|traces| traces.stays).try_for_each(|traces| self.erase_headings(traces.chat))?;
        // A reply that was read before its parent has an earlier revision that quotes it.
        self.run(
            "DELETE FROM messages WHERE kind = 'mail' AND NOT is_current AND chat IN
                (SELECT m.chat FROM doomed d CROSS JOIN messages m ON m.id = d.message WHERE m.kind = 'mail')",
            [],
        )?;
        self.run("DELETE FROM messages WHERE id IN (SELECT message FROM doomed)", [])?;
        self.rederive(&evidence.iter().map(|&(memory, _)| memory).collect::<Vec<_>>())?;
        for Traces { chat, stays, title, .. } in &chats {
            title.iter().try_for_each(|title| self.erase_title(*chat, title))?;
            if *stays {
                let sql = "UPDATE chats SET (started, updated) = (SELECT min(time), max(time) FROM messages WHERE chat = ?1) WHERE id = ?1";
                self.run(sql, [chat])?;
                continue;
            }
            // The user's edits outlive the chat, in the project that they stay with.
            self.run(
                "UPDATE evidence SET chat = NULL, project = (SELECT c.project FROM chats c WHERE c.id = ?1
                    AND (evidence.project IS NOT NULL OR c.project IN (SELECT name FROM projects WHERE mode != 'open')))
                 WHERE chat = ?1",
                [chat],
            )?;
            self.run("DELETE FROM chats WHERE id = ?1", [chat])?;
        }
        match (chats.is_empty(), evidence.is_empty()) {
            (true, true) => Ok(()),
            (true, false) => self.demand_rewrite(),
            (false, _) => self.demand_purge(),
        }
    }

    fn erase_title(&self, row: i64, title: &str) -> Result<()> {
        let sql = "UPDATE chats SET title = NULL WHERE id = ?1 RETURNING chat_id, source";
        let (chat_id, source): (String, String) = self.row(sql, [row], |row| row.try_into())?;
        let (chat, cite_key) = (chat_hash(&chat_id), id_hash(title));
        self.bury(&Tombstone { message: TITLE, chat, source, cite_key, project: None, time: None, copy_of: None })
    }
}
