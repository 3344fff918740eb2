//! Strings runs of text into lines.

use unicode_normalization::UnicodeNormalization;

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
        (!text.trim().is_empty()).then(|| Self { text: text.trim().to_owned(), ..Self::default() })
    }

    /// A raised or lowered run is on the line too, and an accent is drawn over its letter.
    fn takes(&self, run: &Self) -> bool {
        let size = self.size.max(run.size);
        self.turn == run.turn && (self.base - run.base).abs() < 0.55 * size && run.left > self.left - 0.5 * size
    }

    fn add(&mut self, run: &Self) {
        let (gap, text) = ((run.left - self.right) / self.size.max(run.size), run.text.trim_start());
        if text.is_empty() {
            // A space that is drawn over a letter is none.
            self.text.extend((run.right > self.right + 0.05 * self.size && !self.text.ends_with(' ')).then_some(' '));
            return;
        }
        let is_chinese = self.text.ends_with(is_unspaced) && text.starts_with(is_unspaced);
        let is_apart = gap > if is_chinese { WIDE_SPACE } else { SPACE } || run.right < self.right - self.size;
        // A footnote's number is no part of the word or number before it.
        let is_raised = run.size < 0.85 * self.size && run.base > self.base + 0.2 * self.size;
        let would_merge =
            self.text.ends_with(|c: char| c.is_ascii_digit()) && text.starts_with(|c: char| c.is_ascii_digit());
        if (is_apart || is_raised && would_merge || text.len() < run.text.len()) && !self.text.ends_with(' ') {
            self.text.push(' ');
        }
        if gap > CELL {
            self.cells.push(Cell { at: self.text.len(), left: run.left, after: self.right });
        }
        if text.len() > self.text.len() {
            (self.base, self.size) = (run.base, run.size);
        }
        self.text.push_str(text);
        self.right = self.right.max(run.right);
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

pub(super) fn of(runs: impl Iterator<Item = Line>) -> Vec<Line> {
    let mut lines = Vec::<Line>::new();
    for run in runs {
        match lines.last_mut() {
            Some(line) if line.takes(&run) => line.add(&run),
            _ if run.text.trim().is_empty() => {}
            _ => lines.push(Line { text: run.text.trim_start().to_owned(), ..run }),
        }
    }
    let mut lines = in_columns(lines);
    lines.iter_mut().for_each(|line| line.text = composed(&line.text));
    lines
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
            None if letter == ' ' && composed.ends_with(' ') => {}
            None => composed.push(letter),
        }
    }
    if composed.is_ascii() { composed } else { composed.nfc().collect() }
}
