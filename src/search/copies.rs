//! Tells near copies: retries, forks and pasted answers.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::terms::Term;
use crate::text::tokens::{Shape, tokenize};

/// Passages that share this much of their word pairs are copies.
const SHARED: f32 = 0.8;
/// From this many pairs on, a passage that stands inside a longer one is a copy too.
const QUOTABLE: usize = 12;

pub(super) struct Wording {
    pairs: FxHashSet<(u64, u64)>,
    /// Which of the query's terms it holds.
    terms: Vec<bool>,
}

impl Wording {
    pub fn new(text: &str, query: &[Term]) -> Self {
        let mut wording = Self { pairs: FxHashSet::default(), terms: vec![false; query.len()] };
        let mut previous = 0;
        tokenize(text, |token| {
            if let Some(place) = query.iter().position(|term| term.text == token.term) {
                wording.terms[place] = true;
            }
            if !matches!(token.shape, Shape::Alias | Shape::Pair) {
                let word = FxBuildHasher.hash_one(token.term);
                wording.pairs.insert((std::mem::replace(&mut previous, word), word));
            }
        });
        wording
    }

    /// A passage with a word of the query that `shown` lacks is never its copy.
    pub fn repeats(&self, shown: &Self) -> bool {
        let shared = self.pairs.intersection(&shown.pairs).count();
        let (fewer, more) = (self.pairs.len().min(shown.pairs.len()), self.pairs.len().max(shown.pairs.len()));
        let adds_term = self.terms.iter().zip(&shown.terms).any(|(own, theirs)| *own && !theirs);
        !adds_term && shared > 0 && shared as f32 >= SHARED * if fewer >= QUOTABLE { fewer } else { more } as f32
    }
}
