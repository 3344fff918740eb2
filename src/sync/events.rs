//! File system events, reduced to one fact: something may have changed.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant, SystemTime};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::FxBuildHasher;

use super::places::Root;

/// A burst of writes is over after this much quiet.
const QUIET: Duration = Duration::from_millis(100);
/// A file that is written without pause is still read this often.
const LONGEST_BURST: Duration = Duration::from_secs(1);
const POLL_AT_MOST_EVERY: Duration = Duration::from_secs(1);

/// A folder, with the birth time that tells it from a later one of the same name.
type Folder = (PathBuf, Option<SystemTime>);

pub(super) struct Events {
    /// Holds at most one signal, so no backlog of events can build up.
    signal: SyncSender<()>,
    signals: Receiver<()>,
    folders: Vec<Folder>,
    watcher: Option<RecommendedWatcher>,
    /// When the roots that are not watched were last listed, and a sum over their files.
    polled: Option<(Instant, u64)>,
}

impl Events {
    pub fn new() -> Self {
        let (signal, signals) = sync_channel(1);
        Self { signal, signals, folders: Vec::new(), watcher: None, polled: None }
    }

    /// Watches the roots that exist now. Returns whether they are others than before.
    pub fn follow(&mut self, roots: &[Root], warnings: &mut Vec<String>) -> bool {
        let folders: Vec<Folder> =
            roots.iter().filter(|root| root.layout.is_watched()).filter_map(|root| folder(&root.path)).collect();
        if folders == self.folders {
            return false;
        }
        (self.folders, self.watcher) = (folders, None);
        match self.start() {
            Ok(watcher) => self.watcher = Some(watcher),
            Err(error) => warnings.push(format!("No file system events ({error}), so files are checked on a timer")),
        }
        true
    }

    /// Whether a file has changed in the roots that are not watched.
    pub fn poll(&mut self, roots: &[Root]) -> bool {
        if self.polled.is_some_and(|(then, _)| then.elapsed() < POLL_AT_MOST_EVERY) {
            return false;
        }
        let files = roots.iter().filter(|root| !root.layout.is_watched()).flat_map(|root| root.list(&mut Vec::new()));
        let sum =
            files.map(|file| FxBuildHasher.hash_one((file.key, file.size, file.modified))).fold(0, u64::wrapping_add);
        self.polled.replace((Instant::now(), sum)).is_none_or(|(_, before)| before != sum)
    }

    fn start(&self) -> notify::Result<RecommendedWatcher> {
        let signal = self.signal.clone();
        // An overflow or an error signals like any other event, since every pass lists every file.
        let handler = move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = signal.try_send(());
            }
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(handler, config)?;
        self.folders.iter().try_for_each(|(path, _)| watcher.watch(path, RecursiveMode::Recursive))?;
        Ok(watcher)
    }

    /// Waits for a burst of events to end, or for `patience` without any. Returns whether files may have changed.
    pub fn wait(&self, patience: Duration) -> bool {
        if self.signals.recv_timeout(patience).is_err() {
            return self.watcher.is_none() && !self.folders.is_empty();
        }
        let start = Instant::now();
        while start.elapsed() < LONGEST_BURST && self.signals.recv_timeout(QUIET).is_ok() {}
        true
    }
}

fn folder(path: &Path) -> Option<Folder> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_dir())?;
    Some((path.to_owned(), metadata.created().ok()))
}
