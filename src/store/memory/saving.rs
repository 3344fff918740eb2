//! Memories that are handed over: by `remember`, as custom instructions, or in a file.

use super::learn::{Candidate, Learner, Warrant};
use super::{Lens, MemoryChange, Settings, Store, find};
use crate::chat::{ImportedNote, Memory, MemoryStatus, Note, words_hash};
use crate::dream::blocks::SUBJECTS;
use crate::dream::judge::{self, Input, Judged};
use crate::error::{Error, Result};
use crate::ledger::{Body, Edit, Quote, Reader, Record, Writer};
use crate::memory::{INSTRUCTIONS, checked};
use crate::secrets;

const LONGEST_LABEL: usize = 60;
const MAX_INSTRUCTION_CHARS: usize = 8000;

pub(super) fn check_labels(note: &Note) -> Result<()> {
    if let Some(subject) = note.subject.as_deref().filter(|subject| !SUBJECTS.contains(subject)) {
        return Err(Error::Invalid(format!("{subject:?} is not a subject. Use one of: {}", SUBJECTS.join(", "))));
    }
    let is_label = |label: &&String| {
        !label.trim().is_empty() && label.chars().count() <= LONGEST_LABEL && !label.contains(char::is_control)
    };
    if [&note.kind, &note.topic].into_iter().flatten().all(|label| is_label(&label)) {
        return Ok(());
    }
    Err(Error::Invalid(format!("a kind or a topic is one line of 1 to {LONGEST_LABEL} characters")))
}

fn refuse_if_paused(reader: &Reader<'_>) -> Result<()> {
    match Settings::read(reader)?.memory {
        true => Ok(()),
        false => Err(Error::Invalid("memory is paused, so nothing was saved. Run `ibid memory resume` first".into())),
    }
}

impl Store {
    /// Without a model, a statement is still saved, and compared by its words alone.
    pub(super) fn judged(&self, texts: &[&str]) -> Vec<Option<Judged>> {
        let masked: Vec<String> = texts.iter().map(|text| secrets::masked(text)).collect();
        let inputs: Vec<Input<'_>> = masked.iter().map(|text| Input { sentence: text, message: text }).collect();
        match judge::judge(&inputs, &|name| self.embedder(name)) {
            Ok(judged) => judged.into_iter().map(Some).collect(),
            Err(error) => {
                self.notice(&format!("Saving without a kind or a topic: {error}"));
                texts.iter().map(|_| None).collect()
            }
        }
    }

    pub fn remember(&self, lens: &Lens<'_>, note: Note) -> Result<Memory> {
        let text = checked(note.text.as_deref().unwrap_or_default())?;
        check_labels(&note)?;
        self.ledger.read(refuse_if_paused)?;
        let warrant = if note.by_assistant { Warrant::Live } else { Warrant::Asked };
        let quote = Quote::saved(text, lens.now.timestamp(), lens.project());
        let candidate = Candidate {
            note: note.clone(),
            ..Candidate::saved(text, quote, self.judged(&[text]).remove(0), warrant, "saved")
        };
        let (memory, changes) = self.ledger.write(|writer| {
            let mut learner = Learner::new(self, writer, &lens.now, None)?;
            match learner.learn(&candidate)? {
                Some(record) => Ok((find(writer, lens, &record.key)?.memory, learner.changes)),
                None => Err(Error::Invalid(format!(
                    "not saved: {}",
                    learner.changes.pop().map(|change| change.reason).unwrap_or_default()
                ))),
            }
        })?;
        self.ledger.mend_tombstone_copy()?;
        for MemoryChange { id, text, .. } in changes.iter().filter(|change| change.action == "superseded") {
            self.notice(&format!("It replaces {id}: {text}"));
        }
        Ok(memory)
    }

    /// Sets the custom instructions of the viewpoint, exactly as given. Blank ones erase them.
    pub fn set_instructions(&self, lens: &Lens<'_>, text: &str) -> Result<()> {
        if text.chars().count() > MAX_INSTRUCTION_CHARS {
            return Err(Error::Invalid(format!(
                "instructions hold at most {MAX_INSTRUCTION_CHARS} characters. Shorten them"
            )));
        }
        self.ledger.write(|writer| {
            let is_own = |record: &Record| {
                record.grounds.iter().any(|ground| ground.setting.project.as_deref() == lens.project())
            };
            let old = writer.records()?.into_iter().find(|record| record.origin == INSTRUCTIONS && is_own(record));
            let quote = Quote::saved(text, lens.now.timestamp(), lens.project());
            let (kind, topic, subject) = ("instruction".into(), INSTRUCTIONS.into(), "agent".into());
            let body = Body {
                text: text.to_owned(),
                wording: quote.key,
                kind,
                topic,
                subject,
                by_hand: true,
                ..Body::default()
            };
            let edit = Edit { time: lens.now.timestamp(), reason: "written by the user", dream: None };
            let row = match old {
                _ if text.trim().is_empty() => return writer.erase_memories(old.map(|old| old.row).as_slice(), false),
                Some(old) if old.body.text == text => return Ok(()),
                Some(old) => writer.revise(&old, &body, edit).map(|()| old.row)?,
                None => writer.add_memory(None, (INSTRUCTIONS, "user"), &body, edit)?,
            };
            writer.add_evidence(row, &quote, None)
        })?;
        self.purge_or_say_so()
    }

    /// Stores a file's memories. One that is known by its id gets a new version if its text was edited.
    pub(in crate::store) fn import_notes(
        &self,
        lens: &Lens<'_>,
        notes: &[ImportedNote],
        with_model: bool,
    ) -> Result<Vec<MemoryChange>> {
        if notes.is_empty() || !self.ledger.read(Settings::read)?.memory {
            return Ok(notes.iter().map(|_| MemoryChange::refused("memory is paused")).collect());
        }
        let texts: Vec<&str> = notes.iter().map(|note| note.text.trim()).collect();
        let judged = if with_model { self.judged(&texts) } else { texts.iter().map(|_| None).collect() };
        self.ledger.write(|writer| {
            let known = writer.records()?;
            let mut learner = Learner::new(self, writer, &lens.now, None)?;
            for (note, judged) in notes.iter().zip(judged) {
                let candidate = imported(note, lens, judged);
                let refusal = match checked(&note.text) {
                    Err(error) if note.origin != INSTRUCTIONS => Some(error.to_string()),
                    _ => candidate.forbidden().map(str::to_owned),
                };
                match known.iter().find(|record| Some(&record.key) == note.note_id.as_ref()) {
                    _ if refusal.is_some() => learner.changes.extend(refusal.as_deref().map(MemoryChange::refused)),
                    Some(record) => learner.changes.extend(apply_edit(writer, lens, record, note)?),
                    None => {
                        let Some(record) =
                            learner.learn(&candidate)?.filter(|record| Some(&record.key) == note.note_id.as_ref())
                        else {
                            continue;
                        };
                        let status = note.status.filter(|&status| status != MemoryStatus::Elapsed).unwrap_or_default();
                        let (pin, superseded_by) = (note.pin.unwrap_or_default(), note.superseded_by.clone());
                        let edit = Edit { time: lens.now.timestamp(), reason: "as it was exported", dream: None };
                        writer.revise(&record, &Body { status, pin, superseded_by, ..record.body.clone() }, edit)?;
                    }
                }
            }
            Ok(learner.changes)
        })
    }
}

fn imported(note: &ImportedNote, lens: &Lens<'_>, judged: Option<Judged>) -> Candidate {
    let text = note.text.trim();
    let quote =
        Quote::saved(text, note.said.unwrap_or(lens.now.timestamp()), note.project.as_deref().or(lens.project()));
    let by_assistant = note.attributed_to.as_deref() == Some("assistant");
    let labels = Note {
        text: None,
        kind: note.kind.clone(),
        topic: note.topic.clone(),
        subject: note.subject.clone(),
        by_assistant,
    };
    let labels = if check_labels(&labels).is_ok() { labels } else { Note { by_assistant, ..Note::default() } };
    Candidate {
        note: labels,
        key: note.note_id.clone(),
        ..Candidate::saved(text, quote, judged, Warrant::Imported, &note.origin)
    }
}

/// A text that the memory has had before is an old copy, unless the file was exported from today's version.
fn apply_edit(
    writer: &Writer<'_>,
    lens: &Lens<'_>,
    record: &Record,
    note: &ImportedNote,
) -> Result<Option<MemoryChange>> {
    let text = secrets::masked(note.text.trim());
    let is_old_copy = note.version != Some(record.version)
        && writer.versions(record.row)?.iter().any(|(.., old)| old.text.trim() == text);
    if text == record.body.text.trim() || is_old_copy || writer.is_unlearned(words_hash(&text))? {
        return Ok(None);
    }
    let reason = "edited in a file";
    super::changing::reword(writer, lens, record, &Note::new(text), reason)?;
    Ok(Some(MemoryChange::new("updated", &writer.record(record.row)?, reason)))
}
