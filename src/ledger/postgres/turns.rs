//! Turns that outlast a transaction: advisory locks, which the server ends with the connection that holds them.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, Once, PoisonError, Weak};
use std::time::{Duration, Instant};

use super::link::Backend;
use super::pool::{Pool, WAIT_FOR_ROOM};
use super::{Postgres, owner_of};
use crate::error::{Error, Result};
use crate::ledger::Turn;
use crate::ledger::sql::params;
use crate::util::files::may_wait;
use crate::util::unless_cancelled;

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// Well within the time after which the server ends a silent control connection.
const HEARTBEAT: Duration = Duration::from_secs(5);

thread_local! {
    /// The turns without which this thread must not write.
    static RELIED_ON: RefCell<Vec<Weak<Held>>> = const { RefCell::new(Vec::new()) };
}

struct Held {
    pool: Arc<Pool>,
    key: i64,
    holder: Option<Backend>,
}

impl Drop for Held {
    fn drop(&mut self) {
        let mut control = self.pool.watch.control();
        control.held.remove(&self.key);
        if control.backend() == self.holder {
            // If this fails, the connection is closed, which does the same.
            let _ = self.pool.watch.ask(&mut control, ("SELECT pg_advisory_unlock(?1)", params![self.key]));
        }
    }
}

impl Postgres {
    /// With `is_relied_on`, this thread's writes fail once the turn has been lost, as in a failover.
    pub(super) fn turn_if_free(&self, name: &str, is_relied_on: bool) -> Result<Option<Turn>> {
        let (key, watch) = (owner_of(name), &self.0.watch);
        let started = Instant::now();
        let mut control = loop {
            let mut control = watch.control();
            if control.held.contains(&key) {
                return Ok(None);
            }
            match watch.ask(&mut control, ("SELECT pg_try_advisory_lock(?1)", params![key])) {
                Ok(taken) if taken.row()?.get(0)? => break control,
                Ok(_) => return Ok(None),
                Err(refusal) if refusal.is_full && started.elapsed() < WAIT_FOR_ROOM => drop(control),
                Err(refusal) => return Err(Error::unavailable(refusal.why)),
            }
            std::thread::sleep(LONGEST_PAUSE);
        };
        control.held.insert(key);
        let held = Arc::new(Held { pool: Arc::clone(&self.0), key, holder: control.backend() });
        drop(control);
        RELIED_ON.with_borrow_mut(|turns| {
            turns.retain(|turn| turn.strong_count() > 0);
            turns.extend(is_relied_on.then(|| Arc::downgrade(&held)));
        });
        keep_alive(&self.0);
        Ok(Some(Turn { _guard: Box::new(held) }))
    }

    pub(super) fn turn(&self, name: &str, is_relied_on: bool) -> Result<Turn> {
        let mut pause = FIRST_PAUSE;
        loop {
            match self.turn_if_free(name, is_relied_on)? {
                Some(turn) => return Ok(turn),
                None if may_wait() => unless_cancelled()?,
                None => return Err(Error::database_is_busy()),
            }
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

/// Fails if another worker may have been given a turn that this thread relies on.
pub(super) fn refuse_if_lost() -> Result<()> {
    for held in RELIED_ON.with_borrow(|turns| Vec::from_iter(turns.iter().filter_map(Weak::upgrade))) {
        let mut control = held.pool.watch.control();
        if held.pool.watch.ask(&mut control, ("SELECT 1", &[])).is_err() || control.backend() != held.holder {
            return Err(Error::unavailable("the connection that held this work's turn was lost"));
        }
    }
    Ok(())
}

/// One thread shows each server that this process is alive, for as long as it holds a turn there.
fn keep_alive(pool: &Arc<Pool>) {
    static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());
    static STARTED: Once = Once::new();
    let pools = || POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut known = pools();
    known.retain(|other| other.strong_count() > 0 && other.as_ptr() != Arc::as_ptr(pool));
    known.push(Arc::downgrade(pool));
    let beat = move || {
        loop {
            std::thread::sleep(HEARTBEAT);
            let alive = Vec::from_iter(pools().iter().filter_map(Weak::upgrade));
            for pool in alive {
                let mut control = pool.watch.control();
                if !control.held.is_empty() {
                    let _ = pool.watch.ask(&mut control, ("SELECT 1", &[]));
                }
            }
        }
    };
    // Without the thread a long turn is lost, which its next write reports.
    STARTED.call_once(|| drop(std::thread::Builder::new().name("ibid-heartbeat".into()).spawn(beat)));
}
