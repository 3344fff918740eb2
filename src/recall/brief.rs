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
        let (named, others) = record.files.split_at(record.files.len().min(MOST_FILES));
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let lines = [
            ("asked", if self.is_titled_by_prompt { String::new() } else { cited(record.asked.as_slice()) }),
            ("outcome", cited(&record.outcome)),
            ("edited", if named.is_empty() { String::new() } else { quote(&named.join(", ")) + &more }),
            ("branch", record.branch.as_deref().map(quote).unwrap_or_default()),
            ("left open", cited(&record.left_open)),
        ];
        lines.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("  {label}: {text}\n")).collect()
    }
}

fn cited(said: &[Quotation]) -> String {
    Quotation::joined(said).map(|(words, cite)| format!("{} {cite}", quote(&words))).collect::<Vec<_>>().join(" ")
}
