//! The projects that sync leaves out.

use std::path::{Path, PathBuf};

use crate::store::expand_home;
use crate::types::{ChatHead, id_hash};

#[derive(Debug, PartialEq)]
pub(super) struct Exclusions {
    names: Vec<String>,
    folders: Vec<PathBuf>,
    /// Changes with the list, so that files which lost chats to it are read again.
    pub hash: i64,
}

impl Exclusions {
    pub fn new(mut entries: Vec<String>) -> Self {
        entries.sort();
        let written = entries.iter().filter(|entry| entry.contains(std::path::is_separator) || *entry == "~");
        let mut folders: Vec<PathBuf> = written.map(|entry| expand_home(entry)).collect();
        // Agents record a folder with its links resolved.
        let absolute = folders.iter().filter(|folder| folder.is_absolute());
        folders.extend(absolute.filter_map(|folder| folder.canonicalize().ok()).collect::<Vec<_>>());
        Self { hash: id_hash(&entries.join("\0")), names: entries, folders }
    }

    /// A path covers the folders under it. A relative one, such as `clients/acme`, may stand anywhere.
    pub fn cover(&self, chat: &ChatHead) -> bool {
        let mut above = chat.folder.iter().flat_map(|folder| Path::new(folder).ancestors());
        chat.project.as_ref().is_some_and(|project| self.names.contains(project))
            || above.any(|folder| self.folders.iter().any(|excluded| folder.ends_with(excluded)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_whole_and_paths_by_their_parts() {
        let exclusions = Exclusions::new(["diary", "/srv/private/", "clients/acme"].map(String::from).into());
        let covers = |project: &str, folder: &str| {
            let (project, folder) = (Some(project.into()), Some(folder.into()));
            exclusions.cover(&ChatHead { project, folder, ..ChatHead::default() })
        };
        assert!(covers("diary", "/a/b"));
        assert!(covers("x", "/srv/private") && covers("x", "/srv/private/deep/er"));
        assert!(covers("x", "/a/clients/acme/site"));
        assert!(!covers("diary-app", "/a/diary-app"));
        assert!(!covers("x", "/srv/private-not") && !covers("x", "/a/srv/private"));
        assert!(!exclusions.cover(&ChatHead::default()));
    }
}
