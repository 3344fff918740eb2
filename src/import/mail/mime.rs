//! A mail's parts. mail-parser reads their headers and encodings. Its own tree is not used, as that decodes every
//! picture, and nests without a limit.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{HeaderValue, Message, MimeHeaders};
use regex::bytes::Regex;

use super::header;

const SAMPLE_BYTES: usize = 64 << 10;

pub(super) struct Part<'a> {
    header: Message<'static>,
    body: &'a [u8],
    /// In lower case, such as `text/plain`.
    pub media_type: String,
    /// The first that the mail declares anywhere.
    mail_charset: Option<&'a str>,
    pub named_encoding: Option<&'static Encoding>,
}

impl<'a> Part<'a> {
    pub fn of_mail(bytes: &'a [u8], named_encoding: Option<&'static Encoding>) -> Self {
        Self::new(bytes, declared_charset(bytes), named_encoding, "text/plain")
    }

    fn new(bytes: &'a [u8], charset: Option<&'a str>, named: Option<&'static Encoding>, default_type: &str) -> Self {
        let (header, body) = header::split(bytes);
        let header = header::parse(header, charset, named);
        let declared = header.parts.first().and_then(|part| part.content_type());
        let media_type = declared.and_then(|of| Some(format!("{}/{}", of.ctype(), of.subtype()?).to_lowercase()));
        let media_type = media_type.unwrap_or_else(|| default_type.to_owned());
        Self { header, body, media_type, mail_charset: charset, named_encoding: named }
    }

    fn value(&self, name: &str) -> Option<&HeaderValue<'static>> {
        let fields = &self.header.parts.first()?.headers;
        fields.iter().find(|field| field.name().eq_ignore_ascii_case(name)).map(|field| &field.value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.value(name)?.as_text().map(str::trim).filter(|text| !text.is_empty())
    }

    /// The message ids in a field, without the prose that old programs put there.
    pub fn ids(&self, name: &str) -> Vec<&str> {
        let ids = self.value(name).and_then(HeaderValue::as_text_list).unwrap_or_default();
        ids.iter().map(|id| id.trim()).filter(|id| id.contains('@') || !id.contains([' ', '<'])).collect()
    }

    pub fn address(&self, name: &str) -> Option<&str> {
        self.value(name)?.as_address()?.first()?.address()
    }

    pub fn person(&self, name: &str) -> Option<&str> {
        self.value(name)?.as_address()?.first()?.name()
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.value("Content-Type")?.as_content_type()?.attribute(name)
    }

    pub fn is_disposed(&self, how: &str) -> bool {
        let disposition = self.value("Content-Disposition").and_then(HeaderValue::as_content_type);
        disposition.is_some_and(|disposition| disposition.ctype().eq_ignore_ascii_case(how))
    }

    pub fn file_name(&self) -> Option<&str> {
        self.header.parts.first()?.attachment_name().map(str::trim).filter(|name| !name.is_empty())
    }

    /// The body, without its transfer encoding.
    pub fn bytes(&self) -> Cow<'a, [u8]> {
        let encoding = self.field("Content-Transfer-Encoding").unwrap_or_default().to_ascii_lowercase();
        match encoding.split([' ', ';', '(', '"']).find(|word| !word.is_empty()) {
            Some("x-uuencode" | "uuencode" | "x-uue") => uudecode(self.body).into(),
            Some("base64") => base64_decode(self.body).unwrap_or_else(|| salvage_base64(self.body)).into(),
            Some("quoted-printable") => {
                quoted_printable_decode(&escape_stray_signs(self.body)).map_or(self.body.into(), Cow::Owned)
            }
            _ => self.body.into(),
        }
    }

    /// The parts of a multipart, or none if its boundary is nowhere. The last may lack its end.
    pub fn children(&self) -> impl Iterator<Item = Part<'a>> + use<'a> {
        let delimiter = format!("--{}", self.parameter("boundary").unwrap_or_default().trim_end());
        let (body, charset, named) = (self.body, self.mail_charset, self.named_encoding);
        let default_type = if self.media_type == "multipart/digest" { "message/rfc822" } else { "text/plain" };
        let mut next = next_delimiter(body, delimiter.as_bytes()).and_then(|(_, after)| after);
        std::iter::from_fn(move || {
            let rest = next?;
            let (part, after) = next_delimiter(rest, delimiter.as_bytes()).unwrap_or((rest, None));
            next = after;
            Some(Self::new(part, charset, named, default_type))
        })
    }
}

pub(super) fn declared_charset(bytes: &[u8]) -> Option<&str> {
    static CHARSET: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?i-u)charset *= *["']?([\w-]+)"#).expect("the pattern is valid"));
    str::from_utf8(CHARSET.captures(&bytes[..bytes.len().min(SAMPLE_BYTES)])?.get(1)?.as_bytes()).ok()
}

/// What lies before the next delimiter's line, and after it unless it is the closing one.
fn next_delimiter<'a>(bytes: &'a [u8], delimiter: &[u8]) -> Option<(&'a [u8], Option<&'a [u8]>)> {
    memchr::memmem::find_iter(bytes, delimiter).filter(|&at| at == 0 || bytes[at - 1] == b'\n').find_map(|at| {
        let rest = &bytes[at + delimiter.len()..];
        let (ending, after) = rest.split_at(memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
        let before = bytes[..at].strip_suffix(b"\n").unwrap_or_default();
        let before = before.strip_suffix(b"\r").unwrap_or(before);
        match ending.trim_ascii() {
            b"" => Some((before, Some(after))),
            b"--" => Some((before, None)),
            _ => None,
        }
    })
}

/// A mailing list adds its footer as it is, and some mail is not encoded at all, whatever it says.
fn salvage_base64(body: &[u8]) -> Vec<u8> {
    let is_encoded =
        |line: &&[u8]| line.trim_ascii().iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte));
    let length = body.split_inclusive(|byte| *byte == b'\n').take_while(is_encoded).map(<[u8]>::len).sum();
    let (encoded, rest) = body.split_at(length);
    let mut bytes = base64_decode(encoded).unwrap_or_default();
    bytes.push(b'\n');
    bytes.extend_from_slice(rest);
    bytes
}

/// Each line starts with the number of its bytes.
fn uudecode(body: &[u8]) -> Vec<u8> {
    let six_bits = |letter: Option<&u8>| u32::from(letter.map_or(0, |letter| letter.wrapping_sub(b' ') & 63));
    let lines = body.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end);
    let mut bytes = Vec::new();
    for line in lines.skip_while(|line| !line.starts_with(b"begin ")).skip(1).take_while(|line| *line != b"end") {
        let group = |start: usize| (start..start + 4).fold(0, |bits, at| bits << 6 | six_bits(line.get(at)));
        let decoded = (1..=line.len()).step_by(4).flat_map(|start| group(start).to_be_bytes().into_iter().skip(1));
        bytes.extend(decoded.take(six_bits(line.first()) as usize));
    }
    bytes
}

/// One `=` that starts no escape would otherwise leave the whole text encoded, or swallow what follows it.
fn escape_stray_signs(body: &[u8]) -> Vec<u8> {
    let (mut escaped, mut from) = (Vec::with_capacity(body.len()), 0);
    for after in memchr::memchr_iter(b'=', body).map(|sign| sign + 1) {
        let is_escape = matches!(body[after..], [high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit());
        let next = body[after..].iter().find(|byte| !matches!(byte, b' ' | b'\t'));
        if !is_escape && !matches!(next, None | Some(b'\r' | b'\n')) {
            escaped.extend_from_slice(&body[from..after]);
            escaped.extend(b"3D");
            from = after;
        }
    }
    escaped.extend_from_slice(&body[from..]);
    escaped
}
