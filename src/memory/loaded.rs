//! The memories that recall works from. A recall comes on every turn, so they are kept until something changes.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashMap;

use super::rank::Ranker;
use super::{Hidden, Memories};
use crate::error::Result;
use crate::index::wanted_model;
use crate::ledger::Viewpoint;
use crate::memory::VisibleMemory;
use crate::types::{MemoryStatus, Origin};

/// Priorities drift with the clock, though only over months.
const LIFETIME: SignedDuration = SignedDuration::from_mins(10);

type SensitiveBytes = Option<Range<usize>>;

#[derive(Default)]
pub(crate) struct MemoryCache {
    loaded: Mutex<Option<Arc<Loaded>>>,
    /// The sensitive bytes of messages that no dream has read yet, by their citation key and their length.
    pub readings: Mutex<FxHashMap<(u64, usize), SensitiveBytes>>,
}

impl MemoryCache {
    /// Drops the memories, unless they were read at this stamp or are being read.
    #[cfg(feature = "postgres")]
    pub fn let_go_unless_at(&self, stamp: Option<i64>) {
        if let Ok(mut loaded) = self.loaded.try_lock() {
            loaded.take_if(|loaded| Some(loaded.key.stamp) != stamp);
        }
    }
}

/// All that decides how memories read, but for the time.
#[derive(PartialEq)]
struct Key {
    stamp: i64,
    from: Viewpoint,
    zone: TimeZone,
    prioritise: bool,
    model: String,
}

pub(crate) struct Loaded {
    key: Key,
    /// No plan elapses, and no memory expires, within this.
    holds: Range<Timestamp>,
    /// The highest priority first.
    pub visible: Vec<VisibleMemory>,
    pub hidden: Hidden,
    ranker: Mutex<Option<Arc<Ranker>>>,
}

impl Loaded {
    /// The one that the chats are embedded with.
    pub fn model(&self) -> &str {
        &self.key.model
    }

    /// Those that a pack may hold as memories.
    pub fn usable(&self) -> Vec<&VisibleMemory> {
        let is_usable = |VisibleMemory { memory, .. }: &&VisibleMemory| {
            let has_expired =
                memory.expired || (memory.origin == Origin::Afterstate && memory.status != MemoryStatus::Current);
            memory.origin != Origin::Instructions
                && !matches!(memory.status, MemoryStatus::Muted | MemoryStatus::Suggested)
                && !has_expired
        };
        self.visible.iter().filter(is_usable).collect()
    }
}

impl Memories<'_> {
    pub(crate) fn loaded(&self) -> Result<Arc<Loaded>> {
        let (now, mut last) = (self.now.timestamp(), self.cache.loaded.lock().unwrap_or_else(PoisonError::into_inner));
        self.ledger.read(|reader| {
            let (stamp, model) = (reader.memory_stamp()?, wanted_model(reader, self.models)?.name);
            let prioritise = reader.settings()?.priority;
            let key = Key { stamp, from: self.from.clone(), zone: self.now.time_zone().clone(), prioritise, model };
            if let Some(loaded) = last.take().filter(|loaded| loaded.key == key && loaded.holds.contains(&now)) {
                return Ok(Arc::clone(last.insert(loaded)));
            }
            let records = reader.records()?;
            let (hidden, all) = (Hidden::new(reader, self.from, &records)?, self.in_sight(reader, records)?);
            let ends =
                all.iter().flat_map(|one| [one.memory.until, one.memory.expires]).flatten().filter(|&end| end > now);
            let holds = now..ends.fold(now.checked_add(LIFETIME).unwrap_or(now), Timestamp::min);
            Ok(Arc::clone(last.insert(Arc::new(Loaded { key, holds, visible: all, hidden, ranker: Mutex::default() }))))
        })
    }

    /// The words and vectors of the [usable](Loaded::usable) memories, if there are any.
    pub(crate) fn ranker_of(&self, loaded: &Loaded) -> Result<Option<Arc<Ranker>>> {
        let mut ranker = loaded.ranker.lock().unwrap_or_else(PoisonError::into_inner);
        if ranker.as_ref().is_none_or(|ranker| !ranker.has_vectors()) {
            let usable = loaded.usable();
            *ranker = (!usable.is_empty()).then(|| self.ranker(&usable).map(Arc::new)).transpose()?;
        }
        Ok(ranker.clone())
    }
}
