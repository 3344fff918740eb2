//! Remembers which files `sync` has read, and in what state.

use rustc_hash::FxHashMap;

use super::sql::params;
use super::{Reader, Writer};
use crate::error::Result;

/// A file as it was just before it was read, and how it was read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Synced {
    pub size: i64,
    pub modified: i64,
    pub tools: bool,
    /// Set if chats were left out: the hash of the exclusions in force.
    pub exclusions: Option<i64>,
}

impl Reader<'_> {
    /// By the hash of the path.
    pub fn synced(&self) -> Result<FxHashMap<i64, Synced>> {
        let rows = self.rows("SELECT path, size, modified, tools, exclusions FROM synced", [], |row| {
            let (path, size, modified, tools, exclusions): (i64, _, _, _, _) = row.try_into()?;
            Ok((path ^ self.sql.machine(), Synced { size, modified, tools, exclusions }))
        })?;
        Ok(rows.into_iter().collect())
    }
}

impl Writer<'_> {
    pub fn mark_synced(&self, path: i64, file: &Synced) -> Result<()> {
        let sql = "INSERT INTO synced VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (path) DO UPDATE SET size = ?2, modified = ?3, tools = ?4, exclusions = ?5";
        self.run(sql, params![path ^ self.sql.machine(), file.size, file.modified, file.tools, file.exclusions])
            .map(drop)
    }

    pub fn unmark_synced(&self, path: i64) -> Result<()> {
        self.run("DELETE FROM synced WHERE path = ?1", [path ^ self.sql.machine()]).map(drop)
    }

    /// Has the next sync read every file again.
    pub fn clear_synced(&self) -> Result<()> {
        self.run("DELETE FROM synced", []).map(drop)
    }
}
