//! Groups a page's lines into blocks, and puts those in reading order.
//!
//! Nearly every program draws text in the order in which it is read, columns and table cells included. So that order
//! stands, unless the page shows that it is wrong.

use super::lines::Line;

/// Ordering takes the square of their number.
const MAX_BLOCKS_TO_ORDER: usize = 400;
/// Blocks of so many lines that stand side by side are columns.
const MIN_COLUMN_LINES: usize = 6;

/// Lines that follow each other down the page.
pub(super) struct Block {
    pub lines: Vec<Line>,
    pub left: f32,
    pub right: f32,
    top: f32,
    bottom: f32,
}

impl Block {
    fn takes(&self, line: &Line) -> bool {
        let Some(last) = self.lines.last().filter(|last| last.turn == line.turn) else { return false };
        let (size, drop) = (last.size.max(line.size), last.base - line.base);
        let is_under = drop > 0.5 * size && drop < 2.7 * size && line.left < self.right && line.right > self.left;
        size == 0.0 || is_under && (last.size - line.size).abs() < 0.15 * size
    }

    fn is_read_before(&self, other: &Self) -> bool {
        let (own, others) = (&self.lines[0], &other.lines[0]);
        let shared = self.right.min(other.right) - self.left.max(other.left);
        let is_above = self.bottom > other.top && shared > 0.5 * (self.right - self.left).min(other.right - other.left);
        let is_beside = shared < 0.0 && self.left < other.left && self.bottom < other.top && other.bottom < self.top;
        let is_placed = own.turn == others.turn && own.size > 0.0 && others.size > 0.0;
        is_placed && (is_above || is_beside && self.lines.len().min(other.lines.len()) >= MIN_COLUMN_LINES)
    }
}

pub(super) fn of(lines: Vec<Line>) -> Vec<Block> {
    let mut blocks = Vec::<Block>::new();
    for line in lines {
        match blocks.last_mut().filter(|block| block.takes(&line)) {
            Some(block) => {
                (block.left, block.right) = (block.left.min(line.left), block.right.max(line.right));
                block.bottom = line.base;
                block.lines.push(line);
            }
            None => {
                blocks.push(Block {
                    left: line.left,
                    right: line.right,
                    top: line.base,
                    bottom: line.base,
                    lines: vec![line],
                });
            }
        }
    }
    if blocks.len() > MAX_BLOCKS_TO_ORDER {
        return blocks;
    }
    let (mut order, mut is_met) = (Vec::new(), vec![false; blocks.len()]);
    (0..blocks.len()).for_each(|at| place(at, &blocks, &mut is_met, &mut order));
    let mut blocks: Vec<_> = blocks.into_iter().map(Some).collect();
    order.into_iter().filter_map(|at| blocks[at].take()).collect()
}

/// Adds a block to the order, after all that must be read before it.
fn place(at: usize, blocks: &[Block], is_met: &mut [bool], order: &mut Vec<usize>) {
    if std::mem::replace(&mut is_met[at], true) {
        return;
    }
    for other in (0..blocks.len()).filter(|&other| blocks[other].is_read_before(&blocks[at])) {
        place(other, blocks, is_met, order);
    }
    order.push(at);
}
