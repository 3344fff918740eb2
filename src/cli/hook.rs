//! `ibid hook`: one event of Claude Code, Codex or Gemini CLI, as JSON on standard input.
//!
//! Those clients take an exit status of 2 for a veto of the user's prompt, so whatever happens, this exits with 0.

use std::ffi::OsString;
use std::io::{self, BufReader, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use clap::CommandFactory;
use ibid::{Downloads, Error, Result, Session};
use serde_json::{Value, json};

use crate::args::{Args, Global};
use crate::context::Context;
use crate::output::{complain, write_json};

/// For the rare long task, such as a rebuild of an index. The store survives an exit at any point.
pub const DEADLINE: Duration = Duration::from_secs(10);
/// Only a pasted file is longer, and past chats have nothing to say to that.
const MOST_INPUT_BYTES: u64 = 32 << 20;

/// Whether a command line that cannot be parsed was meant to run a hook.
pub fn is_meant(words: impl Iterator<Item = OsString>) -> bool {
    let commands = Args::command();
    words.skip(1).find(|word| commands.find_subcommand(word).is_some()).is_some_and(|command| command == "hook")
}

pub fn run(flags: Result<Global, clap::Error>) -> ExitCode {
    if io::stdin().is_terminal() {
        complain("note", "An assistant runs this, with an event as its input. `ibid setup` connects one.");
        return ExitCode::SUCCESS;
    }
    let (done, outcome) = mpsc::channel();
    // On a thread of its own, neither a panic nor a long wait decides how the process ends.
    let _worker = thread::Builder::new().spawn(move || done.send(answer(flags)));
    match outcome.recv_timeout(DEADLINE) {
        // If the client has gone, there is nobody to tell.
        Ok(Ok(Some(output))) => drop(write_json(&mut io::stdout(), &output).and_then(|()| io::stdout().flush())),
        Ok(Ok(None)) => {}
        Ok(Err(error)) => complain("warning", &format!("The hook did nothing: {error}")),
        Err(_) => complain("warning", &format!("The hook gave up. {}", ibid::advice::DIAGNOSE)),
    }
    ExitCode::SUCCESS
}

/// A client fails the hook if it cannot write all of its input, so that is read to its end.
fn read_input() -> io::Result<Vec<u8>> {
    let (mut input, mut bytes) = (BufReader::new(io::stdin()), Vec::new());
    input.by_ref().take(MOST_INPUT_BYTES).read_to_end(&mut bytes)?;
    io::copy(&mut input, &mut io::sink())?;
    Ok(bytes)
}

fn answer(flags: Result<Global, clap::Error>) -> Result<Option<Value>> {
    let unreadable = |why: &dyn std::fmt::Display| Error::Invalid(format!("its input is no JSON event ({why})"));
    let input = read_input().map_err(|error| unreadable(&error))?;
    let cx = Context::new(flags.map_err(|error| Error::Invalid(error.to_string().trim().replacen("error: ", "", 1)))?)?;
    let input = String::from_utf8_lossy(&input);
    let event: Value =
        serde_json::from_str(input.trim_start_matches('\u{feff}')).map_err(|error| unreadable(&error))?;
    let field = |name: &str| event[name].as_str().filter(|text| !text.is_empty());
    let name = field("hook_event_name").ok_or_else(|| unreadable(&"it has no hook_event_name"))?;
    let mut session = Session::default();
    session.id = field("session_id").map(str::to_owned);
    session.log = field("transcript_path").map(PathBuf::from);
    session.folder = field("cwd").map(PathBuf::from).or_else(|| std::env::current_dir().ok());

    let open = || cx.options.clone().downloads(Downloads::Never).open_without_waiting().map(|ibid| cx.viewing(ibid));
    let context = match (name, &session.log) {
        ("SessionStart", _) => open()?.briefing(&session)?,
        ("UserPromptSubmit" | "BeforeAgent", _) => open()?.reminder(&session, field("prompt").unwrap_or_default())?,
        // Context at this point would make Claude Code carry on.
        ("Stop" | "AfterAgent", Some(log)) => open()?.sync_log(log).map(|_| None)?,
        _ => None,
    };
    Ok(context.map(|text| json!({ "hookSpecificOutput": { "hookEventName": name, "additionalContext": text } })))
}
