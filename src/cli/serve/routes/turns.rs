//! What an assistant calls on each turn.

use std::ops::Range;

use axum::Json;
use ibid::{By, Cite, Error, Hit, ImportReport, Message, Mode, Pack, Query, Recall, Results, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::args::FilterArgs;
use crate::serve::auth::{Caller, beyond};
use crate::serve::problem::{Answer, bounded};
use crate::serve::route::Nothing;

const MAX_MESSAGES: usize = 1000;
const MAX_HITS: usize = 500;
const MAX_BUDGET: usize = 200_000;
const MAX_WINDOW: usize = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Turns {
    /// One without a time is given the present. Sending one again changes nothing.
    #[schemars(length(min = 1, max = MAX_MESSAGES))]
    messages: Vec<Message>,
}

pub fn add(caller: &Caller, _: Nothing, _: Nothing, Turns { messages }: Turns) -> Answer<Json<ImportReport>> {
    bounded("the number of messages", messages.len(), 1..=MAX_MESSAGES)?;
    for message in &messages {
        if let Some(project) = &caller.fixed_project
            && !stays_in(project, message, caller)?
        {
            return Err(beyond(project));
        }
    }
    Ok(Json(caller.ibid.add(messages)?))
}

/// Adding to a chat from elsewhere would change it, and could draw it into the project.
fn stays_in(project: &str, message: &Message, caller: &Caller) -> ibid::Result<bool> {
    if message.project.as_ref().is_some_and(|named| named != project) || message.project_mode.is_some() {
        return Ok(false);
    }
    match caller.owner.chat(&message.chat_id, Some(message.source.as_deref().unwrap_or("native"))) {
        Ok(chat) => Ok(chat.project.as_deref() == Some(project)),
        Err(Error::NotFound(_)) => Ok(true),
        Err(error) => Err(error),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Any text. A "quoted phrase" must occur.
    query: String,
    /// How many hits. By default 10.
    #[schemars(range(min = 1, max = MAX_HITS))]
    limit: Option<usize>,
    by: Option<By>,
    mode: Option<Mode>,
    #[serde(flatten)]
    filter: FilterArgs,
    role: Option<Role>,
    /// Only this chat.
    chat_id: Option<String>,
    /// The clock that dates are read against. An offset in it names the time zone.
    now: Option<String>,
    /// Adds what was understood of the query, and each hit's signals.
    #[serde(default)]
    explain: bool,
}

/// The answer to a search, with what to highlight.
#[derive(Serialize, JsonSchema)]
pub struct Found {
    /// The best first.
    hits: Vec<MarkedHit>,
    /// Chunks that are not embedded yet, and can be found only by their words.
    pending: u64,
    /// Nothing matches well: the hits are only the nearest that there are.
    weak: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    understood: Option<ibid::Understood>,
    /// Why the search was less than asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct MarkedHit {
    #[serde(flatten)]
    hit: Hit,
    /// The UTF-8 byte ranges of `text` that match the query's words.
    matches: Vec<[usize; 2]>,
}

pub fn search(caller: &Caller, _: Nothing, _: Nothing, asked: Search) -> Answer<Json<Found>> {
    let now = caller.clock(asked.now.as_deref())?;
    let filter = asked.role.into_iter().fold(asked.filter.resolve(&now)?, ibid::Filter::role);
    let query = Query::new(asked.query)
        .limit(bounded("limit", asked.limit.unwrap_or(10), 1..=MAX_HITS)?)
        .by(asked.by.unwrap_or_default())
        .mode(asked.mode.unwrap_or_default())
        .filter(asked.chat_id.into_iter().fold(filter, ibid::Filter::chat))
        .explain(asked.explain)
        .now(now);
    let Results { hits, pending, weak, understood, warnings, .. } = caller.ibid.search(query)?;
    let pair = |range: &Range<usize>| [range.start, range.end];
    let hits = hits.into_iter().map(|hit| MarkedHit { matches: hit.matches.iter().map(pair).collect(), hit }).collect();
    Ok(Json(Found { hits, pending, weak, understood, warnings }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// What the user has just said.
    question: String,
    /// The most tokens that the pack may take. By default 1000.
    #[schemars(range(max = MAX_BUDGET))]
    budget: Option<usize>,
    /// Adds this chat's last turns, and a summary of its earlier ones.
    chat_id: Option<String>,
    /// The chat's source, where two use the same id.
    source: Option<String>,
    /// How many of the last turns stand whole. By default 6.
    #[schemars(range(max = MAX_WINDOW))]
    window: Option<usize>,
    /// The clock that dates and plans are read against.
    now: Option<String>,
}

pub fn recall(caller: &Caller, _: Nothing, _: Nothing, asked: Question) -> Answer<Json<Pack>> {
    let mut request = Recall::new(asked.question);
    if let Some(budget) = asked.budget {
        request = request.budget(bounded("budget", budget, 0..=MAX_BUDGET)?);
    }
    if let Some(window) = asked.window {
        request = request.window(bounded("window", window, 0..=MAX_WINDOW)?);
    }
    if let Some(chat_id) = asked.chat_id {
        request = request.chat(chat_id, asked.source.as_deref());
    }
    Ok(Json(caller.ibid.at(caller.clock(asked.now.as_deref())?).recall(request)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    cite: Cite,
    relevant: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Votes {
    /// Where the message now stands, from -3 to 3.
    votes: i32,
}

pub fn feedback(caller: &Caller, _: Nothing, _: Nothing, verdict: Verdict) -> Answer<Json<Votes>> {
    Ok(Json(Votes { votes: caller.ibid.feedback(verdict.cite, verdict.relevant)? }))
}
