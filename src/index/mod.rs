//! The keyword and vector indexes. Both are derived: each follows one of the ledger's sequences.

#[cfg(feature = "postgres")]
mod cached;
mod catalog;
mod follow;
mod keyword;
mod model;
mod traits;
mod vector;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

#[cfg(test)]
pub(crate) use self::catalog::Place;
pub(crate) use self::catalog::{Catalog, NONE, Totals};
use self::follow::Follower;
use self::keyword::KeywordIndex;
pub(crate) use self::keyword::{Keywords, Located, Posting};
pub(crate) use self::model::wanted_model;
pub(crate) use self::traits::Traits;
use self::vector::VectorIndex;
pub(crate) use self::vector::{Probe, Vectors, decode, encode};
use crate::error::{Error, Result};
use crate::ledger::{Heads, Ledger};
use crate::progress::Observer;
use crate::types::Settings;

/// One user's indexes.
pub(crate) struct Indexes {
    pub keyword: Follower<KeywordIndex>,
    pub vector: Follower<VectorIndex>,
    latest: Mutex<Option<Arc<Snapshot>>>,
}

/// Everything in the ledger at one moment, ready to search, whether or not it has reached the index files.
pub(crate) struct Snapshot {
    pub heads: Heads,
    pub keywords: Arc<Keywords>,
    pub vectors: Vectors,
}

impl Indexes {
    pub fn new(dir: &Path, observer: &Observer) -> Self {
        Self::of(dir, observer, false)
    }

    fn of(dir: &Path, observer: &Observer, is_cache: bool) -> Self {
        Self {
            keyword: Follower::new(KeywordIndex, dir, observer, is_cache),
            vector: Follower::new(VectorIndex::new(observer), dir, observer, is_cache),
            latest: Mutex::default(),
        }
    }

    /// Drops what this process holds of them.
    pub fn let_go(&self) {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// The snapshot that was last made, unless another is being made.
    pub fn last(&self) -> Option<Arc<Snapshot>> {
        self.latest.try_lock().ok()?.clone()
    }

    pub fn follow(&self, settings: &Settings) {
        self.vector.index.want_graph(settings.vector_graph);
    }

    /// After a change of epoch: replaces the files of the old one, and lets go of what this process holds of them.
    pub fn renew(&self, ledger: &Ledger) -> Result<()> {
        self.let_go();
        self.keyword.renew(ledger)?;
        fail_point!("between-rebuilds");
        self.vector.renew(ledger)
    }

    /// Runs `read`, and once more on a new keyword index if the old one may be why it failed.
    ///
    /// A large file can rot unseen, since it is not checked on every opening, and tantivy panics on bad bytes.
    pub fn healing<T>(&self, ledger: &Ledger, read: impl Fn() -> Result<T>) -> Result<T> {
        match catch_unwind(AssertUnwindSafe(&read)) {
            Ok(Err(Error::Storage(_))) if self.keyword.fault(ledger).is_ok_and(|fault| fault.is_some()) => {}
            Ok(result) => return result,
            Err(panic) if !self.keyword.fault(ledger).is_ok_and(|fault| fault.is_some()) => resume_unwind(panic),
            Err(_) => {}
        }
        self.keyword.replace_damaged(ledger)?;
        self.let_go();
        read()
    }

    /// A snapshot that holds at least every write acknowledged before this call.
    pub fn snapshot(&self, ledger: &Ledger) -> Result<Arc<Snapshot>> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let heads = ledger.read(|reader| reader.heads())?;
        if let Some(unchanged) = latest.as_ref().filter(|snapshot| snapshot.heads == heads) {
            return Ok(Arc::clone(unchanged));
        }
        let earlier = latest.take().map(|snapshot| (snapshot.heads.text, Arc::clone(&snapshot.keywords)));
        let earlier = earlier.filter(|(position, _)| *position == heads.text);
        // The files are opened before the ledger is read, so that they cannot be ahead of it.
        let keyword_files = if earlier.is_some() { None } else { self.keyword.files_near(ledger, heads)? };
        let vector_files = self.vector.files_near(ledger, heads)?;
        let snapshot = ledger.read(|reader| {
            let now = reader.heads()?;
            let (text, keywords) = match earlier {
                Some(earlier) => earlier,
                None => (now.text, Arc::new(Keywords::load(keyword_files, reader, now.text)?)),
            };
            let vectors = self.vector.index.load(vector_files, reader, now.vectors, &keywords.catalog)?;
            Ok(Snapshot { heads: Heads { text, vectors: now.vectors }, keywords, vectors })
        })?;
        Ok(Arc::clone(latest.insert(Arc::new(snapshot))))
    }
}
