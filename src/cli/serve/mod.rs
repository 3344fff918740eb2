//! `serve`, `ui` and `token`.
//!
//! A request passes [`edge`] (who may connect, headers, the log), then [`auth`] (whose it is, and its turn in the
//! [`queue`]), and is answered by one of the [`routes`] on a blocking thread.

mod auth;
mod download;
mod edge;
mod listen;
mod markdown;
mod openapi;
mod page;
mod problem;
mod queue;
mod route;
mod router;
mod routes;
mod stores;
mod token_command;
mod tokens;

use std::io::Write;
use std::net::{SocketAddr, TcpListener};

use ibid::Error;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use self::edge::Edge;
use self::queue::Queue;
use self::stores::Stores;
use self::tokens::{Grant, Tokens};
use crate::context::Context;
use crate::output::{Failure, Finished, Outcome, complain};

#[derive(clap::Subcommand)]
pub enum ServeCommand {
    /// Serve the JSON API to every user who has a token
    Serve(ServeArgs),
    /// Open a page to search your chats and look after your memory
    Ui {
        /// Only print the address
        #[arg(long)]
        no_open: bool,
    },
    /// Create, list and revoke the tokens that `serve` accepts
    #[command(subcommand)]
    Token(token_command::TokenCommand),
}

#[derive(clap::Args)]
pub struct ServeArgs {
    /// The address and port to listen on. Port 0 picks a free one
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:4243")]
    bind: SocketAddr,
    /// Also answer to this host name, as behind a proxy
    #[arg(long, value_name = "NAME", value_parser = edge::host_name)]
    allow_host: Vec<String>,
    /// Also answer pages from this origin, such as https://app.example
    #[arg(long, value_name = "ORIGIN", value_parser = edge::origin)]
    allow_origin: Vec<String>,
    /// How many users' stores stay open
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    open_stores: u16,
    /// How many requests may be in hand at once. One user may have a quarter of them
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u16).range(1..))]
    queue: u16,
    /// Log only the server's own failures
    #[arg(long, short)]
    quiet: bool,
    /// Print the OpenAPI document, and do not serve
    #[arg(long)]
    openapi: bool,
}

/// Whether the request's token may only read. It is in the extensions of every authorised request.
#[derive(Clone, Copy)]
pub struct ReadOnly(pub bool);

/// What all requests share.
struct Server {
    tokens: Tokens,
    stores: Stores,
    queue: Queue,
    edge: Edge,
    /// Where a request that names no viewpoint looks from.
    viewpoint: Option<String>,
    stopping: CancellationToken,
}

pub fn run(cx: &mut Context, command: ServeCommand) -> Finished {
    match command {
        ServeCommand::Serve(args) if args.openapi => cx.print_json(&openapi::document(&routes::all()))?,
        ServeCommand::Serve(args) => serve(cx, args)?,
        ServeCommand::Ui { no_open } => ui(cx, no_open)?,
        ServeCommand::Token(command) => return token_command::run(cx, &command),
    }
    Ok(Outcome::Done)
}

fn serve(cx: &mut Context, args: ServeArgs) -> Result<(), Failure> {
    if cx.viewpoint.is_some() {
        let advice = "a server has no viewpoint of its own. Fix one with `ibid token create --in PROJECT`";
        return Err(Error::Invalid(advice.into()).into());
    }
    let folder = tokens::Folder::under(&cx.options.home_dir()?);
    if folder.list()?.is_empty() {
        complain("note", "Every request needs a token, and there is none yet. `ibid token create` makes one.");
    }
    if !args.bind.ip().is_loopback() {
        complain("warning", "Tokens and chats will cross the network in the clear. Put a TLS proxy in front.");
    }
    start(cx, args, Tokens::Stored(folder), |cx, url| {
        cx.print(&json!({ "url": url }), |out, _| writeln!(out, "Serving on {url}. Ctrl-C stops."))
    })
}

fn ui(cx: &mut Context, no_open: bool) -> Result<(), Failure> {
    // A bad user or home is better reported here than on the page.
    cx.open()?;
    let token = tokens::generate()?;
    let grant = Grant { user: cx.user.clone(), project: None, read_only: false };
    let args = ServeArgs {
        bind: ([127, 0, 0, 1], 0).into(),
        allow_host: Vec::new(),
        allow_origin: Vec::new(),
        open_stores: 1,
        queue: 256,
        quiet: true,
        openapi: false,
    };
    start(cx, args, Tokens::only(&token, grant), |cx, url| {
        let url = format!("{url}/#token={token}");
        cx.print(&json!({ "url": url }), |out, _| writeln!(out, "{url}\nThat address works until Ctrl-C."))?;
        if !no_open && let Err(error) = open::that_detached(&url) {
            complain("note", &format!("No browser could be started ({}). Open the address yourself.", error.kind()));
        }
        Ok(())
    })
}

fn start(
    cx: &mut Context,
    args: ServeArgs,
    tokens: Tokens,
    announce: impl FnOnce(&mut Context, &str) -> std::io::Result<()>,
) -> Result<(), Failure> {
    let listener = TcpListener::bind(args.bind).map_err(|error| {
        Error::Invalid(format!("cannot listen on {}: {error}. Choose another address with --bind", args.bind))
    })?;
    let url = format!("http://{}", listener.local_addr()?);
    let server = Server {
        tokens,
        stores: Stores::new(cx, args.open_stores.into()),
        queue: Queue::new(args.queue),
        edge: Edge { bound: args.bind.ip(), hosts: args.allow_host, origins: args.allow_origin, quiet: args.quiet },
        viewpoint: cx.viewpoint.clone(),
        stopping: CancellationToken::new(),
    };
    Ok(listen::until_stopped(listener, server, || announce(cx, &url).and_then(|()| cx.out.flush()))?)
}
