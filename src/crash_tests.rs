//! Ends a process in each gap between the ledger and an index, then reopens the store and checks it.

/// Names the failure point at which a child process ends.
const CRASH_AT: &str = "IBID_TEST_CRASH_AT";

pub(crate) fn reached(point: &str) {
    if std::env::var(CRASH_AT).is_ok_and(|chosen| chosen == point) {
        std::process::abort();
    }
}
