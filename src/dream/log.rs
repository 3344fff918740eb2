//! The log of dreams. A dream's diff is read from the versions that it made, so forgetting and closing reach it.

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{DreamReport, Dreamer};
use crate::error::Result;
use crate::ledger::{Dreamed, Reader, Record, StoredEvidence, Viewpoint};
use crate::memory::Told;
use crate::types::{Action, MemoryChange, MemoryStatus};

/// A dream in the log, as far as the viewpoint sees it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Dream {
    /// What [`Ibid::undo_dream`](crate::Ibid::undo_dream) takes.
    pub id: i64,
    /// When it ran.
    #[cfg_attr(feature = "schema", schemars(with = "crate::types::Time"))]
    pub time: Timestamp,
    /// `built-in`, or an LLM's name.
    pub dreamer: String,
    /// It was taken back.
    pub undone: bool,
    /// What it changed, less whatever has been forgotten since.
    pub changes: Vec<MemoryChange>,
}

/// One change of a dream.
pub(super) struct Part {
    pub change: MemoryChange,
    pub memory: i64,
    /// `None` where the dream only gave evidence.
    pub version: Option<u32>,
    /// It came of what was said here, so an undo from here takes it back.
    pub is_own: bool,
    pub is_undone: bool,
}

impl Dreamer<'_> {
    pub fn dreams(&self) -> Result<Vec<Dream>> {
        Ok(self
            .memories
            .ledger
            .read(|reader| log(reader, self.memories.from))?
            .into_iter()
            .map(|(dream, _)| dream)
            .collect())
    }
}

impl DreamReport {
    /// Without what is out of sight.
    pub(super) fn seen(mut self, reader: &Reader<'_>, from: &Viewpoint) -> Result<Self> {
        if self.changes.is_empty() {
            return Ok(self);
        }
        let told = Told::new(reader, from)?;
        let evidence = told.records.iter().flat_map(|record| &record.evidence);
        let quotes: FxHashSet<&String> = evidence.map(|evidence| &evidence.quote).collect();
        let seen = self.changes.into_iter().filter_map(|mut change| {
            change.quotes.retain(|quote| quotes.contains(quote));
            let joins_unseen = change.action == Action::Joined && change.quotes.is_empty();
            told.retold(change, None).filter(|_| !joins_unseen)
        });
        self.changes = seen.collect();
        Ok(Self { id: self.id.filter(|_| !self.changes.is_empty()), ..self })
    }
}

/// Whether something was said in the viewpoint's own project, or for one outside, in no closed one.
pub(super) fn is_own(from: &Viewpoint, evidence: &StoredEvidence) -> bool {
    match from {
        Viewpoint::Project(own) => evidence.scope.project.as_ref() == Some(own),
        _ => !evidence.scope.stays || evidence.scope.project.is_none(),
    }
}

/// The dreams that changed something in sight, the latest first.
pub(super) fn log(reader: &Reader<'_>, from: &Viewpoint) -> Result<Vec<(Dream, Vec<Part>)>> {
    let (told, mut log) = (Told::new(reader, from)?, Vec::new());
    for (id, time, dreamer) in reader.dreams()? {
        let parts = diff(reader, &told, from, id)?;
        let has_own = parts.iter().any(|part| part.is_own);
        let undone = parts.iter().filter(|part| part.is_own || !has_own).all(|part| part.is_undone);
        let changes = parts.iter().map(|part| part.change.clone()).collect();
        log.extend((!parts.is_empty()).then_some((Dream { id, time, dreamer, undone, changes }, parts)));
    }
    Ok(log)
}

fn diff(reader: &Reader<'_>, told: &Told, from: &Viewpoint, dream: i64) -> Result<Vec<Part>> {
    let is_given = |evidence: &&StoredEvidence| evidence.dream == Some(dream);
    let quotes =
        |record: &Record| record.evidence.iter().filter(is_given).map(|evidence| evidence.quote.clone()).collect();
    let gave_own = |record: &Record| record.evidence.iter().filter(is_given).any(|evidence| is_own(from, evidence));
    let (mut parts, mut added) = (Vec::new(), FxHashSet::default());
    for Dreamed { memory, version, reason, body, is_undone } in reader.versions_by_dream(dream)? {
        let Ok(place) = told.records.binary_search_by_key(&memory, |record| record.row) else { continue };
        let record = &told.records[place];
        let action = match body.status {
            _ if version == 1 && !record.evidence.iter().any(|evidence| is_given(&evidence)) => continue,
            _ if body.withdrawn => Action::Withdrawn,
            MemoryStatus::Suggested => Action::Suggested,
            _ if version == 1 => Action::Added,
            MemoryStatus::Superseded => Action::Superseded,
            _ => Action::Updated,
        };
        added.extend((version == 1).then_some(memory));
        let successor = body.superseded_by.as_deref().filter(|_| action == Action::Superseded);
        let cause = successor.and_then(|key| told.record(key)).unwrap_or(record);
        let is_own =
            if version == 1 { gave_own(record) } else { cause.evidence.iter().any(|evidence| is_own(from, evidence)) };
        let change = MemoryChange {
            text: body.text.clone(),
            quotes: quotes(cause),
            ..MemoryChange::new(action, record, &reason)
        };
        let part = |change| Part { change, memory, version: Some(version), is_own, is_undone };
        parts.extend(told.retold(change, Some(&body)).map(part));
    }
    let is_joined =
        |record: &&Record| !added.contains(&record.row) && record.evidence.iter().any(|evidence| is_given(&evidence));
    for record in told.records.iter().filter(is_joined) {
        let change = MemoryChange {
            quotes: quotes(record),
            ..MemoryChange::new(Action::Joined, record, "it repeats this memory")
        };
        let part =
            |change| Part { change, memory: record.row, version: None, is_own: gave_own(record), is_undone: false };
        parts.extend(told.retold(change, None).map(part));
    }
    Ok(parts)
}
