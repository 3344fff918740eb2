//! Checks the ledger, and notes that files have to be cleared of deleted bytes.

use super::sql::random;
use super::{Reader, Writer};
use crate::error::Result;

impl Reader<'_> {
    /// How many deletions may still have bytes in a file.
    pub fn unpurged(&self) -> Result<i64> {
        self.value("SELECT unpurged FROM store", [])
    }

    /// The first thing that is wrong with the ledger, from a read of all of it.
    pub fn fault(&self) -> Result<Option<String>> {
        if let Some(flaw) = self.sql.flaw()? {
            return Ok(Some(flaw));
        }
        let broken_rules = [
            (
                "a message has no chunks",
                "SELECT 1 FROM messages m WHERE is_current AND NOT EXISTS (SELECT 1 FROM chunks WHERE message = m.id)",
            ),
            (
                "a chunk has neither a vector nor a place in the queue",
                "SELECT 1 FROM chunks k WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE chunk = k.id)
                    AND NOT EXISTS (SELECT 1 FROM embed_queue WHERE chunk = k.id)",
            ),
        ];
        for (fault, sql) in broken_rules {
            if self.value(&format!("SELECT EXISTS ({sql})"), [])? {
                return Ok(Some(fault.to_owned()));
            }
        }
        Ok(None)
    }
}

impl Writer<'_> {
    /// The same as [`Self::demand_purge`] for what no index holds.
    pub(super) fn demand_rewrite(&self) -> Result<()> {
        self.erase_summaries()?;
        self.erase_unused_repositories()?;
        self.run("UPDATE store SET unpurged = unpurged + 1", []).map(drop)
    }

    /// Commits, with the deletion itself, the duty to clear the files. New epochs condemn both indexes.
    pub(super) fn demand_purge(&self) -> Result<()> {
        self.erase_summaries()?;
        self.erase_unused_repositories()?;
        let sql = "UPDATE store SET unpurged = unpurged + 1, text_epoch = ?1, vector_epoch = ?2";
        self.run(sql, [random(), random()]).map(drop)
    }

    pub(super) fn mark_purged(&self, deletions: i64) -> Result<()> {
        self.run("UPDATE store SET unpurged = CASE WHEN unpurged > ?1 THEN unpurged - ?1 ELSE 0 END", [deletions])
            .map(drop)
    }
}
