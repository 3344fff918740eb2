//! All that a search finds, for a person to page through: how many there are, and when they were said.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::allowed::Allowed;
use super::evidence::Evidence;
use super::phrase::Phrase;
use super::rank::Ranked;
use super::terms::Term;
use super::{By, DEPTH, Hit, Mode, Query, Reading, Results, Search, closest};
use crate::error::Result;
use crate::types::{Cite, SourceKind};

/// Where some messages hold the query's words, one that does not is listed only if it ranks this high.
const NEAREST: usize = 20;
/// Every time zone's days begin at a multiple of this many seconds.
const QUARTER_HOUR: i64 = 15 * 60;

/// One page of all that a search finds.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Matches {
    /// The page's hits. The list begins as a search's does, and goes on by BM25.
    pub results: Results,
    /// How many hits all the pages hold.
    pub total: usize,
    /// Of those, how many hold a word of the query. The others are only the nearest that there are.
    pub with_words: usize,
    /// Of those that hold a word, how many were said in each quarter of an hour, by its start in seconds since 1970.
    pub times: BTreeMap<i64, usize>,
}

struct Entry {
    /// `None` for a hit that is not in the index.
    turn: Option<u32>,
    has_words: bool,
    /// Set for those that were ranked in full.
    hit: Option<Hit>,
}

impl Search<'_> {
    /// With `span`, only the hits that `times` counts in it.
    pub fn matches(&self, query: &Query, offset: usize, span: Option<Range<Timestamp>>) -> Result<Matches> {
        let mut results = self.results(&query.clone().limit(DEPTH).closest(false))?;
        let phrases = Phrase::all(&query.text)?;
        let allowed = Allowed::new(self.ledger, self.from, &self.snapshot.keywords, &query.filter, &phrases)?;
        let Reading { whole: asked, shelves, .. } = self.read(query, &allowed)?;
        let evidence = self.evidence_by_shelf(&asked, &shelves, &mut Vec::new())?;
        let is_by_words =
            query.mode != Mode::Vector && !asked.question.is_time_only && query.text.parse::<Cite>().is_err();
        let with_words =
            if is_by_words { self.with_words(&asked.question.terms, &evidence, query.mode)? } else { Vec::new() };
        let mut entries = self.entries(std::mem::take(&mut results.hits), &with_words, query.by)?;

        let time = |entry: &Entry| self.catalog().turn(entry.turn.filter(|_| entry.has_words)?).time();
        if let Some(span) = span.map(|span| span.start.as_second()..span.end.as_second()) {
            entries.retain(|entry| time(entry).is_some_and(|time| span.contains(&time)));
        }
        let mut times = BTreeMap::new();
        for time in entries.iter().filter_map(time) {
            *times.entry(time - time.rem_euclid(QUARTER_HOUR)).or_default() += 1;
        }
        let (total, with_words) = (entries.len(), entries.iter().filter(|entry| entry.has_words).count());

        let mut unranked = Vec::new();
        for entry in entries.into_iter().skip(offset).take(query.limit) {
            match entry.hit {
                Some(hit) => results.hits.push(hit),
                None => unranked.extend(entry.turn),
            }
        }
        let ranked = |&turn: &u32| {
            let (_, evidence) = evidence.iter().find(|(_, evidence)| evidence.allowed.is_on_shelf(turn))?;
            Some(Ranked { turn, chunk: evidence.passage(turn), score: 0.0, signals: Vec::new() })
        };
        results.hits.extend(self.hits(&evidence, query, &phrases, unranked.iter().filter_map(ranked).collect())?.0);
        if let Some(probe) = asked.probe.get().and_then(Option::as_ref).filter(|_| query.closest)
            && let Some(embedder) = (self.embedder)()
        {
            closest::mark(&mut results.hits, probe, &*embedder)?;
        }
        Ok(Matches { results, total, with_words, times })
    }

    /// The turns that hold a word of the query, the best first. But for a keyword search, half a word is not enough.
    fn with_words(&self, terms: &[Term], evidence: &[(SourceKind, Evidence<'_>)], mode: Mode) -> Result<Vec<u32>> {
        let (mut holds, mut postings) = (vec![false; self.catalog().turn_limit()], Vec::new());
        for term in terms.iter().filter(|term| term.is_shown || mode == Mode::Keyword) {
            self.snapshot.keywords.postings(&term.text, &mut postings)?;
            postings.drain(..).for_each(|posting| holds[posting.place.turn as usize] = true);
        }
        let count = holds.iter().filter(|&&holds| holds).count().max(1);
        let mut best = Vec::new();
        for (_, Evidence { lexical, allowed, .. }) in evidence {
            best.extend(lexical.best(count, |turn| holds[turn as usize] && allowed.admits(turn)));
        }
        best.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        Ok(best.into_iter().map(|(turn, _)| turn).collect())
    }

    /// The ranked hits, and then the rest of `with_words`: one for each message, or for each chat.
    fn entries(&self, ranked: Vec<Hit>, with_words: &[u32], by: By) -> Result<Vec<Entry>> {
        let catalog = self.catalog();
        let unit = |turn: u32| if by == By::Chat { catalog.turn(turn).chat } else { turn };
        let units: FxHashSet<u32> = with_words.iter().copied().map(unit).collect();
        let (mut entries, mut listed) = (Vec::new(), FxHashSet::default());
        for (place, hit) in ranked.into_iter().enumerate() {
            let chunk = self.ledger.first_chunk(self.ledger.cited(self.from, hit.cite)?.row)?;
            let turn = chunk.and_then(|id| catalog.chunk_of_id(id)).map(|chunk| catalog.chunk(chunk).turn);
            let has_words = turn.is_some_and(|turn| units.contains(&unit(turn)));
            if has_words || place < NEAREST || with_words.is_empty() {
                listed.extend(turn.map(unit));
                entries.push(Entry { turn, has_words, hit: Some(hit) });
            }
        }
        let rest = with_words.iter().filter(|&&turn| listed.insert(unit(turn)));
        entries.extend(rest.map(|&turn| Entry { turn: Some(turn), has_words: true, hit: None }));
        Ok(entries)
    }
}
