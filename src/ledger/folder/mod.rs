//! A ledger in a folder: one SQLite file, and a lock file for each duty.

mod connection;
mod purge;
mod read_only;
mod restore;
pub(super) mod schema;
mod session;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::Connection;

use self::connection::{connect, connect_alone, file_identity, patience, transact};
#[cfg(feature = "postgres")]
pub(super) use self::read_only::private_copy;
pub(crate) use self::schema::FORMAT;
pub(super) use self::session::Sqlite;
use super::Reader;
use super::engine::{Duty, Engine, Restored, Turn, Work};
use super::sql::Session;
use crate::error::{AtPath, Error, Result};
use crate::types::Policy;
use crate::util::deletion::{Mark, home_of};
use crate::util::files::{self, Lock};

pub(super) const FILE: &str = "ledger.sqlite";
/// The lock that writers queue on.
pub(super) const TURN: &str = "locks/ledger";
const PAGE_BYTES: u64 = 4096;

pub(super) struct Folder {
    dir: PathBuf,
    path: PathBuf,
    /// As it was on opening.
    mark: Mark,
    /// Each with the identity of the file that it has open, which a restore may since have replaced.
    idle: Mutex<Vec<(Connection, u64)>>,
    idle_read_only: Mutex<Vec<(Connection, read_only::Stamp)>>,
}

#[derive(PartialEq)]
enum Access {
    Read,
    Write,
}

/// A lease is never taken twice, so its file goes with it.
struct Held {
    leaves: Option<PathBuf>,
    _lock: Lock,
}

impl Drop for Held {
    fn drop(&mut self) {
        // A file that stays behind is unlocked, which means the same.
        let _ = self.leaves.as_deref().map(files::remove);
    }
}

/// Runs `work` on a ledger that holds nothing.
pub(super) fn read_empty(policy: &dyn Fn() -> Result<Policy>, work: Work<'_>) -> Result<()> {
    let mut empty = Connection::open_in_memory()?;
    schema::migrate(&mut empty)?;
    work(&Sqlite::under(policy, &empty))
}

impl Engine for Folder {
    fn exists(&self) -> bool {
        self.path.exists()
    }

    fn check_user(&self) -> Result<()> {
        self.mark.check()
    }

    fn read(&self, work: Work<'_>) -> Result<()> {
        let policy = || self.policy();
        if !self.exists() {
            self.refuse_if_lost()?;
            return read_empty(&policy, work);
        }
        self.connected_to(Access::Read, |sql| transact(sql, "BEGIN", |sql| work(&Sqlite::under(&policy, sql))))
    }

    fn write(&self, work: Work<'_>) -> Result<()> {
        self.write_in_turn(&self.take_turn()?, work)
    }

    fn turn(&self, duty: Duty) -> Result<Turn> {
        Ok(self.held(duty, Lock::wait(&self.lock_of(duty))?))
    }

    fn turn_if_free(&self, duty: Duty) -> Result<Option<Turn>> {
        Ok(Lock::if_free(&self.lock_of(duty))?.map(|lock| self.held(duty, lock)))
    }

    fn file(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.dir.join(name);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).at(&path),
        }
    }

    fn place_of(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    fn put_file(&self, name: &str, contents: &[u8]) -> Result<()> {
        files::replace(&self.dir.join(name), contents)
    }

    fn copy_to(&self, draft: &Path) -> Result<()> {
        let not_unicode =
            || Error::Invalid(format!("{} is not a Unicode path. Choose another", files::folder_of(draft).display()));
        let name = draft.to_str().ok_or_else(not_unicode)?;
        self.connected_to(Access::Read, |sql| Ok(sql.execute("VACUUM INTO ?1", [name]).map(drop)?))
    }

    fn restore(&self, backup: &Path, make_aside: &dyn Fn() -> Result<PathBuf>) -> Result<Restored> {
        self.replace_with(backup, make_aside)
    }

    fn purge(&self, deletions: i64, wait: Duration) -> Result<bool> {
        self.write_anew(deletions, wait)
    }

    fn remove_abandoned_draft(&self) -> Result<()> {
        if self.restore_draft().exists()
            && let Some(turn) = Lock::if_free(&self.dir.join(TURN))?
        {
            self.remove_draft(&turn)?;
        }
        Ok(())
    }

    fn copy_tombstones(&self) -> Result<()> {
        self.write_tombstone_copy(&self.take_turn()?)
    }

    fn tombstone_copy_is_whole(&self) -> Result<bool> {
        let _steady = self.take_turn()?;
        let stored: i64 = self.reading(|reader| reader.value("SELECT count(*) FROM tombstones", []))?;
        Ok(self.copied_tombstones().is_ok_and(|copied| copied.len() as i64 == stored))
    }
}

impl Folder {
    pub fn new(dir: &Path) -> Self {
        let (path, mark) = (dir.join(FILE), Mark::of(dir));
        Self { dir: dir.to_owned(), path, mark, idle: Mutex::default(), idle_read_only: Mutex::default() }
    }

    fn policy(&self) -> Result<Policy> {
        home_of(&self.dir).map_or_else(|| Ok(Policy::default()), Policy::of)
    }

    fn reading<T>(&self, work: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        super::once(|work| self.read(work), |sql: &dyn Session| work(&Reader { sql }))
    }

    fn lock_of(&self, duty: Duty) -> PathBuf {
        self.dir.join("locks").join(duty.name())
    }

    fn held(&self, duty: Duty, lock: Lock) -> Turn {
        let leaves = matches!(duty, Duty::Lease(_)).then(|| self.lock_of(duty));
        Turn { _guard: Box::new(Held { leaves, _lock: lock }) }
    }

    /// Writers queue on a file lock, which wakes the next one at once where SQLite would have it poll.
    fn take_turn(&self) -> Result<Lock> {
        Lock::wait(&self.dir.join(TURN))
    }

    fn write_in_turn(&self, _: &Lock, work: Work<'_>) -> Result<()> {
        if !self.exists() {
            self.refuse_if_lost()?;
            schema::create(&self.path)?;
        }
        self.connected(|sql| transact(sql, "BEGIN IMMEDIATE", |sql| work(&Sqlite::under(&|| self.policy(), sql))))
    }

    /// Indexes without a ledger are what is left of a store, which must not pass for an empty one.
    fn refuse_if_lost(&self) -> Result<()> {
        self.mark.check()?;
        let remains = self.dir.join("keyword").exists();
        if remains && !self.exists() { Err(self.damaged("the file is missing")) } else { Ok(()) }
    }

    fn connected<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.connected_to(Access::Write, work)
    }

    fn connected_to<T>(&self, access: Access, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let pool = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let file = fs::metadata(&self.path).at(&self.path)?;
        let identity = file_identity(&file);
        let idle = std::iter::from_fn(|| pool().pop()).find(|(_, opened)| *opened == identity);
        if idle.is_none() || access == Access::Write {
            self.mark.check()?;
        }
        let connection = match idle {
            Some((connection, _)) => connection,
            None if self.is_cut_short(file.len()) => return Err(self.damaged("it is cut short")),
            None => match connect(&self.path) {
                Err(Error::Io { source, .. }) if source.kind() == ErrorKind::StorageFull => {
                    return connect_alone(&self.path).and_then(|sql| work(&sql)).map_err(|error| self.locate(error));
                }
                Err(error) if access == Access::Read && self.is_read_only(&error) => {
                    return self.connected_read_only(work).map_err(|error| self.locate(error));
                }
                connected => connected.map_err(|error| self.locate(error))?,
            },
        };
        connection.busy_timeout(patience())?;
        let result = work(&connection);
        if connection.is_autocommit() || connection.execute_batch("ROLLBACK").is_ok() {
            pool().push((connection, identity));
        }
        result.map_err(|error| self.locate(error))
    }

    /// SQLite takes an empty file for a new database, and fills a part of a page with zeros.
    fn is_cut_short(&self, length: u64) -> bool {
        // A checkpoint that met a full disk leaves a part of a page, which the log still holds whole.
        let has_log = || fs::metadata(self.beside("-wal")).is_ok_and(|log| log.len() > 0);
        length == 0 || (!length.is_multiple_of(PAGE_BYTES) && !has_log())
    }

    fn beside(&self, suffix: &str) -> PathBuf {
        self.dir.join(format!("{FILE}{suffix}"))
    }

    fn damaged(&self, problem: &str) -> Error {
        Error::Damaged { path: self.path.clone(), problem: problem.into() }
    }

    /// SQLite's errors name no file.
    fn locate(&self, mut error: Error) -> Error {
        if let Error::Damaged { path, .. } | Error::Io { path, .. } = &mut error
            && path.as_os_str().is_empty()
        {
            path.clone_from(&self.path);
        }
        error
    }
}
