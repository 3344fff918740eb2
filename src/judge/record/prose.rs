//! The sentences of a Markdown message.

use std::ops::Range;

use crate::text::sentences;

/// A long message says what matters at its two ends, so only so many lines of each are read.
const LINES_AT_AN_END: usize = 14;
const SENTENCES_OF_A_LINE: usize = 12;

/// Its sentences, headings and list items, without code, tables, quotes, and the marks that open a line.
pub(super) fn prose(text: &str) -> Vec<Range<usize>> {
    let (mut lines, mut in_code, mut end) = (Vec::new(), false, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let words = line.trim_start();
        if words.starts_with("```") || words.starts_with("~~~") {
            in_code ^= words.matches("```").count() != 2;
        } else if !in_code && !words.starts_with(['|', '>']) && words.contains(char::is_alphabetic) {
            lines.push(end - without_marker(words).len()..end);
        }
    }
    if lines.len() > 2 * LINES_AT_AN_END {
        lines.drain(LINES_AT_AN_END..lines.len() - LINES_AT_AN_END);
    }
    let of_line = |line: Range<usize>| {
        let found = sentences(&text[line.clone()]).take(SENTENCES_OF_A_LINE);
        found.map(move |bytes| line.start + bytes.start..line.start + bytes.end)
    };
    lines.into_iter().flat_map(of_line).collect()
}

fn without_marker(line: &str) -> &str {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marked = match line.len() - unnumbered.len() {
        0 => line.trim_start_matches(['#', '-', '*', '+', '•', '❯']),
        _ => unnumbered.strip_prefix(['.', ')']).unwrap_or(line),
    };
    if marked.starts_with(' ') { marked.trim_start() } else { line }
}

/// What stands before a sentence on its line.
fn lead<'t>(text: &'t str, sentence: &Range<usize>) -> &'t str {
    text[..sentence.start].rsplit('\n').next().unwrap_or_default().trim()
}

pub(super) fn is_heading(text: &str, sentence: &Range<usize>) -> bool {
    let (lead, own) = (lead(text, sentence), &text[sentence.clone()]);
    let is_bold =
        own.starts_with("**") && own.trim_end_matches([':', '：']).ends_with("**") && own.matches("**").count() == 2;
    let ends_line = text[sentence.end..].trim_start_matches([' ', '\r']).starts_with('\n');
    lead.starts_with('#') || (lead.is_empty() && is_bold && ends_line && !own.contains(['.', '。']))
}

pub(super) fn is_list_item(text: &str, sentence: &Range<usize>) -> bool {
    let lead = lead(text, sentence);
    !lead.is_empty() && !lead.starts_with('#') && without_marker(&format!("{lead} .")).len() < lead.len() + 2
}

/// At most `most` of the bytes, ending with a word where there are words.
pub(super) fn cut(text: &str, bytes: Range<usize>, most: usize) -> Range<usize> {
    let whole = text[bytes.clone()].trim_end();
    let mut kept = &whole[..whole.floor_char_boundary(most)];
    if kept.len() < whole.len() {
        kept = kept.rfind([' ', '\n', '，']).filter(|&gap| gap > most / 2).map_or(kept, |gap| kept[..gap].trim_end());
    }
    bytes.start..bytes.start + kept.len()
}
