//! Plain transcripts, as people paste, type or export them: text or Markdown with a label before each turn.

pub(in crate::import) mod blocks;
pub(super) mod exporter;
mod label;
mod reasoning;
mod stamp;

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;

use crate::import::ids::{self, Namer};
use crate::import::markup::{without_recall, without_thinking};
use crate::import::outcome::base_name;
use crate::import::output::Output;
use crate::import::{content, time};
use crate::types::{ChatHead, ImportedMessage, Naming, Role, Transcript};
use blocks::fence;
use exporter::Header;
use label::Label;
use reasoning::without_reasoning;
use stamp::Stamp;

/// A text with more than this before its first label is a document that quotes a chat.
const MAX_PREAMBLE_LINES: usize = 30;
/// A title, a date and a link or two.
const USUAL_PREAMBLE_LINES: usize = 6;
/// A file with more NULs than this at its start is not text.
const MAX_STRAY_NULS: usize = 16;

/// Whether a file that starts like this is worth reading whole.
pub(in crate::import) fn may_start(file: &str, start: &str) -> bool {
    let mut lines = start.split(['\r', '\n']).filter(|line| !line.trim().is_empty()).take(MAX_PREAMBLE_LINES);
    start.matches('\0').count() <= MAX_STRAY_NULS
        && !is_kept_by_an_agent(file)
        && lines.any(|line| label::parse(&as_shown(line)).is_some())
}

/// Without the colour codes and NULs that a capture from a terminal holds.
fn as_shown(text: &str) -> Cow<'_, str> {
    static UNSEEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1B\[[0-9;]*[mK]|\x00").expect("the pattern is valid"));
    UNSEEN.replace_all(text, "")
}

/// A label with a time before it opens with a bracket, as JSON does.
pub(in crate::import) fn opens_with_label(start: &str) -> bool {
    start.trim_start().lines().next().and_then(label::parse).is_some()
}

/// An agent's memories, instructions and saved tool output may quote a chat, and are none.
fn is_kept_by_an_agent(file: &str) -> bool {
    let (base, folder) = (base_name(file), file.rsplit(['/', '\\']).nth(1).unwrap_or_default().to_lowercase());
    let is_memory_root = |folder: &Path| folder.ends_with("memory") && folder.join("MEMORY.md").is_file();
    base == "memory.md"
        || folder == "tool-results"
        || base.ends_with(".md") && (folder == "memory" || Path::new(file).ancestors().any(is_memory_root))
}

/// `None` unless both a user and an assistant speak, or an exporter has signed it.
pub(in crate::import) fn parse(text: &str, out: &mut Output) -> Option<Transcript> {
    let text = without_recall(as_shown(text).replace("\r\n", "\n").replace('\r', "\n"));
    let mut lines: Vec<&str> = text.lines().collect();
    let (has_credit, header) = (exporter::drop_credit(&mut lines), Header::take(&mut lines));
    let is_exported = has_credit || header.is_some();
    let header = header.unwrap_or_default();
    let labels = labels(&lines, is_exported);
    let speaks = |role| labels.iter().any(|(_, label)| label.role == Some(role));
    // An exporter writes only the messages that were ticked.
    if !(speaks(Role::User) && speaks(Role::Assistant) || has_credit && !labels.is_empty()) {
        return None;
    }
    let ends = labels.iter().skip(1).map(|(at, _)| *at).chain([lines.len()]);
    let mut turns = Vec::new();
    for ((at, label), end) in labels.iter().zip(ends) {
        let Some(role) = label.role else { continue };
        let body = [label.rest].into_iter().chain(lines[at + 1..end].iter().copied());
        let mut body: Vec<&str> = body.skip_while(|line| line.trim().is_empty()).collect();
        while body.pop_if(|line| line.trim().is_empty() || is_rule(line)).is_some() {}
        turns.push((role, label, body));
    }
    let first_line = |label: &Label, body: &[&str]| Stamp::parse(body.first().filter(|_| label.rest.is_empty())?);
    let mut stamps: Vec<_> = turns.iter().map(|(_, label, body)| first_line(label, body)).collect();
    // Where few messages open with a time, it is what was said.
    if stamps.iter().flatten().count() * 2 <= stamps.len() {
        stamps.fill(None);
    }
    let (title, dated) = preamble(&lines[..labels[0].0], out);
    let (created, times) = stamp::resolve(&header.dates, &stamps);
    let (mut said, mut latest) = (Vec::new(), dated.or(created));
    for (((role, label, body), stamp), time) in turns.into_iter().zip(stamps).zip(times) {
        latest = time.or_else(|| time_on(label.aside?.trim(), latest)).or(latest);
        said.push(Said { role, text: body[usize::from(stamp.is_some())..].join("\n"), time: latest });
    }
    let mut chat = assemble(said, dated.or(created));
    (chat.head.title, chat.head.url) = (title, header.link);
    Some(chat)
}

/// A message as its file has it.
struct Said {
    role: Role,
    text: String,
    time: Option<Timestamp>,
}

fn assemble(said: Vec<Said>, started: Option<Timestamp>) -> Transcript {
    let (mut turns, mut times, mut namer) = (Vec::new(), Vec::new(), Namer::default());
    for Said { role, text, time } in said {
        let text = text.lines().skip_while(|line| line.trim().is_empty()).collect::<Vec<_>>().join("\n");
        let text = if role == Role::Assistant { without_reasoning(without_thinking(&text)) } else { text };
        let text = text.trim_end();
        if !text.is_empty() {
            turns.push(ImportedMessage::new(namer.next(role, text), role, text));
            times.push(time);
        }
    }
    // The id ignores times, so that a heading with a date, added later, makes no second chat.
    let chat_id = ids::from_opening(&turns);
    turns.iter_mut().zip(times).for_each(|(turn, time)| turn.time = time);
    content::inherit_times(&mut turns, started);
    let head = ChatHead { source: "transcript".to_owned(), chat_id, naming: Naming::Derived, ..ChatHead::default() };
    Transcript { head, turns }
}

/// The labels that open turns, each with its line. Others are quoted, or only look like labels.
fn labels<'a>(lines: &[&'a str], is_exported: bool) -> Vec<(usize, Label<'a>)> {
    let last_fence = lines.iter().rposition(|line| fence(line).is_some()).unwrap_or(0);
    // A fence that one message leaves open must not swallow the next.
    let is_timed_heading = |at: usize| {
        let below = || lines[at + 1..].iter().find(|line| !line.trim().is_empty());
        is_exported && lines[at].starts_with("## ") && below().is_some_and(|line| Stamp::parse(line).is_some())
    };
    let (mut found, mut open_fence) = (Vec::new(), None);
    for (at, line) in lines.iter().enumerate() {
        if let Some(opening) = open_fence.filter(|_| !is_timed_heading(at)) {
            open_fence = open_fence.filter(|_| !blocks::closes(line, opening) && at < last_fence);
            continue;
        }
        let label = label::parse(line);
        open_fence = fence(label.as_ref().map_or(line, |label| label.rest)).filter(|_| at < last_fence);
        found.extend(label.map(|label| (at, label)));
    }
    let is_exported = is_exported || found.first().is_some_and(|(at, _)| lines[*at].trim_end() == "## Prompt:");
    if let Some(headings) = exporter::headings(lines, &found).filter(|_| is_exported) {
        found.retain(|(at, _)| headings.contains(&lines[*at].trim_end()));
        return found;
    }
    for role in [Some(Role::User), Some(Role::Assistant)] {
        let own = || found.iter().map(|(_, label)| label).filter(|label| label.role == role);
        // The first label of each side sets its style.
        let Some(first) = own().min_by_key(|label| label.is_vague) else { continue };
        let kind = |label: &Label| (label.is_vague, label.style);
        let usual = kind(first);
        found.retain(|(_, label)| label.role != role || kind(label) == usual);
    }
    // "System: Debian 13" inside a message is no system prompt.
    let (style, mut previous) = (found.iter().find(|(_, label)| label.role.is_some()).map(|first| first.1.style), None);
    found.retain(|(at, label)| {
        let stands_apart = |(before, role): (usize, Option<Role>)| {
            role != Some(Role::User) && Some(label.style) == style && (before + 1 == *at || lines[at - 1].is_empty())
        };
        let opens_turn = label.role.is_some() || previous.is_none_or(stands_apart);
        if opens_turn {
            previous = Some((*at, label.role));
        }
        opens_turn
    });
    found
}

fn is_rule(line: &str) -> bool {
    line.trim().len() >= 3 && line.chars().all(|mark| "-=*_ ".contains(mark))
}

/// The title and the time in the lines above the first turn.
fn preamble(lines: &[&str], out: &mut Output) -> (Option<String>, Option<Timestamp>) {
    let (mut named, mut first, mut started) = (None, None, None);
    let lines: Vec<&str> = lines.iter().copied().filter(|line| !line.trim().is_empty() && !is_rule(line)).collect();
    for line in &lines {
        let plain = |text: &str| text.trim_matches([' ', '\t', '#', '*', '_', '"']).to_owned();
        let (key, value) = line.split_once([':', '：']).map_or_else(Default::default, |(k, v)| (plain(k), plain(v)));
        let time = time::from_text(&plain(line)).or_else(|| time::from_text(&value));
        started = started.or(time);
        if key.eq_ignore_ascii_case("title") {
            named = Some(value);
        } else if line.starts_with("# ") {
            named.get_or_insert(plain(line));
        } else if time.is_none() && plain(line) != "Skip to content" {
            first.get_or_insert(plain(line));
        }
    }
    if lines.len() > USUAL_PREAMBLE_LINES {
        out.note(format!("left out: {} lines above the first turn", lines.len()));
    }
    (named.or(first).filter(|title| !title.is_empty()), started)
}

/// A full time, or a time of day on the date of the turn before.
fn time_on(text: &str, before: Option<Timestamp>) -> Option<Timestamp> {
    time::from_text(text).or_else(|| time::from_text(&format!("{} {text}", before?.strftime("%Y-%m-%d"))))
}
