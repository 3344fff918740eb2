//! Which memories bear on a question. A recall comes on every turn, so this builds no index.

mod gist;
mod vectors;
pub(crate) mod weights;

use jiff::ZonedDateTime;

pub(super) use self::gist::Gist;
use self::weights::Weights;
use super::{Memories, VisibleMemory};
use crate::embed::is_cached;
use crate::error::{Error, Result};
use crate::index::Probe;
use crate::judge::Language;
use crate::judge::needs::Needs;
use crate::judge::needs::linear::chance;
use crate::search::{Hit, by_words_alone, check_length, coverages};
use crate::text::cues::Words;
use crate::types::{Memory, MemoryKind, MemoryStatus};
use crate::util::Top;

/// Only so many of the nearest memories are weighed by all their signs.
const WEIGHED: usize = 100;
/// A search lists a memory that shares no word with the query from this cosine on.
const RELATED: f32 = 0.15;
/// What links a memory to a request without a shared word, and the chance from which it needs no link.
const LEAST_NEEDED: f32 = 0.04;
const LEAST_COSINE: f32 = 0.2;
const UNLINKED_FROM: f32 = 0.05;

/// None depends on how many memories there are, so that a threshold means the same in any store.
pub(crate) const MEMORY_SIGNS: [&str; 16] = [
    "bias",
    "cosine",
    "cosine for a detail",
    "behind the nearest",
    "words",
    "words for a detail",
    "needed",
    "log of needed",
    "source's cosine",
    "source's words",
    "chat's cosine",
    "wish for a task",
    "number for a detail",
    "detail",
    "general",
    "reply",
];

// The fit's histories say little of these, so they are set by judgement. They change the order alone.
const SUPERSEDED: f32 = -0.8;
const ELAPSED: f32 = -2.5;
const BACKGROUND: f32 = -0.3;
const VOTE: f32 = 1.5;

/// The words and vectors of some memories, in their order.
pub(crate) struct Ranker {
    pub model: String,
    gists: Vec<Gist>,
    /// Empty if the model could not be had.
    codes: Vec<Vec<u8>>,
}

/// All that is known of a question.
pub(crate) struct Asked<'a> {
    pub text: &'a str,
    pub now: &'a ZonedDateTime,
    pub needs: Option<&'a Needs>,
    /// What a search of the chats found, if there was one.
    pub hits: Option<&'a [Hit]>,
}

/// How one memory bears on a question.
#[derive(Clone, Copy)]
pub(crate) struct Relevance {
    /// Its place among the memories that were ranked.
    pub place: usize,
    /// The share of the question's words that it holds.
    pub coverage: f32,
    pub cosine: f32,
    needed: f32,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the fit reads them"))]
    pub signs: [f32; MEMORY_SIGNS.len()],
    /// The probability that it is the very memory that the question needs.
    pub chance: f32,
}

impl Memories<'_> {
    pub(super) fn ranker(&self, memories: &[&VisibleMemory]) -> Result<Ranker> {
        let model = self.model_for(memories)?;
        let codes = match self.codes_by(memories, &model) {
            Err(Error::Model { .. }) => Vec::new(),
            other => other?,
        };
        Ok(Ranker { model, gists: self.gists(memories)?, codes })
    }

    /// `None` without the question's encoder, which is not worth a download.
    pub fn needs_of(&self, question: &str) -> Option<Needs> {
        let language = Some(Language::of(question)).filter(|language| is_cached(language.model()))?;
        Some(Needs::of(language, question, &self.models.embed_query(language.model(), question).ok()?))
    }

    /// The nearest of the ranker's `memories`, the best first.
    pub fn rank(&self, ranker: &Ranker, memories: &[&VisibleMemory], asked: &Asked<'_>) -> Vec<Relevance> {
        let coverages = coverages(asked.text, asked.now, ranker.gists.iter().map(Gist::terms));
        let probe = self.vector_of_question(&ranker.model, asked.text).map(|vector| Probe::new(&vector));
        let relatedness = self.models.relatedness(&ranker.model);
        let cosine = |place: usize| Some(relatedness(probe.as_ref()?.cosine(ranker.codes.get(place)?)));
        let cosines: Vec<f32> =
            (0..memories.len()).map(|place| cosine(place).unwrap_or(by_words_alone(coverages[place]))).collect();
        let needed = |place: usize| asked.needs.map_or(0.0, |needs| needs.met_by(ranker.gists[place].facets()));
        let nearness =
            (0..memories.len()).map(|place| (place as u32, cosines[place] + coverages[place] + needed(place).sqrt()));
        let (nearest, weights) = (cosines.iter().copied().fold(0.0, f32::max), Weights::of(&ranker.model));
        let (detail, general, reply) =
            asked.needs.map_or((0.5, 0.0, 0.0), |needs| (needs.detail, needs.general(), needs.reply));
        let looks_back = Words::new(asked.text).looks_back();
        let weigh = |(place, _): (u32, f32)| {
            let (place, one) = (place as usize, memories[place as usize]);
            let (cosine, coverage, needed) = (cosines[place], coverages[place], needed(place));
            let [source_cosine, source_words, chat_cosine] =
                found(one, asked.hits).unwrap_or([cosine, coverage, cosine]);
            let is_wish = matches!(one.memory.kind, MemoryKind::Preference | MemoryKind::Instruction);
            let has_number = one.memory.statement.contains(|c: char| c.is_ascii_digit());
            let signs = [
                1.0,
                cosine,
                cosine * detail,
                nearest - cosine,
                coverage,
                coverage * detail,
                needed.sqrt(),
                (needed + 0.002).ln() / 4.0,
                source_cosine,
                source_words,
                chat_cosine,
                f32::from(is_wish) * (1.0 - detail),
                f32::from(has_number) * detail,
                detail,
                general,
                reply,
            ];
            let score = weights.of_memory(&signs);
            (
                score + standing(one, looks_back),
                Relevance { place, coverage, cosine, needed, signs, chance: chance(score) },
            )
        };
        let mut ranked: Vec<_> = Top::of(WEIGHED, nearness).into_iter().map(weigh).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().map(|(_, relevance)| relevance).collect()
    }

    /// Those of `memories` that are about `query`, the best first. No chat is searched.
    pub(super) fn matching(&self, memories: &[&VisibleMemory], query: &str) -> Result<Vec<Relevance>> {
        check_length(query)?;
        if memories.is_empty() || query.trim().is_empty() {
            return Ok(Vec::new());
        }
        let (ranker, needs) = (self.ranker(memories)?, self.needs_of(query));
        let mut ranked =
            self.rank(&ranker, memories, &Asked { text: query, now: &self.now, needs: needs.as_ref(), hits: None });
        ranked.retain(|found| found.coverage > 0.0 || found.cosine >= RELATED || found.bears());
        Ok(ranked)
    }

    pub fn search(&self, query: &str) -> Result<Vec<Memory>> {
        self.select(Some(query), |_| true)
    }

    /// Those that pass `filter`: by priority, or the most relevant to `query` first.
    pub fn select(&self, query: Option<&str>, filter: impl Fn(&VisibleMemory) -> bool) -> Result<Vec<Memory>> {
        let all = self.all()?;
        let passing: Vec<&VisibleMemory> = all.iter().filter(|one| filter(one)).collect();
        let Some(query) = query else { return Ok(passing.iter().map(|one| one.memory.clone()).collect()) };
        Ok(self.matching(&passing, query)?.iter().map(|found| passing[found.place].memory.clone()).collect())
    }
}

impl Relevance {
    /// Whether it belongs in a pack. One that holds most of the request's words does, whatever the request is.
    pub fn bears(&self) -> bool {
        // In a small store even the nearest memory may have nothing to do with the request.
        let has_a_link = self.needed >= LEAST_NEEDED || self.cosine >= LEAST_COSINE || self.coverage > 0.0;
        self.chance >= if has_a_link { weights::MEMORY_BEARS_FROM } else { UNLINKED_FROM } || self.coverage >= 0.6
    }
}

impl Ranker {
    pub fn has_vectors(&self) -> bool {
        !self.codes.is_empty()
    }
}

/// How near the memory's message is, by meaning and by words, and its chat by meaning. They often say what a short
/// statement is about. `None` for a saved memory, which has no chat and must not lose by that.
fn found(VisibleMemory { memory, record }: &VisibleMemory, hits: Option<&[Hit]>) -> Option<[f32; 3]> {
    let hits = hits.filter(|_| record.evidence.iter().any(|evidence| evidence.place.is_some()))?;
    let of_chat = || hits.iter().filter(|hit| memory.evidence.iter().any(|quote| quote.chat_id == hit.message.chat_id));
    let source = of_chat().find(|hit| memory.evidence.iter().any(|quote| quote.cite.key == hit.cite.key));
    let (cosine, words) = source.map(|hit| (hit.closeness(), hit.coverage)).unwrap_or_default();
    Some([cosine, words, of_chat().map(Hit::closeness).fold(0.0, f32::max)])
}

fn standing(VisibleMemory { memory, record }: &VisibleMemory, looks_back: bool) -> f32 {
    let votes: i32 = record.evidence.iter().map(|evidence| evidence.votes).sum();
    SUPERSEDED * f32::from(memory.status == MemoryStatus::Superseded)
        + ELAPSED * f32::from(memory.status == MemoryStatus::Elapsed && !looks_back)
        + BACKGROUND * f32::from(memory.background)
        + VOTE * votes.clamp(-3, 3) as f32
}
