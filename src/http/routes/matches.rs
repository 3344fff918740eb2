//! A search that a person pages through.

use std::collections::HashMap;

use axum::Json;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::turns::{Found, query};
use crate::http::auth::Caller;
use crate::http::problem::Answer;
use crate::http::route::Nothing;
use crate::request::Search;

#[derive(Deserialize, JsonSchema)]
pub struct WhichMatches {
    /// Leave out this many of the first hits.
    #[serde(default)]
    offset: u32,
    /// Only the hits that `times` counts from this second since 1970 on.
    from: Option<i64>,
    /// Only those that it counts before this second.
    until: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Matches {
    #[serde(flatten)]
    found: Found,
    /// How many hits all the pages hold.
    total: usize,
    /// Of those, how many hold a word of the query. The others are only the nearest that there are.
    with_words: usize,
    /// When those were said: the start of each quarter of an hour, in seconds since 1970, and its count.
    times: Vec<(i64, usize)>,
}

pub fn list(caller: &Caller, _: Nothing, which: WhichMatches, asked: Search) -> Answer<Json<Matches>> {
    let time = |second: Option<i64>, or: Timestamp| {
        second.and_then(|second| Timestamp::from_second(second).ok()).unwrap_or(or)
    };
    let span = which.from.or(which.until).map(|_| time(which.from, Timestamp::MIN)..time(which.until, Timestamp::MAX));
    let crate::Matches { mut results, total, with_words, times } =
        caller.ibid.matches(query(caller, asked)?, which.offset as usize, span)?;
    // A chat without a title goes by its first prompt, as in the list of chats.
    let mut titles = HashMap::new();
    for message in results.hits.iter_mut().map(|hit| &mut hit.message).filter(|message| message.title.is_none()) {
        let title = || caller.ibid.chat(&message.chat_id, message.source.as_deref()).ok()?.title;
        message.title = titles.entry((message.chat_id.clone(), message.source.clone())).or_insert_with(title).clone();
    }
    Ok(Json(Matches { found: results.into(), total, with_words, times: times.into_iter().collect() }))
}
