//! The figures of a run, as JSON and as a table.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::metrics::{Estimate, Metrics, percentile};
use super::{Mode, Trial, name_of};
use crate::output::{counted, one_line};
use crate::render::TITLE;

/// Fits `0.123 [0.123, 0.123]` and a gap.
const COLUMN: usize = 23;
const LABEL: usize = 14;

#[derive(Serialize)]
pub struct Report {
    set: String,
    histories: u64,
    /// Passages embedded in this run, by model.
    embedded: BTreeMap<String, u64>,
    modes: Vec<ModeReport>,
    #[serde(skip)]
    metrics: Vec<String>,
}

#[derive(Serialize)]
struct ModeReport {
    mode: String,
    overall: Figures,
    types: BTreeMap<String, Figures>,
    latency_ms: Latency,
}

#[derive(Serialize)]
struct Figures {
    questions: u64,
    #[serde(flatten)]
    metrics: BTreeMap<String, Estimate>,
}

#[derive(Serialize)]
struct Latency {
    p50: f64,
    p95: f64,
}

impl Figures {
    fn of(names: &[String], trials: &[&Trial]) -> Self {
        let estimate =
            |metric: usize| Estimate::of(&trials.iter().map(|trial| trial.scores[metric]).collect::<Vec<_>>());
        Self { questions: trials.len() as u64, metrics: names.iter().cloned().zip((0..).map(estimate)).collect() }
    }
}

impl ModeReport {
    fn of(mode: Mode, names: &[String], trials: &[Trial]) -> Self {
        let mut by_kind: BTreeMap<&str, Vec<&Trial>> = BTreeMap::new();
        trials.iter().for_each(|trial| by_kind.entry(&trial.kind).or_default().push(trial));
        let mut latencies: Vec<f64> = trials.iter().map(|trial| trial.latency.as_secs_f64() * 1e3).collect();
        latencies.sort_by(f64::total_cmp);
        Self {
            mode: name_of(&mode),
            overall: Figures::of(names, &trials.iter().collect::<Vec<_>>()),
            types: by_kind.into_iter().map(|(kind, trials)| (kind.to_owned(), Figures::of(names, &trials))).collect(),
            latency_ms: Latency { p50: percentile(&latencies, 0.5), p95: percentile(&latencies, 0.95) },
        }
    }
}

impl Report {
    /// Every mode has a trial for each question.
    pub(super) fn new(
        set: String,
        histories: u64,
        embedded: BTreeMap<String, u64>,
        metrics: &Metrics,
        trials: &[(Mode, Vec<Trial>)],
    ) -> Self {
        let metrics = metrics.names();
        let modes = trials.iter().map(|(mode, trials)| ModeReport::of(*mode, &metrics, trials)).collect();
        Self { set, histories, embedded, modes, metrics }
    }

    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some(first) = self.modes.first() else { return Ok(()) };
        let noun = if self.histories == 1 { "history" } else { "histories" };
        writeln!(out, "{}, {} {noun}. Means, with 95% bootstrap intervals.", self.set, self.histories)?;
        for (model, passages) in &self.embedded {
            writeln!(out, "Embedded {} with {}.", counted(*passages, "new passage"), one_line(model))?;
        }
        self.block(out, "overall", first.overall.questions, |mode| &mode.overall)?;
        self.row(out, "latency p50", |mode| format!("{:.1} ms", mode.latency_ms.p50))?;
        self.row(out, "latency p95", |mode| format!("{:.1} ms", mode.latency_ms.p95))?;
        if first.types.len() > 1 {
            for (kind, figures) in &first.types {
                self.block(out, kind, figures.questions, |mode| &mode.types[kind])?;
            }
        }
        Ok(())
    }

    fn block(
        &self,
        out: &mut dyn Write,
        title: &str,
        questions: u64,
        figures: impl Fn(&ModeReport) -> &Figures,
    ) -> io::Result<()> {
        writeln!(out, "\n{TITLE}{}{TITLE:#} ({})", one_line(title), counted(questions, "question"))?;
        self.row(out, "", |mode| mode.mode.clone())?;
        self.metrics.iter().try_for_each(|name| {
            self.row(out, name, |mode| {
                let Estimate { mean, low, high } = figures(mode).metrics[name];
                format!("{mean:.3} [{low:.3}, {high:.3}]")
            })
        })
    }

    fn row(&self, out: &mut dyn Write, label: &str, cell: impl Fn(&ModeReport) -> String) -> io::Result<()> {
        let cells: String = self.modes.iter().map(|mode| format!("{:COLUMN$}", cell(mode))).collect();
        writeln!(out, "{label:LABEL$}{}", cells.trim_end())
    }
}
