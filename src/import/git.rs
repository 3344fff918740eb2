//! Reads what a checkout's own files say of it. It runs no `git`, which may be missing, and is slow to start.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::workspace::{is_network_path, side_file};
use crate::types::{Repository, plain_path, plain_remote};
use crate::util::RealPath;

/// How far a clone of a clone on the same disk is followed.
const MOST_LOCAL_CLONES: usize = 4;

pub(super) struct Checkout {
    /// The top folder of this worktree.
    top: PathBuf,
    /// The folder that all its worktrees share: mostly the main one's `.git`.
    common: PathBuf,
}

impl Checkout {
    /// The checkout whose top folder is `top`, if it is one.
    pub fn at(top: &Path) -> Option<Self> {
        let own = Some(top.join(".git")).filter(|own| own.exists())?;
        // In a linked worktree or a submodule, `.git` is a file that points to the real one.
        let pointer = side_file(&own).and_then(|text| Some(top.join(text.trim().strip_prefix("gitdir:")?.trim())));
        let own = pointer.filter(|target| !is_network_path(&target.to_string_lossy())).unwrap_or(own);
        let shared = own.parent().filter(|folder| folder.ends_with("worktrees")).and_then(Path::parent);
        Some(Self { top: top.to_owned(), common: resolved(shared.unwrap_or(&own)) })
    }

    /// The top folder of the main worktree, or the folder of a bare repository.
    pub fn main(&self) -> PathBuf {
        let is_hidden = self.common.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
        match self.common.parent() {
            Some(top) if is_hidden => top.to_owned(),
            _ if self.common.extension().is_some_and(|end| end == "git") => self.common.clone(),
            _ => resolved(&self.top),
        }
    }

    pub fn repository(&self) -> Repository {
        let spelled = |path: &Path| plain_path(&path.to_string_lossy());
        let (main, (remote, original)) = (self.main(), self.origin(MOST_LOCAL_CLONES));
        let born = self.common.metadata().and_then(|folder| folder.created()).ok();
        let born = born.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let checkout = born.map(|born| format!("{} {}", born.as_nanos(), spelled(&self.common)));
        let root = spelled(original.as_ref().unwrap_or(&main));
        let paths = [main, self.top.clone()].into_iter().chain(self.worktrees());
        let other_paths = paths.map(|path| spelled(&path)).filter(|path| *path != root).collect();
        Repository { remote, root: Some(root), other_paths, checkout, is_under_git: true, is_gone: false }
    }

    /// Its remote, and the folder that it was cloned from if that is on this machine.
    fn origin(&self, hops_left: usize) -> (Option<String>, Option<PathBuf>) {
        let Some(url) = side_file(&self.common.join("config")).as_deref().and_then(remote_url) else {
            return (None, None);
        };
        if let Some(remote) = plain_remote(&url) {
            return (Some(remote), None);
        }
        let path = url.trim_start_matches("file://").trim_end_matches(['/', '\\']);
        let path = ["/.git", "\\.git"].iter().find_map(|end| path.strip_suffix(end)).unwrap_or(path);
        if is_network_path(path) {
            return (None, Some(path.into()));
        }
        let folder = resolved(&self.main().join(path));
        let (remote, further) =
            Self::at(&folder).filter(|_| hops_left > 0).map(|other| other.origin(hops_left - 1)).unwrap_or_default();
        (remote, further.or(Some(folder)))
    }

    /// Git lists a worktree for a while after its folder has gone.
    fn worktrees(&self) -> impl Iterator<Item = PathBuf> {
        self.common.join("worktrees").read_dir().into_iter().flatten().flatten().filter_map(|entry| {
            let pointer = side_file(&entry.path().join("gitdir"))?;
            Some(entry.path().join(pointer.trim()).parent()?.to_owned())
        })
    }
}

pub(super) fn resolved(path: &Path) -> PathBuf {
    path.real_path().unwrap_or_else(|_| path.to_owned())
}

/// The URL of `origin`, or else of the first remote.
fn remote_url(config: &str) -> Option<String> {
    let (mut remote, mut urls) = (None, Vec::new());
    for mut line in config.trim_start_matches('\u{FEFF}').lines().map(str::trim) {
        if let Some((section, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            let named = section.split_once([' ', '\t', '.']).filter(|(kind, _)| kind.eq_ignore_ascii_case("remote"));
            (remote, line) = (named.map(|(_, name)| name.trim().trim_matches('"')), rest);
        }
        let value = line.split_once('=').filter(|(key, _)| key.trim().eq_ignore_ascii_case("url"));
        urls.extend(remote.zip(value.map(|(_, value)| unquoted(value.trim()))).filter(|(_, url)| !url.is_empty()));
    }
    urls.into_iter().min_by_key(|(name, _)| *name != "origin").map(|(_, url)| url)
}

fn unquoted(value: &str) -> String {
    let text = match value.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => value.split(" #").next().and_then(|value| value.split(" ;").next()),
    };
    text.unwrap_or_default().trim().replace(r"\\", r"\")
}

#[cfg(test)]
mod tests {
    #[test]
    fn origin_is_found_in_a_config_as_people_save_it() {
        let config = "\u{FEFF}[remote \"fork\"]\r\n\turl = a:b\r\n[submodule \"origin\"]\r\n url = c:d\r\n\
                      [Remote \"origin\"]\r\n\t# url = e:f\r\n\tpushurl = g:h\r\n\tURL = \"i:j\" ; moved\r\n";
        assert_eq!(super::remote_url(config).as_deref(), Some("i:j"));
        assert_eq!(super::remote_url("[remote \"up\"] url = a:b # old").as_deref(), Some("a:b"));
        assert_eq!(super::remote_url("[core]\n\tbare = false\n"), None);
    }
}
