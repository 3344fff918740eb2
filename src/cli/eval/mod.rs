//! `eval`: scores search on a labelled set. Labels stay here, and the library sees only messages and queries.

mod cache;
pub mod fit;
mod memory;
mod metrics;
mod newton;
mod report;
mod sets;
mod stores;
mod trec;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use ibid::{By, Error, Ibid, Query};

use self::report::Report;
use self::sets::{History, Question, Set};
use self::stores::{StoreArgs, Stores};
use self::trec::Trec;
use crate::context::Context;
use crate::output::{Finished, Outcome, complain};

#[derive(clap::Args)]
pub struct EvalArgs {
    /// The set's layout
    set: Set,
    /// The set's file, or its folder
    path: PathBuf,
    /// The rankings to compare
    #[arg(long = "mode", value_name = "MODE", value_delimiter = ',', default_value = "keyword,vector,fusion,hybrid")]
    modes: Vec<Mode>,
    /// The ranks at which recall is measured. Each search asks for as many hits as the largest
    #[arg(short = 'k', value_name = "K", value_delimiter = ',', default_value = "5,10", value_parser = clap::value_parser!(u16).range(1..))]
    cutoffs: Vec<u16>,
    /// Only the first N histories
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    limit: Option<usize>,
    /// Write a TREC run file for each mode, and the qrels, into this folder
    #[arg(long, value_name = "DIR")]
    trec: Option<PathBuf>,
    /// For a memory set, the tokens that each pack may take
    #[arg(long, value_name = "TOKENS", default_value_t = 500)]
    budget: usize,
    #[command(flatten)]
    stores: StoreArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Mode {
    Keyword,
    Vector,
    Fusion,
    Hybrid,
}

impl From<Mode> for ibid::Mode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Keyword => Self::Keyword,
            Mode::Vector => Self::Vector,
            Mode::Fusion => Self::Fusion,
            Mode::Hybrid => Self::Hybrid,
        }
    }
}

/// How one mode did on one question.
struct Trial {
    kind: String,
    /// In the order of [`metrics::Metrics::names`].
    scores: Vec<f64>,
    latency: Duration,
}

pub fn run(cx: &mut Context, args: &EvalArgs) -> Finished {
    if args.set == Set::Memory {
        return memory::run(cx, &args.path, args.budget);
    }
    let metrics = metrics::Metrics::new(args.cutoffs.iter().copied().map(usize::from));
    let modes: BTreeSet<Mode> = args.modes.iter().copied().collect();
    let needs_vectors = modes.iter().any(|&mode| mode != Mode::Keyword);
    let mut trials: Vec<(Mode, Vec<Trial>)> = modes.into_iter().map(|mode| (mode, Vec::new())).collect();
    let mut stores = Stores::new(cx.scratch_options.clone(), &args.stores)?;
    let mut trec = args.trec.as_deref().map(Trec::new).transpose()?;
    let mut searcher = Searcher { depth: metrics.depth(), warned: BTreeSet::new() };
    let mut histories = 0;

    sets::read(args.set, &args.path, args.limit, |history| {
        let store = if needs_vectors { stores.embedded(&history) } else { stores.without_vectors(&history) }?;
        for (mode, trials) in &mut trials {
            // A store's first search opens its indexes, which is no part of a query's latency.
            store.ibid.search(Query::new("warm up").mode((*mode).into()))?;
            for question in &history.questions {
                let (found, latency) = searcher.ask(&store.ibid, &history, question, *mode)?;
                if let Some(trec) = &mut trec {
                    trec.record(&name_of(mode), question, &found);
                }
                let scores = metrics.score(&found, &question.gold);
                trials.push(Trial { kind: question.kind.clone(), scores, latency });
            }
        }
        histories += 1;
        Ok(())
    })?;

    let report = Report::new(name_of(&args.set), histories, stores.usage(), &metrics, &trials);
    cx.print(&report, |out, report| report.write_table(out))?;
    trec.map_or(Ok(()), Trec::write)?;
    Ok(Outcome::Done)
}

struct Searcher {
    depth: usize,
    warned: BTreeSet<String>,
}

impl Searcher {
    /// The ids that a search finds, the best first, and how long it took.
    fn ask(
        &mut self,
        ibid: &Ibid,
        history: &History,
        question: &Question,
        mode: Mode,
    ) -> ibid::Result<(Vec<String>, Duration)> {
        let query = Query::new(&question.query).limit(self.depth).by(history.unit).now(question.now.clone());
        let started = Instant::now();
        let results = ibid.search(query.mode(mode.into())).map_err(|error| match error {
            Error::Invalid(problem) => Error::Invalid(format!("question {}: {problem}", question.id)),
            other => other,
        })?;
        let latency = started.elapsed();
        for warning in results.warnings {
            if self.warned.insert(warning.clone()) {
                complain("warning", &warning);
            }
        }
        let id = |hit: ibid::Hit| if history.unit == By::Chat { hit.message.chat_id } else { hit.message.message_id };
        Ok((results.hits.into_iter().map(id).collect(), latency))
    }
}

/// A value as the command line spells it.
fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// A file that `eval` writes, or keeps between runs, cannot be used.
fn unwritable(path: &std::path::Path, error: &std::io::Error) -> Error {
    Error::Storage(format!("{}: {error}. Check the path, who may write it, and the free disk space", path.display()))
}

/// The start of the text's SHA-256, as hexadecimal digits.
fn short_hash(text: &str) -> String {
    cache::key_of(text)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
