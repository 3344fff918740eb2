//! The turns that a search may return: those that the viewpoint sees, that pass the filter and hold every phrase.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Filter;
use super::phrase::Phrase;
use crate::error::Result;
use crate::index::{Catalog, Keywords};
use crate::ledger::{ChatFilter, Reader, Viewpoint};
use crate::types::{SourceKind, Withheld};

const MESSAGES_AT_ONCE: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Allowed {
    /// `None` admits every turn.
    turns: Option<Arc<Vec<bool>>>,
    /// The turns of the viewpoint's own project, which come first.
    own: Option<Arc<Vec<bool>>>,
    /// The user's feedback, by turn.
    votes: FxHashMap<u32, i32>,
    /// If set, it admits only the turns on this shelf.
    shelf: Option<(SourceKind, Arc<Catalog>)>,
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
            Ok(ledger.chat_rows(from, filter)?.map(|rows| Arc::new(of_chats(catalog, &rows))))
        };
        let turn_of = |id| Some(catalog.chunk(catalog.chunk_of_id(id)?).turn);
        let votes = ledger.votes()?.into_iter().filter_map(|(id, votes)| Some((turn_of(id)?, votes))).collect();
        let mut allowed = Self { turns: turns_of(&filter.chats)?, own: None, votes, shelf: None };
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
        if let Some(tagged) = ledger.tagged(&filter.chats.metadata)? {
            let turns: FxHashSet<u32> = tagged.iter().filter_map(|one| turn_of(one.first_chunk)).collect();
            allowed.narrow(catalog, |turn| Ok(turns.contains(&turn)))?;
        }
        if filter.kind.is_some() || filter.withheld != Withheld::default() {
            allowed.narrow(catalog, |turn| {
                let (kind, role) = (catalog.turn(turn).traits.kind(), catalog.turn(turn).traits.role());
                Ok(filter.kind.is_none_or(|wanted| wanted.covers(kind, role)) && !filter.withheld.covers(kind, role))
            })?;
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
            let first_chunk = |turn| catalog.chunk(catalog.turn(turn).chunks().start).id;
            let turns = (0..catalog.turn_limit() as u32).filter(|&turn| allowed.admits(turn));
            let chunks: Vec<i64> = turns.map(first_chunk).collect();
            let mut holding = FxHashSet::default();
            for chunks in chunks.chunks(MESSAGES_AT_ONCE) {
                let mut found = ledger.chunks(from, chunks)?;
                found.retain(|_, (stored, _)| phrases.iter().all(|phrase| phrase.find(&stored.message.text).is_some()));
                holding.extend(found.into_keys());
            }
            allowed.narrow(catalog, |turn| Ok(holding.contains(&first_chunk(turn))))?;
        }
        Ok(allowed)
    }

    /// The same on one shelf. Where the catalog has no other, nothing need be checked.
    pub fn on(&self, shelf: SourceKind, catalog: &Arc<Catalog>) -> Self {
        let has_others = catalog.shelves().any(|other| other != shelf);
        Self { shelf: has_others.then(|| (shelf, Arc::clone(catalog))), ..self.clone() }
    }

    pub fn shelf(&self) -> Option<SourceKind> {
        self.shelf.as_ref().map(|(shelf, _)| *shelf)
    }

    #[inline]
    pub fn is_on_shelf(&self, turn: u32) -> bool {
        self.shelf.as_ref().is_none_or(|(shelf, catalog)| catalog.turn(turn).traits.shelf() == *shelf)
    }

    pub fn admits(&self, turn: u32) -> bool {
        self.turns.as_ref().is_none_or(|turns| turns[turn as usize]) && self.is_on_shelf(turn)
    }

    pub fn is_narrowed(&self) -> bool {
        self.turns.is_some()
    }

    pub fn admits_chunk(&self, catalog: &Catalog, chunk: u32) -> bool {
        (self.turns.is_none() && self.shelf.is_none()) || self.admits(catalog.chunk(chunk).turn)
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
        let turns = Arc::make_mut(self.turns.get_or_insert_with(|| Arc::new(vec![true; catalog.turn_limit()])));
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
