//! The shape of a history in compact arrays: chats, their turns in order, and each turn's chunks.
//!
//! Ranking reads only these, and goes to the ledger for the hits that it returns.

use std::ops::Range;

use super::Traits;

/// Stands for no index.
pub(crate) const NONE: u32 = u32::MAX;

/// What the keyword index holds about one chunk.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Entry {
    pub doc: u32,
    pub chunk: i64,
    pub message: i64,
    pub chat: i64,
    pub place: u32,
    pub time: i64,
    pub traits: Traits,
    pub speaker: u32,
    pub fingerprint: u32,
    pub length: u32,
}

#[derive(Debug)]
pub(crate) struct Chunk {
    pub id: i64,
    pub doc: u32,
    pub turn: u32,
    /// In tokens.
    pub length: u32,
}

#[derive(Debug)]
pub(crate) struct Turn {
    pub chunks: Range<u32>,
    pub chat: u32,
    pub length: u32,
    pub speaker: u32,
    /// Equal for messages with the same text.
    pub fingerprint: u32,
    pub traits: Traits,
    time: i64,
}

impl Turn {
    /// Seconds since 1970.
    pub fn time(&self) -> Option<i64> {
        self.traits.has(Traits::TIMED).then_some(self.time)
    }
}

#[derive(Debug)]
pub(crate) struct Chat {
    pub row: i64,
    pub turns: Range<u32>,
    pub length: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Catalog {
    pub chunks: Vec<Chunk>,
    pub turns: Vec<Turn>,
    /// In the order of their rows.
    pub chats: Vec<Chat>,
    pub speakers: Vec<String>,
    pub total_length: u64,
    pub(super) chunk_of_doc: Vec<u32>,
}

impl Catalog {
    pub(super) fn new(mut entries: Vec<Entry>, docs: u32, speakers: Vec<String>) -> Self {
        // Entries mostly arrive in order, which this sort exploits.
        entries.sort_by_key(|entry| (entry.chat, entry.traits.thread(), entry.place, entry.message, entry.chunk));
        let mut catalog = Self { speakers, chunk_of_doc: vec![NONE; docs as usize], ..Self::default() };
        catalog.chunks.reserve_exact(entries.len());
        for of_chat in entries.chunk_by(|a, b| a.chat == b.chat) {
            let first_turn = catalog.turns.len() as u32;
            let length = of_chat.chunk_by(|a, b| a.message == b.message).map(|turn| catalog.push_turn(turn)).sum();
            catalog.chats.push(Chat { row: of_chat[0].chat, turns: first_turn..catalog.turns.len() as u32, length });
            catalog.total_length += length;
        }
        catalog
    }

    /// Returns the turn's length.
    fn push_turn(&mut self, entries: &[Entry]) -> u64 {
        let (first_chunk, turn) = (self.chunks.len() as u32, self.turns.len() as u32);
        for entry in entries {
            self.chunk_of_doc[entry.doc as usize] = self.chunks.len() as u32;
            self.chunks.push(Chunk { id: entry.chunk, doc: entry.doc, turn, length: entry.length });
        }
        let Entry { speaker, fingerprint, traits, time, .. } = entries[0];
        let length = entries.iter().map(|entry| entry.length).sum();
        let (chunks, chat) = (first_chunk..self.chunks.len() as u32, self.chats.len() as u32);
        self.turns.push(Turn { chunks, chat, length, speaker, fingerprint, traits, time });
        u64::from(length)
    }

    pub fn turn(&self, turn: u32) -> &Turn {
        &self.turns[turn as usize]
    }

    pub fn chunk(&self, chunk: u32) -> &Chunk {
        &self.chunks[chunk as usize]
    }

    /// The turn `offset` places away in the same thread of the same chat.
    pub fn neighbour(&self, turn: u32, offset: i32) -> Option<u32> {
        let index = turn.checked_add_signed(offset)?;
        let (own, other) = (self.turn(turn), self.turns.get(index as usize)?);
        (own.chat == other.chat && own.traits.thread() == other.traits.thread()).then_some(index)
    }

    pub fn chat_of(&self, turn: u32) -> &Chat {
        &self.chats[self.turn(turn).chat as usize]
    }

    /// Scans the chunks, so it is for a few ids at a time. `ids` are sorted.
    pub fn turns_of_chunk_ids<'a>(&'a self, ids: &'a [i64]) -> impl Iterator<Item = (u32, usize)> + 'a {
        let chunks = if ids.is_empty() { &[][..] } else { &self.chunks };
        chunks.iter().filter_map(|chunk| Some((chunk.turn, ids.binary_search(&chunk.id).ok()?)))
    }

    pub fn chat_of_row(&self, row: i64) -> Option<usize> {
        self.chats.binary_search_by_key(&row, |chat| chat.row).ok()
    }
}
