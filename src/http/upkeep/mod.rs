//! Embeds backlogs, dreams over idle chats and applies retention, one short step for each user in turn.

mod agenda;
mod chore;
#[cfg(feature = "postgres")]
mod in_database;
mod in_home;
mod rota;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) use self::agenda::Agenda;
pub(super) use self::chore::Chore;
use self::chore::{Step, cause};
use super::stores::is_live;
use super::{Server, Shared};
use crate::{Error, Ibid, Result};

/// A language model may take minutes, so those dreams have a thread of their own.
pub(super) const WORKERS: u32 = 2;
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// How soon a worker that rests hears of a stop.
const NAP: Duration = Duration::from_millis(100);

/// What a [`Server`] does by itself, besides applying retention.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Upkeep {
    /// How often it looks for new work. By default 10 seconds.
    pub every: Duration,
    /// Whether it embeds backlogs, as it does by default.
    pub embed: bool,
    /// It dreams over a chat that has been quiet for this long, by default 10 minutes. With `None`, over none.
    pub dream_after: Option<Duration>,
    /// Hears of each step that did something or failed. By default nothing is logged.
    pub log: fn(&Tended),
}

impl Default for Upkeep {
    fn default() -> Self {
        Self { every: Duration::from_secs(10), embed: true, dream_after: Some(Duration::from_secs(600)), log: |_| {} }
    }
}

/// One step of upkeep, for a log. It names no user.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tended {
    /// `retain`, `embed`, `dream` or `llm_dream`.
    pub task: &'static str,
    /// The chunks that it embedded, or the chats that it read.
    pub done: u64,
    /// How many of that user's are left.
    pub left: u64,
    /// One word for why it failed, such as `damaged` or `model`.
    pub failure: Option<&'static str>,
    /// How long it took.
    pub elapsed: Duration,
}

impl Server {
    /// Looks after every store on threads of its own, until [`finish`](Self::finish). Call it once.
    pub fn keep_up(&self, upkeep: Upkeep) -> Result<()> {
        let dreams = upkeep.dream_after.is_some();
        let local = [Some(Chore::Retain), upkeep.embed.then_some(Chore::Embed), dreams.then_some(Chore::Dream)];
        let remote = dreams.then_some(Chore::DreamWithLlm);
        for chores in [Vec::from_iter(local.into_iter().flatten()), Vec::from_iter(remote)] {
            if chores.is_empty() {
                continue;
            }
            let running = Arc::clone(&self.0.workers).try_acquire_owned();
            let running = running.map_err(|_| Error::Invalid("the server's upkeep has been started already".into()))?;
            let worker = Worker { server: Arc::clone(&self.0), upkeep: upkeep.clone(), chores, held: None };
            let thread = std::thread::Builder::new().name("ibid-upkeep".into()).spawn(move || {
                worker.server.cancel.clone().run(|| worker.run());
                drop(running);
            });
            thread.map_err(Error::no_thread)?;
        }
        Ok(())
    }
}

struct Worker {
    server: Arc<Shared>,
    upkeep: Upkeep,
    chores: Vec<Chore>,
    /// The last store that it worked on, which keeps the models loaded for the next.
    held: Option<(String, Ibid)>,
}

impl Worker {
    fn run(self) {
        match &Arc::clone(&self.server).agenda {
            Agenda::Home(home, rota) => self.run_in(home, rota),
            #[cfg(feature = "postgres")]
            Agenda::Database { server, .. } => self.run_on(server),
        }
    }

    fn rest(&self, length: Duration) {
        let started = Instant::now();
        while started.elapsed() < length && !self.server.stopping.is_cancelled() {
            std::thread::sleep(NAP.min(length.saturating_sub(started.elapsed())));
        }
    }

    /// One step, or the cause of its failure. `None` if the server has begun to stop.
    fn attempt(&mut self, user: &str, chore: Chore) -> Option<Result<Step, &'static str>> {
        Some(match catch_unwind(AssertUnwindSafe(|| self.step(user, chore))) {
            _ if self.server.stopping.is_cancelled() => return None,
            Ok(Ok(step)) if step.is_stuck => Err(if chore == Chore::DreamWithLlm { "llm" } else { "model" }),
            Ok(Ok(step)) => Ok(step),
            // A user who is deleted in the middle of a step is no failure.
            Ok(Err(_)) if self.server.registry.life(user).is_ok_and(|life| life.is_none()) => Ok(Step::default()),
            Ok(Err(error)) => Err(cause(&error)),
            Err(_) => Err("bug"),
        })
    }

    /// Reports a step, and makes way. Returns whether there is more of it to be done at once.
    fn wind_up(&self, chore: Chore, step: &Result<Step, &'static str>, started: Instant) -> bool {
        self.report(chore, step.as_ref().map_err(|&cause| cause), started);
        // While requests are in hand, they have the processors at least half of the time.
        if self.server.queue.in_hand() > 0 {
            self.rest(started.elapsed().min(LONGEST_PAUSE));
        }
        step.as_ref().is_ok_and(|step| step.done > 0 && step.left > 0)
    }

    fn step(&mut self, user: &str, chore: Chore) -> Result<Step> {
        let ibid = match &self.held {
            Some((held, ibid)) if held == user && is_live(ibid) => ibid.clone(),
            _ => self.server.stores.borrow(user)?,
        };
        self.held = Some((user.to_owned(), ibid.clone()));
        chore.step(&ibid, self.upkeep.dream_after.unwrap_or_default())
    }

    fn report(&self, chore: Chore, step: Result<&Step, &'static str>, started: Instant) {
        let (done, left) = step.map_or((0, 0), |step| (step.done, step.left));
        let tended = Tended { task: chore.name(), done, left, failure: step.err(), elapsed: started.elapsed() };
        self.server.metrics.count_step(&tended);
        if done > 0 || step.is_err() {
            (self.upkeep.log)(&tended);
        }
    }
}
