//! Cuts a message into the pieces that are judged.

use std::ops::Range;

use super::{clauses, cues};
use crate::text::cues::Words;
use crate::text::sentences;

/// A longer piece is no statement that a person would want to read back.
const LONGEST_PIECE: usize = 700;
/// A shorter quotation is a title or a name, and belongs to the sentence around it.
const SHORTEST_QUOTED_SPEECH: usize = 36;
const QUOTES: [(char, char); 4] = [('"', '"'), ('“', '”'), ('「', '」'), ('『', '』')];

/// A sentence, or a clause that states one thing.
#[derive(Debug, Clone)]
pub(super) struct Piece {
    pub bytes: Range<usize>,
    /// It follows words that announce someone else's: "translate this:".
    pub is_announced: bool,
    /// It opens or follows a supposition or a game.
    pub is_supposed: bool,
}

/// All that may be the user's own words, in order. Code, quotations, pasted mail and ibid's recalled text are not.
pub(super) fn pieces(message: &str) -> Vec<Piece> {
    let (mut pieces, mut is_announced, mut is_supposed) = (Vec::new(), false, false);
    let within = |line: Range<usize>| {
        sentences(&message[line.clone()]).map(move |at| line.start + at.start..line.start + at.end)
    };
    for sentence in prose(message).into_iter().flat_map(within).map(|sentence| trimmed(message, sentence)) {
        let words = Words::new(&message[sentence.clone()]);
        is_supposed |= words.has(cues::ROLE_PLAY) || words.opens(cues::SUPPOSING) || words.has(cues::ASSUMING);
        let handed_over = hands_over(message, &sentence);
        let cut = handed_over.unwrap_or(sentence.end);
        for (part, is_own) in [(sentence.start..cut, true), (cut..sentence.end, false)] {
            let clauses = clauses::split(message, trimmed(message, part)).into_iter();
            let is_announced = is_announced || !is_own;
            pieces.extend(clauses.map(|bytes| Piece { bytes: trimmed(message, bytes), is_announced, is_supposed }));
        }
        is_announced |= handed_over.is_some_and(|at| !encloses(&message[at..]));
    }
    pieces.retain(|Piece { bytes, .. }| {
        bytes.len() <= LONGEST_PIECE && message[bytes.clone()].contains(char::is_alphabetic)
    });
    pieces
}

pub(crate) fn piece_ranges(message: &str) -> impl Iterator<Item = Range<usize>> {
    pieces(message).into_iter().map(|piece| piece.bytes)
}

/// Whether announced text comes in marks of its own, so that what follows them is the user's again.
fn encloses(announced: &str) -> bool {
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
    let after = message[sentence.end..].trim_start_matches([' ', '\r']);
    let leads_on = after.starts_with([':', '：']) || (after.starts_with('\n') && cues::asks(text));
    (leads_on && Words::new(text).has(cues::HANDING_OVER)).then_some(sentence.end)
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

/// Without spaces, bullets and dangling commas.
fn trimmed(message: &str, range: Range<usize>) -> Range<usize> {
    let is_loose = |c: char| c.is_whitespace() || ",，、;；:：-–—•*".contains(c);
    let text = message[range.clone()].trim_start_matches(is_loose);
    let start = range.end - text.len();
    start..start + text.trim_end_matches(is_loose).len()
}
