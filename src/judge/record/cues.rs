//! What a prompt is for, and what a sentence of a reply does, in English, Korean and Chinese.

use crate::judge::left_open;
use crate::text::cues::Words;
use crate::text::words::is_stop_word;
use crate::text::{is_cjk, is_han};
use crate::types::MemoryKind;

/// A longer text is never mere politeness.
const SMALL_TALK_BYTES: usize = 160;

const THANKS: &str = "thanks thank thx ty cheers great perfect awesome nice cool good excellent wonderful amazing lovely \
    brilliant bye goodbye night works worked working helped helps helpful help appreciate appreciated lot much today \
    looks sounds lgtm job work well got makes sense see later tomorrow done really ok okay alright exactly needed \
    고마 고맙 감사 수고 좋 완벽 최고 잘 됐 되네 돼 된다 됩니다 작동 동작 해결 덕분 오늘 여기까지 정말 진짜 너무 이제 내일 알겠 오케이 굿 ㅎ ㅋ \
    谢谢 謝謝 多谢 感谢 辛苦 太好 很好 完美 不错 再见 明白 好 可以 搞定 解决 没问题 今天 就到这 先这样 非常 现在 太棒 帮助 帮忙";
const GO_ON: &str = "hi hello hey morning afternoon evening claude codex gemini chatgpt gpt yes yeah yep sure please pls \
    go ahead continue proceed keep going next resume try retry test testing ping clear exit quit question quick let lets \
    안녕 하이 응 네 예 그래 계속 진행 다음 부탁 해 줘 주세요 질문 你好 您好 在吗 嗨 继续 繼續 下一步 请 行 嗯 对 测试";
const GIT: &str = "commit push pr merge changes everything open create draft stage pull request branch git 커밋 푸시 올려 提交 推送 代码";

/// Whether a text has no words but those of the lists. A Korean word may go on after one, and Chinese ones run together.
fn has_only(text: &str, lists: &[&str]) -> bool {
    let known = || lists.iter().flat_map(|list| list.split(' '));
    let is_known = |word: &str| match word.chars().next() {
        Some(first) if is_han(first) => {
            let rest = known()
                .filter(|known| known.starts_with(is_han))
                .fold(word.to_owned(), |rest, known| rest.replace(known, ""));
            rest.chars().all(|c| "的了啦吧啊呀哦你您我很太都就并一下里儿".contains(c))
        }
        Some(first) if is_cjk(first) => {
            known().any(|known| word.starts_with(known) && (known.len() > 3 || word.len() <= 9))
        }
        _ => word.len() == 1 || is_stop_word(word) || known().any(|known| known == word),
    };
    text.len() <= SMALL_TALK_BYTES && Words::new(text).iter().all(is_known)
}

fn is_reference(word: &str) -> bool {
    word.starts_with(['@', '/']) || word.starts_with("http")
}

pub(super) fn names_no_task(sentence: &str) -> bool {
    sentence.split_whitespace().all(|word| is_reference(word) && !word.contains(is_cjk))
        || has_only(sentence, &[THANKS, GO_ON, GIT])
}

/// "Thanks, that works." A bare "ok" may be leave to go on.
pub(super) fn only_thanks(prompt: &str) -> bool {
    !prompt.contains(['?', '？'])
        && has_only(prompt, &[THANKS])
        && Words::new(prompt)
            .has("_thank|_thx_|_ty_|_cheers|bye_|_appreciate|_today_|고마|고맙|감사|수고|여기까지|谢|謝|辛苦|再见|今天")
}

/// "Commit and push." What comes of it says little of the work.
pub(super) fn only_commits(prompt: &str) -> bool {
    has_only(prompt, &[THANKS, GO_ON, GIT]) && !has_only(prompt, &[THANKS, GO_ON])
}

/// What a sentence of the assistant's does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Does {
    /// It is polite, or says nothing by itself.
    Nothing,
    /// It says what the assistant is about to do.
    Announces,
    Asks,
    /// It asks whether to do something more.
    Offers,
    /// It says that something is still to be done.
    Defers,
    /// It says what was done or found.
    Reports,
    Tells,
}

const POLITE: &str = "_let_me_know|_feel_free|_you_re_welcome|_anything_else|_hope_this|_hope_that|_hope_it|_i_hope_|_happy_to_\
    |_glad_|_good_luck|_happy_coding|_my_pleasure|_have_a_great|_have_a_good|_have_a_nice|_t_hesitate|_just_ask|_just_say|_any_other_\
    |_any_more_question|_any_question|_further_question|_i_apologi|_sorry_|_as_an_ai|_can_i_help|_can_i_assist|_does_that_help\
    |_make_sense_|천만|언제든|도움이_되|도움이_됐|더_궁금|더_필요|다른_질문|말씀해_주|말씀해주|알려_주세요|알려주세요|다행|죄송|좋은_하루|감사합니다|별말씀\
    |不客气|不用谢|随时|希望对|希望这|希望能|还有什么|还有其他|其他问题|请告诉我|很高兴|抱歉|祝你|祝您|什么帮助|为您做|为你做";
/// Politeness only where the sentence holds little else.
const AGREES: &str = "_right_|_question_|_catch_|_point_|_idea_|_call_|_perfect_|_excellent_|_great_|_done_|_sure_|_certainly_\
    |_of_course_|_understood_|_got_it_|_no_problem|_anytime_|_on_it_|_all_set_|_summary_|_thanks_|_thank_you|_makes_sense|_found_it_|_i_understand_|_noted_|맞습니다|맞아요|알겠|물론|좋은_질문|완료\
    |好的|当然|没问题|明白|说得对|完成";
const SHORT_WORDS: usize = 5;
const ANNOUNCES: &str = "_let_me_|_let_s_|_i_ll_|_i_will_|_i_m_going_to|_i_need_to_|_now_i_need|_now_i_have|_now_i_see|_now_i_understand\
    |_i_m_using_|_got_it_you_|_understood_you_|겠습니다|볼게요|할게요|让我|我来|我先|我将|现在我|接下来我";
const OFFERS: &str = "_want_me_to|_would_you_like|_shall_i_|_should_i_|드릴까요|할까요|需要我|要我|要不要|是否需要";
const DEFERS: &str = "_still_need|_still_fail|_still_to_|_still_open|_still_miss|_still_broken|_still_pending|_still_has_to|_still_have_to\
    |_still_todo|_still_flak|_still_red_|_still_outstanding|_still_doesn_t|_still_does_not|_remains_to|_remains_open|_remaining_work\
    |_what_remains|_what_s_left|_left_to_do|_left_open|_left_for_|_as_a_follow_up|_in_a_follow_up|_untested|_not_tested|_blocked_on\
    |남아_있|남았|남은_작업|남은_일|尚未|仍需|仍然失败|待办|未完成|遗留";
/// Outside an agent's chat, these are mostly advice or a part of the answer.
const DEFERS_AT_WORK: &str = "_not_yet_|_i_haven_t|_i_have_not_|_i_didn_t_|_i_did_not_|_i_couldn_t|_i_could_not|_i_wasn_t_able|_i_was_unable\
    |_for_later|_next_step|_you_ll_need_to|_you_will_need_to|_unresolved|아직|다음_단계|못했|추후|还需要|还没|还未|有待|下一步|剩下|没能";
const IS_OVER: &str =
    "_was_not_yet_|_were_not_yet_|_did_not_yet_|_not_find_any_|_t_find_any_|_not_see_any_|_t_see_any_";
const OPENS_A_DEFERRAL: &str = "_todo_|_to_do_|_remaining_|_still_|_next_steps_|_follow_up|_open_question|_open_item|_outstanding_|_not_done|_pending_|_left_|남은|할_일|剩余|后续";
const NOTHING_IS_LEFT: &str = "_nothing_|_none_|_no_remaining|_no_further|_no_follow|_no_todo|_no_unresolved|_t_change|_not_change|_t_touch|_not_touch\
    |_t_need|_not_need|은_없|이_없|没有遗留|没有剩|无遗留";
const REPORTS: &str = "_fixed_|_added_|_updated_|_removed_|_changed_|_created_|_replaced_|_implemented_|_renamed_|_moved_|_switched_\
    |_committed_|_pushed_|_merged_|_wrote_|_rewrote_|_refactored_|_resolved_|_raised_|_deleted_|_i_ve_|_now_|_pass_|_passes_|_passed_|_passing_\
    |_cause_|_caused_|_because_|_the_fix_|_problem_was|_issue_was|_bug_was|_i_recommend|_in_short_|했습니다|했어요|었습니다|였습니다|쳤습니다|원인|때문|이제|통과\
    |已|原因|因为|现在|通过|修复|改为|改成|添加了";

pub(super) fn does(sentence: &str, is_at_work: bool) -> Does {
    let words = Words::new(sentence);
    let size =
        words.iter().map(|word| if word.starts_with(is_han) { word.len().div_ceil(6) } else { 1 }).sum::<usize>();
    let is_question = sentence.trim_end_matches('*').ends_with(['?', '？']);
    let defers = || {
        let is_labelled = words.opens(OPENS_A_DEFERRAL) && sentence.contains([':', '：']);
        let is_undone = words.closes("_yet") && words.has("_t_|_not_|_no_");
        let is_promise = || left_open(sentence).iter().any(|(kind, _)| *kind == MemoryKind::Promise);
        let is_put_off = is_at_work && (is_undone || words.has(DEFERS_AT_WORK)) && !words.has(IS_OVER);
        (words.has(DEFERS) || is_labelled || is_put_off || (words.has(ANNOUNCES) && is_promise()))
            && !words.has(NOTHING_IS_LEFT)
    };
    match () {
        () if is_question && words.has(POLITE) => Does::Nothing,
        () if is_question => {
            if words.has(OFFERS) {
                Does::Offers
            } else {
                Does::Asks
            }
        }
        () if defers() => Does::Defers,
        () if size <= 1 || words.has(POLITE) || (size <= SHORT_WORDS && words.has(AGREES) && !words.has(REPORTS)) => {
            Does::Nothing
        }
        () if words.has(ANNOUNCES) => Does::Announces,
        () if words.has(REPORTS) => Does::Reports,
        () => Does::Tells,
    }
}

/// "Next steps", over a list.
pub(super) fn heads_open_work(heading: &str) -> bool {
    let words = Words::new(heading);
    (words.opens(OPENS_A_DEFERRAL) || words.has(DEFERS) || words.has(DEFERS_AT_WORK)) && !words.has(NOTHING_IS_LEFT)
}
