//! What a name says about the value that it is given.

use super::prose::is_ordinary;
use super::value::{Value, has_digit, listed};

const SECRET_NAMES: &str = "secret apikey accesskey privatekey authtoken accesstoken apitoken refreshtoken bottoken \
    encryptionkey signingkey masterkey licensekey sharedkey";
const PUBLIC_NAMES: &str =
    "public pub_ publishable cache idempotency partition primary foreign sort page next cursor site";
const TYPES: &str = "secretstr bytes any bool boolean number int integer char varchar nvarchar charfield hash hashed self \
    user input n/a";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Named {
    Password,
    /// A key or token that can only be a secret, such as `api_key`.
    Secret,
    /// Any other key or token, which is mostly a map's key or a word of a parser.
    Key,
}

impl Named {
    /// Of a text that is known to hold a name with one of the secret words. `None` if it names something public.
    pub fn of(name: &str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        let joined = lower.replace(['_', '-', ' ', '.'], "");
        if ["pass", "pwd", "psk", "비밀번호", "비번", "密码", "密碼"].iter().any(|word| lower.contains(word))
        {
            Some(Self::Password)
        } else if PUBLIC_NAMES.split(' ').any(|word| lower.contains(word)) {
            None
        } else if name.contains("_TOKEN") || SECRET_NAMES.split(' ').any(|word| joined.contains(word)) {
            Some(Self::Secret)
        } else {
            Some(Self::Key)
        }
    }

    /// Whether `value` is a secret, where the layout leaves no doubt that it belongs to this name.
    pub fn holds(self, value: &Value) -> bool {
        let text = value.text;
        match self {
            Self::Password if value.quoted => !is_sentence(text) && !is_type(text),
            Self::Password => {
                value.is_jumble() || value.is_unlike_a_word() && !is_identifier(text) || value.is_rare_word()
            }
            _ if value.is_code() || text.contains(' ') || !text.is_ascii() => false,
            Self::Secret => {
                text.len() >= 6 && (has_digit(text) || text.len() >= 16) && !is_identifier(text)
                    || looks_generated(text)
            }
            Self::Key => looks_generated(text),
        }
    }
}

pub(super) fn is_type(text: &str) -> bool {
    listed(TYPES, text.split('(').next().unwrap_or(text))
}

/// Whether letters and digits alternate as they do in random text.
pub(super) fn looks_generated(text: &str) -> bool {
    let changes = text.as_bytes().windows(2).filter(|pair| {
        pair.iter().all(u8::is_ascii_alphanumeric) && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    });
    text.len() >= 10 && changes.count() >= 3
}

/// Whether a bare value reads as a variable's name, such as `hashedPassword` or `new_pw2`.
pub(super) fn is_identifier(text: &str) -> bool {
    let stem =
        text.strip_suffix(['1', '2']).filter(|stem| stem.contains('_') || stem.ends_with("assword")).unwrap_or(text);
    stem.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte))
}

/// Whether a quoted value is a label, a message or a rule about passwords.
pub(super) fn is_sentence(text: &str) -> bool {
    const NOUNS: &str = "password passwords passphrase passwort kennwort contraseña senha passe wachtwoord hasło lösenord \
        пароль Пароль パスワード";
    let mut words = text.split(' ').map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()));
    text.contains(' ') && text.split(' ').any(is_ordinary)
        || words.any(|word| listed(NOUNS, word)) && (text.contains(' ') || !text.ends_with('!'))
        || ["密码", "비밀번호", "required|", "|min:", "nullable|"].iter().any(|mark| text.contains(mark))
        || text.starts_with([')', ',', '+'])
}
