//! Softmax regression over dense values and hashed features, and its form on disk.

use half::f16;

/// What a regression sees of one example.
#[derive(Clone, Default)]
pub(super) struct Features {
    pub dense: Vec<f32>,
    /// A feature's hash, and its value.
    pub sparse: Vec<(u32, f32)>,
}

#[derive(Default)]
pub(super) struct Linear {
    /// One for each class.
    pub bias: Vec<f32>,
    /// A row for each class.
    pub dense: Vec<f32>,
    /// The hashes that have weights, in order.
    pub keys: Vec<u32>,
    /// A row for each key.
    pub sparse: Vec<f32>,
}

impl Linear {
    /// The probability of each class.
    pub fn predict(&self, features: &Features) -> Vec<f32> {
        let known = |&(key, value): &(u32, f32)| Some((self.keys.binary_search(&key).ok()?, value));
        self.predict_rows(&features.dense, features.sparse.iter().filter_map(known))
    }

    /// [`Self::predict`], with each sparse feature given as its place in `keys`.
    pub fn predict_rows(&self, dense: &[f32], rows: impl Iterator<Item = (usize, f32)>) -> Vec<f32> {
        let classes = self.bias.len();
        let mut scores = self.bias.clone();
        for (score, weights) in scores.iter_mut().zip(self.dense.chunks((self.dense.len() / classes).max(1))) {
            *score += dot(weights, dense);
        }
        for (row, value) in rows {
            scores.iter_mut().zip(&self.sparse[row * classes..]).for_each(|(score, weight)| *score += weight * value);
        }
        let top = scores.iter().copied().fold(f32::MIN, f32::max);
        scores.iter_mut().for_each(|score| *score = (*score - top).exp());
        let sum: f32 = scores.iter().sum();
        scores.iter_mut().for_each(|score| *score /= sum);
        scores
    }

    /// Takes one regression off the front of `bytes`: three lengths, the keys, then the weights as half floats.
    pub fn read(bytes: &mut &[u8]) -> Option<Self> {
        let mut integers = |count: usize| -> Option<Vec<u32>> {
            Some(bytes.split_off(..count * 4)?.as_chunks().0.iter().map(|&four| u32::from_le_bytes(four)).collect())
        };
        let sizes = integers(3)?;
        let [classes, dense, keys] = [0, 1, 2].map(|at| sizes[at] as usize);
        let keys = integers(keys)?;
        let mut weights = |count: usize| -> Option<Vec<f32>> {
            let pairs = bytes.split_off(..count * 2)?.as_chunks().0;
            Some(pairs.iter().map(|&two| f16::from_le_bytes(two).to_f32()).collect())
        };
        Some(Self { bias: weights(classes)?, dense: weights(dense)?, sparse: weights(keys.len() * classes)?, keys })
    }

    #[cfg(test)]
    pub fn write(&self, bytes: &mut Vec<u8>) {
        let sizes = [self.bias.len(), self.dense.len(), self.keys.len()].map(|size| size as u32);
        bytes.extend(sizes.iter().chain(&self.keys).flat_map(|integer| integer.to_le_bytes()));
        let weights = self.bias.iter().chain(&self.dense).chain(&self.sparse);
        bytes.extend(weights.flat_map(|&weight| f16::from_f32(weight).to_le_bytes()));
    }
}

/// Sums in eight lanes, which the compiler turns into vector instructions.
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// The place of the highest value.
pub(super) fn highest(values: &[f32]) -> usize {
    (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}
