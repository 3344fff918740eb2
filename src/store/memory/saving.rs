//! Memories that are handed over: by `remember`, or as custom instructions.

use super::{Candidate, Learner, Warrant};
use super::{Lens, MemoryChange, Settings, Store, find};
use crate::chat::{Memory, Note};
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
        check_instructions(text)?;
        self.ledger.write(|writer| {
            let edit = Edit { time: lens.now.timestamp(), reason: "written by the user", dream: None };
            match instructions_of(writer, lens.project())? {
                old if text.trim().is_empty() => writer.erase_memories(old.map(|old| old.row).as_slice(), false),
                Some(old) if old.body.text == text => Ok(()),
                old => write_instructions(writer, old.as_ref(), None, lens.project(), text, edit).map(drop),
            }
        })?;
        self.purge_or_say_so()
    }
}

pub(super) fn check_instructions(text: &str) -> Result<()> {
    match text.chars().count() {
        ..=MAX_INSTRUCTION_CHARS => Ok(()),
        _ => Err(Error::Invalid(format!("instructions hold at most {MAX_INSTRUCTION_CHARS} characters. Shorten them"))),
    }
}

/// The custom instructions of a project, or of the account.
pub(super) fn instructions_of(reader: &Reader<'_>, project: Option<&str>) -> Result<Option<Record>> {
    let is_own = |record: &Record| record.grounds.iter().any(|ground| ground.setting.project.as_deref() == project);
    Ok(reader.records()?.into_iter().find(|record| record.origin == INSTRUCTIONS && is_own(record)))
}

/// Revises `old`, or else adds instructions, under `id` if there is one. Returns their row.
pub(super) fn write_instructions(
    writer: &Writer<'_>,
    old: Option<&Record>,
    id: Option<&str>,
    project: Option<&str>,
    text: &str,
    edit: Edit<'_>,
) -> Result<i64> {
    let quote = Quote::saved(text, edit.time, project);
    let (kind, topic, subject) = ("instruction".into(), INSTRUCTIONS.into(), "agent".into());
    let body =
        Body { text: text.to_owned(), wording: quote.key, kind, topic, subject, by_hand: true, ..Body::default() };
    let row = match old {
        Some(old) => writer.revise(old, &body, edit).map(|()| old.row)?,
        None => writer.add_memory(id, (INSTRUCTIONS, "user"), &body, edit)?,
    };
    writer.add_evidence(row, &quote, None).map(|()| row)
}
