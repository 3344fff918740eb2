//! What differs between a folder and a database server. Every rule lies above this.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::sql::Session;
use crate::error::Result;

pub(super) type Work<'a> = &'a mut dyn FnMut(&dyn Session) -> Result<()>;

/// Files that travel in a backup, by name.
pub(crate) type Enclosed = Vec<(String, Vec<u8>)>;

/// What only one thread of one process does for a user at a time, over many transactions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Duty {
    Dream,
    /// Reading files, and marking them as read.
    Sync,
    Purge,
    /// Embedding the chunks that are leased under this number.
    Lease(i64),
}

impl Duty {
    pub(super) fn name(self) -> String {
        match self {
            Self::Dream => "dream".into(),
            Self::Sync => "sync".into(),
            Self::Purge => "purge".into(),
            Self::Lease(id) => format!("lease-{id:016x}"),
        }
    }
}

/// A turn at a [`Duty`]. It ends when it is dropped, or when its process does.
pub(crate) struct Turn {
    pub(super) _guard: Box<dyn Any>,
}

pub(crate) struct Restored {
    /// The backup's messages that had been forgotten since.
    pub forgotten: u64,
    pub enclosed: Enclosed,
    /// The folder that holds what was replaced.
    pub aside: Option<PathBuf>,
}

pub(super) trait Engine: Send + Sync {
    /// Whether it was ever written to. In doubt it was, so that the next read says what is wrong.
    fn exists(&self) -> bool;

    /// Fails if the user is known to have been deleted since the ledger was opened. It waits for nothing.
    fn check_user(&self) -> Result<()>;

    /// Tells a user on a server from an earlier one of the same name.
    fn life(&self) -> Option<i64> {
        None
    }

    /// This machine's name, where others share the ledger.
    fn host(&self) -> Option<&'static str> {
        None
    }

    fn read(&self, work: Work<'_>) -> Result<()>;

    /// Runs `work` as the user's only writer, and commits unless it fails.
    fn write(&self, work: Work<'_>) -> Result<()>;

    fn turn(&self, duty: Duty) -> Result<Turn>;

    fn turn_if_free(&self, duty: Duty) -> Result<Option<Turn>>;

    /// One of the user's small files, such as `config.toml`.
    fn file(&self, name: &str) -> Result<Option<Vec<u8>>>;

    /// Where the user finds that file. In a database it has only its name.
    fn place_of(&self, name: &str) -> PathBuf {
        name.into()
    }

    fn put_file(&self, name: &str, contents: &[u8]) -> Result<()>;

    /// Writes one state of the ledger, without deleted bytes, to the empty file `draft`.
    fn copy_to(&self, draft: &Path) -> Result<()>;

    /// Replaces the ledger with `backup`, less what has been forgotten since. `make_aside` gives a new folder for what
    /// is replaced. Nothing changes before the backup has proved sound.
    fn restore(&self, backup: &Path, make_aside: &dyn Fn() -> Result<PathBuf>) -> Result<Restored>;

    /// Clears its files of deleted rows, and notes that. Returns false if a reader prevented it for longer than `wait`.
    fn purge(&self, deletions: i64, wait: Duration) -> Result<bool>;

    /// A restore that was killed may leave its copy of the backup, which may hold forgotten text.
    fn remove_abandoned_draft(&self) -> Result<()> {
        Ok(())
    }

    /// Keeps a copy of the tombstones, for the day that a restore has to replace a file which cannot be read.
    fn copy_tombstones(&self) -> Result<()> {
        Ok(())
    }

    fn tombstone_copy_is_whole(&self) -> Result<bool> {
        Ok(true)
    }
}
