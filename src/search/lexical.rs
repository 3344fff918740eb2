//! BM25 of chunks, turns, windows of turns and chats, all from the one index's postings.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::terms::Term;
use crate::error::Result;
use crate::index::{Catalog, Keywords};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// Two terms count as a phrase if the query has them at most this far apart, and the text hardly further.
const PHRASE_REACH: u32 = 3;

pub(super) struct Lexical<'a> {
    keywords: &'a Keywords,
    terms: Vec<Postings<'a>>,
    chunk_scores: Vec<f32>,
    turn_scores: Vec<f32>,
    mean_turn: f32,
    /// The turns that hold any term.
    pub matching: Vec<u32>,
}

struct Postings<'a> {
    term: &'a Term,
    weight: f32,
    /// Each with its count, in order.
    turns: Vec<(u32, u32)>,
}

impl<'a> Lexical<'a> {
    pub fn new(keywords: &'a Keywords, terms: &'a [Term]) -> Result<Self> {
        let catalog = &keywords.catalog;
        let mean_chunk = mean_length(catalog, catalog.chunks.len());
        let mut lexical = Self {
            keywords,
            terms: Vec::with_capacity(terms.len()),
            chunk_scores: vec![0.0; catalog.chunks.len()],
            turn_scores: vec![0.0; catalog.turns.len()],
            mean_turn: mean_length(catalog, catalog.turns.len()),
            matching: Vec::new(),
        };
        for term in terms {
            let chunks = keywords.postings(&term.text)?;
            let turns = pooled(&chunks, |chunk| catalog.chunk(chunk).turn);
            let weight = term.weight * idf(turns.len(), catalog.turns.len());
            for (chunk, count) in chunks {
                let length = catalog.chunk(chunk).length as f32 / mean_chunk;
                lexical.chunk_scores[chunk as usize] += weight * saturated(count, length);
            }
            for &(turn, count) in &turns {
                let score = &mut lexical.turn_scores[turn as usize];
                if *score == 0.0 {
                    lexical.matching.push(turn);
                }
                *score += weight * saturated(count, catalog.turn(turn).length as f32 / lexical.mean_turn);
            }
            lexical.terms.push(Postings { term, weight, turns });
        }
        Ok(lexical)
    }

    pub fn chunk(&self, chunk: u32) -> f32 {
        self.chunk_scores[chunk as usize]
    }

    pub fn best_chunk(&self, turn: u32) -> f32 {
        self.keywords.catalog.turn(turn).chunks.clone().map(|chunk| self.chunk(chunk)).fold(0.0, f32::max)
    }

    /// Half the whole message's score and half its best chunk's, so that a long message is not buried by its length.
    pub fn turn(&self, turn: u32) -> f32 {
        (self.turn_scores[turn as usize] + self.best_chunk(turn)) / 2.0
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

    /// BM25 of each chat that holds any term, read as one text.
    pub fn chats(&self) -> FxHashMap<u32, f32> {
        let catalog = &self.keywords.catalog;
        let mean_chat = mean_length(catalog, catalog.chats.len());
        let mut scores = FxHashMap::default();
        for postings in &self.terms {
            let chats = pooled(&postings.turns, |turn| catalog.turn(turn).chat);
            let weight = postings.term.weight * idf(chats.len(), catalog.chats.len());
            for (chat, count) in chats {
                let length = catalog.chats[chat as usize].length as f32 / mean_chat;
                *scores.entry(chat).or_default() += weight * saturated(count, length);
            }
        }
        scores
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
    (catalog.total_length as f32 / count as f32).max(1.0)
}

/// Adds up the counts of postings that have the same owner.
fn pooled(postings: &[(u32, u32)], owner: impl Fn(u32) -> u32) -> Vec<(u32, u32)> {
    let mut pooled: Vec<(u32, u32)> = Vec::new();
    for &(item, count) in postings {
        match (owner(item), pooled.last_mut()) {
            (owner, Some((last, total))) if *last == owner => *total += count,
            (owner, _) => pooled.push((owner, count)),
        }
    }
    pooled
}

fn idf(holding: usize, all: usize) -> f32 {
    (((all - holding) as f32 + 0.5) / (holding as f32 + 0.5)).ln_1p()
}

fn saturated(count: u32, relative_length: f32) -> f32 {
    count as f32 * (K1 + 1.0) / (count as f32 + K1 * (1.0 - B + B * relative_length))
}
