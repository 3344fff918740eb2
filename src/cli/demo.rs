//! `demo`: a few questions, answered from a bundled history.

use std::io::Write;

use ibid::{ImportOptions, Query};
use serde_json::json;

use crate::context::Context;
use crate::output::{Finished, Outcome, complain};
use crate::render::{self, TITLE};

const HISTORY: &str = include_str!("../../datasets/demo/history.jsonl");
/// Shortly after the history ends.
const NOW: &str = "2026-06-15T12:00:00Z";
const QUESTIONS: [&str; 4] =
    ["why was my bread so dense?", "what did the vet say about the cat's kidneys?", "retry_backoff", "제주도 숙소"];

pub fn run(cx: &mut Context) -> Finished {
    let home = tempfile::tempdir()?;
    let ibid = cx.scratch_options.clone().home(home.path()).open()?;
    let report = ibid.import_from("the demo history", HISTORY.as_bytes(), &ImportOptions::default())?;
    cx.print(&report, |out, report| {
        let (messages, chats) = (report.messages, report.chats);
        writeln!(out, "Imported an invented history of {messages} messages in {chats} chats into a temporary store.")
    })?;
    report.warnings.iter().for_each(|warning| complain("warning", warning));
    let now = ibid::request::clock(Some(NOW), &cx.now())?;
    for question in QUESTIONS {
        let results = ibid.search(Query::new(question).limit(1).now(now.clone()))?;
        cx.print(&json!({ "query": question, "hits": results.hits }), |out, _| {
            writeln!(out, "\n{TITLE}$ ibid search -k 1 \"{question}\"{TITLE:#}")?;
            render::results(out, &results, now.time_zone())
        })?;
    }
    if !cx.json {
        writeln!(
            cx.out,
            "\nNow your own: `ibid import export.zip`, then `ibid search`. The README says how to get an export."
        )?;
    }
    Ok(Outcome::Done)
}
