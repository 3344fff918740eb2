//! `dream`, its log, and its undo.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Subcommand;
use ibid::{DreamOptions, DreamReport, Error, Llm, LlmReport, MemoryChange, request};
use serde_json::json;

use crate::context::Context;
use crate::output::{Finished, Outcome, complain, counted, one_line};
use crate::render::{CITE, DETAIL, TITLE, minute};

/// A real run shows this many changes, and leaves the rest to the log.
const SHOWN: usize = 30;

#[derive(clap::Args)]
pub struct DreamArgs {
    #[command(subcommand)]
    command: Option<DreamCommand>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// Derive everything again from the chats. What you wrote, edited, muted or pinned stays
    #[arg(long)]
    rebuild: bool,
    /// What to keep: personal, coding, or a TOML file of memory blocks
    #[arg(long, value_name = "NAME|FILE")]
    blocks: Option<PathBuf>,
    /// Send the chats to this OpenAI-compatible API, such as llama-server's. A key is read from IBID_LLM_KEY
    #[arg(long, value_name = "URL")]
    llm: Option<String>,
    /// The language model's name
    #[arg(long, value_name = "NAME", requires = "llm")]
    llm_model: Option<String>,
    /// The language model's context [default: 4096]
    #[arg(long, value_name = "TOKENS", requires = "llm")]
    llm_context: Option<usize>,
    /// Use the built-in dreamer, although config.toml names a language model
    #[arg(long, conflicts_with = "llm")]
    no_llm: bool,
}

#[derive(Subcommand)]
enum DreamCommand {
    /// List the dreams, or show one's changes
    Log {
        id: Option<i64>,
        #[command(flatten)]
        which: request::Dreams,
    },
    /// Take a dream back: by default, the latest
    Undo { id: Option<i64> },
}

pub fn run(cx: &mut Context, args: &DreamArgs) -> Finished {
    let (ibid, zone) = (cx.open()?, cx.now().time_zone().clone());
    match &args.command {
        None => {
            let mut options = DreamOptions::default().dry_run(args.dry_run).rebuild(args.rebuild);
            if let Some(blocks) = &args.blocks {
                options = options.blocks(blocks);
            }
            if let Some(url) = &args.llm {
                let llm = args.llm_model.iter().fold(Llm::new(url), Llm::model);
                options = options.llm(args.llm_context.into_iter().fold(llm, Llm::context));
            }
            let report = ibid.dream(&options.built_in(args.no_llm))?;
            cx.print(&report, |out, report| write_report(out, report, args.dry_run))?;
            report.warnings.iter().for_each(|warning| complain("warning", warning));
            if report.llm.is_some() && report.chats == 0 && report.pending > 0 {
                return Ok(Outcome::Nothing);
            }
        }
        Some(DreamCommand::Log { id, which }) => {
            let request::DreamList { mut dreams, more, .. } = ibid.list_dreams(which)?;
            dreams.retain(|dream| id.is_none_or(|id| id == dream.id));
            cx.print(&json!({ "dreams": dreams, "more": more }), |out, _| {
                for dream in &dreams {
                    let detail = format!(
                        "{} · {}{}",
                        minute(dream.time, &zone),
                        one_line(&dream.dreamer),
                        if dream.undone { " · undone" } else { "" }
                    );
                    writeln!(
                        out,
                        "{TITLE}Dream {}{TITLE:#}  {}  {DETAIL}{detail}{DETAIL:#}",
                        dream.id,
                        tally(&dream.changes)
                    )?;
                    dream.changes.iter().filter(|_| id.is_some()).try_for_each(|change| write_change(out, change))?;
                }
                if dreams.is_empty() { writeln!(out, "No such dream. `ibid dream` runs one.") } else { Ok(()) }
            })?;
            return Ok(Outcome::found(!dreams.is_empty()));
        }
        Some(DreamCommand::Undo { .. }) if args.dry_run => {
            return Err(Error::Invalid(
                "undo has no dry run. `ibid dream log ID` shows what it would take back".into(),
            )
            .into());
        }
        Some(DreamCommand::Undo { id }) => {
            cx.print(&ibid.undo_dream(*id)?, |out, dream| {
                writeln!(out, "Took back dream {}: {}.", dream.id, tally(&dream.changes))
            })?;
        }
    }
    Ok(Outcome::Done)
}

fn write_report(out: &mut dyn Write, report: &DreamReport, dry_run: bool) -> io::Result<()> {
    if let Some(llm) = report.llm.as_ref().filter(|_| dry_run) {
        return write_unsent(out, llm, report.chats);
    }
    let shown = if dry_run { usize::MAX } else { SHOWN };
    report.changes.iter().take(shown).try_for_each(|change| write_change(out, change))?;
    let (chats, changes) = (counted(report.chats, "chat"), tally(&report.changes));
    writeln!(
        out,
        "Read {chats}, {} with nothing to keep. {}: {changes}.",
        report.nothing_to_keep,
        if dry_run { "Memories, if it were run" } else { "Memories" }
    )?;
    if !dry_run && report.changes.iter().any(|change| change.action == ibid::Action::Suggested) {
        writeln!(out, "A suggestion is not used until you accept it: `ibid memory review`.")?;
    }
    if report.withheld > 0 {
        writeln!(out, "Withheld {}: sensitive, or forgotten before.", counted(report.withheld, "statement"))?;
    }
    report.llm.iter().try_for_each(|llm| write_usage(out, llm))?;
    if report.pending > 0 {
        writeln!(out, "{} left for a later dream.", counted(report.pending, "chat"))?;
    }
    report.id.iter().try_for_each(|id| {
        writeln!(out, "`ibid dream log {id}` shows every change, and `ibid dream undo` takes them back.")
    })
}

fn write_unsent(out: &mut dyn Write, llm: &LlmReport, chats: u64) -> io::Result<()> {
    for request in &llm.would_send {
        writeln!(out, "{TITLE}{}{TITLE:#}  {}", request.purpose, one_line(&request.data))?;
    }
    writeln!(
        out,
        "Nothing was sent. Reading {} would send {} of about {} in all to {}.\n\
         What the model finds would then be sent with the related memories, and the memories in front for a summary.",
        counted(chats, "chat"),
        counted(llm.would_send.len() as u64, "request"),
        counted(llm.would_send.iter().map(|request| request.tokens as u64).sum(), "token"),
        one_line(&llm.url)
    )
}

fn write_usage(out: &mut dyn Write, llm: &LlmReport) -> io::Result<()> {
    let LlmReport { prompt_tokens, completion_tokens, retries, proposed, .. } = llm;
    let requests = counted(llm.requests, "request");
    writeln!(out, "LLM: {requests} ({retries} retried), {prompt_tokens} tokens in, {completion_tokens} out.")?;
    let reasons: Vec<String> = llm.dropped.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
    if reasons.is_empty() { Ok(()) } else { writeln!(out, "Dropped, of {proposed} proposed: {}.", reasons.join(", ")) }
}

pub fn tally(changes: &[MemoryChange]) -> String {
    let counts = [
        ibid::Action::Added,
        ibid::Action::Suggested,
        ibid::Action::Joined,
        ibid::Action::Updated,
        ibid::Action::Superseded,
        ibid::Action::Withdrawn,
    ]
    .map(|action| (action, changes.iter().filter(|change| change.action == action).count()));
    let counts: Vec<String> =
        counts.iter().filter(|(_, count)| *count > 0).map(|(action, count)| format!("{count} {action}")).collect();
    if counts.is_empty() { "no change".to_owned() } else { counts.join(", ") }
}

fn write_change(out: &mut dyn Write, change: &MemoryChange) -> io::Result<()> {
    let sign = match change.action {
        ibid::Action::Added => '+',
        ibid::Action::Suggested => '?',
        ibid::Action::Superseded | ibid::Action::Withdrawn => '-',
        _ => '~',
    };
    writeln!(
        out,
        "{sign} {CITE}{}{CITE:#}  {}  {DETAIL}{}{DETAIL:#}",
        one_line(&change.id),
        one_line(&change.text),
        one_line(&change.reason)
    )?;
    let mut quotes = change.quotes.iter().filter(|quote| !change.text.starts_with(quote.trim()));
    quotes.try_for_each(|quote| writeln!(out, "     {DETAIL}“{}”{DETAIL:#}", one_line(quote)))
}
