//! Runs the binary in a scratch home.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use ibid::{Ibid, Options};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::both::database_if_wanted;
use crate::postgres::database::Database;

pub struct Home {
    scratch: TempDir,
    home: PathBuf,
    /// Only in the second run.
    pub database: Option<Database>,
}

impl Home {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        Self { home: scratch.path().join("home"), scratch, database: database_if_wanted() }
    }

    /// A home that holds these messages, found by keyword alone.
    pub fn with(messages: &[Value]) -> Self {
        let home = Self::new();
        home.store(messages);
        home
    }

    pub fn path(&self) -> &Path {
        &self.home
    }

    /// Nothing has been made, here or in the database.
    pub fn is_absent(&self) -> bool {
        !self.home.exists() && self.database.iter().all(|database| !database.dump().contains("\tdefault\t"))
    }

    pub fn options(&self) -> Options {
        let options = Ibid::options().home(&self.home);
        #[cfg(feature = "postgres")]
        let options = self.database.iter().fold(options, |it, own| it.database(ibid::Database::new(&own.url).unwrap()));
        options
    }

    pub fn open(&self) -> Ibid {
        self.options().open().unwrap()
    }

    /// Writes a file beside the home, and returns its path.
    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.scratch.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// Makes an empty git repository beside the home, and returns its path.
    pub fn repository(&self, name: &str) -> String {
        self.file(&format!("code/{name}/.git/HEAD"), "ref: refs/heads/main\n").replace("/.git/HEAD", "")
    }

    /// Writes a Claude Code log whose turns go from the user to the assistant and back, and returns its path.
    pub fn claude_log(&self, id: &str, folder: &str, turns: &[&str]) -> String {
        let record = |(at, words): (usize, &&str)| {
            let (role, parent) = (["user", "assistant"][at % 2], at.checked_sub(1).map(|at| format!("{id}-{at}")));
            json!({
                "type": role, "uuid": format!("{id}-{at}"), "parentUuid": parent, "sessionId": id, "cwd": folder,
                "gitBranch": "main", "timestamp": format!("2026-03-01T09:{at:02}:00Z"),
                "message": { "role": role, "content": words },
            })
        };
        let records: Vec<Value> = turns.iter().enumerate().map(record).collect();
        self.file(&format!("person/.claude/projects/p/{id}.jsonl"), jsonl(&records))
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ibid"));
        command.arg("--home").arg(&self.home).args(args).current_dir(self.scratch.path());
        command
            .env("TZ", "UTC")
            .env_remove("IBID_USER")
            .env_remove("IBID_DATABASE")
            .envs(self.database.iter().map(|database| ("IBID_DATABASE", &database.url)))
            .env_remove("IBID_LLM_KEY")
            .env_remove("CLICOLOR_FORCE")
            .stdin(Stdio::null());
        // No test may find the real user's histories, while all of them share the real cache of models.
        let person = self.scratch.path().join("person");
        command.env("HOME", &person).env("USERPROFILE", &person).env("GEMINI_CLI_HOME", &person);
        command.env("CLAUDE_CONFIG_DIR", person.join(".claude")).env("CODEX_HOME", person.join(".codex"));
        command.env("XDG_CONFIG_HOME", person.join(".config")).env("APPDATA", person.join(".config"));
        command.env("XDG_DATA_HOME", person.join(".local/share")).env("CURSOR_CONFIG_DIR", person.join(".cursor"));
        command.env("COPILOT_HOME", person.join(".copilot")).env("CLINE_DATA_DIR", person.join(".cline/data"));
        command.envs(dirs::cache_dir().map(|cache| ("XDG_CACHE_HOME", cache)));
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    pub fn pipe(&self, args: &[&str], input: &str) -> Output {
        let mut command = self.command(args);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    /// Every line that the command prints with `--json`. It must not end in an error.
    pub fn lines(&self, args: &[&str]) -> Vec<Value> {
        parsed(&self.run(&[&["--json"], args].concat()))
    }

    pub fn json(&self, args: &[&str]) -> Value {
        self.lines(args).remove(0)
    }

    /// What a command that must fail says.
    pub fn error(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert_eq!(output.status.code(), Some(2), "{args:?}: {}", stderr(&output));
        stderr(&output)
    }

    /// Imports without embedding.
    pub fn store(&self, messages: &[Value]) -> Value {
        self.json(&["import", "--no-embed", &self.file("messages.jsonl", jsonl(messages))])
    }

    pub fn import(&self, messages: &[Value]) -> Value {
        self.json(&["import", &self.file("messages.jsonl", jsonl(messages))])
    }

    pub fn hits(&self, args: &[&str]) -> Vec<Value> {
        self.json(&[&["search"], args].concat())["hits"].as_array().unwrap().clone()
    }

    /// The message ids that a search returns, best first.
    pub fn found(&self, args: &[&str]) -> Vec<String> {
        self.hits(args).iter().map(|hit| text(&hit["message_id"]).to_owned()).collect()
    }
}

/// A user's message, in a chat of its own.
pub fn said(id: &str, text: &str) -> Value {
    json!({ "chat_id": format!("chat-{id}"), "message_id": id, "role": "user", "text": text, "time": null })
}

/// `message` with other values in some fields.
pub fn with(mut message: Value, fields: Value) -> Value {
    message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    message
}

pub fn jsonl(messages: &[Value]) -> String {
    messages.iter().map(|message| format!("{message}\n")).collect()
}

pub fn parsed(output: &Output) -> Vec<Value> {
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}", stderr(output));
    stdout(output).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

pub fn stdout(output: &Output) -> String {
    String::from_utf8(output.stdout.clone()).unwrap()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}
