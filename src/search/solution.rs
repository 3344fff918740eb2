//! For "how did we fix that?". The words match where the trouble was told, and the fix comes later, in other words.

use super::arrange::STEP;
use super::evidence::Evidence;
use super::passages::Passages;
use super::rank::{Ranked, sort};
use crate::error::Result;
use crate::index::NONE;
use crate::text::cues::Words;
use crate::types::Role;

/// So many chats are followed, if their scores are within this of the best.
const MOST_CHATS: usize = 2;
const NEARLY_AS_GOOD: f32 = 2.0;
/// An agent says something between every few tool calls.
const MOST_TURNS: usize = 120;
/// Of a long turn, the opening chunks are read, and the last.
const OPENING_CHUNKS: usize = 3;
/// "Fix it" or "yes, go ahead" brings up nothing new. In bytes, which suits all three languages.
pub(crate) const LONGEST_NUDGE: usize = 40;
/// In a longer turn about something else, "still" or "again" is no complaint.
const LONGEST_COMPLAINT: usize = 120;
/// A turn stays on the matter from this share of the query, or this cosine with the turn that matched.
const SAME_WORDS: f32 = 0.4;
const SAME_MATTER: f32 = 0.5;

const FAILED: &str = "_still_|_again_|_same_error|_same_issue|_same_problem|_same_thing|_t_work|_not_work|_t_help|_t_fix|_no_luck\
    |_no_change|_now_i_get|_now_it_says|_now_it_fails|_now_getting|_new_error|_another_error|_nope_\
    |여전히|아직|안_되|안되|안_돼|안돼|똑같|또_에러|또_오류|还是|還是|仍然|依然|不行|没用|沒用|又报错|不管用|没解决|没有解决";
const WORKED: &str = "_works_|_worked_|_working_now|_that_did_it|_did_the_trick|_fixed_|_solved_|_thank|_perfect_\
    |됐|된다|되네|돼요|해결|고마|감사|可以了|好了|解决了|解決了|成功了|搞定|谢谢|謝謝";
const WRAPS_UP: &str = "_commit_|_push_|_merge_|_pr_|커밋|푸시|提交|推送";
const FOUND_IT: &str = "_fixed_it_by|_solved_it_by|_fixed_by|_turned_out|_turns_out|_figured_it_out|_the_issue_was|_the_problem_was\
    |_the_fix_was|_the_culprit|알고_보니|알고보니|때문이었|문제였|原来是|原來是|发现是|是因为";
const DONE: &str = "_fixed_|_resolved_|_solved_|_the_fix_|_now_pass|_pass_now|_passes_now|_tests_pass|_now_works|_works_now|_now_succeed\
    |_succeeds_|_i_added_|_i_changed_|_i_replaced_|_i_updated_|_i_removed_|_i_switched_|_i_set_|_i_ve_added_|_i_ve_updated_|_done_\
    |수정했|고쳤|해결했|해결됐|해결되었|추가했|바꿨|변경했|통과|已修复|已修復|修好了|修复了|已解决|已经解决|已改|改成了|改为了|通过了";
const DID: &str = "added_|changed_|replaced_|updated_|removed_|switched_";
const CAUSE: &str = "_cause_|_caused_|_because_|_the_issue_|_the_problem_|_the_culprit|_to_fix_|_solution_|_workaround_|_instead_\
    |원인|때문|해결_방법|해결하려면|原因|因为|因為|问题在于|问题出在|解决方法|解决办法";
const ABOUT_TO: &str = "let_me_|i_ll_|i_will_|now_let_|now_i_ll|let_s_|looking_|checking_|让我|我来|我先|먼저";

/// What an assistant's turn offers, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Offer {
    Intent,
    Reply,
    Cause,
    Fix,
}

impl Offer {
    pub fn of(text: &str) -> Self {
        let words = Words::new(text);
        match () {
            () if words.opens(ABOUT_TO) => Self::Intent,
            () if words.has(DONE) || words.opens(DID) => Self::Fix,
            () if words.has(CAUSE) => Self::Cause,
            () => Self::Reply,
        }
    }
}

/// Lifts the turn that ended the trouble above the one that matched it.
pub(super) fn lift(evidence: &Evidence<'_>, passages: &dyn Passages, ranked: &mut Vec<Ranked>) -> Result<()> {
    let (catalog, mut leaders) = (evidence.catalog, Vec::<Ranked>::new());
    for hit in ranked.iter().take_while(|hit| hit.score + NEARLY_AS_GOOD >= ranked[0].score) {
        let turn = catalog.turn(hit.turn);
        let is_new = leaders.iter().all(|leader| catalog.turn(leader.turn).chat != turn.chat);
        if is_new && turn.speaker == NONE && leaders.len() < MOST_CHATS {
            leaders.push(hit.clone());
        }
    }
    for leader in leaders {
        let found = solution(evidence, passages, &leader)?;
        let Some((turn, chunk)) = found.filter(|&(turn, _)| turn != leader.turn && evidence.allowed.admits(turn))
        else {
            continue;
        };
        let known = ranked.iter().position(|hit| hit.turn == turn).map(|place| ranked.remove(place));
        let mut lifted = Ranked { turn, chunk, ..known.unwrap_or_else(|| leader.clone()) };
        lifted.adjust("solved_it", leader.score + STEP);
        ranked.push(lifted);
    }
    sort(ranked);
    Ok(())
}

/// The turn and chunk that solved it: the best offer of the last attempt, before the chat moved on.
fn solution(evidence: &Evidence<'_>, passages: &dyn Passages, leader: &Ranked) -> Result<Option<(u32, u32)>> {
    let Evidence { catalog, lexical, vectors, probe, .. } = evidence;
    let thread = catalog.turn(leader.turn).traits.thread();
    let later = (leader.turn..catalog.chat_of(leader.turn).turns().end)
        .filter(|&turn| catalog.turn(turn).traits.thread() == thread);
    let mut best: Option<(Offer, u32, u32)> = None;
    for turn in later.take(MOST_TURNS) {
        if catalog.turn(turn).traits.role() == Role::Assistant {
            let (offer, chunk) = offer(evidence, passages, turn)?;
            best = best.max(Some((offer, turn, chunk)));
            continue;
        }
        let chunk = catalog.turn(turn).chunks().start;
        let text = passages.text(chunk)?;
        let words = Words::new(&text);
        let is_alike = || probe.and_then(|_| vectors.cosine_between(leader.chunk, chunk)) >= Some(SAME_MATTER);
        let is_on_the_matter =
            || text.len() <= LONGEST_NUDGE || lexical.coverage(turn..turn + 1) >= SAME_WORDS || is_alike();
        if words.has(FOUND_IT) {
            return Ok(Some((turn, chunk)));
        } else if words.has(FAILED) && (text.len() <= LONGEST_COMPLAINT || is_on_the_matter()) {
            best = None;
        } else if let Some((offer, ..)) = best
            && (offer == Offer::Fix || words.has(WORKED) || words.has(WRAPS_UP) || !is_on_the_matter())
        {
            break;
        }
    }
    Ok(best.filter(|&(offer, ..)| offer > Offer::Intent).map(|(_, turn, chunk)| (turn, chunk)))
}

/// With the first chunk that offers as much.
fn offer(evidence: &Evidence<'_>, passages: &dyn Passages, turn: u32) -> Result<(Offer, u32)> {
    let chunks = evidence.catalog.turn(turn).chunks();
    let mut best = (Offer::Intent, chunks.start);
    for chunk in chunks.clone().take(OPENING_CHUNKS).chain(chunks.skip(OPENING_CHUNKS).last()) {
        let offer = Offer::of(&passages.text(chunk)?);
        best = if offer > best.0 { (offer, chunk) } else { best };
    }
    Ok(best)
}
