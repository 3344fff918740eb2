//! Keeps the store current with the histories on this computer.
//!
//! A [`Plan`] says where to look (`places`) and what to leave out, `discover` lists the files, `pass` reads
//! those that changed, and `watch` repeats that on file system events.

mod discover;
mod documents;
mod events;
mod exclusions;
mod pass;
mod places;
mod watch;

use std::path::{Path, PathBuf};

use serde::Serialize;

use self::exclusions::Exclusions;
use self::places::{Layout, Root};
pub use self::watch::WatchEvent;
use crate::error::{AtPath, Result};
use crate::ledger::Viewpoint;
use crate::store::{ImportReport, Store, expand_home};
use crate::types::ChatHead;
use crate::util::RealPath;

/// How to sync. These add to the `[sync]` table of the store's `config.toml`.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct SyncOptions {
    dry_run: bool,
    tools: bool,
    skip_embedding: bool,
    skip_agents: bool,
    folders: Vec<PathBuf>,
    documents: Vec<PathBuf>,
}

impl SyncOptions {
    /// With `true`, only lists the files that would be read.
    pub fn dry_run(mut self, dry_run: bool) -> Self {
        self.dry_run = dry_run;
        self
    }

    /// With `true`, also stores tool calls and their output.
    pub fn tools(mut self, tools: bool) -> Self {
        self.tools = tools;
        self
    }

    /// With `false`, stores and indexes the text, and leaves vectors to [`Ibid::embed`](crate::Ibid::embed).
    pub fn embed(mut self, embed: bool) -> Self {
        self.skip_embedding = !embed;
        self
    }

    /// With `false`, leaves the coding agents' own folders alone.
    pub fn agents(mut self, agents: bool) -> Self {
        self.skip_agents = !agents;
        self
    }

    /// Also reads this folder, which may hold any format that can be imported.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// Also follows the documents in this folder.
    pub fn documents(mut self, folder: impl Into<PathBuf>) -> Self {
        self.documents.push(folder.into());
        self
    }
}

/// What a sync found and did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct SyncReport {
    /// Every folder that was looked in.
    pub folders: Vec<SyncFolder>,
    /// The new and changed files that were read, or that a dry run would read.
    pub read: Vec<String>,
    /// The documents whose files were deleted, emptied or moved.
    pub gone: Vec<String>,
    /// Chats left out because their project is excluded.
    pub excluded: u64,
    /// Nothing was read or stored.
    pub dry_run: bool,
    /// The settings file, which need not exist.
    pub config: String,
    /// What came of the files.
    #[serde(flatten)]
    pub import: ImportReport,
}

/// A folder that sync looks in.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SyncFolder {
    /// The agent that writes there, such as `codex`. `None` for a folder that the user added.
    pub source: Option<&'static str>,
    /// Whether it is followed for its documents.
    pub documents: bool,
    /// Where it is.
    pub path: String,
    /// Whether it is there.
    pub exists: bool,
    /// Files of history in it.
    pub files: u64,
    /// Of those, the new and the changed.
    pub changed: u64,
}

/// The options, the settings and the environment, resolved.
#[derive(Debug, PartialEq)]
struct Plan {
    roots: Vec<Root>,
    exclusions: Exclusions,
    tools: bool,
}

/// Syncs one store.
#[derive(Clone, Copy)]
pub(crate) struct Syncer<'a> {
    pub store: &'a Store,
    pub from: &'a Viewpoint,
}

impl Syncer<'_> {
    /// Whether the settings leave out the chats of this project or working folder.
    pub fn excludes(&self, project: Option<&str>, folder: Option<&Path>) -> Result<bool> {
        let (project, folder) =
            (project.map(str::to_owned), folder.map(|folder| folder.to_string_lossy().into_owned()));
        let exclusions = Exclusions::new(self.store.config()?.sync.exclude_projects);
        let repository = crate::import::locate(folder.as_deref(), None).map(|(_, repository)| repository);
        Ok(exclusions.cover(&ChatHead { project, folder, repository, ..ChatHead::default() }))
    }

    fn plan(&self, options: &SyncOptions) -> Result<Plan> {
        let config = self.store.config()?.sync;
        let mut roots = if options.skip_agents { Vec::new() } else { places::agent_roots() };
        for (configured, given, layout) in [
            (&config.folders, &options.folders, Layout::Added),
            (&config.documents, &options.documents, Layout::Documents),
        ] {
            let configured = configured.iter().map(|folder| self.store.dir.join(expand_home(folder)));
            roots.extend(configured.chain(given.iter().cloned()).map(|path| Root { path, layout }));
        }
        for root in &mut roots {
            // One spelling for a folder, wherever the command is run, keeps its files known.
            root.path = root.path.real_path().or_else(|_| std::path::absolute(&root.path)).at(&root.path)?;
        }
        Ok(Plan { roots, exclusions: Exclusions::new(config.exclude_projects), tools: options.tools || config.tools })
    }
}
