//! What the regressions see of a text. An embedding tells its subject, and the words tell how it is put.

use super::linear::Features;
use crate::text::cues::Words;
use crate::text::{is_cjk, is_hangul};

// The scales set how much the fit's one penalty restrains each family of features.
const VECTOR: f32 = 2.6;
const REQUEST_VECTOR: f32 = 2.0;
const WORD: f32 = 0.55;
const SUBJECT_WORD: f32 = 1.0;
const EDGE: f32 = 0.45;
const CUE: f32 = 1.1;
/// A sentence of more features than this has them scaled down, so that length alone brings no confidence.
const USUAL_FEATURES: f32 = 36.0;

/// FNV-1a. The weights on disk depend on it, so it cannot be a hasher that may change with a release.
fn hash(parts: &[&str]) -> u32 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0x811C_9DC5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// What tells the sort of answer that a request wants.
pub(crate) fn form(request: &str, vector: &[f32]) -> Features {
    let words = Words::new(request);
    let units = units(&words);
    let mut sparse = weighted(units.chunks(1).chain(units.windows(2)).map(hash).collect(), WORD, 1.2);
    let inner: Vec<&str> = units.iter().copied().filter(|&unit| unit != " ").collect();
    for length in 1..=inner.len().min(3) {
        sparse.push((hash(&["first", &inner[..length].join(" ")]), EDGE));
        sparse.push((hash(&["last", &inner[inner.len() - length..].join(" ")]), EDGE));
    }
    Features { dense: vector.iter().map(|x| x * VECTOR).collect(), sparse }
}

fn weighted(mut grams: Vec<u32>, scale: f32, most: f32) -> Vec<(u32, f32)> {
    grams.sort_unstable();
    grams.dedup();
    let value = scale * (USUAL_FEATURES / grams.len().max(1) as f32).sqrt().min(most);
    grams.into_iter().map(|gram| (gram, value)).collect()
}

/// What tells a text's facet. Words count for more here, as the encoders know little slang and few brands.
pub(crate) fn subject(text: &str, vector: &[f32], is_request: bool) -> Features {
    let mut grams = Vec::new();
    for word in Words::new(text).iter() {
        let letters: Vec<char> = word.chars().collect();
        letters.chunk_by(|&a, &b| is_cjk(a) == is_cjk(b)).for_each(|run| add_grams(run, &mut grams));
    }
    let side = (hash(&["side", if is_request { "?" } else { "" }]), CUE);
    let sparse = weighted(grams, SUBJECT_WORD, 1.8).into_iter().chain([side]).collect();
    // A request needs more facets than the one that it is about.
    let scales = [VECTOR, if is_request { REQUEST_VECTOR } else { 0.0 }];
    Features { dense: scales.iter().flat_map(|scale| vector.iter().map(move |x| x * scale)).collect(), sparse }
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
