//! A home, on SQLite or before PostgreSQL, and the `ibid` processes that run in it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::postgres::process;

pub struct Machine {
    /// A restore puts a folder beside the home.
    scratch: TempDir,
    database: Option<String>,
}

/// An `ibid serve`, which is killed when this is dropped.
pub struct Worker {
    child: Child,
    pub url: String,
}

impl Machine {
    pub fn on_sqlite() -> Self {
        Self { scratch: tempfile::tempdir().unwrap(), database: None }
    }

    pub fn on(database: &str) -> Self {
        Self { database: Some(database.to_owned()), ..Self::on_sqlite() }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ibid"));
        command.env_remove("IBID_USER").env_remove("IBID_DATABASE");
        command.envs(self.database.iter().map(|url| ("IBID_DATABASE", url)));
        command.arg("--home").arg(self.file("home")).arg("--json").args(args).stdin(Stdio::null());
        command
    }

    /// Every line that a command prints. It must not end in an error.
    pub fn lines(&self, args: &[&str]) -> Vec<Value> {
        parsed(&mut self.command(args))
    }

    pub fn piped(&self, args: &[&str], input: &str) -> Vec<Value> {
        fs::write(self.file("input"), input).unwrap();
        parsed(self.command(args).stdin(File::open(self.file("input")).unwrap()))
    }

    pub fn token(&self, flags: &[&str]) -> String {
        self.lines(&[&["token", "create"], flags].concat())[0]["token"].as_str().unwrap().to_owned()
    }

    pub fn serve(&self, flags: &[&str]) -> Worker {
        let log = File::options().create(true).append(true).open(self.file("log")).unwrap();
        let mut command = self.command(&[&["serve", "--quiet", "--bind=127.0.0.1:0"], flags].concat());
        let child = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut worker = Worker { child, url: String::new() };
        let announced = BufReader::new(worker.child.stdout.take().unwrap()).lines().next();
        let announced = announced.unwrap_or_else(|| panic!("a worker did not start: {}", self.log())).unwrap();
        worker.url = serde_json::from_str::<Value>(&announced).unwrap()["url"].as_str().unwrap().to_owned();
        worker
    }

    /// Of all its workers so far.
    pub fn log(&self) -> String {
        fs::read_to_string(self.file("log")).unwrap()
    }

    pub fn cache_bytes(&self) -> u64 {
        bytes_in(&self.file("home/cache"))
    }

    /// Deletes the whole home, as `rm -r` would under a worker that goes on writing.
    pub fn delete_cache(&self) {
        let deleted = (0..100).any(|_| fs::remove_dir_all(self.file("home")).is_ok() || !self.file("home").exists());
        assert!(deleted, "the cache could not be deleted");
    }
}

impl Worker {
    pub fn cpu_seconds(&self) -> f64 {
        process::cpu_seconds(self.child.id())
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn bytes_in(folder: &Path) -> u64 {
    let found = walkdir::WalkDir::new(folder).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    found.filter(fs::Metadata::is_file).map(|file| file.len()).sum()
}

fn parsed(command: &mut Command) -> Vec<Value> {
    let output = command.output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
}
