//! Times `ibid sync` with nothing new against a listing, and how soon `--watch` makes a turn searchable.

use std::error::Error;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

const FILES: usize = 5000;
const PROJECTS: usize = 50;
const TURNS_PER_FILE: usize = 4;
const RUNS: usize = 41;
const APPENDS: usize = 15;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path();
    for session in 0..FILES {
        for turn in 0..TURNS_PER_FILE {
            append(root, session, &format!("Step {turn} of task {session} fails while the cache is being warmed."))?;
        }
    }
    time(&mut ibid(root, &["sync", "--no-embed"]))?;

    let (mut syncs, mut listings) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        syncs.push(time(&mut ibid(root, &["sync"]))?);
        listings.push(time(Command::new("find").arg(root.join("claude")).args(["-printf", "%s %p\n"]))?);
    }
    summarise("sync with nothing new", syncs);
    summarise("find", listings);

    let mut watcher = ibid(root, &["sync", "--watch"]).stdout(Stdio::null()).spawn()?;
    let delays: Result<Vec<Duration>> = (0..APPENDS).map(|session| delay(root, session)).collect();
    watcher.kill()?;
    watcher.wait()?;
    summarise("append to search hit", delays?);
    let status: serde_json::Value = serde_json::from_slice(&ibid(root, &["status", "--json"]).output()?.stdout)?;
    println!("chunks still to embed at the end: {} of {}", status["pending"], status["chunks"]);
    Ok(())
}

/// The binary, which can find no history outside `root`.
fn ibid(root: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ibid"));
    command.arg("--home").arg(root.join("store")).args(args);
    command.env("HOME", root).env("GEMINI_CLI_HOME", root).env("CODEX_HOME", root.join("codex"));
    for moved in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA", "CURSOR_CONFIG_DIR", "COPILOT_HOME", "CLINE_DATA_DIR"]
    {
        command.env(moved, root.join("none"));
    }
    command.env("CLAUDE_CONFIG_DIR", root.join("claude")).envs(dirs::cache_dir().map(|path| ("XDG_CACHE_HOME", path)));
    command
}

/// Adds a turn to a Claude Code session.
fn append(root: &Path, session: usize, text: &str) -> Result<()> {
    let (id, project) = (format!("{session:08}-0000-4000-8000-000000000000"), session % PROJECTS);
    let folder = root.join(format!("claude/projects/-code-project{project}"));
    fs::create_dir_all(&folder)?;
    let line = json!({
        "type": "user", "uuid": text, "sessionId": id, "cwd": format!("/code/project{project}"),
        "timestamp": "2026-03-01T09:00:00Z", "message": { "role": "user", "content": text },
    });
    let mut file = OpenOptions::new().append(true).create(true).open(folder.join(format!("{id}.jsonl")))?;
    Ok(file.write_all(format!("{line}\n").as_bytes())?)
}

fn time(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    let status = command.stdout(Stdio::null()).status()?;
    if status.success() { Ok(start.elapsed()) } else { Err(format!("{command:?}: {status}").into()) }
}

/// From writing a new word until a search in another process returns it.
fn delay(root: &Path, session: usize) -> Result<Duration> {
    std::thread::sleep(Duration::from_millis(300));
    let (word, start) = (format!("marker{session}x"), Instant::now());
    append(root, session, &word)?;
    while start.elapsed() < Duration::from_secs(60) {
        let found = ibid(root, &["search", "--json", "--mode", "keyword", &word]).output()?;
        if String::from_utf8_lossy(&found.stdout).contains(&word) {
            return Ok(start.elapsed());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Err(format!("{word} was never found").into())
}

fn summarise(what: &str, mut times: Vec<Duration>) {
    times.sort();
    println!(
        "{what}: best {:.1?}, median {:.1?}, worst {:.1?}",
        times[0],
        times[times.len() / 2],
        times[times.len() - 1]
    );
}
