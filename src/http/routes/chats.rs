//! Lists, opens and moves chats.

use axum::Json;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::auth::Caller;
use crate::http::markdown::{Node, blocks};
use crate::http::problem::{Answer, Problem, bounded};
use crate::http::route::Nothing;
use crate::request::{ChatList, Chats};
use crate::{Chat, ChatMode, Cite, Cited};

const MAX_AROUND: u32 = 100;
const MAX_PAGE: u32 = 1000;
const DEFAULT_PAGE: u32 = 100;

#[derive(Serialize, JsonSchema)]
struct Shown {
    #[serde(flatten)]
    cited: Cited,
    /// The text as parsed Markdown, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks: Option<Vec<Node>>,
}

fn shown(messages: impl IntoIterator<Item = Cited>, markdown: bool) -> Vec<Shown> {
    messages.into_iter().map(|cited| Shown { blocks: markdown.then(|| blocks(&cited.message.text)), cited }).collect()
}

#[derive(Deserialize, JsonSchema)]
pub struct Around {
    /// Also this many messages on each side.
    #[serde(default)]
    #[schemars(range(max = MAX_AROUND))]
    around: u32,
    /// Adds `blocks` to each message.
    #[serde(default)]
    markdown: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Messages {
    /// In the chat's order.
    messages: Vec<Shown>,
}

pub fn cited(caller: &Caller, cite: Cite, asked: Around, _: Nothing) -> Answer<Json<Messages>> {
    let excerpt = caller.ibid.show(cite, bounded("around", asked.around, 0..=MAX_AROUND)?)?;
    Ok(Json(Messages { messages: shown(excerpt.messages, asked.markdown) }))
}

fn page_size(limit: Option<u32>) -> Answer<u32> {
    bounded("limit", limit.unwrap_or(DEFAULT_PAGE), 1..=MAX_PAGE)
}

pub fn list(caller: &Caller, _: Nothing, asked: Chats, _: Nothing) -> Answer<Json<ChatList>> {
    Ok(Json(caller.ibid.list_chats(&Chats { limit: Some(page_size(asked.limit)?), ..asked })?))
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichMessages {
    /// The chat's source, where two use the same id.
    source: Option<String>,
    /// Leave out this many of the first messages.
    #[serde(default)]
    offset: u32,
    /// How many messages. By default 100.
    #[schemars(range(min = 1, max = MAX_PAGE))]
    limit: Option<u32>,
    /// In place of `offset`, centre the page on this citation.
    at: Option<Cite>,
    /// Adds `blocks` to each message.
    #[serde(default)]
    markdown: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ChatPage {
    chat: Chat,
    /// In the chat's order.
    messages: Vec<Shown>,
    /// How many messages come before these.
    offset: usize,
    /// How many the chat has.
    total: usize,
}

pub fn read(caller: &Caller, chat_id: String, asked: WhichMessages, _: Nothing) -> Answer<Json<ChatPage>> {
    let limit = page_size(asked.limit)? as usize;
    let centre = asked.at.map(|cite| caller.ibid.show(cite, 0)).transpose()?;
    let centre = centre.and_then(|mut excerpt| excerpt.messages.pop()).map(|cited| cited.message);
    let source = asked.source.or_else(|| centre.as_ref()?.source.clone());
    let all = caller.ibid.show_chat(&chat_id, source.as_deref())?.messages;
    let source = source.or_else(|| all.first()?.message.source.clone());
    let (chat, total) = (caller.ibid.chat(&chat_id, source.as_deref())?, all.len());
    let offset = match centre {
        None => asked.offset as usize,
        Some(centre) => {
            let is_centre = |cited: &Cited| centre.chat_id == chat_id && cited.message.message_id == centre.message_id;
            let at = all.iter().position(is_centre).ok_or_else(|| {
                Problem::new(StatusCode::NOT_FOUND, "`at` cites no message of this chat. Open it under /v1/citations")
            })?;
            at.saturating_sub(limit / 2).min(total.saturating_sub(limit))
        }
    };
    Ok(Json(ChatPage {
        chat,
        messages: shown(all.into_iter().skip(offset).take(limit), asked.markdown),
        offset,
        total,
    }))
}

#[derive(Deserialize, JsonSchema)]
pub struct WhichChat {
    /// The chat's source, where two use the same id.
    source: Option<String>,
}

/// What is left out stays as it is. No later import undoes a change.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChatChange {
    /// The project to move it to. An empty name takes it out of any.
    project: Option<String>,
    mode: Option<ChatMode>,
}

pub fn change(caller: &Caller, chat_id: String, which: WhichChat, change: ChatChange) -> Answer<Json<Chat>> {
    let (ibid, source) = (caller.whole_store()?, which.source.as_deref());
    // The move comes last, since it may take the chat out of sight.
    let chat =
        change.mode.map_or_else(|| ibid.chat(&chat_id, source), |mode| ibid.set_chat_mode(&chat_id, source, mode))?;
    Ok(Json(match change.project.as_deref() {
        Some(project) => ibid.move_chat(&chat_id, source, Some(project).filter(|name| !name.is_empty()))?,
        None => chat,
    }))
}
