//! Memories, and the dreams that make them.

use axum::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::drop_paths;
use crate::http::auth::Caller;
use crate::http::problem::Answer;
use crate::http::route::Nothing;
use crate::request::{DreamList, Dreams, Labels, Memories, MemoryList, Remember};
use crate::{Dream, DreamOptions, DreamReport, Memory, MemoryVersion, Pin, Summary};

pub fn list(caller: &Caller, _: Nothing, which: Memories, _: Nothing) -> Answer<Json<MemoryList>> {
    Ok(Json(caller.ibid.list_memories(&which)?))
}

#[derive(Serialize, JsonSchema)]
pub struct Saved {
    #[serde(flatten)]
    memory: Memory,
    /// If it repeats a memory, and so has joined it: what that said until now.
    #[serde(skip_serializing_if = "Option::is_none")]
    joined: Option<String>,
}

pub fn save(caller: &Caller, _: Nothing, _: Nothing, said: Remember) -> Answer<Json<Saved>> {
    let (before, memory) = (caller.ibid.memories()?, caller.ibid.remember(said)?);
    let joined = before.into_iter().find(|known| known.id == memory.id).map(|known| known.statement);
    Ok(Json(Saved { memory, joined }))
}

pub fn read(caller: &Caller, id: String, _: Nothing, _: Nothing) -> Answer<Json<Memory>> {
    Ok(Json(caller.ibid.memory(&id)?))
}

/// What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Change {
    text: Option<String>,
    #[serde(flatten)]
    labels: Labels,
    pin: Option<Pin>,
    muted: Option<bool>,
}

pub fn change(caller: &Caller, id: String, _: Nothing, change: Change) -> Answer<Json<Memory>> {
    let Change { text, labels, pin, muted } = change;
    let note = labels.note(text);
    // The edit comes first, so that a refused one changes nothing.
    let mut memory = if note.is_empty() { caller.ibid.memory(&id) } else { caller.ibid.edit_memory(&id, note) }?;
    if let Some(pin) = pin {
        memory = caller.ibid.pin_memory(&memory.id, pin)?;
    }
    if let Some(muted) = muted {
        memory = caller.ibid.mute_memory(&memory.id, muted)?;
    }
    Ok(Json(memory))
}

pub fn erase(caller: &Caller, id: String, _: Nothing, _: Nothing) -> Answer<Json<Memory>> {
    Ok(Json(caller.ibid.forget_memory(&id)?))
}

#[derive(Serialize, JsonSchema)]
pub struct Versions {
    /// The oldest first.
    versions: Vec<MemoryVersion>,
}

pub fn history(caller: &Caller, id: String, _: Nothing, _: Nothing) -> Answer<Json<Versions>> {
    Ok(Json(Versions { versions: caller.ibid.memory_history(&id)? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WhichVersion {
    /// By default, the last that differs.
    version: Option<u32>,
}

pub fn restore(caller: &Caller, id: String, _: Nothing, asked: WhichVersion) -> Answer<Json<Memory>> {
    Ok(Json(caller.ibid.restore_memory(&id, asked.version)?))
}

pub fn summary(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Summary>> {
    Ok(Json(caller.ibid.summary()?))
}

pub fn dreams(caller: &Caller, _: Nothing, which: Dreams, _: Nothing) -> Answer<Json<DreamList>> {
    Ok(Json(caller.ibid.list_dreams(&which)?))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HowToDream {
    /// Report the changes, and make none.
    dry_run: bool,
    /// Derive everything again from the chats.
    rebuild: bool,
}

pub fn dream(caller: &Caller, _: Nothing, _: Nothing, how: HowToDream) -> Answer<Json<DreamReport>> {
    let mut report = caller.whole_store()?.dream(&DreamOptions::default().dry_run(how.dry_run).rebuild(how.rebuild))?;
    report.warnings.iter_mut().for_each(drop_paths);
    Ok(Json(report))
}

#[derive(Serialize, JsonSchema)]
pub struct Withdrawal {
    /// How many would be withdrawn, before the chats are read again.
    memories: u64,
}

pub fn rebuild(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Withdrawal>> {
    Ok(Json(Withdrawal { memories: caller.whole_store()?.preview_rebuild()? }))
}

pub fn undo_dream(caller: &Caller, id: i64, _: Nothing, _: Nothing) -> Answer<Json<Dream>> {
    Ok(Json(caller.whole_store()?.undo_dream(Some(id))?))
}
