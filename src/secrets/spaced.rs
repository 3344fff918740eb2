//! Tables with single spaces between their cells, which is how a PDF's table reads.

use std::ops::Range;

use super::names::{Named, is_sentence};
use super::prose::is_ordinary;
use super::rows::is_strong;
use super::tables::{cells, column, names_an_account};
use super::value::{Value, listed};

/// The words of a row that may belong to cells of several words.
const MOST_SPARE_WORDS: usize = 3;
const OTHER_HEADINGS: &str = "note notes comment comments remarks description system device application app network \
    server database address role type owner location id 비고 메모 서비스 备注";
/// In lower case these show a sentence. "Of" and "and" also stand in names.
const SENTENCE_WORDS: &str = "the a an this that these those is are was were be been has have had do does not no to \
    for from with without by on in at if when or but as it its you your we our they their my must should will can may";

/// A header, and what its rows have shown so far.
pub(super) struct Spaced {
    width: usize,
    /// The place of the passwords, counted from the end of a row.
    from_end: usize,
    /// The header is no title, and all since has read as its rows. Only then is a plain word a password.
    is_sure: bool,
    /// Whether the last row stood under a blank line.
    was_set_off: bool,
}

impl Spaced {
    pub fn of(row: &str) -> Option<Self> {
        let is_heading = |word: &str| word.chars().all(char::is_alphabetic) && !word.starts_with(char::is_lowercase);
        let words: Vec<_> = row.split(' ').take(9).collect();
        if !(2..=8).contains(&words.len()) || !words.iter().all(|word| is_heading(word)) || !names_an_account(row) {
            return None;
        }
        let from_end = words.iter().rev().position(|word| column(word) == Some(Named::Password))?;
        let has_usernames = words.iter().any(|word| word.eq_ignore_ascii_case("username"));
        let is_sure = words.iter().all(|word| {
            names_an_account(word)
                || column(word).is_some()
                || listed(OTHER_HEADINGS, word)
                || has_usernames && !is_ordinary(word)
        });
        // Two words are as often a title, which a blank line follows.
        Some(Self { width: words.len(), from_end, is_sure, was_set_off: words.len() > 2 })
    }

    /// Returns whether `row` belongs to the table. `is_set_off` says that a blank line stands above it.
    pub fn read(&mut self, row: &str, is_set_off: bool, add: &mut impl FnMut(Range<usize>)) -> bool {
        let words = cells(row, " ");
        // The cells after the password may be empty.
        let is_short = words.len() < self.width && words.len() == self.width - self.from_end && words.len() > 2;
        let spare = if self.width > 2 { MOST_SPARE_WORDS } else { 0 };
        let is_wider_gap = is_set_off && !self.was_set_off;
        self.was_set_off = is_set_off;
        let is_title = is_set_off && words.iter().all(|word| row[word.clone()].starts_with(char::is_uppercase));
        let place = words.len().saturating_sub(if is_short { 1 } else { 1 + self.from_end });
        self.is_sure &= !is_wider_gap && !is_prose(row, &words[..place]);
        let is_row = (self.width..=self.width + spare).contains(&words.len()) || is_short && self.is_sure;
        if !is_row || self.width == 2 && !self.is_sure {
            return false;
        }
        let is_placed = words.len() <= self.width;
        let is_secret = |value: &Value| {
            let is_marked = value.is_marked() && value.text.contains(char::is_alphabetic) && !value.text.contains('.');
            let is_plain = value.text.is_ascii() && value.is_rare_word() && !is_sentence(value.text) && !is_title;
            is_strong(value)
                || is_placed && is_marked
                || self.is_sure && (is_placed || self.from_end == 0) && (is_marked || is_plain)
        };
        let word = words[place].clone();
        if let Some(value) = Value::whole(&row[word.clone()]).filter(is_secret) {
            add(word.start + value.bytes.start..word.start + value.bytes.end);
        }
        !row.ends_with(['.', '。'])
    }
}

/// `before` is the words before the password's place. A column of notes, after it, may well hold a sentence.
fn is_prose(row: &str, before: &[Range<usize>]) -> bool {
    let is_telling = |word: &str| word.ends_with([',', ';', ':']) || SENTENCE_WORDS.split(' ').any(|it| it == word);
    row.ends_with(['.', '。', ':', ',', '?']) || before.iter().any(|word| is_telling(&row[word.clone()]))
}
