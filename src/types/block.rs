//! A memory block: whose memory it is, and of what.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Subject;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FieldType {
    Text,
    Number,
    Date,
    Boolean,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Block {
    pub name: String,
    pub subject: Subject,
    pub description: String,
    #[serde(default)]
    pub examples: Vec<String>,
    /// Sentences that look like the examples, and are to be kept by no block that has any.
    #[serde(default)]
    pub unlike: Vec<String>,
    #[serde(default)]
    pub fields: BTreeMap<String, FieldType>,
    /// How many of its memories stand in front.
    pub limit: usize,
    /// It keeps the lasting sentences that no other block does.
    #[serde(default)]
    pub takes_the_rest: bool,
}

impl Block {
    /// The subject of its memories, unless the judge is to tell.
    pub fn fixed_subject(&self) -> Option<Subject> {
        Some(self.subject).filter(|&subject| subject != Subject::User || !self.takes_the_rest)
    }
}
