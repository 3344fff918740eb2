//! Backing up and restoring.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Store;
use crate::advice;
use crate::error::{AtPath, Error, Result};
use crate::ledger::{Duty, Restored, check_backup, is_in_a_store, is_ledger};
use crate::util::RealPath;

/// What a restore did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RestoreReport {
    /// Messages in the store now.
    pub messages: u64,
    /// Messages of the backup that were left out, because this store had forgotten them.
    pub forgotten: u64,
    /// The folder that holds the replaced ledger. Forgetting does not reach it: delete it once all is well.
    pub replaced: Option<PathBuf>,
    /// What became of the backup's `config.toml` and `blocks.toml`, unless the store had the same.
    pub settings: Vec<String>,
}

impl Store {
    pub fn back_up(&self, target: &Path) -> Result<()> {
        // Reading first tells a ledger that is lost from one that never was.
        if self.ledger.read(|reader| reader.heads())?.text.seq == 0 && !self.ledger.exists() {
            return Err(Error::NotFound(format!(
                "the store is empty, so there is nothing to back up. {}",
                advice::CHECK_STORE
            )));
        }
        let folder = std::path::absolute(target).at(target)?.parent().map(Path::real_path).transpose().at(target)?;
        if is_in_a_store(target)
            || folder.is_some_and(|folder| {
                self.home().is_ok_and(|home| ["users", "cache"].iter().any(|own| folder.starts_with(home.join(own))))
            })
        {
            return Err(Error::Invalid(format!("{} is inside a store. Put the backup elsewhere", target.display())));
        }
        if target.exists() && !is_ledger(target) {
            return Err(Error::Invalid(format!(
                "{} exists and is not a backup. Choose another name",
                target.display()
            )));
        }
        self.ledger.back_up(target, &self.settings_files()?)
    }

    pub fn restore(&self, backup: &Path) -> Result<RestoreReport> {
        check_backup(backup)?;
        // A purge that is under way would otherwise count the restored ledger as cleared.
        let purging = self.ledger.turn(Duty::Purge)?;
        let Restored { forgotten, enclosed, aside: replaced } =
            self.ledger.restore(backup, || self.new_folder_aside(backup))?;
        fail_point!("restored");
        drop(purging);
        // The restore has happened, so the caller must hear where the old ledger went.
        match self.purge() {
            Ok(true) => {}
            Ok(false) => self.notice("Replaced text is still on disk, as another process is reading the store."),
            Err(error) => self.notice(&format!("The next command will finish clearing the replaced text: {error}")),
        }
        let restore = |(name, contents): (String, Vec<u8>)| {
            let failed = |error| Some(format!("The backup's {name} was not restored: {error}"));
            self.restore_settings_file(backup, &name, &contents).unwrap_or_else(failed)
        };
        let settings = enclosed.into_iter().filter_map(restore).collect();
        Ok(RestoreReport {
            messages: self.ledger.read(|reader| reader.message_count())?,
            forgotten,
            replaced,
            settings,
        })
    }

    pub(super) fn home(&self) -> Result<PathBuf> {
        let home = self.dir.ancestors().nth(2).unwrap_or(&self.dir);
        // A cache need not exist.
        home.real_path().or_else(|_| std::path::absolute(home)).at(home)
    }
}
