//! What an assistant calls on each turn: `add`, `recall` and `feedback`. Also `config`.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueEnum};
use ibid::request::{Turn, Turns};
use ibid::{Action, Cite, Error, MemoryChange, Message, Metadata, Recall, Role, request};
use serde_json::{Value, json};

use crate::advice::advised;
use crate::context::Context;
use crate::forget::{Consent, agrees};
use crate::output::{Failure, Finished, Outcome, Safe, complain, one_line};

/// Turns are read whole, so there is a limit, well above the longest message.
const MAX_INPUT_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct AddArgs {
    /// What was said. Without it, {"role": …, "content": …} lines, or a list of them, are read from standard input
    text: Vec<String>,
    /// The chat to append to
    #[arg(long, value_name = "CHAT_ID")]
    chat: Option<String>,
    /// user, assistant or tool
    #[arg(long, default_value = "user")]
    role: Role,
    /// The chat's title
    #[arg(long)]
    title: Option<String>,
    /// The chat's project
    #[arg(long)]
    project: Option<String>,
    /// The chat's source [default: native]
    #[arg(long)]
    source: Option<String>,
    /// Labels of your own for each turn: a JSON object, or KEY=VALUE
    #[arg(long, value_name = "JSON")]
    metadata: Option<Metadata>,
}

#[derive(clap::Args)]
pub struct RecallArgs {
    /// What the user has just said
    #[arg(required = true)]
    question: Vec<String>,
    #[command(flatten)]
    recall: request::Recall,
    /// As --chat, for a temporary chat: {"role": …, "text": …} lines in a file, or - for standard input
    #[arg(long, value_name = "FILE", conflicts_with = "chat_id")]
    turns: Option<PathBuf>,
    /// Leave out instructions, memories and past chats
    #[arg(long, alias = "no-personalization")]
    no_personalisation: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Verdict {
    Relevant,
    Irrelevant,
}

#[derive(Subcommand)]
pub enum ConfigCommand {
    /// Make a file named config.toml or blocks.toml the store's
    Load { file: PathBuf },
    /// Show every setting
    List,
    /// Show one
    Get { key: String },
    /// Change one: on or off, or for keep-chats and keep-memories a number of days. Asks if that erases anything
    Set {
        key: String,
        value: String,
        #[command(flatten)]
        consent: Consent,
    },
}

/// A turn a line, or a JSON list of them. One without a role is in `role`.
fn read_turns(path: &Path, role: Role) -> ibid::Result<Vec<Turn>> {
    let bad = |problem: String| {
        Error::Invalid(format!(r#"{}: {problem}. Give lines like {{"role": "user", "text": "Hello"}}"#, path.display()))
    };
    let input: Box<dyn Read> = match path.as_os_str() == "-" {
        true => Box::new(io::stdin()),
        false => Box::new(std::fs::File::open(path).map_err(|error| bad(error.to_string()))?),
    };
    let text = io::read_to_string(input.take(MAX_INPUT_BYTES)).map_err(|error| bad(error.to_string()))?;
    if text.len() as u64 == MAX_INPUT_BYTES {
        return Err(Error::Invalid("the turns are over 64 MiB. Use `ibid import` for so many".into()));
    }
    let lines = serde_json::Deserializer::from_str(text.trim_start_matches('\u{FEFF}')).into_iter();
    let values: Vec<Value> = lines.collect::<Result<_, _>>().map_err(|error| bad(error.to_string()))?;
    let items = values.into_iter().flat_map(|value| if let Value::Array(items) = value { items } else { vec![value] });
    let turn = |item| {
        let mut turn: Turn = serde_json::from_value(item).map_err(|error| bad(error.to_string()))?;
        turn.role.get_or_insert(role.into());
        Ok(turn)
    };
    items.map(turn).collect()
}

pub fn add(cx: &mut Context, args: &AddArgs) -> Finished {
    let mut lines = match args.text.is_empty() {
        true => read_turns(Path::new("-"), args.role)?,
        false => vec![Turn::new(args.role, args.text.join(" "))],
    };
    let is_blank = |line: &Turn| line.text.as_ref().is_some_and(|text| text.trim().is_empty());
    if lines.iter().all(is_blank) {
        return Err(Error::Invalid(
            "there is no text to add. Give it after the flags, or as lines on standard input".into(),
        )
        .into());
    }
    if let Some(at) = lines.iter().position(is_blank) {
        return Err(Error::Invalid(format!("turn {} is blank, so nothing was added. Leave it out", at + 1)).into());
    }
    if args.chat.is_none() && lines.iter().any(|line| line.fields.get("chat_id").is_none_or(Value::is_null)) {
        return Err(Error::Invalid("a turn needs a chat. Name one with --chat".into()).into());
    }
    // A flag goes before what a line says.
    for (name, flag) in [("title", &args.title), ("project", &args.project), ("source", &args.source)] {
        lines.iter_mut().for_each(|line| line.fields.extend(flag.clone().map(|value| (name.to_owned(), value.into()))));
    }
    let mut turns = Turns::default();
    (turns.messages, turns.chat_id) = (lines, args.chat.clone());
    turns.metadata = args.metadata.clone().unwrap_or_default();
    let mut report = cx.open()?.add_turns(turns)?;
    for change in &mut report.memory {
        change.reason = advised(&change.reason).replace(" ID`", &format!(" {}`", change.id));
    }
    let printed = cx.print(&report, |out, report| {
        crate::ingest::summary(out, report)?;
        report.memory.iter().try_for_each(|change| write_change(out, change))
    });
    let printed = printed.and_then(|()| cx.out.flush());
    report.warnings.iter().for_each(|warning| complain("warning", warning));
    printed.map_err(Failure::Unreported)?;
    Ok(Outcome::Done)
}

pub fn write_change(out: &mut dyn Write, change: &MemoryChange) -> io::Result<()> {
    let (id, text, reason) = (one_line(&change.id), one_line(&change.text), one_line(&change.reason));
    match change.action {
        Action::Refused => writeln!(out, "Memory unchanged: {reason}."),
        Action::Muted if id.is_empty() => writeln!(out, "Hidden: {text} ({reason})"),
        action => writeln!(out, "Memory {id} {action}: {text} ({reason})"),
    }
}

pub fn recall(cx: &mut Context, args: &RecallArgs) -> Finished {
    let mut asked = args.recall.clone();
    asked.question = args.question.join(" ");
    let mut request = Recall::from(asked).personalise(!args.no_personalisation);
    if let Some(path) = &args.turns {
        let (now, mut turns) = (cx.now().timestamp(), Turns::default());
        (turns.messages, turns.chat_id) = (read_turns(path, Role::User)?, Some("temporary".into()));
        let dated = |message: Message| if message.time.is_some() { message } else { message.at(now) };
        request = request.turns(turns.into_messages()?.into_iter().map(dated));
    }
    let pack = cx.open()?.recall(request)?;
    cx.print(&pack, |out, pack| if pack.text.is_empty() { Ok(()) } else { writeln!(out, "{}", Safe(&pack.text)) })?;
    pack.warnings.iter().for_each(|warning| complain("warning", warning));
    if pack.text.is_empty() && pack.warnings.is_empty() && !cx.json {
        complain("note", "Nothing that is stored bears on this.");
    }
    Ok(Outcome::found(!pack.text.is_empty()))
}

pub fn feedback(cx: &mut Context, cite: Cite, verdict: Verdict) -> Finished {
    let votes = cx.open()?.feedback(cite, verdict == Verdict::Relevant)?;
    cx.print(&json!({ "cite": cite, "votes": votes }), |out, _| {
        writeln!(out, "Noted. That message now stands at {votes:+}.")
    })?;
    Ok(Outcome::Done)
}

pub fn config(cx: &mut Context, command: Option<&ConfigCommand>) -> Finished {
    let ibid = cx.open()?;
    let settings = match command {
        Some(ConfigCommand::Set { key, value, consent }) => {
            let loss = ibid.preview_configure(key, value)?;
            if consent.dry_run {
                cx.print(&loss, |out, loss| writeln!(out, "This would erase {loss}."))?;
                return Ok(Outcome::Done);
            }
            if !loss.is_empty() && !consent.yes && !agrees(&format!("This would erase {loss}. Erase it for good?"))? {
                return Err(Error::Invalid("nothing was changed. Answer y, or pass --yes".into()).into());
            }
            ibid.configure(key, value)
        }
        Some(ConfigCommand::Load { file }) => ibid.load_settings(file).and_then(|()| ibid.settings()),
        _ => ibid.settings(),
    }?;
    let mut settings: serde_json::Map<_, _> =
        serde_json::to_value(settings).and_then(serde_json::from_value).map_err(io::Error::from)?;
    match ibid.file_settings() {
        Ok(more) => settings.extend(more),
        // A mistake in a file must not keep anyone from the switches.
        Err(error) => complain("warning", &error.to_string()),
    }
    if let Some(ConfigCommand::Get { key }) = command {
        settings.retain(|known, _| known.replace('_', "-") == key.replace('_', "-"));
        if settings.is_empty() {
            return Err(Error::Invalid(format!("{key:?} is not a setting. `ibid config` lists them")).into());
        }
    }
    cx.print(&settings, |out, settings| {
        settings.iter().try_for_each(|(key, value)| writeln!(out, "{key:23}{}", one_line(&setting(key, value))))
    })?;
    Ok(Outcome::Done)
}

fn setting(key: &str, value: &Value) -> String {
    match value {
        Value::Bool(true) => "on".into(),
        Value::Null if key == "blocks" || key.starts_with("llm.") => "not set".into(),
        Value::Null | Value::Bool(false) => "off".into(),
        Value::Number(days) if key.starts_with("keep-") => format!("{days} days"),
        Value::Number(number) => number.to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => items.iter().map(|item| setting(key, item)).collect::<Vec<_>>().join(", "),
        Value::Object(block) => setting(key, block.get("name").unwrap_or(&Value::Null)),
    }
}
