//! Indexes that are one worker's cache of a ledger in a database.

use std::path::Path;

use super::follow::Derived;
use super::{Indexes, KeywordIndex, VectorIndex};
use crate::error::Result;
use crate::ledger::Heads;
use crate::progress::Observer;
use crate::util::Claim;

/// Each pair is the keyword index's, then the vector index's.
impl Indexes {
    pub fn cached(dir: &Path, observer: &Observer) -> Self {
        Self::of(dir, observer, true)
    }

    pub fn folders(&self) -> [&Path; 2] {
        [&self.keyword.dir, &self.vector.dir]
    }

    pub fn epochs_on_disk(&self) -> [Option<i64>; 2] {
        [KeywordIndex::position(&self.keyword.dir), VectorIndex::position(&self.vector.dir)].map(|at| Some(at?.epoch))
    }

    pub fn discard_unless_of(&self, [text, vectors]: [i64; 2]) -> Result<()> {
        self.keyword.discard_unless_of(text, Claim::if_free).and(self.vector.discard_unless_of(vectors, Claim::if_free))
    }

    /// Runs `work` while nobody writes either, unless somebody does now.
    pub fn if_unclaimed(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        Claim::if_free(&self.keyword.lock)?.zip(Claim::if_free(&self.vector.lock)?).map_or(Ok(()), |_claims| work())
    }

    /// Drops what this process holds of them, unless it is of the same epochs as `heads`.
    pub fn let_go_unless_at(&self, heads: Option<Heads>) {
        let epochs = |heads: Heads| (heads.text.epoch, heads.vectors.epoch);
        // A snapshot that is being made is looked at next time.
        if let Ok(mut latest) = self.latest.try_lock()
            && latest.as_ref().is_none_or(|snapshot| Some(epochs(snapshot.heads)) != heads.map(epochs))
        {
            *latest = None;
            self.vector.index.want_graph(false);
        }
    }
}
