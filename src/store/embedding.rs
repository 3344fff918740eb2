//! Works through the embedding queue, beside any other process that does.

use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Store;
use crate::embed::{Embedder, Purpose, embed_checked};
use crate::error::Result;
use crate::index::{encode, wanted_model};
use crate::ledger::{Duty, Ledger, Writer};
use crate::progress::Progress;

use crate::util::unless_cancelled;

/// Chunks in a lease, and so the most work that an interruption loses.
const BATCH: u64 = 512;
/// Vectors reach the index files this often, which bounds the tail that a search reads from the ledger.
const INDEX_EVERY: u64 = 8192;
const WAIT_FOR_OTHERS: Duration = Duration::from_millis(50);
/// A live turn sets off a change of model only in a store that is quick to embed again.
const QUICK_TO_EMBED: u64 = 2048;

/// What [`Ibid::embed`](crate::Ibid::embed) did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct EmbedReport {
    /// Chunks embedded by this call.
    pub embedded: u64,
    /// Chunks still without a vector.
    pub pending: u64,
    /// The store's model, once it has one.
    pub model: Option<String>,
}

impl Store {
    /// Returns once every chunk has a vector.
    pub fn embed_all(&self) -> Result<EmbedReport> {
        let mut embedded = 0;
        if self.ledger.exists() {
            while self.needs_model()? {
                embedded += self.embed_up_to(&*self.settle_model(|| Ok(true))?, u64::MAX)?;
                if self.ledger.read(|reader| reader.pending())? == 0 {
                    break;
                }
                unless_cancelled()?;
                std::thread::sleep(WAIT_FOR_OTHERS);
            }
            self.indexes.vector.catch_up(&self.ledger)?;
        }
        self.ledger.read(|reader| {
            Ok(EmbedReport { embedded, pending: reader.pending()?, model: reader.model()?.map(|model| model.name) })
        })
    }

    fn needs_model(&self) -> Result<bool> {
        self.ledger.read(|reader| {
            let wanted = wanted_model(reader, &self.models)?;
            Ok(reader.pending()? > 0 || reader.model()?.map_or(wanted.by_user, |stored| stored != wanted))
        })
    }

    /// Embeds a live turn's own chunks, so that it waits for neither a backlog nor another worker.
    pub(super) fn embed_live(&self, chunks: &[i64]) -> Result<()> {
        let model = || self.ledger.read(|reader| Ok(reader.model()?.map(|model| model.name)));
        let before = model()?;
        let embedder = self.settle_model(|| Ok(self.ledger.read(|reader| reader.chunk_count())? <= QUICK_TO_EMBED))?;
        let mut batches = chunks.chunks(BATCH as usize);
        self.embed_claimed(&*embedder, chunks.len() as u64, |writer, lease, _| {
            let mut claims = batches.by_ref().map(|batch| writer.take_over(lease, batch));
            claims.find(|claimed| !claimed.as_ref().is_ok_and(Vec::is_empty)).unwrap_or(Ok(Vec::new()))
        })?;
        if before.is_some_and(|before| before != embedder.name()) {
            self.embed_up_to(&*embedder, QUICK_TO_EMBED)?;
        }
        self.indexes.vector.keep_near(&self.ledger)
    }

    /// One short step of [`embed_all`](Self::embed_all). Returns how many chunks it embedded.
    pub fn embed_slice(&self, chunks: u64) -> Result<u64> {
        if !self.ledger.exists() || !self.needs_model()? {
            return Ok(0);
        }
        let embedded = self.embed_up_to(&*self.settle_model(|| Ok(true))?, chunks)?;
        self.indexes.vector.keep_near(&self.ledger)?;
        Ok(embedded)
    }

    fn embed_up_to(&self, embedder: &dyn Embedder, limit: u64) -> Result<u64> {
        let total = if limit == u64::MAX { self.ledger.read(|reader| reader.pending())? } else { limit };
        self.embed_claimed(embedder, total, |writer, lease, done| writer.claim(lease, BATCH.min(limit - done) as u32))
    }

    /// `claim` is given the lease and how many are done. Stops when it finds none, or another process changes the model.
    fn embed_claimed(
        &self,
        embedder: &dyn Embedder,
        total: u64,
        mut claim: impl FnMut(&Writer<'_>, i64, u64) -> Result<Vec<(i64, String)>>,
    ) -> Result<u64> {
        // The process id keeps apart workers whose generators were seeded alike.
        let lease = fastrand::i64(..) ^ i64::from(std::process::id());
        // The chunks that are marked with it are this worker's for as long as it has the turn.
        let _held = self.ledger.turn(Duty::Lease(lease))?;
        let (mut done, mut indexed, mut codes) = (0, 0, Vec::<(i64, Vec<u8>)>::new());
        loop {
            let claimed = self.ledger.write(|writer| {
                if writer.model()?.is_none_or(|model| model.name != embedder.name()) {
                    return Ok(Vec::new());
                }
                codes.iter().try_for_each(|(chunk, code)| writer.fulfil(lease, *chunk, code))?;
                if done == 0 {
                    end_dead_leases(&self.ledger, writer)?;
                }
                claim(writer, lease, done)
            })?;
            if done > 0 || !claimed.is_empty() {
                (self.models.observer)(Progress::Embed { done, total: total.max(done + claimed.len() as u64) });
            }
            if claimed.is_empty() {
                fail_point!("vectors-stored");
                return Ok(done);
            }
            if done - indexed >= INDEX_EVERY {
                self.indexes.vector.catch_up(&self.ledger)?;
                indexed = done;
            }
            fail_point!("chunks-leased");
            unless_cancelled()?;
            codes = embed_chunks(embedder, &claimed)?;
            done += claimed.len() as u64;
        }
    }
}

fn end_dead_leases(ledger: &Ledger, writer: &Writer<'_>) -> Result<()> {
    for id in writer.leases()? {
        if let Some(_unheld) = ledger.turn_if_free(Duty::Lease(id))? {
            writer.release(id)?;
        }
    }
    Ok(())
}

/// Each chunk's code. A text that repeats is embedded once.
fn embed_chunks(embedder: &dyn Embedder, chunks: &[(i64, String)]) -> Result<Vec<(i64, Vec<u8>)>> {
    let (mut texts, mut place_of) = (Vec::new(), FxHashMap::default());
    for (_, text) in chunks {
        place_of.entry(text.as_str()).or_insert_with(|| {
            texts.push(text.as_str());
            texts.len() - 1
        });
    }
    let vectors = embed_checked(embedder, &texts, Purpose::Passage)?;
    Ok(chunks.iter().map(|(chunk, text)| (*chunk, encode(&vectors[place_of[text.as_str()]]))).collect())
}
