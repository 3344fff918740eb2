//! Tells a program's prompt from a person's, in a session that was started through an agent's SDK.
//!
//! Plugins run such sessions in the background, but people also type into front ends that use the SDK, and the log
//! looks the same. What differs is the opening prompt: a program fills in a template.

use std::sync::LazyLock;

use regex::RegexSet;

const SIGNS: [&str; 4] = [
    // It casts the model in a role.
    r"(?i)\A\W*(?:you(?: are|'re) (?:an?|the|\w+ing|[\w-]+, an?) |your (?:only )?(?:task|job|role) is|act as |hello,? [\w -]{1,20} agent\b|你是一|你的任务是|당신은 )",
    // It hands over data in a tag of its own making.
    r"(?mi)^\s*<(?:[a-z]+(?:_[a-z]+)+|transcript|conversation|session|messages|observation|diff)(?: [^<>\n]*)?>",
    // It dictates the form of the reply, which a parser will read.
    r"(?i)\b(?:respond|reply|answer|output|return)\b[^.\n]{0,60}\b(?:nothing else|(?:valid|strict|raw) json|json only|only (?:with |in )?(?:an? |the )?(?:json|xml|title|summary))|\b(?:do not|don't|never) (?:use|call) (?:any )?tools\b|只(?:输出|返回)|만 출력",
    // It is about another chat.
    r"(?i)\b(?:another|primary|observed|following) (?:\w+ ){0,2}(?:session|conversation|transcript)\b|\b(?:summari[sz]e|title for|extract [^.\n]{0,40}from) (?:this|the) (?:\w+ ){0,2}(?:session|conversation|transcript)\b|以下对话|다음 대화",
];

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(in crate::import) enum Author {
    #[default]
    Person,
    /// The prompt is kept and can be found, but as a subagent's, so that nothing is learned from it.
    Doubtful,
    /// The session is left out.
    Program,
}

pub(in crate::import) fn of_opening(prompt: &str) -> Author {
    static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| RegexSet::new(SIGNS).expect("the patterns are valid"));
    match PATTERNS.matches(prompt).iter().count() {
        0 => Author::Person,
        1 => Author::Doubtful,
        _ => Author::Program,
    }
}
