//! The kinds of source that are kept from an assistant.

use super::{Kind, Message, Role, Settings, SourceKind};

/// The default withholds nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Withheld {
    /// With all that was attached to one, or written beside it.
    pub chats: bool,
    /// All that is not from a chat.
    pub others: bool,
    documents: bool,
    mail: bool,
    events: bool,
}

impl Settings {
    pub(crate) fn withheld(&self) -> Withheld {
        let (documents, mail, events) = (!self.use_documents, !self.use_mail, !self.use_events);
        Withheld { chats: !self.chat_search, others: documents && mail && events, documents, mail, events }
    }
}

impl Withheld {
    pub fn is_everything(self) -> bool {
        self.chats && self.others
    }

    pub fn covers(self, kind: Option<Kind>, role: Role) -> bool {
        let by_kind =
            [(self.documents, SourceKind::Document), (self.mail, SourceKind::Mail), (self.events, SourceKind::Event)];
        let by_place = if role == Role::Other { self.others } else { self.chats };
        by_place || by_kind.iter().any(|(is_withheld, source)| *is_withheld && source.covers(kind, role))
    }

    pub fn covers_message(self, message: &Message) -> bool {
        self.covers(message.kind, message.role)
    }

    pub fn covers_whole(self, source: SourceKind) -> bool {
        match source {
            SourceKind::Chat => self.chats,
            SourceKind::Document => self.documents,
            SourceKind::Mail => self.mail,
            SourceKind::Event => self.events,
        }
    }
}
