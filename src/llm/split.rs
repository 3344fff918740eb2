//! Cuts a chat into pieces that fit a request.

use serde_json::{Value, json};

use crate::text::estimate_tokens;

/// The JSON around one message's text.
const WRAPPING_TOKENS: usize = 28;

/// A turn, or a stretch of a long one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Part<'a> {
    pub turn: usize,
    pub is_user: bool,
    pub text: &'a str,
}

impl Part<'_> {
    pub fn json(&self) -> Value {
        json!({ "id": self.turn, "role": if self.is_user { "user" } else { "assistant" }, "text": self.text })
    }
}

fn tokens(text: &str) -> usize {
    estimate_tokens(&Value::from(text).to_string()) + WRAPPING_TOKENS
}

/// Runs of parts, in order, that each take at most `room` tokens. Of the assistant's turns, only `reply_bytes` at
/// either end are kept: what it was asked about, and what it asks back.
pub(super) fn pieces<'a>(turns: &[(bool, &'a str)], room: usize, reply_bytes: usize) -> Vec<Vec<Part<'a>>> {
    let (mut pieces, mut left) = (Vec::<Vec<Part<'a>>>::new(), 0);
    for (turn, &(is_user, text)) in turns.iter().enumerate() {
        let kept = match is_user || text.len() <= 2 * reply_bytes {
            true => [text, ""],
            false => [
                &text[..text.floor_char_boundary(reply_bytes)],
                &text[text.ceil_char_boundary(text.len() - reply_bytes)..],
            ],
        };
        for text in kept.into_iter().filter(|text| !text.trim().is_empty()).flat_map(|text| stretches(text, room)) {
            let size = tokens(text);
            if size > left {
                pieces.push(Vec::new());
                left = room;
            }
            left = left.saturating_sub(size);
            pieces.last_mut().into_iter().for_each(|piece| piece.push(Part { turn, is_user, text }));
        }
    }
    pieces
}

/// Halves the text until it fits, at the end of a sentence or else of a word.
fn stretches(text: &str, room: usize) -> Vec<&str> {
    let middle = text.floor_char_boundary(text.len() / 2);
    if middle == 0 || tokens(text) <= room {
        return vec![text];
    }
    let after = |marks: &[&str]| {
        let ends = marks.iter().filter_map(|mark| text[..middle].rfind(mark).map(|at| at + mark.len()));
        ends.max().filter(|&end| end > middle / 2)
    };
    let (first, second) =
        text.split_at(after(&["\n", ". ", "? ", "! ", "。", "？", "！"]).or_else(|| after(&[" "])).unwrap_or(middle));
    [stretches(first, room), stretches(second, room)].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn pieces_fit_and_lose_none_of_the_users_words(
            chat in prop::collection::vec((any::<bool>(), "[a-c \n.\"가字。🙂]{0,900}"), 0..6),
            room in 128..600usize,
        ) {
            let turns: Vec<(bool, &str)> = chat.iter().map(|(is_user, text)| (*is_user, text.as_str())).collect();
            let pieces = pieces(&turns, room, 100);
            for piece in &pieces {
                prop_assert!(piece.iter().map(|part| tokens(part.text)).sum::<usize>() <= room);
            }
            for (turn, (_, text)) in turns.iter().enumerate().filter(|(_, (is_user, _))| *is_user) {
                let sent: String = pieces.iter().flatten().filter(|part| part.turn == turn).map(|part| part.text).collect();
                prop_assert_eq!(sent.trim(), text.trim());
            }
        }
    }
}
