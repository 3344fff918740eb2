//! Dense layers on AVX-512 VNNI, straight from the mapped weights.
//!
//! The one instruction that matters is passed in, so that any machine can test all the rest.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_slice};

use super::levels::Levels;
use super::linear::{PANEL, Weights};
use crate::util::{prefetch, prefetch_line};

/// A tile's 24 sums, four vectors of weights and an input fit the 32 registers.
const ROWS: usize = 6;
const PANELS: usize = 4;
/// A query has so few tokens that it would wait for memory, so its first tiles each fetch so many of the next panels.
const FETCHED: usize = 2;

/// Four inputs' weights for each output of a panel.
type Step = [i8; 4 * PANEL];

/// Proof that the processor has AVX-512 VNNI.
#[derive(Debug, Clone, Copy)]
pub(in crate::embed) struct Vnni(());

/// The sum of each output's weights. It takes the inputs' zero out again.
pub(super) fn output_sums(values: &[i8], inputs: usize) -> Vec<[i32; PANEL]> {
    let sum = |panel: &[i8], output: usize| {
        panel.chunks(4 * PANEL).flat_map(|step| &step[4 * output..][..4]).map(|&weight| i32::from(weight)).sum()
    };
    values.chunks(PANEL * inputs).map(|panel| std::array::from_fn(|output| sum(panel, output))).collect()
}

impl Vnni {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni")).then_some(Self(()))
    }

    pub(super) fn multiply(self, weights: &Weights<'_>, input: &Levels, output: &mut [f32]) {
        #[target_feature(enable = "avx512f,avx512vnni")]
        fn native(weights: &Weights<'_>, input: &Levels, output: &mut [f32]) {
            let dot = |sums, quad, step: &Step| _mm512_dpbusd_epi32(sums, _mm512_set1_epi32(quad), cast(*step));
            multiply(weights, input, output, dot);
        }
        // SAFETY: only `detect` makes a `Self`, and only where the processor has both features.
        unsafe { native(weights, input, output) }
    }
}

/// The kernel, with `vpdpbusd` spelled out.
#[cfg(test)]
pub(super) fn emulated(weights: &Weights<'_>, input: &Levels, output: &mut [f32]) {
    multiply(weights, input, output, |sums, quad, step| {
        let products =
            |lane: usize| (0..4).map(move |at| i32::from(quad.to_le_bytes()[at]) * i32::from(step[4 * lane + at]));
        let sums: [i32; PANEL] = cast(sums);
        cast(std::array::from_fn::<_, PANEL, _>(|lane| sums[lane] + products(lane).sum::<i32>()))
    });
}

#[inline(always)]
fn multiply(
    weights: &Weights<'_>,
    input: &Levels,
    output: &mut [f32],
    dot: impl Fn(__m512i, i32, &Step) -> __m512i + Copy,
) {
    let panels = weights.bias.len() / PANEL;
    for panel in (0..panels / PANELS * PANELS).step_by(PANELS) {
        tiles::<PANELS>(weights, panel, input, output, dot);
    }
    for panel in panels / PANELS * PANELS..panels {
        tiles::<1>(weights, panel, input, output, dot);
    }
}

#[inline(always)]
fn tiles<const P: usize>(
    weights: &Weights<'_>,
    panel: usize,
    input: &Levels,
    output: &mut [f32],
    dot: impl Fn(__m512i, i32, &Step) -> __m512i + Copy,
) {
    let (tokens, depth, mut first) = (input.steps.len(), weights.inputs / 4, 0);
    // Tiles of nearly one height, since a low one leaves the multipliers waiting.
    let tiles = tokens.div_ceil(ROWS);
    // The weights that follow these in the file are the next to be used, past the end of this layer too.
    let next = weights.values.as_ptr().cast::<Step>().wrapping_add((panel + P) * depth);
    let outputs = panel * PANEL..(panel + P) * PANEL;
    [&weights.scales[outputs.clone()], &weights.bias[outputs.clone()]].into_iter().for_each(prefetch);
    prefetch(&cast_slice::<_, i32>(weights.sums)[outputs]);
    for (done, left) in (1..=tiles).rev().enumerate() {
        let ahead = (done * FETCHED < P).then(|| next.wrapping_add(done * FETCHED * depth));
        first += match (tokens - first).div_ceil(left) {
            1 => tile::<1, P>(weights, panel, input, first, output, ahead, dot),
            2 => tile::<2, P>(weights, panel, input, first, output, ahead, dot),
            3 => tile::<3, P>(weights, panel, input, first, output, ahead, dot),
            4 => tile::<4, P>(weights, panel, input, first, output, ahead, dot),
            5 => tile::<5, P>(weights, panel, input, first, output, ahead, dot),
            _ => tile::<ROWS, P>(weights, panel, input, first, output, ahead, dot),
        };
    }
}

/// Computes `P` panels of outputs for `N` tokens from `first` on, and returns `N`.
#[inline(always)]
fn tile<const N: usize, const P: usize>(
    weights: &Weights<'_>,
    panel: usize,
    input: &Levels,
    first: usize,
    output: &mut [f32],
    ahead: Option<*const Step>,
    dot: impl Fn(__m512i, i32, &Step) -> __m512i,
) -> usize {
    let (depth, outputs) = (weights.inputs / 4, weights.bias.len());
    let steps: &[Step] = &cast_slice(weights.values)[panel * depth..][..P * depth];
    let quads = &input.quads[first * depth..][..N * depth];
    let mut sums: [[__m512i; P]; N] = [[cast([0; PANEL]); P]; N];
    for index in 0..depth {
        if let Some(ahead) = ahead {
            (0..FETCHED).for_each(|step| prefetch_line(ahead.wrapping_add(index * FETCHED + step)));
        }
        for (row, sums) in sums.iter_mut().enumerate() {
            for (part, sum) in sums.iter_mut().enumerate() {
                // SAFETY: `row < N`, `part < P` and `index < depth`, and both slices were cut to match above.
                let (quad, step) =
                    unsafe { (quads.get_unchecked(row * depth + index), steps.get_unchecked(part * depth + index)) };
                *sum = dot(*sum, *quad, step);
            }
        }
    }
    let (scales, bias) = (weights.scales.as_chunks::<PANEL>().0, weights.bias.as_chunks::<PANEL>().0);
    let output_sums: &[[i32; PANEL]] = cast_slice(weights.sums);
    for (row, sums) in (first..).zip(sums) {
        let (zero, step) = (i32::from(input.zeros[row]), input.steps[row]);
        for (panel, sums) in (panel..).zip(sums) {
            let (sums, of_weights, scales, bias): ([i32; PANEL], _, _, _) =
                (cast(sums), output_sums[panel], scales[panel], bias[panel]);
            let mut values = [0.0; PANEL];
            for lane in 0..PANEL {
                values[lane] = ((sums[lane] - zero * of_weights[lane]) as f32).mul_add(step * scales[lane], bias[lane]);
            }
            output[row * outputs + panel * PANEL..][..PANEL].copy_from_slice(&values);
        }
    }
    N
}
