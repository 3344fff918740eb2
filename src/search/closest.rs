//! Shows why a hit was found by its meaning: the sentence of it that is closest to the query.

use std::ops::Range;

use super::Hit;
use crate::embed::{Embedder, Purpose, embed_checked};
use crate::error::Result;
use crate::index::{Probe, encode};
use crate::text::sentences;

/// A hit that holds this share of the query's words shows by them why it was found.
const FOUND_BY_WORDS: f32 = 0.6;
/// Each sentence costs a vector, so only the hits that a person reads first are marked.
const MOST_MARKED: usize = 20;
const SHORTEST_SENTENCE: usize = 12;

pub(super) fn mark(hits: &mut [Hit], query: &Probe, embedder: &dyn Embedder) -> Result<()> {
    let mut all: Vec<(usize, Range<usize>)> = Vec::new();
    for (at, hit) in hits.iter().enumerate().take(MOST_MARKED).filter(|(_, hit)| hit.coverage < FOUND_BY_WORDS) {
        let own: Vec<_> = sentences(&hit.message.text).filter(|bytes| bytes.len() >= SHORTEST_SENTENCE).collect();
        if own.len() > 1 {
            all.extend(own.into_iter().map(|bytes| (at, bytes)));
        }
    }
    if all.is_empty() {
        return Ok(());
    }
    let texts: Vec<&str> = all.iter().map(|(at, bytes)| &hits[*at].message.text[bytes.clone()]).collect();
    let scored: Vec<_> = all
        .into_iter()
        .zip(embed_checked(embedder, &texts, Purpose::Passage)?.iter().map(|vector| query.cosine(&encode(vector))))
        .collect();
    for of_hit in scored.chunk_by(|a, b| a.0.0 == b.0.0) {
        if let Some(((at, bytes), _)) = of_hit.iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
            hits[*at].closest = Some(bytes.clone());
        }
    }
    Ok(())
}
