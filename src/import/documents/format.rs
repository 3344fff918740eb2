//! The kinds of document, and the files and folders that are passed over.

use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;

use super::confine::confined;
use super::fault::{Fault, MAX_FILE_BYTES, MAX_TEXT_BYTES, seconds_for};
use super::outline::Outline;
use super::{csv, docx, html, markdown};
use crate::import::decode::to_utf8;
use crate::import::detect::as_text;
use crate::import::outcome::base_name;

/// A file with more NULs than this is not text.
const MAX_STRAY_NULS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Pdf,
    Word,
    Markdown,
    Text,
    Html,
    Csv,
}

impl Format {
    pub fn of_name(name: &str) -> Option<Self> {
        Some(match base_name(name).trim_end().rsplit_once('.')?.1 {
            "pdf" => Self::Pdf,
            "docx" => Self::Word,
            "md" | "markdown" => Self::Markdown,
            "txt" | "text" | "rst" | "org" | "adoc" => Self::Text,
            "html" | "htm" | "xhtml" => Self::Html,
            "csv" | "tsv" => Self::Csv,
            _ => return None,
        })
    }

    /// For a file that starts with `start`. A zip is taken for a DOCX, so other zips must not come here.
    pub fn of(name: &str, start: &[u8]) -> Option<Self> {
        match start {
            [b'%', b'P', b'D', b'F', b'-', ..] => Some(Self::Pdf),
            [b'P', b'K', 3, 4, ..] => Some(Self::Word),
            _ => Self::of_name(name),
        }
    }

    /// `encoding` is for text that does not show its own.
    pub fn read(self, bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<Outline, Fault> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Fault::TooLarge);
        } else if bytes.is_empty() {
            return Err(Fault::Empty);
        }
        let seconds = seconds_for(bytes.len());
        let text = || {
            let text = if bytes.len() > 2 * MAX_TEXT_BYTES { None } else { Some(decoded(bytes, encoding)?) };
            text.filter(|text| text.len() <= MAX_TEXT_BYTES).ok_or(Fault::TooMuchText)
        };
        match self {
            #[cfg(feature = "pdf")]
            Self::Pdf => confined(super::pdf::read, bytes, seconds),
            #[cfg(not(feature = "pdf"))]
            Self::Pdf => Err(Fault::PdfNotBuilt),
            Self::Word => confined(docx::read, bytes, seconds),
            Self::Html => confined(html::read, decoded(bytes, html::charset(bytes).or(encoding))?.as_bytes(), seconds),
            Self::Markdown => markdown::read(&text()?),
            Self::Csv => csv::read(&text()?),
            Self::Text => Ok(Outline::of_text(text()?)),
        }
    }
}

fn decoded(bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<String, Fault> {
    let mut text = Vec::new();
    to_utf8(bytes, encoding).and_then(|mut input| input.read_to_end(&mut text)).map_err(Fault::damaged)?;
    if memchr::memchr_iter(0, &text).nth(MAX_STRAY_NULS).is_some() {
        return Err(Fault::damaged("it holds binary data, not text"));
    }
    Ok(as_text(&text).ok_or(Fault::Undecoded)?.replace("\r\n", "\n").replace('\r', "\n").replace('\0', ""))
}

pub(in crate::import) fn is_word(name: &str) -> bool {
    Format::of_name(name) == Some(Format::Word)
}

/// Whether a file of this name, in a folder of documents, is one.
pub(crate) fn is_document(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Format::of_name(&name).is_some() && !is_passed_over(&name) && !is_export_page(&name)
}

/// Whether a file or folder of this name is hidden, or is kept by a program for itself.
pub(crate) fn is_passed_over(name: &str) -> bool {
    const FOLDERS: &[&str] =
        &["$RECYCLE.BIN", "__MACOSX", "__pycache__", "bower_components", "node_modules", "site-packages"];
    name.starts_with('.') && name != "." || name.starts_with("~$") || FOLDERS.contains(&name)
}

/// The pages that vendors put in their exports.
pub(super) fn is_export_page(name: &str) -> bool {
    ["myactivity.html", "my activity.html", "archive_browser.html", "chat.html"].contains(&base_name(name).as_str())
}

/// Whether this path shows an export of a whole account, from Google or OpenAI.
pub(in crate::import) fn is_export(path: &str) -> bool {
    path.split(['/', '\\']).any(|part| matches!(part, "Takeout" | "User Online Activity"))
}

/// Whether no document is taken from this path inside a folder or an archive.
pub(in crate::import) fn is_private(inner: &str, is_export: bool) -> bool {
    /// Where those exports keep addresses, logins and payments.
    const ACCOUNTS: &[&str] = &[
        "access log activity",
        "contact info",
        "financial",
        "google account",
        "google pay",
        "profile",
        "user profile",
    ];
    inner.split(['/', '\\']).any(|part| is_passed_over(part) || is_export && ACCOUNTS.contains(&&*part.to_lowercase()))
}
