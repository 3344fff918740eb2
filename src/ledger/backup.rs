//! A backup is one SQLite file, whichever database it came from or goes to.

use std::fs;
use std::io::Read;
use std::path::Path;

use rusqlite::Connection;

use super::engine::Enclosed;
use super::folder::{Sqlite, TURN};
use super::tombstones::Tombstone;
use super::{Reader, Viewpoint, Writer};
use crate::advice;
use crate::error::{AtPath, Error, Result};
use crate::util::files;

/// A live ledger does not have this table.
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

/// Says of an error in reading `backup` that it is the backup's.
pub(super) fn blame(backup: &Path, error: Error) -> Error {
    match error {
        Error::Damaged { problem, .. } => unusable(backup, &format!("the backup is damaged ({problem})")),
        Error::Input { problem, .. } => unusable(backup, &problem),
        Error::NewerFormat { found, supported, .. } => Error::NewerFormat { path: backup.to_owned(), found, supported },
        other => other,
    }
}

/// Writes what `copy` gives to `target`, which appears whole or not at all.
pub(super) fn write(target: &Path, enclosed: &Enclosed, copy: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let draft = files::draft_for(target)?;
    copy(draft.path())?;
    enclose(draft.path(), enclosed).map_err(|error| match error {
        Error::Io { source, .. } => Error::Io { path: target.to_owned(), source },
        other => other,
    })?;
    files::put_in_place(draft.path(), target).at(target)?;
    files::sync_dir(files::folder_of(target))
}

fn enclose(backup: &Path, enclosed: &Enclosed) -> Result<()> {
    let sql = Connection::open(backup)?;
    sql.execute_batch(&format!("PRAGMA journal_mode = memory; BEGIN; {ENCLOSED}; DELETE FROM enclosed"))?;
    for (name, contents) in enclosed {
        sql.execute("INSERT INTO enclosed VALUES (?1, ?2)", (name, contents))?;
    }
    Ok(sql.execute_batch("COMMIT")?)
}

/// Checks a copy of a backup, and takes out the files that came with it.
pub(super) fn unpack(copy: &Connection) -> Result<Enclosed> {
    let reader = Reader { sql: &Sqlite::new(copy) };
    if let Some(problem) = reader.fault()? {
        return Err(Error::Damaged { path: "".into(), problem });
    }
    copy.execute_batch(ENCLOSED)?;
    let enclosed = reader.rows("SELECT name, contents FROM enclosed", [], |row| row.try_into())?;
    copy.execute_batch("DROP TABLE enclosed")?;
    Ok(enclosed)
}

impl Writer<'_> {
    /// In a backup: erases what has been forgotten since, and masks by today's rules. Returns how many messages went.
    pub(super) fn bring_up_to_date(&self, tombstones: &[Tombstone]) -> Result<u64> {
        let forgotten = self.erase_buried(tombstones)?;
        self.scrub(&Viewpoint::Owner)?;
        self.demand_purge().map(|()| forgotten)
    }
}
