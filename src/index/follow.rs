//! Keeps an index's files in step with the ledger, and rebuilds them when they cannot be trusted.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files::{self, Lock};
use crate::ledger::{Heads, Ledger, Position};
use crate::progress::{Observer, Progress};

/// A search covers this many unindexed changes in memory without troubling the files.
const SHORT_TAIL: i64 = 128;
/// With a longer tail than this, waiting for whoever is writing the files is quicker.
const LONG_TAIL: i64 = 50_000;

/// A folder of files that follows one of the ledger's sequences.
pub(crate) trait Derived {
    /// The folder's name, which is also what users are told.
    const NAME: &str;
    type Files;

    fn head(heads: Heads) -> Position;

    /// Fails if any file is missing or cut short.
    fn open(dir: &Path) -> Result<(Position, Self::Files)>;

    /// Makes an empty index in an empty folder.
    fn create(dir: &Path, start: Position) -> Result<()>;

    /// Applies what the ledger holds after `from`, committing as it goes. Stops if the epoch changes.
    fn advance(dir: &Path, from: Position, ledger: &Ledger) -> Result<()>;
}

pub(crate) struct Follower<D> {
    pub(super) index: D,
    dir: PathBuf,
    lock: PathBuf,
    observer: Observer,
}

impl<D: Derived> Follower<D> {
    pub(super) fn new(index: D, store: &Path, observer: &Observer) -> Self {
        Self { index, dir: store.join(D::NAME), lock: store.join("locks").join(D::NAME), observer: observer.clone() }
    }

    /// Brings the files up to date, after any other writer.
    pub fn catch_up(&self, ledger: &Ledger) -> Result<()> {
        self.catch_up_holding(&Lock::wait(&self.lock)?, ledger)
    }

    /// Catches up only if that is due, which spares a single new turn the cost of a commit.
    pub fn keep_near(&self, ledger: &Ledger) -> Result<()> {
        self.files_near(ledger, ledger.read(|reader| reader.heads())?).map(drop)
    }

    fn catch_up_holding(&self, _: &Lock, ledger: &Ledger) -> Result<()> {
        loop {
            let opened = D::open(&self.dir).map(|(position, _)| position);
            let head = D::head(ledger.read(|reader| reader.heads())?);
            let from = match opened {
                Ok(position) if position.behind(head).is_some() => position,
                unusable => self.start_again(unusable.is_ok(), head)?,
            };
            if from != head {
                D::advance(&self.dir, from, ledger)?;
                files::restrict_files(&self.dir)?;
            }
            if D::head(ledger.read(|reader| reader.heads())?).epoch == head.epoch {
                return Ok(());
            }
        }
    }

    fn start_again(&self, stale: bool, head: Position) -> Result<Position> {
        if head.seq > 0 {
            let state = if stale { "out of date" } else { "missing or damaged" };
            (self.observer)(Progress::Notice(&format!(
                "The {} index is {state}. Rebuilding it from the ledger.",
                D::NAME
            )));
        }
        self.reset(head)
    }

    fn reset(&self, head: Position) -> Result<Position> {
        let start = Position { epoch: head.epoch, seq: 0 };
        files::remove(&self.dir)?;
        files::create_private_dir(&self.dir)?;
        D::create(&self.dir, start)?;
        files::restrict_files(&self.dir)?;
        Ok(start)
    }

    /// Replaces every file with ones made from the ledger as it is now.
    pub fn rebuild(&self, ledger: &Ledger) -> Result<()> {
        let lock = Lock::wait(&self.lock)?;
        self.reset(D::head(ledger.read(|reader| reader.heads())?))?;
        self.catch_up_holding(&lock, ledger)
    }

    /// The files, mended or caught up first if that is due. A reader does not fail because they cannot be written.
    pub(super) fn files_near(&self, ledger: &Ledger, heads: Heads) -> Result<Option<(Position, D::Files)>> {
        if !ledger.exists() {
            return Ok(None);
        }
        let opened = D::open(&self.dir).ok();
        let lock = match opened.as_ref().and_then(|(position, _)| position.behind(D::head(heads))) {
            Some(..=SHORT_TAIL) => return Ok(opened),
            Some(..=LONG_TAIL) => Lock::if_free(&self.lock),
            _ => Lock::wait(&self.lock).map(Some),
        };
        let caught_up = lock.and_then(|lock| {
            let Some(lock) = lock else { return Ok(None) };
            self.catch_up_holding(&lock, ledger)?;
            D::open(&self.dir).map(Some)
        });
        match caught_up {
            Ok(newer) => Ok(newer.or(opened)),
            Err(error @ Error::Damaged { .. }) => Err(error),
            Err(error) => {
                let notice = format!("The {} index cannot be written, so searching is slower: {error}", D::NAME);
                (self.observer)(Progress::Notice(&notice));
                Ok(opened)
            }
        }
    }
}
