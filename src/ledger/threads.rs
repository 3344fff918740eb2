//! What an import has to know of stored mail and events, to go on with a thread or a series.

use super::Reader;
use super::row::time;
use super::sql::params;
use crate::error::Result;
use crate::import::MailVisitor;
use crate::types::{ChatHead, ImportedMessage, Kind, MAIL, Transcript};

impl Reader<'_> {
    /// Calls `each` with every mail's chat id, message id and parent id.
    pub fn each_mail(&self, each: &mut MailVisitor<'_>) -> Result<()> {
        let sql = "SELECT chat_id, message_id, parent_id FROM chats c CROSS JOIN messages m ON m.chat = c.id
                   WHERE source = ?1 AND m.kind = ?2 AND is_current ORDER BY c.id, m.seq, m.id";
        self.rows(sql, params![MAIL, Kind::Mail], |row| {
            each(row.text(0)?, row.text(1)?, row.text_or_null(2)?);
            Ok(())
        })
        .map(drop)
    }

    pub fn has_forgotten_mail(&self, id: i64) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM tombstones WHERE message = ?1 AND source = ?2)", params![id, MAIL])
    }

    /// A thread's mails or an event's occurrences, under its title. Empty if it is not stored.
    pub fn thread(&self, source: &str, chat_id: &str) -> Result<Transcript> {
        let title =
            self.value("SELECT (SELECT title FROM chats WHERE chat_id = ?1 AND source = ?2)", [chat_id, source])?;
        let sql = "SELECT message_id, role, text, time, speaker, seq, parent_id, m.kind, masked
                   FROM chats c CROSS JOIN messages m ON m.chat = c.id
                   WHERE chat_id = ?1 AND source = ?2 AND is_current AND m.kind IN (?3, ?4)
                   ORDER BY seq, m.id";
        let turns = self.rows(sql, params![chat_id, source, Kind::Mail, Kind::Event], |row| {
            Ok(ImportedMessage {
                time: time(row, 3)?,
                speaker: row.get(4)?,
                seq: row.get(5)?,
                parent_id: row.get(6)?,
                kind: row.get(7)?,
                masked: row.get(8)?,
                ..ImportedMessage::new(row.get::<String>(0)?, row.get(1)?, row.get::<String>(2)?)
            })
        })?;
        Ok(Transcript { head: ChatHead { title, ..ChatHead::default() }, turns })
    }
}
