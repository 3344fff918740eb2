//! Tokens, sentences, chunks, cues, token estimates, languages, and dates as people say them.

pub(crate) mod chunk;
pub(crate) mod cues;
pub(crate) mod dates;
mod estimate;
pub(crate) mod language;
mod sentences;
mod terms;
pub(crate) mod tokens;
pub(crate) mod words;

pub(crate) use self::estimate::estimate as estimate_tokens;
pub(crate) use self::sentences::sentences;
pub(crate) use self::terms::{names, terms};

/// Chinese characters and kana, which are written without spaces.
pub(crate) fn is_han(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{3096}' | '\u{30A1}'..='\u{30FA}' | '\u{30FC}' | '\u{3400}'..='\u{4DBF}'
        | '\u{4E00}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}')
}

pub(crate) fn is_hangul(c: char) -> bool {
    matches!(c, '\u{AC00}'..='\u{D7A3}' | '\u{1100}'..='\u{11FF}' | '\u{3131}'..='\u{318E}')
}

pub(crate) fn is_cjk(c: char) -> bool {
    is_han(c) || is_hangul(c)
}

/// Whether a character is part of a word that has edges, which CJK text lacks.
pub(crate) fn is_in_word(c: Option<char>) -> bool {
    c.is_some_and(|c| c.is_alphanumeric() && !is_cjk(c))
}

/// Whether the text asks something near its end, so that the next turn is likely an answer.
pub(crate) fn asks(text: &str) -> bool {
    text.chars().rev().take(240).any(|c| matches!(c, '?' | '？'))
}
