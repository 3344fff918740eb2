//! Counts for Prometheus. Every label's values are the program's own words, so they are few, and name no user.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::auth::grant;
use super::lookups::look_up;
use super::problem::{Answer, Problem};
use super::tokens::TokenKind;
use super::upkeep::Chore;
use super::{Served, Shared, Tended};

const FORMAT: &str = "text/plain; version=0.0.4; charset=utf-8";
const BUCKETS: [f64; 13] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];

#[derive(Default)]
pub struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    /// By their labels.
    routes: BTreeMap<String, RouteCounts>,
    tasks: BTreeMap<&'static str, TaskCounts>,
}

#[derive(Default)]
struct RouteCounts {
    statuses: BTreeMap<u16, u64>,
    /// How many took no longer than each of the buckets.
    within: [u64; BUCKETS.len()],
    seconds: f64,
}

#[derive(Default, Clone, Copy)]
struct TaskCounts {
    steps: u64,
    done: u64,
    failures: u64,
    seconds: f64,
}

impl Metrics {
    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn count_answer(&self, served: &Served<'_>) {
        let labels = format!("method=\"{}\",route={:?}", served.method, served.route.unwrap_or("none"));
        let (mut counts, seconds) = (self.lock(), served.elapsed.as_secs_f64());
        let route = counts.routes.entry(labels).or_default();
        *route.statuses.entry(served.status.as_u16()).or_default() += 1;
        route.within.iter_mut().zip(BUCKETS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
        route.seconds += seconds;
    }

    pub fn count_step(&self, step: &Tended) {
        let mut counts = self.lock();
        let task = counts.tasks.entry(step.task).or_default();
        task.steps += 1;
        task.done += step.done;
        task.failures += u64::from(step.failure.is_some());
        task.seconds += step.elapsed.as_secs_f64();
    }
}

/// It takes no place in the queue, so that a full server can still be watched.
pub(super) async fn serve(State(server): State<Arc<Shared>>, headers: HeaderMap) -> Answer<impl IntoResponse> {
    let grant = look_up(&server, move |server| grant(server, &headers)).await?;
    if !matches!(grant.kind, TokenKind::Admin | TokenKind::Metrics) {
        return Err(Problem::forbidden("this needs a metrics token, or an administrator's. The operator makes those"));
    }
    let totals = look_up(&server, |server| Ok(server.agenda.totals()?)).await?;
    let mut text = String::new();
    // Writing to a string does not fail.
    let _ = write_requests(&mut text, &server).and_then(|()| write_upkeep(&mut text, &server, totals));
    Ok(([(CONTENT_TYPE, FORMAT)], text))
}

fn family(out: &mut String, name: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(out, "# HELP ibid_{name} {help}\n# TYPE ibid_{name} {kind}")
}

fn write_requests(out: &mut String, server: &Shared) -> fmt::Result {
    family(out, "build_info", "gauge", "The version that runs.")?;
    writeln!(out, "ibid_build_info{{version=\"{}\"}} 1", env!("CARGO_PKG_VERSION"))?;
    for (name, help, value) in [
        ("requests_in_hand", "Requests that run or wait in the queue.", server.queue.in_hand()),
        ("queue_size", "How many requests may be in hand.", server.config.queue.into()),
        ("open_stores", "Stores that are kept open for requests.", server.stores.count()),
    ] {
        family(out, name, "gauge", help)?;
        writeln!(out, "ibid_{name} {value}")?;
    }
    let counts = server.metrics.lock();
    family(out, "requests_total", "counter", "Requests answered.")?;
    for (labels, route) in &counts.routes {
        for (status, count) in &route.statuses {
            writeln!(out, "ibid_requests_total{{{labels},status=\"{status}\"}} {count}")?;
        }
    }
    let name = "request_duration_seconds";
    family(out, name, "histogram", "The time until an answer's head.")?;
    for (labels, route) in &counts.routes {
        for (bound, count) in BUCKETS.iter().zip(route.within) {
            writeln!(out, "ibid_{name}_bucket{{{labels},le=\"{bound}\"}} {count}")?;
        }
        let all: u64 = route.statuses.values().sum();
        writeln!(out, "ibid_{name}_bucket{{{labels},le=\"+Inf\"}} {all}")?;
        writeln!(out, "ibid_{name}_sum{{{labels}}} {}\nibid_{name}_count{{{labels}}} {all}", route.seconds)?;
    }
    Ok(())
}

fn write_upkeep(out: &mut String, server: &Shared, totals: [(u64, u64); Chore::ALL.len()]) -> fmt::Result {
    let counts = Chore::ALL.map(|chore| server.metrics.lock().tasks.get(chore.name()).copied().unwrap_or_default());

    by_task(out, "upkeep_steps_total", "Steps of upkeep.", counts.map(|task| task.steps))?;
    by_task(out, "upkeep_failures_total", "Steps that failed.", counts.map(|task| task.failures))?;
    by_task(out, "upkeep_seconds_total", "The time that the steps took.", counts.map(|task| task.seconds))?;
    by_task(out, "upkeep_done_total", "Chunks embedded, or chats read.", counts.map(|task| task.done))?;
    by_task(out, "upkeep_backlog", "Chunks or chats that are due.", totals.map(|(left, _)| left))?;
    by_task(out, "upkeep_failing_users", "Users whose last step failed.", totals.map(|(_, failing)| failing))
}

fn by_task(out: &mut String, name: &str, help: &str, values: [impl Display; Chore::ALL.len()]) -> fmt::Result {
    family(out, name, if name.ends_with("_total") { "counter" } else { "gauge" }, help)?;
    let mut samples = Chore::ALL.iter().zip(values);
    samples.try_for_each(|(chore, value)| writeln!(out, "ibid_{name}{{task=\"{}\"}} {value}", chore.name()))
}
