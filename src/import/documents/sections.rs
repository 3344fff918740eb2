//! Cuts a document into messages, at places that its words decide, so that an edit moves only the cuts near it.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::fault::{Fault, MAX_SECTIONS};
use super::outline::Part;
use crate::secrets;
use crate::text::sentences;
use crate::types::{ImportedMessage, Role, derived_id};

const MAX_BYTES: usize = 1500;
/// No cut leaves less than this on either side, which also keeps a heading with its text.
const MIN_BYTES: usize = 400;
/// A shorter line with no full stop may be a heading that nothing marks as one.
const MAX_TITLE_BYTES: usize = 100;
/// How much of what follows a place decides its rank.
const RANKED_BYTES: usize = 64;

/// The ways to find places for a cut, best first. Each gives offsets at which a section may start.
const PLACES: [fn(&str) -> Vec<usize>; 7] = [
    |text| after_lines(text, |line, is_last| is_last && (line.len() > MAX_TITLE_BYTES || ends_sentence(line))),
    |text| after_lines(text, |line, _| ends_sentence(line)),
    |text| after_lines(text, |_, is_last| is_last),
    |text| after_lines(text, |_, _| true),
    |text| sentences(text).map(|sentence| sentence.start).collect(),
    |text| text.match_indices([' ', '\t', '，', '、']).map(|(at, gap)| at + gap.len()).collect(),
    |text| (0..text.len()).step_by(MIN_BYTES / 2).map(|at| text.floor_char_boundary(at)).collect(),
];

pub(super) fn of(parts: &[Part], role: Role) -> Result<Vec<ImportedMessage>, Fault> {
    // A private key is longer than a section, and its halves would not be known for what they are.
    let whole = parts.iter().map(|part| part.text.as_str()).collect::<Vec<_>>().join("\n");
    let masked = secrets::masked(&whole);
    let (mut turns, mut seen, mut start) = (Vec::new(), HashMap::<String, u32>::new(), 0);
    for part in parts {
        let span = trimmed(&masked, start..start + part.text.len());
        start += part.text.len() + 1;
        for piece in pieces(&masked[span.clone()]) {
            let piece = trimmed(&masked, span.start + piece.start..span.start + piece.end);
            if piece.is_empty() {
                continue;
            }
            let text = secrets::masked(&masked[piece.clone()]);
            let hash = derived_id(&[&text]);
            let before = *seen.entry(hash.clone()).and_modify(|count| *count += 1).or_default();
            turns.push(ImportedMessage {
                page: part.page,
                heading: part.heading.as_deref().map(secrets::masked),
                masked: text.as_bytes() != &whole.as_bytes()[piece],
                ..ImportedMessage::new(derived_id(&[&hash, &before.to_string()]), role, text)
            });
        }
        if turns.len() > MAX_SECTIONS {
            return Err(Fault::TooManySections);
        }
    }
    Ok(turns)
}

/// Without the blank lines around it. The first line keeps its indent.
fn trimmed(text: &str, span: Range<usize>) -> Range<usize> {
    let piece = text[span.clone()].trim_end();
    let blank = &piece[..piece.len() - piece.trim_start().len()];
    span.start + blank.rfind('\n').map_or(0, |at| at + 1)..span.start + piece.len()
}

/// Takes places in the order of a hash of their text, and cuts at each one that lies in a piece which is too long. So a
/// cut depends on its neighbours alone, and not on how much text came before it.
fn pieces(text: &str) -> Vec<Range<usize>> {
    let mut cuts = BTreeSet::from([0, text.len()]);
    let between = |cuts: &BTreeSet<usize>| -> Vec<Range<usize>> {
        cuts.iter().zip(cuts.iter().skip(1)).map(|(&start, &end)| start..end).collect()
    };
    for places in PLACES {
        for long in between(&cuts).into_iter().filter(|piece| piece.len() > MAX_BYTES) {
            let mut places = places(&text[long.clone()]);
            places.sort_by_cached_key(|at| rank(&text.as_bytes()[long.start + at..]));
            for at in places.into_iter().map(|at| long.start + at) {
                let (Some(start), Some(end)) = (cuts.range(..=at).next_back(), cuts.range(at..).next()) else {
                    continue;
                };
                if end - start > MAX_BYTES && (at - start).min(end - at) >= MIN_BYTES {
                    cuts.insert(at);
                }
            }
        }
    }
    between(&cuts)
}

fn rank(rest: &[u8]) -> u32 {
    // A checksum alone would keep some of the order of numbered rows.
    crc32fast::hash(&rest[..rest.len().min(RANKED_BYTES)]).wrapping_mul(0x9E37_79B1)
}

fn ends_sentence(line: &str) -> bool {
    line.trim_end().trim_end_matches(['"', '”', ')', '*']).ends_with(['.', '!', '?', '。', '！', '？'])
}

/// The starts of the lines that follow an end. `is_end` is given a line, and whether it is the last of its paragraph.
fn after_lines(text: &str, is_end: fn(&str, bool) -> bool) -> Vec<usize> {
    let (mut at, mut before, mut is_last, mut places) = (0, "", false, Vec::new());
    for line in text.split_inclusive('\n') {
        let is_blank = line.trim().is_empty();
        if !is_blank && is_end(std::mem::replace(&mut before, line), is_last) {
            places.push(at);
        }
        (at, is_last) = (at + line.len(), is_blank);
    }
    places
}
