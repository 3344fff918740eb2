//! The public face. Each method hands its work to the folder of that subject.

mod assistant;
mod browsing;
mod dream;
mod lists;
mod memory;
mod options;
mod privacy;
mod projects;
pub mod request;
mod session;
mod sync;
mod turns;

use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::ZonedDateTime;

pub use self::assistant::Assistant;
pub use self::options::Options;
use crate::ledger::Viewpoint;
use crate::memory::Memories;
use crate::store::{Input, Store};
use crate::{
    Chat, Cite, EmbedReport, Error, Excerpt, Filter, Hit, ImportOptions, ImportReport, Message, Query, Result, Results,
    Status,
};

/// One user's store. Clones share it, and any number of threads and processes may use it at once.
#[derive(Clone)]
pub struct Ibid {
    pub(crate) store: Arc<Store>,
    viewpoint: Viewpoint,
    /// Set where the viewpoint is that of a working folder.
    workplace: Option<projects::Workplace>,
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
        Self { viewpoint: Viewpoint::Project(project.into()), workplace: None, ..self.clone() }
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

    pub(crate) fn in_sight(&self) -> Memories<'_> {
        self.retained().memories(&self.viewpoint, self.now())
    }

    /// The store, without what has grown too old since it was last used. Not for use within a transaction.
    fn retained(&self) -> &Store {
        self.store.keep_retention();
        &self.store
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
        self.store.import(
            &self.settled()?.in_sight(),
            paths.iter().map(|path| Input::Path(path.as_ref())).collect(),
            options,
        )
    }

    /// Imports from a stream, which errors call `name`.
    pub fn import_from(&self, name: &str, mut stream: impl Read, options: &ImportOptions) -> Result<ImportReport> {
        self.store.import(&self.settled()?.in_sight(), vec![Input::Stream(name, &mut stream)], options)
    }

    /// Adds live turns. They are safe on disk, and can be found, when this returns.
    ///
    /// It stores all of them, or fails and stores none, as when one was forgotten or is past a limit. A blank one is only
    /// counted as skipped. What goes wrong once they are stored is a warning.
    ///
    /// A turn without a time is given [`now`](Self::now). Adding the same turn again changes nothing.
    ///
    /// "Remember that …", "forget that …" and plain statements about the user take effect at once, and
    /// [`ImportReport::memory`] says how.
    pub fn add(&self, messages: impl IntoIterator<Item = Message>) -> Result<ImportReport> {
        self.store.add(&self.settled()?.in_sight(), messages, false)
    }

    /// Embeds whatever is pending, the newest chats first.
    pub fn embed(&self) -> Result<EmbedReport> {
        self.store.embed_all()
    }

    /// Downloads the store's model if it is not here, and prepares it, so that no later call waits for that. Returns its name.
    pub fn fetch_model(&self) -> Result<String> {
        self.store.fetch_model()
    }

    /// Finds passages. Without a model it goes by keyword, and says so in [`Results::warnings`].
    pub fn search(&self, query: impl Into<Query>) -> Result<Results> {
        let mut query = query.into();
        query.now = query.now.or_else(|| self.clock.clone());
        self.retained().searcher().search(&self.viewpoint, &query)
    }

    /// Every message that a hybrid search would weigh, with a signal for each fitted weight.
    ///
    /// This serves `ibid fit`, and is not part of the stable API.
    #[doc(hidden)]
    pub fn candidates(&self, query: &Query) -> Result<Vec<Hit>> {
        self.retained().searcher().searching(&self.viewpoint, query, |search| search.candidates(query))
    }

    /// Opens a citation, with up to `around` messages on each side.
    pub fn show(&self, cite: Cite, around: u32) -> Result<Excerpt> {
        self.store.show(&self.in_sight(), cite, around)
    }

    /// Opens a whole chat, branches included. `source` is needed only where two sources use the id.
    pub fn show_chat(&self, chat_id: &str, source: Option<&str>) -> Result<Excerpt> {
        self.retained().show_chat(&self.viewpoint, chat_id, source)
    }

    /// Lists chats, the most recent first. `page` picks from that order: `0..20` is the first twenty.
    pub fn chats(&self, filter: &Filter, page: Range<u32>) -> Result<Vec<Chat>> {
        let period = filter.after..filter.before;
        self.retained().ledger.read(|reader| reader.chats(&self.viewpoint, &filter.chats, filter.kind, period, page))
    }

    /// Hands over every revision of every stored message, and stops at `visit`'s first error.
    ///
    /// Importing them into an empty store gives the same messages, with the same citations.
    pub fn export<E: From<Error>>(&self, mut visit: impl FnMut(Message) -> Result<(), E>) -> Result<(), E> {
        let from = self.viewpoint.as_owner();
        self.retained().ledger.read(|reader| reader.each_message(from, |stored| visit(stored.message)))?
    }

    /// Counts what the store holds.
    pub fn status(&self) -> Result<Status> {
        self.retained().status()
    }
}

impl fmt::Debug for Ibid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ibid").field("dir", &self.store.dir).finish_non_exhaustive()
    }
}
