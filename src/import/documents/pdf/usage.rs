//! How a document writes its words inside its lines, which tells whose a hyphen at a line's end is.

use std::collections::BTreeSet;

use super::lines::Line;
use crate::text::is_cjk;

/// First halves that keep their hyphen in English, for a document too short to show it.
const COMPOUNDING: &[&str] = &["cross", "half", "high", "long", "low", "self", "short", "well"];

#[derive(Default)]
pub(super) struct Usage {
    /// In lower case, with their hyphens.
    words: BTreeSet<String>,
    /// Whether its words are broken at the ends of lines, so that a hyphen there is probably not the author's.
    hyphenates: bool,
}

/// The two halves of a word, if a hyphen at the end of `last` stands between letters.
pub(super) fn broken_word<'a>(last: &'a str, next: &'a str) -> Option<(&'a str, &'a str)> {
    let before = last.trim_end().strip_suffix(['-', '\u{AD}'])?;
    let (left, right) = (before.rsplit(is_outside_word).next()?, next.split(is_outside_word).next()?);
    (left.ends_with(char::is_alphabetic) && right.starts_with(char::is_alphabetic)).then_some((left, right))
}

fn is_outside_word(c: char) -> bool {
    c != '-' && (!c.is_alphabetic() || is_cjk(c))
}

impl Usage {
    pub fn of<'a>(blocks: impl Iterator<Item = &'a [Line]> + Clone) -> Self {
        let mut usage = Self::default();
        let mut is_broken = false;
        for line in blocks.clone().flatten() {
            let words = line.text.split(is_outside_word).skip(is_broken.into());
            for word in words.filter(|word| !word.is_empty() && !word.ends_with('-')) {
                if !usage.words.contains(word) {
                    usage.words.insert(word.to_lowercase());
                }
            }
            is_broken = line.text.trim_end().ends_with(['-', '\u{AD}']);
        }
        let ends = blocks.flat_map(|lines| lines.windows(2)).map(|pair| (pair[0].text.as_str(), pair[1].text.as_str()));

        let broken: Vec<_> = ends.filter_map(|(last, next)| broken_word(last, next)).collect();
        let whole = broken.iter().filter(|(left, right)| usage.is_one_word(left, right)).count();
        let compounds = broken.iter().filter(|(left, right)| usage.is_compound(left, right)).count();
        usage.hyphenates = whole * 4 >= compounds;
        usage
    }

    pub fn keeps_hyphen(&self, left: &str, right: &str, is_soft: bool) -> bool {
        let has = |word: &str| self.words.contains(&word.to_lowercase());
        let (last, first) = (left.rsplit('-').next().unwrap_or(left), right.split('-').next().unwrap_or(right));
        if has(&format!("{left}{right}")) {
            return false;
        } else if self.is_compound(left, right) {
            return true;
        } else if is_soft || self.is_one_word(last, first) {
            return false;
        }
        let changes_case = first.starts_with(char::is_uppercase) != last.ends_with(char::is_uppercase);
        let is_word = |half: &str| half.chars().count() >= 3 && has(half);
        let compounds = self.has_start(&format!("{last}-")) && is_word(first)
            || COMPOUNDING.contains(&last.to_lowercase().as_str()) && first.len() > 3;
        // No hyphenation leaves one letter, and TeX does not break a word that has a hyphen.
        let is_unbreakable =
            last.chars().count() < 2 || (left, right) != (last, first) && (is_word(last) || is_word(first));
        !self.hyphenates || changes_case || compounds || is_unbreakable || is_word(last) && is_word(first)
    }

    /// Whether it has a word that starts like the two halves together.
    pub fn is_one_word(&self, left: &str, right: &str) -> bool {
        self.has_start(&left.chars().chain(right.chars().take(4)).collect::<String>())
    }

    fn is_compound(&self, left: &str, right: &str) -> bool {
        self.has_start(&format!("{left}-{right}"))
    }

    fn has_start(&self, start: &str) -> bool {
        let start = start.to_lowercase();
        self.words.range(start.clone()..).next().is_some_and(|word| word.starts_with(&start))
    }
}
