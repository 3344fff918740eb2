//! The fast path: what a live turn asks for, or plainly states, takes effect before `add` returns.

use super::{Candidate, Learner, Warrant};
use super::{Lens, MemoryChange, Settings, Store};
use crate::chat::{MemoryStatus, Role};
use crate::dream::commands::{Command, command};
use crate::dream::judge;
use crate::error::{Error, Result};
use crate::ledger::{Setting, Stored, Viewpoint};
use crate::memory::{INSTRUCTIONS, Seen, checked};

/// How many earlier turns help to read a live one.
const CONTEXT_TURNS: u32 = 4;

impl Store {
    pub(in crate::store) fn learn_live(&self, lens: &Lens<'_>, rows: &[i64]) -> Result<Vec<MemoryChange>> {
        let mut changes = Vec::new();
        for &row in rows {
            let turn = self.ledger.read(|reader| {
                let Some(stored) = reader.message(&Viewpoint::Owner, row)?.filter(is_users_own) else {
                    return Ok(None);
                };
                let before = reader.beside(&Viewpoint::Owner, &stored, false, CONTEXT_TURNS)?;
                Ok(Some((reader.setting_of_chat(stored.chat)?, Settings::read(reader)?.memory, before, stored)))
            })?;
            let Some((setting, is_on, before, stored)) = turn else { continue };
            let text = &stored.message.text;
            let candidates = match command(text) {
                Some(Command::Forget(bytes)) if !setting.is_barred => {
                    changes.push(self.mute_described(lens, &stored, &text[bytes])?);
                    continue;
                }
                Some(_) if !is_on || setting.is_barred => {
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
                        setting,
                        self.judged(&[statement]).remove(0),
                        Warrant::Asked,
                    )],
                    Err(error) => {
                        changes.push(MemoryChange::refused(&error.to_string()));
                        continue;
                    }
                },
                None if is_on && !setting.is_barred => self.plain_statements(&stored, &before, &setting)?,
                _ => continue,
            };
            if !candidates.is_empty() {
                changes.extend(self.ledger.write(|writer| {
                    let mut learner = Learner::new(self, writer, &lens.now, None)?;
                    candidates.iter().try_for_each(|candidate| learner.learn(candidate).map(drop))?;
                    Ok(learner.changes)
                })?);
            }
            // Only a request lifts a tombstone.
            if candidates.iter().any(|candidate| candidate.warrant == Warrant::Asked) {
                self.ledger.mend_tombstone_copy()?;
            }
        }
        if let Some(&last) = rows.last() {
            changes.extend(self.keep_afterstate(lens, last)?);
        }
        Ok(changes)
    }

    /// `before` is nearest first.
    fn plain_statements(&self, stored: &Stored, before: &[Stored], setting: &Setting) -> Result<Vec<Candidate>> {
        let turns: Vec<(bool, &str)> =
            before.iter().rev().chain([stored]).map(|turn| (is_users_own(turn), turn.message.text.as_str())).collect();
        let found = match judge::extract(&turns, &|name| self.embedder(name)) {
            // The turn is stored, and the next dream reads it.
            Err(Error::Model { .. }) => Vec::new(),
            other => other?,
        };
        let of_this_turn = found.into_iter().filter(|found| found.turn == before.len());
        Ok(of_this_turn
            .map(|found| Candidate::said(stored, found.bytes, setting.clone(), Some(found.judged), Warrant::Live))
            .collect())
    }

    /// Words in a chat never erase: they mute, which can be undone.
    fn mute_described(&self, lens: &Lens<'_>, request: &Stored, description: &str) -> Result<MemoryChange> {
        let from = request.message.project.clone().map_or(Viewpoint::Outside, Viewpoint::Project);
        let lens = Lens { from: &from, now: lens.now.clone() };
        let all = self.memories(&lens)?;
        let is_open = |seen: &&Seen| {
            matches!(seen.memory.status, MemoryStatus::Current | MemoryStatus::Elapsed)
                && seen.memory.origin != INSTRUCTIONS
        };
        let open: Vec<&Seen> = all.iter().filter(is_open).collect();
        let meant = if description.trim().is_empty() {
            let last_said_here = |seen: &Seen| {
                seen.record
                    .grounds
                    .iter()
                    .filter_map(|ground| ground.place)
                    .filter(|place| place.0 == request.chat)
                    .max()
            };
            open.iter().filter(|seen| last_said_here(seen).is_some()).max_by_key(|seen| last_said_here(seen))
        } else {
            let ranked = self.rank_memories(&lens, &open, description)?;
            ranked
                .first()
                .filter(|best| best.coverage + best.cosine >= 0.9 || best.coverage >= 0.6)
                .map(|best| &open[best.place])
        };
        let Some(Seen { memory, record }) = meant else {
            return Ok(MemoryChange::refused("no memory matches that. `ibid memory list` shows them all"));
        };
        self.mark_memory(&lens, &memory.id, "muted in a chat", |body| body.status = MemoryStatus::Muted)?;
        let reason =
            format!("it will not be mentioned again. To erase it for good, run `ibid memory forget {}`", memory.id);
        Ok(MemoryChange { quotes: vec![request.message.text.clone()], ..MemoryChange::new("muted", record, &reason) })
    }
}

/// Typed or spoken by the user, in the main thread.
pub(in crate::store) fn is_users_own(stored: &Stored) -> bool {
    let message = &stored.message;
    stored.is_current && message.role == Role::User && message.kind.is_none() && message.branch.is_none()
}
