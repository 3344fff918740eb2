//! Memories: how they are learned, read, ranked, changed and erased, and written to Markdown and back.

mod afterstate;
mod candidate;
mod changing;
mod erasing;
mod exporting;
mod importing;
mod learn;
mod live;
mod loaded;
mod markdown;
mod period;
mod rank;
mod saving;
mod summary;
mod visible;

use jiff::ZonedDateTime;

pub(crate) use self::afterstate::review_afterstate;
pub(crate) use self::candidate::{Arrival, Candidate};
pub(crate) use self::changing::unmute;
pub(crate) use self::erasing::{erase_unasked_sensitive, erase_untouched_since};
pub use self::exporting::MemoryExport;
pub(crate) use self::learn::Learner;
pub(crate) use self::live::is_users_own;
pub(crate) use self::loaded::MemoryCache;
use self::period::{period_of, with_date};
pub(crate) use self::rank::Asked;
use self::saving::checked;
pub(crate) use self::visible::VisibleMemory;
use crate::advice;
use crate::embed::Models;
use crate::error::{Error, Result};
use crate::ledger::{Ledger, Reader, Viewpoint};
use crate::types::Summary;

/// One user's memories, from one viewpoint and at one moment.
#[derive(Clone)]
pub(crate) struct Memories<'a> {
    pub ledger: &'a Ledger,
    pub models: &'a Models,
    pub cache: &'a MemoryCache,
    pub from: &'a Viewpoint,
    pub now: ZonedDateTime,
}

impl Memories<'_> {
    pub fn project(&self) -> Option<&str> {
        match self.from {
            Viewpoint::Project(project) => Some(project),
            _ => None,
        }
    }

    /// Those in sight, the highest priority first.
    pub fn all(&self) -> Result<Vec<VisibleMemory>> {
        self.ledger.read(|reader| self.visible(reader))
    }

    /// What is known, with its prose if that is up to date.
    pub fn summary(&self, reader: &Reader<'_>) -> Result<Summary> {
        let memories = self.visible(reader)?.into_iter().map(|one| one.memory);
        let summary = Summary::new(memories.filter(|memory| memory.project.as_deref() == self.project()));
        Ok(Summary { prose: reader.prose_of(&summary)?.unwrap_or_default(), ..summary })
    }

    pub fn find(&self, reader: &Reader<'_>, id: &str) -> Result<VisibleMemory> {
        let found = self.visible(reader)?.into_iter().find(|one| one.memory.id == id.trim_matches(['[', ']']));
        found.ok_or_else(|| Error::NotFound(format!("no memory has the id {id:?}. {}", advice::LIST_MEMORIES)))
    }
}
