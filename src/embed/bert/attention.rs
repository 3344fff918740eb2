//! Self-attention over one text.
//!
//! Each vector lane works for one query token. So the softmax needs no sum across lanes and no mask, and keys and
//! values are read where they lie.

use super::math::{LANES, Lanes, exp2, larger, mul_add, vectorized};

/// Keys, or dimensions of a value, whose sums are held in registers together. A head's size is a multiple of it.
pub(super) const GROUP: usize = 4;

#[derive(Default)]
pub(super) struct Scratch {
    /// For each dimension of a head.
    queries: Vec<Lanes>,
    /// For each key.
    weights: Vec<Lanes>,
}

vectorized! {
    /// `projected` has a row for each token: its query, key and value, each `width` long.
    pub(super) fn attend(projected: &[f32], width: usize, heads: usize, context: &mut [f32], scratch: &mut Scratch) {
        let (tokens, size, stride) = (context.len() / width, width / heads, 3 * width);
        let Scratch { queries, weights } = scratch;
        queries.resize(size, [0.0; LANES]);
        weights.resize(tokens.next_multiple_of(GROUP), [0.0; LANES]);
        let scale = std::f32::consts::LOG2_E / (size as f32).sqrt();
        for head in (0..width).step_by(size) {
            for (rows, context) in projected.chunks(LANES * stride).zip(context.chunks_mut(LANES * width)) {
                for (lane, row) in (0..LANES).zip(rows.chunks_exact(stride)) {
                    for (query, value) in queries.iter_mut().zip(&row[head..]) {
                        query[lane] = value * scale;
                    }
                }
                for (group, scores) in weights.as_chunks_mut().0.iter_mut().enumerate() {
                    // The last group is filled up with the last key, and those scores are not used.
                    let key = |index: usize| &projected[(group * GROUP + index).min(tokens - 1) * stride + width + head..][..size];
                    *scores = score::<FMA>([key(0), key(1), key(2), key(3)], queries);
                }
                let totals = exponentiate::<FMA>(&mut weights[..tokens]);
                for column in (head..head + size).step_by(GROUP) {
                    let mixed = mix::<FMA>(projected, stride, 2 * width + column, &weights[..tokens], &totals);
                    for (lane, row) in (0..LANES).zip(context.chunks_exact_mut(width)) {
                        row[column..column + GROUP].copy_from_slice(&mixed.map(|lanes| lanes[lane]));
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn accumulate<const FMA: bool>(sums: &mut [Lanes; GROUP], factors: [f32; GROUP], lanes: &Lanes) {
    for (sum, factor) in sums.iter_mut().zip(factors) {
        for lane in 0..LANES {
            sum[lane] = mul_add::<FMA>(factor, lanes[lane], sum[lane]);
        }
    }
}

#[inline(always)]
fn score<const FMA: bool>([a, b, c, d]: [&[f32]; GROUP], queries: &[Lanes]) -> [Lanes; GROUP] {
    let mut sums = [[0.0; LANES]; GROUP];
    for ((((query, &a), &b), &c), &d) in queries.iter().zip(a).zip(b).zip(c).zip(d) {
        accumulate::<FMA>(&mut sums, [a, b, c, d], query);
    }
    sums
}

/// Turns scores into the numerators of their softmax, and returns the denominators.
#[inline(always)]
fn exponentiate<const FMA: bool>(scores: &mut [Lanes]) -> Lanes {
    let mut highest = [f32::MIN; LANES];
    for score in &*scores {
        for lane in 0..LANES {
            highest[lane] = larger(highest[lane], score[lane]);
        }
    }
    let mut totals = [0.0; LANES];
    for score in scores {
        for lane in 0..LANES {
            score[lane] = exp2::<FMA>(score[lane] - highest[lane]);
            totals[lane] += score[lane];
        }
    }
    totals
}

/// The weighted means of the values in a group of columns.
#[inline(always)]
fn mix<const FMA: bool>(
    projected: &[f32],
    stride: usize,
    column: usize,
    weights: &[Lanes],
    totals: &Lanes,
) -> [Lanes; GROUP] {
    let mut sums = [[0.0; LANES]; GROUP];
    for (token, weight) in weights.iter().enumerate() {
        let values = &projected[token * stride + column..][..GROUP];
        accumulate::<FMA>(&mut sums, [values[0], values[1], values[2], values[3]], weight);
    }
    for sum in &mut sums {
        for lane in 0..LANES {
            sum[lane] /= totals[lane];
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_formula_at_every_ragged_length() {
        let (width, size) = (24, 8);
        let (mut random, mut scratch) = (fastrand::Rng::with_seed(1), Scratch::default());
        for tokens in (1..=35).rev() {
            let projected: Vec<_> = (0..tokens * 3 * width).map(|_| random.f32() * 4.0 - 2.0).collect();
            let mut context = vec![0.0; tokens * width];
            attend(&projected, width, width / size, &mut context, &mut scratch);
            let at = |token: usize, part: usize, column: usize| projected[(token * 3 + part) * width + column];
            for (index, found) in context.iter().enumerate() {
                let (query, column) = (index / width, index % width);
                let head = column / size * size;
                let score = |key| (head..head + size).map(|d| at(query, 0, d) * at(key, 1, d)).sum::<f32>();
                let weight = |key| (score(key) / (size as f32).sqrt()).exp();
                let mixed: f32 = (0..tokens).map(|key| weight(key) * at(key, 2, column)).sum();
                let expected = mixed / (0..tokens).map(weight).sum::<f32>();
                assert!((found - expected).abs() < 1e-4, "{tokens} tokens: {found} is not {expected}");
            }
        }
    }
}
