//! The store as a whole: its status, switches and projects, erasure and export.

use std::fs::File;
use std::io::{self, BufWriter, IntoInnerError, Write};

use axum::Json;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::auth::Caller;
use crate::http::download::{Download, Format};
use crate::http::problem::{Answer, Problem};
use crate::http::route::Nothing;
use crate::{ForgetReport, Holdings, Project, ProjectMode, Settings, Status, request};

#[derive(Serialize, JsonSchema)]
pub struct Session {
    /// The project that this request looks from, if any.
    project: Option<String>,
    /// The token can look from nowhere else.
    fixed: bool,
    /// The token may not write.
    read_only: bool,
    /// The server's clock, if it was given one in place of the system's.
    now: Option<String>,
}

pub fn session(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Session>> {
    let (fixed, now) = (caller.fixed_project.is_some(), caller.fixed_now.map(|now| now.to_string()));
    Ok(Json(Session { project: caller.project.clone(), fixed, read_only: caller.read_only, now }))
}

pub fn status(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Status>> {
    Ok(Json(caller.whole_store()?.status()?.without_paths()))
}

/// Name one thing to forget.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WhatToForget {
    #[serde(flatten)]
    what: request::Forget,
    /// Erase it for good. Without this, the answer is a preview.
    #[serde(default)]
    confirm: bool,
}

pub fn forget(caller: &Caller, _: Nothing, _: Nothing, asked: WhatToForget) -> Answer<Json<ForgetReport>> {
    let what = asked.what.resolve(&caller.ibid.now())?;
    let mut report = if asked.confirm { caller.ibid.forget(&what) } else { caller.ibid.preview_forget(&what) }?;
    report.set_aside = report.set_aside.iter().filter_map(|folder| folder.file_name()).map(Into::into).collect();
    Ok(Json(report))
}

/// Name one thing, as it was named to forget it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WhatToLift {
    #[serde(flatten)]
    what: request::Forget,
}

#[derive(Serialize, JsonSchema)]
pub struct Lifted {
    /// How many forgotten messages may be added again.
    lifted: u64,
}

pub fn lift(caller: &Caller, _: Nothing, _: Nothing, asked: WhatToLift) -> Answer<Json<Lifted>> {
    Ok(Json(Lifted { lifted: caller.ibid.lift(&asked.what.resolve(&caller.ibid.now())?)? }))
}

pub fn settings(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Settings>> {
    Ok(Json(caller.ibid.settings()?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewValue {
    /// `on` or `off`, or for keep-chats and keep-memories a number of days.
    value: Setting,
    /// Go ahead even if that erases something. Without this, the answer is then 409, and says how much.
    #[serde(default)]
    confirm: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "give \"on\", \"off\" or a number of days")]
enum Setting {
    Word(String),
    Switch(bool),
    Days(u16),
}

pub fn configure(caller: &Caller, key: String, _: Nothing, new: NewValue) -> Answer<Json<Settings>> {
    let value = match new.value {
        Setting::Word(word) => word,
        Setting::Switch(on) => on.to_string(),
        Setting::Days(days) => days.to_string(),
    };
    let ibid = caller.whole_store()?;
    let loss = ibid.preview_configure(&key, &value)?;
    if !loss.is_empty() && !new.confirm {
        let message = format!(r#"this would erase {loss}. Nothing was changed: send "confirm": true to go ahead"#);
        return Err(Problem::new(StatusCode::CONFLICT, message));
    }
    Ok(Json(ibid.configure(&key, &value)?))
}

#[derive(Deserialize, JsonSchema)]
pub struct Candidate {
    /// As for setting it. By default `off`.
    value: Option<String>,
}

/// Over the whole store, closed projects included.
#[derive(Serialize, JsonSchema)]
pub struct Loss {
    /// The chats that would go whole.
    chats: u64,
    messages: u64,
    memories: u64,
}

pub fn loss(caller: &Caller, key: String, asked: Candidate, _: Nothing) -> Answer<Json<Loss>> {
    let loss = caller.whole_store()?.preview_configure(&key, asked.value.as_deref().unwrap_or("off"))?;
    Ok(Json(Loss { chats: loss.chats, messages: loss.messages, memories: loss.memories }))
}

#[derive(Serialize, JsonSchema)]
pub struct Projects {
    projects: Vec<Project>,
}

pub fn projects(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Projects>> {
    Ok(Json(Projects { projects: caller.ibid.projects()? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMode {
    mode: ProjectMode,
}

pub fn set_project(caller: &Caller, name: String, _: Nothing, new: NewMode) -> Answer<Json<Projects>> {
    caller.whole_store()?.set_project_mode(&name, new.mode)?;
    projects(caller, Nothing {}, Nothing {}, Nothing {})
}

pub fn holdings(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Holdings>> {
    Ok(Json(caller.ibid.holdings()?))
}

pub enum MessageLines {}

impl Format for MessageLines {
    const CONTENT_TYPE: &str = "application/x-ndjson";
    const FILE_NAME: &str = "ibid-messages.jsonl";
}

pub fn export_messages(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Download<MessageLines>> {
    let mut file = BufWriter::new(tempfile::tempfile()?);
    caller.ibid.export(|message| {
        writeln!(file, "{}", serde_json::to_string(&message).map_err(io::Error::from)?).map_err(Problem::from)
    })?;
    Ok(Download::of(file.into_inner().map_err(IntoInnerError::into_error)?)?)
}

pub enum MemoryZip {}

impl Format for MemoryZip {
    const CONTENT_TYPE: &str = "application/zip";
    const FILE_NAME: &str = "ibid-memories.zip";
}

pub fn export_memories(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Download<MemoryZip>> {
    let folder = tempfile::tempdir()?;
    let export = caller.ibid.export_memories(folder.path().join(MemoryZip::FILE_NAME))?;
    Ok(Download::of(File::open(export.path)?)?)
}
