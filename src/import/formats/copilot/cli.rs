//! Copilot CLI's `events.jsonl`: one event a line.

use std::collections::HashMap;

use crate::error::Result;
use crate::import::agent::{Dialogue, answers, is_uuid, name_of, opens_with};
use crate::import::formats::Log;
use crate::import::json::Json;
use crate::import::markup::extract;
use crate::import::output::Output;
use crate::import::{content, workspace};
use crate::types::{Branch, ChatHead, Role};

const HIDDEN_TAGS: &[&str] =
    &["current_datetime", "reminder", "skill-context", "system_notification", "system_reminder", "system-reminder"];
const CANNED: &[&str] = &["You have not yet marked the task as complete"];
/// What stands before an answer in the result of `ask_user`.
const ANSWER_LEADS: &[&str] = &["User responded:", "User selected:"];
/// What that result says when there was none.
const NO_ANSWER: &[&str] = &["The user ", "User "];

pub(in crate::import::formats) fn recognises(record: &Json) -> bool {
    let data = &record["data"];
    match record["type"].text() {
        "session.start" => data.has("sessionId"),
        "user.message" | "assistant.message" => data.has("content"),
        _ => false,
    }
}

pub(in crate::import::formats) fn open() -> Box<dyn Log> {
    Box::<Session>::default()
}

#[derive(Default)]
struct Session {
    dialogue: Dialogue,
    id: Option<String>,
    title: Option<String>,
    folder: Option<String>,
    branch: Option<String>,
    remote: Option<String>,
    /// By the id of the call that asks it.
    questions: HashMap<String, String>,
}

impl Log for Session {
    fn record(&mut self, event: &Json, out: &mut Output) -> Result<()> {
        let (data, id) = (&event["data"], event["id"].label());
        let is_subagents = event.has("agentId") || data.has("parentToolCallId");
        self.dialogue.date(&event["timestamp"]);
        self.dialogue.branch = is_subagents.then_some(Branch::Subagent);
        match event["type"].text() {
            "session.start" | "session.resume" => {
                self.id = self.id.take().or_else(|| data["sessionId"].label());
                self.context(&data["context"]);
            }
            "session.context_changed" => self.context(data),
            "session.title_changed" => self.title = data["title"].label(),
            "user.message" if is_subagents || is_typed(data) => {
                let text = content::join(content::texts(&data["content"], out));
                let text = HIDDEN_TAGS.iter().fold(text, |text, tag| extract(&text, tag, true).0);
                self.dialogue.say(id, Role::User, &text);
            }
            "assistant.message" => {
                self.dialogue.say(id, Role::Assistant, &content::join(content::texts(&data["content"], out)));
                data["toolRequests"].items().iter().for_each(|call| self.note_question(call["name"].text(), call));
            }
            "session.task_complete" => self.dialogue.say(id, Role::Assistant, data["summary"].text()),
            "tool.execution_start" => {
                self.dialogue.call(data["toolCallId"].text(), data["toolName"].text(), &data["arguments"], out);
                self.note_question(data["toolName"].text(), data);
            }
            "tool.execution_complete" => self.completed(data, out),
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Output) -> Result<()> {
        let file = out.path();
        let beside = workspace::side_file(&file.with_file_name("workspace.yaml")).unwrap_or_default();
        let id = self.id.or_else(|| file.parent().and_then(name_of).filter(|name| is_uuid(name))).unwrap_or_default();
        let folder = self.folder.or_else(|| setting(&beside, "cwd"));
        let head = ChatHead {
            title: setting(&beside, "name").or(self.title).or_else(|| setting(&beside, "summary")),
            git_branch: self.branch.or_else(|| setting(&beside, "branch")),
            as_of: self.dialogue.latest(),
            ..workspace::head("copilot-cli", id, folder, self.remote.as_deref())
        };
        self.dialogue.send(head, out)
    }

    fn may_be_growing(&self) -> bool {
        true
    }
}

impl Session {
    /// The first folder is the session's.
    fn context(&mut self, context: &Json) {
        if self.folder.is_some() && self.folder != context["cwd"].label() {
            return;
        }
        self.folder = context["cwd"].label();
        self.branch = context["branch"].label().or(self.branch.take());
        // GitHub's repositories are given as `owner/name`, and those of other hosts in more parts.
        let repository = context["repository"].label().filter(|name| name.matches('/').count() == 1);
        let host = context["repositoryHost"].as_str().unwrap_or("github.com");
        self.remote = repository.map(|name| format!("https://{host}/{name}")).or(self.remote.take());
    }

    fn note_question(&mut self, tool: &str, call: &Json) {
        if tool == "ask_user" {
            let parsed = Json::from_text(call["arguments"].text());
            let arguments = if parsed.is_null() { &call["arguments"] } else { &parsed };
            let question = arguments["question"].as_str().unwrap_or(arguments["message"].text());
            self.questions.insert(call["toolCallId"].text().to_owned(), question.to_owned());
        }
    }

    fn completed(&mut self, data: &Json, out: &Output) {
        let (call, question) = (data["toolCallId"].text(), self.questions.remove(data["toolCallId"].text()));
        self.dialogue.result(&data["result"], out);
        if matches!(data["success"], Json::Bool(false)) {
            let error = data["error"]["message"].label().unwrap_or_else(|| content::tool_output(&data["result"]));
            self.dialogue.edits.cancel(call);
            self.dialogue.answered(call, answers::refusal_note(&error));
        } else if let Some(question) = question {
            let result = content::tool_output(&data["result"]);
            let answer = ANSWER_LEADS.iter().find_map(|lead| result.strip_prefix(lead));
            let answer = answer.or((!opens_with(&result, NO_ANSWER)).then_some(&result));
            self.dialogue.answered(call, answer.map(|answer| (question, answer.to_owned())));
        }
    }
}

/// Skills, schedules, other agents and autopilot name themselves as the source.
fn is_typed(data: &Json) -> bool {
    matches!(data["source"].text(), "" | "user")
        && !data["isAutopilotContinuation"].is_true()
        && !opens_with(data["content"].text(), CANNED)
}

/// A value that stands on its key's line in a flat YAML file.
fn setting(yaml: &str, key: &str) -> Option<String> {
    let value = yaml.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))?.trim();
    match value.as_bytes() {
        [] | [b'|' | b'>', ..] | b"null" => None,
        [b'"', ..] => Json::from_text(value).label(),
        [b'\'', .., b'\''] => Some(value[1..value.len() - 1].replace("''", "'")),
        _ => Some(value.to_owned()),
    }
}
