//! Finds the turns that edited a file, whose text need not name it.

use rustc_hash::FxHashSet;

use super::allowed::Allowed;
use super::{By, Hit, Mode, Query, Results, Search};
use crate::error::Result;
use crate::text::cues::{Words, names_no_subject};
use crate::text::is_cjk;

/// Words that ask where a file was edited, and name no subject of their own.
const EDITING: &str = "touch touched touches touching edit edited edits editing change changed changes changing modify \
    modified modifies update updated create created wrote written file files agent latest recent recently made";
const EDITING_IN_CJK: &str = "수정 변경 편집 건드 고친 고쳤 바꾼 바꿨 만진 만졌 작업 파일 채팅 세션 어느 어디 언제 마지막 \
    修改 改动 编辑 更改 改 动 碰 文件 会话 对话 哪个 哪次 哪些 哪里 时候 最后 上次 里 中 次 个";
const PARTICLES: [&str; 8] = ["을", "를", "은", "는", "이", "가", "에서", "에"];

/// The one word of a query that may be a file, if the rest only asks where that was edited.
fn file_asked_for(query: &str) -> Option<&str> {
    let is_in_path = |c: char| (c.is_alphanumeric() && !is_cjk(c)) || "._-/\\+@".contains(c);
    let mut words = query.split(|c| !is_in_path(c)).map(|word| word.trim_end_matches('.'));
    let file = words.find(|word| word.contains(['.', '/', '\\']) || word.ends_with("file") && word.len() > 4)?;
    let rest = Words::new(&query.replacen(file, " ", 1));
    // These ask about what is in the file, though they are no subject.
    if rest.has("_why_|_how_|_does_|_왜_|어떻게|为什么|怎么") {
        return None;
    }
    let subject =
        rest.iter().filter(|word| !EDITING.split(' ').any(|known| known == *word) && !PARTICLES.contains(word));
    let subject = subject.map(|word| match word.starts_with(crate::text::is_hangul) {
        true if EDITING_IN_CJK.split(' ').any(|stem| word.starts_with(stem)) => String::new(),
        _ => EDITING_IN_CJK.split(' ').fold(word.to_owned(), |word, known| word.replace(known, "")),
    });
    names_no_subject(&subject.collect::<Vec<_>>().join(" ")).then_some(file)
}

impl Search<'_> {
    /// Puts first the turns that edited the file which the query asks for. Without a query, the filter's file counts.
    pub(super) fn lead_with_edits(&self, query: &Query, mut results: Results) -> Result<Results> {
        let file = match query.text.trim() {
            "" => query.filter.chats.file.as_deref(),
            text => file_asked_for(text).filter(|_| query.mode == Mode::Hybrid && !text.contains('"')),
        };
        let edits = file.map(|file| self.ledger.edits_of(self.from, file)).transpose()?.unwrap_or_default();
        if edits.is_empty() {
            return Ok(results);
        }
        let (allowed, catalog) =
            (Allowed::new(self.ledger, self.from, &self.snapshot.keywords, &query.filter, &[])?, self.catalog());
        let mut turns = Vec::new();
        let mut chats = FxHashSet::default();
        for (chat, message) in edits {
            let chunk = self.ledger.first_chunk(message)?.and_then(|id| catalog.chunk_of_id(id));
            if let Some(turn) = chunk.map(|chunk| catalog.chunk(chunk).turn).filter(|&turn| allowed.admits(turn)) {
                turns.push((!chats.insert(chat), !allowed.is_own(turn), message));
            }
        }
        // Every chat comes once before any comes again.
        turns.retain(|&(is_again, ..)| !is_again || query.by == By::Message);
        turns.sort_by_key(|&(is_again, is_elsewhere, _)| (is_again, is_elsewhere));
        let (score, mut hits) = (results.hits.first().map_or(0.0, |best| best.score), Vec::new());
        for (.., message) in turns.into_iter().take(query.limit) {
            let hit = self.ledger.message(self.from, message)?.and_then(Hit::opening);
            hits.extend(hit.map(|hit| Hit { score, coverage: 1.0, ..hit }));
        }
        let is_same = |a: &Hit, b: &Hit| match query.by {
            By::Chat => (&a.message.chat_id, &a.message.source) == (&b.message.chat_id, &b.message.source),
            By::Message => a.cite.key == b.cite.key,
        };
        results.hits.retain(|hit| !hits.iter().any(|edit| is_same(edit, hit)));
        results.weak &= hits.is_empty();
        results.is_barren &= hits.is_empty();
        results.hits.splice(..0, hits);
        results.hits.truncate(query.limit);
        Ok(results)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_query_asks_for_a_file_if_it_names_nothing_else() {
        for query in [
            "auth.rs",
            "Which chat touched auth.rs?",
            "when did we last edit `auth.rs`.",
            "auth.rs를 수정한 대화가 뭐였지?",
            "어느 채팅에서 auth.rs 건드렸어?",
            "哪个对话改过auth.rs？",
        ] {
            assert_eq!(super::file_asked_for(query), Some("auth.rs"), "{query}");
        }
        for query in ["why does auth.rs time out?", "auth.rs 타임아웃 원인", "which chat touched the login page?"]
        {
            assert_eq!(super::file_asked_for(query), None, "{query}");
        }
    }
}
