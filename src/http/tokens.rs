//! Tokens, and what each may do.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::registry::{Home, Registry, registry_of};
use crate::{Error, Options, Result, advice};

pub(super) const HASH_DIGITS: usize = 64;
const PREFIX: &str = "ibid_";
const ID_DIGITS: usize = 12;

/// Which routes a token opens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TokenKind {
    /// One user's store.
    #[default]
    User,
    /// The store of whichever user a request names, in the header `Ibid-User`.
    Service,
    /// Users, their tokens, the policy and the metrics, and no store.
    Admin,
    /// The metrics alone.
    Metrics,
}

/// How far a token reaches.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Grant {
    /// Which routes it opens.
    #[serde(default)]
    pub kind: TokenKind,
    /// Whose store it opens. Only a user's token has one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub user: String,
    /// The viewpoint that no request may leave.
    pub project: Option<String>,
    /// It may change nothing.
    pub read_only: bool,
}

impl Grant {
    /// All of one user's store, to read and write.
    pub fn new(user: impl Into<String>) -> Self {
        Self { kind: TokenKind::User, user: user.into(), project: None, read_only: false }
    }

    /// A token of a kind that belongs to no user.
    pub fn of_kind(kind: TokenKind) -> Self {
        Self { kind, ..Self::new("") }
    }

    pub(super) fn belongs_to(&self, user: &str) -> bool {
        self.kind == TokenKind::User && self.user == user
    }
}

/// What is kept of a token.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Token {
    /// The start of the hash.
    pub id: String,
    /// What it is for.
    pub name: Option<String>,
    /// When it was made.
    #[schemars(with = "crate::types::Time")]
    pub created: Timestamp,
    /// How far it reaches.
    #[serde(flatten)]
    pub grant: Grant,
}

/// What a server accepts.
pub enum Accepted {
    Stored(Tokens),
    Only { hash: String, grant: Grant },
}

impl Accepted {
    /// With the new token.
    pub fn only(grant: Grant) -> Result<(Self, String)> {
        generate().map(|token| (Self::Only { hash: hash(&token), grant }, token))
    }

    /// Only hashes are compared, so the time that this takes says nothing about a token.
    pub fn grant(&self, token: &str) -> Result<Option<Grant>> {
        match self {
            Self::Stored(_) if token.len() != PREFIX.len() + HASH_DIGITS => Ok(None),
            Self::Stored(tokens) => Ok(tokens.0.token(&hash(token))?.map(|record| record.grant)),
            Self::Only { hash: known, grant } => Ok((*known == hash(token)).then(|| grant.clone())),
        }
    }
}

/// The tokens of one home or database. A running server sees a change at once.
pub struct Tokens(pub(super) Arc<dyn Registry>);

impl Tokens {
    /// Those under `home`. Nothing is created before the first token.
    pub fn under(home: impl Into<PathBuf>) -> Self {
        Self(Arc::new(Home::at(home.into())))
    }

    /// Those of the database that `options` name, or else of their home.
    pub fn of(options: &Options) -> Result<Self> {
        registry_of(options).map(Self)
    }

    /// Returns the token, which is kept nowhere. A user who does not exist, or was deleted, is created.
    pub fn create(&self, grant: Grant, name: Option<String>) -> Result<(String, Token)> {
        match grant.kind {
            TokenKind::User => self.store(grant, name, true),
            _ if !grant.user.is_empty() => Err(Error::Invalid("this kind of token has no user. Name none".into())),
            TokenKind::Admin | TokenKind::Metrics if grant.project.is_some() => {
                Err(Error::Invalid("this kind of token reaches no project. Name none".into()))
            }
            _ => self.store(grant, name, false),
        }
    }

    pub(super) fn store(&self, grant: Grant, name: Option<String>, creates_user: bool) -> Result<(String, Token)> {
        let token = generate()?;
        let hash = hash(&token);
        let record = Token { id: hash[..ID_DIGITS].to_owned(), name, created: Timestamp::now(), grant };
        self.0.add_token(&hash, &record, creates_user).map(|()| (token, record))
    }

    /// Every user's, the oldest first.
    pub fn list(&self) -> Result<Vec<Token>> {
        self.0.tokens("").map(oldest_first)
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> Result<bool> {
        self.0.has_tokens().map(|has_some| !has_some)
    }

    /// Takes an id, or the token itself, and returns the id.
    pub fn revoke(&self, id_or_token: &str) -> Result<String> {
        let id = if id_or_token.len() == ID_DIGITS { id_or_token } else { &hash(id_or_token)[..ID_DIGITS] };
        let unknown = || Error::NotFound(format!("there is no such token. {} for their ids", advice::LIST_TOKENS));
        self.0.revoke(id)?.then(|| id.to_owned()).ok_or_else(unknown)
    }
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokens").finish_non_exhaustive()
    }
}

pub(super) fn oldest_first(mut tokens: Vec<Token>) -> Vec<Token> {
    tokens.sort_by_key(|token| token.created);
    tokens
}

/// 256 random bits, which is why a fast hash without salt is enough.
pub fn generate() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Storage(format!("the system gave no random numbers: {error}. Try again")))?;
    Ok(format!("{PREFIX}{}", hex(&bytes)))
}

pub fn hash(token: &str) -> String {
    hex(&Sha256::digest(token))
}

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
