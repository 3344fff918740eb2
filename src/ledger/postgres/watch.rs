//! Finds the primary, and tells a server that is slow from one that has gone.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::address::Address;
use super::idle::Idle;
use super::link::{Backend, Link, Refusal, Step, at_most};
use super::wire::Reply;
use crate::error::{Error, Result};
use crate::ledger::sql::params;

/// After a failure to connect, calls fail at once for this long, so that those in a queue do not each wait in turn.
const REST: Duration = Duration::from_millis(500);

/// A commit waits for ever if its synchronous standby has gone.
const IS_STALLED: &str = "EXISTS (SELECT FROM pg_stat_get_activity(NULL)
    WHERE wait_event = 'SyncRep' AND query_start < now() - interval '5 seconds')";
const STALLED: &str = "no standby confirms its commits";

pub(super) struct Watch {
    address: Address,
    pub idle: Idle,
    log: Mutex<Log>,
    primary: Mutex<Primary>,
    control: Mutex<Control>,
    was_stalled: AtomicBool,
}

#[derive(Default)]
struct Log {
    write: Option<fn(&str)>,
    last_trouble: Option<String>,
}

#[derive(Default)]
struct Primary {
    /// Which of the address's places it last was, and its [`Backend::origin`].
    place: usize,
    origin: i64,
    /// Why none was found, and until when nobody looks again.
    away: Option<(String, Instant)>,
}

/// A connection that runs only what is answered at once. It holds this process's turns.
#[derive(Default)]
pub(super) struct Control {
    link: Option<Link>,
    /// The keys of the turns that threads believe they have. A connection never has to wait for its own locks.
    pub held: FxHashSet<i64>,
}

impl Control {
    pub fn backend(&self) -> Option<Backend> {
        self.link.as_ref().map(|link| link.backend)
    }
}

impl Watch {
    pub fn new(address: Address) -> Self {
        Self {
            address,
            idle: Idle::default(),
            log: Mutex::default(),
            primary: Mutex::default(),
            control: Mutex::default(),
            was_stalled: false.into(),
        }
    }

    fn primary(&self) -> MutexGuard<'_, Primary> {
        self.primary.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn control(&self) -> MutexGuard<'_, Control> {
        self.control.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_log(&self, write: fn(&str)) {
        self.log.lock().unwrap_or_else(PoisonError::into_inner).write = Some(write);
    }

    /// Logs a trouble, or its end, once.
    fn report(&self, trouble: Option<&str>) {
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(&mut log.last_trouble, trouble.map(str::to_owned)).as_deref() != trouble
            && let Some(write) = log.write
        {
            write(
                &trouble.map_or("The database answers again.".into(), |why| {
                    format!("The database is not available: {why}.")
                }),
            );
        }
    }

    pub fn refuse_if_away(&self) -> Result<()> {
        self.primary().away.as_ref().map_or(Ok(()), |(why, _)| Err(Error::unavailable(why)))
    }

    /// Whether a connection is to the server that answered last.
    pub fn is_current(&self, backend: Backend) -> bool {
        let primary = self.primary();
        primary.away.is_none() && primary.origin == backend.origin
    }

    /// While the database is away, one thread at a time looks for it.
    pub fn connect(&self) -> Result<Link, Refusal> {
        let (places, mut primary) = (&self.address.places, self.primary());
        match &mut primary.away {
            Some((why, until)) if Instant::now() < *until => return Err(Refusal { why: why.clone(), is_full: false }),
            Some((_, until)) => *until = Instant::now() + self.address.connect_within.min(Duration::from_secs(60)) * 2,
            None => {}
        }
        let (first, mut reasons) = (primary.place, Vec::new());
        drop(primary);
        for (at, place) in places.iter().enumerate().cycle().skip(first).take(places.len()) {
            let refusal = match Link::open(&self.address, place) {
                Ok(link) => {
                    *self.primary() = Primary { place: at, origin: link.backend.origin, away: None };
                    self.report(None);
                    return Ok(link);
                }
                Err(refusal) => refusal,
            };
            let why = format!("{}:{}: {}", place.name(), place.port, refusal.why);
            if refusal.is_full {
                self.primary().away = None;
                self.report(Some(&why));
                return Err(Refusal { why, ..refusal });
            }
            reasons.push(why);
        }
        let why = reasons.join("; ");
        self.report(Some(&why));
        self.primary().away = Some((why.clone(), Instant::now() + REST));
        Err(Refusal { why, is_full: false })
    }

    /// Runs a statement on the control connection, or on a new one if that has broken.
    pub fn ask(&self, control: &mut Control, step: Step<'_>) -> Result<Reply, Refusal> {
        let bear = at_most(self.address.connect_within);
        if let Some(link) = control.link.take() {
            if self.is_current(link.backend)
                && let Ok(mut replies) = link.ask(&[step], &bear)
            {
                control.link = Some(link);
                return Ok(replies.remove(0));
            }
            link.abandon();
        }
        // A server that has no room may have given it to this process.
        let link =
            self.connect().or_else(|refusal| refusal.is_full.then(|| self.idle.take()).flatten().ok_or(refusal))?;
        // A worker that hangs loses its turns.
        let mut replies = link.ask(&[("SET idle_session_timeout = '30s'", &[]), step], &bear)?;
        control.link = Some(link);
        Ok(replies.remove(1))
    }

    /// Fails unless the primary still has the process that a silent connection waits for, and that is not held up by a
    /// commit which no standby confirms.
    pub fn confirm(&self, waited_for: Backend) -> Result<()> {
        let sql = format!(
            "SELECT (SELECT coalesce(wait_event_type = 'Lock' OR wait_event = 'SyncRep', FALSE) AND {IS_STALLED}
                     FROM pg_stat_get_activity(?1::integer))"
        );
        let is_held_up = match self.ask(&mut self.control(), (&sql, params![waited_for.pid])) {
            Ok(reply) => reply.row()?.get(0)?,
            Err(Refusal { is_full: true, .. }) => Some(false),
            Err(Refusal { why, .. }) => return Err(Error::unavailable(why)),
        };
        match is_held_up.filter(|_| self.is_current(waited_for)) {
            None => Err(Error::unavailable("the connection was lost")),
            Some(false) => Ok(()),
            Some(true) => {
                self.was_stalled.store(true, Ordering::Relaxed);
                self.report(Some(STALLED));
                Err(Error::unavailable(STALLED))
            }
        }
    }

    /// Each write that is given up on leaves a process waiting on the server, so none begins until those have ended.
    pub fn refuse_if_stalled(&self) -> Result<()> {
        if self.was_stalled.load(Ordering::Relaxed) {
            let reply = self.ask(&mut self.control(), (&format!("SELECT {IS_STALLED}"), &[]));
            if reply.map_err(|refusal| Error::unavailable(refusal.why))?.row()?.get(0)? {
                return Err(Error::unavailable(STALLED));
            }
            self.was_stalled.store(false, Ordering::Relaxed);
            self.report(None);
        }
        Ok(())
    }
}
