//! Learns about the user from past chats.

pub(crate) mod afterstate;
pub(crate) mod blocks;
pub(crate) mod commands;
pub(crate) mod judge;
pub(crate) mod llm;
