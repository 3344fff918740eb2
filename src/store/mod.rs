//! One user's store, and the work that spans the ledger, the indexes and the model.

mod backup;
mod config;
mod doctor;
mod dreaming;
mod embedding;
mod forgetting;
mod home;
mod ingest;
mod memory;
mod model;
mod reading;
mod sync;

use std::path::PathBuf;

pub use self::backup::RestoreReport;
pub use self::doctor::{Diagnosis, Finding};
pub use self::dreaming::{Dream, DreamOptions, DreamReport};
pub use self::embedding::EmbedReport;
pub use self::forgetting::{ForgetReport, ScrubReport};
pub(crate) use self::home::{default_home, user_dir};
pub(crate) use self::ingest::Input;
pub use self::ingest::{ImportOptions, ImportReport};
pub(crate) use self::memory::{Lens, find as find_memory, summary, unmute};
pub use self::memory::{MemoryChange, MemoryExport, Settings};
pub(crate) use self::model::{Models, Requested};
pub use self::reading::{Cited, Excerpt, Status};
pub use self::sync::{SyncFolder, SyncOptions, SyncReport, WatchEvent};
use crate::index::Indexes;
use crate::ledger::Ledger;
use crate::progress::{Observer, Progress};

pub(crate) struct Store {
    pub dir: PathBuf,
    pub ledger: Ledger,
    pub indexes: Indexes,
    models: Models,
    memory_index: memory::MemoryIndex,
    last_shelf: memory::LastShelf,
    observer: Observer,
}

impl Store {
    pub fn new(dir: PathBuf, models: Models, observer: Observer) -> Self {
        Self {
            ledger: Ledger::new(&dir),
            indexes: Indexes::new(&dir, &observer),
            dir,
            models,
            memory_index: Default::default(),
            last_shelf: Default::default(),
            observer,
        }
    }

    #[cfg(test)]
    pub fn at(dir: &std::path::Path) -> Self {
        Self::new(dir.to_owned(), Models::new(None), std::sync::Arc::new(|_| {}))
    }

    fn notice(&self, text: &str) {
        (self.observer)(Progress::Notice(text));
    }
}
