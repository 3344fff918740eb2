//! The public methods that keep a store current with the histories on this computer.

use std::ops::ControlFlow;
use std::path::Path;

use crate::ledger::Viewpoint;
use crate::sync::Syncer;
use crate::{Ibid, Result, SyncOptions, SyncReport, WatchEvent};

impl Ibid {
    /// Finds the histories of the coding agents on this computer, and imports the files that are new or have changed.
    ///
    /// A bad file is a warning in the report. With nothing new, no model is loaded and no index is opened.
    pub fn sync(&self, options: &SyncOptions) -> Result<SyncReport> {
        Syncer { store: &self.store, from: &self.viewpoint }.sync(options)
    }

    /// Syncs the one log at `path`, as a hook does at the end of a turn, with the settings and exclusions of
    /// [`sync`](Self::sync). The chat goes to its own project, whatever the viewpoint.
    ///
    /// It never waits for a lock: if the store is busy it returns `None` at once, and a later sync reads the log. It
    /// loads no model, which would take longer than all the rest, so the new turns stay queued for embedding.
    pub fn sync_log(&self, path: impl AsRef<Path>) -> Result<Option<SyncReport>> {
        Syncer { store: &self.store, from: &Viewpoint::Outside }.sync_log(path.as_ref())
    }

    /// Syncs now and whenever a file changes, until `callback` breaks. A pass that fails is a notice, and is tried again.
    ///
    /// The callback runs on this thread, about every two seconds or sooner, and nothing is read while it runs. Another
    /// thread embeds meanwhile, and what is pending at the end stays queued.
    pub fn watch(
        &self,
        options: &SyncOptions,
        mut callback: impl FnMut(WatchEvent<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        Syncer { store: &self.store, from: &self.viewpoint }.watch(options, &mut callback)
    }
}
