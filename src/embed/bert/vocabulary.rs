//! WordPiece, Unigram and byte-pair encoding over a mapped vocabulary, as a model for the tokenizers crate's pipeline.
//!
//! The crate's own models build their tables from JSON on every start, which for a large vocabulary takes many times
//! as long as a search.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tokenizers::{AddedToken, Model, ModelWrapper, Token, Trainer};

use super::merges::{BytePairs, merge_all};
use super::prepared::{Prepared, Writer};
use super::trie::Trie;

/// How much less likely than the rarest token Unigram takes an unknown character to be.
const UNKNOWN_PENALTY: f64 = 10.0;

/// The sections of the prepared file. The one before them is the tokenizer's.
const SETTINGS: usize = 1;
/// Unigram's scores, or the merges of byte-pair encoding.
const TABLE: usize = 2;
const TRIE: usize = 3;

#[derive(Serialize, Deserialize)]
struct Settings {
    size: usize,
    method: Method,
}

#[derive(Serialize, Deserialize)]
enum Method {
    WordPiece {
        continuation: String,
        max_chars: usize,
        unknown: u32,
    },
    /// The last of the scores is the unknown character's.
    Unigram {
        unknown: u32,
    },
    BytePairs {
        whole_words: bool,
    },
}

pub(super) struct Vocabulary {
    file: Prepared,
    settings: Settings,
}

impl Vocabulary {
    /// Appends the model's sections, or empty settings if it is of a kind that only the crate runs.
    pub fn prepare(model: &ModelWrapper, unigram_unknown: Option<u32>, writer: &mut Writer) {
        let mut scores = Vec::new();
        let supported = match model {
            ModelWrapper::WordPiece(model) => {
                let (continuation, max_chars) =
                    (model.continuing_subword_prefix.clone(), model.max_input_chars_per_word);
                model.token_to_id(&model.unk_token).map(|unknown| Method::WordPiece {
                    continuation,
                    max_chars,
                    unknown,
                })
            }
            ModelWrapper::Unigram(model) if !model.byte_fallback() => {
                scores.extend(model.iter().map(|&(_, score)| score));
                scores.push(scores.iter().copied().fold(f64::INFINITY, f64::min) - UNKNOWN_PENALTY);
                unigram_unknown.map(|unknown| Method::Unigram { unknown })
            }
            _ => None,
        };
        let settings = supported.map(|method| Settings { size: model.get_vocab_size(), method });
        writer.push(&serde_json::to_vec(&settings).unwrap_or_default());
        writer.push(&scores);
        Trie::prepare(model.get_vocab(), writer);
    }

    /// Appends the same sections for byte-pair encoding, whose merges the crate's own model does not give.
    pub fn prepare_byte_pairs(model: BytePairs, writer: &mut Writer) -> tokenizers::Result<()> {
        let method = Method::BytePairs { whole_words: model.ignore_merges };
        writer.push(&serde_json::to_vec(&Settings { size: model.vocab.len(), method })?);
        writer.push(&model.table()?);
        Trie::prepare(model.vocab, writer);
        Ok(())
    }

    pub fn new(file: Prepared) -> Option<Self> {
        let settings = serde_json::from_slice(file.section(SETTINGS)).ok()?;
        Some(Self { file, settings })
    }

    fn trie(&self) -> Trie<'_> {
        Trie::new(&self.file, TRIE)
    }

    /// Takes the longest piece again and again. A word with a part that no piece covers is unknown as a whole.
    fn word_pieces(&self, word: &str, continuation: &str) -> Option<Vec<Token>> {
        let trie = self.trie();
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < word.len() {
            let from = if start == 0 { Trie::ROOT } else { trie.walk(continuation)? };
            let (length, id) = trie.prefixes(from, &word[start..]).last()?;
            pieces.push(token(id, start, start + length));
            start += length;
        }
        Some(pieces)
    }

    /// Starts from the word's characters, less those that the vocabulary lacks.
    fn merged_pieces(&self, word: &str, whole_words: bool) -> Vec<Token> {
        let trie = self.trie();
        if whole_words && let Some(id) = trie.find(word) {
            return vec![token(id, 0, word.len())];
        }
        let spans = word.char_indices().map(|(start, character)| start..start + character.len_utf8());
        let characters = spans.filter_map(|span| Some((trie.find(&word[span.clone()])?, span)));
        merge_all(self.file.section(TABLE), characters).map(|(id, span)| token(id, span.start, span.end)).collect()
    }

    /// The likeliest way to cut the word, by Viterbi's method. A run of unknown characters is one token.
    fn likeliest_pieces(&self, word: &str, unknown: u32) -> Vec<Token> {
        let (trie, scores) = (self.trie(), self.file.section::<f64>(TABLE));
        // For each end: the best score of a path to it, and the start and id of that path's last piece.
        let mut best: Vec<Option<(f64, usize, u32)>> = vec![None; word.len() + 1];
        for (start, character) in word.char_indices() {
            let so_far = best[start].map_or(0.0, |(score, ..)| score);
            let mut offer = |length: usize, id, score: f64| {
                if best[start + length].is_none_or(|(other, ..)| so_far + score > other) {
                    best[start + length] = Some((so_far + score, start, id));
                }
            };
            let mut is_known = false;
            for (length, id) in trie.prefixes(Trie::ROOT, &word[start..]) {
                offer(length, id, scores[id as usize]);
                is_known |= length == character.len_utf8();
            }
            if !is_known {
                offer(character.len_utf8(), unknown, scores[scores.len() - 1]);
            }
        }
        let (mut pieces, mut end) = (Vec::<Token>::new(), word.len());
        while let Some((_, start, id)) = best[end] {
            match pieces.last_mut() {
                Some(next) if id == unknown && next.id == unknown => next.offsets.0 = start,
                _ => pieces.push(token(id, start, end)),
            }
            end = start;
        }
        pieces.reverse();
        pieces
    }
}

/// The encoder reads only ids, so a token's text is left empty.
fn token(id: u32, start: usize, end: usize) -> Token {
    Token::new(id, String::new(), (start, end))
}

impl Model for Vocabulary {
    type Trainer = Untrainable;

    fn tokenize(&self, word: &str) -> tokenizers::Result<Vec<Token>> {
        Ok(match &self.settings.method {
            Method::BytePairs { whole_words } => self.merged_pieces(word, *whole_words),
            Method::Unigram { unknown } => self.likeliest_pieces(word, *unknown),
            Method::WordPiece { continuation, max_chars, unknown } => (word.chars().count() <= *max_chars)
                .then(|| self.word_pieces(word, continuation))
                .flatten()
                .unwrap_or_else(|| vec![token(*unknown, 0, word.len())]),
        })
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.trie().find(token)
    }

    fn id_to_token(&self, id: u32) -> Option<String> {
        self.get_vocab().into_iter().find(|&(_, other)| other == id).map(|(token, _)| token)
    }

    fn get_vocab(&self) -> HashMap<String, u32> {
        self.trie().entries()
    }

    fn get_vocab_size(&self) -> usize {
        self.settings.size
    }

    fn save(&self, _folder: &Path, _prefix: Option<&str>) -> tokenizers::Result<Vec<PathBuf>> {
        Err(READ_ONLY.into())
    }

    fn get_trainer(&self) -> Untrainable {
        Untrainable
    }
}

const READ_ONLY: &str = "a mapped vocabulary is read-only";

/// The crate asks every model for a trainer.
pub(super) struct Untrainable;

impl Trainer for Untrainable {
    type Model = Vocabulary;

    fn should_show_progress(&self) -> bool {
        false
    }

    fn train(&self, _model: &mut Vocabulary) -> tokenizers::Result<Vec<AddedToken>> {
        Err(READ_ONLY.into())
    }

    fn feed<I, S, F>(&mut self, _texts: I, _split: F) -> tokenizers::Result<()> {
        Err(READ_ONLY.into())
    }
}
