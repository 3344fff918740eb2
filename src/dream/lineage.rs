//! How memories descend from each other: by replacing one, or by being derived again from the same words.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::ledger::{Author, Body, Reader, Record};
use crate::types::{Cite, MemoryStatus, Origin, Pin};

pub(super) struct Lineage {
    /// By row, withdrawn ones too.
    pub records: BTreeMap<i64, Record>,
    by_key: FxHashMap<String, i64>,
    /// By the citation key of a message that they quote.
    by_message: FxHashMap<u64, Vec<i64>>,
}

impl Lineage {
    pub fn new(reader: &Reader<'_>) -> Result<Self> {
        let (records, mut by_message) = (reader.records()?, FxHashMap::<u64, Vec<i64>>::default());
        for record in &records {
            record
                .evidence
                .iter()
                .for_each(|evidence| by_message.entry(evidence.cite.key).or_default().push(record.row));
        }
        let by_key = records.iter().map(|record| (record.key.clone(), record.row)).collect();
        Ok(Self { records: records.into_iter().map(|record| (record.row, record)).collect(), by_key, by_message })
    }

    pub fn in_use(&self) -> impl Iterator<Item = &Record> {
        self.records.values().filter(|record| !record.body.withdrawn)
    }

    pub fn successor(&self, record: &Record) -> Option<&Record> {
        self.records.get(self.by_key.get(record.body.superseded_by.as_ref()?)?)
    }

    /// What replaced it, what replaced that, and so on.
    pub fn successors<'l>(&'l self, record: &Record) -> impl Iterator<Item = &'l Record> + use<'l> {
        std::iter::successors(self.successor(record), |record| self.successor(record)).take(self.records.len())
    }

    /// The memories that quote any of these bytes.
    pub fn quoting(&self, cites: impl Iterator<Item = Cite>) -> impl Iterator<Item = &Record> {
        cites.flat_map(move |cite| {
            let rows = self.by_message.get(&cite.key).into_iter().flatten();
            rows.map(|row| &self.records[row]).filter(move |record| record.quotes(cite))
        })
    }

    /// A dream made it, and the user has neither edited, muted, ranked, denied nor corrected it.
    pub fn is_untouched(&self, record: &Record) -> bool {
        let Body { status, pin, is_baseless, .. } = record.body;
        let is_dreamed = |record: &Record| (&record.origin, record.body.author) == (&Origin::Dream, Author::Learned);
        let is_corrected =
            status == MemoryStatus::Superseded && !is_baseless && !self.successor(record).is_some_and(is_dreamed);
        is_dreamed(record) && status != MemoryStatus::Muted && pin == Pin::Auto && !is_corrected
    }
}
