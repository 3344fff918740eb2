//! Values given to a secret-sounding name in env files, JSON, YAML, code and command lines.

use std::ops::Range;

use super::value::{Value, has_digit, listed};
use super::{Hit, Rule};

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    Rule { kind: "password", triggers: "password|passwd|passphrase|passcode|pass|pwd|pw", read: password,
        pattern: r#"(?:(?i:password|passwd|passphrase|passcode|(?:\b|_)(?:pass|pwd|pw))|Pass|Pwd)\d?(?:\\?["'])?\]?(?:: ?(?:str|String|string|&str) =|[ \t]*(?::=|=>|[:=])|>|', ) *()"#,
        sample: "DB_PASSWORD=«tulip¦rain»\nDB_PORT=5432" },
    Rule { kind: "password", triggers: "--pass|identified|password '|requirepass", read: option,
        pattern: r"(?:--pass(?:word|wd|phrase)?|(?i:identified by|with (?:encrypted )?password)|PASSWORD|requirepass) +()",
        sample: "CREATE USER ann IDENTIFIED BY '«tulip¦rain»';" },
    Rule { kind: "key or token", triggers: "secret|token|key|apikey|credential|auth", read: key,
        pattern: r#"(?i)(?:--[a-z-]*(?:secret|token|key) +|[a-z_.-]*(?:secret|token|key|key_base|credentials?|auth)(?:\\?["'])?\]?(?:: ?(?:str|string|&str) =|[ \t]*(?::=|=>|[:=])|>) *)()"#,
        sample: r#"{"client_secret": "«q7Rw2Lm¦Z9xTb»", "page": 2}"# },
];

fn password(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    let lead = hit.lead.trim_end();
    if lead.ends_with('>') && !lead.ends_with("=>") {
        return element(hit);
    }
    let short_name = !hit.lead.to_ascii_lowercase().contains("passw") && !hit.lead.starts_with('_');
    let literal = if lead.ends_with(',') {
        value.quoted && has_digit(value.text) && value.is_unlike_a_word() && !hit.before.ends_with(", '")
    } else if value.quoted {
        !is_sentence(value.text) && !hit.after.starts_with('*') && !is_prompt(hit)
    } else if value.is_code() || value.text.contains('=') && !value.text.ends_with('=') && !has_digit(value.text) {
        false
    } else {
        (value.is_unlike_a_word() && !is_identifier(value.text))
            || (is_setting(hit, &value) && !(short_name && lead.ends_with(':')))
    };
    literal.then(|| within_query(hit, &value))
}

fn option(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    let plain =
        hit.lead.starts_with(['-', 'r']) && !value.text.starts_with('-') && !super::prose::is_ordinary(value.text);
    (value.quoted && !is_sentence(value.text) || value.is_unlike_a_word() || plain).then_some(value.bytes)
}

fn key(hit: &Hit) -> Option<Range<usize>> {
    const SECRET_NAMES: &str = "secret api_key apikey api-key access_key accesskey private_key privatekey auth_token authtoken \
        access_token accesstoken api_token refresh_token bot_token encryption_key signing_key master_key license_key";
    const PUBLIC_NAMES: &str =
        "public pub_ publishable cache idempotency partition primary foreign sort page next cursor site";
    let name = hit.lead.to_ascii_lowercase();
    let named = |list: &str| list.split(' ').any(|word| name.contains(word));
    if named(PUBLIC_NAMES) {
        return None;
    }
    if name.trim_end().ends_with('>') && !name.contains("=>") {
        return element(hit).filter(|_| named(SECRET_NAMES));
    }
    let value = Value::at_start_of(hit.after)?;
    let text = value.text;
    if value.is_code() || text.contains(' ') || !text.is_ascii() {
        return None;
    }
    let literal = if named(SECRET_NAMES) || hit.lead.contains("_TOKEN") {
        let setting = hit.lead.ends_with('=') && is_setting(hit, &value);
        text.len() >= 6
            && (value.quoted && !hit.after.starts_with('*') || setting || has_digit(text) && !is_identifier(text))
    } else {
        // A bare "key" or "token" is mostly a map's key or a word of a parser.
        let bare_key = name.trim_matches(|c: char| !c.is_ascii_alphabetic()) == "key";
        looks_generated(text) && !(bare_key && (text.len() < 16 || text.contains(['-', '/', ':'])))
    };
    literal.then(|| within_query(hit, &value))
}

/// Whether letters and digits alternate as they do in random text.
pub(super) fn looks_generated(text: &str) -> bool {
    let changes = text.as_bytes().windows(2).filter(|pair| {
        pair.iter().all(u8::is_ascii_alphanumeric) && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    });
    text.len() >= 10 && changes.count() >= 3
}

/// The content of an XML element.
fn element(hit: &Hit) -> Option<Range<usize>> {
    let (content, _) = hit.after.split_once("</")?;
    Value::at_start_of(content).filter(|value| value.text == content && !content.contains('<')).map(|value| value.bytes)
}

/// In a URL's query, the next parameter ends the value.
fn within_query(hit: &Hit, value: &Value) -> Range<usize> {
    let next =
        value.text.find('&').filter(|&at| !value.quoted && hit.lead.ends_with('=') && value.text[at..].contains('='));
    value.bytes.start..next.map_or(value.bytes.end, |at| value.bytes.start + at)
}

/// Whether a plain word is a literal: so it is in an env file, a connection string or YAML, though not in code.
fn is_setting(hit: &Hit, value: &Value) -> bool {
    const TYPES: &str =
        "secretstr bytes any bool boolean number int integer varchar charfield hash hashed self user input";
    let capitals = !hit.lead.contains(|c: char| c.is_ascii_lowercase());
    let ends_line = value.rest.is_empty() || value.rest.starts_with(['\n', '\r']);
    let env = hit.lead.ends_with('=')
        && !hit.lead.contains(' ')
        && (capitals || ends_line || hit.before.ends_with([';', '-', '?', '&']));
    let yaml = hit.lead.ends_with(": ") && ends_line && !super::prose::is_ordinary(value.text);
    (env || yaml)
        && !listed(TYPES, value.text)
        && !value.text.to_ascii_lowercase().contains("passw")
        && !value.text.contains(['_', '.'])
}

/// Whether a bare value reads as a variable's name, such as `hashedPassword` or `new_pw2`.
fn is_identifier(text: &str) -> bool {
    let stem =
        text.strip_suffix(['1', '2']).filter(|stem| stem.contains('_') || stem.ends_with("assword")).unwrap_or(text);
    stem.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte))
}

/// Whether a quoted value is a label or a message about passwords.
fn is_sentence(text: &str) -> bool {
    text.contains(' ') && text.split(' ').any(super::prose::is_ordinary)
        || text.contains("密码")
        || text.contains("비밀번호")
        || text.starts_with([')', ',', '+'])
}

/// Whether the quote closes a prompt, as in `input("Password:")`, and opens no value.
fn is_prompt(hit: &Hit) -> bool {
    hit.after.chars().nth(1).is_some_and(|c| ");,<".contains(c))
}
