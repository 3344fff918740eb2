//! Tokens, and what each may do.
//!
//! Each is one file, named by its hash. Creating or revoking one is thus a single atomic step that needs no lock, and
//! a server that looks for the file on every request sees it at once.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use ibid::jiff::Timestamp;
use ibid::{Error, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const HASH_DIGITS: usize = 64;
const ID_DIGITS: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
pub struct Grant {
    pub user: String,
    /// The viewpoint that no request may leave.
    pub project: Option<String>,
    pub read_only: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The start of the hash.
    pub id: String,
    pub name: Option<String>,
    pub created: Timestamp,
    #[serde(flatten)]
    pub grant: Grant,
}

/// What a server accepts.
pub enum Tokens {
    Stored(Folder),
    Only { hash: String, grant: Grant },
}

impl Tokens {
    pub fn only(token: &str, grant: Grant) -> Self {
        Self::Only { hash: hash(token), grant }
    }

    /// Only hashes are compared, so the time that this takes says nothing about a token.
    pub fn grant(&self, token: &str) -> Result<Option<Grant>> {
        match self {
            Self::Stored(folder) => Ok(read(&folder.0.join(hash(token)))?.map(|record| record.grant)),
            Self::Only { hash: known, grant } => Ok((*known == hash(token)).then(|| grant.clone())),
        }
    }
}

pub struct Folder(PathBuf);

impl Folder {
    pub fn under(home: &Path) -> Self {
        Self(home.join("tokens"))
    }

    /// Returns the token, which is kept nowhere.
    pub fn create(&self, grant: Grant, name: Option<String>) -> Result<(String, Record)> {
        let token = generate()?;
        let hash = hash(&token);
        let record = Record { id: hash[..ID_DIGITS].to_owned(), name, created: Timestamp::now(), grant };
        let write = || {
            let mut builder = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(&self.0)?;
            // A temporary file is its owner's alone.
            let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
            draft.write_all(&serde_json::to_vec(&record)?)?;
            draft.as_file().sync_all()?;
            draft.persist(self.0.join(&hash))?;
            self.sync()
        };
        write().map_err(|error| failed(&self.0, &error))?;
        Ok((token, record))
    }

    /// Every user's, the oldest first.
    pub fn list(&self) -> Result<Vec<Record>> {
        let mut records = self.files()?.iter().filter_map(|file| read(file).transpose()).collect::<Result<Vec<_>>>()?;
        records.sort_by_key(|record| record.created);
        Ok(records)
    }

    /// Takes an id, or the token itself, and returns the id.
    pub fn revoke(&self, id_or_token: &str) -> Result<String> {
        let id = if id_or_token.len() == ID_DIGITS { id_or_token } else { &hash(id_or_token)[..ID_DIGITS] };
        let has_id = |file: &PathBuf| file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(id));
        let file = self.files()?.into_iter().find(has_id);
        let file =
            file.ok_or_else(|| Error::NotFound("there is no such token. `ibid token list` has the ids".into()))?;
        match fs::remove_file(&file).and_then(|()| self.sync()) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(failed(&file, &error)),
            _ => Ok(id.to_owned()),
        }
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        match fs::read_dir(&self.0).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(all) => {
                Ok(all.iter().filter(|file| file.file_name().len() == HASH_DIGITS).map(|file| file.path()).collect())
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(failed(&self.0, &error)),
        }
    }

    /// A revoked token must not return after a power cut.
    fn sync(&self) -> io::Result<()> {
        if cfg!(unix) { fs::File::open(&self.0)?.sync_all() } else { Ok(()) }
    }
}

fn read(file: &Path) -> Result<Option<Record>> {
    match fs::read(file) {
        Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|error| {
            Error::Storage(format!("{} is damaged ({error}). Delete it, and create another token", file.display()))
        }),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(failed(file, &error)),
    }
}

fn failed(path: &Path, error: &io::Error) -> Error {
    Error::Storage(format!("{}: {error}. Check the home, and who may read and write it", path.display()))
}

/// 256 random bits, which is why a fast hash without salt is enough.
pub fn generate() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Storage(format!("the system gave no random numbers: {error}. Try again")))?;
    Ok(format!("ibid_{}", hex(&bytes)))
}

fn hash(token: &str) -> String {
    hex(&Sha256::digest(token))
}

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
