//! How a chat ended: the assistant's last word on the work, and what was left open.

use std::ops::Range;

use super::cues::{self, Does};
use super::prose::{cut, is_heading, is_list_item, prose};
use super::request;

const MOST_SENTENCES: usize = 3;
/// Of the outcome, and of what is open.
const MOST_BYTES: usize = 360;
/// A reply of more sentences that is not an agent's is an essay or a story, whose "still" is a part of it.
const BRIEF_REPLY: usize = 8;

pub(crate) struct Turn<'a> {
    pub is_users: bool,
    pub text: &'a str,
}

/// Bytes of turns, by their places, in the chat's order.
#[derive(Debug, Default)]
pub(crate) struct Ending {
    pub outcome: Vec<(usize, Range<usize>)>,
    pub left_open: Vec<(usize, Range<usize>)>,
}

/// `turns` are the last of a chat's main thread, in order.
pub(crate) fn ending(turns: &[Turn<'_>], is_with_agent: bool) -> Ending {
    let mut ending = Ending::default();
    // Going backwards, whether the user has set a new task since, and whether anything but thanks was said.
    let (mut is_overtaken, mut is_last) = (false, true);
    for (at, turn) in turns.iter().enumerate().rev() {
        if turn.is_users {
            let asked = request(turn.text);
            is_overtaken |= asked.is_some();
            if is_last && turns[..at].iter().any(|turn| !turn.is_users) {
                ending.left_open.extend(asked.map(|bytes| (at, bytes)));
            }
            is_last &= cues::only_thanks(turn.text);
            continue;
        }
        let prompted = turns[..at].iter().rposition(|turn| turn.is_users);
        let prompt = prompted.map(|at| turns[at].text);
        let mut sentences = read(turn.text, is_with_agent);
        let is_farewell = prompt.is_some_and(cues::only_thanks);
        let is_open = |does: Does| match does {
            Does::Defers => !is_overtaken && (is_with_agent || sentences.len() <= BRIEF_REPLY),
            Does::Asks => is_last && !is_farewell && (is_with_agent || sentences.len() <= MOST_SENTENCES),
            Does::Offers => is_last && !is_farewell && is_with_agent,
            _ => false,
        };
        let open = within_bounds(turn.text, sentences.iter().filter(|(does, _)| is_open(*does)));
        // An agent whose last words announce a step was stopped before it had done what it was asked.
        let is_midway = is_with_agent && sentences.last().is_some_and(|(does, _)| *does == Does::Announces);
        if is_midway && at + 1 == turns.len() && open.is_empty() {
            ending.left_open.extend(prompted.zip(prompt.and_then(request)));
        }
        ending.left_open.splice(..0, open.into_iter().map(|bytes| (at, bytes)));
        if is_farewell {
            continue;
        }
        is_last = false;
        // What it remarks on the way is no outcome.
        sentences.retain(|(does, _)| !is_midway || *does == Does::Reports);
        let mut told = outcome(turn.text, &sentences);
        let is_of_commit = prompt.is_some_and(cues::only_commits);
        if is_of_commit {
            told.truncate(usize::from(ending.outcome.is_empty()));
        }
        let is_found = !told.is_empty() && !is_of_commit;
        ending.outcome.splice(..0, told.into_iter().map(|bytes| (at, bytes)));
        if is_found {
            break;
        }
    }
    ending.left_open.truncate(MOST_SENTENCES);
    ending
}

/// The sentences of a reply. The items of a list under "Next steps" defer, whatever their words.
fn read(reply: &str, is_at_work: bool) -> Vec<(Does, Range<usize>)> {
    let mut lists_open_work = false;
    let judge = |bytes: Range<usize>| {
        let sentence = &reply[bytes.clone()];
        let (is_heading, is_item) = (is_heading(reply, &bytes), is_list_item(reply, &bytes));
        let leads_in = sentence.trim_end_matches('*').ends_with([':', '：']);
        let does = match () {
            () if is_item && lists_open_work => Does::Defers,
            () if is_heading || (leads_in && cues::heads_open_work(sentence)) => Does::Nothing,
            () => cues::does(sentence, is_at_work),
        };
        if !is_item {
            lists_open_work = (is_heading || leads_in) && cues::heads_open_work(sentence);
        }
        (does, bytes)
    };
    prose(reply).into_iter().map(judge).collect()
}

/// A reply mostly leads with its answer. After that, what it reports goes before what it only tells.
fn outcome(reply: &str, sentences: &[(Does, Range<usize>)]) -> Vec<Range<usize>> {
    let mut telling: Vec<_> =
        sentences.iter().filter(|(does, _)| matches!(does, Does::Reports | Does::Tells)).collect();
    let leads_in = |bytes: &Range<usize>| reply[bytes.clone()].trim_end_matches('*').ends_with([':', '：']);
    let first = telling.first().map(|(_, bytes)| bytes.start);
    let rank = |(does, bytes): &&(Does, Range<usize>)| match does {
        Does::Reports if !leads_in(bytes) || Some(bytes.start) == first => 0,
        _ if leads_in(bytes) => 2,
        _ => u8::from(Some(bytes.start) != first),
    };
    telling.sort_by_key(rank);
    let mut chosen = within_bounds(reply, telling.into_iter());
    chosen.sort_by_key(|bytes| bytes.start);
    while chosen.len() > 1 && chosen.pop_if(|last| leads_in(last)).is_some() {}
    chosen
}

/// As many as fit. Only the first is ever cut short.
fn within_bounds<'s>(text: &str, sentences: impl Iterator<Item = &'s (Does, Range<usize>)>) -> Vec<Range<usize>> {
    let mut left = MOST_BYTES;
    let fitting = sentences.take(MOST_SENTENCES).enumerate().map_while(|(number, (_, bytes))| {
        let bytes = if number == 0 { cut(text, bytes.clone(), MOST_BYTES) } else { bytes.clone() };
        left = left.checked_sub(bytes.len())?;
        Some(bytes)
    });
    fitting.collect()
}
