//! Which store to open, and with what.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::Ibid;
use crate::embed::{self, Downloads, Embedder, Models, Requested};
use crate::error::Result;
use crate::ledger::Viewpoint;
use crate::progress::{Observer, Progress};
use crate::store::{Store, default_home, user_dir};

/// Opens a store with more than a home. Start from [`Ibid::options`].
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    home: Option<PathBuf>,
    user: Option<String>,
    model: Option<Requested>,
    downloads: Downloads,
    observer: Option<Observer>,
    #[cfg(feature = "postgres")]
    pub(crate) database: Option<crate::Database>,
}

impl Options {
    /// The folder that holds every user's store. By default, `ibid` in the platform's data folder, and on Windows
    /// `.ibid` in the user's profile.
    pub fn home(mut self, home: impl Into<PathBuf>) -> Self {
        self.home = Some(home.into());
        self
    }

    /// Keeps the ledgers, tokens and settings in PostgreSQL. The home is then only a cache, and may be deleted.
    #[cfg(feature = "postgres")]
    pub fn database(mut self, database: crate::Database) -> Self {
        self.database = Some(database);
        self
    }

    /// Whose store to open. Users share nothing. By default, `default`.
    pub fn user(mut self, user: impl Into<String>) -> Self {
        self.user = Some(user.into());
        self
    }

    /// The model to embed with: a known name, a folder, or `fastembed:NAME`.
    ///
    /// The store records it at the next write, and embeds everything again if it had another.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.model = Some(Requested::Named(model.into()));
        self
    }

    /// As [`model`](Self::model), with an embedder of your own.
    pub fn embedder(mut self, embedder: Arc<dyn Embedder>) -> Self {
        self.model = Some(Requested::Supplied(embedder));
        self
    }

    /// What a call does when its model is not on this machine yet. By default, it waits for the download.
    pub fn downloads(mut self, downloads: Downloads) -> Self {
        self.downloads = downloads;
        self
    }

    /// Hears of progress and notices. ibid itself never prints.
    pub fn on_progress(mut self, observer: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.observer = Some(Arc::new(observer));
        self
    }

    /// The home that [`open`](Self::open) will use.
    pub fn home_dir(&self) -> Result<PathBuf> {
        self.home.clone().map_or_else(default_home, Ok)
    }

    /// The user's folder under that home. It fails for a name that cannot be a user's.
    pub fn store_dir(&self) -> Result<PathBuf> {
        let home = self.home_dir()?;
        let dir = user_dir(&home, self.user_name())?;
        #[cfg(feature = "postgres")]
        let dir = if self.database.is_some() { crate::store::cached_dir(&home, self.user_name()) } else { dir };
        Ok(dir)
    }

    fn user_name(&self) -> &str {
        self.user.as_deref().unwrap_or("default")
    }

    fn store(&self, models: Models) -> Result<Arc<Store>> {
        let dir = self.store_dir()?;
        #[cfg(feature = "postgres")]
        if let Some(database) = &self.database {
            return Store::in_database(database, &self.home_dir()?, self.user_name(), models);
        }
        Ok(Arc::new(Store::new(dir, models)))
    }

    /// Opens the store. Nothing is created before the first write, and no model is loaded before it is needed.
    pub fn open(mut self) -> Result<Ibid> {
        let model = match self.model.take() {
            Some(Requested::Named(name)) => Some(Requested::Named(embed::canonical_name(&name)?)),
            other => other,
        };
        let mut models = Models::new(model, self.observer.take().unwrap_or_else(|| Arc::new(|_| {})));
        models.downloads = self.downloads;
        let store = self.store(models)?;
        store.ledger.check_user()?;
        store.finish_interrupted_erasure()?;
        store.keep_retention();
        Ok(Ibid { store, viewpoint: Viewpoint::Outside, workplace: None, clock: None })
    }

    /// As [`open`](Self::open), for a hook: upkeep that would have to wait for a lock is left to a later process.
    pub fn open_without_waiting(self) -> Result<Ibid> {
        crate::util::files::without_waiting(|| self.open())
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").field("home", &self.home).field("user", &self.user).finish_non_exhaustive()
    }
}
