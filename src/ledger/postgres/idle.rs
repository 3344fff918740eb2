//! The connections that nobody is using.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::link::Link;

/// Then the server's room for it goes back to the other workers.
const KEPT_FOR: Duration = Duration::from_secs(30);

/// Each with when it came back, the latest last.
#[derive(Default)]
pub(super) struct Idle(Mutex<Vec<(Link, Instant)>>);

impl Idle {
    fn lock(&self) -> MutexGuard<'_, Vec<(Link, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self) -> Option<Link> {
        self.lock().pop().map(|(link, _)| link)
    }

    pub fn put(&self, link: Link) {
        let mut idle = self.lock();
        let unneeded = Vec::from_iter(idle.extract_if(.., |(_, since)| since.elapsed() > KEPT_FOR));
        idle.push((link, Instant::now()));
        // Saying goodbye takes a moment, which others should not wait for.
        drop(idle);
        drop(unneeded);
    }

    pub fn abandon_all(&self) {
        self.lock().drain(..).for_each(|(link, _)| link.abandon());
    }
}
