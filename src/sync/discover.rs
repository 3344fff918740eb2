//! Where coding agents keep their histories, and which files there are chats.

use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::types::id_hash;

const IMPORTABLE: &[&str] = &["gz", "html", "json", "jsonl", "markdown", "md", "ndjson", "txt", "zip", "zst"];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Root {
    pub path: PathBuf,
    pub layout: Layout,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Layout {
    ClaudeCode,
    Codex,
    GeminiCli,
    /// A folder of the user's choosing.
    Added,
}

/// A file of history, as it was when listed.
pub(super) struct Listed {
    pub path: PathBuf,
    /// The hash that the ledger knows it by.
    pub key: i64,
    pub size: i64,
    pub modified: i64,
}

pub(super) fn agent_roots() -> Vec<Root> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let in_home = |name| dirs::home_dir().map(|home| home.join(name));
    let claude = variable("CLAUDE_CONFIG_DIR").or_else(|| in_home(".claude"));
    let codex = variable("CODEX_HOME").or_else(|| in_home(".codex"));
    // Gemini's variable stands for the home folder, not for its own.
    let gemini = variable("GEMINI_CLI_HOME").or_else(dirs::home_dir).map(|home| home.join(".gemini"));
    let places = [
        (&claude, "projects", Layout::ClaudeCode),
        (&codex, "sessions", Layout::Codex),
        (&codex, "archived_sessions", Layout::Codex),
        (&gemini, "tmp", Layout::GeminiCli),
    ];
    places.into_iter().filter_map(|(own, name, layout)| Some(Root { path: own.as_ref()?.join(name), layout })).collect()
}

impl Layout {
    pub fn source(self) -> Option<&'static str> {
        match self {
            Self::ClaudeCode => Some("claude-code"),
            Self::Codex => Some("codex"),
            Self::GeminiCli => Some("gemini-cli"),
            Self::Added => None,
        }
    }

    /// Whether a folder may hold chats. `depth` is 0 directly under the root.
    fn enters(self, name: &str, depth: usize) -> bool {
        match self {
            Self::ClaudeCode => depth == 0 || !matches!(name, "memory" | "tool-results"),
            Self::Codex => true,
            Self::GeminiCli => depth != 1 || name == "chats",
            Self::Added => !matches!(name, ".git" | "__MACOSX" | "tool-results"),
        }
    }

    fn reads(self, name: &str, depth: usize) -> bool {
        let Some((_, extension)) = name.rsplit_once('.').filter(|_| !name.starts_with('.')) else { return false };
        match self {
            Self::ClaudeCode => extension == "jsonl",
            Self::Codex => name.starts_with("rollout-") && matches!(extension, "jsonl" | "json" | "zst"),
            Self::GeminiCli => depth >= 2 && matches!(extension, "jsonl" | "json"),
            Self::Added => IMPORTABLE.iter().any(|known| known.eq_ignore_ascii_case(extension)),
        }
    }
}

impl Root {
    /// Lists the files without opening any. Links to folders are not followed, since they may loop.
    pub fn list(&self, warnings: &mut Vec<String>) -> Vec<Listed> {
        let (mut files, mut folders) = (Vec::new(), vec![(self.path.clone(), 0)]);
        // Walking by hand lets each file be measured through its open folder, which spares a walk of its whole path.
        while let Some((folder, depth)) = folders.pop() {
            let entries = fs::read_dir(&folder).inspect_err(|error| warnings.extend(unreadable(&folder, error)));
            for entry in entries.into_iter().flatten().map_while(Result::ok) {
                let name = entry.file_name();
                let name = name.to_string_lossy();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.extend(self.layout.enters(&name, depth).then(|| (entry.path(), depth + 1)));
                } else if self.layout.reads(&name, depth) {
                    match measure(&entry) {
                        Ok(file) => files.extend(file),
                        Err(error) => warnings.extend(unreadable(&entry.path(), &error)),
                    }
                }
            }
        }
        files
    }
}

/// `None` for a file that is still empty, and for a pipe or a device, which would block.
fn measure(entry: &DirEntry) -> io::Result<Option<Listed>> {
    let (path, own) = (entry.path(), entry.metadata()?);
    let file = if own.is_symlink() { path.metadata()? } else { own };
    listed(path, &file)
}

/// A file that was named, under the path that a listing would give it.
pub(super) fn named(path: &Path) -> io::Result<Option<Listed>> {
    listed(path.canonicalize()?, &path.metadata()?)
}

fn listed(path: PathBuf, file: &Metadata) -> io::Result<Option<Listed>> {
    let modified = file.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64;
    let (key, size) = (id_hash(&path.to_string_lossy()), file.len().cast_signed());
    Ok((file.is_file() && size > 0).then_some(Listed { path, key, size, modified }))
}

/// The warning, if any. Agents delete their files at any time, so a missing one is no fault.
pub(super) fn unreadable(path: &Path, error: &io::Error) -> Option<String> {
    (error.kind() != io::ErrorKind::NotFound)
        .then(|| format!("{}: cannot be read: {error}. Check the path, and who may read it", path.display()))
}
