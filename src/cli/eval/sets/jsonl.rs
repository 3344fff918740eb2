//! A user's own set: a file for each history, in which a line is a message or, if it has a `query`, a question.

use std::collections::BTreeSet;
use std::io::BufRead;
use std::path::Path;

use ibid::jiff::tz::TimeZone;
use ibid::jiff::{Timestamp, ZonedDateTime};
use ibid::{By, Message};
use serde::Deserialize;
use serde_json::Value;

use super::{Histories, History, Question, files};

#[derive(Deserialize)]
struct Asked {
    query: String,
    evidence: Vec<Evidence>,
    now: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Evidence {
    chat_id: String,
    message_id: Option<String>,
}

pub fn read(path: &Path) -> ibid::Result<Histories> {
    let mut paths = vec![path.to_owned()];
    if path.is_dir() {
        paths = files::entries(path)?;
        paths.retain(|file| files::has_ending(file, ".jsonl"));
    }
    Ok(Box::new(paths.into_iter().map(|file| {
        history(files::name(&file), files::open(&file)?).map_err(|problem| files::malformed(&file, problem))
    })))
}

fn history(name: String, reader: files::Reader) -> Result<History, String> {
    let (messages, asked) = lines(reader)?;
    let by_chat = asked.iter().flat_map(|(_, asked)| &asked.evidence).next().is_some_and(|e| e.message_id.is_none());
    let unit = if by_chat { By::Chat } else { By::Message };
    let known = messages.iter().map(|message| if by_chat { &message.chat_id } else { &message.message_id }).collect();
    let latest = messages.iter().filter_map(|message| message.time).max().unwrap_or_else(Timestamp::now);
    let latest = latest.to_zoned_datetime(TimeZone::UTC);
    let mut questions = Vec::new();
    for (line, asked) in asked {
        let question = asked.resolve(format!("{name}:{line}"), unit, &known, &latest);
        questions.push(question.map_err(|problem| format!("line {line}: {problem}"))?);
    }
    Ok(History { name, messages, questions, unit })
}

type Numbered = (usize, Asked);

fn lines(reader: files::Reader) -> Result<(Vec<Message>, Vec<Numbered>), String> {
    let (mut messages, mut asked) = (Vec::new(), Vec::new());
    for (number, line) in (1..).zip(reader.lines()) {
        let place = format!("line {number}");
        let line = line.map_err(|error| format!("{place}: {error}"))?;
        if line.trim().is_empty() {
            continue;
        }
        let record: Value = serde_json::from_str(&line)
            .map_err(|error| format!("{place}: it is not valid JSON, from column {}", error.column()))?;
        if record.get("query").is_some() {
            asked.push((number, files::part(&record, place)?));
            continue;
        }
        let mut message: Message = files::part(&record, &place)?;
        if [&message.chat_id, &message.text].iter().any(|field| field.trim().is_empty()) {
            return Err(format!("{place}: its chat_id or its text is empty"));
        }
        message.message_id = qualified(&message.chat_id, &message.message_id);
        message.parent_id = message.parent_id.map(|parent| qualified(&message.chat_id, &parent));
        messages.push(message);
    }
    Ok((messages, asked))
}

/// A message's id is unique only within its chat.
fn qualified(chat_id: &str, message_id: &str) -> String {
    format!("{chat_id}/{message_id}")
}

impl Asked {
    fn resolve(
        self,
        id: String,
        unit: By,
        known: &BTreeSet<&String>,
        latest: &ZonedDateTime,
    ) -> Result<Question, String> {
        let mut gold = BTreeSet::new();
        for Evidence { chat_id, message_id } in self.evidence {
            if message_id.is_none() != (unit == By::Chat) {
                return Err("either all of a file's evidence has a message_id, or none of it".into());
            }
            let id = message_id.map_or_else(|| chat_id.clone(), |message_id| qualified(&chat_id, &message_id));
            if !known.contains(&id) {
                return Err(format!("its evidence {id} is not among the file's messages"));
            }
            gold.insert(id);
        }
        if gold.is_empty() {
            return Err("its evidence is empty".into());
        }
        let now = ibid::request::clock(self.now.as_deref(), latest);
        let (now, kind) = (now.map_err(|error| error.to_string())?, self.kind.unwrap_or_else(|| "untyped".into()));
        Ok(Question { id, query: self.query, now, gold, kind, answer_turns: BTreeSet::new() })
    }
}
