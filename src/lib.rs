//! A local memory for AI assistants.

mod chat;
mod embed;
mod error;
mod import;
mod progress;
mod text;

pub use chat::{Branch, Chat, ChatMode, Cite, Kind, Message, ProjectMode, Role};
pub use error::{Error, Result};
pub use progress::Progress;
