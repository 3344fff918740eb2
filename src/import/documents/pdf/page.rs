//! The lines of one page, or why it has none.

use pdf_oxide::{Annotation, AnnotationSubtype, PdfDocument, WidgetFieldType};

use super::font::{UNNAMED, plain, text_string};
use super::glyphs;
use super::lines::{self, Line};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gap {
    Scanned,
    Unmapped,
    Damaged,
}

pub(super) fn read(document: &PdfDocument, index: usize) -> Result<Vec<Line>, Gap> {
    let drawing = glyphs::of(document, index).map_err(|_| Gap::Damaged)?;
    let count = |is: fn(char) -> bool| drawing.glyphs.iter().filter(|glyph| glyph.text.starts_with(is)).count();
    let letters = count(|letter| letter != ' ');
    if count(|letter| letter == UNNAMED) * 2 > letters {
        return Err(Gap::Unmapped);
    }
    let runs_left = count(lines::runs_left) * 4 > letters;
    let unplaced =
        |text: &str| text.split(['\r', '\n']).filter_map(|line| Line::unplaced(&plain(line))).collect::<Vec<_>>();
    let by_crate = (runs_left || drawing.has_other_text).then(|| document.extract_text(index).ok()).flatten();
    let has_more = |text: &String| {
        runs_left || text.chars().filter(|letter| !letter.is_whitespace()).count() > letters + letters / 50
    };
    let lines = match by_crate.filter(has_more) {
        Some(text) => unplaced(&text),
        None => {
            let typed = document.get_annotations(index).unwrap_or_default().into_iter().filter_map(typed_in);
            lines::of(drawing.glyphs).into_iter().chain(typed.flat_map(|text| unplaced(&text))).collect()
        }
    };
    match lines.is_empty() {
        true if drawing.is_pictured => Err(Gap::Scanned),
        true if drawing.has_other_text => Err(Gap::Damaged),
        _ => Ok(lines),
    }
}

/// What was filled into a form, or typed onto the page.
fn typed_in(annotation: Annotation) -> Option<String> {
    let (key, otherwise) = match annotation.field_type {
        _ if annotation.flags.is_hidden() => return None,
        Some(WidgetFieldType::Text | WidgetFieldType::Choice { .. }) => ("V", annotation.field_value),
        _ if annotation.subtype_enum == AnnotationSubtype::FreeText => ("Contents", annotation.contents),
        _ => return None,
    };
    // The crate reads these as UTF-8, which they seldom are.
    let own = annotation.raw_dict.and_then(|entries| entries.get(key)?.as_string().map(text_string));
    own.or(otherwise.filter(|text| !text.contains(UNNAMED)))
}
