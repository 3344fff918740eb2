//! Parts a memory whose evidence has come to lie in scopes that do not see each other.

use super::{Body, Edit, Record, StoredEvidence};
use crate::error::Result;
use crate::ledger::{Viewpoint, Writer};

impl Writer<'_> {
    /// Moves the evidence that is closed off from `from` to a memory of its own, so that no change made here reaches it.
    pub fn set_apart(&self, from: &Viewpoint, row: i64, edit: Edit<'_>) -> Result<()> {
        let (scope, record) = (self.memory_scope(from)?, self.record(row)?);
        let (here, elsewhere): (Vec<&StoredEvidence>, Vec<_>) =
            record.evidence.iter().partition(|evidence| scope.holds(&record, evidence));
        let mut apart = Vec::new();
        for evidence in elsewhere {
            let home = Viewpoint::of(evidence.scope.home(record.body.subject));
            let theirs = self.memory_scope(&home)?;
            apart.extend(here.iter().all(|ours| !theirs.holds(&record, ours)).then_some(evidence.cite.key));
        }
        if apart.is_empty() {
            return Ok(());
        }
        let twin = self.add_memory(None, (&record.origin, record.attributed_to), &record.body, edit)?;
        self.run("DELETE FROM memory_versions WHERE memory = ?1", [twin])?;
        self.run(
            "INSERT INTO memory_versions SELECT ?2, version, time, reason, dream, body, undone
             FROM memory_versions WHERE memory = ?1 ORDER BY version",
            [row, twin],
        )?;
        self.run("UPDATE memories SET version = ?2 WHERE id = ?1", [twin, record.version.into()])?;
        for key in apart {
            self.run(
                "UPDATE evidence SET memory = ?2 WHERE memory = ?1 AND cite_key = ?3",
                [row, twin, key.cast_signed()],
            )?;
        }
        self.rederive(&[row, twin])?;
        let (successor, records) = (self.record(twin)?.key, self.records()?);
        let was_replaced_there = |older: &&Record| {
            older.body.superseded_by.as_ref() == Some(&record.key)
                && older.evidence.iter().all(|evidence| !scope.holds(older, evidence))
        };
        records.iter().filter(was_replaced_there).try_for_each(|older| {
            self.revise(older, &Body { superseded_by: Some(successor.clone()), ..older.body.clone() }, edit)
        })
    }
}
