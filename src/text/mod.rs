//! Tokens, sentences, chunks, and dates as people say them.

pub(crate) mod dates;
