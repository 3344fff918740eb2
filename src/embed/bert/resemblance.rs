//! Which words of a text are like which of a query, by the model's table of tokens alone and with no forward pass.

use rustc_hash::FxHashMap;

use super::checkpoint::Tensor;
use super::math::{LANES, Lanes, mul_add, vectorized};
use super::tokenizer::Tokenizer;

/// Two tokens with this cosine are as good as the same, as forms of one word mostly are.
const SAME: f32 = 0.6;
/// A longer run of letters is an identifier or noise, and a longer word of the query is known by its first tokens.
const LONGEST_WORD: usize = 24;
const MOST_PIECES: usize = 4;

pub(super) struct Resemblance<'a> {
    tokenizer: &'a Tokenizer,
    table: Tensor<'a>,
    /// The unit vectors of the query's tokens, and how many tokens each word has.
    wanted: Vec<f32>,
    pieces: Vec<usize>,
    /// Other scripts take far longer to cut into tokens, and are passed over for a query that has none.
    is_ascii: bool,
    /// For each word of the texts, where `cosines` has its nearest token's cosine with each wanted one.
    known: FxHashMap<&'a str, usize>,
    cosines: Vec<f32>,
    row: Vec<f32>,
}

impl<'a> Resemblance<'a> {
    pub fn new(tokenizer: &'a Tokenizer, table: Tensor<'a>, width: usize, words: &[&str]) -> Self {
        let (mut wanted, mut pieces, mut row) = (Vec::new(), Vec::new(), vec![0.0; width]);
        for word in words {
            let ids = tokenizer.word(word);
            pieces.push(ids.len().min(MOST_PIECES));
            for &id in ids.iter().take(MOST_PIECES) {
                let length = read(&table, id, &mut row);
                wanted.extend(row.iter().map(|value| value / length));
            }
        }
        let is_ascii = words.iter().all(|word| word.is_ascii());
        Self { tokenizer, table, wanted, pieces, is_ascii, known: FxHashMap::default(), cosines: Vec::new(), row }
    }

    /// For each word of the query, how nearly the text holds it, from 0 to 1.
    pub fn of(&mut self, text: &'a str) -> Vec<f32> {
        let (mut nearest, is_ascii) = (vec![0f32; self.wanted.len() / self.row.len()], self.is_ascii);
        let is_readable = |word: &&str| if word.is_ascii() { word.len() <= LONGEST_WORD } else { !is_ascii };
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(is_readable) {
            let start = self.place_of(word);
            nearest
                .iter_mut()
                .zip(&self.cosines[start..])
                .for_each(|(nearest, cosine)| *nearest = nearest.max(*cosine));
        }
        let mut shares = nearest.into_iter().map(|cosine| (cosine / SAME).min(1.0));
        self.pieces.iter().map(|&count| shares.by_ref().take(count).sum::<f32>() / count.max(1) as f32).collect()
    }

    fn place_of(&mut self, word: &'a str) -> usize {
        let Self { tokenizer, table, wanted, known, cosines, row, .. } = self;
        *known.entry(word).or_insert_with(|| {
            let start = cosines.len();
            cosines.resize(start + wanted.len() / row.len(), 0.0);
            for id in tokenizer.word(word) {
                let length = read(table, id, row);
                raise(row, wanted, length.recip(), &mut cosines[start..]);
            }
            start
        })
    }
}

/// Fills `row` with a token's vector, and returns its length.
fn read(table: &Tensor<'_>, id: u32, row: &mut [f32]) -> f32 {
    row.fill(0.0);
    table.add_row(id as usize, row);
    let mut square = [0.0];
    raise(row, row, 1.0, &mut square);
    square[0].sqrt().max(f32::MIN_POSITIVE)
}

vectorized! {
    /// Raises each of `highest` to the scaled product of `row` with one of `others`.
    fn raise(row: &[f32], others: &[f32], scale: f32, highest: &mut [f32]) {
        for (other, highest) in others.chunks_exact(row.len()).zip(highest) {
            let mut sums: Lanes = [0.0; LANES];
            for (a, b) in row.as_chunks::<LANES>().0.iter().zip(other.as_chunks::<LANES>().0) {
                for lane in 0..LANES {
                    sums[lane] = mul_add::<FMA>(a[lane], b[lane], sums[lane]);
                }
            }
            let halves: [f32; 4] = std::array::from_fn(|at| (sums[at] + sums[at + 8]) + (sums[at + 4] + sums[at + 12]));
            *highest = highest.max(scale * ((halves[0] + halves[2]) + (halves[1] + halves[3])));
        }
    }
}
