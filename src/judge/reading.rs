//! From a window to a verdict on each of its pieces. `models/fit/reading.py` builds the same input.

use std::collections::BTreeSet;

use half::f16;
use rayon::prelude::*;

use super::needs::Facets;
use super::needs::linear::{chance, highest, softmax};
use super::safeguards::{is_food_allergy, is_plainly_sensitive};
use super::topics::{TOPICS, topic};
use super::tuned::Task;
use super::window::Shown;
use super::{Belief, Language, Sensitivity, Verdict, Window};
use crate::embed::Sequence;
use crate::error::Result;
use crate::types::MemoryKind;

const MOST_TOKENS: usize = 400;
const SIGN_SCALE: f32 = 3.0;
const PLACES: usize = 1 << 16;
/// Under this score, a further vote would not get a piece kept.
const WORTH_REREADING: f32 = -1.5;
const KINDS: [&str; 5] = ["profile", "preference", "instruction", "fact", "plan"];

/// The probabilities of lasting from which a sentence is suggested, and from which it is kept.
const LIKELY_FROM: f32 = 0.35;
/// By language. The multilingual encoder has seen far less real text, and has no second opinion.
const SURE_FROM: [f32; 2] = [0.58, 0.66];
/// An instruction enters every pack, and words after "translate this:" are seldom the user's, so both need more.
const BEYOND_DOUBT: f32 = 0.85;
/// Missing a food allergy can hurt someone.
const VITAL_FROM: f32 = 0.1;
/// Lower than a half, since volunteering a sensitive fact does more harm than missing an ordinary one.
const SENSITIVE_FROM: f32 = 0.35;

/// Low, since it counts only for a statement that names a period.
const PASSING_FROM: f32 = 0.2;

/// Each half float weighs the token sequences that hash to its place. The signs' weights and the bias come last.
type Wording = [[u8; 2]];

/// Several readers vote on whether a piece lasts, since they go wrong in different places: the encoder with the message
/// around it, and a regression on its wording. What has a chance is read again: for a coding agent by the same encoder
/// on the piece alone, and otherwise, in English, by a `second` one.
pub(super) fn read<'t>(
    task: &Task,
    second: impl FnOnce() -> Result<&'t Task>,
    embed: impl FnOnce(&[&str]) -> Result<Vec<Vec<f32>>>,
    wording: &Wording,
    language: Language,
    windows: &[&Window<'_>],
) -> Result<Vec<Vec<Verdict>>> {
    let inputs = inputs(task, windows)?;
    let mut scores = scores(task, windows, &inputs)?;
    let (mut alone, mut reread) = (Vec::new(), Vec::new());
    for (at, (window, Sequence { ids, ranges, .. })) in windows.iter().zip(&inputs).enumerate() {
        let mut own = Vec::new();
        for (number, (piece, scores)) in window.pieces.iter().zip(&mut scores[at]).enumerate() {
            own.push(scores[0]);
            scores[0] = scores[0].midpoint(by_wording(wording, &ids[ranges[number].clone()], piece));
            if piece.is_with_agent && window.pieces.len() > 1 && scores[0] >= WORTH_REREADING {
                alone.push((at, number, Window::whole(piece.text.trim_start(), true)));
            }
        }
        let has_chance = window
            .pieces
            .iter()
            .zip(&scores[at])
            .any(|(piece, scores)| !piece.is_with_agent && scores[0] >= WORTH_REREADING);
        reread.extend((has_chance && language == Language::English).then_some((at, own)));
    }
    let again: Vec<&Window<'_>> = alone.iter().map(|(.., window)| window).collect();
    for ((at, number, _), third) in alone.iter().zip(self::scores(task, &again, &self::inputs(task, &again)?)?) {
        let score = &mut scores[*at][*number][0];
        *score = third.first().map_or(*score, |third| (2.0 * *score + third[0]) / 3.0);
    }
    if !reread.is_empty() {
        let (again, same): (Vec<_>, Vec<_>) = reread.iter().map(|&(at, _)| (windows[at], inputs[at].clone())).unzip();
        for ((at, own), others) in reread.iter().zip(self::scores(second()?, &again, &same)?) {
            // The two encoders share the half of the vote that the first had.
            for ((scores, own), other) in scores[*at].iter_mut().zip(own).zip(others) {
                scores[0] += (other[0] - own) / 4.0;
                scores.iter_mut().zip(other).skip(1).for_each(|(score, other)| *score = score.midpoint(other));
            }
        }
    }
    let all = || {
        windows.iter().zip(&scores).flat_map(|(window, scores)| {
            window
                .pieces
                .iter()
                .zip(scores)
                .map(|(piece, scores)| (piece, scores, window.is_whole || chance(scores[0]) >= LIKELY_FROM))
        })
    };
    let filed: Vec<&str> = all().filter(|&(.., is_filed)| is_filed).map(|(piece, ..)| piece.text.trim()).collect();
    let vectors = if filed.is_empty() { Vec::new() } else { embed(&filed)? };
    let mut facets = filed.iter().zip(vectors).map(|(text, vector)| Facets::of(language, text, &vector));
    let mut verdicts = all().map(|(piece, scores, is_filed)| {
        verdict(piece, language, is_filed.then(|| facets.next()).flatten().as_ref(), scores)
    });
    Ok(scores.iter().map(|of_window| verdicts.by_ref().take(of_window.len()).collect()).collect())
}

/// Each has the range of each piece, and then that of the whole message.
fn inputs(task: &Task, windows: &[&Window<'_>]) -> Result<Vec<Sequence>> {
    let (opener, separator) = task.encoder.marks();
    let input = |window: &&Window<'_>| {
        let mut ids = [vec![opener], task.encoder.tokens(window.opening)?, vec![separator]].concat();
        let (first, mut ranges) = (ids.len(), Vec::new());
        for piece in &window.pieces {
            ids.extend(task.encoder.tokens(piece.gap)?);
            let start = ids.len();
            ids.extend(task.encoder.tokens(piece.text)?);
            ranges.extend((start < MOST_TOKENS).then(|| start..ids.len().min(MOST_TOKENS)));
        }
        ids.extend(task.encoder.tokens(window.rest)?);
        ids.truncate(MOST_TOKENS);
        ids.push(separator);
        ranges.push(first.min(MOST_TOKENS)..ids.len());
        Ok(Sequence::new(ids, ranges))
    };
    // One live turn does not wait for a thread pool.
    if windows.len() <= 1 { windows.iter().map(input).collect() } else { windows.par_iter().map(input).collect() }
}

/// The head's outputs for each piece of each window.
fn scores(task: &Task, windows: &[&Window<'_>], inputs: &[Sequence]) -> Result<Vec<Vec<Vec<f32>>>> {
    let pooled = if inputs.is_empty() { Vec::new() } else { task.pooled(inputs)? };
    let of_window = windows.iter().zip(pooled).map(|(window, mut means)| {
        let message = means.pop().unwrap_or_default();
        let pieces = window.pieces.iter().zip(means);
        pieces
            .map(|(piece, own)| task.scores(&[&own[..], &message, &piece.signs.map(|sign| sign * SIGN_SCALE)].concat()))
            .collect()
    });
    Ok(of_window.collect())
}

/// `models/fit/wording.py` hashes alike.
fn by_wording(weights: &Wording, ids: &[u32], piece: &Shown<'_>) -> f32 {
    let ids = [&[1], ids, &[2]].concat();
    let grams = || ids.chunks(1).chain(ids.windows(2)).chain(ids.windows(3).take(3));
    let place = |seed: u32, gram: &[u32]| {
        let hash = gram.iter().fold(0x811C_9DC5 + seed, |hash, id| (hash ^ id).wrapping_mul(0x0100_0193));
        (hash ^ hash >> 16) as usize % PLACES
    };
    let places: BTreeSet<usize> =
        (0..=u32::from(piece.is_with_agent)).flat_map(|seed| grams().map(move |gram| place(seed, gram))).collect();
    let weight = |place: usize| f16::from_le_bytes(weights[place]).to_f32();
    let by_signs: f32 =
        (PLACES..).zip(piece.signs.iter().chain(&[1.0])).map(|(place, sign)| sign * weight(place)).sum();
    places.iter().map(|&place| weight(place)).sum::<f32>() / (places.len().max(16) as f32).sqrt() + by_signs
}

fn verdict(piece: &Shown<'_>, language: Language, facets: Option<&Facets>, mut scores: &[f32]) -> Verdict {
    let mut next = |count: usize| scores.split_off(..count).unwrap_or_default().to_vec();
    let lasting = chance(next(1)[0]);
    let is_vital = piece.is_plain && !piece.is_with_agent && is_food_allergy(piece.text);
    let sensitivity = match softmax(next(3))[..] {
        _ if is_vital && !is_plainly_sensitive(piece.text) => Sensitivity::Ordinary,
        [ordinary, ..] if 1.0 - ordinary < SENSITIVE_FROM => {
            match lasting >= LIKELY_FROM && is_plainly_sensitive(piece.text) {
                true => Sensitivity::Sensitive,
                false => Sensitivity::Ordinary,
            }
        }
        [_, sensitive, forbidden] if forbidden > sensitive => Sensitivity::Forbidden,
        _ => Sensitivity::Sensitive,
    };
    let kind = MemoryKind::from(KINDS[highest(&next(KINDS.len()))]);
    let topic = topic(piece.text, &next(TOPICS.len()), facets).to_owned();
    let [about_project, passing, ends_something] = [0.5, PASSING_FROM, 0.5].map(|least| softmax(next(2))[1] >= least);
    let needs_more = kind == MemoryKind::Instruction || !piece.is_plain;
    let belief = match lasting {
        chance if is_vital && chance >= VITAL_FROM => Belief::Sure,
        chance if chance >= if needs_more { BEYOND_DOUBT } else { SURE_FROM[language as usize] } => Belief::Sure,
        chance if chance >= LIKELY_FROM => Belief::Likely,
        _ => Belief::Unlikely,
    };
    Verdict {
        lasting,
        belief,
        is_plain: piece.is_plain,
        kind,
        topic,
        sensitivity,
        about_project,
        passing,
        ends_something,
    }
}
