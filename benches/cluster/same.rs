//! One history is imported into both databases, which must then give the same answers, to the last digit of a score.

use std::fs;

use serde_json::{Value, json};

use crate::machine::Machine;
use crate::postgres::server::Postgres;

/// Priorities and relative dates follow the clock.
const NOW: &str = "--now=2026-12-01T12:00:00Z";
const RECALLS: usize = 30;

#[derive(clap::Args)]
pub struct Options {
    /// Anything that `ibid import` reads
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/sample"))]
    history: String,
    /// JSON Lines, of which those with a `query` count. The first words of 200 messages are asked too
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/sample/english.jsonl"))]
    queries: String,
}

struct Pair {
    machines: [Machine; 2],
    memory_ids: [Vec<String>; 2],
    differences: usize,
}

pub fn run(options: &Options) {
    let postgres = Postgres::quick();
    let machines = [Machine::on_sqlite(), Machine::on(&postgres.database().url)];
    let mut pair = Pair { machines, memory_ids: Default::default(), differences: 0 };
    println!("\n## The same history on SQLite and on PostgreSQL\n\n| | Compared | Different |\n|---|---|---|");
    pair.compare("Reports of the import", |machine| machine.lines(&[NOW, "import", &options.history]));
    let messages = pair.compare("Messages", |machine| machine.lines(&["export"]));
    pair.compare("Changes of a dream", |machine| list(&machine.lines(&[NOW, "dream"]), "changes"));
    pair.compare("Memories", |machine| list(&machine.lines(&[NOW, "memory", "list", "--all"]), "memories"));

    let queries = queries(options, &messages);
    let batch: String = queries.iter().map(|query| format!("{}\n", json!({ "query": query }))).collect();
    for flag in ["--mode=hybrid", "--mode=keyword", "--mode=vector", "--by=chat"] {
        let hits = |machine: &Machine| list(&machine.piped(&[NOW, "search", "--batch", flag], &batch), "hits");
        pair.compare(&format!("Hits of {} queries, `{flag}`", queries.len()), hits);
    }
    let questions = queries.iter().step_by(queries.len().div_ceil(RECALLS));
    pair.compare("Packs of `recall`", |machine| {
        questions.clone().flat_map(|question| machine.lines(&[NOW, "recall", "--", question])).collect()
    });
    assert_eq!(pair.differences, 0, "the databases disagree");
}

impl Pair {
    /// Returns what SQLite gave.
    fn compare(&mut self, what: &str, ask: impl Fn(&Machine) -> Vec<Value>) -> Vec<Value> {
        let [sqlite, postgres] = [0, 1].map(|at| renumber(ask(&self.machines[at]), &mut self.memory_ids[at]));
        assert!(!sqlite.is_empty(), "{what}: there are none to compare");
        let compared = sqlite.len().max(postgres.len());
        let different = Vec::from_iter((0..compared).filter(|&at| sqlite.get(at) != postgres.get(at)));
        println!("| {what} | {compared} | {} |", different.len());
        if let Some(&at) = different.first() {
            eprintln!("SQLite:     {}\nPostgreSQL: {}", json!(sqlite.get(at)), json!(postgres.get(at)));
        }
        self.differences += different.len();
        sqlite
    }
}

/// A memory's id is drawn at random, so each is replaced by its place among those that `ids` has seen.
fn renumber(items: Vec<Value>, ids: &mut Vec<String>) -> Vec<Value> {
    let renumbered = |item: Value| {
        if let Some(id) = item["id"].as_str().filter(|id| !ids.iter().any(|seen| seen == id)) {
            ids.push(id.to_owned());
        }
        let places = ids.iter().enumerate();
        let json = places.fold(item.to_string(), |json, (place, id)| json.replace(id, &format!("memory-{place}")));
        serde_json::from_str(&json).unwrap()
    };
    items.into_iter().map(renumbered).collect()
}

/// The items of one list of each answer, in order.
fn list(answers: &[Value], name: &str) -> Vec<Value> {
    answers.iter().flat_map(|answer| answer[name].as_array().unwrap().clone()).collect()
}

fn queries(options: &Options, messages: &[Value]) -> Vec<String> {
    let given = |line| Some(serde_json::from_str::<Value>(line).ok()?["query"].as_str()?.to_owned());
    let opening = |message: &Value| {
        let start: String = message["text"].as_str().unwrap().chars().take(60).collect();
        start.split_whitespace().take(8).collect::<Vec<_>>().join(" ")
    };
    let openings = messages.iter().step_by(messages.len().div_ceil(200)).map(opening);
    let file = fs::read_to_string(&options.queries).unwrap();
    file.lines().filter_map(given).chain(openings).filter(|query| !query.is_empty()).collect()
}
