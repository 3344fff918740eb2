//! Keeps stored text from passing for the markers around it.

use std::ops::Range;

/// Sets stored text between « and » for a prompt, as a pack does.
///
/// The marks are repeated until they differ from any inside, and the `<` of an `<ibid-…>` tag becomes `‹`.
pub fn quote(text: &str) -> String {
    quoted(&without_tags(text))
}

pub(super) fn quoted(text: &str) -> String {
    let longest_run = text.split(|c| c != '«' && c != '»').map(|run| run.chars().count()).max().unwrap_or(0);
    let pad = if longest_run > 0 { " " } else { "" };
    format!("{}{pad}{text}{pad}{}", "«".repeat(longest_run + 1), "»".repeat(longest_run + 1))
}

/// Where each `<` stands that opens something like one of ibid's tags.
fn tags(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices('<').map(|(at, _)| at).filter(|&at| {
        let name = text[at + 1..].trim_start_matches(|c: char| c == '/' || c.is_whitespace());
        name.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("ibid-"))
    })
}

pub(super) fn without_tags(text: &str) -> String {
    let tags: Vec<usize> = tags(text).collect();
    text.char_indices().map(|(at, c)| if tags.binary_search(&at).is_ok() { '‹' } else { c }).collect()
}

/// A passage must stay verbatim, so it is cut at a tag, where a memory is only respelled.
pub(super) fn longest_without_tags(text: &str) -> Range<usize> {
    let (mut start, mut longest) = (0, 0..0);
    for end in tags(text).chain([text.len()]) {
        if end.saturating_sub(start) > longest.len() {
            longest = start..end;
        }
        let tag = text[end..].bytes().take(40).position(|byte| byte == b'>').unwrap_or(0);
        start = end + tag + 1;
    }
    longest
}
