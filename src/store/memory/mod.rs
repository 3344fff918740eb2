//! Memory's side of the store: saving, learning, changing, finding and recalling.

mod afterstate;
mod bearing;
mod candidate;
mod changing;
mod exporting;
mod finding;
mod gist;
mod importing;
mod learn;
mod live;
mod muting;
mod recalling;
mod replies;
mod saving;
mod settings;
mod shelf;

use jiff::ZonedDateTime;
use serde::Serialize;

pub(super) use self::afterstate::review_afterstate;
pub(super) use self::candidate::{Candidate, Warrant};
pub(crate) use self::changing::unmute;
pub use self::exporting::MemoryExport;
pub(super) use self::finding::MemoryIndex;
pub(super) use self::learn::Learner;
pub(super) use self::live::is_users_own;
pub use self::settings::Settings;
pub(super) use self::shelf::LastShelf;
use super::Store;
use crate::error::{Error, Result};
use crate::ledger::{Reader, Viewpoint};
use crate::memory::{self, Seen, Summary};

/// From where, and when, memory is read or written.
pub(crate) struct Lens<'a> {
    pub from: &'a Viewpoint,
    pub now: ZonedDateTime,
}

impl Lens<'_> {
    pub fn project(&self) -> Option<&str> {
        match self.from {
            Viewpoint::Project(project) => Some(project),
            _ => None,
        }
    }
}

/// One thing that happened to a memory.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "serve", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MemoryChange {
    /// `added`, `joined` (a repeat gave it more evidence), `updated`, `superseded`, `muted`, `withdrawn` or `refused`.
    pub action: &'static str,
    /// The memory. Empty if nothing was saved.
    pub id: String,
    /// Its statement.
    pub text: String,
    /// Why, or what to do next.
    pub reason: String,
    /// The words that caused the change.
    pub quotes: Vec<String>,
}

impl Store {
    /// The memories in sight, the highest priority first.
    pub fn memories(&self, lens: &Lens<'_>) -> Result<Vec<Seen>> {
        self.ledger.read(|reader| seen(reader, lens))
    }
}

fn seen(reader: &Reader<'_>, lens: &Lens<'_>) -> Result<Vec<Seen>> {
    memory::seen(reader, lens.from, &lens.now, Settings::read(reader)?.priority)
}

/// What is known, with its prose if that is up to date.
pub(crate) fn summary(reader: &Reader<'_>, lens: &Lens<'_>) -> Result<Summary> {
    let memories = seen(reader, lens)?.into_iter().map(|seen| seen.memory);
    let summary = Summary::new(memories.filter(|memory| memory.project.as_deref() == lens.project()));
    Ok(Summary { prose: reader.prose_of(&summary)?.unwrap_or_default(), ..summary })
}

pub(crate) fn find(reader: &Reader<'_>, lens: &Lens<'_>, id: &str) -> Result<Seen> {
    let found = seen(reader, lens)?.into_iter().find(|seen| seen.memory.id == id.trim_matches(['[', ']']));
    found.ok_or_else(|| {
        Error::NotFound(format!(
            "no memory has the id {id:?}. `ibid memory list --all` lists them, and `--in` those of a project"
        ))
    })
}
