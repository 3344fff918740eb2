//! The users of one home. A user is a folder under `users`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use percent_encoding::percent_decode;

use super::tokens::{TokenKind, Tokens};
use crate::error::AtPath;
use crate::store::{set_aside_from, user_dir};
use crate::util::deletion::Mark;
use crate::util::files::{self, Lock};
use crate::{Error, Result};

/// Work in hand may add a file while the folder is emptied, and Windows removes none that is open.
const ERASE_FOR: Duration = Duration::from_secs(10);
const ERASE_EVERY: Duration = Duration::from_millis(50);

pub struct Users {
    pub home: PathBuf,
}

/// Keeps every other process from creating or deleting a user, or giving one a token.
pub struct Changing<'a> {
    users: &'a Users,
    _lock: Lock,
}

pub fn no_such_user() -> Error {
    Error::NotFound("there is no such user. An administrator lists and creates them at /admin/users".into())
}

impl Users {
    pub fn under(home: impl Into<PathBuf>) -> Self {
        Self { home: home.into() }
    }

    pub fn dir(&self, user: &str) -> Result<PathBuf> {
        user_dir(&self.home, user)
    }

    pub fn exists(&self, user: &str) -> Result<bool> {
        self.dir(user).map(|dir| dir.is_dir() && !Mark::of(&dir).is_deleted())
    }

    pub fn is_deleted(&self, user: &str) -> bool {
        self.dir(user).is_ok_and(|dir| Mark::of(&dir).is_deleted())
    }

    /// Those who have a folder, even if only because their deletion was interrupted.
    pub fn with_folders(&self) -> Result<BTreeSet<String>> {
        let folder = self.home.join("users");
        let entries = match fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            entries => entries.at(&folder)?,
        };
        let owner = |entry: &fs::DirEntry| {
            let user = percent_decode(entry.file_name().as_encoded_bytes()).decode_utf8().ok()?.into_owned();
            self.dir(&user).is_ok_and(|dir| dir == entry.path() && dir.is_dir()).then_some(user)
        };
        Ok(entries.iter().filter_map(owner).collect())
    }

    /// Everyone who has a folder or a token, by name.
    pub fn all(&self) -> Result<BTreeSet<String>> {
        let (mut users, tokens) = (self.with_folders()?, Tokens::under(&self.home).list()?);
        users.extend(
            tokens.into_iter().filter(|token| token.grant.kind == TokenKind::User).map(|token| token.grant.user),
        );
        users.retain(|user| !self.is_deleted(user));
        Ok(users)
    }

    pub fn change(&self) -> Result<Changing<'_>> {
        Ok(Changing { users: self, _lock: Lock::wait(&self.home.join("locks/users"))? })
    }
}

impl Changing<'_> {
    /// Does nothing to a user who exists. One who was deleted starts with nothing.
    pub fn create(&self, user: &str) -> Result<()> {
        self.finish_deleting(user)?;
        let dir = self.users.dir(user)?;
        Mark::of(&dir).set_deleted(false)?;
        files::create_private_dir(&dir)?;
        files::sync_dir(files::folder_of(&dir))
    }

    /// From here on no process can use the store. Returns the folders outside it that hold an old ledger of theirs.
    pub fn mark_deleted(&self, user: &str) -> Result<Vec<PathBuf>> {
        let dir = self.users.dir(user)?;
        if !dir.exists() && Tokens::under(&self.users.home).of(user)?.is_empty() {
            return Err(no_such_user());
        }
        Mark::of(&dir).set_deleted(true).map(|()| set_aside_from(&dir))
    }

    /// Erases what is left of a user who is marked as deleted. Returns how many tokens that was.
    pub fn finish_deleting(&self, user: &str) -> Result<usize> {
        if !self.users.is_deleted(user) {
            return Ok(0);
        }
        let (erased, revoked) = (erase(&self.users.dir(user)?), Tokens::under(&self.users.home).revoke_all_of(user));
        erased.and(revoked)
    }
}

fn erase(dir: &Path) -> Result<()> {
    let started = Instant::now();
    while dir.exists() {
        match files::remove(dir) {
            Ok(()) => files::sync_dir(files::folder_of(dir))?,
            Err(error) if started.elapsed() > ERASE_FOR => return Err(error),
            Err(_) => std::thread::sleep(ERASE_EVERY),
        }
    }
    Ok(())
}
