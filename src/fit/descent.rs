//! Fits one softmax regression, and cross-validates it.

use std::collections::BTreeMap;

use half::f16;

use crate::judge::needs::linear::{Features, Linear, dense_scores, highest, softmax};

pub(super) const FOLDS: usize = 5;
const EPOCHS: usize = 24;
const FIRST_STEP: f32 = 0.1;
/// The L2 penalty on the summed loss.
const PENALTY: f32 = 1.3;
/// A feature whose weights are all smaller is dropped, to keep the files small.
const SMALLEST_WEIGHT: f32 = 0.05;

#[derive(Clone, Copy)]
pub(super) struct Example<'a> {
    pub features: &'a Features,
    pub class: usize,
    /// Classes that are half as right.
    pub also: &'a [usize],
    pub language: &'a str,
    pub fold: usize,
}

/// A [`Linear`] that can still change.
#[derive(Default)]
pub(super) struct Weights {
    pub bias: Vec<f32>,
    pub dense: Vec<f32>,
    pub keys: Vec<u32>,
    pub sparse: Vec<f32>,
}

impl Weights {
    /// As [`Linear::read`] takes them.
    pub fn bytes(&self) -> Vec<u8> {
        let step = self.sparse.iter().fold(f32::EPSILON, |most, weight| most.max(weight.abs())) / 127.0;
        let sizes = [self.bias.len(), self.dense.len(), self.keys.len()].map(|size| (size as u32).to_le_bytes());
        let halves = self.bias.iter().chain(&self.dense).flat_map(|&weight| f16::from_f32(weight).to_le_bytes());
        let keys = self.keys.iter().flat_map(|key| key.to_le_bytes());
        let levels = self.sparse.iter().map(|weight| ((weight / step).round() as i8).cast_unsigned());
        sizes.into_iter().flatten().chain(step.to_le_bytes()).chain(halves).chain(keys).chain(levels).collect()
    }

    pub fn linear(&self) -> Linear {
        Linear::read(&mut &*self.bytes().leak()).unwrap_or_default()
    }

    fn pruned(self) -> Self {
        let rows = self.keys.iter().zip(self.sparse.chunks(self.bias.len()));
        let kept: Vec<_> = rows.filter(|(_, row)| row.iter().any(|weight| weight.abs() >= SMALLEST_WEIGHT)).collect();
        let (keys, sparse) =
            (kept.iter().map(|(key, _)| **key).collect(), kept.iter().flat_map(|(_, row)| *row).copied().collect());
        Self { keys, sparse, ..self }
    }
}

/// Stochastic gradient descent from a fixed seed. A rare class counts for more, by the fourth root of its rarity.
pub(super) fn fit(examples: &[Example], classes: usize) -> Weights {
    let mut keys: Vec<u32> =
        examples.iter().flat_map(|example| &example.features.sparse).map(|&(key, _)| key).collect();
    keys.sort_unstable();
    let keys: Vec<u32> = keys.chunk_by(|a, b| a == b).filter(|run| run.len() >= 2).map(|run| run[0]).collect();
    let known = |&(key, value): &(u32, f32)| Some((keys.binary_search(&key).ok()? * classes, value));
    let rows: Vec<Vec<_>> =
        examples.iter().map(|example| example.features.sparse.iter().filter_map(known).collect()).collect();
    let mut counts = vec![0.0_f32; classes];
    examples.iter().for_each(|example| counts[example.class] += 1.0);
    let most = counts[highest(&counts)];

    let width = examples[0].features.dense.len();
    let (dense, sparse) = (vec![0.0; classes * width], vec![0.0; classes * keys.len()]);
    let mut model = Weights { bias: vec![0.0; classes], dense, keys, sparse };
    let (mut order, mut random) = (Vec::from_iter(0..examples.len()), fastrand::Rng::with_seed(1));
    for epoch in 0..EPOCHS {
        let step = FIRST_STEP * (1.0 - epoch as f32 / EPOCHS as f32);
        random.shuffle(&mut order);
        for &at in &order {
            let Example { features, class: truth, also, .. } = examples[at];
            let mut scores = dense_scores(&model.bias, &model.dense, &features.dense);
            rows[at].iter().for_each(|&(row, value)| add(&mut scores, &model.sparse[row..], value));
            let mut errors: Vec<f32> = softmax(scores).into_iter().map(|chance| -chance).collect();
            let halves = [truth, truth].into_iter().chain(also.iter().copied());
            halves.for_each(|class| errors[class] += 1.0 / (2 + also.len()) as f32);
            let push = step * (most / counts[truth]).powf(0.25);
            add(&mut model.bias, &errors, push * 0.3);
            for (class, error) in errors.iter().enumerate().filter(|(_, error)| error.abs() >= 1e-3) {
                add(&mut model.dense[class * width..], &features.dense, push * error);
            }
            rows[at].iter().for_each(|&(row, value)| add(&mut model.sparse[row..], &errors, push * value));
        }
        model.dense.iter_mut().chain(&mut model.sparse).for_each(|weight| *weight *= 1.0 - step * PENALTY);
    }
    model.pruned()
}

fn add(sums: &mut [f32], values: &[f32], factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// A line of accuracy for each language, with the precision and recall of the classes other than `-`.
pub(super) fn cross_validate(name: &str, examples: &[Example], classes: &[&str]) -> String {
    let mut outcomes: BTreeMap<&str, Vec<(usize, usize)>> = BTreeMap::new();
    for fold in 0..FOLDS {
        let (held, rest): (Vec<Example>, Vec<Example>) = examples.iter().partition(|example| example.fold == fold);
        let model = fit(&rest, classes.len()).linear();
        for example in held {
            let guess = highest(&model.predict(example.features));
            let truth = if example.also.contains(&guess) { guess } else { example.class };
            outcomes.entry(example.language).or_default().push((truth, guess));
        }
    }
    let mut lines = String::new();
    for (language, outcomes) in outcomes {
        let count = |test: fn(&&(usize, usize)) -> bool| outcomes.iter().filter(test).count() as f32;
        let accuracy = count(|(truth, guess)| truth == guess) / outcomes.len() as f32;
        lines += &format!("  {name:12} {language} n={:<5} accuracy {accuracy:.2}", outcomes.len());
        if classes[0] == "-" {
            let found = count(|(truth, guess)| truth == guess && *truth > 0);
            lines += &format!(
                " precision {:.2} recall {:.2}",
                found / count(|(_, guess)| *guess > 0),
                found / count(|(truth, _)| *truth > 0)
            );
        }
        lines.push('\n');
    }
    lines
}
