//! The public methods that keep a store current with the histories on this computer.

use std::ops::ControlFlow;

use crate::sync::Syncer;
use crate::{Ibid, Result, SyncOptions, SyncReport, WatchEvent};

impl Ibid {
    /// Finds the histories of Claude Code, Codex and Gemini CLI, and imports the files that are new or have changed.
    ///
    /// A bad file is a warning in the report. With nothing new, no model is loaded and no index is opened.
    pub fn sync(&self, options: &SyncOptions) -> Result<SyncReport> {
        Syncer { store: &self.store, from: &self.viewpoint }.sync(options)
    }

    /// Syncs now and whenever a file changes, until `callback` breaks or the store fails.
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
