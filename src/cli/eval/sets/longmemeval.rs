//! LongMemEval: each question has a history of its own, and its evidence is whole chats.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use ibid::jiff::Timestamp;
use ibid::{By, Message, Role};
use serde::Deserialize;

use super::{Histories, History, Question, files, utc};
// The ids of the sessions that hold evidence, and of no others, start with `answer_`.
use crate::eval::short_hash as opaque;

/// Ends the id of a question that has no answer in its history.
const ABSTENTION: &str = "_abs";

#[derive(Deserialize)]
struct Record {
    question_id: String,
    question_type: String,
    question: String,
    question_date: String,
    haystack_session_ids: Vec<String>,
    haystack_dates: Vec<String>,
    haystack_sessions: Vec<Vec<Utterance>>,
    answer_session_ids: Vec<String>,
}

#[derive(Deserialize)]
struct Utterance {
    role: Role,
    content: String,
    has_answer: Option<bool>,
}

pub fn read(path: &Path) -> ibid::Result<Histories> {
    let file = files::only_file(path, "longmemeval")?;
    Ok(Box::new(files::records(file, "question_id", |_, record| history(record))?))
}

fn history(record: Record) -> Result<History, String> {
    let ids = &record.haystack_session_ids;
    if record.haystack_dates.len() != ids.len() || record.haystack_sessions.len() != ids.len() {
        return Err("its haystack's ids, dates and sessions differ in number".into());
    }
    // A session that is listed twice is stored once, as its last listing has it.
    let mut listing: HashMap<&String, usize> = ids.iter().zip(0..).collect();
    let (mut messages, mut answer_turns) = (Vec::new(), BTreeSet::new());
    for place in ids.iter().filter_map(|id| listing.remove(id)) {
        let (chat, time) = (opaque(&ids[place]), time(&record.haystack_dates[place])?);
        let turns = record.haystack_sessions[place].iter().enumerate();
        for (number, turn) in turns.filter(|(_, turn)| !turn.content.trim().is_empty()) {
            let id = format!("{chat}-{number}");
            if turn.has_answer == Some(true) {
                answer_turns.insert(id.clone());
            }
            messages.push(Message::new(&chat, id, turn.role, &turn.content).at(time));
        }
    }
    let (name, now) = (record.question_id, time(&record.question_date)?);
    let gold: BTreeSet<String> = record.answer_session_ids.iter().map(|id| opaque(id)).collect();
    let mut questions = Vec::new();
    if !name.ends_with(ABSTENTION) && !gold.is_empty() {
        let question = Question::new(name.clone(), record.question, now, gold, record.question_type);
        questions.push(Question { answer_turns, ..question });
    }
    Ok(History { name, messages, questions, unit: By::Chat })
}

/// Reads `2023/05/20 (Sat) 02:21`, whatever the weekday says.
fn time(text: &str) -> Result<Timestamp, String> {
    let words: Vec<&str> = text.split_whitespace().filter(|word| !word.starts_with('(')).collect();
    utc("%Y/%m/%d %H:%M", &words.join(" "))
}
