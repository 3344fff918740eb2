//! Copies the ledger out, and puts a copy back.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use rusqlite::Connection;
use rusqlite::backup::Backup;

use super::tombstones::Tombstone;
use super::{Access, FILE, Ledger, Reader, TURN, Viewpoint, Writer, connect};
use crate::advice;
use crate::error::{AtPath, Error, Result};
use crate::util::files::{self, Lock};

/// Files that travel in a backup, by name. They lie in a table that a live ledger does not have.
pub(crate) type Enclosed = Vec<(String, Vec<u8>)>;
const ENCLOSED: &str = "CREATE TABLE IF NOT EXISTS enclosed (name TEXT PRIMARY KEY, contents BLOB NOT NULL) STRICT";

/// Whether the file starts as a ledger does: SQLite's header, with ibid's application id.
pub(crate) fn is_ledger(path: &Path) -> bool {
    let mut header = [0; 72];
    let read = fs::File::open(path).and_then(|mut file| file.read_exact(&mut header));
    read.is_ok() && header.starts_with(b"SQLite format 3\0") && header.ends_with(b"ibid")
}

/// Whether the file lies in some store's own folder, where a ledger is not whole without its log.
pub(crate) fn is_in_a_store(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| path.with_file_name(TURN).exists())
}

/// Refuses what is plainly no backup, before anything is locked or created.
pub(crate) fn check_backup(path: &Path) -> Result<()> {
    match () {
        () if !path.exists() => Err(unusable(path, "there is no such file")),
        () if is_in_a_store(path) => Err(unusable(path, "this is a part of a store, not a backup")),
        () if !is_ledger(path) => Err(unusable(path, "this is not an ibid backup")),
        () => Ok(()),
    }
}

fn unusable(backup: &Path, problem: &str) -> Error {
    Error::input(backup.display(), problem, format!("{}. The store is unchanged", advice::NAME_BACKUP))
}

impl Ledger {
    /// Writes one state of the ledger to `target`, which appears whole or not at all, and holds no deleted bytes.
    pub fn back_up(&self, target: &Path, enclosed: &Enclosed) -> Result<()> {
        let draft = files::draft_for(target)?;
        let name = draft.path().to_str();
        let name =
            name.ok_or_else(|| Error::Invalid(format!("{} is not a Unicode path. Choose another", target.display())))?;
        self.connected_to(Access::Read, |sql| Ok(sql.execute("VACUUM INTO ?1", [name])?))?;
        enclose(draft.path(), enclosed).map_err(|error| match error {
            Error::Io { source, .. } => Error::Io { path: target.to_owned(), source },
            other => other,
        })?;
        files::put_in_place(draft.path(), target).at(target)?;
        files::sync_dir(files::folder_of(target))
    }

    fn restore_draft(&self) -> PathBuf {
        self.beside(".restoring")
    }

    /// A restore that was killed leaves its copy of the backup, which may hold forgotten text.
    pub fn remove_abandoned_draft(&self) -> Result<()> {
        if self.restore_draft().exists()
            && let Some(turn) = Lock::if_free(&self.dir.join(TURN))?
        {
            self.remove_draft(&turn)?;
        }
        Ok(())
    }

    pub(super) fn remove_draft(&self, _: &Lock) -> Result<()> {
        ["-wal", "-shm", "-journal", ""]
            .iter()
            .try_for_each(|end| files::remove(&self.beside(&format!(".restoring{end}"))))
    }

    /// Whether the ledger is sound, and what it has forgotten. A damaged one's word is joined to the spare list.
    fn salvage_tombstones(&self) -> Result<(bool, Vec<Tombstone>)> {
        let is_sound = match self.read(|reader| reader.fault()) {
            Err(error @ Error::NewerFormat { .. }) => return Err(error),
            fault => matches!(fault, Ok(None)) && self.exists(),
        };
        let own = self.read(|reader| reader.tombstones());
        if is_sound {
            return Ok((true, own?));
        }
        Ok((false, [own.unwrap_or_default(), self.copied_tombstones()?].concat()))
    }

    /// Replaces the ledger with `backup`, less what has been forgotten since, and returns how many messages that was,
    /// and the files that came with it.
    ///
    /// `make_aside` gives a new folder for what is replaced. Nothing changes before the backup has proved sound.
    pub fn restore(
        &self,
        backup: &Path,
        make_aside: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<(u64, Enclosed, Option<PathBuf>)> {
        let (turn, draft) = (self.take_turn()?, self.restore_draft());
        self.remove_draft(&turn)?;
        let restored = self.salvage_tombstones().and_then(|(is_sound, tombstones)| {
            let (forgotten, enclosed) = prepare(backup, &draft, |writer| {
                writer.sql.execute_batch(ENCLOSED)?;
                let enclosed = writer.rows("SELECT name, contents FROM enclosed", [], |row| row.try_into())?;
                writer.sql.execute_batch("DROP TABLE enclosed")?;
                let forgotten = writer.erase_buried(&tombstones)?;
                writer.scrub(&Viewpoint::Owner)?;
                writer.demand_purge()?;
                Ok((forgotten, enclosed))
            })?;
            fail_point!("restore-prepared");
            let aside = self.exists().then(make_aside).transpose()?;
            match &aside {
                Some(aside) if is_sound => self.overwrite(&draft, aside),
                _ => self.swap_file(&draft, aside.as_deref()),
            }?;
            Ok((forgotten, enclosed, aside))
        });
        self.remove_draft(&turn)?;
        restored
    }

    /// Goes through SQLite, so that processes which have the ledger open see the change like any other.
    fn overwrite(&self, draft: &Path, aside: &Path) -> Result<()> {
        self.back_up(&aside.join(FILE), &Enclosed::new())?;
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

fn enclose(backup: &Path, enclosed: &Enclosed) -> Result<()> {
    let sql = Connection::open(backup)?;
    sql.execute_batch(&format!("PRAGMA journal_mode = memory; BEGIN; {ENCLOSED}; DELETE FROM enclosed"))?;
    for (name, contents) in enclosed {
        sql.execute("INSERT INTO enclosed VALUES (?1, ?2)", (name, contents))?;
    }
    Ok(sql.execute_batch("COMMIT")?)
}

/// Copies `backup` to `draft`, checks it, brings it to today's format, and applies `amend`.
fn prepare<T>(backup: &Path, draft: &Path, amend: impl FnOnce(&Writer<'_>) -> Result<T>) -> Result<T> {
    files::copy_private(backup, draft)?;
    let amended = connect(draft).and_then(|sql| {
        let writer = Writer(Reader { sql: &sql, home: None });
        if let Some(problem) = writer.fault()? {
            return Err(Error::Damaged { path: backup.to_owned(), problem });
        }
        sql.execute_batch("PRAGMA journal_mode = memory; BEGIN IMMEDIATE")?;
        let value = amend(&writer)?;
        sql.execute_batch("COMMIT; PRAGMA journal_mode = wal")?;
        Ok(value)
    });
    amended.map_err(|error| match error {
        Error::Damaged { problem, .. } => unusable(backup, &format!("the backup is damaged ({problem})")),
        Error::Input { problem, .. } => unusable(backup, &problem),
        Error::NewerFormat { found, supported, .. } => Error::NewerFormat { path: backup.to_owned(), found, supported },
        Error::Io { source, .. } => Error::Io { path: draft.to_owned(), source },
        other => other,
    })
}
