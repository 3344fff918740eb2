//! What the user does to a memory. Every change is a version, and only forgetting destroys one.

use super::expiry::with_exact_expiry;
use super::saving::check_labels;
use super::{Arrival, Candidate, Memories};
use crate::advice;
use crate::error::{Error, Result};
use crate::ledger::{Author, Body, Edit, Quote, Record, Writer};
use crate::memory::{checked, period_of};
use crate::text::cues::Words;
use crate::types::{Cite, Memory, MemoryKind, MemoryStatus, MemoryVersion, Note, Origin, Pin, words_hash};

/// New words are their own source, and keep to the scope of what they reword, wherever its chat goes.
pub(super) fn reworded(writer: &Writer<'_>, memories: &Memories<'_>, record: &Record, note: &Note) -> Result<Body> {
    let old = &record.body;
    let pick = |new: &Option<String>, old: &String| new.as_ref().unwrap_or(old).trim().to_owned();
    let (text, kind) = (pick(&note.text, &old.text), note.kind.as_ref().unwrap_or(&old.kind).clone());
    let mut body = Body {
        text,
        kind,
        topic: pick(&note.topic, &old.topic),
        subject: note.parsed_subject().unwrap_or(old.subject),
        author: if note.by_assistant { Author::Assistant } else { Author::User },
        status: if old.status == MemoryStatus::Suggested { MemoryStatus::Current } else { old.status },
        confidence: None,
        metadata: note.metadata.clone().unwrap_or_else(|| old.metadata.clone()),
        expires: note.expiry().unwrap_or(old.expires),
        ..old.clone()
    };
    if body.text != old.text {
        let source = record.evidence.iter().max_by_key(|evidence| {
            (evidence.scope.project.as_deref() == memories.project(), evidence.cite.key == old.wording)
        });
        let home = source.and_then(|evidence| evidence.scope.home(old.subject));
        let chat = source.and_then(|evidence| evidence.chat);
        // Words about the user that were saved in a project are withdrawn if that is closed, and so is their edit.
        let saved_in =
            source.filter(|_| chat.is_none() && home.is_none()).and_then(|saved| saved.scope.project.as_deref());
        let quote = Quote::saved(&body.text, memories.now.timestamp(), home.or(saved_in));
        let quote = Quote { chat, is_personal: saved_in.is_some(), ..quote };
        writer.add_evidence(record.row, &quote, None)?;
        let may_end = old.period.is_some() || body.kind == MemoryKind::Plan || Words::new(&body.text).looks_ahead();
        // A date that was left as it stood still counts from when it was first said.
        let said = record.said().to_zoned_datetime(memories.now.time_zone().clone());
        let as_said = period_of(&body.text, &said).filter(|period| Some(*period) == old.period);
        (body.wording, body.period) = (quote.key, as_said.or(period_of(&body.text, &memories.now)).filter(|_| may_end));
    }
    Ok(body)
}

impl Memories<'_> {
    pub(super) fn change(&self, id: &str, change: impl FnOnce(&Writer<'_>, &Record) -> Result<()>) -> Result<Memory> {
        // Looking first keeps a mistyped home from being created.
        self.ledger.read(|reader| self.find(reader, id))?;
        self.ledger.write(|writer| {
            change(writer, &self.own_part(writer, id)?)?;
            Ok(self.find(writer, id)?.memory)
        })
    }

    /// The memory, parted from whatever of it is closed off from here.
    fn own_part(&self, writer: &Writer<'_>, id: &str) -> Result<Record> {
        let edit = Edit { time: self.now.timestamp(), reason: "its scopes were parted", dream: None };
        writer.set_apart(self.from, self.find(writer, id)?.record.row, edit)?;
        Ok(self.find(writer, id)?.record)
    }

    pub fn edit_memory(&self, id: &str, note: &Note) -> Result<Memory> {
        if note.is_empty() {
            return Err(Error::Invalid(
                "there is nothing to change. Give new words, or a kind, topic, subject, metadata or expiry".into(),
            ));
        }
        check_labels(note)?;
        let note = &with_exact_expiry(note.clone(), &self.now)?;
        let mut is_sensitive = false;
        if let Some(text) = note.text.as_deref().map(checked).transpose()? {
            let quote = Quote::saved(text, self.now.timestamp(), None);
            let candidate = Candidate::saved(
                quote,
                Note::default(),
                self.judged(&[text])?.remove(0),
                Arrival::Asked,
                Origin::Saved,
            );
            is_sensitive = note.by_assistant && candidate.body(&self.now).sensitive;
            // An assistant may not slip in by a correction what it could not save.
            let refusal = self.ledger.read(|reader| {
                Ok(match () {
                    () if is_sensitive && !reader.settings()?.sensitive => {
                        Some("it is sensitive, and `sensitive` is off")
                    }
                    () if note.by_assistant && reader.is_unlearned(words_hash(text))? => Some("it was forgotten"),
                    () => candidate.forbidden(),
                })
            })?;
            if let Some(why) = refusal {
                return Err(Error::Invalid(format!("not changed: {why}")));
            }
        }
        let reason = if note.by_assistant { "edited by the assistant" } else { "edited" };
        let edit = Edit { time: self.now.timestamp(), reason, dream: None };
        self.change(id, |writer, record| {
            let is_the_accounts =
                record.evidence.iter().any(|evidence| evidence.scope.home(record.body.subject).is_none());
            let is_closed_off = writer.closed_projects()?.iter().any(|name| Some(name.as_str()) == self.project());
            if note.by_assistant && is_the_accounts && is_closed_off {
                return Err(Error::Invalid(
                    "not changed: that memory is seen outside this closed project. Save the correction as a new one"
                        .into(),
                ));
            }
            let body = reworded(writer, self, record, note)?;
            writer.revise(record, &Body { sensitive: body.sensitive || is_sensitive, ..body }, edit)
        })
    }

    pub(super) fn mark_memory(&self, id: &str, reason: &str, mark: impl FnOnce(&mut Body)) -> Result<Memory> {
        self.change(id, |writer, record| {
            let mut body = record.body.clone();
            mark(&mut body);
            writer.revise(record, &body, Edit { time: self.now.timestamp(), reason, dream: None })
        })
    }

    /// Brings a suggestion into force, or drops it so that the same words are not suggested again.
    pub fn review(&self, id: &str, accept: bool) -> Result<Memory> {
        let memory = self.ledger.read(|reader| self.find(reader, id))?.memory;
        if memory.status != MemoryStatus::Suggested {
            return Err(Error::Invalid(format!(
                "{id} is {}, not a suggestion. {}",
                memory.status,
                advice::LIST_SUGGESTIONS
            )));
        }
        self.ledger.write(|writer| {
            let record = self.own_part(writer, id)?;
            let old = Body { author: Author::User, ..record.body.clone() };
            let (body, reason) = match accept {
                true => (Body { status: MemoryStatus::Current, confidence: None, ..old }, "accepted"),
                false => (Body { withdrawn: true, ..old }, "dismissed"),
            };
            writer.revise(&record, &body, Edit { time: self.now.timestamp(), reason, dream: None })?;
            if accept { Ok(self.find(writer, id)?.memory) } else { Ok(memory) }
        })
    }

    pub fn unmute(&self, id: &str) -> Result<Memory> {
        self.mark_memory(id, "unmuted", |body| body.status = unmuted(body))
    }

    /// To pin a suggestion is to accept it.
    pub fn pin(&self, id: &str, pin: Pin) -> Result<Memory> {
        self.mark_memory(id, &format!("priority set to {pin}"), |body| {
            body.pin = pin;
            if pin == Pin::Pinned && body.status == MemoryStatus::Suggested {
                (body.status, body.confidence) = (MemoryStatus::Current, None);
            }
        })
    }

    pub fn memory_history(&self, id: &str) -> Result<Vec<MemoryVersion>> {
        let versions = self.ledger.read(|reader| versions_in_sight(reader, &self.find(reader, id)?.record))?;
        let version = |(version, time, reason, body): (_, _, _, Body)| MemoryVersion {
            version,
            time,
            reason,
            text: body.text,
            status: body.status,
        };
        Ok(versions.into_iter().map(version).collect())
    }

    /// Makes an earlier version the latest again, by default the last that differs. The pin and the mute stay.
    pub fn restore_memory(&self, id: &str, version: Option<u32>) -> Result<Memory> {
        self.change(id, |writer, record| {
            let is_muted = record.body.status == MemoryStatus::Muted;
            let marked = |body: Body| {
                let status = if is_muted { MemoryStatus::Muted } else { unmuted(&body) };
                Body { status, pin: record.body.pin, ..body }
            };
            let mut versions = versions_in_sight(writer, record)?.into_iter().map(|old| (old.0, marked(old.3)));
            let found = versions.rfind(|(number, body)| version.map_or(*body != record.body, |asked| asked == *number));
            let (number, body) = found.ok_or_else(|| {
                Error::Invalid(format!("{id} has no such earlier version. {}", advice::LIST_VERSIONS))
            })?;
            let reason = format!("restored from version {number}");
            let body = Body { author: Author::User, withdrawn: false, ..body };
            writer.revise(record, &body, Edit { time: self.now.timestamp(), reason: &reason, dream: None })
        })
    }

    /// Returns the votes that the cited message has now.
    pub fn feedback(&self, cite: Cite, relevant: bool) -> Result<i32> {
        let message = match self.ledger.read(|reader| reader.cited(self.from, cite)) {
            Err(Error::NotFound(_)) if self.source_of_memory(cite)?.is_some() => {
                return Err(Error::Invalid(format!("that cites a saved memory. {}", advice::MARK_MEMORY)));
            }
            other => other?.row,
        };
        self.ledger.write(|writer| writer.vote(message, if relevant { 1 } else { -1 }))
    }
}

fn unmuted(body: &Body) -> MemoryStatus {
    match body.status {
        MemoryStatus::Muted if body.superseded_by.is_some() => MemoryStatus::Superseded,
        MemoryStatus::Muted if body.confidence.is_some() => MemoryStatus::Suggested,
        MemoryStatus::Muted => MemoryStatus::Current,
        other => other,
    }
}

/// A version that was worded in a chat which is now out of sight stays out of sight with it.
fn versions_in_sight(
    reader: &crate::ledger::Reader<'_>,
    record: &Record,
) -> Result<Vec<(u32, jiff::Timestamp, String, Body)>> {
    let mut versions = reader.versions(record.row)?;
    versions.retain(|(.., body)| record.bears_out(body));
    Ok(versions)
}
