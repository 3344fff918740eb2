//! One user's ledger on the server.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::transaction::{Answers, Transaction};
use super::{Postgres, transfer, turns};
use crate::error::{Error, Result};
use crate::ledger::engine::{Duty, Enclosed, Engine, Restored, Turn, Work};
use crate::ledger::folder::{FILE, private_copy, read_empty};
use crate::ledger::sql::{Session, params};
use crate::ledger::{Reader, Writer, backup};
use crate::util::deletion::gone;
use crate::util::files::{self, may_wait};

pub(in crate::ledger) struct Tenant {
    server: Postgres,
    name: String,
    /// The first that was seen.
    life: OnceLock<i64>,
    /// Set once the user is seen to have been deleted, with whether the name had been given out again.
    ended: OnceLock<bool>,
    was_written: AtomicBool,
    answers: Answers,
    /// This process's writers queue here, so that only one of them has a connection to wait on.
    writer: Mutex<()>,
}

impl Tenant {
    pub fn open(server: &Postgres, name: &str) -> Result<Self> {
        let (life, ended, was_written, answers, writer) = Default::default();
        let tenant = Self { server: server.clone(), name: name.to_owned(), life, ended, was_written, answers, writer };
        tenant.to_read()?;
        Ok(tenant)
    }

    fn to_read(&self) -> Result<Transaction<'_>> {
        self.admitted(Transaction::to_read(&self.server, &self.name, &self.answers)?)
    }

    fn writing<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let _first = may_wait().then(|| self.writer.lock());
        let (transaction, is_new) = Transaction::to_write(&self.server, &self.name, false)?;
        // A user who is made here is no one until the commit.
        let transaction = if is_new { transaction } else { self.admitted(transaction)? };
        if transaction.version().is_none() {
            transaction.count_as_changed();
        }
        turns::refuse_if_lost()?;
        let value = work(&transaction)?;
        transaction.commit().map(|()| value)
    }

    fn admitted<'a>(&self, transaction: Transaction<'a>) -> Result<Transaction<'a>> {
        if let Some(user) = &transaction.user {
            if user.is_deleted || *self.life.get_or_init(|| user.life) != user.life {
                let _ = self.ended.set(!user.is_deleted);
                return Err(gone(!user.is_deleted));
            }
            self.was_written.fetch_or(user.version.is_some(), Ordering::Relaxed);
        }
        Ok(transaction)
    }

    fn turn_named(&self, duty: Duty) -> (String, bool) {
        // Each vector is stored only if its chunk is still under that lease.
        (format!("{}/{}", self.name, duty.name()), !matches!(duty, Duty::Lease(_)))
    }
}

impl Engine for Tenant {
    fn exists(&self) -> bool {
        self.was_written.load(Ordering::Relaxed) || self.to_read().map_or(true, |read| read.version().is_some())
    }

    fn check_user(&self) -> Result<()> {
        self.ended.get().map_or(Ok(()), |&is_made_anew| Err(gone(is_made_anew)))
    }

    fn life(&self) -> Option<i64> {
        self.life.get().copied()
    }

    fn host(&self) -> Option<&'static str> {
        Some(&super::HOST)
    }

    fn read(&self, work: Work<'_>) -> Result<()> {
        let transaction = self.to_read()?;
        if transaction.user.is_some() { work(&transaction) } else { read_empty(&|| transaction.policy(), work) }
    }

    fn write(&self, work: Work<'_>) -> Result<()> {
        self.writing(|transaction| work(transaction))
    }

    fn turn(&self, duty: Duty) -> Result<Turn> {
        let (name, is_relied_on) = self.turn_named(duty);
        self.server.turn(&name, is_relied_on)
    }

    fn turn_if_free(&self, duty: Duty) -> Result<Option<Turn>> {
        let (name, is_relied_on) = self.turn_named(duty);
        self.server.turn_if_free(&name, is_relied_on)
    }

    fn file(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let reader = Reader { sql: &self.to_read()? };
        let files: Enclosed = reader.rows("SELECT name, contents FROM files", [], |row| row.try_into())?;
        Ok(files.into_iter().find_map(|(its_name, contents)| (its_name == name).then_some(contents)))
    }

    fn put_file(&self, name: &str, contents: &[u8]) -> Result<()> {
        self.writing(|sql| {
            let put = "INSERT INTO files VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET contents = ?2";
            sql.run(put, params![name, contents])?;
            // New settings may name a language model, or mend what made a chore fail.
            sql.run(
                "INSERT INTO ibid.chores (owner, chore) VALUES (ibid.owner(), 'llm_dream') ON CONFLICT DO NOTHING",
                &[],
            )?;
            sql.run("UPDATE ibid.chores SET due = now() WHERE owner = ibid.owner()", &[]).map(drop)
        })
    }

    fn copy_to(&self, draft: &Path) -> Result<()> {
        transfer::copy_out(&self.to_read()?, draft)
    }

    fn restore(&self, file: &Path, make_aside: &dyn Fn() -> Result<PathBuf>) -> Result<Restored> {
        let unpacked = private_copy(file).and_then(|copy| Ok((backup::unpack(&copy)?, copy)));
        let (enclosed, copy) = unpacked.map_err(|error| backup::blame(file, error))?;
        let aside = self.exists().then(make_aside).transpose()?;
        let forgotten = self.writing(|transaction| {
            // It works on this machine's files between statements, for as long as they take.
            transaction.run("SET LOCAL idle_in_transaction_session_timeout = '30min'", &[])?;
            let writer = Writer(Reader { sql: transaction });
            let tombstones = writer.tombstones()?;
            if let Some(aside) = &aside {
                backup::write(&aside.join(FILE), &Enclosed::new(), |draft| transfer::copy_out(transaction, draft))?;
            }
            transfer::copy_in(&copy, transaction)?;
            writer.bring_up_to_date(&tombstones)
        });
        // After any other error, nothing was replaced.
        if forgotten.as_ref().is_err_and(|error| !matches!(error, Error::Unavailable { .. })) {
            aside.as_deref().map(files::remove).transpose()?;
        }
        Ok(Restored { forgotten: forgotten?, enclosed, aside })
    }

    /// The rows are deleted. What the server's own files keep of them is the operator's.
    fn purge(&self, deletions: i64, _: Duration) -> Result<bool> {
        self.writing(|sql| Writer(Reader { sql }).mark_purged(deletions)).map(|()| true)
    }
}
