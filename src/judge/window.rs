//! What the tuned encoder is shown of a message: the opening of its chat, then its pieces with what lies between them.
//!
//! The fit is given these very windows, so a change here calls for a new fit.

use std::ops::Range;

use serde::Serialize;

use super::split::{Piece, pieces};
use super::{Conversation, Language, cues};
use crate::text::cues::Words;

/// A chat's first words tell a game or a translation job, whose later turns look like plain statements.
const OPENING_BYTES: usize = 110;
/// Of a longer message only the two ends are read, since its middle is pasted.
const HEAD_BYTES: usize = 900;
const TAIL_BYTES: usize = 350;
/// So much of code, of a quotation or of a skipped middle shows that it is there.
const GAP_BYTES: usize = 60;
const SHORTEST_MESSAGE: usize = 8;
const SIGNS: usize = 8;

#[derive(Serialize)]
pub(crate) struct Window<'a> {
    /// The message's place in the conversation.
    pub turn: usize,
    pub language: Language,
    /// The first message that may set a scene. Empty for that message itself.
    pub opening: &'a str,
    pub pieces: Vec<Shown<'a>>,
    /// The start of what follows the last piece.
    pub rest: &'a str,
    /// It is a statement that was handed over, and is filed whether or not it seems to last.
    #[serde(skip)]
    pub is_whole: bool,
}

#[derive(Serialize)]
pub(crate) struct Shown<'a> {
    /// The start of what lies between it and the piece before.
    pub gap: &'a str,
    /// With the space before it, which is part of a word to some tokenizers.
    pub text: &'a str,
    pub bytes: Range<usize>,
    pub signs: [f32; SIGNS],
    /// No rule takes it for someone else's words, or for part of a game.
    #[serde(skip)]
    pub is_plain: bool,
    #[serde(skip)]
    pub is_with_agent: bool,
    #[serde(skip)]
    is_in_game: bool,
}

/// One for each of the user's wanted messages that has a piece.
pub(crate) fn windows<'a>(chat: &Conversation<'a>) -> Vec<Window<'a>> {
    let (mut windows, mut opening, mut is_playing) = (Vec::new(), "", false);
    for (turn, &(_, message)) in chat.turns.iter().enumerate().filter(|(_, (is_user, _))| *is_user) {
        let words = Words::new(message);
        let stops = words.has(cues::END_OF_PLAY);
        if is_playing && stops {
            (is_playing, opening) = (false, "");
        }
        let read = if chat.wanted.binary_search(&turn).is_ok() && message.len() >= SHORTEST_MESSAGE {
            both_ends(pieces(message))
        } else {
            Vec::new()
        };
        if !read.is_empty() {
            windows.push(Window { turn, ..Window::of(message, read, opening, [is_playing, chat.is_with_agent]) });
        }
        is_playing |= !stops && words.has(cues::ROLE_PLAY);
        if opening.is_empty() && !sets_no_scene(message, &words) {
            opening = start(message, OPENING_BYTES);
        }
    }
    windows
}

/// After "My name is Dana", the next message is as much the user's own as a first one.
fn sets_no_scene(message: &str, words: &Words) -> bool {
    let is_statement = words.has(cues::FIRST_PERSON) || words.opens("_remember_that_");
    message.len() <= OPENING_BYTES
        && is_statement
        && ![cues::HANDING_OVER, cues::SUPPOSING, cues::ROLE_PLAY, "_you_|_your_|你|_너|당신"]
            .iter()
            .any(|cue| words.has(cue))
        && !cues::asks(message)
}

/// Whether the last wanted turn is part of a game.
pub(crate) fn is_in_game(chat: &Conversation<'_>) -> bool {
    windows(chat).pop().is_some_and(|window| window.pieces.iter().all(|piece| piece.is_in_game))
}

impl<'a> Window<'a> {
    /// A statement that was handed over whole, and is not cut.
    pub(super) fn whole(statement: &'a str, is_with_agent: bool) -> Self {
        let piece = Piece { bytes: 0..statement.len(), is_announced: false, is_supposed: false };
        Self { is_whole: true, ..Self::of(statement, vec![piece], "", [false, is_with_agent]) }
    }

    fn of(message: &'a str, read: Vec<Piece>, opening: &'a str, [is_playing, is_with_agent]: [bool; 2]) -> Self {
        let (mut pieces, mut end) = (Vec::new(), 0);
        for Piece { bytes, is_announced, is_supposed } in read {
            let (text, gap) = (&message[bytes.clone()], &message[end..bytes.start]);
            let is_personal = Words::new(text).has(cues::FIRST_PERSON);
            let flags = [
                is_announced,
                is_supposed,
                is_playing,
                is_with_agent,
                !opening.is_empty(),
                cues::asks(text),
                is_personal,
            ];
            let mut signs = [(message.len() as f32 / 200.0).ln_1p().min(3.0); SIGNS];
            signs[1..].copy_from_slice(&flags.map(f32::from));
            let text = &message[bytes.start - usize::from(gap.ends_with([' ', '\n']))..bytes.end];
            let is_plain = !(is_announced || is_supposed || is_playing);
            end = bytes.end;
            pieces.push(Shown {
                gap: start(gap, GAP_BYTES),
                text,
                bytes,
                signs,
                is_plain,
                is_with_agent,
                is_in_game: is_supposed || is_playing,
            });
        }
        let own: Vec<&str> = pieces.iter().map(|piece| piece.text).collect();
        let language = own.iter().copied().chain([&*own.concat()]).map(Language::of).max().unwrap_or(Language::English);
        Self { turn: 0, language, opening, pieces, rest: start(&message[end..], GAP_BYTES), is_whole: false }
    }
}

fn both_ends(mut pieces: Vec<Piece>) -> Vec<Piece> {
    fn fitting<'p>(pieces: impl Iterator<Item = &'p Piece>, mut room: usize) -> usize {
        // A piece costs some room however short it is, as in a list of words.
        let cost = |piece: &Piece| piece.bytes.len() + 8;
        pieces.take_while(|piece| room.checked_sub(cost(piece)).map(|left| room = left).is_some()).count()
    }
    let head = fitting(pieces.iter(), HEAD_BYTES);
    let tail = fitting(pieces[head..].iter().rev(), TAIL_BYTES);
    pieces.drain(head..pieces.len() - tail);
    pieces
}

fn start(text: &str, bytes: usize) -> &str {
    text[..text.floor_char_boundary(bytes)].trim_end()
}
