//! A statement that is offered as a memory, and the memory that it would make.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::{is_users_own, period_of, with_date};
use crate::error::{Error, Result};
use crate::judge::{self, Belief, Sensitivity, Verdict};
use crate::ledger::{Author, Body, EvidenceScope, Proposal, Quote, Reader, Stored, Viewpoint};
use crate::secrets;
use crate::text::cues::Words;
use crate::types::{Block, MemoryKind, Note, Origin, Subject, is_with_agent};

/// How a statement came, which decides what it may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    /// The user asked for it. It may be sensitive, and brings back what was muted or forgotten.
    Asked,
    /// The user has just said it. It may correct what they saved.
    Live,
    /// The assistant saves it. It overrides nothing that the user saved.
    Noted,
    /// A dream found it. Likewise.
    Dreamed,
    /// A file of memories holds it. It replaces nothing.
    Imported,
}

/// What was made of a quote. A dream stores it as JSON until it is consolidated.
#[derive(Serialize, Deserialize)]
pub(crate) struct Details {
    text: String,
    verdict: Verdict,
    subject: Option<Subject>,
    block: (String, usize),
    pub fields: BTreeMap<String, serde_json::Value>,
}

impl Details {
    pub fn new(text: String, mut verdict: Verdict, block: &Block) -> Self {
        if !block.takes_the_rest {
            verdict.topic.clone_from(&block.name);
        }
        Self {
            text,
            verdict,
            subject: block.fixed_subject(),
            block: (block.name.clone(), block.limit),
            fields: BTreeMap::new(),
        }
    }

    pub fn proposal(&self, turn: &Stored, bytes: Range<usize>) -> Result<Proposal> {
        let details = serde_json::to_string(self).map_err(|error| Error::Storage(error.to_string()))?;
        Ok(Proposal { row: 0, message: turn.row, bytes, details })
    }
}

pub(crate) struct Candidate {
    pub text: String,
    pub note: Note,
    pub quote: Quote,
    pub scope: EvidenceScope,
    /// The row of the chat that it was said in.
    pub chat: Option<i64>,
    /// `None` where no model could be had.
    pub verdict: Option<Verdict>,
    pub arrival: Arrival,
    pub origin: Origin,
    /// It was said to a coding agent, or saved by one.
    pub is_at_work: bool,
    /// See [`Body::block`].
    block: Option<(String, usize)>,
    fields: BTreeMap<String, serde_json::Value>,
}

impl Candidate {
    /// Words that are their own source.
    pub fn saved(quote: Quote, note: Note, verdict: Option<Verdict>, arrival: Arrival, origin: Origin) -> Self {
        let scope = EvidenceScope { project: quote.project.clone(), stays: true, is_barred: false };
        let text = quote.text.trim().to_owned();
        Self {
            text,
            note,
            quote,
            scope,
            chat: None,
            verdict,
            arrival,
            origin,
            is_at_work: false,
            block: None,
            fields: BTreeMap::new(),
        }
    }

    /// A part of a stored message.
    pub fn said(
        stored: &Stored,
        bytes: Range<usize>,
        scope: EvidenceScope,
        verdict: Option<Verdict>,
        arrival: Arrival,
    ) -> Self {
        let origin = if arrival == Arrival::Dreamed { Origin::Dream } else { Origin::Chat };
        Self {
            scope,
            chat: Some(stored.chat),
            is_at_work: is_with_agent(&stored.message),
            ..Self::saved(Quote::of(stored, bytes), Note::default(), verdict, arrival, origin)
        }
    }

    /// `None` if its message has since been edited or forgotten.
    pub fn proposed(reader: &Reader<'_>, proposal: &Proposal, arrival: Arrival) -> Result<Option<Self>> {
        let stored = reader.message(&Viewpoint::Owner, proposal.message)?.filter(is_users_own);
        let (Some(stored), Ok(details)) = (stored, serde_json::from_str(&proposal.details)) else { return Ok(None) };
        let Details { text, verdict, subject, block, fields } = details;
        let said =
            Self::said(&stored, proposal.bytes.clone(), reader.scope_of_chat(stored.chat)?, Some(verdict), arrival);
        let note = Note { subject: subject.map(String::from), ..Note::default() };
        Ok(Some(Self { text, note, block: Some(block), fields, ..said }))
    }

    /// What was handed over needs no judge to believe it.
    pub fn belief(&self) -> Belief {
        let overheard = self.verdict.as_ref().filter(|_| matches!(self.arrival, Arrival::Live | Arrival::Dreamed));
        overheard.map_or(Belief::Sure, |verdict| verdict.belief)
    }

    /// The words to compare with an older memory. The quote may have an "also" or an "actually" that the text lost.
    pub fn news(&self) -> &str {
        if self.quote.text.contains(&self.text) { &self.quote.text } else { &self.text }
    }

    pub fn subject(&self) -> Subject {
        let is_of_work = match self.is_at_work {
            true => !self.is_personal(),
            false => self.verdict.as_ref().is_some_and(|verdict| verdict.about_project),
        };
        let is_of_project = self.scope.project.is_some() && is_of_work;
        self.note.parsed_subject().unwrap_or(if is_of_project { Subject::Project } else { Subject::User })
    }

    /// Whether it holds of the user wherever they work.
    pub fn is_personal(&self) -> bool {
        self.verdict
            .as_ref()
            .is_some_and(|verdict| judge::is_personal(&self.text, &verdict.kind, &verdict.topic, verdict.about_project))
    }

    /// The project that its memory would stay with.
    pub fn home(&self) -> Option<&str> {
        self.scope.home(self.subject())
    }

    /// Why it may never be a memory, if so.
    pub fn forbidden(&self) -> Option<&'static str> {
        let is_id = |secret: secrets::Secret| secret.kind.ends_with("number") || secret.kind == "IBAN";
        let judged = self.verdict.as_ref().is_some_and(|verdict| verdict.sensitivity == Sensitivity::Forbidden);
        (judged || secrets::find(&self.text).into_iter().any(is_id)).then_some(
            "government ids, account numbers, criminal record and immigration status are never saved as memories",
        )
    }

    pub fn body(&self, said: &ZonedDateTime) -> Body {
        let verdict = self.verdict.as_ref();
        let cues = Words::new(&self.text);
        let judged_kind = verdict.map(|verdict| verdict.kind.clone()).unwrap_or_default();
        let lasts = self.note.kind.as_ref().is_some_and(|kind| !matches!(kind, MemoryKind::Plan | MemoryKind::Fact))
            || cues.recurs();
        let named = period_of(&self.text, said);
        // Whatever lies wholly ahead has yet to happen, unless it begins a state that goes on.
        let is_ahead = named.is_some_and(|(start, _)| start > said.timestamp()) && !cues.begins_something();
        let is_plan = match self.note.kind.as_ref().unwrap_or(&judged_kind) {
            MemoryKind::Plan => true,
            MemoryKind::Fact if is_ahead => true,
            _ => cues.looks_ahead(),
        };
        let is_passing = verdict.is_some_and(|verdict| verdict.passing) && !cues.begins_something();
        // "Today is my first day at the firm" tells of a new state, which outlasts the day.
        let is_news = cues.begins_something() || verdict.is_some_and(|verdict| verdict.ends_something);
        let is_outlasted =
            |&(start, _): &(Timestamp, Timestamp)| is_news && start <= said.timestamp() && !cues.looks_ahead();
        let period = named.filter(|period| !lasts && (is_plan || is_passing) && !is_outlasted(period));
        let kind = if period.is_some() && is_plan { MemoryKind::Plan } else { judged_kind };
        Body {
            text: if self.arrival == Arrival::Dreamed && self.quote.time.is_some() {
                with_date(&self.text, period, said)
            } else {
                self.text.clone()
            },
            block: self.block.clone(),
            fields: self.fields.clone(),
            metadata: self.note.metadata.clone().unwrap_or_default(),
            expires: self.note.expiry().flatten(),
            wording: self.quote.key,
            kind: self.note.kind.clone().unwrap_or(kind),
            topic: self
                .note
                .topic
                .clone()
                .or(verdict.map(|verdict| verdict.topic.clone()))
                .unwrap_or_else(|| "general".into()),
            subject: self.subject(),
            period,
            sensitive: verdict.is_some_and(|verdict| verdict.sensitivity == Sensitivity::Sensitive),
            author: match self.arrival {
                Arrival::Asked | Arrival::Imported => Author::User,
                Arrival::Noted => Author::Assistant,
                Arrival::Live | Arrival::Dreamed => Author::Learned,
            },
            ..Body::default()
        }
    }
}
