//! The paragraphs and table rows of one part, as they read with every tracked change accepted.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::styles::{Styles, outlined};
use super::{Fault, attribute, local};
use crate::import::script::Script;

/// Deleted text, formatting that was replaced, the stops of the tab key, and readings set above a word.
const UNREAD: &[&str] = &["del", "moveFrom", "pPrChange", "rPrChange", "tabs", "rt"];
/// Of tables and text boxes in each other. Text is copied once for each.
const MAX_NESTING: usize = 100;

#[derive(Default, Clone, Copy, PartialEq)]
pub(super) enum Shape {
    #[default]
    Paragraph,
    /// An item of a list, or a row.
    Line,
    Heading(u8),
}

#[derive(Default)]
pub(super) struct Block {
    pub text: String,
    pub shape: Shape,
    /// The footnote, endnote or comment that it is part of, and those that it refers to.
    pub note: String,
    pub references: Vec<String>,
}

/// A paragraph, a cell or a row that has not closed, with the blocks that have closed inside it.
#[derive(Default)]
struct Open {
    own: Block,
    inner: Vec<Block>,
}

#[derive(Default)]
struct Walk {
    open: Vec<Open>,
    blocks: Vec<Block>,
    note: String,
    is_in_text: bool,
    /// Hidden or struck out.
    is_hidden: bool,
    /// Of the run, and of the part of an equation that holds it.
    script: Script,
    equation_script: Script,
    /// How much text has been met, in all and when each open `AlternateContent` began.
    written: usize,
    alternatives: Vec<usize>,
}

pub(super) fn of(xml: &str, styles: &Styles) -> Result<Vec<Block>, Fault> {
    let (mut reader, mut walk, mut depth) = (Reader::from_str(xml), Walk::default(), 0_usize);
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event().map_err(Fault::damaged)? {
            Event::Start(tag) if walk.passes_over(local(tag.name().0)) => {
                reader.read_to_end(tag.name()).map_err(Fault::damaged)?;
            }
            Event::Start(_) if walk.open.len() > MAX_NESTING => return Err(Fault::damaged("it is nested too deeply")),
            Event::Start(tag) => {
                depth += 1;
                walk.start(&tag, styles);
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                walk.end(local(tag.name().0));
            }
            Event::Text(text) if walk.is_in_text => walk.write(&text),
            Event::CData(text) if walk.is_in_text => walk.write(&text),
            Event::GeneralRef(name) if walk.is_in_text => {
                walk.write(&unescape(&format!("&{};", &*name)).map_err(Fault::damaged)?);
            }
            Event::Eof if depth > 0 => return Err(Fault::damaged("its XML ends too soon")),
            Event::Eof => return Ok(walk.blocks),
            _ => {}
        }
    }
}

impl Walk {
    /// A fallback repeats the choice before it, unless that had no text that can be read, as with an emoji.
    fn passes_over(&self, name: &str) -> bool {
        UNREAD.contains(&name) || name == "Fallback" && self.alternatives.last().is_some_and(|&at| at < self.written)
    }

    fn start(&mut self, tag: &BytesStart, styles: &Styles) {
        let value = || attribute(tag, "val");
        let note = |kind: &str| format!("{kind} {}", attribute(tag, "id").unwrap_or_default());
        match (local(tag.name().0), self.open.last_mut().map(|open| &mut open.own)) {
            ("p" | "tc" | "tr", _) => self.open.push(Open::default()),
            ("r", _) => (self.is_hidden, self.script) = (false, self.equation_script),
            (name @ ("sup" | "sub"), _) => self.equation_script = self.equation_script.after(name, true),
            ("vertAlign", _) => {
                self.script = match value().as_deref() {
                    Some("superscript") => Script::Raised,
                    Some("subscript") => Script::Lowered,
                    _ => Script::Level,
                }
            }
            ("vanish" | "strike" | "dstrike", _) => {
                self.is_hidden |= !matches!(value().as_deref(), Some("0" | "false" | "off"))
            }
            ("t", _) => self.is_in_text = true,
            ("tab" | "ptab", _) => self.write("\t"),
            ("br" | "cr", _) => self.write("\n"),
            ("noBreakHyphen", _) => self.write("-"),
            ("AlternateContent", _) => self.alternatives.push(self.written),
            (kind @ ("footnote" | "endnote" | "comment"), _) => self.note = note(kind),
            (name @ ("footnoteReference" | "endnoteReference" | "commentReference"), Some(block)) => {
                block.references.push(note(name.trim_end_matches("Reference")));
            }
            ("pStyle", Some(block)) => {
                let id = value().unwrap_or_default();
                let plain = if styles.is_listed(&id) { Shape::Line } else { Shape::Paragraph };
                block.shape = styles.level(&id).map_or(plain, Shape::Heading);
            }
            ("outlineLvl", Some(block)) => block.shape = outlined(value()).map_or(block.shape, Shape::Heading),
            ("numId", Some(block)) if !matches!(block.shape, Shape::Heading(_)) => {
                block.shape = if value().as_deref() == Some("0") { Shape::Paragraph } else { Shape::Line };
            }
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        if let Some(open) = self.open.last_mut().filter(|_| !self.is_hidden) {
            open.own.text.extend(self.script.written(text).chars().filter(|&letter| letter != '\u{AD}'));
            self.written += text.len();
        }
    }

    fn end(&mut self, name: &str) {
        match name {
            "t" => self.is_in_text = false,
            "sup" | "sub" => self.equation_script = Script::Level,
            "AlternateContent" => _ = self.alternatives.pop(),
            "p" | "tc" | "tr" => {
                let Some(Open { mut own, mut inner }) = self.open.pop() else { return };
                if name == "p" {
                    let bullet = if own.shape == Shape::Line && !own.text.trim().is_empty() { "- " } else { "" };
                    own.text = format!("{bullet}{}", own.text.trim());
                } else {
                    let texts: Vec<_> =
                        inner.iter().map(|block| block.text.as_str()).filter(|text| !text.is_empty()).collect();
                    (own.text, own.shape) = (texts.join(if name == "tr" { " | " } else { "\n" }), Shape::Line);
                    own.references = inner.drain(..).flat_map(|block| block.references).collect();
                }
                own.note.clone_from(&self.note);
                // A text box follows the paragraph that holds it.
                let closed =
                    [own].into_iter().filter(|own| !own.text.is_empty() || !own.references.is_empty()).chain(inner);
                self.open.last_mut().map_or(&mut self.blocks, |open| &mut open.inner).extend(closed);
            }
            _ => {}
        }
    }
}
