//! Plain types: messages, chats and citations.

mod cite;
mod labels;
mod memory;
mod message;
mod resume;
#[cfg(feature = "serve")]
mod schema;
mod transcript;

#[cfg(feature = "serve")]
pub(crate) use self::schema::Time;
pub use cite::Cite;
pub(crate) use cite::{derived_id, id_hash, message_key, words_hash};
pub use labels::{Branch, ChatMode, Kind, MemoryStatus, Pin, ProjectMode, Role};
pub use memory::{Evidence, Memory, MemoryVersion, Note};
pub(crate) use memory::{INSTRUCTIONS, ImportedNote};
pub use message::{Chat, Message, Project};
pub(crate) use resume::resume_command;
pub(crate) use transcript::{ChatHead, NATIVE, Transcript, Turn};
