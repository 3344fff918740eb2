//! Says in a prompt what a passage is from, where that is not a turn of a chat.

use super::quote;
use crate::types::{Kind, Message, Role};

const LABEL_BYTES: usize = 80;

impl Message {
    /// As in `document «lease.pdf», page 3` or `mail from «Ana», on «Boiler»`. `None` for what was said in a chat.
    pub(crate) fn provenance(&self) -> Option<String> {
        let labelled = |before: &str, text: Option<&str>| text.map(|text| format!("{before}{}", label(text)));
        let of_mail = self.role == Role::Other && matches!(self.kind?, Kind::Mail | Kind::Attachment);
        let parts = [
            Some(match self.kind? {
                Kind::Attachment | Kind::Document => "document".to_owned(),
                kind => kind.to_string(),
            }),
            labelled(" ", self.file_name()),
            self.page.map(|page| format!(", page {page}")),
            labelled(", under ", self.heading.as_deref().and_then(|heading| heading.rsplit(" > ").next())),
            match (self.kind?, self.role) {
                (Kind::Attachment, Role::Other) => Some(", attached to a mail".to_owned()),
                (Kind::Attachment, _) => Some(", attached to a chat".to_owned()),
                (Kind::Document, Role::Assistant) => Some(" by the assistant".to_owned()),
                _ => None,
            },
            labelled(" from ", self.speaker.as_deref().filter(|_| of_mail)),
            labelled(", on ", self.title.as_deref().filter(|_| of_mail)),
        ];
        Some(parts.into_iter().flatten().collect())
    }
}

/// A name is stored text too.
fn label(text: &str) -> String {
    let end = text.floor_char_boundary(LABEL_BYTES);
    quote(&(text[..end].replace(char::is_control, " ") + if end < text.len() { "…" } else { "" }))
}
