//! Activations as bytes, with a step and a zero for each token.

use super::math::{LANES, fold_lanes, larger, mul_add, round, vectorized};

/// Inputs over which the AVX2 kernel sums in 16 bits. Each of its lanes takes one half: two of every four.
pub(super) const SEGMENT: usize = 64;
/// The most that rounding adds to the length of half a segment.
pub(super) const ROUNDING: f32 = 3.0;

#[derive(Default)]
pub(super) struct Levels {
    /// Four levels to an item, as the kernels read them.
    pub quads: Vec<i32>,
    pub zeros: Vec<u8>,
    pub steps: Vec<f32>,
}

/// The greatest Euclidean length of any half of a segment.
#[inline(always)]
pub(super) fn longest_half<const FMA: bool>(row: &[f32]) -> f32 {
    let mut longest = 0.0;
    for segment in row.chunks(SEGMENT) {
        let squares = fold_lanes(segment, |sum, value| mul_add::<FMA>(value, value, sum));
        let eight: [f32; 8] = std::array::from_fn(|lane| squares[lane] + squares[lane + LANES / 2]);
        let four: [f32; 4] = std::array::from_fn(|lane| eight[lane] + eight[lane + 4]);
        longest = larger(longest, larger(four[0] + four[1], four[2] + four[3]));
    }
    longest.sqrt()
}

/// How far a row goes below zero, and how far above.
#[inline(always)]
fn reach_around_zero(row: &[f32]) -> (f32, f32) {
    // The bits of negative floats grow with their size if read as unsigned, and those of positive ones if read as signed.
    let (mut lowest, mut highest) = ((-0.0_f32).to_bits(), 0);
    for value in row {
        (lowest, highest) = (lowest.max(value.to_bits()), highest.max(value.to_bits().cast_signed()));
    }
    (-f32::from_bits(lowest), f32::from_bits(highest.cast_unsigned()))
}

vectorized! {
    /// Spreads each token's range over all 256 levels, since GELU's output is almost all on one side of zero.
    ///
    /// With `longest`, the step is widened until no half of a segment is longer than so many steps.
    pub(super) fn quantize(input: &[f32], width: usize, longest: Option<f32>, levels: &mut Levels) {
        let Levels { quads, zeros, steps } = levels;
        quads.resize(input.len() / 4, 0);
        zeros.clear();
        steps.clear();
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(quads);
        for (row, levels) in input.chunks_exact(width).zip(bytes.chunks_exact_mut(width)) {
            let (below, above) = reach_around_zero(row);
            let for_length = longest.map_or(0.0, |longest| longest_half::<FMA>(row) / (longest - ROUNDING));
            // One level is left over, since the zero is rounded too.
            let step = larger(larger((above + below) / 254.0, for_length), 1e-30);
            let (inverse, zero) = (step.recip(), (below / step).ceil());
            for (level, &value) in levels.iter_mut().zip(row) {
                *level = round(mul_add::<FMA>(value, inverse, zero)) as u8;
            }
            zeros.push(zero as u8);
            steps.push(step);
        }
    }
}
