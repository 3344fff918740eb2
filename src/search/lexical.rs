//! BM25 of chunks, turns, windows of turns and chats, all from the one index's postings.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::matching::{Matching, Means, mark, saturated};
use super::terms::Term;
use crate::error::Result;
use crate::index::{Keywords, Located, Posting, Totals};
use crate::types::SourceKind;
use crate::util::{Top, with_helper};

/// Two terms count as a phrase if the query has them at most this far apart, and the text hardly further.
const PHRASE_REACH: u32 = 3;

pub(super) struct Lexical<'a> {
    keywords: &'a Keywords,
    terms: Vec<Postings<'a>>,
    totals: Totals,
    means: Means,
    matching: Matching,
}

struct Postings<'a> {
    term: &'a Term,
    located: Located,
    mark: u32,
    weight: f32,
    weight_among_chats: f32,
    /// Over all shelves.
    weight_in_store: f32,
    /// In the catalog's order.
    chunks: Vec<Posting>,
}

impl<'a> Lexical<'a> {
    /// With a `shelf`, it is as if the store held nothing else.
    pub fn new(keywords: &'a Keywords, terms: &'a [Term], shelf: Option<SourceKind>) -> Result<Self> {
        let totals = keywords.catalog.totals_of(shelf);
        let all = terms.iter().enumerate().map(|(number, term)| Postings::read(keywords, term, mark(number), shelf));
        let (terms, means) = (all.collect::<Result<Vec<_>>>()?, Means::of(totals));
        let weighted = terms.iter().map(|postings| (postings.weight, &postings.chunks[..])).collect();
        let matching = Matching::new(weighted, means, keywords.catalog.turn_limit());
        Ok(Self { keywords, terms, totals, means, matching })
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
        total(self.held(turn..turn + 1).filter_map(|(postings, _)| score(postings)))
    }

    pub fn best_chunk(&self, turn: u32) -> f32 {
        self.keywords.catalog.turn(turn).chunks().map(|chunk| self.chunk(chunk)).fold(0.0, f32::max)
    }

    /// Half the whole message's BM25, and half its best chunk's.
    pub fn turn(&self, turn: u32) -> f32 {
        self.matching.among(turn..turn + 1).first().map_or(0.0, |found| found.score)
    }

    /// BM25 of consecutive turns, read as one text.
    pub fn window(&self, turns: Range<u32>) -> f32 {
        let length: u32 = turns.clone().map(|turn| self.keywords.catalog.turn(turn).length).sum();
        let length = length as f32 / (self.means.turn * turns.len() as f32);
        total(self.held(turns).map(|(postings, count)| postings.weight * saturated(count, length)))
    }

    /// The share of the query's weight that these turns hold. A term that is nowhere counts against them too.
    pub fn coverage(&self, turns: Range<u32>) -> f32 {
        let all: f32 = self.terms.iter().map(|postings| postings.weight).sum();
        total(self.held(turns).map(|(postings, _)| postings.weight / all))
    }

    /// The same for one turn, by weights that every shelf shares.
    pub fn coverage_in_store(&self, turn: u32) -> f32 {
        let all: f32 = self.terms.iter().map(|postings| postings.weight_in_store).sum();
        total(self.held(turn..turn + 1).map(|(postings, _)| postings.weight_in_store / all))
    }

    /// The share of the query's weight that `turn` holds, and `other` does not.
    pub fn coverage_beyond(&self, turn: u32, other: u32) -> f32 {
        let all: f32 = self.terms.iter().map(|postings| postings.weight).sum();
        let added = self.held(turn..turn + 1).filter(|(postings, _)| postings.count(&(other..other + 1)) == 0);
        total(added.map(|(postings, _)| postings.weight / all))
    }

    /// The query's words as they were typed, each with its weight. One that is nowhere counts as merely rare.
    pub fn weighted_words(&self) -> impl Iterator<Item = (&str, f32)> {
        let most = (self.totals.turns as f32 / 3.0 + 2.0).ln();
        let shown = self.terms.iter().filter(|postings| postings.term.is_shown);
        shown.map(move |postings| (&*postings.term.word, postings.weight.min(most)))
    }

    /// BM25 of a turn's chat, read as one text.
    pub fn chat_of(&self, turn: u32) -> f32 {
        let catalog = &self.keywords.catalog;
        let (chat, part) = (catalog.chat_of(turn), catalog.part_of(turn));
        let of_part = || part.clone().map(|turn| u64::from(catalog.turn(turn).length)).sum();
        let length = if part == chat.turns() { chat.length } else { of_part() } as f32 / self.means.chat;
        total(self.held(part).map(|(postings, count)| postings.weight_among_chats * saturated(count, length)))
    }

    fn marks(&self, turn: u32) -> u32 {
        self.matching.among(turn..turn + 1).first().map_or(0, |found| found.marks)
    }

    /// Each term that these turns hold, and how often.
    #[inline]
    fn held(&self, turns: Range<u32>) -> impl Iterator<Item = (&Postings<'a>, u32)> {
        let matches = self.matching.among(turns.clone());
        let (marks, repeated) =
            matches.iter().fold((0, 0), |(marks, repeated), found| (marks | found.marks, repeated | found.repeated));
        let count = move |postings: &Postings<'_>| match repeated & postings.mark {
            0 => matches.iter().filter(|found| found.marks & postings.mark != 0).count() as u32,
            _ => postings.count(&turns),
        };
        let marked = self.terms.iter().filter(move |postings| postings.mark & marks != 0);
        marked.map(move |postings| (postings, count(postings))).filter(|&(_, count)| count > 0)
    }

    /// For each of `chunks`, the share of the query's neighbouring terms that are neighbours there too.
    pub fn phrases(&self, chunks: &[u32]) -> Result<FxHashMap<u32, f32>> {
        let words: Vec<&Postings<'_>> = self.terms.iter().filter(|postings| postings.term.is_shown).collect();
        let pairs = words.array_windows().map(|&[first, second]| Pair { first, second });
        let pairs: Vec<Pair<'_>> = pairs.filter(|pair| (1..=PHRASE_REACH).contains(&pair.gap())).collect();
        let marked = chunks.iter().map(|&chunk| (chunk, self.marks(self.keywords.catalog.chunk(chunk).turn)));
        let marked: Vec<(u32, u32)> = marked.collect();
        let holders = |pairs: &[Pair<'_>]| -> Result<Vec<Vec<u32>>> {
            pairs.iter().map(|pair| pair.holders(self.keywords, &marked)).collect()
        };
        let (front, back) = pairs.split_at(pairs.len().div_ceil(2));
        let (front, back) = with_helper(|| holders(front), || holders(back));
        let mut shares = FxHashMap::<u32, f32>::default();
        for (pair, holders) in pairs.iter().zip(front?.into_iter().chain(back?)) {
            holders.into_iter().for_each(|chunk| *shares.entry(chunk).or_default() += pair.weight());
        }
        let all = total(pairs.iter().map(Pair::weight));
        shares.values_mut().for_each(|share| *share /= all);
        Ok(shares)
    }
}

/// Two terms that follow each other in the query.
struct Pair<'a> {
    first: &'a Postings<'a>,
    second: &'a Postings<'a>,
}

impl Pair<'_> {
    fn gap(&self) -> u32 {
        self.second.term.position - self.first.term.position
    }

    fn weight(&self) -> f32 {
        self.first.weight.min(self.second.weight)
    }

    /// Those of some chunks, each given with its turn's marks, in which the two are neighbours.
    fn holders(&self, keywords: &Keywords, marked: &[(u32, u32)]) -> Result<Vec<u32>> {
        let (wanted, gap) = (self.first.mark | self.second.mark, self.gap());
        let both = || marked.iter().filter(|(_, marks)| marks & wanted == wanted).map(|&(chunk, _)| chunk);
        let second = keywords.positions(&self.second.located, both())?;
        let are_neighbours = |(chunk, first): &(u32, Vec<u32>)| {
            let follows = |next: &u32| first.iter().any(|at| (at + 1..=at + gap + 1).contains(next));
            second.get(chunk).is_some_and(|second| second.iter().any(follows))
        };
        let first = keywords.positions(&self.first.located, both())?;
        Ok(first.into_iter().filter(are_neighbours).map(|(chunk, _)| chunk).collect())
    }
}

impl<'a> Postings<'a> {
    fn read(keywords: &Keywords, term: &'a Term, mark: u32, shelf: Option<SourceKind>) -> Result<Self> {
        let (mut chunks, catalog) = (Vec::new(), &keywords.catalog);
        let located = keywords.postings(&term.text, &mut chunks)?;
        let weights = |chunks: &[Posting], totals: Totals| {
            let mut turns = chunks.len().min(1);
            let mut chats = turns;
            for [before, after] in chunks.array_windows() {
                turns += usize::from(before.place.turn != after.place.turn);
                chats += usize::from(before.place.chat != after.place.chat);
            }
            (term.weight * idf(turns, totals.turns), term.weight * idf(chats, totals.chats))
        };
        let in_store = weights(&chunks, catalog.totals);
        let (weight, weight_among_chats) = shelf.map_or(in_store, |shelf| {
            chunks.retain(|posting| catalog.turn(posting.place.turn).traits.shelf() == shelf);
            weights(&chunks, catalog.totals_of(Some(shelf)))
        });
        Ok(Self { term, located, mark, weight, weight_among_chats, weight_in_store: in_store.0, chunks })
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
