//! Syncs again whenever files change, and embeds on a thread of its own.

use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::events::Events;
use super::{SyncOptions, SyncReport, Syncer};
use crate::error::{Error, Result};

const TICK: Duration = Duration::from_secs(2);
/// Network drives and linked files change without an event.
const RESCAN: Duration = Duration::from_secs(30);
/// After a pass has failed, as on a full disk.
const RETRY_AFTER: Duration = Duration::from_secs(5);
/// New turns go to the head of the queue, and wait at most for this many chunks of a backlog.
const EMBED_SLICE: u64 = 64;

/// Why [`Ibid::watch`](crate::Ibid::watch) calls back.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum WatchEvent<'a> {
    /// The first pass is over, or a later one that read a file or has a new warning.
    Synced(&'a SyncReport),
    /// Nothing has been read for two seconds.
    Idle,
}

struct Failure {
    cause: String,
    at: Instant,
}

impl Syncer<'_> {
    pub fn watch(
        &self,
        options: &SyncOptions,
        callback: &mut dyn FnMut(WatchEvent<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        if options.dry_run {
            return Err(Error::Invalid("a dry run cannot watch. Choose one of the two".into()));
        }
        std::thread::scope(|scope| {
            // Dropping `wake`, however this closure ends, ends the other thread.
            let (wake, woken) = channel();
            if !options.skip_embedding {
                scope.spawn(move || self.embed_until_hung_up(&woken));
            }
            self.keep_syncing(&options.clone().embed(false), &mut |event| {
                let _ = wake.send(());
                callback(event)
            })
        })
    }

    fn keep_syncing(
        &self,
        options: &SyncOptions,
        callback: &mut dyn FnMut(WatchEvent<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        let (mut plan, mut events) = (None, Events::new());
        let (mut is_first, mut is_due, mut failure) = (true, true, None::<Failure>);
        let (mut passed, mut called, mut warned) = (Instant::now(), Instant::now(), FxHashSet::default());
        loop {
            let mut news = None;
            // Broken settings may be meant to exclude a project, so the old ones will not do.
            let attempt = || {
                let now = self.plan(options)?;
                is_due |= plan.as_ref() != Some(&now) || passed.elapsed() >= RESCAN;
                let (plan, mut warnings) = (plan.insert(now), Vec::new());
                // Watching starts before the listing, so that no write falls between the two.
                is_due |= events.follow(&plan.roots, &mut warnings) | events.poll(&plan.roots);
                if is_due {
                    let mut report = self.pass(plan, options)?;
                    // A warning that lasts, such as of a missing folder, is given once.
                    warnings.append(&mut report.import.warnings);
                    report.import.warnings = warnings.iter().filter(|&text| !warned.contains(text)).cloned().collect();
                    warned = warnings.into_iter().collect();
                    let is_news = is_first
                        || !report.read.is_empty()
                        || !report.gone.is_empty()
                        || !report.import.warnings.is_empty();
                    news = is_news.then_some(report);
                    (is_first, is_due, passed) = (false, false, Instant::now());
                }
                Ok(())
            };
            if failure.as_ref().is_none_or(|failure| failure.at.elapsed() >= RETRY_AFTER) {
                failure = self.outlive(attempt, failure);
            }
            let idle = (called.elapsed() >= TICK).then_some(WatchEvent::Idle);
            if let Some(event) = news.as_ref().map(WatchEvent::Synced).or(idle) {
                if callback(event).is_break() {
                    return Ok(());
                }
                called = Instant::now();
            }
            is_due |= events.wait(TICK.saturating_sub(called.elapsed()));
        }
    }

    /// Makes an attempt, and tells of a failure once, and of its end.
    fn outlive(&self, attempt: impl FnOnce() -> Result<()>, earlier: Option<Failure>) -> Option<Failure> {
        let Err(error) = attempt() else {
            earlier.inspect(|_| self.store.notice("Syncing works again."));
            return None;
        };
        let cause = error.to_string();
        if earlier.is_none_or(|earlier| earlier.cause != cause) {
            self.store.notice(&format!("Syncing is paused, and will be tried again: {cause}"));
        }
        Some(Failure { cause, at: Instant::now() })
    }

    fn embed_until_hung_up(&self, woken: &Receiver<()>) {
        let (mut is_busy, mut has_failed) = (false, false);
        while woken.recv_timeout(if is_busy { Duration::ZERO } else { RESCAN }) != Err(RecvTimeoutError::Disconnected) {
            // Calls pile up during a slice, and the hang-up is heard only after the last.
            woken.try_iter().for_each(drop);
            let embedded = self.store.embed_slice(EMBED_SLICE);
            if let (Err(error), false) = (&embedded, has_failed) {
                self.store.notice(&format!("New turns are found by keyword alone until embedding works: {error}"));
            }
            (has_failed, is_busy) = (embedded.is_err(), embedded.is_ok_and(|chunks| chunks > 0));
        }
    }
}
