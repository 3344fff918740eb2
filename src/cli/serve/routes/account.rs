//! The store as a whole: its status, switches and projects, erasure and export.

use std::fs::File;
use std::io::{BufWriter, IntoInnerError};

use axum::Json;
use ibid::{Cite, Forget, ForgetReport, Project, ProjectMode, Settings, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::output::write_json;
use crate::serve::auth::Caller;
use crate::serve::download::{Download, Format};
use crate::serve::problem::{Answer, Problem};
use crate::serve::route::Nothing;

pub fn status(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Status>> {
    Ok(Json(caller.whole_store()?.status()?))
}

/// Name one thing to forget.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WhatToForget {
    /// This message, in all its revisions.
    cite: Option<Cite>,
    /// This chat.
    chat_id: Option<String>,
    /// Every chat from this source. Beside `chat_id`, it picks that chat's source.
    source: Option<String>,
    /// Every chat of this project.
    project: Option<String>,
    /// Every message from before the start of this date.
    before: Option<String>,
    /// Everything.
    all: bool,
    /// Erase it for good. Without this, the answer is a preview.
    confirm: bool,
}

pub fn forget(caller: &Caller, _: Nothing, _: Nothing, asked: WhatToForget) -> Answer<Json<ForgetReport>> {
    let what = match (asked.cite, asked.chat_id, asked.source, asked.project, asked.before, asked.all) {
        (Some(cite), None, None, None, None, false) => Forget::Message(cite),
        (None, Some(chat_id), source, None, None, false) => Forget::chat(chat_id, source.as_deref()),
        (None, None, Some(source), None, None, false) => Forget::Source(source),
        (None, None, None, Some(project), None, false) => Forget::Project(project),
        (None, None, None, None, Some(date), false) => Forget::Before(ibid::period(&date, &caller.ibid.now())?.start),
        (None, None, None, None, None, true) => Forget::Everything,
        _ => return Err(Problem::invalid("name exactly one of cite, chat_id, source, project, before and all")),
    };
    Ok(Json(if asked.confirm { caller.ibid.forget(&what) } else { caller.ibid.preview_forget(&what) }?))
}

pub fn settings(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Json<Settings>> {
    Ok(Json(caller.ibid.settings()?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewValue {
    /// `on` or `off`, or for keep-chats and keep-memories a number of days.
    value: Setting,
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
    Ok(Json(caller.whole_store()?.configure(&key, &value)?))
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

pub enum MessageLines {}

impl Format for MessageLines {
    const CONTENT_TYPE: &str = "application/x-ndjson";
    const FILE_NAME: &str = "ibid-messages.jsonl";
}

pub fn export_messages(caller: &Caller, _: Nothing, _: Nothing, _: Nothing) -> Answer<Download<MessageLines>> {
    let mut file = BufWriter::new(tempfile::tempfile()?);
    caller.ibid.export(|message| write_json(&mut file, &message).map_err(Problem::from))?;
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
