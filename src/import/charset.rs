//! The text of a mail or a calendar. One mailbox holds many encodings, so no single one can be asked of the user.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, ISO_2022_JP, REPLACEMENT, UTF_8};
use mail_parser::decoders::charsets::map::charset_decoder;

use super::decode::encoding_named;

/// A letter or two of GBK or EUC-KR can be valid UTF-8 by chance. This many bytes cannot.
const TELLING_BYTES: usize = 9;
const SAMPLE_BYTES: usize = 1 << 20;

/// `declared` is the text's own label, and `named` the user's. `None` if the label is of an encoding with no decoder.
pub(super) fn decode(bytes: &[u8], declared: Option<&str>, named: Option<&'static Encoding>) -> Option<String> {
    // Programs that know no better call everything ASCII.
    let label = declared.map(|label| label.trim().to_ascii_lowercase()).filter(|label| !label.ends_with("ascii"));
    if let Some(label) = &label {
        if label.ends_with("utf-7") {
            return charset_decoder(b"utf-7").map(|decode| decode(bytes));
        } else if Encoding::for_label(label.as_bytes()) == Some(REPLACEMENT) {
            return None;
        }
    }
    let is_utf8 = str::from_utf8(bytes).is_ok();
    let is_mislabelled = |encoding: &'static Encoding| {
        let high_bytes = || bytes.iter().filter(|byte| !byte.is_ascii()).count();
        match encoding == UTF_8 {
            true => !is_utf8 && !is_mostly_utf8(bytes),
            false => is_utf8 && (encoding.is_single_byte() || high_bytes() >= TELLING_BYTES),
        }
    };
    let encoding = match label.and_then(|label| encoding_named(&label).ok()) {
        Some(encoding) if !is_mislabelled(encoding) => encoding,
        _ if bytes.is_ascii() && memchr::memmem::find(bytes, b"\x1B$B").is_some() => ISO_2022_JP,
        _ if is_utf8 || is_mostly_utf8(bytes) => UTF_8,
        _ => named.unwrap_or_else(|| detect(bytes)),
    };
    Some(encoding.decode(bytes).0.into_owned())
}

fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let bad = bytes.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|letter| !letter.is_ascii()).count() > 2 * bad
}

fn detect(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let first = Encoding::ascii_valid_up_to(bytes).saturating_sub(16);
    detector.feed(&bytes[first..bytes.len().min(first + SAMPLE_BYTES)], false);
    detector.guess(None, Utf8Detection::Deny)
}
