//! Orders that depend on more than one turn: whole chats, the newer of two statements, and a question's parts.
//!
//! Each step takes a list that is best first, and leaves it so, with scores that explain the order.

use rustc_hash::FxHashMap;

use super::evidence::Evidence;
use super::rank::{Ranked, sort};
use crate::index::{Catalog, Traits};

/// Only the first few hits can be rival answers.
const RIVALS: usize = 5;
/// Two passages are about the same thing from this cosine on.
const SAME_MATTER: f32 = 0.4;
/// The least step that keeps a promoted hit above another.
pub(super) const STEP: f32 = 0.001;

/// Keeps each chat's best turn. With `pool`, scores are log odds, and the chat's other turns add theirs.
pub(super) fn by_chat(catalog: &Catalog, ranked: Vec<Ranked>, pool: bool) -> Vec<Ranked> {
    let (mut chats, mut place_of) = (Vec::<(Ranked, f32)>::new(), FxHashMap::default());
    for turn in ranked {
        let score = turn.score;
        let place = *place_of.entry(catalog.turn(turn.turn).chat).or_insert_with(|| {
            chats.push((turn, 0.0));
            chats.len() - 1
        });
        chats[place].1 += (score - chats[place].0.score).exp();
    }
    for (best, odds) in chats.iter_mut().filter(|_| pool) {
        best.adjust("rest_of_chat", best.score + odds.ln());
    }
    let mut chats: Vec<Ranked> = chats.into_iter().map(|(best, _)| best).collect();
    sort(&mut chats);
    chats
}

/// Puts the newest of the statements that compete with the best hit first.
pub(super) fn newest_first(evidence: &Evidence<'_>, ranked: &mut [Ranked]) {
    let Some(best) = ranked.first() else { return };
    let Evidence { catalog, lexical, vectors, .. } = evidence;
    let (leader, like_best) = (catalog.turn(best.turn), vectors.probe_of([best.chunk]));
    let coverage = |turn: u32| lexical.coverage(turn..turn + 1);
    let nearness = |turn: u32| evidence.probe.and_then(|probe| evidence.cosine(probe, turn)).unwrap_or(0.0);
    let competes = |rival: &Ranked| {
        let turn = catalog.turn(rival.turn);
        let same_voice = (turn.traits.role(), turn.speaker) == (leader.traits.role(), leader.speaker);
        let only_asks = turn.traits.has(Traits::ASKS) && !turn.traits.has(Traits::PERSONAL);
        let alike = vectors.cosine(&like_best, rival.chunk).filter(|_| evidence.probe.is_some());
        let same_words = coverage(rival.turn) > 0.0 && coverage(rival.turn) >= 0.8 * coverage(best.turn);
        let as_near = |share: f32| nearness(rival.turn) >= share * nearness(best.turn);
        // The better the rival answers the question itself, the less it need resemble the best hit.
        let same_matter = alike.map_or(same_words, |alike| {
            (alike >= SAME_MATTER && as_near(0.6)) || (alike >= SAME_MATTER / 2.0 && (same_words || as_near(0.85)))
        });
        same_voice && !only_asks && !turn.traits.is_aside() && same_matter
    };
    // Of equal times, the later turn in a chat is the newer.
    let age = |hit: &Ranked| {
        (catalog.turn(hit.turn).time(), if catalog.turn(hit.turn).chat == leader.chat { hit.turn } else { best.turn })
    };
    let rivals = ranked.iter().enumerate().take(RIVALS).filter(|(_, rival)| age(rival) > age(best) && competes(rival));
    if let Some((place, _)) = rivals.max_by_key(|(_, rival)| age(rival)) {
        let score = best.score + STEP;
        ranked[place].adjust("newer", score);
        sort(ranked);
    }
}

/// Lifts the best hits of each part of a question level with the best of the whole.
pub(super) fn with_parts(mut whole: Vec<Ranked>, parts: Vec<Vec<Ranked>>, each: usize) -> Vec<Ranked> {
    let levels: Vec<f32> = whole.iter().take(each * parts.len()).step_by(parts.len()).map(|hit| hit.score).collect();
    for part in parts {
        for (mut hit, &level) in part.into_iter().zip(&levels) {
            match whole.iter_mut().find(|known| known.turn == hit.turn) {
                Some(known) => known.adjust("answers_part", known.score.max(level - STEP)),
                None => {
                    hit.adjust("answers_part", level - STEP);
                    whole.push(hit);
                }
            }
        }
    }
    sort(&mut whole);
    whole
}
