//! Self-attention over one text.
//!
//! Each vector lane works for one query token. So the softmax needs no sum across lanes, and no mask for padding.

use super::aligned::Aligned;
use super::math::{LANES, Lanes, exp2, larger, mul_add, vectorized};

/// Keys, or dimensions of a value, whose sums are held in registers together. A head's size is a multiple of it.
pub(super) const GROUP: usize = 4;

type Group = [f32; GROUP];

#[derive(Default)]
pub(super) struct Scratch {
    /// For each dimension of a head.
    queries: Aligned,
    /// For each token, and within it each dimension.
    keys: Aligned,
    /// For each group of dimensions, and within it each token.
    values: Vec<Group>,
    /// For each key.
    weights: Aligned,
}

vectorized! {
    /// `projected` has a row for each token: its query, key and value, each `width` long. With `reach`, a token
    /// attends only to so many on either side. `context` has a row for each token from `from` on, as far as is wanted.
    pub(super) fn attend(
        projected: &[f32],
        width: usize,
        heads: usize,
        reach: Option<usize>,
        from: usize,
        context: &mut [f32],
        scratch: &mut Scratch,
    ) {
        let (tokens, size, stride) = (projected.len() / (3 * width), width / heads, 3 * width);
        let reach = reach.unwrap_or(tokens).min(tokens);
        let Scratch { queries, keys, values, weights } = scratch;
        // What lies in a lane or a group past the last token is computed, and never used.
        queries.resize(size * LANES);
        keys.resize(tokens.next_multiple_of(GROUP) * size);
        values.resize(size / GROUP * tokens, [0.0; GROUP]);
        weights.resize(tokens.next_multiple_of(GROUP) * LANES);
        let (queries, keys, weights) = (queries.as_chunks_mut().0, &mut keys[..], weights.as_chunks_mut().0);
        let scale = std::f32::consts::LOG2_E / (size as f32).sqrt();
        for head in (0..width).step_by(size) {
            // Where they lie, a head's keys and values are so far apart that they evict each other from the cache.
            for (token, row) in projected.chunks_exact(stride).enumerate() {
                keys[token * size..][..size].copy_from_slice(&row[width + head..][..size]);
                for (index, &group) in row[2 * width + head..][..size].as_chunks().0.iter().enumerate() {
                    values[index * tokens + token] = group;
                }
            }
            let blocks = projected[from * stride..].chunks(LANES * stride).zip(context.chunks_mut(LANES * width));
            for (first, (rows, context)) in (from..tokens).step_by(LANES).zip(blocks) {
                let wanted = context.len() / width;
                for lane in (0..wanted).step_by(GROUP) {
                    let row = |offset: usize| rows[(lane + offset).min(wanted - 1) * stride + head..][..size].as_chunks().0;
                    let (a, b, c, d) = (row(0), row(1), row(2), row(3));
                    for (at, queries) in queries.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
                        for (query, group) in queries.iter_mut().zip(transposed([a[at], b[at], c[at], d[at]])) {
                            query[lane..lane + GROUP].copy_from_slice(&group);
                        }
                    }
                }
                queries.as_flattened_mut().iter_mut().for_each(|value| *value *= scale);
                // The keys that any of these queries reaches, from the start of a group.
                let (start, end) = (first.saturating_sub(reach) / GROUP * GROUP, tokens.min(first + LANES + reach));
                let reached = keys[start * size..end.next_multiple_of(GROUP) * size].chunks_exact(GROUP * size);
                for (scores, keys) in weights.as_chunks_mut().0.iter_mut().zip(reached) {
                    let key = |number: usize| &keys[number * size..][..size];
                    let (a, b, c, d) = (key(0), key(1), key(2), key(3));
                    let columns = a.iter().zip(b).zip(c).zip(d).map(|(((&a, &b), &c), &d)| [a, b, c, d]);
                    *scores = product::<FMA>(columns, queries);
                }
                let weights = &mut weights[..end - start];
                if reach + 1 < tokens {
                    hide_distant(weights, start, first, reach);
                }
                let mut shares = exponentiate::<FMA>(weights);
                shares.iter_mut().for_each(|total| *total = total.recip());
                for (column, values) in (head..).step_by(GROUP).zip(values.chunks_exact(tokens)) {
                    let mut mixed = product::<FMA>(values[start..end].iter().copied(), weights);
                    for lanes in &mut mixed {
                        lanes.iter_mut().zip(&shares).for_each(|(value, share)| *value *= share);
                    }
                    for (four, rows) in context.chunks_mut(GROUP * width).enumerate() {
                        let part = |dimension: usize| mixed[dimension].as_chunks().0[four];
                        let groups = transposed([part(0), part(1), part(2), part(3)]);
                        for (row, group) in rows.chunks_exact_mut(width).zip(groups) {
                            row[column..column + GROUP].copy_from_slice(&group);
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn transposed([a, b, c, d]: [Group; GROUP]) -> [Group; GROUP] {
    [[a[0], b[0], c[0], d[0]], [a[1], b[1], c[1], d[1]], [a[2], b[2], c[2], d[2]], [a[3], b[3], c[3], d[3]]]
}

/// For each member of a group, the sum of `vectors` weighted by its `factors`.
#[inline(always)]
fn product<const FMA: bool>(factors: impl Iterator<Item = Group>, vectors: &[Lanes]) -> [Lanes; GROUP] {
    let mut sums = [[0.0; LANES]; GROUP];
    for (factors, vector) in factors.zip(vectors) {
        for (sum, factor) in sums.iter_mut().zip(factors) {
            for lane in 0..LANES {
                sum[lane] = mul_add::<FMA>(factor, vector[lane], sum[lane]);
            }
        }
    }
    sums
}

/// Gives the lowest score to each key that lies more than `reach` from a lane's query.
#[inline(always)]
fn hide_distant(scores: &mut [Lanes], first_key: usize, first_query: usize, reach: usize) {
    for (key, scores) in (first_key..).zip(scores) {
        if key.abs_diff(first_query).max(key.abs_diff(first_query + LANES - 1)) > reach {
            for (query, score) in (first_query..).zip(scores) {
                *score = if key.abs_diff(query) > reach { f32::MIN } else { *score };
            }
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_formula_at_every_ragged_length_and_reach() {
        let (width, size) = (24, 8);
        let (mut random, mut scratch) = (fastrand::Rng::with_seed(1), Scratch::default());
        let reaches = [None, Some(0), Some(5), Some(16), Some(usize::MAX)];
        for (tokens, reach) in (1..=53).rev().flat_map(|tokens| reaches.map(|reach| (tokens, reach))) {
            let projected: Vec<_> = (0..tokens * 3 * width).map(|_| random.f32() * 4.0 - 2.0).collect();
            let mut context = vec![0.0; tokens * width];
            let split = random.usize(..tokens);
            let (front, back) = context.split_at_mut(split * width);
            attend(&projected, width, width / size, reach, 0, front, &mut scratch);
            attend(&projected, width, width / size, reach, split, back, &mut scratch);
            let at = |token: usize, part: usize, column: usize| projected[(token * 3 + part) * width + column];
            for (index, found) in context.iter().enumerate() {
                let (query, column) = (index / width, index % width);
                let head = column / size * size;
                let score = |key| (head..head + size).map(|d| at(query, 0, d) * at(key, 1, d)).sum::<f32>();
                let is_near = |key: usize| reach.is_none_or(|reach| key.abs_diff(query) <= reach);
                let weight = |key| if is_near(key) { (score(key) / (size as f32).sqrt()).exp() } else { 0.0 };
                let mixed: f32 = (0..tokens).map(|key| weight(key) * at(key, 2, column)).sum();
                let expected = mixed / (0..tokens).map(weight).sum::<f32>();
                assert!((found - expected).abs() < 1e-4, "{tokens} tokens: {found} is not {expected}");
            }
        }
    }
}
