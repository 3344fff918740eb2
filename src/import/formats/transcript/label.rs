//! The line that opens a turn: `User:`, `**Assistant** (09:30):`, `## You said:` and the like.

use std::sync::LazyLock;

use regex::Regex;

use crate::types::Role;

const USERS: &str = "user|you|human|사용자|유저|나|나의 말|用户|用戶|使用者|我|你|您|ユーザー|あなた|usuario|usuário|utilisateur|\
    vous|benutzer|nutzer|utente|пользователь|вы";
const ASSISTANTS: &str = "assistant|ai|ai assistant|chatgpt|gpt|claude|gemini|bard|copilot|github copilot|grok|deepseek|\
    perplexity|codex|cursor|bot|chatbot|어시스턴트|도우미|비서|챗봇|챗gpt|助手|助理|ai助手|アシスタント|asistente|assistente|\
    assistent|ассистент";
/// These also start ordinary lines, so they count only where a transcript has no plainer name.
const VAGUE_USERS: &str = "me|q|question|prompt|질문|问|問|问题|質問";
const VAGUE_ASSISTANTS: &str = "a|answer|response|model|agent|답변|답|答|回答";
const HIDDEN: &str = "system|developer|시스템|系统|系統|システム";
const SAID: &[&str] = &[" said", " asked", " wrote", " replied", " responded", "의 말", "说", "說", " a dit", " dijo"];

pub(super) struct Label<'a> {
    /// `None` for a system prompt.
    pub role: Option<Role>,
    pub is_vague: bool,
    /// Whether it is a heading, and whether it is bold.
    pub style: (bool, bool),
    /// What stands in brackets or after a dash, which may be a time.
    pub aside: Option<&'a str>,
    pub rest: &'a str,
}

pub(super) fn parse(line: &str) -> Option<Label<'_>> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x) ^\x20{0,3} (?<heading>\#{1,6}\s*)?
            (?: [\[(] (?<before>[0-9][^\])]{3,40}|[A-Za-z]{3}[^\])]{3,30}[0-9][^\])]{0,9}) [\])] \s*
              | (?<bare>[0-9]{1,4}[-/.:][0-9][-/.:0-9TZ+,\x20]{1,30}(?:[AaPp][Mm])?) [\s-]+ )?
            (?<bold>\*\*|__)? (?:[\p{So}\p{Sk}\x{FE0F}\x{200D}--\x60]+\s*)? (?<open>[\[【])?
            (?<name>\p{L}[\p{L}\x20]{0,24}?) (?:[-\x20]?[0-9][0-9.]*o?)? [\]】]? (?:\*\*|__)? \s*
            (?: [\[(（] (?<after>[^\])）]{1,48}) [\])）] | [-–—·]\s(?<dashed>[0-9][-/.:0-9TZ+APM\x20]*[0-9ZM]) )?
            (?:\*\*|__)? \s* (?: (?<colon>[:：]) | $ )";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let found = LABEL.captures(line)?;
    let has = |group: &str| found.name(group).is_some();
    if !["colon", "heading", "bold", "open"].into_iter().any(has) {
        return None;
    }
    let name = found["name"].trim().to_lowercase();
    let speaker = SAID.iter().find_map(|verb| name.strip_suffix(verb)).unwrap_or(&name).trim();
    let (user, assistant) = (Some(Role::User), Some(Role::Assistant));
    let tables = [
        (USERS, user, false),
        (ASSISTANTS, assistant, false),
        (VAGUE_USERS, user, true),
        (VAGUE_ASSISTANTS, assistant, true),
        (HIDDEN, None, false),
    ];
    let (_, role, is_vague) = tables.into_iter().find(|table| table.0.split('|').any(|known| known == speaker))?;
    let mut rest = &line[found.get_match().end()..];
    if let Some(bold) = found.name("bold").filter(|bold| found[0].matches(bold.as_str()).count() == 1) {
        rest = rest.strip_prefix(bold.as_str()).unwrap_or(rest);
    }
    let aside = ["before", "bare", "after", "dashed"].into_iter().find_map(|group| found.name(group));
    let (style, aside) = ((has("heading"), has("bold")), aside.map(|aside| aside.as_str()));
    Some(Label { role, is_vague, style, aside, rest: rest.trim_start() })
}
