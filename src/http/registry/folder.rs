//! The users, tokens and policy of a home. A user is a folder under `users`.
//!
//! Each token is one file, named by its hash. Creating or revoking one is thus a single atomic step, and a server that
//! looks for the file on every request sees it at once.

use std::any::Any;
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use percent_encoding::percent_decode;

use super::{Life, Registry, no_such_user};
use crate::error::AtPath;
use crate::http::tokens::{HASH_DIGITS, Token, TokenKind};
use crate::ledger::Ledger;
use crate::store::{set_aside_from, user_dir};
use crate::types::Policy;
use crate::util::deletion::Mark;
use crate::util::files::{self, Lock};
use crate::{Error, Result};

/// Work in hand may add a file while the folder is emptied, and Windows removes none that is open.
const ERASE_FOR: Duration = Duration::from_secs(10);
const ERASE_EVERY: Duration = Duration::from_millis(50);

pub struct Home {
    pub path: PathBuf,
    tokens: PathBuf,
}

impl Registry for Home {
    fn life(&self, user: &str) -> Result<Option<Life>> {
        self.dir(user).map(|dir| (dir.is_dir() && !Mark::of(&dir).is_deleted()).then_some(Life(None)))
    }

    /// Everyone who has a folder or a token.
    fn users(&self, offset: u32, limit: u32) -> Result<Vec<String>> {
        let (mut users, grants) = (self.with_folders()?, self.tokens("")?.into_iter().map(|token| token.grant));
        users.extend(grants.filter(|grant| grant.kind == TokenKind::User).map(|grant| grant.user));
        Ok(users.into_iter().filter(|user| !self.is_deleted(user)).skip(offset as usize).take(limit as usize).collect())
    }

    fn create_user(&self, user: &str) -> Result<bool> {
        let changing = self.change()?;
        if self.life(user)?.is_some() { Ok(false) } else { self.create(&changing, user).map(|()| true) }
    }

    fn delete_user(&self, user: &str, close: &dyn Fn()) -> Result<(usize, Vec<PathBuf>)> {
        let (changing, dir) = (self.change()?, self.dir(user)?);
        if !dir.exists() && self.tokens_of(user)?.is_empty() {
            return Err(no_such_user());
        }
        Mark::of(&dir).set_deleted(true)?;
        let folders = set_aside_from(&Ledger::in_folder(&dir));
        close();
        Ok((self.finish_deleting(&changing, user)?, folders))
    }

    fn add_token(&self, hash: &str, token: &Token, creates: bool) -> Result<()> {
        let user = (token.grant.kind == TokenKind::User).then_some(&token.grant.user);
        let changing = user.map(|user| self.dir(user).and_then(|_| self.change())).transpose()?;
        match user.zip(changing.as_ref()) {
            Some((user, changing)) if creates => self.create(changing, user)?,
            Some((user, _)) if self.life(user)?.is_none() => return Err(no_such_user()),
            _ => {}
        }
        let file = self.tokens.join(hash);
        files::replace(&file, &serde_json::to_vec(token).map_err(io::Error::from).at(&file)?)?;
        files::sync_dir(&self.tokens)
    }

    fn token(&self, hash: &str) -> Result<Option<Token>> {
        read(&self.tokens.join(hash))
    }

    fn tokens(&self, start: &str) -> Result<Vec<Token>> {
        self.token_files(start)?.iter().filter_map(|file| read(file).transpose()).collect()
    }

    fn tokens_of(&self, user: &str) -> Result<Vec<Token>> {
        Ok(self.tokens("")?.into_iter().filter(|token| token.grant.belongs_to(user)).collect())
    }

    fn has_tokens(&self) -> Result<bool> {
        Ok(!self.tokens("")?.is_empty())
    }

    fn revoke(&self, id: &str) -> Result<bool> {
        let Some(file) = self.token_files(id)?.pop() else { return Ok(false) };
        files::remove(&file)?;
        // A revoked token must not return after a power cut.
        files::sync_dir(&self.tokens).map(|()| true)
    }

    fn policy(&self) -> Result<Policy> {
        Policy::of(&self.path)
    }

    fn turn_at_policy(&self) -> Result<Box<dyn Any>> {
        Ok(Box::new(Lock::wait(&self.path.join("locks/policy"))?))
    }

    fn set_policy(&self, json: &str) -> Result<()> {
        files::replace(&Policy::path(&self.path), json.as_bytes())?;
        files::sync_dir(&self.path)
    }

    fn why_unready(&self) -> Option<&'static str> {
        if self.policy().is_err() {
            return Some("the organisation's policy cannot be read. Check policy.json in the home");
        }
        let refuses_files = self.path.exists() && files::draft_for(&self.path.join("ready")).is_err();
        refuses_files.then_some("the home cannot be written to. Check its owner, and the disk")
    }
}

impl Home {
    pub fn at(path: PathBuf) -> Self {
        Self { tokens: path.join("tokens"), path }
    }

    pub fn dir(&self, user: &str) -> Result<PathBuf> {
        user_dir(&self.path, user)
    }

    pub fn is_deleted(&self, user: &str) -> bool {
        self.dir(user).is_ok_and(|dir| Mark::of(&dir).is_deleted())
    }

    /// Those who have a folder, even if only because their deletion was interrupted.
    pub fn with_folders(&self) -> Result<BTreeSet<String>> {
        let owner = |entry: &fs::DirEntry| {
            let user = percent_decode(entry.file_name().as_encoded_bytes()).decode_utf8().ok()?.into_owned();
            self.dir(&user).is_ok_and(|dir| dir == entry.path() && dir.is_dir()).then_some(user)
        };
        Ok(entries(&self.path.join("users"))?.iter().filter_map(owner).collect())
    }

    /// Keeps every other process from creating or deleting a user, or giving one a token.
    pub fn change(&self) -> Result<Lock> {
        Lock::wait(&self.path.join("locks/users"))
    }

    /// Does nothing to a user who exists.
    fn create(&self, changing: &Lock, user: &str) -> Result<()> {
        self.finish_deleting(changing, user)?;
        let dir = self.dir(user)?;
        Mark::of(&dir).set_deleted(false)?;
        files::create_private_dir(&dir)?;
        files::sync_dir(files::folder_of(&dir))
    }

    /// Erases what is left of a user who is marked as deleted. Returns how many tokens that was.
    pub fn finish_deleting(&self, _: &Lock, user: &str) -> Result<usize> {
        if !self.is_deleted(user) {
            return Ok(0);
        }
        let (erased, revoked) = (erase(&self.dir(user)?), self.revoke_all_of(user));
        erased.and(revoked)
    }

    /// Returns how many. A file that is damaged opens nothing, and is passed over.
    fn revoke_all_of(&self, user: &str) -> Result<usize> {
        let mut count = 0;
        for file in self.token_files("")? {
            let record = match read(&file) {
                Err(Error::Storage(_)) => None,
                record => record?,
            };
            if record.is_some_and(|record| record.grant.belongs_to(user)) {
                files::remove(&file)?;
                count += 1;
            }
        }
        if count > 0 { files::sync_dir(&self.tokens).map(|()| count) } else { Ok(0) }
    }

    fn token_files(&self, start: &str) -> Result<Vec<PathBuf>> {
        let is_meant = |name: &str| name.len() == HASH_DIGITS && name.starts_with(start);
        let files = entries(&self.tokens)?.into_iter().filter(|file| file.file_name().to_str().is_some_and(is_meant));
        Ok(files.map(|file| file.path()).collect())
    }
}

fn entries(folder: &Path) -> Result<Vec<fs::DirEntry>> {
    match fs::read_dir(folder).and_then(Iterator::collect) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries.at(folder),
    }
}

fn read(file: &Path) -> Result<Option<Token>> {
    match fs::read(file) {
        Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|error| {
            Error::Storage(format!("{} is damaged ({error}). Delete it, and create another token", file.display()))
        }),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).at(file),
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
