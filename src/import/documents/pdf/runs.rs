//! A page's runs of text from pdf_oxide, in the order in which they are drawn.

use std::cell::LazyCell;

use pdf_oxide::layout::{TextChar, TextSpan};
use pdf_oxide::{AnnotationSubtype, PdfDocument, ReadingOrder, Result, WidgetFieldType};
use unicode_normalization::UnicodeNormalization;

use super::lines::{self, Line};

pub(super) fn lines_of(document: &PdfDocument, index: usize) -> Result<Vec<Line>> {
    let mut spans = document.extract_spans_with_reading_order(index, ReadingOrder::TopToBottom)?;
    let is_backward = |c: char| matches!(c, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}');
    if spans.iter().filter(|span| span.wmode == 1 || span.text.contains(is_backward)).count() * 4 > spans.len() {
        // The crate knows the order of text that runs down or to the left.
        return Ok(document.extract_text(index)?.lines().filter_map(|text| Line::unplaced(&plain(text))).collect());
    }
    spans.sort_by_key(|span| span.sequence);
    let glyphs = LazyCell::new(|| document.extract_chars(index).unwrap_or_default());
    let runs = spans.iter().map(|span| {
        // Turned text is measured along its own direction.
        let (sin, cos) = span.rotation_degrees.to_radians().sin_cos();
        let (left, base) = (span.bbox.x * cos + span.bbox.y * sin, span.bbox.y * cos - span.bbox.x * sin);
        let text = match doubtful_point(span) {
            Some((at, x)) if !glyphs.iter().any(|glyph| is_point_at(glyph, x, span)) => {
                plain(&format!("{} {}", &span.text[..at], &span.text[at + 1..]))
            }
            _ => plain(&span.text),
        };
        let (size, turn) = (span.font_size.abs().max(1.0), span.rotation_degrees.round() as i16);
        Line { text, left, right: left + span.bbox.width, base, size, turn, cells: Vec::new() }
    });
    let mut lines = lines::of(runs.filter(|run| (run.left + run.right + run.base + run.size).is_finite()));
    lines.extend(typed_in(document, index).filter_map(|text| Line::unplaced(&plain(&text))));
    Ok(lines)
}

/// pdf_oxide joins two numbers that stand apart with a decimal point of its own, as wide as the gap. This finds a point
/// which may be one, as an offset in the text and a place on the page.
fn doubtful_point(span: &TextSpan) -> Option<(usize, f32)> {
    let at = span.text.find(|c: char| !c.is_ascii_digit()).filter(|&at| at > 0 && span.rotation_degrees == 0.0)?;
    let is_decimal = matches!(span.text.as_bytes()[at..], [b'.', b'0'..=b'9', ..]);
    (is_decimal && *span.char_widths.get(at)? > 0.39 * span.font_size)
        .then(|| (at, span.bbox.x + span.char_widths[..at].iter().sum::<f32>()))
}

fn is_point_at(glyph: &TextChar, x: f32, span: &TextSpan) -> bool {
    glyph.char == '.' && (glyph.origin_x - x).abs().max((glyph.origin_y - span.bbox.y).abs()) < span.font_size * 0.7
}

/// What was filled into a form, or typed onto the page.
fn typed_in(document: &PdfDocument, index: usize) -> impl Iterator<Item = String> {
    let annotations = document.get_annotations(index).unwrap_or_default().into_iter();
    annotations.filter(|annotation| !annotation.flags.is_hidden()).filter_map(|annotation| {
        match annotation.field_type {
            Some(WidgetFieldType::Text | WidgetFieldType::Choice { .. }) => annotation.field_value,
            _ => annotation.contents.filter(|_| annotation.subtype_enum == AnnotationSubtype::FreeText),
        }
    })
}

/// The letters that a reader would type. Fonts give ligatures, and radicals for the Chinese characters that look alike.
fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\u{FB00}'..='\u{FB06}' | '\u{2E80}'..='\u{2FD5}' => plain.extend([letter].into_iter().nfkc()),
            '\u{200B}' | '\u{FEFF}' => {}
            '\u{2010}' | '\u{2011}' => plain.push('-'),
            // Word's bullets, in the fonts Symbol and Wingdings.
            '\u{F0B7}' | '\u{F0A7}' => plain.push('•'),
            _ if letter.is_whitespace() => plain.push(' '),
            _ if letter.is_control() || matches!(letter, '\u{E000}'..='\u{F8FF}') => {
                plain.push(char::REPLACEMENT_CHARACTER)
            }
            _ => plain.push(letter),
        }
    }
    plain
}
