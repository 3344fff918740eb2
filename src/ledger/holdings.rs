//! Counts what a viewpoint reaches.

use std::collections::BTreeMap;

use serde::Serialize;

use super::row::count;
use super::scope::VISIBLE;
use super::{Reader, Viewpoint};
use crate::error::Result;

/// What [`Ibid::export`](crate::Ibid::export) would hand over.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Holdings {
    /// Chats in all.
    pub chats: u64,
    /// Chats by source.
    pub sources: BTreeMap<String, u64>,
    /// Messages, as they stand.
    pub messages: u64,
    /// Earlier texts of messages, which an export holds too.
    pub earlier: u64,
}

impl Reader<'_> {
    pub fn holdings(&self, from: &Viewpoint) -> Result<Holdings> {
        let sql = format!("SELECT source, count(*) FROM chats c WHERE {VISIBLE} GROUP BY source");
        let sources: Vec<(String, u64)> = self.rows(&sql, [from], |row| Ok((row.get(0)?, count(row, 1)?)))?;
        let sql = format!(
            "SELECT count(*) FILTER (WHERE is_current), count(*) FILTER (WHERE NOT is_current)
             FROM chats c CROSS JOIN messages m ON m.chat = c.id WHERE {VISIBLE}"
        );
        let (messages, earlier) = self.row(&sql, [from], |row| Ok((count(row, 0)?, count(row, 1)?)))?;
        let chats = sources.iter().map(|(_, chats)| chats).sum();
        Ok(Holdings { chats, sources: sources.into_iter().collect(), messages, earlier })
    }
}
