//! The terms that say what a short text is about, for comparing it with another outside any index.

use std::collections::BTreeSet;

use super::tokens::{Shape, tokenize};
use super::{is_cjk, is_hangul};

/// Stemmed words, and pairs of Chinese characters. Of a Korean word only the opening counts, as the rest is mostly
/// particles and endings.
pub(crate) fn terms(text: &str) -> BTreeSet<String> {
    let mut terms = BTreeSet::new();
    tokenize(text, |token| {
        let (before, after) = (&text[..token.bytes.start], &text[token.bytes.end..]);
        let is_content = match token.shape {
            Shape::Word => true,
            Shape::Pair => !(token.term.starts_with(is_hangul) && before.ends_with(is_hangul)),
            Shape::Character => !before.ends_with(is_cjk) && !after.starts_with(is_cjk),
            _ => false,
        };
        terms.extend(is_content.then(|| token.term.to_owned()));
    });
    terms
}

/// The terms of the capitalised words that open no sentence.
pub(crate) fn names(text: &str) -> BTreeSet<String> {
    let words =
        super::sentences(text).flat_map(|bytes| text[bytes].split(|c: char| !c.is_alphanumeric() || is_cjk(c)).skip(1));
    words.filter(|word| word.len() > 1 && word.starts_with(char::is_uppercase)).flat_map(terms).collect()
}
