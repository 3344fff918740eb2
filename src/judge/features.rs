//! What the classifiers see of a sentence. An embedding tells its subject, and the words tell who says it, and how.

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::cues::{self, Words};
use super::linear::Features;
use crate::text::dates::{Mention, When};
use crate::text::tokens::{Shape, tokenize};
use crate::text::{dates, is_cjk, is_han, is_hangul};

// The scales set how much the fit's one penalty restrains each family of features.
const VECTOR: f32 = 2.6;
const TOLD_VECTOR: f32 = 2.0;
const WORD: f32 = 0.55;
const SUBJECT_WORD: f32 = 1.0;
const EDGE: f32 = 0.45;
const CUE: f32 = 1.1;
/// A sentence of more features than this has them scaled down, so that length alone brings no confidence.
const USUAL_FEATURES: f32 = 36.0;

/// FNV-1a. The weights on disk depend on it, so it cannot be a hasher that may change with a release.
pub(super) fn hash(parts: &[&str]) -> u32 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0x811C_9DC5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

pub(super) fn of(sentence: &str, vector: &[f32]) -> Features {
    let words = Words::new(sentence);
    let units = units(&words);
    let mut grams: Vec<u32> = units.iter().map(|unit| hash(&[unit])).collect();
    grams.extend(units.windows(2).map(hash));
    tokenize(sentence, |token| {
        if token.shape == Shape::Word {
            grams.push(hash(&["stem", token.term]));
        }
    });
    grams.sort_unstable();
    grams.dedup();
    let value = WORD * (USUAL_FEATURES / grams.len().max(1) as f32).sqrt().min(1.2);
    let mut sparse: Vec<_> = grams.into_iter().map(|gram| (gram, value)).collect();

    let inner: Vec<&str> = units.iter().copied().filter(|&unit| unit != " ").collect();
    for length in 1..=inner.len().min(3) {
        sparse.push((hash(&["first", &inner[..length].join(" ")]), EDGE));
        sparse.push((hash(&["last", &inner[inner.len() - length..].join(" ")]), EDGE));
    }

    let asks = cues::asks(sentence);
    let person = if words.has(cues::FIRST_PERSON) { "I" } else { "" };
    let script = if sentence.contains(is_hangul) { "ko" } else { ["", "zh"][usize::from(sentence.contains(is_han))] };
    let form = hash(&["form", script, person, if asks { "?" } else { "" }]);
    sparse.push((form, CUE));
    let signs = cues::SIGNS.iter().chain(&cues::ATTRIBUTES).filter(|(_, cues)| words.has(cues)).map(|(name, _)| *name);
    for sign in signs.chain(shapes(sentence, inner.len())).chain(claims(&inner)) {
        sparse.push((hash(&["cue", sign]), CUE));
        sparse.push((hash(&["cue", sign, person, if asks { "?" } else { "" }]), EDGE));
    }
    // A subject counts differently when it is told of oneself: "I have a dog", but "can dogs eat grapes".
    let told = if person.is_empty() || asks { 0.0 } else { TOLD_VECTOR };
    Features { dense: scaled(vector, [VECTOR, told]), sparse }
}

/// What tells a text's facet. Words count for more here, as the encoders know little slang and few brands.
pub(super) fn subject(text: &str, vector: &[f32], is_request: bool) -> Features {
    let mut grams = Vec::new();
    for word in Words::new(text).iter() {
        let letters: Vec<char> = word.chars().collect();
        letters.chunk_by(|&a, &b| is_cjk(a) == is_cjk(b)).for_each(|run| add_grams(run, &mut grams));
    }
    grams.sort_unstable();
    grams.dedup();
    let value = SUBJECT_WORD * (USUAL_FEATURES / grams.len().max(1) as f32).sqrt().min(1.8);
    let side = (hash(&["side", if is_request { "?" } else { "" }]), CUE);
    let sparse = grams.into_iter().map(|gram| (gram, value)).chain([side]).collect();
    // A request needs more facets than the one that it is about.
    let scales = [VECTOR, if is_request { TOLD_VECTOR } else { 0.0 }];
    Features { dense: scaled(vector, scales), sparse }
}

/// A run of letters of one script. Korean and English inflect a word at its end, so its opening counts too.
fn add_grams(run: &[char], grams: &mut Vec<u32>) {
    let part = |from: usize, length: usize| String::from_iter(run[from..].iter().take(length));
    let opening = |length| hash(&["opening", &part(0, length)]);
    match run[0] {
        first if is_cjk(first) => {
            grams.extend((0..run.len()).flat_map(|at| [1, 2].map(|length| hash(&[&part(at, length)]))));
            grams.extend((1..4).filter(|_| is_hangul(first)).map(opening));
        }
        first if first.is_numeric() => grams.push(hash(&["0"])),
        _ => grams.extend([hash(&[&part(0, run.len())]), opening(4)]),
    }
}

fn scaled(vector: &[f32], scales: [f32; 2]) -> Vec<f32> {
    scales.iter().flat_map(|scale| vector.iter().map(move |x| x * scale)).collect()
}

/// What each "I" of an English sentence goes on to claim, with adverbs skipped: "I really do love jazz" is a taste.
fn claims(words: &[&str]) -> Vec<&'static str> {
    const SKIPPED: &str = "really just also actually always absolutely definitely do totally quite truly still so \
        never not dont honestly kind of much been have am a an big huge such very more especially particularly simply";
    const TASTES: &str = "like love enjoy adore prefer dislike hate loved liked enjoyed enjoying loving fan fond \
        into keen drawn obsessed lean gravitate favor favour detest avoid hated disliked rather";
    const DOINGS: &str = "live work own drive teach study run play use keep manage speak grew moved bought started";
    const MUSINGS: &str =
        "think guess wonder wondering thinking suppose see agree hope heard curious sure imagine mean";
    const POINTERS: &str = "that how it this the those these your you to hearing learning what when";
    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let subjects = (0..words.len()).filter(|&at| is_in("i im ive id we weve", words[at]));
    let claims = subjects.filter_map(|at| {
        let mut rest = words[at + 1..].iter().skip_while(|word| is_in(SKIPPED, word));
        match *rest.next()? {
            verb if is_in(TASTES, verb) => {
                Some(if is_in(POINTERS, rest.next().unwrap_or(&"")) { "praise" } else { "taste" })
            }
            verb if is_in(DOINGS, verb) => Some("doing"),
            verb if is_in(MUSINGS, verb) => Some("thought"),
            _ if words[at + 1..].starts_with(&["have", "a"]) || words[at] == "im" && is_in("a an", words[at + 1]) => {
                Some("being")
            }
            _ => None,
        }
    });
    claims.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Words, and single CJK characters. A space ends each Korean word, since its ending carries the grammar.
fn units(words: &Words) -> Vec<&str> {
    let mut units = Vec::new();
    for word in words.iter() {
        let mut rest = word;
        while let Some(first) = rest.chars().next() {
            let end = if is_cjk(first) { first.len_utf8() } else { rest.find(is_cjk).unwrap_or(rest.len()) };
            units.push(if first.is_ascii_digit() { "0" } else { &rest[..end] });
            rest = &rest[end..];
        }
        if word.ends_with(is_hangul) {
            units.push(" ");
        }
    }
    units
}

/// Only whether a date is named, and lies ahead, matters here, so any day will do for today.
pub(super) fn dates_of(sentence: &str) -> Vec<Mention> {
    dates::find(sentence, &Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC))
}

fn shapes(sentence: &str, units: usize) -> impl Iterator<Item = &'static str> {
    let dates = dates_of(sentence);
    let dated = !dates.is_empty();
    let is_ahead = |date: &Mention| matches!(date.when, When::Period(period) if period.start.as_second() > dates::DAY);
    let ahead = dates.iter().any(|date| date.relative && is_ahead(date));
    let short = units <= if sentence.contains(is_cjk) { 5 } else { 3 };
    let long_number = sentence.split_whitespace().any(|word| word.bytes().filter(u8::is_ascii_digit).count() >= 9);
    [
        ("dated", dated),
        ("ahead", ahead),
        ("short", short),
        ("long number", long_number),
        ("name", names(sentence).next().is_some()),
    ]
    .into_iter()
    .filter_map(|(name, holds)| holds.then_some(name))
}

/// The capitalised words after the first.
pub(super) fn names(sentence: &str) -> impl Iterator<Item = &str> {
    let words = sentence.split(|c: char| !c.is_alphanumeric() || is_cjk(c)).skip(1);
    words.filter(|word| word.len() > 1 && word.starts_with(char::is_uppercase))
}
