//! Dense layers on AVX2, straight from the mapped weights.
//!
//! AVX2's 8-bit product gives 16-bit sums, and widening each one would halve its speed. So a whole segment is summed
//! in 16 bits first. Weights and activations are scaled so that the product of their lengths fits, which by
//! Cauchy-Schwarz no sum exceeds. What overflows on the way wraps round, and comes back.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_slice, pod_read_unaligned};

use super::levels::{Levels, ROUNDING, SEGMENT, longest_half};
use super::linear::{PANEL, Weights};
use super::math::larger;

/// Tokens in a tile. Their 12 sums, two vectors of weights, an input and a product fill the 16 registers.
const ROWS: usize = 6;
/// The longest half of a segment, in levels.
const LONGEST_WEIGHTS: f32 = 181.0;
pub(super) const LONGEST_INPUTS: f32 = 181.0;

/// Four inputs' weights for each output of a panel.
type Step = [[i8; 32]; 2];

/// Proof that the processor has AVX2 and FMA.
#[derive(Debug, Clone, Copy)]
pub(in crate::embed) struct Avx2(());

/// The least scale for one output's weights. The product adds two neighbours, and would saturate past 255 × 128.
pub(super) fn least_scale(weights: &[f32]) -> f32 {
    let widest_pair = weights.as_chunks().0.iter().map(|[a, b]: &[f32; 2]| (a + b).abs()).fold(0.0, larger);
    larger(widest_pair / 127.0, longest_half::<false>(weights) / (LONGEST_WEIGHTS - ROUNDING))
}

/// For each segment of each panel, the sum of the weights that each lane meets. It takes the inputs' zero out again.
pub(super) fn lane_sums(values: &[i8], inputs: usize) -> Vec<[i16; 2 * PANEL]> {
    let segments = values.chunks(PANEL * inputs).flat_map(|panel| panel.chunks(PANEL * SEGMENT));
    let sum = |segment: &[i8], lane: usize| {
        segment.chunks(4 * PANEL).map(|step| i16::from(step[2 * lane]) + i16::from(step[2 * lane + 1])).sum()
    };
    segments.map(|segment| std::array::from_fn(|lane| sum(segment, lane))).collect()
}

impl Avx2 {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }

    pub(super) fn multiply(self, weights: &Weights<'_>, input: &Levels, output: &mut [f32]) {
        // SAFETY: only `detect` makes a `Self`, and only where the processor has both features.
        unsafe { multiply(weights, input, output) }
    }
}

#[target_feature(enable = "avx2,fma")]
fn multiply(weights: &Weights<'_>, input: &Levels, output: &mut [f32]) {
    let tokens = input.steps.len();
    for column in (0..weights.bias.len()).step_by(PANEL) {
        for first in (0..tokens).step_by(ROWS) {
            match tokens - first {
                1 => tile::<1>(weights, column, input, first, output),
                2 => tile::<2>(weights, column, input, first, output),
                3 => tile::<3>(weights, column, input, first, output),
                4 => tile::<4>(weights, column, input, first, output),
                5 => tile::<5>(weights, column, input, first, output),
                _ => tile::<ROWS>(weights, column, input, first, output),
            }
        }
    }
}

/// Computes 16 outputs, from `column` on, for `N` tokens from `first` on.
#[target_feature(enable = "avx2,fma")]
#[inline(never)]
fn tile<const N: usize>(weights: &Weights<'_>, column: usize, input: &Levels, first: usize, output: &mut [f32]) {
    let (depth, outputs) = (weights.inputs / 4, weights.bias.len());
    let panel: &[Step] = &cast_slice(&weights.values[column * weights.inputs..])[..depth];
    let lane_sums: &[[[i16; 16]; 2]] = cast_slice(weights.sums);
    let lane_sums = &lane_sums[column / PANEL * weights.inputs.div_ceil(SEGMENT)..];
    let quads = &input.quads[first * depth..][..N * depth];
    let zeros: [__m256i; N] = std::array::from_fn(|row| _mm256_set1_epi16(-i16::from(input.zeros[first + row])));
    // A query has too few tokens to hide the wait for weights, so its tiles share out the fetching of the next panel.
    let pace = size_of::<Step>() / input.steps.len().div_ceil(ROWS);
    let mut ahead = panel.as_ptr_range().end.cast::<i8>().wrapping_add(first / ROWS * depth * pace);
    let mut totals = [[_mm256_setzero_si256(); 2]; N];
    for ((segment, lane_sums), start) in panel.chunks(SEGMENT / 4).zip(lane_sums).zip((0..).step_by(SEGMENT / 4)) {
        let mut sums = [[_mm256_setzero_si256(); 2]; N];
        for (sum, &zero) in sums.iter_mut().zip(&zeros) {
            *sum = [_mm256_mullo_epi16(zero, cast(lane_sums[0])), _mm256_mullo_epi16(zero, cast(lane_sums[1]))];
        }
        for (index, &[left, right]) in (start..).zip(segment) {
            _mm_prefetch::<_MM_HINT_T1>(ahead);
            ahead = ahead.wrapping_add(pace);
            for (row, sum) in sums.iter_mut().enumerate() {
                // SAFETY: `row < N` and `index < depth`, and `quads` was cut to `N * depth` above.
                let quad = _mm256_set1_epi32(unsafe { *quads.get_unchecked(row * depth + index) });
                sum[0] = _mm256_add_epi16(sum[0], _mm256_maddubs_epi16(quad, cast(left)));
                sum[1] = _mm256_add_epi16(sum[1], _mm256_maddubs_epi16(quad, cast(right)));
            }
        }
        for (total, &sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *total = _mm256_add_epi32(*total, _mm256_madd_epi16(sum, _mm256_set1_epi16(1)));
        }
    }
    let load = |values: &[f32]| pod_read_unaligned::<[__m256; 2]>(cast_slice(&values[column..column + PANEL]));
    let (scales, bias) = (load(weights.scales), load(weights.bias));
    for (row, total) in (first..).zip(totals) {
        let step = _mm256_set1_ps(input.steps[row]);
        let half =
            |at: usize| _mm256_fmadd_ps(_mm256_cvtepi32_ps(total[at]), _mm256_mul_ps(scales[at], step), bias[at]);
        output[row * outputs + column..][..PANEL].copy_from_slice(&cast::<_, [f32; PANEL]>([half(0), half(1)]));
    }
}
