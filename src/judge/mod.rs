//! What a sentence is, and what it does to another.
//!
//! All that takes a model lies behind [`Judge`]. `docs/classifiers.md` has the method.

mod change;
mod clauses;
pub(crate) mod commands;
mod cues;
mod extract;
mod language;
mod left_open;
pub(crate) mod needs;
mod reach;
mod reading;
pub(crate) mod record;
mod safeguards;
mod split;
#[cfg(test)]
mod tests;
mod topics;
mod tuned;
mod window;
mod wording;

use serde::{Deserialize, Serialize};

pub(crate) use self::cues::asks;
pub(crate) use self::extract::{Found, Read, judge_whole, read_chats};
pub(crate) use self::language::Language;
pub(crate) use self::left_open::left_open;
pub(crate) use self::reach::{holds_everywhere, is_personal, is_rule, lays_down_rule};
pub(crate) use self::safeguards::may_be_sensitive;
pub(crate) use self::safeguards::{are_of_one_person, differ, guarded};
pub(crate) use self::split::piece_ranges;
pub(crate) use self::tuned::TunedJudge;
#[cfg(feature = "cli")]
pub(crate) use self::window::windows;
pub(crate) use self::window::{Window, is_in_game};
pub(crate) use self::wording::statement;
use crate::error::Result;
use crate::types::MemoryKind;

/// Each method fails with [`Error::Model`](crate::Error::Model) if that language's model cannot be had.
pub(crate) trait Judge: Send + Sync {
    /// Changes whenever a text might be judged otherwise.
    fn version(&self) -> u32;

    /// A verdict for each piece of each window.
    fn read(&self, language: Language, windows: &[&Window<'_>]) -> Result<Vec<Vec<Verdict>>>;

    /// What the second, newer statement of each pair does to the first.
    fn compare(&self, language: Language, pairs: &[(&str, &str)]) -> Result<Vec<Relation>>;

    /// Vectors in the space of the language's model, by which a statement finds those worth comparing with.
    fn embed(&self, language: Language, texts: &[&str]) -> Result<Vec<Vec<f32>>>;
}

/// A chat, or the part of one that bears on some of its turns.
#[derive(Default)]
pub(crate) struct Conversation<'a> {
    /// Whether each message is the user's own, and its text.
    pub turns: Vec<(bool, &'a str)>,
    /// The places of the turns to judge, in order. The others are their context.
    pub wanted: Vec<usize>,
    pub is_with_agent: bool,
}

/// How far a sentence may be believed to be the user's own, and to last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Belief {
    Unlikely,
    Likely,
    Sure,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sensitivity {
    Ordinary,
    /// Health, ethnicity, religion, politics and sexuality. Diets, food allergies and plain tastes are ordinary.
    Sensitive,
    /// Government ids, account numbers, criminal record and immigration status.
    Forbidden,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Verdict {
    /// The probability that the sentence is worth keeping.
    pub lasting: f32,
    pub belief: Belief,
    /// No rule takes it for someone else's words, or for part of a game.
    pub is_plain: bool,
    pub kind: MemoryKind,
    pub topic: String,
    pub sensitivity: Sensitivity,
    /// It speaks of the work or code at hand, and not of the person.
    pub about_project: bool,
    /// A state that ends with the period that it names: "I'm in Berlin this week".
    pub passing: bool,
    /// It corrects or withdraws something.
    pub ends_something: bool,
}

/// What a newer statement does to an older one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    Unrelated,
    Repeats,
    /// It may replace it, but not surely enough to retire it.
    Doubts,
    Replaces,
}
