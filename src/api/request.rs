//! Requests as they arrive from outside, with their dates still in words.
//!
//! The command line reads them from flags, HTTP from a body or a query, and MCP from a tool's arguments. Each sets its
//! own limits.

use jiff::ZonedDateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

pub use super::lists::{DreamList, MemoryList};
pub use super::turns::{Turn, Turns};
use crate::{
    By, Chat, Cite, Error, Filter, Ibid, MemoryStatus, Metadata, Mode, Note, Query, Result, Role, SourceKind, period,
};

/// Gives each request the same ways in. A field's comment is its help, and its description in a schema.
macro_rules! requests {
    ($($request:item)+) => {$(
        #[derive(Debug, Clone, Default, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[cfg_attr(feature = "cli", derive(clap::Args))]
        #[non_exhaustive]
        $request
    )+};
}

requests! {
    /// Narrows a search or a list of chats.
    #[cfg_attr(feature = "cli", command(next_help_heading = "Filters"))]
    pub struct Filters {
        /// From the start of this date on: 2026-03-01, March, "last week", 지난주, 上个月.
        #[cfg_attr(feature = "cli", arg(long, value_name = "DATE"))]
        pub after: Option<String>,
        /// Before the start of this date.
        #[cfg_attr(feature = "cli", arg(long, value_name = "DATE"))]
        pub before: Option<String>,
        /// Only this kind of source. A list without it has chats alone.
        #[cfg_attr(feature = "cli", arg(long))]
        pub kind: Option<SourceKind>,
        /// Only chats from this source, such as chatgpt or claude-ai.
        #[cfg_attr(feature = "cli", arg(long))]
        pub source: Option<String>,
        /// Only chats of this project.
        #[cfg_attr(feature = "cli", arg(long))]
        pub project: Option<String>,
        /// Only chats that edited this file: auth.rs, src/auth.rs, or a folder as src/.
        #[cfg_attr(feature = "cli", arg(long))]
        pub file: Option<String>,
        /// Only messages with this metadata: a JSON object, or KEY=VALUE.
        #[cfg_attr(feature = "cli", arg(long, value_name = "JSON"))]
        pub metadata: Option<Metadata>,
    }

    /// A search of past chats.
    #[serde(deny_unknown_fields)]
    pub struct Search {
        /// Any text. A "quoted phrase" must occur. Empty, with `file`, it gives the turns that edited that.
        #[cfg_attr(feature = "cli", arg(skip))]
        pub query: String,
        /// How many hits. By default 10.
        #[cfg_attr(feature = "cli", arg(short = 'k', long, value_name = "N"))]
        #[cfg_attr(feature = "cli", arg(value_parser = clap::value_parser!(u32).range(1..)))]
        pub limit: Option<u32>,
        /// At most one hit for each. By default, message.
        #[cfg_attr(feature = "cli", arg(long))]
        pub by: Option<By>,
        /// What ranks the hits. By default, hybrid.
        #[cfg_attr(feature = "cli", arg(long))]
        pub mode: Option<Mode>,
        /// Adds what was understood of the query, and each hit's signals.
        #[serde(default)]
        #[cfg_attr(feature = "cli", arg(long))]
        pub explain: bool,
        /// Adds the closest sentence of each hit that was found by its meaning. It takes several times as long.
        #[serde(default)]
        #[cfg_attr(feature = "cli", arg(long))]
        pub closest: bool,
        /// Which chats.
        #[serde(flatten)]
        #[cfg_attr(feature = "cli", command(flatten))]
        pub filters: Filters,
        /// Only messages in this role: user, assistant, tool, or other for documents, mail and events.
        #[cfg_attr(feature = "cli", arg(long))]
        pub role: Option<Role>,
        /// Only this chat.
        #[cfg_attr(feature = "cli", arg(long = "chat"))]
        pub chat_id: Option<String>,
        /// The clock that dates are read against. An offset in it names the time zone.
        #[cfg_attr(feature = "cli", arg(skip))]
        pub now: Option<String>,
    }

    /// A page of chats, the most recent first.
    pub struct Chats {
        /// How many chats.
        #[cfg_attr(feature = "cli", arg(short = 'k', long, value_name = "N"))]
        pub limit: Option<u32>,
        /// Leave out this many of the most recent.
        #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
        pub offset: Option<u32>,
        /// Which chats.
        #[serde(flatten)]
        #[cfg_attr(feature = "cli", command(flatten))]
        pub filters: Filters,
    }

    /// A page of memories.
    pub struct Memories {
        /// Find them by their words or their meaning, the most relevant first.
        #[cfg_attr(feature = "cli", arg(skip))]
        pub query: Option<String>,
        /// Also those that are suggested, superseded, elapsed or muted.
        #[serde(default)]
        #[cfg_attr(feature = "cli", arg(long))]
        pub all: bool,
        /// Only those with this status.
        #[cfg_attr(feature = "cli", arg(long))]
        pub status: Option<MemoryStatus>,
        /// Only this kind, such as preference.
        #[cfg_attr(feature = "cli", arg(long))]
        pub kind: Option<String>,
        /// Only this topic.
        #[cfg_attr(feature = "cli", arg(long))]
        pub topic: Option<String>,
        /// Only those with this metadata: a JSON object, or KEY=VALUE.
        #[cfg_attr(feature = "cli", arg(long, value_name = "JSON"))]
        pub metadata: Option<Metadata>,
        /// The most recently said first.
        #[serde(default)]
        #[cfg_attr(feature = "cli", arg(skip))]
        pub by_date: bool,
        /// How many.
        #[cfg_attr(feature = "cli", arg(short = 'k', long, value_name = "N"))]
        pub limit: Option<u32>,
        /// Leave out this many of the first.
        #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
        pub offset: Option<u32>,
    }

    /// A page of dreams, the latest first.
    pub struct Dreams {
        /// From the start of this date on.
        #[cfg_attr(feature = "cli", arg(long, value_name = "DATE"))]
        pub after: Option<String>,
        /// Before the start of this date.
        #[cfg_attr(feature = "cli", arg(long, value_name = "DATE"))]
        pub before: Option<String>,
        /// How many.
        #[cfg_attr(feature = "cli", arg(short = 'k', long, value_name = "N"))]
        pub limit: Option<u32>,
        /// Leave out this many of the latest.
        #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
        pub offset: Option<u32>,
    }

    /// A pack for a prompt.
    #[serde(deny_unknown_fields)]
    pub struct Recall {
        /// What the user has just said.
        #[cfg_attr(feature = "cli", arg(skip))]
        pub question: String,
        /// The most tokens that the pack may take. By default 1000.
        #[cfg_attr(feature = "cli", arg(long, value_name = "TOKENS"))]
        pub budget: Option<usize>,
        /// Adds this chat's last turns, and a summary of its earlier ones.
        #[cfg_attr(feature = "cli", arg(long = "chat"))]
        pub chat_id: Option<String>,
        /// The chat's source, where two use the same id.
        #[cfg_attr(feature = "cli", arg(long, requires = "chat_id"))]
        pub source: Option<String>,
        /// How many of the last turns stand whole. By default 6.
        #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
        pub window: Option<usize>,
        /// Only memories and passages with this metadata: a JSON object, or KEY=VALUE.
        #[cfg_attr(feature = "cli", arg(long, value_name = "JSON"))]
        pub metadata: Option<Metadata>,
        /// The clock that dates and plans are read against.
        #[cfg_attr(feature = "cli", arg(skip))]
        pub now: Option<String>,
    }

    /// How a memory is filed.
    pub struct Labels {
        /// profile, preference, instruction, fact, plan, or a kind of your own.
        #[cfg_attr(feature = "cli", arg(long))]
        pub kind: Option<String>,
        /// The heading to put it under.
        #[cfg_attr(feature = "cli", arg(long))]
        pub topic: Option<String>,
        /// What it is about: user, project, team or agent.
        #[cfg_attr(feature = "cli", arg(long))]
        pub subject: Option<String>,
        /// Labels of your own: a JSON object, or KEY=VALUE.
        #[cfg_attr(feature = "cli", arg(long, value_name = "JSON"))]
        pub metadata: Option<Metadata>,
        /// The time, or the last day, that it is in force: 2030-03-01, tomorrow, "next month", or never.
        #[cfg_attr(feature = "cli", arg(long, value_name = "DATE"))]
        pub expires: Option<String>,
    }

    /// A memory to save.
    #[serde(deny_unknown_fields)]
    pub struct Remember {
        /// One statement.
        #[cfg_attr(feature = "cli", arg(skip))]
        pub text: String,
        /// How it is filed.
        #[serde(flatten)]
        #[cfg_attr(feature = "cli", command(flatten))]
        pub labels: Labels,
    }

    /// One thing to forget.
    pub struct Forget {
        /// The message with this citation, in all its revisions.
        pub cite: Option<Cite>,
        /// This chat.
        #[cfg_attr(feature = "cli", arg(long = "chat"))]
        pub chat_id: Option<String>,
        /// Every chat of this project.
        #[cfg_attr(feature = "cli", arg(long))]
        pub project: Option<String>,
        /// Every chat from this source. Beside a chat, it picks that chat's source.
        #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = ["cite", "project", "before", "all"]))]
        pub source: Option<String>,
        /// Every message from before the start of this date.
        #[cfg_attr(feature = "cli", arg(long, value_name = "DATE"))]
        pub before: Option<String>,
        /// Everything.
        #[serde(default)]
        #[cfg_attr(feature = "cli", arg(long, alias = "everything"))]
        pub all: bool,
    }
}

/// The answer to [`Chats`].
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Chats"))]
#[non_exhaustive]
pub struct ChatList {
    /// The most recent first.
    pub chats: Vec<Chat>,
    /// Older chats follow.
    pub more: bool,
}

/// Reads a request's `now`. An offset in it names the time zone, while `Z` or none leaves that of `default`.
pub fn clock(now: Option<&str>, default: &ZonedDateTime) -> Result<ZonedDateTime> {
    let Some(text) = now else { return Ok(default.clone()) };
    let offset = Pieces::parse(text).ok().and_then(|pieces| pieces.to_numeric_offset());
    let zone = offset.filter(|_| !text.ends_with(['Z', 'z'])).map(TimeZone::fixed);
    Ok(period(text, default)?.start.to_zoned_datetime(zone.unwrap_or_else(|| default.time_zone().clone())))
}

impl Filters {
    fn resolve(&self, now: &ZonedDateTime) -> Result<Filter> {
        let start = |date: &Option<String>| date.as_ref().map(|date| Ok::<_, Error>(period(date, now)?.start));
        let (after, before) = (start(&self.after).transpose()?, start(&self.before).transpose()?);
        let filter =
            self.source.iter().fold(Filter { after, before, kind: self.kind, ..Filter::default() }, Filter::source);
        let filter = self.metadata.iter().cloned().fold(filter, Filter::metadata);
        if self.file.as_ref().is_some_and(|file| file.trim().is_empty()) {
            return Err(Error::Invalid("`file` is blank. Name a file, such as auth.rs, or leave it out".into()));
        }
        Ok(self.file.iter().fold(self.project.iter().fold(filter, Filter::project), Filter::file))
    }
}

impl Search {
    /// Reads its dates against its own clock, or else against `now`.
    pub fn resolve(self, now: &ZonedDateTime) -> Result<Query> {
        let now = clock(self.now.as_deref(), now)?;
        let filter = Filter { role: self.role, ..self.filters.resolve(&now)? };
        let query = Query::new(self.query)
            .by(self.by.unwrap_or_default())
            .mode(self.mode.unwrap_or_default())
            .filter(self.chat_id.into_iter().fold(filter, Filter::chat))
            .explain(self.explain)
            .closest(self.closest)
            .now(now);
        Ok(self.limit.into_iter().fold(query, |query, limit| query.limit(limit as usize)))
    }
}

impl Ibid {
    /// A page of [`chats`](Self::chats), with whether more follow. Without a limit, all that remain.
    pub fn list_chats(&self, which: &Chats) -> Result<ChatList> {
        let (offset, limit) = (which.offset.unwrap_or(0), which.limit.unwrap_or(u32::MAX));
        let one_more = offset..offset.saturating_add(limit).saturating_add(1);
        let mut chats = self.chats(&which.filters.resolve(&self.now())?, one_more)?;
        let more = chats.len() > limit as usize;
        chats.truncate(limit as usize);
        Ok(ChatList { chats, more })
    }
}

/// Its `now` is for [`clock`] and [`Ibid::at`].
impl From<Recall> for crate::Recall {
    fn from(Recall { question, budget, chat_id, source, window, metadata, .. }: Recall) -> Self {
        let recall = window.into_iter().fold(budget.into_iter().fold(Self::new(question), Self::budget), Self::window);
        let recall = metadata.into_iter().fold(recall, Self::metadata);
        chat_id.into_iter().fold(recall, |recall, chat_id| recall.chat(chat_id, source.as_deref()))
    }
}

impl Labels {
    /// A note with these labels. Without a text, it changes only them.
    pub fn note(&self, text: Option<String>) -> Note {
        let note = self.kind.iter().fold(text.map(Note::new).unwrap_or_default(), Note::kind);
        let note = Note { metadata: self.metadata.clone(), expires: self.expires.clone(), ..note };
        self.subject.iter().fold(self.topic.iter().fold(note, Note::topic), Note::subject)
    }
}

impl From<Remember> for Note {
    fn from(Remember { text, labels }: Remember) -> Self {
        labels.note(Some(text))
    }
}

impl Forget {
    /// Reads its date against `now`.
    pub fn resolve(self, now: &ZonedDateTime) -> Result<crate::Forget> {
        use crate::Forget as What;
        Ok(match (self.cite, self.chat_id, self.source, self.project, self.before, self.all) {
            (Some(cite), None, None, None, None, false) => What::Message(cite),
            (None, Some(chat_id), source, None, None, false) => What::chat(chat_id, source.as_deref()),
            (None, None, Some(source), None, None, false) => What::Source(source),
            (None, None, None, Some(project), None, false) => What::Project(project),
            (None, None, None, None, Some(date), false) => What::Before(period(&date, now)?.start),
            (None, None, None, None, None, true) => What::Everything,
            _ => {
                return Err(Error::Invalid(
                    "name exactly one of cite, chat_id, source, project, before and all".into(),
                ));
            }
        })
    }
}
