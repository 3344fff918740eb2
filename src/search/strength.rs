//! Whether anything fits the question. Scores cannot tell, since they are scaled by the best.

use super::evidence::{Evidence, Lists};

/// A turn that holds this share of the query is a match, whatever the vectors say.
const MOST_WORDS: f32 = 0.7;
/// The more a store holds, the nearer its best turn is by chance. Larger ones than this were not measured.
const LARGEST_STORE: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// Even the best turns share few words with the question, and little meaning.
    Barren,
    /// They are no nearer than a store of this size would give by chance.
    Weak,
    Good,
}

impl Strength {
    pub fn of(evidence: &Evidence<'_>, lists: &Lists) -> Self {
        let words = evidence.best_coverage(lists);
        let chunks = evidence.catalog.totals_of(evidence.allowed.shelf()).chunks;
        let by_chance = 0.33 + 0.025 * (chunks.clamp(1, LARGEST_STORE) as f32).ln();
        match evidence.scale(lists).map(|scale| scale.strength) {
            _ if words >= MOST_WORDS => Self::Good,
            Some(meaning) if meaning < 0.4 && meaning + words / 2.0 < 0.55 => Self::Barren,
            Some(meaning) if meaning + words / 4.0 < by_chance => Self::Weak,
            None if words < 0.4 => Self::Barren,
            _ => Self::Good,
        }
    }
}
