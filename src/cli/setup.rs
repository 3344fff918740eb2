//! `ibid setup`: prints what connects an assistant to `ibid mcp`. It changes no file.

use std::ffi::OsStr;

use ibid::Error;
use serde_json::json;

use crate::args::Global;
use crate::context::Context;
use crate::output::{Finished, Outcome, Safe, complain};

#[derive(clap::Args)]
pub struct SetupArgs {
    client: Client,
    /// The assistant may only read, and nothing is synced
    #[arg(long)]
    read_only: bool,
    /// Do not read the histories of local coding agents
    #[arg(long)]
    no_sync: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    #[value(alias = "gemini")]
    GeminiCli,
    Cursor,
}

pub fn run(cx: &mut Context, global: &Global, args: &SetupArgs) -> Finished {
    // A client starts the server from another folder, and often with another PATH and environment.
    let command = as_text(std::env::current_exe()?.as_os_str())?;
    let mut arguments = vec!["mcp".to_owned()];
    arguments.extend(args.read_only.then(|| "--read-only".into()));
    arguments.extend((!args.read_only && !args.no_sync).then(|| "--sync".into()));
    if let Some(home) = &global.home {
        arguments.push(format!("--home={}", as_text(std::path::absolute(home)?.as_os_str())?));
    }
    arguments.extend((global.user != "default").then(|| format!("--user={}", global.user)));
    arguments.extend(global.viewpoint.iter().map(|project| format!("--in={project}")));

    let line = |add: &str| {
        let words = shlex::try_join([&command].into_iter().chain(&arguments).map(String::as_str));
        words.map(|words| format!("{add} ibid -- {words}")).map_err(|error| Error::Invalid(error.to_string()))
    };
    let entry = || format!("{:#}", json!({ "mcpServers": { "ibid": { "command": command, "args": arguments } } }));
    let (snippet, advice) = match args.client {
        Client::ClaudeCode => (line("claude mcp add --scope user --transport stdio")?, "Run this once"),
        Client::Codex => (line("codex mcp add")?, "Run this once"),
        Client::ClaudeDesktop => {
            (entry(), "Merge this into claude_desktop_config.json (Settings, Developer, Edit Config), and restart")
        }
        Client::GeminiCli => (entry(), "Merge this into ~/.gemini/settings.json, and restart"),
        Client::Cursor => (entry(), "Merge this into ~/.cursor/mcp.json, and restart"),
    };
    if !cx.json {
        complain("note", &format!("{advice}:"));
    }
    let setup = json!({ "command": command, "args": arguments, "snippet": snippet, "advice": advice });
    cx.print(&setup, |out, _| writeln!(out, "{}", Safe(&snippet)))?;
    Ok(Outcome::Done)
}

fn as_text(path: &OsStr) -> ibid::Result<String> {
    let why =
        || Error::Invalid(format!("{} is not Unicode, which a client's settings need. Rename it", path.display()));
    path.to_str().map(str::to_owned).ok_or_else(why)
}
