//! Joins the lines that a page's width broke, and keeps apart those that its author did.

use super::blocks::Block;
use super::korean::Spacing;
use super::lines::Line;
use super::usage::{Usage, broken_word};
use crate::import::documents::outline::is_unspaced;
use crate::text::{is_cjk, is_hangul};

/// A block narrower than this, in sizes of its type, holds labels or cells. So does one of twice the width in which no
/// line starts in mid-sentence.
const MIN_PROSE_WIDTH: f32 = 12.0;

/// The text of each page.
pub(super) fn of(pages: &[Vec<Block>]) -> Vec<String> {
    let all = pages.iter().flatten().map(|block| &block.lines[..]);
    let (usage, spacing) = (Usage::of(all.clone()), Spacing::of(all));
    let (mut texts, mut before) = (Vec::<String>::new(), None::<(&Block, &Line)>);
    for blocks in pages {
        let mut text = String::new();
        for block in blocks {
            let pitch = usual_pitch(block);
            for (at, line) in block.lines.iter().enumerate() {
                let mut words = line.text.trim_end();
                match before.replace((block, line)) {
                    None => {}
                    // The end of a word that a page's end broke goes back to its start.
                    Some((_, last)) if text.is_empty() => {
                        let earlier = texts.last_mut().filter(|text| !text.is_empty() && is_hyphenated(last, line));
                        if let Some(earlier) = earlier {
                            let (end, rest) = words.split_once(' ').unwrap_or((words, ""));
                            join(earlier, last, line, &usage, &spacing);
                            earlier.push_str(end);
                            words = rest;
                        }
                    }
                    Some((earlier, last)) if at == 0 => {
                        let runs_on = is_full(earlier, last, line) && line.text.starts_with(char::is_lowercase);
                        if is_hyphenated(last, line) || runs_on && !ends_sentence(last) && is_like(last, line) {
                            join(&mut text, last, line, &usage, &spacing);
                        } else {
                            // The next cell of a row, which starts where the row did or where its last cell ended.
                            let is_beside = line.left > earlier.right && line.base > last.base - line.size;
                            let is_cell = is_beside && earlier.lines.len().max(block.lines.len()) < 6;
                            text.push_str(if is_cell { "\n" } else { "\n\n" });
                        }
                    }
                    Some((_, last)) => {
                        let is_indented = line.left > last.left + 0.8 * line.size && ends_sentence(last);
                        if last.base - line.base > pitch + 0.2 * line.size && !is_hyphenated(last, line) {
                            text.push_str("\n\n");
                        } else if is_hyphenated(last, line)
                            || is_full(block, last, line) && !is_indented && !opens_item(line)
                        {
                            join(&mut text, last, line, &usage, &spacing);
                        } else {
                            text.push('\n');
                        }
                    }
                }
                text.push_str(words);
            }
        }
        texts.push(text);
    }
    // Within a line a soft hyphen is one that was drawn.
    texts.into_iter().map(|text| text.replace('\u{AD}', "-")).collect()
}

/// Readies `text`, which ends in `last`, to go on with `next`.
fn join(text: &mut String, last: &Line, next: &Line, usage: &Usage, spacing: &Spacing) {
    let (Some(end), Some(start)) = (text.chars().next_back(), next.text.chars().next()) else { return };
    if let Some((left, right)) = broken_word(&last.text, &next.text) {
        if ["and", "or", "und", "oder"].contains(&right) && !usage.is_one_word(left, right) {
            text.push(' ');
        } else if !usage.keeps_hyphen(left, right, end == '\u{AD}') {
            text.pop();
        }
        return;
    }
    let is_attached = !text.ends_with(" -") && matches!(end, '-' | '–') || end == '—' && !text.ends_with(" —");
    let is_in_address = matches!(end, '/' | '.' | '_' | '=')
        && text.rsplit([' ', '\n']).next().is_some_and(|word| word.contains("://"));
    let is_spaced = if is_hangul(start) && end.is_alphanumeric() {
        spacing.is_spaced(&last.text, &next.text)
    } else {
        !(is_unspaced(end)
            || is_unspaced(start)
            || is_attached
            || is_in_address && end != '.' && !last.text.ends_with(' '))
    };
    text.extend(is_spaced.then_some(' '));
}

/// The commonest distance between a block's lines. A larger one ends a paragraph.
fn usual_pitch(block: &Block) -> f32 {
    let mut drops: Vec<f32> = block.lines.windows(2).map(|pair| pair[0].base - pair[1].base).collect();
    drops.sort_by(f32::total_cmp);
    drops.get(drops.len() / 4).copied().unwrap_or_default()
}

fn is_like(last: &Line, next: &Line) -> bool {
    last.turn == next.turn && (last.size - next.size).abs() <= 0.15 * next.size
}

fn is_hyphenated(last: &Line, next: &Line) -> bool {
    broken_word(&last.text, &next.text).is_some() && is_like(last, next) && next.cells.is_empty()
}

/// Whether the first word of `next` would not have fitted on `last`.
fn is_full(block: &Block, last: &Line, next: &Line) -> bool {
    let word = next.text.split(' ').next().unwrap_or_default();
    let letters = if word.contains(is_unspaced) { 3 } else { word.chars().count() + 2 };
    let width = letters as f32 * next.size * if word.contains(is_cjk) { 1.0 } else { 0.55 };
    // A line may have a label before it, but two lines with gaps are a table's rows.
    let is_row = !next.cells.is_empty() || last.cells.len() > 1;
    let runs_on = |line: &Line| line.text.starts_with(|c: char| c.is_lowercase() || is_cjk(c));
    let least = if block.lines.iter().take(8).chain([next]).any(runs_on) { 1.0 } else { 2.0 } * MIN_PROSE_WIDTH;
    last.size > 0.0 && !is_row && block.right - block.left > least * last.size && last.right + width > block.right
}

fn ends_sentence(line: &Line) -> bool {
    line.text.trim_end().trim_end_matches(['"', '”', '’', ')']).ends_with(['.', '!', '?', ':', '。', '！', '？', '：'])
}

fn opens_item(line: &Line) -> bool {
    let unnumbered = line.text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = matches!(line.text.len() - unnumbered.len(), 1 | 2)
        && [". ", ") ", "、"].iter().any(|mark| unnumbered.starts_with(mark));
    is_numbered
        || line.text.starts_with(['•', '◦', '▪', '■', '●', '○', '‣', '·', '※'])
        || ["- ", "– ", "$ ", "# ", "> "].iter().any(|mark| line.text.starts_with(mark))
}
