//! What an assistant calls on each turn.

use std::ops::Range;

use axum::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::drop_paths;
use crate::http::auth::{Caller, beyond};
use crate::http::problem::{Answer, bounded};
use crate::http::route::Nothing;
use crate::request::{Recall, Search, Turns, clock};
use crate::{Cite, Error, Hit, ImportReport, Message, Pack, Query, Results};

const MAX_MESSAGES: usize = 1000;
const MAX_HITS: u32 = 500;
const MAX_BUDGET: usize = 200_000;
const MAX_WINDOW: usize = 1000;

pub fn add(caller: &Caller, _: Nothing, _: Nothing, turns: Turns) -> Answer<Json<ImportReport>> {
    bounded("the number of messages", turns.messages.len(), 1..=MAX_MESSAGES)?;
    let turns = turns.resolve()?;
    for message in &turns.messages {
        if let Some(project) = &caller.fixed_project
            && !stays_in(project, message, caller)?
        {
            return Err(beyond(project));
        }
    }
    let mut report = caller.ibid.add_resolved(turns)?;
    report.warnings.iter_mut().for_each(drop_paths);
    Ok(Json(report))
}

/// Adding to a chat from elsewhere would change it, and could draw it into the project.
fn stays_in(project: &str, message: &Message, caller: &Caller) -> crate::Result<bool> {
    if message.project.as_ref().is_some_and(|named| named != project)
        || message.project_mode.is_some()
        || (message.project.is_some() && message.repository.is_some())
    {
        return Ok(false);
    }
    match caller.owner.chat(&message.chat_id, Some(message.source.as_deref().unwrap_or("native"))) {
        Ok(chat) => Ok(chat.project.as_deref() == Some(project)),
        Err(Error::NotFound(_)) => Ok(true),
        Err(error) => Err(error),
    }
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
    understood: Option<crate::Understood>,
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
    Ok(Json(caller.ibid.search(query(caller, asked)?)?.into()))
}

pub fn query(caller: &Caller, asked: Search) -> Answer<Query> {
    asked.limit.map(|limit| bounded("limit", limit, 1..=MAX_HITS)).transpose()?;
    Ok(asked.resolve(&caller.ibid.now())?)
}

impl From<Results> for Found {
    fn from(Results { hits, pending, weak, understood, mut warnings, .. }: Results) -> Self {
        warnings.iter_mut().for_each(drop_paths);
        let pair = |range: &Range<usize>| [range.start, range.end];
        let hits =
            hits.into_iter().map(|hit| MarkedHit { matches: hit.matches.iter().map(pair).collect(), hit }).collect();
        Self { hits, pending, weak, understood, warnings }
    }
}

pub fn recall(caller: &Caller, _: Nothing, _: Nothing, asked: Recall) -> Answer<Json<Pack>> {
    asked.budget.map(|budget| bounded("budget", budget, 0..=MAX_BUDGET)).transpose()?;
    asked.window.map(|window| bounded("window", window, 0..=MAX_WINDOW)).transpose()?;
    let mut pack = caller.ibid.at(clock(asked.now.as_deref(), &caller.ibid.now())?).recall(asked)?;
    pack.warnings.iter_mut().for_each(drop_paths);
    Ok(Json(pack))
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
