//! Memories: how they are learned, read, ranked, changed and erased, and written to Markdown and back.

mod afterstate;
mod blocks;
mod candidate;
mod changing;
mod correcting;
mod erasing;
mod expiry;
mod exporting;
mod extract;
mod following;
mod hiding;
mod importing;
mod learn;
mod live;
mod loaded;
mod markdown;
mod period;
pub(crate) mod rank;
mod saving;
mod scoring;
mod summary;
mod told;
mod visible;

use std::path::Path;

use jiff::ZonedDateTime;

pub(crate) use self::afterstate::review_afterstate;
pub(crate) use self::blocks::Blocks;
pub(crate) use self::candidate::{Arrival, Candidate, Details};
pub(crate) use self::erasing::{
    erase_unasked_sensitive, erase_untouched_since, is_unasked_sensitive, is_untouched_since,
};
pub use self::exporting::MemoryExport;
pub(crate) use self::extract::{ChatPart, Extractor, Findings, is_users_own};
pub(crate) use self::following::follow_edits;
pub use self::hiding::HiddenWords;
pub(crate) use self::hiding::{Hidden, answered};
pub(crate) use self::learn::{Learner, Neighbour, STEP};
pub(crate) use self::loaded::{Loaded, MemoryCache};
use self::period::{period_of, with_date};
use self::saving::checked;
pub(crate) use self::told::Told;
pub(crate) use self::visible::VisibleMemory;
use crate::advice;
use crate::embed::Models;
use crate::error::{Error, Result};
use crate::judge::Judge;
use crate::ledger::{Ledger, Reader, Viewpoint};
use crate::search::Searcher;
use crate::types::Summary;

/// One user's memories, from one viewpoint and at one moment.
#[derive(Clone)]
pub(crate) struct Memories<'a> {
    pub ledger: &'a Ledger,
    pub models: &'a Models,
    pub judge: &'a dyn Judge,
    pub searcher: Searcher<'a>,
    /// The store's folder, which holds its blocks and its locks.
    pub dir: &'a Path,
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
