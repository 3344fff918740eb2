//! The vector index: an exact scan of mapped files, and a graph where that pays, behind one interface.

mod code;
mod files;
mod graph;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

pub(crate) use self::code::{Probe, decode, encode};
use self::files::VectorFiles;
use self::graph::Graph;
use super::catalog::{Catalog, NONE};
use crate::error::Result;
use crate::ledger::{Position, Reader};
use crate::top::Top;

/// Below this many vectors a scan takes a few milliseconds, and a graph is not worth its memory.
const GRAPH_FROM_ROWS: usize = 250_000;
/// A process that has searched this often counts as long-lived.
const GRAPH_FROM_SEARCHES: usize = 16;
/// A graph is asked for this many times the results wanted, as a filter may reject some.
const GRAPH_SURPLUS: usize = 2;
const SAMPLE: usize = 256;
const ROWS_PER_TASK: usize = 16_384;

#[derive(Default)]
pub(crate) struct VectorIndex {
    /// Outlives snapshots.
    usage: Arc<Usage>,
}

#[derive(Default)]
struct Usage {
    searches: AtomicUsize,
    graph: Mutex<Option<Arc<Graph>>>,
}

/// The vectors of a catalog's chunks. Rows are those of the files, then those of the tail.
pub(crate) struct Vectors {
    files: Option<Arc<VectorFiles>>,
    tail: Vec<Vec<u8>>,
    chunk_of_row: Vec<u32>,
    row_of_chunk: Vec<u32>,
    usage: Arc<Usage>,
    /// Chunks that have no vector yet.
    pub pending: u64,
}

impl VectorIndex {
    pub(super) fn load(
        &self,
        files: Option<(Position, VectorFiles)>,
        ledger: &Reader<'_>,
        head: Position,
        catalog: &Catalog,
    ) -> Result<Vectors> {
        let usable = files.filter(|(position, _)| position.behind(head).is_some());
        let (indexed, files) = usable.map_or((0, None), |(position, files)| (position.seq, Some(Arc::new(files))));
        let generation = files.as_ref().map(|files| files.manifest.generation);
        // A graph of earlier files may hold vectors that have been forgotten.
        self.usage
            .graph
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take_if(|old| Some(old.generation) != generation);

        let ids = || catalog.chunks.iter().map(|chunk| chunk.id);
        let first_id = ids().min().unwrap_or(0);
        let mut chunk_of_id = vec![NONE; ids().max().map_or(0, |last| last - first_id + 1) as usize];
        ids().zip(0..).for_each(|(id, chunk)| chunk_of_id[(id - first_id) as usize] = chunk);
        let chunk_of = |id: i64| chunk_of_id.get(id.wrapping_sub(first_id) as usize).copied().unwrap_or(NONE);

        let mut chunk_of_row: Vec<u32> = files.iter().flat_map(|files| files.chunk_ids().map(chunk_of)).collect();
        let mut tail = Vec::new();
        ledger.vectors_after(indexed, |id, code| {
            chunk_of_row.push(chunk_of(id));
            tail.push(code.to_vec());
            Ok(())
        })?;
        let mut row_of_chunk = vec![NONE; catalog.chunks.len()];
        for (&chunk, row) in chunk_of_row.iter().zip(0..).filter(|&(&chunk, _)| chunk != NONE) {
            row_of_chunk[chunk as usize] = row;
        }
        let pending = row_of_chunk.iter().filter(|&&row| row == NONE).count() as u64;
        Ok(Vectors { files, tail, chunk_of_row, row_of_chunk, usage: Arc::clone(&self.usage), pending })
    }
}

impl Vectors {
    /// The vectors of the first of so many `chunks`, in memory.
    pub(super) fn of_codes(tail: Vec<Vec<u8>>, chunks: usize) -> Self {
        let chunk_of_row: Vec<u32> = (0..tail.len() as u32).collect();
        let mut row_of_chunk = chunk_of_row.clone();
        row_of_chunk.resize(chunks, NONE);
        let pending = chunks.saturating_sub(tail.len()) as u64;
        Self { files: None, tail, chunk_of_row, row_of_chunk, usage: Arc::default(), pending }
    }

    pub fn is_empty(&self) -> bool {
        self.pending == self.row_of_chunk.len() as u64
    }

    pub fn cosine(&self, probe: &Probe, chunk: u32) -> Option<f32> {
        let row = self.row_of_chunk[chunk as usize];
        (row != NONE).then(|| probe.cosine(self.code(row as usize)))
    }

    /// A probe for what `chunks` have in common.
    pub fn probe_of(&self, chunks: impl IntoIterator<Item = u32>) -> Probe {
        let rows = chunks.into_iter().map(|chunk| self.row_of_chunk[chunk as usize]).filter(|&row| row != NONE);
        Probe::between(rows.map(|row| self.code(row as usize)))
    }

    /// The cosines of an even sample of the store, in rising order: what "unrelated" looks like for this probe.
    pub fn background(&self, probe: &Probe) -> Vec<f32> {
        let mut cosines: Vec<f32> = self.sample().filter_map(|chunk| self.cosine(probe, chunk)).collect();
        cosines.sort_unstable_by(f32::total_cmp);
        cosines
    }

    fn sample(&self) -> impl Iterator<Item = u32> {
        (0..self.row_of_chunk.len() as u32).step_by(self.row_of_chunk.len().div_ceil(SAMPLE).max(1))
    }

    /// The `count` nearest of the chunks that `allowed` admits, with their cosines, nearest first.
    pub fn nearest(&self, probe: &Probe, count: usize, allowed: impl Fn(u32) -> bool + Sync) -> Vec<(u32, f32)> {
        let by_graph = self.graph().and_then(|graph| self.nearest_by_graph(&graph, probe, count, &allowed));
        by_graph.unwrap_or_else(|| self.scan(0..self.chunk_of_row.len(), probe, count, &allowed)).into_sorted()
    }

    fn graph(&self) -> Option<Arc<Graph>> {
        let files = self.files.as_ref().filter(|files| files.manifest.rows >= GRAPH_FROM_ROWS)?;
        if self.usage.searches.fetch_add(1, Ordering::Relaxed) < GRAPH_FROM_SEARCHES {
            return None;
        }
        let mut graph = self.usage.graph.lock().unwrap_or_else(PoisonError::into_inner);
        let graph = graph.get_or_insert_with(|| Arc::new(Graph::new(files)));
        if graph.generation != files.manifest.generation {
            return None;
        }
        graph.grow_in_background(files);
        Some(Arc::clone(graph))
    }

    /// Gives up under a narrow filter, where a scan is exact and cheap.
    fn nearest_by_graph(
        &self,
        graph: &Graph,
        probe: &Probe,
        count: usize,
        allowed: &(impl Fn(u32) -> bool + Sync),
    ) -> Option<Top> {
        let covered = graph.rows().min(self.rows_in_files());
        let rows = graph.nearest(probe, count * GRAPH_SURPLUS).into_iter().map(|row| row as usize);
        let found = self.best_of(rows.filter(|&row| row < covered), probe, count, allowed);
        found.is_full().then(|| found.merged(self.scan(covered..self.chunk_of_row.len(), probe, count, allowed)))
    }

    fn scan(&self, rows: Range<usize>, probe: &Probe, count: usize, allowed: &(impl Fn(u32) -> bool + Sync)) -> Top {
        if rows.len() <= ROWS_PER_TASK {
            return self.best_of(rows, probe, count, allowed);
        }
        let tasks = rows.clone().into_par_iter().step_by(ROWS_PER_TASK);
        let parts = tasks.map(|start| self.best_of(start..rows.end.min(start + ROWS_PER_TASK), probe, count, allowed));
        parts.reduce(|| Top::new(count), Top::merged)
    }

    fn best_of(
        &self,
        rows: impl Iterator<Item = usize>,
        probe: &Probe,
        count: usize,
        allowed: impl Fn(u32) -> bool,
    ) -> Top {
        let mut top = Top::new(count);
        for row in rows {
            let chunk = self.chunk_of_row[row];
            if chunk != NONE && allowed(chunk) {
                top.offer(chunk, probe.cosine(self.code(row)));
            }
        }
        top
    }

    fn rows_in_files(&self) -> usize {
        self.chunk_of_row.len() - self.tail.len()
    }

    fn code(&self, row: usize) -> &[u8] {
        match &self.files {
            Some(files) if row < files.manifest.rows => files.code(row),
            _ => &self.tail[row - self.rows_in_files()],
        }
    }
}

#[cfg(test)]
mod tests;
