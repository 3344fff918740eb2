//! The text of a mail or a calendar, by the charset that it declares.

use std::io::read_to_string;

use encoding_rs::Encoding;

use super::decode::{encoding_named, to_utf8};

/// Text with no label is read as any file is, with the encoding that the user has `named`. `None` if it cannot be.
pub(super) fn decode(bytes: &[u8], declared: Option<&str>, named: Option<&'static Encoding>) -> Option<String> {
    // Programs that know no better call everything ASCII, or unknown.
    let is_label = |label: &String| !label.is_empty() && !label.ends_with("ascii") && !label.contains("unknown");
    match declared.map(|label| label.trim().to_ascii_lowercase()).filter(is_label) {
        Some(label) => Some(encoding_named(&label).ok()?.decode(bytes).0.into_owned()),
        None => to_utf8(bytes, named).and_then(read_to_string).ok(),
    }
}
