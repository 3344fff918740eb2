//! Reads an older and a newer statement together. `models/fit/change.py` builds the same input.

use std::collections::BTreeSet;

use super::needs::linear::softmax;
use super::tuned::Task;
use super::{Language, Relation};
use crate::error::Result;

const LONGEST_STATEMENT: usize = 48;
const OVERLAP_SCALE: f32 = 4.0;
/// By language. A true fact that is marked "no longer true" is a large harm, and two side by side a small one.
const REPLACES_FROM: [f32; 2] = [0.9, 0.9];
const DOUBTS_FROM: f32 = 0.5;
const REPEATS_FROM: f32 = 0.7;

pub(super) fn compare(task: &Task, language: Language, pairs: &[(&str, &str)]) -> Result<Vec<Relation>> {
    let (opener, separator) = task.encoder.marks();
    let tokens = |text| task.encoder.tokens(text).map(|ids| ids[..ids.len().min(LONGEST_STATEMENT)].to_vec());
    let input = |&(older, newer)| {
        let (old, new) = (tokens(older)?, tokens(newer)?);
        let ids = [&[opener][..], &old, &[separator], &new, &[separator]].concat();
        let ranges = vec![1..old.len() + 1, old.len() + 2..ids.len() - 1];
        Ok((ids, ranges))
    };
    let inputs: Vec<_> = pairs.iter().map(input).collect::<Result<_>>()?;
    let relations = inputs.iter().zip(task.pooled(&inputs)?).map(|((ids, ranges), means)| {
        let sides = [0, 1].map(|side| BTreeSet::from_iter(&ids[ranges[side].clone()]));
        let shared = sides[0].intersection(&sides[1]).count() as f32;
        let both = || means[0].iter().zip(&means[1]);
        let mut features = means.concat();
        features.extend(both().map(|(old, new)| old * new).chain(both().map(|(old, new)| (old - new).abs())));
        features.extend(sides.map(|side| OVERLAP_SCALE * shared / side.len().max(1) as f32));
        match softmax(task.scores(&features))[..] {
            [_, _, replaces] if replaces >= REPLACES_FROM[language as usize] => Relation::Replaces,
            [_, _, replaces] if replaces >= DOUBTS_FROM => Relation::Doubts,
            [_, repeats, _] if repeats >= REPEATS_FROM => Relation::Repeats,
            _ => Relation::Unrelated,
        }
    });
    Ok(relations.collect())
}
