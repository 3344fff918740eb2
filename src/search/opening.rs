//! Reads the best of the ranked turns from the ledger, in as few statements as it can.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::copies::Wording;
use super::evidence::Evidence;
use super::hit::{self, Prompt};
use super::phrase::Phrase;
use super::rank::Ranked;
use super::{By, Hit, Query, Search};
use crate::error::Result;
use crate::ledger::Stored;
use crate::types::SourceKind;

/// Copies are compared with this many of the hits above them.
const COPY_REACH: usize = 50;
const MOST_AT_ONCE: usize = 64;

type Found = (Stored, Range<usize>);

impl Search<'_> {
    /// The best hits, with near copies only after all the others, and how many copies it took to fill the list.
    pub(super) fn hits(
        &self,
        evidence: &[(SourceKind, Evidence<'_>)],
        query: &Query,
        phrases: &[Phrase],
        mut ranked: Vec<Ranked>,
    ) -> Result<(Vec<Hit>, usize)> {
        let catalog = self.catalog();
        let (mut hits, mut copies, mut shown) = (Vec::new(), Vec::new(), Vec::<Wording>::new());
        let (mut texts, mut chats) = (FxHashSet::default(), FxHashSet::default());
        ranked.retain(|ranked| query.by != By::Chat || chats.insert(catalog.turn(ranked.turn).chat));
        let is_first = |ranked: Ranked| (texts.insert(catalog.turn(ranked.turn).fingerprint), ranked);
        let ranked: Vec<(bool, Ranked)> = ranked.into_iter().map(is_first).collect();
        let mut read = FxHashMap::default();
        for (at, (is_first, one)) in ranked.iter().enumerate() {
            if hits.len() == query.limit {
                break;
            } else if !is_first {
                copies.push(one.clone());
                continue;
            }
            let ahead = ranked[at..].iter().filter(|(is_first, _)| *is_first).map(|(_, next)| next);
            let found = self.found(&mut read, ahead.take(query.limit - hits.len()))?;
            let Some((hit, prompt, wording)) = found.and_then(|found| open(evidence, phrases, one, found)) else {
                continue;
            };
            // Two chats in which much the same was said once are still two, and so are two dates of an event.
            let may_be_copy = query.by == By::Message && hit.source_kind != SourceKind::Event;
            if may_be_copy && shown.iter().take(COPY_REACH).any(|shown| wording.repeats(shown)) {
                copies.push(one.clone());
            } else {
                shown.push(wording);
                hits.push((hit, prompt));
            }
        }
        let distinct = hits.len();
        copies.truncate(query.limit - distinct);
        for at in 0..copies.len() {
            let (found, mut copy) = (self.found(&mut read, copies[at..].iter())?, copies[at].clone());
            copy.adjust("copy", hits.last().map_or(copy.score, |(last, _)| last.score.min(copy.score)));
            hits.extend(
                found.and_then(|found| open(evidence, phrases, &copy, found)).map(|(hit, prompt, _)| (hit, prompt)),
            );
        }
        let copies = hits.len() - distinct;
        Ok((hit::with_answers(self.ledger, hits)?, copies))
    }

    /// The message of the first of `wanted`. If it has not been `read`, the others are read with it.
    fn found<'r>(
        &self,
        read: &mut FxHashMap<i64, Option<Found>>,
        wanted: impl Iterator<Item = &'r Ranked>,
    ) -> Result<Option<Found>> {
        let mut ids = wanted.map(|ranked| self.catalog().chunk(ranked.chunk).id).peekable();
        let Some(&first) = ids.peek() else { return Ok(None) };
        if !read.contains_key(&first) {
            let ids: Vec<i64> = ids.take(MOST_AT_ONCE).collect();
            let mut found = self.ledger.chunks(self.from, &ids)?;
            read.extend(ids.into_iter().map(|id| (id, found.remove(&id))));
        }
        Ok(read.remove(&first).flatten())
    }
}

fn open(
    evidence: &[(SourceKind, Evidence<'_>)],
    phrases: &[Phrase],
    ranked: &Ranked,
    (stored, range): Found,
) -> Option<(Hit, Option<Prompt>, Wording)> {
    let (_, evidence) = evidence.iter().find(|(_, evidence)| evidence.allowed.is_on_shelf(ranked.turn))?;
    let (terms, prompt, mut matches) = (&evidence.question.terms, Prompt::of(&stored), Vec::new());
    let range = Phrase::passage(phrases, &stored.message.text, range);
    let hit = Hit::new((stored, range), ranked.clone(), evidence);
    let wording = Wording::new(&hit.message.text, terms, |token| hit::note_match(&mut matches, token, terms));
    Some((Hit { matches, ..hit }, prompt, wording))
}
