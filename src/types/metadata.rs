//! A caller's own labels on a message or a memory.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::id_hash;
use crate::error::{Error, Result};

const MOST_KEYS: usize = 32;
const MOST_BYTES: usize = 8 << 10;
/// Deeper JSON could be stored inside a memory, and then not be read back.
const DEEPEST: usize = 16;

/// A JSON object of at most 32 keys and 8 KiB. It is stored with its secrets masked, and is never searched as text.
///
/// As a filter it keeps what has every one of its keys with that value. A list, on either side, stands for any of its
/// items, and `7` equals `"7"`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Metadata(pub(crate) Map<String, Value>);

impl Metadata {
    /// Whether it has no key.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The value of one key.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    /// With the keys of `later` in place of its own.
    pub(crate) fn updated(&self, later: &Self) -> Result<Self> {
        Value::Object(self.0.clone().into_iter().chain(later.0.clone()).collect()).try_into()
    }

    /// For each key, a hash of it with each of its values.
    pub(crate) fn tags(&self) -> impl Iterator<Item = Vec<i64>> {
        self.0.iter().map(|(key, value)| {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let spelled = items.iter().map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned));
            spelled.map(|item| id_hash(&format!("{}:{key}{item}", key.len()))).collect()
        })
    }

    pub(crate) fn passes(&self, filter: &Self) -> bool {
        filter.tags().all(|any_of| self.tags().flatten().any(|own| any_of.contains(&own)))
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// An object, or what [`FromStr`] reads, since a query string has only text. Null is empty.
impl TryFrom<Value> for Metadata {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        let is_small = value.to_string().len() <= MOST_BYTES && depth(&value) <= DEEPEST;
        match value {
            Value::Null => Ok(Self::default()),
            Value::String(text) => text.parse(),
            Value::Object(fields) if is_small && fields.len() <= MOST_KEYS => Ok(Self(fields)),
            Value::Object(_) => Err(Error::Invalid(format!(
                "metadata holds at most {MOST_KEYS} keys, {} KiB and {DEEPEST} levels. Keep only an id of the rest",
                MOST_BYTES >> 10
            ))),
            _ => Err(not_an_object()),
        }
    }
}

/// A JSON object, or one `KEY=VALUE`.
impl FromStr for Metadata {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let fields: Map<String, Value> = match text.split_once('=').filter(|_| !text.trim_start().starts_with('{')) {
            Some((key, value)) => Map::from_iter([(key.to_owned(), value.into())]),
            None => serde_json::from_str(text).map_err(|_| not_an_object())?,
        };
        Value::Object(fields).try_into()
    }
}

fn not_an_object() -> Error {
    Error::Invalid(r#"metadata is a JSON object. Give one such as {"team": "billing"}, or team=billing"#.into())
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Metadata {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Metadata".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "object", "maxProperties": MOST_KEYS })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_needs_every_key_and_any_item() {
        let own: Metadata = r#"{"team": "billing", "tags": ["a", "b"], "tier": 2}"#.parse().unwrap();
        let passes = |filter: &str| own.passes(&filter.parse().unwrap());
        assert!(passes("{}") && passes("team=billing") && passes("tier=2") && passes("tags=b"));
        assert!(passes(r#"{"team": ["sales", "billing"], "tier": 2}"#));
        assert!(!passes("team=Billing") && !passes("tea=mbilling") && !passes(r#"{"team": "billing", "tier": 3}"#));
        assert!(!passes(r#"{"team": []}"#) && !passes(r#"{"absent": null}"#));
    }

    #[test]
    fn what_is_too_large_or_no_object_is_refused() {
        let deep = format!(r#"{{"a": {}{}}}"#, "[".repeat(20), "]".repeat(20));
        for text in [format!("a={}", "x".repeat(MOST_BYTES)), deep, "[1]".into(), "team".into(), "{a=1}".into()] {
            assert!(text.parse::<Metadata>().is_err(), "{text:.20}");
        }
    }
}
