//! BERT's forward pass.

use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, LazyLock};
use std::thread;

use super::attention::{self, attend};
use super::checkpoint::{Checkpoint, Config};
use super::linear::{self, Kernel, Linear};
use super::math::{add_and_normalize, gelu};
use super::prepared::{Prepared, Writer};
use crate::embed::model::Pooling;

/// Tokens that go through the dense layers together. Their activations stay in the processor's cache.
const BLOCK: usize = 96;
/// With fewer tokens, a second thread costs what it saves.
const SHARED_FROM: usize = 8;
/// The other half is seldom far behind, and waking a thread takes longer than asking this often.
const POLLS: usize = 1000;
static HAS_TWO_CORES: LazyLock<bool> =
    LazyLock::new(|| thread::available_parallelism().is_ok_and(|cores| cores.get() > 1));

const WORDS: &str = "embeddings.word_embeddings.weight";
const POSITIONS: &str = "embeddings.position_embeddings.weight";
const TOKEN_TYPES: &str = "embeddings.token_type_embeddings.weight";

pub(super) struct Encoder {
    pub config: Config,
    /// Embeddings are looked up here as they are needed, since a large vocabulary is most of a model's size.
    checkpoint: Checkpoint,
    weights: Prepared,
    input_norm: Norm,
    layers: Vec<Layer>,
    /// Each run holds a clone, so the count tells whether any other is under way.
    runs: Arc<()>,
}

struct Layer {
    /// Queries, keys and values, side by side.
    projection: Linear,
    attention_output: Linear,
    attention_norm: Norm,
    expand: Linear,
    contract: Linear,
    output_norm: Norm,
}

struct Norm {
    gain: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

/// Buffers that all layers of a batch share.
#[derive(Default)]
pub(super) struct Scratch {
    hidden: Vec<f32>,
    projected: Vec<f32>,
    context: Vec<f32>,
    expanded: Vec<f32>,
    update: Vec<f32>,
    linear: linear::Scratch,
    attention: attention::Scratch,
}

/// A layer's dense parts in the order that they are prepared: the tensors that are stacked, and each one's inputs
/// and outputs.
fn dense_parts(config: &Config) -> [(&'static [&'static str], usize, usize); 4] {
    let (hidden, inner) = (config.hidden_size, config.intermediate_size);
    [
        (&["attention.self.query", "attention.self.key", "attention.self.value"], hidden, hidden),
        (&["attention.output.dense"], hidden, hidden),
        (&["intermediate.dense"], hidden, inner),
        (&["output.dense"], inner, hidden),
    ]
}

fn prepare(checkpoint: &Checkpoint, config: &Config, kernel: Kernel, writer: &mut Writer) -> Result<(), String> {
    for layer in 0..config.num_hidden_layers {
        for (names, inputs, outputs) in dense_parts(config) {
            let (mut weights, mut bias) = (Vec::new(), Vec::new());
            for name in names {
                weights.extend(checkpoint.floats(&format!("encoder.layer.{layer}.{name}.weight"), outputs, inputs)?);
                bias.extend(checkpoint.floats(&format!("encoder.layer.{layer}.{name}.bias"), 1, outputs)?);
            }
            Linear::prepare(kernel, &weights, &bias, writer);
        }
    }
    Ok(())
}

impl Encoder {
    pub fn load(folder: &Path, weights_file: &str, prepared: &Path, kernel: Kernel) -> Result<Self, String> {
        let config = Config::read(folder)?;
        let source = folder.join(weights_file);
        let checkpoint = Checkpoint::open(&source)?;
        for table in [WORDS, POSITIONS, TOKEN_TYPES] {
            checkpoint.tensor(table, config.hidden_size)?;
        }
        let path = prepared.join(format!("weights-{}", kernel.name()));
        let weights = Prepared::open(&path, &[&source, &folder.join("config.json")], |writer| {
            prepare(&checkpoint, &config, kernel, writer)
        })?;
        let norm = |name: &str| -> Result<Norm, String> {
            let part = |part| checkpoint.floats(&format!("{name}.LayerNorm.{part}"), 1, config.hidden_size);
            Ok(Norm { gain: part("weight")?, bias: part("bias")?, epsilon: config.layer_norm_eps.unwrap_or(1e-12) })
        };
        let layer = |index: usize| {
            let [projection, attention_output, expand, contract] =
                std::array::from_fn(|part| Linear::new(kernel, index * 4 + part));
            let attention_norm = norm(&format!("encoder.layer.{index}.attention.output"))?;
            let output_norm = norm(&format!("encoder.layer.{index}.output"))?;
            Ok(Layer { projection, attention_output, attention_norm, expand, contract, output_norm })
        };
        let layers = (0..config.num_hidden_layers).map(layer).collect::<Result<_, String>>()?;
        let input_norm = norm("embeddings")?;
        Ok(Self { config, checkpoint, weights, input_norm, layers, runs: Arc::default() })
    }

    /// One vector for each text, not yet of unit length.
    pub fn run(&self, texts: &[Vec<u32>], pooling: Pooling, scratch: &mut Scratch) -> Result<Vec<Vec<f32>>, String> {
        let _running = Arc::clone(&self.runs);
        self.look_up(texts, scratch)?;
        let is_shared = texts.len() == 1 && self.run_on_two_threads(&mut scratch.hidden);
        for layer in self.layers.iter().filter(|_| !is_shared) {
            self.project(layer, scratch);
            self.attend(texts.iter().map(Vec::len), scratch);
            self.feed_forward(layer, scratch);
        }
        let width = self.config.hidden_size;
        let mut tokens = scratch.hidden.chunks_exact(width);
        let pool = |text: &Vec<u32>| {
            let mut sum = vec![0.0; width];
            for (position, token) in tokens.by_ref().take(text.len()).enumerate() {
                if pooling == Pooling::Mean || position == 0 {
                    sum.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
                }
            }
            sum
        };
        Ok(texts.iter().map(pool).collect())
    }

    fn look_up(&self, texts: &[Vec<u32>], Scratch { hidden, context, .. }: &mut Scratch) -> Result<(), String> {
        let width = self.config.hidden_size;
        let table = |name| self.checkpoint.tensor(name, width);
        let (words, positions, token_types) = (table(WORDS)?, table(POSITIONS)?, table(TOKEN_TYPES)?);
        for buffer in [&mut *hidden, &mut *context] {
            buffer.clear();
            buffer.resize(texts.iter().map(Vec::len).sum::<usize>() * width, 0.0);
        }
        let rows = hidden.chunks_exact_mut(width).zip(context.chunks_exact_mut(width));
        for ((position, &id), (word, place)) in texts.iter().flat_map(|text| text.iter().enumerate()).zip(rows) {
            words.add_row(id as usize, word).ok_or("its tokenizer has more tokens than its weights")?;
            let placed = positions.add_row(position, place).and(token_types.add_row(0, place));
            placed.ok_or("its weights have fewer positions than config.json says")?;
        }
        self.input_norm.add(hidden, context);
        Ok(())
    }

    /// Takes one text through all layers, half of its tokens on each of two threads, if a core is likely to be free.
    ///
    /// The halves meet only in attention, and the result is the same to the bit.
    fn run_on_two_threads(&self, hidden: &mut [f32]) -> bool {
        let (width, tokens) = (self.config.hidden_size, hidden.len() / self.config.hidden_size);
        // A rayon worker must not block here: rten-gemm, on the other half, may be waiting for that very worker.
        let is_busy = Arc::strong_count(&self.runs) > 2 || rayon::current_thread_index().is_some();
        if tokens < SHARED_FROM || is_busy || !*HAS_TWO_CORES {
            return false;
        }
        let (front, back) = hidden.split_at_mut(tokens.div_ceil(2) * width);
        let ((to_front, from_back), (to_back, from_front)) = (channel(), channel());
        thread::scope(|scope| {
            let helper =
                thread::Builder::new().spawn_scoped(scope, move || self.run_half(back, false, to_front, from_front));
            helper.map(|_| self.run_half(front, true, to_back, from_back)).is_ok()
        })
    }

    fn run_half(&self, hidden: &mut [f32], is_front: bool, to_other: Sender<Vec<f32>>, from_other: Receiver<Vec<f32>>) {
        let (mut scratch, width) = (Scratch { hidden: hidden.to_vec(), ..Scratch::default() }, self.config.hidden_size);
        for layer in &self.layers {
            self.project(layer, &mut scratch);
            // Either fails only if the other half has panicked, which its scope then reports.
            let Some(other) = to_other.send(scratch.projected.clone()).ok().and_then(|()| awaited(&from_other)) else {
                return;
            };
            let (own, start) = (&scratch.projected[..], if is_front { 0 } else { other.len() / 3 });
            scratch.projected = if is_front { [own, &other] } else { [&other, own] }.concat();
            scratch.context.resize(scratch.projected.len() / 3, 0.0);
            self.attend([scratch.context.len() / width].into_iter(), &mut scratch);
            scratch.context.copy_within(start..start + hidden.len(), 0);
            self.feed_forward(layer, &mut scratch);
        }
        hidden.copy_from_slice(&scratch.hidden);
    }

    /// Fills `projected` with each token's query, key and value.
    fn project(&self, layer: &Layer, Scratch { hidden, projected, linear, .. }: &mut Scratch) {
        let width = self.config.hidden_size;
        projected.resize(hidden.len() * 3, 0.0);
        for (hidden, projected) in hidden.chunks(BLOCK * width).zip(projected.chunks_mut(BLOCK * width * 3)) {
            layer.projection.apply(&self.weights, hidden, projected, linear);
        }
    }

    /// Fills `context` with what each token gathers from the tokens of its own text. The texts are of these `lengths`.
    fn attend(
        &self,
        lengths: impl Iterator<Item = usize>,
        Scratch { projected, context, attention, .. }: &mut Scratch,
    ) {
        let (width, heads, mut start) = (self.config.hidden_size, self.config.num_attention_heads, 0);
        for length in lengths {
            let end = start + length * width;
            attend(&projected[start * 3..end * 3], width, heads, &mut context[start..end], attention);
            start = end;
        }
    }

    /// The rest of a layer, in which tokens do not meet.
    fn feed_forward(&self, layer: &Layer, scratch: &mut Scratch) {
        let Scratch { hidden, context, expanded, update, linear, .. } = scratch;
        let width = self.config.hidden_size;
        for (hidden, context) in hidden.chunks_mut(BLOCK * width).zip(context.chunks(BLOCK * width)) {
            update.resize(hidden.len(), 0.0);
            expanded.resize(hidden.len() / width * self.config.intermediate_size, 0.0);
            layer.attention_output.apply(&self.weights, &context[..hidden.len()], update, linear);
            layer.attention_norm.add(hidden, update);
            layer.expand.apply(&self.weights, hidden, expanded, linear);
            gelu(expanded);
            layer.contract.apply(&self.weights, expanded, update, linear);
            layer.output_norm.add(hidden, update);
        }
    }
}

fn awaited<T>(from: &Receiver<T>) -> Option<T> {
    let poll = |_| from.try_recv().inspect_err(|_| thread::yield_now()).ok();
    (0..POLLS).find_map(poll).or_else(|| from.recv().ok())
}

impl Norm {
    fn add(&self, hidden: &mut [f32], update: &[f32]) {
        add_and_normalize(hidden, update, &self.gain, &self.bias, self.epsilon);
    }
}
