//! Two pieces of one request at once.

use std::sync::{Mutex, PoisonError};
use std::thread;

/// Runs `own` here and `other` on a thread of its own, or after `own` if none can be had.
///
/// rayon's pool would make a search wait behind an import's batches.
pub(crate) fn beside<A, B: Send>(own: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    let other = Mutex::new(Some(other));
    let run_other = || {
        let unclaimed = other.lock().unwrap_or_else(PoisonError::into_inner).take();
        unclaimed.map(|other| other())
    };
    thread::scope(|scope| {
        let helper = thread::Builder::new().spawn_scoped(scope, run_other);
        let first = own();
        let joined = || helper.ok()?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        (first, run_other().or_else(joined).expect("one of the two threads ran it"))
    })
}
