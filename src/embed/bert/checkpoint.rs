//! The tensors of a safetensors file, as they were published.

use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensors};

use super::prepared;

pub(super) struct Checkpoint<Bytes = Mmap> {
    file: Bytes,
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
        Self::new(prepared::map(path).map_err(|error| format!("its weights cannot be read ({error})"))?)
    }
}

impl<Bytes: Deref<Target = [u8]>> Checkpoint<Bytes> {
    pub fn new(file: Bytes) -> Result<Self, String> {
        let (header, metadata) = SafeTensors::read_metadata(&file)
            .map_err(|error| format!("its weights are not a whole safetensors file ({error})"))?;
        Ok(Self { file, data_start: size_of::<u64>() + header, metadata })
    }

    pub fn names(&self) -> Vec<String> {
        self.metadata.offset_keys()
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    fn find(&self, name: &str) -> Option<&TensorInfo> {
        // A model saved with a task's head has a prefix, and early ones name a norm's parts in Greek.
        let early = || name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let find =
            |name: &str| ["", "bert.", "model."].iter().find_map(|prefix| self.metadata.info(&[prefix, name].concat()));
        find(name).or_else(|| find(&early()))
    }

    /// The tensor of that name, whose rows must be `width` long.
    pub fn tensor(&self, name: &str, width: usize) -> Result<Tensor<'_>, String> {
        let info = self.find(name).ok_or_else(|| format!("its weights lack {name}"))?;
        if !matches!(info.dtype, Dtype::F32 | Dtype::F16 | Dtype::BF16) {
            return Err(format!("{name} holds {:?}, where F32, F16 or BF16 is needed", info.dtype));
        }
        if info.shape.last() != Some(&width) || info.shape.contains(&0) {
            return Err(mismatch(name));
        }
        let bytes = &self.file[self.data_start..][info.data_offsets.0..info.data_offsets.1];
        Ok(Tensor { bytes, dtype: info.dtype, row_bytes: width * info.dtype.bitsize() / 8 })
    }

    /// All of a tensor of `rows` by `width`.
    pub fn floats(&self, name: &str, rows: usize, width: usize) -> Result<Vec<f32>, String> {
        let tensor = self.tensor(name, width)?;
        if tensor.rows() != rows {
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
    pub fn rows(&self) -> usize {
        self.bytes.len() / self.row_bytes
    }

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
