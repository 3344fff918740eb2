//! A tool's arguments, as real clients want them described and as they send them.

use rmcp::model::{JsonObject, Tool};
use serde_json::Value;

use crate::{Error, Result};

/// Gemini CLI adds this to every call, for its own use.
const ADDED_BY_CLIENTS: [&str; 1] = ["wait_for_previous"];

/// Gives each argument one type and no format, since some clients refuse `["string", "null"]` or `uint32`.
pub fn make_plain(schema: &mut JsonObject) {
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for property in properties.into_iter().flat_map(JsonObject::values_mut).filter_map(Value::as_object_mut) {
        let types = property.get("type").and_then(Value::as_array);
        if let Some(plain) = types.and_then(|types| types.iter().find(|name| *name != "null")).cloned() {
            property.insert("type".into(), plain);
        }
        property.retain(|key, value| key != "format" && !value.is_null());
    }
}

/// Without those that are unset, however that is spelled. One that the tool does not offer is refused.
pub fn as_meant(mut sent: JsonObject, tool: &Tool) -> Result<JsonObject> {
    let offered = &tool.input_schema["properties"];
    let required = tool.input_schema.get("required").and_then(Value::as_array);
    // Models confuse the two.
    if offered.get("question").is_some()
        && let Some(query) = sent.remove("query")
    {
        sent.entry("question").or_insert(query);
    }
    sent.retain(|name, value| {
        let is_blank = value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty());
        let is_required = required.is_some_and(|required| required.iter().any(|one| one == name));
        !ADDED_BY_CLIENTS.contains(&name.as_str()) && (is_required || !is_blank)
    });
    for (name, value) in &mut sent {
        let unknown = || Error::Invalid(format!("unknown field `{name}`. See the input schema of {}", tool.name));
        if offered.get(name).ok_or_else(unknown)?["type"] == "integer"
            && let Some(number) = value.as_str().and_then(|text| text.trim().parse::<u64>().ok())
        {
            *value = number.into();
        }
    }
    Ok(sent)
}
