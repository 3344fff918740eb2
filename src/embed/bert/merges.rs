//! Byte-pair encoding, over a table of merges that is used straight from a mapped file.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::Deserialize;

/// A `BPE` model as `tokenizer.json` gives it.
#[derive(Deserialize)]
pub(super) struct BytePairs {
    pub vocab: HashMap<String, u32>,
    merges: Vec<Rule>,
    /// Whether a word of the vocabulary is one token, whatever its merges would give.
    #[serde(default)]
    pub ignore_merges: bool,
    #[serde(default)]
    byte_fallback: bool,
    dropout: Option<f32>,
    unk_token: Option<String>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Rule {
    Pair(String, String),
    /// Older files put a space between the two.
    Line(String),
}

/// Two tokens that become one. Those of the lowest rank merge first.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Merge {
    pair: [u32; 2],
    rank: u32,
    merged: u32,
}

/// A token's id, and the bytes of the word that it covers.
pub(super) type Piece = (u32, Range<usize>);

impl BytePairs {
    /// The file's model, if it is of the plain kind that byte-level tokenizers use.
    pub fn read(json: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct File {
            model: BytePairs,
        }
        let model = serde_json::from_slice::<File>(json).ok()?.model;
        let has_affix =
            model.continuing_subword_prefix.iter().chain(&model.end_of_word_suffix).any(|affix| !affix.is_empty());
        let is_random = model.dropout.is_some_and(|share| share != 0.0);
        (!has_affix && !is_random && !model.byte_fallback && model.unk_token.is_none()).then_some(model)
    }

    /// The merges, in the order of their pairs.
    pub fn table(&self) -> Result<Vec<Merge>, String> {
        let id = |token: &str| self.vocab.get(token).copied().ok_or_else(|| format!("a merge needs the token {token}"));
        let mut table = Vec::with_capacity(self.merges.len());
        for (rank, rule) in (0..).zip(&self.merges) {
            let (left, right) = match rule {
                Rule::Pair(left, right) => (&**left, &**right),
                Rule::Line(line) if line.starts_with("#version") => continue,
                Rule::Line(line) => line.split_once(' ').ok_or_else(|| format!("the merge {line} is not a pair"))?,
            };
            table.push(Merge { pair: [id(left)?, id(right)?], rank, merged: id(&[left, right].concat())? });
        }
        // The crate keeps the last of a pair's rules.
        table.sort_unstable_by_key(|merge| (merge.pair, Reverse(merge.rank)));
        table.dedup_by_key(|merge| merge.pair);
        Ok(table)
    }
}

/// Joins neighbours until none can merge. A queue keeps a very long word from taking quadratic time.
pub(super) fn merge_all(table: &[Merge], characters: impl Iterator<Item = Piece>) -> impl Iterator<Item = Piece> {
    // A piece that has merged into the one before it leaves a gap, which is no longer than a token.
    let mut pieces: Vec<_> = characters.map(Some).collect();
    let offer = |pieces: &[Option<Piece>], left: usize| {
        let right = (left + 1..pieces.len()).find(|&right| pieces[right].is_some())?;
        let pair = [pieces[left].as_ref()?.0, pieces[right].as_ref()?.0];
        let merge = table[table.binary_search_by_key(&pair, |merge| merge.pair).ok()?];
        Some(Reverse((merge.rank, left, right, merge.merged)))
    };
    let mut queue: BinaryHeap<_> = (0..pieces.len()).filter_map(|left| offer(&pieces, left)).collect();
    while let Some(best @ Reverse((_, left, right, merged))) = queue.pop() {
        // An offer lapses when either of its pieces has changed.
        if offer(&pieces, left) == Some(best) {
            let both = pieces[left].take().zip(pieces[right].take());
            pieces[left] = both.map(|((_, first), (_, second))| (merged, first.start..second.end));
            let before = pieces[..left].iter().rposition(Option::is_some);
            queue.extend(before.into_iter().chain([left]).filter_map(|left| offer(&pieces, left)));
        }
    }
    pieces.into_iter().flatten()
}
