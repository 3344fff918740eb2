//! Reads chats and messages, always from a viewpoint.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::record::{Detail, Setting};
use super::row::{Row, count, micros, time};
use super::scope::VISIBLE;
use super::sql::{Params, params};
use super::{Reader, Viewpoint, files};
use crate::advice;
use crate::error::{Error, Result};
use crate::types::{CALENDAR, Chat, ChatMode, Cite, FILE, MAIL, Message, Metadata, SourceKind};

/// A message, with where the ledger keeps it.
#[derive(Debug, Clone)]
pub(crate) struct Stored {
    pub row: i64,
    pub chat: i64,
    pub key: u64,
    pub is_current: bool,
    pub message: Message,
}

impl Stored {
    pub fn cite(&self, range: Range<usize>) -> Cite {
        Cite::new(self.key, range)
    }
}

/// Narrows the visible chats.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct ChatFilter {
    pub source: Option<String>,
    pub project: Option<String>,
    pub chat_id: Option<String>,
    pub file: Option<String>,
    /// That of any of its messages.
    pub metadata: Metadata,
}

/// Holds for a chat `c` that passes the [`ChatFilter`] bound to `?2` to `?5`. The last is a list of rows.
const FILTERED: &str = "(?2 IS NULL OR c.source = ?2) AND (?3 IS NULL OR c.project = ?3)
    AND (?4 IS NULL OR c.chat_id = ?4) AND (?5 IS NULL OR c.id IN (SELECT value FROM json_each(?5)))";

/// Either database reads all of a text to cut a piece from it, so a longer one is read once for all its chunks.
const LONG_MESSAGE_BYTES: usize = 32 << 10;

/// The 32 columns of a message `m` in a chat `c`, for [`stored`].
const MESSAGE: &str =
    "m.id, m.chat, m.cite_key, m.is_current, c.chat_id, m.message_id, m.role, m.text, m.time, m.speaker,
    c.title, c.project, c.source, m.seq, m.parent_id, m.branch, m.kind, c.mode, m.revision, c.url, c.folder,
    c.forked_from, m.masked, (SELECT mode FROM projects WHERE name = c.project AND mode != 'open'),
    c.repository, c.git_branch, m.files, m.file, m.page, m.heading, m.removed, m.metadata";

/// Each chunk `k` in the list `?2`, with its message and its chat.
const LISTED_CHUNKS: &str =
    "FROM chunks k CROSS JOIN messages m ON m.id = k.message CROSS JOIN chats c ON c.id = m.chat
    WHERE k.id IN (SELECT value FROM json_each(?2))";

/// Selects the visible messages that meet `condition`.
fn select_messages(condition: &str) -> String {
    format!("SELECT {MESSAGE} FROM messages m CROSS JOIN chats c ON c.id = m.chat WHERE {VISIBLE} AND {condition}")
}

fn stored(row: &Row<'_>) -> Result<Stored> {
    let message = Message {
        chat_id: row.get(4)?,
        message_id: row.get(5)?,
        role: row.get(6)?,
        text: row.get(7)?,
        time: time(row, 8)?,
        speaker: row.get(9)?,
        title: row.get(10)?,
        project: row.get(11)?,
        source: row.get(12)?,
        seq: row.get(13)?,
        parent_id: row.get(14)?,
        branch: row.get(15)?,
        kind: row.get(16)?,
        mode: Some(row.get(17)?).filter(|&mode| mode != ChatMode::Normal),
        revision: row.get(18)?,
        url: row.get(19)?,
        folder: row.get(20)?,
        forked_from: row.get(21)?,
        masked: row.get(22)?,
        project_mode: row.get(23)?,
        repository: row.get(24)?,
        git_branch: row.get(25)?,
        files: files::split(row.text_or_null(26)?),
        file: row.get(27)?,
        page: row.get(28)?,
        heading: row.get(29)?,
        removed: row.get(30)?,
        metadata: row.get(31)?,
    };
    let key = row.get::<i64>(2)?.cast_unsigned();
    Ok(Stored { row: row.get(0)?, chat: row.get(1)?, key, is_current: row.get(3)?, message })
}

impl Reader<'_> {
    pub fn message(&self, from: &Viewpoint, row: i64) -> Result<Option<Stored>> {
        Ok(self.rows(&select_messages("m.id = ?2"), params![from, row], stored)?.pop())
    }

    /// The message and the range of each of these chunks, by its id, unless an edit has since replaced it.
    pub fn chunks(&self, from: &Viewpoint, chunks: &[i64]) -> Result<FxHashMap<i64, (Stored, Range<usize>)>> {
        static SQL: LazyLock<String> =
            LazyLock::new(|| format!("SELECT {MESSAGE}, k.id, k.start_byte, k.end_byte {LISTED_CHUNKS} AND {VISIBLE}"));
        let found = self.rows(&SQL, params![from, chunks], |row| {
            let bytes = row.get::<u32>(33)? as usize..row.get::<u32>(34)? as usize;
            Ok((row.get(32)?, (stored(row)?, bytes)))
        })?;
        Ok(found.into_iter().collect())
    }

    pub fn first_chunk(&self, message: i64) -> Result<Option<i64>> {
        self.value("SELECT min(id) FROM chunks WHERE message = ?1", [message])
    }

    /// The own text of each of these chunks, at a fraction of the cost of its message. One that is gone has none.
    pub fn chunk_texts(&self, from: &Viewpoint, chunks: &[i64]) -> Result<Vec<String>> {
        if chunks.is_empty() {
            return Ok(Vec::new());
        }
        static SQL: LazyLock<String> = LazyLock::new(|| {
            format!(
                "SELECT k.id, m.id, k.start_byte, k.end_byte, CASE WHEN octet_length(m.text) <= {LONG_MESSAGE_BYTES} THEN
                    substr(CAST(m.text AS BLOB), CAST(k.start_byte + 1 AS INTEGER), CAST(k.end_byte - k.start_byte AS INTEGER))
                 END {LISTED_CHUNKS} AND {VISIBLE}"
            )
        });
        let (mut texts, mut of_long_ones) = (FxHashMap::default(), BTreeMap::<i64, Vec<_>>::new());
        self.rows(&SQL, params![from, chunks], |row| {
            let (chunk, message, start, end, bytes): (i64, i64, u32, u32, Option<Vec<u8>>) = row.try_into()?;
            match bytes {
                Some(bytes) => drop(texts.insert(chunk, String::from_utf8(bytes).unwrap_or_default())),
                None => of_long_ones.entry(message).or_default().push((chunk, start as usize..end as usize)),
            }
            Ok(())
        })?;
        for (message, chunks) in of_long_ones {
            self.row("SELECT text FROM messages WHERE id = ?1", [message], |row| {
                let text = row.text(0)?;
                texts.extend(
                    chunks.iter().map(|(chunk, bytes)| (*chunk, text.get(bytes.clone()).unwrap_or_default().into())),
                );
                Ok(())
            })?;
        }
        Ok(chunks.iter().map(|chunk| texts.remove(chunk).unwrap_or_default()).collect())
    }

    pub fn cited(&self, from: &Viewpoint, cite: Cite) -> Result<Stored> {
        let found =
            self.rows(&select_messages("m.cite_key = ?2"), params![from, cite.key.cast_signed()], stored)?.pop();
        let found = found
            .ok_or_else(|| Error::NotFound(format!("no message is cited by {cite}. {}", advice::CHECK_CITATION)))?;
        if found.message.text.get(cite.range()).is_none() {
            let whole = found.cite(0..found.message.text.len());
            return Err(Error::Invalid(format!("{cite} is not a range of its message. The whole message is {whole}")));
        }
        Ok(found)
    }

    /// Up to `limit` messages on one side of `centre`, in the main thread or on its own branch, nearest first.
    pub fn beside(&self, from: &Viewpoint, centre: &Stored, after: bool, limit: u32) -> Result<Vec<Stored>> {
        let (side, order) = if after { (">", "ASC") } else { ("<", "DESC") };
        let condition = format!(
            "m.chat = ?2 AND m.is_current AND (m.seq, m.id) {side} (?3, ?4) AND m.message_id != ?5
             AND (m.branch IS NULL OR m.branch = ?6) ORDER BY m.seq {order}, m.id {order} LIMIT ?7"
        );
        let Message { seq, message_id, branch, .. } = &centre.message;
        self.rows(
            &select_messages(&condition),
            params![from, centre.chat, seq, centre.row, message_id, branch, limit],
            stored,
        )
    }

    pub fn messages_of(&self, from: &Viewpoint, chat: i64) -> Result<Vec<Stored>> {
        self.rows(&select_messages("m.chat = ?2 AND m.is_current ORDER BY m.seq, m.id"), params![from, chat], stored)
    }

    /// Visits every revision of every message, a message's current one last.
    pub fn each_message<E>(
        &self,
        from: &Viewpoint,
        mut visit: impl FnMut(Stored) -> Result<(), E>,
    ) -> Result<Result<(), E>> {
        let sql = select_messages("m.chat = ?2 ORDER BY m.seq, m.is_current, m.removed, m.id");
        for chat in self.rows("SELECT id FROM chats ORDER BY id", [], |row| row.get::<i64>(0))? {
            let mut outcome = Ok(());
            self.each(&sql, params![from, chat], |row| {
                outcome = visit(stored(row)?);
                Ok(outcome.is_ok())
            })?;
            if outcome.is_err() {
                return Ok(outcome);
            }
        }
        Ok(Ok(()))
    }

    /// The one chat with this id. An id that two sources use is refused, unless `source` picks one.
    pub fn find_chat(&self, from: &Viewpoint, chat_id: &str, source: Option<&str>) -> Result<i64> {
        let found: Vec<(i64, String)> = self.rows(
            &format!(
                "SELECT id, source FROM chats c WHERE {VISIBLE} AND chat_id = ?2 AND source = coalesce(?3, source)
                 ORDER BY source"
            ),
            params![from, self.id_meant_by(chat_id)?, source],
            |row| row.try_into(),
        )?;
        match found.as_slice() {
            [(row, _)] => Ok(*row),
            [] => Err(Error::NotFound(format!("no chat has the id {chat_id:?}. {}", advice::LIST_CHATS))),
            several => {
                let sources: Vec<&str> = several.iter().map(|(_, source)| source.as_str()).collect();
                let sources = sources.join(" and ");
                Err(Error::Invalid(format!("the chat id {chat_id:?} is used by {sources}. {}", advice::PICK_SOURCE)))
            }
        }
    }

    /// As a filter, an unknown chat id matches nothing, but one that two sources use is still refused.
    pub fn refuse_ambiguous_chat(&self, from: &Viewpoint, chat_id: &str, source: Option<&str>) -> Result<()> {
        match self.find_chat(from, chat_id, source) {
            Ok(_) | Err(Error::NotFound(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// The chats that are visible and pass `filter`, or `None` if that is all of them.
    pub fn chat_rows(&self, from: &Viewpoint, filter: &ChatFilter) -> Result<Option<Vec<i64>>> {
        let any_closed: bool = self.value("SELECT EXISTS (SELECT 1 FROM projects WHERE mode != 'open')", [])?;
        if !any_closed && *filter == ChatFilter::default() {
            return Ok(None);
        }
        let sql = format!("SELECT id FROM chats c WHERE {VISIBLE} AND {FILTERED}");
        let rows = self.chats_by_message(from, filter)?;
        let chat_id = filter.chat_id.as_deref().map(|id| self.id_meant_by(id)).transpose()?;
        self.rows(&sql, params![from, filter.source, filter.project, chat_id, rows], |row| row.get(0)).map(Some)
    }

    /// The rows of the chats with a message that edited the filter's file, and one with its metadata.
    fn chats_by_message(&self, from: &Viewpoint, filter: &ChatFilter) -> Result<Option<Vec<i64>>> {
        let edits = filter.file.as_ref().map(|file| self.edits_of(from, file)).transpose()?;
        let editing = edits.map(|edits| edits.into_iter().map(|(chat, _)| chat).collect::<BTreeSet<i64>>());
        let tagged = self.tagged(&filter.metadata)?.map(|tagged| tagged.iter().map(|one| one.chat).collect());
        let chats = editing.into_iter().chain(tagged).reduce(|editing, tagged| &editing & &tagged);
        Ok(chats.map(Vec::from_iter))
    }

    /// One page of the chats that were active in `period`, the most recent first.
    ///
    /// Documents, mail and events are listed only if `kind`, or the filter's source or id, asks for them.
    pub fn chats(
        &self,
        from: &Viewpoint,
        filter: &ChatFilter,
        kind: Option<SourceKind>,
        period: Range<Option<Timestamp>>,
        page: Range<u32>,
    ) -> Result<Vec<Chat>> {
        let condition = format!(
            "{FILTERED} AND (?6 IS NULL OR updated >= ?6) AND (?7 IS NULL OR started < ?7)
             AND (?10 IS NULL OR ?10 = CASE source
                WHEN '{FILE}' THEN 'document' WHEN '{MAIL}' THEN 'mail' WHEN '{CALENDAR}' THEN 'event' ELSE 'chat' END)
             AND (?4 IS NOT NULL OR EXISTS (SELECT 1 FROM messages WHERE chat = c.id AND is_current))
             ORDER BY updated DESC NULLS LAST, id DESC LIMIT ?9 OFFSET ?8"
        );
        let ChatFilter { source, project, chat_id, .. } = filter;
        let chat_id = chat_id.as_deref().map(|id| self.id_meant_by(id)).transpose()?;
        let rows = self.chats_by_message(from, filter)?;
        let (after, before) = (micros(period.start), micros(period.end));
        let kind = kind.or((source.is_none() && chat_id.is_none()).then_some(SourceKind::Chat)).map(SourceKind::as_str);
        let limit = page.end.saturating_sub(page.start);
        let params = params![from, source, project, chat_id, rows, after, before, page.start, limit, kind];
        self.select_chats(&condition, params, Detail::Record)
    }

    /// The visible chats that meet `condition`. The first parameter is the viewpoint.
    pub(super) fn select_chats(&self, condition: &str, params: impl Params, detail: Detail) -> Result<Vec<Chat>> {
        let sql = format!(
            "SELECT chat_id, source, title, project, mode, url, started, updated,
                (SELECT count(*) FROM messages WHERE chat = c.id AND is_current), id, folder, git_branch
             FROM chats c WHERE {VISIBLE} AND {condition}"
        );
        let chats = self.rows(&sql, params, |row| {
            let chat = Chat {
                chat_id: row.get(0)?,
                source: row.get(1)?,
                kind: SourceKind::of_source(row.text(1)?),
                title: row.get(2)?,
                project: row.get(3)?,
                mode: row.get(4)?,
                url: row.get(5)?,
                started: time(row, 6)?,
                updated: time(row, 7)?,
                messages: count(row, 8)?,
                record: Default::default(),
                is_titled_by_prompt: false,
            };
            Ok((chat, Setting { row: row.get(9)?, folder: row.get(10)?, git_branch: row.get(11)? }))
        })?;
        chats.into_iter().map(|(chat, setting)| self.describe(chat, setting, detail)).collect()
    }

    /// Each source with its number of chats.
    pub fn sources(&self) -> Result<Vec<(String, u64)>> {
        let sql = "SELECT source, count(*) FROM chats c
                   WHERE EXISTS (SELECT 1 FROM messages WHERE chat = c.id AND is_current) GROUP BY source";
        self.rows(sql, [], |row| Ok((row.get(0)?, count(row, 1)?)))
    }

    pub fn message_count(&self) -> Result<u64> {
        self.value("SELECT count(*) FROM messages WHERE is_current", []).map(i64::unsigned_abs)
    }

    pub fn chunk_count(&self) -> Result<u64> {
        self.value("SELECT count(*) FROM chunks", []).map(i64::unsigned_abs)
    }
}
