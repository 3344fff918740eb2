//! Keeps an index's files in step with the ledger, and rebuilds them when they cannot be trusted.

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use crate::advice;
use crate::error::{Error, Result};
use crate::ledger::{Heads, Ledger, Position};
use crate::progress::{Observer, Progress};
use crate::util::{Claim, files, mapped};

/// A search covers this many unindexed changes in memory without troubling the files.
const SHORT_TAIL: i64 = 128;
/// With a longer tail than this, waiting for whoever is writing the files is quicker.
const LONG_TAIL: i64 = 50_000;

/// A file up to this size is checked on every opening, which takes some tens of microseconds.
const ALWAYS_CHECKED_BYTES: u64 = 256 << 10;

/// Whether to compare `file` with its checksum before use: it is small, or was written after `seal`, which commits it.
pub(super) fn needs_checking(file: &Path, seal: &Path) -> bool {
    fs::metadata(file).is_ok_and(|file| file.len() <= ALWAYS_CHECKED_BYTES) || was_written_after(file, seal)
}

pub(super) fn was_written_after(file: &Path, seal: &Path) -> bool {
    let written = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
    written(file).zip(written(seal)).is_none_or(|(file, seal)| file > seal)
}

pub(super) fn damaged(index: &str) -> Error {
    Error::Storage(format!("the {index} index is damaged. {}", advice::REPAIR))
}
/// Finishing takes memory in step with the store, so in a larger one an import leaves it to the first search.
const FINISHED_BY_WRITERS: u32 = 1_250_000;

/// A folder of files that follows one of the ledger's sequences.
pub(crate) trait Derived {
    /// The folder's name, which is also what users are told.
    const NAME: &str;
    type Files;

    fn head(heads: Heads) -> Position;

    /// Fails if any file is missing or cut short, or if one that [`needs_checking`] is altered.
    fn open(dir: &Path) -> Result<(Position, Self::Files)>;

    /// Where the files stand, without opening them.
    fn position(dir: &Path) -> Option<Position>;

    /// Reads every byte, and compares it with its checksum.
    fn is_intact(dir: &Path, files: &Self::Files) -> Result<bool>;

    /// Whether they lack a part that only makes searching faster, which [`finish`](Self::finish) would add.
    fn is_unfinished(files: &Self::Files) -> bool;

    /// Adds that part, if `advance` has not, unless there are over `most_chunks`.
    fn finish(_dir: &Path, _ledger: &Ledger, _most_chunks: u32) -> Result<()> {
        Ok(())
    }

    /// Makes an empty index in an empty folder.
    fn create(dir: &Path, start: Position) -> Result<()>;

    /// Applies what the ledger holds after `from`, committing as it goes. Stops if the epoch changes.
    fn advance(dir: &Path, from: Position, ledger: &Ledger) -> Result<()>;
}

pub(crate) struct Follower<D> {
    pub(super) index: D,
    pub(super) dir: PathBuf,
    pub(super) lock: PathBuf,
    observer: Observer,
    /// The files are one worker's, and may be missing at any time. Only a search, or bulk work, makes them.
    is_cache: bool,
}

impl<D: Derived> Follower<D> {
    pub(super) fn new(index: D, store: &Path, observer: &Observer, is_cache: bool) -> Self {
        let (dir, lock) = (store.join(D::NAME), store.join("locks").join(D::NAME));
        Self { index, dir, lock, observer: observer.clone(), is_cache }
    }

    fn open(&self) -> Result<(Position, D::Files)> {
        let dir = &self.dir;
        catch_unwind(|| D::open(dir)).unwrap_or_else(|_| Err(damaged(D::NAME)))
    }

    /// Brings the files up to date, after any other writer.
    pub fn catch_up(&self, ledger: &Ledger) -> Result<()> {
        self.follow_writer(ledger, FINISHED_BY_WRITERS)
    }

    /// The same in the midst of an import, where finishing would soon have to be done again.
    pub fn keep_up(&self, ledger: &Ledger) -> Result<()> {
        self.follow_writer(ledger, 0)
    }

    fn follow_writer(&self, ledger: &Ledger, most_chunks: u32) -> Result<()> {
        if self.is_cache && self.needs_no_files(ledger.read(|reader| reader.heads())?) {
            return Ok(());
        }
        match Claim::wait(&self.lock).and_then(|lock| self.catch_up_finishing(&lock, ledger, most_chunks)) {
            // The next search builds it again.
            Err(Error::Io { .. } | Error::Storage(_)) if self.is_cache => Ok(()),
            caught_up => caught_up,
        }
    }

    fn needs_no_files(&self, heads: Heads) -> bool {
        self.is_cache && D::head(heads).seq <= SHORT_TAIL
    }

    /// Catches up only if that is due, which spares a single new turn the cost of a commit.
    pub fn keep_near(&self, ledger: &Ledger) -> Result<()> {
        if self.is_cache {
            return Ok(());
        }
        self.files_near(ledger, ledger.read(|reader| reader.heads())?).map(drop)
    }

    fn catch_up_holding(&self, lock: &Claim, ledger: &Ledger) -> Result<()> {
        self.catch_up_finishing(lock, ledger, u32::MAX)
    }

    fn catch_up_finishing(&self, _: &Claim, ledger: &Ledger, most_chunks: u32) -> Result<()> {
        loop {
            let opened = self.open().map(|(position, files)| (position, D::is_unfinished(&files)));
            let head = D::head(ledger.read(|reader| reader.heads())?);
            let (from, is_unfinished) = match opened {
                Ok(usable) if usable.0.behind(head).is_some() => usable,
                unusable => (self.start_again(unusable.is_ok(), head)?, false),
            };
            if from != head || is_unfinished {
                // tantivy cannot commit on Windows while a reader has its `meta.json` open.
                mapped::patiently(|| D::advance(&self.dir, from, ledger))?;
                mapped::patiently(|| D::finish(&self.dir, ledger, most_chunks))?;
                files::restrict_tree(&self.dir)?;
            }
            if D::head(ledger.read(|reader| reader.heads())?).epoch == head.epoch {
                return Ok(());
            }
        }
    }

    fn start_again(&self, stale: bool, head: Position) -> Result<Position> {
        if head.seq > 0 && !self.is_cache {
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
        mapped::discard(&self.dir)?;
        fail_point!("index-removed");
        files::create_private_dir(&self.dir)?;
        D::create(&self.dir, start)?;
        files::restrict_tree(&self.dir)?;
        Ok(start)
    }

    /// What is wrong with the files, if anything. Lagging behind the ledger is no fault.
    pub fn fault(&self, ledger: &Ledger) -> Result<Option<&'static str>> {
        if self.is_cache && !self.dir.exists() {
            return Ok(None);
        }
        let _steady = Claim::wait(&self.lock)?;
        let head = D::head(ledger.read(|reader| reader.heads())?);
        Ok(match self.open() {
            Err(_) if head.seq == 0 => None,
            Err(_) => Some("a file is missing, cut short or altered"),
            Ok((position, _)) if position.behind(head).is_none() => Some("it describes another state of the ledger"),
            Ok((_, files)) => {
                (!D::is_intact(&self.dir, &files).unwrap_or(false)).then_some("a file fails its checksum")
            }
        })
    }

    /// Replaces every file with ones made from the ledger as it is now.
    pub fn rebuild(&self, ledger: &Ledger) -> Result<()> {
        self.rebuild_unless(ledger, |_| false)
    }

    /// Rebuilds, with a notice.
    pub(super) fn replace_damaged(&self, ledger: &Ledger) -> Result<()> {
        let lock = Claim::wait(&self.lock)?;
        self.start_again(false, D::head(ledger.read(|reader| reader.heads())?))?;
        self.catch_up_holding(&lock, ledger)
    }

    /// Rebuilds, without a notice, unless someone already has in this epoch.
    pub(super) fn renew(&self, ledger: &Ledger) -> Result<()> {
        if self.is_cache {
            return self.discard_unless_of(D::head(ledger.read(|reader| reader.heads())?).epoch, |lock| {
                Claim::wait(lock).map(Some)
            });
        }
        self.rebuild_unless(ledger, |head| self.open().is_ok_and(|(position, _)| position.behind(head).is_some()))
    }

    /// Whoever is writing the files ends by checking their epoch.
    pub(super) fn discard_unless_of(&self, epoch: i64, claim: fn(&Path) -> Result<Option<Claim>>) -> Result<()> {
        if self.dir.exists()
            && let Some(_claim) = claim(&self.lock)?
            && D::position(&self.dir).is_none_or(|position| position.epoch != epoch)
        {
            mapped::discard(&self.dir)?;
        }
        Ok(())
    }

    fn rebuild_unless(&self, ledger: &Ledger, is_fresh: impl FnOnce(Position) -> bool) -> Result<()> {
        let lock = Claim::wait(&self.lock)?;
        let head = D::head(ledger.read(|reader| reader.heads())?);
        if !is_fresh(head) {
            self.reset(head)?;
        }
        self.catch_up_holding(&lock, ledger)
    }

    /// The files, mended or caught up first if that is due. A reader does not fail because they cannot be written.
    pub(super) fn files_near(&self, ledger: &Ledger, heads: Heads) -> Result<Option<(Position, D::Files)>> {
        if self.needs_no_files(heads) || !ledger.exists() {
            return Ok(None);
        }
        let opened = self.open().ok();
        let lock = match opened.as_ref().and_then(|(position, _)| position.behind(D::head(heads))) {
            Some(..=SHORT_TAIL) if !opened.as_ref().is_some_and(|(_, files)| D::is_unfinished(files)) => {
                return Ok(opened);
            }
            Some(..=LONG_TAIL) => Claim::if_free(&self.lock),
            _ => Claim::wait(&self.lock).map(Some),
        };
        let caught_up = lock.and_then(|lock| {
            let Some(lock) = lock else { return Ok(None) };
            self.catch_up_holding(&lock, ledger)?;
            self.open().map(Some)
        });
        match caught_up {
            Ok(newer) => {
                let files = newer.or(opened);
                // It may have been this process that held the old ones.
                mapped::clear_discarded(files::folder_of(&self.dir));
                Ok(files)
            }
            Err(error @ (Error::Damaged { .. } | Error::Unavailable { .. })) => Err(error),
            // A caller that may not wait has no time to cover all of the ledger from memory either.
            Err(error) if opened.is_none() && !files::may_wait() => Err(error),
            Err(error) => {
                let notice = format!("The {} index cannot be written, so searching is slower: {error}", D::NAME);
                (self.observer)(Progress::Notice(&notice));
                Ok(opened)
            }
        }
    }
}
