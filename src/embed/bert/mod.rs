//! The built-in engine: a BERT encoder with int8 weights, which needs no native library.
//!
//! Activations are quantised token by token and texts are packed without padding, so a text's vector is the same
//! whatever else is in its batch.

mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod checkpoint;
mod encoder;
mod gemm;
mod levels;
mod linear;
mod math;
mod prepared;
mod tokenizer;
mod trie;
#[cfg(target_arch = "x86_64")]
mod vnni;
mod vocabulary;

use std::path::Path;

use rayon::prelude::*;

use self::encoder::{Encoder, Scratch};
pub(super) use self::linear::Kernel;
use self::tokenizer::Tokenizer;
use super::model::Model;
use super::{Embedder, Purpose, unit_vector};
use crate::Result;

/// Tokens that one thread takes at a time: enough to pay for reading the weights, and few enough to share out evenly.
const BATCH_TOKENS: usize = 384;

pub(super) struct Bert {
    model: Model,
    tokenizer: Tokenizer,
    encoder: Encoder,
}

impl Bert {
    /// Loads the model in `folder`, and keeps what it derives from the files in `prepared`.
    pub fn load(model: &Model, folder: &Path, prepared: &Path, kernel: Kernel) -> Result<Self> {
        let unusable = |problem| model.unusable(problem);
        let encoder = Encoder::load(folder, &model.weights, prepared, kernel).map_err(unusable)?;
        let max_tokens = model.usage.max_tokens.min(encoder.config.max_position_embeddings);
        let tokenizer = Tokenizer::load(folder, prepared, max_tokens).map_err(unusable)?;
        Ok(Self { model: model.clone(), tokenizer, encoder })
    }

    fn tokenize(&self, text: &str, purpose: Purpose) -> Result<Vec<u32>> {
        self.tokenizer.encode(&self.model.usage.prefixed(text, purpose)).map_err(|problem| self.model.unusable(problem))
    }

    fn encode(&self, batch: &[Vec<u32>], scratch: &mut Scratch) -> Result<Vec<Vec<f32>>> {
        let pooled = self
            .encoder
            .run(batch, self.model.usage.pooling, scratch)
            .map_err(|problem| self.model.unusable(problem))?;
        pooled.into_iter().map(|vector| unit_vector(&self.model.name, vector)).collect()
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
        if let [text] = texts {
            // A query does not wait for a thread pool that is starting, or busy with an import.
            return self.encode(&[self.tokenize(text, purpose)?], &mut Scratch::default());
        }
        let tokens: Vec<_> = texts.par_iter().map(|text| self.tokenize(text, purpose)).collect::<Result<_>>()?;
        let batches = pack(&tokens, rayon::current_num_threads());
        let encoded =
            batches.par_iter().with_max_len(1).map_init(Scratch::default, |scratch, batch| self.encode(batch, scratch));
        Ok(encoded.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

/// Cuts the texts into runs of about equal work. With no padding, sorting them by length would gain nothing.
fn pack(texts: &[Vec<u32>], threads: usize) -> Vec<&[Vec<u32>]> {
    let total: usize = texts.iter().map(Vec::len).sum();
    // As many runs for each thread, so that none is left to finish alone.
    let target = total.div_ceil(total.div_ceil(BATCH_TOKENS * threads).max(1) * threads);
    let (mut batches, mut start, mut tokens) = (Vec::new(), 0, 0);
    for (index, text) in texts.iter().enumerate() {
        tokens += text.len();
        if tokens >= target || index + 1 == texts.len() {
            batches.push(&texts[start..=index]);
            (start, tokens) = (index + 1, 0);
        }
    }
    batches
}
