//! Takes chores from the database's queue, which all workers share.

use std::time::{Duration, Instant};

use super::Worker;
use super::chore::cause;
use super::rota::rest_after;
use crate::Result;
use crate::ledger::{Outcome, Postgres};

impl Worker {
    pub(super) fn run_on(mut self, database: &Postgres) {
        let mut has_more = false;
        while !self.server.stopping.is_cancelled() {
            if !has_more {
                self.held = None;
                self.rest(self.upkeep.every.max(super::NAP));
            }
            let started = Instant::now();
            let done = self.do_what_is_due(database);
            has_more =
                done.inspect_err(|error| self.report(self.chores[0], Err(cause(error)), started)).unwrap_or(false);
        }
    }

    /// One step of each chore that is due by now. Returns whether any has more to be done at once.
    fn do_what_is_due(&mut self, database: &Postgres) -> Result<bool> {
        let (names, mut has_more) = (Vec::from_iter(self.chores.iter().map(|chore| chore.name())), false);
        let now = database.now()?;
        while !self.server.stopping.is_cancelled()
            && let Some(claim) = database.claim(&names, now)?
            && let Some(chore) = self.chores.iter().copied().find(|chore| chore.name() == claim.chore)
        {
            let started = Instant::now();
            let Some(step) = self.attempt(&claim.user, chore) else { break };
            let (again_in, backlog, failure) = match &step {
                Ok(step) if step.left > 0 => (Some(Duration::ZERO), Some(step.left), None),
                Ok(step) => (step.again_in, Some(0), None),
                // That is no fault of this user's.
                Err("database") => (Some(Duration::ZERO), None, None),
                Err(cause) => (Some(rest_after(claim.failures)), None, Some(*cause)),
            };
            database.settle(&claim, &Outcome { again_in, backlog, failure })?;
            has_more |= self.wind_up(chore, &step, started);
        }
        Ok(has_more)
    }
}
