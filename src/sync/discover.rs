//! Lists the files of history in a folder.

use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::places::{Layout, Root, is_database};
use crate::import::{masked_id, write_ahead_log};
use crate::types::id_hash;
use crate::util::RealPath;

/// A file of history, as it was when listed.
pub(super) struct Listed {
    pub path: PathBuf,
    /// The hash that the ledger knows it by.
    pub key: i64,
    pub size: i64,
    pub modified: i64,
    pub is_document: bool,
}

/// A file may be read both for chats and as a document. Its path and its stored id give the same key.
pub(super) fn document_key(id: &str) -> i64 {
    id_hash(&format!("document:{}", masked_id(id)))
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
                        Ok(file) => files.extend(file.and_then(|file| self.layout.completed(file))),
                        Err(error) => warnings.extend(unreadable(&entry.path(), &error)),
                    }
                }
            }
        }
        files
    }
}

impl Layout {
    /// Counts in the file that a program writes to in place of this one. `None` if that one is listed itself.
    fn completed(self, mut file: Listed) -> Option<Listed> {
        let other = match self {
            Self::Documents => {
                return Some(Listed { key: document_key(&file.path.to_string_lossy()), is_document: true, ..file });
            }
            _ if file.is_database() => Some(write_ahead_log(&file.path)),
            Self::OpenCode => last_message(&file.path),
            Self::CopilotWorkspaces | Self::CopilotWindows => {
                let log = file.path.with_extension("jsonl");
                return (log == file.path || !log.metadata().is_ok_and(|log| log.len() > 0)).then_some(file);
            }
            _ => None,
        };
        if let Some(other) = other.and_then(|other| listed(other.clone(), &other.metadata().ok()?).ok()?) {
            (file.size, file.modified) = (file.size + other.size, file.modified.max(other.modified));
        }
        Some(file)
    }
}

impl Listed {
    pub fn is_database(&self) -> bool {
        self.path.file_name().is_some_and(|name| is_database(&name.to_string_lossy()))
    }
}

/// OpenCode's early versions kept `storage/message/SESSION/ID.json`, with ids that sort by time.
fn last_message(session: &Path) -> Option<PathBuf> {
    let messages = session.ancestors().nth(3)?.join("message").join(session.file_stem()?);
    Some(messages.join(fs::read_dir(&messages).ok()?.flatten().map(|entry| entry.file_name()).max()?))
}

/// `None` for a file that is still empty, and for a pipe or a device, which would block.
fn measure(entry: &DirEntry) -> io::Result<Option<Listed>> {
    let (path, own) = (entry.path(), entry.metadata()?);
    let file = if own.is_symlink() { path.metadata()? } else { own };
    listed(path, &file)
}

/// A file that was named, under the path that a listing would give it.
pub(super) fn named(path: &Path) -> io::Result<Option<Listed>> {
    listed(path.real_path()?, &path.metadata()?)
}

fn listed(path: PathBuf, file: &Metadata) -> io::Result<Option<Listed>> {
    let modified = file.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64;
    let (key, size) = (id_hash(&path.to_string_lossy()), file.len().cast_signed());
    Ok((file.is_file() && size > 0).then_some(Listed { path, key, size, modified, is_document: false }))
}

/// The warning, if any. Agents delete their files at any time, so a missing one is no fault.
pub(super) fn unreadable(path: &Path, error: &io::Error) -> Option<String> {
    (error.kind() != io::ErrorKind::NotFound)
        .then(|| format!("{}: cannot be read: {error}. Check the path, and who may read it", path.display()))
}
