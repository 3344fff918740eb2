//! The projects that sync leaves out.

use std::path::PathBuf;

use crate::store::expand_home;
use crate::types::{ChatHead, id_hash};
use crate::util::RealPath;

#[derive(Debug, PartialEq)]
pub(super) struct Exclusions {
    names: Vec<String>,
    folders: Vec<String>,
    /// Changes with the list, so that files which lost chats to it are read again.
    pub hash: i64,
}

impl Exclusions {
    pub fn new(mut entries: Vec<String>) -> Self {
        entries.sort();
        let written = entries.iter().filter(|entry| entry.contains(['/', '\\']) || *entry == "~");
        let mut folders: Vec<PathBuf> = written.map(|entry| expand_home(entry)).collect();
        // Agents record a folder with its links resolved.
        let absolute = folders.iter().filter(|folder| folder.is_absolute());
        folders.extend(absolute.filter_map(|folder| folder.real_path().ok()).collect::<Vec<_>>());
        let folders = folders.iter().map(|folder| folder.to_string_lossy().into_owned()).collect();
        Self { hash: id_hash(&entries.join("\0")), names: entries, folders }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// A path covers the folders under it. A relative one, such as `clients/acme`, may stand anywhere.
    pub fn cover(&self, chat: &ChatHead) -> bool {
        // Gemini CLI writes a Windows path in lower case, and the project takes its name from that.
        let is_caseless = cfg!(any(windows, target_os = "macos")) || chat.folder.as_deref().is_some_and(is_of_windows);
        let folded = |text: &str| if is_caseless { text.to_lowercase() } else { text.to_owned() };
        let is_under = |folder: &String| {
            let folder = parts(&folded(folder));
            let mut excluded = self.folders.iter().map(|excluded| parts(&folded(excluded)));
            excluded.any(|excluded| (1..=folder.len()).any(|end| folder[..end].ends_with(&excluded)))
        };
        // A clone in a folder of another name is still the project.
        let remote = chat.repository.as_ref().and_then(|repository| repository.remote.as_deref());
        let is_its_remote =
            |name: &String| remote.is_some_and(|remote| remote.ends_with(&format!("/{}", name.to_lowercase())));
        chat.project.as_ref().is_some_and(|project| self.names.iter().any(|name| folded(name) == folded(project)))
            || self.names.iter().any(is_its_remote)
            || chat.folder.iter().chain(chat.repository.iter().flat_map(|repository| &repository.root)).any(is_under)
    }
}

/// Its history may be read on another system, as under WSL.
fn is_of_windows(path: &str) -> bool {
    matches!(path.as_bytes(), [b'\\', b'\\', ..] | [_, b':', b'\\' | b'/', ..])
}

/// A path of any system. The root is an empty first part, so an absolute path matches only from the start.
fn parts(path: &str) -> Vec<String> {
    // Windows gives a resolved path one of these prefixes.
    let path = path.strip_prefix(r"\\?\unc").or_else(|| path.strip_prefix(r"\\?\")).unwrap_or(path);
    let kept = path.split(['/', '\\']).enumerate().filter(|&(at, part)| part != "." && (at == 0 || !part.is_empty()));
    kept.map(|(_, part)| part.to_owned()).collect()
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
        let clone_of = |remote| ChatHead {
            repository: Some(crate::types::Repository::addressed(remote, None)),
            ..ChatHead::default()
        };
        assert!(exclusions.cover(&clone_of("a.org/me/diary")) && !exclusions.cover(&clone_of("a.org/me/my-diary")));
    }

    #[test]
    fn a_windows_path_matches_in_any_case_and_with_either_slash() {
        let entries = ["Diary", r"C:\Users\Zoë\Private", r"Clients\Acme", r"\\?\UNC\Nas\Tax"];
        let exclusions = Exclusions::new(entries.map(String::from).into());
        let covers = |project: &str, folder: &str| {
            let (project, folder) = (Some(project.into()), Some(folder.into()));
            exclusions.cover(&ChatHead { project, folder, ..ChatHead::default() })
        };
        assert!(covers("diary", r"c:\code\diary") && covers("x", r"c:\users\zoë\private\deep"));
        assert!(covers("x", "C:/USERS/ZOË/private") && covers("x", r"d:\clients\acme") && covers("x", r"\\nas\tax\a"));
        assert!(!covers("x", r"d:\users\zoë\private") && !covers("x", r"c:\users\zoë\private-not"));
        assert_eq!(covers("diary", "/code/diary"), cfg!(any(windows, target_os = "macos")));
    }
}
