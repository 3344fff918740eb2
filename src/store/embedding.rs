//! Works through the embedding queue, beside any other process that does.

use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Store;
use crate::embed::{Embedder, Purpose, embed_checked};
use crate::error::Result;
use crate::index::{encode, wanted_model};
use crate::ledger::{Duty, Ledger, Viewpoint, Writer};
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
        for (at, batch) in chunks.chunks(BATCH as usize).enumerate() {
            (self.models.observer)(Progress::Embed { done: at as u64 * BATCH, total: chunks.len() as u64 });
            while !self.embed_unleased(&*embedder, batch)? {}
        }
        (self.models.observer)(Progress::Embed { done: chunks.len() as u64, total: chunks.len() as u64 });
        if before.is_some_and(|before| before != embedder.name()) {
            self.embed_up_to(&*embedder, QUICK_TO_EMBED)?;
        }
        self.indexes.vector.keep_near(&self.ledger)
    }

    /// A lease would cost a commit, and at worst another worker does the same. Returns false if it has to be done again,
    /// as an erasure or a restore came between.
    fn embed_unleased(&self, embedder: &dyn Embedder, chunks: &[i64]) -> Result<bool> {
        unless_cancelled()?;
        let (epoch, texts) = self
            .ledger
            .read(|reader| Ok((reader.heads()?.vectors.epoch, reader.chunk_texts(&Viewpoint::Owner, chunks)?)))?;
        let present = chunks.iter().copied().zip(texts).filter(|(_, text)| !text.is_empty());
        let codes = embed_chunks(embedder, &Vec::from_iter(present))?;
        self.ledger.write(|writer| {
            let is_same = writer.heads()?.vectors.epoch == epoch;
            if is_same && writer.model()?.is_some_and(|model| model.name == embedder.name()) {
                codes.iter().try_for_each(|(chunk, code)| writer.fulfil(None, *chunk, code))?;
            }
            Ok(is_same)
        })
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

    /// Stops when it finds no more, or another process changes the model.
    fn embed_up_to(&self, embedder: &dyn Embedder, limit: u64) -> Result<u64> {
        let total = if limit == u64::MAX { self.ledger.read(|reader| reader.pending())? } else { limit };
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
                codes.iter().try_for_each(|(chunk, code)| writer.fulfil(Some(lease), *chunk, code))?;
                if done == 0 {
                    end_dead_leases(&self.ledger, writer)?;
                }
                writer.claim(lease, BATCH.min(limit - done) as u32)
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
