//! Finds the user's own sentences in a message.

use std::ops::Range;

use super::clauses;
use super::cues::{self, Words};
use crate::text::is_cjk;

/// A longer piece is no statement that a person would want to read back.
const LONGEST_PIECE: usize = 700;
/// A shorter quotation is a title or a name, and belongs to the sentence around it.
const SHORTEST_QUOTED_SPEECH: usize = 36;
const QUOTES: [(char, char); 4] = [('"', '"'), ('“', '”'), ('「', '」'), ('『', '』')];

/// The user's own sentences, as byte ranges in order.
///
/// Code, quotations, pasted mail, drafts, suppositions, role-play and ibid's recalled text are left out. A fact and a
/// request in one sentence come apart.
pub(crate) fn sentences(message: &str) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    for sentence in prose(message).into_iter().flat_map(|line| within_line(message, line)) {
        let text = &message[sentence.clone()];
        let words = Words::new(text);
        if words.has(cues::ROLE_PLAY) || words.opens(cues::SUPPOSING) || words.has(cues::ASSUMING) {
            break;
        }
        let handed_over = hands_over(message, &sentence);
        let own = sentence.start + clauses::lead_in(text)..handed_over.unwrap_or(sentence.end);
        let own = own.start.min(own.end)..own.end;
        pieces.extend(clauses::split(message, own).into_iter().map(|piece| trimmed(message, piece)));
        if handed_over.is_some_and(|at| !encloses(&message[at..])) {
            break;
        }
    }
    pieces.retain(|piece| piece.len() <= LONGEST_PIECE && message[piece.clone()].contains(char::is_alphabetic));
    pieces
}

/// Whether announced text comes in marks of its own, so that what follows them is the user's again.
pub(super) fn encloses(announced: &str) -> bool {
    let announced = announced.trim_start_matches(|c: char| c.is_whitespace() || ":：".contains(c));
    let line = announced.lines().next().unwrap_or_default();
    line.starts_with('>') || first_enclosure(announced, line).is_some_and(|span| span.start == 0)
}

/// Where the user's own words stop, if the sentence announces other text: "translate this: …".
fn hands_over(message: &str, sentence: &Range<usize>) -> Option<usize> {
    let text = &message[sentence.clone()];
    let is_colon = |&(at, colon): &(usize, &str)| {
        colon == "：" || !text[at + 1..].starts_with(|c: char| c.is_ascii_digit() || c == '/')
    };
    if let Some((at, _)) = text.match_indices([':', '：']).find(is_colon) {
        let words = Words::new(&text[..at]);
        let announces = words.has(cues::HANDING_OVER) && !words.has("_about_my_|_about_our_|_remember_");
        return announces.then_some(sentence.start + at);
    }
    let ends_line = message[sentence.end..].trim_start_matches([' ', '\r']).starts_with('\n');
    (ends_line && cues::asks(text) && Words::new(text).has(cues::HANDING_OVER)).then_some(sentence.end)
}

/// The stretches of each line that are neither code, markup nor quotation. A pasted mail ends them.
fn prose(message: &str) -> Vec<Range<usize>> {
    let mut stretches = Vec::new();
    let mut at = 0;
    while at < message.len() {
        let rest = &message[at..];
        let line = rest.split_inclusive('\n').next().unwrap_or(rest);
        if starts_mail(line.trim()) {
            break;
        }
        let (own, skipped) =
            first_enclosure(rest, line).map_or((line.len(), line.len()), |span| (span.start, span.end));
        if !line.trim_start().starts_with('>') && !is_code(&line[..own]) {
            stretches.push(at..at + own);
        }
        at += skipped;
    }
    stretches
}

/// The first fence, recalled block or quoted speech that opens in `line`, with which `rest` starts.
fn first_enclosure(rest: &str, line: &str) -> Option<Range<usize>> {
    let blocks = [("```", "```"), ("~~~\n", "~~~"), ("\"\"\"", "\"\"\""), ("<ibid-recall", "</ibid-recall>")];
    let blocks = blocks.into_iter().filter_map(|(open, close)| {
        let start = line.find(open)?;
        let inside = start + open.len();
        Some(start..rest[inside..].find(close).map_or(rest.len(), |length| inside + length + close.len()))
    });
    let speech = QUOTES.into_iter().filter_map(|(open, close)| {
        let mut from = 0;
        loop {
            let start = from + line.get(from..)?.find(open)?;
            let inside = start + open.len_utf8();
            let quoted = &rest[inside..inside + rest[inside..].find(close)?];
            from = inside + quoted.len() + close.len_utf8();
            if quoted.len() >= SHORTEST_QUOTED_SPEECH
                || quoted.len() > 18 && Words::new(quoted).opens(cues::FIRST_PERSON)
            {
                return Some(start..from);
            }
        }
    });
    blocks.chain(speech).min_by_key(|span| span.start)
}

fn starts_mail(line: &str) -> bool {
    let headers =
        ["From:", "Subject:", "Dear ", "보낸 사람:", "보낸사람:", "제목:", "发件人", "主题：", "尊敬的", "亲爱的"];
    headers.iter().any(|header| line.starts_with(header))
        || line.starts_with("--") && Words::new(line).has("_forwarded_|_original_")
        || line.starts_with("On ") && line.ends_with("wrote:")
}

fn is_code(line: &str) -> bool {
    let symbols = line.bytes().filter(|byte| b"{}[]<>=;|\\_$#*()/".contains(byte)).count();
    let indented = line.starts_with("    ") || line.starts_with('\t');
    symbols >= 4 && symbols * 7 > line.trim().len() || symbols > 0 && indented || line.trim_end().ends_with(['{', '}'])
}

fn within_line(message: &str, line: Range<usize>) -> Vec<Range<usize>> {
    let text = &message[line.clone()];
    let mut sentences = Vec::new();
    let mut start = 0;
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        let next = text[end..].chars().next();
        let spaced = next.is_none_or(|next| next.is_whitespace() || is_cjk(next));
        let ends = match c {
            '。' | '！' | '？' => !matches!(next, Some('。' | '！' | '？' | '》')),
            '!' | '?' => spaced,
            '.' => spaced && !is_abbreviation(&text[start..at]),
            _ => false,
        };
        if ends {
            sentences.push(line.start + start..line.start + end);
            start = end;
        }
    }
    sentences.push(line.start + start..line.end);
    sentences.into_iter().map(|sentence| trimmed(message, sentence)).filter(|sentence| !sentence.is_empty()).collect()
}

/// Whether a full stop after this text belongs to its last word.
fn is_abbreviation(before: &str) -> bool {
    let word = before.rsplit([' ', '.', '(']).next().unwrap_or(before);
    let known = ["mr", "mrs", "ms", "dr", "prof", "st", "mt", "vs", "jr", "approx", "g", "e"];
    word.len() == 1 && word != "I" && word.starts_with(|c: char| c.is_ascii_uppercase())
        || known.iter().any(|known| word.eq_ignore_ascii_case(known))
}

/// Without spaces, bullets and dangling commas.
fn trimmed(message: &str, range: Range<usize>) -> Range<usize> {
    let is_loose = |c: char| c.is_whitespace() || ",，、;；-–—•*".contains(c);
    let text = message[range.clone()].trim_start_matches(is_loose);
    let start = range.end - text.len();
    start..start + text.trim_end_matches(is_loose).len()
}
