//! The format version, and the migrations that lead to it.

use std::path::Path;

use rusqlite::{Connection, TransactionBehavior};

use super::Sqlite;
use crate::error::{AtPath, Error, Result};
use crate::ledger::{Reader, Writer};
use crate::util::files;

/// The first format that was released, which `BASELINE` makes from nothing.
const OLDEST: u32 = 6;
const BASELINE: &str = include_str!("../migrations/006_baseline.sql");
/// Each leads to the next format after `OLDEST`. A released one never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/007_judged.sql"),
    include_str!("../migrations/008_repositories.sql"),
    include_str!("../migrations/009_documents.sql"),
    include_str!("../migrations/010_metadata.sql"),
];
pub(crate) const FORMAT: u32 = OLDEST + MIGRATIONS.len() as u32;
/// The first format whose projects are repositories. Getting there takes a look at the disk, which SQL cannot do.
const BY_REPOSITORY: u32 = 8;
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
    files::put_in_place(&draft, path).at(path)?;
    path.parent().map_or(Ok(()), files::sync_dir)
}

/// Refuses a file that is not a ledger or has a format that cannot be read, and brings an older one up to date.
pub(super) fn accept(connection: &mut Connection, path: &Path) -> Result<()> {
    let application: u32 = connection.pragma_query_value(None, "application_id", |row| row.get(0))?;
    match version(connection)? {
        _ if application != APPLICATION_ID => {
            Err(Error::Damaged { path: path.to_owned(), problem: "it is not an ibid ledger".into() })
        }
        found if found > FORMAT => Err(Error::NewerFormat { path: path.to_owned(), found, supported: FORMAT }),
        found if found < OLDEST => Err(Error::input(
            path.display(),
            format!("it has format {found}, from before the first release, and this ibid reads {OLDEST} and later"),
            "Open it once with ibid 0.1.0, or move its whole folder away and import again",
        )),
        FORMAT => Ok(()),
        _ => migrate(connection),
    }
}

pub(in crate::ledger) fn migrate(connection: &mut Connection) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found = version(&transaction)?;
    if found == 0 {
        transaction.execute_batch(BASELINE)?;
    }
    for migration in MIGRATIONS.iter().skip(found.saturating_sub(OLDEST) as usize) {
        transaction.execute_batch(migration)?;
    }
    if (OLDEST..BY_REPOSITORY).contains(&found) {
        Writer(Reader { sql: &Sqlite::new(&transaction) }).sort_out_projects()?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", FORMAT)?;
    Ok(transaction.commit()?)
}

fn version(connection: &Connection) -> Result<u32> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get(0))?)
}
