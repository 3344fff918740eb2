//! Masks the secrets in metadata, where a key such as `password` says what its value is.

use serde_json::{Map, Value};

use super::masked;
use crate::types::Metadata;

pub(crate) fn masked_metadata(metadata: &Metadata) -> Metadata {
    Metadata(masked_fields("", &metadata.0))
}

fn masked_fields(outer: &str, fields: &Map<String, Value>) -> Map<String, Value> {
    let says_nothing = |key: &str| ["value", "values", "current", "old", "new", "previous", "data"].contains(&key);
    let field = |(key, value): (&String, &Value)| {
        (masked(key), masked_value(if says_nothing(key) { outer } else { key }, value))
    };
    fields.iter().map(field).collect()
}

fn masked_value(key: &str, value: &Value) -> Value {
    let text = match value {
        Value::Object(fields) => return Value::Object(masked_fields(key, fields)),
        Value::Array(items) => return items.iter().map(|item| masked_value(key, item)).collect(),
        Value::Null | Value::Bool(_) => return value.clone(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => text.clone(),
    };
    // Masking keeps every byte in its place.
    let assigned = masked(&format!("\"{}\": \"{text}\"", plain_name(key)));
    let own = masked(assigned.get(assigned.len() - text.len() - 1..assigned.len() - 1).unwrap_or(&text));
    if own == text { value.clone() } else { own.into() }
}

/// The key as the rules for assignments know it: in English, and in the singular.
fn plain_name(key: &str) -> String {
    const NAMES: [(&str, &str); 3] = [
        ("비밀번호 비번 암호 패스워드 密码 密碼 口令", "password"),
        ("密钥 秘钥 密鑰 비밀키", "secret"),
        ("토큰 令牌 키", "token"),
    ];
    match NAMES.iter().find(|(endings, _)| endings.split(' ').any(|ending| key.ends_with(ending))) {
        Some((_, english)) => (*english).to_owned(),
        None => {
            let lower = key.to_ascii_lowercase();
            let is_plural = ["keys", "tokens", "secrets", "passwords"].iter().any(|ending| lower.ends_with(ending));
            if is_plural { lower[..lower.len() - 1].to_owned() } else { key.to_owned() }
        }
    }
}

#[test]
fn a_key_counts_in_any_language_and_in_the_plural() {
    let with = |secret: &str| -> Metadata {
        let plain = format!(r#""MAX_TOKENS": 128000, "sort_keys": ["created"], "password": {{"old": "{secret}"}}"#);
        format!(r#"{{"비밀번호": "{secret}", "密码": "{secret}", "api_keys": ["{secret}"], {plain}}}"#).parse().unwrap()
    };
    assert_eq!(masked_metadata(&with("marmalade")), with("*********"));
}

#[test]
fn a_value_is_masked_by_its_key_or_its_shape_and_an_id_is_not() {
    let ids = r#""run_id": "3f2b8c1e-5d47-4a9b-9c60-7e1d2a8f4b35", "session_id": "s-91be20c4d7", "ticket": 48213"#;
    let with =
        |password: &str, card: &str| format!(r#"{{"auth": {{"password": "{password}"}}, "n": [{card}], {ids}}}"#);
    let given: Metadata = with("tulip-Harbor-71", "4111111111111111").parse().unwrap();
    assert_eq!(masked_metadata(&given), with(&"*".repeat(15), &format!("{:?}", "*".repeat(16))).parse().unwrap());
}
