//! Opens SQLite as a ledger needs it, and names its errors.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};

use super::schema;
use crate::error::{Error, Result};
use crate::util::files::may_wait;

/// Nobody gives up because the ledger is busy.
pub(super) const PATIENCE: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) fn transact<T>(sql: &Connection, begin: &str, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    sql.prepare_cached(begin)?.execute([])?;
    let value = work(sql)?;
    sql.prepare_cached("COMMIT")?.execute([])?;
    Ok(value)
}

pub(super) fn connect(path: &Path) -> Result<Connection> {
    connect_with(path, "NORMAL", patience())
}

/// Even a caller that may not wait allows for the instant in which another connection opens or closes the log.
pub(super) fn patience() -> Duration {
    if may_wait() { PATIENCE } else { Duration::from_millis(20) }
}

/// On a full disk there is no room for the file through which connections share the log. One alone needs none.
pub(super) fn connect_alone(path: &Path) -> Result<Connection> {
    connect_with(path, "EXCLUSIVE", Duration::from_secs(30))
}

fn connect_with(path: &Path, locking: &str, patience: Duration) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(patience)?;
    connection.pragma_update(None, "locking_mode", locking)?;
    // Otherwise a statement with a bound LIMIT is compiled again on every use.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.set_prepared_statement_cache_capacity(128);
    // On macOS a plain sync stops at the drive's cache.
    connection.pragma_update(None, "fullfsync", true)?;
    connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA cache_size = -32768")?;
    schema::accept(&mut connection, path)?;
    Ok(connection)
}

#[cfg(unix)]
pub(super) fn file_identity(file: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(file)
}

/// Elsewhere, a file that is open cannot be replaced.
#[cfg(not(unix))]
pub(super) fn file_identity(_: &fs::Metadata) -> u64 {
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
            _ => Self::ledger(error),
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
