//! The users, tokens and policy of a database.

use std::any::Any;
use std::path::PathBuf;

use super::{Life, Registry, no_such_user};
use crate::http::tokens::{Token, TokenKind};
use crate::ledger::{Ledger, Postgres};
use crate::store::{cached_dir, set_aside_from, user_dir};
use crate::types::Policy;
use crate::util::files;
use crate::{Error, Result};

pub(super) struct InDatabase {
    pub server: Postgres,
    pub home: PathBuf,
}

impl InDatabase {
    fn checked<'u>(&self, user: &'u str) -> Result<&'u str> {
        user_dir(&self.home, user).map(|_| user)
    }
}

fn parsed(records: impl IntoIterator<Item = String>) -> Result<Vec<Token>> {
    let damaged = |error| Error::Storage(format!("a row of ibid.tokens is damaged ({error}). Delete it"));
    records.into_iter().map(|record| serde_json::from_str(&record).map_err(damaged)).collect()
}

impl Registry for InDatabase {
    fn life(&self, user: &str) -> Result<Option<Life>> {
        Ok(self.server.life(self.checked(user)?)?.map(|life| Life(Some(life))))
    }

    fn users(&self, offset: u32, limit: u32) -> Result<Vec<String>> {
        self.server.users(offset, limit)
    }

    fn create_user(&self, user: &str) -> Result<bool> {
        self.server.create_user(self.checked(user)?)
    }

    fn delete_user(&self, user: &str, close: &dyn Fn()) -> Result<(usize, Vec<PathBuf>)> {
        let ledger = Ledger::on_server(&self.server, self.checked(user)?);
        let folders = ledger.map(|ledger| set_aside_from(&ledger)).unwrap_or_default();
        let tokens = self.server.delete_user(user)?.ok_or_else(no_such_user)?;
        close();
        // The next sweep tries again, as every other worker's does.
        let _ = files::remove(&cached_dir(&self.home, user));
        Ok((tokens, folders))
    }

    fn add_token(&self, hash: &str, token: &Token, creates: bool) -> Result<()> {
        let user = (token.grant.kind == TokenKind::User).then(|| self.checked(&token.grant.user)).transpose()?;
        let record = serde_json::to_string(token).map_err(Error::ledger)?;
        self.server.add_token(hash, user, &record, creates)?.then_some(()).ok_or_else(no_such_user)
    }

    fn token(&self, hash: &str) -> Result<Option<Token>> {
        Ok(parsed(self.server.token(hash)?)?.pop())
    }

    fn tokens(&self, start: &str) -> Result<Vec<Token>> {
        parsed(self.server.tokens(start)?)
    }

    fn tokens_of(&self, user: &str) -> Result<Vec<Token>> {
        parsed(self.server.tokens_of(self.checked(user)?)?)
    }

    fn has_tokens(&self) -> Result<bool> {
        self.server.has_tokens()
    }

    fn revoke(&self, id: &str) -> Result<bool> {
        self.server.revoke(id)
    }

    fn policy(&self) -> Result<Policy> {
        self.server.policy()
    }

    fn turn_at_policy(&self) -> Result<Box<dyn Any>> {
        Ok(Box::new(self.server.turn_at_policy()?))
    }

    fn set_policy(&self, json: &str) -> Result<()> {
        self.server.set_policy(json)
    }

    /// A cache that cannot be written only makes it slow.
    fn why_unready(&self) -> Option<&'static str> {
        self.policy().err().map(|error| match error {
            Error::NewerFormat { .. } => "a newer ibid has migrated the database. Upgrade this server",
            Error::Input { .. } => "the organisation's policy cannot be read. Check the table ibid.deployment",
            _ => "the database is not available. Try again shortly",
        })
    }
}
