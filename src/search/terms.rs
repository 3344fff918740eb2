//! The words of a query that are worth looking up.

use crate::text::tokens::{Shape, tokenize};

/// A pasted page is a valid query, and its opening says enough.
const MOST_TERMS: usize = 256;
/// A lone CJK character is often part of a longer word, and counts for less than a pair.
const CHARACTER_WEIGHT: f32 = 0.6;

#[derive(Debug, Clone)]
pub(super) struct Term {
    pub text: String,
    /// As the query spells it.
    pub word: String,
    pub weight: f32,
    pub position: u32,
    /// Whether to highlight it. A character is not, where the query has pairs.
    pub is_shown: bool,
}

/// Each distinct term once. Stop words count only in a query that has nothing else.
pub(super) fn terms(text: &str) -> Vec<Term> {
    let (mut content, mut stop_words) = (Vec::<Term>::new(), Vec::new());
    let mut has_pairs = false;
    tokenize(text, |token| {
        has_pairs |= token.shape == Shape::Pair;
        let (list, weight) = match token.shape {
            Shape::Syllable => return,
            Shape::StopWord => (&mut stop_words, 1.0),
            Shape::Character => (&mut content, CHARACTER_WEIGHT),
            Shape::Word | Shape::Alias | Shape::Pair => (&mut content, 1.0),
        };
        if list.len() < MOST_TERMS && list.iter().all(|term| term.text != token.term) {
            let is_shown = token.shape != Shape::Character;
            let word = text[token.bytes].to_owned();
            list.push(Term { text: token.term.to_owned(), word, weight, position: token.position, is_shown });
        }
    });
    content.iter_mut().for_each(|term| term.is_shown |= !has_pairs);
    if content.is_empty() { stop_words } else { content }
}
