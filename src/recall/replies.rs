//! Finds what the assistant once said. A question about a reply often shares more with the turn that it answered.

use super::Recaller;
use crate::error::{Error, Result};
use crate::memory::VisibleMemory;
use crate::search::Hit;
use crate::types::{Cite, Message, Role};

/// So many of the best memories, and of the best hits, lead to their replies.
const LEADS: usize = 8;
const MOST: usize = 5;
/// The reply to a follow-up lies within so many messages, and has this weight.
const REACH: u32 = 3;
const FOLLOW_UP: f32 = 0.5;
/// In reciprocal rank fusion, a higher one lets the first places count for less.
const DAMPING: f32 = 2.0;

impl Recaller<'_> {
    /// The assistant's turns among `hits`, fused with the replies to the user's and to the `relevant` memories.
    pub(super) fn replies(&self, relevant: &[&VisibleMemory], hits: &[Hit]) -> Result<Vec<Hit>> {
        let mut replies: Vec<(Hit, f32)> = Vec::new();
        let mut offer = |reply: Hit, rank: usize, weight: f32| {
            let share = weight / (DAMPING + rank as f32);
            match replies.iter_mut().find(|(known, _)| known.cite.key == reply.cite.key) {
                Some((_, score)) => *score += share,
                None => replies.push((reply, share)),
            }
        };
        let own = hits.iter().filter(|hit| is_reply(&hit.message));
        own.take(LEADS).enumerate().for_each(|(rank, hit)| offer(hit.clone(), rank, 1.0));
        let asked = hits.iter().filter(|hit| hit.message.role == Role::User).map(|hit| hit.cite);
        let said = |one: &&VisibleMemory| Some(one.record.evidence.iter().rfind(|one| one.place.is_some())?.cite);
        for (rank, cite) in
            asked.take(LEADS).enumerate().chain(relevant.iter().filter_map(said).take(LEADS).enumerate())
        {
            let following = self.replies_after(cite)?.into_iter();
            following.zip([1.0, FOLLOW_UP]).for_each(|(reply, weight)| offer(reply, rank, weight));
        }
        replies.sort_by(|a, b| b.1.total_cmp(&a.1));
        replies.truncate(MOST);
        Ok(replies.into_iter().map(|(reply, _)| reply).collect())
    }

    /// There are none if the cited turn has just been forgotten.
    fn replies_after(&self, cite: Cite) -> Result<Vec<Hit>> {
        let from = self.memories.from;
        let turns = self.memories.ledger.read(|reader| match reader.cited(from, cite) {
            Err(Error::NotFound(_)) => Ok(Vec::new()),
            cited => reader.beside(from, &cited?, true, REACH),
        })?;
        Ok(turns.into_iter().filter(|turn| is_reply(&turn.message)).filter_map(Hit::opening).collect())
    }
}

fn is_reply(message: &Message) -> bool {
    message.role == Role::Assistant && message.kind.is_none()
}
