//! Fits linear weights so that each question's evidence outscores its other candidates.
//!
//! The loss is the softmax cross-entropy of each piece of evidence against the candidates that are none. Unless
//! evidence is pooled it is convex, so Newton's method finds the same weights from any start.

use rayon::prelude::*;

const RIDGE: f64 = 1e-3;
const MOST_STEPS: usize = 30;
const SETTLED: f64 = 1e-5;
/// A candidate less likely than this adds nothing worth its cost to the curvature.
const NEGLIGIBLE: f64 = 2e-3;

/// One question's candidates, each a row of signals.
pub struct Example {
    pub evidence: Vec<Vec<f32>>,
    pub others: Vec<Vec<f32>>,
    /// The evidence is the turns of one right chat, and any of them will do.
    pub is_pooled: bool,
    /// What each piece of evidence counts for in the whole fit.
    pub weight: f64,
}

fn score(weights: &[f64], signals: &[f32]) -> f64 {
    weights.iter().zip(signals).map(|(weight, &signal)| weight * f64::from(signal)).sum()
}

/// The log of the rows' summed odds, and each one's share of that sum.
fn odds(weights: &[f64], rows: &[Vec<f32>]) -> (f64, Vec<f64>) {
    let mut shares: Vec<f64> = rows.iter().map(|row| score(weights, row)).collect();
    let top = shares.iter().copied().fold(f64::MIN, f64::max);
    shares.iter_mut().for_each(|share| *share = (*share - top).exp());
    let total: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
    (top + total.ln(), shares)
}

impl Example {
    /// Each piece of evidence with its score. Pooled turns count as one, at their mean by their odds.
    fn pieces(&self, weights: &[f64]) -> Vec<(f64, Vec<f32>)> {
        if !self.is_pooled {
            return self.evidence.iter().map(|row| (score(weights, row), row.clone())).collect();
        }
        let (pooled, shares) = odds(weights, &self.evidence);
        let mean = |signal| {
            self.evidence.iter().zip(&shares).map(|(row, share): (&Vec<f32>, _)| row[signal] * *share as f32).sum()
        };
        vec![(pooled, (0..weights.len()).map(mean).collect())]
    }

    fn loss(&self, weights: &[f64]) -> f64 {
        let (rivals, _) = odds(weights, &self.others);
        self.weight * self.pieces(weights).iter().map(|(own, _)| (rivals - own).exp().ln_1p()).sum::<f64>()
    }

    /// Adds to the rows of a linear system: the curvature, then the gradient as the last column.
    fn add_derivatives(&self, weights: &[f64], system: &mut [Vec<f64>]) {
        let (rivals, shares) = odds(weights, &self.others);
        let mut mean = vec![0.0; weights.len()];
        for (row, share) in self.others.iter().zip(&shares) {
            mean.iter_mut().zip(row).for_each(|(mean, &signal)| *mean += share * f64::from(signal));
        }
        let mut add = |row: &[f32], curvature: f64, gradient: f64| {
            let gap: Vec<f64> = mean.iter().zip(row).map(|(mean, &signal)| mean - f64::from(signal)).collect();
            for (equation, own) in system.iter_mut().zip(&gap) {
                equation.iter_mut().zip(&gap).for_each(|(cell, other)| *cell += curvature * own * other);
                equation[gap.len()] += gradient * own;
            }
        };
        let mut missed = 0.0;
        for (own, row) in &self.pieces(weights) {
            let miss = 1.0 / (1.0 + (own - rivals).exp());
            add(row, self.weight * miss * (1.0 - miss), self.weight * miss);
            missed += self.weight * miss;
        }
        self.others
            .iter()
            .zip(shares)
            .filter(|&(_, share)| share > NEGLIGIBLE)
            .for_each(|(row, share)| add(row, missed * share, 0.0));
    }
}

pub fn loss(examples: &[&Example], weights: &[f64]) -> f64 {
    examples.par_iter().map(|example| example.loss(weights)).collect::<Vec<_>>().iter().sum()
}

/// The share of the evidence among the candidates that ranks in the `top`.
pub fn recall(examples: &[&Example], weights: &[f64], top: usize) -> f64 {
    let (mut found, mut all) = (0.0, 0.0);
    for example in examples {
        let mut scores: Vec<f64> = example.pieces(weights).iter().map(|(own, _)| *own).collect();
        let pieces = scores.len();
        scores.extend(example.others.iter().map(|row| score(weights, row)));
        for own in &scores[..pieces] {
            all += example.weight;
            found += example.weight * f64::from(scores.iter().filter(|&other| other > own).count() < top);
        }
    }
    found / all
}

/// The best weights, searched for from `weights`. That of the signal `without` stays at zero.
pub fn fit(examples: &[&Example], mut weights: Vec<f64>, without: Option<usize>) -> Vec<f64> {
    let size = weights.len();
    without.into_iter().for_each(|signal| weights[signal] = 0.0);
    let cost = |weights: &[f64]| {
        loss(examples, weights) + RIDGE * weights.iter().map(|weight| weight * weight).sum::<f64>() / 2.0
    };
    let mut least = cost(&weights);
    for _ in 0..MOST_STEPS {
        let mut system = vec![vec![0.0; size + 1]; size];
        examples.iter().for_each(|example| example.add_derivatives(&weights, &mut system));
        for (signal, equation) in system.iter_mut().enumerate() {
            equation[size] += RIDGE * weights[signal];
            if without == Some(signal) {
                equation.fill(0.0);
            }
            equation[signal] += RIDGE;
        }
        let step = solve(system);
        let tries = (0..12).map(|halvings| {
            weights.iter().zip(&step).map(|(weight, step)| weight - step / f64::from(1 << halvings)).collect()
        });
        let Some((lower, better)) = tries.map(|tried: Vec<f64>| (cost(&tried), tried)).find(|(cost, _)| *cost < least)
        else {
            break;
        };
        weights = better;
        if std::mem::replace(&mut least, lower) - lower < SETTLED {
            break;
        }
    }
    weights
}

/// Gauss-Jordan elimination. The ridge keeps every pivot positive.
fn solve(mut system: Vec<Vec<f64>>) -> Vec<f64> {
    for at in 0..system.len() {
        let pivot: Vec<f64> = system[at].iter().map(|cell| cell / system[at][at]).collect();
        for equation in &mut system {
            let factor = equation[at];
            equation.iter_mut().zip(&pivot).for_each(|(cell, pivot)| *cell -= factor * pivot);
        }
        system[at] = pivot;
    }
    system.iter().filter_map(|equation| equation.last().copied()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_telling_signal_gets_the_weight_unless_it_is_left_out() {
        let example = |noise: f32| Example {
            evidence: vec![vec![1.0, noise]],
            others: vec![vec![0.0, -noise]],
            is_pooled: false,
            weight: 1.0,
        };
        let examples = [example(1.0), example(-1.0)];
        let weights = fit(&examples.each_ref(), vec![0.0, 3.0], None);
        assert!(weights[0] > 4.0 && weights[1].abs() < 0.05, "{weights:?}");
        assert_eq!(fit(&examples.each_ref(), weights, Some(0))[0], 0.0);
    }
}
