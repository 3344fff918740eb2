//! Korean has spaces, but most programs break its lines in the middle of a word as well.

use std::collections::{HashMap, HashSet};

use super::lines::Line;
use crate::text::is_hangul;

/// Stands for any syllable.
const ANY: char = '\0';
/// Syllables of particles and endings, for a document too short to show them: those that mostly end a word, and those
/// that seldom start one.
const FINALS: &str = "은는을를의에와과며고서도로던된할한및게면때등";
const NEVER_FIRST: &str = "는을를은의에며었았였습니다던께으므록게서로와과면된됩합했";
/// A line is about this much likelier to end at a space than its share of the places, as two places lead there.
const BREAKS_AT_SPACES: f32 = 2.0;

#[derive(Default)]
pub(super) struct Spacing<'a> {
    /// How often two syllables meet inside a line without a space, and with one.
    meetings: HashMap<(char, char), [u32; 2]>,
    /// The words that no line's end touches.
    words: HashSet<&'a str>,
    breaks: Breaks,
}

#[derive(Default)]
enum Breaks {
    #[default]
    BetweenWords,
    /// Anywhere, and a line that ends between words has its space drawn.
    Shown,
    Anywhere,
}

impl<'a> Spacing<'a> {
    pub fn of(blocks: impl Iterator<Item = &'a [Line]> + Clone) -> Self {
        let mut spacing = Self::default();
        blocks
            .clone()
            .flatten()
            .filter(|line| line.text.contains(is_hangul))
            .for_each(|line| spacing.learn(&line.text));
        let is_wrapped = |pair: &&[Line]| {
            let is_full = pair[0].right + 2.0 * pair[0].size > pair[1].right;
            is_full && pair[0].text.trim_end().ends_with(is_hangul) && pair[1].text.starts_with(is_hangul)
        };
        let ends: Vec<_> = blocks.flat_map(|lines| lines.windows(2)).filter(is_wrapped).collect();
        let shown = ends.iter().filter(|pair| pair[0].text.ends_with(' ')).count();
        let inside = ends.iter().filter(|pair| spacing.odds(&pair[0].text, &pair[1].text) < 0.1).count();
        if shown > 0 && shown * 5 >= ends.len() {
            spacing.breaks = Breaks::Shown;
        } else if inside * 7 > ends.len() {
            spacing.breaks = Breaks::Anywhere;
        }
        spacing
    }

    /// Whether the end of the line `last` stands for a space.
    pub fn is_spaced(&self, last: &str, next: &str) -> bool {
        match self.breaks {
            Breaks::BetweenWords => true,
            Breaks::Shown => last.ends_with(' '),
            Breaks::Anywhere => last.ends_with(' ') || self.odds(last, next) * BREAKS_AT_SPACES >= 1.0,
        }
    }

    fn learn(&mut self, text: &'a str) {
        let words: Vec<&str> = text.split_whitespace().collect();
        self.words.extend(words.iter().skip(1).rev().skip(1).map(|word| bare(word)));
        let (mut before, mut is_spaced) = (None, false);
        for letter in text.chars() {
            if letter == ' ' {
                is_spaced = true;
                continue;
            }
            let end = before.replace(letter).filter(|end| end.is_alphanumeric() && is_hangul(letter));
            for key in end.into_iter().flat_map(|end| [(end, letter), (end, ANY), (ANY, letter)]) {
                self.meetings.entry(key).or_default()[usize::from(is_spaced)] += 1;
            }
            is_spaced = false;
        }
    }

    /// The odds of a space: what each of the two syllables says by itself, corrected by the times that they were seen
    /// together, and by the words that they would make.
    fn odds(&self, last: &str, next: &str) -> f32 {
        const USUAL: f32 = 0.4;
        let left = bare(last.split_whitespace().next_back().unwrap_or_default());
        let right = bare(next.split_whitespace().next().unwrap_or_default());
        let (Some(end), Some(start)) = (left.chars().next_back(), right.chars().next()) else { return 1.0 };
        let odds = |key, prior: f32, weight: f32| {
            let [joined, spaced] = self.meetings.get(&key).copied().unwrap_or_default();
            (spaced as f32 + weight * prior / (1.0 + prior)) / (joined as f32 + weight / (1.0 + prior))
        };
        let after = odds((end, ANY), if FINALS.contains(end) { 6.0 } else { 0.2 }, 3.0);
        let before = odds((ANY, start), if NEVER_FIRST.contains(start) { 0.05 } else { 0.6 }, 3.0);
        let by_words = |half: &str| match (self.words.contains(half), half.chars().count()) {
            (true, 1) => 1.0,
            (true, _) => 2.0,
            (false, 1) => 0.2,
            (false, _) => 1.2,
        };
        let whole = if self.words.contains(format!("{left}{right}").as_str()) { 0.05 } else { 1.0 };
        odds((end, start), after * before / USUAL, 1.0) * by_words(left) * by_words(right) * whole
    }
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}
