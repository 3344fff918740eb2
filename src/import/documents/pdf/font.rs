//! From the bytes of a string to its letters and their widths, by pdf_oxide's reading of the font.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use pdf_oxide::fonts::{CIDToGIDMap, Encoding, FontInfo, MappingProvenance};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

/// Stands for a shape whose letter the font does not name.
pub(super) const UNNAMED: char = char::REPLACEMENT_CHARACTER;

/// How a string divides into codes.
#[derive(Clone, Copy, PartialEq)]
enum Coding {
    Bytes,
    Pairs,
    Utf16,
    /// One byte for ASCII, and two for the rest.
    Legacy(&'static encoding_rs::Encoding),
    Utf8,
}

pub(super) struct Font {
    info: Arc<FontInfo>,
    coding: Coding,
    /// The height of its letters at a size of 1. A font of bitmaps may have any.
    pub em: f32,
    known: RefCell<FxHashMap<u32, (Rc<str>, f32)>>,
}

impl Font {
    pub fn new(info: Arc<FontInfo>) -> Self {
        let name = if let Encoding::Standard(name) = &info.encoding { name.as_str() } else { "Identity" };
        let is = |marks: &[&str]| marks.iter().any(|mark| name.contains(mark));
        let coding = match () {
            () if info.subtype != "Type0" || is(&["OneByte"]) => Coding::Bytes,
            () if is(&["UCS2", "UTF16"]) => Coding::Utf16,
            () if is(&["UTF8"]) => Coding::Utf8,
            () if is(&["RKSJ"]) => Coding::Legacy(encoding_rs::SHIFT_JIS),
            () if is(&["GB-EUC", "GBpc", "GBK"]) => Coding::Legacy(encoding_rs::GBK),
            () if is(&["KSC-EUC", "KSCms", "KSCpc"]) => Coding::Legacy(encoding_rs::EUC_KR),
            () if is(&["B5"]) => Coding::Legacy(encoding_rs::BIG5),
            () if !is(&["Identity"]) && info.to_unicode.as_ref().is_some_and(|map| map.code_width() == 1) => {
                Coding::Bytes
            }
            () => Coding::Pairs,
        };
        let widths = || info.widths.iter().flatten().filter(|&&width| width > 0.0);
        let em = 2.0 * info.font_matrix_a.abs() * widths().sum::<f32>() / widths().count().max(1) as f32;
        let em = if info.subtype == "Type3" && em > 0.0 && !(0.5..2.5).contains(&em) { em } else { 1.0 };
        Self { info, coding, em, known: RefCell::default() }
    }

    pub fn is_vertical(&self) -> bool {
        self.info.wmode == 1
    }

    /// Each code of `string`, with its letters and its width at a size of 1.
    pub fn read<'a>(&'a self, mut string: &'a [u8]) -> impl Iterator<Item = (&'a [u8], Rc<str>, f32)> {
        std::iter::from_fn(move || {
            let length = match (self.coding, *string.first()?) {
                (Coding::Bytes, _) | (Coding::Legacy(_) | Coding::Utf8, ..0x80) => 1,
                (Coding::Legacy(encoding), 0xA1..=0xDF) if encoding == encoding_rs::SHIFT_JIS => 1,
                (Coding::Utf16, 0xD8..=0xDB) => 4,
                (Coding::Utf8, lead) => lead.leading_ones().min(4) as usize,
                _ => 2,
            };
            let bytes = string.split_off(..length.min(string.len()))?;
            let code = bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte));
            let mut known = self.known.borrow_mut();
            let (text, width) =
                known.entry(code).or_insert_with(|| (plain(&self.letters(code, bytes)).into(), self.width(code)));
            Some((bytes, text.clone(), *width))
        })
    }

    fn letters(&self, code: u32, bytes: &[u8]) -> String {
        let named = self.info.char_to_unicode(code).filter(|text| !text.contains(UNNAMED));
        let is_echo = named.as_ref().is_some_and(|text| text.chars().map(u32::from).eq([code]));
        let is_unnamed_bitmap = self.info.subtype == "Type3" && (named.is_none() || is_echo);
        let decoded =
            |encoding: &'static encoding_rs::Encoding| encoding.decode_without_bom_handling(bytes).0.into_owned();
        match (self.coding, self.info.best_mapping_provenance()) {
            (Coding::Utf16, _) => Some(decoded(encoding_rs::UTF_16BE)),
            (Coding::Utf8, _) => Some(decoded(encoding_rs::UTF_8)),
            (Coding::Legacy(encoding), _) => Some(decoded(encoding)),
            // With nothing to go by, the crate takes a shape's number for a letter's.
            (Coding::Pairs, MappingProvenance::Fallback) if is_echo => {
                named.filter(|_| matches!(self.info.cid_to_gid_map, Some(CIDToGIDMap::Explicit(_))))
            }
            // TeX's bitmap fonts name nothing, and keep their ligatures in these two places.
            (Coding::Bytes, _) if is_unnamed_bitmap && matches!(code, 0x0B..=0x0F | 0x1B..=0x1F) => {
                Some(["ff", "fi", "fl", "ffi", "ffl"][code as usize % 16 - 0x0B].to_owned())
            }
            (Coding::Bytes, _) => named.or_else(|| matches!(code, 0x20..0x7F).then(|| decoded(encoding_rs::UTF_8))),
            (Coding::Pairs, _) => named,
        }
        .unwrap_or_else(|| UNNAMED.into())
    }

    fn width(&self, code: u32) -> f32 {
        let width = match (self.coding, code) {
            (Coding::Bytes | Coding::Pairs, _) => self.info.get_glyph_width(code as u16),
            // Widths are listed by Adobe's numbers, which for ASCII start at 1. The rest are square.
            (Coding::Utf16 | Coding::Utf8, 0x20..0x7F) => self
                .info
                .cid_widths
                .as_ref()
                .and_then(|widths| widths.get(&(code as u16 - 0x1F)))
                .copied()
                .unwrap_or(500.0),
            (_, ..0x100) => 500.0,
            _ => 1000.0,
        };
        width * self.info.font_matrix_a
    }
}

/// The letters that a reader would type. Fonts give ligatures, and radicals for the Chinese characters that look alike.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\u{FB00}'..='\u{FB06}' | '\u{2E80}'..='\u{2FD5}' => plain.extend([letter].into_iter().nfkc()),
            '\u{200B}' | '\u{FEFF}' => {}
            '\u{2010}' | '\u{2011}' => plain.push('-'),
            // Word's bullets, in the fonts Symbol and Wingdings.
            '\u{F0B7}' | '\u{F0A7}' => plain.push('•'),
            _ if letter.is_whitespace() => plain.push(' '),
            _ if letter.is_control() || matches!(letter, '\u{E000}'..='\u{F8FF}') => plain.push(UNNAMED),
            _ => plain.push(letter),
        }
    }
    plain
}

/// A string outside a page's content, such as a field's value.
pub(super) fn text_string(bytes: &[u8]) -> String {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned(),
        None => bytes.iter().filter_map(|&byte| pdf_oxide::fonts::font_dict::pdfdoc_encoding_lookup(byte)).collect(),
    }
}
