//! Which memories bear on a question. A recall comes on every turn, so this builds no index.

mod gist;
mod vectors;

use jiff::ZonedDateTime;

pub(super) use self::gist::Gist;
use super::Memories;
use crate::embed::MULTILINGUAL_MODEL;
use crate::error::Result;
use crate::index::Probe;
use crate::judge::{Facets, Needs};
use crate::memory::VisibleMemory;
use crate::search::{Hit, check_length, coverages};
use crate::text::cues::Spaced;
use crate::types::{Evidence, Memory, MemoryKind, MemoryStatus};
use crate::util::Top;

/// A memory that shares no word with the question bears on it from this cosine on, or if it may be needed.
const RELATED: f32 = 0.15;
const MAY_BE_NEEDED: f32 = 0.01;
/// The facets may be wrong, so they never rule a memory out.
const LEAST_LIFT: f32 = 0.045;
/// Only so many of the nearest memories are weighed by all their signs.
const WEIGHED: usize = 200;

// What each sign adds to a score. These are the rounded weights of a softmax regression over each probe's memories
// in `datasets/memory/people-*.txt`.
/// For a task, and what a question about a detail adds. The multilingual encoder's cosine says less.
const COSINE: [f32; 2] = [5.0, 6.0];
const MULTILINGUAL_COSINE: [f32; 2] = [1.0, 3.6];
const BLAND: f32 = -2.8;
const NEEDED: f32 = 1.1;
const SOURCE_FOUND: f32 = 0.8;
const CHAT_FOUND: f32 = 1.4;
/// For a preference: up to this for a task, and down to its negative for a question about a detail.
const WISH: f32 = 1.8;
const NUMBER: f32 = 0.7;
const SUPERSEDED: f32 = -0.8;
// Those histories say little of these, so they are set by judgement.
/// A saved memory has no chat to be found in, and must not lose by that.
const SAVED: f32 = 1.4;
const WORDS: f32 = 5.0;
const ELAPSED: f32 = -2.5;
const BACKGROUND: f32 = -0.3;
const VOTE: f32 = 1.5;

/// The words and vectors of some memories, in their order.
pub(crate) struct Ranker {
    pub model: String,
    gists: Vec<Gist>,
    /// What share of them is of each facet.
    shares: Vec<f32>,
    /// Empty if the model could not be had.
    codes: Vec<Vec<u8>>,
    /// Each one's cosine with what all have in common. A bland memory is near to any question.
    blandness: Vec<f32>,
}

/// All that is known of a question.
pub(crate) struct Asked<'a> {
    pub text: &'a str,
    pub now: &'a ZonedDateTime,
    /// From [`Ranker::model`].
    pub probe: Option<Probe>,
    pub needs: Option<&'a Needs>,
    /// What a search of the chats found, if there was one.
    pub hits: Option<&'a [Hit]>,
}

impl Asked<'_> {
    fn wants_detail(&self) -> f32 {
        self.needs.map_or(0.5, |needs| needs.detail)
    }
}

impl Memories<'_> {
    pub(super) fn ranker(&self, memories: &[&VisibleMemory]) -> Result<Ranker> {
        let model = self.model_for(memories)?;
        let codes = match self.memory_codes(memories, &model) {
            Err(crate::Error::Model { .. }) => Vec::new(),
            other => other?,
        };
        let common = Probe::between(codes.iter().map(Vec::as_slice));
        let blandness = codes.iter().map(|code| common.cosine(code)).collect();
        let gists = self.gists(memories)?;
        Ok(Ranker { model, shares: Facets::shares(gists.iter().map(Gist::facets)), gists, codes, blandness })
    }

    /// Those of `memories` that are about `query`, the best first. No chat is searched, and no need is guessed.
    pub(super) fn matching(&self, memories: &[&VisibleMemory], query: &str) -> Result<Vec<Relevance>> {
        check_length(query)?;
        if memories.is_empty() || query.trim().is_empty() {
            return Ok(Vec::new());
        }
        let ranker = self.ranker(memories)?;
        let probe = self.vector_of_question(&ranker.model, query).map(|vector| Probe::new(&vector));
        Ok(ranker.relevant(memories, &Asked { text: query, now: &self.now, probe, needs: None, hits: None }))
    }

    pub fn search(&self, query: &str) -> Result<Vec<Memory>> {
        let all = self.all()?;
        let ranked = self.matching(&all.iter().collect::<Vec<_>>(), query)?;
        Ok(ranked.iter().map(|found| all[found.place].memory.clone()).collect())
    }
}

/// How one memory bears on a question.
#[derive(Clone, Copy)]
pub(crate) struct Relevance {
    /// Its place among the memories that were ranked.
    pub place: usize,
    /// The share of the question's words that it holds.
    pub coverage: f32,
    pub cosine: f32,
}

impl Ranker {
    pub fn has_vectors(&self) -> bool {
        !self.codes.is_empty()
    }

    /// The places of those of its `memories` that bear on the question, the best first.
    pub fn relevant(&self, memories: &[&VisibleMemory], asked: &Asked<'_>) -> Vec<Relevance> {
        let coverages = coverages(asked.text, asked.now, self.gists.iter().map(Gist::terms));
        let [for_task, for_detail] = if self.model == MULTILINGUAL_MODEL { MULTILINGUAL_COSINE } else { COSINE };
        let per_cosine = for_task + for_detail * asked.wants_detail();
        let is_personal = asked.needs.is_some_and(|needs| !needs.is_general());
        let nearness = |(place, &coverage): (usize, &f32)| {
            let vector = asked.probe.as_ref().zip(self.codes.get(place));
            let (cosine, blandness) =
                vector.map(|(probe, code)| (probe.cosine(code), self.blandness[place])).unwrap_or_default();
            let (needed, lift) =
                asked.needs.map(|needs| needs.met_by(self.gists[place].facets(), &self.shares)).unwrap_or_default();
            let score = per_cosine * cosine + BLAND * blandness + NEEDED * (lift + LEAST_LIFT).ln();
            (coverage > 0.1 || cosine >= RELATED || (is_personal && needed >= MAY_BE_NEEDED))
                .then_some((place as u32, score + WORDS * coverage))
        };
        let looks_back = Spaced::new(asked.text).looks_back();
        let scored =
            Top::of(WEIGHED, coverages.iter().enumerate().filter_map(nearness)).into_iter().map(|(place, near)| {
                let (one, by_words) = (memories[place as usize], WORDS * coverages[place as usize]);
                // A search of the chats has weighed the words already, where it found the memory's source.
                (
                    place,
                    near + (asked.hits.map_or(0.0, |hits| found(one, hits)) - by_words).max(0.0)
                        + standing(one, asked.wants_detail(), looks_back),
                )
            });
        let cosine = |place: usize| Some(asked.probe.as_ref()?.cosine(self.codes.get(place)?));
        let relevance =
            |place: usize| Relevance { place, coverage: coverages[place], cosine: cosine(place).unwrap_or(0.0) };
        Top::of(WEIGHED, scored).into_iter().map(|(place, _)| relevance(place as usize)).collect()
    }
}

/// The whole message, and the turns around it, often say what a short statement is about.
fn found(VisibleMemory { memory, record }: &VisibleMemory, hits: &[Hit]) -> f32 {
    if record.evidence.iter().all(|evidence| evidence.place.is_none()) {
        return SAVED;
    }
    let by_rank = |is_it: fn(&Evidence, &Hit) -> bool| {
        let rank = hits.iter().position(|hit| memory.evidence.iter().any(|quote| is_it(quote, hit)));
        rank.map_or(0.0, |rank| 1.0 / (1.0 + rank as f32 / 5.0))
    };
    SOURCE_FOUND * by_rank(|quote, hit| quote.cite.key == hit.cite.key)
        + CHAT_FOUND * by_rank(|quote, hit| quote.chat_id == hit.message.chat_id)
}

fn standing(VisibleMemory { memory, record }: &VisibleMemory, wants_detail: f32, looks_back: bool) -> f32 {
    let votes: i32 = record.evidence.iter().map(|evidence| evidence.votes).sum();
    WISH * (1.0 - 2.0 * wants_detail)
        * f32::from(matches!(memory.kind, MemoryKind::Preference | MemoryKind::Instruction))
        + NUMBER * wants_detail * f32::from(memory.statement.contains(|c: char| c.is_ascii_digit()))
        + SUPERSEDED * f32::from(memory.status == MemoryStatus::Superseded)
        + ELAPSED * f32::from(memory.status == MemoryStatus::Elapsed && !looks_back)
        + BACKGROUND * f32::from(memory.background)
        + VOTE * votes.clamp(-3, 3) as f32
}
