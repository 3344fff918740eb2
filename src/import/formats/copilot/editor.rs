//! Copilot's sessions in VS Code: one object, or a log of changes to it.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;

use super::replay::{Replay, is_change};
use crate::error::Result;
use crate::import::agent::editor::{path_of, workspace_folder};
use crate::import::agent::{Dialogue, answers, is_uuid, opens_with};
use crate::import::formats::Log;
use crate::import::json::Json;
use crate::import::output::Output;
use crate::import::{content, time, workspace};
use crate::types::{Branch, ChatHead, Role};

/// Prompts that a button or a terminal sends.
const CANNED: &[&str] = &["@agent Continue: \"", "@agent Pause: \"", "@agent Try Again", "@agent Enable: \""];

pub(in crate::import::formats) fn recognises(record: &Json) -> bool {
    is_session(record) || is_start(record) || is_change(record)
}

fn is_session(record: &Json) -> bool {
    let marks = ["sessionId", "responderUsername", "creationDate"];
    matches!(record["requests"], Json::Array(_)) && marks.iter().any(|key| record.has(key))
}

fn is_start(record: &Json) -> bool {
    record["kind"].label().as_deref() == Some("0") && (record["v"].has("requests") || record["v"].has("sessionId"))
}

pub(in crate::import::formats) fn open() -> Box<dyn Log> {
    Box::<Replay>::default()
}

impl Log for Replay {
    fn record(&mut self, record: &Json, out: &mut Output) -> Result<()> {
        if is_session(record) {
            // A session that moved to a log leaves its last state behind.
            if out.is_named || !out.path().with_extension("jsonl").is_file() || out.file.ends_with(".jsonl") {
                return send(record, &[], folder_beside(out), out);
            }
            out.may_be_empty();
        } else if is_start(record) {
            self.start(&record["v"]);
        } else if !is_change(record) || self.apply(record).is_none() {
            out.skip("change that does not fit its session");
        }
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Output) -> Result<()> {
        let view = |value| Json::deserialize(value).unwrap_or(Json::Null);
        let withdrawn: Vec<Json> = self.withdrawn.iter().map(view).collect();
        send(&view(&self.session), &withdrawn, folder_beside(out), out)
    }

    fn may_be_growing(&self) -> bool {
        true
    }
}

/// A session lies in `chatSessions`, in its workspace's storage.
fn folder_beside(out: &Output) -> Option<String> {
    out.path().ancestors().nth(2).and_then(workspace_folder)
}

pub(in crate::import::formats) fn send(
    session: &Json,
    withdrawn: &[Json],
    folder: Option<String>,
    out: &mut Output,
) -> Result<()> {
    let mut requests: Vec<_> = session["requests"].items().iter().map(|request| (request, None)).collect();
    // A request is also cut and put back when it changes.
    let mut seen: HashSet<&str> = requests.iter().map(|(request, _)| request["requestId"].text()).collect();
    for request in withdrawn.iter().rev().filter(|request| seen.insert(request["requestId"].text())) {
        let said = time::parse(&request["timestamp"]);
        let place = requests.partition_point(|(other, _)| time::parse(&other["timestamp"]) < said);
        requests.insert(place, (request, Some(Branch::Abandoned)));
    }
    let mut dialogue = Dialogue::default();
    dialogue.date(&session["creationDate"]);
    for (request, branch) in requests {
        dialogue.branch = branch;
        exchange(request, &mut dialogue, out);
    }
    let file = out.path();
    let in_storage = file.parent().is_some_and(|folder| folder.to_string_lossy().ends_with("hatSessions"));
    let named = Path::file_stem(&file).map(|stem| stem.to_string_lossy().into_owned());
    let id = session["sessionId"].label().or(named.filter(|name| in_storage || is_uuid(name))).unwrap_or_default();
    let (folder, repository) = (folder.or_else(|| path_of(&session["workingDirectory"])), &session["repoData"]);
    let head = ChatHead {
        title: session["customTitle"].label().or_else(|| session["computedTitle"].label()),
        git_branch: repository["localBranch"].label(),
        as_of: dialogue.latest(),
        ..workspace::head("copilot", id, folder, repository["remoteUrl"].as_str())
    };
    dialogue.send(head, out)
}

fn exchange(request: &Json, dialogue: &mut Dialogue, out: &Output) {
    let (id, prompt) = (request["requestId"].label(), &request["message"]);
    let prompt = prompt.as_str().unwrap_or(prompt["text"].text());
    let is_notice = prompt.starts_with("[Terminal ") && prompt.contains(" notification: ");
    dialogue.date(&request["timestamp"]);
    if !(request.has("confirmation")
        || request["isSystemInitiated"].is_true()
        || is_notice
        || opens_with(prompt, CANNED))
    {
        dialogue.say(id.clone(), Role::User, prompt);
    }
    // A reply is cut where a tool runs, as other agents' are, so that one which grows only adds messages.
    let is_break = |item: &Json| matches!(item["kind"].text(), "toolInvocationSerialized" | "questionCarousel");
    for (place, items) in content::parts(&request["response"]).split_inclusive(is_break).enumerate() {
        let id = id.as_ref().map(|id| format!("{id}:reply:{place}"));
        dialogue.edits.note(dialogue.turns.len(), items.iter().flat_map(edited).collect());
        dialogue.say(id.clone(), Role::Assistant, &without_empty_fences(&items.iter().map(shown).collect::<String>()));
        match items.last().filter(|item| is_break(item)) {
            Some(form) if form.has("questions") => dialogue.answered(&id.unwrap_or_default(), answered(form)),
            Some(tool) => {
                dialogue.call("", tool["toolId"].text(), &tool["toolSpecificData"]["commandLine"]["original"], out);
                dialogue.result(&tool["toolSpecificData"]["terminalCommandOutput"], out);
            }
            None => {}
        }
    }
}

fn shown(item: &Json) -> String {
    match item["kind"].text() {
        "" => item.as_str().unwrap_or(item["value"].text()).to_owned(),
        "markdownContent" | "markdownVuln" => item["content"]["value"].text().to_owned(),
        "inlineReference" => {
            let target = &item["inlineReference"];
            let file =
                || Some(path_of(target).or_else(|| path_of(&target["uri"]))?.rsplit(['/', '\\']).next()?.to_owned());
            let name = item["name"].label().or_else(|| target["name"].label()).or_else(file);
            name.map(|name| format!("`{name}`")).unwrap_or_default()
        }
        _ => String::new(),
    }
}

/// An edit is shown as a block of code, whose text lies in other items.
fn without_empty_fences(text: &str) -> String {
    let (mut kept, mut opened) = (Vec::<&str>::new(), None);
    for line in text.lines() {
        match opened.filter(|_| line.starts_with("```")) {
            Some(at) if kept[at + 1..].iter().all(|line| line.trim().is_empty()) => kept.truncate(at),
            _ => kept.push(line),
        }
        if line.starts_with("```") {
            opened = if opened.is_some() { None } else { Some(kept.len() - 1) };
        }
    }
    kept.join("\n")
}

fn edited(item: &Json) -> Vec<String> {
    match item["kind"].text() {
        "textEditGroup" | "notebookEditGroup" => path_of(&item["uri"]).into_iter().collect(),
        "workspaceEdit" => {
            let edits = item["edits"].items().iter();
            edits.flat_map(|edit| [&edit["oldResource"], &edit["newResource"]]).filter_map(path_of).collect()
        }
        _ => Vec::new(),
    }
}

fn answered(form: &Json) -> Vec<answers::Pair> {
    let pair = |question: &Json| {
        let answer = &form["data"][question["id"].text()];
        let parts = [answer, &answer["selectedValue"], &answer["selectedValues"], &answer["freeformValue"]];
        let said: Vec<String> = parts.into_iter().map(answers::choices).filter(|part| !part.is_empty()).collect();
        let asked = [&question["message"], &question["message"]["value"], &question["title"]];
        (asked.into_iter().find_map(Json::label).unwrap_or_default(), said.join(", "))
    };
    form["questions"].items().iter().map(pair).collect()
}
