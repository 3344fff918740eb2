//! The `ibid` command: a thin caller of the library.

mod advice;
mod args;
mod context;
mod demo;
mod dream;
mod eval;
mod forget;
#[cfg(feature = "serve")]
mod hook;
mod ingest;
#[cfg(feature = "serve")]
mod log;
#[cfg(feature = "serve")]
mod mcp;
mod memory;
mod output;
mod progress;
mod read;
mod recall;
mod render;
mod review;
mod scopes;
mod search;
#[cfg(feature = "serve")]
mod serve;
#[cfg(feature = "serve")]
mod setup;
mod sync;
#[cfg(feature = "serve")]
mod token;
mod upkeep;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::args::{Args, Command};
use crate::context::Context;
use crate::output::{Failure, Outcome, complain, without_addresses};

fn main() -> ExitCode {
    let args = match Args::try_parse() {
        #[cfg(feature = "serve")]
        Ok(Args { command: Command::Hook, global }) => return hook::run(Ok(global)),
        #[cfg(feature = "serve")]
        Err(error) if error.use_stderr() && hook::is_meant(std::env::args_os()) => return hook::run(Err(error)),
        Err(error) if without_addresses(&error.to_string()) != error.to_string() => {
            complain("error", error.to_string().trim().trim_start_matches("error: "));
            return ExitCode::from(2);
        }
        parsed => parsed.unwrap_or_else(|error| error.exit()),
    };
    match run(args) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Nothing) => ExitCode::from(1),
        Ok(Outcome::Unsound) => ExitCode::from(2),
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure @ Failure::Unreported(_)) => {
            complain("warning", &failure.to_string());
            ExitCode::SUCCESS
        }
        Err(failure) => {
            complain("error", &failure.to_string());
            ExitCode::from(2)
        }
    }
}

fn run(args: Args) -> Result<Outcome, Failure> {
    let cx = &mut Context::new(args.global)?;
    let outcome = match args.command {
        Command::Import(args) => ingest::import(cx, &args),
        Command::Sync(args) => sync::run(cx, &args),
        Command::Embed(args) => ingest::embed(cx, &args),
        Command::Search(args) => search::run(cx, &args),
        Command::Show(args) => read::show(cx, &args),
        Command::Chats(args) => read::chats(cx, &args),
        Command::Export => read::export(cx),
        Command::Status => read::status(cx),
        Command::Add(args) => recall::add(cx, &args),
        Command::Recall(args) => recall::recall(cx, &args),
        Command::Remember(args) => memory::remember(cx, &args),
        Command::Memory(command) => memory::run(cx, &command),
        Command::Dream(args) => dream::run(cx, &args),
        Command::Feedback { cite, verdict } => recall::feedback(cx, cite, verdict),
        Command::Config { command } => recall::config(cx, command.as_ref()),
        #[cfg(feature = "serve")]
        Command::Mcp(args) => mcp::run(cx, &args),
        #[cfg(feature = "serve")]
        Command::Hook => unreachable!("a hook ends in its own way"),
        #[cfg(feature = "serve")]
        Command::Setup(args) => setup::run(cx, &args),
        #[cfg(feature = "serve")]
        Command::Serve(command) => serve::run(cx, command),
        Command::Project(command) => scopes::project(cx, &command),
        Command::Forget(args) => forget::forget(cx, &args),
        Command::Scrub(consent) => forget::scrub(cx, &consent),
        Command::Doctor { repair } => upkeep::doctor(cx, repair),
        Command::Backup { file } => upkeep::backup(cx, &file),
        Command::Restore { file } => upkeep::restore(cx, &file),
        Command::Fit(args) => eval::fit::run(cx, &args),
        Command::Demo => demo::run(cx),
        Command::Eval(args) => eval::run(cx, &args),
        Command::Completions { shell } => {
            // The generator panics if its writer fails, as a closed pipe does.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "ibid", &mut script);
            cx.out.write_all(&script)?;
            Ok(Outcome::Done)
        }
    }?;
    cx.out.flush()?;
    Ok(outcome)
}
