//! A local memory for AI assistants. ibid stores past chats, finds what was said by its words or its meaning, and
//! returns it verbatim, with a citation that opens.
//!
//! ```
//! use ibid::{Ibid, Message, Role};
//!
//! # let home = tempfile::tempdir()?;
//! let ibid = Ibid::open(home.path())?;
//! ibid.add([
//!     Message::new("garden", "1", Role::User, "My tomato leaves are turning yellow."),
//!     Message::new("travel", "1", Role::User, "Book me the night train to Vienna."),
//! ])?;
//! let hit = &ibid.search("sick vegetable plants")?.hits[0];
//! assert_eq!(hit.message.text, "My tomato leaves are turning yellow.");
//! assert_eq!(ibid.show(hit.cite, 0)?.messages[0].message.chat_id, "garden");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

/// Marks a place where a test may end the process, to show that the store survives it.
macro_rules! fail_point {
    ($name:literal) => {
        #[cfg(test)]
        crate::crash_tests::reached($name);
    };
}

mod beside;
mod chat;
#[cfg(test)]
mod crash_tests;
mod dream;
mod dreaming;
mod embed;
mod error;
mod files;
mod import;
mod index;
mod ledger;
mod memory;
mod options;
mod privacy;
mod progress;
mod recall;
mod remembering;
mod search;
mod secrets;
mod store;
mod syncing;
mod text;
mod top;

use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The date and time types in this API.
pub use jiff;
use jiff::{Timestamp, ZonedDateTime};

pub use crate::chat::{
    Branch, Chat, ChatMode, Cite, Evidence, Kind, Memory, MemoryStatus, MemoryVersion, Message, Note, Pin, Project,
    ProjectMode, Role,
};
pub use crate::dream::llm::{Llm, LlmReport, LlmRequest};
pub use crate::embed::{Embedder, Purpose, load_embedder};
pub use crate::error::{Error, Result};
use crate::ledger::Viewpoint;
pub use crate::ledger::{Exposure, Forget};
pub use crate::memory::{Section, Summary, Topic};
pub use crate::options::Options;
pub use crate::progress::Progress;
pub use crate::recall::{Pack, Recall, quote};
pub use crate::search::{Answer, By, Filter, Hit, Mode, Query, Results, Signal, Understood};
pub use crate::store::{
    Cited, Diagnosis, Dream, DreamOptions, DreamReport, EmbedReport, Excerpt, Finding, ForgetReport, ImportOptions,
    ImportReport, MemoryChange, MemoryExport, RestoreReport, ScrubReport, Settings, Status, SyncFolder, SyncOptions,
    SyncReport, WatchEvent,
};
use crate::store::{Input, Lens, Store};

/// One user's store. Clones share it, and any number of threads and processes may use it at once.
#[derive(Clone)]
pub struct Ibid {
    store: Arc<Store>,
    viewpoint: Viewpoint,
    clock: Option<ZonedDateTime>,
}

impl Ibid {
    /// Opens the default user's store under `home`. Nothing is created before the first write.
    pub fn open(home: impl Into<PathBuf>) -> Result<Self> {
        Self::options().home(home).open()
    }

    /// Opens a store for another user, with another model, or with progress reports.
    pub fn options() -> Options {
        Options::default()
    }

    /// The same store, seen from inside a project. What is imported or added without a project goes there.
    ///
    /// An open project reads itself first, then all that is visible outside. A closed one reads only itself.
    #[must_use]
    pub fn within(&self, project: impl Into<String>) -> Self {
        Self { viewpoint: Viewpoint::Project(project.into()), ..self.clone() }
    }

    /// The same store, with the clock and time zone that dates and plans are read against. It hides nothing.
    #[must_use]
    pub fn at(&self, now: ZonedDateTime) -> Self {
        Self { clock: Some(now), ..self.clone() }
    }

    /// The time that dates and plans are read against: the one given to [`at`](Self::at), or else the system's.
    pub fn now(&self) -> ZonedDateTime {
        self.clock.clone().unwrap_or_else(ZonedDateTime::now)
    }

    fn lens(&self) -> Lens<'_> {
        Lens { from: &self.viewpoint, now: self.now() }
    }

    /// Imports a file, a zip or a folder, whose format is told by its content, and embeds what is new.
    pub fn import(&self, path: impl AsRef<Path>) -> Result<ImportReport> {
        self.import_with([path], &ImportOptions::default())
    }

    /// Imports several paths. If one cannot be read, the others are still stored, and the error comes last.
    pub fn import_with<P: AsRef<Path>>(
        &self,
        paths: impl IntoIterator<Item = P>,
        options: &ImportOptions,
    ) -> Result<ImportReport> {
        let paths: Vec<P> = paths.into_iter().collect();
        self.store.import(&self.lens(), paths.iter().map(|path| Input::Path(path.as_ref())).collect(), options)
    }

    /// Imports from a stream, which errors call `name`.
    pub fn import_from(&self, name: &str, mut stream: impl Read, options: &ImportOptions) -> Result<ImportReport> {
        self.store.import(&self.lens(), vec![Input::Stream(name, &mut stream)], options)
    }

    /// Adds live turns. They are safe on disk, and can be found, when this returns.
    ///
    /// "Remember that …", "forget that …" and plain statements about the user take effect at once, and
    /// [`ImportReport::memory`] says how.
    pub fn add(&self, messages: impl IntoIterator<Item = Message>) -> Result<ImportReport> {
        self.store.add(&self.lens(), messages)
    }

    /// Embeds whatever is pending, the newest chats first.
    pub fn embed(&self) -> Result<EmbedReport> {
        self.store.embed_all()
    }

    /// Finds passages. Without a model it goes by keyword, and says so in [`Results::warnings`].
    pub fn search(&self, query: impl Into<Query>) -> Result<Results> {
        let mut query = query.into();
        query.now = query.now.or_else(|| self.clock.clone());
        self.store.search(&self.viewpoint, &query)
    }

    /// Every message that a hybrid search would weigh, as its chat id, message id and signals.
    ///
    /// This serves `ibid fit`, and is not part of the stable API.
    #[doc(hidden)]
    pub fn candidates(&self, query: &Query) -> Result<Vec<(String, String, Vec<Signal>)>> {
        self.store.searching(&self.viewpoint, query, |search| search.candidates(query))
    }

    /// Opens a citation, with up to `around` messages on each side.
    pub fn show(&self, cite: Cite, around: u32) -> Result<Excerpt> {
        self.store.show(&self.lens(), cite, around)
    }

    /// Opens a whole chat, branches included. `source` is needed only where two sources use the id.
    pub fn show_chat(&self, chat_id: &str, source: Option<&str>) -> Result<Excerpt> {
        self.store.show_chat(&self.viewpoint, chat_id, source)
    }

    /// Lists chats, the most recent first. `page` picks from that order: `0..20` is the first twenty.
    pub fn chats(&self, filter: &Filter, page: Range<u32>) -> Result<Vec<Chat>> {
        let period = filter.after..filter.before;
        self.store.ledger.read(|reader| reader.chats(&self.viewpoint, &filter.chats, period, page))
    }

    /// Hands over every revision of every stored message, and stops at `visit`'s first error.
    ///
    /// Importing them into an empty store gives the same messages, with the same citations.
    pub fn export<E: From<Error>>(&self, mut visit: impl FnMut(Message) -> Result<(), E>) -> Result<(), E> {
        let from = self.viewpoint.as_owner();
        self.store.ledger.read(|reader| reader.each_message(from, |stored| visit(stored.message)))?
    }

    /// Counts what the store holds.
    pub fn status(&self) -> Result<Status> {
        self.store.status()
    }
}

impl fmt::Debug for Ibid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ibid").field("dir", &self.store.dir).finish_non_exhaustive()
    }
}

/// Reads a date as people say it, such as `2026-03`, `last Tuesday`, `지난주` or `上个月`, against `now`.
///
/// An exact time gives an empty range.
pub fn period(text: &str, now: &ZonedDateTime) -> Result<Range<Timestamp>> {
    text::dates::period(text, now).map(|period| period.start..period.end)
}

/// The chunks that a text is cut into. This serves a benchmark, and is not part of the stable API.
#[doc(hidden)]
pub fn chunks(text: &str) -> Vec<Range<usize>> {
    text::chunk::chunks(text)
}

/// Settings for a property test that runs the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
