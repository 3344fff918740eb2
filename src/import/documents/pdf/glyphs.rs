//! Follows a page's operators to where each letter is drawn.
//!
//! pdf_oxide's own runs of text are sorted down the page and merged before they are given out, which loses spaces,
//! moves raised letters, and puts a decimal point between numbers that stand near each other.

use std::collections::HashMap;
use std::rc::Rc;

use pdf_oxide::PdfDocument;
use pdf_oxide::content::{Matrix, Operator, TextElement, parse_content_stream};
use pdf_oxide::extractors::TextExtractor;
use pdf_oxide::object::{Object, ObjectRef};

use super::font::{Font, plain, text_string};

const MAX_NESTED_FORMS: usize = 16;

/// Measures are in points, along the direction of the text, and `base` grows upwards.
pub(super) struct Glyph {
    pub text: Rc<str>,
    pub left: f32,
    pub right: f32,
    pub base: f32,
    pub size: f32,
    /// In degrees.
    pub turn: i16,
}

#[derive(Default)]
pub(super) struct Drawing {
    /// In the order in which they are drawn.
    pub glyphs: Vec<Glyph>,
    /// It has a picture, or enough curves to be letters.
    pub is_pictured: bool,
    /// It has text that only the crate can read: vertical, in an encrypted form, or in a font that is missing.
    pub has_other_text: bool,
}

#[derive(Clone)]
struct State {
    matrix: Matrix,
    font: Option<Rc<Font>>,
    size: f32,
    letter_space: f32,
    word_space: f32,
    stretch: f32,
    leading: f32,
    rise: f32,
}

struct Pen<'a> {
    document: &'a PdfDocument,
    /// Left, bottom, right and top. What lies outside is not seen.
    page: (f32, f32, f32, f32),
    open_forms: Vec<ObjectRef>,
    drawing: Drawing,
}

pub(super) fn of(document: &PdfDocument, index: usize) -> pdf_oxide::Result<Drawing> {
    let page = document.get_page(index)?;
    let (x0, y0, x1, y1) = document.get_page_visible_box(index).unwrap_or((f32::MIN, f32::MIN, f32::MAX, f32::MAX));
    let bounds = (x0.min(x1), y0.min(y1), x0.max(x1), y0.max(y1));
    let mut pen = Pen { document, page: bounds, open_forms: Vec::new(), drawing: Drawing::default() };
    if page.as_dict().is_some_and(|page| page.contains_key("Contents")) {
        let matrix = Matrix::identity();
        let state = State {
            matrix,
            font: None,
            size: 0.0,
            letter_space: 0.0,
            word_space: 0.0,
            stretch: 1.0,
            leading: 0.0,
            rise: 0.0,
        };
        pen.draw(
            &document.get_page_content_data(index)?,
            &pen.entry(&page, "Resources").unwrap_or(Object::Null),
            state,
        )?;
    }
    Ok(pen.drawing)
}

impl Pen<'_> {
    fn entry(&self, of: &Object, key: &str) -> Option<Object> {
        let value = of.as_dict()?.get(key)?;
        value.as_reference().map_or_else(|| Some(value.clone()), |reference| self.document.load_object(reference).ok())
    }

    fn draw(&mut self, content: &[u8], resources: &Object, mut state: State) -> pdf_oxide::Result<()> {
        const MANY_CURVES: usize = 200;
        let mut loader = TextExtractor::new();
        // Text in a font that did not load is noticed as it is shown.
        _ = self.document.load_fonts_public(resources, &mut loader);
        let fonts: HashMap<_, _> =
            loader.get_font_set().into_iter().map(|(name, font)| (name, Rc::new(Font::new(font)))).collect();
        let forms = self.entry(resources, "XObject").unwrap_or(Object::Null);
        let (mut saved, mut marks, mut curves) = (Vec::new(), Vec::new(), 0);
        // Where the line began, and where the pen is.
        let (mut line, mut at) = (Matrix::identity(), Matrix::identity());
        for operator in parse_content_stream(content)? {
            let moved = |x, y| Some(Matrix::translation(x, y).multiply(&line));
            let next_line = match operator {
                Operator::BeginText => Some(Matrix::identity()),
                Operator::Tm { a, b, c, d, e, f } => Some(Matrix { a, b, c, d, e, f }),
                Operator::Td { tx, ty } | Operator::TD { tx, ty } => moved(tx, ty),
                Operator::TStar | Operator::Quote { .. } | Operator::DoubleQuote { .. } => moved(0.0, -state.leading),
                _ => None,
            };
            if let Some(next) = next_line {
                (line, at) = (next, next);
            }
            match operator {
                Operator::SaveState => saved.push(state.clone()),
                Operator::RestoreState => state = saved.pop().unwrap_or(state),
                Operator::Cm { a, b, c, d, e, f } => state.matrix = Matrix { a, b, c, d, e, f }.multiply(&state.matrix),
                Operator::Tf { font, size } => (state.font, state.size) = (fonts.get(&font).cloned(), size),
                Operator::Tc { char_space } => state.letter_space = char_space,
                Operator::Tw { word_space } => state.word_space = word_space,
                Operator::Tz { scale } => state.stretch = scale / 100.0,
                Operator::Ts { rise } => state.rise = rise,
                Operator::TL { leading } => state.leading = leading,
                Operator::TD { ty, .. } => state.leading = -ty,
                Operator::Tj { text } | Operator::Quote { text } => self.show(&text, &state, &mut at),
                Operator::DoubleQuote { word_space, char_space, text } => {
                    (state.word_space, state.letter_space) = (word_space, char_space);
                    self.show(&text, &state, &mut at);
                }
                Operator::TJ { array } => array.iter().for_each(|element| match element {
                    TextElement::String(text) => self.show(text, &state, &mut at),
                    TextElement::Offset(back) => advance(&mut at, -back / 1000.0 * state.size * state.stretch),
                }),
                Operator::BeginMarkedContent { .. } => marks.push(None),
                Operator::BeginMarkedContentDict { properties, .. } => {
                    let actual =
                        self.entry(&properties, "ActualText").and_then(|text| text.as_string().map(text_string));
                    marks.push(actual.map(|text| (self.drawing.glyphs.len(), text)));
                }
                Operator::EndMarkedContent => {
                    marks.pop().flatten().into_iter().for_each(|(from, text)| self.replace(from, &text))
                }
                Operator::Do { name } => {
                    let form = forms.as_dict().and_then(|forms| forms.get(&name)?.as_reference());
                    form.map_or(Ok(()), |form| self.draw_form(form, resources, state.clone()))?;
                }
                Operator::InlineImage { .. } => self.drawing.is_pictured = true,
                Operator::CurveTo { .. } => curves += 1,
                _ => {}
            }
        }
        self.drawing.is_pictured |= curves > MANY_CURVES;
        Ok(())
    }

    fn draw_form(&mut self, reference: ObjectRef, resources: &Object, mut state: State) -> pdf_oxide::Result<()> {
        let form =
            self.document.is_form_xobject(reference).then(|| self.document.load_object(reference).ok()).flatten();
        let Some(form) =
            form.filter(|form| self.entry(form, "Subtype").is_some_and(|kind| kind.as_name() == Some("Form")))
        else {
            self.drawing.is_pictured = true;
            return Ok(());
        };
        if self.open_forms.contains(&reference) || self.open_forms.len() == MAX_NESTED_FORMS {
            return Ok(());
        }
        let Some(content) = (!self.document.is_encrypted()).then(|| form.decode_stream_data().ok()).flatten() else {
            (self.drawing.has_other_text, self.drawing.is_pictured) = (true, true);
            return Ok(());
        };
        let number = |value: &Object| {
            value.as_real().or(value.as_integer().map(|whole| whole as f64)).map(|number| number as f32)
        };
        let matrix = self
            .entry(&form, "Matrix")
            .and_then(|matrix| matrix.as_array()?.iter().map(number).collect::<Option<Vec<_>>>());
        if let Some(&[a, b, c, d, e, f]) = matrix.as_deref() {
            state.matrix = Matrix { a, b, c, d, e, f }.multiply(&state.matrix);
        }
        self.open_forms.push(reference);
        let drawn = self.draw(&content, self.entry(&form, "Resources").as_ref().unwrap_or(resources), state);
        self.open_forms.pop();
        drawn
    }

    fn show(&mut self, string: &[u8], state: &State, at: &mut Matrix) {
        let Some(font) = state.font.as_ref().filter(|font| !font.is_vertical()) else {
            self.drawing.has_other_text = true;
            return;
        };
        let Matrix { a, b, c, d, e, f } = Matrix::translation(0.0, state.rise).multiply(at).multiply(&state.matrix);
        let way = (state.size * state.stretch).signum();
        let angle = (b * way).atan2(a * way).to_degrees().round();
        let ((sin, cos), scale) = (angle.to_radians().sin_cos(), a.hypot(b));
        let size = (state.size * font.em * (a * d - b * c) / scale).abs();
        let (left, bottom, right, top) = self.page;
        let mut run = 0.0;
        for (code, text, width) in font.read(string) {
            let (x, y) = (e + run * a, f + run * b);
            let (start, width) = (x * cos + y * sin, width * state.size);
            let is_seen = (left - size..=right).contains(&x) && (bottom - size..=top).contains(&y);
            if is_seen && (size + width * scale).is_finite() && size > 0.0 && !text.is_empty() {
                let right = start + (width * state.stretch * scale).abs();
                self.drawing.glyphs.push(Glyph {
                    text,
                    left: start,
                    right,
                    base: y * cos - x * sin,
                    size,
                    turn: angle as i16,
                });
            }
            run += (width + state.letter_space + if code == b" " { state.word_space } else { 0.0 }) * state.stretch;
        }
        advance(at, run);
    }

    /// Puts the text that a page gives for some shapes in their place.
    fn replace(&mut self, from: usize, text: &str) {
        let glyphs = &mut self.drawing.glyphs;
        let Some(right) = glyphs.get(from..).and_then(|shapes| shapes.last()).map(|last| last.right) else { return };
        glyphs.truncate(from + 1);
        (glyphs[from].text, glyphs[from].right) = (plain(text).into(), right.max(glyphs[from].right));
        glyphs.pop_if(|glyph| glyph.text.is_empty());
    }
}

fn advance(at: &mut Matrix, by: f32) {
    (at.e, at.f) = (at.e + by * at.a, at.f + by * at.b);
}
