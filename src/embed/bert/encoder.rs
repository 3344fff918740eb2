//! BERT's forward pass.

use std::path::Path;

use super::attention::{self, attend};
use super::checkpoint::{Checkpoint, Config};
use super::linear::{self, Kernel, Linear};
use super::math::{add_and_normalize, gelu};
use super::prepared::{Prepared, Writer};
use crate::embed::model::Pooling;

/// Tokens that go through the dense layers together. Their activations stay in the processor's cache.
const BLOCK: usize = 96;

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
        Ok(Self { config, checkpoint, weights, input_norm, layers })
    }

    /// One vector for each text, not yet of unit length.
    pub fn run(&self, texts: &[Vec<u32>], pooling: Pooling, scratch: &mut Scratch) -> Result<Vec<Vec<f32>>, String> {
        let width = self.config.hidden_size;
        self.look_up(texts, scratch)?;
        for layer in &self.layers {
            self.attend(layer, texts, scratch);
            self.feed_forward(layer, scratch);
        }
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

    /// Fills `context` with what each token gathers from the tokens of its own text.
    fn attend(&self, layer: &Layer, texts: &[Vec<u32>], scratch: &mut Scratch) {
        let Scratch { hidden, projected, context, linear, attention, .. } = scratch;
        let width = self.config.hidden_size;
        projected.resize(hidden.len() * 3, 0.0);
        for (hidden, projected) in hidden.chunks(BLOCK * width).zip(projected.chunks_mut(BLOCK * width * 3)) {
            layer.projection.apply(&self.weights, hidden, projected, linear);
        }
        let mut start = 0;
        for text in texts {
            let end = start + text.len() * width;
            attend(
                &projected[start * 3..end * 3],
                width,
                self.config.num_attention_heads,
                &mut context[start..end],
                attention,
            );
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
            layer.attention_output.apply(&self.weights, context, update, linear);
            layer.attention_norm.add(hidden, update);
            layer.expand.apply(&self.weights, hidden, expanded, linear);
            gelu(expanded);
            layer.contract.apply(&self.weights, expanded, update, linear);
            layer.output_norm.add(hidden, update);
        }
    }
}

impl Norm {
    fn add(&self, hidden: &mut [f32], update: &[f32]) {
        add_and_normalize(hidden, update, &self.gain, &self.bias, self.epsilon);
    }
}
