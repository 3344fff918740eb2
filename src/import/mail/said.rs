//! What a thread has said so far, in a form that tells whether a line repeats it, however it was wrapped or marked up.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// About three words of English, or five letters of Korean or Chinese.
const RUN_BYTES: usize = 16;
/// Bounds the memory of an endless thread, which then starts afresh.
const MAX_REMEMBERED: usize = 2_000_000;

#[derive(Default)]
pub(super) struct Said {
    /// The hashes of each word, and of each run of letters across words.
    hashes: FxHashSet<u64>,
    /// Most threads are never asked, so texts are hashed only when one is.
    waiting: String,
}

impl Said {
    pub fn add(&mut self, text: &str) {
        if self.waiting.len() > MAX_REMEMBERED {
            *self = Self::default();
        }
        self.waiting.extend([text, "\n"]);
    }

    /// `None` if the line has no words.
    pub fn holds(&mut self, line: &str) -> Option<bool> {
        self.catch_up();
        let words = words(line);
        let letters = words.concat();
        if letters.len() < RUN_BYTES {
            return (!words.is_empty()).then(|| words.iter().all(|word| self.hashes.contains(&hash(word.as_bytes()))));
        }
        let runs = letters.as_bytes().windows(RUN_BYTES);
        Some(runs.len() > 4 * runs.filter(|run| !self.hashes.contains(&hash(run))).count())
    }

    fn catch_up(&mut self) {
        if self.waiting.is_empty() {
            return;
        } else if self.hashes.len() > MAX_REMEMBERED {
            self.hashes.clear();
        }
        let waiting = std::mem::take(&mut self.waiting);
        let words = words(&waiting[waiting.floor_char_boundary(waiting.len().saturating_sub(MAX_REMEMBERED))..]);
        self.hashes.extend(words.iter().map(|word| hash(word.as_bytes())));
        self.hashes.extend(words.concat().as_bytes().windows(RUN_BYTES).map(hash));
    }
}

fn hash(bytes: &[u8]) -> u64 {
    FxBuildHasher.hash_one(bytes)
}

/// Without what a mail program adds when it writes a link or a picture as text.
fn words(text: &str) -> Vec<String> {
    static ADDED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<(?:mailto|https?|tel):[^<>\s]*>|\[(?:cid|image):[^\[\]\n]*\]").expect("the pattern is valid")
    });
    let text = ADDED.replace_all(text, " ");
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
