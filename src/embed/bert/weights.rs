//! From a checkpoint, and perhaps an adapter, to the layers that the encoder runs.

use std::path::Path;
use std::sync::Arc;

use super::adapter::Adapter;
use super::checkpoint::Checkpoint;
use super::config::Config;
use super::layout::{self, Dense};
use super::linear::{Kernel, Linear};
use super::prepared::{Prepared, Writer};
use super::rotary::Rotary;

pub(super) struct Layer {
    /// The file that holds the four products' weights.
    pub file: Arc<Prepared>,
    /// Queries, keys and values, side by side.
    pub projection: Linear,
    pub rotary: Option<Rotary>,
    /// How many tokens to either side a token attends to, if not to all.
    pub reach: Option<usize>,
    pub attention_output: Linear,
    pub attention_norm: Norm,
    /// In a gated block, the values to activate and their gates, side by side.
    pub expand: Linear,
    pub contract: Linear,
    pub output_norm: Norm,
}

pub(super) struct Norm {
    pub gain: Vec<f32>,
    pub bias: Vec<f32>,
}

/// What layers are made from.
pub(super) struct Source<'a> {
    pub config: &'a Config,
    pub checkpoint: &'a Checkpoint,
    /// The files of those two.
    pub files: [&'a Path; 2],
    pub kernel: Kernel,
}

impl Source<'_> {
    /// Keeps the int8 weights in the folder `prepared`. The layers that an adapter changes get a file of their own,
    /// and the others are the plain model's.
    pub fn layers(&self, adapter: Option<&Adapter>, prepared: &Path) -> Result<Vec<Layer>, String> {
        let all = 0..self.config.num_hidden_layers;
        let plain = self.open(all.clone(), None, prepared)?;
        let mut layers = all.map(|index| self.layer(index, &plain, index)).collect::<Result<Vec<_>, _>>()?;
        if let Some(adapter) = adapter {
            let changed = adapter.layers(self.config)?;
            let file = self.open(changed.iter().copied(), Some(adapter), prepared)?;
            for (place, index) in changed.into_iter().enumerate() {
                layers[index] = self.layer(index, &file, place)?;
            }
        }
        Ok(layers)
    }

    pub fn norm(&self, module: &str) -> Result<Norm, String> {
        let width = self.config.hidden_size;
        Ok(Norm {
            gain: self.checkpoint.floats(&format!("{module}.weight"), 1, width)?,
            bias: self.bias(module, width)?,
        })
    }

    /// ModernBERT has biases only if it was configured to.
    fn bias(&self, module: &str, width: usize) -> Result<Vec<f32>, String> {
        let name = format!("{module}.bias");
        if self.config.is_modern() && !self.checkpoint.has(&name) {
            return Ok(vec![0.0; width]);
        }
        self.checkpoint.floats(&name, 1, width)
    }

    fn open(
        &self,
        layers: impl Iterator<Item = usize>,
        adapter: Option<&Adapter>,
        prepared: &Path,
    ) -> Result<Arc<Prepared>, String> {
        let variant = adapter.map(|adapter| format!("-{}", adapter.checksum)).unwrap_or_default();
        let path = prepared.join(format!("weights-{}{variant}", self.kernel.name()));
        let mut parts = layers.flat_map(|layer| layout::dense_parts(self.config, layer));
        let make = |writer: &mut Writer| parts.try_for_each(|dense| self.prepare(&dense, adapter, writer));
        Prepared::open(&path, &self.files, &variant, make).map(Arc::new)
    }

    fn prepare(&self, dense: &Dense, adapter: Option<&Adapter>, writer: &mut Writer) -> Result<(), String> {
        let (mut stacked, mut bias) = (Vec::new(), Vec::new());
        for module in &dense.modules {
            let name = format!("{module}.weight");
            let mut weights = self.checkpoint.floats(&name, dense.outputs, dense.inputs)?;
            if let Some(adapter) = adapter {
                adapter.merge(&name, &mut weights, dense.inputs)?;
            }
            stacked.extend(weights);
            bias.extend(self.bias(module, dense.outputs)?);
        }
        Linear::prepare(self.kernel, &stacked, &bias, writer);
        Ok(())
    }

    /// The model's layer `index`, which `file` holds after `place` others.
    fn layer(&self, index: usize, file: &Arc<Prepared>, place: usize) -> Result<Layer, String> {
        let config = self.config;
        let [projection, attention_output, expand, contract] =
            std::array::from_fn(|part| Linear::new(self.kernel, place * 4 + part));
        let [attention_norm, output_norm] = layout::norms(config, index).map(|module| self.norm(&module));
        let head_size = config.hidden_size / config.num_attention_heads;
        Ok(Layer {
            file: Arc::clone(file),
            projection,
            rotary: config.rotary_base(index).map(|base| Rotary::new(base, head_size)).transpose()?,
            reach: config.reach(index),
            attention_output,
            attention_norm: attention_norm?,
            expand,
            contract,
            output_norm: output_norm?,
        })
    }
}
