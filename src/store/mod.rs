//! One user's store: its parts, and the work that spans them.

mod aside;
mod backup;
#[cfg(feature = "postgres")]
mod cache;
mod config;
#[cfg(feature = "postgres")]
mod database;
mod doctor;
mod embedding;
mod forgetting;
mod home;
mod ingest;
mod model;
#[cfg(feature = "http")]
mod policy;
mod reading;
mod retention;
mod settings;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use jiff::ZonedDateTime;

#[cfg(feature = "http")]
pub(crate) use self::aside::set_aside_from;
pub use self::backup::RestoreReport;
#[cfg(feature = "postgres")]
pub(crate) use self::cache::{Cache, cached_dir};
pub(crate) use self::config::expand_home;
#[cfg(feature = "postgres")]
pub use self::database::Database;
pub use self::doctor::{Diagnosis, Finding};
pub use self::embedding::EmbedReport;
pub use self::forgetting::{ForgetReport, ScrubReport};
pub(crate) use self::home::{default_home, user_dir};
pub use self::ingest::{Amount, ImportOptions, ImportReport};
pub(crate) use self::ingest::{Input, Intake};
pub use self::reading::{Cited, Excerpt, Status};
pub use self::settings::Loss;
use crate::embed::Models;
use crate::index::Indexes;
use crate::judge::TunedJudge;
use crate::ledger::{Ledger, Viewpoint};
use crate::memory::{Memories, MemoryCache};
use crate::search::Searcher;

pub(crate) struct Store {
    pub dir: PathBuf,
    pub ledger: Ledger,
    pub indexes: Indexes,
    pub models: Arc<Models>,
    judge: TunedJudge,
    memory_cache: MemoryCache,
    retained: Mutex<retention::Retained>,
    /// Set where a database holds the ledger, and `dir` only a cache.
    #[cfg(feature = "postgres")]
    cache: Option<Arc<Cache>>,
}

impl Store {
    pub fn new(dir: PathBuf, models: Models) -> Self {
        let (ledger, indexes) = (Ledger::in_folder(&dir), Indexes::new(&dir, &models.observer));
        Self::of(dir, ledger, indexes, models)
    }

    #[cfg(feature = "postgres")]
    pub fn in_database(
        database: &Database,
        home: &std::path::Path,
        user: &str,
        models: Models,
    ) -> crate::Result<Arc<Self>> {
        let (cache, dir) = (database.cache(home)?, cached_dir(home, user));
        let (ledger, indexes) = (Ledger::on_server(&database.server, user)?, Indexes::cached(&dir, &models.observer));
        let store = Arc::new(Self { cache: Some(Arc::clone(&cache)), ..Self::of(dir, ledger, indexes, models) });
        cache.note_open(&store);
        Ok(store)
    }

    fn of(dir: PathBuf, ledger: Ledger, indexes: Indexes, models: Models) -> Self {
        let models = Arc::new(models);
        Self {
            dir,
            ledger,
            indexes,
            judge: TunedJudge::new(Arc::clone(&models)),
            models,
            memory_cache: MemoryCache::default(),
            retained: Mutex::default(),
            #[cfg(feature = "postgres")]
            cache: None,
        }
    }

    pub fn is_in_a_database(&self) -> bool {
        self.ledger.host().is_some()
    }

    pub fn searcher(&self) -> Searcher<'_> {
        #[cfg(feature = "postgres")]
        if self.cache.is_some() {
            self.note_use();
        }
        Searcher { ledger: &self.ledger, indexes: &self.indexes, models: &self.models }
    }

    pub fn memories<'a>(&'a self, from: &'a Viewpoint, now: ZonedDateTime) -> Memories<'a> {
        Memories {
            ledger: &self.ledger,
            models: &self.models,
            judge: &self.judge,
            searcher: self.searcher(),
            dir: &self.dir,
            cache: &self.memory_cache,
            from,
            now,
        }
    }

    pub fn notice(&self, text: &str) {
        self.models.notice(text);
    }
}
