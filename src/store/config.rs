//! The user's settings: `config.toml` in the store's folder.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use serde::Deserialize;

use super::Store;
use crate::error::{Error, Result};
use crate::llm::Llm;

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
    /// Names of projects, or paths of working folders.
    pub exclude_projects: Vec<String>,
    /// Also store tool calls and their output.
    pub tools: bool,
}

impl Store {
    pub fn config_path(&self) -> PathBuf {
        self.dir.join("config.toml")
    }

    /// The settings as they are now. Without a file, the defaults.
    pub fn config(&self) -> Result<Config> {
        let path = self.config_path();
        let text = match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Config::default()),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                return Err(Error::input(path.display(), "it is not UTF-8 text", "Save it as UTF-8"));
            }
            Err(source) => return Err(Error::Io { path, source }),
        };
        toml::from_str(&text).map_err(|error| {
            let line = 1 + text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&b| b == b'\n').count();
            Error::input(path.display(), format!("line {line}: {}", error.message()), "Correct that line")
        })
    }
}

/// A path as written in the settings, where a leading `~` is the user's home folder.
pub(crate) fn expand_home(written: &str) -> PathBuf {
    let path = PathBuf::from(written);
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}
