//! Puts a backup in the place of a folder's ledger, which may be damaged.

use std::path::{Path, PathBuf};
use std::sync::PoisonError;
use std::{fs, io};

use rusqlite::backup::Backup;

use super::{FILE, Folder, Sqlite, connect};
use crate::error::{AtPath, Error, Result};
use crate::ledger::engine::{Enclosed, Engine, Restored};
use crate::ledger::tombstones::Tombstone;
use crate::ledger::{Reader, Writer, backup};
use crate::util::files::{self, Lock};

impl Folder {
    pub(super) fn restore_draft(&self) -> PathBuf {
        self.beside(".restoring")
    }

    pub(super) fn remove_draft(&self, _: &Lock) -> Result<()> {
        ["-wal", "-shm", "-journal", ""]
            .iter()
            .try_for_each(|end| files::remove(&self.beside(&format!(".restoring{end}"))))
    }

    fn tombstone_copy(&self) -> PathBuf {
        self.dir.join("forgotten.json")
    }

    pub(super) fn write_tombstone_copy(&self, _: &Lock) -> Result<()> {
        let (path, json) = (self.tombstone_copy(), serde_json::to_vec(&self.reading(|reader| reader.tombstones())?));
        files::replace(&path, &json.map_err(io::Error::from).at(&path)?)
    }

    pub(super) fn copied_tombstones(&self) -> Result<Vec<Tombstone>> {
        let path = self.tombstone_copy();
        if !path.exists() {
            return Ok(Vec::new());
        }
        serde_json::from_slice(&fs::read(&path).at(&path)?).map_err(|_| {
            let advice = "Delete it to go on, and afterwards forget again whatever the backup brings back";
            Error::input(path.display(), "this list of what was forgotten is damaged", advice)
        })
    }

    /// Whether the ledger is sound, and what it has forgotten. A damaged one's word is joined to the spare list.
    fn salvage_tombstones(&self) -> Result<(bool, Vec<Tombstone>)> {
        let is_sound = match self.reading(|reader| reader.fault()) {
            Err(error @ Error::NewerFormat { .. }) => return Err(error),
            fault => matches!(fault, Ok(None)) && self.exists(),
        };
        let own = self.reading(|reader| reader.tombstones());
        if is_sound {
            return Ok((true, own?));
        }
        Ok((false, [own.unwrap_or_default(), self.copied_tombstones()?].concat()))
    }

    pub(super) fn replace_with(&self, backup: &Path, make_aside: &dyn Fn() -> Result<PathBuf>) -> Result<Restored> {
        let (turn, draft) = (self.take_turn()?, self.restore_draft());
        self.remove_draft(&turn)?;
        let restored = self.salvage_tombstones().and_then(|(is_sound, tombstones)| {
            let (forgotten, enclosed) = prepare(backup, &draft, &tombstones)?;
            fail_point!("restore-prepared");
            let aside = self.exists().then(make_aside).transpose()?;
            match &aside {
                Some(aside) if is_sound => self.overwrite(&draft, aside),
                _ => self.swap_file(&draft, aside.as_deref()),
            }?;
            Ok(Restored { forgotten, enclosed, aside })
        });
        self.remove_draft(&turn)?;
        restored
    }

    /// Goes through SQLite, so that processes which have the ledger open see the change like any other.
    fn overwrite(&self, draft: &Path, aside: &Path) -> Result<()> {
        backup::write(&aside.join(FILE), &Enclosed::new(), |draft| self.copy_to(draft))?;
        let (source, mut target) = (connect(draft)?, connect(&self.path)?);
        let copy = Backup::new(&source, &mut target)?;
        while copy.step(-1)? != rusqlite::backup::StepResult::Done {}
        Ok(())
    }

    fn swap_file(&self, draft: &Path, aside: Option<&Path>) -> Result<()> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).clear();
        for suffix in ["", "-wal", "-shm"] {
            let old = self.beside(suffix);
            if let Some(aside) = aside.filter(|_| old.exists()) {
                files::copy_private(&old, &aside.join(format!("{FILE}{suffix}")))?;
            }
            if !suffix.is_empty() {
                files::remove(&old)?;
            }
        }
        files::put_in_place(draft, &self.path).at(&self.path)?;
        files::sync_dir(&self.dir)
    }
}

/// Copies `backup` to `draft`, checks it, and brings it up to date. Returns how many messages that took, and its files.
fn prepare(backup: &Path, draft: &Path, tombstones: &[Tombstone]) -> Result<(u64, Enclosed)> {
    files::copy_private(backup, draft)?;
    let prepared = connect(draft).and_then(|sql| {
        sql.execute_batch("PRAGMA journal_mode = memory; BEGIN IMMEDIATE")?;
        let enclosed = backup::unpack(&sql)?;
        let forgotten = Writer(Reader { sql: &Sqlite::new(&sql) }).bring_up_to_date(tombstones)?;
        sql.execute_batch("COMMIT; PRAGMA journal_mode = wal")?;
        Ok((forgotten, enclosed))
    });
    prepared.map_err(|error| match error {
        Error::Io { source, .. } => Error::Io { path: draft.to_owned(), source },
        other => backup::blame(backup, other),
    })
}
