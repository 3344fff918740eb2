//! Decides whether a newer statement repeats an older one, replaces it, or leaves it be.

use std::collections::BTreeSet;

use super::cues::{self, Words};
use super::features::{dates_of, hash, names};
use super::heads::{Chances, Head, Heads};
use super::linear::{Features, dot};
use super::{KEEP_FROM, Verdict};
use crate::text::is_hangul;
use crate::text::tokens::{Shape, tokenize};

/// Rarer terms than this are taken for names, where a script has no capitals.
const NAME_RARITY: f32 = 0.85;

/// Two statements concern one thing from any of these on.
const LINKING_RARITY: f32 = 0.6;
const LINKING_SLOT: f32 = 0.2;
const LINKING_FACET: f32 = 0.45;
const LINKING_COSINE: f32 = 0.6;
/// From this one on, a statement that may not replace another can still cast doubt on it.
const DOUBTING_FACET: f32 = 0.3;
/// The probability from which two statements are both for, or both against.
const SAME_SIDE_FROM: f32 = 0.15;

/// Sets how much the fit's penalty restrains the relation's weights.
const SCALE: f32 = 0.5;
const VECTOR_SCALE: f32 = 2.0;
const FACET_SCALE: f32 = 3.0;
/// The probability from which a statement replaces another, unless it more likely repeats it.
const REPLACES_FROM: f32 = 0.42;
/// The same where the change is only implied, or the statement is not kept and would leave nothing in its place.
const IMPLIES_FROM: f32 = 0.6;
const TASTE_MARGIN: f32 = 0.2;
/// Places among the kinds.
const PREFERENCE: usize = 1;
const INSTRUCTION: usize = 2;
const PLAN: usize = 4;

pub(crate) struct Statement<'a> {
    pub text: &'a str,
    pub verdict: &'a Verdict,
    pub vector: &'a [f32],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    Unrelated,
    Repeats,
    Replaces,
}

/// The relation and its probability. Both vectors are from `encoder`.
pub(crate) fn relate(newer: &Statement, older: &Statement, encoder: &str) -> (Relation, f32) {
    let heads = Heads::of(encoder);
    let lasts = newer.verdict.lasting >= KEEP_FROM;
    let [newer, older] = [newer, older].map(|statement| {
        let mut side = Side::new(statement.text, statement.vector, heads);
        // The verdict may know more than the text, as when it was merged from two sentences.
        side.ends = side.ends.max(if statement.verdict.ends_something { 0.5 } else { 0.0 });
        side
    });
    if !lasts && newer.words.has(cues::MOMENT) && !newer.words.has(cues::ENDING) {
        // One day's event changes no standing fact.
        return (Relation::Unrelated, 1.0);
    }
    let (new_things, old_things) = (newer.measured(), older.measured());
    if !new_things.is_empty()
        && !old_things.is_empty()
        && new_things.is_disjoint(&older.terms)
        && old_things.is_disjoint(&newer.terms)
    {
        // Amounts of different things read almost alike, and have nothing to do with each other.
        return (Relation::Unrelated, 1.0);
    }
    let mut chances = heads.relation.predict(&compare(&newer, &older, heads));
    // News of something that a person has only one of ends the old one, however little the two share.
    chances[2] = chances[2].max(newer.ends * newer.agreement(&older, Head::Slot, 1));
    // Tastes sound alike whatever they are for, and seldom rule each other out.
    let kinds = older.reading.chances(Head::Kind);
    let is_taste = older.reading.any(Head::Stance).max(kinds[PREFERENCE] + kinds[INSTRUCTION]);
    let is_outright = lasts && (newer.ends >= 0.5 || newer.tells_of_change());
    let enough = (if is_outright { REPLACES_FROM } else { IMPLIES_FROM }) + TASTE_MARGIN * is_taste;
    match chances[..] {
        [_, repeats, replaces] if replaces >= enough && replaces > repeats && may_replace(&newer, &older, heads) => {
            (Relation::Replaces, replaces)
        }
        [_, repeats, _] if repeats >= 0.5 && !differ_in_detail(&newer, &older, heads) => (Relation::Repeats, repeats),
        _ if newer.shared_facet(&older) < DOUBTING_FACET && !may_replace(&newer, &older, heads) => {
            (Relation::Unrelated, 1.0)
        }
        _ => (Relation::Unrelated, (1.0 - chances[2] + TASTE_MARGIN * is_taste).min(1.0)),
    }
}

/// One statement of a pair.
pub(super) struct Side<'a> {
    text: &'a str,
    vector: &'a [f32],
    reading: Chances,
    facets: Vec<f32>,
    words: Words,
    terms: BTreeSet<u32>,
    /// The terms of the clauses that say something is over: `tea` in "I used to drink tea, but now it's coffee".
    ended: BTreeSet<u32>,
    ends: f32,
}

impl<'a> Side<'a> {
    pub fn new(text: &'a str, vector: &'a [f32], heads: &Heads) -> Self {
        let (reading, facets) = (heads.read(text, vector), heads.facets_of(text, vector).0);
        let clauses = text.split([',', ';', '.', '，', '。', '；']).flat_map(|clause| clause.split(" but "));
        let is_over = |clause: &&str| [cues::ENDING, cues::NEGATION].iter().any(|cues| Words::new(clause).has(cues));
        let ended = clauses.filter(is_over).flat_map(terms).collect();
        let ends = reading.any(Head::Ends);
        Self { text, vector, reading, facets, words: Words::new(text), terms: terms(text), ended, ends }
    }

    fn numbers(&self) -> BTreeSet<&str> {
        const SPELLED: &str = "two three four five six seven eight nine ten twice mon tue tues wed thu thurs fri mondays tuesdays wednesdays thursdays fridays saturdays sundays \
            monday tuesday wednesday thursday \
            friday saturday sunday january february march april june july august september october november december";
        const WIDE: &str = "두_ 세_ 네_ 월요 화요 수요 목요 금요 토요 일요 周一 二 两 三 四 五 六 七 八 九 十 周日";
        let digits = self.text.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty());
        let spelled = self.words.iter().filter(|word| SPELLED.split(' ').any(|number| number == *word));
        digits.chain(spelled).chain(WIDE.split(' ').filter(|number| self.words.has(number))).collect()
    }

    /// What an English amount is of, or for: `page` in "20 pages a day", and `fuel` in "$40 a week on fuel".
    fn measured(&self) -> BTreeSet<u32> {
        const SUMS: [&str; 9] =
            ["budget", "spending", "bill", "bills", "cost", "costs", "expenses", "fares", "payment"];
        const NO_THING: &str = "per day daily week weekly month monthly year yearly every dollars euros pounds bucks";
        if !self.words.has(cues::RATE) || !self.text.contains(|c: char| c.is_ascii_digit()) {
            return BTreeSet::new();
        }
        let words: Vec<&str> = self.words.iter().collect();
        let things = words.windows(2).filter_map(|pair| match pair {
            [first, thing] if ["on", "for"].contains(first) || first.parse::<u64>().is_ok() => Some(*thing),
            [thing, sum] if SUMS.contains(sum) => Some(*thing),
            _ => None,
        });
        things
            .filter(|thing| thing.is_ascii() && !NO_THING.split(' ').any(|word| word == *thing))
            .flat_map(terms)
            .collect()
    }

    /// The probability that both are of one class of `head`, from the class at `from` on.
    fn agreement(&self, other: &Self, head: Head, from: usize) -> f32 {
        dot(&self.reading.chances(head)[from..], &other.reading.chances(head)[from..])
    }

    /// The root of the probability that both are of one facet.
    pub fn shared_facet(&self, other: &Self) -> f32 {
        dot(&self.facets, &other.facets).sqrt()
    }

    fn tells_of_change(&self) -> bool {
        self.words.has(cues::ENDING) || self.words.has(cues::CHANGE)
    }

    fn shares_attribute(&self, other: &Self) -> bool {
        cues::ATTRIBUTES.iter().any(|(_, cues)| self.words.has(cues) && other.words.has(cues))
    }

    fn names(&self) -> BTreeSet<u32> {
        names(self.text).flat_map(terms).collect()
    }
}

/// The hashes of the terms that carry content.
pub(super) fn terms(text: &str) -> BTreeSet<u32> {
    let mut terms = BTreeSet::new();
    tokenize(text, |token| {
        // The rest of a Korean word is mostly particles and endings.
        let is_ending = token.term.starts_with(is_hangul) && text[..token.bytes.start].ends_with(is_hangul);
        let is_content = matches!(token.shape, Shape::Word | Shape::Pair | Shape::Character);
        if is_content && !is_ending && token.term.parse::<u64>().is_err() {
            terms.insert(hash(&[token.term]));
        }
    });
    terms
}

/// Without this, a likely change at most casts doubt on the older statement.
fn may_replace(newer: &Side, older: &Side, heads: &Heads) -> bool {
    let is_dated = |side: &Side| side.reading.chances(Head::Kind)[PLAN] >= 0.5 || !dates_of(side.text).is_empty();
    let is_an_event = newer.words.has(cues::MOMENT) || (is_dated(newer) && !is_dated(older));
    let tells_of_change = newer.tells_of_change();
    // Any two appointments sound alike.
    let discount = if is_dated(newer) && is_dated(older) { 0.25 } else { 0.0 };
    let concern_one_thing = newer.terms.intersection(&older.terms).any(|&term| heads.rarity(term) >= LINKING_RARITY)
        || newer.shares_attribute(older)
        || newer.shared_facet(older) >= LINKING_FACET
        || newer.agreement(older, Head::Slot, 1) >= LINKING_SLOT
        || dot(newer.vector, older.vector) + newer.agreement(older, Head::Topic, 0) / 4.0 - discount >= LINKING_COSINE;
    // More words for the same taste change nothing, and neither does saying twice that it is over.
    let takes_same_side = newer.agreement(older, Head::Stance, 1) >= SAME_SIDE_FROM;
    let only_agrees = takes_same_side && (!tells_of_change || older.words.has(cues::ENDING));
    concern_one_thing && !only_agrees && (tells_of_change || !is_an_event)
}

/// Whether the newer has a number or a name that the older lacks, so that joining them would lose it.
fn differ_in_detail(newer: &Side, older: &Side, heads: &Heads) -> bool {
    let has_own_rarity =
        |a: &Side, b: &Side| a.terms.difference(&b.terms).any(|&term| heads.rarity(term) >= NAME_RARITY);
    !newer.numbers().is_subset(&older.numbers())
        || !newer.names().is_subset(&older.terms)
        || has_own_rarity(newer, older) && has_own_rarity(older, newer)
}

/// What the relation's regression sees: each measure of likeness, alone and under each sign of change, and the
/// newer statement's vector.
pub(super) fn compare(newer: &Side, older: &Side, heads: &Heads) -> Features {
    let flag = |holds: bool| f32::from(u8::from(holds));
    let weight = |terms: &mut dyn Iterator<Item = &u32>| terms.map(|&term| heads.rarity(term).powi(2)).sum::<f32>();
    let agreement = |head: Head, from: usize| newer.agreement(older, head, from);
    let shared = weight(&mut newer.terms.intersection(&older.terms));
    let rarest = |terms: &BTreeSet<u32>| {
        terms.intersection(&older.terms).map(|&term| heads.rarity(term).powi(2)).fold(0.0, f32::max)
    };
    let rarest_own =
        |a: &Side, b: &Side| a.terms.difference(&b.terms).map(|&term| heads.rarity(term).powi(2)).fold(0.0, f32::max);
    let cosine = dot(newer.vector, older.vector);
    let (new_names, old_names) = (newer.names(), older.names());
    let likeness = [
        1.0,
        (cosine - 0.4) * 3.0,
        (cosine - 0.7).max(0.0) * 5.0,
        shared / (weight(&mut older.terms.iter()) + 0.1) * 2.0,
        shared / (weight(&mut newer.terms.iter()) + 0.1) * 2.0,
        rarest(&newer.terms),
        rarest(&newer.ended),
        rarest(&newer.terms) - rarest_own(older, newer),
        flag(!old_names.is_disjoint(&newer.terms)),
        agreement(Head::Slot, 1).sqrt() * 2.0,
        flag(newer.shares_attribute(older)),
        agreement(Head::Topic, 0),
        agreement(Head::Kind, 0),
        newer.shared_facet(older) * 3.0,
        (newer.shared_facet(older) - 0.2).min(0.0) * 6.0,
    ];

    let (new_stance, old_stance) = (newer.reading.chances(Head::Stance), older.reading.chances(Head::Stance));
    let (new_numbers, old_numbers) = (newer.numbers(), older.numbers());
    let signs = [
        1.0,
        newer.ends,
        older.ends,
        flag(newer.words.has(cues::CHANGE)),
        flag(newer.words.has(cues::ADDITION)),
        flag(newer.words.has(cues::NEGATION) != older.words.has(cues::NEGATION)),
        new_stance[1] * old_stance[2] + new_stance[2] * old_stance[1],
        new_stance[1] * old_stance[1] + new_stance[2] * old_stance[2],
        older.reading.any(Head::Stance),
        flag(!old_numbers.is_empty() && !new_numbers.is_subset(&old_numbers)),
        flag(!old_names.is_empty() && !new_names.is_empty() && old_names.is_disjoint(&new_names)),
        weight(&mut newer.terms.difference(&older.terms)).min(1.5) / 1.5,
        newer.reading.any(Head::Passing),
        older.reading.any(Head::Slot),
        flag(newer.words.has(cues::MOMENT)),
        older.reading.chances(Head::Kind)[PLAN],
        1.0 - newer.reading.any(Head::Lasting),
    ];
    let crossed = signs.iter().flat_map(|sign| likeness.iter().map(move |like| sign * like * SCALE));
    // Many changes have no cue word, and still read like news.
    let news = newer.vector.iter().map(|x| x * VECTOR_SCALE);
    // A person has one phone, and many friends.
    let by_facet = newer.facets.iter().zip(&older.facets).map(|(a, b)| (a * b).sqrt() * FACET_SCALE);
    let dense = crossed.chain(news).chain(by_facet).collect();
    Features { dense, sparse: Vec::new() }
}
