//! `sync`, once or watching.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ibid::{DreamOptions, Ibid, Progress, SyncOptions, SyncReport, WatchEvent};

use crate::context::Context;
use crate::dream::tally;
use crate::output::{Finished, Outcome, complain, counted, one_line};
use crate::{ingest, render};

/// A chat that has been quiet for this long has gone idle.
const IDLE_AFTER: Duration = Duration::from_secs(10 * 60);
const DREAM_EVERY: Duration = Duration::from_secs(30);
const CHATS_PER_DREAM: usize = 4;

#[derive(clap::Args)]
pub struct SyncArgs {
    /// List the files that would be read, and change nothing
    #[arg(long, conflicts_with = "watch")]
    dry_run: bool,
    /// Keep going, and store new turns as they are written
    #[arg(long)]
    watch: bool,
    /// Also read this folder. May be given several times
    #[arg(long = "folder", value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Also follow the documents in this folder. May be given several times
    #[arg(long, value_name = "DIR")]
    documents: Vec<PathBuf>,
    /// Store and index the text, and leave embedding to `ibid embed`
    #[arg(long)]
    no_embed: bool,
    /// With --watch, do not dream over the chats that have gone idle
    #[arg(long, requires = "watch")]
    no_dream: bool,
    /// Also store tool calls and their output
    #[arg(long)]
    tools: bool,
}

pub fn run(cx: &mut Context, args: &SyncArgs) -> Finished {
    let options = SyncOptions::default().dry_run(args.dry_run).embed(!args.no_embed).tools(args.tools);
    let options = args.folders.iter().fold(options, SyncOptions::folder);
    let options = args.documents.iter().fold(options, SyncOptions::documents);
    if args.watch {
        return watch(cx, &options, !args.no_embed && !args.no_dream);
    }
    let report = cx.open()?.sync(&options)?;
    tell(cx, &report, |out, report| {
        found(out, report)?;
        outcome(out, report)
    })?;
    Ok(Outcome::found(report.folders.iter().any(|folder| folder.files > 0) || !report.gone.is_empty()))
}

fn watch(cx: &mut Context, options: &SyncOptions, dreams: bool) -> Finished {
    let bars = Arc::clone(&cx.bars);
    // Embedding goes on in small slices, whose bars would only flicker.
    let ibid = cx.open_with(cx.options.clone().on_progress(move |progress| match progress {
        Progress::Embed { .. } | Progress::Dream { .. } => bars.clear(),
        other => bars.show(other),
    }))?;
    // Watching outlives any error, but one that is there from the start is better mended first.
    ibid.sync(&options.clone().dry_run(true))?;
    let (mut is_first, mut told) = (true, Ok(()));
    let mut dreams = dreams.then(IdleDreams::default);
    ibid.watch(options, |event| {
        if let WatchEvent::Synced(report) = event {
            let now = cx.now();
            told = tell(cx, report, |out, report| {
                let (added, files) = (counted(report.import.added, "message"), counted(files_read(report), "file"));
                if is_first {
                    found(out, report)?;
                    writeln!(out, "Added {added} from {files}. Watching for more; Ctrl-C ends it.")
                } else if report.import.added > 0 {
                    writeln!(out, "{}  Added {added} from {files}.", render::minute(now.timestamp(), now.time_zone()))
                } else {
                    Ok(())
                }
            });
            is_first = false;
        }
        if let (WatchEvent::Idle, Some(dreams)) = (event, &mut dreams) {
            dreams.dream_if_due(&ibid);
        }
        if told.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    told?;
    Ok(Outcome::Done)
}

/// Dreams over a few idle chats at a time, since no file is read meanwhile.
#[derive(Default)]
pub struct IdleDreams {
    resting_until: Option<Instant>,
}

impl IdleDreams {
    pub fn dream_if_due(&mut self, ibid: &Ibid) {
        if self.resting_until.is_some_and(|until| Instant::now() < until) {
            return;
        }
        let dreamed = ibid.dream(&DreamOptions::default().idle_for(IDLE_AFTER).most_chats(CHATS_PER_DREAM));
        match &dreamed {
            Ok(report) => {
                report.id.iter().for_each(|id| complain("note", &format!("Dream {id}: {}.", tally(&report.changes))));
            }
            Err(error) => complain("warning", &format!("The dream will be tried again: {error}")),
        }
        let more_may_be_due = dreamed.is_ok_and(|report| report.chats == CHATS_PER_DREAM as u64);
        self.resting_until = (!more_may_be_due).then(|| Instant::now() + DREAM_EVERY);
    }
}

fn tell(
    cx: &mut Context,
    report: &SyncReport,
    for_people: impl FnOnce(&mut dyn Write, &SyncReport) -> io::Result<()>,
) -> io::Result<()> {
    cx.print(report, for_people)?;
    cx.out.flush()?;
    report.import.warnings.iter().for_each(|warning| complain("warning", warning));
    Ok(())
}

fn files_read(report: &SyncReport) -> u64 {
    report.read.len() as u64
}

fn found(out: &mut dyn Write, report: &SyncReport) -> io::Result<()> {
    let is_found = |source| report.folders.iter().any(|folder| folder.source == source && folder.exists);
    let mut missing = Vec::new();
    for folder in &report.folders {
        let holds = match (folder.exists, folder.source) {
            (true, _) => format!("{}, {} new or changed", counted(folder.files, "file"), folder.changed),
            (false, None) => "not there".to_owned(),
            (false, Some(agent)) => {
                missing.extend((!is_found(folder.source) && !missing.contains(&agent)).then_some(agent));
                continue;
            }
        };
        let what = folder.source.unwrap_or(if folder.documents { "documents" } else { "added" });
        writeln!(out, "{what:12} {}: {holds}", one_line(&folder.path))?;
    }
    if !missing.is_empty() {
        writeln!(out, "{:12} {}", "not found", missing.join(", "))?;
    }
    writeln!(out, "{:12} {}\n", "settings", one_line(&report.config))
}

fn outcome(out: &mut dyn Write, report: &SyncReport) -> io::Result<()> {
    if !report.gone.is_empty() {
        let verb = if report.dry_run { "Would take" } else { "Took" };
        writeln!(out, "{verb} {} out of search, whose files are gone:", counted(report.gone.len() as u64, "document"))?;
        report.gone.iter().try_for_each(|file| writeln!(out, "  {}", one_line(file)))?;
    } else if report.folders.iter().all(|folder| folder.files == 0) {
        return writeln!(out, "No history found. Name its folder with --folder, or in the settings.");
    }
    if report.read.is_empty() {
        writeln!(out, "Nothing new.")?;
        return ingest::pending(out, &report.import);
    }
    if report.dry_run {
        writeln!(out, "Would read {}:", counted(files_read(report), "file"))?;
        return report.read.iter().try_for_each(|file| writeln!(out, "  {}", one_line(file)));
    }
    if report.excluded > 0 {
        writeln!(out, "Left out {} of excluded projects.", counted(report.excluded, "chat"))?;
    }
    ingest::summary(out, &report.import)
}
