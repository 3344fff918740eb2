//! Turns a file's bytes into UTF-8 with no byte order mark. Invalid sequences are repaired later, per record.

use std::io::{self, Chain, Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub(super) const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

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

pub(super) fn to_utf8<'a>(input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut input = peek(input, 4)?;
    // Without a mark, UTF-16 shows in the zero half of each ASCII character.
    let encoding = match head(&input) {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0x7F, 0] => UTF_16LE,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0x7F] => UTF_16BE,
        start => {
            if start.starts_with(UTF8_BOM) {
                input.get_mut().0.set_position(UTF8_BOM.len() as u64);
            }
            return Ok(Box::new(input));
        }
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).strip_bom(true).build(input)))
}
