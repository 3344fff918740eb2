//! What a search tells about itself when asked.

use std::ops::Range;

use jiff::Timestamp;
use serde::Serialize;

/// One reason for a hit's score. The names and their number may change between releases.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Signal {
    /// Such as `words`, `meaning` or `question_before`.
    pub name: &'static str,
    /// What was measured, mostly from 0 to 1.
    pub value: f32,
    /// What that adds to the score.
    pub effect: f32,
}

/// What was made of a query.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Understood {
    /// The terms that were looked up, as the index spells them.
    pub terms: Vec<String>,
    /// The quoted phrases, which must occur.
    pub phrases: Vec<String>,
    /// The speakers that it names.
    pub speakers: Vec<String>,
    /// The times that it names, which are preferred but not required.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<Range<crate::types::Time>>"))]
    pub periods: Vec<Range<Timestamp>>,
    /// Its questions, if it asks several.
    pub parts: Vec<String>,
    /// What else it asks for, such as `latest` or `time only`.
    pub wants: Vec<&'static str>,
}

impl Signal {
    pub(super) fn new(name: &'static str, value: f32, weight: f32) -> Self {
        Self { name, value, effect: value * weight }
    }
}
