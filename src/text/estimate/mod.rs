//! Counts tokens without knowing the reader's tokenizer, and so on the high side.
//!
//! The chunker has a meter of its own. That one counts an encoder's word pieces, and since chunks are stored and
//! cited, it must not change when this one learns of another tokenizer.

mod syllables;

use crate::text::words::is_stop_word;
use crate::text::{is_han, is_hangul};

/// Line by line, so that a pack counts as the sum of its parts.
pub(crate) fn estimate(text: &str) -> usize {
    text.split_inclusive('\n').map(of_line).sum()
}

fn of_line(text: &str) -> usize {
    let (mut tenths, mut rest, is_english) = (0, text, may_be_english(text));
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        tenths += match first {
            _ if first.is_ascii_alphanumeric() => {
                length = rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len());
                of_word(&rest[..length], is_english)
            }
            // One space joins the word after it.
            ' ' if rest[1..].starts_with(|c: char| c.is_ascii_alphabetic() || c.is_ascii_punctuation()) => 0,
            ' ' => 5,
            _ if first.is_ascii() => 10,
            _ if is_hangul(first) || is_han(first) => 10 * syllables::tokens(first),
            '\u{370}'..='\u{3FF}' => 12,
            '\u{80}'..='\u{52F}' | '\u{2010}'..='\u{2026}' | '\u{3000}'..='\u{3011}' | '\u{FF00}'..='\u{FF20}' => 10,
            _ => 8 * length + 2,
        };
        rest = &rest[length..];
    }
    tenths.div_ceil(10)
}

/// Vocabularies favour English, and cut the words of other languages finer.
fn may_be_english(text: &str) -> bool {
    let is_word = |word: &&str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    let words = || text.split(|c: char| !c.is_alphanumeric()).filter(is_word);
    !text.contains(|c| ('\u{C0}'..='\u{24F}').contains(&c))
        && (words().nth(2).is_none() || words().any(|word| is_stop_word(&word.to_ascii_lowercase())))
}

/// In tenths of a token.
fn of_word(word: &str, is_english: bool) -> usize {
    let is_plain = word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) && word.starts_with(char::is_alphabetic);
    let has_vowel = word.contains(['a', 'e', 'i', 'o', 'u', 'y', 'A', 'E', 'I', 'O', 'U']);
    match word.len() {
        length if word.bytes().all(|byte| byte.is_ascii_digit()) => 10 * length.div_ceil(2) + 2,
        length if is_plain && has_vowel && length <= 16 => {
            (if is_english { length * 5 / 2 } else { length * 5 }).max(10)
        }
        length => length * 10,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn rare_characters_and_other_languages_are_not_undercounted() {
        let tokenizers = [tiktoken_rs::cl100k_base().unwrap(), tiktoken_rs::o200k_base().unwrap()];
        for text in [
            "我對蝦蟹過敏，喜歡饅頭蘸醬",
            "똠얌꿍이랑 쫄면 먹고 싶어",
            "Jutro jadę do Szczebrzeszyna, żeby odwiedzić babcię.",
            "Ninapenda kula chakula cha mboga kila siku.",
            "Είμαι χορτοφάγος και μένω στην Αθήνα.",
            "मैं शाकाहारी हूँ और दिल्ली में रहता हूँ।",
            "git rebase -i 4f9c2ab && echo 🎉",
        ] {
            let most = tokenizers.iter().map(|tokenizer| tokenizer.encode_ordinary(text).len()).max().unwrap();
            assert!(most <= super::estimate(text), "{most}: {text}");
        }
    }
}
