//! Standing threads that take a share of a search, in pieces too short to start a thread for.
//!
//! Work is only offered to them. What none has taken up by the time that its owner is free, the owner does, so a busy
//! machine costs the help and little more. rayon's pool would make a search wait behind an import's batches.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// One for a query's words, and one for half of its meaning.
const MOST_HELPERS: usize = 2;
/// The pieces of one search follow each other more closely than a thread can be woken, so a helper watches for the
/// next one this long, though only while it is [engaged](engage).
const HELPERS_PATIENCE: Duration = Duration::from_micros(600);
const OWNERS_PATIENCE: Duration = Duration::from_micros(200);
const POLLS_BETWEEN_YIELDS: usize = 64;

static BOARD: Mutex<Board> = Mutex::new(Board { offers: VecDeque::new(), asleep: 0 });
/// Lets a helper watch the board without holding its lock.
static HAS_OFFERS: AtomicBool = AtomicBool::new(false);
static ENGAGEMENTS: AtomicUsize = AtomicUsize::new(0);
static OFFERED: Condvar = Condvar::new();
static HELPERS: LazyLock<usize> = LazyLock::new(|| {
    let spare_cores = thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
    let start = |_: &usize| thread::Builder::new().name("ibid-helper".into()).spawn(help).is_ok();
    (0..spare_cores.min(MOST_HELPERS)).filter(start).count()
});

type Work<'a> = Box<dyn FnOnce() + Send + 'a>;

struct Board {
    offers: VecDeque<(Work<'static>, Arc<Receipt>)>,
    asleep: usize,
}

struct Receipt {
    is_done: AtomicBool,
    owner: Thread,
}

pub(crate) struct Engagement(());

/// Wakes a helper for the offers that are to come, and keeps it awake between them until the result is dropped.
pub(crate) fn engage() -> Engagement {
    if ENGAGEMENTS.fetch_add(1, Ordering::Relaxed) == 0 && has_helper() {
        OFFERED.notify_one();
    }
    Engagement(())
}

impl Drop for Engagement {
    fn drop(&mut self) {
        ENGAGEMENTS.fetch_sub(1, Ordering::Relaxed);
    }
}

pub(crate) fn has_helper() -> bool {
    *HELPERS > 0
}

/// Runs `own` here, and `other` on a helper or else after `own`. Neither may wait for the other.
pub(crate) fn with_helper<A, B: Send>(own: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    if !has_helper() {
        return (own(), other());
    }
    let mut second = None;
    let receipt = Arc::new(Receipt { is_done: AtomicBool::new(false), owner: thread::current() });
    let work: Work<'_> = Box::new(|| second = Some(catch_unwind(AssertUnwindSafe(other))));
    // SAFETY: the work has run to its end, here or on a helper, before `settle` returns. Nothing unwinds before that.
    offer(unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) }, &receipt);
    let first = catch_unwind(AssertUnwindSafe(own));
    settle(&receipt);
    match (first, second.expect("it was settled")) {
        (Ok(first), Ok(second)) => (first, second),
        (Err(panic), _) | (_, Err(panic)) => resume_unwind(panic),
    }
}

/// Does each of `pieces`, here and on a helper, whichever is free first.
pub(crate) fn share<T>(pieces: impl ExactSizeIterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    if pieces.len() < 2 {
        return pieces.for_each(work);
    }
    let pieces = Mutex::new(pieces);
    let next = || pieces.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || std::iter::from_fn(next).for_each(&work);
    with_helper(drain, drain);
}

fn board() -> MutexGuard<'static, Board> {
    BOARD.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Board {
    fn take(&mut self, place: usize) -> Option<(Work<'static>, Arc<Receipt>)> {
        let offer = self.offers.remove(place);
        HAS_OFFERS.store(!self.offers.is_empty(), Ordering::Relaxed);
        offer
    }
}

fn offer(work: Work<'static>, receipt: &Arc<Receipt>) {
    let mut board = board();
    board.offers.push_back((work, Arc::clone(receipt)));
    let is_any_asleep = board.asleep > 0;
    drop(board);
    HAS_OFFERS.store(true, Ordering::Relaxed);
    if is_any_asleep {
        OFFERED.notify_one();
    }
}

/// Takes the work back and does it, or waits for the helper that has it.
fn settle(receipt: &Arc<Receipt>) {
    let mut board = board();
    let place = board.offers.iter().position(|(_, other)| Arc::ptr_eq(other, receipt));
    let untaken = place.and_then(|place| board.take(place));
    drop(board);
    if let Some((work, _)) = untaken {
        return work();
    }
    let start = Instant::now();
    while !receipt.is_done.load(Ordering::Acquire) {
        if start.elapsed() < OWNERS_PATIENCE { std::hint::spin_loop() } else { thread::park() }
    }
}

fn help() {
    loop {
        let start = Instant::now();
        let expects_more = || ENGAGEMENTS.load(Ordering::Relaxed) > 0 && start.elapsed() < HELPERS_PATIENCE;
        let poll = |_| {
            std::hint::spin_loop();
            HAS_OFFERS.load(Ordering::Relaxed)
        };
        while expects_more() && !(0..POLLS_BETWEEN_YIELDS).any(poll) {
            thread::yield_now();
        }
        let mut board = board();
        if board.offers.is_empty() && !expects_more() {
            board.asleep += 1;
            board = OFFERED.wait(board).unwrap_or_else(PoisonError::into_inner);
            board.asleep -= 1;
        }
        let taken = board.take(0);
        drop(board);
        if let Some((work, receipt)) = taken {
            work();
            receipt.is_done.store(true, Ordering::Release);
            receipt.owner.unpark();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(numbers: &[u64]) -> u64 {
        if numbers.len() < 8 {
            return numbers.iter().sum();
        }
        let (front, back) = numbers.split_at(numbers.len() / 2);
        let (front, back) = with_helper(|| sum(front), || sum(back));
        front + back
    }

    #[test]
    fn nested_work_of_many_owners_is_done_once() {
        thread::scope(|scope| {
            for count in [1000, 2000, 3000, 4000] {
                scope.spawn(move || {
                    let _engaged = (count > 2000).then(engage);
                    let mut numbers = vec![0; count];
                    share(numbers.iter_mut().enumerate(), |(place, number)| *number += place as u64);
                    assert_eq!(sum(&numbers) as usize, count * (count - 1) / 2);
                });
            }
        });
    }

    #[test]
    fn a_panic_reaches_the_owner_after_both_pieces_have_ended() {
        let mut ended = 0;
        let mut end_late = || {
            thread::sleep(Duration::from_millis(5));
            ended += 1;
        };
        assert!(catch_unwind(AssertUnwindSafe(|| with_helper(&mut end_late, || panic!("other")))).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| with_helper(|| panic!("own"), &mut end_late))).is_err());
        assert_eq!(ended, 1 + usize::from(has_helper()));
    }
}
