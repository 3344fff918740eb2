//! The tokens of words as small unit vectors. Cutting a word and reading its rows costs many times a look-up here.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::checkpoint::Tensor;
use super::math::{fold_lanes, larger, magnitude, mul_add, round, vectorized};

/// About 6 MB. A full one starts again.
const MOST_TOKENS: usize = 16_384;

/// It holds a word's hash, and never the word.
#[derive(Default)]
pub(super) struct Lexicon {
    places: FxHashMap<u64, Range<usize>>,
    codes: Vec<i8>,
    scales: Vec<f32>,
}

/// A vector for each token: its code times its scale.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    pub codes: &'a [i8],
    pub scales: &'a [f32],
}

pub(super) fn key(word: &str) -> u64 {
    FxBuildHasher.hash_one(word)
}

impl Lexicon {
    pub fn get(&self, key: u64) -> Option<Tokens<'_>> {
        self.places.get(&key).map(|place| self.tokens(place.clone()))
    }

    /// Those of every word, in the order in which they came.
    pub fn all(&self) -> Tokens<'_> {
        self.tokens(0..self.scales.len())
    }

    fn tokens(&self, place: Range<usize>) -> Tokens<'_> {
        let width = self.codes.len() / self.scales.len().max(1);
        Tokens { codes: &self.codes[place.start * width..place.end * width], scales: &self.scales[place] }
    }

    /// `row` is room for one row of `table`.
    pub fn add(&mut self, key: u64, ids: &[u32], table: &Tensor<'_>, row: &mut [f32]) {
        self.places.insert(key, self.scales.len()..self.scales.len() + ids.len());
        for &id in ids {
            row.fill(0.0);
            table.add_row(id as usize, row);
            let start = self.codes.len();
            self.codes.resize(start + row.len(), 0);
            self.scales.push(encode(row, &mut self.codes[start..]));
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        if self.scales.len().max(self.places.len()) > MOST_TOKENS {
            *self = Self::default();
        }
        let start = self.scales.len();
        self.places.extend(other.places.iter().map(|(&key, place)| (key, start + place.start..start + place.end)));
        self.codes.extend_from_slice(&other.codes);
        self.scales.extend_from_slice(&other.scales);
    }
}

vectorized! {
    /// Returns the scale that gives `code` a length of 1.
    fn encode(row: &[f32], code: &mut [i8]) -> f32 {
        let square: f32 = fold_lanes(row, |sum, value| mul_add::<FMA>(value, value, sum)).iter().sum();
        let widest = larger(magnitude(row), 1e-15);
        let inverse = 127.0 / widest;
        code.iter_mut().zip(row).for_each(|(level, value)| *level = round(value * inverse) as i8);
        (inverse * larger(square.sqrt(), widest)).recip()
    }
}
