//! Markdown stays as it was written. It is read only for its headings and its front matter.

use super::fault::Fault;
use super::outline::{Outline, Outliner};
use crate::import::formats::transcript::blocks::{closes, fence};

pub(super) fn read(text: &str) -> Result<Outline, Fault> {
    let (mut outliner, mut open_fence, mut follows_blank) = (Outliner::default(), None::<&str>, true);
    let mut lines = body(text).split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        if let Some(opening) = open_fence {
            open_fence.take_if(|_| closes(line, opening));
            outliner.text(line)?;
        } else if let Some(mark) = fence(line) {
            open_fence = Some(mark);
            outliner.text(line)?;
        } else if let Some((level, title)) = heading(line) {
            outliner.heading(level, plain(title), line)?;
        } else if let Some(rule) = lines.next_if(|next| follows_blank && underlines(next, line)) {
            outliner.heading(if rule.contains('=') { 1 } else { 2 }, plain(line), &format!("{line}{rule}"))?;
        } else {
            outliner.text(line)?;
        }
        follows_blank = line.trim().is_empty();
    }
    Ok(outliner.finish())
}

/// What follows the front matter, in YAML or TOML. Prose between two rules is none.
pub(super) fn body(text: &str) -> &str {
    let mut lines = text.trim_start().split_inclusive('\n');
    let (closings, sign): (&[&str], _) = match lines.next().map(str::trim_end) {
        Some("---") => (&["---", "..."], ':'),
        Some("+++") => (&["+++"], '='),
        _ => return text,
    };
    let is_field = |line: &str| {
        let key = line.split_once(sign).map(|(key, _)| key);
        key.is_some_and(|key| key.split_whitespace().count() <= 4 && !key.starts_with('*')) || line.starts_with('[')
    };
    let (mut has_fields, mut has_comments) = (false, false);
    while let Some(line) = lines.next().map(str::trim_end) {
        if closings.contains(&line) && (has_fields || !has_comments) {
            return &text[text.len() - lines.map(str::len).sum::<usize>()..];
        } else if line.starts_with('#') {
            has_comments = true;
        } else if is_field(line) {
            has_fields = true;
        } else if !(line.is_empty() || has_fields && line.starts_with([' ', '\t', '-', ']', '}', '"', '\''])) {
            break;
        }
    }
    text
}

/// The level and the title of a line such as `## Title`.
pub(super) fn heading(line: &str) -> Option<(u8, &str)> {
    let marked = line.trim_start_matches(' ');
    let title = marked.trim_start_matches('#');
    let (indent, level) = (line.len() - marked.len(), marked.len() - title.len());
    let is_heading = indent < 4 && (1..=6).contains(&level) && title.chars().next().is_none_or(char::is_whitespace);
    let open = title.trim_end().trim_end_matches('#');
    is_heading.then_some((level as u8, if open.ends_with(' ') { open } else { title }))
}

/// A title without the emphasis around it, or an anchor such as `{#setup}`.
fn plain(title: &str) -> &str {
    let title = title.trim();
    let title = title.rsplit_once(" {#").filter(|_| title.ends_with('}')).map_or(title, |(title, _)| title);
    let inside = title.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    inside.filter(|inside| !inside.contains('*')).unwrap_or(title)
}

fn underlines(rule: &str, title: &str) -> bool {
    let is_made_of = |mark| rule.trim_end().len() > 1 && rule.trim_end().bytes().all(|byte| byte == mark);
    let is_other_block = ["- ", "* ", "+ ", ">", "|", "<", "    ", "\t"].iter().any(|mark| title.starts_with(mark));
    (is_made_of(b'=') || is_made_of(b'-')) && title.contains(char::is_alphanumeric) && !is_other_block
}
