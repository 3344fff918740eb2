//! What a statement's neighbours, as they stand now, say of it.

use jiff::Timestamp;

use super::known::lives_in;
use super::{Learner, Neighbour};
use crate::judge::{self, Relation};
use crate::ledger::{Author, Body, Record};
use crate::llm::{Decision, Known};
use crate::memory::{Arrival, Candidate};
use crate::text::terms;
use crate::types::{Cite, MemoryKind, MemoryStatus, words_hash};

/// One statement seldom replaces more.
const MOST_REPLACED: usize = 2;
/// A change is mostly of one thing, so a memory that lies this much further off than the one it replaces is spared.
const AS_NEAR: f32 = 0.25;

/// By places in the known records.
#[derive(Default)]
pub(super) struct Bearing {
    pub repeats: Option<usize>,
    pub replaces: Vec<usize>,
    /// A memory that was said later and replaces it.
    pub outdated_by: Option<usize>,
    /// See [`Body::at_odds_with`].
    pub at_odds_with: Vec<usize>,
}

impl Learner<'_> {
    /// Each neighbour's memories in the statement's own scope.
    fn resolved<'n>(&self, candidate: &Candidate, neighbours: &'n [Neighbour]) -> Vec<(usize, &'n Neighbour)> {
        let places = neighbours.iter().flat_map(|near| self.known.worded(near.words).map(move |place| (place, near)));
        places.filter(|&(place, _)| lives_in(&self.known.records[place], candidate.home())).collect()
    }

    /// The current memories that a language model may weigh the statement against, the nearest first. That bounds what
    /// a misled model can retire.
    pub fn rivals(&self, candidate: &Candidate, neighbours: &[Neighbour]) -> Vec<Known> {
        let records = self.resolved(candidate, neighbours).into_iter().map(|(place, _)| &self.known.records[place]);
        // Its words may come from a chat that has since left this scope.
        let is_worded_here = |record: &Record| {
            let mut wording = record.evidence.iter().filter(|evidence| evidence.cite.key == record.body.wording);
            wording.all(|evidence| {
                !evidence.scope.is_barred && evidence.scope.home(record.body.subject) == candidate.home()
            })
        };
        let shown = records.filter(|record| record.body.status == MemoryStatus::Current && is_worded_here(record));
        shown
            .map(|record| Known {
                identity: (record.row, record.version),
                text: record.body.text.clone(),
                said: record.said(),
            })
            .collect()
    }

    /// A `decision` stands in for the judge, on the memories that a language model was shown.
    pub(super) fn bearing(
        &self,
        candidate: &Candidate,
        body: &Body,
        neighbours: &[Neighbour],
        decision: Option<&Decision>,
    ) -> Bearing {
        let (records, quote, said) = (&self.known.records, &candidate.quote, self.when_said(candidate).timestamp());
        let is_here = |place: &usize| lives_in(&records[*place], candidate.home());
        let quotes_it =
            |place: &usize| records[*place].quotes(Cite::new(quote.key, quote.start..quote.start + quote.text.len()));
        let is_same = |place: &usize| {
            let record = &records[*place];
            let quoted = record.evidence.iter().map(|evidence| evidence.quote.as_str());
            quoted
                .chain([record.words()])
                .any(|old| words_hash(old) == words_hash(&candidate.text) && !judge::differ(old, &candidate.text))
                && self.may_join(candidate, body, record, said)
        };
        let same = self
            .known
            .quoting(quote.key)
            .filter(quotes_it)
            .chain(self.known.worded(words_hash(&candidate.text)).filter(is_same));
        let mut bearing = Bearing { repeats: same.into_iter().find(is_here), ..Bearing::default() };
        let mut nearest_replaced = None;
        for (place, near) in self.resolved(candidate, neighbours) {
            let record = &records[place];
            let decided = decision.and_then(|decision| decision.relation_to((record.row, record.version)));
            let is_later = record.said() > said;
            // Two parts of one message were meant together, so neither corrects the other.
            let is_beside = record.evidence.iter().any(|evidence| evidence.cite.key == quote.key);
            // "I'm in Berlin this week" leaves "I live in Lyon" standing, and a day's step count the goal.
            let is_passing =
                body.period.is_some() && record.body.period.is_none() && record.body.kind != MemoryKind::Plan;
            let may_change = !is_beside
                && (decided.is_some() || !is_passing)
                && (decided.is_some() || is_later == near.is_later)
                && record.body.status == MemoryStatus::Current;
            let may_replace = match candidate.arrival {
                Arrival::Asked | Arrival::Live => true,
                Arrival::Noted | Arrival::Dreamed => record.body.author != Author::User,
                Arrival::Imported => false,
            };
            let is_best =
                decided.is_some() || nearest_replaced.is_none_or(|nearest| near.nearness >= nearest - AS_NEAR);
            match decided.unwrap_or(near.relation) {
                // The user's own words go only where they lose nothing that the memory had, and nothing of theirs.
                Relation::Repeats
                    if candidate.arrival == Arrival::Asked
                        && (judge::differ(&candidate.text, record.words())
                            || !terms(record.words()).is_subset(&terms(&candidate.text))) => {}
                Relation::Repeats if self.may_join(candidate, body, record, said) => {
                    bearing.repeats = bearing.repeats.or(Some(place))
                }
                Relation::Replaces if is_later && candidate.arrival != Arrival::Asked => {
                    let outdates = !is_beside && near.is_later && record.body.status != MemoryStatus::Suggested;
                    bearing.outdated_by = bearing.outdated_by.or(outdates.then_some(place));
                }
                Relation::Replaces
                    if may_change && may_replace && is_best && bearing.replaces.len() < MOST_REPLACED =>
                {
                    nearest_replaced = nearest_replaced.or(Some(near.nearness));
                    bearing.replaces.push(place);
                }
                Relation::Replaces | Relation::Doubts if may_change && is_best => bearing.at_odds_with.push(place),
                _ => {}
            }
        }
        bearing
    }

    /// Saying an old thing again after it was replaced is news, and so is the same plan for another date.
    fn may_join(&self, candidate: &Candidate, body: &Body, record: &Record, said: Timestamp) -> bool {
        let is_old_news = candidate.arrival == Arrival::Imported
            || self.known.successor(record).is_some_and(|later| later.said() > said);
        let same_period = record.body.period.zip(body.period).is_none_or(|(old, new)| old.0 < new.1 && new.0 < old.1);
        same_period && (record.body.status != MemoryStatus::Superseded || is_old_news)
    }
}
