//! `ibid setup`: connects an assistant to `ibid mcp` and `ibid hook`.

mod clients;
mod codex;
mod connection;
mod file;
mod json;
mod launch;

use std::io::{self, Write};
use std::path::Path;

use ibid::Error;
use serde_json::json;

use self::clients::Client;
use self::connection::Connection;
pub use self::connection::connections;
use self::file::{Change, SettingsFile, Written};
use self::launch::Launch;
use crate::context::Context;
use crate::output::{Finished, Outcome, Safe, complain, one_line};

#[derive(clap::Args)]
pub struct SetupArgs {
    /// Without one, lists the clients that are found
    client: Option<Client>,
    /// Edit the client's settings, with a backup, and fetch the model
    #[arg(long, requires = "client")]
    write: bool,
    /// Take ibid out of the client's settings
    #[arg(long, requires = "client")]
    undo: bool,
    /// The assistant may only read, and nothing is synced
    #[arg(long, requires = "client")]
    read_only: bool,
    /// Do not read the histories of local coding agents
    #[arg(long, requires = "client")]
    no_sync: bool,
    /// Only the tools: nothing reaches the assistant unless it asks
    #[arg(long, requires = "client")]
    no_hooks: bool,
}

pub fn run(cx: &mut Context, args: &SetupArgs) -> Finished {
    let Some(client) = args.client else { return list(cx) };
    let launch = Launch::new(cx, client, args)?;
    match (args.undo, args.write) {
        (true, _) => undo(cx, &launch),
        (false, true) => write(cx, &launch),
        (false, false) => print(cx, &launch),
    }
}

fn list(cx: &mut Context) -> Finished {
    let clients = connections(&cx.options.home_dir()?);
    cx.print(&json!({ "clients": clients }), |out, _| {
        if clients.is_empty() {
            let known = Client::all().map(|client| client.to_string()).collect::<Vec<_>>().join(", ");
            writeln!(out, "No client was found. `ibid setup CLIENT --write` connects one of: {known}.")?;
        }
        clients.iter().try_for_each(|client| describe(out, client))
    })?;
    Ok(Outcome::found(!clients.is_empty()))
}

/// In the columns of `doctor`.
pub fn describe(out: &mut dyn Write, connection: &Connection) -> io::Result<()> {
    let state = match (connection.ok, connection.connected) {
        (false, _) => "FAULT",
        (true, true) => "ok",
        (true, false) => "found",
    };
    writeln!(out, "{state:7}{:15}{}", connection.client, one_line(&connection.detail))?;
    connection.cure.iter().try_for_each(|cure| writeln!(out, "{:22}{cure}.", ""))
}

fn print(cx: &mut Context, launch: &Launch) -> Finished {
    let (snippet, advice) = launch.snippet()?;
    let advice = format!("Add --write, and ibid does it all. Or, for the tools alone, {advice}");
    if !cx.json {
        complain("note", &format!("{advice}:"));
    }
    let Launch { program, arguments, variables, .. } = launch;
    let setup =
        json!({ "command": program, "args": arguments, "env": variables, "snippet": snippet, "advice": advice });
    cx.print(&setup, |out, _| writeln!(out, "{}", Safe(&snippet)))?;
    Ok(Outcome::Done)
}

fn write(cx: &mut Context, launch: &Launch) -> Finished {
    let (client, files) = (launch.client, SettingsFile::all_of(launch.client)?);
    if connection::has_plugin(&files)? {
        let why = "the ibid plugin already connects it, and would do all twice. Uninstall that first, or keep it";
        return Err(Error::Invalid(format!("nothing was changed for {client}: {why}")).into());
    }
    if let Some(flag) = launch.lifted_limit(&files[0].value()?[client.servers_key()]["ibid"]) {
        let next = format!("Give that again, or first run `ibid setup {client} --undo`");
        return Err(Error::Invalid(format!("nothing was changed: {client} is connected with {flag}. {next}")).into());
    }
    let written = apply(files.iter().map(|file| file.connected(launch)))?;
    let ibid = cx.open()?;
    let model = ibid.fetch_model();
    let model = model.inspect_err(|error| complain("warning", &format!("The server will try again: {error}"))).ok();
    let is_empty = ibid.status().is_ok_and(|status| status.chats == 0);
    let report = json!({ "client": client.to_string(), "files": written, "hooks": launch.events, "model": model });
    cx.print(&report, |out, _| {
        written.iter().try_for_each(|file| tell(out, file))?;
        model.iter().try_for_each(|model| writeln!(out, "The model {} is ready.", one_line(model)))?;
        writeln!(out, "{}", client.next_step())?;
        if is_empty && launch.arguments.iter().any(|word| word == "--sync") {
            writeln!(out, "Your past chats are read once it runs. To have them now: ibid sync && ibid dream")?;
        }
        writeln!(out, "To take it back: ibid setup {client} --undo")
    })?;
    Ok(Outcome::Done)
}

fn undo(cx: &mut Context, launch: &Launch) -> Finished {
    let (client, files) = (launch.client, SettingsFile::all_of(launch.client)?);
    let written = apply(files.iter().map(|file| file.disconnected(launch)))?;
    let has_plugin = connection::has_plugin(&files)?;
    cx.print(&json!({ "client": client.to_string(), "files": written }), |out, _| {
        written.iter().try_for_each(|file| tell(out, file))?;
        match has_plugin {
            true => writeln!(out, "The plugin still connects {client}. `claude plugin uninstall ibid` removes it."),
            false => writeln!(out, "{client} is not connected. What ibid has stored stays."),
        }
    })?;
    Ok(Outcome::Done)
}

/// No file is written until all are known to be sound.
fn apply<'a>(changes: impl Iterator<Item = ibid::Result<Change<'a>>>) -> ibid::Result<Vec<Written>> {
    let changes: Vec<Change<'_>> = changes.map(|change| change?.checked()).collect::<ibid::Result<_>>()?;
    changes.into_iter().map(Change::apply).collect()
}

fn tell(out: &mut dyn Write, Written { path, changed, backup }: &Written) -> io::Result<()> {
    match (changed, backup) {
        (false, _) => writeln!(out, "{} needs no change.", Safe(path)),
        (true, _) if !Path::new(path).exists() => writeln!(out, "Removed {}, which held nothing else.", Safe(path)),
        (true, None) => writeln!(out, "Wrote {}.", Safe(path)),
        (true, Some(backup)) => writeln!(out, "Wrote {}, with a backup in {}.", Safe(path), Safe(backup)),
    }
}
