//! Tokens, and what each may do.
//!
//! Each is one file, named by its hash. Creating or revoking one is thus a single atomic step that needs no lock, and
//! a server that looks for the file on every request sees it at once.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::users::Users;
use crate::error::AtPath;
use crate::util::files;
use crate::{Error, Result, advice};

const HASH_DIGITS: usize = 64;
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

    fn belongs_to(&self, user: &str) -> bool {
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
            Self::Stored(tokens) => Ok(read(&tokens.folder.join(hash(token)))?.map(|record| record.grant)),
            Self::Only { hash: known, grant } => Ok((*known == hash(token)).then(|| grant.clone())),
        }
    }
}

/// The tokens of one home. A running server sees a change at once.
#[derive(Debug)]
pub struct Tokens {
    home: PathBuf,
    folder: PathBuf,
}

impl Tokens {
    /// Those under `home`. Nothing is created before the first token.
    pub fn under(home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        Self { folder: home.join("tokens"), home }
    }

    /// Returns the token, which is kept nowhere. A user who does not exist, or was deleted, is created.
    pub fn create(&self, grant: Grant, name: Option<String>) -> Result<(String, Token)> {
        let users = Users::under(&self.home);
        match grant.kind {
            TokenKind::User => {
                users.dir(&grant.user)?;
                let changing = users.change()?;
                changing.create(&grant.user).and_then(|()| self.store(grant, name))
            }
            _ if !grant.user.is_empty() => Err(Error::Invalid("this kind of token has no user. Name none".into())),
            TokenKind::Admin | TokenKind::Metrics if grant.project.is_some() => {
                Err(Error::Invalid("this kind of token reaches no project. Name none".into()))
            }
            _ => self.store(grant, name),
        }
    }

    pub(super) fn store(&self, grant: Grant, name: Option<String>) -> Result<(String, Token)> {
        let token = generate()?;
        let hash = hash(&token);
        let record = Token { id: hash[..ID_DIGITS].to_owned(), name, created: Timestamp::now(), grant };
        let file = self.folder.join(&hash);
        files::create_private_dir(&self.folder)?;
        files::replace(&file, &serde_json::to_vec(&record).map_err(io::Error::from).at(&file)?)?;
        files::sync_dir(&self.folder)?;
        Ok((token, record))
    }

    /// Every user's, the oldest first.
    pub fn list(&self) -> Result<Vec<Token>> {
        let mut records = self.files()?.iter().filter_map(|file| read(file).transpose()).collect::<Result<Vec<_>>>()?;
        records.sort_by_key(|record| record.created);
        Ok(records)
    }

    pub(super) fn of(&self, user: &str) -> Result<Vec<Token>> {
        let mut records = self.list()?;
        records.retain(|record| record.grant.belongs_to(user));
        Ok(records)
    }

    /// Returns how many. A file that is damaged opens nothing, and is passed over.
    pub(super) fn revoke_all_of(&self, user: &str) -> Result<usize> {
        let mut count = 0;
        for file in self.files()? {
            let record = match read(&file) {
                Err(Error::Storage(_)) => None,
                record => record?,
            };
            if record.is_some_and(|record| record.grant.belongs_to(user)) {
                files::remove(&file)?;
                count += 1;
            }
        }
        if count > 0 { files::sync_dir(&self.folder).map(|()| count) } else { Ok(0) }
    }

    /// Takes an id, or the token itself, and returns the id.
    pub fn revoke(&self, id_or_token: &str) -> Result<String> {
        let id = if id_or_token.len() == ID_DIGITS { id_or_token } else { &hash(id_or_token)[..ID_DIGITS] };
        let has_id = |file: &PathBuf| file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(id));
        let file = self.files()?.into_iter().find(has_id);
        let file = file
            .ok_or_else(|| Error::NotFound(format!("there is no such token. {} for their ids", advice::LIST_TOKENS)))?;
        files::remove(&file)?;
        // A revoked token must not return after a power cut.
        files::sync_dir(&self.folder).map(|()| id.to_owned())
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        match fs::read_dir(&self.folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(all) => {
                Ok(all.iter().filter(|file| file.file_name().len() == HASH_DIGITS).map(|file| file.path()).collect())
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error).at(&self.folder),
        }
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

/// 256 random bits, which is why a fast hash without salt is enough.
pub fn generate() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Storage(format!("the system gave no random numbers: {error}. Try again")))?;
    Ok(format!("ibid_{}", hex(&bytes)))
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
