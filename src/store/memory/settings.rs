//! The user's switches, and what turning each one does.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::Store;
use crate::chat::Pin;
use crate::error::{Error, Result};
use crate::ledger::{Closure, Forget, Reader, Record, Viewpoint, Writer};
use crate::memory::INSTRUCTIONS;
use crate::text::dates::DAY;

const SWITCHES: [&str; 5] = ["memory", "chat-search", "sensitive", "priority", "afterstate"];
const PERIODS: [&str; 2] = ["keep-chats", "keep-memories"];

/// The user's switches. [`Ibid::configure`](crate::Ibid::configure) sets one by its name in JSON.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "serve", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Settings {
    /// Memories are used and made. Off is the pause: what is said meanwhile never feeds memory.
    pub memory: bool,
    /// Recall quotes past chats.
    pub chat_search: bool,
    /// Sensitive statements are saved without being asked for. Turning it off erases those.
    pub sensitive: bool,
    /// What matters less moves to the background.
    pub priority: bool,
    /// What the assistant leaves open in a live chat is kept for a few days.
    pub afterstate: bool,
    /// Messages older than this many days are forgotten.
    pub keep_chats: Option<u32>,
    /// Memories that have not been said or changed for this many days are erased, unless pinned.
    pub keep_memories: Option<u32>,
}

impl Settings {
    pub(crate) fn read(reader: &Reader<'_>) -> Result<Self> {
        let stored = reader.settings()?;
        let switch = |key: &str, default| stored.get(key).map_or(default, |value| value == "on");
        let days = |key: &str| stored.get(key).and_then(|value| value.parse().ok());
        Ok(Self {
            memory: switch("memory", true),
            chat_search: switch("chat-search", true),
            sensitive: switch("sensitive", false),
            priority: switch("priority", true),
            afterstate: switch("afterstate", false),
            keep_chats: days("keep-chats"),
            keep_memories: days("keep-memories"),
        })
    }
}

/// The value as it is stored.
fn spelled(key: &str, value: &str) -> Result<String> {
    let (value, is_switch) = (value.trim().to_lowercase(), SWITCHES.contains(&key));
    let days = value.trim_end_matches("days").trim_end_matches('d').trim().parse::<u16>().ok().filter(|&days| days > 0);
    match (value.as_str(), days) {
        _ if !is_switch && !PERIODS.contains(&key) => Err(Error::Invalid(format!(
            "{key:?} is not a setting. Use one of: {}, {}",
            SWITCHES.join(", "),
            PERIODS.join(", ")
        ))),
        ("off" | "false" | "no", _) => Ok("off".into()),
        ("on" | "true" | "yes", _) if is_switch => Ok("on".into()),
        (_, Some(days)) if !is_switch => Ok(days.to_string()),
        _ => Err(Error::Invalid(format!(
            "{key} takes {} or off, not {value:?}",
            if is_switch { "on" } else { "a number of days" }
        ))),
    }
}

fn rows_where(writer: &Writer<'_>, pick: impl Fn(&Record) -> bool) -> Result<Vec<i64>> {
    Ok(writer.records()?.iter().filter(|record| pick(record)).map(|record| record.row).collect())
}

/// The start of the day that lies `days` back, so that retention erases at most once a day.
fn cutoff(days: u32) -> Timestamp {
    let today = Timestamp::now().as_second().div_euclid(DAY);
    Timestamp::UNIX_EPOCH + SignedDuration::from_secs((today - i64::from(days)) * DAY)
}

impl Store {
    pub fn configure(&self, key: &str, value: &str, now: Timestamp) -> Result<Settings> {
        let key = key.replace('_', "-");
        let value = spelled(&key, value)?;
        let settings = self.ledger.write(|writer| {
            let before = Settings::read(writer)?;
            writer.set_setting(&key, &value)?;
            let after = Settings::read(writer)?;
            for (reason, was_open, is_open) in
                [(Closure::Pause, before.memory, after.memory), (Closure::Sensitive, before.sensitive, after.sensitive)]
            {
                match (was_open, is_open) {
                    (true, false) => writer.begin_closure(reason, now)?,
                    (false, true) => writer.end_closure(reason, now)?,
                    _ => {}
                }
            }
            if before.sensitive && !after.sensitive {
                writer.erase_memories(
                    &rows_where(writer, |record| record.body.sensitive && !record.body.by_hand)?,
                    false,
                )?;
            }
            Ok(after)
        })?;
        self.apply_retention()?;
        self.purge_or_say_so()?;
        Ok(settings)
    }

    /// Erases every memory but custom instructions, and closes the chats so far to memory. Returns how many.
    pub fn reset_memory(&self, now: Timestamp) -> Result<u64> {
        let erased = self.ledger.write(|writer| {
            let rows = rows_where(writer, |record| record.origin != INSTRUCTIONS)?;
            writer.erase_memories(&rows, false)?;
            writer.begin_closure(Closure::Reset, now)?;
            writer.end_closure(Closure::Reset, now)?;
            Ok(rows.len() as u64)
        })?;
        self.purge_or_say_so()?;
        Ok(erased)
    }

    /// A damaged store must still open, and says what is wrong when it is used.
    pub fn apply_retention_on_opening(&self) {
        if self.ledger.exists()
            && let Err(error) = self.apply_retention()
            && !matches!(error, Error::Damaged { .. })
        {
            self.notice(&format!("The retention period could not be applied: {error}"));
        }
    }

    /// Goes by the real clock alone: pretending that it is later must not erase anything.
    pub fn apply_retention(&self) -> Result<()> {
        let settings = self.ledger.read(Settings::read)?;
        if let Some(before) = settings.keep_chats.map(cutoff)
            && self.ledger.read(|reader| reader.any_message_before(before))?
        {
            let erased = self.forget(&Viewpoint::Owner, &Forget::Before(before))?.messages;
            self.notice(&format!("Forgot {erased} messages that were older than `keep-chats` allows."));
        }
        let Some(before) = settings.keep_memories.map(cutoff) else { return Ok(()) };
        let is_expired = |record: &Record| {
            let touched = if record.body.by_hand { record.said().max(record.updated) } else { record.said() };
            touched < before && record.body.pin != Pin::Pinned && record.origin != INSTRUCTIONS
        };
        if self.ledger.read(|reader| reader.records())?.iter().any(is_expired) {
            self.ledger.write(|writer| writer.erase_memories(&rows_where(writer, is_expired)?, false))?;
            self.notice("Erased the memories that were older than `keep-memories` allows.");
            self.purge_or_say_so()?;
        }
        Ok(())
    }

    pub(super) fn purge_or_say_so(&self) -> Result<()> {
        if !self.purge()? {
            self.notice("Another process is reading the store, so the erased text stays on disk until the next command after it.");
        }
        Ok(())
    }
}
