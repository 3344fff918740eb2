//! Opens and describes a store.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Store;
use crate::error::{Error, Result};
use crate::index::wanted_model;
use crate::ledger::{FORMAT, Stored, Viewpoint};
use crate::memory::Memories;
use crate::types::{Cite, Message};

/// A whole message with its citation.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cited {
    /// The message.
    #[serde(flatten)]
    pub message: Message,
    /// The citation that was opened, on its own message. On any other, a citation of all of it.
    pub cite: Cite,
    /// Whether a later revision has replaced this text.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub superseded: bool,
}

impl From<Stored> for Cited {
    fn from(stored: Stored) -> Self {
        Self {
            cite: stored.cite(0..stored.message.text.len()),
            superseded: !stored.is_current,
            message: stored.message,
        }
    }
}

/// Consecutive messages of one chat.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Excerpt {
    /// In the chat's order.
    pub messages: Vec<Cited>,
}

/// What a store holds.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Status {
    /// The ledger is in a database. `path` and `bytes` are then those of this machine's cache.
    pub in_database: bool,
    /// The user's folder.
    #[serde(skip_serializing_if = "is_withheld")]
    #[cfg_attr(feature = "schema", schemars(skip))]
    pub path: PathBuf,
    /// The settings file, which need not exist.
    #[serde(skip_serializing_if = "is_withheld")]
    #[cfg_attr(feature = "schema", schemars(skip))]
    pub config: PathBuf,
    /// The version of the store's format.
    pub format: u32,
    /// Chats in all.
    pub chats: u64,
    /// Chats by source.
    pub sources: BTreeMap<String, u64>,
    /// Messages, not counting earlier revisions.
    pub messages: u64,
    /// Chunks of those messages.
    pub chunks: u64,
    /// Chunks that are not embedded yet.
    pub pending: u64,
    /// The model that the vectors come from.
    pub model: Option<String>,
    /// The model that the next embedding will use.
    pub next_model: String,
    /// Bytes on disk.
    pub bytes: u64,
}

fn is_withheld(path: &Path) -> bool {
    path.as_os_str().is_empty()
}

impl Status {
    /// For someone on another machine. A model that is a folder goes by the folder's own name.
    #[must_use]
    pub fn without_paths(self) -> Self {
        let short = |model: String| match Path::new(&model).file_name() {
            Some(name) if Path::new(&model).is_absolute() => name.to_string_lossy().into_owned(),
            _ => model,
        };
        let (model, next_model) = (self.model.map(short), short(self.next_model));
        Self { path: PathBuf::new(), config: PathBuf::new(), model, next_model, ..self }
    }
}

impl Store {
    pub fn show(&self, memories: &Memories<'_>, cite: Cite, around: u32) -> Result<Excerpt> {
        match self.show_message(memories.from, cite, around) {
            Err(absent @ Error::NotFound(_)) => {
                let message = memories.source_of_memory(cite)?.ok_or(absent)?;
                Ok(Excerpt { messages: vec![Cited { message, cite, superseded: false }] })
            }
            shown => shown,
        }
    }

    fn show_message(&self, from: &Viewpoint, cite: Cite, around: u32) -> Result<Excerpt> {
        self.ledger.read(|reader| {
            let centre = reader.cited(from, cite)?;
            let (before, after) =
                (reader.beside(from, &centre, false, around)?, reader.beside(from, &centre, true, around)?);
            let mut messages: Vec<Cited> = before.into_iter().rev().map(Cited::from).collect();
            messages.push(Cited { cite, ..centre.into() });
            messages.extend(after.into_iter().map(Cited::from));
            Ok(Excerpt { messages })
        })
    }

    pub fn show_chat(&self, from: &Viewpoint, chat_id: &str, source: Option<&str>) -> Result<Excerpt> {
        let messages = self.ledger.read(|reader| reader.messages_of(from, reader.find_chat(from, chat_id, source)?))?;
        Ok(Excerpt { messages: messages.into_iter().map(Cited::from).collect() })
    }

    pub fn status(&self) -> Result<Status> {
        let files = walkdir::WalkDir::new(&self.dir).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
        let bytes = files.filter(|file| file.is_file()).map(|file| file.len()).sum();
        self.ledger.read(|reader| {
            let sources: BTreeMap<String, u64> = reader.sources()?.into_iter().collect();
            Ok(Status {
                in_database: self.is_in_a_database(),
                path: self.dir.clone(),
                config: self.config_path(),
                format: FORMAT,
                chats: sources.values().sum(),
                sources,
                messages: reader.message_count()?,
                chunks: reader.chunk_count()?,
                pending: reader.pending()?,
                model: reader.model()?.map(|model| model.name),
                next_model: wanted_model(reader, &self.models)?.name,
                bytes,
            })
        })
    }
}
