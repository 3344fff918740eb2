//! Lines under headings, within a budget, between the tags that importers drop.

use jiff::{Timestamp, ZonedDateTime};

use crate::recall::quote;
use crate::text::estimate_tokens;
use crate::types::{Memory, Role};

const OPEN: &str = "<ibid-recall>\n";
const CLOSE: &str = "</ibid-recall>";

pub(super) struct Sheet {
    opening: String,
    sections: Vec<(&'static str, String)>,
    spent: usize,
}

impl Sheet {
    /// The sections are written in the order of their `headings`, however they are filled.
    pub fn new(opening: &str, headings: &[&'static str]) -> Self {
        let opening = format!("{OPEN}{opening}\n");
        let sections = headings.iter().map(|&heading| (heading, String::new())).collect();
        Self { spent: estimate_tokens(&opening) + estimate_tokens(CLOSE), opening, sections }
    }

    pub fn spent(&self) -> usize {
        self.spent
    }

    /// Adds `lines` if the whole then takes at most `limit` tokens.
    pub fn add(&mut self, heading: &str, lines: &str, limit: usize) -> bool {
        let Some((_, section)) = self.sections.iter_mut().find(|(known, _)| *known == heading) else { return false };
        let lines = if section.is_empty() { format!("{heading}\n{lines}") } else { lines.to_owned() };
        let spent = self.spent + estimate_tokens(&lines);
        if spent <= limit {
            section.push_str(&lines);
            self.spent = spent;
        }
        spent <= limit
    }

    /// `None` if nothing was added.
    pub fn text(self) -> Option<String> {
        let body: String = self.sections.into_iter().map(|(_, lines)| lines).collect();
        (!body.is_empty()).then(|| format!("{}{body}{CLOSE}", self.opening))
    }
}

pub(super) fn memory_line(memory: &Memory) -> String {
    let by = if memory.attributed_to == Role::Assistant { " noted by the assistant;" } else { "" };
    format!("{}{by} {}\n", quote(&memory.text), memory.id)
}

pub(super) fn day(time: Option<Timestamp>, now: &ZonedDateTime) -> String {
    time.map_or_else(|| "undated".into(), |time| time.to_zoned_datetime(now.time_zone().clone()).date().to_string())
}

/// A title or a name, which is stored text of any length.
pub(super) fn label(text: &str) -> String {
    quote(&text[..text.floor_char_boundary(160)].replace(char::is_control, " "))
}
