//! Keeps learned memories in step with messages that are edited, and edited back.

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::ledger::{Author, Body, Edit, Record, Writer};
use crate::types::{Action, MemoryChange, MemoryStatus};

/// An edited message that still says the same has joined its memory by now, so what is left has no ground.
pub(crate) fn follow_edits(writer: &Writer<'_>, time: Timestamp, dream: Option<i64>) -> Result<Vec<MemoryChange>> {
    let mut records = writer.records()?;
    records.retain(|record| !record.body.withdrawn);
    let has_no_ground = |record: &Record| {
        record.body.author == Author::Learned && record.evidence.iter().all(|evidence| evidence.is_stale)
    };
    let by_key: FxHashMap<&str, &Record> = records.iter().map(|record| (record.key.as_str(), record)).collect();
    // What replaced it was itself only an edit that has been taken back.
    let lost_its_successor = |record: &Record| {
        let next = |record: &&Record| by_key.get(record.body.superseded_by.as_deref()?).copied();
        let mut chain = std::iter::successors(next(&record), next).take(records.len()).peekable();
        chain.peek().is_some() && chain.all(|later| has_no_ground(later) || later.row == record.row)
    };
    let mut changes = Vec::new();
    for record in &records {
        let old = record.body.clone();
        let (action, reason, body) = match old.status {
            MemoryStatus::Current if has_no_ground(record) => (
                Action::Superseded,
                "the message that it rests on was edited or taken back",
                Body { status: MemoryStatus::Superseded, is_baseless: true, ..old },
            ),
            MemoryStatus::Suggested if has_no_ground(record) => (
                Action::Withdrawn,
                "the message that it rests on was edited or taken back",
                Body { withdrawn: true, ..old },
            ),
            MemoryStatus::Superseded if !has_no_ground(record) && (old.is_baseless || lost_its_successor(record)) => (
                Action::Updated,
                "the edit that ended it was taken back",
                Body { status: MemoryStatus::Current, superseded_by: None, is_baseless: false, ..old },
            ),
            _ => continue,
        };
        writer.revise(record, &body, Edit { time, reason, dream })?;
        let quotes = record.evidence.iter().map(|evidence| evidence.quote.clone()).collect();
        changes.push(MemoryChange { quotes, ..MemoryChange::new(action, record, reason) });
    }
    Ok(changes)
}
