//! What ibid knows, under headings.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Memory;

/// The memories in front, by topic.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Summary {
    /// When any of them last changed.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::types::Time>"))]
    pub updated: Option<Timestamp>,
    /// In a fixed order, with those of the user's own last.
    pub topics: Vec<Topic>,
    /// How many more current memories are in the background.
    pub background: u64,
    /// The same as prose, if a language model has written it from exactly these memories.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prose: Vec<Section>,
}

/// A paragraph that a language model wrote. Unlike a memory, it is not checked against a quote.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Section {
    /// Its heading.
    pub heading: String,
    /// The paragraph.
    pub text: String,
}

/// The memories under one heading.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Topic {
    /// The heading.
    pub topic: String,
    /// The highest priority first.
    pub memories: Vec<Memory>,
    /// Other topics that came up in the same chats.
    pub related: Vec<String>,
}
