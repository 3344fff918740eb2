//! A dense layer with int8 weights, one scale to each output, and the choice of the kernel that multiplies by them.

#[cfg(target_arch = "x86_64")]
use super::avx2::{self, Avx2};
use super::gemm;
use super::math::{magnitude, round};
use super::prepared::{Prepared, Writer};

/// A layer's inputs and outputs are multiples of this.
pub(super) const PANEL: usize = 16;

#[derive(Debug, Clone, Copy)]
pub(in crate::embed) enum Kernel {
    /// ibid's own, for x86-64 processors without AVX-512 VNNI.
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    /// rten-gemm, which picks among VNNI, Arm's dot products, NEON and portable code.
    Gemm,
}

impl Kernel {
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = Avx2::detect().filter(|_| gemm::may_saturate()) {
            return Self::Avx2(avx2);
        }
        Self::Gemm
    }

    /// Each kernel has its own order of weights, and so its own prepared file.
    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            Self::Gemm => "gemm",
        }
    }

    fn position(self, input: usize, output: usize, inputs: usize, outputs: usize) -> usize {
        debug_assert!(input < inputs && output < outputs);
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => avx2::position(input, output, inputs),
            Self::Gemm => input * outputs + output,
        }
    }
}

/// What a kernel reads of a layer.
pub(super) struct Weights<'a> {
    pub values: &'a [i8],
    pub scales: &'a [f32],
    pub bias: &'a [f32],
    pub inputs: usize,
}

#[derive(Default)]
pub(super) struct Scratch {
    #[cfg(target_arch = "x86_64")]
    avx2: avx2::Scratch,
    gemm: gemm::Scratch,
}

pub(super) struct Linear {
    kernel: Kernel,
    first_section: usize,
    packed: gemm::Packed,
}

impl Linear {
    const SECTIONS: usize = 3;

    /// Quantises `weights`, which has a row for each output, and appends the layer to a prepared file.
    pub fn prepare(kernel: Kernel, weights: &[f32], bias: &[f32], writer: &mut Writer) {
        let (inputs, outputs) = (weights.len() / bias.len(), bias.len());
        let (mut values, mut scales) = (vec![0_i8; weights.len()], Vec::new());
        for (output, row) in weights.chunks_exact(inputs).enumerate() {
            let scale = (magnitude(row) / 127.0).max(f32::MIN_POSITIVE);
            for (input, weight) in row.iter().enumerate() {
                values[kernel.position(input, output, inputs, outputs)] = round(weight / scale) as i8;
            }
            scales.push(scale);
        }
        writer.push(&values);
        writer.push(&scales);
        writer.push(bias);
    }

    /// The layer that was prepared after `index` others.
    pub fn new(kernel: Kernel, index: usize) -> Self {
        Self { kernel, first_section: index * Self::SECTIONS, packed: gemm::Packed::default() }
    }

    /// `input` and `output` have a row for each token.
    pub fn apply(&self, file: &Prepared, input: &[f32], output: &mut [f32], scratch: &mut Scratch) {
        let first = self.first_section;
        let (values, scales, bias) = (file.section(first), file.section(first + 1), file.section(first + 2));
        let weights = Weights { values, scales, bias, inputs: values.len() / bias.len() };
        match self.kernel {
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2(avx2) => avx2.multiply(&weights, input, output, &mut scratch.avx2),
            Kernel::Gemm => gemm::multiply(&weights, &self.packed, input, output, &mut scratch.gemm),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Weights and inputs are whole numbers that span the kernels' ranges, so rounding hides no mistake, and
    /// a sum that saturates shows.
    #[test]
    fn each_kernel_agrees_with_a_plain_product() {
        let folder = tempfile::tempdir().unwrap();
        let mut random = fastrand::Rng::with_seed(2);
        for kernel in [Kernel::best(), Kernel::Gemm] {
            for (inputs, outputs) in [(16, 16), (48, 80), (1536, 32)] {
                let mut weights: Vec<_> = (0..inputs * outputs).map(|_| f32::from(random.i8(-127..))).collect();
                weights.iter_mut().step_by(inputs).for_each(|weight| *weight = -127.0);
                weights[..inputs].fill(127.0);
                let bias: Vec<_> = (0..outputs).map(|output| output as f32 * 1000.0).collect();
                let path = folder.path().join(format!("{}-{inputs}", kernel.name()));
                let file = Prepared::open(&path, &[], |writer| {
                    Linear::prepare(kernel, &weights, &bias, writer);
                    Ok(())
                });
                let (file, layer, mut scratch) = (file.unwrap(), Linear::new(kernel, 0), Scratch::default());
                for rows in 1..=20 {
                    let mut input: Vec<_> = (0..rows * inputs).map(|_| f32::from(random.u8(..)) - 55.0).collect();
                    input.chunks_mut(inputs).for_each(|row| row[..2].copy_from_slice(&[-55.0, 200.0]));
                    input[..inputs].fill(if rows % 2 == 0 { 200.0 } else { 0.0 });
                    let mut output = vec![f32::NAN; rows * outputs];
                    layer.apply(&file, &input, &mut output, &mut scratch);
                    for (index, found) in output.iter().enumerate() {
                        let (row, column) = (&input[index / outputs * inputs..][..inputs], index % outputs);
                        let products = row.iter().zip(&weights[column * inputs..]).map(|(x, w)| f64::from(x * w));
                        let expected = products.sum::<f64>() as f32 + bias[column];
                        assert!(
                            (found - expected).abs() < 5.0 + inputs as f32 / 10.0,
                            "{kernel:?}: {found} is not {expected}"
                        );
                    }
                }
            }
        }
    }
}
