//! How near each memory is to a question, for a pack. A recall comes on every turn, so this builds no index.

use std::sync::{Arc, Mutex, PoisonError};

use jiff::ZonedDateTime;
use rustc_hash::FxHashMap;

use super::Store;
use crate::error::Result;
use crate::index::Probe;
use crate::memory::Seen;
use crate::search::Vocabulary;

pub(super) struct Bearing {
    /// Its place among the memories.
    pub place: usize,
    /// The share of the question's words that it holds.
    pub coverage: f32,
    pub cosine: f32,
    /// Its cosine with what all the memories have in common. A bland one is near to any question.
    pub blandness: f32,
}

/// The words and vectors of the memories that were last recalled from.
#[derive(Default)]
pub(in crate::store) struct LastRead(Mutex<Option<Arc<Read>>>);

pub(super) struct Read {
    pub model: String,
    /// By row, each statement with its place below.
    statements: FxHashMap<i64, (String, usize)>,
    vocabulary: Vocabulary,
    /// Empty if the model could not be had.
    codes: Vec<Vec<u8>>,
    blandness: Vec<f32>,
}

impl Store {
    pub(super) fn read_memories(&self, memories: &[&Seen]) -> Result<Arc<Read>> {
        let model = self.model_for(memories)?;
        let mut last = self.last_read.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |read: &&Arc<Read>| {
            let is_known = |seen: &&Seen| {
                read.statements.get(&seen.record.row).is_some_and(|(text, _)| *text == seen.memory.statement)
            };
            read.model == model && read.codes.len() == memories.len() && memories.iter().all(is_known)
        };
        if let Some(read) = last.as_ref().filter(is_current) {
            return Ok(Arc::clone(read));
        }
        let codes = match self.memory_codes(memories, &model) {
            Err(crate::Error::Model { .. }) => Vec::new(),
            other => other?,
        };
        let common = Probe::between(codes.iter().map(Vec::as_slice));
        let statement = |(place, seen): (usize, &&Seen)| (seen.record.row, (seen.memory.statement.clone(), place));
        Ok(Arc::clone(last.insert(Arc::new(Read {
            model,
            statements: memories.iter().enumerate().map(statement).collect(),
            vocabulary: Vocabulary::of(memories.iter().map(|seen| seen.memory.statement.as_str())),
            blandness: codes.iter().map(|code| common.cosine(code)).collect(),
            codes,
        }))))
    }
}

impl Read {
    /// For each of the `memories` that it was made for, the nearest first.
    pub fn bearings(
        &self,
        memories: &[&Seen],
        question: &str,
        now: &ZonedDateTime,
        probe: Option<&Probe>,
    ) -> Vec<Bearing> {
        let coverages = self.vocabulary.coverages(question, now);
        let bearing = |(place, seen): (usize, &&Seen)| {
            let (_, own) = self.statements[&seen.record.row];
            let of_vector =
                probe.zip(self.codes.get(own)).map(|(probe, code)| (probe.cosine(code), self.blandness[own]));
            let (cosine, blandness) = of_vector.unwrap_or_default();
            Bearing { place, coverage: coverages[own], cosine, blandness }
        };
        let mut all: Vec<Bearing> = memories.iter().enumerate().map(bearing).collect();
        // Each sign is scaled by its best, as in a search of chats.
        let best = |sign: fn(&Bearing) -> f32| all.iter().map(sign).fold(0.01, f32::max);
        let (coverage, cosine) = (best(|one| one.coverage), best(|one| one.cosine));
        let nearness = |one: &Bearing| one.coverage / coverage + one.cosine / cosine;
        all.sort_by(|a, b| nearness(b).total_cmp(&nearness(a)));
        all
    }
}
