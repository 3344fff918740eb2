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

/// Which of a few texts hold each term.
pub(crate) struct Vocabulary {
    texts: usize,
    holders: FxHashMap<String, Vec<usize>>,
}

impl Vocabulary {
    pub fn of<'a>(texts: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let mut vocabulary = Self { texts: texts.len(), holders: FxHashMap::default() };
        for (place, text) in texts.enumerate() {
            tokenize(text, |token| match vocabulary.holders.get_mut(token.term) {
                Some(holders) => holders.extend((holders.last() != Some(&place)).then_some(place)),
                None => drop(vocabulary.holders.insert(token.term.to_owned(), vec![place])),
            });
        }
        vocabulary
    }

    /// For each text, the share of the question's weight that it holds.
    pub fn coverages(&self, question: &str, now: &ZonedDateTime) -> Vec<f32> {
        let (mut held, mut all) = (vec![0.0; self.texts], f32::MIN_POSITIVE);
        for term in Question::new(question, now, &[]).terms {
            let holders = self.holders.get(&term.text).map_or(&[][..], Vec::as_slice);
            let weight = term.weight * idf(holders.len(), self.texts);
            holders.iter().for_each(|&place| held[place] += weight);
            all += weight;
        }
        held.into_iter().map(|weight| weight / all).collect()
    }
}
