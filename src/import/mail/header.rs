//! Finds a header's end, and mends what would keep mail-parser from reading it.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{HeaderName, Message, MessageParser};
use regex::{Captures, Regex};

use crate::import::charset;

/// What lies past this is taken for the body.
const MAX_HEADER_BYTES: usize = 512 << 10;
const KNOWN: &[&str] = &[
    "from",
    "to",
    "cc",
    "bcc",
    "date",
    "subject",
    "sender",
    "reply-to",
    "message-id",
    "in-reply-to",
    "references",
    "received",
    "return-path",
    "delivered-to",
    "envelope-to",
    "mime-version",
    "dkim-signature",
    "authentication-results",
    "status",
];
const ENCODED_WORD: &str = r"=\?([!->@-~]+)\?([bBqQ])\?([^?\n]*)\?=";

fn field_name(line: &[u8]) -> Option<&[u8]> {
    let length = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
    let is_followed_by_colon = line[length..].iter().find(|byte| **byte != b' ') == Some(&b':');
    (length > 0 && is_followed_by_colon).then(|| &line[..length])
}

pub(super) fn is_field(line: &[u8]) -> bool {
    field_name(line).is_some()
}

pub(super) fn is_known_field(line: &[u8]) -> bool {
    field_name(line).is_some_and(|name| {
        let name = String::from_utf8_lossy(name).to_ascii_lowercase();
        KNOWN.contains(&name.as_str()) || name.starts_with("x-") || name.starts_with("content-")
    })
}

/// The header and the body. A stray line belongs to the header if a known field follows it, and otherwise to a body
/// that lacks the blank line before it.
pub(super) fn split(bytes: &[u8]) -> (&[u8], &[u8]) {
    let (mut end, mut read) = (0, 0);
    for line in bytes[..bytes.len().min(MAX_HEADER_BYTES)].split_inclusive(|byte| *byte == b'\n') {
        let is_unbroken = end == read;
        read += line.len();
        if matches!(line, b"\n" | b"\r\n") {
            return (&bytes[..end], &bytes[if is_unbroken { read } else { end }..]);
        }
        let continues = end > 0 && matches!(line[0], b' ' | b'\t');
        if is_unbroken && (continues || is_field(line)) || end > 0 && is_known_field(line) {
            end = read;
        }
    }
    bytes.split_at(end)
}

/// `charset` is that of the mail's text, which bytes that were put in a header as they are will share.
pub(super) fn parse(header: &[u8], charset: Option<&str>, named: Option<&'static Encoding>) -> Message<'static> {
    static PARSER: LazyLock<MessageParser> = LazyLock::new(|| {
        let parser = MessageParser::new().with_mime_headers().with_address_headers().with_message_ids();
        parser.header_text(HeaderName::Subject).header_text("X-Gmail-Labels").default_header_raw()
    });
    let charset = charset.filter(|_| str::from_utf8(header).is_err() || header.contains(&0x1B));
    let text = charset::decode(header, charset, named).unwrap_or_else(|| String::from_utf8_lossy(header).into());
    // The parser wants a field, and the blank line.
    let text = format!("X: y\n{}\n\n", join_encoded_words(text.trim_end(), named));
    PARSER.parse_headers(&text).map(Message::into_owned).unwrap_or_default()
}

/// Many programs cut a long subject in the middle of a letter, so a run of words must be decoded as one.
fn join_encoded_words<'a>(header: &'a str, named: Option<&'static Encoding>) -> Cow<'a, str> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(ENCODED_WORD).expect("the pattern is valid"));
    static RUN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"{ENCODED_WORD}(?:[ \t\r\n]*{ENCODED_WORD})*")).expect("the pattern is valid")
    });
    let as_one_word = |run: &str| {
        let mut pieces: Vec<(&str, Vec<u8>)> = Vec::new();
        for (_, [label, form, data]) in WORD.captures_iter(run).map(|word| word.extract()) {
            // Letters that were left unescaped have been decoded with the header.
            let label = if data.is_ascii() { label } else { "utf-8" };
            let bytes = match form {
                "b" | "B" => base64_decode(data.as_bytes())?,
                _ => quoted_printable_decode(data.replace(['_', ' '], "=20").as_bytes())?,
            };
            match pieces.last_mut() {
                // Each word of ISO-2022 switches its own state on and off.
                Some((last, joined)) if last.eq_ignore_ascii_case(label) && !bytes.contains(&0x1B) => {
                    joined.extend(bytes);
                }
                _ => pieces.push((label, bytes)),
            }
        }
        let mut word = String::from("=?utf-8?q?");
        for (label, bytes) in pieces {
            let text = charset::decode(&bytes, label.split('*').next(), named)?;
            text.bytes().try_for_each(|byte| write!(word, "={byte:02X}")).ok()?;
        }
        Some(word + "?=")
    };
    RUN.replace_all(header, |run: &Captures| as_one_word(&run[0]).unwrap_or_else(|| run[0].to_owned()))
}
