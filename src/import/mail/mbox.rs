//! Takes one mail at a time from a file, in bounded memory.

use std::io::{self, BufRead, Read};

use super::sniff::{Container, is_envelope};

/// Holds 25 MB of attachments, encoded. The text comes first in a mail, so a cut costs only attachments.
pub(super) const MAX_MAIL_BYTES: usize = 40 << 20;
/// A longer line is read in pieces.
const PIECE_BYTES: u64 = 64 << 10;

pub(super) struct RawMail<'a> {
    pub bytes: &'a [u8],
    /// The "From " line before it.
    pub envelope: &'a [u8],
    /// Apple Mail's.
    pub flags: u64,
    pub is_cut: bool,
}

pub(super) struct Mailbox<R> {
    input: R,
    container: Container,
    mail: Vec<u8>,
    envelope: Vec<u8>,
    next_envelope: Vec<u8>,
    /// A line is looked at with the one after it in view.
    line: Vec<u8>,
    ahead: Vec<u8>,
}

impl<R: BufRead> Mailbox<R> {
    pub fn new(input: R, container: Container) -> Self {
        let [mail, envelope, next_envelope, line, ahead] = Default::default();
        Self { input, container, mail, envelope, next_envelope, line, ahead }
    }

    pub fn next(&mut self) -> io::Result<Option<RawMail<'_>>> {
        self.mail.clear();
        self.mail.shrink_to(4 << 20);
        self.envelope = std::mem::take(&mut self.next_envelope);
        let (is_mbox, mut is_cut, mut starts_line) = (self.container == Container::Mbox, false, true);
        while self.advance()? {
            let (mut line, is_whole) = (&self.line[..], starts_line);
            starts_line = line.ends_with(b"\n");
            if self.mail.is_empty() && line.trim_ascii().is_empty() {
                continue;
            } else if is_mbox && self.mail.is_empty() && line.starts_with(b"From ") {
                self.envelope = line.to_vec();
                continue;
            } else if is_mbox && is_whole && is_envelope(line, &self.ahead) {
                self.next_envelope = line.to_vec();
                break;
            } else if is_mbox && is_whole && is_escaped(line) {
                line = &line[1..];
            }
            is_cut |= self.mail.len() + line.len() > MAX_MAIL_BYTES;
            if !is_cut {
                self.mail.extend_from_slice(line);
            }
        }
        let (bytes, flags) = match self.container {
            Container::Emlx => unwrap_emlx(&self.mail),
            _ => (&self.mail[..], 0),
        };
        Ok((!self.mail.is_empty()).then_some(RawMail { bytes, envelope: &self.envelope, flags, is_cut }))
    }

    fn advance(&mut self) -> io::Result<bool> {
        if self.ahead.is_empty() {
            self.read_ahead()?;
        }
        std::mem::swap(&mut self.line, &mut self.ahead);
        self.ahead.clear();
        self.read_ahead()?;
        Ok(!self.line.is_empty())
    }

    fn read_ahead(&mut self) -> io::Result<()> {
        self.input.by_ref().take(PIECE_BYTES).read_until(b'\n', &mut self.ahead).map(drop)
    }
}

fn is_escaped(line: &[u8]) -> bool {
    let marks = line.iter().take_while(|byte| **byte == b'>').count();
    marks > 0 && line[marks..].starts_with(b"From ")
}

/// The stated length no longer holds once a copy has changed the line endings, so the properties are looked for.
fn unwrap_emlx(file: &[u8]) -> (&[u8], u64) {
    let rest = &file[memchr::memchr(b'\n', file).map_or(file.len(), |end| end + 1)..];
    let start = memchr::memmem::rfind(rest, b"<plist").and_then(|list| memchr::memmem::rfind(&rest[..list], b"<?xml"));
    let (mail, properties) = rest.split_at(start.unwrap_or(rest.len()));
    let flags = || {
        let after_key = str::from_utf8(properties).ok()?.split_once("<key>flags</key>")?.1;
        after_key.split_once("<integer>")?.1.split('<').next()?.parse().ok()
    };
    (mail, flags().unwrap_or(0))
}
