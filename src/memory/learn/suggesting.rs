//! What is likely but not sure: how few suggestions there are, and what confirms one.

use super::Transaction;
use crate::error::Result;
use crate::judge::Belief;
use crate::ledger::{Body, Record, StoredEvidence, Viewpoint};
use crate::memory::{Arrival, Candidate};
use crate::types::{Action, MemoryKind, MemoryStatus, words_hash};

const MESSAGES_PER_SUGGESTION: usize = 10;
/// So much of the same text beside the same words makes them a template's.
const SURROUNDING_CHARS: usize = 24;

impl Transaction<'_, '_> {
    /// Whether there is room for a suggestion, if need be in place of a poorer one.
    pub(super) fn make_room(&mut self, confidence: f32, cause: &Candidate) -> Result<bool> {
        let known = &self.learner.known;
        // One that was in force before has an id that must stay valid, and has had a later version since.
        let is_waiting = |record: &Record| record.body.status == MemoryStatus::Suggested && record.version == 1;
        let waiting: Vec<usize> =
            known.suggestions.iter().copied().filter(|&place| is_waiting(&known.records[place])).collect();
        if waiting.len() < (self.writer.user_messages()? as usize / MESSAGES_PER_SUGGESTION).max(1) {
            return Ok(true);
        }
        let confidence_of = |place: usize| known.records[place].body.confidence.unwrap_or(0.0);
        let poorest = waiting.into_iter().min_by(|&a, &b| confidence_of(a).total_cmp(&confidence_of(b)));
        let Some(place) = poorest.filter(|&place| confidence_of(place) < confidence) else { return Ok(false) };
        let body = Body { withdrawn: true, ..known.records[place].body.clone() };
        self.revise(place, &body, Action::Withdrawn, "a likelier suggestion took its place", cause).map(|()| true)
    }

    /// Whether a repeat brings a suggestion into force. It must be said afresh, in another chat unless it is sure.
    pub(super) fn confirms(&self, candidate: &Candidate, record: &Record) -> Result<bool> {
        let Some(message) = candidate.quote.message else { return Ok(candidate.arrival != Arrival::Noted) };
        let text = |row| {
            Ok::<_, crate::Error>(
                self.writer.message(&Viewpoint::Owner, row)?.map(|stored| stored.message.text).unwrap_or_default(),
            )
        };
        let (new, quote) = (text(message)?, &candidate.quote);
        let is_sent_again = |evidence: &StoredEvidence, old: &str| {
            let (ours, theirs) = (
                surroundings(&new, quote.start..quote.start + quote.text.len()),
                surroundings(old, evidence.cite.range()),
            );
            let is_template = ours
                .iter()
                .zip(&theirs)
                .any(|(ours, theirs)| ours == theirs && ours.chars().count() >= SURROUNDING_CHARS / 2);
            let is_order = record.body.kind == MemoryKind::Instruction;
            words_hash(old) == words_hash(&new)
                || (words_hash(&evidence.quote) == words_hash(&quote.text) && (is_template || is_order))
        };
        for evidence in &record.evidence {
            let Some((chat, row)) = evidence.place else { continue };
            if is_sent_again(evidence, &text(row)?)
                || (Some(chat) == candidate.chat && candidate.belief() < Belief::Sure)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn surroundings(message: &str, bytes: std::ops::Range<usize>) -> [String; 2] {
    let (before, after) =
        (message.get(..bytes.start).unwrap_or_default(), message.get(bytes.end..).unwrap_or_default());
    [before.chars().rev().take(SURROUNDING_CHARS).collect(), after.chars().take(SURROUNDING_CHARS).collect()]
}
