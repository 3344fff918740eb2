//! What is attached to a mail: documents, other mails and invitations.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::letter::{self, label, sender, subject_of};
use super::mime::Part;
use super::{body, signed};
use crate::import::calendar::{self, Agenda};
use crate::import::decode::UTF8_BOM;
use crate::import::output::Output;
use crate::import::{charset, documents};
use crate::types::{ImportedMessage, Role};

/// Mails attached to mails.
const MAX_NESTING: usize = 4;
/// No further attachment is read after this much text from those of one mail.
const MAX_TEXT_BYTES: usize = 16 << 20;
/// For an attachment whose name does not say what it is.
const TYPES: &[(&str, &str)] = &[
    ("application/pdf", "pdf"),
    ("application/vnd.openxmlformats-officedocument.wordprocessingml.document", "docx"),
    ("text/plain", "txt"),
    ("text/html", "html"),
    ("text/csv", "csv"),
];

/// A piece of an attachment.
#[derive(Serialize, Deserialize)]
pub(super) struct Section {
    pub text: String,
    pub file: Option<String>,
    pub page: Option<u32>,
    pub heading: Option<String>,
    /// Of an attached mail.
    pub sender: Option<String>,
}

pub(super) struct Attached<'a, 'b> {
    pub out: &'a mut Output<'b>,
    pub events: &'a mut Agenda,
    pub file_names: Vec<String>,
    pub sections: Vec<Section>,
}

impl Attached<'_, '_> {
    /// Reads the mail's attachments on the way.
    pub fn text_of(&mut self, mail: &Part, depth: usize) -> Result<String, &'static str> {
        let is_signed = depth < MAX_NESTING && mail.parameter("smime-type") == Some("signed-data");
        if let Some(content) = is_signed.then(|| signed::content(&mail.bytes())).flatten() {
            return self.text_of(&Part::of_mail(&content, mail.named_encoding), depth + 1);
        }
        let (text, attachments) = body::read(mail)?;
        for part in attachments.iter().chain(body::is_a_file(mail).then_some(mail)) {
            self.read(part, depth);
        }
        Ok(text)
    }

    fn read(&mut self, part: &Part, depth: usize) {
        let name = part.file_name().map(|name| label(name.rsplit(['/', '\\']).next().unwrap_or(name)));
        self.file_names.extend(name.clone());
        if self.sections.iter().map(|section| section.text.len()).sum::<usize>() > MAX_TEXT_BYTES {
            return self.out.skip_aloud(&format!("attachment past {} MiB of text in one mail", MAX_TEXT_BYTES >> 20));
        }
        let lower = name.as_deref().unwrap_or_default().to_lowercase();
        match (part.media_type.as_str(), lower.rsplit_once('.').unwrap_or_default().1) {
            ("message/rfc822" | "message/global", _) | (_, "eml") => self.mail(part, name, depth),
            ("text/calendar" | "application/ics", _) | (_, "ics") => {
                calendar::gather(&part.bytes(), part.parameter("charset"), self.out, self.events);
            }
            ("application/ms-tnef", _) => self.out.note("left out: what Outlook packed in winmail.dat".to_owned()),
            ("application/mac-binhex40" | "application/applefile", _) => {}
            _ => self.document(part, name),
        }
    }

    fn mail(&mut self, part: &Part, name: Option<String>, depth: usize) {
        let bytes = part.bytes();
        let mail = Part::of_mail(bytes.trim_ascii_start(), part.named_encoding);
        let (subject, place) = (subject_of(&mail), self.sections.len());
        match if depth < MAX_NESTING { self.text_of(&mail, depth + 1) } else { Err("mail attached too deeply") } {
            Ok(body) => {
                let text = format!("{subject}\n\n{body}").trim().to_owned();
                let file = name.or(Some(subject)).filter(|name| !name.is_empty());
                let section = Section { text, file, page: None, heading: None, sender: sender(&mail) };
                self.sections.splice(place..place, Some(section).filter(|section| !section.text.is_empty()));
            }
            Err(reason) => super::skip(self.out, reason, &letter::name(&mail)),
        }
    }

    fn document(&mut self, part: &Part, name: Option<String>) {
        let is_document = |name: &String| documents::is_document(Path::new(name));
        let by_type = || {
            let (_, extension) = TYPES.iter().find(|(media_type, _)| *media_type == part.media_type)?;
            let stem = name.as_deref().unwrap_or("attachment");
            (!stem.contains('.')).then(|| format!("{stem}.{extension}"))
        };
        let Some(name) = name.clone().filter(is_document).or_else(by_type) else { return };
        let mut bytes = part.bytes();
        // Only the mail knows a text's encoding. The mark keeps a page from being decoded again by its own label.
        let is_text = [".txt", ".md", ".csv", ".tsv"].iter().any(|ending| name.to_lowercase().ends_with(ending));
        let declared = part.parameter("charset");
        if (is_text && !bytes.contains(&0) || declared.is_some() && part.media_type == "text/html")
            && let Some(text) = charset::decode(&bytes, declared, part.named_encoding)
        {
            bytes = [UTF8_BOM, text.as_bytes()].concat().into();
        }
        let sections = documents::attached(&name, &bytes, &ImportedMessage::new("", Role::Other, ""), self.out);
        self.sections.extend(sections.into_iter().map(|ImportedMessage { text, file, page, heading, .. }| Section {
            text,
            file,
            page,
            heading,
            sender: None,
        }));
    }
}
