//! The second phase: one writer compares the candidates with the memories, and checks the memories against their chats.

use super::extract::ProposalDetails;
use super::{DreamOptions, DreamReport, Dreamer};
use crate::error::Result;
use crate::index::decode;
use crate::judge::Judged;
use crate::ledger::{Body, Closure, Edit, Proposal, Record, Viewpoint, Writer};
use crate::llm::Decision;
use crate::memory::{Arrival, Candidate, Learner, is_users_own, review_afterstate};
use crate::types::{Action, MemoryChange, MemoryStatus, Origin, Pin};

/// One transaction's share of the work.
pub(super) struct Step<'a> {
    /// How many candidates to take.
    pub limit: u32,
    /// Its name in the log.
    pub dreamer: &'a str,
    pub decision: Option<&'a Decision>,
}

impl Step<'_> {
    pub fn built_in(limit: u32) -> Self {
        Self { limit, dreamer: "built-in", decision: None }
    }
}

impl Dreamer<'_> {
    /// Takes a step's candidates, and returns whether that was all of them.
    pub(super) fn consolidate(
        &self,
        writer: &Writer<'_>,
        options: &DreamOptions,
        step: &Step<'_>,
        report: &mut DreamReport,
    ) -> Result<bool> {
        let (now, is_first_step) = (self.memories.now.timestamp(), report.id.is_none());
        let dream = report.id.map_or_else(|| writer.begin_dream(now, step.dreamer), Ok)?;
        report.id = Some(dream);
        let edit = |reason| Edit { time: now, reason, dream: Some(dream) };
        if options.rebuild && is_first_step {
            report.changes.extend(withdraw_dreamed(writer, edit("derived again by a rebuild"))?);
        }
        let proposals = writer.take_candidates(step.limit)?;
        let mut learner = Learner::new(&self.memories, writer, Some(dream))?;
        learner.decision = step.decision;
        for proposal in &proposals {
            if let Some(candidate) = candidate(writer, proposal)? {
                report.candidates += 1;
                learner.learn(&candidate)?;
            }
        }
        report.withheld += learner.changes.extract_if(.., |change| change.action == Action::Refused).count() as u64;
        report.changes.append(&mut learner.changes);
        let is_last_step = proposals.len() < step.limit as usize;
        if is_last_step {
            report
                .changes
                .extend(retire_baseless(writer, edit("the message that it rests on was edited or taken back"))?);
            report.changes.extend(review_afterstate(writer, now, dream)?);
            report.id = writer.end_dream(dream)?.then_some(dream);
        }
        Ok(is_last_step)
    }
}

/// `None` if the message may not feed memory, as things stand now.
pub(super) fn candidate(writer: &Writer<'_>, proposal: &Proposal) -> Result<Option<Candidate>> {
    let stored = writer.message(&Viewpoint::Owner, proposal.message)?.filter(is_users_own);
    let (Some(stored), Ok(reading)) = (stored, serde_json::from_str::<ProposalDetails>(&proposal.reading)) else {
        return Ok(None);
    };
    let scope = writer.scope_of_chat(stored.chat)?;
    let is_closed = |reason| writer.is_closed(reason, stored.row, stored.message.time);
    if scope.is_barred || is_closed(Closure::Pause)? || is_closed(Closure::Reset)? {
        return Ok(None);
    }
    let ProposalDetails { verdict, encoder, text, subject, block, fields } = reading;
    let judged = Judged { verdict, encoder, vector: decode(&proposal.code) };
    let mut candidate = Candidate {
        block,
        fields,
        ..Candidate::said(&stored, proposal.bytes.clone(), scope, Some(judged), Arrival::Dreamed)
    };
    candidate.text = text.unwrap_or(candidate.text);
    candidate.note.subject = subject.map(String::from);
    Ok(Some(candidate))
}

/// A dream made it, and the user has neither edited, muted nor ranked it.
pub(super) fn is_untouched(record: &Record) -> bool {
    let Body { by_hand, status, pin, .. } = record.body;
    record.origin == Origin::Dream && !by_hand && status != MemoryStatus::Muted && pin == Pin::Auto
}

fn withdraw_dreamed(writer: &Writer<'_>, edit: Edit<'_>) -> Result<Vec<MemoryChange>> {
    let (dreamed, kept): (Vec<Record>, Vec<Record>) =
        writer.records()?.into_iter().filter(|record| !record.body.withdrawn).partition(is_untouched);
    let mut changes = Vec::new();
    for record in &dreamed {
        writer.revise(record, &Body { withdrawn: true, ..record.body.clone() }, edit)?;
        changes.push(MemoryChange::new(Action::Withdrawn, record, edit.reason));
    }
    let lost_its_successor = |record: &&Record| {
        record.body.status == MemoryStatus::Superseded
            && dreamed.iter().any(|gone| Some(&gone.key) == record.body.superseded_by.as_ref())
    };
    for record in kept.iter().filter(lost_its_successor) {
        writer.revise(
            record,
            &Body { status: MemoryStatus::Current, superseded_by: None, ..record.body.clone() },
            edit,
        )?;
        changes.push(MemoryChange::new(Action::Updated, record, edit.reason));
    }
    Ok(changes)
}

/// An edited message that still says the same has joined its memory by now, so what is left has no ground.
fn retire_baseless(writer: &Writer<'_>, edit: Edit<'_>) -> Result<Vec<MemoryChange>> {
    let mut changes = Vec::new();
    for record in writer.records()? {
        let Body { by_hand, withdrawn, status, .. } = record.body;
        if !by_hand
            && !withdrawn
            && status == MemoryStatus::Current
            && record.evidence.iter().all(|evidence| evidence.is_stale)
        {
            writer.revise(&record, &Body { status: MemoryStatus::Superseded, ..record.body.clone() }, edit)?;
            let quotes = record.evidence.iter().map(|evidence| evidence.quote.clone()).collect();
            changes.push(MemoryChange { quotes, ..MemoryChange::new(Action::Superseded, &record, edit.reason) });
        }
    }
    Ok(changes)
}
