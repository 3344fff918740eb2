//! `serve`, `ui` and `token`.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener};
use std::num::NonZero;

use ibid::http::{Config, Grant, RUNNING_PER_USER, Served, Server, Tokens};
use ibid::jiff::Timestamp;
use ibid::{Error, Options};
use serde_json::json;

use crate::advice::advised_for_clients;
use crate::context::Context;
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
    if Tokens::under(cx.options.home_dir()?).list()?.is_empty() {
        complain("note", "Every request needs a token, and there is none yet. `ibid token create` makes one.");
    }
    if !args.bind.ip().is_loopback() {
        complain("warning", "Tokens and chats will cross the network in the clear. Put a TLS proxy in front.");
    }
    let (options, mut config) = configured(cx, args.quiet);
    (config.bound, config.hosts, config.origins) = (args.bind.ip(), args.allow_host, args.allow_origin);
    (config.open_stores, config.queue) = (args.open_stores, args.queue);
    until_stopped(cx, args.bind, &Server::new(options, config)?, |cx, url| {
        cx.print(&json!({ "url": url }), |out, _| writeln!(out, "Serving on {url}. Ctrl-C stops."))
    })
}

fn ui(cx: &mut Context, no_open: bool) -> Result<(), Failure> {
    // A bad user or home is better reported here than on the page.
    cx.open()?;
    let (options, config) = configured(cx, true);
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

fn configured(cx: &Context, quiet: bool) -> (Options, Config) {
    let mut config = Config::default();
    (config.viewpoint, config.now, config.reword) = (cx.viewpoint.clone(), cx.fixed_now.clone(), advised_for_clients);
    config.log = if quiet { log_failure } else { log };
    // A notice may quote a memory, so none reaches the log.
    (cx.options.clone().on_progress(|_| {}), config)
}

fn log(Served { method, route, status, elapsed, .. }: &Served<'_>) {
    let (method, route, status) = (method.as_str(), route.unwrap_or("-"), status.as_u16());
    let line = format!("{:.3} {method:.7} {route} {status} {}ms\n", Timestamp::now(), elapsed.as_millis());
    let _ = io::stderr().write_all(line.as_bytes());
}

fn log_failure(served: &Served<'_>) {
    if served.status.is_server_error() {
        log(served);
    }
}

/// Calls `announce` once a signal would be heard.
fn until_stopped(
    cx: &mut Context,
    address: SocketAddr,
    server: &Server,
    announce: impl FnOnce(&mut Context, &str) -> io::Result<()>,
) -> Result<(), Failure> {
    let listener = TcpListener::bind(address).map_err(|error| {
        Error::Invalid(format!("cannot listen on {address}: {error}. Choose another address with --bind"))
    })?;
    listener.set_nonblocking(true)?;
    // A panic's own message may quote stored text.
    std::panic::set_hook(Box::new(|panic| {
        complain("bug", &format!("a panic at {}", panic.location().map(ToString::to_string).unwrap_or_default()));
    }));
    // More than the cores, since a write mostly waits for the disk.
    let workers = RUNNING_PER_USER * std::thread::available_parallelism().map_or(2, NonZero::get).max(2);
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(workers).build()?;
    runtime.block_on(async {
        let (listener, mut signal) = (tokio::net::TcpListener::from_std(listener)?, signals()?);
        announce(cx, &format!("http://{}", listener.local_addr()?)).and_then(|()| cx.out.flush())?;
        tokio::select! {
            () = server.accept(listener) => {}
            () = signal() => {}
        }
        complain("note", "Finishing the requests in hand. Another Ctrl-C stops at once.");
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
