//! Hits, messages and chats for people to read.

use std::io::{self, Write};
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use ibid::jiff::Timestamp;
use ibid::jiff::tz::TimeZone;
use ibid::{Chat, Cite, Excerpt, Hit, Kind, Message, Quotation, Results, Role, SourceKind, Understood};

use crate::output::{Safe, counted, one_line};

pub const TITLE: Style = Style::new().bold();
pub const DETAIL: Style = Style::new().dimmed();
const MATCH: Style = AnsiColor::Yellow.on_default().bold();
pub const CITE: Style = AnsiColor::Cyan.on_default();
const INDENT: &str = "   ";
const MOST_FILES: usize = 6;

pub fn results(out: &mut dyn Write, results: &Results, zone: &TimeZone) -> io::Result<()> {
    if let Some(understood) = &results.understood {
        self::understood(out, understood, zone)?;
    }
    if results.weak && !results.hits.is_empty() {
        writeln!(out, "Nothing matches well. These are the nearest:\n")?;
    }
    for (hit, rank) in results.hits.iter().zip(1..) {
        write!(out, "{}{rank}. ", if rank > 1 { "\n" } else { "" })?;
        self::hit(out, hit, zone)?;
    }
    Ok(())
}

fn hit(out: &mut dyn Write, hit: &Hit, zone: &TimeZone) -> io::Result<()> {
    let message = &hit.message;
    writeln!(out, "{TITLE}{}{TITLE:#}  {DETAIL}{}{DETAIL:#}", title(message), byline(message, zone))?;
    match &hit.closest {
        Some(sentence) => {
            let lead = if message.text[..sentence.start].trim().is_empty() { "" } else { "… " };
            let marked = lead.len()..lead.len() + sentence.len();
            passage(out, &format!("{lead}{}", &message.text[sentence.start..]), &[marked])?;
        }
        None => passage(out, &message.text, &hit.matches)?,
    }
    if let Some(answer) = &hit.answer {
        writeln!(out, "{INDENT}{DETAIL}↳ {}{DETAIL:#}", one_line(&answer.text))?;
    }
    if !message.files.is_empty() {
        let names: Vec<&str> =
            message.files.iter().map(|file| file.rsplit(['/', '\\']).next().unwrap_or(file)).collect();
        writeln!(out, "{INDENT}{DETAIL}edited: {}{DETAIL:#}", files(&names))?;
    }
    write!(out, "{INDENT}{CITE}{}{CITE:#}", hit.cite)?;
    let path = message.file.as_ref().filter(|_| message.kind == Some(Kind::Document));
    if let Some(address) = path.or(message.url.as_ref()) {
        write!(out, "  {DETAIL}{}{DETAIL:#}", one_line(address))?;
    }
    writeln!(out)?;
    if let Some(command) = &hit.resume {
        writeln!(out, "{INDENT}{DETAIL}resume: {}{DETAIL:#}", Safe(command))?;
    }
    if !hit.signals.is_empty() {
        let mut signals: Vec<_> = hit.signals.iter().filter(|signal| signal.effect.abs() >= 0.005).collect();
        signals.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
        let signals: Vec<String> =
            signals.iter().map(|signal| format!("{} {:+.2}", signal.name, signal.effect)).collect();
        writeln!(out, "{INDENT}{DETAIL}score {:.2}: {}{DETAIL:#}", hit.score, signals.join(", "))?;
    }
    Ok(())
}

fn understood(out: &mut dyn Write, understood: &Understood, zone: &TimeZone) -> io::Result<()> {
    let times = understood
        .periods
        .iter()
        .map(|period| format!("{} to {}", minute(period.start, zone), minute(period.end, zone)));
    let lists = [
        ("Words", &understood.terms),
        ("Phrases", &understood.phrases),
        ("Speakers", &understood.speakers),
        ("Time", &times.collect()),
        ("Parts", &understood.parts),
        ("Asks for", &understood.wants.iter().map(|&want| want.to_owned()).collect()),
    ];
    for (label, list) in lists.iter().filter(|(_, list)| !list.is_empty()) {
        writeln!(out, "{DETAIL}{label:9}{DETAIL:#} {}", one_line(&list.join(" · ")))?;
    }
    writeln!(out)
}

pub fn excerpt(out: &mut dyn Write, excerpt: &Excerpt, opened: Option<Cite>, zone: &TimeZone) -> io::Result<()> {
    if let Some(first) = excerpt.messages.first().map(|first| &first.message) {
        let details = [first.source.as_deref(), Some(first.chat_id.as_str()), first.url.as_deref()];
        writeln!(out, "{TITLE}{}{TITLE:#}  {DETAIL}{}{DETAIL:#}", title(first), joined(details))?;
    }
    for cited in &excerpt.messages {
        let edited = match (cited.message.removed, cited.superseded) {
            (true, _) => " · since removed",
            (false, true) => " · since edited",
            (false, false) => "",
        };
        writeln!(out, "\n{TITLE}{}{edited}{TITLE:#}  {CITE}{}{CITE:#}", byline(&cited.message, zone), cited.cite)?;
        let is_part = cited.cite.range().len() < cited.message.text.len();
        let marked = opened.filter(|&opened| opened == cited.cite && (is_part || excerpt.messages.len() > 1));
        passage(out, &cited.message.text, marked.map(|cite| cite.range()).as_slice())?;
    }
    Ok(())
}

pub fn chat(out: &mut dyn Write, chat: &Chat, zone: &TimeZone) -> io::Result<()> {
    let date = chat.updated.map_or_else(|| "no date   ".to_owned(), |time| day(time, zone));
    let size = counted(chat.messages, units(chat.kind).0);
    let mode = Some(chat.mode).filter(|&mode| mode != Default::default()).map(|mode| mode.as_str());
    let details = joined([Some(size.as_str()), Some(&chat.source), chat.project.as_deref(), mode]);
    let title = one_line(chat.title.as_deref().unwrap_or("Untitled"));
    writeln!(
        out,
        "{date}  {TITLE}{title}{TITLE:#}  {DETAIL}{details}{DETAIL:#}  {CITE}{}{CITE:#}",
        one_line(&chat.chat_id)
    )
}

/// The lines under a chat in a list.
pub fn record(out: &mut dyn Write, chat: &Chat) -> io::Result<()> {
    let record = &chat.record;
    let cited = |said: &[Quotation]| {
        let lines = Quotation::joined(said).map(|(words, cite)| format!("{}  {CITE}{cite}{CITE:#}", one_line(&words)));
        lines.collect::<Vec<_>>().join("  ")
    };
    let title = chat.title.as_deref().unwrap_or("Untitled").trim_end_matches('…');
    let is_title = Quotation::joined(record.asked.as_slice()).any(|(asked, _)| asked.starts_with(title));
    let lines = [
        ("asked", if is_title { String::new() } else { cited(record.asked.as_slice()) }),
        ("outcome", cited(&record.outcome)),
        ("edited", files(&record.files.iter().map(String::as_str).collect::<Vec<_>>())),
        ("branch", one_line(record.branch.as_deref().unwrap_or_default())),
        ("left open", cited(&record.left_open)),
    ];
    let mut lines = lines.iter().filter(|(_, text)| !text.is_empty());
    lines.try_for_each(|(label, text)| writeln!(out, "{INDENT}{DETAIL}{label:9}{DETAIL:#} {text}"))
}

fn files(files: &[&str]) -> String {
    let (named, others) = files.split_at(files.len().min(MOST_FILES));
    let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    one_line(&named.join(", ")) + &more
}

fn title(message: &Message) -> String {
    one_line(message.title.as_deref().unwrap_or(&message.chat_id))
}

/// When it was said and by whom, with its labels.
fn byline(message: &Message, zone: &TimeZone) -> String {
    let when = message.time.map(|time| minute(time, zone));
    let who = message.speaker.as_deref().or((message.role != Role::Other).then_some(message.role.as_str()));
    let (file, place) = (message.file_name().filter(|&name| Some(name) != message.title.as_deref()), message.place());
    let (kind, branch) = (message.kind.map(|kind| kind.as_str()), message.branch.map(|branch| branch.as_str()));
    joined([when.as_deref(), who, kind, file, place.as_deref(), branch, message.project.as_deref()])
}

/// What the parts of a kind of source are called, and the whole.
pub fn units(kind: SourceKind) -> (&'static str, &'static str) {
    match kind {
        SourceKind::Document => ("section", "document"),
        SourceKind::Mail => ("message", "mail thread"),
        SourceKind::Event => ("date", "event"),
        _ => ("message", "chat"),
    }
}

pub fn day(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned_datetime(zone.clone()).date().to_string()
}

pub fn minute(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M").to_string()
}

fn joined<const N: usize>(parts: [Option<&str>; N]) -> String {
    parts.into_iter().flatten().map(one_line).collect::<Vec<_>>().join(" · ")
}

/// Every line is indented, so that stored text cannot pass for a heading.
fn passage(out: &mut dyn Write, text: &str, marked: &[Range<usize>]) -> io::Result<()> {
    let (mut styled, mut at) = (String::new(), 0);
    for range in marked {
        styled += &format!("{}{MATCH}{}{MATCH:#}", Safe(&text[at..range.start]), Safe(&text[range.clone()]));
        at = range.end;
    }
    styled += &Safe(&text[at..]).to_string();
    styled
        .trim_matches('\n')
        .lines()
        .try_for_each(|line| writeln!(out, "{}{line}", if line.is_empty() { "" } else { INDENT }))
}
