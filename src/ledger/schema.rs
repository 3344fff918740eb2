//! The format version, and the migrations that lead to it.

use std::fs;
use std::path::Path;

use rusqlite::{Connection, TransactionBehavior};

use crate::error::{AtPath, Error, Result};
use crate::util::files;

/// A store's format version is the number of these that it has been through. A released one never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/001_initial.sql"),
    include_str!("migrations/002_synced.sql"),
    include_str!("migrations/003_memory.sql"),
    include_str!("migrations/004_dreams.sql"),
    include_str!("migrations/005_summaries.sql"),
    include_str!("migrations/006_memory_stamp.sql"),
];
pub(crate) const FORMAT: u32 = MIGRATIONS.len() as u32;
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"ibid");

/// Makes a new ledger under another name first, so that a file at `path` without a schema is damage.
pub(super) fn create(path: &Path) -> Result<()> {
    let draft = path.with_extension("new");
    files::remove(&draft)?;
    files::open_private(&draft)?;
    let mut connection = Connection::open(&draft)?;
    connection.pragma_update(None, "journal_mode", "memory")?;
    migrate(&mut connection)?;
    connection.pragma_update(None, "journal_mode", "wal")?;
    connection.close().map_err(|(_, error)| error)?;
    fs::rename(&draft, path).at(path)?;
    path.parent().map_or(Ok(()), files::sync_dir)
}

/// Refuses a file that is not a ledger or is too new, and brings an older one up to date.
pub(super) fn accept(connection: &mut Connection, path: &Path) -> Result<()> {
    let application: u32 = connection.pragma_query_value(None, "application_id", |row| row.get(0))?;
    match version(connection)? {
        _ if application != APPLICATION_ID => {
            Err(Error::Damaged { path: path.to_owned(), problem: "it is not an ibid ledger".into() })
        }
        found if found > FORMAT => Err(Error::NewerFormat { path: path.to_owned(), found, supported: FORMAT }),
        FORMAT => Ok(()),
        _ => migrate(connection),
    }
}

pub(super) fn migrate(connection: &mut Connection) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in MIGRATIONS.iter().skip(version(&transaction)? as usize) {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", FORMAT)?;
    Ok(transaction.commit()?)
}

fn version(connection: &Connection) -> Result<u32> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get(0))?)
}
