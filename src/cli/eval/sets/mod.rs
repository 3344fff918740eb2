//! Reads each evaluation set, in the layout that its authors publish, as histories with questions.

mod beam;
mod files;
mod jsonl;
mod locomo;
mod longmemeval;
mod passages;
mod typed;

use std::collections::BTreeSet;
use std::path::Path;

use ibid::jiff::civil::DateTime;
use ibid::jiff::tz::{Offset, TimeZone};
use ibid::jiff::{Timestamp, ZonedDateTime};
use ibid::{By, Message};

use self::files::malformed;
use crate::output::Failure;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Set {
    /// LoCoMo's conversations
    Locomo,
    /// LongMemEval's S, M or oracle file
    Longmemeval,
    /// One size of BEAM
    Beam,
    /// Paragraphs and questions in SQuAD's layout. Also named korquad and cmrc2018
    #[value(alias = "korquad", alias = "cmrc2018")]
    Passages,
    /// Chats, and what people would type to find each again
    Typed,
    /// Your own messages and questions, as JSON Lines
    Jsonl,
    /// Histories with probes, to score dreaming and recall
    Memory,
}

/// What one store holds, and what is asked of it.
pub struct History {
    pub name: String,
    pub messages: Vec<Message>,
    pub questions: Vec<Question>,
    /// Whether `gold` holds each hit's `message_id` or its `chat_id`.
    pub unit: By,
}

pub struct Question {
    /// Unique within the set.
    pub id: String,
    pub query: String,
    pub now: ZonedDateTime,
    /// The ids of the evidence. Never empty.
    pub gold: BTreeSet<String>,
    pub kind: String,
    /// Where `gold` holds chats, the `message_id`s within them that the set marks as the answer.
    pub answer_turns: BTreeSet<String>,
}

impl Question {
    /// The published sets' times have no zone, and are taken as UTC.
    fn new(id: String, query: String, now: Timestamp, gold: BTreeSet<String>, kind: String) -> Self {
        Self { id, query, now: now.to_zoned_datetime(TimeZone::UTC), gold, kind, answer_turns: BTreeSet::new() }
    }
}

/// Read as they are needed, since a set can be larger than memory.
type Histories = Box<dyn Iterator<Item = ibid::Result<History>>>;

/// Hands over the histories that have questions, up to `limit`. A set that has none is an error.
pub fn read(
    set: Set,
    path: &Path,
    limit: Option<usize>,
    mut visit: impl FnMut(History) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let histories = match set {
        Set::Locomo => locomo::read(path),
        Set::Longmemeval => longmemeval::read(path),
        Set::Beam => beam::read(path),
        Set::Passages => passages::read(path),
        Set::Typed => typed::read(path),
        Set::Jsonl => jsonl::read(path),
        Set::Memory => Err(malformed(path, "a memory set has no ranking questions")),
    }?;
    let asked = histories.filter(|history| !history.as_ref().is_ok_and(|history| history.questions.is_empty()));
    let mut any = false;
    for history in asked.take(limit.unwrap_or(usize::MAX)) {
        let history = history?;
        if history.messages.is_empty() {
            return Err(malformed(path, format!("{} has questions but no messages", history.name)).into());
        }
        any = true;
        visit(history)?;
    }
    if any { Ok(()) } else { Err(malformed(path, "it holds no question with evidence").into()) }
}

fn utc(pattern: &str, text: &str) -> Result<Timestamp, String> {
    let time = DateTime::strptime(pattern, text).and_then(|time| Offset::UTC.to_timestamp(time));
    time.map_err(|_| format!("the time {text:?} is not of the form {pattern:?}"))
}
