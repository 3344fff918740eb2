//! The limits that keep time and memory bounded. docs/importing.md states them.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Read};

use crate::advice;

const MIB: usize = 1 << 20;

/// The longest line or conversation, as JSON.
pub(super) const MAX_RECORD_BYTES: usize = 128 * MIB;
/// A parsed value takes far more memory than its two or three bytes of JSON.
pub(super) const MAX_RECORD_VALUES: usize = 4_000_000;
/// The deepest nesting that serde_json reads.
pub(super) const MAX_JSON_DEPTH: usize = 127;
/// The id of a message in a tree, which each of its children and parts repeats.
pub(super) const MAX_ID_BYTES: usize = 1024;
/// Layers of zip, gzip and zstd.
pub(super) const MAX_ARCHIVE_DEPTH: usize = 4;
/// Real exports expand about ten times.
const MAX_EXPANSION: u64 = 500;
/// What any file may expand to, however small it is.
const FREE_EXPANSION: u64 = 256 * MIB as u64;

/// Why a record cannot be read. It is shown as the reason for a skip.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Flaw {
    Invalid,
    Unfinished,
    Undecoded,
    TooLarge,
    TooManyValues,
    TooDeep,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid => write!(f, "not valid JSON"),
            Self::Unfinished => write!(f, "last line cut short"),
            Self::Undecoded => write!(f, "text in an unknown encoding. {}", advice::NAME_ENCODING),
            Self::TooLarge => write!(f, "line or conversation over the limit of {} MiB", MAX_RECORD_BYTES / MIB),
            Self::TooManyValues => write!(f, "line or conversation over the limit of {MAX_RECORD_VALUES} JSON values"),
            Self::TooDeep => write!(f, "JSON nested past the limit of {MAX_JSON_DEPTH} levels"),
        }
    }
}

/// How many more bytes one file may expand to, over all its layers.
pub(super) struct Allowance(Cell<u64>);

impl Allowance {
    pub fn for_size(bytes: u64) -> Self {
        Self(Cell::new(FREE_EXPANSION.saturating_add(bytes.saturating_mul(MAX_EXPANSION))))
    }

    pub fn check(&self, bytes: u64) -> io::Result<()> {
        if bytes <= self.0.get() {
            return Ok(());
        }
        let problem = format!("it expands past the limit of {MAX_EXPANSION} times its size");
        Err(io::Error::new(io::ErrorKind::FileTooLarge, problem))
    }

    /// For a stream, whose size is known only as it is read.
    pub fn earning(&self, input: impl Read) -> impl Read {
        Metered(input, |bytes: u64| {
            self.0.set(self.0.get().saturating_add(bytes * MAX_EXPANSION));
            Ok(())
        })
    }

    /// For the output of a decompressor.
    pub fn spending(&self, input: impl Read) -> impl Read {
        Metered(input, |bytes: u64| self.check(bytes).map(|()| self.0.set(self.0.get() - bytes)))
    }
}

struct Metered<R, F>(R, F);

impl<R: Read, F: Fn(u64) -> io::Result<()>> Read for Metered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        (self.1)(count as u64).map(|()| count)
    }
}
