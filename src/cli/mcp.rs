//! `ibid mcp`: the memory as tools for an assistant.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::{io, thread};

use ibid::mcp::Handler;
use ibid::{Downloads, Options, Progress, SyncOptions, WatchEvent};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::advice::advised_for_clients;
use crate::context::Context;
use crate::output::{Finished, Outcome, complain};
use crate::sync::IdleDreams;

#[derive(clap::Args)]
pub struct McpArgs {
    /// Leave out the tools that write
    #[arg(long, conflicts_with = "sync")]
    read_only: bool,
    /// Keep the histories of local coding agents current, and dream when idle
    #[arg(long)]
    sync: bool,
    /// Look from the project of this folder, unless --in names one [default: the working folder]
    #[arg(long, value_name = "DIR")]
    folder: Option<OsString>,
}

pub fn run(cx: &mut Context, args: &McpArgs) -> Finished {
    let options = cx.options.clone().on_progress(|progress| {
        if let Progress::Notice(text) = progress {
            complain("note", text);
        }
    });
    // Clients give up on a call after about a minute, which a download may outlast.
    let assistant =
        cx.open_with(options.clone().downloads(Downloads::Background))?.assistant().read_only(args.read_only);
    let folder = working_folder(args).filter(|_| cx.viewpoint.is_none());
    let server = folder.into_iter().fold(Handler::new(assistant).reword(advised_for_clients), Handler::in_folder);
    if args.sync {
        // It ends with the process. The store survives that at any point, and the next sync carries on.
        thread::Builder::new().name("ibid-sync".into()).spawn(move || {
            if let Err(error) = keep_current(options) {
                complain("warning", &format!("Syncing has stopped, and searching goes on: {error}"));
            }
        })?;
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    });
    // A read of standard input cannot be cancelled, so waiting for it could last for ever.
    runtime.shutdown_background();
    served.map_err(|error| {
        ibid::Error::Invalid(format!(
            "the client did not speak MCP ({error}). `ibid setup CLIENT` shows how to start it"
        ))
    })?;
    Ok(Outcome::Done)
}

/// A client with no folder open may pass an empty name, or leave its variable as it is.
fn working_folder(args: &McpArgs) -> Option<PathBuf> {
    let Some(named) = args.folder.as_ref().map(PathBuf::from) else { return std::env::current_dir().ok() };
    // No shell stands between a client and its server.
    let folder = named.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(named);
    if !folder.is_dir() {
        complain("note", &format!("There is no folder {folder:?}, so the server looks from outside any project."));
    }
    folder.is_dir().then_some(folder)
}

/// From outside any project, so that the server's viewpoint does not decide where chats are filed.
fn keep_current(options: Options) -> ibid::Result<()> {
    let (ibid, mut dreams) = (options.open()?, IdleDreams::default());
    ibid.watch(&SyncOptions::default(), |event| {
        match event {
            WatchEvent::Synced(report) => report.import.warnings.iter().for_each(|text| complain("warning", text)),
            _ => dreams.dream_if_due(&ibid),
        }
        ControlFlow::Continue(())
    })
}
