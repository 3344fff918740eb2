//! JSON Schemas for what is written as a string.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::Cite;

/// Stands in for `jiff::Timestamp`, which schemars does not know.
pub(crate) enum Time {}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time" })
    }
}

impl JsonSchema for Cite {
    fn schema_name() -> Cow<'static, str> {
        "Cite".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A byte range of one revision of one message, as in 7k2m9x4qv1bd:0-118.",
            "type": "string",
            "pattern": "^[0-9a-hjkmnp-tv-z]{12}:[0-9]+-[0-9]+$",
        })
    }
}
