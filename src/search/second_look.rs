//! The signals that cost too much for every candidate, or that depend on which are best.

use rustc_hash::FxHashMap;

use super::evidence::Evidence;
use super::first_look::{Candidate, Measurer};
use super::passages::Passages;
use crate::error::Result;

/// Scores are log odds, which are divided by this so that the first look is not trusted too far.
const DOUBT: f32 = 1.5;
/// A turn further behind than this is as far behind as any.
const FAR_BEHIND: f32 = 8.0;
const LEADERS: usize = 5;
/// A chat's gist is that of up to so many chunks, spread over it.
const GIST_CHUNKS: usize = 16;
/// The texts of so many candidates are read.
const READ: usize = 24;
/// Only so many of the query's words are compared with them.
const MOST_WORDS: usize = 24;
/// The share of `similar_words` that the words themselves give, with a model that cannot tell like ones.
const BY_COVERAGE: f32 = 0.6;

/// `best` is ordered by the scores of the first look.
pub(super) fn measure(measurer: &Measurer<'_>, best: &mut [Candidate], passages: &dyn Passages) -> Result<()> {
    let Some(highest) = best.first().map(|first| first.score) else { return Ok(()) };
    let odds: Vec<f32> = best.iter().map(|one| ((one.score - highest) / DOUBT).exp()).collect();
    let all: f32 = odds.iter().sum();
    let chances: FxHashMap<u32, f32> = best.iter().zip(odds).map(|(one, odds)| (one.turn, odds / all)).collect();
    add_neighbours(measurer.evidence, best, &chances);
    add_chats(measurer, best);
    if measurer.evidence.question.wants_several {
        add_other_chats(measurer.evidence, best, &chances);
    }
    let read = best.len().min(READ);
    add_similar_words(measurer.evidence, &mut best[..read], passages)
}

fn add_neighbours(evidence: &Evidence<'_>, best: &mut [Candidate], chances: &FxHashMap<u32, f32>) {
    let Evidence { catalog, vectors, probe, .. } = evidence;
    for Candidate { turn, passage, signals, .. } in best {
        let chance = |offset| catalog.neighbour(*turn, offset).and_then(|other| chances.get(&other).copied());
        let likeness = |offset| {
            let other = catalog.neighbour(*turn, offset).filter(|_| probe.is_some())?;
            vectors.cosine_between(*passage, catalog.turn(other).chunks().start)
        };
        [signals.after_best, signals.soon_after_best] = [-1, -2].map(|offset| chance(offset).unwrap_or(0.0));
        [signals.like_before, signals.like_after] = [-1, 1].map(|offset| likeness(offset).unwrap_or(0.0));
    }
}

fn add_chats(measurer: &Measurer<'_>, best: &mut [Candidate]) {
    struct Chat {
        highest: f32,
        seen: f32,
        gist: f32,
        opening: f32,
    }
    let (Evidence { catalog, question, .. }, mut chats) = (measurer.evidence, FxHashMap::default());
    for Candidate { turn, signals, score, .. } in best {
        let chat = chats.entry(catalog.turn(*turn).chat).or_insert_with(|| {
            let of_whole = || (gist(measurer, *turn), measurer.meaning(catalog.part_of(*turn).start));
            let (gist, opening) = if question.is_typed { of_whole() } else { (Some(0.0), 0.0) };
            Chat { highest: *score, seen: 0.0, gist: gist.unwrap_or(signals.chat_meaning), opening }
        });
        signals.behind_in_chat = ((chat.highest - *score) / FAR_BEHIND).min(1.0);
        (signals.place_in_chat, signals.chat_gist, signals.chat_opening) = (chat.seen.ln_1p(), chat.gist, chat.opening);
        chat.seen += 1.0;
    }
}

fn gist(measurer: &Measurer<'_>, turn: u32) -> Option<f32> {
    let Evidence { catalog, vectors, probe, .. } = measurer.evidence;
    let turns = catalog.part_of(turn);
    let chunks = catalog.turn(turns.start).chunks().start..catalog.turn(turns.end - 1).chunks().end;
    let spread = chunks.clone().step_by(chunks.len().div_ceil(GIST_CHUNKS));
    Some(measurer.scale?.apply(vectors.cosine_of_sum((*probe)?, spread)?))
}

/// The items of a list are often told on different days, and resemble each other more than they do the question.
fn add_other_chats(evidence: &Evidence<'_>, best: &mut [Candidate], chances: &FxHashMap<u32, f32>) {
    let Evidence { catalog, vectors, .. } = evidence;
    let leaders: Vec<_> = best.iter().take(LEADERS).map(|one| (one.turn, one.passage)).collect();
    for Candidate { turn, passage, signals, .. } in best.iter_mut().filter(|_| evidence.probe.is_some()) {
        let elsewhere = leaders.iter().filter(|(leader, _)| catalog.turn(*leader).chat != catalog.turn(*turn).chat);
        let likeness = |(leader, other): &(u32, u32)| Some(chances[leader] * vectors.cosine_between(*passage, *other)?);
        signals.like_other_chats = elsewhere.filter_map(likeness).sum();
    }
}

fn add_similar_words(evidence: &Evidence<'_>, read: &mut [Candidate], passages: &dyn Passages) -> Result<()> {
    let Evidence { catalog, lexical, .. } = evidence;
    let (words, weights): (Vec<&str>, Vec<f32>) = lexical.weighted_words().take(MOST_WORDS).unzip();
    let before = |one: &Candidate| catalog.neighbour(one.turn, -1);
    let is_whole = |one: &Candidate| catalog.turn(one.turn).chunks().start == one.passage;
    let opener = |one: &Candidate| one.passage - u32::from(!is_whole(one) || before(one).is_some());
    let mut chunks: Vec<u32> = read.iter().flat_map(|one| [opener(one), one.passage]).collect();
    chunks.sort_unstable();
    chunks.dedup();
    let resemblances = if evidence.probe.is_some() && !words.is_empty() {
        let texts = passages.texts(&chunks)?;
        passages.resemblances(&words, &texts.iter().map(String::as_str).collect::<Vec<_>>())
    } else {
        None
    };
    let share = |one: &Candidate| {
        let of = |chunk| resemblances.as_ref()?.get(chunks.binary_search(&chunk).ok()?);
        let Some((own, before)) = of(one.passage).zip(of(opener(one))) else {
            return BY_COVERAGE * lexical.coverage(before(one).unwrap_or(one.turn)..one.turn + 1);
        };
        let held = own.iter().zip(before).zip(&weights).map(|((own, before), weight)| own.max(*before) * weight);
        held.sum::<f32>() / weights.iter().sum::<f32>()
    };
    // Those that were not read have 0, so 0 stands for what the last that were read usually have.
    let shares: Vec<f32> = read.iter().map(share).collect();
    let last = &shares[shares.len() / 2..];
    let usual = last.iter().sum::<f32>() / last.len() as f32;
    read.iter_mut().zip(&shares).for_each(|(one, share)| one.signals.similar_words = share - usual);
    Ok(())
}
