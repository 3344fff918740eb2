//! The switches, and the stretches of history that they have closed to memory.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::error::Result;
use crate::ledger::row::micros;
use crate::ledger::sql::params;
use crate::ledger::{Reader, Viewpoint, Writer};
use crate::types::Settings;

/// Why memory may not learn from a stretch of history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Closure {
    Pause,
    /// Closed to sensitive statements alone.
    Sensitive,
}

impl Closure {
    fn as_str(self) -> &'static str {
        match self {
            Self::Pause => "pause",
            Self::Sensitive => "sensitive",
        }
    }
}

impl Reader<'_> {
    pub fn settings(&self) -> Result<Settings> {
        let stored: BTreeMap<String, String> =
            self.rows("SELECT key, value FROM settings", [], |row| row.try_into())?.into_iter().collect();
        let switch = |key: &str, default| stored.get(key).map_or(default, |value| value == "on");
        let days = |key: &str| stored.get(key).and_then(|value| value.parse().ok());
        let policy = self.sql.policy()?;
        Ok(policy.bind(Settings {
            memory: switch("memory", !self.starts_off(&policy)?),
            chat_search: switch("chat-search", true),
            use_documents: switch("use-documents", true),
            use_mail: switch("use-mail", true),
            use_events: switch("use-events", true),
            sensitive: switch("sensitive", false),
            priority: switch("priority", true),
            afterstate: switch("afterstate", false),
            vector_graph: switch("vector-graph", false),
            keep_chats: days("keep-chats"),
            keep_memories: days("keep-memories"),
            memory_unavailable: false,
            keep_chats_at_most: None,
        }))
    }

    /// Whether a message was stored, or said, while `reason` applied.
    pub fn is_closed(&self, reason: Closure, message: i64, said: Option<Timestamp>) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM closures WHERE reason = ?1 AND (
                (?2 > after_message AND ?2 <= coalesce(last_message, ?2)) OR (?3 >= from_time AND ?3 < coalesce(until_time, ?3 + 1))))",
            params![reason.as_str(), message, micros(said)],
        )
    }

    /// Whether a message was stored before a reset that covered its chat.
    pub fn is_reset(&self, message: i64) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM messages m CROSS JOIN chats c ON c.id = m.chat WHERE m.id = ?1 AND ?1 <= reset_up_to)";
        self.value(sql, [message])
    }

    /// The row of the latest message that was ever stored.
    pub fn last_message(&self) -> Result<i64> {
        self.value("SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'messages'), 0)", [])
    }
}

impl Writer<'_> {
    pub fn set_setting(&self, key: &str, value: &str) -> Result<()> {
        self.run("INSERT INTO settings VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2", [key, value])
            .map(drop)
    }

    /// A pause closes what comes from now on. The other closes all that came before, too.
    pub fn begin_closure(&self, reason: Closure, now: Timestamp) -> Result<()> {
        let (after_message, from_time) = match reason {
            Closure::Pause => (self.last_message()?, now.as_microsecond()),
            Closure::Sensitive => (0, -i64::MAX),
        };
        let sql = "INSERT INTO closures (reason, after_message, from_time) VALUES (?1, ?2, ?3)";
        self.run(sql, params![reason.as_str(), after_message, from_time]).map(drop)
    }

    /// Closes to memory what a project's chats hold so far, or for the owner what all of them do.
    pub fn reset_chats(&self, of: &Viewpoint) -> Result<()> {
        self.run("UPDATE chats SET reset_up_to = ?2 WHERE ?1 IN ('', project)", params![of, self.last_message()?])
            .map(drop)
    }

    pub fn end_closure(&self, reason: Closure, now: Timestamp) -> Result<()> {
        let sql = "UPDATE closures SET last_message = ?2, until_time = ?3 WHERE reason = ?1 AND last_message IS NULL";
        self.run(sql, params![reason.as_str(), self.last_message()?, now.as_microsecond()]).map(drop)
    }
}
