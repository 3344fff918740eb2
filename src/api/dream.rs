//! The public methods that learn from past chats.

use crate::dream::Dreamer;
use crate::{Dream, DreamOptions, DreamReport, Ibid, Result};

/// A dream reads the whole store from any viewpoint, and each memory stays in the scope of its chat.
impl Ibid {
    /// Reads the chats that are new or have changed, and brings the memories up to date.
    ///
    /// It can be interrupted, changes nothing when run again, and never overrides what the user wrote.
    pub fn dream(&self, options: &DreamOptions) -> Result<DreamReport> {
        self.dreamer().dream(options, self.store.config()?.llm)
    }

    /// The dreams that changed anything, the latest first.
    pub fn dreams(&self) -> Result<Vec<Dream>> {
        self.dreamer().dreams()
    }

    /// Takes back a dream, by default the latest. Its chats are not read again before a rebuild.
    pub fn undo_dream(&self, id: Option<i64>) -> Result<Dream> {
        self.dreamer().undo_dream(id)
    }

    fn dreamer(&self) -> Dreamer<'_> {
        Dreamer { memories: self.in_sight() }
    }
}
