//! Checks the ledger's file, and clears it of deleted bytes.

use std::time::Duration;

use super::{Ledger, PATIENCE, Reader, Writer};
use crate::error::Result;

impl Reader<'_> {
    /// How many deletions may still have bytes in a file.
    pub fn unpurged(&self) -> Result<i64> {
        self.value("SELECT unpurged FROM store", [])
    }

    /// The first thing that is wrong with the ledger, from a read of all of it.
    pub fn fault(&self) -> Result<Option<String>> {
        let structure: String = self.value("PRAGMA integrity_check(1)", [])?;
        if structure != "ok" {
            return Ok(Some(structure));
        }
        let broken_rules = [
            ("a row refers to one that is missing", "SELECT 1 FROM pragma_foreign_key_check"),
            (
                "a message has no chunks",
                "SELECT 1 FROM messages m WHERE is_current AND NOT EXISTS (SELECT 1 FROM chunks WHERE message = m.id)",
            ),
            (
                "a chunk has neither a vector nor a place in the queue",
                "SELECT 1 FROM chunks WHERE id NOT IN (SELECT chunk FROM vectors) AND id NOT IN (SELECT chunk FROM embed_queue)",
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
        self.run("UPDATE store SET unpurged = unpurged + 1, text_epoch = random(), vector_epoch = random()", [])
            .map(drop)
    }
}

impl Ledger {
    /// Writes the file anew, since SQLite leaves parts of deleted rows in pages that stay in use.
    ///
    /// Returns false if a reader kept the old pages in the log for longer than `wait`.
    pub fn purge(&self, deletions: i64, wait: Duration) -> Result<bool> {
        let turn = self.take_turn()?;
        self.remove_draft(&turn)?;
        // Rewriting is wasted while a reader holds the log.
        if !self.empty_log(wait)? {
            return Ok(false);
        }
        self.connected(|sql| Ok(sql.execute_batch("VACUUM")?))?;
        fail_point!("vacuumed");
        if !self.empty_log(wait)? {
            return Ok(false);
        }
        self.write_in_turn(&turn, |writer| {
            writer.run("UPDATE store SET unpurged = max(unpurged - ?1, 0)", [deletions])
        })?;
        Ok(true)
    }

    fn empty_log(&self, wait: Duration) -> Result<bool> {
        self.connected(|sql| {
            sql.busy_timeout(wait)?;
            // Being blocked is reported as a row, not as an error.
            let blocked = sql.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
            sql.busy_timeout(PATIENCE)?;
            Ok(!blocked?)
        })
    }
}
