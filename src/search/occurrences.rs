//! Orders the occurrences of a recurring event, which all have the same words, by their distance from now.

use rustc_hash::FxHashSet;

use super::evidence::Evidence;
use super::rank::{Ranked, sort};

/// How quickly further occurrences give way to other events.
const FADING: f32 = 1.5;

/// Puts each series' nearest `count` occurrences where its best one stood.
pub(super) fn nearest_first(evidence: &Evidence<'_>, ranked: Vec<Ranked>, count: usize) -> Vec<Ranked> {
    let Evidence { catalog, lexical, allowed, timing, .. } = evidence;
    let (mut arranged, mut seen) = (Vec::new(), FxHashSet::default());
    for best in ranked.into_iter().filter(|one| seen.insert(catalog.turn(one.turn).chat)) {
        let coverage = |turn: u32| lexical.coverage(turn..turn + 1);
        let is_as_good = |&turn: &u32| allowed.admits(turn) && coverage(turn) >= coverage(best.turn);
        let mut occurrences: Vec<u32> = catalog.part_of(best.turn).filter(is_as_good).collect();
        occurrences.sort_by_key(|&turn| timing.remoteness(catalog, turn));
        // One occurrence has the description, which may be what the query means.
        let is_fuller = |&nearest: &u32| catalog.turn(best.turn).length > 2 * catalog.turn(nearest).length;
        if occurrences.first().is_some_and(is_fuller) {
            occurrences.retain(|&turn| turn != best.turn);
            occurrences.insert(1, best.turn);
        }
        for (turn, nearer) in occurrences.into_iter().take(count).zip(0u32..) {
            let mut one = Ranked { turn, chunk: evidence.passage(turn), ..best.clone() };
            one.adjust("further_occurrence", best.score - FADING * (nearer as f32).ln_1p());
            arranged.push(one);
        }
    }
    sort(&mut arranged);
    arranged
}
