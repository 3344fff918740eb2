//! Messages and chats as callers see them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Branch, ChatMode, ChatRecord, Kind, Metadata, ProjectMode, Role, SourceKind};

/// One message. As JSON, it is a line of the native format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Message {
    /// The source's own id for the chat.
    pub chat_id: String,
    /// The source's own id for the message, unique within the chat.
    pub message_id: String,
    /// Who it is from.
    pub role: Role,
    /// What was said.
    pub text: String,
    /// When it was said, if known.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::types::Time>"))]
    pub time: Option<Timestamp>,
    /// The speaker's name, where a chat has several people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// The chat's title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The chat's project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// Where the chat came from, such as `chatgpt`. By default `native`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The place in the chat. By default, after the messages before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seq: Option<u32>,
    /// The message that this one follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<String>,
    /// Set outside the main thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<Branch>,
    /// Set for all that was not typed or spoken in a chat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// The file that this is a section of: a document's path, or an attachment's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The page of that file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// The headings that it stands under, outermost first, joined by ` > `.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    /// Its file no longer holds it. It is not found, but its citations open.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    /// The chat's mode, if not normal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<ChatMode>,
    /// The mode of the chat's project, if not open. It applies unless the store has a mode for that project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_mode: Option<ProjectMode>,
    /// Which of this message's texts this is, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
    /// The chat at its vendor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The folder that a coding agent worked in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The remote or the path by which the project is known. With it, `project` is only the name that is preferred.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// The git branch that a coding agent worked on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git_branch: Option<String>,
    /// The files that a coding agent edited in this turn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The chat that this one was forked from, or the mails that brought an event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forked_from: Option<String>,
    /// The caller's own labels.
    #[serde(default, skip_serializing_if = "Metadata::is_empty")]
    pub metadata: Metadata,
    /// Whether a secret in the text was masked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
}

impl Message {
    /// A message with no time. Set its other fields as needed.
    pub fn new(chat_id: impl Into<String>, message_id: impl Into<String>, role: Role, text: impl Into<String>) -> Self {
        Self {
            chat_id: chat_id.into(),
            message_id: message_id.into(),
            role,
            text: text.into(),
            time: None,
            speaker: None,
            title: None,
            project: None,
            source: None,
            seq: None,
            parent_id: None,
            branch: None,
            kind: None,
            file: None,
            page: None,
            heading: None,
            removed: false,
            mode: None,
            project_mode: None,
            revision: None,
            url: None,
            folder: None,
            repository: None,
            git_branch: None,
            files: Vec::new(),
            forked_from: None,
            metadata: Metadata::default(),
            masked: false,
        }
    }

    /// Where it stands in its file, as in `page 3` or `Rent > Deposit`.
    pub fn place(&self) -> Option<String> {
        let places: Vec<String> =
            self.page.map(|page| format!("page {page}")).into_iter().chain(self.heading.clone()).collect();
        (!places.is_empty()).then(|| places.join(", "))
    }

    /// The last part of [`file`](Self::file).
    pub fn file_name(&self) -> Option<&str> {
        self.file.as_deref()?.rsplit(['/', '\\']).next()
    }

    /// The same message, said at `time`.
    #[must_use]
    pub fn at(mut self, time: Timestamp) -> Self {
        self.time = Some(time);
        self
    }
}

/// A stored chat, without its messages.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Chat {
    /// The source's own id for the chat.
    pub chat_id: String,
    /// Where it came from.
    pub source: String,
    /// Whether it is a chat, or a document, a thread of mail or an event that is kept like one.
    pub kind: SourceKind,
    /// Its title, or if it was given none, the opening of its first real prompt.
    pub title: Option<String>,
    /// Its project.
    pub project: Option<String>,
    /// Whether it takes part in memory.
    pub mode: ChatMode,
    /// The chat at its vendor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// How many messages it holds.
    pub messages: u64,
    /// The time of its earliest message.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::types::Time>"))]
    pub started: Option<Timestamp>,
    /// The time of its latest message.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::types::Time>"))]
    pub updated: Option<Timestamp>,
    /// What was asked, and what came of it.
    pub record: ChatRecord,
    #[serde(skip)]
    pub(crate) is_titled_by_prompt: bool,
}

/// A group of chats.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Project {
    /// Its name.
    pub name: String,
    /// How far it is closed off.
    pub mode: ProjectMode,
    /// How many chats it holds.
    pub chats: u64,
}
