//! Every turn that holds a term of the query, with its BM25, from one sweep over the terms' postings.

use std::mem::take;
use std::ops::Range;

use crate::index::{Posting, Totals};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// Chunks whose sums are gathered together. They stay in the processor's nearest cache.
const SWEEP: usize = 1024;
/// Turns for each entry of the directory.
const STRETCH: usize = 32;
const MARKS: usize = u32::BITS as usize;

pub(super) struct Matching {
    /// In the catalog's order.
    pub turns: Vec<Match>,
    /// For each stretch of turns, how many matches lie before it.
    directory: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Match {
    pub turn: u32,
    /// Half the whole message's and half its best chunk's, so that a long message is not buried by its length.
    pub score: f32,
    /// The [`mark`] of each term that it holds.
    pub marks: u32,
    /// Those of the marks that may stand for more than one occurrence.
    pub repeated: u32,
}

/// What the terms add up to in one chunk, or in the chunks of one turn.
#[derive(Clone, Copy, Default)]
struct Sums {
    turn: u32,
    marks: u32,
    repeated: u32,
    of_chunk: f32,
    /// Those of a turn's chunks add up to the score of the whole message.
    of_turn: f32,
}

/// The mean lengths that BM25 measures a text by.
#[derive(Clone, Copy)]
pub(super) struct Means {
    pub chunk: f32,
    pub turn: f32,
    pub chat: f32,
}

impl Means {
    pub fn of(totals: Totals) -> Self {
        let mean = |count: usize| (totals.length as f32 / count as f32).max(1.0);
        Self { chunk: mean(totals.chunks), turn: mean(totals.turns), chat: mean(totals.chats) }
    }
}

/// A bit for the query's term of this number. In a long query several terms share one.
pub(super) fn mark(term: usize) -> u32 {
    1 << (term % MARKS)
}

pub(super) fn saturated(count: u32, relative_length: f32) -> f32 {
    count as f32 * (K1 + 1.0) / (count as f32 + K1 * (1.0 - B + B * relative_length))
}

impl Matching {
    /// Takes each term's weight, and its postings in the catalog's order.
    pub fn new(mut terms: Vec<(f32, &[Posting])>, means: Means, turn_limit: usize) -> Self {
        let turns = Vec::with_capacity(terms.iter().map(|(_, postings)| postings.len()).sum::<usize>().min(turn_limit));
        let mut matching = Self { turns, directory: vec![0; turn_limit / STRETCH + 2] };
        let (mut sums, mut touched) = (vec![Sums::default(); SWEEP], [0_u64; SWEEP / 64]);
        let (mut last_turns, mut open) = (vec![None; terms.len()], Sums::default());
        while let Some(first) = terms.iter().filter_map(|(_, rest)| Some(rest.first()?.place.chunk)).min() {
            for (number, ((weight, rest), last_turn)) in terms.iter_mut().zip(&mut last_turns).enumerate() {
                let (weight, mut postings, mut previous) = (*weight, *rest, *last_turn);
                while let [Posting { place, count }, later @ ..] = postings
                    && let slot @ ..SWEEP = (place.chunk - first) as usize
                {
                    let own = &mut sums[slot];
                    (own.turn, own.marks) = (place.turn, own.marks | mark(number));
                    own.of_chunk += weight * saturated(*count, f32::from(place.chunk_length) / means.chunk);
                    if previous.replace(place.turn) != Some(place.turn) {
                        let of_turn = later.iter().take_while(|next| next.place.turn == place.turn);
                        let count = of_turn.fold(*count, |sum, next| sum + next.count);
                        own.repeated |= if count > 1 || number >= MARKS { mark(number) } else { 0 };
                        own.of_turn += weight * saturated(count, f32::from(place.turn_length) / means.turn);
                    }
                    touched[slot / 64] |= 1 << (slot % 64);
                    postings = later;
                }
                (*rest, *last_turn) = (postings, previous);
            }
            for (word, sums) in touched.iter_mut().zip(sums.as_chunks_mut::<64>().0) {
                let mut bits = take(word);
                while bits != 0 {
                    let chunk = take(&mut sums[bits.trailing_zeros() as usize]);
                    if chunk.turn == open.turn {
                        open.add(chunk);
                    } else {
                        matching.push(std::mem::replace(&mut open, chunk));
                    }
                    bits &= bits - 1;
                }
            }
        }
        matching.push(open);
        // A stretch without a match has not been written to.
        matching.directory.iter_mut().fold(0, |before, entry| {
            *entry = before.max(*entry);
            *entry
        });
        matching
    }

    #[inline]
    fn push(&mut self, Sums { turn, marks, repeated, of_chunk, of_turn }: Sums) {
        if marks != 0 {
            self.turns.push(Match { turn, score: (of_turn + of_chunk) / 2.0, marks, repeated });
            self.directory[turn as usize / STRETCH + 1] = self.turns.len() as u32;
        }
    }

    #[inline]
    pub fn among(&self, turns: Range<u32>) -> &[Match] {
        let (first, last) = (turns.start as usize / STRETCH, turns.end as usize / STRETCH);
        let near = &self.turns[self.directory[first] as usize..self.directory[last + 1] as usize];
        let before = |turn: u32| near.partition_point(|found| found.turn < turn);
        &near[before(turns.start)..before(turns.end)]
    }
}

impl Sums {
    fn add(&mut self, chunk: Self) {
        self.marks |= chunk.marks;
        self.repeated |= chunk.repeated;
        self.of_chunk = self.of_chunk.max(chunk.of_chunk);
        self.of_turn += chunk.of_turn;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Place;

    #[test]
    fn the_sweep_agrees_with_scoring_each_turn_alone() {
        let (mut random, means) = (fastrand::Rng::with_seed(9), Means { chunk: 30.0, turn: 70.0, chat: 500.0 });
        for (turn_limit, term_count, rarity) in [(1, 1, 1), (40, 0, 1), (3000, 3, 2), (3000, 5, 200), (900, 40, 30)] {
            let mut terms: Vec<(f32, Vec<Posting>)> = (0..term_count).map(|_| (random.f32() + 0.1, vec![])).collect();
            let mut chunks = 0..;
            for turn in 0..turn_limit {
                let lengths: Vec<u16> = (0..random.usize(1..5)).map(|_| random.u16(1..60)).collect();
                for (&chunk_length, chunk) in lengths.iter().zip(&mut chunks) {
                    let place = Place { chunk, turn, chat: 0, chunk_length, turn_length: lengths.iter().sum() };
                    for (_, postings) in &mut terms {
                        postings
                            .extend((random.u32(..rarity) == 0).then(|| Posting { place, count: random.u32(1..4) }));
                    }
                }
            }
            let lists = terms.iter().map(|(weight, postings)| (*weight, &postings[..])).collect();
            let matching = Matching::new(lists, means, turn_limit as usize);
            for turn in 0..turn_limit {
                let (mut whole, mut marks, mut by_chunk) = (0.0, 0, std::collections::BTreeMap::<u32, f32>::new());
                for (number, (weight, postings)) in terms.iter().enumerate() {
                    let own: Vec<&Posting> = postings.iter().filter(|posting| posting.place.turn == turn).collect();
                    let Some(first) = own.first() else { continue };
                    let count = own.iter().map(|posting| posting.count).sum();
                    whole += weight * saturated(count, f32::from(first.place.turn_length) / means.turn);
                    let is_repeated = count > 1 || marks & mark(number) != 0;
                    assert!(!is_repeated || matching.among(turn..turn + 1)[0].repeated & mark(number) != 0);
                    marks |= mark(number);
                    for Posting { place, count } in own {
                        let score = weight * saturated(*count, f32::from(place.chunk_length) / means.chunk);
                        *by_chunk.entry(place.chunk).or_default() += score;
                    }
                }
                let expected = (whole + by_chunk.into_values().fold(0.0, f32::max)) / 2.0;
                let found = matching.among(turn..turn + 1);
                assert_eq!(found.len(), usize::from(marks != 0));
                assert!(found.iter().all(|found| found.marks == marks && (found.score - expected).abs() < 1e-4));
            }
        }
    }
}
