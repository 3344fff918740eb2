//! Claude Code's memory folder: an index, `MEMORY.md`, and one file for each memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::list::items;
use super::noted;
use crate::import::json::Json;
use crate::import::outcome::base_name;
use crate::import::output::{Output, path_of};
use crate::import::{time, workspace};
use crate::types::{ImportedNote, MemoryKind, Repository, Subject, derived_id};
use crate::util::files::nearby;

const ORIGIN: &str = "claude-code";
const INDEX: &str = "MEMORY.md";
/// A session names its working folder within its first records.
const SESSION_HEAD_BYTES: u64 = 1 << 20;

/// The lines between a file's opening `---` and the next. They are often not valid YAML.
pub(super) struct FrontMatter<'a>(&'a str);

impl<'a> FrontMatter<'a> {
    /// Also returns the body.
    pub fn of(text: &'a str) -> (Self, &'a str) {
        let split = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
        let has_fields = |fields: &str| fields.trim_start().lines().next().is_some_and(|line| line.contains(':'));
        match split.filter(|(fields, _)| has_fields(fields)) {
            Some((fields, body)) => (Self(fields), body.trim_start_matches('-')),
            None => (Self(""), text),
        }
    }

    /// At any depth, since newer files nest some fields under `metadata`.
    fn get(&self, key: &str) -> Option<&'a str> {
        let value = self.0.lines().find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(':'))?.trim();
        let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
        Some(unquoted.unwrap_or(value)).filter(|value| !value.is_empty())
    }
}

fn memory_folder(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| folder.ends_with("memory"))
}

pub(super) fn recognises(opening: &str, out: &Output) -> bool {
    let (base, (front, _)) = (base_name(out.file), FrontMatter::of(opening));
    // Other people's notes have a name and a type too.
    let is_typed = matches!(front.get("type"), Some("user" | "feedback" | "project" | "reference"));
    if front.get("name").is_some() && is_typed && !out.options.documents && (out.is_named || base.ends_with(".md")) {
        return true;
    }
    if !base.ends_with(".md") || base == "readme.md" {
        return false;
    }
    let path = out.path();
    let is_vouched_for = |folder: &Path| {
        let may_guess = (out.is_named || !folder.is_dir()) && (is_typed || !out.options.documents);
        folder.join(INDEX).is_file() || path.parent() == Some(folder) && may_guess
    };
    path.ends_with(INDEX) || memory_folder(&path).is_some_and(is_vouched_for)
}

pub(super) fn read(text: &str, file: &str) -> Vec<ImportedNote> {
    let (path, text) = (path_of(file), text.replace("\r\n", "\n"));
    let folder = memory_folder(&path).or(path.parent()).unwrap_or(&path);
    let (above, inside) = (folder.parent().unwrap_or(folder), path.strip_prefix(folder).unwrap_or(&path));
    let (owner, inside) = (above.file_name().unwrap_or_default().to_string_lossy(), inside.to_string_lossy());
    // Files are rewritten in place, so an id rests on where a memory stands, never on its words.
    let id = |part: &str| Some(format!("c{}", &derived_id(&[&owner, &inside.replace('\\', "/"), part])[..8]));
    let (project, repository) = memory_folder(&path).and_then(|_| project_of_sessions(above)).unzip();
    let note = |text: &str, topic: Option<&str>| ImportedNote {
        topic: topic.map(str::to_owned),
        project: project.clone(),
        repository: repository.clone(),
        ..noted(ORIGIN, text)
    };
    let (front, body) = FrontMatter::of(&text);
    if path.ends_with(INDEX) {
        let entries = items(body).into_iter().map(|item| match link(&item.text) {
            Some((title, target, "")) => ImportedNote { note_id: id(target), ..note(title, Some(title)) },
            Some((title, target, gist)) => {
                ImportedNote { note_id: id(target), ..note(&format!("{title}: {gist}"), Some(title)) }
            }
            None => note(&item.text, item.heading),
        });
        return entries.collect();
    }
    let (kind, subject) = match front.get("type") {
        Some("user") => (Some(MemoryKind::Profile), Some(Subject::User)),
        Some("feedback") => (Some(MemoryKind::Preference), Some(Subject::Agent)),
        Some("project" | "reference") => (Some(MemoryKind::Fact), Some(Subject::Project)),
        _ => (None, None),
    };
    let words = if body.trim().is_empty() { front.get("description").unwrap_or_default() } else { body };
    vec![ImportedNote {
        note_id: id(""),
        kind,
        subject,
        said: front.get("modified").and_then(time::from_text),
        ..note(words, front.get("name").or(path.file_stem().and_then(|stem| stem.to_str())))
    }]
}

/// The three parts of `[Title](file.md) — gist`.
fn link(entry: &str) -> Option<(&str, &str, &str)> {
    let (title, rest) = entry.strip_prefix('[')?.split_once("](")?;
    let (target, gist) = rest.split_once(')').filter(|(target, _)| target.ends_with(".md"))?;
    Some((title, target, gist.trim_start_matches([' ', ':', '-', '–', '—'])))
}

/// The project of the sessions in `folder`, whose own name spells the working folder with losses.
fn project_of_sessions(folder: &Path) -> Option<(String, Repository)> {
    let paths = nearby(folder)?.read_dir().ok()?.flatten().map(|entry| entry.path());
    let mut logs: Vec<PathBuf> =
        paths.filter(|path| path.extension().is_some_and(|end| end == "jsonl") && path.is_file()).collect();
    logs.sort();
    let working_folder = logs.iter().find_map(|log| {
        let lines = BufReader::new(File::open(log).ok()?.take(SESSION_HEAD_BYTES)).split(b'\n');
        lines.map_while(Result::ok).find_map(|mut line| Json::parse(&mut line).ok()?["cwd"].label())
    });
    workspace::locate(working_folder.as_deref(), None)
}
