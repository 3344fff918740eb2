//! Small signs of what a text is about or asks for, in English, Korean and Chinese.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{is_han, is_hangul};

/// A message shows its kind in its opening.
const OPENING_BYTES: usize = 1024;

/// As people type them without an apostrophe, and where it belongs.
const CONTRACTIONS: &str = "i_m i_ve we_ve you_re they_re he_s she_s that_s there_s what_s how_s don_t doesn_t didn_t \
    isn_t aren_t wasn_t can_t won_t haven_t hasn_t couldn_t wouldn_t shouldn_t";

/// Lower-case text with one `_` around every word, so that a cue can ask for either edge of a word.
///
/// An apostrophe is an edge too, whether or not it was typed: "dont" and "don't" are both `_don_t_`.
pub(crate) struct Words(String);

impl Words {
    pub fn new(text: &str) -> Self {
        static SPELLED: LazyLock<FxHashMap<String, &str>> =
            LazyLock::new(|| CONTRACTIONS.split(' ').map(|spelled| (spelled.replace('_', ""), spelled)).collect());
        let opening = text[..text.floor_char_boundary(OPENING_BYTES)].to_ascii_lowercase();
        let words = opening.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let spelled = words.flat_map(|word| [SPELLED.get(word).copied().unwrap_or(word), "_"]);
        Self(std::iter::once("_").chain(spelled).collect())
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('_').filter(|word| !word.is_empty())
    }

    /// Whether any of the cues occurs. `|` parts them.
    pub fn has(&self, cues: &str) -> bool {
        cues.split('|').any(|cue| self.0.contains(cue))
    }

    pub fn opens(&self, cues: &str) -> bool {
        cues.split('|').any(|cue| self.0.starts_with(cue) || self.0[1..].starts_with(cue))
    }

    /// Laughter and tears after the last word do not count.
    pub fn closes(&self, cues: &str) -> bool {
        cues.split('|').any(|cue| self.0.trim_end_matches(['_', 'ㅋ', 'ㅎ', 'ㅠ', 'ㅜ']).ends_with(cue))
    }

    pub fn is_first_person(&self) -> bool {
        self.has("_i_|_my_|_we_|_our_|我|_나_|_나는|_난_|_내_|_내가|_저는|_제_|_제가|_우리")
    }

    /// "What did you recommend?"
    pub fn asks_what_assistant_said(&self) -> bool {
        let verbs = [
            "said",
            "say",
            "told",
            "tell",
            "gave",
            "give",
            "wrote",
            "write",
            "suggest",
            "recommend",
            "mention",
            "explain",
            "provid",
            "list",
            "propos",
            "advis",
            "came_up",
            "come_up",
            "made",
            "draft",
            "sent",
            "show",
            "pick",
            "answer",
        ];
        let present = |verb: &&str| self.0.contains(&format!("_you_{verb}"));
        let request = |verb: &&str| {
            ["can", "could", "would", "will"].iter().any(|may| self.0.contains(&format!("_{may}_you_{verb}")))
        };
        verbs.iter().any(|verb| present(verb) && !request(verb))
            || self.has("_your_suggestion|_your_recommendation|_your_advice|_your_answer|_the_assistant_")
            || self.has("_네가_|_너가_|_니가_|해준|해_준|려준|려_준|어준|어_준|써준|짜준|라준|你说|你說|你推荐|你推薦|你建议|你建議|你提到|你给|你之前|你帮我|你幫我|你上次|你告诉|你写")
    }

    pub fn asks_amount(&self) -> bool {
        self.has("_how_many_|_how_much_|_how_old_|_how_long_|_how_often_|_몇|얼마|多少|多大|几个|幾個|几岁")
    }

    pub fn asks_when(&self) -> bool {
        self.opens("_when_")
            || self.has("_how_long_|_what_year_|_what_month_|_what_date_|_what_day_|언제|什么时候|什麼時候")
    }

    /// It counts or lists: "which cities have I been to?"
    pub fn asks_several(&self) -> bool {
        let words: Vec<&str> = self.iter().collect();
        let is_plural = |word: &&str| word.ends_with('s') && !word.ends_with("ss") && !super::words::is_stop_word(word);
        let of_plural = |asked: &[&str]| {
            let mut noun = asked.iter().take(3).take_while(|word| **word == "of" || !super::words::is_stop_word(word));
            noun.any(is_plural)
        };
        (0..words.len()).any(|at| matches!(words[at], "what" | "which") && of_plural(&words[at + 1..]))
            || self.has("_how_many_|_list_|_total_|_all_the_|_all_my_|_all_of_|_order_|_summar|_different_|_each_")
            || self.has("_몇|모두|전부|_다_|들은|들이|几|幾|多少|哪些|都|所有|一共|总共|總共")
    }

    pub fn is_of_solving(&self) -> bool {
        self.has("_fix_|_fixed_|_fixing_|_solve|_solving_|_resolve_|_resolved_|_solution_|_workaround_|_debug")
            || self.has("해결|고쳤|고치|고친|잡았|解决|解決|修复|修復|修好|修的|搞定")
    }

    /// "How did we fix that?"
    pub fn asks_solution(&self) -> bool {
        let evading = "_work_around|_worked_around|_get_around|_got_around|_get_past|_got_past|_rid_of_|_sort_out";
        let named = "_what_fixed_|_what_solved_|_was_the_fix|_s_the_fix|_was_the_solution|_was_the_workaround|_fix_for_\
            |_solution_to_|_solution_for_|_workaround_for_|해결_방법|해결책|해결법|解决方法|解决办法|解決方法";
        let asks_how = self.has("_how_|어떻게|怎么|怎麼|如何|怎样|怎樣") && !self.asks_amount();
        (asks_how && (self.is_of_solving() || self.has(evading))) || self.has(named)
    }

    pub fn asks_latest(&self) -> bool {
        self.has("_now_|_current_|_currently_|_latest_|_newest_|_most_recent|_nowadays_|_these_days_|_still_|_at_present_|_at_the_moment_")
            || self.has("지금|현재|요즘|최신|가장_최근|아직|现在|現在|目前|最新|如今|当前|當前")
    }

    /// As [`Self::is_first_person`], but the "I" of "how do I …" is anyone.
    pub fn speaks_of_self(&self) -> bool {
        let how_to = ["_how_do_i_", "_how_can_i_", "_how_would_i_"];
        Self(how_to.iter().fold(self.0.clone(), |text, opening| text.replace(opening, "_"))).is_first_person()
    }

    /// "What do you remember about me?"
    pub fn asks_about_self(&self) -> bool {
        let about_me = self.0.ends_with("_about_me_") || self.has("_about_me_so_far|_about_myself_");
        (about_me && self.has("_know|_remember|_tell_|_learn|_recall|_memor|_saved|_stored"))
            || self.0 == "_who_am_i_"
            || (self.has("_나에_대해|_저에_대해|_나에_대한|_나에_관해") && self.has("기억|알|아는"))
            || (self.has("关于我_|關於我_|关于我你|我的什么|我什么|我多少|我哪些|我的哪些|对我")
                && self.has("记得|記得|记住|了解|知道"))
    }

    /// It speaks of something that is to come.
    pub fn looks_ahead(&self) -> bool {
        self.has(
            "_will_|_ll_|_going_to_|_gonna_|_plan_to|_planning_|_m_flying|_m_going|_deadline|_due_|_scheduled|_booked",
        ) || self.has("예정|계획|기로|거야|거예요|려고|마감|要去|打算|计划|計劃|准备去|截止|将要")
    }

    /// Of a date's phrase, or loosely of a question: it cannot mean the future.
    pub fn looks_back(&self) -> bool {
        self.has("_last_|_ago_|_yesterday_|_past_|_since_|_earlier_|지난|어제|그제|그저께|작년|_전|上|昨|前|去年")
    }

    pub fn is_in_past_tense(&self) -> bool {
        self.has("_did_|_was_|_were_|_had_|_happened_|_previous_|했|였|었|았|갔|마지막|了|过|過")
    }

    /// Of a date's phrase: it names a start, and no end.
    pub fn is_open_ended(&self) -> bool {
        self.has("_since_|_from_|_after_|부터|이후|以来|以后|开始|起")
            && !self.has("_to_|_until_|_till_|_through_|까지|到|至")
    }

    /// "I started a new job this week" goes on after that week.
    pub fn begins_something(&self) -> bool {
        self.has("_started_|_began_|_moved_|_joined_|_from_now|_first_day_|_day_one_")
            || self.has("부터|시작|이사|첫_출근|첫출근|开始|開始|搬到|第一天")
    }

    /// It names a time that comes round again.
    pub fn recurs(&self) -> bool {
        let may_recur = self.has("_birthday_|_bday_|_anniversary_|_usual_|_usually_|_weekly_|_regular_")
            || self.has("생일|생신|기념일|정기|生日|纪念日|固定|例行");
        let means_one_time = self
            .has("_party_|_dinner_|_trip_|_next_|_this_|파티|잔치|여행|다음|담주|이번|派对|聚|宴|下周|下个|这周")
            || self.looks_ahead();
        (may_recur && !means_one_time)
            || self
                .has("_every_|_each_|_always_|_birthday_is|_anniversary_is|매주|매년|매달|매번|마다|생일은|每|生日是")
    }

    pub fn says_earlier(&self) -> bool {
        self.has("_previous_|_prior_|_earlier_|이전|之前")
    }

    /// Whether a clause could stand as a question of its own.
    pub fn is_question(&self) -> bool {
        let openers = ["what", "when", "where", "which", "who", "why", "how"];
        self.0.split('_').nth(1).is_some_and(|first| openers.contains(&first))
            || self.has(
                "뭐|무엇|무슨|언제|어디|누구|어떤|어느|어떻|_몇|얼마|_왜_|什么|什麼|哪|谁|誰|多少|多大|几|幾|怎么|怎麼",
            )
    }
}

pub(crate) fn is_personal(text: &str) -> bool {
    Words::new(text).is_first_person()
}

pub(crate) fn names_number(text: &str) -> bool {
    let spaced = Words::new(text);
    spaced.0.contains(|c: char| c.is_ascii_digit())
        || spaced.has("_two_|_three_|_four_|_five_|_six_|_seven_|_eight_|_nine_|_ten_|_twice_|_두_|_세_|_다섯|两|三|四|五|六|七|八|九|十")
}

/// Whether a question, with its dates taken out, names no subject: "what did we talk about".
pub(crate) fn names_no_subject(rest: &str) -> bool {
    const ENGLISH: &str = "talk talked talking discuss discussed discussing discussion discussions chat chatted \
        chatting chats speak spoke spoken speaking say said tell told ask asked mention mentioned cover covered go \
        going went gone come came bring brought happen happened happening conversation conversations session sessions \
        topic topics subject subjects thing things stuff sort sorts kind kinds type types point points main key \
        summarize summarise summary recap overview review remind remember recall describe list show give please \
        anything everything something else one ones time day back earlier ago last work worked working get got share \
        shared exchange message messages content detail details brief briefly quick quickly exactly know let like \
        want hey hi ok okay far together regarding";
    const KOREAN: &str = "우리 저희 나 내 너 네 제 무슨 무엇 뭐 뭘 뭔 어떤 이야기 얘기 대화 말 했 하 한 해 나눴 나눈 나누 대해 대한 \
        관해 내용 주제 요약 정리 알려 기억 있었 일이 물어 물었 논의 좀 줘 주세요 거 것 게 그 때";
    const CHINESE: &str = "我你咱们們俩都在的了过過些一下是有和跟与與吗嗎呢啊吧来來着著什么麼啥哪聊天谈談说說讲講讨討论論话話题題\
        内內容事情儿总總结結回顾顧概括请請帮幫告诉訴记記得还還问問发發生对對做干到关于主要";
    let is_filler = |word: &str| match word.chars().next() {
        None => true,
        Some(first) if is_hangul(first) => KOREAN.split(' ').any(|stem| is_inflection(word, stem)),
        Some(first) if is_han(first) => word.chars().all(|c| CHINESE.contains(c)),
        Some(_) => super::words::is_stop_word(word) || ENGLISH.split(' ').any(|filler| filler == word),
    };
    Words::new(rest).0.split('_').all(is_filler)
}

/// Whether a Korean word is `stem` with nothing but particles and endings.
fn is_inflection(word: &str, stem: &str) -> bool {
    const ENDINGS: &str =
        "은는이가을를에서도랑와과의로들했하한해줘주세요지어었였더라나니냐던야죠습까봤게거고눴인볼래줄수있";
    word.strip_prefix(stem).is_some_and(|ending| ending.chars().all(|c| ENDINGS.contains(c)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_about_talking_names_no_subject() {
        for rest in ["What sorts of things did we chat about ?", " 우리 무슨 얘기 했었지?", "我们 聊了些什么？", ""]
        {
            assert!(names_no_subject(rest), "{rest}");
        }
        for rest in ["What did we say about the lease ?", " 나무 얘기 했었지?", "我们 聊了什么电影？"] {
            assert!(!names_no_subject(rest), "{rest}");
        }
    }

    #[test]
    fn a_birthday_recurs_and_its_party_does_not() {
        assert!(Words::new("엄마 생신 3월 12일인데").recurs() && Words::new("our anniversary, 22 March").recurs());
        assert!(!Words::new("Her birthday party is on 22 March").recurs());
        assert!(!Words::new("My regular checkup is next Tuesday").recurs());
    }

    #[test]
    fn a_question_may_ask_for_several_things_or_for_a_solution() {
        for question in ["Which cities have I been to?", "how many bikes do I own", "我去过哪些城市？", "몇 번 갔지?"]
        {
            assert!(Words::new(question).asks_several(), "{question}");
        }
        assert!(!Words::new("What is my address?").asks_several());
        for question in ["How did we fix it?", "what was the fix", "그 오류 어떻게 해결했지?", "那个报错是怎么解决的"]
        {
            assert!(Words::new(question).asks_solution(), "{question}");
        }
        assert!(!Words::new("How many bikes did I fix?").asks_solution() && !Words::new("fix lint").asks_solution());
    }

    #[test]
    fn a_request_is_not_a_question_about_the_assistants_words() {
        assert!(Words::new("Which book did you recommend?").asks_what_assistant_said());
        assert!(!Words::new("Can you recommend a book?").asks_what_assistant_said());
    }
}
