//! GitHub Copilot's chats, from its command line and from VS Code.

pub(super) mod cli;
pub(super) mod editor;
mod replay;
