//! Parts a fact from the request beside it, as in "I'm vegetarian, what should I cook?", and from the next fact.

use std::ops::Range;

use super::cues;
use crate::text::cues::Words;
use crate::text::{is_han, is_hangul};

/// How far past a possible cut its opening words are read.
const OPENING_BYTES: usize = 40;
/// Longer text is pasted, and is not worth the search for a cut.
const LONGEST_SENTENCE: usize = 1500;
/// Openings that start a request even with no comma before them.
const PLAIN_REQUEST: &str = "_can_you_|_can_u_|_could_you_|_what_should_|_what_s_a_|_what_s_the_|_how_do_i_|_how_should_|\
    _how_can_i_|_any_tips|_any_ideas|_any_advice|_any_suggestions|_any_rec|_give_me_|_is_there_|_should_i_|_what_do_i_|\
    _what_can_i_|_where_should_";
const STATEMENT: &str = "_i_|_my_|_we_|_our_|我";
/// A rule for later answers is one statement, though part of it reads as a request.
const RULE: &str = "_from_now_on_|_going_forward_|_whenever_|_when_|_if_|_in_future_|_always_|앞으로|이제부터|以后|今后|从现在|如果|每次";

/// A clause that opens so cannot stand without the next.
const SUBORDINATE: &str = "_if_|_when_|_since_|_because_|_as_|_after_|_before_|_although_|_though_|_while_|_now_that_|\
    _once_|_unless_|_until_|_every_time_|_speaking_|_talking_|如果|因为|虽然|自从|既然|要是|每次|只要";

/// The clauses of a sentence: a request apart from a fact, and each fact apart from the next.
pub(super) fn split(message: &str, sentence: Range<usize>) -> Vec<Range<usize>> {
    let (mut clauses, mut unread) = (Vec::new(), vec![sentence]);
    while let Some(bytes) = unread.pop() {
        let text = &message[bytes.clone()];
        let gap = match () {
            () if text.len() > LONGEST_SENTENCE || Words::new(text).opens(RULE) => None,
            () if text.contains(is_hangul) => korean(text).or_else(|| korean_facts(text)),
            () if text.contains(is_han) => chinese(text).or_else(|| chinese_facts(text)),
            () => english(text).or_else(|| english_facts(text)),
        };
        match gap {
            Some(gap) => unread.extend([bytes.start + gap.end..bytes.end, bytes.start..bytes.start + gap.start]),
            None => clauses.push(bytes),
        }
    }
    clauses
}

/// "I'm Dana", or "my name is Dana Roe".
pub(super) fn gives_name(clause: &str) -> bool {
    let (words, last) = (Words::new(clause), clause.trim_end_matches(',').rsplit(' ').next().unwrap_or_default());
    let after = |cue: &str| words.iter().rev().take(3).position(|word| word == cue);
    (words.has("_my_name_is_|_my_name_s_") && after("is").or(after("s")).is_some_and(|count| count > 0))
        || (words.has("_i_m_|_i_am_") && after("m").or(after("am")) == Some(1) && last.starts_with(char::is_uppercase))
}

fn english_facts(text: &str) -> Option<Range<usize>> {
    text.match_indices(' ').find_map(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let joint = ["and also ", "and ", "also ", "so "]
            .iter()
            .find(|joint| after.starts_with(**joint))
            .map_or(0, |joint| joint.len());
        if joint == 0 && !before.ends_with([',', ';']) {
            return None;
        }
        let (first, next) = (Words::new(before), Words::new(&after[joint..after.floor_char_boundary(OPENING_BYTES)]));
        let has_verb = after.starts_with("so ")
            || first.has("_i_|_we_")
            || (first.has("_my_|_our_") && first.has("_is_|_are_|_has_|_s_"));
        // In "I think my wife and I should go", the two are one subject.
        let ends_on_subject =
            joint > 0 && !before.ends_with(',') && first.iter().rev().nth(1) == Some("my") && next.opens("_i_");
        let is_whole = has_verb && first.iter().count() >= 4 && !ends_on_subject && !first.opens(SUBORDINATE);
        let parts = if gives_name(before) {
            next.opens(STATEMENT) || next.opens("_a_|_an_")
        } else {
            is_whole && next.opens(STATEMENT)
        };
        (parts && after[joint..].split(' ').count() >= 3 && !cues::asks(before)).then_some(at..at + 1 + joint)
    })
}

fn chinese_facts(text: &str) -> Option<Range<usize>> {
    text.match_indices(['，', ',', '；']).find_map(|(at, mark)| {
        let (before, after) = (&text[..at], text[at + mark.len()..].trim_start());
        let is_name = before.contains("我叫") && before.chars().count() <= 10;
        let is_whole = before.contains('我') && before.chars().count() >= 5 && !Words::new(before).has(SUBORDINATE);
        (after.chars().count() >= 4 && (is_name || (is_whole && after.starts_with('我'))))
            .then_some(at..at + mark.len())
    })
}

fn korean_facts(text: &str) -> Option<Range<usize>> {
    let is_cut = |&at: &usize| {
        let (before, after) = (text[..at].trim_end_matches(','), &text[at + 1..]);
        ["이고", "이며", "입니다", "이에요"].iter().any(|ending| before.ends_with(ending))
            && Words::new(before).has(cues::FIRST_PERSON)
            && after.chars().count() >= 5
            && !after.starts_with(['있', '싶', '계'])
    };
    text.match_indices(' ').map(|(at, _)| at).find(is_cut).map(|at| at..at + 1)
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
