//! Lends a bounded number of connections.

use std::cell::Cell;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::address::Address;
use super::link::{Link, Refusal, Step};
use super::schema;
use super::watch::Watch;
use super::wire::Reply;
use crate::error::{Error, Result};

const WAIT_FOR_A_LINK: Duration = Duration::from_secs(30);
/// A server that has no room is asked again for this long, unless a connection of this process comes free.
pub(super) const WAIT_FOR_ROOM: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_millis(200);

thread_local! {
    /// How many connections this thread has borrowed.
    static BORROWED: Cell<usize> = const { Cell::new(0) };
}

pub(super) struct Pool {
    pub watch: Watch,
    limit: AtomicUsize,
    /// Whether any connection has found the tables.
    had_tables: AtomicBool,
    lent: Mutex<usize>,
    returned: Condvar,
}

/// Goes back when it is dropped, and takes back any transaction that is still open.
pub(super) struct Loan<'a> {
    pool: &'a Pool,
    link: Option<Link>,
    pub is_in_transaction: Cell<bool>,
}

impl Pool {
    pub fn new(address: Address, limit: usize) -> Self {
        Self {
            watch: Watch::new(address),
            limit: limit.into(),
            had_tables: false.into(),
            lent: Mutex::default(),
            returned: Condvar::new(),
        }
    }

    pub fn set_limit(&self, limit: usize) {
        self.limit.store(limit, Ordering::Relaxed);
    }

    fn lock(&self) -> MutexGuard<'_, usize> {
        self.lent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Borrows a connection, and runs the first steps on it. If it turns out to have broken while idle, takes another.
    pub fn begin(&self, steps: &[Step<'_>]) -> Result<(Loan<'_>, Vec<Reply>)> {
        let is_transaction = steps.first().is_some_and(|(sql, _)| sql.starts_with("BEGIN"));
        loop {
            let (loan, is_new) = self.borrow(is_transaction)?;
            loan.is_in_transaction.set(is_transaction);
            match loan.ask(steps) {
                // The others are likely no better, and each would take as long to show it.
                Err(_) if loan.is_broken() && !is_new => self.watch.idle.abandon_all(),
                replies => return replies.map(|replies| (loan, replies)),
            }
        }
    }

    /// With whether it is new.
    fn borrow(&self, is_for_long: bool) -> Result<(Loan<'_>, bool)> {
        let started = Instant::now();
        // One is the watch's. Another is kept for single statements, such as a probe's, and for a transaction within a
        // transaction, so that those cannot jam.
        let most = self.limit.load(Ordering::Relaxed) - 1 - usize::from(is_for_long && BORROWED.get() == 0);
        let mut lent = self.lock();
        while *lent >= most {
            self.watch.refuse_if_away()?;
            if started.elapsed() > WAIT_FOR_A_LINK {
                return Err(Error::unavailable("every connection that this process may have is busy"));
            }
            lent = self.returned.wait_timeout(lent, LOOK_EVERY).unwrap_or_else(PoisonError::into_inner).0;
        }
        *lent += 1;
        drop(lent);
        BORROWED.set(BORROWED.get() + 1);
        let mut loan = Loan { pool: self, link: None, is_in_transaction: Cell::new(false) };
        loop {
            loan.link = self.watch.idle.take();
            match &loan.link {
                Some(idle) if self.watch.is_current(idle.backend) => return Ok((loan, false)),
                Some(of_another_server) => of_another_server.abandon(),
                None => match self.watch.connect() {
                    Err(Refusal { is_full: true, .. }) if started.elapsed() < WAIT_FOR_ROOM => {
                        drop(self.returned.wait_timeout(self.lock(), LOOK_EVERY));
                    }
                    link => {
                        loan.link = Some(link.map_err(|refusal| Error::unavailable(refusal.why))?);
                        schema::accept(&loan, self.had_tables.load(Ordering::Relaxed))
                            .inspect_err(|_| loan.abandon())?;
                        self.had_tables.store(true, Ordering::Relaxed);
                        return Ok((loan, true));
                    }
                },
            }
        }
    }
}

impl Loan<'_> {
    /// Waits for as long as the server is known to be working on it.
    pub fn ask(&self, steps: &[Step<'_>]) -> Result<Vec<Reply>> {
        Link::ask(self, steps, &|_| self.is_served())
    }

    pub fn wait<T>(&self, work: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        Link::wait(self, work, &|_| self.is_served())
    }

    fn is_served(&self) -> Result<()> {
        self.pool.watch.confirm(self.backend)
    }

    /// Only a server that has started again, or a database or tables that were made anew, can have lost what was committed.
    pub fn era(&self, table_id: i64) -> i64 {
        self.backend.origin ^ table_id.rotate_left(32)
    }
}

impl Deref for Loan<'_> {
    type Target = Link;

    fn deref(&self) -> &Link {
        self.link.as_ref().expect("only a loan with a link is handed out")
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        BORROWED.set(BORROWED.get() - 1);
        let link = self.link.take().inspect(|link| {
            if self.is_in_transaction.get() {
                link.tell("ROLLBACK");
            }
        });
        link.filter(|link| !link.is_broken()).into_iter().for_each(|link| self.pool.watch.idle.put(link));
        *self.pool.lock() -= 1;
        self.pool.returned.notify_all();
    }
}
