//! The mark that keeps a deleted user's folder from being made again, by any process.
//!
//! It lies under `deleted` in the home, and is named by a hash. Once the user is created anew it stays, with other
//! contents, so that a store which was opened before can tell that it is not the new user's.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::advice;
use crate::error::{Error, Result};

const DELETED: &str = "deleted";

/// The home, if `dir` is a user's folder.
pub(crate) fn home_of(dir: &Path) -> Option<&Path> {
    dir.parent().filter(|users| users.ends_with("users"))?.parent()
}

/// A user's mark, as it was when it was read. One who was never deleted has none.
#[derive(Debug)]
pub(crate) struct Mark {
    path: Option<PathBuf>,
    contents: Option<String>,
}

impl Mark {
    pub fn of(dir: &Path) -> Self {
        let path = home_of(dir).zip(dir.file_name()).map(|(home, name)| {
            let hash: String =
                Sha256::digest(name.as_encoded_bytes()).iter().map(|byte| format!("{byte:02x}")).collect();
            home.join(DELETED).join(hash)
        });
        Self { contents: read(path.as_deref()), path }
    }

    pub fn is_deleted(&self) -> bool {
        self.contents.as_ref().is_some_and(|contents| contents.starts_with(DELETED))
    }

    /// Fails if the user was deleted when the mark was read, or has been since.
    pub fn check(&self) -> Result<()> {
        match read(self.path.as_deref()) {
            now if now == self.contents && !self.is_deleted() => Ok(()),
            now => Err(gone(now.is_some_and(|now| !now.starts_with(DELETED)))),
        }
    }

    #[cfg(feature = "http")]
    pub fn set_deleted(&self, is_deleted: bool) -> Result<()> {
        let Some(path) = self.path.as_ref().filter(|_| is_deleted != self.is_deleted()) else { return Ok(()) };
        let contents = format!("{} {:016x}\n", if is_deleted { DELETED } else { "created" }, fastrand::u64(..));
        super::files::replace(path, contents.as_bytes())?;
        super::files::sync_dir(super::files::folder_of(path))
    }
}

/// The error for a store whose user has been deleted.
pub(crate) fn gone(is_made_anew: bool) -> Error {
    Error::NotFound(match is_made_anew {
        true => "this user was deleted, and then created anew. Open the store again".into(),
        false => format!("an administrator has deleted this user. {}", advice::CREATE_USER),
    })
}

fn read(path: Option<&Path>) -> Option<String> {
    fs::read_to_string(path?).ok()
}

/// Has `create` make the folder at `path`, unless that is a deleted user's or lies in one.
pub(super) fn unless_deleted(path: &Path, create: impl FnOnce() -> Result<()>) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let deleted = || path.ancestors().map(|dir| (dir, Mark::of(dir))).find(|(_, mark)| mark.is_deleted());
    let created = deleted().map_or_else(create, |(_, mark)| mark.check());
    // The whole deletion may have come between the look and the making.
    let Some((dir, mark)) = deleted() else { return created };
    path.ancestors().take_while(|made| made.starts_with(dir)).for_each(|made| _ = fs::remove_dir(made));
    mark.check()
}
