//! Which words of a text are like which of a query, by the model's table of tokens alone and with no forward pass.

use rustc_hash::FxHashMap;

use super::checkpoint::Tensor;
use super::lexicon::{Lexicon, Tokens, key};
use super::math::{larger, vectorized};
use super::tokenizer::Tokenizer;
use crate::util::prefetch;

/// Two tokens with this cosine are as good as the same, as forms of one word mostly are.
const SAME: f32 = 0.6;
/// A longer run of letters is an identifier or noise, and a longer word of the query is known by its first tokens.
const LONGEST_WORD: usize = 24;
const MOST_PIECES: usize = 4;

pub(super) struct Resemblance<'a> {
    tokenizer: &'a Tokenizer,
    table: Tensor<'a>,
    width: usize,
    /// The query's tokens, and how many each word has.
    wanted: Lexicon,
    pieces: Vec<usize>,
    /// Other scripts take far longer to cut into tokens, and are passed over for a query that has none.
    is_ascii: bool,
}

impl<'a> Resemblance<'a> {
    pub fn new(tokenizer: &'a Tokenizer, table: Tensor<'a>, width: usize, words: &[&str]) -> Self {
        let (mut wanted, mut pieces, mut row) = (Lexicon::default(), Vec::new(), vec![0.0; width]);
        for word in words {
            let mut ids = tokenizer.word(word);
            ids.truncate(MOST_PIECES);
            pieces.push(ids.len());
            wanted.add(key(word), &ids, &table, &mut row);
        }
        Self { tokenizer, table, width, wanted, pieces, is_ascii: words.iter().all(|word| word.is_ascii()) }
    }

    /// For each text and word of the query, how nearly it is held, from 0 to 1. Also the words that were not `known`.
    pub fn of(&self, texts: &[&str], known: &Lexicon) -> (Vec<Vec<f32>>, Lexicon) {
        let (mut fresh, mut row) = (Lexicon::default(), vec![0.0; self.width]);
        let mut numbers = FxHashMap::with_capacity_and_hasher(32 * texts.len(), rustc_hash::FxBuildHasher);
        let mut keys = Vec::new();
        let mut number_of = |word: &str| {
            *numbers.entry(key(word)).or_insert_with_key(|&key| {
                match known.get(key) {
                    Some(tokens) => prefetch(tokens.codes),
                    None => fresh.add(key, &self.tokenizer.word(word), &self.table, &mut row),
                }
                keys.push(key);
                keys.len() - 1
            })
        };
        let texts: Vec<Vec<usize>> = texts.iter().map(|text| self.words(text).map(&mut number_of).collect()).collect();

        let wanted = self.wanted.all();
        let count = wanted.scales.len();
        let mut cosines = vec![0.0; keys.len() * count];
        for (&key, nearest) in keys.iter().zip(cosines.chunks_exact_mut(count.max(1))) {
            if let Some(tokens) = known.get(key).or_else(|| fresh.get(key)) {
                raise(tokens, wanted, self.width, nearest);
            }
        }
        let shares = texts.iter().map(|words| self.shares(words.iter().map(|word| &cosines[word * count..][..count])));
        (shares.collect(), fresh)
    }

    fn words<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let is_readable =
            |word: &&str| if word.is_ascii() { (1..=LONGEST_WORD).contains(&word.len()) } else { !self.is_ascii };
        text.split(|c: char| !c.is_alphanumeric()).filter(is_readable)
    }

    /// `cosines` has those of each word of a text with the wanted tokens.
    fn shares<'c>(&self, cosines: impl Iterator<Item = &'c [f32]>) -> Vec<f32> {
        let mut nearest = vec![0.0; self.wanted.all().scales.len()];
        for of_word in cosines {
            nearest.iter_mut().zip(of_word).for_each(|(nearest, cosine)| *nearest = larger(*nearest, *cosine));
        }
        let mut shares = nearest.into_iter().map(|cosine| (cosine / SAME).min(1.0));
        self.pieces.iter().map(|&count| shares.by_ref().take(count).sum::<f32>() / count.max(1) as f32).collect()
    }
}

vectorized! {
    /// Raises each of `highest` to the cosines of one of `wanted` with `tokens`.
    fn raise(tokens: Tokens<'_>, wanted: Tokens<'_>, width: usize, highest: &mut [f32]) {
        for (code, scale) in tokens.codes.chunks_exact(width).zip(tokens.scales) {
            let others = wanted.codes.chunks_exact(width).zip(wanted.scales);
            for ((other, other_scale), highest) in others.zip(&mut *highest) {
                let mut sum = 0;
                for (&a, &b) in code.iter().zip(other) {
                    sum += i32::from(a) * i32::from(b);
                }
                *highest = larger(*highest, sum as f32 * scale * other_scale);
            }
        }
    }
}
