//! One client times a user's requests on SQLite and on PostgreSQL by turns. Both commit to the same disk.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::client::{Client, Request, name, percentile};
use crate::history::History;
use crate::machine::{Machine, Worker, bytes_in};
use crate::postgres::server::Postgres;

const USER: usize = 0;
const WARM_UP: usize = 20;
const COLD_STARTS: usize = 3;
const MOST_SEEDS: usize = 20_000;
/// A dream over the whole history would run beside the timings.
const FLAGS: &[&str] = &["--no-dream"];
/// How many times as long as on SQLite each may take.
const SEARCH_BOUND: f64 = 2.0;
const TURN_BOUND: f64 = 3.0;

#[derive(clap::Args)]
pub struct Options {
    /// The sizes of the user's history
    #[arg(long, value_delimiter = ',', default_value = "1000,100000")]
    messages: Vec<usize>,
    /// How many requests each median is taken over
    #[arg(long, default_value_t = 300)]
    requests: usize,
    /// One text a line, to make messages, queries and turns of
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/memory/sentences-en.txt"))]
    texts: PathBuf,
    /// A folder that keeps each history's backup for the next run with the same texts
    #[arg(long)]
    keep: Option<PathBuf>,
}

struct Side {
    machine: Machine,
    client: Client,
}

pub fn run(options: &Options) {
    let (file, scratch) = (fs::read_to_string(&options.texts).unwrap(), tempfile::tempdir().unwrap());
    let distinct: BTreeSet<&str> = file.lines().filter(|line| line.len() > 30 && !line.starts_with('#')).collect();
    let mut texts = Vec::from_iter(distinct);
    fastrand::Rng::with_seed(1).shuffle(&mut texts);
    assert!(texts.len() >= 2 * COLD_STARTS + 3 * (WARM_UP + options.requests), "too few texts for none to repeat");

    let mut over = Vec::new();
    for &messages in &options.messages {
        let backup = options.keep.as_deref().unwrap_or(scratch.path()).join(format!("{messages}.ibid"));
        if !backup.exists() {
            write_backup(&texts[..texts.len().min(MOST_SEEDS)], messages, &backup);
        }
        println!("\n## A user with {messages} messages\n\n| | SQLite | PostgreSQL | Ratio |\n|---|---|---|---|");
        over.extend(measure(&backup, &texts, options.requests).into_iter().map(|row| (messages, row)));
    }
    assert!(over.is_empty(), "past the bound: {over:?}");
}

fn write_backup(seeds: &[&str], messages: usize, backup: &Path) {
    let (history, home) = (History::new(seeds, messages).unwrap(), tempfile::tempdir().unwrap());
    fs::create_dir_all(backup.parent().unwrap()).unwrap();
    history.import(history.export(messages), home.path()).unwrap().backup(backup).unwrap();
}

/// Returns the rows that are past their bounds.
fn measure(backup: &Path, texts: &[&str], requests: usize) -> Vec<&'static str> {
    let (postgres, mut texts) = (Postgres::durable(), texts.iter().copied());
    let (database, user) = (postgres.database(), format!("--user={}", name(USER)));
    let sides = [Machine::on_sqlite(), Machine::on(&database.url)]
        .map(|machine| Side { client: Client::new(&machine.token(&[&user])), machine });
    let empty = database.bytes();
    let restore = |side: &Side| timed(|| side.machine.lines(&[&user, "restore", backup.to_str().unwrap()])).0;
    row("Restoring the backup", sides.each_ref().map(restore));
    let [exported, moved] = sides.each_ref().map(|side| side.machine.lines(&[&user, "export"]));
    assert!(!exported.is_empty() && exported == moved, "the restored messages differ");
    // Or autovacuum would do it amid the timings.
    postgres.as_superuser().sql("VACUUM ANALYZE");
    let ledgers = [bytes_in(backup), database.bytes() - empty];

    let folder = sides[0].machine.file("home/users").join(name(USER));
    let indexes = ["keyword", "vector"].map(|index| folder.join(index));
    cold("A new worker's first search, with no indexes", &sides, &mut texts, || {
        indexes.iter().filter(|index| index.exists()).for_each(|index| fs::remove_dir_all(index).unwrap());
        sides[1].machine.delete_cache();
    });
    cold("The same, with the indexes of the last", &sides, &mut texts, || {});

    let workers = sides.each_ref().map(|side| side.machine.serve(FLAGS));
    let searches = Vec::from_iter(texts.by_ref().take(WARM_UP + requests).map(search));
    let mut ratios = vec![("search", warm("A warm search", &sides, &workers, &searches, "hits") / SEARCH_BOUND)];
    let caches = [indexes.iter().map(|index| bytes_in(index)).sum(), sides[1].machine.cache_bytes()];
    for (what, role) in [("Adding a user's turn", "user"), ("Adding an assistant's turn", "assistant")] {
        let turns = texts.by_ref().take(WARM_UP + requests).enumerate().map(|(number, text)| turn(role, number, text));
        ratios.push((what, warm(what, &sides, &workers, &Vec::from_iter(turns), "added") / TURN_BOUND));
    }

    let for_each_message = |bytes: u64| bytes as f64 / exported.len() as f64;
    for (what, bytes) in [("ledger", ledgers), ("indexes", caches)] {
        let [sqlite, postgres] = bytes.map(for_each_message);
        println!("| Bytes a message: {what} | {sqlite:.0} | {postgres:.0} | {:.2} |", postgres / sqlite);
    }
    let text = exported.iter().map(|message| message["text"].as_str().unwrap().len() as u64).sum();
    println!("\nA message has {:.0} bytes of text. Both gave the same hits for every query.", for_each_message(text));
    ratios.into_iter().filter(|(_, of_the_bound)| *of_the_bound > 1.0).map(|(what, _)| what).collect()
}

/// From the request to its answer, which takes in loading the model.
fn cold<'a>(what: &str, sides: &[Side; 2], texts: &mut impl Iterator<Item = &'a str>, prepare: impl Fn()) {
    let start = |(round, text)| {
        prepare();
        both(sides, &sides.each_ref().map(|side| side.machine.serve(FLAGS)), round, &search(text), "hits")
    };
    row(what, medians(&Vec::from_iter(texts.take(COLD_STARTS).enumerate().map(start))));
}

fn warm(what: &str, sides: &[Side; 2], workers: &[Worker; 2], requests: &[Request], field: &str) -> f64 {
    let times = requests.iter().enumerate().map(|(round, request)| both(sides, workers, round, request, field));
    row(what, medians(&Vec::from_iter(times)[WARM_UP..]))
}

/// Sends a request to each side, in an order that changes every round. Their answers must agree in `field`.
fn both(sides: &[Side; 2], workers: &[Worker; 2], round: usize, request: &Request, field: &str) -> [Duration; 2] {
    let mut answers = [round % 2, 1 - round % 2].map(|at| timed(|| sides[at].client.ok(&workers[at], request)));
    answers.rotate_left(round % 2);
    let [sqlite, postgres] =
        answers.each_ref().map(|(_, body)| serde_json::from_str::<Value>(body).unwrap()[field].take());
    assert!(![json!(null), json!([]), json!(0)].contains(&sqlite), "no {field} for {:?}", request.body);
    assert_eq!(sqlite, postgres, "for {:?}", request.body);
    answers.map(|(took, _)| took)
}

fn search(text: &str) -> Request {
    let query = text.replace('"', "").split_whitespace().take(12).collect::<Vec<_>>().join(" ");
    Request::post(USER, "/v1/search", json!({ "query": query, "now": "2026-12-01T12:00:00Z" }))
}

fn turn(role: &str, number: usize, text: &str) -> Request {
    let (chat, id) = (format!("{role}-{}", number / 20), number.to_string());
    let message = json!({ "chat_id": chat, "message_id": id, "role": role, "text": text });
    Request::post(USER, "/v1/messages", json!({ "messages": [message] }))
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let started = Instant::now();
    let outcome = work();
    (started.elapsed(), outcome)
}

fn medians(times: &[[Duration; 2]]) -> [Duration; 2] {
    [0, 1].map(|side| percentile(&Vec::from_iter(times.iter().map(|pair| pair[side])), 50))
}

/// Returns the ratio.
fn row(what: &str, [sqlite, postgres]: [Duration; 2]) -> f64 {
    let ratio = postgres.div_duration_f64(sqlite);
    println!("| {what} | {sqlite:.2?} | {postgres:.2?} | {ratio:.2} |");
    ratio
}
