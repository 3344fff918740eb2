//! The tasks of Cline and of Roo Code, which was made from it: a list of messages as the model was sent them.
//!
//! Most of the user's turns there are the output of tools, with the user's own words in tags among it.

mod prompt;
mod reply;
mod task;

use std::collections::HashMap;

use self::task::Facts;
use super::Log;
use crate::error::Result;
use crate::import::agent::{Dialogue, name_of, side_json};
use crate::import::json::Json;
use crate::import::outcome::base_name;
use crate::import::output::Output;
use crate::import::{content, time, workspace};
use crate::types::{ChatHead, Role};

const HISTORY: &str = "api_conversation_history.json";

/// The first message of an extension's task, or the whole of a session of the command line.
pub(super) fn recognises(record: &Json) -> bool {
    let has_details = |part: &Json| text_of(part).lines().any(|line| line.starts_with("<environment_details>"));
    // A plain prompt for some other program may be in the same tag, but is seldom a typed part.
    let is_task = |part: &Json| part["text"].text().starts_with("<task>\n") && text_of(part).ends_with("\n</task>");
    let opens_a_task = content::parts(&record["content"]).iter().any(|part| has_details(part) || is_task(part));
    record["role"].text() == "user" && opens_a_task || is_session(record)
}

fn text_of<'a>(part: &'a Json) -> &'a str {
    part.as_str().unwrap_or(part["text"].text()).trim()
}

/// A task may open in other ways, and would then pass for any list of messages.
pub(in crate::import) fn is_history(file: &str) -> bool {
    base_name(file).starts_with(HISTORY)
}

fn is_session(record: &Json) -> bool {
    let is_marked = record.has("agent") || record.has("version") && record.has("updated_at");
    let opening = record["messages"].items().iter().take(1).flat_map(|first| content::parts(&first["content"]));
    is_marked && record.has("sessionId") && matches!(record["messages"], Json::Array(_))
        || opening.take(1).any(|part| text_of(part).starts_with("<user_input mode="))
}

pub(super) fn open() -> Box<dyn Log> {
    Box::<Task>::default()
}

#[derive(Default)]
struct Task {
    dialogue: Dialogue,
    facts: Facts,
    /// The names of the tools that were called, by the calls' ids.
    tools: HashMap<String, String>,
    messages: usize,
}

impl Log for Task {
    fn record(&mut self, record: &Json, out: &mut Output) -> Result<()> {
        if is_session(record) {
            return read_session(record, out);
        }
        if self.messages == 0 {
            self.facts = Facts::beside(&out.path());
            self.dialogue.time = self.facts.started;
        }
        self.dialogue.time = self.facts.times.get(&self.messages).copied().or(self.dialogue.time);
        self.message(record, out);
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Output) -> Result<()> {
        let (parent, head) = self.facts.head(&out.path());
        self.dialogue.send_under(parent, head, out)
    }
}

impl Task {
    fn message(&mut self, message: &Json, out: &mut Output) {
        self.messages += 1;
        self.dialogue.date(&message["ts"]);
        // Recaps, and the marks that stand where history was cut.
        if message["isSummary"].is_true() || message["isTruncationMarker"].is_true() || message["metadata"].has("kind")
        {
            return;
        }
        let parts = content::parts(&message["content"]);
        match message["role"].text() {
            "user" => self.prompt(message["id"].label(), parts, out),
            "assistant" => self.reply(message["id"].label(), parts, out),
            "" | "system" | "tool" => {}
            _ => out.skip_aloud("message with no known role"),
        }
    }

    /// Adds what one message says. Its id serves for the first turn, and in numbered form for the others.
    fn say_all(&mut self, id: Option<&str>, role: Role, texts: &[String]) {
        for (place, text) in texts.iter().enumerate() {
            let id = id.map(|id| if place == 0 { id.to_owned() } else { format!("{id}:{place}") });
            self.dialogue.say(id, role, text);
        }
    }
}

/// A session of the command line. Its manifest is named after the folder that both lie in.
fn read_session(session: &Json, out: &mut Output) -> Result<()> {
    let file = out.path();
    let named = || Some(name_of(&file)?.strip_suffix(".messages.json")?.to_owned());
    let id = session["sessionId"].label().or_else(named).unwrap_or_default();
    let owner = file.parent().and_then(name_of).unwrap_or_default();
    let manifest = side_json(&file.with_file_name(format!("{owner}.json")));
    let (mut task, metadata) = (Task::default(), &manifest["metadata"]);
    task.dialogue.date(&manifest["started_at"]);
    session["messages"].items().iter().for_each(|message| task.message(message, out));
    if task.dialogue.time.is_none() {
        let updated = time::parse(&session["updated_at"]);
        task.dialogue.turns.iter_mut().for_each(|turn| turn.time = updated);
    }
    let is_subagent = !matches!(session["agent"].text(), "" | "lead");
    let parent = is_subagent.then(|| if manifest.is_null() { id.clone() } else { owner });
    let folder = manifest["cwd"].label().or_else(|| manifest["workspace_root"].label());
    let head = ChatHead {
        title: metadata["title"].label().or_else(|| manifest["title"].label()),
        git_branch: metadata["git"]["branch"].label(),
        as_of: task.dialogue.latest(),
        ..workspace::head("cline", id, folder, metadata["git"]["url"].as_str())
    };
    task.dialogue.send_under(parent, head, out)
}
