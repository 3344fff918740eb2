//! The one source of truth: all SQL, the migrations and the write gate.

mod age;
mod answers;
mod backup;
mod copies;
mod engine;
mod erase;
mod feed;
mod files;
mod folder;
mod gate;
mod holdings;
mod identity;
mod invitations;
mod memory;
mod metadata;
mod migrations {
    mod projects;
}
mod order;
mod policy;
#[cfg(feature = "postgres")]
mod postgres;
mod queue;
mod read;

mod record;
mod relayed;
mod replies;
mod repositories;
mod row;
mod scope;
mod scrub;
mod sections;
mod sql;
mod synced;
mod threads;
mod tombstones;
mod traces;
mod unnamed;
mod upkeep;

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use self::backup::{check_backup, is_in_a_store, is_ledger};
pub(crate) use self::engine::{Duty, Enclosed, Restored, Turn};
use self::engine::{Engine, Work};
pub(crate) use self::erase::Erasure;
pub use self::erase::Forget;
pub(crate) use self::feed::{Change, Heads, Position};
pub(crate) use self::folder::FORMAT;
use self::folder::Folder;
pub(crate) use self::gate::{Authority, Written};
pub use self::holdings::Holdings;
pub(crate) use self::memory::{
    Author, Body, ChatSummary, Closure, Dreamed, Edit, EvidenceScope, HiddenRow, Proposal, Quote, Reach, Record,
    StoredEvidence, Undreamed,
};
#[cfg(all(feature = "postgres", feature = "http"))]
pub(crate) use self::postgres::Outcome;
#[cfg(feature = "postgres")]
pub(crate) use self::postgres::{Postgres, owner_of};
pub(crate) use self::queue::ModelChoice;
pub(crate) use self::read::{ChatFilter, Stored};
pub(crate) use self::replies::Reply;
pub(crate) use self::scope::Viewpoint;
pub use self::scrub::Exposure;
use self::sql::Session;
pub(crate) use self::synced::Synced;
use crate::error::{Error, Result};

/// One user's ledger. Nothing is stored before the first write.
pub(crate) struct Ledger {
    engine: Box<dyn Engine>,
}

/// A consistent view of the ledger.
pub(crate) struct Reader<'a> {
    sql: &'a dyn Session,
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
    pub fn in_folder(dir: &Path) -> Self {
        Self { engine: Box::new(Folder::new(dir)) }
    }

    #[cfg(feature = "postgres")]
    pub fn on_server(server: &Postgres, user: &str) -> Result<Self> {
        Ok(Self { engine: Box::new(postgres::Tenant::open(server, user)?) })
    }

    /// Runs `work` on one state of the ledger. A ledger that does not exist yet reads as empty.
    pub fn read<T>(&self, work: impl FnOnce(&Reader<'_>) -> Result<T>) -> Result<T> {
        once(|work| self.engine.read(work), |sql| work(&Reader { sql }))
    }

    /// Runs `work` as the only writer, and commits unless it fails.
    pub fn write<T>(&self, work: impl FnOnce(&Writer<'_>) -> Result<T>) -> Result<T> {
        once(
            |work| self.engine.write(work),
            |sql| {
                let writer = Writer(Reader { sql });
                writer.follow_policy()?;
                let value = work(&writer)?;
                fail_point!("ledger-before-commit");
                Ok(value)
            },
        )
    }

    /// Runs `work` as a writer, and then takes back all that it did.
    pub fn rehearse<T>(&self, work: impl FnOnce(&Writer<'_>) -> Result<T>) -> Result<T> {
        self.write(|writer| {
            writer.run("SAVEPOINT rehearsal", [])?;
            let value = work(writer)?;
            writer.run("ROLLBACK TO rehearsal", [])?;
            Ok(value)
        })
    }

    /// After a write that may have taken a tombstone away.
    pub fn mend_tombstone_copy(&self) -> Result<()> {
        if self.tombstone_copy_is_whole()? { Ok(()) } else { self.copy_tombstones() }
    }
}

/// [`Engine`] says what these do.
impl Ledger {
    pub fn exists(&self) -> bool {
        self.engine.exists()
    }

    pub fn check_user(&self) -> Result<()> {
        self.engine.check_user()
    }

    #[cfg_attr(not(feature = "http"), expect(dead_code, reason = "only a server keeps stores open across users"))]
    pub fn life(&self) -> Option<i64> {
        self.engine.life()
    }

    pub fn host(&self) -> Option<&'static str> {
        self.engine.host()
    }

    pub fn turn(&self, duty: Duty) -> Result<Turn> {
        self.engine.turn(duty)
    }

    pub fn turn_if_free(&self, duty: Duty) -> Result<Option<Turn>> {
        self.engine.turn_if_free(duty)
    }

    pub fn file(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.engine.file(name)
    }

    pub fn place_of(&self, name: &str) -> PathBuf {
        self.engine.place_of(name)
    }

    pub fn put_file(&self, name: &str, contents: &[u8]) -> Result<()> {
        self.engine.put_file(name, contents)
    }

    pub fn back_up(&self, target: &Path, enclosed: &Enclosed) -> Result<()> {
        backup::write(target, enclosed, |draft| self.engine.copy_to(draft))
    }

    pub fn restore(&self, backup: &Path, make_aside: impl Fn() -> Result<PathBuf>) -> Result<Restored> {
        self.engine.restore(backup, &make_aside)
    }

    pub fn purge(&self, deletions: i64, wait: Duration) -> Result<bool> {
        self.engine.purge(deletions, wait)
    }

    pub fn remove_abandoned_draft(&self) -> Result<()> {
        self.engine.remove_abandoned_draft()
    }

    pub fn copy_tombstones(&self) -> Result<()> {
        self.engine.copy_tombstones()
    }

    pub fn tombstone_copy_is_whole(&self) -> Result<bool> {
        self.engine.tombstone_copy_is_whole()
    }
}

/// Has `transact` run `work`, and returns its value.
fn once<T>(transact: impl FnOnce(Work<'_>) -> Result<()>, work: impl FnOnce(&dyn Session) -> Result<T>) -> Result<T> {
    let (mut work, mut value) = (Some(work), None);
    transact(&mut |sql| work.take().map(|work| work(sql)).transpose().map(|done| value = done))?;
    value.ok_or_else(|| Error::ledger("a transaction did not run"))
}
