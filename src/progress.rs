//! What ibid tells its caller while it works.

use std::sync::Arc;

/// A step of long work, or something that the user should hear.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// A model's file is being downloaded.
    #[non_exhaustive]
    Download {
        /// The model and its file.
        file: &'a str,
        /// Bytes so far.
        done: u64,
        /// Bytes in all, if known.
        total: Option<u64>,
    },
    /// Messages are being stored.
    #[non_exhaustive]
    Import {
        /// Messages read so far.
        messages: u64,
    },
    /// Chunks are being embedded.
    #[non_exhaustive]
    Embed {
        /// Chunks so far.
        done: u64,
        /// Chunks in all.
        total: u64,
    },
    /// Chats are being read for memories.
    #[non_exhaustive]
    Dream {
        /// Chats so far.
        done: u64,
        /// Chats in all.
        total: u64,
    },
    /// A sentence for the user, such as that an index was rebuilt.
    Notice(&'a str),
}

pub(crate) type Observer = Arc<dyn Fn(Progress<'_>) + Send + Sync>;
