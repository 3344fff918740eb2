//! From each shelf's evidence to one list of turns.

use super::evidence::Evidence;
use super::passages::Passages;
use super::rank::{self, Ranked};
use super::shelves::{self, Shelf};
use super::strength::Strength;
use super::{By, Mode, Query, arrange, occurrences, solution};
use crate::error::Result;
use crate::types::SourceKind;

pub(super) struct Ranking {
    pub turns: Vec<Ranked>,
    pub strength: Strength,
    /// A greater depth would give more.
    pub is_cut: bool,
}

/// What is the same for every shelf.
#[derive(Clone, Copy)]
pub(super) struct Ranker<'a> {
    pub passages: &'a dyn Passages,
    pub query: &'a Query,
    pub mode: Mode,
    /// The kind of source that the query speaks of.
    pub named: Option<SourceKind>,
}

impl Ranker<'_> {
    pub fn ranked(&self, evidence: &[(SourceKind, Evidence<'_>)], depth: usize) -> Result<Ranking> {
        let mut each = Vec::new();
        for (kind, evidence) in evidence {
            let ranking = self.of_shelf(*kind, evidence, depth)?;
            each.extend((!ranking.turns.is_empty()).then_some((*kind, evidence, ranking)));
        }
        let strength = each.iter().map(|(.., ranking)| ranking.strength).max().unwrap_or(Strength::Barren);
        let is_cut = each.iter().any(|(.., ranking)| ranking.is_cut);
        let is_time_only = each.iter().any(|(_, evidence, _)| evidence.question.is_time_only);
        // What is only near a period stands in where nothing at all is within it.
        each.retain(|(.., ranking)| !is_time_only || ranking.strength == strength);
        let shelves = each.into_iter().map(|(kind, evidence, ranking)| Shelf { kind, evidence, turns: ranking.turns });
        let mut shelves: Vec<Shelf<'_>> = shelves.collect();
        let turns = match shelves.len() {
            0 | 1 => shelves.pop().map(|only| only.turns).unwrap_or_default(),
            _ if is_time_only => shelves::interleaved(shelves),
            _ => shelves::merged(shelves, self.named)?,
        };
        Ok(Ranking { turns, strength, is_cut })
    }

    fn of_shelf(&self, kind: SourceKind, evidence: &Evidence<'_>, depth: usize) -> Result<Ranking> {
        let (Self { passages, query, mode, .. }, question) = (*self, evidence.question);
        let mut ranking = if question.is_time_only {
            let list = if kind == SourceKind::Event { rank::agenda } else { rank::digest };
            let (turns, found) = list(evidence, query.limit, query.explain);
            Ranking { turns, strength: if found { Strength::Good } else { Strength::Barren }, is_cut: false }
        } else {
            let lists = evidence.lists(depth);
            let (mut turns, is_cut) = rank::rank(evidence, &lists, passages, mode, depth, query.explain)?;
            if question.wants_solution {
                solution::lift(evidence, passages, &mut turns)?;
            }
            if kind == SourceKind::Event && evidence.timing.is_empty() {
                turns = occurrences::nearest_first(evidence, turns, query.limit);
            }
            Ranking { turns, strength: Strength::of(evidence, &lists), is_cut }
        };
        if query.by == By::Chat {
            ranking.turns =
                arrange::by_chat(evidence.catalog, ranking.turns, mode == Mode::Hybrid && !question.is_time_only);
        }
        if question.wants_latest && !question.is_time_only && kind != SourceKind::Event {
            arrange::newest_first(evidence, &mut ranking.turns);
        }
        Ok(ranking)
    }
}
