//! Why a document cannot be read, and the limits that docs/documents.md states.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::advice;
use crate::error::Error;
use crate::import::outcome::FETCH_AGAIN;

const MIB: usize = 1 << 20;

pub(super) const MAX_FILE_BYTES: usize = 128 * MIB;
pub(super) const MAX_TEXT_BYTES: usize = 32 * MIB;
/// What one part of a DOCX may expand to. Word writes about ten bytes of markup for one of text.
pub(super) const MAX_XML_BYTES: usize = 256 * MIB;
pub(super) const MAX_PAGES: usize = 5000;
pub(super) const MAX_SECTIONS: usize = 100_000;
pub(super) const MAX_MEMORY_BYTES: usize = 1024 * MIB;

/// The reason that a bad document is counted under.
pub(super) const SKIPPED: &str = "document that cannot be read";

/// The seconds of processor time that a parser may take over a file of this size.
pub(super) fn seconds_for(bytes: usize) -> u32 {
    (20 + bytes / (MIB / 5)).min(300) as u32
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Fault {
    Empty,
    Scanned,
    /// Its fonts do not say which letters their shapes are.
    Unmapped,
    Encrypted,
    /// Word keeps both in one kind of container.
    EncryptedOrOld,
    Damaged(String),
    Undecoded,
    TooLarge,
    TooMuchText,
    TooMuchMarkup,
    TooManyPages,
    TooManySections,
    TooSlow(u32),
    /// The parser's process died.
    Exhausted,
    /// No process or thread could be started for the parser.
    NotStarted(String),
    PdfNotBuilt,
}

impl Fault {
    pub fn damaged(cause: impl fmt::Display) -> Self {
        // A parser may quote the file.
        Self::Damaged(cause.to_string().chars().filter(|c| !c.is_control()).take(120).collect())
    }

    pub fn error(&self, file: &str) -> Error {
        let advice = match self {
            Self::Empty => "Check that it was saved",
            Self::Scanned | Self::Unmapped => "Add a text layer with an OCR program, and import that copy",
            Self::Encrypted => "Save a copy without the password, and import that",
            Self::EncryptedOrOld => "Save a copy as DOCX without a password, and import that",
            Self::Damaged(_) => FETCH_AGAIN,
            Self::Undecoded => advice::NAME_ENCODING,
            Self::TooLarge | Self::TooMuchText | Self::TooMuchMarkup | Self::TooManyPages | Self::TooManySections => {
                "Split it, and import the parts"
            }
            Self::TooSlow(_) | Self::Exhausted => "If it opens in another program, save it anew there or split it",
            Self::NotStarted(_) => "Try again when the computer is less busy",
            Self::PdfNotBuilt => "Build ibid with the feature `pdf`, or save the file as text",
        };
        Error::input(file, self, advice)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => write!(f, "the file is empty of text"),
            Self::Scanned => write!(f, "it has no text layer, as its pages are scanned or are pictures"),
            Self::Unmapped => write!(f, "its text layer is unreadable, as its fonts do not name their letters"),
            Self::Encrypted => write!(f, "it is encrypted, and needs a password"),
            Self::EncryptedOrOld => write!(f, "it is encrypted with a password, or is in Word's old format"),
            Self::Damaged(cause) => write!(f, "it is damaged or truncated ({cause})"),
            Self::Undecoded => {
                write!(f, "its encoding is not UTF-8, UTF-16 or one that was named, so it would be stored garbled")
            }
            Self::TooLarge => write!(f, "it is over the limit of {} MiB for a document", MAX_FILE_BYTES / MIB),
            Self::TooMuchText => write!(f, "its text is over the limit of {} MiB", MAX_TEXT_BYTES / MIB),
            Self::TooMuchMarkup => write!(f, "it expands past the limit of {} MiB", MAX_XML_BYTES / MIB),
            Self::TooManyPages => write!(f, "it is over the limit of {MAX_PAGES} pages"),
            Self::TooManySections => write!(f, "it is over the limit of {MAX_SECTIONS} sections"),
            Self::TooSlow(seconds) => write!(f, "reading it ran past the time limit of {seconds} seconds"),
            Self::Exhausted => write!(
                f,
                "reading it ran out of memory (the limit is {} MiB), so it is damaged or too complex",
                MAX_MEMORY_BYTES / MIB
            ),
            Self::NotStarted(cause) => write!(f, "its reader could not be started ({cause})"),
            Self::PdfNotBuilt => write!(f, "this build of ibid does not read PDF"),
        }
    }
}
