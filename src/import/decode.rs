//! Turns a file's bytes into UTF-8 with no byte order mark. Invalid sequences are refused later, per record.

use std::io::{self, Chain, Cursor, Read};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, Result};

pub(super) const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";
const SAMPLE_BYTES: u64 = 64 << 10;

/// A reader whose first bytes can be looked at before they are read.
pub(super) type Peeked<R> = Chain<Cursor<Vec<u8>>, R>;

pub(super) fn peek<R: Read>(mut input: R, bytes: u64) -> io::Result<Peeked<R>> {
    let mut head = Vec::new();
    input.by_ref().take(bytes).read_to_end(&mut head)?;
    Ok(Cursor::new(head).chain(input))
}

pub(super) fn head<R>(peeked: &Peeked<R>) -> &[u8] {
    peeked.get_ref().0.get_ref()
}

/// Reads a label such as `gbk`, or the name of a Windows code page.
pub(crate) fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let label = name.trim().to_lowercase();
    let label = match label.as_str() {
        "cp949" | "uhc" => "euc-kr",
        "cp936" => "gbk",
        "cp950" => "big5",
        "cp932" => "shift_jis",
        "latin-1" => "latin1",
        other => other,
    };
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::Invalid(format!("{name:?} is not a known encoding. Give one like cp949, gbk, shift_jis or windows-1252"))
    })
}

/// Whether the bytes are not UTF-8, however they might go on.
pub(super) fn is_undecoded(bytes: &[u8]) -> bool {
    std::str::from_utf8(bytes).is_err_and(|error| error.error_len().is_some())
}

/// `named` applies to a file that does not show itself to be Unicode, as a folder may hold both kinds.
pub(super) fn to_utf8<'a>(input: impl Read + 'a, named: Option<&'static Encoding>) -> io::Result<Box<dyn Read + 'a>> {
    let mut input = peek(input, if named.is_some() { SAMPLE_BYTES } else { 4 })?;
    let decoded =
        |input, encoding| DecodeReaderBytesBuilder::new().encoding(Some(encoding)).strip_bom(true).build(input);
    // Without a mark, UTF-16 shows in the zero half of each ASCII character.
    Ok(match (head(&input), named) {
        ([0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..], _) => Box::new(decoded(input, UTF_16LE)),
        ([0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..], _) => Box::new(decoded(input, UTF_16BE)),
        ([0xEF, 0xBB, 0xBF, ..], _) => {
            input.get_mut().0.set_position(UTF8_BOM.len() as u64);
            Box::new(input)
        }
        (start, Some(named)) if start.is_ascii() || is_undecoded(start) => {
            Box::new(Unrepaired { text: decoded(input, named), last_bytes: 0 })
        }
        _ => Box::new(input),
    })
}

/// Spoils each U+FFFD that a decoder has put in, so that a wrong encoding is refused like a missing one.
struct Unrepaired<R> {
    text: R,
    last_bytes: u32,
}

impl<R: Read> Read for Unrepaired<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        for byte in &mut buffer[..count] {
            self.last_bytes = (self.last_bytes & 0xFFFF) << 8 | u32::from(*byte);
            if self.last_bytes == 0x00EF_BFBD {
                *byte = 0xFF;
            }
        }
        Ok(count)
    }
}
