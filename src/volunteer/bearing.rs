//! Whether a past text clearly bears on a prompt. The evidence is absolute, and none of it is the ranker's score.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::embed::MULTILINGUAL_MODEL;
use crate::error::Result;
use crate::index::Keywords;
use crate::text::cues::Words;
use crate::text::{is_han, terms};

/// A prompt's opening says what it is about, and a longer one takes longer to embed.
const PROMPT_BYTES: usize = 800;
/// A few chats say little of how common a word is, so a store counts as having at least so many turns.
const FEWEST_TURNS: usize = 1000;
/// The multilingual default gives about this cosine to two remarks that have only their trade in common.
const MULTILINGUAL_FLOOR: f32 = 0.3;

/// The words of every day's chores, whatever the work is about. Two chats that share only these share nothing.
const WORKADAY: &str = "actually add address ahead already anything apply back branch build bump change changelog check \
    clean code comment commit conflict continue correct create current doc documentation done draft ensure error \
    everything fail file fine first fix full get git give go good great help implement instead issue keep know last \
    latest let like lint local look main make master maybe md merge miss need new next nice now ok okay one open option \
    origin perform plan please pls pr problem proceed pull push read readme really rebase remove request resolve review \
    right run see seem sense show solve something start stash still sure task tell test thank thing think time try two \
    understood update use valid verify version want way work write yeah yes \
    커밋 푸시 머지 브랜치 테스트 실행 수정 확인 진행 계속 코드 파일 추가 해줘 해주 다시 이제 그리고 문서 에러 오류 문제 해결 어떻게 \
    提交 推送 合并 分支 测试 运行 修改 修复 检查 继续 代码 文件 添加 一下 帮我 可以 现在 然后 文档 错误 报错 问题 解决 好的";
const LOOKS_BACK: &str = "_how_did_|_what_did_|_why_did_|_where_did_|_last_time|_we_did_|_we_fixed|_we_solved|_we_decided|_we_discussed|_we_agreed\
    |_remind_me|_the_other_day|지난번|저번|예전에|했었|했더라|했지|上次|上回|之前|以前";

/// The least of each sign, and of the three together.
struct Bar {
    cosine: f32,
    shared: f32,
    strength: f32,
}

// Set by reading what they let through on real prompts.
const USUAL: Bar = Bar { cosine: 0.5, shared: 1.3, strength: 0.85 };
const FROM_ELSEWHERE: Bar = Bar { cosine: 0.55, shared: 2.5, strength: 1.1 };
/// "How did we fix that TLS error?" asks for the past, and names it in one word.
const ASKED_FOR: Bar = Bar { cosine: 0.3, shared: 0.6, strength: 0.75 };

/// What a prompt is about.
pub(super) struct Subject {
    /// Each telling word, with its rarity in the store, from 0 to 1.
    words: Vec<(String, f32)>,
    looks_back: bool,
}

/// What the user typed, without the elements that a client puts before it. A notice from a subagent leaves nothing.
pub(super) fn typed(prompt: &str) -> &str {
    fn after_element(text: &str) -> Option<&str> {
        let name = text.strip_prefix('<')?.split(['>', ' ', '\n']).next().filter(|name| name.contains(['-', '_']))?;
        Some(text.split_once(&format!("</{name}>"))?.1.trim_start())
    }
    let typed = std::iter::successors(Some(prompt.trim()), |rest| after_element(rest)).last().unwrap_or_default();
    &typed[..typed.floor_char_boundary(PROMPT_BYTES)]
}

/// Without the workaday ones, and without the "1" or "b" that picks from a list.
pub(super) fn telling_words(text: &str) -> BTreeSet<String> {
    static COMMON: LazyLock<BTreeSet<String>> = LazyLock::new(|| terms(WORKADAY));
    let mut words = terms(text);
    words.retain(|word| !COMMON.contains(word) && (word.len() > 2 || (word.len() == 2 && word.parse::<u8>().is_err())));
    words
}

/// "Commit and push" or "yes, do that" does not, and is not even searched for.
pub(super) fn has_subject(prompt: &str) -> bool {
    telling_words(prompt).len() > usize::from(!Words::new(prompt).has(LOOKS_BACK))
}

/// A model's [relatedness](crate::embed::Models::relatedness), on the scale of the English default's cosine.
pub(super) fn rescaled(relatedness: f32, model: &str) -> f32 {
    let floor = if model == MULTILINGUAL_MODEL { MULTILINGUAL_FLOOR } else { 0.0 };
    (relatedness - floor) / (1.0 - floor)
}

impl Subject {
    pub fn of(prompt: &str, keywords: &Keywords) -> Result<Self> {
        let turns = keywords.catalog.turn_limit().max(FEWEST_TURNS) as f32;
        let weigh = |word: String| {
            let holders = keywords.frequency(&word)?;
            // Chinese is cut into overlapping pairs, and one that occurs nowhere mostly straddles two words.
            let part = match (word.starts_with(is_han), holders) {
                (false, _) => 1.0,
                (true, 0) => 0.2,
                (true, _) => 0.6,
            };
            Ok((word, part * (1.0 - (holders.max(1) as f32).ln() / turns.ln()).max(0.0)))
        };
        let words = telling_words(prompt).into_iter().map(weigh).collect::<Result<_>>()?;
        Ok(Self { words, looks_back: Words::new(prompt).has(LOOKS_BACK) })
    }

    /// It takes both meaning and rare words: alone, the one finds the same chore, and the other the same name.
    pub fn is_met_by(&self, text: &str, cosine: Option<f32>, is_from_elsewhere: bool) -> bool {
        let held = terms(text);
        let shared: f32 = self.words.iter().filter(|(word, _)| held.contains(word)).map(|(_, rarity)| rarity).sum();
        let share = shared / self.words.iter().map(|(_, rarity)| rarity).sum::<f32>().max(f32::EPSILON);
        // Without a vector, it takes at least half of the words.
        let cosine = cosine.unwrap_or(0.25 + share / 2.0);
        let bar = match () {
            () if self.looks_back => ASKED_FOR,
            () if is_from_elsewhere => FROM_ELSEWHERE,
            () => USUAL,
        };
        cosine >= bar.cosine && shared >= bar.shared && cosine + share / 2.0 + shared.min(6.0) / 20.0 >= bar.strength
    }

    /// Whether a memory has a word that the prompt lacks. One that was learned from the same prompt has none.
    pub fn lacks_some_of(&self, text: &str) -> bool {
        self.new_among(&telling_words(text)) > 0
    }

    fn new_among(&self, words: &BTreeSet<String>) -> usize {
        words.iter().filter(|word| self.words.iter().all(|(own, _)| own != *word)).count()
    }

    /// Whether the user's earlier words say more than the prompt does, and are not the same request over again.
    pub fn learns_from(&self, text: &str) -> bool {
        let words = telling_words(text);
        let new = self.new_among(&words);
        if self.looks_back { new > 0 } else { new >= 3 && new * 2 >= words.len() }
    }
}
