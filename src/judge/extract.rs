//! Runs a judge over chats, each message by the model of its language.

use std::ops::Range;

use super::window::windows;
use super::{Belief, Conversation, Judge, Language, Verdict, Window, cues};
use crate::error::{Error, Result};
use crate::text::cues::Words;

const LONGEST_MERGED: usize = 320;
/// A sentence that opens so does not say whom it is about.
const OF_SOMEONE: &str = "_she_|_he_|_her_|_his_|_they_|_their_|걔|她|他|它|叫";
const OF_SOMETHING: &str = "_it_|_its_|_that_|_those_|이름은";

/// The "always" and "never" of a longer prompt are mostly a part of its task.
const LONGEST_WITH_RULE: usize = 600;

#[derive(Debug)]
pub(crate) struct Found {
    /// The place in [`Conversation::turns`].
    pub turn: usize,
    pub bytes: Range<usize>,
    pub verdict: Verdict,
}

#[derive(Default)]
pub(crate) struct Read {
    /// Every piece that was judged, in order.
    pub found: Vec<Found>,
    /// The wanted turns whose model could not be had, each with the reason.
    pub unread: Vec<(usize, String)>,
}

pub(crate) fn read_chats(judge: &dyn Judge, chats: &[Conversation<'_>]) -> Result<Vec<Read>> {
    let (owners, windows): (Vec<usize>, Vec<Window<'_>>) = chats
        .iter()
        .enumerate()
        .flat_map(|(at, chat)| windows(chat).into_iter().map(move |window| (at, window)))
        .unzip();
    let mut read: Vec<Read> = chats.iter().map(|_| Read::default()).collect();
    for ((chat, window), verdicts) in owners.into_iter().zip(&windows).zip(by_language(judge, &windows)?) {
        let (Read { found, unread }, turn) = (&mut read[chat], window.turn);
        match verdicts {
            Ok(verdicts) => window.pieces.iter().zip(verdicts).for_each(|(piece, mut verdict)| {
                // The encoders saw few rules for coding agents, and doubt even those that say that they are rules.
                let is_brief = chats[chat].turns[turn].1.len() <= LONGEST_WITH_RULE;
                if chats[chat].is_with_agent && is_brief && verdict.is_plain && super::lays_down_rule(piece.text) {
                    verdict.belief = Belief::Sure;
                }
                add(found, Found { turn, bytes: piece.bytes.clone(), verdict }, chats[chat].turns[turn].1)
            }),
            Err(why) => unread.push((turn, why)),
        }
    }
    Ok(read)
}

/// The verdict on each statement as a whole, or why its model could not be had.
pub(crate) fn judge_whole(judge: &dyn Judge, statements: &[&str]) -> Result<Vec<Result<Verdict, String>>> {
    let windows: Vec<Window<'_>> = statements.iter().map(|statement| Window::whole(statement, false)).collect();
    let only = |verdicts: Result<Vec<Verdict>, String>| verdicts?.pop().ok_or_else(|| "it has no words".to_owned());
    Ok(by_language(judge, &windows)?.into_iter().map(only).collect())
}

/// A missing model for one language does not stop another.
fn by_language(judge: &dyn Judge, windows: &[Window<'_>]) -> Result<Vec<Result<Vec<Verdict>, String>>> {
    let mut all = vec![Ok(Vec::new()); windows.len()];
    for language in Language::ALL {
        let (places, alike): (Vec<usize>, Vec<&Window<'_>>) =
            windows.iter().enumerate().filter(|(_, window)| window.language == language).unzip();
        match if alike.is_empty() { Ok(Vec::new()) } else { judge.read(language, &alike) } {
            Err(error @ Error::Model { .. }) => places.into_iter().for_each(|at| all[at] = Err(error.to_string())),
            read => places.into_iter().zip(read?).for_each(|(at, verdicts)| all[at] = Ok(verdicts)),
        }
    }
    Ok(all)
}

/// "I have a dog. She is called Miso." is one statement. Without its first half, the second is at most suggested.
fn add(found: &mut Vec<Found>, mut piece: Found, message: &str) {
    let words = Words::new(&message[piece.bytes.clone()]);
    let is_personal = words.has(cues::FIRST_PERSON);
    if piece.verdict.belief == Belief::Unlikely
        || !(words.opens(OF_SOMEONE) || (words.opens(OF_SOMETHING) && !is_personal))
    {
        return found.push(piece);
    }
    let leads_to_it = |first: &&mut Found| {
        first.turn == piece.turn
            && piece.bytes.end - first.bytes.start <= LONGEST_MERGED
            && message[first.bytes.end..piece.bytes.start].trim().len() <= ", and".len()
            && (first.verdict.belief == Belief::Unlikely || first.verdict.sensitivity >= piece.verdict.sensitivity)
    };
    match found.last_mut().filter(leads_to_it) {
        Some(first) => {
            let (belief, sensitivity) = (
                first.verdict.belief.max(piece.verdict.belief),
                first.verdict.sensitivity.max(piece.verdict.sensitivity),
            );
            let leading = if first.verdict.belief == Belief::Sure { &first.verdict } else { &piece.verdict };
            (first.bytes.end, first.verdict) = (piece.bytes.end, Verdict { belief, sensitivity, ..leading.clone() });
        }
        None => {
            piece.verdict.belief = if is_personal { piece.verdict.belief } else { Belief::Likely };
            found.push(piece);
        }
    }
}
