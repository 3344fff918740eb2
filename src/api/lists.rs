//! Pages of memories and of dreams.

use serde::Serialize;

use crate::request::{Dreams, Memories};
use crate::{Dream, Ibid, Memory, MemoryStatus, Result, period};

/// The answer to [`Memories`].
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Memories"))]
#[non_exhaustive]
pub struct MemoryList {
    /// By priority, or with a query the most relevant first.
    pub memories: Vec<Memory>,
    /// Others follow.
    pub more: bool,
}

/// The answer to [`Dreams`].
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Dreams"))]
#[non_exhaustive]
pub struct DreamList {
    /// The latest first.
    pub dreams: Vec<Dream>,
    /// Earlier ones follow.
    pub more: bool,
}

/// One page, and whether more follow.
fn page<T>(all: impl Iterator<Item = T>, offset: Option<u32>, limit: Option<u32>) -> (Vec<T>, bool) {
    let mut rest = all.skip(offset.unwrap_or(0) as usize);
    (rest.by_ref().take(limit.map_or(usize::MAX, |limit| limit as usize)).collect(), rest.next().is_some())
}

impl Ibid {
    /// A page of [`memories`](Self::memories), or of [`search_memories`](Self::search_memories). Without a limit, all
    /// that remain.
    pub fn list_memories(&self, which: &Memories) -> Result<MemoryList> {
        let query = which.query.as_deref().filter(|query| !query.trim().is_empty());
        let is_same = |wanted: &Option<String>, own: &str| {
            wanted.as_ref().is_none_or(|wanted| wanted.trim().to_lowercase() == own.to_lowercase())
        };
        let status = which.status.or((!which.all).then_some(MemoryStatus::Current));
        let mut memories = self.in_sight().select(query, |one| {
            status.is_none_or(|status| status == one.memory.status)
                && is_same(&which.kind, one.memory.kind.as_str())
                && is_same(&which.topic, &one.memory.topic)
                && which.metadata.as_ref().is_none_or(|filter| one.passes(filter))
        })?;
        if which.by_date {
            memories.sort_by_key(|memory| std::cmp::Reverse(memory.said));
        }
        let (memories, more) = page(memories.into_iter(), which.offset, which.limit);
        Ok(MemoryList { memories, more })
    }

    /// A page of [`dreams`](Self::dreams), likewise.
    pub fn list_dreams(&self, which: &Dreams) -> Result<DreamList> {
        let start = |date: &Option<String>| date.as_ref().map(|date| period(date, &self.now())).transpose();
        let (after, before) = (start(&which.after)?, start(&which.before)?);
        let within = self.dreams()?.into_iter().filter(|dream| {
            after.as_ref().is_none_or(|after| dream.time >= after.start)
                && before.as_ref().is_none_or(|before| dream.time < before.start)
        });
        let (dreams, more) = page(within, which.offset, which.limit);
        Ok(DreamList { dreams, more })
    }
}
