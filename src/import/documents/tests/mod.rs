//! Documents through the importer's entrances, on files that are made here.

mod faults;
#[cfg_attr(not(feature = "pdf"), allow(dead_code))]
mod files;
mod formats;
#[cfg(feature = "pdf")]
mod pdf;
mod routing;
mod sections;

use crate::import::{ReadOptions, Tally, read_stream};
use crate::types::{ImportedMessage, Transcript};

struct Read {
    chats: Vec<Transcript>,
    turns: Vec<ImportedMessage>,
    warnings: String,
    error: String,
}

impl Read {
    fn texts(&self) -> Vec<&str> {
        assert_eq!(self.error, "");
        self.turns.iter().map(|turn| turn.text.as_str()).collect()
    }

    fn headings(&self) -> Vec<&str> {
        self.turns.iter().map(|turn| turn.heading.as_deref().unwrap_or_default()).collect()
    }
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Read {
    read_with(name, bytes.as_ref(), false)
}

fn read_with(name: &str, mut bytes: &[u8], documents: bool) -> Read {
    let (mut chats, mut tally) = (Vec::<Transcript>::new(), Tally::default());
    let options = ReadOptions { documents, ..ReadOptions::default() };
    let error = read_stream(name, &mut bytes, &options, &mut chats, &mut tally).err();
    let turns = chats.iter().flat_map(|chat| chat.turns.clone()).collect();
    Read {
        chats,
        turns,
        warnings: tally.warnings.join("\n"),
        error: error.map(|error| error.to_string()).unwrap_or_default(),
    }
}
