//! The fast path: what a live turn asks for, or plainly states, takes effect before `add` returns.

use std::ops::Range;

use super::{Arrival, Candidate, ChatPart, Extractor, Learner, Memories, checked, follow_edits, is_users_own};
use crate::error::{Error, Result};
use crate::judge::commands::{Command, command};
use crate::judge::{Belief, is_in_game};
use crate::ledger::{EvidenceScope, Reader, Stored, Viewpoint};
use crate::text::cues::Words;
use crate::types::{Action, MemoryChange, MemoryKind};

/// How many earlier turns help to read a live one, besides the chat's first.
const CONTEXT_TURNS: u32 = 8;
/// People also say these of the task at hand, so the judge must agree that what follows may last.
const IN_PASSING: &str = "_in_mind_|_t_forget_|_not_forget_|잊지|别忘|別忘";

impl Memories<'_> {
    /// `has_edits` says that some stored message now has another text.
    pub(crate) fn learn_live(&self, rows: &[i64], has_edits: bool) -> Result<Vec<MemoryChange>> {
        let mut changes = Vec::new();
        for &row in rows {
            if let Some(chat) = self.ledger.read(|reader| leading_up_to(reader, self.from, row))? {
                let from = Viewpoint::of(chat.turns.last().and_then(|turn| turn.message.project.as_deref()));
                let here = Memories { from: &from, ..self.clone() };
                changes.extend(here.retold(here.learn_from_last(chat)?)?);
            }
        }
        if has_edits {
            changes.extend(self.retold(self.ledger.write(|writer| follow_edits(writer, self.now.timestamp(), None))?)?);
        }
        if let Some(&last) = rows.last() {
            changes.extend(self.keep_afterstate(last)?);
        }
        Ok(changes)
    }

    fn learn_from_last(&self, chat: ChatPart) -> Result<Vec<MemoryChange>> {
        let Some(turn) = chat.wanted.last().map(|&at| &chat.turns[at]) else { return Ok(Vec::new()) };
        let (scope, settings) =
            self.ledger.read(|reader| Ok((reader.scope_of_chat(turn.chat)?, reader.settings()?)))?;
        let (is_on, (why_off, _)) = (settings.memory, settings.why_no_memory("memory is paused"));
        match command(&turn.message.text) {
            Some(Command::Forget(_) | Command::Avoid(_) | Command::ForgetLast | Command::Remember(_))
                if scope.is_barred =>
            {
                Ok(vec![MemoryChange::refused("this chat is kept out of memory")])
            }
            Some(Command::Forget(bytes)) => self.forget_described(turn, bytes, false),
            Some(Command::Avoid(bytes)) => self.forget_described(turn, bytes, true),
            Some(Command::ForgetLast) => self.forget_last(&chat),
            Some(Command::Remember(_)) if !is_on => Ok(vec![MemoryChange::refused(why_off)]),
            _ if !is_on || scope.is_barred => Ok(Vec::new()),
            Some(Command::Remember(bytes)) => self.remember_said(&chat, turn, bytes, scope),
            correction => {
                let mut changes = self.overhear(&chat)?;
                // "That's wrong, I live in Graz" has said by now what it replaces.
                if let Some(correction) =
                    correction.filter(|_| changes.iter().all(|change| change.action != Action::Superseded))
                {
                    changes.extend(self.take_back(&chat, correction == Command::Deny)?);
                }
                Ok(changes)
            }
        }
    }

    /// Without its model the turn is still stored, and the next dream reads it.
    fn overhear(&self, chat: &ChatPart) -> Result<Vec<MemoryChange>> {
        let findings = match Extractor::new(self, None) {
            // The turn is stored by now, so blocks that cannot be read must not fail its `add`.
            Err(error @ Error::Input { .. }) => return Ok(vec![MemoryChange::refused(&error.to_string())]),
            extractor => extractor?.extract(std::slice::from_ref(chat))?.remove(0),
        };
        let candidates: Vec<Option<Candidate>> = self.ledger.read(|reader| {
            findings.proposals.iter().map(|proposal| Candidate::proposed(reader, proposal, Arrival::Live)).collect()
        })?;
        if !findings.readings.is_empty() {
            self.ledger.write(|writer| writer.add_readings(&findings.readings))?;
        }
        self.learned(&candidates.into_iter().flatten().collect::<Vec<_>>())
    }

    fn remember_said(
        &self,
        chat: &ChatPart,
        turn: &Stored,
        bytes: Range<usize>,
        scope: EvidenceScope,
    ) -> Result<Vec<MemoryChange>> {
        let text = &turn.message.text;
        let mut verdict = match checked(&text[bytes.clone()]) {
            Ok(statement) => self.judged(&[statement])?.remove(0),
            Err(error) => return Ok(vec![MemoryChange::refused(&error.to_string())]),
        };
        let is_unlikely = verdict.as_ref().is_some_and(|verdict| verdict.belief == Belief::Unlikely);
        if is_in_game(&chat.conversation()) || (is_unlikely && Words::new(text).has(IN_PASSING)) {
            return self.overhear(chat);
        }
        // An order for the task at hand is saved as asked, but does not head every pack.
        for verdict in verdict.iter_mut().filter(|verdict| is_unlikely && verdict.kind == MemoryKind::Instruction) {
            verdict.kind = MemoryKind::Fact;
        }
        self.learned(&[Candidate::said(turn, bytes, scope, verdict, Arrival::Asked)])
    }

    fn learned(&self, candidates: &[Candidate]) -> Result<Vec<MemoryChange>> {
        let mut learner = Learner::new(self);
        learner.learn(candidates)?;
        Ok(learner.changes)
    }
}

/// The user's turn in that row, after the chat's first and the few before it. A turn that has gone to a chat out of
/// sight commands nothing there, and is left to a dream.
fn leading_up_to(reader: &Reader<'_>, from: &Viewpoint, row: i64) -> Result<Option<ChatPart>> {
    let Some(turn) = reader.message(from.as_owner(), row)?.filter(is_users_own) else { return Ok(None) };
    let mut turns = reader.beside(&Viewpoint::Owner, &turn, false, CONTEXT_TURNS)?;
    if let Some(first) =
        reader.opening_of_chat(turn.chat)?.filter(|&first| first != row && turns.iter().all(|turn| turn.row != first))
    {
        turns.extend(reader.message(&Viewpoint::Owner, first)?);
    }
    turns.reverse();
    turns.push(turn);
    ChatPart::new(reader, turns, |turn| turn.row == row).map(Some)
}
