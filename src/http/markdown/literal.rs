//! Keeps the parser from what only looks like Markdown: LaTeX, paths, arithmetic, code and link definitions.
//!
//! The parser is given a copy of the message in which such signs are letters. Every byte keeps its place, so the words
//! are then taken from the message itself.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, LinkType, Tag};
use regex::Regex;

use super::{is_safe, parse};
use crate::import::escaping::pattern;

/// Unmaking some markup can make other markup of what is left. A text that still has some after this is read as it is.
const PASSES: usize = 3;

/// None holds a backtick, so none reaches into code. Between single dollars, the edges tell a formula from two prices.
static FORMULA: LazyLock<Regex> = LazyLock::new(|| {
    let inside = r"(?:[^`\n]|\n[^`\n])*?\n?";
    pattern(&format!(
        r"\$\${inside}\$\$|\\\[{inside}\\\]|\\\({inside}\\\)|\\begin\{{{inside}\\end\{{[^}}`\n]*\}}|\$[^\s$`](?:[^$`\n]*[^\s$`])?\$(?-u:\B)"
    ))
});
/// A word with a backslash that escapes nothing which a reply would: a path, a command or a regular expression.
static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"[^\s`]*(?:\\(?:[^*_`|#]|$)|[A-Za-z]:\\)[^\s`]*"));
/// A name such as `__init__`, a tilde that strikes nothing, a link's definition, and an entity.
static SIGNS: LazyLock<Regex> = LazyLock::new(|| pattern(r"_{2,}[^\W_]\w*|[^\W_]_{2,}|~+|\]:|&#?\w+;"));
static EMPHASIS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\*{1,3})([^*\s](?:[^*\n]*[^*\s])?)\*{1,3}"));

/// What the parser is to read in place of `source`.
pub fn disguised(source: &str) -> String {
    let mut text = source.to_owned();
    for formula in FORMULA.find_iter(source) {
        blank(&mut text, formula.range(), |sign| sign.is_ascii_punctuation());
    }
    for path in PATH.find_iter(source) {
        blank(&mut text, path.range(), |sign| matches!(sign, '\\' | '_'));
    }
    for signs in SIGNS.find_iter(source).filter(|signs| !signs.as_str().starts_with("~~")) {
        blank(&mut text, signs.range(), |sign| matches!(sign, '_' | '~' | ':' | '&'));
    }
    free_emphasis(&mut text);
    for _ in 0..PASSES {
        let false_markup: Vec<usize> =
            parse(&text).flat_map(|(event, range)| false_signs(&text, &event, range)).collect();
        if false_markup.is_empty() {
            break;
        }
        false_markup.into_iter().for_each(|at| blank(&mut text, at..at + 1, |_| true));
    }
    text
}

/// Turns the ASCII signs that `picks` into letters.
fn blank(text: &mut String, range: Range<usize>, picks: impl Fn(char) -> bool) {
    let blanked: String = text[range.clone()].chars().map(|c| if c.is_ascii() && picks(c) { 'x' } else { c }).collect();
    text.replace_range(range, &blanked);
}

/// Emphasis that begins or ends in punctuation needs a space or punctuation outside it. Chinese has no spaces, and
/// Korean none before a particle, so there the parser is shown a full stop of the same length.
fn free_emphasis(text: &mut String) {
    const STOP: &str = "。";
    let is_wide_letter = |c: &char| c.is_alphanumeric() && c.len_utf8() == STOP.len();
    let mut letters = Vec::new();
    for found in EMPHASIS.captures_iter(text) {
        let (whole, inside) = (found.get_match().range(), &found[2]);
        let before = text[..whole.start].chars().next_back().filter(is_wide_letter);
        let after = text[whole.end..].chars().next().filter(is_wide_letter);
        letters.extend(before.filter(|_| !inside.starts_with(char::is_alphanumeric)).map(|_| whole.start - STOP.len()));
        letters.extend(after.filter(|_| !inside.ends_with(char::is_alphanumeric)).map(|_| whole.end));
    }
    letters.into_iter().for_each(|at| text.replace_range(at..at + STOP.len(), STOP));
}

/// The places of the signs that open something which is better read as text.
fn false_signs(text: &str, event: &Event<'_>, range: Range<usize>) -> Range<usize> {
    let is_operator = || {
        let (before, marked) = (&text[..range.start], &text[range.clone()]);
        let follows_operand = before.ends_with(|c: char| c.is_ascii_alphanumeric() || ")]/\\".contains(c));
        follows_operand || (marked.starts_with("*.") || marked.starts_with("*/"))
    };
    let signs = match event {
        Event::Start(Tag::Emphasis) if is_operator() => 1,
        Event::Start(Tag::Strong) if is_operator() => 2,
        Event::Start(Tag::Link { link_type: LinkType::Email, .. }) => 0,
        // Only a link that can be followed may hide its address. `handlers[0](event)` is none at all.
        Event::Start(Tag::Link { dest_url, .. }) if !is_safe(dest_url) => 1,
        Event::Start(Tag::Image { dest_url, .. }) if !is_safe(dest_url) => 2,
        _ => 0,
    };
    range.start..range.start + signs
}
