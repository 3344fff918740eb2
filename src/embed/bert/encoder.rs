//! The forward pass of BERT and ModernBERT.

use std::path::Path;
use std::sync::Arc;

use super::adapter::{Adapter, Roles};
use super::aligned::Aligned;
use super::attention::{self, attend};
use super::checkpoint::{Checkpoint, Tensor};
use super::config::{Activation, Config};
use super::layout::{self, POSITIONS, TOKEN_TYPES};
use super::linear::{self, Kernel};
use super::math::{add, add_and_normalize, gelu, multiply, silu};
use super::weights::{Layer, Norm, Source};
use crate::util::{engage, has_helper, with_helper};

/// Tokens that go through the dense layers together. Their activations stay in the processor's cache.
const BLOCK: usize = 96;
/// With fewer tokens, a second thread costs what it saves.
const SHARED_FROM: usize = 8;

pub(super) struct Encoder {
    pub config: Config,
    /// Embeddings are looked up here as they are needed, since a large vocabulary is most of a model's size.
    checkpoint: Checkpoint,
    input_norm: Norm,
    layers: Vec<Layer>,
    roles: Roles,
    /// Each run holds a clone, so the count tells whether any other is under way.
    runs: Arc<()>,
}

/// Buffers that all layers of a batch share.
#[derive(Default)]
pub(super) struct Scratch {
    /// Each token's state after the latest norm.
    hidden: Aligned,
    /// The sum of all updates so far, which ModernBERT's norms read and leave as it is. BERT does not use it.
    residual: Aligned,
    projected: Aligned,
    /// The same of both halves, where two threads share a text.
    joined: Aligned,
    context: Aligned,
    expanded: Aligned,
    ungated: Aligned,
    update: Aligned,
    linear: linear::Scratch,
    attention: attention::Scratch,
}

impl Encoder {
    pub fn load(
        folder: &Path,
        weights_file: &str,
        adapter: Option<&Adapter>,
        prepared: &Path,
        kernel: Kernel,
    ) -> Result<Self, String> {
        let config = Config::read(folder)?;
        let files = [&*folder.join(weights_file), &*folder.join("config.json")];
        let checkpoint = Checkpoint::open(files[0])?;
        let places: &[_] = if config.is_modern() { &[] } else { &[POSITIONS, TOKEN_TYPES] };
        for table in [layout::words(&config)].iter().chain(places) {
            checkpoint.tensor(table, config.hidden_size)?;
        }
        let source = Source { config: &config, checkpoint: &checkpoint, files, kernel };
        let (layers, input_norm) = (source.layers(adapter, prepared)?, source.norm(layout::input_norm(&config))?);
        let roles = adapter.map(|adapter| adapter.roles(&config)).transpose()?.unwrap_or_default();
        Ok(Self { config, checkpoint, input_norm, layers, roles, runs: Arc::default() })
    }

    /// A vector for each token of the vocabulary.
    pub fn words(&self) -> Result<Tensor<'_>, String> {
        self.checkpoint.tensor(layout::words(&self.config), self.config.hidden_size)
    }

    /// The final state of each token of the texts, one after another. `roles` has one for each token, or none at all.
    pub fn run<'s>(&self, texts: &[&[u32]], roles: &[u8], scratch: &'s mut Scratch) -> Result<&'s [f32], String> {
        let _running = Arc::clone(&self.runs);
        self.look_up(texts, scratch)?;
        if !(texts.len() == 1 && roles.is_empty() && self.run_on_two_threads(&mut scratch.hidden)) {
            scratch.residual.clear();
            scratch.residual.append(&scratch.hidden);
            for (number, layer) in self.layers.iter().enumerate() {
                if number == self.roles.layer && !roles.is_empty() {
                    self.add_roles(roles, scratch)?;
                }
                self.project(layer, scratch);
                self.attend(layer, texts.iter().map(|text| text.len()), scratch);
                self.feed_forward(layer, scratch);
            }
        }
        Ok(&scratch.hidden)
    }

    fn look_up(&self, texts: &[&[u32]], Scratch { hidden, context, .. }: &mut Scratch) -> Result<(), String> {
        let width = self.config.hidden_size;
        let table = |name| self.checkpoint.tensor(name, width);
        for buffer in [&mut *hidden, &mut *context] {
            buffer.clear();
            buffer.resize(texts.iter().map(|text| text.len()).sum::<usize>() * width);
        }
        let words = self.words()?;
        for (&id, word) in texts.iter().copied().flatten().zip(hidden.chunks_exact_mut(width)) {
            words.add_row(id as usize, word).ok_or("its tokenizer has more tokens than its weights")?;
        }
        if !self.config.is_modern() {
            let (positions, token_types) = (table(POSITIONS)?, table(TOKEN_TYPES)?);
            for (position, place) in texts.iter().flat_map(|text| 0..text.len()).zip(context.chunks_exact_mut(width)) {
                let placed = positions.add_row(position, place).and(token_types.add_row(0, place));
                placed.ok_or("its weights have fewer positions than config.json says")?;
            }
        }
        add_and_normalize(hidden, context, &self.input_norm.gain, &self.input_norm.bias, self.config.epsilon());
        Ok(())
    }

    fn add_roles(&self, roles: &[u8], Scratch { hidden, residual, update, .. }: &mut Scratch) -> Result<(), String> {
        update.clear();
        for &role in roles {
            update.append(
                self.roles
                    .vectors
                    .chunks_exact(self.config.hidden_size)
                    .nth(role.into())
                    .ok_or("its adapter has too few roles")?,
            );
        }
        match self.roles.layer.checked_sub(1).filter(|_| self.config.is_modern()) {
            Some(before) => self.end_block(&self.layers[before].output_norm, update, hidden, residual),
            None => [hidden, residual].into_iter().for_each(|states| add(states, update)),
        }
        Ok(())
    }

    /// Takes one text through all layers, half of its tokens on each of two threads, if a core is likely to be free.
    ///
    /// The halves meet only in attention, and the result is the same to the bit.
    fn run_on_two_threads(&self, hidden: &mut [f32]) -> bool {
        let (width, tokens) = (self.config.hidden_size, hidden.len() / self.config.hidden_size);
        // A rayon worker must not block here: rten-gemm, on the other half, may be waiting for that very worker.
        let is_busy = Arc::strong_count(&self.runs) > 2 || rayon::current_thread_index().is_some();
        if tokens < SHARED_FROM || is_busy || !has_helper() {
            return false;
        }
        let _helper = engage();
        let (front, back) = hidden.split_at(tokens.div_ceil(2) * width);
        let starting_from =
            |states: &[f32]| Scratch { hidden: states.into(), residual: states.into(), ..Scratch::default() };
        let (mut front, mut back, middle) = (starting_from(front), starting_from(back), tokens.div_ceil(2));
        let mut projected = <[Aligned; 2]>::default();
        for number in 0..=self.layers.len() {
            let advance = |half: &mut Scratch, first_token| {
                if let Some(layer) = self.layers[..number].last() {
                    self.attend_to_both(layer, &projected, first_token, half);
                    self.feed_forward(layer, half);
                }
                self.layers.get(number).inspect(|layer| self.project(layer, half));
            };
            with_helper(|| advance(&mut front, 0), || advance(&mut back, middle));
            std::mem::swap(&mut projected[0], &mut front.projected);
            std::mem::swap(&mut projected[1], &mut back.projected);
        }
        hidden.copy_from_slice(&[&front.hidden[..], &back.hidden[..]].concat());
        true
    }

    /// Fills the `context` of one half of a text, which starts at `first_token`, from what both halves have `projected`.
    fn attend_to_both(&self, layer: &Layer, projected: &[Aligned; 2], first_token: usize, half: &mut Scratch) {
        let Scratch { hidden, joined, context, attention, .. } = half;
        let (width, heads) = (self.config.hidden_size, self.config.num_attention_heads);
        joined.clear();
        projected.iter().for_each(|rows| joined.append(rows));
        if let Some(rotary) = &layer.rotary {
            rotary.apply(joined, width);
        }
        context.resize(hidden.len());
        attend(joined, width, heads, layer.reach, first_token, context, attention);
    }

    /// Fills `projected` with each token's query, key and value.
    fn project(&self, layer: &Layer, Scratch { hidden, projected, linear, .. }: &mut Scratch) {
        let width = self.config.hidden_size;
        projected.resize(hidden.len() * 3);
        for (hidden, projected) in hidden.chunks(BLOCK * width).zip(projected.chunks_mut(BLOCK * width * 3)) {
            layer.projection.apply(&layer.file, hidden, projected, linear);
        }
    }

    /// Fills `context` with what each token gathers from the tokens of its own text. The texts are of these `lengths`.
    fn attend(
        &self,
        layer: &Layer,
        lengths: impl Iterator<Item = usize>,
        Scratch { projected, context, attention, .. }: &mut Scratch,
    ) {
        let (width, heads, mut start) = (self.config.hidden_size, self.config.num_attention_heads, 0);
        for length in lengths {
            let end = start + length * width;
            let projected = &mut projected[start * 3..end * 3];
            if let Some(rotary) = &layer.rotary {
                rotary.apply(projected, width);
            }
            attend(projected, width, heads, layer.reach, 0, &mut context[start..end], attention);
            start = end;
        }
    }

    /// The rest of a layer, in which tokens do not meet.
    fn feed_forward(&self, layer: &Layer, scratch: &mut Scratch) {
        let Scratch { hidden, residual, context, expanded, ungated, update, linear, .. } = scratch;
        let (width, inner) = (self.config.hidden_size, self.config.intermediate_size);
        let activate = match self.config.activation() {
            Activation::Gelu => gelu,
            Activation::Silu => silu,
        };
        let states = hidden.chunks_mut(BLOCK * width).zip(residual.chunks_mut(BLOCK * width));
        for ((hidden, residual), context) in states.zip(context.chunks(BLOCK * width)) {
            update.resize(hidden.len());
            expanded.resize(hidden.len() / width * inner);
            layer.attention_output.apply(&layer.file, &context[..hidden.len()], update, linear);
            self.end_block(&layer.attention_norm, update, hidden, residual);
            if self.config.is_modern() {
                ungated.resize(2 * expanded.len());
                layer.expand.apply(&layer.file, hidden, ungated, linear);
                for (row, gated) in ungated.chunks_exact_mut(2 * inner).zip(expanded.chunks_exact_mut(inner)) {
                    let (values, gates) = row.split_at_mut(inner);
                    activate(values);
                    multiply(values, gates, gated);
                }
            } else {
                layer.expand.apply(&layer.file, hidden, expanded, linear);
                activate(expanded);
            }
            layer.contract.apply(&layer.file, expanded, update, linear);
            self.end_block(&layer.output_norm, update, hidden, residual);
        }
    }

    /// Adds a block's `update` to the stream, and leaves the next block's input in `hidden`.
    fn end_block(&self, norm: &Norm, update: &[f32], hidden: &mut [f32], residual: &mut [f32]) {
        if self.config.is_modern() {
            hidden.copy_from_slice(residual);
            add(residual, update);
        }
        add_and_normalize(hidden, update, &norm.gain, &norm.bias, self.config.epsilon());
    }
}
