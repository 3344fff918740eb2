//! Dense layers on AVX2, straight from the mapped weights.
//!
//! AVX2's 8-bit product saturates, and needs a second multiplication to widen its sums. The 16-bit product does
//! the same work in as many multiplications, exactly, and leaves room for finer activations.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_slice, pod_read_unaligned};

use super::linear::{PANEL, Weights};
use super::math::{larger, magnitude, round};

/// Tokens in a tile. Their 12 sums, two vectors of weights, an input and a product fill the 16 registers.
const ROWS: usize = 6;

/// Proof that the processor has AVX2 and FMA.
#[derive(Debug, Clone, Copy)]
pub(in crate::embed) struct Avx2(());

#[derive(Default)]
pub(super) struct Scratch {
    /// Quantised inputs, two to an element.
    pairs: Vec<i32>,
    steps: Vec<f32>,
}

/// Where a weight lies: in panels of 16 outputs, within which each output has two inputs side by side.
pub(super) fn position(input: usize, output: usize, inputs: usize) -> usize {
    output / PANEL * PANEL * inputs + input / 2 * 2 * PANEL + output % PANEL * 2 + input % 2
}

impl Avx2 {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }

    pub(super) fn multiply(self, weights: &Weights<'_>, input: &[f32], output: &mut [f32], scratch: &mut Scratch) {
        // SAFETY: only `detect` makes a `Self`, and only where the processor has both features.
        unsafe { multiply(weights, input, output, scratch) }
    }
}

#[target_feature(enable = "avx2,fma")]
fn multiply(weights: &Weights<'_>, input: &[f32], output: &mut [f32], scratch: &mut Scratch) {
    let (inputs, outputs) = (weights.inputs, weights.bias.len());
    quantize(input, inputs, scratch);
    for column in (0..outputs).step_by(PANEL) {
        let tiles = scratch.pairs.chunks(ROWS * inputs / 2).zip(scratch.steps.chunks(ROWS));
        for ((pairs, steps), output) in tiles.zip(output.chunks_mut(ROWS * outputs)) {
            match steps.len() {
                1 => tile::<1>(weights, column, pairs, steps, output),
                2 => tile::<2>(weights, column, pairs, steps, output),
                3 => tile::<3>(weights, column, pairs, steps, output),
                4 => tile::<4>(weights, column, pairs, steps, output),
                5 => tile::<5>(weights, column, pairs, steps, output),
                _ => tile::<ROWS>(weights, column, pairs, steps, output),
            }
        }
    }
}

#[target_feature(enable = "avx2,fma")]
fn quantize(input: &[f32], width: usize, Scratch { pairs, steps }: &mut Scratch) {
    // As fine as it can be while no sum overflows.
    let top = (i32::MAX as usize / (127 * width)).min(i16::MAX as usize) as f32;
    pairs.resize(input.len() / 2, 0);
    steps.clear();
    let levels: &mut [i16] = bytemuck::cast_slice_mut(pairs);
    for (row, levels) in input.chunks_exact(width).zip(levels.chunks_exact_mut(width)) {
        let step = larger(magnitude(row) / top, f32::MIN_POSITIVE);
        let inverse = step.recip();
        for (level, value) in levels.iter_mut().zip(row) {
            *level = round(value * inverse);
        }
        steps.push(step);
    }
}

/// Computes 16 outputs, from `column` on, for `N` tokens.
#[target_feature(enable = "avx2,fma")]
#[inline(never)]
fn tile<const N: usize>(weights: &Weights<'_>, column: usize, pairs: &[i32], steps: &[f32], output: &mut [f32]) {
    let (depth, outputs) = (weights.inputs / 2, weights.bias.len());
    let panel: &[[[i8; 16]; 2]] = &cast_slice(&weights.values[column * weights.inputs..])[..depth];
    let pairs = &pairs[..N * depth];
    let mut sums = [[_mm256_setzero_si256(); 2]; N];
    for (index, &[left, right]) in panel.iter().enumerate() {
        let (left, right) = (_mm256_cvtepi8_epi16(cast(left)), _mm256_cvtepi8_epi16(cast(right)));
        for (row, sum) in sums.iter_mut().enumerate() {
            // SAFETY: `row < N` and `index < depth`, and `pairs` was cut to `N * depth` above.
            let pair = _mm256_set1_epi32(unsafe { *pairs.get_unchecked(row * depth + index) });
            sum[0] = _mm256_add_epi32(sum[0], _mm256_madd_epi16(pair, left));
            sum[1] = _mm256_add_epi32(sum[1], _mm256_madd_epi16(pair, right));
        }
    }
    for (row, sum) in sums.into_iter().enumerate() {
        for (sum, column) in sum.into_iter().zip([column, column + 8]) {
            let load = |values: &[f32]| pod_read_unaligned::<__m256>(cast_slice(&values[column..column + 8]));
            let scale = _mm256_mul_ps(load(weights.scales), _mm256_set1_ps(steps[row]));
            let values: [f32; 8] = cast(_mm256_fmadd_ps(_mm256_cvtepi32_ps(sum), scale, load(weights.bias)));
            output[row * outputs + column..][..8].copy_from_slice(&values);
        }
    }
}
