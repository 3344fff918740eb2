//! Ranks texts that are not chat messages, such as memories, as a store of one-message chats would be.

use jiff::ZonedDateTime;

use super::allowed::Allowed;
use super::evidence::Evidence;
use super::timing::Timing;
use super::understand::Question;
use super::{DEPTH, Mode, check_length, rank};
use crate::error::Result;
use crate::index::{Probe, Snapshot};

/// How one text bears on a question.
pub(crate) struct Relevance {
    /// Its place among the texts of the snapshot.
    pub place: usize,
    pub score: f32,
    /// The share of the question's words that it holds.
    pub coverage: f32,
    pub cosine: f32,
    /// Its cosine with what all the texts have in common. A bland text is near to any question.
    pub blandness: f32,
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
    let common = probe.map(|_| snapshot.vectors.probe_of(0..evidence.catalog.totals.chunks as u32));
    let cosine = |probe: Option<&Probe>, turn| probe.and_then(|probe| evidence.cosine(probe, turn)).unwrap_or(0.0);
    let relevance = ranked.into_iter().map(|found| Relevance {
        place: found.turn as usize,
        score: found.score,
        coverage: evidence.lexical.coverage(found.turn..found.turn + 1),
        cosine: cosine(probe, found.turn),
        blandness: cosine(common.as_ref(), found.turn),
    });
    Ok(relevance.collect())
}
