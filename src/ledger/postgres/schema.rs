//! Makes the tables, or brings them up to date, once however many workers start together.

use super::owner_of;
use super::pool::Loan;
use crate::error::{Error, Result};
use crate::ledger::FORMAT;
use crate::ledger::sql::params;

/// The format that the first of the migrations leads to, from nothing. A released one never changes.
const OLDEST: u32 = 10;
/// Its length is worked out, so that no new format can leave PostgreSQL behind.
const MIGRATIONS: [&str; (FORMAT + 1 - OLDEST) as usize] = [include_str!("010_baseline.sql")];

/// The ledger's tables, but for `store` and what triggers fill. Each refers only to those before it.
pub(super) const TABLES: [&str; 25] = [
    "chats",
    "projects",
    "repositories",
    "messages",
    "tags",
    "changes",
    "chunks",
    "embed_queue",
    "vectors",
    "tombstones",
    "synced",
    "settings",
    "closures",
    "dreams",
    "memories",
    "memory_versions",
    "evidence",
    "memory_vectors",
    "feedback",
    "extractions",
    "candidates",
    "readings",
    "hidden",
    "memory_summaries",
    "chat_summaries",
];

/// Run on each new connection. If it fails, the connection must be closed.
pub(super) fn accept(link: &Loan<'_>, had_tables: bool) -> Result<()> {
    let found = format(link)?;
    if found == 0 && had_tables {
        // Empty tables would pass for the users' own, and be in the way of a dump that is being loaded.
        return Err(tables_are_gone());
    } else if found != FORMAT {
        // The lock comes before the transaction, which then sees what its last holder made.
        let key = owner_of("/schema");
        link.ask(&[("SELECT pg_advisory_lock(?1)", params![key])])?;
        migrate(link, format(link)?)?;
        link.ask(&[("SELECT pg_advisory_unlock(?1)", params![key])])?;
    }
    Ok(())
}

pub(super) fn tables_are_gone() -> Error {
    Error::unavailable("its tables have gone. Only a process that starts anew makes empty ones")
}

fn format(link: &Loan<'_>) -> Result<u32> {
    let sql = "SELECT FROM pg_tables WHERE schemaname = 'ibid' AND tablename = 'deployment'";
    if link.ask(&[(sql, &[])])?[0].count == 0 {
        return Ok(0);
    }
    known(link.ask(&[("SELECT format FROM ibid.deployment", &[])])?[0].row().map_err(|_| tables_are_gone())?.get(0)?)
}

/// A newer worker may migrate the database under this one.
pub(super) fn known(found: u32) -> Result<u32> {
    if found > FORMAT {
        return Err(Error::NewerFormat { path: "the database".into(), found, supported: FORMAT });
    }
    Ok(found)
}

fn migrate(link: &Loan<'_>, found: u32) -> Result<()> {
    let due = MIGRATIONS[(found + 1).saturating_sub(OLDEST) as usize..].concat();
    let script = format!("BEGIN; {due} UPDATE ibid.deployment SET format = {FORMAT}; COMMIT");
    link.wait(link.client.batch_execute(&script)).map_err(|error| match error {
        Error::Storage(problem) => Error::unavailable(format!(
            "its tables cannot be made ({}). It must have no schema named ibid yet",
            problem.split(". ").next().unwrap_or_default().trim_start_matches("the ledger failed: ")
        )),
        other => other,
    })
}
