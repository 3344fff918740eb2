//! Cuts a message into byte ranges that a small encoder reads whole.
//!
//! No model is consulted, so keyword search needs none and a change of model moves nothing.

use std::ops::Range;

use super::{is_han, is_hangul};

/// Costs are in sixteenths of a token.
const TOKEN: usize = 16;
/// By a cautious estimate, which keeps a chunk within the 256 tokens that the smallest model reads.
const MOST: usize = 200 * TOKEN;

/// Places to cut, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seam {
    Letter,
    Word,
    Clause,
    Line,
    Sentence,
    Paragraph,
}

/// The chunks of `text`, in order. Only white space lies between them, and a short text is one chunk, whole.
pub(crate) fn chunks(text: &str) -> Vec<Range<usize>> {
    if text.trim().is_empty() {
        return Vec::new();
    }
    let mut remaining = cost(text);
    if remaining <= MOST {
        return std::iter::once(0..text.len()).collect();
    }
    let (mut chunks, mut start, mut in_code) = (Vec::new(), 0, false);
    while start < text.len() {
        let even_share = remaining / remaining.div_ceil(MOST).max(1);
        let piece = &text[start..start + first_cut(&text[start..], even_share, in_code)];
        if !piece.trim().is_empty() {
            let indent = piece.len() - piece.trim_start().len();
            chunks.push(start + indent..start + piece.trim_end().len());
        }
        in_code ^= piece.lines().filter(|line| is_fence(line)).count() % 2 == 1;
        remaining = remaining.saturating_sub(cost(piece));
        start += piece.len();
    }
    chunks
}

/// The length of the next chunk: up to the best seam, and of equal seams the one nearest to `target`.
fn first_cut(text: &str, target: usize, mut in_code: bool) -> usize {
    let (mut meter, mut spent) = (Meter::default(), 0);
    let mut best = None;
    let mut seams = SeamFinder::default();
    for (at, c) in text.char_indices() {
        if let Some(seam) = seams.before(c, in_code).filter(|_| spent > 0) {
            // A paragraph's end is worth no more than a sentence's if it leaves a small chunk.
            let worth = match spent {
                spent if spent < MOST / 8 => Seam::Letter,
                spent if spent < MOST / 2 => seam.min(Seam::Sentence),
                _ => seam,
            };
            best = best.max(Some((worth, std::cmp::Reverse(spent.abs_diff(target)), at)));
        }
        if c == '`' && seams.starts_line && is_fence(&text[at..]) {
            in_code = !in_code;
        }
        spent += meter.charge(c);
        if spent > MOST {
            return best.map_or(at, |(.., at)| at);
        }
    }
    text.len()
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
}

/// Grades the gap before each character that is not white space. Chunks are stored, so unlike
/// [`sentences`](super::sentences) this never learns a new rule.
struct SeamFinder {
    /// The last character that was neither white space nor a closing quote or bracket.
    last: char,
    /// Whether `last` ends a number that opens its line, as in a numbered list.
    in_list_number: bool,
    spaced: bool,
    newlines: usize,
    starts_line: bool,
}

impl Default for SeamFinder {
    fn default() -> Self {
        Self { last: '\n', in_list_number: false, spaced: false, newlines: 1, starts_line: true }
    }
}

impl SeamFinder {
    fn before(&mut self, c: char, in_code: bool) -> Option<Seam> {
        if c.is_whitespace() {
            self.spaced = true;
            self.newlines += usize::from(c == '\n');
            return None;
        }
        let (spaced, newlines) = (std::mem::take(&mut self.spaced), std::mem::take(&mut self.newlines));
        self.starts_line = newlines > 0;
        if !spaced && matches!(c, '"' | '\'' | ')' | '*' | '”' | '’' | '」' | '』' | '）') {
            return Some(Seam::Letter);
        }
        let full_stop = match self.last {
            '。' | '！' | '？' => true,
            '.' | '!' | '?' | '…' => spaced && !c.is_lowercase() && !self.in_list_number,
            _ => false,
        };
        let list_item = newlines > 0 && (c.is_ascii_digit() || matches!(c, '-' | '*' | '#' | '|' | '•'));
        let seam = match () {
            () if newlines > 1 => Seam::Paragraph,
            () if in_code && newlines > 0 => Seam::Sentence,
            () if !in_code && (full_stop || list_item) => Seam::Sentence,
            () if newlines > 0 => Seam::Line,
            () if matches!(self.last, '，' | '；' | '、' | '：') => Seam::Clause,
            () if spaced && matches!(self.last, ',' | ';' | ':') => Seam::Clause,
            () if spaced => Seam::Word,
            () => Seam::Letter,
        };
        self.in_list_number = match c {
            '0'..='9' => newlines > 0 || (self.in_list_number && !spaced),
            '.' => self.in_list_number,
            _ => false,
        };
        self.last = c;
        Some(seam)
    }
}

fn cost(text: &str) -> usize {
    let mut meter = Meter::default();
    text.chars().map(|c| meter.charge(c)).sum()
}

/// Estimates subword tokens on the high side: a short word is one, and anything unusual costs more.
#[derive(Default)]
struct Meter {
    letters: usize,
}

impl Meter {
    fn charge(&mut self, c: char) -> usize {
        self.letters = if c.is_ascii_alphabetic() { self.letters + 1 } else { 0 };
        match c {
            'a'..='z' | 'A'..='Z' if self.letters == 1 => TOKEN,
            'a'..='z' if self.letters <= 6 => 0,
            'a'..='z' => 5,
            'A'..='Z' => 8,
            '0'..='9' => 10,
            _ if c.is_whitespace() => 1,
            _ if is_hangul(c) => 13,
            _ if is_han(c) || !c.is_alphabetic() => TOKEN,
            _ => 12,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pieces(text: &str) -> Vec<&str> {
        chunks(text).into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn a_short_message_is_one_chunk_and_a_blank_one_is_none() {
        assert_eq!(pieces("  Hello there.\n"), ["  Hello there.\n"]);
        assert!(pieces(" \n ").is_empty());
    }

    #[test]
    fn prose_is_cut_between_sentences_in_each_language() {
        for sentence in [
            "The kiln cooled, e.g. overnight, and\nheld. ",
            "가마는 밤새 천천히 식었습니다. ",
            "窑炉在夜里，慢慢冷却了。",
        ] {
            let text = sentence.repeat(90);
            let pieces = pieces(&text);
            assert!(pieces.len() > 3);
            for piece in pieces {
                assert!(piece.starts_with(sentence.trim()) && piece.ends_with(sentence.trim()), "{piece}");
            }
        }
    }

    #[test]
    fn paragraphs_beat_sentences() {
        let paragraph = "Bees need water in spring. ".repeat(18);
        let text = [paragraph.trim(); 4].join("\n\n");
        assert_eq!(pieces(&text), [paragraph.trim(); 4]);
    }

    #[test]
    fn code_is_cut_between_lines() {
        let text = format!("```\n{}```", "print(\"Done. Next one\", total)\n".repeat(80));
        assert!(pieces(&text).iter().skip(1).all(|piece| piece.starts_with("print(")));
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn chunks_are_bounded_and_lose_nothing(parts in prop::collection::vec(("\\PC{0,12}|[ \n.`。]{1,4}", 1..60usize), 0..40)) {
            let text: String = parts.iter().map(|(part, times)| part.repeat(*times)).collect();
            let mut covered = 0;
            for chunk in chunks(&text) {
                prop_assert!(text[covered..chunk.start].trim().is_empty());
                prop_assert!(cost(&text[chunk.clone()]) <= MOST);
                covered = chunk.end;
            }
            prop_assert!(text[covered..].trim().is_empty());
        }
    }
}
