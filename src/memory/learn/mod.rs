//! Consolidation: compares a statement with the memories nearest to it, then adds, joins, supersedes or does nothing.
//!
//! Saving, live turns, imports and dreams all come through here. [`Learner::weigh`] runs the models first, so that no
//! writer waits for one, and a [`Transaction`] then applies what they said to the memories as they stand.

mod bearing;
mod known;
mod suggesting;
#[cfg(test)]
mod tests;
mod weigh;

use jiff::ZonedDateTime;

use self::known::Known;
pub(crate) use self::weigh::Neighbour;
use self::weigh::Vectors;
use super::rank::Gist;
use super::{Arrival, Candidate, Hidden, Memories};
use crate::error::Result;
use crate::index::decode;
use crate::judge::Belief;
use crate::judge::needs::Facets;
use crate::ledger::{Author, Body, Closure, Edit, Reader, Record, Viewpoint, Writer};
use crate::llm::Decision;
use crate::types::{Action, MemoryChange, MemoryStatus, Note, Role, words_hash};
use crate::{advice, secrets};

/// Statements in one transaction, so that other writers soon get their turn.
pub(crate) const STEP: usize = 256;
/// So often a step is weighed again because another writer came between. After that, both memories stand.
const RETRIES: usize = 2;

pub(crate) struct Learner<'a> {
    memories: &'a Memories<'a>,
    known: Known,
    vectors: Vectors,
    pub changes: Vec<MemoryChange>,
}

/// Learns within one transaction, and runs no model.
pub(crate) struct Transaction<'a, 't> {
    learner: &'t mut Learner<'a>,
    writer: &'t Writer<'t>,
    dream: Option<i64>,
    hidden: Hidden,
}

impl<'a> Learner<'a> {
    pub fn new(memories: &'a Memories<'a>) -> Self {
        Self { memories, known: Known::default(), vectors: Vectors::default(), changes: Vec::new() }
    }

    /// Returns, for each statement, the id of the memory that now holds it, if any does.
    pub fn learn(&mut self, candidates: &[Candidate]) -> Result<Vec<Option<String>>> {
        let mut ids = Vec::new();
        for step in candidates.chunks(STEP) {
            for retries_left in (0..=RETRIES).rev() {
                let neighbours = self.weigh(&step.iter().collect::<Vec<_>>())?;
                let learned = self.memories.ledger.write(|writer| {
                    // A large step would be overtaken again and again.
                    if retries_left > 0 && step.len() < STEP / 8 && self.known.stamp != Some(writer.memory_stamp()?) {
                        return Ok(None);
                    }
                    let all = |within: &mut Transaction<'_, '_>| {
                        step.iter().zip(&neighbours).map(|(one, near)| within.learn(one, near, None)).collect()
                    };
                    self.within::<Vec<_>>(writer, self.memories.from, None, all).map(Some)
                })?;
                if let Some(learned) = learned {
                    ids.extend(learned);
                    break;
                }
            }
        }
        // Only a request lifts a tombstone.
        if candidates.iter().any(|candidate| candidate.arrival == Arrival::Asked) {
            self.memories.ledger.mend_tombstone_copy()?;
        }
        Ok(ids)
    }

    /// `from` is where the statements were made, which decides what subjects are to be avoided.
    pub fn within<T>(
        &mut self,
        writer: &Writer<'_>,
        from: &Viewpoint,
        dream: Option<i64>,
        work: impl FnOnce(&mut Transaction<'a, '_>) -> Result<T>,
    ) -> Result<T> {
        self.known.refresh(writer)?;
        if writer.judged_by()?.is_none() {
            writer.set_judged_by(self.memories.judge.version())?;
        }
        // Until the work is done, what is known may be ahead of a transaction that fails.
        self.known.stamp = None;
        let hidden = Hidden::subjects(writer, from)?;
        let value = work(&mut Transaction { learner: self, writer, dream, hidden })?;
        self.known.stamp = Some(writer.memory_stamp()?);
        Ok(value)
    }

    /// Why the statement may not be a memory, if so.
    pub fn refusal(&self, reader: &Reader<'_>, candidate: &Candidate) -> Result<Option<String>> {
        let is_withheld = || -> Result<bool> {
            let body = candidate.body(&self.when_said(candidate));
            let message = candidate.quote.message.map_or_else(|| reader.last_message().map(|last| last + 1), Ok)?;
            Ok(body.sensitive
                && body.author != Author::User
                && reader.is_closed(Closure::Sensitive, message, candidate.quote.time)?)
        };
        let is_forgotten = || {
            Ok::<_, crate::Error>(
                reader.is_unlearned(words_hash(&candidate.text))?
                    || reader.is_unlearned(words_hash(&candidate.quote.text))?,
            )
        };
        Ok(match candidate.forbidden() {
            Some(why) => Some(why.to_owned()),
            None if candidate.arrival == Arrival::Asked => None,
            None if is_forgotten()? => Some("it was forgotten, and is not learned again".to_owned()),
            None => is_withheld()?
                .then(|| format!("sensitive topics are not saved unless you ask, or {}", advice::ALLOW_SENSITIVE)),
        })
    }

    fn when_said(&self, candidate: &Candidate) -> ZonedDateTime {
        let now = &self.memories.now;
        candidate.quote.time.unwrap_or(now.timestamp()).to_zoned_datetime(now.time_zone().clone())
    }
}

impl Transaction<'_, '_> {
    /// Returns the id of the memory that now holds the statement, if any does.
    pub fn learn(
        &mut self,
        candidate: &Candidate,
        neighbours: &[Neighbour],
        decision: Option<&Decision>,
    ) -> Result<Option<String>> {
        if !self.admits(candidate)? {
            return Ok(None);
        }
        let mut body = candidate.body(&self.learner.when_said(candidate));
        let mut bearing = self.learner.bearing(candidate, &body, neighbours, decision);
        if let Some(place) = bearing.repeats {
            return self.join(place, candidate, body).map(Some);
        }
        // That it plainly changes what is known of the user is proof enough that it is theirs.
        let is_plain = candidate.verdict.as_ref().is_some_and(|verdict| verdict.is_plain);
        let is_sure = candidate.belief() == Belief::Sure || (is_plain && !bearing.replaces.is_empty());
        let key = |place: usize| self.learner.known.records[place].key.clone();
        match (bearing.outdated_by, candidate.verdict.as_ref().filter(|_| !is_sure)) {
            (later, Some(verdict)) => {
                let is_dismissed = self.learner.known.dismissed.contains(&words_hash(&body.text));
                if later.is_some() || is_dismissed || !self.make_room(verdict.lasting, candidate)? {
                    return Ok(None);
                }
                (body.status, body.confidence) = (MemoryStatus::Suggested, Some(verdict.lasting));
                bearing.replaces.clear();
            }
            (Some(later), None) => (body.status, body.superseded_by) = (MemoryStatus::Superseded, Some(key(later))),
            (None, None) => body.at_odds_with = bearing.at_odds_with.iter().copied().map(key).collect(),
        }
        let reason = match candidate.arrival {
            _ if !is_sure => "it may last, and is not used until it is accepted or said again",
            _ if body.sensitive && body.author != Author::User => {
                "a sensitive statement, saved because `sensitive` is on"
            }
            _ if bearing.outdated_by.is_some() => "said before the memory that replaces it",
            _ if !bearing.replaces.is_empty() => "it replaces an earlier memory",
            Arrival::Asked => "saved on request",
            Arrival::Imported => "imported",
            Arrival::Live | Arrival::Noted | Arrival::Dreamed => "a lasting statement",
        };
        let id = self.add(candidate, &body, reason)?;
        for place in bearing.replaces {
            let old = self.learner.known.records[place].body.clone();
            let body = Body { status: MemoryStatus::Superseded, superseded_by: Some(id.clone()), ..old };
            self.revise(place, &body, Action::Superseded, &format!("replaced by {id}"), candidate)?;
        }
        Ok(Some(id))
    }

    fn admits(&mut self, candidate: &Candidate) -> Result<bool> {
        // The message may have been edited or forgotten while the statement was weighed.
        let message = candidate.quote.message.map(|row| self.writer.message(&Viewpoint::Owner, row)).transpose()?;
        if message.is_some_and(|stored| stored.is_none_or(|stored| !stored.is_current)) {
            return Ok(false);
        }
        let is_avoided = !matches!(candidate.arrival, Arrival::Asked | Arrival::Imported)
            && self.hidden.names_subject(&candidate.text);
        let avoided = || is_avoided.then(|| "the user has asked that this subject not be brought up".to_owned());
        match self.learner.refusal(self.writer, candidate)?.or_else(avoided) {
            // Nobody need hear that a mere suggestion was not made.
            Some(_) if candidate.belief() < Belief::Sure => Ok(false),
            Some(why) => {
                self.learner.changes.push(MemoryChange::refused(&why));
                Ok(false)
            }
            None if candidate.arrival == Arrival::Asked => {
                self.learner.memories.take_up_again(self.writer, &candidate.text).map(|()| true)
            }
            None => Ok(true),
        }
    }

    fn add(&mut self, candidate: &Candidate, body: &Body, reason: &str) -> Result<String> {
        let by = if candidate.note.by_assistant { Role::Assistant } else { Role::User };
        let row = self.writer.add_memory(None, (&candidate.origin, by), body, self.edit(reason))?;
        self.writer.add_evidence(row, &candidate.quote, self.dream)?;
        let place = self.learner.known.push(self.writer.record(row)?);
        let (words, known) = (words_hash(&candidate.text), &mut self.learner.known);
        known.link(place, words, candidate.quote.key);
        let (record, language) = (&known.records[place], known.wordings[place].1);
        // A text in which a secret was masked has other words, and gets its vector later.
        if let Some(code) =
            self.learner.vectors.codes[language as usize].get(&words).filter(|_| record.body.text == body.text)
        {
            self.writer.set_memory_vector(record, language.model(), code)?;
            Gist::new(&body.text, &Facets::of(language, &candidate.text, &decode(code))).keep(self.writer, record)?;
        }
        let action = if body.status == MemoryStatus::Suggested { Action::Suggested } else { Action::Added };
        self.note(action, place, reason, candidate);
        Ok(self.learner.known.records[place].key.clone())
    }

    fn join(&mut self, place: usize, candidate: &Candidate, offered: Body) -> Result<String> {
        let record = self.learner.known.records[place].clone();
        let is_known = record.evidence.iter().any(|evidence| match candidate.arrival {
            Arrival::Imported => words_hash(&evidence.quote) == words_hash(&candidate.quote.text),
            _ => evidence.cite.key == candidate.quote.key,
        });
        let is_confirmed =
            !is_known && record.body.status == MemoryStatus::Suggested && self.confirms(candidate, &record)?;
        if !is_known {
            self.writer.add_evidence(record.row, &candidate.quote, self.dream)?;
            self.learner.known.records[place] = self.writer.record(record.row)?;
            self.learner.known.link(place, words_hash(&candidate.text), candidate.quote.key);
            self.note(Action::Joined, place, "it repeats this memory", candidate);
        }
        let in_force =
            Body { status: MemoryStatus::Current, superseded_by: None, confidence: None, ..record.body.clone() };
        if candidate.arrival == Arrival::Asked {
            // What the user saves is never swallowed: their words become the memory's.
            let is_reworded = words_hash(record.words()) != words_hash(&candidate.text);
            let (text, wording) =
                if is_reworded { (offered.text, offered.wording) } else { (in_force.text.clone(), in_force.wording) };
            let Note { kind, topic, .. } = candidate.note.clone();
            let (kind, topic) = (kind.unwrap_or(in_force.kind.clone()), topic.unwrap_or(in_force.topic.clone()));
            let metadata = in_force.metadata.updated(&offered.metadata).unwrap_or(offered.metadata);
            let body = Body {
                text,
                wording,
                kind,
                topic,
                metadata,
                expires: offered.expires,
                author: Author::User,
                ..in_force
            };
            self.writer.revise(&record, &body, self.edit("saved again"))?;
            self.learner.known.records[place] = self.writer.record(record.row)?;
        } else if !is_known && record.body.expires.zip(candidate.quote.time).is_some_and(|(end, said)| end <= said) {
            let body = Body { expires: offered.expires, ..record.body.clone() };
            self.revise(place, &body, Action::Updated, "it was said afresh after its expiry", candidate)?;
        } else if is_confirmed {
            self.revise(place, &in_force, Action::Updated, "it was said afresh, and is now in force", candidate)?;
        }
        Ok(record.key)
    }

    fn revise(&mut self, place: usize, body: &Body, action: Action, reason: &str, cause: &Candidate) -> Result<()> {
        let record = &self.learner.known.records[place];
        self.writer.revise(record, body, self.edit(reason))?;
        self.learner.known.records[place] = self.writer.record(record.row)?;
        self.note(action, place, reason, cause);
        Ok(())
    }

    fn edit<'r>(&self, reason: &'r str) -> Edit<'r> {
        Edit { time: self.learner.memories.now.timestamp(), reason, dream: self.dream }
    }

    fn note(&mut self, action: Action, place: usize, reason: &str, cause: &Candidate) {
        let change = MemoryChange::new(action, &self.learner.known.records[place], reason);
        self.learner.changes.push(MemoryChange { quotes: vec![secrets::masked(&cause.quote.text)], ..change });
    }
}

impl MemoryChange {
    pub(crate) fn new(action: Action, record: &Record, reason: &str) -> Self {
        Self {
            action,
            id: record.key.clone(),
            text: record.body.text.clone(),
            reason: reason.to_owned(),
            quotes: Vec::new(),
        }
    }

    pub(crate) fn refused(reason: &str) -> Self {
        Self {
            action: Action::Refused,
            id: String::new(),
            text: String::new(),
            reason: reason.to_owned(),
            quotes: Vec::new(),
        }
    }
}
