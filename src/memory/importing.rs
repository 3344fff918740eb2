//! Stores the memories that files hold. One that is known by its id gets a new version if it was edited.

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::changing::reworded;
use super::saving::{check_instructions, instructions_of, is_label, write_instructions};
use super::{Arrival, Candidate, Learner, Memories, checked};
use crate::advice;
use crate::error::Result;
use crate::judge::Language;
use crate::ledger::{Body, Edit, Quote, Reader, Record, Writer};
use crate::types::{
    Action, ImportedNote, MAX_MEMORY_CHARS, MemoryChange, MemoryKind, MemoryStatus, Note, Origin, Pin, Role,
    derived_id, words_hash,
};
use crate::{embed, secrets};

const EDITED: &str = "edited in a file";

impl Memories<'_> {
    /// Returns how many memories were read, and what became of those that were not already known.
    pub(crate) fn import_notes(
        &self,
        notes: Vec<ImportedNote>,
        may_download: bool,
    ) -> Result<(u64, Vec<MemoryChange>)> {
        let notes = prepared(notes, self);
        let count = notes.len() as u64;
        if notes.is_empty() {
            return Ok((0, Vec::new()));
        }
        let settings = self.ledger.read(|reader| reader.settings())?;
        if !settings.memory {
            let (why, next) = settings.why_no_memory("memory is paused");
            let paused = &format!("{why}. {next}, and then import again");
            return Ok((count, notes.iter().map(|_| MemoryChange::refused(paused)).collect()));
        }
        let texts: Vec<&str> = notes.iter().map(|note| note.text.trim()).collect();
        let with_model = may_download || texts.iter().all(|text| embed::is_cached(Language::of(text).model()));
        let judged = if with_model { self.judged(&texts)? } else { texts.iter().map(|_| None).collect() };
        let candidates = notes.iter().zip(judged).map(|(note, judged)| {
            let (text, said) = (note.text.trim(), note.said.unwrap_or(self.now.timestamp()));
            let quote = Quote::saved(text, said, note.project.as_deref());
            (note, Candidate::saved(quote, labels(note), judged, Arrival::Imported, note.origin.clone()))
        });
        let (mut changes, nameless) = self.ledger.write(|writer| {
            let importer = Importer::new(writer, self)?;
            let (mut changes, mut nameless) = (Vec::new(), Vec::new());
            for (note, candidate) in candidates {
                if note.origin == Origin::Instructions {
                    changes.extend(importer.instructions(note)?);
                } else if let Some(why) = importer.refusal(&candidate)? {
                    changes.push(MemoryChange::refused(&why));
                } else if let Some(id) = &note.note_id {
                    changes.extend(importer.named(id, note, &candidate)?);
                } else if !importer.has_words(note) {
                    nameless.push(candidate);
                }
            }
            Ok((changes, nameless))
        })?;
        let mut learner = Learner::new(self);
        learner.learn(&nameless)?;
        changes.append(&mut learner.changes);
        self.ledger.mend_tombstone_copy()?;
        Ok((count, changes))
    }

    /// Whether the store has, or has erased, all that these notes of an export say.
    pub(super) fn has_imported(&self, notes: Vec<ImportedNote>) -> Result<bool> {
        self.ledger.read(|reader| {
            let records = reader.records()?;
            let by_id: FxHashMap<&str, &Record> = records.iter().map(|record| (record.key.as_str(), record)).collect();
            let quotes = records.iter().flat_map(|record| &record.evidence).map(|evidence| words_hash(&evidence.quote));
            let words: FxHashSet<i64> = quotes.chain(reader.unlearned()?).collect();
            for note in prepared(notes, self) {
                let (id, text) = (note.note_id.as_deref().unwrap_or_default(), secrets::masked(&note.text));
                let is_held = match by_id.get(id) {
                    Some(old) if old.origin == Origin::Instructions => {
                        states_since(reader, old, &note)?.iter().any(|state| state.text == text)
                    }
                    Some(old) => Edits::between(reader, old, &note)?.is_none(),
                    None => text.trim().is_empty() || words.contains(&words_hash(&text)) || reader.was_erased(id)?,
                };
                if !is_held {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }
}

/// Gives each note its place, cuts another assistant's long ones, and leaves no id to two of them.
fn prepared(notes: Vec<ImportedNote>, memories: &Memories<'_>) -> Vec<ImportedNote> {
    let (mut ready, mut ids) = (Vec::new(), FxHashSet::default());
    for mut note in notes {
        note.project = note.project.filter(|name| !name.is_empty()).or(memories.project().map(str::to_owned));
        if note.version.is_some() || note.origin == Origin::Instructions {
            ready.push(note);
            continue;
        }
        let text = std::mem::take(&mut note.text);
        for (number, part) in parts(&text).enumerate() {
            let id = note.note_id.as_deref().map(|id| match (number, note.project.as_deref()) {
                (0, None) => id.to_owned(),
                (_, project) => {
                    format!("c{}", &derived_id(&[id, &number.to_string(), project.unwrap_or_default()])[..8])
                }
            });
            ready.push(ImportedNote { text: part.to_owned(), note_id: id, ..note.clone() });
        }
    }
    // A bullet that was copied to make a new one still has the comment of the old.
    for note in &mut ready {
        note.note_id.take_if(|id| !ids.insert(id.clone()));
    }
    ready
}

/// Pieces that each fit in a memory, cut at the largest break that there is.
fn parts(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim();
        let end = text.char_indices().nth(MAX_MEMORY_CHARS).map_or(text.len(), |(limit, _)| {
            let after = |gap: &&str| text[..limit].rfind(*gap).map(|at| at + gap.len()).filter(|&at| at > limit / 4);
            ["\n\n", "\n", ". ", "。", " "].iter().find_map(after).unwrap_or(limit)
        });
        let part;
        (part, text) = text.split_at(end);
        (!part.is_empty()).then(|| part.trim_end())
    })
}

/// The note's labels, without any that is not valid.
fn labels(note: &ImportedNote) -> Note {
    Note {
        text: None,
        kind: note.kind.clone().filter(|kind| is_label(kind.as_str())),
        topic: note.topic.clone().filter(|topic| is_label(topic)),
        subject: note.subject.map(String::from),
        metadata: Some(note.metadata.clone()).filter(|metadata| !metadata.is_empty()),
        expires: note.expires.map(|time| time.to_string()),
        by_assistant: note.by_assistant,
    }
}

/// The states that the memory has had since the file was written. What matches one is an old copy, not an edit.
fn states_since(reader: &Reader<'_>, record: &Record, note: &ImportedNote) -> Result<Vec<Body>> {
    let first = note.version.filter(|&version| version <= record.version).unwrap_or(0);
    let versions = reader.versions(record.row)?.into_iter();
    Ok(versions.filter(|(version, ..)| *version >= first).map(|(.., body)| body).collect())
}

/// What a file changes in a memory that the store has.
struct Edits {
    note: Note,
    status: Option<MemoryStatus>,
    pin: Option<Pin>,
}

impl Edits {
    fn between(reader: &Reader<'_>, record: &Record, note: &ImportedNote) -> Result<Option<Self>> {
        let (states, labels) = (states_since(reader, record, note)?, labels(note));
        let if_new = |value: Option<&str>, field: fn(&Body) -> &str| {
            let masked = value.map(|value| secrets::masked(value.trim()));
            masked.filter(|value| states.iter().all(|state| field(state).trim() != value))
        };
        let edits = Note {
            text: if_new(Some(&note.text), |body| &body.text),
            kind: if_new(labels.kind.as_ref().map(MemoryKind::as_str), |body| body.kind.as_str()).map(MemoryKind::from),
            topic: if_new(labels.topic.as_deref(), |body| &body.topic),
            metadata: labels.metadata.filter(|metadata| {
                let mut known = states.iter().map(|state| &state.metadata);
                let metadata = secrets::masked_metadata(metadata);
                !known.any(|known| *known == metadata) && record.evidence.iter().all(|one| one.metadata != metadata)
            }),
            expires: labels.expires.filter(|_| states.iter().all(|state| state.expires != note.expires)),
            ..Note::default()
        };
        // Only ibid's own files say whether a memory is muted or pinned.
        let own = note.version.map(|_| (note.status.unwrap_or_default(), note.pin.unwrap_or_default()));
        let status = own.map(|own| own.0).filter(|&status| states.iter().all(|state| state.status != status));
        let pin = own.map(|own| own.1).filter(|&pin| states.iter().all(|state| state.pin != pin));
        Ok((!edits.is_empty() || status.is_some() || pin.is_some()).then_some(Self { note: edits, status, pin }))
    }
}

/// Compares notes with the store as it was before the import.
struct Importer<'a> {
    writer: &'a Writer<'a>,
    memories: &'a Memories<'a>,
    by_id: FxHashMap<String, Record>,
    /// The words of all evidence, each with its project.
    words: FxHashSet<(i64, Option<String>)>,
}

impl<'a> Importer<'a> {
    fn new(writer: &'a Writer<'a>, memories: &'a Memories<'a>) -> Result<Self> {
        let (mut records, mut words) = (writer.records()?, FxHashSet::default());
        for record in records.iter().filter(|record| !record.body.withdrawn && record.origin != Origin::Instructions) {
            words.extend(record.evidence.iter().filter(|evidence| !evidence.scope.is_barred).map(|evidence| {
                (words_hash(&evidence.quote), evidence.scope.home(record.body.subject).map(str::to_owned))
            }));
        }
        // From inside a project, a file changes nothing that is out of sight.
        let scope = writer.memory_scope(memories.from.as_owner())?;
        records.retain(|record| record.evidence.iter().any(|evidence| scope.holds(record, evidence)));
        Ok(Self {
            writer,
            memories,
            words,
            by_id: records.into_iter().map(|record| (record.key.clone(), record)).collect(),
        })
    }

    fn has_words(&self, note: &ImportedNote) -> bool {
        self.words.contains(&(words_hash(&secrets::masked(&note.text)), note.project.clone()))
    }

    fn edit(&self, reason: &'static str) -> Edit<'static> {
        Edit { time: self.now(), reason, dream: None }
    }

    fn now(&self) -> Timestamp {
        self.memories.now.timestamp()
    }

    fn refusal(&self, candidate: &Candidate) -> Result<Option<String>> {
        let is_forgotten = self.writer.is_unlearned(words_hash(&secrets::masked(&candidate.text)))?;
        let why = candidate.forbidden().or(is_forgotten.then_some("it was forgotten, and is not learned again"));
        Ok(checked(&candidate.text).err().map(|error| error.to_string()).or(why.map(str::to_owned)))
    }

    /// A note with an id is a memory of its own, however near it comes to another.
    fn named(&self, id: &str, note: &ImportedNote, candidate: &Candidate) -> Result<Option<MemoryChange>> {
        if let Some(record) = self.by_id.get(id).filter(|record| record.origin != Origin::Instructions) {
            return self.apply_edits(record, note);
        }
        if self.has_words(note) {
            return Ok(None);
        }
        if note.version.is_some() && self.writer.went_with_its_chat(id)? {
            return Ok(Some(MemoryChange::refused("it was forgotten with its chat")));
        }
        let said = note.said.unwrap_or(self.now()).to_zoned_datetime(self.memories.now.time_zone().clone());
        let mut body = candidate.body(&said);
        (body.status, body.pin) = (note.status.unwrap_or_default(), note.pin.unwrap_or_default());
        body.superseded_by = note.superseded_by.clone().filter(|_| body.status != MemoryStatus::Current);
        if note.version.is_some() {
            (body.period, body.subject) = (note.period, note.subject.unwrap_or_default());
        }
        let by = if candidate.note.by_assistant { Role::Assistant } else { Role::User };
        let row = self.writer.add_memory(Some(id), (&note.origin, by), &body, self.edit("imported"))?;
        self.writer.add_evidence(row, &candidate.quote, None)?;
        Ok(Some(MemoryChange::new(Action::Added, &self.writer.record(row)?, "imported")))
    }

    fn apply_edits(&self, record: &Record, note: &ImportedNote) -> Result<Option<MemoryChange>> {
        let Some(Edits { note: edits, status, pin }) = Edits::between(self.writer, record, note)? else {
            return Ok(None);
        };
        let mut body = reworded(self.writer, self.memories, record, &edits)?;
        (body.status, body.pin) = (status.unwrap_or(body.status), pin.unwrap_or(body.pin));
        body.superseded_by.take_if(|_| status == Some(MemoryStatus::Current));
        self.writer.revise(record, &body, self.edit(EDITED))?;
        Ok(Some(MemoryChange::new(Action::Updated, &self.writer.record(record.row)?, EDITED)))
    }

    /// Instructions that were written in this store are replaced only by an edit of themselves.
    fn instructions(&self, note: &ImportedNote) -> Result<Option<MemoryChange>> {
        if let Err(error) = check_instructions(&note.text) {
            return Ok(Some(MemoryChange::refused(&error.to_string())));
        }
        let (text, project) = (secrets::masked(&note.text), note.project.as_deref());
        let known = self
            .by_id
            .get(note.note_id.as_deref().unwrap_or_default())
            .filter(|old| old.origin == Origin::Instructions);
        let (old, action, reason) = match (known, instructions_of(self.writer, project)?) {
            (Some(old), _) if states_since(self.writer, old, note)?.iter().any(|state| state.text == text) => {
                return Ok(None);
            }
            (Some(old), _) => (Some(old), Action::Updated, EDITED),
            (None, Some(other)) if other.body.text == text => return Ok(None),
            (None, Some(_)) => {
                let why = &format!("other custom instructions are set here. {}", advice::SET_INSTRUCTIONS);
                return Ok(Some(MemoryChange::refused(why)));
            }
            (None, None) => (None, Action::Added, "imported"),
        };
        let project =
            old.map_or(project, |old| old.evidence.last().and_then(|evidence| evidence.scope.project.as_deref()));
        let row = write_instructions(self.writer, old, note.note_id.as_deref(), project, &text, self.edit(reason))?;
        Ok(Some(MemoryChange::new(action, &self.writer.record(row)?, reason)))
    }
}
