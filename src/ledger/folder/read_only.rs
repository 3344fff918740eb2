//! Reads a ledger that cannot be written to, as on a disk that failed or a mounted snapshot.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::PoisonError;
use std::time::SystemTime;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};

use super::{Folder, schema};
use crate::error::{Error, Result};

/// The length and the time of the ledger and of its log, which someone with more rights may still change.
pub(super) type Stamp = [Option<(u64, SystemTime)>; 2];

impl Folder {
    /// Whether `error` comes of having no right to write here.
    pub(super) fn is_read_only(&self, error: &Error) -> bool {
        let refuses_files = || {
            tempfile::tempfile_in(&self.dir)
                .is_err_and(|error| matches!(error.kind(), ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied))
        };
        is_refusal(error)
            && (fs::metadata(&self.path).is_ok_and(|file| file.permissions().readonly()) || refuses_files())
    }

    pub(super) fn connected_read_only<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let stamp = ["", "-wal"].map(|suffix| {
            let file = fs::metadata(self.beside(suffix)).ok()?;
            Some((file.len(), file.modified().ok()?))
        });
        let pool = || self.idle_read_only.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = std::iter::from_fn(|| pool().pop()).find(|(_, opened)| *opened == stamp);
        let has_log = stamp[1].is_some_and(|(length, _)| length > 0);
        let connection = idle.map_or_else(|| self.connect_read_only(has_log), |(connection, _)| Ok(connection))?;
        let value = work(&connection)?;
        pool().push((connection, stamp));
        Ok(value)
    }

    fn connect_read_only(&self, has_log: bool) -> Result<Connection> {
        // An immutable file is read without its log. Without locks, the log's index is kept in memory.
        let how = match has_log {
            false => "immutable=1",
            true if cfg!(windows) => "vfs=win32-none",
            true => "vfs=unix-none",
        };
        let mut ledger = open_read_only(&self.path, how)?;
        match schema::accept(&mut ledger, &self.path) {
            Err(error) if is_refusal(&error) => migrated_copy(&ledger, &self.path),
            accepted => accepted.map(|()| ledger),
        }
    }
}

/// A copy of a backup, in today's format.
#[cfg(feature = "postgres")]
pub(in crate::ledger) fn private_copy(backup: &Path) -> Result<Connection> {
    migrated_copy(&open_read_only(backup, "immutable=1")?, backup)
}

fn open_read_only(path: &Path, how: &str) -> Result<Connection> {
    let path: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let ledger = Connection::open_with_flags(format!("file:{path}?{how}"), flags)?;
    ledger.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    Ok(ledger)
}

/// The copy has no name, and so cannot outlive the process.
fn migrated_copy(ledger: &Connection, path: &Path) -> Result<Connection> {
    let mut copy = Connection::open("")?;
    let copying = Backup::new(ledger, &mut copy)?;
    while copying.step(-1)? != StepResult::Done {}
    drop(copying);
    schema::accept(&mut copy, path).map(|()| copy)
}

fn is_refusal(error: &Error) -> bool {
    matches!(error, Error::Io { source, .. } if source.kind() == ErrorKind::PermissionDenied)
}
