//! From a name to a description of the model: where its files are, and how it is used.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Purpose, folder, onnx};
use crate::{Error, Result};

/// Begins the name of a model that fastembed runs.
pub(super) const FASTEMBED: &str = "fastembed:";

#[derive(Debug, Clone)]
pub(super) struct Model {
    /// The canonical name.
    pub name: String,
    pub origin: Origin,
    /// The safetensors or ONNX file, within the model's folder.
    pub weights: String,
    pub usage: Usage,
}

#[derive(Debug, Clone)]
pub(super) enum Origin {
    Hub(Remote),
    Folder(PathBuf),
}

/// Files of a repository on a model hub.
#[derive(Debug, Clone, Deserialize)]
pub(super) struct Remote {
    pub repository: String,
    pub revision: String,
    pub files: Vec<RemoteFile>,
}

/// The registry pins a file's size and checksum. fastembed's catalogue gives neither.
#[derive(Debug, Clone, Deserialize)]
pub(super) struct RemoteFile {
    pub path: String,
    pub size: Option<u64>,
    pub sha256: Option<String>,
}

/// How a model was trained to be used.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Usage {
    pub pooling: Pooling,
    pub max_tokens: usize,
    pub query_prefix: String,
    pub passage_prefix: String,
    /// What all its vectors share. Taking it away gives unrelated texts a cosine of about 0.
    pub centre: Vec<f32>,
}

/// How the vectors of a text's tokens become one.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Pooling {
    Mean,
    Cls,
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            pooling: Pooling::Mean,
            max_tokens: 512,
            query_prefix: String::new(),
            passage_prefix: String::new(),
            centre: Vec::new(),
        }
    }
}

impl Usage {
    pub fn prefixed<'t>(&self, text: &'t str, purpose: Purpose) -> Cow<'t, str> {
        let prefix = match purpose {
            Purpose::Query => &self.query_prefix,
            Purpose::Passage => &self.passage_prefix,
        };
        if prefix.is_empty() { text.into() } else { format!("{prefix}{text}").into() }
    }
}

/// A model of `models/registry.toml`.
#[derive(Deserialize)]
pub(super) struct Entry {
    pub name: String,
    #[serde(flatten)]
    pub remote: Remote,
    pub weights: String,
    pub usage: Usage,
}

pub(super) static REGISTRY: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Registry {
        model: Vec<Entry>,
    }
    toml::from_str::<Registry>(include_str!("../../models/registry.toml")).expect("the registry is valid").model
});

impl Entry {
    /// Finds a model by its name, with or without the publisher, in any case.
    fn find(name: &str) -> Option<&'static Self> {
        REGISTRY
            .iter()
            .find(|entry| name.eq_ignore_ascii_case(&entry.name) || name.eq_ignore_ascii_case(&entry.short_name()))
    }

    fn short_name(&self) -> String {
        let engine = if self.name.starts_with(FASTEMBED) { FASTEMBED } else { "" };
        format!("{engine}{}", self.name.rsplit('/').next().unwrap_or_default())
    }
}

impl Model {
    /// Needs no network. A known name wins over a folder of that name, which `./` still reaches.
    pub fn resolve(name: &str) -> Result<Self> {
        if let Some(Entry { name, remote, weights, usage }) = Entry::find(name) {
            let origin = Origin::Hub(remote.clone());
            return Ok(Self { name: name.clone(), origin, weights: weights.clone(), usage: usage.clone() });
        }
        if let Some(name) = name.strip_prefix(FASTEMBED) {
            return onnx::from_catalogue(name);
        }
        if Path::new(name).is_dir() {
            return folder::describe(Path::new(name));
        }
        let known: Vec<_> =
            REGISTRY.iter().map(Entry::short_name).filter(|name| !name.starts_with(FASTEMBED)).collect();
        Err(Error::Invalid(format!(
            "{name:?} is neither a known model nor a folder. Choose {}, a folder that holds a model, or {FASTEMBED}NAME",
            known.join(", ")
        )))
    }

    pub fn is_onnx(&self) -> bool {
        self.weights.ends_with(".onnx")
    }

    /// The error for files that are there, but cannot be used.
    pub fn unusable(&self, problem: impl ToString) -> Error {
        let advice = match self.origin {
            Origin::Hub(_) => crate::advice::DIAGNOSE,
            Origin::Folder(_) => folder::ADVICE,
        };
        Error::model(&self.name, problem, advice)
    }
}
