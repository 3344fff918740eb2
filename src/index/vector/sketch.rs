//! One bit for each dimension of a vector: enough to estimate a cosine, at a seventh of the bytes.
//!
//! The bits are the signs of the vector less the store's centre. Rows go in blocks of 32, with the same byte of all 32
//! side by side, so that one table look-up serves them all.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use bytemuck::cast;
use bytemuck::{cast_slice, pod_read_unaligned};

#[cfg(target_arch = "x86_64")]
use crate::util::prefetch_line;

pub(super) const BLOCK: usize = 32;
/// A block's estimates, in steps that are far finer than their error.
pub(super) type Levels = [i16; BLOCK];
pub(super) const LEVELS_IN_ONE: f32 = 8192.0;
/// The processor does not read ahead from one page into the next.
#[cfg(target_arch = "x86_64")]
const BYTES_AHEAD: usize = 4096;

/// For each value of four bits, what they add to a row's sum. Four entries add up within a byte.
type Lookup = [u8; 16];
const LARGEST_ENTRY: f32 = 63.0;
/// Sums are held in 16 bits.
pub(super) const MOST_DIMENSIONS: usize = 4096;

/// Bytes of signs for a row. They are read two at a time.
fn width(dimensions: usize) -> usize {
    dimensions.div_ceil(16) * 2
}

pub(super) fn block_bytes(dimensions: usize) -> usize {
    width(dimensions) * BLOCK + 2 * size_of::<[f32; BLOCK]>()
}

/// The block for 32 vectors: their signs, then for each a factor and an offset that turn its sum into a cosine.
pub(super) fn block(centre: &[f32], vectors: impl Iterator<Item = Vec<f32>>) -> Vec<u8> {
    let (mut signs, mut factors, mut offsets) = (vec![0; width(centre.len()) * BLOCK], [0.0; BLOCK], [0.0; BLOCK]);
    for (row, vector) in vectors.enumerate() {
        let (mut squares, mut sizes) = (0.0, f32::MIN_POSITIVE);
        for (dimension, (value, centre)) in vector.iter().zip(centre).enumerate() {
            let rest = value - centre;
            signs[dimension / 8 * BLOCK + row] |= u8::from(rest > 0.0) << (dimension % 8);
            (squares, sizes) = (squares + rest * rest, sizes + rest.abs());
            offsets[row] += rest * centre;
        }
        factors[row] = squares / sizes;
    }
    [&signs, cast_slice(&factors), cast_slice(&offsets)].concat()
}

/// Estimates the cosines of one query.
pub(super) struct Estimator {
    lookups: Vec<[Lookup; 4]>,
    /// The product of the query's rest and a row's signs is `sum * step - lowest`.
    step: f32,
    lowest: f32,
    with_centre: f32,
    /// The standard deviation of an estimate's error.
    pub error: f32,
}

impl Estimator {
    /// `query` is of unit length.
    pub fn new(centre: &[f32], query: &[f32]) -> Self {
        let mut rest: Vec<f32> = query.iter().zip(centre).map(|(value, centre)| value - centre).collect();
        rest.resize(width(centre.len()) * 8, 0.0);
        let fours = rest.as_chunks::<4>().0;
        let size = |four: &[f32; 4]| four.iter().map(|value| value.abs()).sum::<f32>();
        let step = (2.0 * fours.iter().map(size).fold(0.0, f32::max) / LARGEST_ENTRY).max(f32::MIN_POSITIVE);
        let lookup = |four: &[f32; 4]| -> Lookup {
            std::array::from_fn(|bits| {
                let agreeing = (0..4).filter(|&bit| (bits >> bit & 1 == 1) == (four[bit] > 0.0));
                (2.0 * agreeing.map(|bit| four[bit].abs()).sum::<f32>() / step + 0.5) as u8
            })
        };
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        // What the signs of a normally distributed rest leave unexplained.
        let variance = (std::f32::consts::FRAC_PI_2 - 1.0) * dot(&rest, &rest) * (1.0 - dot(centre, centre)).max(0.0);
        Self {
            lookups: fours.as_chunks::<4>().0.iter().map(|fours| fours.each_ref().map(lookup)).collect(),
            step,
            lowest: fours.iter().map(size).sum(),
            with_centre: dot(query, centre),
            error: (variance / centre.len() as f32).sqrt(),
        }
    }

    /// Writes the estimates of each block of `sketch`, and the highest of each.
    pub fn fill(&self, sketch: &[u8], levels: &mut [Levels], highest: &mut [i16]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512bw") {
            #[target_feature(enable = "avx512bw")]
            fn widest(of: &Estimator, sketch: &[u8], levels: &mut [Levels], highest: &mut [i16]) {
                let spread = |&[a, b, c, d]: &[Lookup; 4]| cast([[a, a, c, c], [b, b, d, d]]);
                let tables: Vec<[__m512i; 2]> = of.lookups.iter().map(spread).collect();
                of.fill_by(|signs| sums_avx512(&tables, signs), sketch, levels, highest);
            }
            // SAFETY: the processor has AVX-512BW, which is all that `widest` requires.
            return unsafe { widest(self, sketch, levels, highest) };
        }
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn wide(of: &Estimator, sketch: &[u8], levels: &mut [Levels], highest: &mut [i16]) {
                of.fill_by(|signs| sums_avx2(&of.lookups, signs), sketch, levels, highest);
            }
            // SAFETY: the processor has AVX2, which is all that `wide` requires.
            return unsafe { wide(self, sketch, levels, highest) };
        }
        self.fill_by(|signs| sums_portable(&self.lookups, signs), sketch, levels, highest);
    }

    #[inline(always)]
    fn fill_by(&self, sums: impl Fn(&[u8]) -> [u16; BLOCK], sketch: &[u8], levels: &mut [Levels], highest: &mut [i16]) {
        // Adding this leaves the nearest integer in the low bits, where a cast would keep the loop from being vectorised.
        const ROUNDER: f32 = 12_582_912.0;
        let blocks = sketch.chunks_exact(block_bytes(self.lookups.len() * 16));
        for (block, (levels, highest)) in blocks.zip(levels.iter_mut().zip(highest)) {
            let (signs, floats) = block.split_at(self.lookups.len() * 2 * BLOCK);
            let ([factors, offsets], sums) = (pod_read_unaligned::<[[f32; BLOCK]; 2]>(floats), sums(signs));
            for row in 0..BLOCK {
                let product = f32::from(sums[row]) * self.step - self.lowest;
                let estimate = (self.with_centre + offsets[row] + factors[row] * product).clamp(-3.0, 3.0);
                levels[row] = (estimate * LEVELS_IN_ONE + ROUNDER).to_bits() as i16;
            }
            *highest = levels.iter().copied().fold(i16::MIN, i16::max);
        }
    }
}

fn sums_portable(lookups: &[[Lookup; 4]], signs: &[u8]) -> [u16; BLOCK] {
    let mut sums = [0; BLOCK];
    for ([low, high], bytes) in lookups.as_flattened().as_chunks().0.iter().zip(signs.as_chunks::<BLOCK>().0) {
        for (sum, &byte) in sums.iter_mut().zip(bytes) {
            *sum += u16::from(low[usize::from(byte & 15)] + high[usize::from(byte >> 4)]);
        }
    }
    sums
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn sums_avx2(lookups: &[[Lookup; 4]], signs: &[u8]) -> [u16; BLOCK] {
    let (mut pairs, mut odd, nibble) = (_mm256_setzero_si256(), _mm256_setzero_si256(), _mm256_set1_epi8(15));
    for (lookups, bytes) in lookups.iter().zip(signs.as_chunks::<BLOCK>().0.as_chunks::<2>().0) {
        prefetch_line(bytes.as_ptr().wrapping_byte_add(BYTES_AHEAD));
        let look_up = |table: usize, bits| {
            _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(cast(lookups[table])), _mm256_and_si256(bits, nibble))
        };
        let of_byte = |byte: usize| {
            let bits: __m256i = cast(bytes[byte]);
            _mm256_add_epi8(look_up(2 * byte, bits), look_up(2 * byte + 1, _mm256_srli_epi16(bits, 4)))
        };
        let found = _mm256_add_epi8(of_byte(0), of_byte(1));
        // Each 16-bit lane holds two rows. The odd one is also summed alone, and taken out again at the end.
        (pairs, odd) = (_mm256_add_epi16(pairs, found), _mm256_add_epi16(odd, _mm256_srli_epi16(found, 8)));
    }
    in_order(signs, pairs, odd)
}

/// The same with both bytes of a step in one register.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512bw")]
#[inline]
fn sums_avx512(tables: &[[__m512i; 2]], signs: &[u8]) -> [u16; BLOCK] {
    let (mut pairs, mut odd, nibble) = (_mm512_setzero_si512(), _mm512_setzero_si512(), _mm512_set1_epi8(15));
    for (&[low, high], bytes) in tables.iter().zip(signs.as_chunks::<{ 2 * BLOCK }>().0) {
        prefetch_line(bytes.as_ptr().wrapping_add(BYTES_AHEAD));
        let (look_up, bits) = (|table, bits| _mm512_shuffle_epi8(table, _mm512_and_si512(bits, nibble)), cast(*bytes));
        let found = _mm512_add_epi8(look_up(low, bits), look_up(high, _mm512_srli_epi16(bits, 4)));
        (pairs, odd) = (_mm512_add_epi16(pairs, found), _mm512_add_epi16(odd, _mm512_srli_epi16(found, 8)));
    }
    let halved = |sums| _mm256_add_epi16(_mm512_castsi512_si256(sums), _mm512_extracti64x4_epi64(sums, 1));
    in_order(signs, halved(pairs), halved(odd))
}

/// The sums of the rows, from those of their pairs and of the odd ones. Also fetches ahead for the block's floats.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn in_order(signs: &[u8], pairs: __m256i, odd: __m256i) -> [u16; BLOCK] {
    (0..4).for_each(|line| prefetch_line(signs.as_ptr_range().end.wrapping_add(BYTES_AHEAD + 64 * line)));
    let even = _mm256_sub_epi16(pairs, _mm256_slli_epi16(odd, 8));
    let (low, high) = (_mm256_unpacklo_epi16(even, odd), _mm256_unpackhi_epi16(even, odd));
    cast([_mm256_permute2x128_si256(low, high, 0x20), _mm256_permute2x128_si256(low, high, 0x31)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn estimates_err_as_much_as_they_say_on_every_path() {
        let mut random = fastrand::Rng::with_seed(3);
        for (dimensions, lean) in [(100, 0.0), (384, 0.1), (1024, 2.0), (MOST_DIMENSIONS, 0.0)] {
            let mut unit = || {
                let raw: Vec<f32> =
                    (0..dimensions).map(|_| (0..4).map(|_| random.f32() - 0.5).sum::<f32>() + lean).collect();
                let length = raw.iter().map(|value| value * value).sum::<f32>().sqrt();
                raw.iter().map(|value| value / length).collect::<Vec<_>>()
            };
            let (query, rows): (_, Vec<_>) = (unit(), (0..BLOCK).map(|_| unit()).collect());
            let centre = vec![rows.iter().flatten().sum::<f32>() / (BLOCK * dimensions) as f32; dimensions];
            let (block, estimator) = (block(&centre, rows.iter().cloned()), Estimator::new(&centre, &query));
            assert_eq!(block.len(), block_bytes(dimensions));
            let (mut best, mut portable, mut highest) = ([[0; BLOCK]], [[0; BLOCK]], [0]);
            estimator.fill_by(|signs| sums_portable(&estimator.lookups, signs), &block, &mut portable, &mut [0]);
            estimator.fill(&block, &mut best, &mut highest);
            assert_eq!((best, highest.first()), (portable, portable[0].iter().max()));
            let best = best[0].map(|level| f32::from(level) / LEVELS_IN_ONE);
            let exact = rows.iter().map(|row| row.iter().zip(&query).map(|(a, b)| a * b).sum::<f32>());
            let error = (exact.zip(best).map(|(exact, found)| (exact - found).powi(2)).sum::<f32>() / 32.0).sqrt();
            assert!(error < 1.4 * estimator.error, "{dimensions}: {error} against {}", estimator.error);
        }
    }
}
