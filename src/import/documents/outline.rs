//! A document's text, by page or by heading, as every format's reader gives it.

use serde::{Deserialize, Serialize};

use super::fault::{Fault, MAX_SECTIONS, MAX_TEXT_BYTES};
use crate::text::is_han;

/// Every section under a heading repeats it.
const MAX_HEADING_CHARS: usize = 120;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Outline {
    pub parts: Vec<Part>,
    /// What was left out, for a warning.
    pub gaps: Vec<String>,
}

/// A page, or a heading with the text under it.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Part {
    pub text: String,
    pub page: Option<u32>,
    pub heading: Option<String>,
}

impl Outline {
    pub fn of_text(text: String) -> Self {
        Self { parts: vec![Part { text, ..Part::default() }], gaps: Vec::new() }
    }
}

/// Gathers text under its headings.
#[derive(Default)]
pub(super) struct Outliner {
    parts: Vec<Part>,
    /// The headings in force, each with its level.
    path: Vec<(u8, String)>,
    /// The last part holds more than headings.
    has_body: bool,
    bytes: usize,
}

impl Outliner {
    /// Opens a part under `title`, which stands in the text as `written`. A heading with nothing under it stays with the
    /// next one.
    pub fn heading(&mut self, level: u8, title: &str, written: &str) -> Result<(), Fault> {
        let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
        self.path.retain(|(above, _)| *above < level);
        self.path.extend((!title.is_empty()).then(|| (level, title.chars().take(MAX_HEADING_CHARS).collect())));
        self.open();
        self.write(written)
    }

    /// What follows stands under no heading.
    pub fn leave_headings(&mut self) {
        self.path.clear();
        self.open();
    }

    /// Adds text as it is, so its line ends are the caller's to give.
    pub fn text(&mut self, text: &str) -> Result<(), Fault> {
        self.has_body |= !text.trim().is_empty();
        self.write(text)
    }

    pub fn finish(self) -> Outline {
        Outline { parts: self.parts, gaps: Vec::new() }
    }

    fn open(&mut self) {
        if std::mem::take(&mut self.has_body) || self.parts.is_empty() {
            self.parts.push(Part::default());
        }
        let titles: Vec<&str> = self.path.iter().map(|(_, title)| title.as_str()).collect();
        if let Some(part) = self.parts.last_mut() {
            part.heading = (!titles.is_empty()).then(|| titles.join(" > "));
        }
    }

    fn write(&mut self, text: &str) -> Result<(), Fault> {
        self.bytes += text.len();
        if self.bytes > MAX_TEXT_BYTES {
            return Err(Fault::TooMuchText);
        } else if self.parts.len() > MAX_SECTIONS {
            return Err(Fault::TooManySections);
        }
        match self.parts.last_mut() {
            Some(part) => part.text.push_str(text),
            None => self.parts.push(Part { text: text.to_owned(), ..Part::default() }),
        }
        Ok(())
    }
}

/// Whether a character is of Chinese or Japanese, where a line may end anywhere and its end is not a space.
pub(super) fn is_unspaced(c: char) -> bool {
    is_han(c) || matches!(c, '\u{3001}'..='\u{303F}' | '\u{FF01}'..='\u{FF60}')
}
