//! The vector index: a scan of mapped files, through a sketch once they are large, or through a graph if the user chooses.

mod code;
mod files;
mod graph;
mod sketch;
mod sketched;
mod survey;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use self::code::{Probe, decode, encode};
use self::files::VectorFiles;
use self::graph::Graph;
use super::catalog::{Catalog, NONE};
use crate::error::Result;
use crate::ledger::{Position, Reader};
use crate::progress::{Observer, Progress};
use crate::types::SourceKind;
use crate::util::{Top, prefetch, with_helper};

/// A process that has searched this often counts as long-lived.
const GRAPH_FROM_SEARCHES: usize = 16;
/// A graph is asked for this many times the results wanted, as a filter may reject some.
const GRAPH_SURPLUS: usize = 2;
/// A row is rescored unless its estimate is so many standard errors below the last of the first hits, or fewer below
/// the last of the whole list.
const FIRST_HITS: usize = 10;
const ERRORS_BELOW_FIRST: f32 = 2.3;
const ERRORS_BELOW_LAST: f32 = 0.8;
/// What a filter admits is scanned exactly if it is one chunk in so many, or fewer.
const NARROW: usize = 48;
const SAMPLE: usize = 256;
const ROWS_PER_TASK: usize = 16_384;
/// A row is asked for this many rows before it is scored.
const ROWS_AHEAD: usize = 4;
/// From this many rows on, a helper is offered half of the rescoring.
const SHARED_FROM_ROWS: usize = 128;

pub(crate) struct VectorIndex {
    /// Outlives snapshots.
    usage: Arc<Usage>,
}

#[derive(Default)]
struct Usage {
    observer: Option<Observer>,
    wants_graph: AtomicBool,
    has_used_graph: AtomicBool,
    searches: AtomicUsize,
    graph: Mutex<Option<Arc<Graph>>>,
}

/// Chunks that are spread evenly, each with its row if it has a vector.
type Sample = OnceLock<Vec<(u32, Option<usize>)>>;

/// The vectors of a catalog's chunks. Rows are those of the files, then those of the tail.
pub(crate) struct Vectors {
    files: Option<Arc<VectorFiles>>,
    /// Each with its chunk's id.
    tail: Vec<(i64, Vec<u8>)>,
    /// Of the rows that the sketch does not cover.
    row_of_id: FxHashMap<i64, usize>,
    catalog: Arc<Catalog>,
    sample: Sample,
    shelf_samples: [Sample; 4],
    usage: Arc<Usage>,
    /// Chunks that have no vector yet.
    pub pending: u64,
}

impl VectorIndex {
    pub(super) fn new(observer: &Observer) -> Self {
        Self { usage: Arc::new(Usage { observer: Some(Arc::clone(observer)), ..Usage::default() }) }
    }

    /// Follows the setting `vector-graph`.
    pub(super) fn want_graph(&self, is_wanted: bool) {
        self.usage.wants_graph.store(is_wanted, Ordering::Relaxed);
        self.usage.graph.lock().unwrap_or_else(PoisonError::into_inner).take_if(|_| !is_wanted);
    }

    pub(super) fn load(
        &self,
        files: Option<(Position, VectorFiles)>,
        ledger: &Reader<'_>,
        head: Position,
        catalog: &Arc<Catalog>,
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

        let mut tail = Vec::new();
        ledger.vectors_after(indexed, |id, code| {
            tail.push((id, code.to_vec()));
            Ok(())
        })?;
        Ok(Vectors { usage: Arc::clone(&self.usage), pending: ledger.pending()?, ..Vectors::new(files, tail, catalog) })
    }
}

impl Vectors {
    fn new(files: Option<Arc<VectorFiles>>, tail: Vec<(i64, Vec<u8>)>, catalog: &Arc<Catalog>) -> Self {
        let (row_of_id, sample, shelf_samples, usage) = Default::default();
        let mut vectors =
            Self { files, tail, row_of_id, catalog: Arc::clone(catalog), sample, shelf_samples, usage, pending: 0 };
        vectors.row_of_id = (vectors.sketched_rows()..vectors.rows()).map(|row| (vectors.id(row), row)).collect();
        vectors
    }

    pub fn is_empty(&self) -> bool {
        (0..self.rows()).rev().all(|row| self.catalog.chunk_of_id(self.id(row)).is_none())
    }

    pub fn cosine(&self, probe: &Probe, chunk: u32) -> Option<f32> {
        self.code_of(chunk).map(|code| probe.cosine(code))
    }

    pub fn cosine_between(&self, a: u32, b: u32) -> Option<f32> {
        Some(code::cosine_of_codes(self.code_of(a)?, self.code_of(b)?))
    }

    /// The cosine with what `chunks` have in common, if any has a vector.
    pub fn cosine_of_sum(&self, probe: &Probe, chunks: impl Iterator<Item = u32> + Clone) -> Option<f32> {
        probe.cosine_of_sum(chunks.filter_map(|chunk| self.code_of(chunk)))
    }

    /// Brings the vectors of `chunks` into the processor's cache.
    pub fn prefetch(&self, chunks: impl Iterator<Item = u32>) {
        self.rows_of(chunks).into_iter().for_each(|(_, row)| prefetch(self.code(row)));
    }

    /// A probe for what `chunks` have in common.
    pub fn probe_of(&self, chunks: impl IntoIterator<Item = u32>) -> Probe {
        Probe::between(chunks.into_iter().filter_map(|chunk| self.code_of(chunk)))
    }

    /// The cosines of an even sample of a shelf or of all, in rising order: what "unrelated" looks like for this probe.
    pub fn background(&self, probe: &Probe, shelf: Option<SourceKind>) -> Vec<f32> {
        let of_shelf = |shelf: SourceKind| {
            let draw = || self.catalog.sample_of(shelf, SAMPLE).map(|chunk| (chunk, self.row_of(chunk))).collect();
            &self.shelf_samples[shelf as usize].get_or_init(draw)[..]
        };
        let sample = shelf.map_or_else(|| self.sample(), of_shelf);
        let mut cosines: Vec<f32> = self.scored(probe, &with_rows(sample)).map(|(_, cosine)| cosine).collect();
        cosines.sort_unstable_by(f32::total_cmp);
        cosines
    }

    /// The `count` nearest of the chunks that `allowed` admits, with their cosines, nearest first.
    pub fn nearest(&self, probe: &Probe, count: usize, allowed: impl Fn(u32) -> bool + Sync) -> Vec<(u32, f32)> {
        let is_narrow =
            || self.sample().iter().filter(|(chunk, _)| allowed(*chunk)).count() * NARROW <= self.sample().len();
        if self.sketched_rows() > 0 && is_narrow() {
            return self.nearest_of(probe, count, self.catalog.current_chunks().filter(|&chunk| allowed(chunk)));
        }
        let by_graph = self.graph().and_then(|graph| self.nearest_by_graph(&graph, probe, count, &allowed));
        if by_graph.is_some()
            && !self.usage.has_used_graph.swap(true, Ordering::Relaxed)
            && let Some(observer) = &self.usage.observer
        {
            observer(Progress::Notice("The vector graph is built, and searches now go through it."));
        }
        by_graph.unwrap_or_else(|| self.nearest_by_sketch(probe, count, &allowed)).into_sorted()
    }

    /// Whether so many turns are searched sooner by [`nearest_of`](Self::nearest_of) than through a filter.
    pub fn are_few(&self, turns: usize) -> bool {
        turns * NARROW <= self.catalog.totals.turns
    }

    /// The `count` nearest of `chunks`, by an exact scan.
    pub fn nearest_of(&self, probe: &Probe, count: usize, chunks: impl Iterator<Item = u32>) -> Vec<(u32, f32)> {
        Top::of(count, self.scored(probe, &self.rows_of(chunks)))
    }

    fn sample(&self) -> &[(u32, Option<usize>)] {
        self.sample.get_or_init(|| self.catalog.sample(SAMPLE).map(|chunk| (chunk, self.row_of(chunk))).collect())
    }

    /// Rows that the filter rejects never raise the bar, so a filter costs time and no recall.
    fn nearest_by_sketch(&self, probe: &Probe, count: usize, allowed: &(impl Fn(u32) -> bool + Sync)) -> Top {
        let mut top = self.scan(self.sketched_rows()..self.rows(), probe, count, allowed);
        if let Some(sketched) = self.files.as_ref().and_then(|files| files.sketched.as_ref()) {
            let survey = probe.survey.get_or_init(|| sketched.survey(&probe.unit_vector()));
            survey.descend(count.saturating_mul(3), |rows| {
                let score = |rows: &[usize]| {
                    self.scored(probe, &self.admitted(rows.iter().copied(), allowed)).collect::<Vec<_>>()
                };
                let (front, back) = rows.split_at(rows.len() / 2);
                let halves = if rows.len() < SHARED_FROM_ROWS {
                    (score(front), score(back))
                } else {
                    with_helper(|| score(front), || score(back))
                };
                halves.0.into_iter().chain(halves.1).for_each(|(chunk, cosine)| top.offer(chunk, cosine));
                let first = top.score_at(FIRST_HITS.min(count)) - ERRORS_BELOW_FIRST * survey.error;
                first.min(top.score_at(count) - ERRORS_BELOW_LAST * survey.error)
            });
        }
        top
    }

    fn graph(&self) -> Option<Arc<Graph>> {
        let files = self.files.as_ref().filter(|_| self.usage.wants_graph.load(Ordering::Relaxed))?;
        if self.usage.searches.fetch_add(1, Ordering::Relaxed) < GRAPH_FROM_SEARCHES {
            return None;
        }
        let mut graph = self.usage.graph.lock().unwrap_or_else(PoisonError::into_inner);
        let graph = graph.get_or_insert_with(|| Arc::new(Graph::new(files)));
        if graph.generation != files.manifest.generation {
            return None;
        }
        graph.grow_in_background(files);
        // What the graph lacks is scanned exactly, so the sketch serves until that is little.
        (files.manifest.rows.saturating_sub(graph.rows()) * NARROW <= files.manifest.rows).then(|| Arc::clone(graph))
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
        let rows = graph.nearest(probe, count.min(covered) * GRAPH_SURPLUS).into_iter().map(|row| row as usize);
        let found = self.best_of(rows.filter(|&row| row < covered), probe, count, allowed);
        found.is_full().then(|| found.merged(self.scan(covered..self.rows(), probe, count, allowed)))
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
        self.scored(probe, &self.admitted(rows, allowed)).for_each(|(chunk, cosine)| top.offer(chunk, cosine));
        top
    }

    /// Those of `rows` whose chunks are current and allowed, each after its chunk.
    fn admitted(&self, rows: impl Iterator<Item = usize>, allowed: impl Fn(u32) -> bool) -> Vec<(u32, usize)> {
        // Each step is a loop of its own, so that its reads of memory overlap.
        let ids: Vec<(i64, usize)> = rows.map(|row| (self.id(row), row)).collect();
        let mut rows: Vec<(u32, usize)> =
            ids.iter().map(|&(id, row)| (self.catalog.chunk_of_id(id).unwrap_or(NONE), row)).collect();
        rows.retain(|&(chunk, _)| chunk != NONE && allowed(chunk));
        rows
    }

    /// Each of some chunks, given with their rows, and its cosine.
    fn scored(&self, probe: &Probe, rows: &[(u32, usize)]) -> impl Iterator<Item = (u32, f32)> {
        let mut ahead = rows.iter().map(|&(_, row)| prefetch(self.code(row)));
        ahead.by_ref().take(ROWS_AHEAD).for_each(drop);
        rows.iter().map(move |&(chunk, row)| {
            ahead.next();
            (chunk, probe.cosine(self.code(row)))
        })
    }

    fn rows(&self) -> usize {
        self.rows_in_files() + self.tail.len()
    }

    fn rows_in_files(&self) -> usize {
        self.files.as_ref().map_or(0, |files| files.manifest.rows)
    }

    fn sketched_rows(&self) -> usize {
        self.files.as_ref().map_or(0, |files| files.sketched_rows())
    }

    #[inline]
    fn id(&self, row: usize) -> i64 {
        match &self.files {
            Some(files) if row < files.manifest.rows => files.chunk_id(row),
            _ => self.tail[row - self.rows_in_files()].0,
        }
    }

    #[inline]
    fn code(&self, row: usize) -> &[u8] {
        match &self.files {
            Some(files) if row < files.manifest.rows => files.code(row),
            _ => &self.tail[row - self.rows_in_files()].1,
        }
    }

    fn code_of(&self, chunk: u32) -> Option<&[u8]> {
        self.row_of(chunk).map(|row| self.code(row))
    }

    /// Those of `chunks` that have a vector, each with its row.
    fn rows_of(&self, chunks: impl Iterator<Item = u32>) -> Vec<(u32, usize)> {
        // Each step is a loop of its own, so that its reads of memory overlap.
        let chunks: Vec<u32> = chunks.collect();
        let ids: Vec<(u32, i64)> = chunks.iter().map(|&chunk| (chunk, self.catalog.chunk(chunk).id)).collect();
        with_rows(&ids.iter().map(|&(chunk, id)| (chunk, self.row_of_id(id))).collect::<Vec<_>>())
    }

    fn row_of(&self, chunk: u32) -> Option<usize> {
        self.row_of_id(self.catalog.chunk(chunk).id)
    }

    #[inline]
    fn row_of_id(&self, id: i64) -> Option<usize> {
        let in_sketch = self.files.as_ref().and_then(|files| files.sketched.as_ref()?.row_of(id));
        in_sketch.or_else(|| self.row_of_id.get(&id).copied())
    }
}

fn with_rows(chunks: &[(u32, Option<usize>)]) -> Vec<(u32, usize)> {
    chunks.iter().filter_map(|&(chunk, row)| Some((chunk, row?))).collect()
}

#[cfg(test)]
mod tests;
