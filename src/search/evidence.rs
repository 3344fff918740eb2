//! What the two indexes say about one question, and which turns are worth weighing.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::DEPTH;
use super::allowed::Allowed;
use super::lexical::Lexical;
use super::timing::Timing;
use super::understand::Question;
use crate::error::Result;
use crate::index::{Catalog, Keywords, Probe, Snapshot, Vectors};
use crate::util::{Top, with_helper};

/// The turns around this share of each list are weighed too, as an answer often sits next to its match.
const WITH_NEIGHBOURS: usize = 4;
/// A turn this near to a named period is searched for apart, so that other times cannot crowd it out.
const NEAR_ENOUGH: f32 = 0.4;
const SMALLEST_SAMPLE: usize = 16;

pub(super) struct Evidence<'a> {
    pub question: &'a Question,
    pub keywords: &'a Keywords,
    pub catalog: &'a Catalog,
    pub vectors: &'a Vectors,
    pub allowed: &'a Allowed,
    pub timing: &'a Timing,
    pub lexical: Lexical<'a>,
    pub probe: Option<&'a Probe>,
    /// The best turns by words and the nearest chunks, both to the usual depth.
    by_words: Vec<(u32, f32)>,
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
        let typical = median(background).unwrap_or(0.0).min(best - 0.05);
        Self { typical, best, strength: ((best - typical) / (1.0 - typical)).min(best).max(0.0) }
    }

    /// A typical chunk is 0, and the nearest is 1.
    pub fn apply(self, cosine: f32) -> f32 {
        ((cosine - self.typical) / (self.best - self.typical)).clamp(-0.5, 1.0)
    }
}

/// In a tiny store every chunk may be related, so it cannot tell what is typical.
pub(super) fn median(background: &[f32]) -> Option<f32> {
    background.get(background.len() / 2).filter(|_| background.len() >= SMALLEST_SAMPLE).copied()
}

impl<'a> Evidence<'a> {
    /// The keyword index is read while `embed` runs.
    pub fn new(
        snapshot: &'a Snapshot,
        question: &'a Question,
        allowed: &'a Allowed,
        timing: &'a Timing,
        embed: impl FnOnce() -> Option<&'a Probe>,
    ) -> Result<Self> {
        let (keywords, vectors) = (&*snapshot.keywords, &snapshot.vectors);
        let catalog = &*keywords.catalog;
        let by_words = || -> Result<_> {
            let lexical = Lexical::new(keywords, &question.terms, allowed.shelf())?;
            Ok((lexical.best(DEPTH, |turn| allowed.admits(turn)), lexical))
        };
        let by_meaning = || {
            let probe = embed();
            let nearest = |probe| vectors.nearest(probe, DEPTH, |chunk| allowed.admits_chunk(catalog, chunk));
            (probe, probe.map(|probe| (nearest(probe), vectors.background(probe, allowed.shelf()))).unwrap_or_default())
        };
        let ((probe, (nearest, background)), found) = with_helper(by_meaning, by_words);
        let (by_words, lexical) = found?;
        Ok(Self {
            question,
            keywords,
            catalog,
            vectors,
            allowed,
            timing,
            lexical,
            probe,
            by_words,
            nearest,
            background,
        })
    }

    pub fn lists(&self, depth: usize) -> Lists {
        if depth == DEPTH {
            return self.lists_of(depth, self.by_words.clone(), &self.nearest);
        }
        self.lists_among(depth, None, |turn| self.allowed.admits(turn))
    }

    /// If `stretches` are given, `admits` lets through no turn outside them.
    fn lists_among(
        &self,
        depth: usize,
        stretches: Option<&[Range<u32>]>,
        admits: impl Fn(u32) -> bool + Sync,
    ) -> Lists {
        let Self { catalog, vectors, .. } = self;
        let few = stretches.filter(|stretches| vectors.are_few(stretches.iter().map(Range::len).sum()));
        let nearest = |probe| match few {
            Some(stretches) => {
                let turns = stretches.iter().cloned().flatten().filter(|&turn| admits(turn));
                vectors.nearest_of(probe, depth, turns.flat_map(|turn| catalog.turn(turn).chunks()))
            }
            None => vectors.nearest(probe, depth, |chunk| admits(catalog.chunk(chunk).turn)),
        };
        let (nearest, by_words) =
            with_helper(|| self.probe.map_or_else(Vec::new, nearest), || self.lexical.best(depth, &admits));
        self.lists_of(depth, by_words, &nearest)
    }

    fn lists_of(&self, depth: usize, by_words: Vec<(u32, f32)>, nearest: &[(u32, f32)]) -> Lists {
        let are_cut = by_words.len() == depth || nearest.len() == depth;
        let mut seen = FxHashSet::default();
        let by_meaning = nearest.iter().map(|&(chunk, cosine)| (self.catalog.chunk(chunk).turn, cosine));
        Lists { by_words, by_meaning: by_meaning.filter(|&(turn, _)| seen.insert(turn)).collect(), are_cut }
    }

    /// The best turns of the time that the question names, if anything was said around then.
    fn lists_of_time(&self, depth: usize) -> Option<Lists> {
        let Self { catalog, allowed, timing, .. } = self;
        let chats = (!timing.is_empty()).then(|| timing.chats_in_reach(catalog, NEAR_ENOUGH));
        let chats = chats.filter(|chats| !chats.is_empty())?;
        let mut in_reach = vec![false; catalog.turn_limit()];
        chats.iter().for_each(|turns| in_reach[turns.start as usize..turns.end as usize].fill(true));
        let is_timely = |turn| timing.near(catalog, turn) >= NEAR_ENOUGH || timing.in_named_chat(catalog, turn);
        let admits = |turn| in_reach[turn as usize] && allowed.admits(turn) && is_timely(turn);
        Some(self.lists_among(depth, Some(&chats), admits))
    }

    /// In the catalog's order: the turns of both lists, their neighbours, the best of a named time and of the own
    /// project, and `others`.
    pub fn candidates(&self, lists: &Lists, depth: usize, others: impl Iterator<Item = u32>) -> Vec<u32> {
        let Self { catalog, allowed, .. } = self;
        let of_time = self.lists_of_time(depth / 2);
        let is_own = |turn| allowed.admits(turn) && allowed.is_own(turn);
        let of_project = allowed.has_own_project().then(|| self.lists_among(depth / 2, None, is_own));
        let mut turns: Vec<u32> = others.collect();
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
        self.prefetch(&turns);
        turns
    }

    /// Ranking reads these turns and their neighbours one by one, and would wait for memory each time.
    fn prefetch(&self, turns: &[u32]) {
        let last = self.catalog.turn_limit() as u32;
        let mut around: Vec<u32> = turns.iter().flat_map(|&turn| turn.saturating_sub(1)..last.min(turn + 2)).collect();
        around.sort_unstable();
        around.dedup();
        let chunks: Vec<Range<u32>> = around.iter().map(|&turn| self.catalog.turn(turn).chunks()).collect();
        self.vectors.prefetch(chunks.into_iter().flatten().filter(|_| self.probe.is_some()));
    }

    pub fn best_coverage(&self, lists: &Lists) -> f32 {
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
