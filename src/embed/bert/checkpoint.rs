//! A model as it was published: its configuration, and its tensors in a mapped safetensors file.

use std::path::Path;

use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors, tensor::Metadata};
use serde::Deserialize;

use super::{attention, linear, prepared};
use crate::embed::folder::read_json;

/// The fields of `config.json` that shape the encoder.
#[derive(Deserialize)]
pub(super) struct Config {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    pub layer_norm_eps: Option<f32>,
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self, String> {
        let json = read_json(folder, "config.json")?;
        for (key, supported) in
            [("model_type", "bert"), ("hidden_act", "gelu"), ("position_embedding_type", "absolute")]
        {
            if let Some(found) = json[key].as_str().filter(|&found| found != supported) {
                return Err(format!("its {key} is {found}, and the built-in engine runs only {supported}"));
            }
        }
        let config =
            Self::deserialize(json).map_err(|error| format!("config.json does not describe a BERT model ({error})"))?;
        let divides = |size: usize, step: usize| size > 0 && size.is_multiple_of(step);
        if !(divides(config.hidden_size, linear::PANEL)
            && divides(config.intermediate_size, linear::PANEL)
            && divides(config.hidden_size, config.num_attention_heads.saturating_mul(attention::GROUP)))
        {
            return Err("config.json gives layer sizes that the built-in engine cannot run".into());
        }
        Ok(config)
    }
}

pub(super) struct Checkpoint {
    file: Mmap,
    data_start: usize,
    metadata: Metadata,
}

/// Rows of floats, in the precision that they were saved in.
pub(super) struct Tensor<'a> {
    bytes: &'a [u8],
    dtype: Dtype,
    row_bytes: usize,
}

impl Checkpoint {
    pub fn open(path: &Path) -> Result<Self, String> {
        let file = prepared::map(path).map_err(|error| format!("its weights cannot be read ({error})"))?;
        let (header, metadata) = SafeTensors::read_metadata(&file)
            .map_err(|error| format!("its weights are not a whole safetensors file ({error})"))?;
        Ok(Self { file, data_start: size_of::<u64>() + header, metadata })
    }

    /// The tensor of that name, whose rows must be `width` long.
    pub fn tensor(&self, name: &str, width: usize) -> Result<Tensor<'_>, String> {
        // A model saved with a task's head has a prefix, and early ones name a norm's parts in Greek.
        let early = || name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let find = |name: &str| self.metadata.info(name).or_else(|| self.metadata.info(&format!("bert.{name}")));
        let info = find(name).or_else(|| find(&early())).ok_or_else(|| format!("its weights lack {name}"))?;
        if !matches!(info.dtype, Dtype::F32 | Dtype::F16 | Dtype::BF16) {
            return Err(format!("{name} holds {:?}, where F32, F16 or BF16 is needed", info.dtype));
        }
        if info.shape.last() != Some(&width) {
            return Err(mismatch(name));
        }
        let bytes = &self.file[self.data_start..][info.data_offsets.0..info.data_offsets.1];
        Ok(Tensor { bytes, dtype: info.dtype, row_bytes: width * info.dtype.bitsize() / 8 })
    }

    /// All of a tensor of `rows` by `width`.
    pub fn floats(&self, name: &str, rows: usize, width: usize) -> Result<Vec<f32>, String> {
        let tensor = self.tensor(name, width)?;
        if tensor.bytes.len() / tensor.row_bytes != rows {
            return Err(mismatch(name));
        }
        let mut values = vec![0.0; rows * width];
        add_floats(tensor.bytes, tensor.dtype, &mut values);
        if values.iter().all(|value| value.is_finite()) {
            Ok(values)
        } else {
            Err(format!("{name} holds values that are not numbers"))
        }
    }
}

fn mismatch(name: &str) -> String {
    format!("the shape of {name} does not agree with config.json")
}

impl Tensor<'_> {
    /// Adds a row to `sum`, if there is such a row.
    pub fn add_row(&self, row: usize, sum: &mut [f32]) -> Option<()> {
        add_floats(self.bytes.chunks_exact(self.row_bytes).nth(row)?, self.dtype, sum);
        Some(())
    }
}

fn add_floats(bytes: &[u8], dtype: Dtype, sums: &mut [f32]) {
    fn add<const N: usize>(bytes: &[u8], sums: &mut [f32], decode: impl Fn([u8; N]) -> f32) {
        sums.iter_mut().zip(bytes.as_chunks().0).for_each(|(sum, &value)| *sum += decode(value));
    }
    match dtype {
        Dtype::F16 => add(bytes, sums, |value| half::f16::from_le_bytes(value).to_f32()),
        Dtype::BF16 => add(bytes, sums, |value| half::bf16::from_le_bytes(value).to_f32()),
        _ => add(bytes, sums, f32::from_le_bytes),
    }
}
