//! Splits text into index terms: stemmed words, parts of identifiers, CJK characters and their pairs, and emoji.

use std::ops::Range;

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{compose, is_combining_mark};

use super::{is_cjk, is_hangul, words};

/// Longer terms are cut here, in text and query alike, so they still match.
const LONGEST_TERM: usize = 64;
/// The shortest abbreviation of a commit hash that git prints.
const SHORT_HASH: usize = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Word,
    /// A word or character that says little by itself.
    StopWord,
    /// A whole identifier or version beside its parts, or the start of a hash.
    Alias,
    /// A Chinese character, or the first syllable of a Korean word.
    Character,
    /// A later syllable of a Korean word.
    Syllable,
    /// Two CJK characters in a row.
    Pair,
}

#[derive(Debug)]
pub(crate) struct Token<'a> {
    pub term: &'a str,
    pub shape: Shape,
    pub bytes: Range<usize>,
    /// Counts words and CJK characters. It never decreases.
    pub position: u32,
}

/// Calls `emit` with each token of `text`, and returns the text's length in positions.
pub(crate) fn tokenize(text: &str, emit: impl FnMut(Token<'_>)) -> u32 {
    let mut splitter = Splitter { text, emit, position: 0, folded: String::new() };
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let run = |belongs: fn(char) -> bool| text[at..].find(|c| !belongs(c)).map_or(text.len(), |len| at + len);
        at = if is_cjk(c) {
            splitter.cjk(at..run(is_cjk))
        } else if is_raised(c) {
            splitter.identifier(at..run(is_raised))
        } else if c.is_alphanumeric() {
            splitter.identifier(at..run(is_word))
        } else {
            if is_emoji(c) {
                splitter.word(at..at + c.len_utf8());
            }
            at + c.len_utf8()
        };
    }
    splitter.position
}

fn is_word(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || c == '_';
    }
    (c.is_alphanumeric() || is_combining_mark(c)) && !is_cjk(c) && !is_raised(c)
}

/// A footnote's mark or a power, which is no part of the word before it.
fn is_raised(c: char) -> bool {
    matches!(c, '¹' | '²' | '³' | '⁰' | '⁴'..='⁹')
}

/// The numbers of a version, a date or an address, if `word` ends with the first of them. Their order matters.
fn joined_numbers(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let joins =
        |at: usize| matches!(bytes.get(at - 1..at + 2), Some([b'0'..=b'9', b'.' | b'-' | b':' | b'/', b'0'..=b'9']));
    if !joins(word.end) {
        return None;
    }
    let start = word.start + text[word.clone()].trim_end_matches(|c: char| c.is_ascii_digit()).len();
    if start >= 2 && joins(start - 1) {
        return None;
    }
    let end = (word.end..bytes.len()).find(|&at| !bytes[at].is_ascii_digit() && !joins(at));
    Some(start..end.unwrap_or(bytes.len()))
}

fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27BF}' | '\u{2B50}' | '\u{1F000}'..='\u{1F3FA}' | '\u{1F400}'..='\u{1FAFF}')
}

struct Splitter<'a, F> {
    text: &'a str,
    emit: F,
    position: u32,
    folded: String,
}

impl<F: FnMut(Token<'_>)> Splitter<'_, F> {
    /// Emits a word, or the parts of `snake_case` and `camelCase` after the whole. Returns where it ends.
    fn identifier(&mut self, mut bytes: Range<usize>) -> usize {
        if bytes.len() == 1 {
            let suffix = ["++", "#"].into_iter().find(|suffix| self.text[bytes.end..].starts_with(suffix));
            bytes.end += suffix.map_or(0, str::len);
        }
        if let Some(joined) = joined_numbers(self.text, bytes.clone()) {
            self.term(joined, true);
        }
        let raw = self.text[bytes.clone()].trim_end_matches('_');
        let whole = bytes.start..bytes.start + raw.len();
        let raw = raw.as_bytes();
        if raw.len() >= SHORT_HASH && raw.iter().all(u8::is_ascii_hexdigit) && !raw.iter().all(u8::is_ascii_digit) {
            if raw.len() > SHORT_HASH {
                self.term(whole.start..whole.start + SHORT_HASH, true);
            }
            self.word(whole);
            return bytes.end;
        }
        let starts_part =
            |at: usize| raw[at - 1] == b'_' || (raw[at - 1].is_ascii_lowercase() && raw[at].is_ascii_uppercase());
        let mut part = 0;
        for end in (1..=raw.len()).filter(|&at| at == raw.len() || starts_part(at)) {
            if part == 0 && end < raw.len() {
                self.term(whole.clone(), true);
            }
            let trimmed = end - usize::from(raw[end - 1] == b'_');
            if trimmed > part {
                self.word(whole.start + part..whole.start + trimmed);
            }
            part = end;
        }
        bytes.end
    }

    fn word(&mut self, bytes: Range<usize>) {
        self.term(bytes, false);
        self.position += 1;
    }

    fn term(&mut self, bytes: Range<usize>, alias: bool) {
        let raw = &self.text[bytes.clone()];
        self.folded.clear();
        if raw.is_ascii() {
            self.folded.extend(raw.chars().filter(|&c| c != '_').map(|c| c.to_ascii_lowercase()));
        } else {
            let unaccented = raw.nfkd().filter(|c| !matches!(c, '\u{300}'..='\u{36F}' | '_'));
            self.folded.extend(unaccented.flat_map(char::to_lowercase));
        }
        let folded = &self.folded[..self.folded.floor_char_boundary(LONGEST_TERM)];
        let shape = match () {
            () if alias => Shape::Alias,
            () if words::is_stop_word(folded) => Shape::StopWord,
            () => Shape::Word,
        };
        let stem = Stemmer::new(Algorithm::English).stem(words::regular_form(folded));
        if !stem.is_empty() {
            (self.emit)(Token { term: &stem, shape, bytes, position: self.position });
        }
    }

    /// Emits each character and each pair, which needs no dictionary. Returns where the run ends.
    fn cjk(&mut self, bytes: Range<usize>) -> usize {
        let mut letters = self.text[bytes.clone()].char_indices().peekable();
        let mut previous: Option<(char, usize)> = None;
        while let Some((offset, mut c)) = letters.next() {
            // macOS writes a Korean syllable as its separate letters.
            while let Some(joined) = letters.peek().and_then(|&(_, next)| compose(c, next)) {
                c = joined;
                letters.next();
            }
            let start = bytes.start + offset;
            let end = letters.peek().map_or(bytes.end, |&(next, _)| bytes.start + next);
            if let Some((first, pair_start)) = previous {
                self.folded.clear();
                self.folded.extend([first, c]);
                let shape = if words::is_stop_word(&self.folded) { Shape::StopWord } else { Shape::Pair };
                (self.emit)(Token { term: &self.folded, shape, bytes: pair_start..end, position: self.position - 1 });
            }
            let mut buffer = [0; 4];
            let term = c.encode_utf8(&mut buffer);
            let shape = match previous {
                Some((first, _)) if is_hangul(first) && is_hangul(c) => Shape::Syllable,
                _ if words::is_stop_word(term) => Shape::StopWord,
                _ => Shape::Character,
            };
            (self.emit)(Token { term, shape, bytes: start..end, position: self.position });
            self.position += 1;
            previous = Some((c, start));
        }
        bytes.end
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn terms(text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        tokenize(text, |token| terms.push(token.term.to_owned()));
        terms
    }

    #[test]
    fn words_are_folded_and_stemmed() {
        assert_eq!(terms("Running CAFÉS, bought Ｗｉｆｉ"), ["run", "cafe", "buy", "wifi"]);
    }

    #[test]
    fn identifiers_keep_their_parts_and_their_whole() {
        assert_eq!(terms("src/load_map.rs"), ["src", "loadmap", "load", "map", "rs"]);
        assert_eq!(terms("__loadMap__ in C++ 🎉"), ["loadmap", "load", "map", "in", "c++", "🎉"]);
    }

    #[test]
    fn joined_numbers_keep_their_order() {
        assert_eq!(terms("v2.14.3."), ["2.14.3", "v2", "14", "3"]);
        assert_eq!(terms("10:30, 3-2"), ["10:30", "10", "30", "3-2", "3", "2"]);
        assert_eq!(terms("1200¹², rent³ H₂O"), ["1200", "12", "rent", "3", "h2o"]);
    }

    #[test]
    fn a_hash_shares_a_term_with_its_abbreviations() {
        let whole = terms("9fceb02d0ae598e95dc970b74767f19372d61af8");
        assert_eq!(whole.len(), 2);
        assert!(terms("9fceb02").contains(&whole[0]) && terms("9FCEB02D0A").contains(&whole[0]));
    }

    #[test]
    fn cjk_gives_characters_and_pairs() {
        assert_eq!(terms("我的猫API"), ["我", "我的", "的", "的猫", "猫", "api"]);
        assert_eq!(terms(&"번호".nfd().collect::<String>()), ["번", "번호", "호"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn tokens_lie_in_the_text_in_order(text in "(\\PC|[a_A1.+# 가ᄀ猫]){0,40}") {
            let mut last = 0;
            tokenize(&text, |token| {
                assert!(text.get(token.bytes).is_some() && !token.term.is_empty() && token.position >= last);
                last = token.position;
            });
        }
    }
}
