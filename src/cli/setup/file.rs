//! One of a client's settings files: read, edited as text, backed up and replaced whole.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use ibid::{Error, Result};
use serde::Serialize;
use serde_json::Value;

use super::clients::Client;
use super::launch::Launch;
use super::{codex, json};

const BOM: &str = "\u{feff}";

pub struct SettingsFile {
    pub path: PathBuf,
    has_server: bool,
    has_hooks: bool,
    /// `None` if there is no such file.
    text: Option<String>,
}

/// What became of a file.
#[derive(Serialize)]
pub struct Written {
    pub path: String,
    pub changed: bool,
    /// Holds the file as it was before ibid was in it.
    pub backup: Option<String>,
}

/// A file with what is to stand in it. `None` removes it.
pub struct Change<'a> {
    file: &'a SettingsFile,
    text: Option<String>,
}

impl SettingsFile {
    /// The one with the servers first.
    pub fn all_of(client: Client) -> Result<Vec<Self>> {
        let places = client.places()?;
        let mut paths = Vec::from_iter([places.servers.clone()].into_iter().chain(places.hooks.clone()));
        paths.dedup();
        let open = |path: PathBuf| {
            let (has_server, has_hooks) = (path == places.servers, Some(&path) == places.hooks.as_ref());
            Ok(Self { text: read(&path)?, has_server, has_hooks, path })
        };
        paths.into_iter().map(open).collect()
    }

    fn is_toml(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "toml")
    }

    fn body(&self) -> &str {
        self.text.as_deref().unwrap_or_default().trim_start_matches(BOM)
    }

    fn unusable(&self, problem: impl std::fmt::Display) -> Error {
        Error::Invalid(format!("{} cannot be used, as {}. Correct it", self.path.display(), problem.to_string().trim()))
    }

    pub fn value(&self) -> Result<Value> {
        let value = match self.is_toml() {
            true => toml::from_str(self.body()).map_err(|error| format!("it is not TOML: {error}")),
            false => json::value(self.body()),
        };
        value.map_err(|problem| self.unusable(problem))
    }

    /// Each event that runs `ibid hook`, with the program that it names.
    pub fn hooks(&self) -> Result<Vec<(String, String)>> {
        if self.has_hooks { json::hooks(self.body()).map_err(|problem| self.unusable(problem)) } else { Ok(Vec::new()) }
    }

    /// `text` with ibid in it as `launch` says, or with `None` without ibid.
    fn edited(&self, text: &str, launch: Option<&Launch>) -> Result<String> {
        let (bom, text) = text.split_at(if text.starts_with(BOM) { BOM.len() } else { 0 });
        let edited = match self.has_server {
            true if self.is_toml() => codex::with_server(text, launch),
            true => json::with_server(text, launch),
            false => Ok(text.into()),
        };
        let edited = edited.and_then(|text| if self.has_hooks { json::with_hooks(&text, launch) } else { Ok(text) });
        edited.map(|text| format!("{bom}{text}")).map_err(|problem| self.unusable(problem))
    }

    fn is_without_ibid(&self, text: &str) -> bool {
        self.edited(text, None).is_ok_and(|without| without == text)
    }

    fn backup(&self) -> PathBuf {
        self.path.with_added_extension("ibid-backup")
    }

    pub fn connected(&self, launch: &Launch) -> Result<Change<'_>> {
        let text = self.edited(self.text.as_deref().unwrap_or_default(), Some(launch))?;
        Ok(Change { file: self, text: (self.text.is_some() || !text.is_empty()).then_some(text) })
    }

    /// Without ibid, and with whatever else has changed since. If nothing has, it is the backup, byte for byte.
    pub fn disconnected(&self, launch: &Launch) -> Result<Change<'_>> {
        let Some(text) = &self.text else { return Ok(Change { file: self, text: None }) };
        let without = self.edited(text, None)?;
        let original = read(&self.backup()).ok().flatten().filter(|backup| self.is_without_ibid(backup));
        let comes_to_the_same = |original: &str| {
            let there_and_back = self.edited(original, Some(launch)).and_then(|with| self.edited(&with, None));
            there_and_back.is_ok_and(|back| back == without)
        };
        let text = match original {
            _ if without == *text => Some(without),
            Some(original) if comes_to_the_same(&original) => Some(original),
            None if comes_to_the_same("") && !self.path.is_symlink() => None,
            _ => Some(without),
        };
        Ok(Change { file: self, text })
    }
}

impl Change<'_> {
    /// Fails now where [`apply`](Self::apply) would, so that a client's files change all or none.
    pub fn checked(self) -> Result<Self> {
        let is_locked = fs::metadata(&self.file.path).is_ok_and(|file| file.permissions().readonly());
        if is_locked && self.text != self.file.text {
            return Err(self.file.unusable("it is read-only"));
        }
        Ok(self)
    }

    pub fn apply(self) -> Result<Written> {
        let (Self { file, text }, backup) = (&self, self.file.backup());
        let changed = *text != file.text;
        let write = || {
            let Some(text) = text else { return fs::remove_file(&file.path) };
            if let Some(old) = file.text.as_deref().filter(|old| file.is_without_ibid(old) || !backup.exists()) {
                replace(&backup, old)?;
            }
            // Settings are often links into a repository of dotfiles.
            replace(&fs::canonicalize(&file.path).or_else(|_| link_target(&file.path))?, text)?;
            if fs::read(&backup).is_ok_and(|same| same == text.as_bytes()) { fs::remove_file(&backup) } else { Ok(()) }
        };
        if changed {
            write().map_err(|error| refused(&file.path, &error))?;
        }
        let backup = backup.exists().then(|| backup.display().to_string());
        Ok(Written { path: file.path.display().to_string(), changed, backup })
    }
}

/// Where a file that does not exist yet is to be made.
fn link_target(path: &Path) -> io::Result<PathBuf> {
    if path.is_symlink() { Ok(path.with_file_name("").join(path.read_link()?)) } else { std::path::absolute(path) }
}

fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(Error::Invalid(format!("{} is not UTF-8 text. Save it as UTF-8", path.display())))
        }
        Err(error) => Err(refused(path, &error)),
    }
}

fn refused(path: &Path, error: &io::Error) -> Error {
    Error::Invalid(format!("{}: {error}. Check who may read and write it, and the free disk space", path.display()))
}

/// The client sees the old file or the new one, whole. A file keeps its permissions, and a new one is private.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}
