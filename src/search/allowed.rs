//! The turns that a search may return: those that the viewpoint sees, that pass the filter and hold every phrase.

use rustc_hash::FxHashMap;

use super::Filter;
use super::phrase::Phrase;
use crate::error::Result;
use crate::index::{Catalog, Keywords};
use crate::ledger::{ChatFilter, Reader, Viewpoint};

#[derive(Default)]
pub(super) struct Allowed {
    /// `None` admits every turn.
    turns: Option<Vec<bool>>,
    /// The turns of the viewpoint's own project, which come first.
    own: Option<Vec<bool>>,
    /// The user's feedback, by turn.
    votes: FxHashMap<u32, i32>,
}

impl Allowed {
    pub fn new(
        ledger: &Reader<'_>,
        from: &Viewpoint,
        keywords: &Keywords,
        filter: &Filter,
        phrases: &[Phrase],
    ) -> Result<Self> {
        if let Some(chat_id) = &filter.chats.chat_id {
            ledger.refuse_ambiguous_chat(from, chat_id, filter.chats.source.as_deref())?;
        }
        let catalog = &keywords.catalog;
        let turns_of = |filter: &ChatFilter| -> Result<_> {
            Ok(ledger.chat_rows(from, filter)?.map(|rows| of_chats(catalog, &rows)))
        };
        let turn_of = |id| Some(catalog.chunk(catalog.chunk_of_id(id)?).turn);
        let votes = ledger.votes()?.into_iter().filter_map(|(id, votes)| Some((turn_of(id)?, votes))).collect();
        let mut allowed = Self { turns: turns_of(&filter.chats)?, own: None, votes };
        if let Viewpoint::Project(project) = from {
            allowed.own = turns_of(&ChatFilter { project: Some(project.clone()), ..ChatFilter::default() })?;
        }
        if !filter.not_chats.is_empty() {
            let left_out = of_chats(catalog, &filter.not_chats);
            allowed.narrow(catalog, |turn| Ok(!left_out[turn as usize]))?;
        }
        if let Some(role) = filter.role {
            allowed.narrow(catalog, |turn| Ok(catalog.turn(turn).traits.role() == role))?;
        }
        if filter.after.is_some() || filter.before.is_some() {
            let start = filter.after.map_or(i64::MIN, |time| time.as_second());
            let period = start..filter.before.map_or(i64::MAX, |time| time.as_second());
            allowed.narrow(catalog, |turn| Ok(catalog.turn(turn).time().is_some_and(|time| period.contains(&time))))?;
        }
        for term in phrases.iter().flat_map(Phrase::terms) {
            let (mut holds, mut postings) = (vec![false; catalog.turn_limit()], Vec::new());
            keywords.postings(&term, &mut postings)?;
            postings.iter().for_each(|posting| holds[posting.place.turn as usize] = true);
            allowed.narrow(catalog, |turn| Ok(holds[turn as usize]))?;
        }
        if !phrases.is_empty() {
            // The index knows stems, so only the text can tell.
            allowed.narrow(catalog, |turn| {
                let found = ledger.chunk(from, catalog.chunk(catalog.turn(turn).chunks().start).id)?;
                Ok(found.is_some_and(|(stored, _)| {
                    phrases.iter().all(|phrase| phrase.find(&stored.message.text).is_some())
                }))
            })?;
        }
        Ok(allowed)
    }

    pub fn admits(&self, turn: u32) -> bool {
        self.turns.as_ref().is_none_or(|turns| turns[turn as usize])
    }

    pub fn is_narrowed(&self) -> bool {
        self.turns.is_some()
    }

    pub fn admits_chunk(&self, catalog: &Catalog, chunk: u32) -> bool {
        self.turns.as_ref().is_none_or(|turns| turns[catalog.chunk(chunk).turn as usize])
    }

    pub fn votes(&self, turn: u32) -> i32 {
        self.votes.get(&turn).copied().unwrap_or(0)
    }

    pub fn has_own_project(&self) -> bool {
        self.own.is_some()
    }

    pub fn is_own(&self, turn: u32) -> bool {
        self.own.as_ref().is_some_and(|turns| turns[turn as usize])
    }

    fn narrow(&mut self, catalog: &Catalog, mut keep: impl FnMut(u32) -> Result<bool>) -> Result<()> {
        let turns = self.turns.get_or_insert_with(|| vec![true; catalog.turn_limit()]);
        for (allowed, turn) in turns.iter_mut().zip(0..).filter(|(allowed, _)| **allowed) {
            *allowed = keep(turn)?;
        }
        Ok(())
    }
}

fn of_chats(catalog: &Catalog, rows: &[i64]) -> Vec<bool> {
    let mut turns = vec![false; catalog.turn_limit()];
    for chat in rows.iter().filter_map(|&row| catalog.chat_of_row(row)) {
        let range = catalog.chats()[chat].turns();
        turns[range.start as usize..range.end as usize].fill(true);
    }
    turns
}
