//! The sketch's estimate of every row for one query, and the order in which rows are then worth rescoring.

use std::cmp::Reverse;

use super::sketch::{BLOCK, Estimator, LEVELS_IN_ONE, Levels};
use crate::util::share;

/// Blocks that a thread takes at a time.
const PIECE: usize = 256;

pub(super) struct Survey {
    blocks: Vec<Levels>,
    /// Of each block.
    highest: Vec<i16>,
    /// The standard deviation of an estimate's error.
    pub error: f32,
}

impl Survey {
    pub fn new(estimator: &Estimator, sketch: &[u8], block_bytes: usize) -> Self {
        let count = sketch.len() / block_bytes;
        let (mut blocks, mut highest) = (bytemuck::zeroed_vec(count), vec![0; count]);
        let pieces = sketch.chunks(PIECE * block_bytes).zip(blocks.chunks_mut(PIECE).zip(highest.chunks_mut(PIECE)));
        share(pieces, |(sketch, (blocks, highest))| estimator.fill(sketch, blocks, highest));
        Self { blocks, highest, error: estimator.error }
    }

    /// Hands rows to `rescore` in rounds, from the highest estimates down, until the rest are too low to matter.
    ///
    /// `rescore` gets a round's rows, and returns the lowest estimate that is still of use.
    pub fn descend(&self, first_round: usize, mut rescore: impl FnMut(&[usize]) -> f32) {
        let (mut ordered, mut rows) = (self.highest.clone(), Vec::new());
        let (mut blocks, mut ceiling, mut of_use) = (first_round, i32::MAX, i16::MIN);
        while i32::from(of_use) < ceiling {
            let is_more_than_a_round = self.highest.iter().filter(|&&highest| highest >= of_use).count() > blocks;
            let nth = is_more_than_a_round.then(|| *ordered.select_nth_unstable_by_key(blocks, |&own| Reverse(own)).1);
            let floor = nth.unwrap_or(of_use);
            rows.clear();
            for (block, _) in self.highest.iter().enumerate().filter(|(_, highest)| **highest >= floor) {
                let is_due = |level: i16| (level >= floor) & (i32::from(level) < ceiling);
                let levels = self.blocks[block].iter().enumerate();
                let mut due = levels.fold(0_u32, |due, (row, &level)| due | u32::from(is_due(level)) << row);
                while due != 0 {
                    rows.push(block * BLOCK + due.trailing_zeros() as usize);
                    due &= due - 1;
                }
            }
            of_use = (rescore(&rows) * LEVELS_IN_ONE) as i16;
            (blocks, ceiling) = (blocks.saturating_mul(4).max(1), floor.into());
        }
    }
}
