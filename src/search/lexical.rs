//! BM25 of chunks, turns, windows of turns and chats, all from the one index's postings.

use std::mem::take;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::terms::Term;
use crate::error::Result;
use crate::index::{Catalog, Keywords, Posting};
use crate::util::Top;

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// Two terms count as a phrase if the query has them at most this far apart, and the text hardly further.
const PHRASE_REACH: u32 = 3;

pub(super) struct Lexical<'a> {
    keywords: &'a Keywords,
    terms: Vec<Postings<'a>>,
    /// Each chunk that holds any term, in order.
    chunks: Vec<Scored>,
    mean_turn: f32,
    /// Each turn that holds any term, in order. Its score is half the whole message's and half its best chunk's, so
    /// that a long message is not buried by its length.
    matching: Vec<(u32, f32)>,
}

struct Postings<'a> {
    term: &'a Term,
    weight: f32,
    weight_among_chats: f32,
    /// Each with its count, in order.
    turns: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
struct Scored {
    chunk: u32,
    turn: u32,
    score: f32,
    /// A part of the turn's score. Those of its chunks add up to the whole.
    for_turn: f32,
}

impl<'a> Lexical<'a> {
    pub fn new(keywords: &'a Keywords, terms: &'a [Term]) -> Result<Self> {
        let (catalog, totals) = (&*keywords.catalog, keywords.catalog.totals);
        let (mean_chunk, mean_turn) = (mean_length(catalog, totals.chunks), mean_length(catalog, totals.turns));
        let (mut found, mut chunks, mut all) = (Vec::new(), Vec::new(), Vec::with_capacity(terms.len()));
        for term in terms {
            keywords.postings(&term.text, &mut found)?;
            let by_turn = || found.chunk_by(|a: &Posting, b| a.place.turn == b.place.turn);
            let weight = term.weight * idf(by_turn().count(), totals.turns);
            let chats = found.chunk_by(|a, b| a.place.chat == b.place.chat).count();
            let mut turns = Vec::with_capacity(found.len());
            chunks.reserve(found.len());
            for of_turn in by_turn() {
                let (first, count) = (of_turn[0].place, of_turn.iter().map(|posting| posting.count).sum());
                let mut for_turn = weight * saturated(count, f32::from(first.turn_length) / mean_turn);
                for &Posting { place, count } in of_turn {
                    let score = weight * saturated(count, f32::from(place.chunk_length) / mean_chunk);
                    chunks.push(Scored { chunk: place.chunk, turn: place.turn, score, for_turn: take(&mut for_turn) });
                }
                turns.push((first.turn, count));
            }
            all.push(Postings { term, weight, weight_among_chats: term.weight * idf(chats, totals.chats), turns });
        }
        // Each term left a sorted run, which this sort only merges.
        chunks.sort_by_key(|scored| scored.chunk);
        chunks.dedup_by(|next, kept| {
            if next.chunk == kept.chunk {
                (kept.score, kept.for_turn) = (kept.score + next.score, kept.for_turn + next.for_turn);
            }
            next.chunk == kept.chunk
        });
        let of_turn = |chunks: &[Scored]| {
            let whole: f32 = chunks.iter().map(|scored| scored.for_turn).sum();
            (chunks[0].turn, (whole + chunks.iter().map(|scored| scored.score).fold(0.0, f32::max)) / 2.0)
        };
        let matching = chunks.chunk_by(|a, b| a.turn == b.turn).map(of_turn).collect();
        Ok(Self { keywords, terms: all, chunks, mean_turn, matching })
    }

    /// The best of the turns that `admits` lets through, best first.
    pub fn best(&self, count: usize, admits: impl Fn(u32) -> bool) -> Vec<(u32, f32)> {
        let mut top = Top::new(count);
        for &(turn, score) in &self.matching {
            if top.has_room_for(score) && admits(turn) {
                top.offer(turn, score);
            }
        }
        top.into_sorted()
    }

    pub fn chunk(&self, chunk: u32) -> f32 {
        self.chunks.binary_search_by_key(&chunk, |scored| scored.chunk).map_or(0.0, |at| self.chunks[at].score)
    }

    pub fn best_chunk(&self, turn: u32) -> f32 {
        self.keywords.catalog.turn(turn).chunks().map(|chunk| self.chunk(chunk)).fold(0.0, f32::max)
    }

    pub fn turn(&self, turn: u32) -> f32 {
        self.matching.binary_search_by_key(&turn, |&(turn, _)| turn).map_or(0.0, |at| self.matching[at].1)
    }

    /// BM25 of consecutive turns, read as one text.
    pub fn window(&self, turns: Range<u32>) -> f32 {
        let length: u32 = turns.clone().map(|turn| self.keywords.catalog.turn(turn).length).sum();
        let length = length as f32 / (self.mean_turn * turns.len() as f32);
        self.terms.iter().map(|postings| postings.weight * saturated(postings.count(&turns), length)).sum()
    }

    /// The share of the query's weight that these turns hold. A term that is nowhere counts against them too.
    pub fn coverage(&self, turns: Range<u32>) -> f32 {
        let all: f32 = self.terms.iter().map(|postings| postings.weight).sum();
        self.terms
            .iter()
            .filter(|postings| postings.count(&turns) > 0)
            .fold(0.0, |sum, postings| sum + postings.weight / all)
    }

    /// BM25 of a turn's chat, read as one text.
    pub fn chat_of(&self, turn: u32) -> f32 {
        let catalog = &self.keywords.catalog;
        let chat = catalog.chat_of(turn);
        let length = chat.length as f32 / mean_length(catalog, catalog.totals.chats);
        let score =
            |postings: &Postings<'_>| postings.weight_among_chats * saturated(postings.count(&chat.turns()), length);
        self.terms.iter().map(score).sum()
    }

    /// For each of `chunks`, the share of the query's neighbouring terms that are neighbours there too.
    pub fn phrases(&self, chunks: &[u32]) -> Result<FxHashMap<u32, f32>> {
        let (mut shares, mut all) = (FxHashMap::<u32, f32>::default(), 0.0);
        let words: Vec<&Postings<'_>> = self.terms.iter().filter(|postings| postings.term.is_shown).collect();
        for pair in words.windows(2) {
            let gap = pair[1].term.position - pair[0].term.position;
            if !(1..=PHRASE_REACH).contains(&gap) {
                continue;
            }
            let weight = pair[0].weight.min(pair[1].weight);
            all += weight;
            let holds_both = |&chunk: &u32| {
                let turn = self.keywords.catalog.chunk(chunk).turn;
                pair.iter().all(|postings| postings.count(&(turn..turn + 1)) > 0)
            };
            let both: Vec<u32> = chunks.iter().copied().filter(holds_both).collect();
            let second = self.keywords.positions(&pair[1].term.text, both.iter().copied())?;
            for (chunk, first) in self.keywords.positions(&pair[0].term.text, both.into_iter())? {
                let follows = |at: &u32| {
                    second
                        .get(&chunk)
                        .is_some_and(|next| next.iter().any(|next| (at + 1..=at + gap + 1).contains(next)))
                };
                if first.iter().any(follows) {
                    *shares.entry(chunk).or_default() += weight;
                }
            }
        }
        shares.values_mut().for_each(|share| *share /= all);
        Ok(shares)
    }
}

impl Postings<'_> {
    fn count(&self, turns: &Range<u32>) -> u32 {
        let from = self.turns.partition_point(|&(turn, _)| turn < turns.start);
        self.turns[from..].iter().take_while(|&&(turn, _)| turn < turns.end).map(|&(_, count)| count).sum()
    }
}

fn mean_length(catalog: &Catalog, count: usize) -> f32 {
    (catalog.totals.length as f32 / count as f32).max(1.0)
}

pub(super) fn idf(holding: usize, all: usize) -> f32 {
    (((all - holding) as f32 + 0.5) / (holding as f32 + 0.5)).ln_1p()
}

fn saturated(count: u32, relative_length: f32) -> f32 {
    count as f32 * (K1 + 1.0) / (count as f32 + K1 * (1.0 - B + B * relative_length))
}
