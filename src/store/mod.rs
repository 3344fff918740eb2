//! One user's store: its parts, and the work that spans them.

mod backup;
mod config;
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

pub use self::backup::RestoreReport;
#[cfg(feature = "http")]
pub(crate) use self::backup::set_aside_from;
pub(crate) use self::config::expand_home;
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
}

impl Store {
    pub fn new(dir: PathBuf, models: Models) -> Self {
        let (ledger, indexes) = (Ledger::new(&dir), Indexes::new(&dir, &models.observer));
        let models = Arc::new(models);
        Self {
            dir,
            ledger,
            indexes,
            judge: TunedJudge::new(Arc::clone(&models)),
            models,
            memory_cache: MemoryCache::default(),
            retained: Mutex::default(),
        }
    }

    pub fn searcher(&self) -> Searcher<'_> {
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
