//! Reads a fuzzer's bytes as edits to JSON records.

use serde_json::{Value, json};

/// Copying a value into itself doubles it, so this bounds the size.
const MOST_EDITS: usize = 12;

/// Each edit is two bytes for a place, one for what to do, one for its operand, and for some a text.
pub fn apply(records: &mut Vec<Value>, mut edits: &[u8]) {
    let mut root = Value::Array(std::mem::take(records));
    for _ in 0..MOST_EDITS {
        let Some((&[high, low, action, operand], rest)) = edits.split_first_chunk() else { break };
        let (text, after_text) = rest.split_at(rest.len().min(operand.into()));
        let (text, mut places) = (String::from_utf8_lossy(text), Vec::new());
        list_places(&root, "", &mut places);
        let pick = |number: usize| places[number % places.len()].as_str();
        let other = root.pointer(pick(operand.into())).cloned().unwrap_or_default();
        let target = root.pointer_mut(pick(u16::from_be_bytes([high, low]).into())).unwrap();
        edits = if action % 8 < 3 { after_text } else { rest };
        match (action % 8, target) {
            (0, target) => *target = serde_json::from_str(&text).unwrap_or_else(|_| text.into()),
            (1, Value::Object(fields)) => _ = fields.insert(text.into(), other),
            (2, Value::String(old)) => old.push_str(&text),
            (3, Value::Object(fields)) => {
                let key = fields.keys().nth(usize::from(operand) % fields.len().max(1)).cloned();
                key.map(|key| fields.remove(&key));
            }
            (4, Value::Array(items)) => items.push(other),
            (5, target) => {
                let odd = json!([null, true, "", [], {}, -1, 0, u32::MAX, u64::MAX, i64::MIN, 1e308, -1e18, 1e-9]);
                *target = odd[usize::from(operand) % 13].clone();
            }
            (_, target) => *target = other,
        }
    }
    *records = if let Value::Array(items) = root { items } else { vec![root] };
}

fn list_places(value: &Value, place: &str, places: &mut Vec<String>) {
    places.push(place.to_owned());
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        list_places(item, &format!("{place}/{index}"), places);
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        list_places(field, &format!("{place}/{}", key.replace('~', "~0").replace('/', "~1")), places);
    }
}
