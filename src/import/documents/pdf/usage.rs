//! How a document writes its words inside its lines, which tells what a line's end stands for.

use std::collections::{BTreeSet, HashMap};

use super::lines::Line;
use crate::text::{is_cjk, is_hangul};

/// First halves that keep their hyphen in English, for a document too short to show it.
const COMPOUNDING: &[&str] = &["cross", "half", "high", "long", "low", "self", "short", "well"];
/// Stands for any syllable.
const ANY: char = '\0';

#[derive(Default)]
pub(super) struct Usage {
    /// In lower case, with their hyphens.
    words: BTreeSet<String>,
    /// Whether its words are broken at the ends of lines, so that a hyphen there is probably not the author's.
    hyphenates: bool,
    /// How often two Korean syllables meet without a space, and with one.
    meetings: HashMap<(char, char), [u32; 2]>,
    korean: KoreanBreaks,
}

#[derive(Default, PartialEq)]
enum KoreanBreaks {
    #[default]
    BetweenWords,
    /// Anywhere, and a line that ends between words has its space drawn.
    Shown,
    Anywhere,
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
            usage.count_meetings(&line.text);
        }
        let ends = blocks.flat_map(|lines| lines.windows(2)).map(|pair| (pair[0].text.as_str(), pair[1].text.as_str()));

        let broken: Vec<_> = ends.clone().filter_map(|(last, next)| broken_word(last, next)).collect();
        let whole = broken.iter().filter(|(left, right)| usage.is_one_word(left, right)).count();
        let compounds = broken.iter().filter(|(left, right)| usage.is_compound(left, right)).count();
        usage.hyphenates = whole * 4 >= compounds;

        let korean: Vec<_> =
            ends.filter(|(last, next)| last.trim_end().ends_with(is_hangul) && next.starts_with(is_hangul)).collect();
        let shown = korean.iter().filter(|(last, _)| last.ends_with(' ')).count();
        let inside = korean.iter().filter(|(last, next)| usage.odds_of_space(last, next) < 0.2).count();
        if shown > 0 && shown * 5 >= korean.len() {
            usage.korean = KoreanBreaks::Shown;
        } else if inside * 6 > korean.len() {
            usage.korean = KoreanBreaks::Anywhere;
        }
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

    /// Korean has spaces, but most programs break its lines in the middle of a word as well.
    pub fn is_spaced_in_korean(&self, last: &str, next: &str) -> bool {
        match self.korean {
            KoreanBreaks::BetweenWords => true,
            KoreanBreaks::Shown => last.ends_with(' '),
            KoreanBreaks::Anywhere => last.ends_with(' ') || self.odds_of_space(last, next) >= 1.0,
        }
    }

    fn count_meetings(&mut self, text: &str) {
        let (mut before, mut is_spaced) = (None, false);
        for letter in text.chars().skip_while(|_| text.is_ascii()) {
            if letter == ' ' {
                is_spaced = true;
                continue;
            }
            let end = before.replace(letter).filter(|end| end.is_alphanumeric() && is_hangul(letter));
            for key in end.into_iter().flat_map(|end| [(end, letter), (end, ANY), (ANY, letter), (ANY, ANY)]) {
                self.meetings.entry(key).or_default()[usize::from(is_spaced)] += 1;
            }
            is_spaced = false;
        }
    }

    /// What each of the two syllables says by itself, corrected by the times that they were seen together.
    fn odds_of_space(&self, last: &str, next: &str) -> f32 {
        let (Some(end), Some(start)) = (last.trim_end().chars().next_back(), next.chars().next()) else { return 1.0 };
        let odds = |key, prior: f32| {
            let [joined, spaced] = self.meetings.get(&key).copied().unwrap_or_default();
            (spaced as f32 + prior / (1.0 + prior)) / (joined as f32 + 1.0 / (1.0 + prior))
        };
        let usual = odds((ANY, ANY), 1.0);
        odds((end, start), odds((end, ANY), usual) * odds((ANY, start), usual) / usual)
    }
}
