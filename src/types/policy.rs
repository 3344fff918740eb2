//! What an organisation has decided for every store under one home.

use std::num::NonZero;

use serde::{Deserialize, Serialize};

use super::Settings;
use crate::advice;

/// It binds every user, whatever their own settings say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    /// Without it, no store holds a memory or makes one. Custom instructions stay.
    pub memory_available: bool,
    /// Whether a new user's memory is on before they switch it on.
    pub memory_starts_on: bool,
    /// The most days that a message is kept for. A user may choose fewer.
    pub longest_retention: Option<NonZero<u16>>,
}

impl Default for Policy {
    fn default() -> Self {
        Self { memory_available: true, memory_starts_on: true, longest_retention: None }
    }
}

impl Policy {
    /// The user's own settings, as far as they are allowed.
    pub fn bind(&self, own: Settings) -> Settings {
        let longest = self.longest_retention.map(|days| u32::from(days.get()));
        Settings {
            memory: own.memory && self.memory_available,
            memory_unavailable: !self.memory_available,
            keep_chats: own.keep_chats.into_iter().chain(longest).min(),
            keep_chats_at_most: longest,
            ..own
        }
    }
}

const UNAVAILABLE: &str = "the organisation has switched memory off for everyone";
const ASK: &str = "Only its administrator can change that";

impl Settings {
    /// Why memory is off, and the next step. `paused` is how the caller words the user's own pause.
    pub(crate) fn why_no_memory(&self, paused: &'static str) -> (&'static str, &'static str) {
        if self.memory_unavailable { (UNAVAILABLE, ASK) } else { (paused, advice::RESUME_MEMORY) }
    }

    /// Why the policy does not allow a value, which is spelled as it is stored.
    pub(crate) fn objection(&self, key: &str, value: &str) -> Option<String> {
        match (key, self.keep_chats_at_most) {
            ("memory", _) if value == "on" && self.memory_unavailable => Some(format!("{UNAVAILABLE}. {ASK}")),
            ("keep-chats", Some(most)) if !value.parse().is_ok_and(|days: u32| days <= most) => Some(format!(
                "the organisation keeps chats for at most {most} days. Choose {most} or fewer, or ask its administrator"
            )),
            _ => None,
        }
    }
}
