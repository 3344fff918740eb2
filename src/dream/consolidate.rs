//! The second phase: one writer compares the candidates with the memories, and checks the memories against their chats.

use rustc_hash::FxHashSet;

use super::lineage::Lineage;
use super::rejudge::Review;
use super::{DreamOptions, DreamReport};
use crate::error::Result;
use crate::ledger::{Body, ChatFilter, Closure, Edit, Proposal, Reader, Record, Viewpoint, Writer};
use crate::llm::Decision;
use crate::memory::{Arrival, Candidate, Learner, Memories, Neighbour, Told, follow_edits, review_afterstate};
use crate::types::{Action, MemoryChange, MemoryStatus};

pub(super) struct Consolidation<'a> {
    memories: &'a Memories<'a>,
    /// The chats that it may read are those seen from here.
    reach: &'a Viewpoint,
    /// Its name in the log.
    dreamer: &'a str,
    pub learner: Learner<'a>,
}

/// A candidate, and what the models have said of it.
pub(super) struct Weighed {
    proposal: Proposal,
    /// `None` if its message is gone.
    pub candidate: Option<Candidate>,
    pub neighbours: Vec<Neighbour>,
}

impl<'a> Consolidation<'a> {
    pub fn new(memories: &'a Memories<'a>, reach: &'a Viewpoint, dreamer: &'a str) -> Self {
        Self { memories, reach, dreamer, learner: Learner::new(memories) }
    }

    fn edit(&self, writer: &Writer<'_>, reason: &'static str, report: &mut DreamReport) -> Result<Edit<'static>> {
        let time = self.memories.now.timestamp();
        report.id = Some(report.id.map_or_else(|| writer.begin_dream(time, self.dreamer), Ok)?);
        Ok(Edit { time, reason, dream: report.id })
    }

    /// Clears the ground, before any candidate is taken.
    pub fn begin(
        &self,
        writer: &Writer<'_>,
        options: &DreamOptions,
        review: Option<&Review>,
        report: &mut DreamReport,
    ) -> Result<()> {
        if let Some(review) = review {
            review.apply(writer, &Told::new(writer, self.memories.from)?, self.edit(writer, "", report)?, report)?;
        }
        if options.rebuild {
            let edit = self.edit(writer, "derived again by a rebuild", report)?;
            report.changes.extend(withdraw_dreamed(writer, self.reach, edit)?);
        }
        Ok(())
    }

    /// Runs the models, outside any transaction.
    pub fn weigh(&mut self, proposals: Vec<Proposal>) -> Result<Vec<Weighed>> {
        let candidates: Vec<Option<Candidate>> = (self.memories.ledger).read(|reader| {
            proposals.iter().map(|proposal| Candidate::proposed(reader, proposal, Arrival::Dreamed)).collect()
        })?;
        let mut all = self.learner.weigh(&candidates.iter().flatten().collect::<Vec<_>>())?.into_iter();
        let weighed = proposals.into_iter().zip(candidates).map(|(proposal, candidate)| Weighed {
            proposal,
            neighbours: candidate.as_ref().and_then(|_| all.next()).unwrap_or_default(),
            candidate,
        });
        Ok(weighed.collect())
    }

    pub fn take(
        &mut self,
        writer: &Writer<'_>,
        step: &[Weighed],
        decision: Option<&Decision>,
        report: &mut DreamReport,
    ) -> Result<()> {
        let dream = self.edit(writer, "", report)?.dream;
        let mut candidates = Vec::new();
        for Weighed { proposal, neighbours, .. } in step {
            writer.drop_candidate(proposal)?;
            // Its chat may have been moved or closed since it was weighed.
            let Some(candidate) = Candidate::proposed(writer, proposal, Arrival::Dreamed)? else { continue };
            if may_feed_memory(writer, &candidate)? {
                candidates.push((
                    candidate,
                    neighbours,
                    writer.is_hidden_statement(proposal.message, &proposal.bytes)?,
                ));
            }
        }
        for run in candidates.chunk_by(|(a, ..), (b, ..)| a.scope.project == b.scope.project) {
            let (first, mut withheld) = (&run[0].0, 0);
            self.learner.within(writer, &Viewpoint::of(first.scope.project.as_deref()), dream, |within| {
                for (candidate, neighbours, was_erased) in run {
                    // Another dreamer may give an erased memory in other words.
                    match was_erased {
                        true => withheld += 1,
                        false => _ = within.learn(candidate, neighbours, decision)?,
                    }
                }
                Ok(())
            })?;
            let changes = &mut self.learner.changes;
            withheld += changes.extract_if(.., |change| change.action == Action::Refused).count() as u64;
            report.changes.append(changes);
            if writer.is_in_sight(self.memories.from, first.chat.unwrap_or_default())? {
                report.candidates += run.len() as u64;
                report.withheld += withheld;
            }
        }
        Ok(())
    }

    /// Checks the memories against their chats. A dream that changed nothing leaves no trace.
    pub fn end(&self, writer: &Writer<'_>, report: &mut DreamReport) -> Result<()> {
        let Edit { time, dream: Some(dream), .. } = self.edit(writer, "", report)? else { return Ok(()) };
        report.changes.extend(follow_edits(writer, time, Some(dream))?);
        report.changes.extend(review_afterstate(writer, time, dream)?);
        report.id = writer.end_dream(dream)?.then_some(dream);
        Ok(())
    }
}

pub(super) fn may_feed_memory(reader: &Reader<'_>, Candidate { scope, quote, .. }: &Candidate) -> Result<bool> {
    let message = quote.message.unwrap_or_default();
    Ok(!(scope.is_barred || reader.is_closed(Closure::Pause, message, quote.time)? || reader.is_reset(message)?))
}

/// The memories that can be derived again from the chats within reach, and the others.
pub(super) fn derivable<'a>(
    reader: &Reader<'_>,
    lineage: &'a Lineage,
    reach: &Viewpoint,
) -> Result<(Vec<&'a Record>, Vec<&'a Record>)> {
    let within_reach = reader.chat_rows(reach, &ChatFilter::default())?.map(FxHashSet::from_iter);
    let is_within_reach = |chat| within_reach.as_ref().is_none_or(|chats| chats.contains(&chat));
    Ok(lineage.in_use().partition(|record| {
        lineage.is_untouched(record) && record.evidence.iter().filter_map(|evidence| evidence.chat).all(is_within_reach)
    }))
}

fn withdraw_dreamed(writer: &Writer<'_>, reach: &Viewpoint, edit: Edit<'_>) -> Result<Vec<MemoryChange>> {
    let lineage = Lineage::new(writer)?;
    let (dreamed, kept) = derivable(writer, &lineage, reach)?;
    let mut changes = Vec::new();
    for record in &dreamed {
        writer.revise(record, &Body { withdrawn: true, ..record.body.clone() }, edit)?;
        changes.push(MemoryChange::new(Action::Withdrawn, record, edit.reason));
    }
    let lost_its_successor = |record: &&Record| {
        record.body.status == MemoryStatus::Superseded
            && dreamed.iter().any(|gone| Some(&gone.key) == record.body.superseded_by.as_ref())
    };
    for record in kept.into_iter().filter(lost_its_successor) {
        writer.revise(
            record,
            &Body { status: MemoryStatus::Current, superseded_by: None, ..record.body.clone() },
            edit,
        )?;
        changes.push(MemoryChange::new(Action::Updated, record, edit.reason));
    }
    Ok(changes)
}
