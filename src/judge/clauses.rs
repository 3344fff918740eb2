//! Parts a fact from the request beside it: "I'm vegetarian, what should I cook?"

use std::ops::Range;

use super::cues::{self, Words};
use crate::text::{is_han, is_hangul};

/// How far past a possible cut its opening words are read.
const OPENING_BYTES: usize = 40;
/// Longer text is pasted, and is not worth the search for a cut.
const LONGEST_SENTENCE: usize = 1500;
/// Openings that start a request even with no comma before them.
const PLAIN_REQUEST: &str = "_can_you_|_can_u_|_could_you_|_what_should_|_whats_a_|_whats_the_|_how_do_i_|_how_should_|\
    _how_can_i_|_any_tips|_any_ideas|_any_advice|_any_suggestions|_any_rec|_give_me_|_is_there_|_should_i_|_what_do_i_|\
    _what_can_i_|_where_should_";
const STATEMENT: &str = "_i_|_im_|_ive_|_my_|_we_|_our_|我";
/// A rule for later answers is one statement, though part of it reads as a request.
const RULE: &str = "_from_now_on_|_going_forward_|_whenever_|_when_|_if_|_in_future_|_always_|앞으로|이제부터|以后|今后|从现在|如果|每次";

/// The length of an opening that only steers the talk, as "On another note," does. It stays if the rest points back.
pub(super) fn lead_in(sentence: &str) -> usize {
    const LEAD_INS: &str = "_speaking_of_|_talking_of_|_talking_about_|_on_another_note_|_on_a_different_note_|\
        _by_the_way_|_anyway_|_that_reminds_me_|_unrelated_|그나저나|그건_그렇고|对了_|话说_|顺便说";
    const POINTING_BACK: &str = "_it_|_them_|_him_|_her_|_his_|_their_|_there_|_that_|_one_|_those_";
    let Some((opening, rest)) = sentence.split_once([',', '，']) else { return 0 };
    let next = Words::new(rest.split([',', ';']).next().unwrap_or(rest));
    let is_loose = Words::new(opening).opens(LEAD_INS) && next.has(cues::FIRST_PERSON) && !next.has(POINTING_BACK);
    if is_loose { sentence.len() - rest.len() } else { 0 }
}

/// The sentence whole, or in two.
pub(super) fn split(message: &str, sentence: Range<usize>) -> Vec<Range<usize>> {
    let text = &message[sentence.clone()];
    let cut = match () {
        () if text.len() > LONGEST_SENTENCE || Words::new(text).opens(RULE) => None,
        () if text.contains(is_hangul) => korean(text),
        () if text.contains(is_han) => chinese(text),
        () => english(text),
    };
    match cut {
        Some(gap) => vec![sentence.start..sentence.start + gap.start, sentence.start + gap.end..sentence.end],
        None => vec![sentence],
    }
}

/// The gap between the two clauses, with its conjunction.
fn english(text: &str) -> Option<Range<usize>> {
    let request_first = Words::new(text).opens(cues::REQUEST_OPENING);
    text.match_indices(' ').skip(2).find_map(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let joints: &[&str] = if request_first {
            &["because ", "since ", "cause ", "bc ", "given that "]
        } else {
            &["so ", "and ", "but "]
        };
        let joint = joints.iter().find(|joint| after.starts_with(**joint)).map_or(0, |joint| joint.len());
        let marked = joint > 0 || before.ends_with([',', ';', '-', '–', '—', ':']);
        let opening = Words::new(&after[joint..after.floor_char_boundary(OPENING_BYTES)]);
        let parts = if request_first {
            marked && opening.opens(STATEMENT)
        } else {
            let relative = opening.opens("_which_|_who_") && !text.ends_with('?');
            (marked && !relative && opening.opens(cues::REQUEST_OPENING) || opening.opens(PLAIN_REQUEST))
                && before.split(' ').count() >= 3
                && Words::new(before).has(cues::FIRST_PERSON)
        };
        parts.then_some(at..at + 1 + joint)
    })
}

fn chinese(text: &str) -> Option<Range<usize>> {
    const MARKS: [char; 4] = ['，', ',', '；', ' '];
    text.match_indices(MARKS).find_map(|(at, mark)| {
        let (before, after) = (&text[..at], &text[at + mark.len()..]);
        let next = after.split(['，', ',', '；']).next().unwrap_or(after);
        let is_clause =
            before.chars().count() >= 4 && (mark != " " || before.ends_with(is_han) && after.starts_with(is_han));
        let parts = if cues::asks(before) { next.starts_with('我') && !cues::asks(after) } else { cues::asks(next) };
        (is_clause && parts).then_some(at..at + mark.len())
    })
}

/// Korean puts the request last, after an ending that gives its background.
fn korean(text: &str) -> Option<Range<usize>> {
    const BACKGROUND: [&str; 13] =
        ["데", "데요", "니까", "거든", "거든요", "라서", "어서", "아서", "해서", "여서", "라", "이야", "있어"];
    if !cues::asks(text) {
        return None;
    }
    let is_cut = |&at: &usize| {
        let before = text[..at].trim_end_matches(',');
        let word = before.rsplit(' ').next().unwrap_or(before);
        before.chars().count() >= 6
            && !["근데", "그런데", "그래서", "그러니까", "데", "군데", "가운데"].contains(&word)
            && !word.ends_with("나라")
            && BACKGROUND.iter().any(|ending| word.ends_with(ending))
    };
    text.match_indices(' ').map(|(at, _)| at).find(is_cut).map(|at| at..at + 1)
}
