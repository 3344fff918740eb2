//! Plain types: messages, chats and citations.

mod cite;
mod labels;
mod message;
mod resume;
mod transcript;

pub use cite::Cite;
pub(crate) use cite::{derived_id, id_hash, message_key};
pub use labels::{Branch, ChatMode, Kind, ProjectMode, Role};
pub use message::{Chat, Message, Project};
pub(crate) use resume::resume_command;
pub(crate) use transcript::{ChatHead, NATIVE, Transcript, Turn};
