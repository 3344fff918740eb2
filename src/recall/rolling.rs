//! An extractive summary of a chat's earlier turns.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::RecentMessage;
use crate::text::sentences;
use crate::text::tokens::{Shape, tokenize};
use crate::types::Role;

/// Only so many turns, and so many sentences of each, are weighed, which bounds the cost for any chat.
const MOST_TURNS: usize = 400;
const SENTENCES_PER_TURN: usize = 8;
const LONGEST_SENTENCE: usize = 400;

fn words(text: &str) -> FxHashSet<String> {
    let mut words = FxHashSet::default();
    tokenize(text, |token| {
        words.extend(matches!(token.shape, Shape::Word | Shape::Pair).then(|| token.term.to_owned()))
    });
    words
}

/// Up to `count` sentences as a turn and its bytes, the most telling first.
///
/// A sentence tells much if it holds words that the chat or the question keeps coming back to, and that no sentence
/// chosen before it holds.
pub(super) fn key_sentences(turns: &[RecentMessage], question: &str, count: usize) -> Vec<(usize, Range<usize>)> {
    let mut pool = Vec::new();
    for (number, turn) in turns.iter().enumerate().rev().take(MOST_TURNS) {
        let short =
            sentences(&turn.message.text).take(SENTENCES_PER_TURN).filter(|bytes| bytes.len() <= LONGEST_SENTENCE);
        pool.extend(short.map(|bytes| (number, words(&turn.message.text[bytes.clone()]), bytes)));
    }
    let mut worth = FxHashMap::<String, f32>::default();
    pool.iter().flat_map(|(_, words, _)| words).for_each(|word| *worth.entry(word.clone()).or_default() += 1.0);
    worth.values_mut().for_each(|count| *count = count.ln_1p());
    words(question).into_iter().for_each(|word| *worth.entry(word).or_default() += 3.0);
    let mut chosen = Vec::new();
    while chosen.len() < count {
        let score = |(number, words, _): &(usize, FxHashSet<String>, _)| {
            let voice = if turns[*number].message.role == Role::User { 1.5 } else { 1.0 };
            voice * words.iter().filter_map(|word| worth.get(word)).sum::<f32>() / (words.len() as f32 + 4.0).sqrt()
        };
        let best =
            pool.iter().map(score).enumerate().filter(|&(_, score)| score > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((number, words, bytes)) = best.map(|(place, _)| pool.remove(place)) else { break };
        words.iter().for_each(|word| _ = worth.remove(word));
        chosen.push((number, bytes));
    }
    chosen
}
