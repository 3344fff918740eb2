//! Counts tokens without knowing the reader's tokenizer, and so on the high side.

use crate::text::{is_han, is_hangul};

pub(super) fn estimate(text: &str) -> usize {
    let (mut tenths, mut rest) = (0, text);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        tenths += match first {
            _ if first.is_ascii_alphanumeric() => {
                length = rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len());
                of_word(&rest[..length])
            }
            // One space joins the word after it.
            ' ' if rest[1..].starts_with(|c: char| c.is_ascii_alphabetic() || c.is_ascii_punctuation()) => 0,
            ' ' => 5,
            _ if first.is_ascii() => 10,
            _ if is_hangul(first) => 15,
            _ if is_han(first) => 16,
            '\u{80}'..='\u{52F}' | '\u{2010}'..='\u{2026}' | '\u{3000}'..='\u{3011}' | '\u{FF00}'..='\u{FF20}' => 10,
            _ => 7 * length + 2,
        };
        rest = &rest[length..];
    }
    tenths.div_ceil(10)
}

/// In tenths of a token.
fn of_word(word: &str) -> usize {
    let is_plain = word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) && word.starts_with(char::is_alphabetic);
    let has_vowel = word.contains(['a', 'e', 'i', 'o', 'u', 'y', 'A', 'E', 'I', 'O', 'U']);
    match word.len() {
        length if word.bytes().all(|byte| byte.is_ascii_digit()) => 10 * length.div_ceil(2) + 2,
        length if is_plain && has_vowel && length <= 16 => (length * 5 / 2).max(10),
        length => (length * 9).max(10),
    }
}
