//! Keeps what was muted out of a pack's passages.

use super::Recaller;
use crate::error::{Error, Result};
use crate::judge::commands::asks_to_forget;
use crate::ledger::Stored;
use crate::memory::VisibleMemory;
use crate::search::Hit;
use crate::types::{Cite, Message, Role};

/// "Forget that …" says again what was muted.
pub(super) fn repeats_muted(key: u64, message: &Message, muted: &[&VisibleMemory]) -> bool {
    muted.iter().flat_map(|one| &one.memory.evidence).any(|quote| quote.cite.key == key)
        || (message.role == Role::User && asks_to_forget(&message.text))
}

impl Recaller<'_> {
    /// Leaves out the turns that say a muted thing, and the replies to them, which often say it again.
    pub(super) fn without_muted(&self, hits: Vec<Hit>, muted: &[&VisibleMemory]) -> Result<Vec<Hit>> {
        let mut kept = Vec::with_capacity(hits.len());
        for hit in hits.into_iter().filter(|hit| !repeats_muted(hit.cite.key, &hit.message, muted)) {
            let may_echo = !muted.is_empty() && hit.message.role == Role::Assistant;
            let turns = if may_echo { self.turns_from(hit.cite, false, 1)? } else { Vec::new() };
            kept.extend(turns.iter().all(|turn| !repeats_muted(turn.key, &turn.message, muted)).then_some(hit));
        }
        Ok(kept)
    }

    /// The cited turn, then up to `reach` on one side of it. There are none if it has just been forgotten.
    pub(super) fn turns_from(&self, cite: Cite, after: bool, reach: u32) -> Result<Vec<Stored>> {
        self.memories.ledger.read(|reader| match reader.cited(self.memories.from, cite) {
            Err(Error::NotFound(_)) => Ok(Vec::new()),
            cited => {
                let cited = cited?;
                let beside = reader.beside(self.memories.from, &cited, after, reach)?;
                Ok([cited].into_iter().chain(beside).collect())
            }
        })
    }
}
