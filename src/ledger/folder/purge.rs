//! Clears the ledger's file of deleted bytes.

use std::time::Duration;

use super::Folder;
use super::connection::PATIENCE;
use crate::error::Result;
use crate::ledger::{Reader, Writer};

impl Folder {
    /// Writes the file anew, since SQLite leaves parts of deleted rows in pages that stay in use.
    ///
    /// Returns false if a reader kept the old pages in the log for longer than `wait`.
    pub(super) fn write_anew(&self, deletions: i64, wait: Duration) -> Result<bool> {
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
        self.write_in_turn(&turn, &mut |sql| Writer(Reader { sql }).mark_purged(deletions))?;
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
