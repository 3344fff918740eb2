//! What a search returns, and how a ranked chunk becomes a hit.

use std::ops::Range;

use serde::Serialize;

use super::evidence::Evidence;
use super::explain::{Signal, Understood};
use super::rank::Ranked;
use super::terms::Term;
use crate::error::Result;
use crate::ledger::{Reader, Reply, Stored};
use crate::text::asks;
use crate::text::chunk::chunks;
use crate::text::tokens::Token;
use crate::types::{Cite, Message, Role, SourceKind, resume_command};

/// How much of an answer a hit on its question carries.
const ANSWER_BYTES: usize = 320;
/// An answer may come after the question's attachments.
const ANSWER_REACH: u32 = 3;

/// The answer to a search.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Results {
    /// The best first.
    pub hits: Vec<Hit>,
    /// Chunks that are not embedded yet, and can be found only by their words.
    pub pending: u64,
    /// Nothing matches well: the hits are only the nearest that there are.
    pub weak: bool,
    /// Nothing comes even near.
    #[serde(skip)]
    pub(crate) is_barren: bool,
    /// The query names a time, and no subject.
    #[serde(skip)]
    pub(crate) is_of_time_alone: bool,
    #[serde(skip)]
    pub(crate) names_time_or_speaker: bool,
    /// What was made of the query, if [`Query::explain`](crate::Query::explain) asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub understood: Option<Understood>,
    /// Why the search was less than asked for, as when no model could be loaded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// A passage: an exact byte range of a stored message.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hit {
    /// The message, with its `text` cut to `start..end`.
    #[serde(flatten)]
    pub message: Message,
    /// Whether it is from a chat, a document, a mail or an event.
    pub source_kind: SourceKind,
    /// Where the passage starts in the stored text, in UTF-8 bytes.
    pub start: usize,
    /// Where it ends.
    pub end: usize,
    /// Opens the passage, with [`Ibid::show`](crate::Ibid::show).
    pub cite: Cite,
    /// Higher is better. Scores compare within one search only.
    pub score: f32,
    /// The share of the query's words that its message holds.
    #[serde(skip)]
    pub(crate) coverage: f32,
    #[serde(skip)]
    pub(crate) cosine: Option<f32>,
    /// The bytes of the passage that match the query's words.
    #[serde(skip)]
    pub matches: Vec<Range<usize>>,
    /// The bytes of the passage that hold its sentence closest to the query, if it was found by its meaning and
    /// [`Query::closest`](crate::Query::closest) asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closest: Option<Range<usize>>,
    /// The start of the reply, if the passage asks something.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// For a coding agent's chat, the shell command that resumes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume: Option<String>,
    /// What the score is made of, if [`Query::explain`](crate::Query::explain) asked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<Signal>,
}

/// The start of a reply, verbatim.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Answer {
    /// Opens the reply.
    pub cite: Cite,
    /// Its first words.
    pub text: String,
}

/// Stands in for a cosine where there is no vector.
pub(crate) fn by_words_alone(coverage: f32) -> f32 {
    0.7 * coverage
}

impl Hit {
    /// How near it is to the query in meaning, whatever else was found.
    pub(crate) fn closeness(&self) -> f32 {
        self.cosine.unwrap_or(by_words_alone(self.coverage))
    }

    /// The same hit, cut to `bytes` of its passage.
    pub(crate) fn narrowed(&self, bytes: Range<usize>) -> Self {
        let (start, end) = (self.start + bytes.start, self.start + bytes.end);
        let inside = self.matches.iter().filter(|found| bytes.start <= found.start && found.end <= bytes.end);
        let matches = inside.map(|found| found.start - bytes.start..found.end - bytes.start).collect();
        let message = Message { text: self.message.text[bytes].to_owned(), ..self.message.clone() };
        Self {
            message,
            start,
            end,
            cite: Cite::new(self.cite.key, start..end),
            matches,
            closest: None,
            answer: None,
            ..self.clone()
        }
    }

    /// The start of a message, as a hit that no search ranked.
    pub(crate) fn opening(stored: Stored) -> Option<Self> {
        let range = chunks(&stored.message.text).into_iter().next()?;
        Some(Self::plain(stored, range))
    }

    pub(crate) fn plain(stored: Stored, range: Range<usize>) -> Self {
        let (cite, mut message) = (stored.cite(range.clone()), stored.message);
        message.text = message.text.get(range.clone()).unwrap_or_default().to_owned();
        let (Range { start, end }, resume) = (range, resume_command(&message));
        Self {
            source_kind: SourceKind::of(message.kind),
            message,
            start,
            end,
            cite,
            score: 0.0,
            coverage: 0.0,
            cosine: None,
            matches: Vec::new(),
            closest: None,
            answer: None,
            resume,
            signals: Vec::new(),
        }
    }

    /// Its `matches` and its `answer` are left to the caller.
    pub(super) fn new(
        (stored, range): (Stored, Range<usize>),
        Ranked { turn, score, signals, .. }: Ranked,
        evidence: &Evidence<'_>,
    ) -> Self {
        let hit = Self::plain(stored, range);
        let (coverage, cosine) =
            (evidence.lexical.coverage(turn..turn + 1), evidence.probe.and_then(|probe| evidence.cosine(probe, turn)));
        Self { score, coverage, cosine, signals, ..hit }
    }
}

/// A hit's message, if it may have an answer.
pub(super) struct Prompt {
    row: i64,
    asks: bool,
}

impl Prompt {
    pub fn of(Stored { row, message, .. }: &Stored) -> Option<Self> {
        (message.role == Role::User && message.file.is_none()).then(|| Self { row: *row, asks: asks(&message.text) })
    }
}

/// Whatever a user says to an assistant is a question. Between people, it takes a question mark.
pub(super) fn with_answers(ledger: &Reader<'_>, hits: Vec<(Hit, Option<Prompt>)>) -> Result<Vec<Hit>> {
    let rows: Vec<i64> = hits.iter().filter_map(|(_, prompt)| Some(prompt.as_ref()?.row)).collect();
    // One more character tells whether the reply goes on.
    let replies = ledger.replies(&rows, ANSWER_REACH, ANSWER_BYTES as u32 + 4)?;
    let answered = |(hit, prompt): (Hit, Option<Prompt>)| {
        let reply = prompt.and_then(|Prompt { row, asks }| {
            let answers =
                |reply: &&Reply| reply.role == Role::Assistant || (reply.speaker != hit.message.speaker && asks);
            replies.get(&row).filter(answers)
        });
        Hit { answer: reply.map(answer), ..hit }
    };
    Ok(hits.into_iter().map(answered).collect())
}

fn answer(Reply { key, opening: text, .. }: &Reply) -> Answer {
    let mut end = text.floor_char_boundary(ANSWER_BYTES);
    if end < text.len() {
        end = text[..end].rfind(char::is_whitespace).filter(|&space| space > end / 2).unwrap_or(end);
    }
    Answer { cite: Cite::new(*key, 0..end), text: text[..end].to_owned() }
}

/// Adds a token to a passage's `matches` if it is one of `terms`.
pub(super) fn note_match(matches: &mut Vec<Range<usize>>, token: Token<'_>, terms: &[Term]) {
    if terms.iter().any(|term| term.is_shown && term.text == token.term) {
        let mut bytes = token.bytes;
        while let Some(touching) = matches.pop_if(|last| last.end >= bytes.start) {
            bytes = touching.start.min(bytes.start)..touching.end.max(bytes.end);
        }
        matches.push(bytes);
    }
}
