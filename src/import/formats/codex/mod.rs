//! Codex CLI's rollouts: a header, then items, bare in early versions and later wrapped with a time and a type.

mod copy;
mod prompt;
mod tools;

use std::path::Path;

use jiff::Timestamp;

use self::prompt::{is_context, typed};
use self::tools::Tools;
use super::{Log, PAIRING_WINDOW};
use crate::error::Result;
use crate::import::agent::answers;
use crate::import::agent::authorship::{self, Author};
use crate::import::ids::{Namer, fingerprint};
use crate::import::json::Json;
use crate::import::markup::extract;
use crate::import::output::Output;
use crate::import::{content, time, workspace};
use crate::types::{Branch, ChatHead, ImportedMessage, Kind, Role, Transcript, derived_id};
use crate::util::RealPath;

pub(super) fn recognises(record: &Json) -> bool {
    let wrapped = matches!(record["type"].text(), "session_meta" | "response_item" | "event_msg" | "turn_context");
    wrapped && record.has("payload") || record["record_type"].text() == "state" || is_bare_header(record)
}

fn is_bare_header(record: &Json) -> bool {
    let known = |key: &str| ["id", "timestamp", "instructions", "git", "cwd", "model"].contains(&key);
    record.has("id") && record.has("timestamp") && record.fields().iter().all(|(key, _)| known(key))
}

pub(super) fn open() -> Box<dyn Log> {
    Box::<Rollout>::default()
}

/// Most messages are logged twice: for the model, and for the screen.
#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Item,
    Event,
}

#[derive(Default)]
struct Header {
    id: Option<String>,
    started: Option<Timestamp>,
    remote: Option<String>,
    git_branch: Option<String>,
    /// A script or the SDK started it.
    is_headless: bool,
    forked_from: Option<String>,
    is_subagent: bool,
    parent: Option<String>,
    /// Set where earlier turns stay in another file, whose ids this one must not repeat.
    base: Option<String>,
}

#[derive(Default)]
struct Rollout {
    header: Option<Header>,
    folder: Option<String>,
    title: Option<String>,
    turns: Vec<ImportedMessage>,
    /// Where each prompt of the main thread stands in `turns`.
    prompts: Vec<usize>,
    namer: Namer,
    /// The fingerprints of this turn's messages that were seen once.
    unpaired: Vec<(String, Channel)>,
    answered: bool,
    /// A subagent's log is still repeating its parent's.
    replaying: bool,
    /// The turn at hand was copied from another agent's session.
    copying: bool,
    /// How many of `turns` were.
    copied: usize,
    time: Option<Timestamp>,
    tools: Tools,
}

impl Log for Rollout {
    fn record(&mut self, record: &Json, out: &mut Output) -> Result<()> {
        let payload = &record["payload"];
        if matches!(payload["type"].text(), "task_started" | "turn_started") {
            self.copying = payload["turn_id"].text().starts_with(copy::TURN_PREFIX);
            // A copy's records have the time when it was made.
            self.time = if self.copying { time::parse(&payload["started_at"]) } else { self.time };
        }
        if !self.copying {
            self.time = time::parse(&record["timestamp"]).or(self.time);
        }
        match record["type"].text() {
            "session_meta" => self.header(payload),
            "response_item" => self.item(payload, out),
            "event_msg" => self.event(payload, out),
            "turn_context" => self.folder = self.folder.take().or_else(|| payload["cwd"].label()),
            "" if record.has("id") => self.header(record),
            other if payload.has("role") => out.unknown("record type", other),
            _ if payload.is_null() => self.item(record, out),
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Output) -> Result<()> {
        let (header, mut turns) = (self.header.unwrap_or_default(), self.turns);
        self.tools.edits.attach(&mut turns, self.folder.as_deref());
        let original = header.id.as_deref().filter(|_| self.copied > 0).and_then(|id| copy::original(&out.path(), id));
        // With no original to go to, a copy's turns are the thread's own.
        let copied: Vec<_> = turns.drain(..if original.is_some() { self.copied.min(turns.len()) } else { 0 }).collect();
        content::inherit_times(&mut turns, header.started);
        let Some(first) = turns.first().or(copied.first()) else { return Ok(()) };
        let started = first.time.map(|time| time.to_string()).unwrap_or_default();
        let id = header.id.unwrap_or_else(|| derived_id(&[&first.message_id, &started]));
        let is_unvouched = header.is_headless && !header.is_subagent;
        if let Some(opening) = turns.iter_mut().find(|turn| turn.role == Role::User).filter(|_| is_unvouched) {
            match authorship::of_opening(&opening.text) {
                Author::Person => {}
                Author::Doubtful => opening.branch = Some(Branch::Subagent),
                Author::Program => {
                    out.may_be_empty();
                    return Ok(());
                }
            }
        }
        for turn in &mut turns {
            if let Some(base) = &header.base {
                turn.message_id = derived_id(&[base, &turn.message_id]);
            }
            if header.is_subagent {
                (turn.message_id, turn.branch) = (format!("{id}:{}", turn.message_id), Some(Branch::Subagent));
            }
        }
        let head = ChatHead {
            title: indexed_title(out.file, &id).or(self.title),
            forked_from: header.forked_from.or_else(|| original.as_ref().map(|(_, id)| id.clone())),
            git_branch: header.git_branch,
            as_of: self.time,
            ..workspace::head("codex", id, self.folder, header.remote.as_deref())
        };
        if let Some(original) = original {
            out.chat(copy::transcript(original, &head, copied))?;
        }
        let head = match header.parent {
            Some(chat_id) => workspace::yielding(ChatHead { chat_id, ..head }),
            None => head,
        };
        out.chat(Transcript { head, turns })
    }

    fn may_be_growing(&self) -> bool {
        true
    }
}

impl Rollout {
    fn header(&mut self, meta: &Json) {
        // A fork replays its parent's header after its own.
        if let Some(header) = &mut self.header {
            let other = meta["id"].label().filter(|id| Some(id) != header.id.as_ref());
            header.forked_from = header.forked_from.take().or(other);
            return;
        }
        let (id, base, spawn) = (meta["id"].label(), &meta["history_base"], &meta["source"]["subagent"]);
        let another = |field: &Json| field.label().filter(|other| Some(other) != id.as_ref());
        let forked_from = another(&meta["forked_from_id"]).or_else(|| another(&base["thread_id"]));
        let parents = [&meta["session_id"], &meta["parent_thread_id"], &spawn["thread_spawn"]["parent_thread_id"]];
        let parent = parents.into_iter().find_map(another).filter(|_| !spawn.is_null() || forked_from.is_none());
        self.folder = meta["cwd"].label();
        self.replaying = parent.is_some() && forked_from.is_some();
        self.header = Some(Header {
            started: time::parse(&meta["timestamp"]),
            remote: meta["git"]["repository_url"].label(),
            git_branch: meta["git"]["branch"].label(),
            is_headless: matches!(meta["source"].text(), "exec" | "mcp"),
            is_subagent: parent.is_some() || !spawn.is_null(),
            base: serde_json::to_string(base).ok().filter(|_| !base.is_null()),
            id,
            forked_from,
            parent,
        });
    }

    fn item(&mut self, item: &Json, out: &mut Output) {
        match (item["type"].text(), item["role"].text()) {
            ("message" | "", "user") => self.prompt(&item["content"], Channel::Item, out),
            ("message" | "", "assistant") => self.reply(&item["content"], Channel::Item, out),
            ("message", "developer" | "system") => {}
            ("message", _) => out.skip_aloud("message with no known role"),
            ("agent_message", _) => {
                let text = content::join(content::texts(&item["content"], out));
                self.push(ImportedMessage {
                    branch: Some(Branch::Subagent),
                    ..ImportedMessage::new("", Role::Assistant, text)
                });
            }
            (kind, _) if kind.ends_with("_call") => {
                let key = ["arguments", "input", "action"].into_iter().find(|key| item.has(key));
                let (name, arguments) = (item["name"].as_str().unwrap_or(kind), &item[key.unwrap_or_default()]);
                self.tools.call(self.turns.len(), item["call_id"].text(), name, arguments);
                if out.options.tools {
                    self.push(ImportedMessage::new("", Role::Tool, content::tool_call(name, arguments)));
                }
            }
            (kind, _) if kind.ends_with("_output") => {
                if out.options.tools {
                    self.push(ImportedMessage::new("", Role::Tool, content::tool_output(&item["output"])));
                }
                let call = item["call_id"].text();
                let answered = answers::turns(call, self.tools.result(call, &item["output"]));
                self.turns.extend(answered.into_iter().map(|turn| ImportedMessage { time: self.time, ..turn }));
            }
            (other, "user" | "assistant") => out.unknown("item type", other),
            _ => {}
        }
    }

    fn event(&mut self, event: &Json, out: &mut Output) {
        let item = &event["item"];
        match (event["type"].text(), item["type"].text()) {
            ("user_message", _) => self.prompt(&event["message"], Channel::Event, out),
            ("agent_message", _) => self.reply(&event["message"], Channel::Event, out),
            ("item_completed", "UserMessage") => self.prompt(&item["content"], Channel::Event, out),
            ("item_completed", "AgentMessage") => self.reply(&item["content"], Channel::Event, out),
            ("item_completed", "Plan") => self.plan(item["text"].text(), Channel::Event),
            ("item_completed", "FileChange") => self.tools.patched(self.turns.len(), item["id"].text(), item),
            ("patch_apply_end", _) => self.tools.patched(self.turns.len(), event["call_id"].text(), event),
            ("thread_name_updated", _) => self.title = event["thread_name"].label(),
            ("thread_rolled_back", _) => self.roll_back(&event["num_turns"]),
            ("task_started" | "turn_started", _) => self.start_turn(event["turn_id"].text()),
            _ => {}
        }
    }

    fn start_turn(&mut self, turn_id: &str) {
        if self.answered {
            self.unpaired.clear();
        }
        // Version 7 UUIDs sort by time, so the first turn that is younger than the subagent is its own.
        let own_id = self.header.as_ref().and_then(|header| header.id.as_deref()).unwrap_or_default();
        let sorts_by_time = |id: &str| id.as_bytes().get(14) == Some(&b'7');
        if self.replaying && sorts_by_time(own_id) && sorts_by_time(turn_id) && turn_id.get(..13) >= own_id.get(..13) {
            (self.turns, self.prompts, self.unpaired, self.tools, self.replaying) = Default::default();
        }
    }

    fn roll_back(&mut self, count: &Json) {
        let count = count.label().and_then(|count| count.parse().ok()).unwrap_or(0);
        if let Some(from) = self.prompts.drain(self.prompts.len().saturating_sub(count)..).next() {
            self.turns[from..].iter_mut().for_each(|turn| turn.branch = turn.branch.or(Some(Branch::Abandoned)));
        }
        self.unpaired.clear();
    }

    fn prompt(&mut self, body: &Json, channel: Channel, out: &mut Output) {
        let parts = content::texts(body, out);
        // Early headers name no folder.
        let context = parts.iter().find(|part| self.folder.is_none() && part.starts_with("<environment_context>"));
        if let Some(context) = context {
            self.folder = extract(context, "cwd", false).1.first().map(|folder| (*folder).to_owned());
        }
        let text = match (self.copying, channel) {
            (true, _) => content::join(parts.into_iter().map(copy::typed)),
            // A prompt that only looks like context comes through the other channel too.
            (_, Channel::Item) => content::join(parts.into_iter().filter(|part| !is_context(part)).filter_map(typed)),
            (_, Channel::Event) => content::join(parts.into_iter().filter_map(typed)),
        };
        self.say(ImportedMessage::new("", Role::User, text), channel);
    }

    fn reply(&mut self, body: &Json, channel: Channel, out: &mut Output) {
        for part in content::texts(body, out) {
            let part = if self.copying { copy::spoken(part) } else { part.into() };
            let (part, _) = extract(&part, "oai-mem-citation", true);
            let (text, plans) = extract(&part, "proposed_plan", false);
            self.say(ImportedMessage::new("", Role::Assistant, content::join([text])), channel);
            plans.into_iter().for_each(|plan| self.plan(plan, channel));
        }
    }

    fn plan(&mut self, text: &str, channel: Channel) {
        self.say(
            ImportedMessage { kind: Some(Kind::Document), ..ImportedMessage::new("", Role::Assistant, text) },
            channel,
        );
    }

    /// Adds a message, unless the other channel has already given it in this turn.
    fn say(&mut self, turn: ImportedMessage, channel: Channel) {
        if turn.text.trim().is_empty() {
            return;
        }
        let print = fingerprint(turn.role, &turn.text);
        if let Some(twin) = self.unpaired.iter().position(|seen| seen.1 != channel && seen.0 == print) {
            self.unpaired.remove(twin);
            return;
        }
        if turn.role == Role::User {
            self.prompts.push(self.turns.len());
            if self.answered {
                self.unpaired.clear();
            }
        }
        self.answered = turn.role == Role::Assistant;
        self.unpaired.drain(..self.unpaired.len().saturating_sub(PAIRING_WINDOW));
        self.unpaired.push((print, channel));
        self.push(turn);
    }

    fn push(&mut self, turn: ImportedMessage) {
        if !turn.text.trim().is_empty() {
            self.turns.push(ImportedMessage {
                message_id: self.namer.next(turn.role, &turn.text),
                time: self.time,
                ..turn
            });
            self.copied = if self.copying { self.turns.len() } else { self.copied };
        }
    }
}

/// The thread's latest name in the index that Codex keeps above its sessions.
fn indexed_title(file: &str, id: &str) -> Option<String> {
    let file = Path::new(file).real_path().ok()?;
    let mut above = file.ancestors().skip(1).take(5);
    let index = above.find_map(|folder| workspace::side_file(&folder.join("session_index.jsonl")))?;
    index.lines().rev().filter(|line| line.contains(id)).find_map(|line| {
        let mut bytes = Vec::from(line);
        let entry = Json::parse(&mut bytes).ok().filter(|entry| entry["id"].text() == id)?;
        entry["thread_name"].label().or_else(|| entry["title"].label())
    })
}
