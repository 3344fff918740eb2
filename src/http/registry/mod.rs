//! Who the users are, their tokens and the policy: in the home's folder, or in the database.

#[cfg(feature = "postgres")]
mod database;
mod folder;

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) use self::folder::Home;
use super::tokens::Token;
use crate::types::Policy;
use crate::{Error, Options, Result};

pub(super) fn no_such_user() -> Error {
    Error::NotFound("there is no such user. An administrator lists and creates them at /admin/users".into())
}

/// Its methods block. Each that takes a user's name refuses one that cannot be a user's.
pub(super) trait Registry: Send + Sync {
    /// If the user exists: in a database, what tells them from an earlier one of that name.
    fn life(&self, user: &str) -> Result<Option<Life>>;

    /// Some of the users, by name.
    fn users(&self, offset: u32, limit: u32) -> Result<Vec<String>>;

    /// Returns false if there is such a user already. One who was deleted starts with nothing.
    fn create_user(&self, user: &str) -> Result<bool>;

    /// Calls `close` once no process can use the store. Returns how many tokens went too, and the folders that hold
    /// an old ledger of the user's.
    fn delete_user(&self, user: &str, close: &dyn Fn()) -> Result<(usize, Vec<PathBuf>)>;

    /// Fails if the token's user does not exist, unless it `creates` them.
    fn add_token(&self, hash: &str, token: &Token, creates: bool) -> Result<()>;

    fn token(&self, hash: &str) -> Result<Option<Token>>;

    /// Those whose hashes start so, in any order.
    fn tokens(&self, start: &str) -> Result<Vec<Token>>;

    fn tokens_of(&self, user: &str) -> Result<Vec<Token>>;

    fn has_tokens(&self) -> Result<bool>;

    /// Returns whether there was a token with this id.
    fn revoke(&self, id: &str) -> Result<bool>;

    fn policy(&self) -> Result<Policy>;

    /// Held from reading the policy to writing it.
    fn turn_at_policy(&self) -> Result<Box<dyn Any>>;

    fn set_policy(&self, json: &str) -> Result<()>;

    /// Why requests would fail now, in words that name nothing.
    fn why_unready(&self) -> Option<&'static str>;
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Life(pub Option<i64>);

pub(super) fn registry_of(options: &Options) -> Result<Arc<dyn Registry>> {
    let home = options.home_dir()?;
    #[cfg(feature = "postgres")]
    if let Some(database) = &options.database {
        return Ok(Arc::new(database::InDatabase { server: database.server.clone(), home }));
    }
    Ok(Arc::new(Home::at(home)))
}
