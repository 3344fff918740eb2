//! The shape of a history in compact arrays: chats, their turns in order, and each turn's chunks.
//!
//! Ranking reads only these, and goes to the ledger for the hits that it returns. A large catalog is mapped from a
//! file, and a chat that has changed since is listed again at the end, so neither costs time in step with the store.

mod file;
mod table;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

pub(super) use self::file::CatalogFile;
use self::table::Table;
use super::Traits;
use crate::types::SourceKind;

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
    /// In tokens.
    pub length: u16,
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Chunk {
    pub id: i64,
    pub doc: u32,
    pub turn: u32,
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct IndexedTurn {
    time: i64,
    chunks: [u32; 2],
    pub chat: u32,
    pub length: u32,
    pub speaker: u32,
    /// Equal for messages with the same text.
    pub fingerprint: u32,
    pub traits: Traits,
    padding: [u16; 3],
}

impl IndexedTurn {
    pub fn chunks(&self) -> Range<u32> {
        self.chunks[0]..self.chunks[1]
    }

    /// Seconds since 1970.
    pub fn time(&self) -> Option<i64> {
        self.traits.has(Traits::TIMED).then_some(self.time)
    }
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Chat {
    pub row: i64,
    pub length: u64,
    turns: [u32; 2],
    times: [i64; 2],
}

impl Chat {
    fn empty(row: i64) -> Self {
        Self { row, length: 0, turns: [0; 2], times: [i64::MAX, i64::MIN] }
    }

    /// The earliest and the latest of its turns' times, in seconds since 1970.
    pub fn times(&self) -> Option<[i64; 2]> {
        (self.times[0] <= self.times[1]).then_some(self.times)
    }

    pub fn turns(&self) -> Range<u32> {
        self.turns[0]..self.turns[1]
    }
}

/// All that scoring needs to know of a document, so that a posting costs one read of memory.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Place {
    pub chunk: u32,
    pub turn: u32,
    pub chat: u32,
    pub chunk_length: u16,
    pub turn_length: u16,
}

pub(super) const NOWHERE: Place = Place { chunk: NONE, turn: NONE, chat: NONE, chunk_length: 0, turn_length: 0 };

/// Of what is current. The arrays may also hold what a chat was before it was listed again.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Totals {
    pub chunks: usize,
    pub turns: usize,
    pub chats: usize,
    pub length: u64,
}

#[derive(Default)]
pub(crate) struct Catalog {
    chunks: Table<Chunk>,
    turns: Table<IndexedTurn>,
    /// In the order of their rows.
    chats: Table<Chat>,
    place_of_doc: Table<Place>,
    chunk_of_id: Table<u32>,
    pub speakers: Vec<String>,
    pub totals: Totals,
    shelves: [Totals; 4],
}

impl Totals {
    fn add(&mut self, part: Self) {
        self.chunks += part.chunks;
        self.turns += part.turns;
        self.chats += part.chats;
        self.length += part.length;
    }

    fn take(&mut self, part: Self) {
        self.chunks -= part.chunks;
        self.turns -= part.turns;
        self.chats -= part.chats;
        self.length -= part.length;
    }
}

impl Catalog {
    /// Whether [`list`](Self::list) can take this chat: it is known, or comes after all that are.
    pub(super) fn has_room_for(&self, chat: i64) -> bool {
        self.chats.last().is_none_or(|last| last.row < chat) || self.chat_of_row(chat).is_some()
    }

    /// Takes a chat out, and returns the documents that it had.
    pub(super) fn unlist(&mut self, row: i64) -> Vec<u32> {
        let Some(number) = self.chat_of_row(row) else { return Vec::new() };
        let chat = std::mem::replace(&mut self.chats.writable()[number], Chat::empty(row));
        let chunks = chat.turns().flat_map(|turn| self.turn(turn).chunks());
        let chunks: Vec<Chunk> = chunks.map(|chunk| *self.chunk(chunk)).collect();
        for chunk in &chunks {
            self.place_of_doc.writable()[chunk.doc as usize] = NOWHERE;
            self.chunk_of_id.writable()[chunk.id as usize] = NONE;
        }
        self.count(chat.turns(), Totals::take);
        chunks.iter().map(|chunk| chunk.doc).collect()
    }

    /// Adds whole chats, none of which is listed.
    pub(super) fn list(&mut self, mut entries: Vec<Entry>) {
        // Entries mostly arrive in order, which this sort exploits.
        entries.sort_by_key(|entry| (entry.chat, entry.traits.thread(), entry.place, entry.message, entry.chunk));
        self.place_of_doc.grow(entries.iter().map(|entry| entry.doc as usize + 1).max().unwrap_or(0), NOWHERE);
        self.chunk_of_id.grow(entries.iter().map(|entry| entry.chunk as usize + 1).max().unwrap_or(0), NONE);
        for of_chat in entries.chunk_by(|a, b| a.chat == b.chat) {
            let (row, first_turn) = (of_chat[0].chat, self.turns.len() as u32);
            let number = self.chat_of_row(row).unwrap_or(self.chats.len());
            let turns = of_chat.chunk_by(|a, b| a.message == b.message);
            let length = turns.map(|turn| self.push_turn(turn, number as u32)).sum();
            let mut chat = Chat { length, turns: [first_turn, self.turns.len() as u32], ..Chat::empty(row) };
            for time in chat.turns().filter_map(|turn| self.turn(turn).time()) {
                chat.times = [chat.times[0].min(time), chat.times[1].max(time)];
            }
            self.chats.grow(number + 1, chat);
            self.chats.writable()[number] = chat;
            self.count(chat.turns(), Totals::add);
        }
    }

    /// Applies one chat's turns to the totals. A chat with attached files counts on two shelves.
    fn count(&mut self, turns: Range<u32>, apply: fn(&mut Totals, Totals)) {
        let turns = &self.turns[turns.start as usize..turns.end as usize];
        for (number, part) in turns.chunk_by(|a, b| a.traits.shelf() == b.traits.shelf()).enumerate() {
            let chunks = part.iter().map(|turn| turn.chunks().len()).sum();
            let length = part.iter().map(|turn| u64::from(turn.length)).sum();
            let totals = Totals { chunks, turns: part.len(), chats: 1, length };
            apply(&mut self.shelves[part[0].traits.shelf() as usize], totals);
            apply(&mut self.totals, Totals { chats: usize::from(number == 0), ..totals });
        }
    }

    /// Of one shelf, or of all.
    pub fn totals_of(&self, shelf: Option<SourceKind>) -> Totals {
        shelf.map_or(self.totals, |shelf| self.shelves[shelf as usize])
    }

    /// Those that hold anything.
    pub fn shelves(&self) -> impl Iterator<Item = SourceKind> {
        SourceKind::ALL.iter().copied().filter(|&shelf| self.shelves[shelf as usize].turns > 0)
    }

    /// The turns of a turn's chat that are on its shelf.
    pub fn part_of(&self, turn: u32) -> Range<u32> {
        let (all, shelf) = (self.chat_of(turn).turns(), self.turn(turn).traits.shelf());
        let turns = &self.turns[all.start as usize..all.end as usize];
        if turns.first().map(|first| first.traits.shelf()) == turns.last().map(|last| last.traits.shelf()) {
            return all;
        }
        let before = turns.partition_point(|other| other.traits.shelf() < shelf) as u32;
        all.start + before..all.start + turns.partition_point(|other| other.traits.shelf() <= shelf) as u32
    }

    /// Returns the turn's length.
    fn push_turn(&mut self, entries: &[Entry], chat: u32) -> u64 {
        let (first_chunk, turn) = (self.chunks.len() as u32, self.turns.len() as u32);
        let length: u32 = entries.iter().map(|entry| u32::from(entry.length)).sum();
        let turn_length = u16::try_from(length).unwrap_or(u16::MAX);
        for (&Entry { doc, chunk: id, length: chunk_length, .. }, chunk) in entries.iter().zip(first_chunk..) {
            self.place_of_doc.writable()[doc as usize] = Place { chunk, turn, chat, chunk_length, turn_length };
            self.chunk_of_id.writable()[id as usize] = chunk;
            self.chunks.push(Chunk { id, doc, turn });
        }
        let Entry { speaker, fingerprint, traits, time, .. } = entries[0];
        let chunks = [first_chunk, self.chunks.len() as u32];
        self.turns.push(IndexedTurn { chunks, chat, length, speaker, fingerprint, traits, time, padding: [0; 3] });
        u64::from(length)
    }

    #[inline]
    pub fn turn(&self, turn: u32) -> &IndexedTurn {
        &self.turns[turn as usize]
    }

    #[inline]
    pub fn chunk(&self, chunk: u32) -> &Chunk {
        &self.chunks[chunk as usize]
    }

    pub fn chats(&self) -> &[Chat] {
        &self.chats
    }

    /// Every current turn, chat by chat.
    pub fn current_turns(&self) -> impl Iterator<Item = u32> {
        self.chats.iter().flat_map(Chat::turns)
    }

    pub fn current_chunks(&self) -> impl Iterator<Item = u32> {
        self.chunk_of_id.iter().copied().filter(|&chunk| chunk != NONE)
    }

    /// No turn has this number, or a greater one.
    pub fn turn_limit(&self) -> usize {
        self.turns.len()
    }

    /// By document. One that is not current has the chunk [`NONE`], or lies past the end.
    pub(super) fn places(&self) -> &[Place] {
        &self.place_of_doc
    }

    /// The turn `offset` places away in the same thread of the same chat.
    #[inline]
    pub fn neighbour(&self, turn: u32, offset: i32) -> Option<u32> {
        let index = turn.checked_add_signed(offset).filter(|index| self.chat_of(turn).turns().contains(index))?;
        (self.turn(turn).traits.thread() == self.turn(index).traits.thread()).then_some(index)
    }

    #[inline]
    pub fn chat_of(&self, turn: u32) -> &Chat {
        &self.chats[self.turn(turn).chat as usize]
    }

    /// The number of the chunk that the ledger calls `id`, if it is current.
    #[inline]
    pub fn chunk_of_id(&self, id: i64) -> Option<u32> {
        self.chunk_of_id.get(id as usize).copied().filter(|&chunk| chunk != NONE)
    }

    /// Up to `count` chunks, spread evenly by age, and so the same ones however the catalog was made.
    pub fn sample(&self, count: usize) -> impl Iterator<Item = u32> {
        let stretches = self.chunk_of_id.get(1..).unwrap_or_default();
        let stretches = stretches.chunks(stretches.len().div_ceil(count).max(1));
        stretches.filter_map(|stretch| stretch.iter().copied().find(|&chunk| chunk != NONE))
    }

    /// About `count` chunks of one shelf, likewise.
    pub fn sample_of(&self, shelf: SourceKind, count: usize) -> impl Iterator<Item = u32> {
        let stretches = self.chunk_of_id.get(1..).unwrap_or_default();
        let stretches = stretches.chunks(self.shelves[shelf as usize].chunks.div_ceil(count).max(1));
        let firsts = stretches.map(|stretch| stretch[0]).filter(|&chunk| chunk != NONE);
        firsts.filter(move |&chunk| self.turn(self.chunk(chunk).turn).traits.shelf() == shelf)
    }

    pub fn chat_of_row(&self, row: i64) -> Option<usize> {
        self.chats.binary_search_by_key(&row, |chat| chat.row).ok()
    }
}
