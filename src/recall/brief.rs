//! A chat's record in a few lines of a prompt.

use super::quote;
use crate::types::{Chat, Quotation};

const MOST_FILES: usize = 5;

impl Chat {
    /// The [record](Self::record) as lines to put under the chat's title in a prompt, with stored text
    /// [quoted](crate::quote). Each starts with two spaces and `asked`, `outcome`, `edited`, `branch` or `left open`,
    /// and ends in a line break. What the record lacks, or the title already says, has no line.
    pub fn brief(&self) -> String {
        let record = &self.record;
        let line = |label: &str, text: &str, after: &str| match text.split_whitespace().collect::<Vec<_>>().join(" ") {
            text if text.is_empty() => String::new(),
            text => format!("  {label}: {}{after}\n", quote(&text)),
        };
        let cited = |label: &str, said: &[Quotation]| {
            let words: Vec<&str> = said.iter().map(|said| said.text.as_str()).collect();
            said.first().map(|first| line(label, &words.join(" "), &format!(" {}", first.cite))).unwrap_or_default()
        };
        let (named, others) = record.files.split_at(record.files.len().min(MOST_FILES));
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        [
            cited("asked", if self.is_titled_by_prompt { &[] } else { record.asked.as_slice() }),
            cited("outcome", &record.outcome),
            line("edited", &named.join(", "), &more),
            line("branch", record.branch.as_deref().unwrap_or_default(), ""),
            cited("left open", &record.left_open),
        ]
        .concat()
    }
}
