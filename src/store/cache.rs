//! A worker's copies of indexes, where a database holds the ledgers. They lose what was forgotten, and keep to a size.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use super::Store;
use crate::error::{Error, Result};
use crate::index::Indexes;
use crate::ledger::{Postgres, owner_of};
use crate::progress::Observer;
use crate::util::files;

const SWEEP_EVERY: Duration = Duration::from_secs(10);
/// In a user's folder: a file whose time is that of the last use.
const USED: &str = "used";

pub(crate) struct Cache {
    server: Postgres,
    dir: PathBuf,
    most_bytes: u64,
    open: Mutex<Vec<Weak<Store>>>,
}

/// One user's folder, as it was when it last changed.
struct Entry {
    /// Of each index, if it is there.
    changed: [Option<SystemTime>; 2],
    epochs: [Option<i64>; 2],
    bytes: u64,
}

type Entries = FxHashMap<i64, Entry>;

pub(crate) fn cached_dir(home: &Path, user: &str) -> PathBuf {
    folder_of(&home.join("cache"), owner_of(user))
}

fn folder_of(cache: &Path, owner: i64) -> PathBuf {
    cache.join(format!("{owner:016x}"))
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

impl Cache {
    /// Sweeps now, and then on a thread of its own for as long as the cache is in use.
    pub(super) fn start(server: Postgres, home: &Path, most_bytes: u64) -> Result<Arc<Self>> {
        let cache = Arc::new(Self { server, dir: home.join("cache"), most_bytes, open: Mutex::default() });
        let (in_use, mut entries) = (Arc::downgrade(&cache), Entries::default());
        // Someone may be deleting the home just now.
        match cache.sweep(&mut entries) {
            Err(Error::Io { .. }) => cache.sweep(&mut entries),
            swept => swept,
        }?;
        let sweep_on = move || {
            loop {
                std::thread::sleep(SWEEP_EVERY);
                // While the database is away nothing is served, and the next sweep makes up for this one.
                let Some(_) = in_use.upgrade().map(|cache| cache.sweep(&mut entries)) else { return };
            }
        };
        let started = std::thread::Builder::new().name("ibid-cache".into()).spawn(sweep_on);
        started.map(|_| cache).map_err(Error::no_thread)
    }

    pub fn note_open(&self, store: &Arc<Store>) {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|other| other.strong_count() > 0);
        open.push(Arc::downgrade(store));
    }

    fn sweep(&self, entries: &mut Entries) -> Result<()> {
        let open = self.open.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let open = || open.iter().filter_map(Weak::upgrade);
        // The files are looked at before the database, so that none can be of a later epoch than it says.
        self.survey(entries);
        let (epochs, mut outcome) = (self.server.epochs(&Vec::from_iter(entries.keys().copied()))?, Ok(()));
        for (&owner, entry) in entries.iter() {
            let swept = match epochs.get(&owner) {
                Some(epochs)
                    if (0..2).all(|at| entry.changed[at].is_none() || entry.epochs[at] == Some(epochs[at])) =>
                {
                    Ok(())
                }
                Some(&epochs) => self.indexes_of(owner).discard_unless_of(epochs),
                None => self.remove(owner),
            };
            outcome = outcome.and(swept);
        }
        self.survey(entries);
        for owner in self.surplus(entries) {
            outcome = outcome.and(self.remove(owner));
            // Files that are mapped keep their room.
            open().filter(|store| store.dir == folder_of(&self.dir, owner)).for_each(|store| store.indexes.let_go());
        }
        open().for_each(|store| store.let_go_of_what_is_stale());
        outcome
    }

    fn indexes_of(&self, owner: i64) -> Indexes {
        Indexes::cached(&folder_of(&self.dir, owner), &(Arc::new(|_: crate::Progress<'_>| {}) as Observer))
    }

    fn survey(&self, entries: &mut Entries) {
        let folders = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let owner = |folder: fs::DirEntry| u64::from_str_radix(folder.file_name().to_str()?, 16).ok();
        let mut known = std::mem::take(entries);
        for owner in folders.filter_map(owner).map(u64::cast_signed) {
            let (indexes, dir) = (self.indexes_of(owner), folder_of(&self.dir, owner));
            let changed = indexes.folders().map(modified);
            let anew = || {
                let files = walkdir::WalkDir::new(&dir).into_iter().filter_map(|file| file.ok()?.metadata().ok());
                Entry { changed, epochs: indexes.epochs_on_disk(), bytes: files.map(|file| file.len()).sum() }
            };
            entries.insert(owner, known.remove(&owner).filter(|entry| entry.changed == changed).unwrap_or_else(anew));
        }
    }

    /// Those who have gone unused for longest, until the rest fit.
    fn surplus(&self, entries: &Entries) -> Vec<i64> {
        let mut bytes: u64 = entries.values().map(|entry| entry.bytes).sum();
        if bytes <= self.most_bytes {
            return Vec::new();
        }
        let mut by_use = Vec::from_iter(entries);
        by_use.sort_by_cached_key(|(owner, entry)| {
            modified(&folder_of(&self.dir, **owner).join(USED)).max(entry.changed.into_iter().max().flatten())
        });
        let is_over = |(_, entry): &(&i64, &Entry)| {
            let before = bytes;
            bytes -= entry.bytes;
            before > self.most_bytes
        };
        by_use.into_iter().take_while(is_over).map(|(&owner, _)| owner).collect()
    }

    /// A folder whose indexes are being written is left to the next sweep.
    fn remove(&self, owner: i64) -> Result<()> {
        self.indexes_of(owner).if_unclaimed(|| files::remove(&folder_of(&self.dir, owner)))
    }
}

impl Store {
    /// Drops what this process has read of the ledger, as far as another has since changed that.
    fn let_go_of_what_is_stale(&self) {
        match self.ledger.read(|reader| Ok((reader.heads()?, reader.memory_stamp()?))) {
            Err(Error::Unavailable { .. }) => {}
            read => {
                let (heads, stamp) = read.ok().unzip();
                self.indexes.let_go_unless_at(heads);
                self.memory_cache.let_go_unless_at(stamp);
            }
        }
    }

    /// Tells every process that shares the cache that this user is among the last to lose their place in it.
    pub(super) fn note_use(&self) {
        let used = self.dir.join(USED);
        let is_fresh = modified(&used).is_some_and(|time| time.elapsed().is_ok_and(|age| age < SWEEP_EVERY));
        if !is_fresh && self.dir.exists() {
            // Without it, the user may only be built again sooner.
            let _ = files::open_private(&used).map(|file| file.set_modified(SystemTime::now()));
        }
    }
}
