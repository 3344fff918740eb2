//! How a client is to start ibid. It does so from another folder, and often with another PATH and environment.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use ibid::{Error, Result};
use serde_json::{Value, json};

use super::SetupArgs;
use super::clients::Client;
use crate::context::Context;

/// These say where the models and the agents' histories are, and how a model is fetched.
const CARRIED: &[&str] = &[
    "CLAUDE_CONFIG_DIR",
    "CLINE_DATA_DIR",
    "CLINE_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "CURSOR_CONFIG_DIR",
    "GEMINI_CLI_HOME",
    "HF_ENDPOINT",
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_HUB_OFFLINE",
    "ORT_DYLIB_PATH",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];
/// These may hold a password, so a client is only asked to pass them on, and no value is written.
const PASSED_ON: &[&str] = &["ALL_PROXY", "HF_ENDPOINT", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"];

pub struct Launch {
    pub client: Client,
    pub program: String,
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
    /// The names of variables that Codex would otherwise drop.
    pub passed_on: Vec<String>,
    /// A line for the client's shell.
    pub hook: String,
    /// Those of the client's events that run it.
    pub events: &'static [&'static str],
}

impl Launch {
    pub fn new(cx: &Context, client: Client, args: &SetupArgs) -> Result<Self> {
        #[cfg(feature = "postgres")]
        if cx.database.is_some() && !args.undo {
            let advice = "a database's address may hold a password, so it is not written to a client's settings. \
                          Connect the client to `ibid serve` at /mcp, or run setup without a database";
            return Err(Error::Invalid(advice.into()));
        }
        let program = std::env::current_exe()
            .map_err(|error| Error::Invalid(format!("ibid cannot find its own file ({error}). Install it again")))?;
        let (program, home) = (as_text(program.as_os_str())?, cx.options.home_dir()?);
        let mut store = vec![("--home", as_text(std::path::absolute(&home).unwrap_or(home).as_os_str())?)];
        store.extend((cx.user != "default").then(|| ("--user", cx.user.clone())));
        store.extend(cx.viewpoint.clone().map(|project| ("--in", project)));
        let store: Vec<String> = store.iter().map(|(flag, value)| format!("{flag}={value}")).collect();

        let syncs = !args.read_only && !args.no_sync;
        let mut arguments = vec!["mcp".to_owned()];
        arguments.extend(args.read_only.then(|| "--read-only".into()));
        arguments.extend(syncs.then(|| "--sync".into()));
        arguments.extend(store.iter().cloned());
        // Neither starts a server in the folder that its user works in.
        arguments.extend(match client {
            _ if cx.viewpoint.is_some() => None,
            Client::Cursor => Some("--folder=${workspaceFolder}".into()),
            Client::ClaudeDesktop => Some("--folder=~".into()),
            _ => None,
        });

        let set = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let carried = CARRIED.iter().filter_map(|&name| Some((name.to_owned(), set(name)?)));
        let mut variables: BTreeMap<_, _> =
            carried.filter(|(name, value)| !(PASSED_ON.contains(&name.as_str()) && value.contains('@'))).collect();
        let settings = if args.undo { serde_json::Map::new() } else { cx.open()?.file_settings()? };
        let key = settings.get("llm.key_env").and_then(Value::as_str).map(str::to_owned);
        let secret = PASSED_ON.iter().flat_map(|name| [(*name).to_owned(), name.to_lowercase()]);
        let secret = secret.chain(key).chain(["IBID_LLM_KEY".into()]);
        let passed_on: Vec<String> =
            secret.filter(|name| set(name).is_some() && !variables.contains_key(name)).collect();
        if client == Client::GeminiCli {
            // It strips what looks like a secret, unless the settings name it.
            variables.extend(passed_on.iter().map(|name| (name.clone(), format!("${name}"))));
        }

        let words: Vec<&str> = [&program, "hook"].into_iter().chain(store.iter().map(String::as_str)).collect();
        let hook = if cfg!(windows) { line_for_windows(&words, client) } else { line(words)? };
        let events = match client.events() {
            _ if args.no_hooks => &[],
            [speaking @ .., _end_of_turn] if !syncs => speaking,
            all => all,
        };
        Ok(Self { client, program, arguments, variables, passed_on, hook, events })
    }

    /// The server as every client but Codex spells it.
    pub fn entry(&self) -> Value {
        let mut entry = json!({ "command": self.program, "args": self.arguments });
        if matches!(self.client, Client::ClaudeCode | Client::Cursor) {
            entry["type"] = "stdio".into();
        }
        if !self.variables.is_empty() {
            entry["env"] = json!(self.variables);
        }
        entry
    }

    /// A flag with which `server` limits the assistant, and which this would drop.
    pub fn lifted_limit(&self, server: &Value) -> Option<&'static str> {
        let is = |word: &str, flag: &str| word.split('=').next() == Some(flag);
        let had =
            |flag| server["args"].as_array().into_iter().flatten().filter_map(Value::as_str).any(|word| is(word, flag));
        let has = |flag| self.arguments.iter().any(|word| is(word, flag));
        ["--read-only", "--in", "--user"].into_iter().find(|flag| had(flag) && !has(flag))
    }

    /// What connects the server by hand, and what to do with it.
    pub fn snippet(&self) -> Result<(String, String)> {
        let add = match self.client {
            Client::ClaudeCode => "claude mcp add --scope user --transport stdio ibid",
            Client::Codex => "codex mcp add ibid",
            other => {
                let advice = format!("merge this into {}", other.places()?.servers.display());
                return Ok((format!("{:#}", json!({ "mcpServers": { "ibid": self.entry() } })), advice));
            }
        };
        let variables: Vec<String> = self.variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let flags = variables.iter().flat_map(|variable| ["--env", variable]);
        let words = flags.chain(["--", &self.program]).chain(self.arguments.iter().map(String::as_str));
        let words: Vec<&str> = add.split(' ').chain(words).collect();
        let line = if cfg!(windows) { line_for_windows(&words, self.client) } else { line(words)? };
        Ok((line, "run this once".into()))
    }
}

fn line<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<String> {
    shlex::try_join(words).map_err(|error| Error::Invalid(error.to_string()))
}

/// Bash, cmd and PowerShell all read forward slashes and double quotes. PowerShell runs a quoted program only after `&`.
fn line_for_windows(words: &[&str], client: Client) -> String {
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "/:._-=".contains(c));
    let quoted = |word: &&str| match word.replace('\\', "/") {
        word if is_plain(&word) => word,
        word => format!("\"{word}\""),
    };
    let line = words.iter().map(quoted).collect::<Vec<_>>().join(" ");
    if line.starts_with('"') && client != Client::ClaudeCode { format!("& {line}") } else { line }
}

/// The program of a shell line, if the line runs `ibid hook` and nothing else, whoever wrote it.
pub fn hook_program(line: &str) -> Option<String> {
    let words = shlex::split(line)?;
    let (program, rest) = words.strip_prefix(&["&".to_owned()]).unwrap_or(&words).split_first()?;
    let is_compound = rest.iter().any(|word| matches!(word.as_str(), "&&" | "||" | "|" | "&") || word.ends_with(';'));
    let is_hook = crate::hook::is_meant([program].into_iter().chain(rest).map(Into::into));
    (is_ibid(program) && is_hook && !is_compound).then(|| program.clone())
}

pub fn is_ibid(program: &str) -> bool {
    let name = Path::new(program).file_stem();
    name == Some(OsStr::new("ibid")) || std::env::current_exe().is_ok_and(|own| own.file_stem() == name)
}

fn as_text(path: &OsStr) -> Result<String> {
    let why =
        || Error::Invalid(format!("{} is not Unicode, which a client's settings need. Rename it", path.display()));
    path.to_str().map(str::to_owned).ok_or_else(why)
}

#[test]
fn a_windows_hook_is_quoted_for_its_clients_shell_and_known_again() {
    let words = [r"C:\Users\Jo Bloggs\ibid.exe", "hook", r"--home=C:\ibid"];
    let for_bash = r#""C:/Users/Jo Bloggs/ibid.exe" hook --home=C:/ibid"#;
    assert_eq!(line_for_windows(&words, Client::ClaudeCode), for_bash);
    assert_eq!(line_for_windows(&words, Client::GeminiCli), format!("& {for_bash}"));
    assert_eq!(hook_program(&format!("& {for_bash}")).unwrap(), "C:/Users/Jo Bloggs/ibid.exe");
    for line in ["echo ibid hook", "ibid sync", "ibid search git hook", "ibid hook && notify-send done"] {
        assert_eq!(hook_program(line), None, "{line}");
    }
}
