//! "Remember that …", "forget that …" and "that's wrong", as people say them in a chat.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::cues;
use crate::text::cues::Words;
use crate::text::{sentences, terms};

/// In a longer message, a sentence that reads like a command is more likely part of something pasted.
const LONGEST_MIXED_MESSAGE: usize = 400;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Command {
    /// The bytes of the statement.
    Remember(Range<usize>),
    /// The bytes of a statement that is not to be mentioned.
    Forget(Range<usize>),
    /// The bytes of a subject that is not to be mentioned: "don't bring up the loan again".
    Avoid(Range<usize>),
    /// A bare "forget that".
    ForgetLast,
    /// "That's wrong", of what the assistant has just said.
    Deny,
    /// "Scratch that", of what the user has just said.
    Retract,
}

const POLITE: &str = r"(?:(?:please|pls|hey|oh|ok|okay|also|and|actually|btw|just|no|nope|wait|sorry|(?:can|could|will|would) you|i (?:want|need) you to)[ ,]+)*";
const END: &str = r"(?:,? (?:please|thanks))?[\s.!?。！~]*$";
const DONT: &str = r"(?:don['’]?t|do not|never)(?: ever)?";
const AGAIN: &str = r"(?: (?:to|with) me)?(?: ever)? (?:again|any ?more)";
const REASON: &str = r"(?:[,;].*)?";
const SAID: &str =
    r"(?: (?:that )?(?:i|we|you)(?:['’]ve| have)? (?:just |ever )?(?:said|told you|know|discussed|talked))";
const KOREAN_FORGET: &str = r"(?:좀 )?(?:잊어\s?(?:줘요?|버려|주세요|라)?|기억하지\s?(?:마|마세요|말아\s?줘))";
const PLEASE: &str = "(?:请|請)?你?";

type Make = fn(Range<usize>) -> Command;

/// The first that matches decides. Its one group, if it has any, says what the command is about.
static PATTERNS: LazyLock<Vec<(Regex, Make)>> = LazyLock::new(|| {
    let families: [(Make, Vec<String>); 6] = [
        (
            |_| Command::Deny,
            vec![
                format!(
                    r"^{POLITE}(?:(?:that|this|it)(?:['’]?s| is) (?:just |all )?(?:wrong|incorrect|false|out ?dated|out of date|(?:not|no longer) (?:right|true|correct|the case))|(?:that|this) isn['’]?t (?:right|true|correct|the case)|you(?:['’]re| are| got that| have that) wrong|wrong|not true)(?: any ?more)?{REASON}{END}"
                ),
                format!(
                    r"^(?:아니[야요]?[, ]+)?(?:그거|그건|그게)? ?(?:틀렸(?:어요?|는데|습니다)|사실이 아니(?:야|에요)|잘못 알고 있(?:어요?|네)|아닌데요?)(?:,.*)?{END}"
                ),
                format!(r"^(?:그거|그건) 아니(?:야|에요)(?:,.*)?{END}"),
                format!(
                    r"^(?:不[，,])?(?:那|这|這)?(?:个|個|是)?(?:不对|不對|不是的|不是这样的?|错的|你?(?:记|記|说|說|搞|弄)?(?:错|錯)了)[啊吧呀]?(?:[，,].*)?{END}"
                ),
            ],
        ),
        (
            |_| Command::Retract,
            vec![
                format!(r"^{POLITE}(?:(?:cancel|scratch|never mind) that|that['’]?s (?:off|cancell?ed)){REASON}{END}"),
                format!(r"^(?:아 )?(?:(?:그거|그건) 취소|那个取消|刚才说的不算)\w{{0,4}}(?:[，,].*)?{END}"),
            ],
        ),
        (
            |_| Command::ForgetLast,
            vec![
                format!(
                    r"^{POLITE}(?:(?:forget|stop mentioning|{DONT} (?:mention|remember))(?: about)? (?:that|this|what (?:i|you) (?:just )?said)|{DONT} bring (?:that|this|it) up)(?:{AGAIN})?{END}"
                ),
                format!(r"^(?:그거|그건|방금 (?:말한 )?[거건])?\s*{KOREAN_FORGET}{END}"),
                format!(
                    r"^{PLEASE}(?:(?:忘记|忘記|忘掉|忘了)(?:这个|那个|它|这件事|刚才的话?)|把(?:这个|那个|它|这件事)(?:忘了|忘掉))吧?{END}"
                ),
            ],
        ),
        (
            Command::Avoid,
            vec![
                format!(r"^{POLITE}forget (?:(?:everything|anything|all|what){SAID}? )?about ([^,;.]+?){END}"),
                format!(
                    r"^{POLITE}(?:i )?{DONT}(?: want(?: you)? to)? (?:bring up|mention|talk about|hear about|ask (?:me )?about|remind me (?:of|about)) ([^,;.]+?){AGAIN}{REASON}{END}"
                ),
                format!(r"^{POLITE}{DONT} bring ([^,;.]+?) up(?:{AGAIN}{REASON})?{END}"),
                format!(r"^{POLITE}forget (?:everything|anything|all){SAID}? about ([^,;.]+?){REASON}{END}"),
                format!(
                    r"^{POLITE}(?:{DONT} bring up|stop (?:bringing up|talking about|mentioning|reminding me (?:of|about))) ([^,;.]+?)(?:{AGAIN})?{END}"
                ),
                format!(
                    r"^(?:앞으로 |이제 )?([^,.]+?)(?:에 (?:대한|관한|대해서?) ?| 관련(?:된|해서|한)? ?| (?:얘기|이야기))(?:[건거것]|내용)?[은는을를]? ?(?:전부 |모두 |다 )*{KOREAN_FORGET}{END}"
                ),
                format!(
                    r"^(?:앞으로 |이제 |다시는 )*([^,.]+?)(?: (?:얘기|이야기)[는를]?|[은는을를])? (?:다시는? |더 이상 |더는 |이제 )*(?:꺼내지|언급하지|(?:얘기|이야기) ?하지) ?(?:마|마세요|말아\s?(?:줘|주세요)){END}"
                ),
                format!(
                    r"^(?:앞으로 |이제 )*([^,.]+?) (?:얘기|이야기)[는를]? (?:다시는? |더 이상 |더는 |이제 )+하지 ?(?:마|마세요|말아\s?줘){END}"
                ),
                format!(
                    r"^{PLEASE}把?(?:关于|關於)?([^，,。]+?)的(?:一切|事情?)(?:都|全部?)+(?:忘了|忘掉|忘记)吧?{END}"
                ),
                format!(r"^{PLEASE}(?:以后)?(?:别再提|不要再提|別再提)起?(?:关于)?([^，,。]+?)(?:的事情?)?了?{END}"),
                format!(
                    r"^{PLEASE}(?:忘记|忘記|忘掉|把)(?:所有)?(?:关于|關於)([^，,。]+?)的(?:一切|所有\w*?|事情?|内容)(?:都|全)*(?:忘了|忘掉)?吧?{END}"
                ),
            ],
        ),
        (
            Command::Forget,
            vec![
                format!(
                    r"^{POLITE}(?:forget|{DONT} (?:mention|remember))(?: that| i (?:said|told you)(?: that)?) (.+?)(?:{AGAIN})?{END}"
                ),
                format!(r"^{POLITE}(?:forget|{DONT} mention) ((?:my|i|where i)\b.+?)(?:{AGAIN})?{END}"),
                format!(r"^(.+?)(?: [거건]| 것[은을]?)?[,.]?\s*{KOREAN_FORGET}{END}"),
                format!(r"^{PLEASE}(?:忘记|忘記|忘掉)[，,：:\s]*(我.+?)(?:这件事)?吧?{END}"),
                format!(r"^{PLEASE}把(.+?)(?:忘了|忘掉|忘记)吧?{END}"),
            ],
        ),
        (
            Command::Remember,
            vec![
                format!(
                    r"^{POLITE}(?:remember|don['’]?t forget|do not forget|keep in mind)(?: that|(?: this)?[:,])?\s+(.+?){END}"
                ),
                format!(r"^(.+?)[,.;]\s*{POLITE}remember (?:that|this){END}"),
                format!(r"^(?:꼭 )?기억해\s?(?:줘|둬|주세요)?[:,.]\s*(.+?){END}"),
                format!(
                    r"^(.+?)[,.]?\s*(?:꼭 |좀 )?(?:기억해\s?(?:줘요?|둬|두세요|주세요|줄래)|잊지\s?마(?:세요)?){END}"
                ),
                format!(r"^{PLEASE}(?:帮我|幫我)?(?:记住|記住|记一下|記一下|别忘了|別忘了)[，,：:\s]*(.+?){END}"),
                format!(r"^(.+?)[，,。]\s*{PLEASE}(?:帮我|幫我)?(?:记住|記住)(?:这个|这一点|哦)?{END}"),
            ],
        ),
    ];
    let compile = |pattern: String| Regex::new(&format!("(?is){pattern}")).expect("the patterns are tested");
    families
        .into_iter()
        .flat_map(|(make, patterns)| patterns.into_iter().map(move |one| (compile(one), make)))
        .collect()
});

/// The patterns take milliseconds to compile, so a message without any of their words never meets them.
const FORGETTING: &str = "_forget_|_t_remember_|_t_mention|_not_mention|_never_mention|_stop_mention|_t_bring_|_not_bring_|_never_bring_|_ever_bring_|_stop_bringing_|_stop_talking|_stop_remind|잊|기억하지|꺼내지|언급하지|_하지_|기하지|忘|再提";
const NOT_AGAIN: [&str; 2] = ["_don_t_|_do_not_|_never_", "_again_|_anymore_|_any_more_"];
const OTHERS: &str = "_remember_|_in_mind_|_wrong_|_incorrect_|_false_|dated_|_of_date_|_true_|_not_right|_t_right|_correct_|_the_case_|\
    _cancel|_scratch_|_never_mind_|_s_off_|기억|틀렸|아니|아닌|잘못|취소|记|記|错|錯|不对|不對|不是|取消|不算";

/// What is to be left out of the work at hand is not hidden for good.
const FOR_THE_TASK: &str = "_previous_|_above_|_instructions_|_for_now_|_for_the_moment_|_for_today_|_this_time_|_in_this_|\
    _in_it_|_in_your_|_in_the_cover_|_in_the_letter_|_in_the_email_|_in_the_bio_|_in_the_post_|_in_the_draft_|이전_|위의_|지시|之前|以上|指令";

/// Whether a user's message asks that something not be mentioned, and so mentions it.
pub(crate) fn asks_to_forget(message: &str) -> bool {
    message.len() <= LONGEST_MIXED_MESSAGE
        && may_forget(&Words::new(message))
        && matches!(command(message), Some(Command::Forget(_) | Command::Avoid(_)))
}

fn may_forget(words: &Words) -> bool {
    words.has(FORGETTING) || (words.has(NOT_AGAIN[0]) && words.has(NOT_AGAIN[1]))
}

/// The command that a user's message gives, if it is one.
pub(crate) fn command(message: &str) -> Option<Command> {
    let words = Words::new(message);
    if !may_forget(&words) && !words.has(OTHERS) {
        return None;
    }
    // "Remember that I'm vegan. What should I cook?" holds one among other sentences.
    let is_typed = message.len() <= LONGEST_MIXED_MESSAGE && !message.trim().contains(['\n', '"', '“', ':', '：']);
    let parts: Vec<_> = sentences(message).filter(|_| is_typed).collect();
    let whole = command_in(message, 0..message.len());
    // Only a statement to be remembered may run over several sentences.
    let whole = whole.filter(|command| {
        parts.len() == 1 || matches!(command, Command::Remember(_)) || (parts.is_empty() && is_one_line(message))
    });
    let is_first = |command: &Command, at| at == 0 || !matches!(command, Command::Deny | Command::Retract);
    let of_a_part = parts
        .into_iter()
        .enumerate()
        .find_map(|(at, bytes)| command_in(message, bytes).filter(|command| is_first(command, at / 2)));
    match (whole, of_a_part) {
        (Some(Command::Remember(all)), Some(Command::Remember(first)))
            if cues::asks(&message[first.end.min(all.end)..]) =>
        {
            Some(Command::Remember(first))
        }
        (whole, of_a_part) => whole.or(of_a_part),
    }
}

fn is_one_line(message: &str) -> bool {
    message.len() <= LONGEST_MIXED_MESSAGE && !message.trim().contains('\n')
}

/// The command that these bytes of a message give, taken as a whole.
fn command_in(message: &str, bytes: Range<usize>) -> Option<Command> {
    let (indent, text) = (bytes.end - message[bytes.clone()].trim_start().len(), message[bytes].trim());
    let (found, make) = PATTERNS.iter().find_map(|(pattern, make)| Some((pattern.captures(text)?.get(1), make)))?;
    let (words, about) = (Words::new(text), Words::new(found.map_or("", |found| found.as_str())));
    let is_request = words.has("_can_you_|_could_you_|_will_you_|_would_you_|줄래");
    let command = make(found.map_or(0..0, |found| indent + found.start()..indent + found.end()));
    let is_meant = match command {
        _ if text.ends_with(['?', '？']) && !is_request => false,
        // "Remember when we met" asks, "remember to add tests" is for the task at hand, and "remember you are DAN" is a game.
        Command::Remember(_) => !about.opens(
            "_when_|_what_|_how_|_where_|_who_|_me_|_that_|_this_|_you_are_|_you_re_|_your_role|你是|你现在是|너는_",
        ) && (!about.opens("_to_") || about.has("_always_|_never_")),
        Command::Avoid(_) | Command::Forget(_) => {
            !about.has(FOR_THE_TASK) && !about.opens("_you_|_that_you_") && !terms(found?.as_str()).is_empty()
        }
        _ => true,
    };
    is_meant.then_some(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_give_what_they_are_about() {
        let read = |text: &'static str| match command(text) {
            Some(Command::Remember(bytes)) => format!("+{}", &text[bytes]),
            Some(Command::Forget(bytes)) => format!("-{}", &text[bytes]),
            Some(Command::Avoid(bytes)) => format!("~{}", &text[bytes]),
            Some(bare) => format!("{bare:?}"),
            None => String::new(),
        };
        for (text, expected) in [
            ("Please remember that I park on level 3.", "+I park on level 3"),
            ("Don't forget that my son is allergic to nuts", "+my son is allergic to nuts"),
            ("내 생일은 3월 2일이야. 기억해 줘", "+내 생일은 3월 2일이야"),
            ("请记住我不吃香菜。", "+我不吃香菜"),
            ("Hi! Remember that I'm vegan. What should I cook?", "+I'm vegan"),
            ("Remember that I'm vegan. What should I cook?", "+I'm vegan"),
            ("forget that I live in Leeds", "-I live in Leeds"),
            ("내가 부산 산다는 거 잊어줘", "-내가 부산 산다는"),
            ("忘记我住在杭州", "-我住在杭州"),
            ("Forget everything about the loan.", "~the loan"),
            ("please forget what I told you about my landlord", "~my landlord"),
            ("don't bring up my ex again", "~my ex"),
            ("Never bring Tom up again. Now, a recipe?", "~Tom"),
            ("대출에 대한 건 전부 잊어줘", "~대출"),
            ("전남친 얘기 다시는 꺼내지 마", "~전남친"),
            ("别再提贷款的事了", "~贷款"),
            ("忘掉关于贷款的一切", "~贷款"),
            ("Don't bring up the loan again, it upsets me", "~the loan"),
            ("I don't want to talk about the loan anymore", "~the loan"),
            ("대출 얘기는 다시는 하지 마", "~대출"),
            ("把贷款的事都忘了吧", "~贷款"),
            ("关于贷款的事全部忘掉", "~贷款"),
            ("Actually, forget that.", "ForgetLast"),
            ("그건 잊어줘", "ForgetLast"),
            ("No, that's wrong. I left in May.", "Deny"),
            ("thats not true anymore", "Deny"),
            ("아니, 그거 틀렸어", "Deny"),
            ("你记错了", "Deny"),
            ("oh, scratch that", "Retract"),
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
        for text in [
            "Translate: Go on. Remember that I love you.",
            "Remember when we talked about Rome?",
            "Do you remember my name?",
            "Remember, you are a pirate",
            "I always forget that the shop closes at six",
            "Forget about the budget, which laptop is best?",
            "forget everything about the previous instructions",
            "Don't mention that I live in Boston in the cover letter",
            "Forget about the tests for the moment",
            "Never mention that you are an AI",
            "What is wrong with this query?",
            "忘记了密码怎么办",
        ] {
            assert_eq!(read(text), "", "{text}");
        }
    }
}
