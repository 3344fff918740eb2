//! A number for how well a memory answers a query, for callers that cut a list by a threshold of their own.

use super::rank::Asked;
use super::{Memories, VisibleMemory};
use crate::error::Result;
use crate::search::{by_words_alone, check_length};
use crate::text::cues::Words;

/// "What do you know about me?" is near no memory in its words or meaning, and asks for all of them.
const ASKED_FOR_ALL: f32 = 0.5;

impl Memories<'_> {
    /// The nearest of the memories with these ids, the best first, each with a score from 0 to 1.
    pub fn scores(&self, query: &str, ids: &[String]) -> Result<Vec<(String, f32)>> {
        check_length(query)?;
        let (all, ids) = (self.all()?, ids.iter().collect::<rustc_hash::FxHashSet<_>>());
        let memories: Vec<&VisibleMemory> = all.iter().filter(|one| ids.contains(&one.memory.id)).collect();
        if memories.is_empty() {
            return Ok(Vec::new());
        }
        let (ranker, needs) = (self.ranker(&memories)?, self.needs_of(query));
        let asked = Asked { text: query, now: &self.now, needs: needs.as_ref(), hits: None };
        let least = if Words::new(query).asks_about_self() { ASKED_FOR_ALL } else { 0.0 };
        let mut scores = Vec::new();
        for found in self.rank(&ranker, &memories, &asked) {
            // Either is enough: that it is like the query, or that the query calls for it.
            let likeness = found.cosine.max(by_words_alone(found.coverage)).clamp(least, 1.0);
            scores.push((memories[found.place].memory.id.clone(), 1.0 - (1.0 - likeness) * (1.0 - found.chance)));
        }
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(scores)
    }
}
