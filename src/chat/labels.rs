//! The closed vocabularies of a chat. Their spellings are stored, so they never change.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::Error;

macro_rules! vocabulary {
    ($(#[$meta:meta])* $name:ident, $what:literal { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "serve", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),+];

            /// The spelling used in JSON and on the command line.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(word: &str) -> Result<Self, Error> {
                let found = Self::ALL.iter().find(|known| known.as_str().eq_ignore_ascii_case(word));
                found.copied().ok_or_else(|| {
                    Error::Invalid(format!("{word:?} is not a {}. Use one of: {}", $what, [$($word),+].join(", ")))
                })
            }
        }
    };
}

vocabulary! {
    /// Who a message is from.
    Role, "role" {
        /// A person.
        User = "user",
        /// The assistant.
        Assistant = "assistant",
        /// A tool call or its output.
        Tool = "tool",
    }
}

vocabulary! {
    /// Where a message stands, if outside its chat's main thread.
    Branch, "branch" {
        /// Replaced by an edit, a retry or a rewind.
        Abandoned = "abandoned",
        /// Said between an agent and its subagent.
        Subagent = "subagent",
    }
}

vocabulary! {
    /// What a message is, if not something typed or spoken in the chat.
    Kind, "kind" {
        /// A file or a long paste that the user attached.
        Attachment = "attachment",
        /// A document that the assistant wrote beside the chat.
        Document = "document",
    }
}

vocabulary! {
    /// Whether a chat takes part in memory.
    #[derive(Default)]
    ChatMode, "chat mode" {
        /// An ordinary chat.
        #[default]
        Normal = "normal",
        /// Searchable, but marked as excluded from memory.
        NoMemory = "no-memory",
    }
}

vocabulary! {
    /// How far a project is closed off.
    #[derive(Default)]
    ProjectMode, "project mode" {
        /// Reads all that is visible, and its chats are visible from outside.
        #[default]
        Open = "open",
        /// Reads only its own chats, and none is visible from outside.
        Separate = "separate",
        /// As `Separate`, and shares nothing with the account.
        Isolated = "isolated",
    }
}

vocabulary! {
    /// Whether a memory still holds.
    #[derive(Default)]
    MemoryStatus, "status" {
        /// As far as ibid knows, it does.
        #[default]
        Current = "current",
        /// A later statement replaced or withdrew it.
        Superseded = "superseded",
        /// A plan or a passing state whose date has passed.
        Elapsed = "elapsed",
        /// The user does not want it mentioned.
        Muted = "muted",
    }
}

vocabulary! {
    /// The user's say on a memory's priority.
    #[derive(Default)]
    Pin, "priority" {
        /// By recency, and by how often its topic comes up.
        #[default]
        Auto = "auto",
        /// Always in front, and in every pack that has room.
        Pinned = "pinned",
        /// Always in the background.
        Lowered = "lowered",
    }
}
