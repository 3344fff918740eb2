//! Learns about the user from past chats.

pub(crate) mod judge;
