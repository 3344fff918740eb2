//! A memory as callers see it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::{Action, Cite, MemoryKind, MemoryStatus, Metadata, Origin, Pin, Role, Subject};

pub(crate) const MAX_MEMORY_CHARS: usize = 2000;
/// As an expiry, it takes away the one that a memory has.
pub(crate) const NEVER: &str = "never";

/// One statement that ibid keeps, as it reads at one moment and from one viewpoint.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Memory {
    /// Stays the same through edits, and through an export into another store.
    pub id: String,
    /// The statement. Once a plan has elapsed, it reads as a past plan.
    pub text: String,
    /// The statement as it is stored, whatever the date.
    pub statement: String,
    /// What sort of statement it is.
    pub kind: MemoryKind,
    /// What it deals with, such as `work` or `people`.
    pub topic: String,
    /// What it is about.
    pub subject: Subject,
    /// Whether it still holds.
    pub status: MemoryStatus,
    /// Who said it.
    pub attributed_to: Role,
    /// How it came.
    pub origin: Origin,
    /// The project that it stays with. `None` for the account.
    pub project: Option<String>,
    /// When it was last said.
    #[cfg_attr(feature = "schema", schemars(with = "crate::types::Time"))]
    pub said: Timestamp,
    /// When it last changed.
    #[cfg_attr(feature = "schema", schemars(with = "crate::types::Time"))]
    pub updated: Timestamp,
    /// When a plan or a passing state is over.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::types::Time>"))]
    pub until: Option<Timestamp>,
    /// When it goes out of force, if it was given an expiry.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::types::Time>"))]
    pub expires: Option<Timestamp>,
    /// That time has come. It is `elapsed`, and unlike a past plan is never handed to an assistant.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub expired: bool,
    /// The id of the memory that replaced it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<String>,
    /// In the answer to [`Ibid::remember`](crate::Ibid::remember), the memories that it has superseded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replaced: Vec<Replaced>,
    /// From 1.
    pub version: u32,
    /// Higher for what is recent, or comes up often.
    pub priority: f32,
    /// The user's say on its priority.
    pub pin: Pin,
    /// It is left out of the summary, and still found by search and recall.
    pub background: bool,
    /// It is about health, ethnicity, religion, politics or sexuality.
    pub sensitive: bool,
    /// The block that a dream put it in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<String>,
    /// The block's typed fields, as far as an LLM filled them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, serde_json::Value>,
    /// The caller's own labels: those that it was given, or else those of the latest message that it rests on.
    #[serde(skip_serializing_if = "Metadata::is_empty")]
    pub metadata: Metadata,
    /// What it rests on, oldest first.
    pub evidence: Vec<Evidence>,
}

/// A memory that a saved one has superseded.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Replaced {
    /// Its id.
    pub id: String,
    /// Its statement.
    pub text: String,
}

/// An exact quote that a memory rests on.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Evidence {
    /// Opens the quote.
    pub cite: Cite,
    /// The chat, or `memory` for words that were saved or imported.
    pub chat_id: String,
    /// The message, or the memory's own id.
    pub message_id: String,
    /// The words.
    pub quote: String,
    /// When they were said.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::types::Time>"))]
    pub time: Option<Timestamp>,
}

/// One state that a memory has been in.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MemoryVersion {
    /// From 1.
    pub version: u32,
    /// When it was made.
    #[cfg_attr(feature = "schema", schemars(with = "crate::types::Time"))]
    pub time: Timestamp,
    /// Why.
    pub reason: String,
    /// The statement then.
    pub text: String,
    /// The status then.
    pub status: MemoryStatus,
}

/// One thing that happened to a memory.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MemoryChange {
    /// What happened.
    pub action: Action,
    /// The memory. Empty if nothing was saved, or if what is muted is no memory.
    pub id: String,
    /// Its statement.
    pub text: String,
    /// Why, or what to do next.
    pub reason: String,
    /// The words that caused the change.
    pub quotes: Vec<String>,
}

/// Something to remember, or the changes to make to a memory. What is not set is worked out, or stays.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Note {
    pub(crate) text: Option<String>,
    pub(crate) kind: Option<MemoryKind>,
    pub(crate) topic: Option<String>,
    pub(crate) subject: Option<String>,
    pub(crate) metadata: Option<Metadata>,
    /// In words, until a clock is at hand.
    pub(crate) expires: Option<String>,
    pub(crate) by_assistant: bool,
}

impl Note {
    /// One statement.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// See [`Memory::kind`].
    pub fn kind(mut self, kind: impl Into<String>) -> Self {
        self.kind = Some(kind.into().trim().into());
        self
    }

    /// See [`Memory::topic`].
    pub fn topic(mut self, topic: impl Into<String>) -> Self {
        self.topic = Some(topic.into());
        self
    }

    /// See [`Memory::subject`].
    pub fn subject(mut self, subject: impl Into<String>) -> Self {
        self.subject = Some(subject.into());
        self
    }

    /// See [`Memory::metadata`]. It replaces what the memory has.
    pub fn metadata(mut self, metadata: Metadata) -> Self {
        self.metadata = Some(metadata);
        self
    }

    /// See [`Memory::expires`]. `None` takes an expiry away.
    pub fn expires(mut self, time: impl Into<Option<Timestamp>>) -> Self {
        self.expires = Some(time.into().map_or(NEVER.to_owned(), |time| time.to_string()));
        self
    }

    /// The assistant saves it, so it does not count as the user's wish: the sensitive switch and muting apply.
    pub fn by_assistant(mut self) -> Self {
        self.by_assistant = true;
        self
    }

    /// The subject, unless it is misspelled.
    pub(crate) fn parsed_subject(&self) -> Option<Subject> {
        self.subject.as_deref()?.parse().ok()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.kind.is_none()
            && self.metadata.is_none()
            && [&self.text, &self.topic, &self.subject, &self.expires].iter().all(|field| field.is_none())
    }
}

impl From<&str> for Note {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Note {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

/// A memory as a file gives it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct ImportedNote {
    pub note_id: Option<String>,
    /// The version that was exported, which tells an edit from an old copy.
    pub version: Option<u32>,
    pub text: String,
    pub kind: Option<MemoryKind>,
    pub topic: Option<String>,
    pub subject: Option<Subject>,
    /// Such as `claude-code`, or the memory's own origin in an export.
    pub origin: Origin,
    pub by_assistant: bool,
    pub project: Option<String>,
    /// As in a chat's head.
    pub repository: Option<super::Repository>,
    pub said: Option<Timestamp>,
    pub status: Option<MemoryStatus>,
    pub pin: Option<Pin>,
    pub superseded_by: Option<String>,
    pub period: Option<(Timestamp, Timestamp)>,
    pub expires: Option<Timestamp>,
    pub metadata: Metadata,
}
