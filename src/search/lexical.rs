//! BM25 of chunks, turns, windows of turns and chats, all from the one index's postings.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::matching::{Matching, Means, mark, saturated};
use super::terms::Term;
use crate::error::Result;
use crate::index::{Keywords, Posting};
use crate::util::Top;

/// Two terms count as a phrase if the query has them at most this far apart, and the text hardly further.
const PHRASE_REACH: u32 = 3;

pub(super) struct Lexical<'a> {
    keywords: &'a Keywords,
    terms: Vec<Postings<'a>>,
    means: Means,
    matching: Matching,
}

struct Postings<'a> {
    term: &'a Term,
    mark: u32,
    weight: f32,
    weight_among_chats: f32,
    /// In the catalog's order.
    chunks: Vec<Posting>,
}

impl<'a> Lexical<'a> {
    pub fn new(keywords: &'a Keywords, terms: &'a [Term]) -> Result<Self> {
        let all = terms.iter().enumerate().map(|(number, term)| Postings::read(keywords, term, mark(number)));
        let (terms, means) = (all.collect::<Result<Vec<_>>>()?, Means::of(&keywords.catalog));
        let weighted = terms.iter().map(|postings| (postings.weight, &postings.chunks[..])).collect();
        let matching = Matching::new(weighted, means, keywords.catalog.turn_limit());
        Ok(Self { keywords, terms, means, matching })
    }

    /// The best of the turns that `admits` lets through, best first.
    pub fn best(&self, count: usize, admits: impl Fn(u32) -> bool) -> Vec<(u32, f32)> {
        let mut top = Top::new(count);
        for found in &self.matching.turns {
            if top.has_room_for(found.score) && admits(found.turn) {
                top.offer(found.turn, found.score);
            }
        }
        top.into_sorted()
    }

    pub fn chunk(&self, chunk: u32) -> f32 {
        let turn = self.keywords.catalog.chunk(chunk).turn;
        let score = |postings: &Postings<'_>| {
            let at = postings.chunks.binary_search_by_key(&chunk, |posting| posting.place.chunk).ok()?;
            let Posting { place, count } = postings.chunks[at];
            Some(postings.weight * saturated(count, f32::from(place.chunk_length) / self.means.chunk))
        };
        total(self.marked(turn..turn + 1).filter_map(score))
    }

    pub fn best_chunk(&self, turn: u32) -> f32 {
        self.keywords.catalog.turn(turn).chunks().map(|chunk| self.chunk(chunk)).fold(0.0, f32::max)
    }

    /// Half the whole message's BM25, and half its best chunk's.
    pub fn turn(&self, turn: u32) -> f32 {
        self.matching.among(turn..turn + 1).next().map_or(0.0, |found| found.score)
    }

    /// BM25 of consecutive turns, read as one text.
    pub fn window(&self, turns: Range<u32>) -> f32 {
        let length: u32 = turns.clone().map(|turn| self.keywords.catalog.turn(turn).length).sum();
        let length = length as f32 / (self.means.turn * turns.len() as f32);
        total(self.marked(turns.clone()).map(|postings| postings.weight * saturated(postings.count(&turns), length)))
    }

    /// The share of the query's weight that these turns hold. A term that is nowhere counts against them too.
    pub fn coverage(&self, turns: Range<u32>) -> f32 {
        let all: f32 = self.terms.iter().map(|postings| postings.weight).sum();
        let held = self.marked(turns.clone()).filter(|postings| postings.count(&turns) > 0);
        total(held.map(|postings| postings.weight / all))
    }

    /// BM25 of a turn's chat, read as one text.
    pub fn chat_of(&self, turn: u32) -> f32 {
        let chat = self.keywords.catalog.chat_of(turn);
        let length = chat.length as f32 / self.means.chat;
        let score =
            |postings: &Postings<'_>| postings.weight_among_chats * saturated(postings.count(&chat.turns()), length);
        total(self.marked(chat.turns()).map(score))
    }

    fn marks(&self, turns: Range<u32>) -> u32 {
        self.matching.among(turns).fold(0, |marks, found| marks | found.marks)
    }

    /// The terms that these turns may hold. They hold no other.
    fn marked(&self, turns: Range<u32>) -> impl Iterator<Item = &Postings<'a>> {
        let marks = self.marks(turns);
        self.terms.iter().filter(move |postings| postings.mark & marks != 0)
    }

    /// For each of `chunks`, the share of the query's neighbouring terms that are neighbours there too.
    pub fn phrases(&self, chunks: &[u32]) -> Result<FxHashMap<u32, f32>> {
        let (mut shares, mut all) = (FxHashMap::<u32, f32>::default(), 0.0);
        let words: Vec<&Postings<'_>> = self.terms.iter().filter(|postings| postings.term.is_shown).collect();
        let turns = chunks.iter().map(|&chunk| self.keywords.catalog.chunk(chunk).turn);
        let marks: Vec<u32> = turns.map(|turn| self.marks(turn..turn + 1)).collect();
        for pair in words.windows(2) {
            let gap = pair[1].term.position - pair[0].term.position;
            if !(1..=PHRASE_REACH).contains(&gap) {
                continue;
            }
            let weight = pair[0].weight.min(pair[1].weight);
            all += weight;
            let wanted = pair[0].mark | pair[1].mark;
            let holders = chunks.iter().zip(&marks).filter(|(_, marks)| *marks & wanted == wanted);
            let both: Vec<u32> = holders.map(|(&chunk, _)| chunk).collect();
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

impl<'a> Postings<'a> {
    fn read(keywords: &Keywords, term: &'a Term, mark: u32) -> Result<Self> {
        let (mut chunks, totals) = (Vec::new(), keywords.catalog.totals);
        keywords.postings(&term.text, &mut chunks)?;
        let mut turns = chunks.len().min(1);
        let mut chats = turns;
        for [before, after] in chunks.array_windows() {
            turns += usize::from(before.place.turn != after.place.turn);
            chats += usize::from(before.place.chat != after.place.chat);
        }
        let weight = term.weight * idf(turns, totals.turns);
        Ok(Self { term, mark, weight, weight_among_chats: term.weight * idf(chats, totals.chats), chunks })
    }

    fn count(&self, turns: &Range<u32>) -> u32 {
        let from = self.chunks.partition_point(|posting| posting.place.turn < turns.start);
        let within = self.chunks[from..].iter().take_while(|posting| posting.place.turn < turns.end);
        within.map(|posting| posting.count).sum()
    }
}

/// The sum of none is 0, where `sum` gives -0.
fn total(scores: impl Iterator<Item = f32>) -> f32 {
    scores.fold(0.0, |sum, score| sum + score)
}

pub(super) fn idf(holding: usize, all: usize) -> f32 {
    (((all - holding) as f32 + 0.5) / (holding as f32 + 0.5)).ln_1p()
}
