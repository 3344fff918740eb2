//! `remember` and `memory`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use ibid::jiff::tz::TimeZone;
use ibid::{Error, Ibid, Memory, MemoryStatus, Note, Pin, Summary, request};
use serde_json::json;

use crate::context::Context;
use crate::forget::agrees;
use crate::output::{Finished, Outcome, Safe, counted, one_line};
use crate::render::{CITE, DETAIL, TITLE, day, minute};

#[derive(clap::Args)]
pub struct NoteArgs {
    /// One statement
    text: Vec<String>,
    #[command(flatten)]
    labels: request::Labels,
}

impl NoteArgs {
    fn note(&self) -> Note {
        self.labels.note((!self.text.is_empty()).then(|| self.text.join(" ")))
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Order {
    Priority,
    Date,
}

#[derive(Subcommand)]
pub enum MemoryCommand {
    /// List the current memories
    List {
        #[command(flatten)]
        which: request::Memories,
        #[arg(long, value_enum, default_value = "priority")]
        sort: Order,
    },
    /// Find memories by their words or their meaning
    #[command(mut_arg("limit", |limit| limit.default_value("10")))]
    Search {
        #[arg(required = true)]
        query: Vec<String>,
        #[command(flatten)]
        which: request::Memories,
    },
    /// What is known, under topic headings
    Summary,
    /// Accept or dismiss what is likely but not sure. Without a terminal, list it
    Review(crate::review::ReviewArgs),
    /// List the subjects and erased statements that an assistant is not handed
    Hidden {
        /// Hand over again what this citation of the list hides
        #[arg(long, value_name = "CITE")]
        lift: Option<ibid::Cite>,
    },
    /// One memory, with its evidence
    Show { id: String },
    /// Change a memory's words or labels
    Edit {
        id: String,
        #[command(flatten)]
        note: NoteArgs,
    },
    /// A memory's versions
    History { id: String },
    /// Go back to a version: by default, the last that differs. The pin and the mute stay
    Restore { id: String, version: Option<u32> },
    /// Do not mention it again
    Mute { id: String },
    /// Allow it to be mentioned again
    Unmute { id: String },
    /// Keep it in front
    Pin { id: String },
    /// Keep it in the background
    Lower { id: String },
    /// Leave its priority to ibid again
    Unpin { id: String },
    /// Erase a memory for good. Its chats stay
    Forget {
        id: String,
        /// Accepted as on other erasing commands. One named memory is erased without a question
        #[arg(long, short)]
        yes: bool,
    },
    /// Show or set the custom instructions: the account's, or with --in a project's
    Instructions {
        /// The new instructions, or "" for none
        text: Option<String>,
    },
    /// Write the memories as Markdown, which `import` reads back with your edits
    Export {
        /// A folder, or a file that ends in .zip
        path: PathBuf,
    },
    /// Keep the memories, but neither use nor make any
    Pause,
    /// End the pause
    Resume,
    /// Erase every memory. The chats stay
    Reset {
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
}

pub fn remember(cx: &mut Context, args: &NoteArgs) -> Finished {
    let memory = cx.open()?.remember(args.note())?;
    one(cx, if memory.evidence.len() > 1 { "Already known: " } else { "Saved: " }, &memory)
}

pub fn run(cx: &mut Context, command: &MemoryCommand) -> Finished {
    let (ibid, zone) = (cx.open()?, cx.now().time_zone().clone());
    match command {
        MemoryCommand::List { which, sort } => {
            let mut which = which.clone();
            which.by_date = matches!(sort, Order::Date);
            list(cx, &ibid, &which)
        }
        MemoryCommand::Search { query, which } => {
            let mut which = which.clone();
            which.query = Some(query.join(" "));
            list(cx, &ibid, &which)
        }
        MemoryCommand::Summary => {
            let summary = ibid.summary()?;
            cx.print(&summary, |out, summary| write_summary(out, summary, &zone))?;
            Ok(Outcome::found(!summary.topics.is_empty()))
        }
        MemoryCommand::Review(args) => crate::review::run(cx, &ibid, args),
        MemoryCommand::Hidden { lift } => {
            lift.map_or(Ok(()), |cite| ibid.unhide(cite))?;
            let hidden = ibid.hidden()?;
            cx.print(&json!({ "hidden": hidden }), |out, _| {
                for ibid::HiddenWords { cite, words, .. } in &hidden {
                    writeln!(
                        out,
                        "{CITE}{cite}{CITE:#}  {}",
                        if words.is_empty() { "(some messages)".into() } else { one_line(words) }
                    )?;
                }
                if hidden.is_empty() {
                    writeln!(out, "Nothing is hidden, apart from any muted memories.")
                } else {
                    Ok(())
                }
            })?;
            Ok(Outcome::found(lift.is_some() || !hidden.is_empty()))
        }
        MemoryCommand::Show { id } => {
            cx.print(&ibid.memory(id)?, |out, memory| write_whole(out, memory, &zone))?;
            Ok(Outcome::Done)
        }
        MemoryCommand::History { id } => {
            let versions = ibid.memory_history(id)?;
            cx.print(&json!({ "versions": versions }), |out, _| {
                versions.iter().try_for_each(|old| {
                    let detail = format!("{} · {} · {}", minute(old.time, &zone), old.status, one_line(&old.reason));
                    writeln!(out, "{:>3}  {}  {DETAIL}{detail}{DETAIL:#}", old.version, one_line(&old.text))
                })
            })?;
            Ok(Outcome::Done)
        }
        MemoryCommand::Edit { id, note } => one(cx, "Now: ", &ibid.edit_memory(id, note.note())?),
        MemoryCommand::Restore { id, version } => one(cx, "Now: ", &ibid.restore_memory(id, *version)?),
        MemoryCommand::Mute { id } => one(cx, "Muted: ", &ibid.mute_memory(id, true)?),
        MemoryCommand::Unmute { id } => one(cx, "Unmuted: ", &ibid.mute_memory(id, false)?),
        MemoryCommand::Pin { id } => one(cx, "Pinned: ", &ibid.pin_memory(id, Pin::Pinned)?),
        MemoryCommand::Lower { id } => one(cx, "Lowered: ", &ibid.pin_memory(id, Pin::Lowered)?),
        MemoryCommand::Unpin { id } => one(cx, "Unpinned: ", &ibid.pin_memory(id, Pin::Auto)?),
        MemoryCommand::Forget { id, .. } => one(cx, "Erased: ", &ibid.forget_memory(id)?),
        MemoryCommand::Instructions { text } => instructions(cx, &ibid, text.as_deref()),
        MemoryCommand::Export { path } => {
            cx.print(&ibid.export_memories(path)?, |out, export| {
                let (count, files) = (memories(export.memories), counted(export.files.len() as u64, "file"));
                writeln!(out, "Wrote {count} in {files} to {}.", one_line(&path.display().to_string()))
            })?;
            Ok(Outcome::Done)
        }
        MemoryCommand::Pause | MemoryCommand::Resume => {
            let pause = matches!(command, MemoryCommand::Pause);
            let said =
                if pause { "Memory is paused. What is said from now on will never feed it." } else { "Memory is on." };
            cx.print(&ibid.configure("memory", if pause { "off" } else { "on" })?, |out, _| writeln!(out, "{said}"))?;
            Ok(Outcome::Done)
        }
        MemoryCommand::Reset { yes } => {
            let whose = cx.viewpoint.as_ref().map_or("every project".into(), |name| format!("the project {name:?}"));
            if !yes && !agrees(&format!("Erase every memory of {whose} for good?"))? {
                return Err(Error::Invalid("nothing was erased. Answer y, or pass --yes".into()).into());
            }
            let erased = ibid.reset_memory()?;
            cx.print(&json!({ "erased": erased }), |out, _| {
                writeln!(out, "Erased {}. The chats stay.", memories(erased))
            })?;
            Ok(Outcome::Done)
        }
    }
}

fn instructions(cx: &mut Context, ibid: &Ibid, text: Option<&str>) -> Finished {
    text.map_or(Ok(()), |text| ibid.set_instructions(text))?;
    let all = ibid.instructions()?;
    cx.print(&json!({ "instructions": all }), |out, _| {
        for memory in &all {
            writeln!(
                out,
                "{TITLE}{}{TITLE:#}\n{}",
                one_line(memory.project.as_deref().unwrap_or("Everywhere")),
                Safe(&memory.text)
            )?;
        }
        if all.is_empty() { writeln!(out, "No custom instructions.") } else { Ok(()) }
    })?;
    Ok(Outcome::found(text.is_some() || !all.is_empty()))
}

pub fn memories(count: u64) -> String {
    counted(count, "memory").replace("memorys", "memories")
}

fn one(cx: &mut Context, what_happened: &str, memory: &Memory) -> Finished {
    let zone = cx.now().time_zone().clone();
    cx.print(memory, |out, memory| {
        write!(out, "{what_happened}").and_then(|()| write_line(out, memory, &zone))?;
        memory
            .replaced
            .iter()
            .try_for_each(|old| writeln!(out, "It replaces {}: {}", one_line(&old.id), one_line(&old.text)))
    })?;
    Ok(Outcome::Done)
}

fn list(cx: &mut Context, ibid: &Ibid, which: &request::Memories) -> Finished {
    let (zone, list) = (cx.now().time_zone().clone(), ibid.list_memories(which)?);
    let memories = &list.memories;
    cx.print(&list, |out, _| {
        memories.iter().try_for_each(|memory| write_line(out, memory, &zone))?;
        match (list.more, which.offset.unwrap_or(0) as usize + memories.len()) {
            (true, end) => writeln!(out, "More follow with --offset {end}."),
            _ if memories.is_empty() => writeln!(out, "No memories. `ibid remember TEXT` saves one."),
            _ => Ok(()),
        }
    })?;
    Ok(Outcome::found(!memories.is_empty()))
}

pub fn write_line(out: &mut dyn Write, memory: &Memory, zone: &TimeZone) -> io::Result<()> {
    let labels = [
        Some(day(memory.said, zone)),
        Some(memory.kind.to_string()),
        memory.project.clone(),
        (memory.status != MemoryStatus::Current).then(|| memory.status.to_string()),
        memory.expires.map(|time| format!("expire{} {}", if memory.expired { "d" } else { "s" }, minute(time, zone))),
        (memory.pin == Pin::Pinned).then(|| memory.pin.to_string()),
        memory.background.then(|| "background".to_owned()),
    ];
    let labels = one_line(&labels.into_iter().flatten().collect::<Vec<_>>().join(" · "));
    writeln!(out, "{CITE}{}{CITE:#}  {}  {DETAIL}{labels}{DETAIL:#}", one_line(&memory.id), one_line(&memory.text))
}

fn write_whole(out: &mut dyn Write, memory: &Memory, zone: &TimeZone) -> io::Result<()> {
    write_line(out, memory, zone)?;
    let Memory { topic, subject, attributed_to, origin, version, .. } = memory;
    let about =
        format!("topic {topic} · about the {subject} · from the {attributed_to} ({origin}) · version {version}");
    writeln!(out, "{DETAIL}{}{DETAIL:#}", one_line(&about))?;
    if !memory.metadata.is_empty() {
        writeln!(out, "{DETAIL}metadata {}{DETAIL:#}", one_line(&json!(memory.metadata).to_string()))?;
    }
    memory.superseded_by.iter().try_for_each(|id| writeln!(out, "Replaced by {}.", one_line(id)))?;
    memory.evidence.iter().try_for_each(|quote| {
        let when = quote.time.map(|time| day(time, zone)).unwrap_or_default();
        writeln!(out, "   “{}”  {DETAIL}{when}{DETAIL:#}  {CITE}{}{CITE:#}", one_line(&quote.quote), quote.cite)
    })
}

fn write_summary(out: &mut dyn Write, summary: &Summary, zone: &TimeZone) -> io::Result<()> {
    let Some(updated) = summary.updated else {
        return writeln!(out, "Nothing is known yet. `ibid remember TEXT` saves a memory.");
    };
    writeln!(out, "{DETAIL}Last updated {}{DETAIL:#}", minute(updated, zone))?;
    for section in &summary.prose {
        writeln!(out, "\n{TITLE}{}{TITLE:#}\n{}", one_line(&section.heading), one_line(&section.text))?;
    }
    if !summary.prose.is_empty() {
        writeln!(out, "\n{DETAIL}A language model wrote that from these memories:{DETAIL:#}")?;
    }
    for topic in &summary.topics {
        writeln!(out, "\n{TITLE}{}{TITLE:#}", one_line(&topic.topic))?;
        for memory in &topic.memories {
            let source = memory.evidence.last().map(|quote| quote.cite.to_string()).unwrap_or_default();
            let detail = format!("{} · {} · {}", day(memory.said, zone), memory.id, memory.origin);
            writeln!(
                out,
                "- {}  {DETAIL}{}{DETAIL:#}  {CITE}{source}{CITE:#}",
                one_line(&memory.text),
                one_line(&detail)
            )?;
        }
    }
    if summary.background > 0 {
        writeln!(out, "\n{} more in the background: `ibid memory list`.", summary.background)
    } else {
        Ok(())
    }
}
