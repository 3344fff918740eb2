//! A dense layer with int8 weights, one scale to each output, and the choice of the kernel that multiplies by them.

#[cfg(target_arch = "x86_64")]
use super::avx2::{self, Avx2};
use super::gemm;
use super::levels::{Levels, quantize};
use super::math::{magnitude, round};
use super::prepared::{Prepared, Writer};
#[cfg(target_arch = "x86_64")]
use super::vnni::{self, Vnni};

/// A layer's inputs and outputs are multiples of this.
pub(super) const PANEL: usize = 16;

#[derive(Debug, Clone, Copy)]
pub(in crate::embed) enum Kernel {
    #[cfg(target_arch = "x86_64")]
    Vnni(Vnni),
    #[cfg(all(test, target_arch = "x86_64"))]
    EmulatedVnni,
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    /// rten-gemm, which picks among Arm's dot products, NEON and portable code.
    Gemm,
}

impl Kernel {
    /// Those that this processor can run, the fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let own = [Vnni::detect().map(Self::Vnni), Avx2::detect().map(Self::Avx2)];
        #[cfg(not(target_arch = "x86_64"))]
        let own: [Option<Self>; 0] = [];
        own.into_iter().flatten().chain([Self::Gemm])
    }

    /// The fastest, unless `IBID_KERNEL` names another that can run here.
    pub fn best() -> Self {
        let wanted = std::env::var("IBID_KERNEL").unwrap_or_default();
        Self::available().find(|kernel| kernel.name() == wanted).or(Self::available().next()).unwrap_or(Self::Gemm)
    }

    /// Each kernel has its own weights, and so its own prepared file.
    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Vnni(_) => "vnni",
            #[cfg(all(test, target_arch = "x86_64"))]
            Self::EmulatedVnni => "emulated-vnni",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            Self::Gemm => "gemm",
        }
    }

    /// ibid's own kernels read panels of 16 outputs, within which each output has four inputs side by side.
    fn position(self, input: usize, output: usize, inputs: usize, outputs: usize) -> usize {
        if matches!(self, Self::Gemm) {
            return input * outputs + output;
        }
        output / PANEL * PANEL * inputs + input / 4 * 4 * PANEL + output % PANEL * 4 + input % 4
    }

    fn scale(self, weights: &[f32]) -> f32 {
        let full_range = (magnitude(weights) / 127.0).max(f32::MIN_POSITIVE);
        #[cfg(target_arch = "x86_64")]
        if let Self::Avx2(_) = self {
            return full_range.max(avx2::least_scale(weights));
        }
        full_range
    }

    fn longest_inputs(self) -> Option<f32> {
        #[cfg(target_arch = "x86_64")]
        if let Self::Avx2(_) = self {
            return Some(avx2::LONGEST_INPUTS);
        }
        None
    }
}

/// What a kernel reads of a layer.
pub(super) struct Weights<'a> {
    pub values: &'a [i8],
    pub scales: &'a [f32],
    pub bias: &'a [f32],
    /// Sums of weights, in the kernel's own form.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub sums: &'a [u8],
    pub inputs: usize,
}

#[derive(Default)]
pub(super) struct Scratch {
    levels: Levels,
    sums: Vec<i32>,
}

pub(super) struct Linear {
    kernel: Kernel,
    first_section: usize,
    packed: gemm::Packed,
}

impl Linear {
    const SECTIONS: usize = 4;

    /// Quantises `weights`, which has a row for each output, and appends the layer to a prepared file.
    pub fn prepare(kernel: Kernel, weights: &[f32], bias: &[f32], writer: &mut Writer) {
        let (inputs, outputs) = (weights.len() / bias.len(), bias.len());
        let (mut values, mut scales) = (vec![0_i8; weights.len()], Vec::new());
        for (output, row) in weights.chunks_exact(inputs).enumerate() {
            let scale = kernel.scale(row);
            for (input, weight) in row.iter().enumerate() {
                values[kernel.position(input, output, inputs, outputs)] = round(weight / scale) as i8;
            }
            scales.push(scale);
        }
        writer.push(&values);
        writer.push(&scales);
        writer.push(bias);
        match kernel {
            Kernel::Gemm => writer.push::<u8>(&[]),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2(_) => writer.push(&avx2::lane_sums(&values, inputs)),
            #[cfg(target_arch = "x86_64")]
            _ => writer.push(&vnni::output_sums(&values, inputs)),
        }
    }

    /// The layer that was prepared after `index` others.
    pub fn new(kernel: Kernel, index: usize) -> Self {
        Self { kernel, first_section: index * Self::SECTIONS, packed: gemm::Packed::default() }
    }

    /// `input` and `output` have a row for each token.
    pub fn apply(&self, file: &Prepared, input: &[f32], output: &mut [f32], scratch: &mut Scratch) {
        let first = self.first_section;
        let (values, scales, bias) = (file.section(first), file.section(first + 1), file.section(first + 2));
        let weights =
            Weights { values, scales, bias, sums: file.section(first + 3), inputs: values.len() / bias.len() };
        let Scratch { levels, sums } = scratch;
        quantize(input, weights.inputs, self.kernel.longest_inputs(), levels);
        match self.kernel {
            #[cfg(target_arch = "x86_64")]
            Kernel::Vnni(vnni) => vnni.multiply(&weights, levels, output),
            #[cfg(all(test, target_arch = "x86_64"))]
            Kernel::EmulatedVnni => vnni::emulated(&weights, levels, output),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2(avx2) => avx2.multiply(&weights, levels, output),
            Kernel::Gemm => gemm::multiply(&weights, &self.packed, levels, output, sums),
        }
    }
}

#[cfg(test)]
mod tests;
