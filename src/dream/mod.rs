//! Learns about the user from past chats.

pub(crate) mod commands;
pub(crate) mod judge;
