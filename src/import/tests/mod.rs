//! The import layer through its two entrances, on invented chats.

mod agents;
mod editors;
mod exporters;
mod exports;
mod files;
mod formats;
mod others;
mod voices;

use serde_json::{Value, json};

use super::*;
use crate::types::ImportedMessage;

impl Sink for Vec<Transcript> {
    fn chat(&mut self, transcript: Transcript) -> Result<()> {
        self.push(transcript);
        Ok(())
    }
}

struct Imported {
    chats: Vec<Transcript>,
    tally: Tally,
    error: String,
}

impl Imported {
    fn by(read: impl FnOnce(&mut dyn Sink, &mut Tally) -> Result<()>) -> Self {
        let (mut chats, mut tally) = (Vec::new(), Tally::default());
        let error = read(&mut chats, &mut tally).err().map(|error| error.to_string()).unwrap_or_default();
        Self { chats, tally, error }
    }

    fn turns(&self) -> Vec<&ImportedMessage> {
        self.chats.iter().flat_map(|chat| &chat.turns).collect()
    }

    fn texts(&self) -> Vec<&str> {
        self.turns().iter().map(|turn| turn.text.as_str()).collect()
    }

    /// Each turn as its role's initial, its text and any files.
    fn dialogue(&self) -> Vec<String> {
        let line = |turn: &ImportedMessage| {
            let files = if turn.files.is_empty() { String::new() } else { format!(" [{}]", turn.files.join(", ")) };
            format!("{} {}{files}", turn.role.as_str()[..1].to_uppercase(), turn.text)
        };
        self.turns().into_iter().map(line).collect()
    }

    fn skipped(&self) -> u64 {
        self.tally.skipped.values().sum()
    }

    fn warned(&self, words: &str) -> bool {
        self.tally.warnings.iter().any(|warning| warning.contains(words))
    }
}

fn import(bytes: impl AsRef<[u8]>) -> Imported {
    Imported::by(|sink, tally| read_stream("input", &mut bytes.as_ref(), &ReadOptions::default(), sink, tally))
}

fn import_path(path: &Path) -> Imported {
    Imported::by(|sink, tally| read_path(path, &ReadOptions::default(), sink, tally))
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn import_with_tools(text: String) -> Imported {
    Imported::by(|sink, tally| {
        read_stream("input", &mut text.as_bytes(), &ReadOptions { tools: true, ..ReadOptions::default() }, sink, tally)
    })
}

/// A ChatGPT node, said `minute` minutes into its chat.
fn node(parent: &str, role: &str, minute: u32, text: &str) -> Value {
    let content = json!({"content_type": "text", "parts": [text]});
    let time = 1_700_000_000 + 60 * minute;
    json!({"parent": parent, "message": {"author": {"role": role}, "create_time": time, "content": content}})
}

fn chatgpt(id: &str, text: &str) -> Value {
    json!({"id": id, "title": "Sourdough", "mapping": {"root": {}, "q": node("root", "user", 1, text)}})
}

fn line(id: u32, text: &str) -> String {
    format!("{}\n", json!({"chat_id": "c", "message_id": id, "role": "user", "text": text}))
}
