//! The public methods that learn from past chats.

use crate::dream::Dreamer;
use crate::{Dream, DreamOptions, DreamReport, Ibid, Result};

/// Each memory stays in the scope of its chat. Reports and the log hold only what the viewpoint sees, and a language
/// model is sent only that. The built-in dreamer reads every new chat, from any viewpoint.
impl Ibid {
    /// Reads the chats that are new or have changed, and brings the memories up to date.
    ///
    /// It can be interrupted, changes nothing when run again, and never overrides what the user wrote.
    pub fn dream(&self, options: &DreamOptions) -> Result<DreamReport> {
        let report = self.dreamer().dream(options, self.store.config()?.llm)?;
        if report.chats > 0 {
            self.store.apply_retention_or_say_so();
        }
        Ok(report)
    }

    /// How many memories a [rebuild](DreamOptions::rebuild) would withdraw before it reads the chats again.
    pub fn preview_rebuild(&self) -> Result<u64> {
        self.dreamer().preview_rebuild()
    }

    /// The dreams that changed anything in sight, the latest first.
    pub fn dreams(&self) -> Result<Vec<Dream>> {
        self.dreamer().dreams()
    }

    /// Takes back a dream, by default the latest, and returns the changes that it took back. Its chats are not read
    /// again before a rebuild.
    ///
    /// [`within`](Ibid::within) a project it touches only what was said there, and from outside no closed project.
    pub fn undo_dream(&self, id: Option<i64>) -> Result<Dream> {
        self.dreamer().undo_dream(id)
    }

    fn dreamer(&self) -> Dreamer<'_> {
        Dreamer { memories: self.in_sight() }
    }
}
