//! BM25 of chunks and turns, from the index's postings.

use super::terms::Term;
use crate::error::Result;
use crate::index::{Catalog, Keywords};

const K1: f32 = 1.2;
const B: f32 = 0.75;

pub(super) struct Lexical<'a> {
    catalog: &'a Catalog,
    chunk_scores: Vec<f32>,
    turn_scores: Vec<f32>,
    /// The turns that hold any term.
    pub matching: Vec<u32>,
}

impl<'a> Lexical<'a> {
    pub fn new(keywords: &'a Keywords, terms: &[Term]) -> Result<Self> {
        let catalog = &keywords.catalog;
        let (mut chunk_scores, mut turn_scores) = (vec![0.0; catalog.chunks.len()], vec![0.0; catalog.turns.len()]);
        let mean_length = |count: usize| (catalog.total_length as f32 / count as f32).max(1.0);
        let (mean_chunk, mean_turn) = (mean_length(catalog.chunks.len()), mean_length(catalog.turns.len()));
        let mut matching = Vec::new();
        for term in terms {
            let chunks = keywords.postings(&term.text)?;
            let turns = pooled(&chunks, |chunk| catalog.chunk(chunk).turn);
            let weight = term.weight * idf(turns.len(), catalog.turns.len());
            for (chunk, count) in chunks {
                chunk_scores[chunk as usize] +=
                    weight * saturated(count, catalog.chunk(chunk).length as f32 / mean_chunk);
            }
            for (turn, count) in turns {
                if turn_scores[turn as usize] == 0.0 {
                    matching.push(turn);
                }
                turn_scores[turn as usize] += weight * saturated(count, catalog.turn(turn).length as f32 / mean_turn);
            }
        }
        Ok(Self { catalog, chunk_scores, turn_scores, matching })
    }

    pub fn chunk(&self, chunk: u32) -> f32 {
        self.chunk_scores[chunk as usize]
    }

    /// Half the whole message's score and half its best chunk's, so that a long message is not buried by its length.
    pub fn turn(&self, turn: u32) -> f32 {
        let best_chunk = self.catalog.turn(turn).chunks.clone().map(|chunk| self.chunk(chunk)).fold(0.0, f32::max);
        (self.turn_scores[turn as usize] + best_chunk) / 2.0
    }
}

/// Adds up the counts of postings that have the same owner.
fn pooled(postings: &[(u32, u32)], owner: impl Fn(u32) -> u32) -> Vec<(u32, u32)> {
    let mut pooled: Vec<(u32, u32)> = Vec::new();
    for &(item, count) in postings {
        match (owner(item), pooled.last_mut()) {
            (owner, Some((last, total))) if *last == owner => *total += count,
            (owner, _) => pooled.push((owner, count)),
        }
    }
    pooled
}

fn idf(holding: usize, all: usize) -> f32 {
    (((all - holding) as f32 + 0.5) / (holding as f32 + 0.5)).ln_1p()
}

fn saturated(count: u32, relative_length: f32) -> f32 {
    count as f32 * (K1 + 1.0) / (count as f32 + K1 * (1.0 - B + B * relative_length))
}
