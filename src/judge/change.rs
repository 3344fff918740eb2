//! Reads an older and a newer statement together. `models/fit/change.py` builds the same input.

use super::Relation;
use super::needs::linear::softmax;
use super::safeguards::{contradicts, rewords, swaps_a_value};
use super::tuned::{Task, scale};
use crate::embed::Sequence;
use crate::error::Result;

const LONGEST_STATEMENT: usize = 48;
const OVERLAP_SCALE: f32 = 4.0;
/// The role of a token that only the older has, and of one that only the newer has. The next role is that of a shared
/// token. Being told which words differ is what lets a small model see that one statement is about another thing.
const OWN: [u8; 2] = [1, 3];
const MARK: u8 = 0;
/// A true fact that is marked "no longer true" is a large harm, and two side by side a small one.
const REPLACES_FROM: f32 = 0.94;
/// The model may take another number or a "not" for a repeat, and still be sure that both speak of one thing.
const SAME_MATTER_FROM: f32 = 0.9;
/// Where the two differ by one word, there is little that the model can have misread.
const SWAP_FROM: f32 = 0.7;
const DOUBTS_FROM: f32 = 0.5;
/// The second is for a rewording. It is low, since no repeat passes that has a denial, number or name of its own.
const REPEATS_FROM: [f32; 2] = [0.6, 0.3];

pub(super) fn compare(task: &Task, pairs: &[(&str, &str)]) -> Result<Vec<Relation>> {
    let inputs: Vec<Sequence> = pairs.iter().map(|&pair| input(task, pair)).collect::<Result<_>>()?;
    let relation = |((input, states), &(older, newer)): ((&Sequence, Vec<Vec<f32>>), _)| {
        let chances = softmax(task.scores(&features(&input.roles, &states)));
        let (repeats, replaces) = (chances[1], chances[2]);
        match () {
            () if replaces >= REPLACES_FROM => Relation::Replaces,
            () if repeats + replaces >= SAME_MATTER_FROM && contradicts(older, newer) => Relation::Replaces,
            () if replaces >= SWAP_FROM && swaps_a_value(older, newer) => Relation::Replaces,
            () if replaces >= DOUBTS_FROM => Relation::Doubts,
            () if repeats >= REPEATS_FROM[usize::from(rewords(older, newer))] => Relation::Repeats,
            () => Relation::Unrelated,
        }
    };
    Ok(inputs.iter().zip(task.encoder.pool(&inputs)?).zip(pairs).map(relation).collect())
}

fn input(task: &Task, (older, newer): (&str, &str)) -> Result<Sequence> {
    let tokens = |text| task.encoder.tokens(text).map(|ids| ids[..ids.len().min(LONGEST_STATEMENT)].to_vec());
    let (sides, (opener, separator)) = ([tokens(older)?, tokens(newer)?], task.encoder.marks());
    let (mut ids, mut roles) = (vec![opener], vec![MARK]);
    for (side, own) in OWN.into_iter().enumerate() {
        ids.extend(sides[side].iter().chain([&separator]));
        roles.extend(sides[side].iter().map(|id| own + u8::from(sides[1 - side].contains(id))).chain([MARK]));
    }
    Ok(Sequence { ranges: (0..ids.len()).map(|at| at..at + 1).collect(), ids, roles })
}

/// Each statement's mean state, how the two compare, the mean of each one's own tokens, and how much each shares.
fn features(roles: &[u8], states: &[Vec<f32>]) -> Vec<f32> {
    let mean = |wanted: &[u8]| {
        let mut sum = vec![0.0; states[0].len()];
        for (state, _) in states.iter().zip(roles).filter(|(_, role)| wanted.contains(role)) {
            sum.iter_mut().zip(state).for_each(|(sum, x)| *sum += x);
        }
        scale(&mut sum);
        sum
    };
    let count = |wanted: u8| roles.iter().filter(|&&role| role == wanted).count() as f32;
    let [older, newer] = OWN.map(|own| mean(&[own, own + 1]));
    let mut features = [&older[..], &newer].concat();
    features.extend(older.iter().zip(&newer).map(|(old, new)| old * new));
    features.extend(older.iter().zip(&newer).map(|(old, new)| (old - new).abs()));
    features.extend(OWN.into_iter().flat_map(|own| mean(&[own])));
    features.extend(OWN.map(|own| OVERLAP_SCALE * count(own + 1) / (count(own) + count(own + 1)).max(1.0)));
    features
}
