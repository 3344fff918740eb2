//! Finds English phrases: the grammars run only on the few words that lead up to an anchor, such as "May" or "week".

mod chats;
mod times;
mod words;

use std::ops::Range;

use jiff::civil::DateTime;

use super::Phrase;
use super::cursor::{Cursor, is_glued};
use chats::chats;
use times::time;
use words::{ANCHORS, STARTS};

/// How many words may come before a phrase's anchor, as in "between the twenty-first and the 25th of May".
const LEAD_WORDS: usize = 9;

pub(super) fn scan(text: &str, now: DateTime) -> Vec<(Range<usize>, Phrase)> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    // The bounds of the latest words, of which the last `untried` have not been tried.
    let (mut recent, mut words, mut untried) = ([(0, 0); 16], 0, 0);
    let mut at = 0;
    while let Some(gap) = bytes[at..].iter().position(u8::is_ascii_alphanumeric) {
        let start = at + gap;
        at = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        recent[words % recent.len()] = (start, at);
        words += 1;
        untried += 1;
        if !is_anchor(&bytes[start..at]) {
            continue;
        }
        let mut resume = 0;
        for word in words - untried.min(LEAD_WORDS + 1)..words {
            let (start, end) = recent[word % recent.len()];
            let may_start = bytes[start].is_ascii_digit() || STARTS.may_hold(&bytes[start..end]);
            if !may_start || start < resume || is_glued(&text[..start]) {
                continue;
            }
            let mut c = Cursor { text, at: start, now, is_word_end };
            if let Some(phrase) = c.attempt(chats).map(Phrase::Chats).or_else(|| time(&mut c).map(Phrase::Time)) {
                if !is_habit_or_name(&text[..start]) {
                    found.push((start..c.at, phrase));
                }
                resume = c.at;
            }
        }
        (at, untried) = (at.max(resume), 0);
    }
    found
}

fn is_anchor(word: &[u8]) -> bool {
    match word {
        [b'1', b'9', _, _] | [b'2', b'0', _, _] | [b'0'..=b'9', .., b's' | b'n' | b'r' | b't', b't' | b'd' | b'h'] => {
            true
        }
        _ => ANCHORS.may_hold(word),
    }
}

fn is_word_end(before: &str, after: &str) -> bool {
    !before.ends_with(|last: char| last.is_ascii_alphabetic())
        || !after.starts_with(|next: char| next.is_alphanumeric() && next < '\u{1100}' || matches!(next, '_' | '('))
}

fn is_habit_or_name(before: &str) -> bool {
    let before = before.strip_suffix(' ').unwrap_or(before).as_bytes();
    let word = before.rsplit(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
    ["every", "each", "other", "version", "black", "cyber"].iter().any(|odd| word.eq_ignore_ascii_case(odd.as_bytes()))
}
