//! Memories that are handed over: by `remember`, or as custom instructions.

use super::expiry::with_exact_expiry;
use super::{Arrival, Candidate, Learner, Memories};
use crate::error::{Error, Result};
use crate::judge::{self, Verdict};
use crate::ledger::{Author, Body, Edit, Quote, Reader, Record, Writer};
use crate::secrets;
use crate::types::{
    Action, MAX_MEMORY_CHARS, Memory, MemoryChange, MemoryKind, MemoryStatus, Note, Origin, Replaced, Role, Subject,
};

const LONGEST_LABEL: usize = 60;
const MAX_INSTRUCTION_CHARS: usize = 8000;

pub(super) fn is_label(label: &str) -> bool {
    !label.trim().is_empty() && label.chars().count() <= LONGEST_LABEL && !label.contains(char::is_control)
}

pub(super) fn check_labels(note: &Note) -> Result<()> {
    note.subject.as_deref().map(str::parse::<Subject>).transpose()?;
    if note.kind.iter().map(MemoryKind::as_str).chain(note.topic.as_deref()).all(is_label) {
        return Ok(());
    }
    Err(Error::Invalid(format!("a kind or a topic is one line of 1 to {LONGEST_LABEL} characters")))
}

fn refuse_if_paused(reader: &Reader<'_>) -> Result<()> {
    let settings = reader.settings()?;
    let (why, next) = settings.why_no_memory("memory is paused");
    if settings.memory { Ok(()) } else { Err(Error::Invalid(format!("{why}, so nothing was saved. {next}"))) }
}

impl Memories<'_> {
    /// Without its model, a statement is still saved, and compared by its words alone.
    pub(super) fn judged(&self, texts: &[&str]) -> Result<Vec<Option<Verdict>>> {
        let masked: Vec<String> = texts.iter().map(|text| secrets::masked(text)).collect();
        let judged = judge::judge_whole(self.judge, &masked.iter().map(String::as_str).collect::<Vec<_>>())?;
        if let Some(why) = judged.iter().find_map(|verdict| verdict.as_ref().err()) {
            self.models.notice(&format!("Saving without a kind or a topic: {why}"));
        }
        Ok(judged.into_iter().map(Result::ok).collect())
    }

    /// `is_at_work` says that the viewpoint is that of a working folder, and so was not chosen for this note.
    pub fn remember(&self, note: Note, is_at_work: bool) -> Result<Memory> {
        let note = with_exact_expiry(note, &self.now)?;
        let text = checked(note.text.as_deref().unwrap_or_default())?;
        check_labels(&note)?;
        self.ledger.read(refuse_if_paused)?;
        let arrival = if note.by_assistant { Arrival::Noted } else { Arrival::Asked };
        let (quote, verdict) =
            (Quote::saved(text, self.now.timestamp(), self.project()), self.judged(&[text])?.remove(0));
        let mut learner = Learner::new(self);
        let mut candidate = Candidate::saved(quote, note, verdict, arrival, Origin::Saved);
        candidate.is_at_work = is_at_work;
        if is_at_work && candidate.is_personal() {
            let closed = self.ledger.read(|reader| reader.closed_projects())?;
            candidate.quote.is_personal = true;
            candidate.scope.stays = closed.iter().any(|name| Some(name.as_str()) == self.project());
        }
        let Some(id) = learner.learn(&[candidate])?.remove(0) else {
            let why = learner.changes.pop().map(|change| change.reason).unwrap_or_default();
            return Err(Error::Invalid(format!("not saved: {why}")));
        };
        learner.changes.retain(|change| change.action == Action::Superseded);
        let replaced = self
            .retold(learner.changes)?
            .into_iter()
            .map(|MemoryChange { id, text, .. }| Replaced { id, text })
            .collect();
        let memory = Memory { replaced, ..self.ledger.read(|reader| self.find(reader, &id))?.memory };
        // The assistant is not told what the user has muted.
        match memory.status {
            MemoryStatus::Muted if arrival == Arrival::Noted => {
                Err(Error::Invalid("not saved: the user has muted that. Leave it be".into()))
            }
            _ => Ok(memory),
        }
    }

    /// Sets the custom instructions of the viewpoint, exactly as given. Blank ones erase them.
    pub fn set_instructions(&self, text: &str) -> Result<()> {
        check_instructions(text)?;
        self.ledger.write(|writer| {
            let edit = Edit { time: self.now.timestamp(), reason: "written by the user", dream: None };
            match instructions_of(writer, self.project())? {
                old if text.trim().is_empty() => writer.erase_memories(old.map(|old| old.row).as_slice(), false),
                Some(old) if old.body.text == text => Ok(()),
                old => write_instructions(writer, old.as_ref(), None, self.project(), text, edit).map(drop),
            }
        })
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
    let is_own = |record: &Record| record.evidence.iter().any(|evidence| evidence.scope.project.as_deref() == project);
    Ok(reader.records()?.into_iter().find(|record| record.origin == Origin::Instructions && is_own(record)))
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
    let (kind, topic, subject) = (MemoryKind::Instruction, Origin::Instructions.into(), Subject::Agent);
    let body = Body {
        text: text.to_owned(),
        wording: quote.key,
        kind,
        topic,
        subject,
        author: Author::User,
        ..Body::default()
    };
    let row = match old {
        Some(old) => writer.revise(old, &body, edit).map(|()| old.row)?,
        None => writer.add_memory(id, (&Origin::Instructions, Role::User), &body, edit)?,
    };
    writer.add_evidence(row, &quote, None).map(|()| row)
}

/// The text of a memory, trimmed, or the reason that it cannot be one.
pub(super) fn checked(text: &str) -> Result<&str> {
    match text.trim() {
        "" => Err(Error::Invalid("a memory cannot be empty. Give one statement, such as \"I am vegetarian\"".into())),
        text if text.chars().count() > MAX_MEMORY_CHARS => Err(Error::Invalid(format!(
            "a memory holds at most {MAX_MEMORY_CHARS} characters. Save it as several statements"
        ))),
        text => Ok(text),
    }
}
