//! Applies today's masking rules to what older rules let through.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::answers::Reply;
use super::sql::params;
use super::{Reader, Stored, Viewpoint, Writer, files};
use crate::error::Result;
use crate::import::masked_id;
use crate::secrets::{self, Answer, Secret, masked, masked_metadata, masked_path, starred};
use crate::types::{Cite, FILE, Metadata};

/// How much text stands on each side of a secret in a preview.
const CONTEXT_BYTES: usize = 40;

/// A secret in a stored chat.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Exposure {
    /// The chat.
    pub chat_id: String,
    /// The secret's bytes. `None` if it is outside the text, as in a title, a file's name or metadata.
    pub cite: Option<Cite>,
    /// What it looks like, such as `password`.
    pub kind: &'static str,
    /// The text around it, already masked.
    pub context: String,
}

/// The secrets that were found, and the rows that hold them.
#[derive(Default)]
struct Found {
    exposures: Vec<Exposure>,
    messages: Vec<(i64, Vec<Secret>)>,
    /// The messages with a secret outside their text.
    labelled: Vec<i64>,
    chats: Vec<i64>,
    /// A file's name or a heading stands on many messages of a chat, and is listed once.
    listed: FxHashSet<(String, String)>,
}

impl Found {
    /// Returns whether there is any secret.
    fn note(&mut self, chat_id: &str, key: Option<u64>, text: &str, secrets: &[Secret]) -> bool {
        if secrets.is_empty() {
            return false;
        }
        let masked = starred(text, secrets);
        for secret in secrets {
            let start = masked.floor_char_boundary(secret.bytes.start.saturating_sub(CONTEXT_BYTES));
            let end =
                masked.floor_char_boundary(secret.bytes.end.min(secret.bytes.start + CONTEXT_BYTES) + CONTEXT_BYTES);
            let (cite, context) = (key.map(|key| Cite::new(key, secret.bytes.clone())), masked[start..end].to_owned());
            self.exposures.push(Exposure { chat_id: chat_id.to_owned(), cite, kind: secret.kind, context });
        }
        true
    }

    /// Returns whether `label` differs from its `masked` form.
    fn note_label(&mut self, chat_id: &str, label: &str, masked: &str) -> bool {
        if label != masked && self.listed.insert((chat_id.to_owned(), label.to_owned())) {
            let kind = secrets::find(label).first().map_or("secret", |secret| secret.kind);
            let first = label.bytes().zip(masked.bytes()).take_while(|(one, other)| one == other).count();
            let start = masked.floor_char_boundary(first.saturating_sub(CONTEXT_BYTES));
            let context = masked[start..masked.floor_char_boundary(first + 2 * CONTEXT_BYTES)].to_owned();
            self.exposures.push(Exposure { chat_id: chat_id.to_owned(), cite: None, kind, context });
        }
        label != masked
    }

    fn note_labels(&mut self, chat_id: &str, Stored { row, message, .. }: &Stored) {
        let mut any = false;
        for label in message.files.iter().chain(&message.heading) {
            any |= self.note_label(chat_id, label, &masked(label));
        }
        if let Some(file) = &message.file {
            any |= self.note_label(chat_id, file, &masked_path(file));
        }
        if !message.metadata.is_empty() {
            let json = |metadata: &Metadata| serde_json::Value::Object(metadata.0.clone()).to_string();
            any |= self.note_label(chat_id, &json(&message.metadata), &json(&masked_metadata(&message.metadata)));
        }
        self.labelled.extend(any.then_some(*row));
    }

    fn note_chat(&mut self, chat_id: &str, Stored { chat, message, .. }: &Stored) {
        let mut any = self.note_label(chat_id, &message.chat_id, chat_id);
        for label in [&message.title, &message.url, &message.git_branch].into_iter().flatten() {
            any |= self.note(chat_id, None, label, &secrets::find(label));
        }
        if let Some(name) = message.title.as_ref().filter(|_| message.source.as_deref() == Some(FILE)) {
            any |= self.note_label(chat_id, &masked(name), &masked_path(name));
        }
        self.chats.extend(any.then_some(*chat));
    }
}

impl Reader<'_> {
    pub fn exposures(&self, from: &Viewpoint) -> Result<Vec<Exposure>> {
        Ok(self.find_secrets(from)?.exposures)
    }

    fn find_secrets(&self, from: &Viewpoint) -> Result<Found> {
        let (mut found, mut last_chat) = (Found::default(), None);
        let mut chat_id = String::new();
        self.each_message(from, |stored| -> Result<()> {
            let message = &stored.message;
            if last_chat.replace(stored.chat) != Some(stored.chat) {
                let is_document = message.source.as_deref() == Some(FILE);
                chat_id = if is_document { masked_id(&message.chat_id) } else { message.chat_id.clone() };
                found.note_chat(&chat_id, &stored);
            }
            let mut secrets = secrets::find(&message.text);
            if let Some(answer) = Answer::of(&starred(&message.text, &secrets)) {
                let (seq, parent_id, speaker) =
                    (message.seq.unwrap_or(0), message.parent_id.as_deref(), message.speaker.as_deref());
                if self.was_asked(&answer, &Reply { chat: stored.chat, seq, parent_id, role: message.role, speaker })? {
                    secrets.extend(answer.secrets);
                    secrets = secrets::merged(secrets);
                }
            }
            if found.note(&chat_id, Some(stored.key), &message.text, &secrets) {
                found.messages.push((stored.row, secrets));
            }
            found.note_labels(&chat_id, &stored);
            Ok(())
        })??;
        Ok(found)
    }
}

impl Writer<'_> {
    /// Masks in place, so that every citation still opens. The vectors of the old text go.
    pub fn scrub(&self, from: &Viewpoint) -> Result<Vec<Exposure>> {
        let found = self.find_secrets(from)?;
        for &(message, ref secrets) in &found.messages {
            let sql = "SELECT text, is_current, coalesce(time, 0) FROM messages WHERE id = ?1";
            let (text, is_current, time): (String, bool, i64) = self.row(sql, [message], |row| row.try_into())?;
            let values: Vec<&str> = secrets.iter().map(|secret| &text[secret.bytes.clone()]).collect();
            self.mask_in_memories(message, &values)?;
            let text = starred(&text, secrets);
            self.run("UPDATE messages SET text = ?2, masked = TRUE WHERE id = ?1", params![message, text])?;
            self.run("DELETE FROM chunks WHERE message = ?1", [message])?;
            self.run("DELETE FROM candidates WHERE message = ?1", [message])?;
            if is_current {
                self.cut(message, &text, time)?;
            }
        }
        found.labelled.iter().try_for_each(|&message| self.scrub_labels(message))?;
        found.chats.iter().try_for_each(|&chat| self.scrub_chat(chat))?;
        if self.scrub_memories()? | !found.exposures.is_empty() {
            self.demand_purge()?;
        }
        Ok(found.exposures)
    }

    fn scrub_labels(&self, row: i64) -> Result<()> {
        let Some(Stored { message, .. }) = self.message(&Viewpoint::Owner, row)? else { return Ok(()) };
        let (file, heading) = (message.file.as_deref().map(masked_path), message.heading.as_deref().map(masked));
        let sql = "UPDATE messages SET files = ?2, file = ?3, heading = ?4 WHERE id = ?1";
        self.run(sql, params![row, files::joined(&files::admitted(message.files)), file, heading])?;
        self.set_metadata(row, &masked_metadata(&message.metadata))
    }

    fn scrub_chat(&self, chat: i64) -> Result<()> {
        let sql = "SELECT title, url, git_branch, source, chat_id FROM chats WHERE id = ?1";
        let (title, url, git_branch, source, id): (Option<String>, Option<String>, Option<String>, String, String) =
            self.row(sql, [chat], |row| row.try_into())?;
        let [title, url, git_branch] = [title, url, git_branch].map(|label| label.as_deref().map(masked));
        let (mut id, title) =
            if source == FILE { (masked_id(&id), title.as_deref().map(masked_path)) } else { (id, title) };
        // An export may have brought the same document under its masked id already.
        let is_taken = "SELECT EXISTS (SELECT 1 FROM chats WHERE chat_id = ?2 AND source = ?3 AND id != ?1)";
        while self.value(is_taken, params![chat, id, source])? {
            id.insert(id.rfind('#').unwrap_or(id.len()), '~');
        }
        let sql = "UPDATE chats SET title = ?2, url = ?3, git_branch = ?4, chat_id = ?5 WHERE id = ?1";
        self.run(sql, params![chat, title, url, git_branch, id]).map(drop)
    }
}
