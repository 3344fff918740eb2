//! What people type to find a chat again: a folder with `messages.jsonl` and `queries.jsonl`.

use std::collections::BTreeSet;
use std::path::Path;

use ibid::jiff::Timestamp;
use ibid::{By, Message};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Histories, History, Question, files};

#[derive(Deserialize)]
struct Typed {
    query: String,
    chat_id: String,
    kind: Option<String>,
}

pub fn read(folder: &Path) -> ibid::Result<Histories> {
    let messages: Vec<Message> = lines(folder, "messages.jsonl")?;
    let chats: BTreeSet<&String> = messages.iter().map(|message| &message.chat_id).collect();
    let (name, now) =
        (files::name(folder), messages.iter().filter_map(|message| message.time).max().unwrap_or_else(Timestamp::now));
    let question = |(number, Typed { query, chat_id, kind })| {
        if !chats.contains(&chat_id) {
            return Err(files::malformed(
                folder,
                format!("query {number} looks for {chat_id}, which is not among its chats"),
            ));
        }
        Ok(Question::new(
            format!("{name}:{number}"),
            query,
            now,
            [chat_id].into(),
            kind.unwrap_or_else(|| "untyped".into()),
        ))
    };
    let questions = (1u32..).zip(lines(folder, "queries.jsonl")?).map(question).collect::<ibid::Result<_>>()?;
    Ok(Box::new(std::iter::once(Ok(History { name, messages, questions, unit: By::Chat }))))
}

fn lines<T: DeserializeOwned>(folder: &Path, name: &str) -> ibid::Result<Vec<T>> {
    let file = files::entries(folder)?.into_iter().find(|file| files::name(file).trim_end_matches(".gz") == name);
    let file = file.ok_or_else(|| files::malformed(folder, format!("it has no {name}")))?;
    let records = serde_json::Deserializer::from_reader(files::open(&file)?).into_iter();
    records.collect::<Result<_, _>>().map_err(|error| files::malformed(&file, error))
}
