//! The tools that read and change memories, and the summary.

use ibid::{Error, Ibid, Memory, MemoryStatus, Note, Result, quote};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::reply::{PAGE_BYTES, Reply, cut, day, label, marked};

const LARGEST_BUDGET: usize = 8000;
const MEMORIES_PER_PAGE: usize = 30;
/// A memory that was said often has much evidence. The latest stands for it.
const QUOTES: usize = 2;
const QUOTE_BYTES: usize = 400;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recall {
    /// What the user has just asked or said.
    #[serde(alias = "query")]
    question: String,
    /// The most tokens to return: 1,000 by default, and at most 8,000.
    budget: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    /// One statement that makes sense alone, close to the user's own words, such as "I am vegetarian".
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manage {
    #[serde(default)]
    action: Action,
    /// To correct or mute: the memory's id, from a list or from recall.
    id: Option<String>,
    /// To correct: the whole new statement.
    text: Option<String>,
    /// To list: only memories about this, the most relevant first.
    query: Option<String>,
    /// To list: the next_offset of the page before.
    offset: Option<usize>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Action {
    #[default]
    List,
    Correct,
    Mute,
}

pub fn recall(ibid: &Ibid, Recall { question, budget }: Recall) -> Result<Reply> {
    let request = ibid::Recall::new(question);
    let mut pack =
        ibid.recall(budget.into_iter().fold(request, |request, most| request.budget(most.min(LARGEST_BUDGET))))?;
    pack.memories.iter_mut().for_each(shorten_evidence);
    let nothing = || [&["Nothing is stored that bears on this.".to_owned()], &pack.warnings[..]].concat();
    let text = if pack.text.is_empty() { marked(&nothing()) } else { pack.text.clone() };
    Ok(Reply::of_text(text, json!(pack)))
}

pub fn remember(ibid: &Ibid, Remember { text }: Remember) -> Result<Reply> {
    Ok(changed(ibid, "Saved.", ibid.remember(Note::new(text).by_assistant())?))
}

pub fn manage(ibid: &Ibid, manage: Manage) -> Result<Reply> {
    if !ibid.settings()?.memory {
        return Err(Error::Invalid("the user has paused memory. They can run `ibid config set memory on`".into()));
    }
    let missing = |what: &str| Error::Invalid(format!("this action needs {what}. The action list gives the ids"));
    let target = || {
        let memory = ibid.memory(manage.id.as_deref().ok_or_else(|| missing("an id"))?)?;
        match () {
            () if memory.status == MemoryStatus::Muted => {
                Err(Error::Invalid("that memory is muted. Leave it be".into()))
            }
            () if memory.origin == ibid::Origin::Instructions => {
                Err(Error::Invalid("only the user changes their instructions, with `ibid memory instructions`".into()))
            }
            () => Ok(memory.id),
        }
    };
    match manage.action {
        Action::List => list(ibid, manage.query.as_deref(), manage.offset.unwrap_or(0)),
        Action::Correct => {
            let note = Note::new(manage.text.as_deref().ok_or_else(|| missing("a text"))?).by_assistant();
            Ok(changed(ibid, "Corrected. The old wording stays in its history.", ibid.edit_memory(&target()?, note)?))
        }
        Action::Mute => {
            let id = target()?;
            let told =
                format!("Muted: it will not be recalled. To erase it, the user can run `ibid memory forget {id}`.");
            Ok(changed(ibid, &told, ibid.mute_memory(&id, true)?))
        }
    }
}

/// What is muted or superseded is left out, so that it is not mentioned again.
fn list(ibid: &Ibid, query: Option<&str>, offset: usize) -> Result<Reply> {
    let mut all = query.map_or_else(|| ibid.memories(), |query| ibid.search_memories(query))?;
    all.retain(|memory| matches!(memory.status, MemoryStatus::Current | MemoryStatus::Elapsed));
    let total = all.len();
    let mut page: Vec<Memory> = all.into_iter().skip(offset).take(MEMORIES_PER_PAGE).collect();
    let mut lines = fitting(page.iter().map(|memory| line(ibid, memory)));
    page.truncate(lines.len());
    page.iter_mut().for_each(shorten_evidence);
    let next_offset = Some(offset.saturating_add(page.len())).filter(|&next| next < total);
    lines.extend(page.is_empty().then(|| "There are no such memories.".into()));
    lines.extend(next_offset.map(|offset| format!("More follow with offset {offset}.")));
    Ok(Reply::new(&lines, json!({ "memories": page, "next_offset": next_offset })))
}

pub fn summary(ibid: &Ibid) -> Result<String> {
    if !ibid.settings()?.memory {
        return Ok(marked(&["The user has paused memory.".into()]));
    }
    let summary = ibid.summary()?;
    let topics = summary.topics.iter().flat_map(|topic| {
        [format!("Topic {}:", label(&topic.topic))].into_iter().chain(topic.memories.iter().map(|one| line(ibid, one)))
    });
    let lines = fitting(topics);
    Ok(marked(&if lines.is_empty() { vec!["Nothing is known yet.".into()] } else { lines }))
}

/// The first lines, up to the one that fills a page.
fn fitting(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut bytes = 0;
    let has_room = |line: &String| {
        bytes += line.len();
        bytes - line.len() < PAGE_BYTES
    };
    lines.take_while(has_room).collect()
}

fn changed(ibid: &Ibid, told: &str, mut memory: Memory) -> Reply {
    shorten_evidence(&mut memory);
    Reply::new(&[told.to_owned(), line(ibid, &memory)], json!(memory))
}

fn line(ibid: &Ibid, memory: &Memory) -> String {
    let by = if memory.attributed_to == ibid::Role::Assistant { ", noted by the assistant" } else { "" };
    let source = memory.evidence.last().map(|quote| format!(" [{}]", quote.cite)).unwrap_or_default();
    format!("{} {} {}{by}{source}", memory.id, quote(&memory.text), day(ibid, Some(memory.said)))
}

fn shorten_evidence(memory: &mut Memory) {
    memory.evidence.drain(..memory.evidence.len().saturating_sub(QUOTES));
    memory.evidence.iter_mut().for_each(|evidence| evidence.quote.truncate(cut(&evidence.quote, QUOTE_BYTES).len()));
}
