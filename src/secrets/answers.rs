//! A secret that is sent with no word of what it is, because the message before it asked for one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::names::looks_generated;
use super::prose::{is_ordinary, several_words};
use super::value::{Value, is_technical, listed};
use super::{Secret, starred};

const MOST_WORDS: usize = 16;
const MOST_BYTES: usize = 4096;
/// A request that is further from the end of its message has been overtaken by other matters.
const CLOSING_BYTES: usize = 240;

/// What people say around a password.
const FILLER: &str = "it it's it’s its is that's that’s sure ok okay yes yeah yep oh here here's here’s you go try use just \
    should be i think thanks thank please sorry the one still text 네 응 好 好的";
/// What people say in place of one.
const REPLIES: &str = "nope nah never skip cancel stop quit exit help hello wait hold done next later dunno unsure idk forgot \
    forget remember know don't dont can't cant let me check look find moment second minute sec hmm hmmm huh cheers maybe \
    nevermind whatever retry resume explain more translate english korean chinese rather share tell need want have do does \
    did we us reset lost right alright gotcha nice";

/// A short message that would give a secret away, if one had been asked for.
pub(crate) struct Answer {
    pub secrets: Vec<Secret>,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// One word, of letters with digits or symbols.
    Marked,
    /// Such a word among others.
    InSentence,
    /// Digits or plain words, which answer many another question.
    Plain,
}

impl Answer {
    /// Most messages are none, so the messages before them need not be read.
    pub fn of(text: &str) -> Option<Self> {
        let is_long =
            || text.split_whitespace().nth(MOST_WORDS).is_some() || text.matches(is_cjk).nth(MOST_WORDS).is_some();
        if text.len() > MOST_BYTES || is_long() {
            return None;
        }
        let mut words = words(text);
        let is_filler = |word: &Range<usize>| listed(FILLER, text[word.clone()].trim_end_matches('!'));
        let lead = words.iter().take_while(|word| is_filler(word)).count();
        words.drain(..lead);
        words.truncate(words.len() - words.iter().rev().take_while(|word| is_filler(word)).count());
        let marked: Vec<_> =
            words.iter().filter(|&word| is_marked(&text[word.clone()], words.len() == 1)).cloned().collect();
        let all = words.first()?.start..words.last()?.end;
        let (places, shape) = if !marked.is_empty() {
            (marked, if words.len() == 1 { Shape::Marked } else { Shape::InSentence })
        } else if is_plain(&text[all.clone()]) && !text.contains(['?', '？']) {
            (vec![all], Shape::Plain)
        } else {
            return None;
        };
        Some(Self { secrets: places.into_iter().map(|bytes| Secret { bytes, kind: "password" }).collect(), shape })
    }

    /// Whether `earlier` asks for a secret of this shape. `is_adjacent` says that nothing was said in between.
    pub fn answers(&self, earlier: &str, is_adjacent: bool) -> bool {
        let earlier = earlier.trim_end();
        NOUN.find_iter(earlier).any(|noun| {
            let ends = ['.', '?', '!', '\n', '。', '？', '！'];
            let before =
                &earlier[earlier.floor_char_boundary(noun.start().saturating_sub(CLOSING_BYTES))..noun.start()];
            let before = before.rsplit(". ").next().and_then(|rest| rest.rsplit(&ends[1..]).next()).unwrap_or("");
            let rest = &earlier[noun.start()..earlier.floor_char_boundary(noun.start() + CLOSING_BYTES)];
            let sentence = format!("{before}{}", rest.split_inclusive(ends).next().unwrap_or(""));
            let is_closing = earlier.len() - noun.start() <= CLOSING_BYTES;
            let is_request = REQUEST.is_match(&sentence) && !WARNING.is_match(&sentence);
            match self.shape {
                Shape::Marked => {
                    is_request || is_closing && (sentence.ends_with(['?', '？']) || earlier.len() <= CLOSING_BYTES)
                }
                Shape::InSentence => is_request && is_closing,
                // The steps of a guide tell the reader to enter a password somewhere else.
                Shape::Plain => is_request && is_closing && is_adjacent && !STEP.is_match(earlier),
            }
        })
    }

    pub fn masked(&self, text: &str) -> String {
        starred(text, &self.secrets)
    }
}

fn compile(pattern: &str) -> Regex {
    Regex::new(&pattern.replace(r"\b", r"(?-u:\b)")).expect("every pattern is tested")
}

/// A secret's name, where it does not qualify another noun, as it does in "password manager".
static NOUN: LazyLock<Regex> = LazyLock::new(|| {
    compile(concat!(
        r"(?i)(?:pass ?(?:word|phrase|code)|\b(?:passwd|pwd?|pin(?: code| number)?|cv[vc]|token|secret|credentials|(?:api|access|secret|private|license|encryption|wi-?fi|recovery)[ _]key|(?:door|gate|alarm|access|security|unlock) code))",
        r"(?:[^a-z0-9 _-]|$| [^a-z]| (?:for|to|of|on|so|and|or|you|that|is|was|do|did|does|should|would|will|please|here|again|now|below|in|from|with|when|if|i|we|as|too|first|next)\b)",
        "|비밀 ?번호|비번|암호[가는를 ?]|패스워드|핀 ?번호|密[码碼]|口令|密钥"
    ))
});
static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    compile(concat!(
        r"(?i)\b(?:what(?:['’]?s| is| was| are| should)?|which|(?:re-?)?enter|type|send|give|provide|share|paste|tell me|need|have the|have your|know|confirm|supply|choose|here(?:['’]s| is| comes))(?: [a-z0-9'’`*_-]+){0,5} [`*a-z_]*(?:pass|pw|pin|cv[vc]|token|secret|cred|key|code)",
        r"|^\W*(?:[a-z-]+,? ){0,2}(?:pass ?(?:word|phrase|code)|pin|pw)(?: for [!-~]+|,? please)?\W*[:?]\W*$|^\W*password,? please",
        "|뭐|뭔가요|무엇|어떻게 되|알려|입력해|입력하세요|보내|말씀해|말해|[는은]요?\\?|是什么|是什麼|是多少|是啥|告诉我|告訴我|请输入|請輸入|提供|发给我|发我|[码碼]呢"
    ))
});
static WARNING: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?i)\b(?:never|not|n['’]t|don['’]t|where|how|why|what (?:kind|type|sort))\b|마세요|방법|如何|怎么|不要|请勿|切勿",
    )
});
static STEP: LazyLock<Regex> = LazyLock::new(|| compile(r"(?m)^\s*[2-9][.)] "));

fn is_cjk(c: char) -> bool {
    c >= '\u{2e80}'
}

/// The places of the words, without the quotes, stops and Korean or Chinese grammar around them.
fn words(text: &str) -> Vec<Range<usize>> {
    let has_latin = text.contains(|c: char| c.is_ascii_alphanumeric());
    let pieces = text.split(|c: char| c.is_whitespace() || has_latin && is_cjk(c));
    let trimmed =
        pieces.filter(|piece| !piece.starts_with("```") || piece.len() > 6 && piece.ends_with("```")).map(|piece| {
            let piece =
                piece.trim_end_matches(['.', ',', ':', '。']).trim_matches(['"', '\'', '`', '“', '”', '‘', '’']);
            piece.strip_prefix("**").and_then(|bold| bold.strip_suffix("**")).unwrap_or(piece)
        });
    let place = |word: &str| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    };
    trimmed.filter(|word| word.contains(char::is_alphanumeric)).map(place).collect()
}

fn is_marked(word: &str, is_alone: bool) -> bool {
    let value = Value { bytes: 0..word.len(), text: word, quoted: false, rest: "" };
    let has_extension = word
        .rsplit_once('.')
        .is_some_and(|(_, end)| (2..=4).contains(&end.len()) && end.bytes().all(|byte| byte.is_ascii_lowercase()));
    let is_place = has_extension || word.contains("://") || word.starts_with(['/', '~', '.']) || word.starts_with("--");
    let is_variable = word.starts_with("${")
        || word.trim_start_matches('$').bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_odd = is_alone && word.contains(|c: char| c.is_ascii_digit() || "@#$%^&*".contains(c));
    word.len() >= if is_alone { 5 } else { 6 }
        && word.contains(char::is_alphabetic)
        && !word.contains("***")
        && (value.is_jumble() && !has_extension
            || !is_place
                && !is_variable
                && !is_technical(word)
                && (is_odd || value.is_marked() || looks_generated(word)))
}

fn is_plain(text: &str) -> bool {
    let is_reply = |word: &str| listed(REPLIES, word.trim_end_matches('!')) || listed(FILLER, word);
    if text.bytes().all(|byte| byte.is_ascii_digit() || b" -".contains(&byte)) {
        text.len() >= 3
    } else if text.contains(' ') {
        several_words(text) == Some(text.len()) && text.is_ascii() && !text.split(' ').any(is_reply)
    } else {
        let is_word = text.trim_end_matches('!').chars().all(|c| c.is_alphabetic() && !is_cjk(c) || "-_".contains(c));
        is_word && text.len() >= 4 && !(is_reply(text) || is_ordinary(text) || is_technical(text))
    }
}
