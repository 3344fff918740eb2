//! The write gate's part for memories: every text is masked here, and every change is a version.

use std::ops::Range;

use jiff::Timestamp;

use super::{Body, Record};
use crate::error::{Error, Result};
use crate::ledger::row::micros;
use crate::ledger::sql::params;
use crate::ledger::{Stored, Writer};
use crate::secrets;
use crate::types::{Cite, MemoryStatus, Origin, Role, derived_id, message_key};

/// When and why a memory changes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Edit<'a> {
    pub time: Timestamp,
    pub reason: &'a str,
    pub dream: Option<i64>,
}

/// Evidence on its way in.
#[derive(Debug, Clone)]
pub(crate) struct Quote {
    pub message: Option<i64>,
    pub key: u64,
    pub start: usize,
    pub text: String,
    pub time: Option<Timestamp>,
    pub project: Option<String>,
    /// Of an edit: the chat whose scope it keeps.
    pub chat: Option<i64>,
    /// Saved words about the user, which leave their project while it is open.
    pub is_personal: bool,
}

impl Quote {
    pub fn of(stored: &Stored, bytes: Range<usize>) -> Self {
        let text = stored.message.text.get(bytes.clone()).unwrap_or_default().to_owned();
        Self {
            message: Some(stored.row),
            key: stored.key,
            start: bytes.start,
            text,
            time: stored.message.time,
            project: None,
            chat: None,
            is_personal: false,
        }
    }

    /// Words that are their own source.
    pub fn saved(text: &str, time: Timestamp, project: Option<&str>) -> Self {
        let key = message_key("memory", &time.to_string(), &fastrand::u64(..).to_string(), std::process::id());
        Self {
            message: None,
            key,
            start: 0,
            text: text.to_owned(),
            time: Some(time),
            project: project.map(str::to_owned),
            chat: None,
            is_personal: false,
        }
    }
}

pub(super) fn texts_of(body: &mut Body) -> impl Iterator<Item = &mut String> {
    let fields = body.fields.values_mut().filter_map(|value| match value {
        serde_json::Value::String(text) => Some(text),
        _ => None,
    });
    fields.chain([&mut body.text, &mut body.topic])
}

pub(super) fn masked_json(body: &Body) -> Result<String> {
    let mut body = body.clone();
    for text in texts_of(&mut body) {
        secrets::mask(text);
    }
    body.kind = secrets::masked(body.kind.as_str()).into();
    body.metadata = secrets::masked_metadata(&body.metadata);
    serde_json::to_string(&body).map_err(|error| Error::Storage(error.to_string()))
}

impl Writer<'_> {
    /// Adds a memory under `key`, or under a new one if that is `None` or taken. Returns its row.
    pub fn add_memory(
        &self,
        key: Option<&str>,
        (origin, attributed_to): (&Origin, Role),
        body: &Body,
        edit: Edit<'_>,
    ) -> Result<i64> {
        let fresh = std::iter::repeat_with(|| {
            format!("m{}", &derived_id(&[&fastrand::u64(..).to_string(), &edit.time.to_string()])[..6])
        });
        // An id of letters alone would pass for a word, and be counted as fewer tokens than it takes.
        let fresh = fresh.filter(|key| key.contains(|c: char| c.is_ascii_digit()));
        let sql =
            "INSERT INTO memories (key, origin, attributed_to, version) VALUES (?1, ?2, ?3, 0) ON CONFLICT DO NOTHING";
        for key in key.map(str::to_owned).into_iter().chain(fresh) {
            if let Some(row) = self.sql.insert(sql, params![key, origin.as_str(), attributed_to])? {
                self.unbury_memory(&key)?;
                return self.add_version(row, body, edit).map(|()| row);
            }
        }
        unreachable!("the fresh keys do not end")
    }

    /// Makes `body` the memory's next version, unless nothing would change.
    pub fn revise(&self, record: &Record, body: &Body, edit: Edit<'_>) -> Result<()> {
        if body.text != record.body.text {
            self.run("DELETE FROM memory_vectors WHERE memory = ?1", [record.row])?;
        }
        if record.body.status == MemoryStatus::Muted && body.status != MemoryStatus::Muted {
            self.unhide(record.cause())?;
        }
        if *body == record.body { Ok(()) } else { self.add_version(record.row, body, edit) }
    }

    pub fn add_version(&self, memory: i64, body: &Body, edit: Edit<'_>) -> Result<()> {
        let version: u32 =
            self.value("UPDATE memories SET version = version + 1 WHERE id = ?1 RETURNING version", [memory])?;
        let sql = "INSERT INTO memory_versions VALUES (?1, ?2, ?3, ?4, ?5, ?6, FALSE)";
        self.run(sql, params![memory, version, edit.time.as_microsecond(), edit.reason, edit.dream, masked_json(body)?])
            .map(drop)
    }

    pub fn add_evidence(&self, memory: i64, quote: &Quote, dream: Option<i64>) -> Result<()> {
        let text = secrets::masked(&quote.text);
        let sql = "INSERT INTO evidence (memory, message, cite_key, start_byte, quote, time, project, dream, chat, is_personal)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)";
        let (key, start) = (quote.key.cast_signed(), quote.start as i64);
        self.run(
            sql,
            params![
                memory,
                quote.message,
                key,
                start,
                text,
                micros(quote.time),
                quote.project,
                dream,
                quote.chat,
                quote.is_personal
            ],
        )
        .map(drop)
    }

    pub fn drop_evidence(&self, memory: i64, cite: Cite) -> Result<()> {
        self.run("DELETE FROM evidence WHERE memory = ?1 AND cite_key = ?2", [memory, cite.key.cast_signed()]).map(drop)
    }

    /// Does nothing if the memory has since changed or gone.
    pub fn set_memory_vector(&self, record: &Record, model: &str, code: &[u8]) -> Result<()> {
        let sql = "INSERT INTO memory_vectors SELECT id, ?3, ?4 FROM memories WHERE id = ?1 AND version = ?2
                   ON CONFLICT (model, memory) DO UPDATE SET code = ?4";
        self.run(sql, params![record.row, record.version, model, code]).map(drop)
    }

    /// Returns the message's votes now.
    pub fn vote(&self, message: i64, vote: i32) -> Result<i32> {
        let sql = "INSERT INTO feedback VALUES (?1, ?2) ON CONFLICT (message) DO UPDATE
                   SET votes = CASE WHEN abs(feedback.votes + ?2) > 3 THEN feedback.votes ELSE feedback.votes + ?2 END
                   RETURNING votes";
        self.value(sql, params![message, vote])
    }
}
