//! `serve`, `ui` and `token`.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener};
use std::num::NonZero;
use std::time::Duration;

use ibid::http::{Config, Grant, RUNNING_PER_USER, Server, Tokens, Upkeep};
use ibid::{Error, Options};
use serde_json::json;

use crate::advice::advised_for_clients;
use crate::context::Context;
use crate::log::{self, Log, LogFormat, say};
use crate::output::{Failure, Finished, Outcome, complain};
use crate::token;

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
    Token(token::TokenCommand),
}

#[derive(clap::Args)]
pub struct ServeArgs {
    /// The address and port to listen on. Port 0 picks a free one
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:4243")]
    bind: SocketAddr,
    /// Also answer to this host name, as behind a proxy
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Also answer pages from this origin, such as https://app.example
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// How many users' stores stay open
    #[arg(long, value_name = "N", default_value_t = Config::default().open_stores, value_parser = clap::value_parser!(u16).range(1..))]
    open_stores: u16,
    /// How many requests may be in hand at once. One user may have a quarter of them
    #[arg(long, value_name = "N", default_value_t = Config::default().queue, value_parser = clap::value_parser!(u16).range(1..))]
    queue: u16,
    /// Seconds between two looks for a backlog to embed, idle chats, or what is past its retention
    #[arg(long, value_name = "SECONDS", default_value_t = Upkeep::default().every.as_secs(), value_parser = clap::value_parser!(u64).range(1..=86_400))]
    upkeep_every: u64,
    /// Dream over a chat once it has been quiet for this many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = Upkeep::default().dream_after.unwrap_or_default().as_secs())]
    dream_after: u64,
    /// Dream only when a request asks for it
    #[arg(long)]
    no_dream: bool,
    /// Leave backlogs to `ibid embed`. Live turns are still embedded
    #[arg(long)]
    no_embed: bool,
    /// How the log on standard error is written
    #[arg(long, value_name = "FORMAT", default_value = "text", env = "IBID_LOG_FORMAT")]
    log_format: LogFormat,
    /// Log only the server's own failures
    #[arg(long, short)]
    quiet: bool,
    /// Print the OpenAPI document, and do not serve
    #[arg(long)]
    openapi: bool,
}

pub fn run(cx: &mut Context, command: ServeCommand) -> Finished {
    match command {
        ServeCommand::Serve(args) if args.openapi => cx.print_json(&ibid::http::openapi())?,
        ServeCommand::Serve(args) => serve(cx, args)?,
        ServeCommand::Ui { no_open } => ui(cx, no_open)?,
        ServeCommand::Token(command) => return token::run(cx, &command),
    }
    Ok(Outcome::Done)
}

fn serve(cx: &mut Context, args: ServeArgs) -> Result<(), Failure> {
    if cx.viewpoint.is_some() {
        let advice = "a server has no viewpoint of its own. Fix one with `ibid token create --in PROJECT`";
        return Err(Error::Invalid(advice.into()).into());
    }
    Log { format: args.log_format, quiet: args.quiet }.start();
    if Tokens::of(&cx.options)?.is_empty()? {
        say("note", "Every request needs a token, and there is none yet. `ibid token create` makes one.");
    }
    #[cfg(feature = "postgres")]
    cx.database.iter().for_each(|database| database.log_to(|line| say("warning", line)));
    if !args.bind.ip().is_loopback() {
        say("warning", "Tokens and chats will cross the network in the clear. Put a TLS proxy in front.");
    }
    let (options, mut config) = configured(cx);
    (config.bound, config.hosts, config.origins) = (args.bind.ip(), args.allow_host, args.allow_origin);
    (config.open_stores, config.queue) = (args.open_stores, args.queue);
    let (server, mut upkeep) = (Server::new(options, config)?, Upkeep::default());
    (upkeep.every, upkeep.embed, upkeep.log) = (Duration::from_secs(args.upkeep_every), !args.no_embed, log::upkeep);
    upkeep.dream_after = (!args.no_dream).then(|| Duration::from_secs(args.dream_after));
    until_stopped(cx, args.bind, &server, |cx, url| {
        server.keep_up(upkeep)?;
        Ok(cx.print(&json!({ "url": url }), |out, _| writeln!(out, "Serving on {url}. Ctrl-C stops."))?)
    })
}

fn ui(cx: &mut Context, no_open: bool) -> Result<(), Failure> {
    // A bad user or home is better reported here than on the page.
    cx.open()?;
    Log { quiet: true, ..Log::default() }.start();
    let (options, config) = configured(cx);
    let (server, token) = Server::for_one(Grant::new(&cx.user), options, config)?;
    let code = if no_open { None } else { Some(server.hand_over(&token)?) };
    until_stopped(cx, ([127, 0, 0, 1], 0).into(), &server, |cx, origin| {
        let url = format!("{origin}/#token={token}");
        cx.print(&json!({ "url": url }), |out, _| writeln!(out, "{url}\nThat address works until Ctrl-C."))?;
        if let Some(Err(error)) = code.map(|code| open::that_detached(format!("{origin}/#once={code}"))) {
            complain("note", &format!("No browser could be started ({}). Open the address yourself.", error.kind()));
        }
        Ok(())
    })
}

fn configured(cx: &Context) -> (Options, Config) {
    let mut config = Config::default();
    (config.viewpoint, config.now, config.reword) = (cx.viewpoint.clone(), cx.fixed_now.clone(), advised_for_clients);
    config.log = log::request;
    // A notice may quote a memory, so none reaches the log.
    (cx.options.clone().on_progress(|_| {}), config)
}

/// Calls `announce` once a signal would be heard.
fn until_stopped(
    cx: &mut Context,
    address: SocketAddr,
    server: &Server,
    announce: impl FnOnce(&mut Context, &str) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let listener = TcpListener::bind(address).map_err(|error| {
        Error::Invalid(format!("cannot listen on {address}: {error}. Choose another address with --bind"))
    })?;
    listener.set_nonblocking(true)?;
    // A panic's own message may quote stored text.
    std::panic::set_hook(Box::new(|panic| {
        say("bug", &format!("a panic at {}", panic.location().map(ToString::to_string).unwrap_or_default()));
    }));
    // More than the cores, since a write mostly waits for the disk.
    let workers = RUNNING_PER_USER * std::thread::available_parallelism().map_or(2, NonZero::get).max(2);
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(workers).build()?;
    runtime.block_on(async {
        let (listener, mut signal) = (tokio::net::TcpListener::from_std(listener)?, signals()?);
        announce(cx, &format!("http://{}", listener.local_addr()?))?;
        cx.out.flush()?;
        tokio::select! {
            () = server.accept(listener) => {}
            () = signal() => {}
        }
        say("note", "Finishing the requests in hand. Another Ctrl-C stops at once.");
        tokio::select! {
            () = server.finish() => Ok(()),
            // What was acknowledged is on disk already.
            () = signal() => std::process::exit(2),
        }
    })
}

#[cfg(unix)]
fn signals() -> io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signals() -> io::Result<impl AsyncFnMut()> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        interrupt.recv().await;
    })
}
