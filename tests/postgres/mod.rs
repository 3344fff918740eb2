//! Throwaway PostgreSQL servers on loopback, for the tests and for `benches/cluster`. They need Linux.

#![allow(dead_code, reason = "the tests and the benchmark each use a part")]

#[cfg(target_os = "linux")]
mod account;
#[cfg(target_os = "linux")]
pub mod certificate;
pub mod database;
#[cfg(target_os = "linux")]
pub mod process;
#[cfg(target_os = "linux")]
pub mod server;

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

/// Names the folder of `initdb`, `psql` and the rest.
pub const PROGRAMS: &str = "IBID_TEST_POSTGRES";

/// Without the caller's environment, whose `PG…` variables could point it elsewhere.
fn program(name: &str) -> Command {
    let folder = PathBuf::from(std::env::var_os(PROGRAMS).expect(PROGRAMS));
    let mut command = Command::new(folder.join(name));
    command.env_clear().env("LC_ALL", "C").env("PGCLIENTENCODING", "UTF8");
    command
}

/// What a command that must succeed prints.
#[track_caller]
fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
    assert!(output.status.success(), "{:?}: {}", command.get_program(), String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "PostgreSQL never got there");
        std::thread::sleep(Duration::from_millis(20));
    }
}
