//! Reading-comprehension sets in SQuAD's layout, as one history in which each paragraph is a chat of one message.

use std::collections::HashMap;
use std::path::Path;

use ibid::jiff::Timestamp;
use ibid::{By, Message, Role};
use serde::Deserialize;
use serde_json::Value;

use super::{Histories, History, Question, files, utc};

/// A paragraph has about this many questions, so taking one in so many still covers the paragraphs.
const QUESTION_STEP: usize = 5;

#[derive(Deserialize)]
struct Articles {
    data: Vec<Value>,
}

#[derive(Deserialize)]
struct Article {
    paragraphs: Vec<Paragraph>,
}

#[derive(Deserialize)]
struct Paragraph {
    context: String,
    qas: Vec<Asked>,
}

#[derive(Deserialize)]
struct Asked {
    question: String,
}

pub fn read(path: &Path) -> ibid::Result<Histories> {
    let file = files::only_file(path, "dev")?;
    let history = history(files::name(&file), &files::load(&file)?).map_err(|problem| files::malformed(&file, problem));
    Ok(Box::new(std::iter::once(history)))
}

fn history(name: String, articles: &Articles) -> Result<History, String> {
    let (time, now) = (utc("%F %R", "2025-01-01 00:00")?, Timestamp::now());
    let (mut messages, mut questions, mut ids) = (Vec::new(), Vec::new(), HashMap::new());
    for (number, article) in (1..).zip(&articles.data) {
        for paragraph in files::part::<Article>(article, format_args!("article {number}"))?.paragraphs {
            let id: &String = ids.entry(paragraph.context).or_insert_with_key(|text| {
                let id = messages.len().to_string();
                messages.push(Message::new(&id, &id, Role::Assistant, text).at(time));
                id
            });
            for asked in paragraph.qas {
                let place = (questions.len() + 1).to_string();
                questions.push(Question::new(place, asked.question, now, [id.clone()].into(), "passage".into()));
            }
        }
    }
    Ok(History { name, messages, questions: questions.into_iter().step_by(QUESTION_STEP).collect(), unit: By::Message })
}
