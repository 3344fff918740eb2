//! The tools that read and change memories, and the summary.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Handler;
use super::reply::{PAGE_BYTES, day, fitting, label, marked};
use crate::{Assistant, Error, Memory, Result, advice, quote, request};

const LARGEST_BUDGET: usize = 8000;
const MEMORIES_PER_PAGE: usize = 30;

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
    /// To list: the offset that the page before ended with.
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

pub fn recall(handler @ Handler { assistant, .. }: &Handler, mut asked: request::Recall) -> Result<String> {
    asked.budget = asked.budget.map(|budget| budget.min(LARGEST_BUDGET));
    let mut pack = assistant.recall(asked)?;
    pack.warnings.iter_mut().for_each(|warning| handler.tell(warning));
    let nothing = || [&["Nothing is stored that bears on this.".to_owned()], &pack.warnings[..]].concat();
    Ok(if pack.text.is_empty() { marked(&nothing()) } else { pack.text })
}

pub fn remember(Handler { assistant, .. }: &Handler, asked: request::Remember) -> Result<String> {
    Ok(changed(assistant, "Saved.", &assistant.remember(asked)?))
}

pub fn manage(Handler { assistant, reword, .. }: &Handler, manage: Manage) -> Result<String> {
    let missing = |what: &str| Error::Invalid(format!("this action needs {what}. The action list gives the ids"));
    let id = manage.id.as_deref().ok_or_else(|| missing("an id"));
    match manage.action {
        Action::List => list(assistant, manage.query.as_deref(), manage.offset.unwrap_or(0)),
        Action::Correct => {
            let corrected = assistant.correct(id?, manage.text.ok_or_else(|| missing("a text"))?)?;
            Ok(changed(assistant, "Corrected. The old wording stays in its history.", &corrected))
        }
        Action::Mute => {
            let told = reword(&format!("Muted: it will not be recalled. The user {}.", advice::ERASE_MEMORY));
            Ok(changed(assistant, &told, &assistant.mute(id?)?))
        }
    }
}

fn list(assistant: &Assistant, query: Option<&str>, offset: usize) -> Result<String> {
    let all = assistant.memories(query)?;
    let page = all.iter().skip(offset).take(MEMORIES_PER_PAGE);
    let mut lines = fitting(page.map(|memory| line(assistant, memory)), PAGE_BYTES);
    let next_offset = Some(offset.saturating_add(lines.len())).filter(|&next| next < all.len());
    lines.extend(lines.is_empty().then(|| "There are no such memories.".into()));
    lines.extend(next_offset.map(|offset| format!("More follow with offset {offset}.")));
    Ok(marked(&lines))
}

pub fn summary(Handler { assistant, .. }: &Handler) -> Result<String> {
    let Some(summary) = assistant.summary()? else {
        let paused = "The user has paused memory.";
        let is_unavailable = assistant.is_memory_unavailable()?;
        return Ok(marked(&[if is_unavailable { "The organisation has switched memory off." } else { paused }.into()]));
    };
    let topics = summary.topics.iter().flat_map(|topic| {
        [format!("Topic {}:", label(&topic.topic))]
            .into_iter()
            .chain(topic.memories.iter().map(|one| line(assistant, one)))
    });
    let lines = fitting(topics, PAGE_BYTES);
    Ok(marked(&if lines.is_empty() { vec!["Nothing is known yet.".into()] } else { lines }))
}

fn changed(assistant: &Assistant, told: &str, memory: &Memory) -> String {
    let replaced = memory.replaced.iter().map(|old| format!("It replaces {} {}", old.id, quote(&old.text)));
    marked(&[told.to_owned(), line(assistant, memory)].into_iter().chain(replaced).collect::<Vec<_>>())
}

fn line(assistant: &Assistant, memory: &Memory) -> String {
    let by = if memory.attributed_to == crate::Role::Assistant { ", noted by the assistant" } else { "" };
    let source = memory.evidence.last().map(|quote| format!(" [{}]", quote.cite)).unwrap_or_default();
    format!("{} {} {}{by}{source}", memory.id, quote(&memory.text), day(assistant, Some(memory.said)))
}
