//! The tools that read past chats.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Handler;
use super::reply::{PAGE_BYTES, byline, day, elsewhere, fitting, label, marked};
use crate::{Assistant, Cite, Cited, Error, Hit, Message, Result, Role, quote, request};

/// So many hits or chats share a page, and a call for more gets more room.
const USUAL: u32 = 10;
const MOST_HITS: u32 = 20;
const MOST_CHATS: u32 = 50;
const MOST_AROUND: u32 = 10;
/// About what a message's citation and byline take.
const HEADING_BYTES: usize = 64;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    /// A citation from another tool, such as 7k2m9x4qv1bd:0-118. Give this or chat_id.
    cite: Option<String>,
    /// With cite, the turns on each side: 2 by default, and at most 10.
    around: Option<u32>,
    /// A chat to read from its start.
    chat_id: Option<String>,
    /// The chat's source, where two use the same id.
    source: Option<String>,
    /// With chat_id, the cursor that the page before ended with.
    cursor: Option<String>,
}

/// As much of a message as a page has room for.
struct Part {
    message: Message,
    end: usize,
    cite: Cite,
    /// Opens what follows `end`.
    rest: Option<Cite>,
    superseded: bool,
}

pub fn search(handler @ Handler { assistant, .. }: &Handler, mut asked: request::Search) -> Result<String> {
    let limit = *asked.limit.insert(asked.limit.unwrap_or(USUAL).clamp(1, MOST_HITS));
    let mut results = assistant.search(asked.resolve(&assistant.now())?)?;
    results.warnings.iter_mut().for_each(|warning| handler.tell(warning));
    let mut lines = results.warnings;
    match () {
        () if results.hits.is_empty() => lines.push("Nothing was found. Try other words, or no filter.".into()),
        () if results.weak => lines.push("Nothing matches well. These are only the nearest passages.".into()),
        () => {}
    }
    lines.extend(fitting(results.hits.iter().map(|hit| passage(assistant, hit)), room_for(limit)));
    Ok(marked(&lines))
}

fn passage(assistant: &Assistant, Hit { message, cite, answer, .. }: &Hit) -> String {
    let title = message.title.as_deref().filter(|_| message.role != Role::Other);
    let title = title.map(|title| format!(", in {}", label(title))).unwrap_or_default();
    let reply = answer.as_ref().map(|answer| format!("\n  reply [{}]: {}", answer.cite, quote(&answer.text)));
    let (who, project) = (byline(assistant, message), elsewhere(assistant, message.project.as_deref()));
    format!("[{cite}] {who}{title}{project}: {}{}", quote(&message.text), reply.unwrap_or_default())
}

fn room_for(limit: u32) -> usize {
    PAGE_BYTES * limit.max(USUAL) as usize / USUAL as usize
}

pub fn recent(Handler { assistant, .. }: &Handler, asked: request::Chats) -> Result<String> {
    let (start, limit) = (asked.offset.unwrap_or(0), asked.limit.unwrap_or(USUAL).clamp(1, MOST_CHATS));
    let request::ChatList { chats, more } = assistant.list_chats(&request::Chats { limit: Some(limit), ..asked })?;
    let line = |chat: &crate::Chat| {
        let (title, source) = (label(chat.title.as_deref().unwrap_or("untitled")), label(&chat.source));
        let (when, id) = (day(assistant, chat.updated), quote(&chat.chat_id));
        let (project, messages) = (elsewhere(assistant, chat.project.as_deref()), chat.messages);
        let entry =
            format!("{when} {title}{project}: {messages} messages, chat_id {id}, source {source}\n{}", chat.brief());
        entry.trim_end().to_owned()
    };
    let mut lines = fitting(chats.iter().map(line), room_for(limit));
    let next_offset = (more || lines.len() < chats.len()).then(|| start.saturating_add(lines.len() as u32));
    lines.extend(chats.is_empty().then(|| "There are no such chats.".into()));
    lines.extend(next_offset.map(|offset| format!("Older chats follow with offset {offset}.")));
    Ok(marked(&lines))
}

pub fn read(Handler { assistant, .. }: &Handler, read: Read) -> Result<String> {
    let (parts, next_cursor) = match (&read.cite, &read.chat_id) {
        (Some(cite), _) => (around(assistant, cite.parse()?, read.around.unwrap_or(2).min(MOST_AROUND))?, None),
        (None, Some(chat_id)) => page(assistant.show_chat(chat_id, read.source.as_deref())?.messages, read.cursor)?,
        (None, None) => return Err(Error::Invalid("give a cite or a chat_id, from a search or recent_chats".into())),
    };
    let heading = parts.first().map(|Part { message, .. }| {
        let (title, project) = (message.title.as_deref(), elsewhere(assistant, message.project.as_deref()));
        let title = title.map_or("A chat".into(), label);
        format!("{title}{project}, chat_id {}", quote(&message.chat_id))
    });
    let mut lines = Vec::from_iter(heading);
    for Part { message, cite, rest, superseded, .. } in &parts {
        let edited = if *superseded { ", since edited or removed" } else { "" };
        lines.push(format!("[{cite}] {}{edited}: {}", byline(assistant, message), quote(&message.text)));
        lines.extend(rest.map(|rest| format!("  It goes on at {rest}.")));
    }
    lines.extend(next_cursor.iter().map(|cursor| format!("The chat goes on with cursor \"{cursor}\".")));
    Ok(marked(&lines))
}

/// The cited message gets half of the page, and the others share the rest.
fn around(assistant: &Assistant, cite: Cite, turns: u32) -> Result<Vec<Part>> {
    let messages = assistant.show(cite, turns)?.messages;
    let share = (PAGE_BYTES / 2 / messages.len().saturating_sub(1).max(1)).saturating_sub(HEADING_BYTES);
    let part = |cited: Cited| {
        let is_centre = cited.cite == cite;
        let room = if is_centre { PAGE_BYTES / 2 } else { share };
        let start = if is_centre && cite.range().end > room { cite.range().start } else { 0 };
        Part::of(cited, start..start.saturating_add(room))
    };
    Ok(messages.into_iter().map(part).collect())
}

/// A cursor is a message's place and a byte within it, so that one long message can fill several pages.
fn page(messages: Vec<Cited>, cursor: Option<String>) -> Result<(Vec<Part>, Option<String>)> {
    let parse = |cursor: &str| cursor.split_once('.').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
    let place = cursor.as_deref().map_or(Some((0, 0)), parse).filter(|&(first, _)| first < messages.len().max(1));
    let (first, mut start): (usize, usize) =
        place.ok_or_else(|| Error::Invalid("that is no cursor of this chat. Leave it out to start again".into()))?;
    let (mut parts, mut room) = (Vec::new(), PAGE_BYTES);
    for (number, cited) in messages.into_iter().enumerate().skip(first) {
        if !parts.is_empty() && cited.message.text.len() + HEADING_BYTES > room {
            return Ok((parts, Some(format!("{number}.0"))));
        }
        let part = Part::of(cited, start..start.saturating_add(room));
        let goes_on = part.rest.map(|_| format!("{number}.{}", part.end));
        (room, start) = (room.saturating_sub(part.message.text.len() + HEADING_BYTES), 0);
        parts.push(part);
        if goes_on.is_some() {
            return Ok((parts, goes_on));
        }
    }
    Ok((parts, None))
}

impl Part {
    fn of(Cited { mut message, cite, superseded, .. }: Cited, bytes: Range<usize>) -> Self {
        let length = message.text.len();
        let (start, end) = (message.text.floor_char_boundary(bytes.start), message.text.floor_char_boundary(bytes.end));
        message.text = message.text[start..end].to_owned();
        let rest = (end < length).then(|| cite.with_range(end..length));
        let cite = if start == 0 && end == length { cite } else { cite.with_range(start..end) };
        Self { message, end, cite, rest, superseded }
    }
}
