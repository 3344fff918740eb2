//! The fast path: what a live turn asks for, or plainly states, takes effect before `add` returns.

use super::{Arrival, Candidate, Learner, Memories};
use crate::advice;
use crate::error::{Error, Result};
use crate::judge;
use crate::judge::commands::{Command, command};
use crate::ledger::{EvidenceScope, Stored, Viewpoint};
use crate::memory::{VisibleMemory, checked};
use crate::types::{Action, MemoryChange, MemoryStatus, Origin, Role};

/// How many earlier turns help to read a live one.
const CONTEXT_TURNS: u32 = 4;

impl Memories<'_> {
    pub(crate) fn learn_live(&self, rows: &[i64]) -> Result<Vec<MemoryChange>> {
        let mut changes = Vec::new();
        for &row in rows {
            let turn = self.ledger.read(|reader| {
                let Some(stored) = reader.message(&Viewpoint::Owner, row)?.filter(is_users_own) else {
                    return Ok(None);
                };
                let before = reader.beside(&Viewpoint::Owner, &stored, false, CONTEXT_TURNS)?;
                Ok(Some((reader.scope_of_chat(stored.chat)?, reader.settings()?.memory, before, stored)))
            })?;
            let Some((scope, is_on, before, stored)) = turn else { continue };
            let text = &stored.message.text;
            let candidates = match command(text) {
                Some(Command::Forget(bytes)) if !scope.is_barred => {
                    changes.push(self.mute_described(&stored, &text[bytes])?);
                    continue;
                }
                Some(_) if !is_on || scope.is_barred => {
                    changes.push(MemoryChange::refused(if is_on {
                        "this chat is kept out of memory"
                    } else {
                        "memory is paused"
                    }));
                    continue;
                }
                Some(Command::Remember(bytes)) => match checked(&text[bytes.clone()]) {
                    Ok(statement) => vec![Candidate::said(
                        &stored,
                        bytes,
                        scope,
                        self.judged(&[statement]).remove(0),
                        Arrival::Asked,
                    )],
                    Err(error) => {
                        changes.push(MemoryChange::refused(&error.to_string()));
                        continue;
                    }
                },
                None if is_on && !scope.is_barred => self.plain_statements(&stored, &before, &scope)?,
                _ => continue,
            };
            if !candidates.is_empty() {
                changes.extend(self.ledger.write(|writer| {
                    let mut learner = Learner::new(self, writer, None)?;
                    candidates.iter().try_for_each(|candidate| learner.learn(candidate).map(drop))?;
                    Ok(learner.changes)
                })?);
            }
            // Only a request lifts a tombstone.
            if candidates.iter().any(|candidate| candidate.arrival == Arrival::Asked) {
                self.ledger.mend_tombstone_copy()?;
            }
        }
        if let Some(&last) = rows.last() {
            changes.extend(self.keep_afterstate(last)?);
        }
        Ok(changes)
    }

    /// `before` is nearest first.
    fn plain_statements(&self, stored: &Stored, before: &[Stored], scope: &EvidenceScope) -> Result<Vec<Candidate>> {
        let turns: Vec<(bool, &str)> =
            before.iter().rev().chain([stored]).map(|turn| (is_users_own(turn), turn.message.text.as_str())).collect();
        let found = match judge::extract(&turns, &|name| self.models.embedder(name)) {
            // The turn is stored, and the next dream reads it.
            Err(Error::Model { .. }) => Vec::new(),
            other => other?,
        };
        let of_this_turn = found.into_iter().filter(|found| found.turn == before.len());
        Ok(of_this_turn
            .map(|found| Candidate::said(stored, found.bytes, scope.clone(), Some(found.judged), Arrival::Live))
            .collect())
    }

    /// Words in a chat never erase: they mute, which can be undone.
    fn mute_described(&self, request: &Stored, description: &str) -> Result<MemoryChange> {
        let from = request.message.project.clone().map_or(Viewpoint::Outside, Viewpoint::Project);
        let here = Memories { from: &from, ..self.clone() };
        let all = here.all()?;
        let is_open = |one: &&VisibleMemory| {
            matches!(one.memory.status, MemoryStatus::Current | MemoryStatus::Elapsed)
                && one.memory.origin != Origin::Instructions
        };
        let open: Vec<&VisibleMemory> = all.iter().filter(is_open).collect();
        let meant = if description.trim().is_empty() {
            let last_said_here = |one: &VisibleMemory| {
                one.record
                    .evidence
                    .iter()
                    .filter_map(|evidence| evidence.place)
                    .filter(|place| place.0 == request.chat)
                    .max()
            };
            open.iter().filter(|one| last_said_here(one).is_some()).max_by_key(|one| last_said_here(one))
        } else {
            let ranked = self.matching(&open, description)?;
            ranked
                .first()
                .filter(|best| best.coverage + best.cosine >= 0.9 || best.coverage >= 0.6)
                .map(|best| &open[best.place])
        };
        let Some(VisibleMemory { memory, record }) = meant else {
            return Ok(MemoryChange::refused(&format!("no memory matches that. {}", advice::LIST_MEMORIES)));
        };
        here.mark_memory(&memory.id, "muted in a chat", |body| body.status = MemoryStatus::Muted)?;
        let reason = format!("it will not be mentioned again. You {}", advice::ERASE_MEMORY);
        Ok(MemoryChange {
            quotes: vec![request.message.text.clone()],
            ..MemoryChange::new(Action::Muted, record, &reason)
        })
    }
}

/// Typed or spoken by the user, in the main thread.
pub(crate) fn is_users_own(stored: &Stored) -> bool {
    let message = &stored.message;
    stored.is_current && message.role == Role::User && message.kind.is_none() && message.branch.is_none()
}
