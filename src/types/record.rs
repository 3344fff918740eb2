//! What a chat came to, in its own words.

use serde::Serialize;

use super::Cite;

/// What a chat was about and how it ended. It is read from the chat's messages as they stand, with no language model.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ChatRecord {
    /// The opening of the user's first real prompt.
    pub asked: Option<Quotation>,
    /// Sentences of the assistant's last word on it.
    pub outcome: Vec<Quotation>,
    /// The files that a coding agent edited, from its working folder, in the order of their first edit.
    pub files: Vec<String>,
    /// The git branch that it worked on.
    pub branch: Option<String>,
    /// What the assistant said was still to do, or a last prompt that it did not finish.
    pub left_open: Vec<Quotation>,
}

/// Some bytes of a stored message.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Quotation {
    /// The words, verbatim.
    pub text: String,
    /// Opens them.
    pub cite: Cite,
}

impl Quotation {
    /// For display: the quotations of each message as one line, with a citation from the first to the last.
    pub fn joined(quotations: &[Self]) -> impl Iterator<Item = (String, Cite)> {
        quotations.chunk_by(|a, b| a.cite.key == b.cite.key).map(|said| {
            let mut line = String::new();
            for Self { text, .. } in said {
                // The items of a list have no full stops.
                if !line.is_empty() {
                    line +=
                        if line.ends_with(['.', '!', '?', ':', '。', '！', '？', '：', '*']) { " " } else { "; " };
                }
                line += &text.split_whitespace().collect::<Vec<_>>().join(" ");
            }
            let (first, last) = (said[0].cite, said[said.len() - 1].cite);
            (line, first.with_range(first.range().start..last.range().end))
        })
    }
}

impl ChatRecord {
    pub(crate) fn quotations(&self) -> impl Iterator<Item = &Quotation> {
        self.asked.iter().chain(&self.outcome).chain(&self.left_open)
    }
}
