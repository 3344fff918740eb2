//! The server's log, on standard error.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::Duration;

use ibid::http::{Served, Tended};
use ibid::jiff::Timestamp;
use serde_json::{Value, json};

use crate::output::complain;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Default)]
pub struct Log {
    pub format: LogFormat,
    /// Only the server's own failures.
    pub quiet: bool,
}

static LOG: OnceLock<Log> = OnceLock::new();

impl Log {
    pub fn start(self) {
        LOG.get_or_init(|| self);
    }

    fn current() -> Self {
        LOG.get().copied().unwrap_or_default()
    }

    fn write(self, level: &str, text: &str, mut fields: Value) {
        let time = format!("{:.3}", Timestamp::now());
        let line = match self.format {
            LogFormat::Text => format!("{time} {text}\n"),
            LogFormat::Json => {
                (fields["time"], fields["level"]) = (time.into(), level.into());
                format!("{fields}\n")
            }
        };
        let _ = io::stderr().write_all(line.as_bytes());
    }
}

fn event(is_failure: bool, text: &str, fields: Value) {
    let log = Log::current();
    if is_failure || !log.quiet {
        log.write(if is_failure { "error" } else { "info" }, text, fields);
    }
}

fn milliseconds(elapsed: Duration) -> f64 {
    elapsed.as_micros() as f64 / 1000.0
}

pub fn request(&Served { method, route, status, elapsed, id, .. }: &Served<'_>) {
    let (method, code) = (method.as_str(), status.as_u16());
    let text = format!("{method} {} {code} {}ms {id}", route.unwrap_or("-"), elapsed.as_millis());
    let fields = json!({
        "event": "request", "id": id, "method": method, "route": route, "status": code, "ms": milliseconds(elapsed),
    });
    event(status.is_server_error(), &text, fields);
}

pub fn upkeep(&Tended { task, done, left, failure, elapsed, .. }: &Tended) {
    let outcome = failure.map_or_else(|| format!("{done} done, {left} left"), |cause| format!("failed: {cause}"));
    let fields = json!({
        "event": "upkeep", "task": task, "done": done, "left": left, "failure": failure, "ms": milliseconds(elapsed),
    });
    event(failure.is_some(), &format!("upkeep {task} {outcome} {}ms", elapsed.as_millis()), fields);
}

/// A `note`, a `warning` or a `bug`, in the program's own words.
pub fn say(label: &str, message: &str) {
    let log = Log::current();
    let level = match label {
        "note" => "info",
        "warning" => "warn",
        _ => "error",
    };
    match log.format {
        LogFormat::Text => complain(label, message),
        LogFormat::Json => log.write(level, message, json!({ "event": label, "message": message })),
    }
}
