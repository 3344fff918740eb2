//! Reads the value after a lead-in, and tells a literal from a placeholder or a piece of code.

use std::ops::Range;

/// A quoted string or a bare word.
pub(super) struct Value<'a> {
    pub bytes: Range<usize>,
    pub text: &'a str,
    pub quoted: bool,
    /// What follows the value.
    pub rest: &'a str,
}

const QUOTES: [(&str, &str); 11] = [
    ("\\\"", "\\\""),
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("“", "”"),
    ("‘", "’"),
    ("「", "」"),
    ("『", "』"),
    ("**`", "`**"),
    ("**\"", "\"**"),
    ("**", "**"),
];

impl<'a> Value<'a> {
    /// The value that `text` starts with. A bare one ends at a space or at Korean or Chinese, without its full stop.
    pub fn at_start_of(text: &'a str) -> Option<Self> {
        if text.starts_with("***") {
            return None;
        }
        let quoted = QUOTES.iter().find_map(|(open, close)| {
            let inside = text.strip_prefix(open)?;
            let length = inside.find(close).filter(|&length| !inside[..length].contains('\n'))?;
            Some(open.len()..open.len() + length)
        });
        let bytes = quoted.clone().unwrap_or_else(|| {
            let start = usize::from(text.starts_with(['"', '\'']));
            let ends = |c: char| !(c.is_ascii_graphic() || ('À'..='ӿ').contains(&c)) || "\"`,;".contains(c);
            let word = text[start..].split(ends).next().unwrap_or("");
            let word = word.split("\\n").next().unwrap_or("");
            start..start + word.trim_end_matches(['.', '?', ':', ')', ']', '}', '\'', '\\']).len()
        });
        let value = Self { text: &text[bytes.clone()], rest: &text[bytes.end..], quoted: quoted.is_some(), bytes };
        (value.text.len() >= 3 && !value.text.starts_with(' ') && !is_placeholder(value.text)).then_some(value)
    }

    /// Whether it cannot be a word of a sentence: it has digits, symbols or capitals inside.
    pub fn is_unlike_a_word(&self) -> bool {
        let text = self.text.trim_end_matches(['!', '*']);
        let lower = text.to_ascii_lowercase();
        let technical = listed(TECHNICAL_TERMS, &lower.replace(['-', '_'], ""))
            || lower.split_once('-').is_some_and(|(count, unit)| {
                count.parse::<u16>().is_ok() && (listed(UNITS, unit) || unit.parse::<u8>().is_ok() && count.len() < 3)
            })
            || listed(UNITS, self.rest.trim_start().split(|c: char| !c.is_alphabetic()).next().unwrap_or(""))
                && text.bytes().all(|byte| byte.is_ascii_digit());
        let camel = text.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        text.len() >= 4
            && !technical
            && !self.is_code()
            && text.contains(char::is_alphanumeric)
            && (camel || text.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*_+~".contains(c)))
    }

    /// Whether it is a call, an index, a path or a member of an object.
    pub fn is_code(&self) -> bool {
        let text = self.text;
        let name_length = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
        let (name, tail) = text.split_at(name_length);
        let member =
            tail.strip_prefix('.').is_some_and(|member| member.starts_with(|c: char| c.is_alphabetic() || c == '_'));
        tail.starts_with(['(', '[', '<', '{'])
            || ["::", "->", "://", "?."].iter().any(|operator| tail.starts_with(operator))
            || (member && tail.contains(['(', '[']))
            || (member
                && !text.starts_with(char::is_uppercase)
                && !has_digit(name)
                && name.len() < 24
                && !text.ends_with(|c: char| c.is_ascii_digit()))
    }

    /// Whether the sentence or clause stops after it.
    pub fn ends_clause(&self) -> bool {
        let rest = self.rest.trim_start_matches(' ');
        let next = rest.split(|c: char| !c.is_alphabetic()).next().unwrap_or("");
        !rest.starts_with(['?', ':', '\'', '’']) && (next.is_empty() && !rest.starts_with(|c: char| c.is_ascii_digit()))
            || listed(
                "and but so if btw lol please now with all though by in don do just remember keep thanks ok",
                next,
            )
    }
}

const TECHNICAL_TERMS: &str = "sha1 sha256 sha512 md5 argon2 argon2id pbkdf2 base64 utf8 aes256 aes128 wpa2 wpa3 oauth2 \
    1password lastpass keepass hs256 rs256 bytes32 uint256 int32 int64 varchar2 100% icloud iphone github";
const UNITS: &str =
    "character characters chars char digit digits bit bits byte bytes days day letters words times years";

/// Whether `word` is in the space-separated `list`, in any case.
pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

pub(super) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether `text` only stands in for a secret: a template, a variable, a description or a mask.
pub(super) fn is_placeholder(text: &str) -> bool {
    const NOUNS: &str = "password passwd pass pwd pw passphrase secret key apikey token here pin mypassword mysecret \
        secretkey mysecretkey newpassword placeholder";
    const EMPTY: &str = "none null nil true false undefined string str text required optional redacted hidden todo tbd \
        bearer basic empty value example test include omit same-origin 비밀번호 密码";
    let lower = text.to_ascii_lowercase();
    let words = || lower.split(['_', '-', ' ', '.', ':']);
    let variable = text.strip_prefix(['$', '%', ':', '@', '!']).is_some_and(|name| {
        name.starts_with(['{', '(', '_'])
            || name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_%".contains(&byte))
    });
    let price = text.strip_prefix('$').is_some_and(|sum| {
        sum.bytes().take_while(|&byte| byte != b'/').all(|byte| byte.is_ascii_digit() || byte == b'.')
    });
    variable
        || price
        || text.starts_with(['<', '{', '[', '(', '/', '=', '>', '|'])
        || ["...", "…", "***", "xxxx", "${", "{{", "•", "~/", "./"].iter().any(|mark| lower.contains(mark))
        || lower.bytes().all(|byte| byte == b'x' || byte.is_ascii_punctuation())
        || listed(EMPTY, &lower)
        || (lower.starts_with("your") && !has_digit(text))
        || words().any(|word| word == "your")
        || (words().any(|word| listed(NOUNS, word))
            && lower.bytes().all(|b| b.is_ascii_alphabetic() || b"_- .:".contains(&b)))
}
