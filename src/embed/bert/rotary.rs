//! Rotary positions: queries and keys are turned by angles that grow with their token's position.

use super::math::vectorized;

pub(super) struct Rotary {
    /// The angle that one position adds, for each pair of a head's dimensions.
    frequencies: Vec<f32>,
}

impl Rotary {
    pub fn new(base: f32, head_size: usize) -> Result<Self, String> {
        if base < 1.0 {
            return Err(format!("config.json gives a rope_theta of {base}, where 1 or more is needed"));
        }
        let frequency = |pair: usize| base.powf((2 * pair) as f32 / head_size as f32).recip();
        Ok(Self { frequencies: (0..head_size / 2).map(frequency).collect() })
    }

    /// `projected` has a row for each token of one text: its query, key and value, each `width` long.
    pub fn apply(&self, projected: &mut [f32], width: usize) {
        // No table is kept, since a token's sines cost very little beside its dense layers.
        let (mut sines, mut cosines) = (self.frequencies.clone(), self.frequencies.clone());
        for (position, row) in projected.chunks_exact_mut(3 * width).enumerate() {
            for ((sine, cosine), frequency) in sines.iter_mut().zip(&mut cosines).zip(&self.frequencies) {
                (*sine, *cosine) = (position as f32 * frequency).sin_cos();
            }
            turn(&mut row[..2 * width], &sines, &cosines);
        }
    }
}

vectorized! {
    /// A dimension in the first half of a head pairs with the same one in the second.
    fn turn(heads: &mut [f32], sines: &[f32], cosines: &[f32]) {
        for head in heads.chunks_exact_mut(2 * sines.len()) {
            let (front, back) = head.split_at_mut(sines.len());
            for (((x, y), sine), cosine) in front.iter_mut().zip(back).zip(sines).zip(cosines) {
                (*x, *y) = (*x * cosine - *y * sine, *y * cosine + *x * sine);
            }
        }
    }
}
