//! Takes back a viewpoint's part of a dream. What the user has done since stays, also across a rebuild.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lineage::Lineage;
use super::log::{Part, is_own, log};
use super::{Dream, Dreamer};
use crate::advice;
use crate::error::{Error, Result};
use crate::ledger::{Author, Body, Duty, Edit, Reader, Record, StoredEvidence, Viewpoint, Writer};
use crate::types::{Cite, MemoryStatus};

impl Dreamer<'_> {
    /// By default the latest. Returns the changes that were really taken back.
    pub fn undo_dream(&self, id: Option<i64>) -> Result<Dream> {
        let (ledger, from) = (self.memories.ledger, self.memories.from);
        let find = |reader: &Reader<'_>| {
            let mut dreams = log(reader, from)?.into_iter().filter(|(dream, _)| id.is_none_or(|id| id == dream.id));
            let is_open = |part: &Part| part.is_own && !part.is_undone;
            let (dream, mut parts) = dreams
                .find(|(_, parts)| parts.iter().any(is_open))
                .ok_or_else(|| Error::NotFound(format!("there is no such dream to undo. {}", advice::LIST_DREAMS)))?;
            parts.retain(is_open);
            Ok((dream, parts))
        };
        // Looking first keeps a mistyped home from being created.
        ledger.read(find)?;
        let _not_dreaming = self.memories.ledger.turn(Duty::Dream)?;
        ledger.write(|writer| {
            let (dream, parts) = find(writer)?;
            let reason = format!("dream {} was undone", dream.id);
            let mut undo = Undo {
                writer,
                from,
                dream: dream.id,
                edit: Edit { time: self.memories.now.timestamp(), reason: &reason, dream: None },
                lineage: Lineage::new(writer)?,
                left: writer.versions_by_dream(dream.id)?.into_iter().map(|made| (made.memory, made.body)).collect(),
                changed: FxHashSet::default(),
            };
            let taken_back = undo.run(&parts)?;
            let changes = parts.into_iter().filter(|part| taken_back.contains(&(part.memory, part.version.is_some())));
            Ok(Dream { undone: true, changes: changes.map(|part| part.change).collect(), ..dream })
        })
    }
}

struct Undo<'a> {
    writer: &'a Writer<'a>,
    from: &'a Viewpoint,
    dream: i64,
    edit: Edit<'a>,
    lineage: Lineage,
    /// Each memory as the dream left it.
    left: FxHashMap<i64, Body>,
    changed: FxHashSet<i64>,
}

impl Undo<'_> {
    /// Returns the rows of the memories, each with whether it was versions that were taken back, or evidence.
    fn run(&mut self, parts: &[Part]) -> Result<FxHashSet<(i64, bool)>> {
        let first: BTreeMap<i64, u32> =
            parts.iter().rev().filter_map(|part| Some((part.memory, part.version?))).collect();
        let (added, revised): (Vec<_>, Vec<_>) = first.into_iter().partition(|&(_, version)| version == 1);
        let mut taken_back = FxHashSet::default();
        for (row, version) in added.into_iter().chain(revised) {
            let is_done = if version == 1 { self.withdraw(row)? } else { self.revert(row, version)? };
            taken_back.extend(is_done.then_some((row, true)));
            // What has lost only this viewpoint's evidence is still there for another to take back.
            if version > 1 || self.own_cites(&self.lineage.records[&row]).next().is_some() {
                self.writer.mark_undone(self.dream, row, version)?;
            }
        }
        for part in parts.iter().filter(|part| part.version.is_none()) {
            taken_back.extend(self.unjoin(part.memory)?.then_some((part.memory, false)));
        }
        self.mend_successions().map(|()| taken_back)
    }

    fn own_cites<'r>(&'r self, record: &'r Record) -> impl Iterator<Item = Cite> {
        record.evidence.iter().filter(|evidence| is_own(self.from, evidence)).map(|evidence| evidence.cite)
    }

    /// What later rebuilds made of the same words.
    fn heirs<'r>(&'r self, record: &'r Record) -> impl Iterator<Item = &'r Record> {
        self.lineage.quoting(self.own_cites(record)).filter(|other| other.row > record.row)
    }

    fn revise(&mut self, row: i64, body: &Body) -> Result<()> {
        self.writer.revise(&self.lineage.records[&row], body, self.edit)?;
        self.reread(row)
    }

    fn reread(&mut self, row: i64) -> Result<()> {
        self.changed.insert(row);
        self.lineage.records.insert(row, self.writer.record(row)?);
        Ok(())
    }

    /// Withdraws a memory that the dream added, or what a rebuild has put in its place.
    fn withdraw(&mut self, row: i64) -> Result<bool> {
        let record = &self.lineage.records[&row];
        let is_dreams = |one: &&Record| {
            !one.body.withdrawn && (self.lineage.is_untouched(one) || self.left.get(&one.row) == Some(&one.body))
        };
        let heirs = self.heirs(record).filter(|_| record.body.withdrawn);
        let meant: BTreeMap<i64, Record> =
            heirs.chain([record]).filter(is_dreams).map(|one| (one.row, one.clone())).collect();
        for (&row, record) in &meant {
            let own: Vec<Cite> = self.own_cites(record).collect();
            if own.len() == record.evidence.len() {
                self.revise(row, &Body { withdrawn: true, ..record.body.clone() })?;
            } else {
                own.into_iter().try_for_each(|cite| self.writer.drop_evidence(row, cite))?;
                self.writer.rederive(&[row])?;
                self.reread(row)?;
            }
        }
        Ok(!meant.is_empty())
    }

    /// Returns a memory to what it was before the version `first`, unless something has overtaken that.
    fn revert(&mut self, row: i64, first: u32) -> Result<bool> {
        let record = &self.lineage.records[&row];
        let before = self.writer.versions(row)?.into_iter().rfind(|(version, ..)| *version < first);
        let Some((.., mut before)) = before.filter(|_| self.left.get(&row) == Some(&record.body)) else {
            return Ok(false);
        };
        let standing = |one: &Record| self.lineage.successors(one).find(|later| !later.body.withdrawn);
        if record.body.withdrawn {
            let stands_in = |heir: &Record| !heir.body.withdrawn || heir.body.author == Author::User;
            if self.heirs(record).any(stands_in) || self.writer.is_added_in_vain(row)? {
                return Ok(false);
            }
            if let Some(later) =
                self.heirs(record).find_map(standing).filter(|_| before.status == MemoryStatus::Current)
            {
                (before.status, before.superseded_by) = (MemoryStatus::Superseded, Some(later.key.clone()));
            }
        } else if before.status != MemoryStatus::Superseded && standing(record).is_some() {
            return Ok(false);
        }
        self.revise(row, &before).map(|()| true)
    }

    /// Evidence that has since given a version its words stays.
    fn unjoin(&mut self, row: i64) -> Result<bool> {
        let (record, versions) = (self.writer.record(row)?, self.writer.versions(row)?);
        let is_meant = |evidence: &&StoredEvidence| evidence.dream == Some(self.dream) && is_own(self.from, evidence);
        let mut left = record.evidence.len();
        for evidence in record.evidence.iter().filter(is_meant) {
            if left == 1 || versions.iter().any(|(.., body)| body.wording == evidence.cite.key) {
                self.writer.adopt_evidence(row, evidence.cite)?;
            } else {
                self.writer.drop_evidence(row, evidence.cite)?;
                left -= 1;
            }
        }
        Ok(left < record.evidence.len())
    }

    /// A memory whose successor is withdrawn gets the one that stands in for that, or else holds again.
    fn mend_successions(&mut self) -> Result<()> {
        let mut mended = Vec::new();
        for record in self.lineage.in_use() {
            let is_affected = |later: &Record| self.changed.contains(&later.row) || self.changed.contains(&record.row);
            if !self.lineage.successor(record).is_some_and(|later| later.body.withdrawn && is_affected(later)) {
                continue;
            }
            let chain = self.lineage.successors(record);
            let mut twins =
                chain.flat_map(|later| self.lineage.quoting(later.evidence.iter().map(|evidence| evidence.cite)));
            let superseded_by =
                twins.find(|twin| !twin.body.withdrawn && twin.row != record.row).map(|twin| twin.key.clone());
            let holds_again = superseded_by.is_none() && record.body.status == MemoryStatus::Superseded;
            let status = if holds_again { MemoryStatus::Current } else { record.body.status };
            mended.push((record.row, Body { status, superseded_by, ..record.body.clone() }));
        }
        mended.into_iter().try_for_each(|(row, body)| self.revise(row, &body))
    }
}
