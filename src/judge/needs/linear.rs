//! Softmax regression over dense values and hashed features, read in place from the weights in the binary.

use half::f16;

/// What a regression sees of one example.
#[derive(Clone, Default)]
pub(crate) struct Features {
    pub dense: Vec<f32>,
    /// A feature's hash, and its value.
    pub sparse: Vec<(u32, f32)>,
}

#[derive(Clone, Default)]
pub(crate) struct Linear {
    /// One for each class.
    bias: Vec<f32>,
    /// A row for each class.
    dense: Vec<f32>,
    /// The hashes that have weights, in order.
    keys: &'static [[u8; 4]],
    /// A row for each key, in units of `step`.
    sparse: &'static [i8],
    step: f32,
}

impl Linear {
    /// The probability of each class.
    pub fn predict(&self, features: &Features) -> Vec<f32> {
        let mut scores = dense_scores(&self.bias, &self.dense, &features.dense);
        for &(key, value) in &features.sparse {
            scores.iter_mut().zip(self.weights(key)).for_each(|(score, weight)| *score += weight * value);
        }
        softmax(scores)
    }

    /// A hashed feature's weight for each class, or none if the fit never saw it.
    fn weights(&self, key: u32) -> impl Iterator<Item = f32> {
        let row = self.keys.binary_search_by_key(&key, |&known| u32::from_le_bytes(known));
        let levels = row.map_or(&[][..], |row| &self.sparse[row * self.bias.len()..][..self.bias.len()]);
        levels.iter().map(|&level| self.step * f32::from(level))
    }

    /// Takes one regression off the front of `bytes`: three lengths and the step, the bias and the dense weights as
    /// half floats, the keys, and the sparse weights.
    pub fn read(bytes: &mut &'static [u8]) -> Option<Self> {
        let head: &[[u8; 4]] = bytes.split_off(..16)?.as_chunks().0;
        let [classes, dense, keys] = [0, 1, 2].map(|at| u32::from_le_bytes(head[at]) as usize);
        let mut halves = |count: usize| -> Option<Vec<f32>> {
            let pairs = bytes.split_off(..count * 2)?.as_chunks().0;
            Some(pairs.iter().map(|&two| f16::from_le_bytes(two).to_f32()).collect())
        };
        Some(Self {
            bias: halves(classes)?,
            dense: halves(dense)?,
            keys: bytes.split_off(..keys * 4)?.as_chunks().0,
            sparse: bytemuck::cast_slice(bytes.split_off(..keys * classes)?),
            step: f32::from_le_bytes(head[3]),
        })
    }
}

pub(crate) fn dense_scores(bias: &[f32], weights: &[f32], values: &[f32]) -> Vec<f32> {
    let width = weights.len() / bias.len().max(1);
    bias.iter().enumerate().map(|(class, bias)| bias + dot(&weights[class * width..][..width], values)).collect()
}

pub(crate) fn chance(score: f32) -> f32 {
    1.0 / (1.0 + (-score).exp())
}

pub(crate) fn softmax(mut scores: Vec<f32>) -> Vec<f32> {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = (*score - top).exp());
    let sum: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= sum);
    scores
}

/// Sums in eight lanes, which the compiler turns into vector instructions.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// The place of the highest value.
pub(crate) fn highest(values: &[f32]) -> usize {
    (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}
