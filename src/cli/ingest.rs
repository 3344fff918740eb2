//! `import` and `embed`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use ibid::{Action, Amount, Error, Ibid, ImportOptions, ImportReport, SourceKind};

use crate::advice::advised;
use crate::context::Context;
use crate::memory::memories;
use crate::output::{Finished, Outcome, complain, counted, one_line};
use crate::render::units;

#[derive(clap::Args)]
pub struct ImportArgs {
    /// A zip, a folder or a file, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Put the chats in this project
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    project: Option<String>,
    #[command(flatten)]
    model: ModelArg,
    /// Store and index the text, and leave embedding to `ibid embed`
    #[arg(long)]
    no_embed: bool,
    /// Also store tool calls and their output
    #[arg(long)]
    tools: bool,
    /// Also read the documents in a folder or a zip: PDF, DOCX, Markdown, text, HTML and CSV
    #[arg(long)]
    documents: bool,
    /// The encoding of files that are neither UTF-8 nor UTF-16, such as cp949, gbk or windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

#[derive(clap::Args)]
pub struct ModelArg {
    /// The embedding model: a name, a folder, or fastembed:NAME. The store keeps it
    #[arg(long)]
    model: Option<String>,
}

impl ModelArg {
    fn open(&self, cx: &Context) -> ibid::Result<Ibid> {
        match &self.model {
            Some(model) => cx.open_with(cx.options.clone().model(model)),
            None => cx.open(),
        }
    }
}

pub fn import(cx: &mut Context, args: &ImportArgs) -> Finished {
    let ibid = args.model.open(cx)?;
    let mut options = ImportOptions::default().embed(!args.no_embed).tools(args.tools).documents(args.documents);
    if let Some(project) = &args.project {
        options = options.project(project);
    }
    if let Some(encoding) = &args.encoding {
        options = options.encoding(encoding)?;
    }
    let report = match args.paths.iter().any(|path| path.as_os_str() == "-") {
        false => ibid.import_with(&args.paths, &options),
        true if args.paths.len() == 1 => ibid.import_from("standard input", io::stdin().lock(), &options),
        true => Err(Error::Invalid("- stands for standard input. Import it apart from other paths".into())),
    }?;
    cx.print(&report, summary)?;
    cx.out.flush()?;
    report.warnings.iter().for_each(|warning| complain("warning", warning));
    Ok(Outcome::Done)
}

pub fn summary(out: &mut dyn Write, report: &ImportReport) -> io::Result<()> {
    let mut read: Vec<String> = report.kinds.iter().map(|(&kind, &amount)| amount_of(kind, amount)).collect();
    read.extend(read.is_empty().then(|| amount_of(SourceKind::Chat, Amount::default())));
    let known = report.messages.saturating_sub(report.added);
    if report.messages > 0 || report.memories + report.removed == 0 {
        writeln!(out, "Read {}: {} added, {known} already stored.", read.join(", "), report.added)?;
    }
    if report.memories > 0 {
        memory_summary(out, report)?;
    }
    if report.revised > 0 {
        writeln!(out, "{} had changed. The earlier text is kept too.", counted(report.revised, "message"))?;
    }
    if report.removed > 0 {
        let removed = counted(report.removed, "passage");
        writeln!(out, "Took {removed} out of search, which the files no longer hold. Old citations still open.")?;
    }
    if report.masked > 0 {
        writeln!(out, "Masked secrets in {}.", counted(report.masked, "message"))?;
    }
    for (reason, count) in &report.skipped_because {
        writeln!(out, "Skipped {count}: {}.", one_line(&advised(reason)))?;
    }
    pending(out, report)
}

fn amount_of(kind: SourceKind, amount: Amount) -> String {
    let (parts, wholes) = units(kind);
    format!("{} in {}", counted(amount.messages, parts), counted(amount.chats, wholes))
}

fn memory_summary(out: &mut dyn Write, report: &ImportReport) -> io::Result<()> {
    let with = |action: Action| report.memory.iter().filter(move |change| change.action == action);
    let [added, updated, refused] =
        [Action::Added, Action::Updated, Action::Refused].map(|action| with(action).count() as u64);
    let (read, known) = (memories(report.memories), report.memories.saturating_sub(added + updated + refused));
    writeln!(out, "Read {read}: {added} added, {updated} updated, {known} already known.")?;
    let mut reasons = BTreeMap::<&str, u64>::new();
    with(Action::Refused).for_each(|change| *reasons.entry(&change.reason).or_default() += 1);
    reasons
        .iter()
        .try_for_each(|(reason, &count)| writeln!(out, "Left out {}: {}.", memories(count), one_line(&advised(reason))))
}

pub fn pending(out: &mut dyn Write, report: &ImportReport) -> io::Result<()> {
    if report.pending > 0 {
        writeln!(out, "{} to embed: run `ibid embed`. Keyword search works now.", counted(report.pending, "chunk"))?;
    }
    Ok(())
}

pub fn embed(cx: &mut Context, args: &ModelArg) -> Finished {
    let report = args.open(cx)?.embed()?;
    cx.print(&report, |out, report| match &report.model {
        Some(model) if report.embedded > 0 => {
            writeln!(out, "Embedded {} with {}.", counted(report.embedded, "chunk"), one_line(model))
        }
        _ => writeln!(out, "Nothing is waiting to be embedded."),
    })?;
    Ok(Outcome::Done)
}
