//! A place in a text, and the steps that the grammars take from it.

use jiff::civil::{Date, DateTime};

/// Spellings, separated by `|`, and what they mean. A space in a spelling is optional, and may be a hyphen.
pub(super) type Words<T> = &'static [(&'static str, T)];

/// A step that fails leaves the cursor where it was, or is made inside [`Cursor::attempt`].
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
    pub now: DateTime,
    /// Whether a word may end between these two parts of the text.
    pub is_word_end: fn(&str, &str) -> bool,
}

impl<'a> Cursor<'a> {
    pub fn today(&self) -> Date {
        self.now.date()
    }

    pub fn before(&self) -> &'a str {
        &self.text[..self.at]
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Where the next word starts. A wide gap ends a phrase, which also keeps the scan linear.
    pub fn next_word(&self) -> usize {
        self.at + self.rest().bytes().take(3).take_while(|&byte| byte == b' ').count()
    }

    pub fn attempt<T>(&mut self, steps: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        let value = steps(&mut trial)?;
        *self = trial;
        Some(value)
    }

    pub fn sees(mut self, spellings: &str) -> bool {
        self.eat(spellings)
    }

    pub fn eat(&mut self, spellings: &str) -> bool {
        self.need(spellings).is_some()
    }

    pub fn need(&mut self, spellings: &str) -> Option<()> {
        self.at = self.longest(spellings, self.next_word())?;
        Some(())
    }

    /// Takes the longest word of a table.
    pub fn pick<T: Copy>(&mut self, words: Words<T>) -> Option<T> {
        let start = self.next_word();
        let matches = words.iter().filter_map(|(spellings, value)| Some((self.longest(spellings, start)?, *value)));
        let (end, value) = matches.max_by_key(|(end, _)| *end)?;
        self.at = end;
        Some(value)
    }

    fn longest(&self, spellings: &str, start: usize) -> Option<usize> {
        let first = self.text.as_bytes().get(start)?.to_ascii_lowercase();
        let spellings = spellings.as_bytes();
        let mut longest = None;
        for (at, &byte) in spellings.iter().enumerate() {
            if byte == first && (at == 0 || spellings[at - 1] == b'|') {
                longest = longest.max(self.end_of(&spellings[at..], start));
            }
        }
        longest
    }

    /// Where the first of `spellings` ends, if the text has it at `at`.
    fn end_of(&self, spellings: &[u8], mut at: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        for &expected in spellings.iter().take_while(|&&byte| byte != b'|') {
            let found = bytes.get(at)?.to_ascii_lowercase();
            if found == expected || (expected == b' ' && found == b'-') {
                at += 1;
            } else if expected != b' ' {
                return None;
            }
        }
        let (before, after) = self.text.split_at_checked(at)?;
        (self.is_word_end)(before, after).then_some(at)
    }

    /// A number of up to four digits, and how many digits it has.
    pub fn digits(&mut self) -> Option<(i32, usize)> {
        let start = self.next_word();
        let width = self.text[start..].bytes().take(5).take_while(u8::is_ascii_digit).count();
        let value = self.text[start..start + width].parse().ok().filter(|_| width <= 4)?;
        self.at = start + width;
        Some((value, width))
    }

    /// Whether the number just read goes on, as in 2023.1, 10:30 or 20%.
    pub fn is_inside_number(&self) -> bool {
        match self.rest().as_bytes() {
            [b'.' | b':' | b'/' | b',', next, ..] if next.is_ascii_digit() => true,
            [next, ..] => next.is_ascii_alphanumeric() || matches!(next, b'%' | b'_' | b'$'),
            [] => false,
        }
    }
}

/// Whether what follows `before` is the tail of a name, version, price or path.
pub(super) fn is_glued(before: &str) -> bool {
    match before.as_bytes() {
        [.., digit, b'.' | b',' | b':' | b'-'] if digit.is_ascii_digit() => true,
        [.., last] => last.is_ascii_alphanumeric() || matches!(last, b'_' | b'$' | b'#' | b'/' | b'@'),
        [] => false,
    }
}

/// A set of word beginnings, built at compile time. It may hold more than was added, never less.
pub(super) struct Sieve([u64; 1024]);

impl Sieve {
    pub const EMPTY: Self = Self([0; 1024]);

    /// Adds the first `width` bytes of each spelling, or its first word if that is shorter.
    pub const fn with(mut self, spellings: &str, width: usize) -> Self {
        let mut rest = spellings.as_bytes();
        while !rest.is_empty() {
            let mut length = 0;
            while length < rest.len() && length < width && rest[length] != b'|' && rest[length] != b' ' {
                length += 1;
            }
            let slot = Self::slot(rest.split_at(length).0);
            self.0[slot / 64] |= 1 << (slot % 64);
            while let [first, tail @ ..] = rest {
                rest = tail;
                if *first == b'|' {
                    break;
                }
            }
        }
        self
    }

    pub const fn with_all<T>(mut self, mut words: &[(&str, T)], width: usize) -> Self {
        while let [first, tail @ ..] = words {
            self = self.with(first.0, width);
            words = tail;
        }
        self
    }

    pub fn may_hold(&self, word: &[u8]) -> bool {
        let slot = Self::slot(word);
        self.0[slot / 64] & (1 << (slot % 64)) != 0
    }

    const fn slot(word: &[u8]) -> usize {
        let [first, second, ..] = *word else { return 0 };
        let ends = u32::from_le_bytes([first, second, word[word.len() / 2], word[word.len() - 1]]) | 0x2020_2020;
        ((ends.wrapping_add((word.len() as u32) << 5)).wrapping_mul(0x9E37_79B1) >> 16) as usize
    }
}
