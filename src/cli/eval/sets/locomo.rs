//! LoCoMo: long conversations between two people. Its observations and summaries are labels, and are not read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use ibid::{By, Message, Role};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::{Histories, History, Question, files, utc};

/// These questions have no answer in the conversation.
const ADVERSARIAL: u32 = 5;
/// One entry of evidence may name several turns.
static TURN_ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"D\d+:\d+").expect("the pattern is valid"));

#[derive(Deserialize)]
struct Sample {
    conversation: BTreeMap<String, Value>,
    qa: Vec<Value>,
}

#[derive(Deserialize)]
struct Utterance {
    speaker: String,
    dia_id: String,
    text: String,
    blip_caption: Option<String>,
}

#[derive(Deserialize)]
struct Asked {
    question: String,
    evidence: Vec<String>,
    category: u32,
}

pub fn read(path: &Path) -> ibid::Result<Histories> {
    Ok(Box::new(files::records(files::only_file(path, "locomo")?, "sample_id", history)?))
}

fn history(number: usize, sample: Sample) -> Result<History, String> {
    let messages = messages(&sample.conversation)?;
    let now = messages.last().and_then(|last| last.time).ok_or("its conversation has no turns")?;
    let known: BTreeSet<&str> = messages.iter().map(|message| message.message_id.as_str()).collect();
    let mut questions = Vec::new();
    for (place, asked) in (1..).zip(&sample.qa) {
        let Asked { question, evidence, category } = files::part(asked, format_args!("question {place}"))?;
        let named = evidence.iter().flat_map(|entry| TURN_ID.find_iter(entry)).map(|id| id.as_str());
        let gold: BTreeSet<String> = named.filter(|id| known.contains(id)).map(str::to_owned).collect();
        if category != ADVERSARIAL && !gold.is_empty() {
            questions.push(Question::new(
                format!("{number}-{place}"),
                question,
                now,
                gold,
                format!("category {category}"),
            ));
        }
    }
    Ok(History { name: format!("record {number}"), messages, questions, unit: By::Message })
}

fn messages(conversation: &BTreeMap<String, Value>) -> Result<Vec<Message>, String> {
    let numbered = |key: &String| Some((key.strip_prefix("session_")?.parse::<u32>().ok()?, key.clone()));
    let mut messages = Vec::new();
    for (_, session) in conversation.keys().filter_map(numbered).collect::<BTreeSet<_>>() {
        let time_key = format!("{session}_date_time");
        let time =
            conversation.get(&time_key).and_then(Value::as_str).ok_or_else(|| format!("it has no {time_key}"))?;
        let time = utc("%I:%M %p on %d %B, %Y", time).map_err(|problem| format!("{time_key}: {problem}"))?;
        for turn in files::part::<Vec<Utterance>>(&conversation[&session], &session)? {
            let text = match turn.blip_caption.filter(|caption| !caption.is_empty()) {
                Some(caption) => format!("{} [image: {caption}]", turn.text),
                None => turn.text,
            };
            let mut message = Message::new(&session, turn.dia_id, Role::User, text).at(time);
            message.speaker = Some(turn.speaker);
            messages.push(message);
        }
    }
    Ok(messages)
}
