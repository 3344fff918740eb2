//! OpenCode's sessions: in a database, in a tree of small files, or as `opencode export` writes one.

pub(super) mod database;

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::import::agent::{Dialogue, answers, side_json};
use crate::import::json::Json;
use crate::import::output::Output;
use crate::import::{content, time, workspace};
use crate::types::{Branch, ChatHead, Role};
use crate::util::files::nearby;

/// What a session is called until the model has named it.
const DEFAULT_TITLES: &[&str] = &["New session - ", "Child session - "];

pub(super) fn recognises(record: &Json) -> bool {
    is_session(record) || is_session(&record["info"]) && record.has("messages")
}

fn is_session(record: &Json) -> bool {
    let is_its_own = record.has("projectID") || record["id"].text().starts_with("ses_");
    is_its_own && record.has("id") && record.has("time") && !record.has("sessionID")
}

pub(super) fn read(record: &Json, out: &mut Output) -> Result<()> {
    let info = if record.has("info") { &record["info"] } else { record };
    let mut session = Session::new(info);
    for message in record["messages"].items() {
        session.message(message["info"]["id"].label(), &message["info"], message["parts"].items(), out);
    }
    // The file is `storage/session/PROJECT/ID.json`.
    if let Some(storage) = out.path().ancestors().nth(3).filter(|_| !record.has("messages")) {
        let mut messages = files_in(&storage.join("message"), &info["id"], out);
        messages.sort_by_key(|message| time::parse(&message["time"]["created"]));
        for message in &messages {
            let parts = files_in(&storage.join("part"), &message["id"], out);
            session.message(message["id"].label(), message, &parts, out);
        }
        if messages.is_empty() && !storage.join("message").is_dir() {
            out.note("a session's messages lie in other files, so import the whole of `storage`, unpacked".to_owned());
        }
    }
    session.send(info["parentID"].label(), out)
}

/// The records in the folder that is named after `id`, in the order of their names.
fn files_in(above: &Path, id: &Json, out: &mut Output) -> Vec<Json<'static>> {
    let is_a_name = |id: &String| id.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    let Some(entries) = id.label().filter(is_a_name).and_then(|id| fs::read_dir(nearby(above)?.join(id)).ok()) else {
        return Vec::new();
    };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    paths.iter().filter_map(|path| out.sound(side_json(path))).collect()
}

struct Session {
    head: ChatHead,
    dialogue: Dialogue,
    /// The first message that was undone.
    reverted: Option<String>,
}

impl Session {
    /// `info` is a file's record, or a row.
    fn new(info: &Json) -> Self {
        let id = info["id"].label().unwrap_or_default();
        let head = ChatHead {
            title: info["title"].label().filter(|title| !DEFAULT_TITLES.iter().any(|dull| title.starts_with(dull))),
            forked_from: info["fork_session_id"].label(),
            as_of: time::parse(&info["time_updated"]).or_else(|| time::parse(&info["time"]["updated"])),
            ..workspace::head("opencode", id, info["directory"].label(), None)
        };
        let mut dialogue = Dialogue::default();
        [&info["time_created"], &info["time"]["created"]].into_iter().for_each(|time| dialogue.date(time));
        let revert = &info["revert"];
        let reverted = revert["messageID"].label().or_else(|| Json::from_text(revert.text())["messageID"].label());
        Self { head, dialogue, reverted }
    }

    fn message(&mut self, id: Option<String>, info: &Json, parts: &[Json], out: &mut Output) {
        self.message_by(info["role"].text(), id, info, parts, out);
    }

    fn message_by(&mut self, role: &str, id: Option<String>, info: &Json, parts: &[Json], out: &mut Output) {
        if id.is_some() && id == self.reverted {
            self.dialogue.branch = Some(Branch::Abandoned);
        }
        let role = match role {
            "user" => Role::User,
            // Compaction's recap is written as a reply.
            "assistant" if !info["summary"].is_true() => Role::Assistant,
            _ => return,
        };
        self.dialogue.date(&info["time"]["created"]);
        let is_shown = |part: &&Json| !part["synthetic"].is_true() && !part["ignored"].is_true();
        let texts = parts.iter().filter(|part| part["type"].text() == "text").filter(is_shown);
        let text = content::join(texts.chain([info]).map(|part| part["text"].text()));
        self.dialogue.say(id.clone(), role, &text);
        for (place, part) in parts.iter().enumerate().filter(|(_, part)| part["type"].text() == "tool") {
            self.tool(&format!("{}:{place}", id.as_deref().unwrap_or_default()), part, out);
        }
    }

    fn tool(&mut self, id: &str, part: &Json, out: &Output) {
        let (name, state) = (part["tool"].as_str().unwrap_or(part["name"].text()), &part["state"]);
        self.dialogue.call(id, name, &state["input"], out);
        self.dialogue.result(state, out);
        if state["status"].text() == "error" {
            let error = state["error"].as_str().unwrap_or(state["error"]["message"].text());
            self.dialogue.edits.cancel(id);
            self.dialogue.answered(id, answers::refusal_note(error));
        } else if name == "question" {
            let (questions, given) = (answers::questions(&state["input"]), state["metadata"]["answers"].items());
            let pairs = match given {
                [] => answers::quoted(&questions, &content::tool_output(state)),
                _ => questions.into_iter().zip(given.iter().map(answers::choices)).collect(),
            };
            self.dialogue.answered(id, pairs.into_iter().filter(|(_, answer)| answer != "Unanswered"));
        }
    }

    fn send(self, parent: Option<String>, out: &mut Output) -> Result<()> {
        self.dialogue.send_under(parent, self.head, out)
    }
}
