//! Embeds backlogs, dreams over idle chats and applies retention, one short step for each user in turn.

mod chore;
mod rota;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) use self::chore::Chore;
use self::chore::{Step, cause};
pub(super) use self::rota::Rota;
use self::rota::Stamp;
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
    /// Looks after every store of the home on threads of its own, until [`finish`](Self::finish). Call it once.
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
            thread.map_err(|error| Error::Storage(format!("no thread could be started: {error}. Try again")))?;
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
    fn run(mut self) {
        let (mut busy, mut looked) = (BTreeSet::new(), Instant::now());
        while !self.server.stopping.is_cancelled() {
            if busy.is_empty() {
                self.held = None;
                self.rest(self.upkeep.every.max(NAP).saturating_sub(looked.elapsed()));
            }
            if looked.elapsed() >= self.upkeep.every {
                looked = Instant::now();
                busy = self.everyone();
            }
            busy.retain(|user| self.give_turn(user));
        }
    }

    fn rest(&self, length: Duration) {
        let started = Instant::now();
        while started.elapsed() < length && !self.server.stopping.is_cancelled() {
            std::thread::sleep(NAP.min(length.saturating_sub(started.elapsed())));
        }
    }

    fn everyone(&self) -> BTreeSet<String> {
        let users = self.server.users.with_folders();
        let users = users.inspect(|users| self.server.rota.keep_only(users));
        users.inspect_err(|error| self.report(self.chores[0], Err(cause(error)), Instant::now())).unwrap_or_default()
    }

    /// One step of each chore that is due. Returns whether the user has more to be done at once.
    fn give_turn(&mut self, user: &str) -> bool {
        let Ok(dir) = self.server.users.dir(user) else { return false };
        let (stamp, mut has_more) = (Stamp::of(&self.server.users.home, &dir), false);
        for chore in self.chores.clone() {
            let can_apply =
                chore != Chore::DreamWithLlm || stamp.has_config() || self.server.rota.failing(user).is_some();
            let is_due = can_apply && self.server.rota.is_due(user, chore, &stamp);
            if !is_due || self.server.stopping.is_cancelled() {
                continue;
            }
            let started = Instant::now();
            let step = match catch_unwind(AssertUnwindSafe(|| self.step(user, chore))) {
                _ if self.server.stopping.is_cancelled() => return false,
                Ok(Ok(step)) if step.is_stuck => Err(if chore == Chore::DreamWithLlm { "llm" } else { "model" }),
                Ok(Ok(step)) => Ok(step),
                // A user who is deleted in the middle of a step is no failure.
                Ok(Err(_)) if self.server.users.is_deleted(user) && !dir.exists() => Ok(Step::default()),
                Ok(Err(error)) => Err(cause(&error)),
                Err(_) => Err("bug"),
            };
            let step = step.as_ref().map_err(|&cause| cause);
            self.server.rota.record(user, chore, &stamp, step);
            self.report(chore, step, started);
            has_more |= step.is_ok_and(|step| step.done > 0 && step.left > 0);
            // While requests are in hand, they have the processors at least half of the time.
            if self.server.queue.in_hand() > 0 {
                self.rest(started.elapsed().min(LONGEST_PAUSE));
            }
        }
        has_more
    }

    fn step(&mut self, user: &str, chore: Chore) -> Result<Step> {
        if self.server.users.is_deleted(user) {
            self.held = None;
            self.server.stores.close(user);
            return self.server.users.change()?.finish_deleting(user).map(|_| Step::default());
        }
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
