//! How far texts that are in no index, such as memories, hold the words of a question.

use jiff::ZonedDateTime;
use rustc_hash::FxHashMap;

use super::lexical::idf;
use super::understand::Question;
use crate::text::tokens::tokenize;

/// Each distinct term of `text`. These are stored, so the hash must not change with a release.
pub(crate) fn term_hashes(text: &str) -> Vec<u32> {
    let mut hashes = Vec::new();
    tokenize(text, |token| hashes.push(crc32fast::hash(token.term.as_bytes())));
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

/// For each of some texts, given by their [`term_hashes`], the share of the question's weight that it holds.
pub(crate) fn coverages(
    question: &str,
    now: &ZonedDateTime,
    texts: impl ExactSizeIterator<Item = impl Iterator<Item = u32>>,
) -> Vec<f32> {
    let terms = Question::new(question, now, &[]).terms;
    let mut holders: FxHashMap<u32, (f32, Vec<usize>)> =
        terms.iter().map(|term| (crc32fast::hash(term.text.as_bytes()), (term.weight, Vec::new()))).collect();
    let (mut held, mut all) = (vec![0.0; texts.len()], f32::MIN_POSITIVE);
    for (place, hashes) in texts.enumerate() {
        hashes.for_each(|hash| holders.get_mut(&hash).into_iter().for_each(|(_, places)| places.push(place)));
    }
    for (weight, places) in holders.into_values() {
        let weight = weight * idf(places.len(), held.len());
        places.into_iter().for_each(|place| held[place] += weight);
        all += weight;
    }
    held.into_iter().map(|weight| weight / all).collect()
}
