//! Applies today's masking rules to what older rules let through.

use serde::Serialize;

use super::answers::Reply;
use super::sql::params;
use super::{Reader, Viewpoint, Writer};
use crate::error::Result;
use crate::secrets::{self, Answer, Secret, masked, starred};
use crate::types::Cite;

/// How much text stands on each side of a secret in a preview.
const CONTEXT_BYTES: usize = 40;

/// A secret in a stored chat.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Exposure {
    /// The chat.
    pub chat_id: String,
    /// The secret's bytes. `None` if it is in the chat's title or link.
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
    chats: Vec<i64>,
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
}

impl Reader<'_> {
    pub fn exposures(&self, from: &Viewpoint) -> Result<Vec<Exposure>> {
        Ok(self.find_secrets(from)?.exposures)
    }

    fn find_secrets(&self, from: &Viewpoint) -> Result<Found> {
        let (mut found, mut last_chat) = (Found::default(), None);
        self.each_message(from, |stored| -> Result<()> {
            let message = &stored.message;
            let mut secrets = secrets::find(&message.text);
            if let Some(answer) = Answer::of(&starred(&message.text, &secrets)) {
                let (seq, parent_id, speaker) =
                    (message.seq.unwrap_or(0), message.parent_id.as_deref(), message.speaker.as_deref());
                if self.was_asked(&answer, &Reply { chat: stored.chat, seq, parent_id, role: message.role, speaker })? {
                    secrets.extend(answer.secrets);
                    secrets = secrets::merged(secrets);
                }
            }
            if found.note(&message.chat_id, Some(stored.key), &message.text, &secrets) {
                found.messages.push((stored.row, secrets));
            }
            let is_new_chat = last_chat.replace(stored.chat) != Some(stored.chat);
            for label in [&message.title, &message.url].into_iter().flatten().filter(|_| is_new_chat) {
                if found.note(&message.chat_id, None, label, &secrets::find(label)) {
                    found.chats.push(stored.chat);
                }
            }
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
        for &chat in &found.chats {
            let (title, url): (Option<String>, Option<String>) =
                self.row("SELECT title, url FROM chats WHERE id = ?1", [chat], |row| row.try_into())?;
            let sql = "UPDATE chats SET title = ?2, url = ?3 WHERE id = ?1";
            self.run(sql, params![chat, title.as_deref().map(masked), url.as_deref().map(masked)])?;
        }
        if self.scrub_memories()? | !found.exposures.is_empty() {
            self.demand_purge()?;
        }
        Ok(found.exposures)
    }
}
