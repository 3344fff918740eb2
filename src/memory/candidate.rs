//! A statement that is offered as a memory, and the memory that it would make.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::{Timestamp, ZonedDateTime};

use crate::judge::{Judged, Sensitivity};
use crate::ledger::{Body, EvidenceScope, Quote, Stored};
use crate::memory::{period_of, with_date};
use crate::secrets;
use crate::text::cues::Spaced;
use crate::types::{MemoryKind, Note, Origin, Subject};

/// On whose word a statement is offered, which decides what it may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    /// The user asked for it. It may be sensitive, and brings back what was muted or forgotten.
    Asked,
    /// The user has just said it, or the assistant saves it. It may correct what the user wrote.
    Live,
    /// A dream found it. It overrides nothing that the user wrote.
    Dreamed,
    /// A file of memories holds it. It replaces nothing.
    Imported,
}

pub(crate) struct Candidate {
    pub text: String,
    pub note: Note,
    pub quote: Quote,
    pub scope: EvidenceScope,
    /// The row of the chat that it was said in.
    pub chat: Option<i64>,
    /// `None` where no model could be had.
    pub judged: Option<Judged>,
    pub arrival: Arrival,
    pub origin: Origin,
    /// The id that it had in another store.
    pub key: Option<String>,
    /// See [`Body::block`].
    pub block: Option<(String, usize)>,
    pub fields: BTreeMap<String, serde_json::Value>,
}

impl Candidate {
    /// Words that are their own source.
    pub fn saved(text: &str, quote: Quote, judged: Option<Judged>, arrival: Arrival, origin: Origin) -> Self {
        let scope = EvidenceScope { project: quote.project.clone(), stays: true, is_barred: false };
        let text = text.to_owned();
        Self {
            text,
            note: Note::default(),
            quote,
            scope,
            chat: None,
            judged,
            arrival,
            origin,
            key: None,
            block: None,
            fields: BTreeMap::new(),
        }
    }

    /// A part of a stored message.
    pub fn said(
        stored: &Stored,
        bytes: Range<usize>,
        scope: EvidenceScope,
        judged: Option<Judged>,
        arrival: Arrival,
    ) -> Self {
        let (quote, origin) =
            (Quote::of(stored, bytes), if arrival == Arrival::Dreamed { Origin::Dream } else { Origin::Chat });
        Self {
            scope,
            chat: Some(stored.chat),
            ..Self::saved(quote.text.clone().trim(), quote, judged, arrival, origin)
        }
    }

    /// Why it may never be a memory, if so.
    pub fn forbidden(&self) -> Option<&'static str> {
        let is_id = |secret: secrets::Secret| secret.kind.ends_with("number") || secret.kind == "IBAN";
        let judged = self.judged.as_ref().is_some_and(|judged| judged.verdict.sensitivity == Sensitivity::Forbidden);
        (judged || secrets::find(&self.text).into_iter().any(is_id)).then_some(
            "government ids, account numbers, criminal record and immigration status are never saved as memories",
        )
    }

    pub fn body(&self, said: &ZonedDateTime) -> Body {
        let verdict = self.judged.as_ref().map(|judged| &judged.verdict);
        let cues = Spaced::new(&self.text);
        let judged_kind = verdict.map(|verdict| verdict.kind.clone()).unwrap_or_default();
        let lasts = self.note.kind.as_ref().is_some_and(|kind| !matches!(kind, MemoryKind::Plan | MemoryKind::Fact))
            || cues.recurs();
        let is_plan = *self.note.kind.as_ref().unwrap_or(&judged_kind) == MemoryKind::Plan || cues.looks_ahead();
        let is_passing = verdict.is_some_and(|verdict| verdict.passing) && !cues.begins_something();
        // "Today is my first day at the firm" tells of a new state, which outlasts the day.
        let is_news = cues.begins_something() || verdict.is_some_and(|verdict| verdict.ends_something);
        let is_outlasted =
            |&(start, _): &(Timestamp, Timestamp)| is_news && start <= said.timestamp() && !cues.looks_ahead();
        let period =
            period_of(&self.text, said).filter(|period| !lasts && (is_plan || is_passing) && !is_outlasted(period));
        let kind = if period.is_some() && is_plan { MemoryKind::Plan } else { judged_kind };
        let is_of_project = self.scope.project.is_some() && verdict.is_some_and(|verdict| verdict.about_project);
        Body {
            text: if self.arrival == Arrival::Dreamed && self.quote.time.is_some() {
                with_date(&self.text, period, said)
            } else {
                self.text.clone()
            },
            block: self.block.clone(),
            fields: self.fields.clone(),
            wording: self.quote.key,
            kind: self.note.kind.clone().unwrap_or(kind),
            topic: self
                .note
                .topic
                .clone()
                .or(verdict.map(|verdict| verdict.topic.clone()))
                .unwrap_or_else(|| "general".into()),
            subject: self.note.parsed_subject().unwrap_or(if is_of_project { Subject::Project } else { Subject::User }),
            period,
            sensitive: verdict.is_some_and(|verdict| verdict.sensitivity == Sensitivity::Sensitive),
            by_hand: matches!(self.arrival, Arrival::Asked | Arrival::Imported),
            ..Body::default()
        }
    }
}
