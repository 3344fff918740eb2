//! Keeps what the assistant left open, for a few days, or longer if a dream finds it still open.

use jiff::{SignedDuration, Timestamp};

use super::{Arrival, Candidate, Memories};
use crate::error::Result;
use crate::judge::{Sensitivity, left_open};
use crate::ledger::{Author, Body, Edit, Viewpoint, Writer};
use crate::types::{Action, MemoryChange, MemoryKind, MemoryStatus, Origin, Role, Subject};

const UNCONFIRMED: SignedDuration = SignedDuration::from_hours(3 * 24);
const CONFIRMED: SignedDuration = SignedDuration::from_hours(30 * 24);

fn lasting(said: Timestamp, span: SignedDuration) -> Option<(Timestamp, Timestamp)> {
    Some((said, said.checked_add(span).unwrap_or(said)))
}

impl Memories<'_> {
    /// `message` is the last of some live turns.
    pub(super) fn keep_afterstate(&self, message: i64) -> Result<Vec<MemoryChange>> {
        let answer = self.ledger.read(|reader| {
            let settings = reader.settings()?;
            let stored = reader.message(&Viewpoint::Owner, message)?.filter(|_| settings.afterstate && settings.memory);
            stored.map(|stored| Ok((reader.scope_of_chat(stored.chat)?, stored))).transpose()
        })?;
        let is_answer = |(scope, stored): &(crate::ledger::EvidenceScope, crate::ledger::Stored)| {
            !scope.is_barred && stored.message.role == Role::Assistant && stored.message.branch.is_none()
        };
        let Some((scope, stored)) = answer.filter(is_answer) else { return Ok(Vec::new()) };
        let mut changes = Vec::new();
        for (kind, bytes) in left_open(&stored.message.text) {
            let judged = self.judged(&[&stored.message.text[bytes.clone()]])?.remove(0);
            let is_ordinary = judged.as_ref().is_some_and(|verdict| verdict.sensitivity == Sensitivity::Ordinary);
            let Candidate { text, quote, .. } = Candidate::said(&stored, bytes, scope.clone(), None, Arrival::Live);
            let period = lasting(quote.time.unwrap_or(self.now.timestamp()), UNCONFIRMED);
            let (kind, topic, subject) = (kind, "left open".to_owned(), Subject::Agent);
            let body = Body { text, wording: quote.key, kind, topic, subject, period, ..Body::default() };
            let edit = Edit { time: self.now.timestamp(), reason: "the assistant left it open", dream: None };
            if is_ordinary {
                changes.push(self.ledger.write(|writer| {
                    let row = writer.add_memory(None, (&Origin::Afterstate, Role::Assistant), &body, edit)?;
                    writer.add_evidence(row, &quote, None)?;
                    Ok(MemoryChange::new(Action::Added, &writer.record(row)?, edit.reason))
                })?);
            }
        }
        Ok(changes)
    }
}

/// A dream's part: closes what the chat went on to deal with, and confirms what has not expired and is still open.
pub(crate) fn review_afterstate(writer: &Writer<'_>, now: Timestamp, dream: i64) -> Result<Vec<MemoryChange>> {
    let mut changes = Vec::new();
    for record in writer.records()? {
        let is_open = record.origin == Origin::Afterstate
            && record.body.status == MemoryStatus::Current
            && record.body.author == Author::Learned;
        let (Some((said, _)), Some((_, message))) = (
            record.body.period.filter(|&(_, end)| is_open && end > now),
            record.evidence.first().and_then(|evidence| evidence.place),
        ) else {
            continue;
        };
        let since = writer.roles_after(message)?;
        let (action, reason, body) = match record.body.kind {
            MemoryKind::OpenQuestion if since.contains(&Role::User) => (
                Action::Superseded,
                "the user has answered",
                Body { status: MemoryStatus::Superseded, ..record.body.clone() },
            ),
            // The assistant may have kept it since, so it is left to expire.
            MemoryKind::Promise if since.contains(&Role::Assistant) => continue,
            _ => {
                (Action::Updated, "it is still open", Body { period: lasting(said, CONFIRMED), ..record.body.clone() })
            }
        };
        if body != record.body {
            writer.revise(&record, &body, Edit { time: now, reason, dream: Some(dream) })?;
            changes.push(MemoryChange::new(action, &record, reason));
        }
    }
    Ok(changes)
}
