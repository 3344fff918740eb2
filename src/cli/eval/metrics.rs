//! Scores one ranking, and estimates a mean over many.

use std::collections::BTreeSet;

use serde::Serialize;

const RESAMPLES: usize = 2000;
const SEED: u64 = 1;

pub struct Metrics {
    cutoffs: BTreeSet<usize>,
}

impl Metrics {
    pub fn new(cutoffs: impl IntoIterator<Item = usize>) -> Self {
        Self { cutoffs: cutoffs.into_iter().collect() }
    }

    /// How many hits the metrics look at.
    pub fn depth(&self) -> usize {
        self.cutoffs.last().copied().unwrap_or(1)
    }

    pub fn names(&self) -> Vec<String> {
        let at_each = |name| self.cutoffs.iter().map(move |k| format!("{name}@{k}"));
        let by_rank = ["hit@1".to_owned(), format!("mrr@{}", self.depth()), format!("ndcg@{}", self.depth())];
        at_each("recall").chain(at_each("all")).chain(by_rank).collect()
    }

    /// One score for each of [`names`](Self::names). `gold` is not empty.
    pub fn score(&self, found: &[String], gold: &BTreeSet<String>) -> Vec<f64> {
        let rank_of = |id| found.iter().take(self.depth()).position(|hit| hit == id).map(|place| place + 1);
        let ranks: BTreeSet<usize> = gold.iter().filter_map(rank_of).collect();
        let within = || self.cutoffs.iter().map(|&k| ranks.range(..=k).count());
        let gain = |rank: usize| 1.0 / (rank as f64 + 1.0).log2();
        let ideal: f64 = (1..=gold.len().min(self.depth())).map(gain).sum();
        let by_rank = [
            f64::from(ranks.contains(&1)),
            ranks.first().map_or(0.0, |&rank| 1.0 / rank as f64),
            ranks.iter().fold(0.0, |sum, &rank| sum + gain(rank)) / ideal,
        ];
        let recalls = within().map(|count| count as f64 / gold.len() as f64);
        recalls.chain(within().map(|count| f64::from(count == gold.len()))).chain(by_rank).collect()
    }
}

/// A mean, with its 95% percentile bootstrap interval.
#[derive(Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub fn of(values: &[f64]) -> Self {
        let (mut random, count) = (fastrand::Rng::with_seed(SEED), values.len());
        let mut resample =
            || (0..count).map(|_| values[random.u64(..count as u64) as usize]).sum::<f64>() / count as f64;
        let mut means: Vec<f64> = (0..RESAMPLES).map(|_| resample()).collect();
        means.sort_by(f64::total_cmp);
        let mean = values.iter().sum::<f64>() / count as f64;
        Self { mean, low: percentile(&means, 0.025), high: percentile(&means, 0.975) }
    }
}

/// By nearest rank.
pub fn percentile(sorted: &[f64], share: f64) -> f64 {
    let rank = (share * sorted.len() as f64).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scores(found: &str, gold: &str) -> Vec<f64> {
        let found: Vec<String> = found.chars().map(String::from).collect();
        Metrics::new([4, 2]).score(&found, &gold.chars().map(String::from).collect())
    }

    #[test]
    fn scores_follow_their_definitions() {
        assert_eq!(
            Metrics::new([4, 2]).names(),
            ["recall@2", "recall@4", "all@2", "all@4", "hit@1", "mrr@4", "ndcg@4"]
        );
        assert_eq!(scores("abxy", "ab"), [1.0; 7]);
        assert_eq!(scores("wxyza", "a"), [0.0; 7]);
        let partly = scores("xayb", "ab");
        assert_eq!(partly[..6], [0.5, 1.0, 0.0, 1.0, 0.0, 0.5]);
        assert!((partly[6] - 0.650_92).abs() < 1e-5);
    }

    #[test]
    fn an_id_that_is_found_twice_counts_once() {
        assert_eq!(scores("aa", "ab"), scores("ax", "ab"));
    }

    #[test]
    fn the_interval_is_repeatable_and_near_the_normal_one() {
        let coin: Vec<f64> = (0..400).map(|n| f64::from(n % 2)).collect();
        let estimate = Estimate::of(&coin);
        assert_eq!(estimate, Estimate::of(&coin));
        assert!((estimate.low - 0.451).abs() < 0.01 && (estimate.high - 0.549).abs() < 0.01, "{estimate:?}");
    }
}
