//! Finds a transcript's working folder. Its project's folder is named after that path, with a dash for every run of
//! other characters than letters and digits.

use std::fs;
use std::path::Path;

use crate::import::agent::{name_of, side_json};
use crate::util::files::nearby;

/// Where people keep their repositories.
const SHELVES: &[&str] = &[
    "code",
    "desktop",
    "dev",
    "developer",
    "documents",
    "git",
    "github",
    "projects",
    "repos",
    "source",
    "src",
    "work",
    "workspace",
];
/// How many folders a search of the disk may list.
const MAX_LISTINGS: usize = 64;

/// `project` is the folder under `~/.cursor/projects`, and `paths` are some that the agent used.
pub(super) fn find(project: &Path, paths: &[String]) -> Option<String> {
    let name = slug(&name_of(project)?);
    let named_by_a_tool = || {
        paths.iter().filter(|path| path.starts_with('/') || path.contains(':')).find_map(|path| {
            let ends = path.match_indices(['/', '\\']).map(|(at, _)| at).chain([path.len()]);
            ends.map(|end| &path[..end]).take(name.len()).find(|folder| slug(folder) == name).map(str::to_owned)
        })
    };
    side_json(&project.join(".workspace-trusted"))["workspacePath"]
        .label()
        .or_else(named_by_a_tool)
        .or_else(|| on_disk(&name))
}

/// The likely name of a folder that is gone.
pub(super) fn guess_name(project: &Path) -> Option<String> {
    let name = name_of(project)?;
    let words: Vec<&str> = name.split('-').filter(|word| !word.is_empty()).collect();
    // A window with no folder gets a number or a name of another kind.
    let home = words.iter().take(3).position(|word| ["home", "Users"].contains(word))?;
    let below = words.get(home + 2..)?;
    let shelves = below.iter().take_while(|word| SHELVES.contains(&&*word.to_lowercase())).count();
    Some(below[shelves..].join("-")).filter(|name| !name.is_empty())
}

fn slug(path: &str) -> String {
    let words = path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

fn on_disk(name: &str) -> Option<String> {
    let (root, rest) = match name.split_once('-') {
        Some((drive, rest)) if cfg!(windows) && drive.len() == 1 => (format!("{drive}:\\"), rest),
        _ => ("/".to_owned(), name),
    };
    let mut open = vec![(nearby(&root)?.to_owned(), rest)];
    for _ in 0..MAX_LISTINGS {
        let (folder, rest) = open.pop()?;
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let own = slug(&entry.file_name().to_string_lossy());
            match rest.strip_prefix(&own).filter(|_| !own.is_empty() && entry.path().is_dir()) {
                Some("") => return Some(entry.path().display().to_string()),
                Some(below) => open.extend(below.strip_prefix('-').map(|below| (entry.path(), below))),
                None => {}
            }
        }
    }
    None
}
