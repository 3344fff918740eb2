//! The kind of source that a query speaks of: "the email about the boiler", "내일 일정".

use std::sync::LazyLock;

use regex::Regex;

use crate::types::SourceKind;

/// English words, Korean stems and Chinese words.
const NAMES: [(SourceKind, [&str; 3]); 4] = [
    (
        SourceKind::Chat,
        [
            "chats?|chatted|conversations?|we (?:talk|discuss|spoke)[a-z]*",
            "대화|채팅|얘기|이야기",
            "聊|对话|對話|讨论|討論",
        ],
    ),
    (
        SourceKind::Document,
        ["documents?|docs?|pdfs?|files?|notes?|manuals?", "문서|파일|노트", "文档|文檔|文件|笔记|筆記"],
    ),
    (SourceKind::Mail, ["e?mail(?:s|ed)?|e-mail(?:s|ed)?|inbox", "메일", "(?:电子|電子)?[邮郵][件箱]"]),
    (
        SourceKind::Event,
        [
            "calendar|agenda|events?|appointments?|meetings?|scheduled?|i (?:free|busy)",
            "일정|약속|회의|캘린더|스케줄",
            "日程|日历|日曆|会议|會議|安排|行程",
        ],
    ),
];
/// These say nothing more once the kind is known.
const FILLER: [&str; 3] =
    ["received?|arrived?|sent|changed|edited|upcoming|planned|new", "받은|받았|보낸|잡혀|잡힌", "收到|哪些"];

pub(super) struct NamedKind {
    pub kind: SourceKind,
    /// The query without the words for it.
    pub rest: String,
}

/// Of several kinds, the first that is named.
pub(super) fn named_in(query: &str) -> Option<NamedKind> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let group = |[english, korean, chinese]: [&str; 3]| {
            format!(r"((?i-u:\b(?:{english})\b)|[가-힣]*(?:{korean})[가-힣]*|{chinese})")
        };
        let groups: Vec<String> = NAMES.iter().map(|(_, names)| *names).chain([FILLER]).map(group).collect();
        Regex::new(&groups.join("|")).expect("the pattern is valid")
    });
    let kind_of = |found: regex::Captures<'_>| NAMES.iter().zip(1..).find(|(_, group)| found.get(*group).is_some());
    let (&(kind, _), _) = PATTERN.captures_iter(query).find_map(kind_of)?;
    Some(NamedKind { kind, rest: PATTERN.replace_all(query, " ").into_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_named_in_any_of_the_languages() {
        for (query, kind, rest) in [
            ("Emails received last week", SourceKind::Mail, "last week"),
            ("my calendar on March 5", SourceKind::Event, "my on March 5"),
            ("내일 일정이 뭐야", SourceKind::Event, "내일 뭐야"),
            ("上周的邮件", SourceKind::Mail, "上周的"),
            ("our chat about the PDF", SourceKind::Chat, "our about the"),
        ] {
            let named = named_in(query).unwrap();
            assert_eq!((named.kind, &*named.rest.split_whitespace().collect::<Vec<_>>().join(" ")), (kind, rest));
        }
        assert!(named_in("a new profile for the mailman").is_none());
    }
}
