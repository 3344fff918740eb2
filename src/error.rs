//! The one error type. Each message names the cause and the next step, and no command or flag: see [`advice`].

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use crate::advice;

/// The result of any call into ibid.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file given to ibid cannot be read as what it should be.
    #[error("{file}: {problem}. {advice}")]
    #[non_exhaustive]
    Input {
        /// The file, with its place in an archive if it has one.
        file: String,
        /// What is wrong with it.
        problem: String,
        /// What to do next.
        advice: String,
    },
    /// An argument or setting is not valid.
    #[error("{0}")]
    Invalid(String),
    /// The chat, citation or project does not exist, or cannot be seen from this viewpoint.
    #[error("{0}")]
    NotFound(String),
    /// An embedding model cannot be downloaded, loaded or run.
    #[error("model {model}: {problem}. {advice}")]
    #[non_exhaustive]
    Model {
        /// The model's name or folder.
        model: String,
        /// What is wrong with it.
        problem: String,
        /// What to do next.
        advice: String,
    },
    /// The ledger is damaged. ibid leaves it as it is.
    #[error(
        "the ledger {path} is damaged ({problem}) and was left untouched. \
         {}, or move its whole folder away and import again",
        advice::RESTORE
    )]
    #[non_exhaustive]
    Damaged {
        /// The ledger's file.
        path: PathBuf,
        /// What was found.
        problem: String,
    },
    /// A newer release wrote this store. ibid leaves it as it is.
    #[error("{path} has format {found}, and this ibid reads up to {supported}. Upgrade ibid to open it")]
    #[non_exhaustive]
    NewerFormat {
        /// The ledger's file.
        path: PathBuf,
        /// The store's format version.
        found: u32,
        /// The newest version that this release reads.
        supported: u32,
    },
    /// The operating system refused a read or a write.
    #[error("{path}: {source}. {}", io_advice(source))]
    #[non_exhaustive]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// The database cannot be reached, or cannot serve for now. A write that ends so may or may not have been stored.
    #[error("the database is not available: {problem}. {}", advice::CHECK_DATABASE)]
    #[non_exhaustive]
    Unavailable {
        /// What was found. It never holds the password.
        problem: String,
    },
    /// A [`Cancel`](crate::Cancel) stopped the work.
    #[error("the work was cancelled. What it had stored is kept, and the same call carries on from there")]
    Cancelled,
    /// The ledger or an index failed. What was acknowledged before is safe.
    #[error("{0}")]
    Storage(String),
}

impl Error {
    /// A failure of an embedding model, for use by implementations of [`Embedder`](crate::Embedder).
    pub fn model(model: impl Into<String>, problem: impl ToString, advice: impl Into<String>) -> Self {
        Self::Model { model: model.into(), problem: problem.to_string(), advice: advice.into() }
    }

    /// The message for someone on another machine, who may not learn of this one's files.
    pub fn without_paths(&self) -> String {
        match self {
            Self::Invalid(message) | Self::NotFound(message) => message.clone(),
            Self::Cancelled => self.to_string(),
            Self::Unavailable { .. } => "the database is not available. Try again shortly".into(),
            Self::Input { problem, advice, .. } => format!("a file on the server: {problem}. {advice}"),
            Self::Damaged { .. } => format!("the ledger is damaged, and was left untouched. {}", advice::RESTORE),
            Self::NewerFormat { .. } => "a newer ibid wrote the store. Upgrade the server to open it".into(),
            Self::Io { source, .. } => format!("a file on the server: {}. {}", source.kind(), io_advice(source)),
            // What these quote from other crates may name a file too.
            Self::Model { .. } => format!("the embedding model cannot be used. {}", advice::DIAGNOSE),
            Self::Storage(_) => format!("the ledger or an index failed. {}", advice::DIAGNOSE),
        }
    }

    pub(crate) fn ledger(problem: impl Display) -> Self {
        Self::Storage(format!("the ledger failed: {problem}. Check for free disk space. {}", advice::DIAGNOSE))
    }

    #[cfg(feature = "postgres")]
    pub(crate) fn unavailable(problem: impl Display) -> Self {
        Self::Unavailable { problem: problem.to_string() }
    }

    /// For work that may not wait its turn.
    #[cfg(feature = "postgres")]
    pub(crate) fn database_is_busy() -> Self {
        Self::Io { path: "the database".into(), source: std::io::ErrorKind::WouldBlock.into() }
    }

    #[cfg(any(feature = "http", feature = "postgres"))]
    pub(crate) fn no_thread(cause: impl Display) -> Self {
        Self::Storage(format!("no thread could be started: {cause}. Try again"))
    }

    pub(crate) fn input(file: impl ToString, problem: impl ToString, advice: impl Into<String>) -> Self {
        Self::Input { file: file.to_string(), problem: problem.to_string(), advice: advice.into() }
    }
}

/// A warning for someone on another machine. Its cause, which follows a colon, goes if it may name a file.
#[cfg(feature = "mcp")]
pub(crate) fn drop_paths(warning: &mut String) {
    if let Some((effect, _)) = warning.split_once(": ").filter(|(_, cause)| cause.contains(['/', '\\'])) {
        *warning = format!("{effect}. {}", advice::DIAGNOSE);
    }
}

fn io_advice(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "Free some disk space, and try again",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => "Check who may read and write it",
        _ => "Check the path, and try again",
    }
}

/// Names the path in an I/O error.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.to_owned(), source })
    }
}
