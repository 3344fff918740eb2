//! Markdown lists, as assistants write their memories down.

use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;

use super::escaping::pattern;
use super::noted;
use crate::import::formats::transcript;
use crate::import::markup::without_recall;
use crate::import::outcome::base_name;
use crate::import::output::Output;
use crate::import::time;
use crate::types::ImportedNote;

const LONGEST_TITLE: usize = 160;
const BULLETS: &[char] = &['-', '*', '+', '•', '◦', '▪', '●', '‣', '·', '・', '–', '—'];

/// A bullet with what is indented under it, or a line of prose.
pub(super) struct Item<'a> {
    pub text: String,
    pub heading: Option<&'a str>,
    pub date: Option<Timestamp>,
    /// It has a bullet, a number or a date.
    pub is_listed: bool,
}

/// Pasting from a page leaves no-break and zero-width spaces.
fn is_gap(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200B}' | '\u{2060}' | '\u{FEFF}')
}

/// What follows a line's bullet or number.
pub(super) fn after_bullet(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if unnumbered.len() == line.len() { BULLETS } else { &['.', ')'] };
    let rest = unnumbered.strip_prefix(marks)?;
    rest.strip_prefix(is_gap).or(rest.is_empty().then_some(rest))
}

/// The date in `[2026-03-01] - Likes rye`, and the rest.
fn dated(text: &str) -> Option<(Option<Timestamp>, &str)> {
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    let is_undated = ["unknown", "undated", "no date", "n/a"].iter().any(|word| inside.to_lowercase().contains(word));
    let is_date = inside.len() <= 32 && inside.contains(['-', '/', ' ']);
    let date = is_date.then(|| time::from_text(inside).or_else(|| time::from_text(&format!("{inside}-01")))).flatten();
    let says_something =
        rest.starts_with(|c| is_gap(c) || ".:".contains(c)) && inside.len() <= 32 && !inside.contains('"');
    ((date.is_some() || is_undated) && says_something)
        .then(|| (date, rest.trim_start_matches(|c| is_gap(c) || ".:-–—".contains(c))))
}

fn heading(line: &str) -> Option<&str> {
    let hashed = line.trim_start_matches('#').strip_prefix(is_gap).filter(|_| line.starts_with('#'));
    let words = line.trim_matches('*');
    let starred = (line.starts_with('*') && line.ends_with('*') && !words.contains('*')).then_some(words);
    hashed.or(starred.filter(|words| !words.starts_with(is_gap))).map(str::trim)
}

pub(super) fn items(text: &str) -> Vec<Item<'_>> {
    let (mut items, mut under) = (Vec::<Item>::new(), None);
    // The indent of the item that a line may continue.
    let mut open = None;
    for line in text.lines().filter(|line| line.contains(char::is_alphanumeric) && !line.starts_with("```")) {
        let (words, indent) = (line.trim_matches(is_gap), line.len() - line.trim_start().len());
        if let Some(item) = items.last_mut().filter(|_| open.is_some_and(|open| indent > open)) {
            item.text.extend(["\n", line.trim_end()]);
        } else if let Some(heading) = heading(words) {
            (under, open) = (Some(heading), None);
        } else {
            let bulleted = after_bullet(words).map(|rest| rest.trim_matches(is_gap));
            let dated = dated(bulleted.unwrap_or(words));
            let is_listed = bulleted.is_some() || dated.is_some();
            let (date, text) = dated.unwrap_or((None, bulleted.unwrap_or(words)));
            items.push(Item { text: text.to_owned(), heading: under, date, is_listed });
            open = Some(indent);
        }
    }
    items
}

/// It says something of a person, as "Lives in Busan" does and "Milk" or "Call my dentist" does not.
fn is_statement(item: &str) -> bool {
    static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)^(?:i|my|we|our|you|your|(?:the )?user|he|she|they|name|is|was|has|likes|dislikes|loves|hates|enjoys",
            r"|prefers|wants|needs|avoids|lives|works|studies|speaks|owns|keeps|uses|plays|drives|eats|drinks|allergic)",
            r"(?:['’]\w+|:)?\s+\S|^(?:나는|저는|내 |제 |사용자|我|你|用户|用戶|喜欢|喜歡|不喜|住在)|\s\S*[다요함음임]\.?$",
        ))
    });
    STATEMENT.is_match(item)
}

/// A list under a title that speaks of memories. In a file that the user named, statements need no title.
pub(super) fn is_pasted(opening: &str, out: &Output) -> bool {
    static TITLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\bmemories\b|\b(?:remember|know) about (?:you|me)\b|기억|记忆|記憶"));
    static PLAIN_TITLE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)^\W*(?:(?:my|your|all|saved|stored|user|ai|assistant|chatgpt|claude|gemini)\S*\s+)*memories\W*(?:$|\d|export)",
            r"|about (?:you|me)\b|^\W*(?:내 |저장된 |我的|已?保存的)?(?:기억|记忆|記憶)\W*$",
        ))
    });
    let Some(first) = opening.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("```")) else {
        return false;
    };
    let is_json = first.starts_with('{') || first.starts_with('[') && dated(first).is_none();
    if is_json || base_name(out.file).starts_with("readme") || transcript::may_start(out.file, opening) {
        return false;
    }
    let items = items(opening);
    let listed = items.iter().filter(|item| item.is_listed).count();
    let is_titled = first.len() <= LONGEST_TITLE && after_bullet(first).is_none() && TITLE.is_match(first);
    let is_dated = items.iter().filter(|item| item.date.is_some()).count() * 2 > listed;
    let is_bare = items.iter().all(|item| item.is_listed && item.heading.is_none() && !item.text.starts_with('['));
    // An assistant puts a line or two around its list.
    let is_list = listed > 0 && items.len() - listed <= 2 + listed / 5;
    let statements = items.iter().filter(|item| item.is_listed && is_statement(&item.text)).count();
    let is_of_a_person = statements * 2 > listed;
    // "# Memories of Lisbon" opens a note.
    let is_titled = is_titled
        && (PLAIN_TITLE.is_match(first) || !out.options.documents && (is_of_a_person || !first.starts_with('#')));
    let may_guess = out.is_named && !out.options.documents;
    is_list && (is_titled || may_guess && (is_dated && statements > 0 || is_bare && is_of_a_person))
}

pub(super) fn pasted(text: &str, out: &mut Output) -> Vec<ImportedNote> {
    let text = without_recall(text.to_owned());
    let items = items(&text);
    // An assistant's words around its list are no loss.
    let inside = items.iter().position(|item| item.is_listed).unwrap_or(0)
        ..items.iter().rposition(|item| item.is_listed).unwrap_or(0);
    for (at, item) in items.iter().enumerate().filter(|(_, item)| !item.is_listed) {
        if inside.contains(&at) || item.text.starts_with(BULLETS) || at > inside.end && is_statement(&item.text) {
            out.skip_aloud("line that is not an item of the list");
        }
    }
    let listed = items.into_iter().filter(|item| item.is_listed);
    listed.map(|item| ImportedNote { said: item.date, ..noted("pasted", &item.text) }).collect()
}
