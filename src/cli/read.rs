//! `show`, `chats`, `export` and `status`.

use ibid::{Cite, Error, request};
use indicatif::HumanBytes;
use serde_json::json;

use crate::context::Context;
use crate::output::{Failure, Finished, Outcome, complain, counted, one_line};
use crate::{render, scopes};

#[derive(clap::Args)]
pub struct ShowArgs {
    /// A citation from a search, or a chat's id
    #[arg(value_name = "CITE|CHAT_ID", value_parser = crate::args::chat_id)]
    target: String,
    /// With a citation, also this many messages on each side
    #[arg(long, value_name = "N", default_value_t = 0)]
    around: u32,
    /// The chat's source, where two use the same id
    #[arg(long)]
    source: Option<String>,
}

#[derive(clap::Args)]
#[command(mut_arg("limit", |limit| limit.help("How many chats [default: 20 on a page for people, all as JSON]")))]
pub struct ChatsArgs {
    #[command(subcommand)]
    change: Option<scopes::ChatsCommand>,
    #[command(flatten)]
    which: request::Chats,
}

pub fn show(cx: &mut Context, args: &ShowArgs) -> Finished {
    let ibid = cx.open()?;
    let cite = args.target.parse::<Cite>().ok();
    let opened = match cite {
        Some(cite) => ibid.show(cite, args.around),
        None => ibid.show_chat(&args.target, args.source.as_deref()),
    };
    match opened {
        Ok(excerpt) => {
            let now = cx.now();
            cx.print(&excerpt, |out, excerpt| render::excerpt(out, excerpt, cite, now.time_zone()))?;
            Ok(Outcome::Done)
        }
        Err(Error::NotFound(why)) => {
            cx.print(&json!({ "messages": [] }), |_, _| Ok(()))?;
            complain("note", &why);
            Ok(Outcome::Nothing)
        }
        Err(error) => Err(error.into()),
    }
}

pub fn chats(cx: &mut Context, args: &ChatsArgs) -> Finished {
    if let Some(change) = &args.change {
        return scopes::set_chat(cx, change);
    }
    let (now, mut which) = (cx.now(), args.which.clone());
    let limit = *which.limit.get_or_insert(if cx.json { u32::MAX } else { 20 });
    let (list, end) = (cx.open()?.list_chats(&which)?, which.offset.unwrap_or(0).saturating_add(limit));
    cx.print(&list, |out, request::ChatList { chats, more, .. }| {
        for chat in chats {
            render::chat(out, chat, now.time_zone())?;
            render::record(out, chat)?;
        }
        match () {
            () if *more => writeln!(out, "Older chats follow with --offset {end}."),
            () if chats.is_empty() && which.filters.file.is_some() => {
                writeln!(out, "No chat in sight edited that file.")
            }
            () if chats.is_empty() && which.filters.kind.is_some() => writeln!(out, "There is none of that kind."),
            () if chats.is_empty() => {
                writeln!(out, "No chats. `ibid import PATH` adds some, and --kind lists documents, mail and events.")
            }
            () => Ok(()),
        }
    })?;
    Ok(Outcome::found(!list.chats.is_empty()))
}

pub fn export(cx: &mut Context) -> Finished {
    let mut any = false;
    cx.open()?.export(|message| {
        any = true;
        cx.print_json(&message).map_err(Failure::from)
    })?;
    Ok(Outcome::found(any))
}

pub fn status(cx: &mut Context) -> Finished {
    let status = cx.open()?.status()?;
    cx.print(&status, |out, status| {
        let folder = format!("{} ({})", one_line(&status.path.to_string_lossy()), HumanBytes(status.bytes));
        match status.in_database {
            true => writeln!(out, "Store     in the database\nCache     {folder}"),
            false => writeln!(out, "Store     {folder}\nSettings  {}", one_line(&status.config.to_string_lossy())),
        }?;
        let sources: Vec<String> = status.sources.iter().map(|(source, chats)| format!("{chats} {source}")).collect();
        match status.chats {
            0 => return writeln!(out, "Empty. Start with `ibid sync` or `ibid import PATH`."),
            chats => writeln!(out, "Chats     {chats} ({})", one_line(&sources.join(", ")))?,
        }
        writeln!(out, "Messages  {}, in {}", status.messages, counted(status.chunks, "chunk"))?;
        writeln!(out, "Model     {}", one_line(status.model.as_deref().unwrap_or("none yet")))?;
        if status.pending > 0 {
            writeln!(out, "Pending   {}: run `ibid embed`", counted(status.pending, "chunk"))?;
        }
        Ok(())
    })?;
    Ok(Outcome::found(status.chats > 0))
}
