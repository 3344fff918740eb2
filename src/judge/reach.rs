//! Whether something that was said at work in a repository is a rule, and whether it holds there alone.

use crate::text::cues::Words;
use crate::types::MemoryKind;

const EVERYWHERE: &str = "_all_my_projects|_all_projects|_all_of_my_projects|_every_project_|_any_project_\
    |_all_my_repos|_all_repos|_every_repo_|_any_repo_|_in_every_repository_|_in_any_repository_\
    |_across_projects|_whatever_the_project|모든_프로젝트|어느_프로젝트|어떤_프로젝트|모든_레포\
    |모든_저장소|所有项目|所有的项目|任何项目|每个项目|所有仓库|所有專案";
const HERE: &str = "_this_repo|_this_project|_this_codebase|_this_service|_this_app_|_this_package|_this_crate|_this_team\
    |_the_repo_|_the_codebase|_이_프로젝트|_이_레포|_이_저장소|_이_리포|_여기서는|_여기선|这个项目|本项目|该项目|这个仓库|本仓库|這個專案";
const TOGETHER: &str = "_we_|_our_|_here_|_let_s_|우리|저희|기로_했|기로_결정|我们|我們|咱们|这里";
const AS_A_RULE: &str = "_always_|_never_|_decided_|_agreed_|_chose_|_must_|_only_use_|_convention|_from_now_on_|_don_t_use_\
    |_do_not_use_|_rule_|_every_|_directive|항상|절대|반드시|무조건|기로|규칙|一律|总是|始终|永远|必须|不要用|决定|约定|禁止";
const BINDING: &str = "_always_|_never_|_must_|_only_use_|_we_use_|_don_t_use_|_do_not_use_|_rule_|항상|절대|반드시|무조건|규칙|一律|始终|必须|不要用|禁止";
const OPENS_A_RULE: &str = "_always_|_never_|_please_always_|_please_never_|_from_now_on_|_going_forward_|_don_t_ever_|_do_not_ever_\
    |_we_always_|_we_never_|항상|절대|앞으로는|앞으로_|一律|永远|以后都|以后一律|今后|从现在起";
const DECIDED: &str = "_we_decided_|_we_have_decided_|_we_ve_decided_|_we_agreed_|_we_chose_|기로_결정했|기로_했|我们决定|我們決定|我们约定";
const EACH_TIME: &str = "_before_every_|_before_each_|_before_committing|_before_pushing|전에_반드시|전에는_반드시|전에_항상|전에_꼭|前必须|前一定要|前都要";
const ASK_FIRST: &str = "_without_asking|_without_my_";
const FOR_NOW: &str = "_never_mind|_for_now|_today_|_this_time|_this_session|_this_task|이번|일단|오늘|这次|暂时|今天";
/// How the user wants to be spoken to.
const MANNER: &str = "_answer_me_|_to_me_in_|_talk_to_me|_speak_to_me|_call_me_|_your_answers|_your_replies\
    |_your_responses|_answers_short|_short_answers|_concise_answers|_be_concise|_be_brief|_respond_in_english|_respond_in_korean\
    |_respond_in_chinese|_answer_in_english|_answer_in_korean|_answer_in_chinese|_reply_in_english|_reply_in_korean\
    |_reply_in_chinese|대답|답변|답해|존댓말|반말|불러_줘|불러줘|回答|回复我|叫我|跟我说";
/// Elsewhere in a sentence, it is a program that replies.
const OPENS_A_MANNER: &str =
    "_answer_in_|_reply_in_|_always_answer_in_|_always_reply_in_|_please_answer_in_|_please_reply_in_";
const WHO_THEY_ARE: &str = "_my_name_|_i_m_a_|_i_m_an_|_i_am_a_|_i_am_an_|_i_work_|_i_live_|_as_my_|_my_editor|_user_is_a_|_user_is_an_\
    |_user_works_|_user_lives_|_user_s_name|_내_이름|_제_이름|我叫|我是一|我是个|我住";
const ONESELF: &str = "_i_|_my_|_the_user_|_user_s_|_prefers_|_나는|_난_|_내_|_내가|_저는|_제_|_제가|사용자는|我|用户";
/// People give a task its orders in the first person.
const ORDERS: &str = "_i_want|_i_do_want|_i_d_like|_i_would|_i_need|_i_think|_i_don_t_want|_i_decided|_i_ve_decided|_you_|_should_\
    |_user_can_|_user_must_|我想|我要|我希望|我决定";
/// The topics of the blocks for coding agents' chats.
const RULE_TOPICS: [&str; 3] = ["conventions", "decisions", "lessons"];
/// What is said on these is mostly of the work at hand.
const WORK_TOPICS: [&str; 5] = ["projects", "technology", "general", "style", "work"];
const LONGEST_RULE: usize = 240;

/// Whether a statement says itself that it holds in any repository, or says how the user wants to be spoken to.
pub(crate) fn holds_everywhere(statement: &str) -> bool {
    let words = Words::new(statement);
    let is_manner = words.has(MANNER) || words.opens(OPENS_A_MANNER);
    !words.has(HERE) && (words.has(EVERYWHERE) || (is_manner && !words.has(TOGETHER)))
}

/// Whether a statement is about the person, and so holds in any repository. In doubt it is not: a rule that is missed
/// elsewhere costs less than one that is followed there. `seems_of_work` is the encoder's opinion.
pub(crate) fn is_personal(statement: &str, kind: &MemoryKind, topic: &str, seems_of_work: bool) -> bool {
    let words = Words::new(statement);
    let is_of_life = !WORK_TOPICS.contains(&topic) && !RULE_TOPICS.contains(&topic);
    let is_of_self = words.has(ONESELF) && !words.has(TOGETHER);
    match kind {
        _ if holds_everywhere(statement) => true,
        _ if words.has(HERE) || words.has(ORDERS) || (words.has(TOGETHER) && words.has(AS_A_RULE)) => false,
        _ if words.has(WHO_THEY_ARE) => true,
        MemoryKind::Instruction => false,
        _ if is_of_life => is_of_self || !(seems_of_work || words.has(AS_A_RULE)),
        MemoryKind::Profile | MemoryKind::Preference => !seems_of_work && is_of_self,
        _ => false,
    }
}

/// Whether a sentence plainly lays down how work is done from now on.
pub(crate) fn lays_down_rule(sentence: &str) -> bool {
    let words = Words::new(sentence);
    let is_rule = words.opens(OPENS_A_RULE)
        || words.has(DECIDED)
        || words.has(EACH_TIME)
        || (words.opens("_don_t_|_do_not_") && words.has(ASK_FIRST))
        || (words.has(HERE) && words.has(BINDING));
    let is_code = sentence.trim_start().starts_with(['+', '/', '#', '>', '|']);
    let asks = sentence.trim_end().ends_with(['?', '？'])
        || words.opens("_can_|_could_|_should_|_would_|_how_|_why_|_what_|_do_we_|_did_");
    is_rule && sentence.len() <= LONGEST_RULE && !is_code && !asks && !words.has(FOR_NOW)
}

/// Whether a project's memory is a rule or a decision, and not a mere fact about it.
pub(crate) fn is_rule(statement: &str, topic: &str) -> bool {
    RULE_TOPICS.contains(&topic) || lays_down_rule(statement) || Words::new(statement).has(AS_A_RULE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_says_that_it_lasts() {
        for rule in
            ["Never squash.", "In this repo tests must be offline", "푸시하기 전에 반드시 빌드해", "合并之前必须先评审"]
        {
            assert!(lays_down_rule(rule), "{rule}");
        }
        for other in [
            "never mind",
            "// Always set",
            "can we look once more before pushing",
            "It always fails",
            "Should we always retry?",
            "Never log it for now",
            "这次一律跳过",
        ] {
            assert!(!lays_down_rule(other), "{other}");
        }
    }

    #[test]
    fn in_doubt_a_statement_stays_with_its_repository() {
        let is = |statement, topic| is_personal(statement, &MemoryKind::Fact, topic, true);
        assert!(is("The user has two cats", "pets") && is("I work as a tester", "projects"));
        assert!(is("Always answer me in Welsh", "conventions") && is("Sign commits in all my projects", "projects"));
        assert!(!is("Recipes are stored as YAML", "food") && !is("User prefers yarn", "projects"));
        assert!(!is("I want a page for pets", "pets") && !is("In this repo, answer in Welsh", "style"));
        for rule in [
            "Never put revenue in any report",
            "In this repo every project has its own tsconfig",
            "Make the gateway reply in protobuf",
            "Never use any repository pattern",
        ] {
            assert!(!holds_everywhere(rule), "{rule}");
        }
        assert!(holds_everywhere("Always reply in Welsh") && holds_everywhere("Sign commits in every repo"));
    }
}
