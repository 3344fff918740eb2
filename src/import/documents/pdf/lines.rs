//! Strings letters into lines.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::font::UNNAMED;
use super::glyphs::Glyph;
use crate::import::documents::outline::is_unspaced;

/// Gaps, as shares of the type's size, from which there is a space, one between Chinese characters, and a new cell.
const SPACE: f32 = 0.14;
const WIDE_SPACE: f32 = 0.6;
const CELL: f32 = 1.2;
/// So many rows with prose on both sides of one gap are two columns.
const MIN_COLUMN_ROWS: usize = 4;

/// Text on one baseline. Measures are in points, and `base` grows upwards.
#[derive(Debug, Clone, Default)]
pub(super) struct Line {
    /// It ends in a space if one was drawn there.
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub base: f32,
    /// Of the type. It is 0 for text that has no place on the page.
    pub size: f32,
    /// In degrees.
    pub turn: i16,
    /// The wide gaps in it.
    pub cells: Vec<Cell>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Cell {
    /// Where the text after the gap starts, in `text` and on the page, and where the text before it ends.
    at: usize,
    left: f32,
    after: f32,
}

impl Line {
    pub fn unplaced(text: &str) -> Option<Self> {
        Some(Self { text: composed(text), ..Self::default() }).filter(|line| !line.text.is_empty())
    }

    /// `glyphs` starts with a letter.
    fn of(glyphs: &mut [Glyph]) -> Self {
        turn_around(glyphs);
        super::scripts::mark(glyphs);
        let glyphs = &*glyphs;
        let mut letters: Vec<&Glyph> = glyphs.iter().filter(|glyph| !is_space(glyph)).collect();
        let tracking = tracking(glyphs);
        let middle = letters.len() / 2;
        let &Glyph { base, size, turn, .. } =
            *letters.select_nth_unstable_by(middle, |a, b| a.size.total_cmp(&b.size)).1;
        let mut line = Self { left: glyphs[0].left, right: glyphs[0].left, base, size, turn, ..Self::default() };
        let (mut last, mut is_spaced) = (&glyphs[0], false);
        for glyph in glyphs {
            if is_space(glyph) {
                is_spaced = true;
                continue;
            }
            let gap = (glyph.left - line.right) / last.size.max(glyph.size);
            let is_chinese = last.text.ends_with(is_unspaced) && glyph.text.starts_with(is_unspaced);
            // A space may be drawn and then taken back.
            let is_apart =
                gap > if is_chinese { WIDE_SPACE } else { SPACE + tracking } || is_spaced && gap.abs() > 0.03;
            if !line.text.is_empty() && (is_apart || is_note_mark(&line.text, last, glyph)) {
                line.text.push(' ');
            }
            if gap > CELL {
                line.cells.push(Cell { at: line.text.len(), left: glyph.left, after: line.right });
            }
            line.text.push_str(&glyph.text);
            (line.right, last, is_spaced) = (line.right.max(glyph.right), glyph, false);
        }
        line.text.extend(is_spaced.then_some(' '));
        line
    }

    /// Takes away what follows a gap.
    fn split_off(&mut self, gap: usize) -> Self {
        let Cell { at, left, after } = self.cells[gap];
        let cells = self.cells.drain(gap..).skip(1).map(|cell| Cell { at: cell.at - at, ..cell }).collect();
        let rest = Self { text: self.text.split_off(at), left, cells, ..*self };
        self.right = after;
        rest
    }
}

pub(super) fn of(glyphs: Vec<Glyph>) -> Vec<Line> {
    let (mut lines, mut open) = (Vec::new(), Vec::<Glyph>::new());
    for glyph in without_doubles(glyphs) {
        if open.iter().rfind(|last| !is_space(last)).is_some_and(|last| !follows(last, &glyph)) && !is_space(&glyph) {
            lines.push(Line::of(&mut std::mem::take(&mut open)));
        }
        if !is_space(&glyph) || open.last().is_some_and(|last| !is_space(last) && follows(last, &glyph)) {
            open.push(glyph);
        }
    }
    lines.extend((!open.is_empty()).then(|| Line::of(&mut open)));
    let mut lines = in_columns(lines);
    lines.iter_mut().for_each(|line| line.text = composed(&line.text));
    lines.retain(|line| !line.text.trim().is_empty());
    lines
}

/// Whether a letter is of Hebrew, Arabic or another script that is read from the right.
pub(super) fn runs_left(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}

/// Puts a quotation in such a script, which is drawn from the left, in the order in which it is read.
fn turn_around(glyphs: &mut [Glyph]) {
    let is_backward = |glyph: &Glyph| glyph.text.starts_with(runs_left);
    for run in glyphs.split_mut(|glyph| !is_backward(glyph) && !is_space(glyph)) {
        let ends = run.iter().position(is_backward).zip(run.iter().rposition(is_backward));
        let Some((first, last)) = ends.filter(|&(first, last)| run[first].left < run[last].left) else { continue };
        let span = run[first].left + run[last].right;
        run[first..=last].reverse();
        run[first..=last]
            .iter_mut()
            .for_each(|glyph| (glyph.left, glyph.right) = (span - glyph.right, span - glyph.left));
    }
}

fn is_space(glyph: &Glyph) -> bool {
    &*glyph.text == " "
}

/// A raised or lowered letter is on the line too, and an accent is drawn over its letter.
fn follows(last: &Glyph, next: &Glyph) -> bool {
    let size = last.size.max(next.size);
    last.turn == next.turn && (last.base - next.base).abs() < 0.8 * size && next.left > last.left - 0.8 * size
}

/// Bold type and shadows are made by drawing the same letter again, a hair away.
fn without_doubles(mut glyphs: Vec<Glyph>) -> Vec<Glyph> {
    let mut drawn = FxHashMap::<(Rc<str>, i32), Vec<(f32, f32)>>::default();
    glyphs.retain(|glyph| {
        let near = (0.4 * (glyph.right - glyph.left)).min(0.12 * glyph.size);
        let is_near = |&(left, base): &(f32, f32)| {
            (left - glyph.left).abs() < near && (base - glyph.base).abs() < 0.12 * glyph.size
        };
        let row = |base: f32| (glyph.text.clone(), (base / 8.0) as i32);
        let rows = [row(glyph.base - 0.12 * glyph.size), row(glyph.base + 0.12 * glyph.size)];
        let is_double = rows.iter().filter_map(|row| drawn.get(row)).flatten().any(is_near);
        if !is_double && !is_space(glyph) {
            drawn.entry(row(glyph.base)).or_default().push((glyph.left, glyph.base));
        }
        !is_double
    });
    glyphs
}

/// The gap that a line has between all its letters, as a spaced-out heading or a stretched line does.
fn tracking(glyphs: &[Glyph]) -> f32 {
    let is_letter = |glyph: &Glyph| glyph.text.starts_with(|c: char| c.is_alphabetic() && !is_unspaced(c));
    let pairs = glyphs.windows(2).filter(|pair| pair.iter().all(is_letter));
    let mut gaps: Vec<f32> = pairs.map(|pair| (pair[1].left - pair[0].right) / pair[0].size).collect();
    if gaps.len() < 4 {
        return 0.0;
    }
    let quarter = gaps.len() / 4;
    Some(*gaps.select_nth_unstable_by(quarter, f32::total_cmp).1).filter(|gap| (0.0..0.45).contains(gap)).unwrap_or(0.0)
}

/// Whether a footnote's mark starts or ends here, which is no part of the word beside it. An exponent or the `th` of
/// an ordinal is.
fn is_note_mark(text: &str, last: &Glyph, next: &Glyph) -> bool {
    let is_above =
        |small: &Glyph, large: &Glyph| small.size < 0.9 * large.size && small.base > large.base + 0.2 * large.size;
    if is_above(last, next) {
        return text.chars().count() <= 3
            && !last.text.starts_with(char::is_uppercase)
            && next.text.starts_with(char::is_alphabetic);
    }
    let is_digit = |glyph: &Glyph| glyph.text.starts_with(|c: char| c.is_ascii_digit());
    let follows_word = || text.chars().rev().take(3).filter(|c| c.is_alphabetic()).count() == 3;
    is_above(next, last)
        && (is_digit(next) && is_digit(last)
            || next.text.starts_with(|c: char| c.is_numeric() || c.is_lowercase()) && follows_word())
}

/// Some programs draw two columns row by row. Unlike a table's cells, their lines are long and start in mid-sentence.
fn in_columns(mut lines: Vec<Line>) -> Vec<Line> {
    let mut start = 0;
    while start < lines.len() {
        let Some(&Cell { left, .. }) = lines[start].cells.first() else {
            start += 1;
            continue;
        };
        let is_near = |x: f32, line: &Line| (x - left).abs() < 2.0 * line.size;
        let gap_of = |line: &Line| line.cells.iter().position(|cell| is_near(cell.left, line));
        let is_aside = |line: &Line| line.right < left || is_near(line.left, line);
        let length = lines[start..].iter().take_while(|line| gap_of(line).is_some() || is_aside(line)).count().max(1);
        let rows = &lines[start..start + length];
        let halves: Vec<_> =
            rows.iter().filter_map(|row| Some(row.text.split_at(row.cells[gap_of(row)?].at))).collect();
        let runs_on = |text: &str| text.len() >= 24 && text.starts_with(|c: char| c.is_lowercase() || !c.is_ascii());
        let is_prose = |text: &str| runs_on(text) && (!text.is_ascii() || text.split_whitespace().count() >= 4);
        let prose = halves.iter().filter(|(left, right)| is_prose(left) && is_prose(right)).count();
        let has_ends =
            halves.iter().filter(|(_, right)| right.trim_end().ends_with(['.', '。'])).count() * 2 > halves.len();
        if halves.len() < MIN_COLUMN_ROWS || prose * 2 < halves.len() || has_ends {
            start += if halves.len() < MIN_COLUMN_ROWS { 1 } else { length };
            continue;
        }
        let (mut first, mut second) = (Vec::new(), Vec::new());
        for mut row in lines.drain(start..start + length) {
            second.extend(gap_of(&row).map(|gap| row.split_off(gap)));
            if is_near(row.left, &row) { &mut second } else { &mut first }.push(row);
        }
        let next = start + first.len();
        lines.splice(start..start, first.into_iter().chain(second));
        start = next.max(start + 1);
    }
    lines
}

/// Puts each accent that TeX draws by itself onto the letter after it, and leaves one space between words.
fn composed(text: &str) -> String {
    const ACCENTS: [(char, char); 8] = [
        ('´', '\u{301}'),
        ('¨', '\u{308}'),
        ('ˆ', '\u{302}'),
        ('˜', '\u{303}'),
        ('ˇ', '\u{30C}'),
        ('˘', '\u{306}'),
        ('˚', '\u{30A}'),
        ('¸', '\u{327}'),
    ];
    let (mut composed, mut letters) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(letter) = letters.next() {
        let mark = ACCENTS.iter().find(|(accent, _)| *accent == letter).map(|(_, mark)| *mark);
        let base = letters.peek().map(|&next| if next == 'ı' { 'i' } else { next });
        // A tilde before a word is a home folder, and an acute before an s is an apostrophe.
        let is_accent =
            composed.ends_with(char::is_alphabetic) && base != Some('s') || !matches!(letter, '˜' | 'ˆ' | '´');
        match base
            .zip(mark)
            .filter(|_| is_accent)
            .and_then(|(base, mark)| unicode_normalization::char::compose(base, mark))
        {
            Some(accented) => {
                composed.push(accented);
                letters.next();
            }
            None if letter == UNNAMED || letter == ' ' && (composed.is_empty() || composed.ends_with(' ')) => {}
            None => composed.push(letter),
        }
    }
    if composed.is_ascii() { composed } else { composed.nfc().collect() }
}
