//! What a subject says, apart from the "Re:" and "Fwd:" before it.

use std::sync::LazyLock;

use regex::Regex;

const REPLY: &str = "re|aw|sv|antw|res|odp|ynt|답장|회신|回复|回覆|答复|答覆|返信";
const FORWARD: &str = "fwd?|wg|tr|rv|enc|전달|전송|转发|轉寄|轉發|転送";

static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"(?i)^(?:\[[^\]]*\]\s*)?(?:({REPLY})|{FORWARD})\s*(?:\[\d+\]|\(\d+\))?\s*[:：]\s*");
    Regex::new(&pattern).expect("the pattern is valid")
});

pub(super) fn is_reply(subject: &str) -> bool {
    PREFIX.captures(subject).is_some_and(|prefix| prefix.get(1).is_some())
}

pub(super) fn is_forward(subject: &str) -> bool {
    PREFIX.is_match(subject) && !is_reply(subject)
}

pub(super) fn title(mut subject: &str) -> &str {
    while let Some(prefix) = PREFIX.find(subject) {
        subject = &subject[prefix.end()..];
    }
    subject
}

/// Equal for the subjects of one conversation, whatever tag a mailing list has added.
pub(super) fn topic(subject: &str) -> String {
    let title = title(subject);
    let tagged = title.strip_prefix('[').and_then(|rest| rest.split_once(']')).map(|(_, rest)| rest);
    let words = tagged.filter(|rest| !rest.is_empty()).unwrap_or(title);
    words.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
