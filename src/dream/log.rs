//! The log of dreams, and taking one back. A dream's diff is read from the versions that it made, so forgetting
//! reaches it.

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Dreamer;
use super::consolidate::is_untouched;
use crate::advice;
use crate::error::{Error, Result};
use crate::ledger::{Body, Edit, Reader, Record};
use crate::types::{Action, MemoryChange, MemoryStatus};
use crate::util::files::Lock;

/// A dream in the log.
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

impl Dreamer<'_> {
    pub fn dreams(&self) -> Result<Vec<Dream>> {
        self.memories.ledger.read(|reader| {
            let (scope, mut records) = (reader.memory_scope(self.memories.from.as_owner())?, reader.records()?);
            records.retain(|record| record.evidence.iter().all(|evidence| scope.sees(record, evidence)));
            let dream = |(id, time, dreamer, undone)| {
                Ok(Dream { id, time, dreamer, undone, changes: diff(reader, &records, id)? })
            };
            reader.dreams()?.into_iter().map(dream).collect()
        })
    }

    /// Takes back a dream, by default the latest. What the user has changed since stays.
    pub fn undo_dream(&self, id: Option<i64>) -> Result<Dream> {
        let is_meant = |dream: &Dream| !dream.undone && id.is_none_or(|id| id == dream.id);
        let dream = self.dreams()?.into_iter().find(is_meant);
        let dream =
            dream.ok_or_else(|| Error::NotFound(format!("there is no such dream to undo. {}", advice::LIST_DREAMS)))?;
        let _not_dreaming = Lock::wait(&self.memories.dir.join("locks/dream"))?;
        let reason = format!("dream {} was undone", dream.id);
        let edit = Edit { time: self.memories.now.timestamp(), reason: &reason, dream: None };
        self.memories.ledger.write(|writer| {
            let (made, mut seen) = (writer.versions_by_dream(dream.id)?, FxHashSet::default());
            for &(row, first, ..) in made.iter().filter(|(row, ..)| seen.insert(*row)) {
                let record = writer.record(row)?;
                let is_as_left = made.iter().any(|(memory, version, ..)| (*memory, *version) == (row, record.version));
                match writer.versions(row)?.into_iter().rfind(|(version, ..)| *version < first) {
                    Some((.., before)) if is_as_left => writer.revise(&record, &before, edit)?,
                    None if is_untouched(&record) => {
                        writer.revise(&record, &Body { withdrawn: true, ..record.body.clone() }, edit)?
                    }
                    _ => {}
                }
            }
            writer.mark_undone(dream.id)
        })?;
        Ok(Dream { undone: true, ..dream })
    }
}

/// `records` are in the order of their rows.
fn diff(reader: &Reader<'_>, records: &[Record], dream: i64) -> Result<Vec<MemoryChange>> {
    let quotes = |record: &Record| -> Vec<String> {
        record
            .evidence
            .iter()
            .filter(|evidence| evidence.dream == Some(dream))
            .map(|evidence| evidence.quote.clone())
            .collect()
    };
    let (mut changes, mut added) = (Vec::new(), FxHashSet::default());
    for (row, version, reason, body) in reader.versions_by_dream(dream)? {
        let Ok(place) = records.binary_search_by_key(&row, |record| record.row) else { continue };
        let action = match body.status {
            _ if body.withdrawn => Action::Withdrawn,
            MemoryStatus::Suggested => Action::Suggested,
            _ if version == 1 => Action::Added,
            MemoryStatus::Superseded => Action::Superseded,
            _ => Action::Updated,
        };
        added.extend((version == 1).then_some(row));
        let cause = records
            .iter()
            .find(|later| version > 1 && Some(&later.key) == body.superseded_by.as_ref())
            .unwrap_or(&records[place]);
        changes.push(MemoryChange {
            text: body.text,
            quotes: quotes(cause),
            ..MemoryChange::new(action, &records[place], &reason)
        });
    }
    let joined = records.iter().filter(|record| !added.contains(&record.row)).map(|record| (record, quotes(record)));
    let joined = joined.filter(|(_, quotes)| !quotes.is_empty());
    changes.extend(joined.map(|(record, quotes)| MemoryChange {
        quotes,
        ..MemoryChange::new(Action::Joined, record, "it repeats this memory")
    }));
    Ok(changes)
}
