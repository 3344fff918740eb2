//! "Quoted phrases", which must occur.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use crate::error::{Error, Result};
use crate::text::chunk::chunks;
use crate::text::tokens::{Shape, tokenize};
use crate::text::{is_cjk, is_in_word};

/// Matches its words in any letter case, with any white space between them.
pub(super) struct Phrase {
    pub text: String,
    pattern: Regex,
}

impl Phrase {
    /// The phrases of a query. A quotation mark without a partner is ordinary punctuation.
    pub fn all(query: &str) -> Result<Vec<Self>> {
        let pieces: Vec<&str> = query.split(['"', '“', '”']).collect();
        let quoted = pieces[..pieces.len() - 1].iter().skip(1).step_by(2).map(|piece| piece.trim());
        quoted.filter(|piece| !piece.is_empty()).map(Self::new).collect()
    }

    fn new(text: &str) -> Result<Self> {
        let words: Vec<String> =
            text.split_whitespace().map(|word| regex::escape(word).replace(['\'', '’'], "['’]")).collect();
        let pattern = RegexBuilder::new(&words.join(r"\s+")).case_insensitive(true).build();
        let pattern = pattern.map_err(|_| Error::Invalid("a quoted phrase is too long. Quote a part of it".into()))?;
        Ok(Self { text: text.to_owned(), pattern })
    }

    /// Terms that any text with this phrase holds.
    pub fn terms(&self) -> Vec<String> {
        let mut terms = Vec::new();
        tokenize(&self.text, |token| {
            // A chunk's end may fall within a pair, and an identifier may go on past the phrase.
            if token.shape != Shape::Alias && !token.term.chars().nth(1).is_some_and(is_cjk) {
                terms.push(token.term.to_owned());
            }
        });
        terms
    }

    /// The passage to show: `best` if it holds the first phrase, and otherwise the text around that phrase.
    pub fn passage(phrases: &[Self], text: &str, best: Range<usize>) -> Range<usize> {
        let missing =
            phrases.first().filter(|phrase| text.get(best.clone()).is_some_and(|best| phrase.find(best).is_none()));
        let Some(found) = missing.and_then(|phrase| phrase.find(text)) else { return best };
        let mut holding = chunks(text).into_iter().filter(|chunk| chunk.start < found.end && found.start < chunk.end);
        holding.next().map_or(best, |first| first.start..holding.next_back().unwrap_or(first).end)
    }

    /// The first occurrence that does not start or end within a word.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        let splits_word =
            |at: usize| is_in_word(text[..at].chars().next_back()) && is_in_word(text[at..].chars().next());
        self.pattern
            .find_iter(text)
            .map(|found| found.range())
            .find(|at| !splits_word(at.start) && !splits_word(at.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paired_quotes_make_phrases() {
        let texts = |query| Phrase::all(query).unwrap().into_iter().map(|phrase| phrase.text).collect::<Vec<_>>();
        assert_eq!(texts(r#"a "b c" “d” "" 5" nail"#), ["b c", "d"]);
    }

    #[test]
    fn a_phrase_is_whole_words_in_any_case() {
        assert_eq!(Phrase::new("rain (barrel").unwrap().find("A RAIN\n(barrel)"), Some(2..14));
        assert_eq!(Phrase::new("rain barrel").unwrap().find("a drain barrel, rain barrels"), None);
        assert!(Phrase::new("비밀번호").unwrap().find("내 비밀번호는").is_some());
    }
}
