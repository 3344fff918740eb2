//! What the two indexes say about one question, and which turns are worth weighing.

use rustc_hash::FxHashSet;

use super::DEPTH;
use super::allowed::Allowed;
use super::lexical::Lexical;
use super::timing::Timing;
use super::understand::Question;
use crate::error::Result;
use crate::index::{Catalog, Keywords, Probe, Snapshot, Vectors};
use crate::util::{Top, beside};

/// The turns around this share of each list are weighed too, as an answer often sits next to its match.
const WITH_NEIGHBOURS: usize = 4;
/// A turn this near to a named period is searched for apart, so that other times cannot crowd it out.
const NEAR_ENOUGH: f32 = 0.4;
const SMALLEST_SAMPLE: usize = 16;
/// From this many chunks on, the two indexes are searched at once.
const TWO_THREADS_FROM: usize = 20_000;

pub(super) struct Evidence<'a> {
    pub question: &'a Question,
    pub keywords: &'a Keywords,
    pub catalog: &'a Catalog,
    pub vectors: &'a Vectors,
    pub allowed: &'a Allowed,
    pub timing: &'a Timing,
    pub lexical: Lexical<'a>,
    pub probe: Option<&'a Probe>,
    /// The nearest chunks, to the usual depth.
    nearest: Vec<(u32, f32)>,
    background: Vec<f32>,
}

/// The best turns by each index, best first.
pub(super) struct Lists {
    pub by_words: Vec<(u32, f32)>,
    pub by_meaning: Vec<(u32, f32)>,
    /// Whether deeper lists would hold more.
    pub are_cut: bool,
}

/// Puts cosines on one footing for any model and store.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    typical: f32,
    best: f32,
    /// How far the best cosine lies from a typical one towards 1.
    pub strength: f32,
}

impl Scale {
    /// `background` is a sorted sample of the store's cosines.
    pub fn new(background: &[f32], best: f32) -> Self {
        // In a tiny store every chunk may be related, so it cannot tell what is typical.
        let median = background.get(background.len() / 2).filter(|_| background.len() >= SMALLEST_SAMPLE).copied();
        let typical = median.unwrap_or(0.0).min(best - 0.05);
        Self { typical, best, strength: ((best - typical) / (1.0 - typical)).min(best).max(0.0) }
    }

    /// A typical chunk is 0, and the nearest is 1.
    pub fn apply(self, cosine: f32) -> f32 {
        ((cosine - self.typical) / (self.best - self.typical)).clamp(-0.5, 1.0)
    }
}

impl<'a> Evidence<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        question: &'a Question,
        allowed: &'a Allowed,
        timing: &'a Timing,
        probe: Option<&'a Probe>,
    ) -> Result<Self> {
        let (keywords, vectors) = (&*snapshot.keywords, &snapshot.vectors);
        let catalog = &*keywords.catalog;
        let by_words = || Lexical::new(keywords, &question.terms);
        let by_meaning = || {
            let nearest = |probe| vectors.nearest(probe, DEPTH, |chunk| allowed.admits_chunk(catalog, chunk));
            probe.map(|probe| (nearest(probe), vectors.background(probe))).unwrap_or_default()
        };
        let is_worth_a_thread = probe.is_some() && catalog.totals.chunks >= TWO_THREADS_FROM;
        let ((nearest, background), lexical) =
            if is_worth_a_thread { beside(by_meaning, by_words) } else { (by_meaning(), by_words()) };
        Ok(Self {
            question,
            keywords,
            catalog,
            vectors,
            allowed,
            timing,
            lexical: lexical?,
            probe,
            nearest,
            background,
        })
    }

    pub fn lists(&self, depth: usize) -> Lists {
        let admits = |turn| self.allowed.admits(turn);
        if depth == DEPTH { self.lists_with(depth, admits, &self.nearest) } else { self.lists_among(depth, admits) }
    }

    fn lists_among(&self, depth: usize, admits: impl Fn(u32) -> bool + Sync) -> Lists {
        let catalog = self.catalog;
        let nearest = |probe| self.vectors.nearest(probe, depth, |chunk| admits(catalog.chunk(chunk).turn));
        self.lists_with(depth, &admits, &self.probe.map_or_else(Vec::new, nearest))
    }

    fn lists_with(&self, depth: usize, admits: impl Fn(u32) -> bool, nearest: &[(u32, f32)]) -> Lists {
        let by_words = self.lexical.best(depth, admits);
        let are_cut = by_words.len() == depth || nearest.len() == depth;
        let mut seen = FxHashSet::default();
        let by_meaning = nearest.iter().map(|&(chunk, cosine)| (self.catalog.chunk(chunk).turn, cosine));
        Lists { by_words, by_meaning: by_meaning.filter(|&(turn, _)| seen.insert(turn)).collect(), are_cut }
    }

    /// The turns of both lists, their neighbours, and the best of a named time and of the own project, in the catalog's order.
    pub fn candidates(&self, lists: &Lists, depth: usize) -> Vec<u32> {
        let (catalog, allowed, timing) = (self.catalog, self.allowed, self.timing);
        let among = |belongs: &(dyn Fn(u32) -> bool + Sync)| {
            self.lists_among(depth / 2, |turn| allowed.admits(turn) && belongs(turn))
        };
        let reach = timing.reach(NEAR_ENOUGH);
        let in_reach = |turn| catalog.turn(turn).time().is_some_and(|time| reach.contains(&time));
        let timely =
            |turn| (in_reach(turn) && timing.near(catalog, turn) >= NEAR_ENOUGH) || timing.in_named_chat(catalog, turn);
        let of_time = (!timing.is_empty()).then(|| among(&timely));
        let of_project = allowed.has_own_project().then(|| among(&|turn| allowed.is_own(turn)));
        let mut turns = Vec::new();
        for list in [lists]
            .into_iter()
            .chain(&of_time)
            .chain(&of_project)
            .flat_map(|lists| [&lists.by_words, &lists.by_meaning])
        {
            turns.extend(list.iter().map(|&(turn, _)| turn));
            for &(turn, _) in list.iter().take(depth / WITH_NEIGHBOURS) {
                turns.extend([-2, -1, 1, 2].into_iter().filter_map(|offset| catalog.neighbour(turn, offset)));
            }
        }
        turns.sort_unstable();
        turns.dedup();
        turns.retain(|&turn| allowed.admits(turn));
        turns
    }

    /// Whether even the best turns share few words with the question, and little meaning.
    pub fn is_weak(&self, lists: &Lists) -> bool {
        let coverage = self.best_coverage(lists);
        match self.scale(lists).map(|scale| scale.strength) {
            Some(strength) => coverage < 0.7 && strength < 0.4 && coverage / 2.0 + strength < 0.55,
            None => coverage < 0.4,
        }
    }

    fn best_coverage(&self, lists: &Lists) -> f32 {
        lists.by_words.iter().take(10).map(|&(turn, _)| self.lexical.coverage(turn..turn + 1)).fold(0.0, f32::max)
    }

    pub fn scale(&self, lists: &Lists) -> Option<Scale> {
        Some(Scale::new(&self.background, lists.by_meaning.first()?.1))
    }

    /// The cosine of the turn's nearest chunk, if any has a vector.
    pub fn cosine(&self, probe: &Probe, turn: u32) -> Option<f32> {
        self.catalog.turn(turn).chunks().filter_map(|chunk| self.vectors.cosine(probe, chunk)).reduce(f32::max)
    }

    /// The chunk that stands for a turn: the best by words and meaning together, and of equals the first.
    pub fn passage(&self, turn: u32) -> u32 {
        let chunks = self.catalog.turn(turn).chunks();
        if chunks.len() == 1 {
            return chunks.start;
        }
        // Words decide in step with how much of the query they cover.
        let per_word_score =
            self.lexical.coverage(turn..turn + 1) / self.lexical.best_chunk(turn).max(f32::MIN_POSITIVE);
        let cosine = |chunk| self.probe.and_then(|probe| self.vectors.cosine(probe, chunk)).unwrap_or(0.0);
        let scored = chunks.clone().map(|chunk| (chunk, self.lexical.chunk(chunk) * per_word_score + cosine(chunk)));
        Top::of(1, scored).first().map_or(chunks.start, |&(chunk, _)| chunk)
    }
}
