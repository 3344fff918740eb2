//! What an assistant's final answer leaves open.

use std::ops::Range;

use crate::text::cues::Words;
use crate::text::sentences;
use crate::types::MemoryKind;

const MOST: usize = 3;
const LONGEST: usize = 300;

const WILL: &str = "_i_ll_|_i_will_|_we_ll_come_back|게요|겠습니다|我会|我會|我再";
const LATER: &str = "_later_|_next_time_|_tomorrow_|_once_|_when_you|_after_|_follow_up|_remind_you|_come_back|_get_back|_next_week\
    |다음에|나중에|내일|주시면|下次|稍后|明天|之后|等你|回头";
const OBJECTS: &str = "_i_still_think|_i_still_recommend|_i_disagree|_advise_against|_i_don_t_agree|_i_do_not_agree|_not_convinced\
    |여전히|동의하지|권하지_않|我仍然|我还是|不同意|不建议";
/// A closing courtesy is no open question.
const COURTESY: &str = "_anything_else|_would_you_like|_want_me_to|_does_that_help|_make_sense|_can_i_help|더_궁금|도와드릴|还有什么|需要我";

/// Up to three sentences, each with what it is.
pub(crate) fn left_open(answer: &str) -> Vec<(MemoryKind, Range<usize>)> {
    let mut in_code = false;
    let open = sentences(answer).filter_map(|bytes| {
        let sentence = &answer[bytes.clone()];
        in_code ^= sentence.starts_with("```");
        let words = Words::new(sentence);
        let kind = match () {
            () if in_code || bytes.len() > LONGEST => return None,
            () if words.has(OBJECTS) => MemoryKind::Disagreement,
            () if words.has(WILL) && words.has(LATER) => MemoryKind::Promise,
            () if sentence.ends_with(['?', '？']) && answer.len() - bytes.end < LONGEST && !words.has(COURTESY) => {
                MemoryKind::OpenQuestion
            }
            () => return None,
        };
        Some((kind, bytes))
    });
    open.take(MOST).collect()
}
