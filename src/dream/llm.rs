//! A dream with a language model. Every request is made between transactions, never within one.

use rayon::prelude::*;

use super::check::{Checked, check};
use super::consolidate::{Consolidation, Weighed, may_feed_memory};
use super::extract::{Extraction, save};
use super::rejudge::Review;
use super::{DreamOptions, DreamReport, Dreamer, in_sight};
use crate::error::{Error, Result};
use crate::ledger::{ChatSummary, Closure, Proposal, Reader, Stored, Undreamed, Viewpoint};
use crate::llm::{self, Client, Decision, Failure};
use crate::memory::{ChatPart, Details, Extractor, Findings, Memories, is_users_own};
use crate::progress::Progress;
use crate::util::unless_cancelled;

/// Turns that were read before, and are shown again so that the new ones make sense.
const CONTEXT_TURNS: usize = 6;
/// After so many chats in a row have failed, the rest are not tried.
const FAILURES_IN_A_ROW: usize = 10;
/// One chat may upset a server. Two in a row mean that it is down.
const OUTAGES_IN_A_ROW: usize = 2;
/// The last turns of a chat, which a pack holds verbatim by default.
const UNSUMMARISED_TURNS: usize = 6;
/// Fewer earlier turns than this are as short as their summary.
const FEWEST_SUMMARISED: usize = 6;

/// Why a chat was not read. A failure leaves it pending, and an error ends the dream.
enum Unread {
    Failure(Failure),
    Error(Error),
}

impl From<Error> for Unread {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub(super) struct LlmDream<'a> {
    pub dreamer: &'a Dreamer<'a>,
    pub client: &'a Client,
    pub extractor: &'a Extractor<'a>,
    pub memories: &'a Memories<'a>,
    pub options: &'a DreamOptions,
}

impl LlmDream<'_> {
    /// Both phases, and then the summary. `head` is the last change that `due` and `waiting` know of.
    pub fn run(
        &self,
        due: &[Undreamed],
        mut waiting: Vec<Undreamed>,
        head: i64,
        review: Option<&Review>,
    ) -> Result<DreamReport> {
        let mut report = DreamReport::default();
        let mut is_up = self.extract_all(due, &mut waiting, &mut report)?;
        report.pending = in_sight(&waiting);
        // A rebuild that could read nothing withdraws nothing.
        if !self.options.dry_run && (report.chats > 0 || !self.options.rebuild) {
            let dreamed = waiting.iter().map(|chat| chat.first_change - 1).min().unwrap_or(head);
            self.memories.ledger.write(|writer| writer.set_dreamed(dreamed))?;
            is_up = self.consolidate_all(is_up, review, &mut report)?;
            if is_up {
                self.write_prose(&mut report)?;
            }
        }
        report.llm = Some(self.client.report().clone());
        Ok(report)
    }

    /// Adds the chats that it could not read to `waiting`. Returns whether the server still answers.
    fn extract_all(&self, due: &[Undreamed], waiting: &mut Vec<Undreamed>, report: &mut DreamReport) -> Result<bool> {
        let (mut failures, mut outages) = (0, 0);
        // The newest first, so that chats which always fail never stand in the way of a new one.
        for chats in due.rchunks(self.client.parallel) {
            unless_cancelled()?;
            if failures >= FAILURES_IN_A_ROW || outages >= OUTAGES_IN_A_ROW {
                waiting.extend_from_slice(chats);
                continue;
            }
            let results: Vec<_> = chats.par_iter().map(|chat| self.extract(chat)).collect();
            for (chat, result) in chats.iter().zip(results) {
                match result {
                    Ok((extraction, summary)) => {
                        let from_scratch = (self.options.rebuild && report.chats == 0).then_some(self.memories.from);
                        report.chats += 1;
                        (failures, outages) = (0, 0);
                        if !self.options.dry_run {
                            report.nothing_to_keep += u64::from(extraction.findings.proposals.is_empty());
                            self.memories.ledger.write(|writer| {
                                save(writer, &[extraction], from_scratch)?;
                                summary.iter().try_for_each(|summary| writer.set_chat_summary(chat.chat, summary))
                            })?;
                        }
                    }
                    Err(Unread::Error(error)) => return Err(error),
                    Err(Unread::Failure(failure)) => {
                        outages += usize::from(matches!(failure, Failure::Unavailable(_)));
                        failures += 1;
                        waiting.push(chat.clone());
                        report.warn(format!("A chat stays pending: {failure}"));
                    }
                }
            }
            (self.memories.models.observer)(Progress::Dream { done: report.chats, total: due.len() as u64 });
        }
        Ok(outages == 0 || (outages < OUTAGES_IN_A_ROW && report.chats > 0))
    }

    fn extract(&self, chat: &Undreamed) -> Result<(Extraction, Option<ChatSummary>), Unread> {
        let (turns, last_message) = self.dreamer.new_turns(chat)?;
        let findings = Findings { proposals: self.propose(&turns)?, ..Findings::default() };
        Ok((Extraction { chat: chat.clone(), last_message, findings }, self.roll_summary(chat)?))
    }

    /// What memory may not learn from is not sent either, nor a chat that has since been closed off. A rebuild ends a
    /// reset.
    fn may_send(&self, reader: &Reader<'_>, turn: &Stored) -> Result<bool> {
        Ok(reader.is_in_sight(self.memories.from, turn.chat)?
            && !reader.scope_of_chat(turn.chat)?.is_barred
            && !reader.is_closed(Closure::Pause, turn.row, turn.message.time)?
            && (self.options.rebuild || !reader.is_reset(turn.row)?))
    }

    fn sendable<'t>(&self, turns: &'t [Stored]) -> Result<Vec<&'t Stored>> {
        self.memories.ledger.read(|reader| {
            turns
                .iter()
                .filter_map(|turn| self.may_send(reader, turn).map(|may| may.then_some(turn)).transpose())
                .collect()
        })
    }

    fn propose(&self, chat: &ChatPart) -> Result<Vec<Proposal>, Unread> {
        let Some(first) = chat.wanted.first().map(|first| first.saturating_sub(CONTEXT_TURNS)) else {
            return Ok(Vec::new());
        };
        let (blocks, turns) = (self.extractor.blocks_for(chat), self.sendable(&chat.turns[first..])?);
        let place = |turn: &Stored| {
            chat.turns[first..].iter().position(|other| other.row == turn.row).map_or(0, |at| first + at)
        };
        let is_new = |turn: &Stored| chat.wanted.contains(&place(turn));
        if !turns.iter().any(|turn| is_new(turn)) {
            return Ok(Vec::new());
        }
        let plain: Vec<_> = turns.iter().map(|turn| (chat.own[place(turn)], turn.message.text.as_str())).collect();
        let proposed = llm::propose(self.client, &plain, &blocks.all).map_err(Unread::Failure)?;
        let checked = check(self.client, &proposed, &plain, blocks, self.memories.judge)?;
        let new = checked.into_iter().filter(|memory| is_new(turns[memory.turn]));
        let proposals = new.map(|Checked { turn, bytes, text, verdict, block, fields }| {
            let mut details = Details::new(text, verdict, block);
            details.fields = fields;
            details.proposal(turns[turn], bytes)
        });
        Ok(proposals.collect::<Result<_>>()?)
    }

    /// Carries the chat's summary on over the turns that have left the window since.
    fn roll_summary(&self, chat: &Undreamed) -> Result<Option<ChatSummary>, Unread> {
        let (turns, known) = self.memories.ledger.read(|reader| {
            let turns = reader.spoken_turns(&Viewpoint::Owner, chat.chat)?;
            let known = reader.chat_summary(&turns)?.filter(|_| !self.options.rebuild);
            Ok((turns, known.unwrap_or_default()))
        })?;
        let earlier = &turns[..turns.len().saturating_sub(UNSUMMARISED_TURNS)];
        let new = earlier.get(known.turns..).unwrap_or_default();
        let mut sendable = self.sendable(new)?;
        if earlier.len() < FEWEST_SUMMARISED || new.is_empty() || sendable.len() < new.len() {
            return Ok(None);
        }
        sendable.retain(|turn| turn.message.kind.is_none());
        let text = llm::summarise_chat(self.client, &known.text, &plain(&sendable)).map_err(Unread::Failure)?;
        Ok((!text.is_empty()).then(|| ChatSummary::new(earlier, text)))
    }

    /// One candidate at a time, since each may bear on the memory that the one before it made. Returns whether the
    /// server still answers. If not, the rest of the candidates stay stored.
    fn consolidate_all(&self, mut is_up: bool, review: Option<&Review>, report: &mut DreamReport) -> Result<bool> {
        let (ledger, from, name) = (self.memories.ledger, self.memories.from, self.client.name());
        let mut work = Consolidation::new(self.memories, from, &name);
        ledger.write(|writer| work.begin(writer, self.options, review, report))?;
        loop {
            unless_cancelled()?;
            let step = work.weigh(ledger.read(|reader| reader.candidates(from, 1))?)?;
            let Some(Weighed { candidate, neighbours, .. }) = step.first() else {
                return ledger.write(|writer| work.end(writer, report)).map(|()| is_up);
            };
            let may_be_saved = |candidate| {
                ledger.read(|reader| {
                    Ok(may_feed_memory(reader, candidate)? && work.learner.refusal(reader, candidate)?.is_none())
                })
            };
            let mut decision = Decision::default();
            if let Some(candidate) = candidate
                && let rivals = work.learner.rivals(candidate, neighbours)
                && !rivals.is_empty()
                && may_be_saved(candidate)?
            {
                let said = candidate.quote.time.unwrap_or(self.memories.now.timestamp());
                match is_up.then(|| llm::decide(self.client, &candidate.text, said, &rivals)) {
                    Some(Ok(decided)) => decision = decided,
                    Some(Err(Failure::Unavailable(problem))) => {
                        report.warn(format!("Some statements wait for the next dream: {problem}"));
                        is_up = false;
                    }
                    // Waiting would hold up every later statement for good.
                    Some(Err(failure)) => {
                        report.warn(format!("The built-in dreamer decided on a statement: {failure}"))
                    }
                    None => {}
                }
                if !is_up {
                    return ledger.write(|writer| {
                        report.pending += writer.chats_with_candidates(from)?;
                        if let Some(dream) = report.id {
                            report.id = writer.end_dream(dream)?.then_some(dream);
                        }
                        Ok(false)
                    });
                }
            }
            ledger.write(|writer| work.take(writer, &step, Some(&decision), report))?;
        }
    }

    fn write_prose(&self, report: &mut DreamReport) -> Result<()> {
        let ledger = self.memories.ledger;
        let mut written = ledger.read(|reader| self.memories.summary(reader))?;
        if written.topics.is_empty() || !written.prose.is_empty() {
            return Ok(());
        }
        match llm::summarise_memories(self.client, &written.topics) {
            Ok(prose) => written.prose = prose,
            Err(failure) => report.warn(format!("The summary stays a list: {failure}")),
        }
        ledger.write(|writer| writer.set_prose(self.memories.project(), &written, &self.memories.summary(writer)?))
    }
}

fn plain<'t>(turns: &[&'t Stored]) -> Vec<(bool, &'t str)> {
    turns.iter().map(|turn| (is_users_own(turn), turn.message.text.as_str())).collect()
}
