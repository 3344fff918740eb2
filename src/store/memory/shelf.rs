//! The memories that recall works from. A recall comes on every turn, so they are kept until something changes.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::bearing::Read;
use super::{Lens, Store};
use crate::chat::MemoryStatus;
use crate::error::Result;
use crate::ledger::Viewpoint;
use crate::memory::{self, AFTERSTATE, INSTRUCTIONS, Seen};

/// Priorities drift with the clock, though only over months.
const LIFETIME: SignedDuration = SignedDuration::from_mins(10);

#[derive(Default)]
pub(in crate::store) struct LastShelf(Mutex<Option<Arc<Shelf>>>);

/// All that decides how memories read, but for the time.
#[derive(PartialEq)]
struct Key {
    stamp: i64,
    from: Viewpoint,
    zone: TimeZone,
    prioritise: bool,
    model: String,
}

pub(super) struct Shelf {
    key: Key,
    /// No plan elapses within this.
    holds: Range<Timestamp>,
    /// The highest priority first.
    pub all: Vec<Seen>,
    read: Mutex<Option<Arc<Read>>>,
}

impl Shelf {
    /// Those that a pack may hold as memories.
    pub fn usable(&self) -> Vec<&Seen> {
        let is_usable = |Seen { memory, .. }: &&Seen| {
            let has_expired = memory.origin == AFTERSTATE && memory.status != MemoryStatus::Current;
            memory.origin != INSTRUCTIONS && memory.status != MemoryStatus::Muted && !has_expired
        };
        self.all.iter().filter(is_usable).collect()
    }
}

impl Store {
    pub(super) fn shelf(&self, lens: &Lens<'_>, prioritise: bool) -> Result<Arc<Shelf>> {
        let (now, mut last) = (lens.now.timestamp(), self.last_shelf.0.lock().unwrap_or_else(PoisonError::into_inner));
        self.ledger.read(|reader| {
            let (stamp, model) = (reader.memory_stamp()?, self.wanted_model(reader)?.name);
            let key = Key { stamp, from: lens.from.clone(), zone: lens.now.time_zone().clone(), prioritise, model };
            if let Some(shelf) = last.take().filter(|shelf| shelf.key == key && shelf.holds.contains(&now)) {
                return Ok(Arc::clone(last.insert(shelf)));
            }
            let all = memory::seen(reader, lens.from, &lens.now, prioritise)?;
            let ends = all.iter().filter_map(|seen| seen.memory.until).filter(|&end| end > now);
            let holds = now..ends.fold(now.checked_add(LIFETIME).unwrap_or(now), Timestamp::min);
            Ok(Arc::clone(last.insert(Arc::new(Shelf { key, holds, all, read: Mutex::default() }))))
        })
    }

    /// The words and vectors of the shelf's [usable](Shelf::usable) memories, if there are any.
    pub(super) fn read_shelf(&self, shelf: &Shelf) -> Result<Option<Arc<Read>>> {
        let mut read = shelf.read.lock().unwrap_or_else(PoisonError::into_inner);
        if read.as_ref().is_none_or(|read| !read.has_vectors()) {
            let usable = shelf.usable();
            *read = (!usable.is_empty()).then(|| self.read_memories(&usable).map(Arc::new)).transpose()?;
        }
        Ok(read.clone())
    }
}
