//! Keeps stored text from acting as Markdown, HTML or a terminal's commands, in a way that can be undone exactly.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// It drives a terminal, or reorders or breaks the text around it.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() && c != '\n' && c != '\t' || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Puts a backslash before a mark only where it would act, so that ordinary text stays easy to edit.
pub(crate) fn escaped(text: &str) -> String {
    static ENTITY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^&#?[0-9A-Za-z]+;"));
    let mut written = String::new();
    for line in text.split_inclusive('\n') {
        let indent = line.len() - line.trim_start().len();
        let after_number = line.len() - line[indent..].trim_start_matches(|c: char| c.is_ascii_digit()).len();
        for (at, c) in line.char_indices() {
            let (before, after) = (line[..at].chars().next_back(), line[at + c.len_utf8()..].chars().next());
            let would_act = match c {
                '<' | '[' | ']' | '`' | '*' | '~' | '|' => true,
                '\\' => !after.is_some_and(char::is_alphanumeric),
                '_' => !(before.is_some_and(char::is_alphanumeric) && after.is_some_and(char::is_alphanumeric)),
                // The reader takes `<!--` for a comment, whatever stands before it.
                '!' => before == Some('<'),
                '&' => ENTITY.is_match(&line[at..]),
                '#' | '>' | '-' | '+' | '=' => at == indent,
                '.' | ')' => at == after_number && at > indent && after.is_none_or(char::is_whitespace),
                _ => false,
            };
            match () {
                () if is_control(c) => written += &format!("&#{};", u32::from(c)),
                () if would_act => written.extend(['\\', c]),
                () => written.push(c),
            }
        }
    }
    written
}

pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\([[:punct:]])|&#([0-9]{1,4});"));
    ESCAPE.replace_all(text, |found: &Captures<'_>| match (found.get(1), found.get(2)) {
        (Some(mark), _) => mark.as_str().to_owned(),
        (_, number) => number.and_then(|number| char::from_u32(number.as_str().parse().ok()?)).into_iter().collect(),
    })
}

/// In an export that has no checksum, only the opening of a comment was escaped.
pub(super) fn unescaped_comments(text: &str) -> Cow<'_, str> {
    static OPENER: LazyLock<Regex> = LazyLock::new(|| pattern(r"<\\(\\*)!--"));
    OPENER.replace_all(text, "<${1}!--")
}

/// A value as it is if `is_plain`, or else as a JSON string that is inert, and cannot end a line or a comment.
pub(crate) fn spelled(value: &str, is_plain: bool) -> String {
    let would_act = |c: char| "<>[]`*".contains(c) || is_control(c);
    if is_plain
        && !value.is_empty()
        && value == value.trim()
        && !value.contains(|c: char| c == '"' || c.is_control() || would_act(c))
    {
        return value.to_owned();
    }
    let spell = |c: char| if would_act(c) { format!(r"\u{:04x}", u32::from(c)) } else { c.to_string() };
    serde_json::Value::from(value).to_string().chars().map(spell).collect()
}

pub(super) fn unspelled(value: &str) -> String {
    serde_json::from_str(value.trim()).unwrap_or_else(|_| value.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn any_text_comes_back_exactly(text in r"([ -~\n\r\t\x1b\u{202e}빵]|\\|<!--|&#27;|\n1\. ){0,24}") {
            let written = escaped(&text);
            assert!(!written.contains(is_control) && !written.contains("<!--"));
            assert_eq!(unescaped(&written), text.as_str());
            assert_eq!(unspelled(&spelled(&text, true)), text);
        }
    }
}
