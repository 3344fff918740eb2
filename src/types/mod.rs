//! Plain types: messages, chats, citations, memories and settings.

mod block;
mod cite;
mod invitation;
mod labels;
mod memory;
mod message;
mod metadata;
mod policy;
mod record;
mod repository;
mod resume;
#[cfg(feature = "schema")]
mod schema;
mod settings;
mod summary;
mod transcript;
mod vocabulary;
mod withheld;

#[cfg(feature = "schema")]
pub(crate) use self::schema::Time;
pub(crate) use block::{Block, FieldType};
pub use cite::Cite;
pub(crate) use cite::{derived_id, id_hash, message_key, words_hash};
pub(crate) use invitation::Carrier;
pub use labels::{
    Action, Branch, ChatMode, Kind, MemoryKind, MemoryStatus, Origin, Pin, ProjectMode, Role, SourceKind, Subject,
};
pub use memory::{Evidence, Memory, MemoryChange, MemoryVersion, Note, Replaced};
pub(crate) use memory::{ImportedNote, MAX_MEMORY_CHARS, NEVER};
pub use message::{Chat, Message, Project};
pub use metadata::Metadata;
pub(crate) use policy::Policy;
pub use record::{ChatRecord, Quotation};
pub(crate) use repository::{Repository, plain_path, plain_remote};
pub(crate) use resume::{is_agent, is_with_agent, resume_command};
pub use settings::Settings;
pub(crate) use settings::cutoff;
pub use summary::{Section, Summary, Topic};
pub(crate) use transcript::{CALENDAR, ChatHead, FILE, ImportedMessage, MAIL, NATIVE, Naming, Transcript};
pub(crate) use withheld::Withheld;

/// The longest text of one message.
pub(crate) const MAX_MESSAGE_BYTES: usize = 16 << 20;
