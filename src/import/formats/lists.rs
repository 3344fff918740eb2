//! Chats that are plain lists of messages, seldom with ids. A [`Dialect`] says how a message is spelled.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;

use super::{Log, openai, sharegpt};
use crate::error::Result;
use crate::import::ids::{self, Namer};
use crate::import::json::Json;
use crate::import::markup::without_thinking;
use crate::import::output::Output;
use crate::import::{content, time};
use crate::types::{ChatHead, ImportedMessage, Naming, Role, Transcript};

const DIALECTS: &[Dialect] = &[openai::DIALECT, sharegpt::DIALECT];
const LIST_KEYS: &[&str] = &["messages", "conversations", "conversation", "items", "history", "contents"];
const CHAT_ID_KEYS: &[&str] = &["conversation_id", "chat_id", "session_id", "thread_id"];
const TIME_KEYS: &[&str] = &["timestamp", "created_at", "createdAt", "create_time", "created", "time", "date"];
/// A chat with a message on each line goes to the sink in pieces of this many.
const PIECE_TURNS: usize = 1000;

pub(super) struct Dialect {
    pub source: &'static str,
    pub is_message: fn(&Json) -> bool,
    /// `None` for a message that is hidden or bad.
    pub read: fn(&Json, &mut Output) -> Option<Said>,
}

pub(super) struct Said {
    pub role: Role,
    pub text: String,
    pub tools: Vec<String>,
}

/// Whether the record is a chat or a message in this dialect.
pub(super) fn holds(record: &Json, dialect: &Dialect) -> bool {
    (dialect.is_message)(record) || messages(record, dialect).is_some()
}

fn messages<'a, 'b>(chat: &'a Json<'b>, dialect: &Dialect) -> Option<&'a [Json<'b>]> {
    let mut lists = std::iter::once(chat).chain(LIST_KEYS.iter().map(|key| &chat[key])).map(Json::items);
    lists.find(|list| list.iter().any(dialect.is_message))
}

/// `None` for a hidden role, and for an unknown one, which is counted.
pub(super) fn role(name: &str, out: &mut Output) -> Option<Role> {
    match name.trim().to_ascii_lowercase().as_str() {
        "user" | "human" => Some(Role::User),
        "assistant" | "gpt" | "chatgpt" | "model" | "ai" | "bot" | "bard" | "bing" | "claude" => Some(Role::Assistant),
        "tool" | "function" | "function_call" | "function_response" | "observation" | "tool_call" | "tool_response"
        | "ipython" => Some(Role::Tool),
        "system" | "developer" => None,
        _ => {
            out.skip_aloud("message with no known role");
            None
        }
    }
}

pub(super) fn open() -> Box<dyn Log> {
    Box::<Lists>::default()
}

#[derive(Default)]
struct Lists {
    /// Chats whose messages come one to a record, by the chat id that those name.
    open: BTreeMap<Option<String>, Draft>,
    /// How many chats of this file have had each id.
    used: HashMap<String, u64>,
}

impl Log for Lists {
    fn record(&mut self, record: &Json, out: &mut Output) -> Result<()> {
        let named = CHAT_ID_KEYS.iter().find_map(|key| record[key].label());
        if let Some((dialect, messages)) = DIALECTS.iter().find_map(|one| Some((one, messages(record, one)?))) {
            let mut draft = Draft::new(dialect, named.or_else(|| record["id"].label()), record);
            messages.iter().for_each(|message| draft.add(dialect, message, out));
            draft.send(&mut self.used, out)?;
        } else if let Some(dialect) = DIALECTS.iter().find(|dialect| (dialect.is_message)(record)) {
            let draft = self.open.entry(named.clone()).or_insert_with(|| Draft::new(dialect, named, record));
            draft.add(dialect, record, out);
            if draft.turns.len() >= PIECE_TURNS {
                draft.send(&mut self.used, out)?;
            }
        } else {
            out.skip("record that is not a readable conversation or message");
        }
        Ok(())
    }

    fn end_of_array(&mut self, out: &mut Output) -> Result<()> {
        std::mem::take(&mut self.open).into_values().try_for_each(|mut draft| draft.send(&mut self.used, out))
    }

    fn finish(mut self: Box<Self>, out: &mut Output) -> Result<()> {
        self.end_of_array(out)
    }
}

#[derive(Default)]
struct Draft {
    /// Its `chat_id` is empty until the first piece is sent.
    head: ChatHead,
    given_id: Option<String>,
    started: Option<Timestamp>,
    turns: Vec<ImportedMessage>,
    namer: Namer,
    message_ids: HashSet<String>,
}

impl Draft {
    fn new(dialect: &Dialect, given_id: Option<String>, chat: &Json) -> Self {
        let (source, title, project) = (dialect.source.to_owned(), chat["title"].label(), chat["project"].label());
        let head = ChatHead { source, title, project, ..ChatHead::default() };
        Self { head, given_id, started: time_of(chat), ..Self::default() }
    }

    fn add(&mut self, dialect: &Dialect, message: &Json, out: &mut Output) {
        let Some(Said { role, text, tools }) = (dialect.read)(message, out) else { return };
        let text = if role == Role::Assistant { without_thinking(&text) } else { &text };
        let time = time_of(message);
        if !text.trim().is_empty() && (role != Role::Tool || out.options.tools) {
            let own = message["id"].label().or_else(|| message["message_id"].label());
            let own = own.filter(|id| self.message_ids.insert(id.clone()));
            let id = own.unwrap_or_else(|| self.namer.next(role, text));
            self.turns.push(ImportedMessage {
                time,
                speaker: message["name"].label(),
                ..ImportedMessage::new(id, role, text)
            });
        }
        for text in tools.into_iter().filter(|text| !text.trim().is_empty()) {
            self.turns.push(ImportedMessage {
                time,
                ..ImportedMessage::new(self.namer.next(Role::Tool, &text), Role::Tool, text)
            });
        }
    }

    fn send(&mut self, used: &mut HashMap<String, u64>, out: &mut Output) -> Result<()> {
        let mut turns = std::mem::take(&mut self.turns);
        content::inherit_times(&mut turns, self.started);
        let Some(last) = turns.last() else { return Ok(()) };
        self.started = last.time;
        if self.head.chat_id.is_empty() {
            self.head.naming = Naming::of(&self.given_id);
            let id = self.given_id.take().unwrap_or_else(|| ids::from_opening(&turns));
            let count = *used.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1);
            self.head.chat_id = if count == 1 { id } else { format!("{id}~{count}") };
        } else if self.head.naming == Naming::Derived {
            self.head.naming = Naming::Continued;
        }
        out.chat(Transcript { head: self.head.clone(), turns })
    }
}

fn time_of(record: &Json) -> Option<Timestamp> {
    TIME_KEYS.iter().find_map(|key| time::parse(&record[key]))
}
