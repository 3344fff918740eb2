//! Remembers which chores are due for whom, so that a store with nothing to do is not opened.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use super::chore::{Chore, Step};
use crate::types::Policy;

/// Each store is looked into this often, whatever its files say.
const AT_LEAST_EVERY: Duration = Duration::from_secs(60 * 60);
/// After a failure. It doubles with each one more.
const FIRST_REST: Duration = Duration::from_secs(60);
const FRESH_FOR: Duration = Duration::from_secs(3);

/// How long a chore that has just failed waits, after so many `earlier` failures in a row.
pub fn rest_after(earlier: u32) -> Duration {
    AT_LEAST_EVERY.min(FIRST_REST * 2u32.pow(earlier.min(6)))
}

/// The time and size of each file whose change may bring work.
#[derive(PartialEq, Clone)]
pub struct Stamp {
    config: Option<(SystemTime, u64)>,
    others: [Option<(SystemTime, u64)>; 3],
    /// A write shows in a file's time before it is committed, so a store that has just changed gets a second look.
    is_fresh: bool,
}

impl Stamp {
    pub fn of(home: &Path, dir: &Path) -> Self {
        let files =
            [dir.join("config.toml"), dir.join("ledger.sqlite"), dir.join("ledger.sqlite-wal"), Policy::path(home)];
        let [config, others @ ..] = files.map(|file| {
            // Merely opening a ledger makes an empty log.
            let file = fs::metadata(file).ok().filter(|file| file.len() > 0)?;
            Some((file.modified().ok()?, file.len()))
        });
        let is_fresh = others.iter().flatten().any(|(changed, _)| changed.elapsed().is_ok_and(|age| age < FRESH_FOR));
        Self { config, others, is_fresh }
    }

    pub fn has_config(&self) -> bool {
        self.config.is_some()
    }
}

struct Entry {
    /// From before the last step, so that a write during it counts as a change.
    stamp: Stamp,
    next: Instant,
    left: u64,
    /// The latest cause, and how many steps in a row have failed.
    failure: Option<(&'static str, u32)>,
}

#[derive(Default)]
pub struct Rota(Mutex<BTreeMap<String, BTreeMap<Chore, Entry>>>);

impl Rota {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, BTreeMap<Chore, Entry>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Everything is due for a user who has not been seen since the start.
    pub fn is_due(&self, user: &str, chore: Chore, stamp: &Stamp) -> bool {
        self.lock().get(user).and_then(|entries| entries.get(&chore)).is_none_or(|entry| {
            let has_changed =
                if entry.failure.is_some() { entry.stamp.config != stamp.config } else { entry.stamp != *stamp };
            has_changed || Instant::now() >= entry.next
        })
    }

    /// Takes the step, or the cause of its failure.
    pub fn record(&self, user: &str, chore: Chore, stamp: &Stamp, outcome: Result<&Step, &'static str>) {
        let mut rota = self.lock();
        let entries = rota.entry(user.to_owned()).or_default();
        let (left, failures) = entries.get(&chore).map_or((0, 0), |old| (old.left, old.failure.map_or(0, |it| it.1)));
        let (wait, left, failure) = match outcome {
            Ok(step) if step.left > 0 => (Duration::ZERO, step.left, None),
            Ok(step) => (step.again_in.unwrap_or(AT_LEAST_EVERY), 0, None),
            Err(cause) => (rest_after(failures), left, Some((cause, failures + 1))),
        };
        let next = Instant::now() + wait.min(AT_LEAST_EVERY);
        entries.insert(chore, Entry { stamp: stamp.clone(), next, left, failure });
    }

    pub fn keep_only(&self, users: &BTreeSet<String>) {
        self.lock().retain(|user, _| users.contains(user));
    }

    pub fn failing(&self, user: &str) -> Option<&'static str> {
        self.lock().get(user)?.values().find_map(|entry| Some(entry.failure?.0))
    }

    /// How much is left of a chore, and for how many users it fails.
    pub fn totals(&self, chore: Chore) -> (u64, u64) {
        let rota = self.lock();
        let entries = rota.values().filter_map(|entries| entries.get(&chore));
        entries.fold((0, 0), |(left, failing), entry| (left + entry.left, failing + u64::from(entry.failure.is_some())))
    }
}
