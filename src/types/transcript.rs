//! A chat on its way into the ledger.

use jiff::Timestamp;

use super::{Branch, ChatMode, Kind, Message, Metadata, ProjectMode, Repository, Role};

/// The source of a message that names none.
pub(crate) const NATIVE: &str = "native";
/// The sources of documents, threads of mail and events, each of which is kept as a chat.
pub(crate) const FILE: &str = "file";
pub(crate) const MAIL: &str = "mail";
pub(crate) const CALENDAR: &str = "calendar";

/// A chat, or the next piece of one: a long chat may arrive in several, in order.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Transcript {
    pub head: ChatHead,
    pub turns: Vec<ImportedMessage>,
}

/// What is known of the chat as a whole. `None` leaves a stored value as it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct ChatHead {
    pub source: String,
    pub chat_id: String,
    pub naming: Naming,
    pub title: Option<String>,
    pub project: Option<String>,
    /// If set, it decides the project, and `project` is only the name that is preferred.
    pub repository: Option<Repository>,
    pub mode: Option<ChatMode>,
    pub project_mode: Option<ProjectMode>,
    pub url: Option<String>,
    pub folder: Option<String>,
    pub git_branch: Option<String>,
    /// The git remote that the log recorded. `workspace::head` sets it.
    pub remote: Option<String>,
    pub forked_from: Option<String>,
    /// When the source last changed the chat, so that an old export cannot roll back a newer one.
    pub as_of: Option<Timestamp>,
    /// The turns are all that it holds now, as when a file is read again. Stored ones that it lacks are removed.
    pub is_whole: bool,
    /// Nobody asked for this very file: `sync` came upon it.
    pub is_followed: bool,
}

/// Where a chat's id comes from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Naming {
    #[default]
    Given,
    /// From its opening, which another chat may share.
    Derived,
    /// The same, in a later piece of the chat.
    Continued,
}

impl Naming {
    pub fn of(given: &Option<String>) -> Self {
        if given.is_some() { Self::Given } else { Self::Derived }
    }
}

/// A [`Message`] without its chat's fields.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ImportedMessage {
    pub message_id: String,
    pub role: Role,
    pub text: String,
    pub time: Option<Timestamp>,
    pub speaker: Option<String>,
    /// `None` keeps a stored message's place, and puts a new one where it stands among `turns`.
    pub seq: Option<u32>,
    pub parent_id: Option<String>,
    pub branch: Option<Branch>,
    pub kind: Option<Kind>,
    pub file: Option<String>,
    pub page: Option<u32>,
    pub heading: Option<String>,
    pub removed: bool,
    pub revision: Option<u32>,
    pub masked: bool,
    pub metadata: Metadata,
    /// The files that the agent edited in this turn, as the log names them. An empty list leaves a stored one.
    pub files: Vec<String>,
}

impl ImportedMessage {
    pub fn new(message_id: impl Into<String>, role: Role, text: impl Into<String>) -> Self {
        Self {
            message_id: message_id.into(),
            role,
            text: text.into(),
            time: None,
            speaker: None,
            seq: None,
            parent_id: None,
            branch: None,
            kind: None,
            file: None,
            page: None,
            heading: None,
            removed: false,
            revision: None,
            masked: false,
            metadata: Metadata::default(),
            files: Vec::new(),
        }
    }
}

impl From<Message> for Transcript {
    fn from(message: Message) -> Self {
        let repository = message.repository.map(|address| Repository::addressed(&address, message.folder.as_deref()));
        let head = ChatHead {
            source: message.source.unwrap_or_else(|| NATIVE.to_owned()),
            chat_id: message.chat_id,
            naming: Naming::Given,
            title: message.title,
            project: message.project,
            repository,
            mode: message.mode,
            project_mode: message.project_mode,
            url: message.url,
            folder: message.folder,
            git_branch: message.git_branch,
            remote: None,
            forked_from: message.forked_from,
            as_of: None,
            is_whole: false,
            is_followed: false,
        };
        let turn = ImportedMessage {
            message_id: message.message_id,
            role: message.role,
            text: message.text,
            time: message.time,
            speaker: message.speaker,
            seq: message.seq,
            parent_id: message.parent_id,
            branch: message.branch,
            kind: message.kind,
            file: message.file,
            page: message.page,
            heading: message.heading,
            removed: message.removed,
            revision: message.revision,
            masked: message.masked,
            metadata: message.metadata,
            files: message.files,
        };
        Self { head, turns: vec![turn] }
    }
}

impl Transcript {
    /// Appends `next` if it continues this chat, and otherwise hands it back.
    pub fn absorb(&mut self, next: Self) -> Option<Self> {
        let (head, later) = (&mut self.head, next.head);
        // Whether a chat may change its project is for the write gate to say.
        let moves = head.project.is_some() && later.project.is_some() && head.project != later.project;
        if moves || (&head.source, &head.chat_id) != (&later.source, &later.chat_id) {
            return Some(Self { head: later, turns: next.turns });
        }
        head.title = later.title.or(head.title.take());
        head.project = later.project.or(head.project.take());
        head.repository = later.repository.or(head.repository.take());
        head.mode = later.mode.or(head.mode);
        head.project_mode = later.project_mode.or(head.project_mode);
        head.url = later.url.or(head.url.take());
        head.folder = later.folder.or(head.folder.take());
        head.git_branch = later.git_branch.or(head.git_branch.take());
        head.forked_from = later.forked_from.or(head.forked_from.take());
        head.as_of = later.as_of.max(head.as_of);
        self.turns.extend(next.turns);
        None
    }
}
