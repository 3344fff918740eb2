//! Consolidation: compares a statement with the memories nearest to it, then adds, joins, supersedes or does nothing.
//!
//! Saving, live turns, imports and dreams all come through here.

mod compare;

use jiff::ZonedDateTime;
use rustc_hash::FxHashMap;

use self::compare::traits_of;
use super::rank::Gist;
use super::{Arrival, Candidate, Memories};
use crate::advice;
use crate::error::Result;
use crate::index::encode;
use crate::judge::{KEEP_FROM, encoder_for};
use crate::ledger::{Body, Closure, Edit, Record, Writer};
use crate::llm::Decision;
use crate::secrets;
use crate::types::{Action, MemoryChange, MemoryStatus, Note, Origin, Role, words_hash};

/// Learns within one transaction.
pub(crate) struct Learner<'a> {
    memories: &'a Memories<'a>,
    writer: &'a Writer<'a>,
    now: &'a ZonedDateTime,
    dream: Option<i64>,
    records: Vec<Record>,
    /// The hash of each record's words, and the encoder for its language.
    traits: Vec<(i64, &'static str)>,
    /// By model, then by row.
    vectors: FxHashMap<&'static str, FxHashMap<i64, Vec<f32>>>,
    pub changes: Vec<MemoryChange>,
    /// Stands in for the judge, on the memories that a language model was shown.
    pub decision: Option<&'a Decision>,
}

impl<'a> Learner<'a> {
    pub fn new(memories: &'a Memories<'a>, writer: &'a Writer<'a>, dream: Option<i64>) -> Result<Self> {
        let mut records = writer.records()?;
        records.retain(|record| {
            !record.body.withdrawn && record.origin != Origin::Instructions && record.origin != Origin::Afterstate
        });
        let traits = records.iter().map(traits_of).collect();
        Ok(Self {
            memories,
            writer,
            now: &memories.now,
            dream,
            records,
            traits,
            vectors: FxHashMap::default(),
            changes: Vec::new(),
            decision: None,
        })
    }

    /// Returns the memory that now holds the statement, if any does.
    pub fn learn(&mut self, candidate: &Candidate) -> Result<Option<Record>> {
        let said = self.when_said(candidate);
        let mut body = candidate.body(&said);
        if !self.admits(candidate, &body)? {
            return Ok(None);
        }
        let bearing = self.bearing(candidate, &body, &said)?;
        if let Some(place) = bearing.repeats {
            return self.join(place, candidate).map(Some);
        }
        let lasts = candidate.judged.as_ref().is_none_or(|judged| judged.verdict.lasting >= KEEP_FROM);
        if !lasts
            && candidate.quote.message.is_some()
            && candidate.arrival != Arrival::Asked
            && bearing.replaces.is_empty()
        {
            return Ok(None);
        }
        if let Some(later) = bearing.outdated_by {
            (body.status, body.superseded_by) = (MemoryStatus::Superseded, Some(self.records[later].key.clone()));
        }
        body.at_odds_with = bearing.at_odds_with.iter().map(|&place| self.records[place].key.clone()).collect();
        let reason = match candidate.arrival {
            _ if body.sensitive && !body.by_hand => "a sensitive statement, saved because `sensitive` is on",
            _ if bearing.outdated_by.is_some() => "said before the memory that replaces it",
            _ if !bearing.replaces.is_empty() => "it replaces an earlier memory",
            Arrival::Asked => "saved on request",
            Arrival::Imported => "imported",
            Arrival::Live | Arrival::Dreamed => "a lasting statement",
        };
        let attributed_to = if candidate.note.by_assistant { Role::Assistant } else { Role::User };
        let row = self.writer.add_memory(
            candidate.key.as_deref(),
            (&candidate.origin, attributed_to),
            &body,
            self.edit(reason),
        )?;
        self.writer.add_evidence(row, &candidate.quote, self.dream)?;
        let record = self.writer.record(row)?;
        if let Some(judged) = &candidate.judged {
            self.writer.set_memory_vector(&record, &judged.encoder, &encode(&judged.vector))?;
            if encoder_for(&record.body.text) == judged.encoder {
                Gist::new(&record.body.text, Some(&judged.vector)).keep(self.writer, &record)?;
            }
        }
        self.note(Action::Added, &record, reason, candidate);
        for place in bearing.replaces {
            let (old, reason) = (&self.records[place], format!("replaced by {}", record.key));
            let body =
                Body { status: MemoryStatus::Superseded, superseded_by: Some(record.key.clone()), ..old.body.clone() };
            self.writer.revise(old, &body, self.edit(&reason))?;
            self.records[place] = self.writer.record(old.row)?;
            self.note(Action::Superseded, &self.records[place].clone(), &reason, candidate);
        }
        self.traits.push(traits_of(&record));
        self.records.push(record.clone());
        Ok(Some(record))
    }

    fn admits(&mut self, candidate: &Candidate, body: &Body) -> Result<bool> {
        let (writer, words) = (self.writer, [words_hash(&candidate.text), words_hash(&candidate.quote.text)]);
        let is_withheld = || -> Result<bool> {
            let message = candidate.quote.message.map_or_else(|| writer.last_message().map(|last| last + 1), Ok)?;
            Ok(body.sensitive
                && !body.by_hand
                && writer.is_closed(Closure::Sensitive, message, candidate.quote.time)?)
        };
        let refusal = match candidate.forbidden() {
            Some(why) => why,
            None if candidate.arrival == Arrival::Asked => return writer.relearn(words[0]).map(|()| true),
            None if writer.is_unlearned(words[0])? || writer.is_unlearned(words[1])? => {
                "it was forgotten, and is not learned again"
            }
            None if is_withheld()? => {
                &format!("sensitive topics are not saved unless you ask, or {}", advice::ALLOW_SENSITIVE)
            }
            None => return Ok(true),
        };
        self.changes.push(MemoryChange::refused(refusal));
        Ok(false)
    }

    fn join(&mut self, place: usize, candidate: &Candidate) -> Result<Record> {
        let record = self.records[place].clone();
        let is_known = record.evidence.iter().any(|evidence| match candidate.arrival {
            Arrival::Imported => words_hash(&evidence.quote) == words_hash(&candidate.quote.text),
            _ => evidence.cite.key == candidate.quote.key,
        });
        if !is_known {
            self.writer.add_evidence(record.row, &candidate.quote, self.dream)?;
            self.note(Action::Joined, &record, "it repeats this memory", candidate);
        }
        if candidate.arrival == Arrival::Asked {
            let Note { kind, topic, .. } = candidate.note.clone();
            let (kind, topic) = (kind.unwrap_or(record.body.kind.clone()), topic.unwrap_or(record.body.topic.clone()));
            let body = Body { status: MemoryStatus::Current, by_hand: true, kind, topic, ..record.body.clone() };
            self.writer.revise(&record, &body, self.edit("saved again"))?;
        }
        self.records[place] = self.writer.record(record.row)?;
        Ok(self.records[place].clone())
    }

    fn when_said(&self, candidate: &Candidate) -> ZonedDateTime {
        candidate.quote.time.unwrap_or(self.now.timestamp()).to_zoned_datetime(self.now.time_zone().clone())
    }

    fn edit<'r>(&self, reason: &'r str) -> Edit<'r> {
        Edit { time: self.now.timestamp(), reason, dream: self.dream }
    }

    fn note(&mut self, action: Action, record: &Record, reason: &str, cause: &Candidate) {
        let quote = secrets::masked(&cause.quote.text);
        self.changes.push(MemoryChange { quotes: vec![quote], ..MemoryChange::new(action, record, reason) });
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
