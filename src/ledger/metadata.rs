//! The metadata of messages, and the tags by which filters find them.

use rustc_hash::FxHashSet;

use super::row::{Cell, Column};
use super::sql::params;
use super::{Reader, Writer};
use crate::error::Result;
use crate::types::Metadata;

impl Column for Metadata {
    fn of(cell: Cell<'_>) -> Option<Self> {
        match cell {
            Cell::Null => Some(Self::default()),
            Cell::Text(json) => serde_json::from_str(json).ok().map(Self),
            _ => None,
        }
    }
}

/// A current message whose metadata passes a filter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tagged {
    pub chat: i64,
    pub first_chunk: i64,
}

impl Reader<'_> {
    /// From any viewpoint. `None` if the filter is empty.
    pub fn tagged(&self, filter: &Metadata) -> Result<Option<FxHashSet<Tagged>>> {
        let sql = "SELECT m.chat, min(k.id) FROM tags t CROSS JOIN messages m ON m.id = t.message
                   CROSS JOIN chunks k ON k.message = m.id WHERE t.tag = ?1 GROUP BY t.message, m.chat";
        let mut passing: Option<FxHashSet<Tagged>> = None;
        for any_of in filter.tags() {
            let mut found = FxHashSet::default();
            for tag in any_of {
                found.extend(self.rows(sql, [tag], |row| Ok(Tagged { chat: row.get(0)?, first_chunk: row.get(1)? }))?);
            }
            found.retain(|message| passing.as_ref().is_none_or(|passing| passing.contains(message)));
            passing = Some(found);
        }
        Ok(passing)
    }
}

impl Writer<'_> {
    /// `metadata` is masked already. An empty one leaves what is stored, as when an export without it is read again.
    pub(super) fn set_metadata(&self, message: i64, metadata: &Metadata) -> Result<()> {
        let sql = "UPDATE messages SET metadata = ?2 WHERE id = ?1 AND metadata IS DISTINCT FROM ?2";
        let json = || serde_json::Value::Object(metadata.0.clone()).to_string();
        if metadata.is_empty() || self.run(sql, params![message, json()])? == 0 {
            return Ok(());
        }
        self.run("DELETE FROM tags WHERE message = ?1", [message])?;
        let mut tags = metadata.tags().flatten();
        let sql = "INSERT INTO tags VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        tags.try_for_each(|tag| self.run(sql, [tag, message]).map(drop))
    }
}
