//! The settings that the user writes by hand: `config.toml` and `blocks.toml` in the store's folder.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Store;
use crate::error::{AtPath, Error, Result};
use crate::llm::Llm;
use crate::memory::Blocks;
use crate::util::files;

const CONFIG: &str = "config.toml";
const BLOCKS: &str = Blocks::FILE;

/// Every key is optional. An unknown one is refused, since a mistyped exclusion would otherwise pass unseen.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub sync: SyncConfig,
    /// Without it, no chat leaves the machine.
    pub llm: Option<Llm>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SyncConfig {
    /// Read besides the coding agents' own.
    pub folders: Vec<String>,
    /// Folders whose documents are followed.
    pub documents: Vec<String>,
    /// Names of projects, or paths of working folders.
    pub exclude_projects: Vec<String>,
    /// Also store tool calls and their output.
    pub tools: bool,
}

impl Store {
    pub fn config_path(&self) -> PathBuf {
        self.ledger.place_of(CONFIG)
    }

    /// The settings as they are now. Without a file, the defaults.
    pub fn config(&self) -> Result<Config> {
        self.parsed(CONFIG)
    }

    /// What the two files set, with each key of `config.toml` after its table's name. What is unset is null.
    pub fn file_settings(&self) -> Result<Map<String, Value>> {
        let Config { sync, llm } = self.config()?;
        let llm = llm.as_ref();
        // A key may have been written into the address, or in place of its variable's name.
        let url = llm.map(|llm| if llm.url.contains(['@', '?', '#']) { "(hidden)" } else { &llm.url });
        let is_variable = |name: &str| name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        let key_env = llm.and_then(|llm| llm.key_env.as_deref());
        let settings = [
            ("sync.folders", json!(sync.folders)),
            ("sync.documents", json!(sync.documents)),
            ("sync.exclude_projects", json!(sync.exclude_projects)),
            ("sync.tools", json!(sync.tools)),
            ("llm.url", json!(url)),
            ("llm.model", json!(llm.map(|llm| &llm.model))),
            ("llm.context", json!(llm.map(|llm| llm.context))),
            ("llm.key_env", json!(key_env.map(|name| if is_variable(name) { name } else { "(hidden)" }))),
            ("llm.timeout_seconds", json!(llm.map(|llm| llm.timeout_seconds))),
            ("llm.parallel", json!(llm.map(|llm| llm.parallel))),
            ("blocks", json!(self.parsed::<toml::Table>(BLOCKS)?.get("block"))),
        ];
        Ok(settings.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    pub(super) fn settings_files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let file = |name: &str| Some(self.ledger.file(name).transpose()?.map(|contents| (name.to_owned(), contents)));
        [CONFIG, BLOCKS].into_iter().filter_map(file).collect()
    }

    /// Puts a backup's file in place, and says what it did. It replaces no file and switches on no language model:
    /// then the backup's goes beside the store's own, for the user to take.
    pub(super) fn restore_settings_file(&self, backup: &Path, name: &str, contents: &[u8]) -> Result<Option<String>> {
        if ![CONFIG, BLOCKS].contains(&name) {
            return Ok(None);
        }
        let mut table: toml::Table = toml::from_slice(contents).unwrap_or_default();
        let outcome = match self.ledger.file(name)? {
            Some(own) if own == contents => return Ok(None),
            Some(_) => format!("Kept this store's {name}, which differs from the backup's"),
            None if table.remove("llm").is_some() => {
                self.ledger.put_file(name, table.to_string().as_bytes())?;
                format!("Restored {name} without its [llm] table, which would send chats to a language model")
            }
            None => return self.ledger.put_file(name, contents).map(|()| Some(format!("Restored {name}."))),
        };
        let (path, next) = match self.is_in_a_database() {
            true => (backup.with_file_name(name), ", and load it"),
            false => (self.ledger.place_of(name), ""),
        };
        let beside = path.with_extension(format!("restored-{:08x}.toml", crc32fast::hash(contents)));
        if !beside.exists() {
            files::replace(&beside, contents)?;
        }
        Ok(Some(format!("{outcome}. To use the backup's, rename {} to {name}{next}", beside.display())))
    }

    /// Checks a file of settings, and makes it the store's.
    pub fn load_settings(&self, path: &Path) -> Result<()> {
        let contents = std::fs::read(path).at(path)?;
        let Some(name) = [CONFIG, BLOCKS].into_iter().find(|name| path.ends_with(name)) else {
            let next = format!("Call it {CONFIG} or {BLOCKS}");
            return Err(Error::input(path.display(), "its name does not say what it sets", next));
        };
        if name == CONFIG {
            parse::<Config>(path, &contents)?;
        } else {
            Blocks::parse(path, &contents)?;
        }
        self.ledger.put_file(name, &contents)
    }

    fn parsed<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        parse(&self.ledger.place_of(name), &self.ledger.file(name)?.unwrap_or_default())
    }
}

fn parse<T: DeserializeOwned>(path: &Path, contents: &[u8]) -> Result<T> {
    let text = str::from_utf8(contents)
        .map_err(|_| Error::input(path.display(), "it is not UTF-8 text", "Save it as UTF-8"))?;
    toml::from_str(text).map_err(|error| {
        let line = 1 + text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&b| b == b'\n').count();
        Error::input(path.display(), format!("line {line}: {}", error.message()), "Correct that line")
    })
}

/// A path as written in the settings, where a leading `~` is the user's home folder.
pub(crate) fn expand_home(written: &str) -> PathBuf {
    let path = PathBuf::from(written);
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}
