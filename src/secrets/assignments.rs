//! Values given to a secret-sounding name in env files, JSON, YAML, code and command lines.

use std::ops::Range;

use super::names::{Named, is_identifier, is_sentence, is_type, looks_generated};
use super::value::{Value, has_digit, listed};
use super::{Hit, Rule};

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    Rule { kind: "password", triggers: "password|passwd|passphrase|passcode|pass|pwd|pw|psk", read: password,
        pattern: r#"(?:(?i:password|passwd|passphrase|passcode|(?:\b|_)(?:pass|pwd|pw|psk))|Pass|Pwd)(?:_?\d|_(?i:prod|production|dev|staging|test|live|old|new))?(?:\\?["'])?(?:\[\d*)?\]?(?:: ?(?:str|String|string|&str) =|[ \t]*(?::=|=>|[:=])|>|', ) *()"#,
        sample: "DB_PASSWORD=«tulip¦rain»\nDB_PORT=5432" },
    Rule { kind: "password", triggers: "비밀번호|비번|암호|패스워드|密码|密碼|口令", read: quoted_name,
        pattern: r#"(?:비밀번호|비번|암호|패스워드|密[码碼]|口令)\\?["'] ?[:=] *()"#,
        sample: r#"{"密码": "«Tulip¦42»", "修改密码": "Change"}"# },
    Rule { kind: "password", triggers: "--pass|identified|password '|requirepass", read: option,
        pattern: r"(?:--pass(?:word|wd|phrase)?|(?i:identified by|with (?:encrypted )?password)|PASSWORD|requirepass) +()",
        sample: "CREATE USER ann IDENTIFIED BY '«tulip¦rain»';" },
    Rule { kind: "key or token", triggers: "secret|token|key|apikey|credential|auth", read: key,
        pattern: r#"(?i)(?:--[a-z-]*(?:secret|token|key) +|[a-z_.-]*(?:secret|token|key|key_base|key-data|credentials?|auth)(?:_\d|_(?:prod|production|dev|staging|test|live|old|new))?(?:\\?["'])?\]?(?:: ?(?:str|string|&str) =|[ \t]*(?::=|=>|[:=])|>) *)()"#,
        sample: r#"{"client_secret": "«q7Rw2Lm¦Z9xTb»", "page": 2}"# },
];

fn password(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    let lead = hit.lead.trim_end();
    if lead.ends_with('>') && !lead.ends_with("=>") {
        return element(hit).filter(|place| !is_sentence(&hit.after[place.clone()]));
    }
    let short_name = !hit.lead.to_ascii_lowercase().contains("passw") && !hit.lead.starts_with('_');
    let literal = if lead.ends_with(',') {
        value.quoted && has_digit(value.text) && value.is_unlike_a_word() && !hit.before.ends_with(", '")
    } else if value.quoted {
        !is_sentence(value.text)
            && !hit.after.starts_with('*')
            && !is_prompt(hit)
            && (value.is_marked() || !is_label(hit, &value))
    } else if value.is_jumble() && hit.lead.ends_with('=') && !hit.lead.contains(|c: char| c.is_ascii_lowercase()) {
        true
    } else if value.is_code() || value.text.contains('=') && !value.text.ends_with('=') && !has_digit(value.text) {
        false
    } else {
        (value.is_unlike_a_word() && !is_identifier(value.text))
            || (is_setting(hit, &value) && !(short_name && lead.ends_with(':')))
    };
    literal.then(|| within_query(hit, &value))
}

/// In a file of translations, such a name is given a plain word.
fn quoted_name(hit: &Hit) -> Option<Range<usize>> {
    Value::at_start_of(hit.after).filter(Value::is_marked).map(|value| value.bytes)
}

fn option(hit: &Hit) -> Option<Range<usize>> {
    let value = Value::at_start_of(hit.after)?;
    let before = hit.before.to_ascii_lowercase();
    if hit.lead.starts_with("identified") && !["user ", "grant ", "role ", "@"].iter().any(|word| before.contains(word))
        || listed("option options flag flags argument arguments parameter parameters switch", value.text)
    {
        return None;
    }
    let plain =
        hit.lead.starts_with(['-', 'r']) && !value.text.starts_with('-') && !super::prose::is_ordinary(value.text);
    (value.quoted && !is_sentence(value.text) || value.is_unlike_a_word() || plain).then_some(value.bytes)
}

fn key(hit: &Hit) -> Option<Range<usize>> {
    let name = hit.lead.to_ascii_lowercase();
    let is_secret = Named::of(hit.lead)? == Named::Secret;
    if name.trim_end().ends_with('>') && !name.contains("=>") {
        return element(hit).filter(|_| is_secret);
    }
    let value = Value::at_start_of(hit.after)?;
    let text = value.text;
    if value.is_code() || text.contains(' ') || !text.is_ascii() {
        return None;
    }
    let literal = if is_secret {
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
    let capitals = !hit.lead.contains(|c: char| c.is_ascii_lowercase());
    let ends_line = value.rest.is_empty() || value.rest.starts_with(['\n', '\r']);
    let env = hit.lead.ends_with('=')
        && !hit.lead.contains(' ')
        && (capitals || ends_line || hit.before.ends_with([';', '-', '?', '&']));
    let yaml = hit.lead.ends_with(": ") && ends_line && !super::prose::is_ordinary(value.text);
    (env || yaml)
        && !is_type(value.text)
        && !value.text.to_ascii_lowercase().contains("passw")
        && !value.text.contains(['_', '.'])
}

/// Whether the quote closes a prompt, as in `input("Password:")`, and opens no value.
fn is_prompt(hit: &Hit) -> bool {
    hit.after.chars().nth(1).is_some_and(|c| ");,<".contains(c))
}

/// Whether it is a text on a screen, as under `show_password`, or names another kind of pass.
fn is_label(hit: &Hit, value: &Value) -> bool {
    const WORDS: &str = "forgot forgotten show hide reset change enter label render";
    const LABELS: &str = "confirm repeat retype again show hide";
    let word = hit.before.trim_end_matches(['_', '-', '.']).rsplit(|c: char| !c.is_ascii_alphabetic()).next();
    word.is_some_and(|word| listed(WORDS, word)) || listed(LABELS, value.text)
}
