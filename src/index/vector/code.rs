//! A vector as it is stored: a little-endian `f32` scale, then one signed byte for each dimension.

use std::sync::OnceLock;

use super::survey::Survey;

const SCALE_BYTES: usize = 4;

/// The code of `vector`, scaled to unit length. One that has no direction becomes zero.
pub(crate) fn encode(vector: &[f32]) -> Vec<u8> {
    let (step, scale) = steps(vector, 127.0);
    let levels = vector.iter().map(|value| ((value / step).round() as i8).cast_unsigned());
    scale.to_le_bytes().into_iter().chain(levels).collect()
}

pub(crate) fn decode(code: &[u8]) -> Vec<f32> {
    let (scale, levels) = split(code);
    levels.iter().map(|&level| scale * f32::from(level)).collect()
}

pub(super) fn dimensions(code_bytes: usize) -> usize {
    code_bytes.saturating_sub(SCALE_BYTES)
}

/// The size of one of `levels` steps, before and after scaling the vector to unit length.
fn steps(vector: &[f32], levels: f32) -> (f32, f32) {
    let step = vector.iter().fold(0f32, |largest, value| largest.max(value.abs())) / levels;
    let scale = step / vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    (step, if scale.is_finite() { scale } else { 0.0 })
}

fn split(code: &[u8]) -> (f32, &[i8]) {
    code.split_first_chunk::<SCALE_BYTES>()
        .map_or((0.0, &[]), |(scale, levels)| (f32::from_le_bytes(*scale), bytemuck::cast_slice(levels)))
}

fn sum<'a>(codes: impl Iterator<Item = &'a [u8]>) -> Vec<f32> {
    let mut sum = Vec::new();
    for (scale, levels) in codes.map(split) {
        sum.resize(levels.len(), 0.0);
        sum.iter_mut().zip(levels).for_each(|(sum, &level)| *sum += scale * f32::from(level));
    }
    sum
}

pub(super) fn cosine_of_codes(a: &[u8], b: &[u8]) -> f32 {
    let ((a_scale, a), (b_scale, b)) = (split(a), split(b));
    a_scale * b_scale * dot(a, b) as f32
}

/// A query's vector, kept finer than a stored one so that it adds no error of its own.
pub(crate) struct Probe {
    scale: f32,
    levels: Vec<i16>,
    pub(super) code: Vec<u8>,
    /// A probe searches one snapshot, perhaps again under another filter or deeper, and reads its sketch only once.
    pub(super) survey: OnceLock<Survey>,
}

impl Probe {
    pub fn new(vector: &[f32]) -> Self {
        let without_overflow = (i32::MAX as usize / 128 / vector.len().max(1)).min(i16::MAX as usize);
        let (step, scale) = steps(vector, without_overflow as f32);
        let levels = vector.iter().map(|value| (value / step).round() as i16).collect();
        Self { scale, levels, code: encode(vector), survey: OnceLock::new() }
    }

    /// The direction that several stored vectors share.
    pub fn between<'a>(codes: impl Iterator<Item = &'a [u8]>) -> Self {
        Self::new(&sum(codes))
    }

    /// With the direction that several stored vectors share, if there are any.
    pub fn cosine_of_sum<'a>(&self, codes: impl Iterator<Item = &'a [u8]> + Clone) -> Option<f32> {
        let length = sum(codes.clone()).iter().map(|value| value * value).sum::<f32>().sqrt();
        length.is_normal().then(|| codes.map(|code| self.cosine(code)).sum::<f32>() / length)
    }

    pub(super) fn unit_vector(&self) -> Vec<f32> {
        self.levels.iter().map(|&level| self.scale * f32::from(level)).collect()
    }

    pub fn cosine(&self, code: &[u8]) -> f32 {
        let (scale, levels) = split(code);
        self.scale * scale * dot(&self.levels, levels) as f32
    }
}

fn dot<T: Copy + Into<i16>>(a: &[T], b: &[i8]) -> i32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2, which is all that `dot_avx2` requires.
        return unsafe { dot_avx2(a, b) };
    }
    dot_portable(a, b)
}

#[inline(always)]
fn dot_portable<T: Copy + Into<i16>>(a: &[T], b: &[i8]) -> i32 {
    a.iter().zip(b).fold(0, |sum: i32, (&a, &b)| sum.wrapping_add(i32::from(a.into()) * i32::from(b)))
}

/// Left to itself, the compiler fills only half of each register.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn dot_avx2<T: Copy + Into<i16>>(a: &[T], b: &[i8]) -> i32 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<16>(), b[..length].as_chunks::<16>());
    let mut sums = _mm256_setzero_si256();
    for (a, &b) in a.iter().zip(b) {
        let a: [i16; 16] = a.map(Into::into);
        sums = _mm256_add_epi32(sums, _mm256_madd_epi16(cast(a), _mm256_cvtepi8_epi16(cast(b))));
    }
    cast::<_, [i32; 8]>(sums).into_iter().fold(dot_portable(a_rest, b_rest), i32::wrapping_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_keep_the_cosine() {
        let mut random = fastrand::Rng::with_seed(7);
        let a: Vec<f32> = (0..384).map(|_| random.f32() - 0.5).collect();
        let b: Vec<f32> = a.iter().map(|value| 3.0 * (value + random.f32() - 0.5)).collect();
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let exact = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
        assert!((Probe::new(&a).cosine(&encode(&b)) - exact).abs() < 1e-3);
        assert!((cosine_of_codes(&encode(&a), &encode(&b)) - exact).abs() < 2e-3);
    }

    #[test]
    fn the_product_is_the_same_on_every_path() {
        let mut random = fastrand::Rng::with_seed(8);
        let (a, b): (Vec<i16>, Vec<i8>) = (0..70).map(|_| (random.i16(..), random.i8(..))).unzip();
        assert!((0..70).all(|length| dot(&a, &b[..length]) == dot_portable(&a, &b[..length])));
    }

    #[test]
    fn a_vector_without_direction_is_near_nothing() {
        for broken in [[0.0, 0.0], [f32::NAN, 1.0], [f32::INFINITY, 1.0]] {
            assert_eq!(Probe::new(&[1.0, 1.0]).cosine(&encode(&broken)), 0.0);
        }
    }
}
