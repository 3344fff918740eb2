//! `forget` and `scrub`, which show what will change and ask first.

use std::io::{self, BufRead, Read, Write};

use clap::ArgGroup;
use ibid::jiff::tz::TimeZone;
use ibid::{Chat, Cite, Error, ForgetReport, ScrubReport, request};
use serde_json::json;

use crate::context::Context;
use crate::output::{Finished, Outcome, complain, counted, one_line};
use crate::render;

const LISTED: usize = 20;
const HELD_UP: &str = "It can no longer be found, but another process is reading the store, so it is still on disk. \
    The next ibid command after that process ends will finish the erasure.";

#[derive(clap::Args)]
#[command(mut_arg("chat_id", |chat| chat.value_parser(crate::args::chat_id)))]
#[command(group(ArgGroup::new("one").args(["cite", "message", "chat_id", "project", "before", "all"])))]
#[command(group(ArgGroup::new("what").args(["cite", "message", "chat_id", "project", "source", "before", "all"]).required(true).multiple(true)))]
pub struct ForgetArgs {
    #[command(flatten)]
    named: request::Forget,
    /// The citation, as a flag
    #[arg(long, alias = "cite", value_name = "CITE", conflicts_with = "source")]
    message: Option<Cite>,
    /// Erase nothing, and allow what was forgotten to be imported again
    #[arg(long, conflicts_with = "dry_run")]
    lift: bool,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
pub struct Consent {
    /// Do not ask
    #[arg(long, short)]
    pub yes: bool,
    /// Only show what would change
    #[arg(long, conflicts_with = "yes")]
    pub dry_run: bool,
}

pub fn forget(cx: &mut Context, args: &ForgetArgs) -> Finished {
    let mut named = args.named.clone();
    named.cite = named.cite.or(args.message);
    let (ibid, what, zone) = (cx.open()?, named.resolve(&cx.now())?, cx.now().time_zone().clone());
    if args.lift {
        let lifted = ibid.lift(&what)?;
        cx.print(&json!({ "lifted": lifted }), |out, _| {
            writeln!(out, "{} may be imported again.", counted(lifted, "forgotten message"))
        })?;
        return Ok(Outcome::found(lifted > 0));
    }
    let preview = match ibid.preview_forget(&what) {
        Err(Error::NotFound(why)) => {
            complain("note", &why);
            ForgetReport::default()
        }
        other => other?,
    };
    if preview.messages == 0 && preview.memories.is_empty() && preview.memories_kept == 0 {
        cx.print(&preview, |out, _| writeln!(out, "Nothing matches, so nothing was erased."))?;
        return Ok(Outcome::Nothing);
    }
    let describe = |out: &mut dyn Write, report: &ForgetReport| erasure(out, "This would erase", report, &zone);
    if args.consent.dry_run {
        cx.print(&preview, describe)?;
        return Ok(Outcome::Done);
    }
    if !args.consent.yes {
        describe(&mut anstream::stderr(), &preview)?;
        if !agrees("Erase it for good?")? {
            return Err(Error::Invalid("nothing was erased. Answer y, or pass --yes".into()).into());
        }
    }
    let report = ibid.forget(&what)?;
    cx.print(&report, |out, report| match args.consent.yes {
        true => erasure(out, "Erased", report, &zone),
        false => writeln!(out, "Erased."),
    })?;
    if !report.purged {
        complain("warning", HELD_UP);
    }
    Ok(Outcome::Done)
}

fn erasure(out: &mut dyn Write, verb: &str, report: &ForgetReport, zone: &TimeZone) -> io::Result<()> {
    write!(out, "{verb} {}", counted(report.messages, "message"))?;
    if report.copies > 0 {
        write!(out, ", {} of them repeated in a forked chat", report.copies)?;
    }
    writeln!(out, ".")?;
    let lists: [(&str, &[Chat]); 2] = [("Whole chats", &report.erased_chats), ("Parts of", &report.trimmed_chats)];
    for (heading, chats) in lists.into_iter().filter(|(_, chats)| !chats.is_empty()) {
        writeln!(out, "{heading}:")?;
        chats
            .iter()
            .take(LISTED)
            .try_for_each(|chat| write!(out, "  ").and_then(|()| render::chat(out, chat, zone)))?;
        if chats.len() > LISTED {
            writeln!(out, "  and {} more", chats.len() - LISTED)?;
        }
    }
    if !report.memories.is_empty() {
        writeln!(out, "Memories:")?;
    }
    report.memories.iter().try_for_each(|memory| writeln!(out, "  {}", one_line(memory)))?;
    if report.titles > 0 {
        writeln!(out, "And {} made from that text.", counted(report.titles, "title"))?;
    }
    if report.memories_kept > 0 {
        writeln!(out, "Memories that stay, as they were edited or have other evidence: {}.", report.memories_kept)?;
    }
    if !report.quoted_by.is_empty() {
        writeln!(out, "Replies and other messages that quote it, and stay until you run `ibid forget CITE`:")?;
    }
    report.quoted_by.iter().take(LISTED).try_for_each(|cite| writeln!(out, "  {cite}"))?;
    if report.quoted_by.len() > LISTED {
        writeln!(out, "  and {} more", report.quoted_by.len() - LISTED)?;
    }
    report.set_aside.iter().try_for_each(|folder| {
        let folder = folder.to_string_lossy();
        writeln!(out, "The ledger that a restore set aside may still hold it. Delete {}", one_line(&folder))
    })
}

pub fn scrub(cx: &mut Context, consent: &Consent) -> Finished {
    let ibid = cx.open()?;
    if !consent.yes {
        let preview = ibid.preview_scrub()?;
        if consent.dry_run || preview.secrets.is_empty() {
            cx.print(&preview, |out, preview| exposures(out, "Found", preview))?;
            return Ok(Outcome::Done);
        }
        exposures(&mut io::stderr(), "Found", &preview)?;
        if !agrees("Mask them for good?")? {
            cx.print(&preview, |out, _| writeln!(out, "Nothing was changed. `ibid scrub --yes` masks them."))?;
            return Ok(Outcome::Done);
        }
    }
    let report = ibid.scrub()?;
    cx.print(&report, |out, report| exposures(out, "Masked", report))?;
    if !report.purged && !report.secrets.is_empty() {
        complain("warning", HELD_UP);
    }
    Ok(Outcome::Done)
}

fn exposures(out: &mut dyn Write, verb: &str, report: &ScrubReport) -> io::Result<()> {
    for secret in &report.secrets {
        let place = secret.cite.map_or_else(|| format!("chat {}", one_line(&secret.chat_id)), |cite| cite.to_string());
        writeln!(out, "{place}  {}: {}", secret.kind, one_line(&secret.context))?;
    }
    writeln!(out, "{verb} {}.", counted(report.secrets.len() as u64, "secret"))
}

pub fn agrees(question: &str) -> io::Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = Vec::new();
    if io::stdin().lock().take(64).read_until(b'\n', &mut answer)? == 0 {
        writeln!(io::stderr())?;
    }
    Ok(matches!(answer.trim_ascii().to_ascii_lowercase().as_slice(), b"y" | b"yes"))
}
