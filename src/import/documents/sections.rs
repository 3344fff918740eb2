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
/// How much of what follows a place decides its rank.
const RANKED_BYTES: usize = 64;

/// The ways to find places for a cut, best first. Each gives offsets at which a section may start.
const PLACES: [fn(&str) -> Vec<usize>; 6] = [
    |text| after_lines(text, |line| line.trim().is_empty()),
    |text| after_lines(text, |line| line.trim_end().ends_with(['.', '!', '?', '。', '！', '？'])),
    |text| after_lines(text, |_| true),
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

fn after_lines(text: &str, is_end: fn(&str) -> bool) -> Vec<usize> {
    let (mut at, mut follows_end, mut places) = (0, false, Vec::new());
    for line in text.split_inclusive('\n') {
        if follows_end && !line.trim().is_empty() {
            places.push(at);
        }
        (at, follows_end) = (at + line.len(), is_end(line));
    }
    places
}
