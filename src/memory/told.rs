//! What a viewpoint may be told of changes to memories. Every report and log passes through here.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Memories;
use crate::error::Result;
use crate::ledger::{Body, Reader, Record, Viewpoint};
use crate::types::{Action, MemoryChange, words_hash};

pub(crate) struct Told {
    /// In the order of their rows, withdrawn ones too. Each keeps only the evidence that may be told.
    pub records: Vec<Record>,
    by_key: FxHashMap<String, usize>,
}

impl Told {
    pub fn new(reader: &Reader<'_>, from: &Viewpoint) -> Result<Self> {
        let (scope, mut records) = (reader.memory_scope(from)?, reader.records()?);
        let forgotten: FxHashSet<i64> = reader.unlearned()?.into_iter().collect();
        records.retain_mut(|record| {
            let is_forgotten = record.body.withdrawn && forgotten.contains(&words_hash(record.words()));
            // From outside, an open project's chats can be read, and so can what was learned from them.
            record.keep_evidence(|record, evidence| {
                scope.sees(record, evidence)
                    || (*from == Viewpoint::Outside && !evidence.scope.stays && !evidence.scope.is_barred)
            });
            !is_forgotten && !record.evidence.is_empty()
        });
        let by_key = records.iter().enumerate().map(|(place, record)| (record.key.clone(), place)).collect();
        Ok(Self { records, by_key })
    }

    pub fn record(&self, key: &str) -> Option<&Record> {
        self.by_key.get(key).map(|&place| &self.records[place])
    }

    /// A change as it reads from here, if it does at all. `version` is what it made, by default the latest.
    pub fn retold(&self, mut change: MemoryChange, version: Option<&Body>) -> Option<MemoryChange> {
        if change.id.is_empty() {
            return Some(change);
        }
        let record = self.record(&change.id)?;
        let body = version.unwrap_or(&record.body);
        if !record.bears_out(body) {
            record.statement(body).clone_into(&mut change.text);
        }
        let successor = body.superseded_by.as_deref().filter(|_| change.action == Action::Superseded);
        successor.is_none_or(|key| self.record(key).is_some()).then_some(change)
    }
}

impl Memories<'_> {
    /// The changes that have just been made, as this viewpoint sees them.
    pub(super) fn retold(&self, changes: Vec<MemoryChange>) -> Result<Vec<MemoryChange>> {
        if changes.iter().all(|change| change.id.is_empty()) {
            return Ok(changes);
        }
        let told = self.ledger.read(|reader| Told::new(reader, self.from))?;
        Ok(changes.into_iter().filter_map(|change| told.retold(change, None)).collect())
    }
}
