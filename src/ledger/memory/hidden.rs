//! What an assistant is not handed: what the user has hidden, and what the judge found sensitive.

use std::ops::Range;

use super::Record;
use crate::error::Result;
use crate::ledger::scope::VISIBLE;
use crate::ledger::sql::params;
use crate::ledger::{Reader, Viewpoint, Writer};
use crate::types::{Cite, id_hash};

/// How much some bytes of a message hide. The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// All on the subject that they name.
    Subject = 0,
    /// All that repeats their statement.
    Statement = 1,
    /// Their own message.
    Message = 2,
}

pub(crate) struct HiddenRow {
    pub cause: i64,
    pub cite: Cite,
    pub reach: Reach,
    /// Empty where only the message is hidden.
    pub words: String,
}

impl Record {
    /// What the rows that hide its repeats are known by.
    pub fn cause(&self) -> i64 {
        id_hash(&self.key)
    }
}

impl Reader<'_> {
    /// Of each cause, the widest first.
    pub fn hidden(&self, from: &Viewpoint) -> Result<Vec<HiddenRow>> {
        let sql = format!(
            "SELECT cause, m.cite_key, start_byte, end_byte, reach, CASE WHEN reach = 2 THEN '' ELSE m.text END
             FROM hidden CROSS JOIN messages m ON m.id = message CROSS JOIN chats c ON c.id = m.chat
             WHERE {VISIBLE} ORDER BY cause, reach, message"
        );
        self.rows(&sql, [from], |row| {
            let bytes = row.get::<u32>(2)? as usize..row.get::<u32>(3)? as usize;
            let words = row.get::<String>(5)?.get(bytes.clone()).unwrap_or_default().to_owned();
            let reach = [Reach::Subject, Reach::Statement].get(usize::from(row.get::<u8>(4)?)).copied();
            let cite = Cite::new(row.get::<i64>(1)?.cast_unsigned(), bytes);
            Ok(HiddenRow { cause: row.get(0)?, cite, reach: reach.unwrap_or(Reach::Message), words })
        })
    }

    /// Whether some of these bytes are the source of an erased memory, or the words of a request to forget.
    pub fn is_hidden_statement(&self, message: i64, bytes: &Range<usize>) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM hidden WHERE message = ?1 AND reach = ?2 AND start_byte < ?4 AND ?3 < end_byte)",
            [message, Reach::Statement as i64, bytes.start as i64, bytes.end as i64],
        )
    }

    /// `None` if the judge has not read the message, and otherwise its sensitive bytes, if it has any.
    pub fn sensitive_bytes(&self, message: i64) -> Result<Option<Option<Range<usize>>>> {
        let sql = "SELECT start_byte, end_byte FROM readings WHERE message = ?1";
        let mut found: Vec<(Option<u32>, Option<u32>)> = self.rows(sql, [message], |row| row.try_into())?;
        Ok(found.pop().map(|(start, end)| Some(start? as usize..end? as usize)))
    }
}

impl Writer<'_> {
    /// Does nothing if the message has been forgotten meanwhile.
    pub fn hide(&self, cause: i64, cite: Cite, reach: Reach) -> Result<()> {
        let sql =
            "INSERT INTO hidden SELECT ?1, id, ?3, ?4, ?5 FROM messages WHERE cite_key = ?2 ON CONFLICT DO NOTHING";
        let Range { start, end } = cite.range();
        self.run(sql, params![cause, cite.key.cast_signed(), start as i64, end as i64, reach as u8]).map(drop)
    }

    /// The messages that a memory quotes outlive it, so its words need not be kept to go on hiding their repeats.
    pub(super) fn hide_evidence(&self, record: &Record) -> Result<()> {
        record.evidence.iter().try_for_each(|evidence| self.hide(record.cause(), evidence.cite, Reach::Statement))
    }

    pub fn unhide(&self, cause: i64) -> Result<()> {
        self.run("DELETE FROM hidden WHERE cause = ?1", [cause]).map(drop)
    }

    pub fn add_readings(&self, readings: &[(i64, Option<Range<usize>>)]) -> Result<()> {
        readings.iter().try_for_each(|(message, bytes)| {
            let (start, end) = bytes.as_ref().map(|bytes| (bytes.start as i64, bytes.end as i64)).unzip();
            self.run(
                "INSERT INTO readings SELECT id, ?2, ?3 FROM messages WHERE id = ?1
                 ON CONFLICT (message) DO UPDATE SET start_byte = ?2, end_byte = ?3",
                params![message, start, end],
            )
            .map(drop)
        })
    }
}
