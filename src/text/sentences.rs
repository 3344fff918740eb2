//! Cuts text into sentences as people type them, with or without capitals.

use std::ops::Range;

use super::is_cjk;

const CLOSERS: [char; 9] = ['"', '\'', ')', '*', '”', '’', '」', '』', '）'];
const ABBREVIATIONS: [&str; 13] = ["mr", "mrs", "ms", "dr", "prof", "st", "mt", "vs", "jr", "approx", "etc", "g", "e"];

/// The sentences, list items and lines of `text`, without the white space around them.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = text[at..].trim_start();
        let start = text.len() - rest.len();
        at = start + first_length(rest);
        (!rest.is_empty()).then(|| start..start + text[start..at].trim_end().len())
    })
}

fn first_length(text: &str) -> usize {
    let end = text.char_indices().find_map(|(at, c)| {
        if !matches!(c, '\n' | '.' | '!' | '?' | '。' | '！' | '？') {
            return None;
        }
        let after = &text[at + c.len_utf8()..];
        let rest = after.trim_start_matches(CLOSERS);
        // The mark of a quoted question does not end the sentence that goes on around it.
        let goes_on = rest.len() < after.len() && rest.trim_start_matches(' ').starts_with(char::is_lowercase);
        let is_spaced = !goes_on && rest.chars().next().is_none_or(|next| next.is_whitespace() || is_cjk(next));
        let ends = match c {
            '\n' => return Some(at),
            '!' | '?' => is_spaced,
            '.' => is_spaced && !takes_a_stop(&text[..at]),
            _ => !rest.starts_with(['。', '！', '？', '》']),
        };
        ends.then_some(text.len() - rest.len())
    });
    end.unwrap_or(text.len())
}

/// Whether a full stop after this opening of a sentence belongs to an abbreviation, an initial or a list's number.
fn takes_a_stop(before: &str) -> bool {
    let word = before.rsplit([' ', '.', '(']).next().unwrap_or(before);
    (word.len() == 1 && word != "I" && word.starts_with(|c: char| c.is_ascii_uppercase()))
        || ABBREVIATIONS.iter().any(|known| word.eq_ignore_ascii_case(known))
        || (before.len() <= 3 && before.bytes().all(|byte| byte.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn sentences_end_where_a_reader_would_end_them() {
        for parts in [
            &["Dr. Aziz runs v1.2, e.g. at night.", "it works!", "why?"][..],
            &["She said \"stop.\"", "He asked \"why?\" and left."],
            &["1. Boil it\n", "2. Drain it."],
            &["가마가 식었다.", "내일 열자"],
            &["真的吗？！", "好。"],
        ] {
            let text = parts.join(" ");
            let found: Vec<&str> = super::sentences(&text).map(|bytes| &text[bytes]).collect();
            assert_eq!(found, parts.iter().map(|part| part.trim()).collect::<Vec<_>>());
        }
    }
}
