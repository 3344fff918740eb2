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

pub(super) struct Imported {
    pub chats: Vec<Transcript>,
    pub tally: Tally,
    pub error: String,
}

impl Imported {
    fn by(read: impl FnOnce(&mut dyn Sink, &mut Tally) -> Result<()>) -> Self {
        let (mut chats, mut tally) = (Vec::new(), Tally::default());
        let error = read(&mut chats, &mut tally).err().map(|error| error.to_string()).unwrap_or_default();
        finish(&"2024-06-01T12:00[Asia/Seoul]".parse().unwrap(), &mut chats, &mut tally).unwrap();
        Self { chats, tally, error }
    }

    pub fn turns(&self) -> Vec<&ImportedMessage> {
        self.chats.iter().flat_map(|chat| &chat.turns).collect()
    }

    pub fn texts(&self) -> Vec<&str> {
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

    pub fn skipped(&self) -> u64 {
        self.tally.skipped.values().sum()
    }

    pub fn warned(&self, words: &str) -> bool {
        self.tally.warnings.iter().any(|warning| warning.contains(words))
    }
}

pub(super) fn import<B: AsRef<[u8]>>(bytes: B) -> Imported {
    Imported::by(|sink, tally| read_stream("input", &mut bytes.as_ref(), &ReadOptions::default(), sink, tally))
}

pub(super) fn import_path(path: &Path) -> Imported {
    Imported::by(|sink, tally| read_path(path, &ReadOptions::default(), sink, tally))
}

/// Damaged copies of `seed`, the same on every run. `IBID_MUTATIONS` asks for more.
pub(super) fn mutated(seed: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let count = std::env::var("IBID_MUTATIONS").map_or(300, |count| count.parse().unwrap());
    (0..count).map(|number| {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(number), seed.to_vec());
        for _ in 0..random.usize(1..8) {
            let (at, from) = (random.usize(..bytes.len()), random.usize(..seed.len()));
            let end = bytes.len().min(at + random.usize(1..40));
            match random.u8(..5) {
                0 => bytes[at] = random.u8(..),
                1 => bytes[at] = *random.choice(b"0123456789 \n>:;=-").unwrap(),
                2 => drop(bytes.drain(at..end)),
                3 => drop(bytes.splice(at..at, seed[from..].iter().take(end - at).copied())),
                _ => {
                    bytes[at..].iter_mut().filter(|byte| byte.is_ascii_digit()).take(4).for_each(|digit| *digit = b'9')
                }
            }
        }
        bytes
    })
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
