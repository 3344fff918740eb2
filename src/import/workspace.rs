//! The folder that a coding agent worked in, and the small files that agents keep beside their logs.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use jiff::Timestamp;

use super::git::{Checkout, resolved};
use crate::types::{ChatHead, Repository, plain_path, plain_remote};
use crate::util::files::nearby;

const MAX_SIDE_FILE_BYTES: u64 = 64 << 20;
/// Worktrees that lie inside their repository, and are soon deleted.
const INNER_WORKTREES: [&str; 4] = ["/.claude/worktrees/", "\\.claude\\worktrees\\", "/.worktrees/", "\\.worktrees\\"];

/// The head of an agent's session. `remote` is the git remote that the log recorded.
pub(super) fn head(source: &str, chat_id: String, folder: Option<String>, remote: Option<&str>) -> ChatHead {
    let (project, repository) = locate(folder.as_deref(), remote).unzip();
    let remote = remote.and_then(plain_remote);
    ChatHead { source: source.to_owned(), chat_id, project, repository, folder, remote, ..ChatHead::default() }
}

/// The head for a subagent's own log. It is dated before any other, so it serves only until the parent's is read.
pub(super) fn yielding(head: ChatHead) -> ChatHead {
    ChatHead { title: None, forked_from: None, as_of: Some(Timestamp::UNIX_EPOCH), ..head }
}

/// The text of a plain file, if it can be read, less any line that is not UTF-8.
pub(super) fn side_file(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(nearby(path).filter(|path| path.is_file())?)
        .ok()?
        .take(MAX_SIDE_FILE_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(bytes.split_inclusive(|&byte| byte == b'\n').filter_map(|line| std::str::from_utf8(line).ok()).collect())
}

/// The repository of a working folder, with the name that it goes by unless the ledger knows better.
pub(crate) fn locate(folder: Option<&str>, logged_remote: Option<&str>) -> Option<(String, Repository)> {
    let remote = logged_remote.and_then(plain_remote);
    let remote_name = logged_remote.filter(|_| remote.is_some()).and_then(last_name);
    let is_under_git = logged_remote.is_some();
    let Some(folder) = folder else {
        return Some((remote_name?, Repository { remote, is_under_git, is_gone: true, ..Repository::default() }));
    };
    if is_home(folder) {
        return None;
    }
    let outer = INNER_WORKTREES.iter().find_map(|inside| Some(folder.split_once(inside)?.0));
    let outer = outer.filter(|outer| !is_home(outer));
    let folder = outer.unwrap_or(folder);
    let path = nearby(folder).filter(|path| path.is_absolute() && !is_network_path(folder));
    if let Some(checkout) = path.and_then(enclosing_checkout) {
        let found = checkout.repository();
        // The folder may have held another repository when the log was written.
        if remote.is_none() || found.remote.is_none() || found.remote == remote {
            let name = last_name(&checkout.main().to_string_lossy())?;
            return Some((name, Repository { remote: remote.or(found.remote.clone()), ..found }));
        }
    }
    if let Some(name) = agents_worktree(folder).filter(|_| remote.is_none()) {
        return Some((name.to_owned(), Repository::default()));
    }
    let present = path.filter(|path| path.is_dir() && remote.is_none());
    let root = present.map_or_else(|| plain_path(folder), |path| plain_path(&resolved(path).to_string_lossy()));
    let repository = Repository {
        remote,
        other_paths: Vec::from_iter(Some(plain_path(folder)).filter(|written| *written != root)),
        root: Some(root),
        checkout: None,
        is_under_git: is_under_git || outer.is_some(),
        is_gone: present.is_none(),
    };
    let own_name = || parts(folder).last().map(|name| (*name).to_owned());
    Some((remote_name.or_else(own_name)?, repository))
}

/// The name of the repository, if this was one of the worktrees that an agent keeps in its own folder.
fn agents_worktree(folder: &str) -> Option<&str> {
    parts(folder).windows(4).find_map(|parts| match *parts {
        [".codex", "worktrees", _, name] | [".cursor", "worktrees", name, _] => Some(name),
        _ => None,
    })
}

/// The log may come from another system, so both separators count.
fn parts(folder: &str) -> Vec<&str> {
    folder.split(['/', '\\']).filter(|part| !part.is_empty() && !part.ends_with(':')).collect()
}

fn is_home(folder: &str) -> bool {
    matches!(parts(folder)[..], [] | ["root" | "~"] | ["home" | "Users" | "users", _] | ["mnt", _, "Users", _])
        || std::env::home_dir().is_some_and(|home| home == Path::new(folder))
}

fn enclosing_checkout(folder: &Path) -> Option<Checkout> {
    // A repository of dotfiles does not make one project of a whole home.
    let look =
        |from: &Path| from.ancestors().take_while(|folder| !is_home(&folder.to_string_lossy())).find_map(Checkout::at);
    look(folder).or_else(|| look(&resolved(folder)))
}

/// Even looking at one opens a connection.
pub(super) fn is_network_path(path: &str) -> bool {
    let is_drive = |rest: &str| rest.get(1..2) == Some(":");
    matches!(path.as_bytes(), [b'/' | b'\\', b'/' | b'\\', ..]) && !path.strip_prefix(r"\\?\").is_some_and(is_drive)
}

/// Of a path or a remote.
fn last_name(address: &str) -> Option<String> {
    let address = address.trim();
    let address = if address.contains("://") { address.rsplit('@').next()?.split(['?', '#']).next()? } else { address };
    let name = address.trim_end_matches('/').rsplit(['/', '\\', ':']).next()?.trim_end_matches(".git");
    (!name.is_empty()).then(|| name.to_owned())
}
