//! The one source of truth: all SQL, the migrations and the write gate.

mod answers;
mod backup;
mod copies;
mod erase;
mod feed;
mod files;
mod gate;
mod holdings;
mod identity;
mod memory;
mod metadata;
mod migrations {
    mod projects;
}
mod order;
mod policy;
mod queue;
mod read;
mod read_only;
mod record;
mod relayed;
mod repositories;
mod schema;
mod scope;
mod scrub;
mod sections;
mod synced;
mod threads;
mod tombstones;
mod traces;
mod unnamed;
mod upkeep;
mod values;

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};

pub(crate) use self::backup::{check_backup, is_in_a_store, is_ledger};
pub(crate) use self::erase::Erasure;
pub use self::erase::Forget;
pub(crate) use self::feed::{Change, Heads, Position};
pub(crate) use self::gate::{Authority, Written};
pub use self::holdings::Holdings;
pub(crate) use self::memory::{
    Author, Body, ChatSummary, Closure, Dreamed, Edit, EvidenceScope, HiddenRow, Proposal, Quote, Reach, Record,
    StoredEvidence, Undreamed,
};
pub(crate) use self::queue::ModelChoice;
pub(crate) use self::read::{ChatFilter, Stored};
pub(crate) use self::schema::FORMAT;
pub(crate) use self::scope::Viewpoint;
pub use self::scrub::Exposure;
pub(crate) use self::synced::Synced;
use crate::advice;
use crate::error::{AtPath, Error, Result};
use crate::util::deletion::{Mark, home_of};
use crate::util::files::{Lock, may_wait};

const FILE: &str = "ledger.sqlite";
/// The lock that writers queue on.
const TURN: &str = "locks/ledger";
/// Nobody gives up because the ledger is busy.
const PATIENCE: Duration = Duration::from_secs(24 * 60 * 60);
const PAGE_BYTES: u64 = 4096;

/// One user's ledger. Nothing is put on disk before the first write.
pub(crate) struct Ledger {
    dir: PathBuf,
    path: PathBuf,
    /// As it was on opening.
    pub mark: Mark,
    /// Each with the identity of the file that it has open, which a restore may since have replaced.
    idle: Mutex<Vec<(Connection, u64)>>,
    idle_read_only: Mutex<Vec<(Connection, read_only::Stamp)>>,
}

#[derive(PartialEq)]
enum Access {
    Read,
    Write,
}

/// A consistent view of the ledger.
pub(crate) struct Reader<'a> {
    sql: &'a Connection,
    /// Whose policy binds it.
    home: Option<&'a Path>,
}

/// A transaction that is acknowledged when it commits.
pub(crate) struct Writer<'a>(Reader<'a>);

impl<'a> Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.0
    }
}

impl Ledger {
    pub fn new(dir: &Path) -> Self {
        let (path, mark) = (dir.join(FILE), Mark::of(dir));
        Self { dir: dir.to_owned(), path, mark, idle: Mutex::default(), idle_read_only: Mutex::default() }
    }

    fn reader<'a>(&'a self, sql: &'a Connection) -> Reader<'a> {
        Reader { sql, home: home_of(&self.dir) }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Runs `work` on one state of the ledger. A ledger that does not exist yet reads as empty.
    pub fn read<T>(&self, work: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        if !self.exists() {
            self.refuse_if_lost()?;
            let mut empty = Connection::open_in_memory()?;
            schema::migrate(&mut empty)?;
            return work(&self.reader(&empty));
        }
        self.connected_to(Access::Read, |sql| transact(sql, "BEGIN", |sql| work(&self.reader(sql))))
    }

    /// Runs `work` as the only writer, and commits unless it fails.
    pub fn write<T>(&self, work: impl FnOnce(&Writer<'_>) -> Result<T>) -> Result<T> {
        self.write_in_turn(&self.take_turn()?, work)
    }

    /// Runs `work` as a writer, and then takes back all that it did.
    pub fn rehearse<T>(&self, work: impl FnOnce(&Writer<'_>) -> Result<T>) -> Result<T> {
        self.write(|writer| {
            writer.sql.execute_batch("SAVEPOINT rehearsal")?;
            let value = work(writer)?;
            writer.sql.execute_batch("ROLLBACK TO rehearsal")?;
            Ok(value)
        })
    }

    #[cfg(test)]
    pub fn is_being_written(&self) -> bool {
        Lock::if_free(&self.dir.join(TURN)).is_ok_and(|lock| lock.is_none())
    }

    /// Writers queue on a file lock, which wakes the next one at once where SQLite would have it poll.
    fn take_turn(&self) -> Result<Lock> {
        Lock::wait(&self.dir.join(TURN))
    }

    fn write_in_turn<T>(&self, _: &Lock, work: impl FnOnce(&Writer<'_>) -> Result<T>) -> Result<T> {
        if !self.exists() {
            self.refuse_if_lost()?;
            schema::create(&self.path)?;
        }
        self.connected(|sql| {
            transact(sql, "BEGIN IMMEDIATE", |sql| {
                let writer = Writer(self.reader(sql));
                writer.follow_policy()?;
                let value = work(&writer)?;
                fail_point!("ledger-before-commit");
                Ok(value)
            })
        })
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
                Err(Error::Io { source, .. }) if source.kind() == std::io::ErrorKind::StorageFull => {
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

fn transact<T>(sql: &Connection, begin: &str, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    sql.prepare_cached(begin)?.execute([])?;
    let value = work(sql)?;
    sql.prepare_cached("COMMIT")?.execute([])?;
    Ok(value)
}

fn connect(path: &Path) -> Result<Connection> {
    connect_with(path, "NORMAL", patience())
}

/// Even a caller that may not wait allows for the instant in which another connection opens or closes the log.
fn patience() -> Duration {
    if may_wait() { PATIENCE } else { Duration::from_millis(20) }
}

/// On a full disk there is no room for the file through which connections share the log. One alone needs none.
fn connect_alone(path: &Path) -> Result<Connection> {
    connect_with(path, "EXCLUSIVE", Duration::from_secs(30))
}

fn connect_with(path: &Path, locking: &str, patience: Duration) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(patience)?;
    connection.pragma_update(None, "locking_mode", locking)?;
    // Otherwise a statement with a bound LIMIT is compiled again on every use.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.set_prepared_statement_cache_capacity(64);
    // On macOS a plain sync stops at the drive's cache.
    connection.pragma_update(None, "fullfsync", true)?;
    connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA cache_size = -32768")?;
    schema::accept(&mut connection, path)?;
    Ok(connection)
}

#[cfg(unix)]
fn file_identity(file: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(file)
}

/// Elsewhere, a file that is open cannot be replaced.
#[cfg(not(unix))]
fn file_identity(_: &fs::Metadata) -> u64 {
    0
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let io = |kind| Self::Io { path: PathBuf::new(), source: std::io::Error::new(kind, error.to_string()) };
        let no_room_to_share =
            error.sqlite_error().is_some_and(|error| error.extended_code.get() == ffi::SQLITE_IOERR_SHMSIZE);
        match error.sqlite_error_code() {
            _ if no_room_to_share => io(std::io::ErrorKind::StorageFull),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged { path: PathBuf::new(), problem: error.to_string() }
            }
            Some(ErrorCode::DatabaseBusy) if !may_wait() => io(std::io::ErrorKind::WouldBlock),
            Some(ErrorCode::DiskFull) => io(std::io::ErrorKind::StorageFull),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => io(std::io::ErrorKind::PermissionDenied),
            _ => Self::Storage(format!("the ledger failed: {error}. Check for free disk space. {}", advice::DIAGNOSE)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_is_synced_past_the_drives_cache() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger");
        schema::create(&path).unwrap();
        let sql = connect(&path).unwrap();
        let pragma = |name| sql.pragma_query_value(None, name, |row| row.get::<_, u8>(0)).unwrap();
        assert_eq!((pragma("synchronous"), pragma("fullfsync")), (2, 1));
    }
}
