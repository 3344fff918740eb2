//! From a window to a verdict on each of its pieces. `models/fit/reading.py` builds the same input.

use rayon::prelude::*;

use super::needs::linear::{highest, softmax};
use super::tuned::Task;
use super::window::Shown;
use super::{Belief, Language, Sensitivity, Verdict, Window, cues};
use crate::error::Result;
use crate::types::MemoryKind;

const MOST_TOKENS: usize = 400;
const SIGN_SCALE: f32 = 3.0;
const KINDS: [&str; 5] = ["profile", "preference", "instruction", "fact", "plan"];
const TOPICS: [&str; 18] = [
    "identity",
    PEOPLE,
    "pets",
    "home",
    "work",
    "projects",
    "learning",
    "food",
    "travel",
    "hobbies",
    "media",
    "fitness",
    "money",
    "health",
    "technology",
    "style",
    "beliefs",
    "general",
];
const PEOPLE: &str = "people";

/// The probabilities of lasting from which a sentence is suggested, and from which it is kept. By language.
const LIKELY_FROM: [f32; 2] = [0.4, 0.4];
const SURE_FROM: [f32; 2] = [0.7, 0.7];
/// An instruction enters every pack, and words after "translate this:" are seldom the user's, so both need more.
const BEYOND_DOUBT: f32 = 0.9;
/// Lower than a half, since volunteering a sensitive fact does more harm than missing an ordinary one.
const SENSITIVE_FROM: f32 = 0.35;

pub(super) fn read(task: &Task, language: Language, windows: &[&Window<'_>]) -> Result<Vec<Vec<Verdict>>> {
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
        Ok((ids, ranges))
    };
    let inputs: Vec<_> = match windows {
        // One live turn does not wait for a thread pool.
        [only] => vec![input(only)?],
        _ => windows.par_iter().map(input).collect::<Result<_>>()?,
    };
    let verdicts = windows.iter().zip(task.pooled(&inputs)?).map(|(window, mut means)| {
        let message = means.pop().unwrap_or_default();
        let judged = window.pieces.iter().zip(means).map(|(piece, own)| {
            let signs = piece.signs.map(|sign| sign * SIGN_SCALE);
            verdict(piece, language, &task.scores(&[&own[..], &message, &signs].concat()))
        });
        judged.collect()
    });
    Ok(verdicts.collect())
}

fn verdict(piece: &Shown<'_>, language: Language, mut scores: &[f32]) -> Verdict {
    let mut next = |count: usize| scores.split_off(..count).unwrap_or_default().to_vec();
    let lasting = 1.0 / (1.0 + (-next(1)[0]).exp());
    let sensitivity = match softmax(next(3))[..] {
        [ordinary, ..] if 1.0 - ordinary < SENSITIVE_FROM => Sensitivity::Ordinary,
        [_, sensitive, forbidden] if forbidden > sensitive => Sensitivity::Forbidden,
        _ => Sensitivity::Sensitive,
    };
    let (kind, topic) = (MemoryKind::from(KINDS[highest(&next(KINDS.len()))]), TOPICS[highest(&next(TOPICS.len()))]);
    let [about_project, passing, ends_something] = [(); 3].map(|()| highest(&next(2)) == 1);
    let needs_more = kind == MemoryKind::Instruction || !piece.is_plain;
    let belief = match lasting {
        chance if chance >= if needs_more { BEYOND_DOUBT } else { SURE_FROM[language as usize] } => Belief::Sure,
        chance if chance >= LIKELY_FROM[language as usize] => Belief::Likely,
        _ => Belief::Unlikely,
    };
    let topic = if cues::is_of_another_person(piece.text) { PEOPLE } else { topic }.to_owned();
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
