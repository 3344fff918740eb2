//! The built-in engine: BERT and ModernBERT encoders with int8 weights, which need no native library.
//!
//! Activations are quantised token by token and texts are packed without padding, so a text's vector is the same
//! whatever else is in its batch.

mod adapter;
mod aligned;
mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod checkpoint;
mod config;
mod encoder;
mod gemm;
mod layout;
mod levels;
mod lexicon;
mod linear;
mod math;
mod merges;
mod prepared;
mod resemblance;
mod rotary;
mod tokenizer;
mod trie;
#[cfg(target_arch = "x86_64")]
mod vnni;
mod vocabulary;
mod weights;

use std::ops::Range;
use std::path::Path;
use std::sync::RwLock;

use rayon::prelude::*;

pub(super) use self::adapter::Adapter;
pub(super) use self::config::Architecture;
use self::encoder::{Encoder, Scratch};
use self::lexicon::Lexicon;
pub(super) use self::linear::Kernel;
use self::resemblance::Resemblance;
use self::tokenizer::Tokenizer;
use super::model::{Model, Pooling};
use super::{Embedder, Purpose, unit_vector};
use crate::Result;
use crate::util::with_helper;

/// Tokens that one thread takes at a time: enough to pay for reading the weights, and few enough to share out evenly.
const BATCH_TOKENS: usize = 384;

#[derive(Clone, Default)]
pub(crate) struct Sequence {
    pub ids: Vec<u32>,
    /// The tokens whose mean state is wanted.
    pub ranges: Vec<Range<usize>>,
    /// For each token, its row in the adapter's roles. Empty if that has none.
    pub roles: Vec<u8>,
}

impl Sequence {
    pub fn new(ids: Vec<u32>, ranges: Vec<Range<usize>>) -> Self {
        Self { ids, ranges, roles: Vec::new() }
    }
}

pub(super) struct Bert {
    model: Model,
    tokenizer: Tokenizer,
    encoder: Encoder,
    lexicon: RwLock<Lexicon>,
}

impl Bert {
    /// Loads the model in `folder`, and keeps what it derives from the files in `prepared`.
    pub fn load(
        model: &Model,
        folder: &Path,
        adapter: Option<&Adapter>,
        prepared: &Path,
        kernel: Kernel,
    ) -> Result<Self> {
        let unusable = |problem| model.unusable(problem);
        let encoder = Encoder::load(folder, &model.weights, adapter, prepared, kernel).map_err(unusable)?;
        let max_tokens = model.usage.max_tokens.min(encoder.config.max_position_embeddings);
        let tokenizer = Tokenizer::load(folder, prepared, max_tokens).map_err(unusable)?;
        Ok(Self { model: model.clone(), tokenizer, encoder, lexicon: RwLock::default() })
    }

    /// The most tokens that a sequence can have.
    pub fn positions(&self) -> usize {
        self.encoder.config.max_position_embeddings
    }

    /// The special tokens that go before and after a text.
    pub fn marks(&self) -> Result<(u32, u32)> {
        match self.tokenizer.encode("", true).map_err(|problem| self.model.unusable(problem))?[..] {
            [opening, separator] => Ok((opening, separator)),
            _ => Err(self.model.unusable("its tokenizer does not put one token before a text and one after")),
        }
    }

    pub fn bare_tokens(&self, text: &str) -> Result<Vec<u32>> {
        self.tokenizer.encode(text, false).map_err(|problem| self.model.unusable(problem))
    }

    /// The mean state over each range, which must lie within its sequence.
    pub fn pool(&self, sequences: &[Sequence]) -> Result<Vec<Vec<Vec<f32>>>> {
        if let [_] = sequences {
            // A query does not wait for a thread pool that is starting, or busy with an import.
            return self.pool_batch(sequences, &mut Scratch::default());
        }
        let batches = pack(sequences, rayon::current_num_threads());
        let pooled = batches
            .par_iter()
            .with_max_len(1)
            .map_init(Scratch::default, |scratch, batch| self.pool_batch(batch, scratch));
        Ok(pooled.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn pool_batch(&self, batch: &[Sequence], scratch: &mut Scratch) -> Result<Vec<Vec<Vec<f32>>>> {
        let (texts, width): (Vec<_>, _) = (batch.iter().map(|one| &one.ids[..]).collect(), self.dimensions());
        let roles: Vec<u8> = batch.iter().flat_map(|one| &one.roles).copied().collect();
        let mut rest = self.encoder.run(&texts, &roles, scratch).map_err(|problem| self.model.unusable(problem))?;
        let pool = |Sequence { ids, ranges, .. }: &Sequence| {
            let states;
            (states, rest) = rest.split_at(ids.len() * width);
            ranges.iter().map(|range| mean(&states[range.start * width..range.end * width], width)).collect()
        };
        Ok(batch.iter().map(pool).collect())
    }

    fn centred(&self, pooled: Vec<f32>) -> Result<Vec<f32>> {
        let (vector, centre) = (unit_vector(&self.model.name, pooled)?, &self.model.usage.centre);
        if centre.is_empty() {
            return Ok(vector);
        }
        unit_vector(&self.model.name, vector.iter().zip(centre).map(|(x, shared)| x - shared).collect())
    }

    /// A text's tokens, and the one range that the model pools.
    fn sequence(&self, text: &str, purpose: Purpose) -> Result<Sequence> {
        let text = self.model.usage.prefixed(text, purpose);
        let ids = self.tokenizer.encode(&text, true).map_err(|problem| self.model.unusable(problem))?;
        let pooled = match self.model.usage.pooling {
            Pooling::Mean => 0..ids.len(),
            Pooling::Cls => 0..ids.len().min(1),
        };
        Ok(Sequence::new(ids, vec![pooled]))
    }
}

impl Embedder for Bert {
    fn name(&self) -> &str {
        &self.model.name
    }

    fn dimensions(&self) -> usize {
        self.encoder.config.hidden_size
    }

    fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
        let sequences = match texts {
            [text] => vec![self.sequence(text, purpose)?],
            _ => texts.par_iter().map(|text| self.sequence(text, purpose)).collect::<Result<_>>()?,
        };
        self.pool(&sequences)?.into_iter().flatten().map(|pooled| self.centred(pooled)).collect()
    }

    fn resemblances(&self, words: &[&str], texts: &[&str]) -> Option<Vec<Vec<f32>>> {
        let resemblance = Resemblance::new(&self.tokenizer, self.encoder.words().ok()?, self.dimensions(), words);
        let ((front, back), known) = (texts.split_at(texts.len() / 2), self.lexicon.read().ok()?);
        let (front, back) = with_helper(|| resemblance.of(front, &known), || resemblance.of(back, &known));
        drop(known);
        // No search waits for another to keep a few words.
        if let Ok(mut known) = self.lexicon.try_write() {
            known.absorb(&front.1);
            known.absorb(&back.1);
        }
        Some([front.0, back.0].concat())
    }
}

/// The mean of rows that are `width` long, or zeros if there are none.
fn mean(rows: &[f32], width: usize) -> Vec<f32> {
    let (mut sums, count) = (vec![0.0; width], (rows.len() / width).max(1));
    rows.chunks_exact(width).for_each(|row| math::add(&mut sums, row));
    sums.into_iter().map(|sum| sum / count as f32).collect()
}

/// Cuts the texts into runs of about equal work. With no padding, sorting them by length would gain nothing.
fn pack(texts: &[Sequence], threads: usize) -> Vec<&[Sequence]> {
    let total: usize = texts.iter().map(|text| text.ids.len()).sum();
    // As many runs for each thread, so that none is left to finish alone.
    let target = total.div_ceil(total.div_ceil(BATCH_TOKENS * threads).max(1) * threads);
    let (mut batches, mut start, mut tokens) = (Vec::new(), 0, 0);
    for (index, text) in texts.iter().enumerate() {
        tokens += text.ids.len();
        if tokens >= target || index + 1 == texts.len() {
            batches.push(&texts[start..=index]);
            (start, tokens) = (index + 1, 0);
        }
    }
    batches
}
