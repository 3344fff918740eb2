//! A low-rank adapter: for a dense weight `NAME`, the tensors `NAME.a` and `NAME.b`, whose product b·a is added to it.
//!
//! It may also hold `roles`, with a vector for each part that a token can play.

use std::collections::HashSet;

use super::checkpoint::Checkpoint;
use super::config::Config;
use super::layout;

const ROLES: &str = "roles";

/// What is added to a token's state, by its role, before the first layer that the adapter changes.
#[derive(Default)]
pub(super) struct Roles {
    pub layer: usize,
    pub vectors: Vec<f32>,
}

pub(in crate::embed) struct Adapter {
    tensors: Checkpoint<&'static [u8]>,
    /// Tells this adapter from others, in the names and stamps of files.
    pub checksum: String,
}

impl Adapter {
    pub fn new(safetensors: &'static [u8]) -> Result<Self, String> {
        let checksum = format!("{:08x}-{:x}", crc32fast::hash(safetensors), safetensors.len());
        Ok(Self { tensors: Checkpoint::new(safetensors).map_err(blame)?, checksum })
    }

    /// The layers that it changes. Factors of a weight that the model lacks mean that it was made for another.
    pub(super) fn layers(&self, config: &Config) -> Result<Vec<usize>, String> {
        let names = self.tensors.names();
        let factored = names.iter().filter_map(|name| name.strip_suffix(".a").or_else(|| name.strip_suffix(".b")));
        let mut unplaced: HashSet<_> = factored.filter(|name| name.ends_with(".weight")).collect();
        let is_changed =
            |layer: &usize| layout::dense_weights(config, *layer).filter(|name| unplaced.remove(&**name)).count() > 0;
        let layers = (0..config.num_hidden_layers).filter(is_changed).collect();
        match unplaced.into_iter().min() {
            Some(name) => Err(blame(format!("{name} is not one of the model's dense weights"))),
            None => Ok(layers),
        }
    }

    pub(super) fn roles(&self, config: &Config) -> Result<Roles, String> {
        if !self.tensors.has(ROLES) {
            return Ok(Roles::default());
        }
        let rows = self.tensors.tensor(ROLES, config.hidden_size).map_err(blame)?.rows();
        let vectors = self.tensors.floats(ROLES, rows, config.hidden_size).map_err(blame)?;
        Ok(Roles { layer: self.layers(config)?.first().copied().unwrap_or(0), vectors })
    }

    /// Adds its change, if it has one, to the weights of that name. They have a row of `inputs` for each output.
    pub(super) fn merge(&self, name: &str, weights: &mut [f32], inputs: usize) -> Result<(), String> {
        let (a, b) = (format!("{name}.a"), format!("{name}.b"));
        if !self.tensors.has(&a) && !self.tensors.has(&b) {
            return Ok(());
        }
        let rank = self.tensors.tensor(&a, inputs).map_err(blame)?.rows();
        let a = self.tensors.floats(&a, rank, inputs).map_err(blame)?;
        let b = self.tensors.floats(&b, weights.len() / inputs, rank).map_err(blame)?;
        for (row, factors) in weights.chunks_exact_mut(inputs).zip(b.chunks_exact(rank)) {
            for (factor, direction) in factors.iter().zip(a.chunks_exact(inputs)) {
                row.iter_mut().zip(direction).for_each(|(weight, step)| *weight += factor * step);
            }
        }
        Ok(())
    }
}

fn blame(problem: String) -> String {
    format!("its adapter does not fit ({problem})")
}
