//! An hnsw_rs graph over the vector files, for a long-lived process on a large store.
//!
//! It lives in memory alone: a dump could not forget a vector, and would cost a one-shot search more than a scan.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use hnsw_rs::prelude::{Distance, Hnsw};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::code::{Probe, cosine_of_codes};
use super::files::VectorFiles;

const LINKS: usize = 16;
const LAYERS: usize = 16;
const BUILD_BREADTH: usize = 100;
const SEARCH_BREADTH: usize = 128;

struct Angle;

impl Distance<u8> for Angle {
    fn eval(&self, a: &[u8], b: &[u8]) -> f32 {
        // Rounding can take a cosine past 1, and hnsw_rs panics on a negative distance.
        (1.0 - cosine_of_codes(a, b)).max(0.0)
    }
}

pub(super) struct Graph {
    pub generation: u64,
    hnsw: Hnsw<'static, u8, Angle>,
    /// Equal vectors link badly, so only the first enters the graph. This lists the rows of each, by its hash.
    equal_rows: Mutex<FxHashMap<usize, Vec<u32>>>,
    rows: AtomicUsize,
    growing: AtomicBool,
}

impl Graph {
    pub fn new(files: &VectorFiles) -> Self {
        Self {
            generation: files.manifest.generation,
            hnsw: Hnsw::new(LINKS, files.manifest.rows, LAYERS, BUILD_BREADTH, Angle),
            equal_rows: Mutex::default(),
            rows: AtomicUsize::new(0),
            growing: AtomicBool::new(false),
        }
    }

    /// The graph holds the rows before this one.
    pub fn rows(&self) -> usize {
        self.rows.load(Ordering::Acquire)
    }

    /// Adds the missing rows on a thread of its own, so that no search waits.
    pub fn grow_in_background(self: &Arc<Self>, files: &Arc<VectorFiles>) {
        if self.rows() < files.manifest.rows && !self.growing.swap(true, Ordering::AcqRel) {
            let (graph, files) = (Arc::downgrade(self), Arc::clone(files));
            // Without a thread, the scan goes on serving.
            let _ = std::thread::Builder::new().name("ibid-graph".into()).spawn(move || Self::grow(&graph, &files));
        }
    }

    /// Stops early if the graph is dropped.
    pub fn grow(graph: &Weak<Self>, files: &VectorFiles) {
        while let Some(graph) = graph.upgrade() {
            let row = graph.rows();
            if row >= files.manifest.rows {
                return graph.growing.store(false, Ordering::Release);
            }
            let code = files.code(row);
            let hash = FxBuildHasher.hash_one(code) as usize;
            let is_first = {
                let mut equal_rows = graph.equal_rows.lock().unwrap_or_else(PoisonError::into_inner);
                let rows = equal_rows.entry(hash).or_default();
                rows.push(row as u32);
                rows.len() == 1
            };
            if is_first {
                graph.hnsw.insert((code, hash));
            }
            graph.rows.store(row + 1, Ordering::Release);
        }
    }

    /// The rows of about the `count` nearest distinct vectors.
    pub fn nearest(&self, probe: &Probe, count: usize) -> Vec<u32> {
        let found = self.hnsw.search(&probe.code, count, count.max(SEARCH_BREADTH));
        let equal_rows = self.equal_rows.lock().unwrap_or_else(PoisonError::into_inner);
        found.iter().filter_map(|near| equal_rows.get(&near.d_id)).flatten().copied().collect()
    }
}
