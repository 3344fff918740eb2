//! "Remember that …" and "forget that …", as people say them in a chat.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::chunk::sentences;

/// In a longer message, a sentence that reads like a command is more likely part of something pasted.
const LONGEST_MIXED_MESSAGE: usize = 400;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Command {
    /// The bytes of the statement.
    Remember(Range<usize>),
    /// The bytes that say what. Empty for a bare "forget that".
    Forget(Range<usize>),
}

const POLITE: &str = r"(?:(?:please|pls|hey|oh|ok|okay|also|and|actually|btw|just|(?:can|could|will|would) you|i (?:want|need) you to)[ ,]+)*";
const END: &str = r"(?:,? please)?[\s.!?。！~]*$";

/// Each has the statement as its one group.
static REMEMBER: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compile(&[
        &format!(
            r"^{POLITE}(?:remember|don['’]?t forget|do not forget|keep in mind)(?: that|(?: this)?[:,])?\s+(.+?){END}"
        ),
        &format!(r"^(.+?)[,.;]\s*{POLITE}remember (?:that|this){END}"),
        &format!(r"^(?:꼭 )?기억해\s?(?:줘|둬|주세요)?[:,.]\s*(.+?){END}"),
        &format!(r"^(.+?)[,.]?\s*(?:꼭 |좀 )?(?:기억해\s?(?:줘요?|둬|두세요|주세요|줄래)|잊지\s?마(?:세요)?){END}"),
        &format!(r"^(?:请|請)?你?(?:帮我|幫我)?(?:记住|記住|记一下|記一下|别忘了|別忘了)[，,：:\s]*(.+?){END}"),
        &format!(r"^(.+?)[，,。]\s*(?:请|請)?你?(?:帮我|幫我)?(?:记住|記住)(?:这个|这一点|哦)?{END}"),
    ])
});

static FORGET: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compile(&[
        &format!(
            r"^{POLITE}(?:forget|stop mentioning|(?:don['’]?t|do not) (?:mention|remember)) (?:that|about|what i (?:just )?said(?: about)?)\b\s*(.*?)(?: again| any ?more)?{END}"
        ),
        &format!(
            r"^{POLITE}(?:forget|stop mentioning|(?:don['’]?t|do not) mention) ((?:my|i|where i)\b.+?)(?: again| any ?more)?{END}"
        ),
        &format!(
            r"^(?:그거|그건|방금 (?:말한 )?[거건])?(.*?)[,.]?\s*(?:좀 )?(?:잊어\s?(?:줘요?|버려|주세요)|기억하지\s?마(?:세요)?){END}"
        ),
        &format!(r"^(?:请|請)?你?(?:忘记|忘記|忘掉|别再提|不要再提)[，,：:\s]*([^了].*?)吧?{END}"),
        &format!(r"^(?:请|請)?把(.+?)(?:忘了|忘掉|忘记)吧?{END}"),
    ])
});

fn compile(patterns: &[&str]) -> Vec<Regex> {
    patterns.iter().filter_map(|pattern| Regex::new(&format!("(?is){pattern}")).ok()).collect()
}

/// The patterns take milliseconds to compile, so a message without any of their words never meets them.
fn holds_any(message: &str, words: &str) -> bool {
    let lower = message.to_lowercase();
    words.split('|').any(|word| lower.contains(word))
}

pub(crate) fn asks_to_forget(message: &str) -> bool {
    holds_any(message, "forget|t remember|t mention|stop mention|잊|기억하지|忘|再提")
        && matches!(command(message), Some(Command::Forget(_)))
}

/// The command that a user's message gives, if it is one.
pub(crate) fn command(message: &str) -> Option<Command> {
    if !holds_any(message, "remember|forget|in mind|mention|기억|잊|记|記|忘|再提") {
        return None;
    }
    // "Remember that I'm vegan. What should I cook?" holds one among other sentences.
    let is_typed = message.len() <= LONGEST_MIXED_MESSAGE && !message.trim().contains(['\n', '"', '“', ':', '：']);
    let parts = sentences(message).filter(|_| is_typed);
    std::iter::once(0..message.len()).chain(parts).find_map(|bytes| command_in(message, bytes))
}

/// The command that these bytes of a message give, taken as a whole.
fn command_in(message: &str, bytes: Range<usize>) -> Option<Command> {
    let (part, lower) = (&message[bytes.clone()], message[bytes.clone()].to_lowercase());
    let (indent, text) = (bytes.end - part.trim_start().len(), part.trim());
    let find = |patterns: &[Regex]| {
        let found = patterns.iter().find_map(|pattern| pattern.captures(text)?.get(1))?;
        Some(indent + found.start()..indent + found.end())
    };
    if let Some(bytes) = find(&FORGET) {
        return Some(Command::Forget(bytes));
    }
    // "Remember when we met?" asks, and "remember to add tests" is for the task at hand.
    let is_no_statement = |bytes: &Range<usize>| {
        let first = message[bytes.clone()].split(' ').next().unwrap_or_default().to_lowercase();
        let lasts = ["always", "never"].iter().any(|word| lower.contains(word));
        matches!(first.as_str(), "when" | "what" | "how" | "where" | "who" | "me" | "that" | "this")
            || (first == "to" && !lasts)
    };
    let is_request =
        ["can you", "could you", "will you", "would you", "줄래"].iter().any(|polite| lower.contains(polite));
    let asks = text.ends_with(['?', '？']) && !is_request;
    find(&REMEMBER).filter(|bytes| !asks && !is_no_statement(bytes)).map(Command::Remember)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_give_their_statement() {
        assert_eq!((REMEMBER.len(), FORGET.len()), (6, 5));
        let read = |text: &'static str| match command(text) {
            Some(Command::Remember(bytes)) => format!("+{}", &text[bytes]),
            Some(Command::Forget(bytes)) => format!("-{}", &text[bytes]),
            None => String::new(),
        };
        for (text, expected) in [
            ("Please remember that I park on level 3.", "+I park on level 3"),
            ("Don't forget that my son is allergic to nuts", "+my son is allergic to nuts"),
            ("내 생일은 3월 2일이야. 기억해 줘", "+내 생일은 3월 2일이야"),
            ("请记住我不吃香菜。", "+我不吃香菜"),
            ("Hi! Remember that I'm vegan. What should I cook?", "+I'm vegan"),
            ("Translate: Go on. Remember that I love you.", ""),
            ("forget that I live in Leeds", "-I live in Leeds"),
            ("Actually, forget that.", "-"),
            ("내가 부산 산다는 거 잊어줘", "-내가 부산 산다는 거"),
            ("忘记我住在杭州", "-我住在杭州"),
            ("Remember when we talked about Rome?", ""),
            ("Do you remember my name?", ""),
            ("I always forget that the shop closes at six", ""),
            ("忘记了密码怎么办", ""),
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
    }
}
