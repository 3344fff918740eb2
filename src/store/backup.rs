//! Backups, and where a restore puts what it replaces.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::Store;
use crate::advice;
use crate::error::{AtPath, Error, Result};
use crate::ledger::{Duty, Ledger, Restored, check_backup, is_in_a_store, is_ledger};
use crate::util::RealPath;

/// Lists the folders that restores have put ledgers in.
const SET_ASIDE: &str = "replaced.json";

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

pub(crate) fn set_aside_from(ledger: &Ledger) -> Vec<PathBuf> {
    let json = ledger.file(SET_ASIDE).ok().flatten().unwrap_or_default();
    let mut folders: Vec<PathBuf> = serde_json::from_slice(&json).unwrap_or_default();
    folders.retain(|folder| folder.read_dir().is_ok_and(|mut files| files.next().is_some()));
    folders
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
            self.ledger.restore(backup, || self.folder_aside(backup).and_then(|folder| self.note_set_aside(folder)))?;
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

    /// The folders that still hold a ledger which a restore replaced.
    pub(super) fn set_aside(&self) -> Vec<PathBuf> {
        set_aside_from(&self.ledger)
    }

    pub(super) fn name_what_is_set_aside(&self) {
        for folder in self.set_aside() {
            self.notice(&format!(
                "The ledger that a restore set aside in {} may still hold what is erased here. Delete that folder.",
                folder.display()
            ));
        }
    }

    fn note_set_aside(&self, folder: PathBuf) -> Result<PathBuf> {
        let folders = self.set_aside().into_iter().chain([folder.clone()]);
        let json = serde_json::Value::from_iter(folders.map(|folder| folder.to_string_lossy().into_owned()));
        self.ledger.put_file(SET_ASIDE, json.to_string().as_bytes()).map(|()| folder)
    }

    /// A new private folder beside the home, or failing that beside the backup.
    fn folder_aside(&self, backup: &Path) -> Result<PathBuf> {
        let prefix = format!("ibid-replaced-{}-", Timestamp::now().strftime("%Y%m%d"));
        let beside = |path: &Path| {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let folder = path.parent().unwrap_or(path);
            Ok(builder.prefix(&prefix).tempdir_in(folder).at(folder)?.keep())
        };
        beside(&self.home()?).or_else(|_: Error| beside(&backup.real_path().at(backup)?))
    }

    fn home(&self) -> Result<PathBuf> {
        let home = self.dir.ancestors().nth(2).unwrap_or(&self.dir);
        // A cache need not exist.
        home.real_path().or_else(|_| std::path::absolute(home)).at(home)
    }
}
