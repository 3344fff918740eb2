//! Picks the lasting sentences of one chat.

use std::ops::Range;

use super::cues::{self, Words};
use super::heads::{Chances, Head};
use super::split::encloses;
use super::{Input, Judged, KEEP_FROM, Loader, Sensitivity, judge, read, sentences};
use crate::Result;

/// Of a longer message only the two ends are read, since its middle is pasted.
const PIECES_AT_EACH_END: usize = 8;
/// How sure it must be that a sentence announces other people's words, or a game, before what follows is left out.
const FRAME_FROM: f32 = 0.6;
/// Beside a sensitive sentence, this much suspicion is enough.
const SENSITIVE_BY_COMPANY: f32 = 0.12;
const LONGEST_MERGED: usize = 320;
/// A sentence that opens so needs the one before it.
const LEANING: &str = "_she_|_shes_|_he_|_hes_|_her_|_his_|_they_|_theyre_|_their_|_it_|_its_|_that_|_thats_|_now_|_but_|\
    _theres_|_so_|걔|그래서|이름은|이제|지금은|她|他|它|现在|所以|叫";

pub(crate) struct Found {
    /// The place in `turns`.
    pub turn: usize,
    pub bytes: Range<usize>,
    pub judged: Judged,
}

/// The statements that last, or that end something, in order. `turns` tells of each whether the user wrote it.
pub(crate) fn extract(turns: &[(bool, &str)], load: Loader) -> Result<Vec<Found>> {
    own_words(turns, KEEP_FROM, load)
}

/// [`extract`], from any [`lasting`](super::Verdict::lasting) up. At zero, all that the user says in their own voice.
pub(crate) fn own_words(turns: &[(bool, &str)], keep_from: f32, load: Loader) -> Result<Vec<Found>> {
    let own = || turns.iter().enumerate().filter(|(_, (is_user, _))| *is_user).map(|(turn, &(_, text))| (turn, text));
    let pieces: Vec<_> = own().flat_map(|(turn, text)| worth_reading(text).map(move |bytes| (turn, bytes))).collect();
    let input =
        |turn: usize, bytes: &Range<usize>| Input { sentence: &turns[turn].1[bytes.clone()], message: turns[turn].1 };
    let inputs: Vec<_> = pieces.iter().map(|(turn, bytes)| input(*turn, bytes)).collect();
    let mut unread = pieces.into_iter().zip(read(&inputs, load)?).peekable();

    let (mut found, mut merged, mut playing) = (Vec::new(), Vec::new(), false);
    for (turn, text) in own() {
        let mut message: Vec<(Found, Chances)> = std::iter::from_fn(|| unread.next_if(|((of, _), _)| *of == turn))
            .map(|((turn, bytes), (judged, reading))| (Found { turn, bytes, judged }, reading))
            .collect();
        let words = Words::new(text);
        let stops = words.has(cues::END_OF_PLAY);
        playing &= !stops;
        if playing {
            continue;
        }
        let frames = |(piece, reading): &(Found, Chances)| {
            reading.any(Head::Frame) >= FRAME_FROM && !encloses(&text[piece.bytes.end..])
        };
        if let Some(at) = message.iter().position(frames) {
            playing = !stops && message[at].1.best(Head::Frame) == "roleplay";
            message.truncate(if stops { message.len() } else { at });
        }
        playing |= !stops && words.has(cues::ROLE_PLAY);
        spread_sensitivity(&mut message);
        for (piece, _) in message {
            let verdict = &piece.judged.verdict;
            if verdict.lasting < keep_from && !verdict.ends_something {
                continue;
            }
            match found.last_mut().filter(|last| continues(last, &piece, text)) {
                Some(last) => {
                    last.bytes.end = piece.bytes.end;
                    merged.push((found.len() - 1, piece.judged.verdict));
                }
                None => found.push(piece),
            }
        }
    }

    let inputs: Vec<_> = merged.iter().map(|&(at, _)| input(found[at].turn, &found[at].bytes)).collect();
    for ((at, second), mut whole) in merged.into_iter().zip(judge(&inputs, load)?) {
        let first = &found[at].judged.verdict;
        whole.verdict.lasting = first.lasting.max(second.lasting);
        whole.verdict.sensitivity = first.sensitivity.max(second.sensitivity).max(whole.verdict.sensitivity);
        whole.verdict.ends_something = first.ends_something || second.ends_something;
        found[at].judged = whole;
    }
    Ok(found)
}

/// Leaves out, before any embedding, what plainly cannot be kept.
pub(super) fn worth_reading(message: &str) -> impl Iterator<Item = Range<usize>> {
    let mut pieces = sentences(message);
    if pieces.len() > 2 * PIECES_AT_EACH_END {
        pieces.drain(PIECES_AT_EACH_END..pieces.len() - PIECES_AT_EACH_END);
    }
    pieces.into_iter().filter(|piece| {
        let text = &message[piece.clone()];
        let words = Words::new(text);
        let impersonal = || !words.has(cues::FIRST_PERSON) && !words.has("_you|_answers_|_replies_");
        let only_ends_play = words.opens(cues::END_OF_PLAY) && words.iter().count() <= 4 && text.is_ascii();
        text.len() >= 8 && !only_ends_play && !(text.is_ascii() && text.ends_with('?') && impersonal())
    })
}

/// "I take it twice a day" is harmless alone, and is not after a diagnosis.
fn spread_sensitivity(message: &mut [(Found, Chances)]) {
    let worst =
        message.iter().map(|(piece, _)| piece.judged.verdict.sensitivity).max().unwrap_or(Sensitivity::Ordinary);
    for (piece, reading) in message {
        let sensitivity = &mut piece.judged.verdict.sensitivity;
        if *sensitivity == Sensitivity::Ordinary && reading.any(Head::Sensitivity) >= SENSITIVE_BY_COMPANY {
            *sensitivity = worst;
        }
    }
}

/// Whether two pieces are one statement: "I have a dog. She is called Miso."
fn continues(first: &Found, second: &Found, message: &str) -> bool {
    first.turn == second.turn
        && second.bytes.end - first.bytes.start <= LONGEST_MERGED
        && message[first.bytes.end..second.bytes.start].trim().is_empty()
        && Words::new(&message[second.bytes.clone()]).opens(LEANING)
}
