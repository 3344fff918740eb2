//! ibid's own JSON Lines: one [`Message`] a line, as `export` writes them.

use std::collections::HashMap;
use std::str::FromStr;

use super::Log;
use crate::error::Result;
use crate::import::json::Json;
use crate::import::output::Output;
use crate::import::time;
use crate::types::{Message, NATIVE, Role, Transcript, derived_id};

/// A long chat goes to the sink in pieces of about this size.
const PIECE_TURNS: usize = 1000;
const PIECE_BYTES: usize = 4 << 20;

pub(super) fn recognises(record: &Json) -> bool {
    record.has("text") && (record.has("chat_id") || record.has("message_id") && record.has("role"))
}

pub(super) fn open() -> Box<dyn Log> {
    Box::<Lines>::default()
}

#[derive(Default)]
struct Lines {
    piece: Transcript,
    piece_bytes: usize,
    /// How many lines without a `message_id` each chat has had, by source and chat id.
    unnamed: HashMap<(String, String), u64>,
}

impl Log for Lines {
    fn record(&mut self, record: &Json, out: &mut Output) -> Result<()> {
        let message = match self.message(record, out) {
            Ok(message) => message,
            Err(reason) => {
                out.skip(reason);
                return Ok(());
            }
        };
        let (bytes, next) = (message.text.len(), Transcript::from(message));
        let is_full = self.piece.turns.len() >= PIECE_TURNS || self.piece_bytes >= PIECE_BYTES;
        if let Some(next) = if is_full { Some(next) } else { self.piece.absorb(next) } {
            out.chat(std::mem::replace(&mut self.piece, next))?;
            self.piece_bytes = 0;
        }
        self.piece_bytes += bytes;
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Output) -> Result<()> {
        out.chat(self.piece)
    }
}

impl Lines {
    /// The line's message, or the reason to skip it.
    fn message(&mut self, line: &Json, out: &mut Output) -> Result<Message, &'static str> {
        let chat_id = line["chat_id"].label().ok_or("line with no chat_id")?;
        let role = match line["role"].text().trim().to_ascii_lowercase().as_str() {
            "system" | "developer" => return Err("system or developer message"),
            "human" => Role::User,
            role => role.parse().map_err(|_| "message with no known role")?,
        };
        let text = line["text"].as_str().filter(|text| !text.trim().is_empty()).ok_or("message with no text")?;
        let source = line["source"].label();
        let message_id = line["message_id"].label().unwrap_or_else(|| {
            let chat = (source.as_deref().unwrap_or(NATIVE).to_owned(), chat_id.clone());
            let place = self.unnamed.entry(chat).and_modify(|place| *place += 1).or_default();
            derived_id(&[&place.to_string(), role.as_str(), &line["time"].label().unwrap_or_default(), text])
        });
        let time = time::parse(&line["time"]);
        if time.is_none() && line["time"].label().is_some() {
            out.note("kept with no time, as its time cannot be read (use RFC 3339)".to_owned());
        }
        let revision = optional(&line["revision"], "message with an invalid revision")?;
        let metadata = serde_json::to_value(&line["metadata"]).ok().and_then(|value| value.try_into().ok());
        if metadata.is_none() {
            out.note("kept without its metadata, which is no JSON object of at most 32 keys and 8 KiB".to_owned());
        }
        Ok(Message {
            metadata: metadata.unwrap_or_default(),
            time,
            source,
            speaker: line["speaker"].label(),
            title: line["title"].label(),
            project: line["project"].label(),
            seq: optional(&line["seq"], "message with an invalid seq")?,
            parent_id: line["parent_id"].label(),
            branch: optional(&line["branch"], "message with an unknown branch")?,
            kind: optional(&line["kind"], "message with an unknown kind")?,
            file: line["file"].label(),
            page: optional(&line["page"], "message with an invalid page")?,
            heading: line["heading"].label(),
            removed: line["removed"].is_true(),
            project_mode: optional(&line["project_mode"], "message with an unknown project mode")?,
            mode: optional(&line["mode"], "message with an unknown mode")?,
            revision: revision.map(std::num::NonZeroU32::get),
            url: line["url"].label(),
            folder: line["folder"].label(),
            repository: line["repository"].label(),
            git_branch: line["git_branch"].label(),
            files: line["files"].items().iter().filter_map(Json::label).collect(),
            forked_from: line["forked_from"].label(),
            masked: line["masked"].is_true(),
            ..Message::new(chat_id, message_id, role, text)
        })
    }
}

/// These fields decide how a message is stored and who may see it, so a wrong one is not guessed at.
fn optional<T: FromStr>(field: &Json, reason: &'static str) -> Result<Option<T>, &'static str> {
    field.label().map(|word| word.parse().map_err(|_| reason)).transpose()
}
