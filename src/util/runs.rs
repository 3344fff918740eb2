//! Sorting for what is nearly sorted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Sorts items that come in long rising runs, which hardly overlap. Each is copied once, however many runs there are.
pub(crate) fn merge_runs<T: Copy>(items: &mut Vec<T>, key: impl Fn(&T) -> u32) {
    let mut runs: Vec<&[T]> = items.chunk_by(|a, b| key(a) <= key(b)).collect();
    if runs.len() < 2 {
        return;
    }
    let mut heads: BinaryHeap<_> = runs.iter().enumerate().map(|(run, items)| Reverse((key(&items[0]), run))).collect();
    let mut merged = Vec::with_capacity(items.len());
    while let Some(Reverse((_, run))) = heads.pop() {
        let limit = heads.peek().map_or(u32::MAX, |Reverse((key, _))| *key);
        let (front, rest) = runs[run].split_at(runs[run].partition_point(|item| key(item) <= limit));
        merged.extend_from_slice(front);
        heads.extend(rest.first().map(|item| Reverse((key(item), run))));
        runs[run] = rest;
    }
    *items = merged;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_sort() {
        let mut random = fastrand::Rng::with_seed(6);
        for length in 0..200 {
            let mut items: Vec<u32> = (0..length).map(|_| random.u32(..100) * (u32::MAX / 99)).collect();
            items.chunks_mut(random.usize(1..60)).for_each(<[u32]>::sort_unstable);
            let mut expected = items.clone();
            expected.sort_unstable();
            merge_runs(&mut items, |&item| item);
            assert_eq!(items, expected);
        }
    }
}
