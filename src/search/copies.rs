//! Tells near copies: retries, forks and pasted answers.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::terms::Term;
use crate::text::tokens::{Shape, Token, tokenize};

/// Passages that share this much of their word pairs are copies.
const SHARED: f32 = 0.8;
/// From this many pairs on, a passage that stands inside a longer one is a copy too.
const QUOTABLE: usize = 12;
const BYTES_A_WORD: usize = 5;

pub(super) struct Wording {
    pairs: FxHashSet<(u64, u64)>,
    /// Which of the query's terms it holds.
    terms: Vec<bool>,
}

pub(crate) fn is_near_copy(text: &str, other: &str) -> bool {
    Wording::new(text, &[], |_| ()).repeats(&Wording::new(other, &[], |_| ()))
}

impl Wording {
    /// `visit` sees each token, which spares the caller splitting the text again.
    pub fn new(text: &str, query: &[Term], mut visit: impl FnMut(Token<'_>)) -> Self {
        let pairs = FxHashSet::with_capacity_and_hasher(text.len() / BYTES_A_WORD, FxBuildHasher);
        let mut wording = Self { pairs, terms: vec![false; query.len()] };
        let mut previous = 0;
        tokenize(text, |token| {
            if let Some(place) = query.iter().position(|term| term.text == token.term) {
                wording.terms[place] = true;
            }
            if !matches!(token.shape, Shape::Alias | Shape::Pair) {
                let word = FxBuildHasher.hash_one(token.term);
                wording.pairs.insert((std::mem::replace(&mut previous, word), word));
            }
            visit(token);
        });
        wording
    }

    /// A passage with a word of the query that `shown` lacks is never its copy.
    pub fn repeats(&self, shown: &Self) -> bool {
        let [fewer, more] =
            if self.pairs.len() <= shown.pairs.len() { [self, shown] } else { [shown, self] }.map(|own| &own.pairs);
        let needed = (SHARED * if fewer.len() >= QUOTABLE { fewer.len() } else { more.len() } as f32).ceil() as usize;
        let adds_term = self.terms.iter().zip(&shown.terms).any(|(own, theirs)| *own && !theirs);
        // Most passages differ, which their first few pairs show.
        let spare = fewer.len().checked_sub(needed.max(1));
        !adds_term && spare.is_some_and(|spare| fewer.difference(more).nth(spare).is_none())
    }
}
