//! How reading a file ended, and what that means for the folder or archive around it.

use std::collections::HashSet;
use std::io;

use super::Tally;
use crate::advice;
use crate::error::{Error, Result};

const NAMES_SHOWN: usize = 10;
pub(super) const GIVE_AN_EXPORT: &str = "Give an assistant's export (its zip, folder or JSON), a coding agent's log, a transcript, a document, mail, a calendar, or ibid's own JSON Lines";
const GIVE_ALL_PARTS: &str = "If it is one part of an export, import it together with the others";
pub(super) const FETCH_AGAIN: &str = "Download or copy it again, and import it again";

/// Faults of the input travel here, which leaves `Err` to the sink.
pub(super) enum Outcome {
    /// Its format was recognised.
    Read,
    /// It is not a chat history, for this reason.
    Foreign(&'static str),
    /// It is a document, and documents were not asked for.
    Document,
    /// It is left out, and not worth a word.
    PassedOver,
    /// It only lists other files: these, if they should lie beside it.
    Manifest(Vec<String>),
    /// It belongs to an export, beside the part that holds the chats.
    Spare,
    /// Nothing could be read, so it may or may not hold chats.
    Unreadable(Error),
    /// It holds chats, and some are lost.
    Partial(Error),
}

impl Outcome {
    pub fn unreadable(name: &str, error: &io::Error) -> Self {
        let advice = match error.kind() {
            io::ErrorKind::NotFound => "Check the path",
            io::ErrorKind::PermissionDenied => "Check who may read it",
            io::ErrorKind::FileTooLarge => "If you trust it, unpack it and import what it holds",
            io::ErrorKind::StorageFull => "Free some space in the temporary folder, or unpack it first",
            _ => FETCH_AGAIN,
        };
        Self::Unreadable(Error::input(name, format!("cannot be read: {error}"), advice))
    }

    pub fn undecoded(name: &str) -> Self {
        let problem = "its encoding is not UTF-8, UTF-16 or one that was named, so it would be stored garbled";
        Self::Unreadable(Error::input(name, problem, advice::NAME_ENCODING))
    }

    pub fn into_result(self, name: &str) -> Result<()> {
        match self {
            Self::Read | Self::PassedOver => Ok(()),
            Self::Document => Err(Error::input(name, "it is a document", advice::READ_DOCUMENTS)),
            Self::Foreign(problem) => Err(Error::input(name, problem, GIVE_AN_EXPORT)),
            Self::Manifest(_) => Err(only_a_manifest(name)),
            Self::Spare => {
                Err(Error::input(name, "it holds no chat history, only files that come with one", GIVE_ALL_PARTS))
            }
            Self::Unreadable(error) | Self::Partial(error) => Err(error),
        }
    }
}

fn only_a_manifest(name: &str) -> Error {
    let problem = "this is an export's manifest, which lists its parts and holds no chats";
    Error::input(name, problem, "Download the parts that it lists, and import those")
}

/// The last part of a path, in lower case.
pub(super) fn base_name(name: &str) -> String {
    name.rsplit(['/', '\\']).next().unwrap_or(name).to_lowercase()
}

/// Files that exports hold beside their chats.
fn is_export_companion(name: &str) -> bool {
    const NAMES: &[&str] = &[
        ".project_root",
        ".workspace-trusted",
        "applet_access_history.json",
        "archive_browser.html",
        "chat.html",
        "chat_session_index.json",
        "conversation_asset_file_names.json",
        "external_agent_session_imports.json",
        "history.jsonl",
        "history_item.json",
        "library_files.json",
        "logs.json",
        "memories.json",
        "message_feedback.json",
        "model_comparisons.json",
        "projects.json",
        "session_index.jsonl",
        "sessions-index.json",
        "shared_conversations.json",
        "task_metadata.json",
        "taskhistory.json",
        "ui_messages.json",
        "user_settings.json",
        "workspace.json",
        "workspace.yaml",
    ];
    let base = base_name(name);
    let folder = |up: usize| name.rsplit(['/', '\\']).nth(up).unwrap_or_default().to_lowercase();
    // These are read with the session that they belong to.
    let is_of_a_session = matches!(&*folder(2), "message" | "part") || base.strip_suffix(".json") == Some(&folder(1));
    NAMES.contains(&base.as_str())
        || super::mail::is_companion(&base)
        || [".meta.json", "-wal", "-shm"].iter().any(|ending| base.ends_with(ending))
        || base.ends_with(".json") && (matches!(&*folder(1), "projects" | "memories") || is_of_a_session)
}

/// The outcomes of the files in one folder or archive.
#[derive(Default)]
pub(super) struct Survey {
    any_read: bool,
    any_spare: bool,
    seen: HashSet<String>,
    manifests: Vec<(String, Vec<String>)>,
    foreign: Vec<String>,
    documents: Vec<String>,
    unreadable: Vec<Error>,
    partial: Vec<Error>,
}

impl Survey {
    pub fn add(&mut self, name: &str, outcome: Outcome) {
        self.seen.insert(name.to_lowercase());
        match outcome {
            Outcome::Read => self.any_read = true,
            Outcome::PassedOver => {}
            Outcome::Document => self.documents.push(name.to_owned()),
            Outcome::Spare => self.any_spare = true,
            Outcome::Foreign(_) if is_export_companion(name) => self.any_spare = true,
            Outcome::Foreign(_) => self.foreign.push(name.to_owned()),
            Outcome::Manifest(parts) => self.manifests.push((name.to_owned(), parts)),
            Outcome::Unreadable(error) => self.unreadable.push(error),
            Outcome::Partial(error) => self.partial.push(error),
        }
    }

    pub fn conclude(self, name: &str, tally: &mut Tally) -> Outcome {
        let (mut partial, mut unreadable) = (self.partial.into_iter(), self.unreadable.into_iter());
        let inside =
            |files: &[String]| list(files.iter().map(|file| file.strip_prefix(name).unwrap_or(file)).collect());
        let (foreign, documents) = (inside(&self.foreign), inside(&self.documents));
        let outcome = if let Some(error) = partial.next() {
            Outcome::Partial(error)
        } else if self.any_read {
            Outcome::Read
        } else if let Some(error) = unreadable.next() {
            Outcome::Unreadable(error)
        } else if let Some((manifest, _)) = self.manifests.first() {
            return Outcome::Unreadable(only_a_manifest(manifest));
        } else if !self.documents.is_empty() {
            let others = if foreign.is_empty() { foreign } else { format!(", and in no known format {foreign}") };
            let problem = format!("it holds no chat history, only {documents}{others}");
            return Outcome::Unreadable(Error::input(name, problem, advice::READ_DOCUMENTS));
        } else if self.foreign.is_empty() {
            return if self.any_spare { Outcome::Spare } else { Outcome::Foreign("it holds no chat history") };
        } else {
            let problem = format!("it holds no chat history in a known format, only {foreign}");
            return Outcome::Unreadable(Error::input(name, problem, GIVE_AN_EXPORT));
        };
        partial.chain(unreadable).for_each(|error| tally.warn(error.to_string()));
        for (manifest, parts) in &self.manifests {
            let folder = manifest.trim_end_matches(|letter| letter != '/' && letter != '\\');
            let absent = |part: &&str| !self.seen.contains(&format!("{folder}{part}").to_lowercase());
            let missing: Vec<_> = parts.iter().map(String::as_str).filter(absent).collect();
            if !missing.is_empty() {
                tally.warn(format!("{manifest}: lists files of chats that are missing: {}", list(missing)));
            }
        }
        if !self.foreign.is_empty() {
            tally.warn(format!("{name}: not in a known format, and left out: {foreign}"));
        }
        if !self.documents.is_empty() {
            tally.warn(format!("{name}: documents were left out: {documents}. {}", advice::READ_DOCUMENTS));
        }
        outcome
    }
}

fn list(names: Vec<&str>) -> String {
    let shown: Vec<_> = names.iter().take(NAMES_SHOWN).map(|name| name.trim_start_matches(['/', '\\'])).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
