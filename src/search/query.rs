//! What to search for.

use jiff::{Timestamp, ZonedDateTime};

use crate::ledger::ChatFilter;
use crate::types::{Metadata, Role, SourceKind, Withheld};

/// Which evidence ranks the hits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// Words, meaning and the conversation around them.
    #[default]
    Hybrid,
    /// BM25 alone. Every hit holds a word of the query, and no model is loaded.
    Keyword,
    /// Similarity of meaning alone.
    Vector,
    /// Reciprocal rank fusion of `Keyword` and `Vector`, as a baseline.
    Fusion,
}

/// What a search returns at most one hit for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum By {
    /// A message.
    #[default]
    Message,
    /// A chat, shown by its best passage.
    Chat,
}

/// Narrows a search or a list of chats. The default lets everything through.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Filter {
    pub(crate) chats: ChatFilter,
    /// By their rows.
    pub(crate) not_chats: Vec<i64>,
    pub(crate) after: Option<Timestamp>,
    pub(crate) before: Option<Timestamp>,
    pub(crate) role: Option<Role>,
    pub(crate) kind: Option<SourceKind>,
    pub(crate) withheld: Withheld,
}

impl Filter {
    /// Only what was said at or after `time`. A message without a time is left out.
    pub fn after(mut self, time: Timestamp) -> Self {
        self.after = Some(time);
        self
    }

    /// Only what was said before `time`. A message without a time is left out.
    pub fn before(mut self, time: Timestamp) -> Self {
        self.before = Some(time);
        self
    }

    /// Only messages in this role. A list of chats ignores it.
    pub fn role(mut self, role: Role) -> Self {
        self.role = Some(role);
        self
    }

    /// Only this kind of source. A list of chats leaves out documents, mail and events unless this asks for them.
    pub fn kind(mut self, kind: SourceKind) -> Self {
        self.kind = Some(kind);
        self
    }

    /// Only chats from this source, such as `chatgpt`.
    pub fn source(mut self, source: impl Into<String>) -> Self {
        self.chats.source = Some(source.into());
        self
    }

    /// Only chats of this project.
    pub fn project(mut self, project: impl Into<String>) -> Self {
        self.chats.project = Some(project.into());
        self
    }

    /// Only chats that edited this file: its name, the end of its path, or with a last `/` a folder, in any case.
    ///
    /// A search with no text then returns the turns that edited it.
    pub fn file(mut self, file: impl Into<String>) -> Self {
        self.chats.file = Some(file.into());
        self
    }

    /// Only messages with this metadata, and in a list the chats that hold one.
    pub fn metadata(mut self, metadata: Metadata) -> Self {
        self.chats.metadata = metadata;
        self
    }

    /// Only this chat.
    pub fn chat(mut self, chat_id: impl Into<String>) -> Self {
        self.chats.chat_id = Some(chat_id.into());
        self
    }
}

/// A search. Any text is valid, and a "quoted phrase" in it must occur in every hit's message.
#[derive(Debug, Clone)]
#[must_use]
pub struct Query {
    pub(crate) text: String,
    pub(crate) limit: usize,
    pub(crate) by: By,
    pub(crate) mode: Mode,
    pub(crate) filter: Filter,
    pub(crate) now: Option<ZonedDateTime>,
    pub(crate) explain: bool,
    pub(crate) closest: bool,
    /// It was typed to search with, so a word of it may be mistyped or unfinished.
    pub(crate) is_typed: bool,
}

impl Query {
    /// A hybrid search for the ten best messages.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            limit: 10,
            by: By::default(),
            mode: Mode::default(),
            filter: Filter::default(),
            now: None,
            explain: false,
            closest: false,
            is_typed: true,
        }
    }

    /// Something that a user said to an assistant. Its quotation marks are no search syntax, and its words are not mended.
    pub(crate) fn spoken(mut self) -> Self {
        self.is_typed = false;
        self.text = self.text.replace(['"', '“', '”'], " ");
        self
    }

    /// At most this many hits.
    pub fn limit(mut self, limit: usize) -> Self {
        self.limit = limit;
        self
    }

    /// One hit for each message, or for each chat.
    pub fn by(mut self, by: By) -> Self {
        self.by = by;
        self
    }

    /// Which evidence ranks the hits.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
        self
    }

    /// Applied before the best hits are chosen.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filter = filter;
        self
    }

    /// The clock and time zone that dates in the text are read against. By default, the system's.
    pub fn now(mut self, now: ZonedDateTime) -> Self {
        self.now = Some(now);
        self
    }

    /// Also finds the closest sentence of each hit that was found by its meaning. That takes several times as long as
    /// the search.
    pub fn closest(mut self, closest: bool) -> Self {
        self.closest = closest;
        self
    }

    /// Also returns what was understood of the query, and the signals behind each hybrid hit.
    pub fn explain(mut self, explain: bool) -> Self {
        self.explain = explain;
        self
    }
}

impl From<&str> for Query {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Query {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}
