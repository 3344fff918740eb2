//! Finds chores by looking at each user's files.

use std::collections::BTreeSet;
use std::time::Instant;

use super::chore::{Chore, Step, cause};
use super::rota::{Rota, Stamp};
use super::{NAP, Worker};
use crate::http::registry::Home;

impl Worker {
    pub(super) fn run_in(mut self, home: &Home, rota: &Rota) {
        let (mut busy, mut looked) = (BTreeSet::new(), Instant::now());
        while !self.server.stopping.is_cancelled() {
            if busy.is_empty() {
                self.held = None;
                self.rest(self.upkeep.every.max(NAP).saturating_sub(looked.elapsed()));
            }
            if looked.elapsed() >= self.upkeep.every {
                looked = Instant::now();
                let users = home.with_folders().inspect(|users| rota.keep_only(users));
                busy = users
                    .inspect_err(|error| self.report(self.chores[0], Err(cause(error)), looked))
                    .unwrap_or_default();
            }
            busy.retain(|user| self.give_turn(home, rota, user));
        }
    }

    /// One step of each chore that is due. Returns whether the user has more to be done at once.
    fn give_turn(&mut self, home: &Home, rota: &Rota, user: &str) -> bool {
        let Ok(dir) = home.dir(user) else { return false };
        let (stamp, mut has_more) = (Stamp::of(&home.path, &dir), false);
        for chore in self.chores.clone() {
            let can_apply = chore != Chore::DreamWithLlm || stamp.has_config() || rota.failing(user).is_some();
            if !can_apply || !rota.is_due(user, chore, &stamp) || self.server.stopping.is_cancelled() {
                continue;
            }
            let started = Instant::now();
            let step = match home.is_deleted(user) {
                true => Some(self.finish_deleting(home, user)),
                false => self.attempt(user, chore),
            };
            let Some(step) = step else { return false };
            rota.record(user, chore, &stamp, step.as_ref().map_err(|&cause| cause));
            has_more |= self.wind_up(chore, &step, started);
        }
        has_more
    }

    fn finish_deleting(&mut self, home: &Home, user: &str) -> Result<Step, &'static str> {
        self.held = None;
        self.server.stores.close(user);
        let erased = home.change().and_then(|changing| home.finish_deleting(&changing, user));
        erased.map(|_| Step::default()).map_err(|error| cause(&error))
    }
}
