//! Claude Code's session logs: one record a line, in the order that things happened.

pub(super) mod prompt;
mod tools;

use std::collections::HashMap;

use self::prompt::{is_from_a_person, is_from_a_program, is_typed_mid_turn, typed};
use self::tools::Tools;
use super::Log;
use crate::error::Result;
use crate::import::agent::authorship::{self, Author};
use crate::import::agent::{answers, is_uuid};
use crate::import::ids::Namer;
use crate::import::json::Json;
use crate::import::outcome::base_name;
use crate::import::output::Output;
use crate::import::{content, time, workspace};
use crate::types::{Branch, ImportedMessage, Kind, Role, Transcript};

pub(super) const SOURCE: &str = "claude-code";
const HIDDEN_FLAGS: &[&str] = &["isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly"];

pub(super) fn recognises(record: &Json) -> bool {
    match record["type"].text() {
        "" => false,
        "summary" => record.has("leafUuid"),
        "file-history-snapshot" => true,
        "user" | "assistant" => record["message"].has("content"),
        _ => record.has("sessionId"),
    }
}

pub(super) fn open() -> Box<dyn Log> {
    Box::<Session>::default()
}

/// A record's place in the parent chain.
struct Link {
    parent: Option<usize>,
    is_prompt: bool,
}

#[derive(Default)]
struct Session {
    /// Each with the place of its record in `links`.
    turns: Vec<(ImportedMessage, Option<usize>)>,
    links: Vec<Link>,
    places: HashMap<String, usize>,
    namer: Namer,
    id: Option<String>,
    forked_from: Option<String>,
    folder: Option<String>,
    git_branch: Option<String>,
    has_main_thread: bool,
    /// Known from the first prompt on.
    author: Option<Author>,
    /// The record that announced a scheduled task, whose prompt follows it.
    scheduled: Option<String>,
    tools: Tools,
    custom_title: Option<String>,
    ai_title: Option<String>,
    /// Older titles, each with the record that it describes.
    summaries: Vec<(String, String)>,
    /// Prompts typed during this turn that were seen once, and whether that was in the queue.
    unpaired: Vec<(String, bool)>,
}

impl Log for Session {
    fn record(&mut self, record: &Json, out: &mut Output) -> Result<()> {
        let link = self.links.len();
        if let Some(uuid) = record["uuid"].label() {
            if *self.places.entry(uuid).or_insert(link) != link {
                self.follow_session(record);
                return Ok(());
            }
            let parent = record["parentUuid"].as_str().or(record["logicalParentUuid"].as_str());
            let parent = parent.and_then(|uuid| self.places.get(uuid).copied()).filter(|&parent| parent != link);
            self.links.push(Link { parent, is_prompt: false });
        }
        let link = (link < self.links.len()).then_some(link);
        self.follow_session(record);
        let attachment = &record["attachment"];
        match record["type"].text().trim().to_ascii_lowercase().as_str() {
            "user" => self.message(record, Role::User, link, out),
            "assistant" => self.message(record, Role::Assistant, link, out),
            "attachment" if is_typed_mid_turn(attachment) => self.mid_turn(record, &attachment["prompt"], link, out),
            "queue-operation" if record["reason"].text() == "absorbed_mid_turn" => {
                self.mid_turn(record, &record["content"], None, out);
            }
            "system" if record["subtype"].text() == "scheduled_task_fire" => self.scheduled = record["uuid"].label(),
            "custom-title" => self.custom_title = record["customTitle"].label(),
            "ai-title" => self.ai_title = record["aiTitle"].label(),
            "summary" => self.summaries.extend(record["leafUuid"].label().zip(record["summary"].label())),
            other if record["message"].has("content") => out.unknown("record type", other),
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) -> Result<()> {
        let abandoned = self.abandoned();
        let label = |(turn, link): (ImportedMessage, Option<usize>)| {
            let branch = turn.branch.or(link.filter(|&link| abandoned[link]).map(|_| Branch::Abandoned));
            ImportedMessage { branch, ..turn }
        };
        let mut turns: Vec<ImportedMessage> = self.turns.drain(..).map(label).collect();
        content::inherit_times(&mut turns, None);
        self.tools.edits.attach(&mut turns, self.folder.as_deref());
        if self.author == Some(Author::Program) {
            out.may_be_empty();
        }
        let Some(first) = turns.first() else { return Ok(()) };

        // `--resume` takes the file's name, which a log of records copied from another session does not yet mention.
        let name = base_name(out.file);
        let named = name.split('.').next().filter(|stem| self.has_main_thread && is_uuid(stem)).map(str::to_owned);
        let id = named.or(self.id.clone()).unwrap_or_else(|| first.message_id.clone());
        let mut head = workspace::head(SOURCE, id, self.folder, None);
        let summary = self.summaries.into_iter().rfind(|(leaf, _)| self.places.contains_key(leaf));
        head.title = self.custom_title.or(self.ai_title).or(summary.map(|(_, title)| title));
        head.forked_from = [self.id, self.forked_from].into_iter().flatten().find(|other| *other != head.chat_id);
        head.git_branch = self.git_branch;
        head.as_of = turns.iter().filter_map(|turn| turn.time).max();
        out.chat(Transcript { head: if self.has_main_thread { head } else { workspace::yielding(head) }, turns })
    }

    fn may_be_growing(&self) -> bool {
        true
    }
}

impl Session {
    fn follow_session(&mut self, record: &Json) {
        let is_main = !record["isSidechain"].is_true();
        if !record.has("message") || self.has_main_thread && !is_main {
            return;
        }
        // The agent's `cd` moves `cwd`, so the first one is the session's.
        if self.folder.is_none() || is_main && !self.has_main_thread {
            self.folder = record["cwd"].label().or(self.folder.take());
        }
        self.has_main_thread |= is_main;
        self.git_branch = record["gitBranch"].label().filter(|name| name != "HEAD").or(self.git_branch.take());
        if let Some(id) = record["sessionId"].label().filter(|id| Some(id) != self.id.as_ref()) {
            self.forked_from = self.id.replace(id);
        }
        self.forked_from = record["forkedFrom"]["sessionId"].label().or(self.forked_from.take());
    }

    fn message(&mut self, record: &Json, role: Role, link: Option<usize>, out: &mut Output) {
        let (message, is_main) = (&record["message"], !record["isSidechain"].is_true());
        // A prompt that is flagged as typed may follow the announcement, if the task was not run after all.
        let is_scheduled =
            role == Role::User && self.scheduled.is_some() && record["parentUuid"].label() == self.scheduled;
        if HIDDEN_FLAGS.iter().any(|flag| record[flag].is_true())
            || is_scheduled && !is_from_a_person(record)
            || message["model"].text() == "<synthetic>"
            || is_main && is_from_a_program(record)
        {
            return;
        }
        let body = if message.has("content") { &message["content"] } else { message };
        if body.is_null() {
            return out.skip("message with no content");
        }
        let mut text = match role {
            Role::User => typed(body, out),
            _ => content::join(content::texts(body, out).into_iter().filter(|text| *text != "(no content)")),
        };
        let author = self.author_of(record, Some(&*text).filter(|text| role == Role::User && !text.is_empty()));
        if author == Author::Program {
            return;
        }
        if role == Role::User && is_main && !text.is_empty() {
            let just_said = self.turns.last().is_some_and(|(last, _)| last.text == text);
            if just_said && self.unpaired.contains(&(text.clone(), true)) {
                text.clear();
            }
            self.unpaired = vec![(text.clone(), false)];
            link.into_iter().for_each(|link| self.links[link].is_prompt = true);
        } else if role == Role::Assistant && is_main {
            // A prompt that has been answered cannot be the one that the queue hands over next.
            let prompt = self.turns.last().filter(|(_, link)| link.is_some_and(|link| self.links[link].is_prompt));
            self.unpaired.retain(|(text, _)| prompt.is_none_or(|(prompt, _)| prompt.text != *text));
        }
        let id = self.id_of(record, role, &text);
        let tools = if out.options.tools { content::tool_turns(&id, body) } else { Vec::new() };
        let mut turn = ImportedMessage::new(&id, role, text);
        turn.branch = (author == Author::Doubtful).then_some(Branch::Subagent);
        // A plan that the user accepts is handed to a fresh session as its prompt.
        if role == Role::User && record.has("planContent") {
            (turn.role, turn.kind) = (Role::Assistant, Some(Kind::Document));
        }
        if !turn.text.is_empty() {
            self.push(turn, record, link);
        }
        let answered = self.tools.follow(self.turns.len(), body, &record["toolUseResult"]);
        tools.into_iter().chain(answers::turns(&id, answered)).for_each(|turn| self.push(turn, record, link));
    }

    /// Who is behind a record, which has `prompt` if it is one. Doubt falls on the opening prompt alone.
    fn author_of(&mut self, record: &Json, prompt: Option<&str>) -> Author {
        let is_through_sdk = record["entrypoint"].text().starts_with("sdk") || record["promptSource"].text() == "sdk";
        match prompt.filter(|_| !record["isSidechain"].is_true()) {
            Some(_) if !is_through_sdk || is_from_a_person(record) => *self.author.insert(Author::Person),
            Some(prompt) if self.author.is_none() => *self.author.insert(authorship::of_opening(prompt)),
            _ => self.author.filter(|&author| author == Author::Program).unwrap_or_default(),
        }
    }

    /// Such a prompt may be logged by the queue, as an attachment, or both. The first copy stands.
    fn mid_turn(&mut self, record: &Json, prompt: &Json, link: Option<usize>, out: &mut Output) {
        let (text, queued) = (typed(prompt, out), !record.has("attachment"));
        if let Some(twin) = self.unpaired.iter().rposition(|seen| seen.1 != queued && seen.0 == text) {
            self.unpaired.remove(twin);
        } else if !text.is_empty() && !is_from_a_program(record) && self.author != Some(Author::Program) {
            self.unpaired.drain(..self.unpaired.len().saturating_sub(super::PAIRING_WINDOW));
            self.unpaired.push((text.clone(), queued));
            let id = self.id_of(record, Role::User, &text);
            self.push(ImportedMessage::new(id, Role::User, text), record, link);
        }
    }

    fn id_of(&mut self, record: &Json, role: Role, text: &str) -> String {
        let id = record["uuid"].label().unwrap_or_else(|| self.namer.next(role, text));
        match record["agentId"].label().filter(|_| record["isSidechain"].is_true()) {
            Some(agent) => format!("{agent}:{id}"),
            None => id,
        }
    }

    fn push(&mut self, turn: ImportedMessage, record: &Json, link: Option<usize>) {
        let branch = record["isSidechain"].is_true().then_some(Branch::Subagent).or(turn.branch);
        self.turns.push((ImportedMessage { time: time::parse(&record["timestamp"]), branch, ..turn }, link));
    }

    /// Which records a rewind left behind. Parallel tool calls fork the chain too, so only rival prompts count.
    fn abandoned(&self) -> Vec<bool> {
        let last = self.turns.iter().rev().find_map(|(turn, link)| link.filter(|_| turn.branch.is_none()));
        let prompts = (0..self.links.len()).filter(|&at| self.links[at].is_prompt);
        let leading_to_last = std::iter::successors(last, |&at| self.links[at].parent);
        let chosen: HashMap<usize, usize> = prompts
            .chain(leading_to_last.filter(|&at| self.links[at].is_prompt))
            .filter_map(|at| Some((self.links[at].parent?, at)))
            .collect();
        let mut abandoned = Vec::with_capacity(self.links.len());
        for (at, link) in self.links.iter().enumerate() {
            let lost = |parent: usize| abandoned[parent] || link.is_prompt && chosen.get(&parent) != Some(&at);
            abandoned.push(link.parent.is_some_and(lost));
        }
        abandoned
    }
}
