//! Masks the secrets in metadata, where a key such as `password` says what its value is.

use serde_json::{Map, Value};

use super::masked;
use crate::types::Metadata;

pub(crate) fn masked_metadata(metadata: &Metadata) -> Metadata {
    Metadata(masked_fields(&metadata.0))
}

fn masked_fields(fields: &Map<String, Value>) -> Map<String, Value> {
    fields.iter().map(|(key, value)| (masked(key), masked_value(key, value))).collect()
}

fn masked_value(key: &str, value: &Value) -> Value {
    let text = match value {
        Value::Object(fields) => return Value::Object(masked_fields(fields)),
        Value::Array(items) => return items.iter().map(|item| masked_value(key, item)).collect(),
        Value::Null | Value::Bool(_) => return value.clone(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => text.clone(),
    };
    // Masking keeps every byte in its place.
    let assigned = masked(&format!("\"{key}\": \"{text}\""));
    let own = masked(assigned.get(assigned.len() - text.len() - 1..assigned.len() - 1).unwrap_or(&text));
    if own == text { value.clone() } else { own.into() }
}

#[test]
fn a_value_is_masked_by_its_key_or_its_shape_and_an_id_is_not() {
    let ids = r#""run_id": "3f2b8c1e-5d47-4a9b-9c60-7e1d2a8f4b35", "session_id": "s-91be20c4d7", "ticket": 48213"#;
    let with =
        |password: &str, card: &str| format!(r#"{{"auth": {{"password": "{password}"}}, "n": [{card}], {ids}}}"#);
    let given: Metadata = with("tulip-Harbor-71", "4111111111111111").parse().unwrap();
    assert_eq!(masked_metadata(&given), with(&"*".repeat(15), &format!("{:?}", "*".repeat(16))).parse().unwrap());
}
