//! Finds the raised and lowered runs of a line by their size and place.

use super::glyphs::Glyph;
use crate::import::script::Script;

/// Gives each run that touches the letter before it its Unicode forms.
pub(super) fn mark(glyphs: &mut [Glyph]) {
    let mut at = 1;
    while at < glyphs.len() {
        let (before, rest) = glyphs.split_at_mut(at);
        let anchor = &before[at - 1];
        let script = script_of(&rest[0], anchor);
        if script == Script::Level || &*anchor.text == " " || rest[0].left - anchor.right > 0.3 * anchor.size {
            at += 1;
            continue;
        }
        let length = rest.iter().take_while(|glyph| script_of(glyph, anchor) == script).count();
        let run: String = rest[..length].iter().map(|glyph| &*glyph.text).collect();
        if script.written(&run) != run {
            for glyph in &mut rest[..length] {
                let text = script.written(&glyph.text).into_owned();
                glyph.text = text.into();
            }
        }
        at += length;
    }
}

fn script_of(glyph: &Glyph, anchor: &Glyph) -> Script {
    let rise = (glyph.base - anchor.base) / anchor.size;
    match (0.4..0.9).contains(&(glyph.size / anchor.size)) {
        true if rise > 0.2 => Script::Raised,
        true if rise < -0.1 => Script::Lowered,
        _ => Script::Level,
    }
}
