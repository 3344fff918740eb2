//! Reads a question: its subject, its speakers, its dates, its parts and what kind of answer it wants.

use std::ops::Range;

use jiff::ZonedDateTime;

use super::terms::{Term, terms};
use crate::text::cues::{Words, names_no_subject};
use crate::text::dates::{self, Mention, When};
use crate::text::{is_cjk, is_in_word};

const MOST_PARTS: usize = 4;
/// Two Korean or Chinese characters count as a word.
const MOST_TYPED_WORDS: usize = 8;

#[derive(Default)]
pub(super) struct Question {
    pub terms: Vec<Term>,
    /// The text to embed.
    pub subject: String,
    /// Numbers in the catalog.
    pub speakers: Vec<u32>,
    pub dates: Vec<Mention>,
    pub is_time_only: bool,
    /// It is worded as a question, not as words to look up.
    pub is_asked: bool,
    /// It is a few words in a search box.
    pub is_typed: bool,
    pub is_cjk: bool,
    pub is_about_self: bool,
    pub wants_assistant: bool,
    pub wants_several: bool,
    pub wants_time: bool,
    pub wants_amount: bool,
    pub wants_latest: bool,
    pub wants_solution: bool,
}

impl Question {
    /// The text as it stands, for the baselines.
    pub fn literal(text: &str) -> Self {
        Self { terms: terms(text), subject: text.to_owned(), ..Self::default() }
    }

    /// `known_speakers` are the store's.
    pub fn new(text: &str, now: &ZonedDateTime, known_speakers: &[String]) -> Self {
        let quoted = |at: usize| text[..at].matches(['"', '“', '”']).count() % 2 == 1;
        let mut dates = dates::find(text, now);
        dates.retain(|date| !quoted(date.range.start));
        let (speakers, names): (Vec<u32>, Vec<Range<usize>>) = named_speakers(text, known_speakers).into_iter().unzip();
        let date_ranges = |relative_only: bool| {
            dates.iter().filter(move |date| date.relative || !relative_only).map(|date| date.range.clone())
        };
        let bare = without(text, date_ranges(false).chain(names.iter().cloned()));

        // People do not say their own names, and "last week" in a question is not the week that a message meant.
        // A full date stays, since a message may spell it out.
        let mut terms = terms(&without(text, date_ranges(true).chain(names.iter().cloned())));
        let has_subject = !names_no_subject(&bare);
        if !has_subject {
            terms = self::terms(text);
        }
        // "Our previous chat about tea" is any earlier one, unlike "our last chat".
        let is_vague =
            |date: &Mention| date.when == When::ChatsAgo(1) && Words::new(&text[date.range.clone()]).says_earlier();
        dates.retain(|date| !(has_subject && is_vague(date)));
        let cues = Words::new(text);
        // The trouble is told in other words, and these would find every "fix it".
        let is_of_solving = |term: &Term| Words::new(&term.word).is_of_solving();
        if cues.asks_solution() && !terms.iter().all(is_of_solving) {
            terms.retain(|term| !is_of_solving(term));
        }
        let is_asked = text.contains(['?', '？']) || cues.is_question();
        let words = text.split_whitespace().count().max(text.matches(is_cjk).count() / 2);
        Self {
            terms,
            subject: if has_subject { bare } else { text.to_owned() },
            speakers,
            is_time_only: !dates.is_empty() && !has_subject,
            dates,
            is_asked,
            is_typed: !is_asked && words <= MOST_TYPED_WORDS,
            is_cjk: text.contains(is_cjk),
            is_about_self: cues.is_first_person(),
            wants_several: cues.asks_several(),
            wants_time: cues.asks_when(),
            wants_assistant: cues.asks_what_assistant_said(),
            wants_amount: cues.asks_amount(),
            wants_latest: cues.asks_latest(),
            wants_solution: cues.asks_solution(),
        }
    }

    pub fn wants(&self) -> Vec<&'static str> {
        let wants = [
            ("time only", self.is_time_only),
            ("the assistant's words", self.wants_assistant),
            ("an amount", self.wants_amount),
            ("a time", self.wants_time),
            ("several things", self.wants_several),
            ("latest", self.wants_latest),
            ("a solution", self.wants_solution),
        ];
        wants.into_iter().filter_map(|(name, wanted)| wanted.then_some(name)).collect()
    }
}

fn without(text: &str, ranges: impl Iterator<Item = Range<usize>>) -> String {
    let ranges: Vec<_> = ranges.collect();
    let kept = text.char_indices().map(|(at, c)| if ranges.iter().any(|range| range.contains(&at)) { ' ' } else { c });
    kept.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Each place where the text names a speaker, by the whole name or the first, in the order of the text.
fn named_speakers(text: &str, speakers: &[String]) -> Vec<(u32, Range<usize>)> {
    let lower = text.to_ascii_lowercase();
    let mut found = Vec::new();
    for (speaker, number) in speakers.iter().zip(0..) {
        let whole = speaker.trim().to_ascii_lowercase();
        for name in [whole.as_str(), whole.split(' ').next().unwrap_or_default()] {
            let places = lower.match_indices(name).map(|(at, _)| at..at + name.len()).filter(|at| {
                // "Will" is a name only with its capital, and not at the start.
                let is_common_word =
                    crate::text::words::is_stop_word(name) && (at.start == 0 || text[at.clone()] == *name);
                !is_common_word
                    && !is_in_word(lower[..at.start].chars().next_back())
                    && !is_in_word(lower[at.end..].chars().next())
            });
            let with_possessive = |at: Range<usize>| {
                let suffix = ["'s", "’s"].into_iter().find(|suffix| lower[at.end..].starts_with(suffix));
                (number, at.start..at.end + suffix.map_or(0, str::len))
            };
            if name.chars().count() > 1 {
                found.extend(places.map(with_possessive));
            }
        }
    }
    found.sort_by_key(|(_, place)| place.start);
    found.dedup();
    found
}

/// The separate questions of a text that asks several, or nothing.
pub(super) fn parts(text: &str) -> Vec<String> {
    const JOINTS: [&str; 11] = ["?", "？", "; ", "；", "，", ", ", " and ", " also ", " 그리고 ", "还有", "以及"];
    let mut clauses = Vec::new();
    let mut start = 0;
    for (at, _) in text.char_indices() {
        if let Some(joint) = JOINTS.iter().find(|joint| at >= start && text[at..].starts_with(**joint)) {
            clauses.push(start..at);
            start = at + joint.trim_end().len();
        }
    }
    clauses.push(start..text.len());
    // A clause that asks nothing belongs to the question before it, or else to the first.
    let mut questions: Vec<Range<usize>> = Vec::new();
    for clause in clauses {
        let words = &text[clause.clone()];
        match questions.last_mut() {
            _ if Words::new(words).is_question() && !names_no_subject(words) => questions.push(clause),
            Some(last) if !words.trim().is_empty() => last.end = clause.end,
            _ => {}
        }
    }
    if !(2..=MOST_PARTS).contains(&questions.len()) {
        return Vec::new();
    }
    questions[0].start = 0;
    questions.into_iter().map(|question| text[question].trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_questions_are_told_apart() {
        assert_eq!(
            parts("What is my dog called, and where did I buy salt and pepper?"),
            ["What is my dog called", "where did I buy salt and pepper"]
        );
        assert_eq!(parts("我的猫叫什么？我在哪里工作？"), ["我的猫叫什么", "我在哪里工作"]);
        assert_eq!(parts("내 차는 뭐야? 그리고 어디 살아?").len(), 2);
        assert!(parts("What did Ana and Bo cook, and why?").is_empty());
    }

    #[test]
    fn speakers_are_named_by_whole_words() {
        let speakers = ["Ana Lima", "Will", "민수"].map(String::from);
        let named = |text| named_speakers(text, &speakers).into_iter().map(|(number, _)| number).collect::<Vec<_>>();
        assert_eq!(named("Did 민수가 see ana's cat, or Will?"), [2, 0, 1]);
        assert!(named("Will the banana last? It will.").is_empty());
    }
}
