//! The requests that `ibid::request` lacks, because HTTP spreads them over a path, a query and a body.

use std::path::PathBuf;

use ibid::request::{self, Labels};
use ibid::{ChatMode, Cite, DreamOptions, ImportOptions, Pin, ProjectMode, SyncOptions};
use serde::Deserialize;

macro_rules! requests {
    ($($name:ident { $($(#[$how:meta])* $field:ident: $kind:ty),+ })+) => {$(
        #[derive(Deserialize)]
        pub struct $name {
            $($(#[$how])* pub $field: $kind),+
        }
    )+};
}

requests! {
    Id { id: String }
    Text { text: String }
    File { path: PathBuf }
    Citation { cite: Cite, #[serde(default)] around: u32 }
    Verdict { cite: Cite, relevant: bool }
    WhichChat { chat_id: String, source: Option<String> }
    ChatChange { chat_id: String, source: Option<String>, project: Option<String>, mode: Option<ChatMode> }
    MemoryChange {
        id: String, text: Option<String>, #[serde(flatten)] labels: Labels, pin: Option<Pin>, muted: Option<bool>
    }
    Version { id: String, version: Option<u32> }
    Scoring { query: String, ids: Vec<String> }
    WhichDream { id: i64 }
    Erasure { #[serde(flatten)] what: request::Forget, #[serde(default)] confirm: bool }
    Confirmed { confirm: bool }
    Setting { key: String, value: String, confirm: bool }
    NewMode { name: String, mode: ProjectMode }
    Import {
        path: PathBuf, project: Option<String>, encoding: Option<String>, documents: bool, embed: bool
    }
    Syncing { folders: Vec<PathBuf>, documents: Vec<PathBuf>, agents: bool, tools: bool, embed: bool, dry_run: bool }
    Dreaming { dry_run: bool, rebuild: bool }
}

impl Import {
    pub fn options(&self) -> ibid::Result<ImportOptions> {
        let options = ImportOptions::default().documents(self.documents).embed(self.embed);
        let options = self.project.iter().fold(options, ImportOptions::project);
        self.encoding.iter().try_fold(options, |options, name| options.encoding(name))
    }
}

impl From<Syncing> for SyncOptions {
    fn from(Syncing { folders, documents, agents, tools, embed, dry_run }: Syncing) -> Self {
        let options = Self::default().agents(agents).tools(tools).embed(embed).dry_run(dry_run);
        documents.into_iter().fold(folders.into_iter().fold(options, Self::folder), Self::documents)
    }
}

impl From<Dreaming> for DreamOptions {
    fn from(Dreaming { dry_run, rebuild }: Dreaming) -> Self {
        Self::default().dry_run(dry_run).rebuild(rebuild)
    }
}
