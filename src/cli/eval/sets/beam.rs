//! BEAM: a folder for each person, with one very long conversation in batches. A batch is stored as a chat.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use ibid::jiff::Timestamp;
use ibid::jiff::civil::Date;
use ibid::jiff::tz::Offset;
use ibid::{By, Message, Role};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Histories, History, Question, files};

const CHAT: &str = "chat.json";
const QUESTIONS: &str = "probing_questions/probing_questions.json";
/// Turns have a date at most, so they are set this far apart, from 2024 on until a date is given.
const TURN_SECONDS: i64 = 30;
const FIRST_SECOND: i64 = 1_704_067_200;
/// The generator left a reference to its plan at the end of some turns.
static PLAN_MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\s*->->.*(\n?)$").expect("the pattern is valid"));

#[derive(Deserialize)]
struct Batch {
    batch_number: Value,
    turns: Vec<Vec<Utterance>>,
}

#[derive(Deserialize)]
struct Utterance {
    id: Value,
    role: Role,
    content: String,
    time_anchor: Option<String>,
}

#[derive(Deserialize)]
struct Asked {
    question: String,
    #[serde(default)]
    source_chat_ids: Value,
}

pub fn read(path: &Path) -> ibid::Result<Histories> {
    let folder = path.parent().filter(|_| path.ends_with(CHAT)).unwrap_or(path);
    let mut people = if folder.join(CHAT).is_file() { vec![folder.to_owned()] } else { files::entries(path)? };
    people.retain(|person| person.join(CHAT).is_file());
    if people.is_empty() {
        return Err(files::malformed(path, format!("neither it nor a folder in it holds a {CHAT}")));
    }
    Ok(Box::new(people.into_iter().map(|person| history(&person))))
}

fn history(person: &Path) -> ibid::Result<History> {
    let mut conversation = Conversation { messages: Vec::new(), second: FIRST_SECOND };
    files::records(person.join(CHAT), "batch_number", |_, record| conversation.add_record(record))?
        .collect::<ibid::Result<()>>()?;
    let (name, messages, path) = (files::name(person), conversation.messages, person.join(QUESTIONS));
    let now = messages.last().and_then(|last| last.time).unwrap_or_default();
    let mut questions = Vec::new();
    for (kind, group) in files::load::<BTreeMap<String, Vec<Value>>>(&path)? {
        for (place, asked) in (1..).zip(&group) {
            let asked: Asked = files::part(asked, format_args!("{kind}, question {place}"))
                .map_err(|problem| files::malformed(&path, problem))?;
            let gold = ids_within(&asked.source_chat_ids);
            if !gold.is_empty() {
                questions.push(Question::new(
                    format!("{name}-{kind}-{place}"),
                    asked.question,
                    now,
                    gold,
                    kind.clone(),
                ));
            }
        }
    }
    Ok(History { name, messages, questions, unit: By::Message })
}

struct Conversation {
    messages: Vec<Message>,
    second: i64,
}

impl Conversation {
    /// A record is a batch, or in the largest size, lists of batches under `plan-1`, `plan-2` and so on.
    fn add_record(&mut self, record: Map<String, Value>) -> Result<(), String> {
        let numbered = |key: &String| Some((key.strip_prefix("plan-")?.parse::<u32>().ok()?, key.clone()));
        let plans: BTreeSet<_> = record.keys().filter_map(numbered).collect();
        if plans.is_empty() {
            return self.add_batch("", files::part(&record.into(), "batch")?);
        }
        for (_, plan) in plans {
            let batches: Option<Vec<Batch>> = files::part(&record[&plan], &plan)?;
            batches.into_iter().flatten().try_for_each(|batch| self.add_batch(&format!("{plan}-"), batch))?;
        }
        Ok(())
    }

    fn add_batch(&mut self, prefix: &str, batch: Batch) -> Result<(), String> {
        let chat = format!("{prefix}{}", files::label(&batch.batch_number));
        for turn in batch.turns.into_iter().flatten() {
            let id = files::label(&turn.id);
            if let Some(anchor) = turn.time_anchor.filter(|anchor| !anchor.is_empty()) {
                let day = Date::strptime("%B-%d-%Y", &anchor).and_then(|day| Offset::UTC.to_timestamp(day.into()));
                self.second = day.map_err(|_| format!("turn {id}: {anchor:?} is not like March-15-2024"))?.as_second();
            }
            self.second += TURN_SECONDS;
            let time = Timestamp::from_second(self.second).map_err(|error| format!("turn {id}: {error}"))?;
            self.messages.push(Message::new(&chat, id, turn.role, PLAN_MARK.replace(&turn.content, "$1")).at(time));
        }
        Ok(())
    }
}

/// Evidence comes as a list, or as lists grouped by the part they play.
fn ids_within(evidence: &Value) -> BTreeSet<String> {
    match evidence {
        Value::Null => BTreeSet::new(),
        Value::Array(parts) => parts.iter().flat_map(ids_within).collect(),
        Value::Object(parts) => parts.values().flat_map(ids_within).collect(),
        id => BTreeSet::from([files::label(id)]),
    }
}
