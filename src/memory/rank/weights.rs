//! The two logistic regressions that say whether a memory, or a passage, bears on a request.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::embed::MULTILINGUAL_MODEL;

/// The probabilities from which an item goes into a pack. They are low, since the fit counts only the one item that
/// answers a question, and not all that help. A passage takes several times the room of a memory.
pub(crate) const MEMORY_BEARS_FROM: f32 = 0.01;
pub(crate) const PASSAGE_BEARS_FROM: f32 = 0.04;

/// Each sign's name and weight, in the order of the signs.
#[derive(Serialize, Deserialize)]
pub(crate) struct Weights {
    pub memory: Vec<(String, f32)>,
    pub passage: Vec<(String, f32)>,
}

impl Weights {
    /// Any model but the multilingual default takes the English default's.
    pub fn of(model: &str) -> &'static Self {
        static BUILT_IN: LazyLock<[Weights; 2]> = LazyLock::new(|| {
            serde_json::from_str(include_str!("../../../models/recall.json")).expect("the built-in weights are whole")
        });
        &BUILT_IN[usize::from(model == MULTILINGUAL_MODEL)]
    }

    pub fn of_memory(&self, signs: &[f32]) -> f32 {
        sum(&self.memory, signs)
    }

    pub fn of_passage(&self, signs: &[f32]) -> f32 {
        sum(&self.passage, signs)
    }
}

fn sum(weights: &[(String, f32)], signs: &[f32]) -> f32 {
    weights.iter().zip(signs).map(|((_, weight), sign)| weight * sign).sum()
}
