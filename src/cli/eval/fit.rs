//! `fit`: learns the ranking weights from labelled sets, and judges each signal on a set that the fit has not seen.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use ibid::{By, Error, Hit, Ibid, Message, Query};
use serde::Serialize;

use super::newton::{self, Example};
use super::sets::{self, History, Question, Set};
use super::stores::{StoreArgs, Stores};
use super::unwritable;
use crate::context::Context;
use crate::output::{Finished, Outcome};

/// The sets ask only about what the user said. These made-up queries ask for anyone's words.
const LOOKUPS: &str = "lookups";
const LOOKUPS_WEIGHT: f64 = 0.5;
const LOOKUPS_PER_HISTORY: usize = 4;
const LOOKUP_WORDS: std::ops::RangeInclusive<usize> = 3..=8;

#[derive(clap::Subcommand)]
enum OtherWeights {
    /// What a request needs to know, from datasets/memory into models
    Needs,
    /// What bears on a request, likewise
    Recall,
    /// Cut the chats of standard input as a dream does, for models/fit/tune.py
    Windows,
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct FitArgs {
    #[command(subcommand)]
    other: Option<OtherWeights>,
    /// Each set's layout and place, as in locomo=data/locomo. With locomo:2=data/locomo it counts twice
    #[arg(required = true, value_name = "SET=PATH", value_parser = Part::parse)]
    sets: Vec<Part>,
    /// Write the weights here. The build reads models/ranker.json
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Also fit without each set and each signal, and report the change in loss on the set left out
    #[arg(long)]
    judge: bool,
    #[command(flatten)]
    stores: StoreArgs,
}

/// One set of the fit.
#[derive(Clone)]
struct Part {
    name: String,
    set: Set,
    path: PathBuf,
    weight: f64,
}

impl Part {
    fn parse(text: &str) -> Result<Self, String> {
        let (layout, path) = text.split_once('=').ok_or("write it as SET=PATH")?;
        let (layout, weight) = layout.split_once(':').unwrap_or((layout, "1"));
        let weight = weight.parse().ok().filter(|weight: &f64| weight.is_normal() && *weight > 0.0);
        let (set, path) = (Set::from_str(layout, true)?, PathBuf::from(path));
        // Many sets can share these layouts.
        let own_name = path.file_stem().filter(|_| matches!(set, Set::Typed | Set::Jsonl));
        let name = own_name.map_or(layout.into(), |name| name.to_string_lossy().into());
        Ok(Self { name, set, path, weight: weight.ok_or("a set's weight is a positive number, as in locomo:2=PATH")? })
    }
}

#[derive(Serialize)]
struct Report {
    weights: BTreeMap<&'static str, f64>,
    /// For each set, the share of its evidence in the top ten candidates: in the fit, and with the set left out.
    recall: BTreeMap<String, [f64; 2]>,
    /// For each signal and each set left out, how much the loss on that set rises without the signal.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    worth: BTreeMap<&'static str, BTreeMap<String, f64>>,
}

#[derive(Default)]
struct Examples {
    signals: Vec<&'static str>,
    by_set: BTreeMap<String, Vec<Example>>,
}

pub fn run(cx: &mut Context, args: &FitArgs) -> Finished {
    let (data, models) = (Path::new("datasets/memory"), Path::new("models"));
    let figures = match args.other {
        None => return fit_ranker(cx, args),
        Some(OtherWeights::Needs) => ibid::fit::needs(data, models)?,
        Some(OtherWeights::Recall) => ibid::fit::recall(data, models)?,
        Some(OtherWeights::Windows) => {
            for chat in io::stdin().lines() {
                writeln!(io::stdout(), "{}", ibid::fit::windows(&chat?)?)?;
            }
            return Ok(Outcome::Done);
        }
    };
    cx.print(&serde_json::json!({ "figures": figures }), |out, _| write!(out, "{figures}"))?;
    Ok(Outcome::Done)
}

fn fit_ranker(cx: &mut Context, args: &FitArgs) -> Finished {
    let (mut stores, mut examples) = (Stores::new(cx.scratch_options.clone(), &args.stores)?, Examples::default());
    let mut random = fastrand::Rng::with_seed(1);
    for Part { name, set, path, .. } in &args.sets {
        sets::read(*set, path, None, |history| {
            let store = stores.embedded(&history)?;
            history
                .questions
                .iter()
                .try_for_each(|question| examples.add(name, &store.ibid, question, history.unit))?;
            let count = if *set == Set::Typed { history.questions.len() / 2 } else { LOOKUPS_PER_HISTORY };
            let mut lookups = (0..count).filter_map(|_| lookup(&history, &mut random));
            Ok(lookups.try_for_each(|lookup| examples.add(LOOKUPS, &store.ibid, &lookup, By::Message))?)
        })?;
    }
    for (name, of_set) in &mut examples.by_set {
        let weight = args.sets.iter().find(|part| part.name == *name).map_or(LOOKUPS_WEIGHT, |part| part.weight);
        let share = weight / of_set.len() as f64;
        of_set.iter_mut().for_each(|example| example.weight *= share);
    }
    if examples.by_set.is_empty() {
        return Err(Error::Invalid(
            "no question's evidence was among its candidates. Check the sets with `ibid eval`".into(),
        )
        .into());
    }
    let report = examples.fit(args.judge);
    if let Some(out) = &args.out {
        let json = serde_json::to_string_pretty(&report.weights).map_err(io::Error::from)?;
        std::fs::write(out, json + "\n").map_err(|error| unwritable(out, &error))?;
    }
    cx.print(&report, table)?;
    Ok(Outcome::Done)
}

/// A few words in a row from any message, with every message that holds them as the evidence.
fn lookup(history: &History, random: &mut fastrand::Rng) -> Option<Question> {
    let words: Vec<&str> = random.choice(&history.messages)?.text.split(' ').collect();
    let length = random.usize(LOOKUP_WORDS);
    let query = random.choice(words.windows(length))?.join(" ");
    let holding = history.messages.iter().filter(|message| message.text.contains(&query));
    let gold: BTreeSet<String> = holding.map(|message| message.message_id.clone()).collect();
    let (id, kind, now) = (String::new(), String::new(), history.questions.first()?.now.clone());
    (query.len() < 200 && !query.contains(['?', '？'])).then_some(Question {
        id,
        query,
        now,
        gold,
        kind,
        answer_turns: BTreeSet::new(),
    })
}

impl Examples {
    fn add(&mut self, set: &str, ibid: &Ibid, question: &Question, unit: By) -> ibid::Result<()> {
        let gold = if unit == By::Chat { &question.answer_turns } else { &question.gold };
        let is_pooled = gold.is_empty() && question.gold.len() == 1;
        let mut example =
            Example { evidence: Vec::new(), others: Vec::new(), is_pooled, weight: 1.0 / gold.len().max(1) as f64 };
        for Hit { message: Message { chat_id, message_id, .. }, signals, .. } in
            ibid.candidates(&Query::new(&question.query).now(question.now.clone()))?
        {
            if self.signals.is_empty() {
                self.signals = signals.iter().map(|signal| signal.name).collect();
            }
            let row = signals.iter().map(|signal| signal.value).collect();
            if gold.contains(&message_id) || (is_pooled && question.gold.contains(&chat_id)) {
                example.evidence.push(row);
            } else if unit != By::Chat || !question.gold.contains(&chat_id) {
                // The other turns of a right chat are neither right nor wrong.
                example.others.push(row);
            }
        }
        if !example.evidence.is_empty() && !example.others.is_empty() {
            self.by_set.entry(set.to_owned()).or_default().push(example);
        }
        Ok(())
    }

    fn of_sets(&self, pick: impl Fn(&str) -> bool) -> Vec<&Example> {
        self.by_set.iter().filter(|(name, _)| pick(name)).flat_map(|(_, examples)| examples).collect()
    }

    fn fit(&self, judge: bool) -> Report {
        let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
        let fitted = newton::fit(&self.of_sets(|_| true), vec![0.0; self.signals.len()], None);
        let weights = self.signals.iter().copied().zip(fitted.iter().copied().map(rounded)).collect();
        let mut report = Report { weights, recall: BTreeMap::new(), worth: BTreeMap::new() };
        for name in self.by_set.keys() {
            let (unseen, others) = (self.of_sets(|set| set == name), self.of_sets(|set| set != name));
            let blind = newton::fit(&others, fitted.clone(), None);
            report
                .recall
                .insert(name.clone(), [&fitted, &blind].map(|weights| rounded(newton::recall(&unseen, weights, 10))));
            for (number, signal) in self.signals.iter().enumerate().filter(|_| judge) {
                let without = newton::fit(&others, blind.clone(), Some(number));
                let rise = newton::loss(&unseen, &without) - newton::loss(&unseen, &blind);
                report.worth.entry(signal).or_default().insert(name.clone(), rounded(rise));
            }
        }
        report
    }
}

fn table(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let mut row = |label: &str, weight: String, cells: Vec<String>| {
        writeln!(out, "{label:30}{weight:>8}{}", cells.iter().map(|cell| format!("{cell:>13}")).collect::<String>())
    };
    row("", "weight".into(), report.recall.keys().cloned().collect())?;
    for (label, column) in [("recall@10, fitted", 0), ("recall@10, left out", 1)] {
        row(label, String::new(), report.recall.values().map(|recall| format!("{:.3}", recall[column])).collect())?;
    }
    report.weights.iter().try_for_each(|(signal, weight)| {
        let worth = report.worth.get(signal).into_iter().flat_map(BTreeMap::values);
        row(signal, format!("{weight:.2}"), worth.map(|rise| format!("{rise:+.3}")).collect())
    })
}
