//! The vocabularies of chats and memories. Their spellings are stored, so they never change.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::transcript::{CALENDAR, FILE, MAIL};
use super::vocabulary::{open_vocabulary, vocabulary};
use crate::error::Error;

vocabulary! {
    /// Who a message is from.
    Role, "role" {
        /// A person.
        User = "user",
        /// The assistant.
        Assistant = "assistant",
        /// A tool call or its output.
        Tool = "tool",
        /// The author of a document, a mail or an event. Nothing is learned from their words, whoever they are.
        Other = "other",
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
        /// A long paste, or a section of a file that was attached to a chat or a mail.
        Attachment = "attachment",
        /// A section of a file, or a document that the assistant wrote beside the chat.
        Document = "document",
        /// A mail, without what it quotes of earlier ones.
        Mail = "mail",
        /// An event in a calendar. Its time is when it starts.
        Event = "event",
    }
}

vocabulary! {
    /// What sort of source a passage is from.
    #[derive(Default, PartialOrd, Ord)]
    #[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
    SourceKind, "kind" {
        /// What was typed or spoken in a chat.
        #[default]
        Chat = "chat",
        /// A file, an attachment, a Canvas text or an artifact.
        Document = "document",
        /// A mail, or one of its attachments.
        Mail = "mail",
        /// An event in a calendar.
        Event = "event",
    }
}

impl SourceKind {
    /// What the chats of a source are, as a whole.
    pub(crate) fn of_source(source: &str) -> Self {
        match source {
            FILE => Self::Document,
            MAIL => Self::Mail,
            CALENDAR => Self::Event,
            _ => Self::Chat,
        }
    }

    pub(crate) fn of(kind: Option<Kind>) -> Self {
        match kind {
            None => Self::Chat,
            Some(Kind::Attachment | Kind::Document) => Self::Document,
            Some(Kind::Mail) => Self::Mail,
            Some(Kind::Event) => Self::Event,
        }
    }

    /// A mail's attachment is a document too, so it counts as both.
    pub(crate) fn covers(self, kind: Option<Kind>, role: Role) -> bool {
        self == Self::of(kind) || (self, kind, role) == (Self::Mail, Some(Kind::Attachment), Role::Other)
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
        /// It is likely but not sure, and not in force until the user accepts it or says it afresh.
        Suggested = "suggested",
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

vocabulary! {
    /// What a memory is about.
    #[derive(Default)]
    Subject, "subject" {
        /// The user, and the people in their life.
        #[default]
        User = "user",
        /// The work at hand. Such a memory stays with its project.
        Project = "project",
        /// The user's team.
        Team = "team",
        /// The assistant.
        Agent = "agent",
    }
}

vocabulary! {
    /// What happened to a memory.
    Action, "action" {
        /// It is new.
        Added = "added",
        /// It waits for the user's review.
        Suggested = "suggested",
        /// A repeat gave it more evidence.
        Joined = "joined",
        /// It has a new version.
        Updated = "updated",
        /// It no longer holds.
        Superseded = "superseded",
        /// It is not to be mentioned.
        Muted = "muted",
        /// The dream that made it was taken back, or it gave way to a better suggestion.
        Withdrawn = "withdrawn",
        /// Nothing was saved.
        Refused = "refused",
    }
}

open_vocabulary! {
    /// What sort of statement a memory is.
    #[derive(Default)]
    MemoryKind {
        /// Who the user is.
        Profile = "profile",
        /// A taste.
        Preference = "preference",
        /// How the user wants to be answered. It stands in every pack.
        Instruction = "instruction",
        /// Anything else that holds.
        #[default]
        Fact = "fact",
        /// Something that is to come.
        Plan = "plan",
        /// The assistant said that it would do something.
        Promise = "promise",
        /// The assistant asked, and has had no answer.
        OpenQuestion = "open question",
        /// The assistant advised against something.
        Disagreement = "disagreement",
    } else
    /// A kind of the user's own.
    Other
}

open_vocabulary! {
    /// How a memory came.
    #[derive(Default)]
    Origin {
        /// It was handed to `remember`.
        #[default]
        Saved = "saved",
        /// It is the custom instructions.
        Instructions = "instructions",
        /// It was said in a live turn.
        Chat = "chat",
        /// A dream found it.
        Dream = "dream",
        /// The assistant left it open.
        Afterstate = "afterstate",
    } else
    /// What it was imported from, such as `claude-code`.
    Imported
}
