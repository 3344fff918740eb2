//! Citations and derived ids. Both rules are part of the store's format, and never change.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::error::Error;

/// Crockford's base 32, which has no letters that look like digits.
const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const KEY_DIGITS: usize = 12;

/// Points at a byte range of one revision of one message, as in `7k2m9x4qv1bd:0-118`.
///
/// It depends only on the message's identity, so it opens in any store that holds the message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cite {
    pub(crate) key: u64,
    start: usize,
    end: usize,
}

impl Cite {
    pub(crate) fn new(key: u64, range: Range<usize>) -> Self {
        Self { key, start: range.start, end: range.end }
    }

    /// The cited bytes of the message's text.
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    /// A citation of other bytes of the same message.
    #[must_use]
    pub fn with_range(self, range: Range<usize>) -> Self {
        Self::new(self.key, range.start..range.end.max(range.start))
    }
}

impl fmt::Display for Cite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}-{}", spell(self.key), self.start, self.end)
    }
}

impl FromStr for Cite {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (key, range) = text.trim().trim_matches(['[', ']']).split_once(':')?;
            let (start, end) = range.split_once('-')?;
            let (start, end) = (start.parse().ok()?, end.parse().ok()?);
            let digit = |byte: u8| DIGITS.iter().position(|&digit| digit == byte.to_ascii_lowercase());
            if key.len() != KEY_DIGITS || start > end {
                return None;
            }
            let key = key.bytes().try_fold(0, |key, byte| Some(key << 5 | digit(byte)? as u64))?;
            Some(Self { key, start, end })
        };
        parse().ok_or_else(|| {
            Error::Invalid(format!("{text:?} is not a citation. Copy one from a search hit, like 7k2m9x4qv1bd:0-118"))
        })
    }
}

impl Serialize for Cite {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Cite {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// The hash in a citation.
pub(crate) fn message_key(source: &str, chat_id: &str, message_id: &str, revision: u32) -> u64 {
    hash(&[source, chat_id, message_id, &revision.to_string()])
}

/// An id for a chat or message that has none, from its content and position as the source gave them.
pub(crate) fn derived_id(parts: &[&str]) -> String {
    spell(hash(parts))
}

/// Stands for an id or a name where that must not be readable.
pub(crate) fn id_hash(id: &str) -> i64 {
    hash(&[id]).cast_signed()
}

/// Equal for texts that differ only in case, spacing and punctuation.
pub(crate) fn words_hash(text: &str) -> i64 {
    let is_content = |c: &char| c.is_alphanumeric() || matches!(c, '+' | '#' | '\u{2600}'..='\u{27BF}' | '\u{1F000}'..);
    id_hash(&text.chars().filter(is_content).flat_map(char::to_lowercase).collect::<String>())
}

/// The first 60 bits of SHA-256 over the parts, each after its length.
fn hash(parts: &[&str]) -> u64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize()[..8].iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) >> 4
}

fn spell(key: u64) -> String {
    (0..KEY_DIGITS).rev().map(|place| char::from(DIGITS[(key >> (5 * place)) as usize & 31])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rule_is_frozen() {
        assert_eq!(Cite::new(message_key("native", "c", "m", 1), 3..9).to_string(), "br95t1vmfwm6:3-9");
    }

    #[test]
    fn a_citation_reads_back() {
        let cite = Cite::new(message_key("chatgpt", "a", "b", 2), 0..118);
        assert_eq!(cite.to_string().parse::<Cite>().unwrap(), cite);
        assert_eq!(format!("[{cite}]").to_uppercase().parse::<Cite>().unwrap(), cite);
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "abc:1-2", "7k2m9x4qv1bd", "7k2m9x4qv1bd:9-2", "7k2m9x4qv1bu:0-2", "비밀번호:0-2"] {
            assert!(text.parse::<Cite>().is_err(), "{text}");
        }
    }
}
