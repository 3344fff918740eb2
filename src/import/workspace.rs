//! The folder that a coding agent worked in, and the small files that agents keep beside their logs.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use jiff::Timestamp;

use crate::types::ChatHead;

const MAX_SIDE_FILE_BYTES: u64 = 64 << 20;

/// The head of an agent's session. `remote` is the git remote that the log recorded.
pub(super) fn head(source: &str, chat_id: String, folder: Option<String>, remote: Option<&str>) -> ChatHead {
    let project = match &folder {
        Some(folder) => project(folder, remote),
        None => remote.and_then(repository_name),
    };
    let remote = remote.map(str::to_owned);
    ChatHead { source: source.to_owned(), chat_id, project, folder, remote, ..ChatHead::default() }
}

pub(crate) fn project_of(folder: &str) -> Option<String> {
    project(folder, None)
}

/// The head for a subagent's own log. It is dated before any other, so it serves only until the parent's is read.
pub(super) fn yielding(head: ChatHead) -> ChatHead {
    ChatHead { title: None, forked_from: None, as_of: Some(Timestamp::UNIX_EPOCH), ..head }
}

/// The text of a plain file, if it can be read, less any line that is not UTF-8.
pub(super) fn side_file(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(path.is_file().then_some(path)?).ok()?.take(MAX_SIDE_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes.split_inclusive(|&byte| byte == b'\n').filter_map(|line| std::str::from_utf8(line).ok()).collect())
}

fn project(folder: &str, remote: Option<&str>) -> Option<String> {
    if is_home(folder) {
        return None;
    }
    // Claude Code deletes the worktrees that it makes here.
    let folder = ["/.claude/worktrees/", "\\.claude\\worktrees\\"]
        .iter()
        .find_map(|inside| Some(folder.split_once(inside)?.0))
        .unwrap_or(folder);
    let own_name = || parts(folder).last().map(|name| (*name).to_owned());
    enclosing_repository(folder).or_else(|| remote.and_then(repository_name)).or_else(own_name)
}

/// The log may come from another system, so both separators count.
fn parts(folder: &str) -> Vec<&str> {
    folder.split(['/', '\\']).filter(|part| !part.is_empty() && !part.ends_with(':')).collect()
}

fn is_home(folder: &str) -> bool {
    matches!(parts(folder)[..], [] | ["root" | "~"] | ["home" | "Users", _] | ["mnt", _, "Users", _])
        || std::env::home_dir().is_some_and(|home| home == Path::new(folder))
}

fn enclosing_repository(folder: &str) -> Option<String> {
    let path = Path::new(folder);
    if !path.is_absolute() || is_network_path(folder) || !path.is_dir() {
        return None;
    }
    // A repository of dotfiles does not make one project of a whole home.
    let mut below_home = path.ancestors().take_while(|folder| !is_home(&folder.to_string_lossy()));
    let root = below_home.find(|folder| folder.join(".git").exists())?;
    main_worktree(root).or_else(|| repository_name(&root.to_string_lossy()))
}

/// Even looking at one opens a connection.
fn is_network_path(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', b'/' | b'\\', ..])
}

/// A linked worktree's `.git` is a file that points into the `worktrees` folder of the main one.
fn main_worktree(root: &Path) -> Option<String> {
    let pointer = side_file(&root.join(".git"))?;
    let target = root.join(pointer.trim().strip_prefix("gitdir:")?.trim());
    let common = target.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
    let main = if common.file_name()?.to_string_lossy().starts_with('.') { common.parent()? } else { common };
    let resolved = if main.ends_with("..") { main.canonicalize().ok()? } else { main.to_owned() };
    repository_name(&resolved.to_string_lossy())
}

fn repository_name(address: &str) -> Option<String> {
    let name = address.trim().trim_end_matches('/').rsplit(['/', '\\', ':']).next()?.trim_end_matches(".git");
    (!name.is_empty()).then(|| name.to_owned())
}
