//! The user's switches, and what turning each one does.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::Store;
use crate::advice;
use crate::error::{Error, Result};
use crate::ledger::{Closure, Forget, Record, Viewpoint};
use crate::memory::{erase_unasked_sensitive, is_unasked_sensitive, is_untouched_since};
use crate::types::{Settings, cutoff};

const SWITCHES: [&str; 9] = [
    "memory",
    "chat-search",
    "use-documents",
    "use-mail",
    "use-events",
    "sensitive",
    "priority",
    "afterstate",
    "vector-graph",
];
const PERIODS: [&str; 2] = ["keep-chats", "keep-memories"];

/// What a setting would erase at once. It gives no names, since closed projects count too.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Loss {
    /// The chats that go whole.
    pub chats: u64,
    /// The messages that go.
    pub messages: u64,
    /// The memories that go.
    pub memories: u64,
}

impl Loss {
    /// Whether nothing would be erased.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// As in `12 messages, 1 whole chat, 2 memories`.
impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.messages, "message", "messages"),
            (self.chats, "whole chat", "whole chats"),
            (self.memories, "memory", "memories"),
        ];
        let counted =
            |(count, one, many)| (count > 0).then(|| format!("{count} {}", if count == 1 { one } else { many }));
        let parts: Vec<String> = counts.into_iter().filter_map(counted).collect();
        if parts.is_empty() { f.write_str("nothing") } else { f.write_str(&parts.join(", ")) }
    }
}

/// The value as it is stored.
fn spelled(key: &str, value: &str) -> Result<String> {
    let (value, is_switch) = (value.trim().to_lowercase(), SWITCHES.contains(&key));
    let days = value.trim_end_matches("days").trim_end_matches('d').trim().parse::<u16>().ok().filter(|&days| days > 0);
    match (value.as_str(), days) {
        _ if key == "blocks" || key.starts_with("sync.") || key.starts_with("llm.") => {
            let file = if key == "blocks" { "blocks.toml" } else { "config.toml" };
            Err(Error::Invalid(format!(
                "that is set in a file. Edit {file} in the store's folder, or {}",
                advice::LOAD_SETTINGS
            )))
        }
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

impl Store {
    /// The value as it is stored, if the organisation's policy allows it.
    fn allowed(&self, key: &str, value: &str) -> Result<String> {
        let value = spelled(key, value)?;
        let objection = self.ledger.read(|reader| reader.settings())?.objection(key, &value);
        objection.map_or(Ok(value), |why| Err(Error::Invalid(why)))
    }

    pub(super) fn loss_before(&self, before: Timestamp) -> Result<Loss> {
        let report = self.preview_forget(&Viewpoint::Owner, &Forget::Expired(before))?;
        Ok(Loss { chats: report.chats, messages: report.messages, memories: report.memories.len() as u64 })
    }

    pub fn preview_configure(&self, key: &str, value: &str) -> Result<Loss> {
        let key = key.replace('_', "-");
        let value = self.allowed(&key, value)?;
        let memories = |goes: &dyn Fn(&Record) -> bool| {
            let records = self.ledger.read(|reader| reader.records())?;
            let count = records.iter().filter(|record| !record.body.withdrawn && goes(record)).count();
            Ok(Loss { memories: count as u64, ..Loss::default() })
        };
        match (key.as_str(), value.parse().ok().map(cutoff)) {
            ("keep-chats", Some(before)) => self.loss_before(before),
            ("keep-memories", Some(before)) => memories(&|record| is_untouched_since(record, before)),
            ("sensitive", _) if value == "off" && self.ledger.read(|reader| reader.settings())?.sensitive => {
                memories(&is_unasked_sensitive)
            }
            _ => Ok(Loss::default()),
        }
    }

    pub fn configure(&self, key: &str, value: &str, now: Timestamp) -> Result<Settings> {
        let key = key.replace('_', "-");
        let value = self.allowed(&key, value)?;
        let settings = self.ledger.write(|writer| {
            let before = writer.settings()?;
            writer.set_setting(&key, &value)?;
            let after = writer.settings()?;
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
                erase_unasked_sensitive(writer)?;
            }
            Ok(after)
        })?;
        self.apply_retention()?;
        self.purge_or_say_so()?;
        Ok(settings)
    }
}
