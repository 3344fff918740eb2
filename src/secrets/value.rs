//! Reads the value after a lead-in, and tells a literal from a placeholder or a piece of code.

use std::ops::Range;

use super::names::is_type;
use super::prose::is_ordinary;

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
            // A comma or a semicolon in the one word that fills the line is part of it.
            let line = text[start..].lines().next().unwrap_or("");
            let is_one_word = line.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"'`=:)".contains(&byte));
            let word = if is_one_word { line.trim_end_matches([',', ';']) } else { word };
            let word = word.split("\\n").next().unwrap_or("");
            start..start + word.trim_end_matches(['.', '?', ':', ')', ']', '}', '\'', '\\']).len()
        });
        let value = Self { text: &text[bytes.clone()], rest: &text[bytes.end..], quoted: quoted.is_some(), bytes };
        (value.text.len() >= 3 && !value.text.starts_with(' ') && !is_placeholder(value.text)).then_some(value)
    }

    /// All of `text`, such as a table's cell, without its quotes.
    pub fn whole(text: &'a str) -> Option<Self> {
        let inside =
            QUOTES.iter().find_map(|(open, close)| Some((open.len(), text.strip_prefix(open)?.strip_suffix(close)?)));
        let (start, inner) = inside.unwrap_or((0, text));
        let value = Self { bytes: start..start + inner.len(), text: inner, quoted: inside.is_some(), rest: "" };
        let is_one = value.quoted || !inner.contains(' ');
        (inner.len() >= 3 && is_one && !text.contains("***") && (value.is_jumble() || !is_placeholder(inner)))
            .then_some(value)
    }

    /// Whether it is one word with a digit or a symbol, which no sentence and no plain name has.
    pub fn is_marked(&self) -> bool {
        let has_mark = self.text.trim_end_matches('!').contains(|c: char| c.is_ascii_digit() || "!@#$%^&".contains(c));
        self.is_jumble() || self.is_unlike_a_word() && has_mark && !self.text.contains(' ')
    }

    /// Whether it mixes both cases, digits and symbols as only a generator does, however much it looks like code.
    pub fn is_jumble(&self) -> bool {
        let bytes = self.text.as_bytes();
        let class = |byte: u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase(), byte.is_ascii_digit());
        let changes = bytes.windows(2).filter(|pair| class(pair[0]) != class(pair[1])).count();
        bytes.len() >= 8
            && changes * 3 >= bytes.len() * 2
            && [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit]
                .iter()
                .all(|is| bytes.iter().any(is))
            && bytes.iter().all(u8::is_ascii_graphic)
            && !self.text.contains("***")
    }

    /// Whether it is a plain word that neither describes a password nor names a type.
    pub fn is_rare_word(&self) -> bool {
        let text = self.text;
        text.len() >= 4
            && text.chars().all(|c| c.is_alphabetic() || c == '-')
            && !(is_ordinary(text) || is_type(text) || is_technical(text))
    }

    /// Whether it cannot be a word of a sentence: it has digits, symbols or capitals inside.
    pub fn is_unlike_a_word(&self) -> bool {
        let text = self.text.trim_end_matches(['!', '*']);
        let technical = is_technical(text)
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
        let is_constant = text.len() <= 6 && text.starts_with("0x");
        if is_constant || listed("&str &mut &self &string", text) {
            return true;
        }
        let text = text.strip_prefix('&').unwrap_or(text);
        let name_length = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
        let (name, tail) = text.split_at(name_length);
        let member =
            tail.strip_prefix('.').is_some_and(|member| member.starts_with(|c: char| c.is_alphabetic() || c == '_'));
        tail.starts_with(['(', '[', '<', '{'])
            || name.is_empty() && tail.starts_with(':') && tail.contains('(')
            || ["::", "->", "://", "?."].iter().any(|operator| tail.starts_with(operator))
            || (member && (tail.contains(['(', '[']) || tail.ends_with("Key")))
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

const TECHNICAL_TERMS: &str = "sha sha1 sha2 sha3 sha256 sha384 sha512 md5 argon2 argon2i argon2id pbkdf2 bcrypt scrypt hmac \
    base32 base58 base64 base64url b64 rot13 hex utf utf8 utf16 latin1 ascii unicode url aes aes256 aes128 gcm cbc rsa 3des \
    ed25519 x509 pkcs8 pkcs12 scram ntlm ntlmv2 wpa wpa2 wpa3 psk tls ssl oauth2 2fa mfa totp fido2 e2e hs256 rs256 \
    bytes32 uint256 int32 int64 varchar2 100% 1password lastpass keepass keepassxc bitwarden keychain chrome icloud \
    iphone github hash";
const DESCRIPTIONS: &str = "encoded hashed encrypted protected based stored derived salted generated escaped signed wrapped \
    backed managed specific safe compliant compatible only sensitive insensitive dependent";
const UNITS: &str =
    "character characters chars char digit digits bit bits byte bytes days day letters words times years";

/// Whether `text` says how a password is made or kept: `SHA-256`, `base64-encoded`, `12-character`, `8-20`.
pub(super) fn is_technical(text: &str) -> bool {
    let parts: Vec<&str> =
        text.split(['-', '_', '/', '+', '(', ')', '.', '\'']).filter(|part| !part.is_empty()).collect();
    let is_term = |part: &&str| listed(TECHNICAL_TERMS, part) || listed(UNITS, part);
    let is_size = |part: &&str| part.parse::<u16>().is_ok_and(|size| size < 100 || size % 64 == 0);
    let is_range = parts.len() == 2 && text.contains(['-', '/']) && parts.iter().all(is_size);
    let describes = text.rsplit_once('-').is_some_and(|(_, last)| listed(DESCRIPTIONS, last));
    is_range
        || describes
        || parts.iter().any(is_term)
            && parts.iter().all(|part| is_term(part) || is_size(part) || is_ordinary(part) || *part == "d")
}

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
