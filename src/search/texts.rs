//! Ranks texts that are not chat messages, such as memories, as a store of one-message chats would be.

use jiff::ZonedDateTime;
use rustc_hash::FxHashMap;

use super::allowed::Allowed;
use super::evidence::Evidence;
use super::lexical::idf;
use super::timing::Timing;
use super::understand::Question;
use super::{DEPTH, Mode, check_length, rank};
use crate::error::Result;
use crate::index::{Probe, Snapshot};
use crate::text::tokens::tokenize;

/// How one text bears on a question.
pub(crate) struct Relevance {
    /// Its place among the texts of the snapshot.
    pub place: usize,
    /// The share of the question's words that it holds.
    pub coverage: f32,
    pub cosine: f32,
}

/// The best first.
pub(crate) fn rank_texts(
    snapshot: &Snapshot,
    text: &str,
    now: &ZonedDateTime,
    probe: Option<&Probe>,
) -> Result<Vec<Relevance>> {
    check_length(text)?;
    let (question, allowed) = (Question::new(text, now, &[]), Allowed::default());
    let timing = Timing::new(&question.dates, now.timestamp(), &snapshot.keywords.catalog, &allowed);
    let evidence = Evidence::new(snapshot, &question, &allowed, &timing, probe)?;
    let ranked = rank::rank(&evidence, &evidence.lists(DEPTH), Mode::Hybrid, DEPTH, false)?;
    let relevance = ranked.into_iter().map(|found| Relevance {
        place: found.turn as usize,
        coverage: evidence.lexical.coverage(found.turn..found.turn + 1),
        cosine: probe.and_then(|probe| evidence.cosine(probe, found.turn)).unwrap_or(0.0),
    });
    Ok(relevance.collect())
}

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
