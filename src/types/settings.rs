//! The user's switches.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

/// The user's switches. [`Ibid::configure`](crate::Ibid::configure) sets one by its name in JSON.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Settings {
    /// Memories are used and made. Off is the pause: what is said meanwhile never feeds memory.
    pub memory: bool,
    /// Recall quotes past chats.
    pub chat_search: bool,
    /// An assistant is handed passages of documents, attachments and artifacts.
    pub use_documents: bool,
    /// The same for mail, with its attachments.
    pub use_mail: bool,
    /// The same for the events of calendars.
    pub use_events: bool,
    /// Sensitive statements are saved without being asked for. Turning it off erases those.
    pub sensitive: bool,
    /// What matters less moves to the background.
    pub priority: bool,
    /// What the assistant leaves open in a live chat is kept for a few days.
    pub afterstate: bool,
    /// A process that keeps searching builds a graph of the vectors in memory, and searches through that.
    pub vector_graph: bool,
    /// Messages older than this many days are forgotten.
    pub keep_chats: Option<u32>,
    /// Memories that have not been said or changed for this many days are erased, unless pinned.
    pub keep_memories: Option<u32>,
    /// The organisation has switched memory off for everyone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub memory_unavailable: bool,
    /// The most days that the organisation allows for `keep-chats`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_chats_at_most: Option<u32>,
}

impl Settings {
    /// What was said before this is not kept.
    pub(crate) fn oldest_chat(&self) -> Option<Timestamp> {
        self.keep_chats.map(cutoff)
    }

    pub(crate) fn oldest_memory(&self) -> Option<Timestamp> {
        self.keep_memories.map(cutoff)
    }
}

/// The start of the day that lies `days` back, so that retention erases at most once a day. It goes by the real clock
/// alone: pretending that it is later must not erase anything.
pub(crate) fn cutoff(days: u32) -> Timestamp {
    const DAY: i64 = 24 * 60 * 60;
    let today = Timestamp::now().as_second().div_euclid(DAY);
    Timestamp::UNIX_EPOCH + SignedDuration::from_secs((today - i64::from(days)) * DAY)
}
