//! `project` and `chats set`.

use clap::{ArgGroup, Subcommand};
use ibid::{ChatMode, ProjectMode};
use serde_json::json;

use crate::context::Context;
use crate::output::{Finished, Outcome, counted, one_line};
use crate::render;

#[derive(Subcommand)]
pub enum ProjectCommand {
    /// List the projects
    List,
    /// Open a project, or close it off
    Set {
        name: String,
        /// open: seen from everywhere. separate or isolated: seen only with --in, and sees no other chats
        #[arg(long)]
        mode: ProjectMode,
    },
}

#[derive(Subcommand)]
pub enum ChatsCommand {
    /// Move a chat, or keep it out of memory
    #[command(group(ArgGroup::new("change").args(["project", "mode"]).required(true).multiple(true)))]
    Set {
        #[arg(value_parser = crate::args::chat_id)]
        chat_id: String,
        /// The chat's source, where two use the same id
        #[arg(long)]
        source: Option<String>,
        /// Its new project, or "" for none
        #[arg(long)]
        project: Option<String>,
        /// normal or no-memory
        #[arg(long)]
        mode: Option<ChatMode>,
    },
}

pub fn project(cx: &mut Context, command: &ProjectCommand) -> Finished {
    let ibid = cx.open()?;
    if let ProjectCommand::Set { name, mode } = command {
        ibid.set_project_mode(name, *mode)?;
        let chats = ibid.projects()?.iter().find(|project| project.name == *name).map_or(0, |project| project.chats);
        cx.print(&json!({ "name": name, "mode": mode, "chats": chats }), |out, _| {
            writeln!(out, "{} is {mode}, with {}.", one_line(name), counted(chats, "chat"))
        })?;
        return Ok(Outcome::Done);
    }
    let projects = ibid.projects()?;
    cx.print(&json!({ "projects": projects }), |out, _| {
        for project in &projects {
            writeln!(out, "{:8}  {:>11}  {}", project.mode, counted(project.chats, "chat"), one_line(&project.name))?;
        }
        if projects.is_empty() {
            writeln!(out, "No projects. `ibid chats set CHAT_ID --project NAME` makes one.")
        } else {
            Ok(())
        }
    })?;
    Ok(Outcome::found(!projects.is_empty()))
}

pub fn set_chat(cx: &mut Context, ChatsCommand::Set { chat_id, source, project, mode }: &ChatsCommand) -> Finished {
    let (ibid, source, zone) = (cx.open()?, source.as_deref(), cx.now().time_zone().clone());
    // The move comes last, as it may take the chat out of sight.
    let changed = mode.map(|mode| ibid.set_chat_mode(chat_id, source, mode)).transpose()?;
    let moved =
        project.as_deref().map(|name| ibid.move_chat(chat_id, source, Some(name).filter(|name| !name.is_empty())));
    if let Some(chat) = moved.transpose()?.or(changed) {
        cx.print(&chat, |out, chat| render::chat(out, chat, &zone))?;
    }
    Ok(Outcome::Done)
}
