//! Which clients are on this machine, and whether each can reach ibid.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use ibid::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::clients::Client;
use super::file::SettingsFile;
use super::launch::is_ibid;

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Serialize)]
pub struct Connection {
    pub client: String,
    /// The file that names its servers.
    pub settings: String,
    /// Its settings name ibid.
    pub connected: bool,
    /// Nothing in them is broken.
    pub ok: bool,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cure: Option<String>,
}

/// What a client's settings say of ibid.
struct Installed {
    server: Value,
    hooks: Vec<(String, String)>,
    is_plugin: bool,
    are_hooks_off: bool,
}

/// One for each client that is found. A server is started, and asked for its name.
pub fn connections(home: &Path) -> Vec<Connection> {
    let examine = |client: Client| {
        let places = client.places().ok().filter(|places| places.folder.is_dir() || places.servers.exists())?;
        let connect = Some(format!("Run `ibid setup {client} --write`"));
        let (connected, ok, detail, cure) = match Installed::in_settings_of(client) {
            Err(error) => (false, false, error.to_string(), None),
            Ok(ibid) if ibid.is_absent() => (false, true, "not connected".into(), connect),
            Ok(ibid) if ibid.is_plugin && !(ibid.server.is_null() && ibid.hooks.is_empty()) => {
                let cure = format!("Run `ibid setup {client} --undo`, or uninstall the plugin");
                (true, false, "connected twice, by the plugin and by its settings".into(), Some(cure))
            }
            Ok(ibid) => match ibid.fault() {
                Some(fault) if ibid.is_plugin => (true, false, fault, Some("Put `ibid` on the PATH".into())),
                Some(fault) => (true, false, fault, connect),
                None => (true, true, ibid.description(client, home), None),
            },
        };
        let settings = places.servers.display().to_string();
        Some(Connection { client: client.to_string(), settings, connected, ok, detail, cure })
    };
    Client::all().filter_map(examine).collect()
}

/// Whether Claude Code has ibid as a plugin, which brings the server and the hooks by itself.
pub fn has_plugin(files: &[SettingsFile]) -> Result<bool> {
    let settings = files.last().map(SettingsFile::value).transpose()?.unwrap_or_default();
    let mut plugins = settings["enabledPlugins"].as_object().into_iter().flatten();
    Ok(plugins.any(|(name, is_on)| name.starts_with("ibid@") && *is_on == true))
}

impl Installed {
    fn in_settings_of(client: Client) -> Result<Self> {
        let files = SettingsFile::all_of(client)?;
        let settings = files.iter().map(SettingsFile::value).collect::<Result<Vec<_>>>()?;
        let switches_hooks_off = |settings: &Value| {
            settings["disableAllHooks"] == true
                || settings["hooksConfig"]["enabled"] == false
                || settings["features"]["hooks"] == false
        };
        Ok(Self {
            server: settings[0][client.servers_key()]["ibid"].clone(),
            hooks: files.iter().map(SettingsFile::hooks).collect::<Result<Vec<_>>>()?.concat(),
            is_plugin: has_plugin(&files)?,
            are_hooks_off: settings.iter().any(switches_hooks_off),
        })
    }

    fn is_absent(&self) -> bool {
        self.server.is_null() && self.hooks.is_empty() && !self.is_plugin
    }

    fn arguments(&self) -> impl Iterator<Item = &str> {
        self.server["args"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    fn fault(&self) -> Option<String> {
        let is_gone = |program: &&String| Path::new(program).is_absolute() && !Path::new(program).is_file();
        if let Some(gone) = self.hooks.iter().map(|(_, program)| program).find(is_gone) {
            return Some(format!("its hooks run {gone}, which is not there"));
        }
        let mut command = match self.server["command"].as_str() {
            _ if self.is_plugin => Command::new("ibid"),
            Some(program) if is_ibid(program) => Command::new(program),
            // Another program, such as ssh, is the user's own to try.
            Some(_) => return None,
            None if self.server.is_null() => return Some("it has the hooks, and no server".into()),
            None => return None,
        };
        // A check changes nothing, so it does not sync.
        command
            .args(self.is_plugin.then_some("mcp").into_iter().chain(self.arguments().filter(|word| *word != "--sync")));
        let program = command.get_program().display().to_string();
        greet(&mut command).err().map(|error| format!("its server, {program}, does not start: {error}"))
    }

    fn description(&self, client: Client, home: &Path) -> String {
        let events: Vec<&str> = self.hooks.iter().map(|(event, _)| event.as_str()).collect();
        let mut description = match self.server["command"].as_str() {
            _ if self.is_plugin => "connected by the plugin, and the server answers".to_owned(),
            Some(program) if is_ibid(program) => "connected, and the server answers".into(),
            _ => "connected, by a command that was not tried".into(),
        };
        match () {
            () if self.are_hooks_off => description += "; its settings switch all hooks off",
            () if self.is_plugin || client.events().is_empty() => {}
            () if events.is_empty() => description += "; no hooks",
            () => description += &format!("; hooks at {}", events.join(", ")),
        }
        let its_home = self.arguments().find_map(|word| word.strip_prefix("--home="));
        if let Some(other) = its_home.filter(|its| std::path::absolute(home).is_ok_and(|ours| ours != Path::new(its))) {
            description += &format!("; it uses another home, {other}");
        }
        description
    }
}

/// Opens an MCP session with the server that `command` starts, and ends it.
fn greet(command: &mut Command) -> io::Result<()> {
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let me = json!({ "name": "ibid doctor", "version": env!("CARGO_PKG_VERSION") });
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": me });
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello });
    // A server that has already ended says why on its standard error.
    let _ = server.stdin.as_ref().map(|mut input| writeln!(input, "{hello}"));
    let (output, (answer, answered)) = (server.stdout.take(), mpsc::channel());
    thread::spawn(move || answer.send(output.and_then(|output| BufReader::new(output).lines().next()?.ok())));
    let reply =
        answered.recv_timeout(PATIENCE).ok().flatten().and_then(|line| serde_json::from_str::<Value>(&line).ok());
    server.kill()?;
    let complaints = String::from_utf8_lossy(&server.wait_with_output()?.stderr).into_owned();
    match reply {
        Some(reply) if reply["result"]["serverInfo"]["name"] == "ibid" => Ok(()),
        _ => Err(io::Error::other(complaints.lines().next().unwrap_or("it gave no answer"))),
    }
}
