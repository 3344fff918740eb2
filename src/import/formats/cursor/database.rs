//! Cursor's `state.vscdb`: two tables of keys and values. They also hold its login, so only the keys of chats are read.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use jiff::Timestamp;

use super::{SOURCE, folder, reply, typed, unless_canned};
use crate::error::Result;
use crate::import::agent::editor::{path_of, workspace_folder};
use crate::import::agent::{Dialogue, answers};
use crate::import::database::{ACTIVE_CHATS, Database, stamp};
use crate::import::formats::copilot;
use crate::import::json::Json;
use crate::import::output::Output;
use crate::import::{time, workspace};
use crate::types::{Branch, ChatHead, Role};

/// In a workspace's own database: its composers, which held their messages in early versions.
const COMPOSERS: &str = "composer.composerData";
/// In the same: the tabs of the chat panel that came before those.
const TABS: &str = "workbench.panel.aichat.view.aichat.chatdata";
/// In the same: the sessions that VS Code kept there before it gave each a file.
const SESSIONS: &str = "interactive.sessions";
const BUBBLES: &str = "FROM cursorDiskKV WHERE key > 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || ';'";

pub(in crate::import::formats) fn recognises(database: &Database) -> Result<bool> {
    Ok(database.has("cursorDiskKV", "key")? || database.has("ItemTable", "key")?)
}

pub(in crate::import::formats) fn read(database: &Database, out: &mut Output) -> Result<()> {
    let file = out.path();
    if database.has("cursorDiskKV", "key")? {
        read_composers(database, &file, out)?;
    }
    let folder = file.parent().and_then(workspace_folder);
    let [composers, tabs, sessions] = [COMPOSERS, TABS, SESSIONS].map(|key| item(database, key));
    for chat in composers?["allComposers"].items().iter().chain(tabs?["tabs"].items()) {
        let id = chat["composerId"].label().or_else(|| chat["tabId"].label()).unwrap_or_default();
        let mut composer = Composer::new(chat);
        chat["conversation"].items().iter().chain(chat["bubbles"].items()).for_each(|one| composer.bubble(one, out));
        composer.send(id, || folder.clone(), out)?;
    }
    sessions?.items().iter().try_for_each(|session| copilot::editor::send(session, &[], folder.clone(), out))
}

fn item(database: &Database, key: &str) -> Result<Json<'static>> {
    if !database.has("ItemTable", "key")? {
        return Ok(Json::Null);
    }
    let rows = database.rows("SELECT value FROM ItemTable WHERE key = ?1", [key])?;
    Ok(rows.first().map_or(Json::Null, |row| Json::from_text(row["value"].text())))
}

fn read_composers(database: &Database, file: &Path, out: &mut Output) -> Result<()> {
    let folders = LazyCell::new(|| folders_of_composers(file));
    // A value is changed by replacing its row, so the last rows are the latest.
    let listed = database.rows(
        "SELECT substr(key, 14) AS id, rowid AS place, octet_length(value) FROM cursorDiskKV
         WHERE key > 'composerData:' AND key < 'composerData;' ORDER BY rowid",
        [],
    )?;
    for (age, row) in listed.iter().enumerate() {
        let id = row["id"].text();
        let sizes = if age + ACTIVE_CHATS >= listed.len() { "total(octet_length(value))" } else { "0" };
        let state = database.rows(&format!("SELECT count(*), max(rowid), {sizes} {BUBBLES}"), [id])?;
        if out.has_read(id, stamp(&(row, state))) {
            continue;
        }
        let data = value(database, &format!("composerData:{id}"), out)?;
        let mut composer = Composer::new(&data);
        data["conversation"].items().iter().for_each(|bubble| composer.bubble(bubble, out));
        if data["conversation"].items().is_empty() {
            composer.read_bubbles(database, id, out)?;
        }
        composer.send(id.to_owned(), || folders.get(id).cloned(), out)?;
    }
    Ok(())
}

/// Cursor leaves a null where it has deleted something, which is no fault.
fn value(database: &Database, key: &str, out: &mut Output) -> Result<Json<'static>> {
    let rows = database.rows("SELECT value FROM cursorDiskKV WHERE key = ?1", [key])?;
    let text = rows.first().map(|row| row["value"].text()).filter(|text| !matches!(*text, "" | "null"));
    Ok(text.and_then(|text| out.sound(Json::from_text(text))).unwrap_or(Json::Null))
}

/// Until 2026 only a workspace's own database said which composers were its.
fn folders_of_composers(global: &Path) -> HashMap<String, String> {
    let listed = |storage: &Path| {
        let folder = workspace_folder(storage)?;
        let list = item(&Database::open(&storage.join("state.vscdb")).ok()?, COMPOSERS).ok()?;
        let ids = list["allComposers"].items().iter().map(|composer| &composer["composerId"]);
        let ids = ids.chain(list["selectedComposerIds"].items()).filter_map(Json::label);
        Some(ids.map(|id| (id, folder.clone())).collect::<Vec<_>>())
    };
    let workspaces = global.ancestors().nth(2).and_then(|user| fs::read_dir(user.join("workspaceStorage")).ok());
    workspaces.into_iter().flatten().flatten().filter_map(|entry| listed(&entry.path())).flatten().collect()
}

/// A chat, which Cursor calls a composer. Its messages are bubbles.
struct Composer<'a> {
    data: &'a Json<'a>,
    dialogue: Dialogue,
    folder: Option<String>,
}

impl<'a> Composer<'a> {
    fn new(data: &'a Json<'a>) -> Self {
        let mut dialogue = Dialogue::default();
        [&data["lastSendTime"], &data["createdAt"]].into_iter().for_each(|time| dialogue.date(time));
        Self { data, dialogue, folder: path_of(&data["workspaceIdentifier"]["uri"]) }
    }

    fn read_bubbles(&mut self, database: &Database, id: &str, out: &mut Output) -> Result<()> {
        let headers = self.data["fullConversationHeadersOnly"].items();
        let shown: Vec<String> =
            headers.iter().map(|header| format!("bubbleId:{id}:{}", header["bubbleId"].text())).collect();
        for key in &shown {
            self.bubble(&value(database, key, out)?, out);
        }
        // Going back to a checkpoint takes bubbles off the list, and leaves their rows.
        let (shown, mut others) = (shown.iter().map(String::as_str).collect::<HashSet<_>>(), Vec::new());
        for row in database.rows(&format!("SELECT key {BUBBLES} ORDER BY rowid"), [id])? {
            if !shown.contains(row["key"].text()) {
                others.push(value(database, row["key"].text(), out)?);
            }
        }
        if others.iter().all(|bubble| bubble.is_null() || time_of(bubble).is_some()) {
            others.sort_by_key(time_of);
        }
        self.dialogue.branch = (!shown.is_empty()).then_some(Branch::Abandoned);
        others.iter().for_each(|bubble| self.bubble(bubble, out));
        Ok(())
    }

    fn bubble(&mut self, bubble: &Json, out: &Output) {
        // Half a reply would be named by its text, and so be stored beside the whole.
        let is_being_written =
            self.data["generatingBubbleIds"].items().iter().any(|id| id.text() == bubble["bubbleId"].text());
        if is_being_written || bubble["isThought"].is_true() || bubble["isSimulatedMsg"].is_true() {
            return;
        }
        self.dialogue.time = time_of(bubble).or(self.dialogue.time);
        self.folder = self.folder.take().or_else(|| folder_of(bubble));
        let text = bubble["text"].label().or_else(|| bubble["rawText"].label()).unwrap_or_default();
        match bubble["type"].label().as_deref() {
            // The database has a prompt as it was typed, unless a program sent it.
            Some("1" | "user") if text.starts_with('<') => self.dialogue.say(None, Role::User, typed(&text)),
            Some("1" | "user") => self.dialogue.say(None, Role::User, unless_canned(&text)),
            _ => reply(&mut self.dialogue, &text),
        }
        let tool = &bubble["toolFormerData"];
        if let Some(name) = tool["name"].as_str() {
            let [raw, parsed] = ["rawArgs", "params"].map(|key| Json::from_text(tool[key].text()));
            let arguments = if raw.fields().is_empty() { parsed } else { raw };
            self.dialogue.call("", name, &arguments, out);
            self.dialogue.result(&tool["result"], out);
            if matches!(tool["status"].text(), "error" | "cancelled") || tool["userDecision"].text() == "rejected" {
                self.dialogue.edits.cancel("");
            } else if name == "ask_question" {
                let pairs = answered(&arguments, &Json::from_text(tool["result"].text()));
                self.dialogue.answered(bubble["bubbleId"].text(), pairs);
            }
        }
    }

    fn send(self, id: String, listed_folder: impl FnOnce() -> Option<String>, out: &mut Output) -> Result<()> {
        if self.dialogue.turns.is_empty() {
            return Ok(());
        }
        let (data, repository) = (self.data, self.data["trackedGitRepos"].items().first());
        let folder = self.folder.or_else(listed_folder).or_else(|| repository?["repoPath"].label());
        let branches = repository.map_or(&[][..], |repository| repository["branches"].items());
        let branch = branches.iter().max_by_key(|branch| time::parse(&branch["lastInteractionAt"]));
        let head = ChatHead {
            title: data["name"].label().or_else(|| data["chatTitle"].label()),
            git_branch: branch
                .and_then(|branch| branch["branchName"].label())
                .or_else(|| data["createdOnBranch"].label()),
            as_of: time::parse(&data["lastUpdatedAt"]).max(self.dialogue.latest()),
            ..workspace::head(SOURCE, id, folder, None)
        };
        self.dialogue.send_under(data["subagentInfo"]["parentComposerId"].label(), head, out)
    }
}

fn time_of(bubble: &Json) -> Option<Timestamp> {
    [&bubble["createdAt"], &bubble["timestamp"], &bubble["timingInfo"]["clientRpcSendTime"]]
        .into_iter()
        .find_map(time::parse)
}

fn folder_of(bubble: &Json) -> Option<String> {
    bubble["workspaceUris"].items().first().and_then(path_of).or_else(|| {
        let named = bubble["workspaceProjectDir"].label()?;
        let is_cursors_own = named.replace('\\', "/").contains(".cursor/projects/");
        if is_cursors_own { folder::find(Path::new(&named), &[]) } else { Some(named) }
    })
}

/// The result names the chosen options by their ids.
fn answered(arguments: &Json, result: &Json) -> Vec<answers::Pair> {
    let pair = |answer: &Json| {
        let questions = arguments["questions"].items();
        let question = questions.iter().find(|question| question["id"].text() == answer["questionId"].text())?;
        let is_chosen =
            |option: &&Json| answer["selectedOptionIds"].items().iter().any(|id| id.text() == option["id"].text());
        let chosen = question["options"].items().iter().filter(is_chosen).map(|option| &option["label"]);
        let said: Vec<String> = chosen.chain([&answer["freeformText"]]).filter_map(Json::label).collect();
        Some((question["prompt"].text().to_owned(), said.join(", ")))
    };
    result["answers"].items().iter().filter_map(pair).collect()
}
