//! Lends a bounded number of connections.

use std::cell::Cell;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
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
const WAIT_FOR_ROOM: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_millis(200);

thread_local! {
    /// How many connections this thread has borrowed.
    static BORROWED: Cell<usize> = const { Cell::new(0) };
}

pub(super) struct Pool {
    pub watch: Watch,
    limit: AtomicUsize,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Link>,
    lent: usize,
}

/// Goes back when it is dropped, and takes back any transaction that is still open.
pub(super) struct Loan<'a> {
    pool: &'a Pool,
    link: Option<Link>,
    pub is_in_transaction: Cell<bool>,
}

impl Pool {
    pub fn new(address: Address, limit: usize) -> Self {
        Self { watch: Watch::new(address), limit: limit.into(), state: Mutex::default(), returned: Condvar::new() }
    }

    pub fn set_limit(&self, limit: usize) {
        self.limit.store(limit, Ordering::Relaxed);
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Borrows a connection, and runs the first steps on it. If it turns out to have broken while idle, takes another.
    pub fn begin(&self, steps: &[Step<'_>]) -> Result<(Loan<'_>, Vec<Reply>)> {
        loop {
            let (loan, is_new) = self.borrow()?;
            loan.is_in_transaction.set(steps.first().is_some_and(|(sql, _)| sql.starts_with("BEGIN")));
            match loan.ask(steps) {
                // The others are likely no better, and each would take as long to show it.
                Err(_) if loan.is_broken() && !is_new => self.lock().idle.drain(..).for_each(|link| link.abandon()),
                replies => return replies.map(|replies| (loan, replies)),
            }
        }
    }

    /// With whether it is new.
    fn borrow(&self) -> Result<(Loan<'_>, bool)> {
        let started = Instant::now();
        // One is the watch's. Another is kept for a transaction within a transaction, so that those cannot jam.
        let most = self.limit.load(Ordering::Relaxed) - 1 - usize::from(BORROWED.get() == 0);
        let mut state = self.lock();
        while state.lent >= most {
            self.watch.refuse_if_away()?;
            if started.elapsed() > WAIT_FOR_A_LINK {
                return Err(Error::unavailable("every connection that this process may have is busy"));
            }
            state = self.returned.wait_timeout(state, LOOK_EVERY).unwrap_or_else(PoisonError::into_inner).0;
        }
        state.lent += 1;
        drop(state);
        BORROWED.set(BORROWED.get() + 1);
        let mut loan = Loan { pool: self, link: None, is_in_transaction: Cell::new(false) };
        loop {
            loan.link = self.lock().idle.pop();
            match &loan.link {
                Some(idle) if self.watch.is_current(idle.backend) => return Ok((loan, false)),
                Some(of_another_server) => of_another_server.abandon(),
                None => match self.watch.connect() {
                    Err(Refusal { is_full: true, .. }) if started.elapsed() < WAIT_FOR_ROOM => {
                        drop(self.returned.wait_timeout(self.lock(), LOOK_EVERY));
                    }
                    link => {
                        loan.link = Some(link.map_err(|refusal| Error::unavailable(refusal.why))?);
                        schema::accept(&loan).inspect_err(|_| loan.abandon())?;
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

    /// Only a server that has started again, or tables that were loaded anew, can have lost what was committed.
    pub fn era(&self, table_id: i64) -> i64 {
        self.backend.started ^ table_id.rotate_left(32)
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
        let mut state = self.pool.lock();
        state.idle.extend(link.filter(|link| !link.is_broken()));
        state.lent -= 1;
        self.pool.returned.notify_all();
    }
}
