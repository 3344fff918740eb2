//! From a question to cited passages: understand, gather candidates, measure signals, rank, arrange, and cut.

mod allowed;
mod arrange;
mod closest;
mod copies;
mod edits;
mod evidence;
mod explain;
mod first_look;
mod follow;
mod hit;
mod kinds;
mod learned;
mod lexical;
mod matches;
mod matching;
mod occurrences;
mod opening;
mod passages;
mod phrase;
mod query;
mod rank;
mod ranking;
mod searcher;
mod second_look;
mod shelves;
mod signals;
mod solution;
mod spelling;
mod strength;
mod terms;
mod texts;
mod timing;
mod understand;
mod weights;

use std::cell::OnceCell;
use std::sync::Arc;

use jiff::ZonedDateTime;

use self::allowed::Allowed;

pub(crate) use self::copies::is_near_copy;
use self::evidence::Evidence;
pub use self::explain::{Signal, Understood};
pub(crate) use self::hit::by_words_alone;
pub use self::hit::{Answer, Hit, Results};
use self::learned::Scorer;
pub use self::matches::Matches;
use self::passages::Passages;
use self::phrase::Phrase;
pub use self::query::{By, Filter, Mode, Query};
use self::rank::Ranked;
use self::ranking::{Ranker, Ranking};
pub(crate) use self::searcher::Searcher;
pub(crate) use self::solution::{LONGEST_NUDGE, Offer};
use self::strength::Strength;
pub(crate) use self::texts::{coverages, term_hashes};
use self::timing::Timing;
use self::understand::Question;
use crate::advice;
use crate::embed::Embedder;
use crate::error::{Error, Result};
use crate::index::{Catalog, Probe, Snapshot};
use crate::ledger::{Reader, Viewpoint};
use crate::types::{Cite, SourceKind};

/// How many turns each index offers at first. The lists grow while copies or one chat fill them.
const DEPTH: usize = 100;

/// Past this depth, a list of copies is taken to be all there is.
const DEEPEST_FOR_COPIES: usize = 6400;

const MAX_QUERY_BYTES: usize = 64 << 10;

pub(crate) fn check_length(query: &str) -> Result<()> {
    if query.len() > MAX_QUERY_BYTES {
        return Err(Error::Invalid("the query is longer than 64 KiB. Search for a part of it".into()));
    }
    Ok(())
}

pub(crate) struct Search<'a> {
    pub ledger: &'a Reader<'a>,
    pub from: &'a Viewpoint,
    pub snapshot: &'a Snapshot,
    /// Gives `None` where the store has no vectors.
    pub embed: &'a dyn Fn(&str) -> Result<Option<Probe>>,
    /// The store's model, which is asked for only once it has embedded the query.
    pub embedder: &'a dyn Fn() -> Option<Arc<dyn Embedder>>,
}

/// A question, or one part of it, ready to be put to the indexes.
struct Asked {
    question: Question,
    timing: Timing,
    needs_vector: bool,
    /// Made while the evidence is gathered.
    probe: OnceCell<Option<Probe>>,
}

/// A query, with where to look for it.
struct Reading {
    whole: Asked,
    /// The kind of source that it speaks of.
    named: Option<SourceKind>,
    shelves: Vec<(SourceKind, Allowed)>,
}

impl Search<'_> {
    pub fn results(&self, query: &Query) -> Result<Results> {
        self.lead_with_edits(query, self.ranked_results(query)?)
    }

    fn ranked_results(&self, query: &Query) -> Result<Results> {
        let mut results = Results { pending: self.snapshot.vectors.pending, ..Results::default() };
        if query.text.trim().is_empty() || query.limit == 0 {
            return Ok(results);
        }
        if let Some(cite) = query.text.parse::<Cite>().ok().filter(|_| query.is_typed) {
            match self.ledger.cited(self.from, cite) {
                Ok(stored) => results.hits.push(Hit::plain(stored, cite.range())),
                Err(Error::NotFound(problem) | Error::Invalid(problem)) => results.warnings.push(problem),
                Err(error) => return Err(error),
            }
            return Ok(Results { weak: results.hits.is_empty(), ..results });
        }
        let phrases = Phrase::all(&query.text)?;
        let allowed = Allowed::new(self.ledger, self.from, &self.snapshot.keywords, &query.filter, &phrases)?;
        let Reading { whole, named, shelves } = self.read(query, &allowed)?;
        let evidence = self.evidence_by_shelf(&whole, &shelves, &mut results.warnings)?;
        let probe = whole.probe.get().and_then(Option::as_ref);
        let mode = match query.mode {
            Mode::Vector if probe.is_none() => Mode::Keyword,
            mode => mode,
        };
        if mode != query.mode && results.pending > 0 && results.warnings.is_empty() {
            results.warnings.push(format!("Searched by keyword, as nothing is embedded yet. {}", advice::EMBED));
        }
        let parts = if mode == Mode::Hybrid { understand::parts(&query.text) } else { Vec::new() };
        let ranker = Ranker { passages: self, query, mode, named };
        let ranked_parts = parts.iter().map(|part| {
            let part = self.ask(part, query, &allowed)?;
            Ok(ranker.ranked(&self.evidence_by_shelf(&part, &shelves, &mut Vec::new())?, DEPTH)?.turns)
        });
        let ranked_parts: Vec<Vec<Ranked>> = ranked_parts.collect::<Result<_>>()?;

        let mut depth = DEPTH.max(query.limit);
        loop {
            let Ranking { mut turns, strength, is_cut } = ranker.ranked(&evidence, depth)?;
            if !parts.is_empty() {
                turns = arrange::with_parts(turns, ranked_parts.clone(), (query.limit / parts.len() / 2).max(1));
            }
            let copies;
            (results.hits, copies) = self.hits(&evidence, query, &phrases, turns)?;
            results.weak = strength <= Strength::Weak || results.hits.is_empty();
            results.is_barren = strength == Strength::Barren;
            let is_short = results.hits.len() < query.limit || (copies > 0 && depth < DEEPEST_FOR_COPIES);
            if !(is_cut && is_short) {
                break;
            }
            depth = depth.saturating_mul(4);
        }
        if let Some(probe) = probe.filter(|_| query.closest)
            && let Some(embedder) = (self.embedder)()
        {
            closest::mark(&mut results.hits, probe, &*embedder)?;
        }
        results.is_of_time_alone = whole.question.is_time_only;
        results.names_time_or_speaker = !whole.timing.is_empty() || !whole.question.speakers.is_empty();
        results.understood = query.explain.then(|| self.understood(&whole, &phrases, parts));
        Ok(results)
    }

    /// What the learned weights are fitted on.
    pub fn candidates(&self, query: &Query) -> Result<Vec<Hit>> {
        let allowed = Allowed::new(self.ledger, self.from, &self.snapshot.keywords, &query.filter, &[])?;
        let asked = self.ask(&query.text, query, &allowed)?;
        let evidence = self.evidence(&asked, &allowed, &mut Vec::new())?;
        let lists = evidence.lists(DEPTH);
        let mut candidates = Vec::new();
        let scorer = Scorer::new(&evidence, &lists);
        for one in scorer.shortlist(DEPTH, self)?.0 {
            let id = self.catalog().chunk(one.passage).id;
            if let Some((stored, range)) = self.ledger.chunks(self.from, &[id])?.remove(&id) {
                let (score, signals) = (
                    scorer.effects(&one).map(|signal| signal.effect).sum(),
                    scorer.weights(one.turn).by_key(&one.signals),
                );
                candidates.push(Hit { score, signals, ..Hit::plain(stored, range) });
            }
        }
        Ok(candidates)
    }

    fn catalog(&self) -> &Catalog {
        &self.snapshot.keywords.catalog
    }

    /// Understands the query, and chooses the shelves to look on. The baselines take the whole store as one.
    fn read(&self, query: &Query, allowed: &Allowed) -> Result<Reading> {
        let (catalog, mut whole) = (&self.snapshot.keywords.catalog, self.ask(&query.text, query, allowed)?);
        if query.mode != Mode::Hybrid || catalog.shelves().all(|shelf| shelf == SourceKind::Chat) {
            return Ok(Reading { whole, named: None, shelves: vec![(SourceKind::Chat, allowed.clone())] });
        }
        let mut shelves: Vec<_> = catalog.shelves().map(|shelf| (shelf, allowed.on(shelf, catalog))).collect();
        let admits_any = |on_shelf: &Allowed| catalog.current_turns().any(|turn| on_shelf.admits(turn));
        shelves.retain(|(_, on_shelf)| !allowed.is_narrowed() || admits_any(on_shelf));
        let named = kinds::named_in(&query.text).filter(|named| shelves.iter().any(|(shelf, _)| *shelf == named.kind));
        // "My meetings tomorrow" asks for a period on one shelf, and not for the word "meetings".
        if let Some(named) = named.as_ref().filter(|_| !whole.question.dates.is_empty()) {
            let rest = if whole.question.is_time_only { &query.text } else { &named.rest };
            let rest = self.ask(rest, query, allowed)?;
            if rest.question.is_time_only {
                shelves.retain(|(shelf, _)| *shelf == named.kind);
                whole = rest;
            }
        }
        let named = named.map(|named| named.kind).or(whole.question.wants_assistant.then_some(SourceKind::Chat));
        Ok(Reading { whole, named, shelves })
    }

    fn evidence_by_shelf<'a>(
        &'a self,
        asked: &'a Asked,
        shelves: &'a [(SourceKind, Allowed)],
        warnings: &mut Vec<String>,
    ) -> Result<Vec<(SourceKind, Evidence<'a>)>> {
        shelves.iter().map(|(shelf, allowed)| Ok((*shelf, self.evidence(asked, allowed, warnings)?))).collect()
    }

    fn ask(&self, text: &str, query: &Query, allowed: &Allowed) -> Result<Asked> {
        let now = query.now.clone().unwrap_or_else(ZonedDateTime::now);
        let mut question = match query.mode {
            Mode::Hybrid => Question::new(text, &now, &self.catalog().speakers),
            _ => Question::literal(text),
        };
        question.is_typed &= query.is_typed;
        if question.is_typed {
            spelling::mend(&mut question.terms, &question.subject, &self.snapshot.keywords, allowed)?;
        }
        let chats = allowed.on(SourceKind::Chat, &self.snapshot.keywords.catalog);
        let timing = Timing::new(text, &question.dates, &now, self.catalog(), &chats);
        question.is_time_only &= timing.applies_to(self.catalog());
        let needs_vector = query.mode != Mode::Keyword && !question.is_time_only;
        Ok(Asked { question, timing, needs_vector, probe: OnceCell::new() })
    }

    fn evidence<'a>(
        &'a self,
        asked: &'a Asked,
        allowed: &'a Allowed,
        warnings: &mut Vec<String>,
    ) -> Result<Evidence<'a>> {
        let embed = || {
            let probe = if asked.needs_vector { (self.embed)(&asked.question.subject) } else { Ok(None) };
            probe.unwrap_or_else(|error| {
                warnings.push(format!("Searched by keyword alone: {error}"));
                None
            })
        };
        let probe = || asked.probe.get_or_init(embed).as_ref();
        Evidence::new(self.snapshot, &asked.question, allowed, &asked.timing, probe)
    }

    fn understood(&self, asked: &Asked, phrases: &[Phrase], parts: Vec<String>) -> Understood {
        let Asked { question, timing, .. } = asked;
        let mut speakers = question.speakers.clone();
        speakers.dedup();
        Understood {
            terms: question.terms.iter().filter(|_| !question.is_time_only).map(|term| term.text.clone()).collect(),
            phrases: phrases.iter().map(|phrase| phrase.text.clone()).collect(),
            speakers: speakers.iter().map(|&speaker| self.catalog().speakers[speaker as usize].clone()).collect(),
            periods: timing.named.clone(),
            parts,
            wants: question.wants(),
        }
    }
}

impl Passages for Search<'_> {
    fn texts(&self, chunks: &[u32]) -> Result<Vec<String>> {
        self.ledger.chunk_texts(self.from, &Vec::from_iter(chunks.iter().map(|&chunk| self.catalog().chunk(chunk).id)))
    }

    fn resemblances(&self, words: &[&str], texts: &[&str]) -> Option<Vec<Vec<f32>>> {
        (self.embedder)()?.resemblances(words, texts)
    }
}
