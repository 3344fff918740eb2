//! Stopping long work from another thread.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

thread_local! {
    static WATCHED: RefCell<Option<Cancel>> = const { RefCell::new(None) };
}

/// Stops an import, a sync, embedding, a dream or a download. Clones share one switch.
///
/// The call ends with [`Error::Cancelled`] after the step that it is in. What it had stored stays, and the same call
/// carries on from there. An erasure, a restore or a wait for another writer is never cut short.
///
/// ```no_run
/// # let ibid = ibid::Ibid::open("memory")?;
/// let cancel = ibid::Cancel::new();
/// let button = cancel.clone();
/// std::thread::spawn(move || button.cancel());
/// match cancel.run(|| ibid.import("export.zip")) {
///     Err(ibid::Error::Cancelled) => println!("Stopped"),
///     report => println!("{} new messages", report?.added),
/// }
/// # Ok::<(), ibid::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A switch that has not been thrown.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops whatever [`run`](Self::run) is running, or runs later.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Runs `work`, whose calls into ibid on this thread heed the switch. Others who use the store are not affected.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Cancel>);
        impl Drop for Restore {
            fn drop(&mut self) {
                WATCHED.set(self.0.take());
            }
        }
        let _restore = Restore(WATCHED.replace(Some(self.clone())));
        work()
    }
}

pub(crate) fn is_cancelled() -> bool {
    WATCHED.with_borrow(|watched| watched.as_ref().is_some_and(|cancel| cancel.0.load(Ordering::Relaxed)))
}

/// Marks a place where work may stop, as it might by a crash.
pub(crate) fn unless_cancelled() -> Result<()> {
    if is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
}
