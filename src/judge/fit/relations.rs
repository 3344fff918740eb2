//! The pairs of statements that the relation is fitted on.

use super::Encoder;
use super::examples::{Group, Person};
use crate::judge::Relation;
use crate::judge::heads::Heads;
use crate::judge::linear::{Features, dot};
use crate::judge::relate::{Side, compare};
use crate::util::Top;

/// Each newer statement is also paired with this many of the nearest statements on other subjects.
const STRANGERS: usize = 4;
/// Every statement is paired with this many at random too, since in use most neighbours are that far off.
const PASSERS_BY: usize = 4;
/// A person's statement is paired with this many of the nearest before it.
const NEIGHBOURS: usize = 8;

/// Its features, its relation, and the number of the group or person that it is from.
pub(super) type Pair = (Features, Relation, usize);

fn sides<'a>(texts: &[&'a str], vectors: &'a [Vec<f32>], heads: &Heads) -> Vec<Side<'a>> {
    texts.iter().zip(vectors).map(|(text, vector)| Side::new(text, vector, heads)).collect()
}

pub(super) fn of_groups(groups: &[Group], heads: &Heads, encoder: &Encoder) -> Vec<Pair> {
    let newer = || groups.iter().enumerate().flat_map(|(at, group)| group.newer.iter().map(move |newer| (at, newer)));
    let texts: Vec<&str> =
        groups.iter().map(|group| &*group.older).chain(newer().map(|(_, (_, text))| &**text)).collect();
    let vectors = encoder.embed(&texts);
    let sides = sides(&texts, &vectors, heads);
    let mut pairs = Vec::new();
    for (at, (group, (relation, _))) in (groups.len()..).zip(newer()) {
        pairs.push((compare(&sides[at], &sides[group], heads), *relation, group));
        if *relation != Relation::Unrelated {
            let mut others: Vec<_> = (0..groups.len())
                .filter(|&other| groups[other].subject != groups[group].subject)
                .map(|other| (dot(&vectors[at], &vectors[other]), other))
                .collect();
            others.sort_by(|a, b| b.0.total_cmp(&a.0));
            let strangers = others.iter().take(STRANGERS);
            pairs.extend(
                strangers.map(|&(_, other)| (compare(&sides[at], &sides[other], heads), Relation::Unrelated, group)),
            );
        }
    }
    let mut random = fastrand::Rng::with_seed(1);
    for (at, group) in (0..groups.len()).chain(newer().map(|(group, _)| group)).enumerate() {
        let drawn = std::iter::repeat_with(|| random.usize(..groups.len()));
        let others = drawn.filter(|&other| groups[other].subject != groups[group].subject).take(PASSERS_BY);
        pairs.extend(others.map(|other| (compare(&sides[at], &sides[other], heads), Relation::Unrelated, group)));
    }
    pairs
}

/// A history shows what written pairs cannot: how many alike statements leave each other standing.
pub(super) fn of_person(person: &Person, number: usize, heads: &Heads, encoder: &Encoder) -> Vec<Pair> {
    let kept = person.lines.iter().filter(|line| line.label == 'k');
    let (lines, texts): (Vec<_>, Vec<_>) =
        kept.filter_map(|line| Some((line, encoder.likeliest_piece(&line.text, heads)?))).unzip();
    let vectors = encoder.embed(&texts);
    let sides = sides(&texts, &vectors, heads);
    let mut pairs = Vec::new();
    for (at, newer) in sides.iter().enumerate() {
        let (replaced, others): (Vec<usize>, Vec<usize>) =
            (0..at).partition(|&older| person.replaces(lines[at], lines[older]));
        let nearness = |older: usize| dot(&vectors[at], &vectors[older]) + newer.shared_facet(&sides[older]);
        let nearest = Top::of(NEIGHBOURS, others.into_iter().map(|older| (older as u32, nearness(older))));
        let standing = nearest.into_iter().map(|(older, _)| (older as usize, Relation::Unrelated));
        let related = replaced.into_iter().map(|older| (older, Relation::Replaces)).chain(standing);
        pairs.extend(related.map(|(older, relation)| (compare(newer, &sides[older], heads), relation, number)));
    }
    pairs
}
