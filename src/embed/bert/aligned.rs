//! A buffer of floats that starts on a cache line, so that no vector of it lies across two.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use super::math::{LANES, Lanes};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line(Lanes);

/// Its length is a multiple of [`LANES`], as that of every row of activations is.
#[derive(Default)]
pub(super) struct Aligned(Vec<Line>);

impl Aligned {
    /// Keeps what it holds, and adds zeros.
    pub fn resize(&mut self, length: usize) {
        self.0.resize(length.div_ceil(LANES), Line::zeroed());
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn append(&mut self, values: &[f32]) {
        self.0.extend(values.as_chunks().0.iter().map(|&lanes| Line(lanes)));
    }
}

impl From<&[f32]> for Aligned {
    fn from(values: &[f32]) -> Self {
        let mut aligned = Self::default();
        aligned.append(values);
        aligned
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        cast_slice(&self.0)
    }
}

impl DerefMut for Aligned {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        cast_slice_mut(&mut self.0)
    }
}
