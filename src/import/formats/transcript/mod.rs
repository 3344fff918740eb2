//! Plain transcripts, as people paste or type them: text or Markdown with a label before each turn.

mod label;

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
use label::Label;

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

/// `None` unless both a user and an assistant speak.
pub(in crate::import) fn parse(text: &str, out: &mut Output) -> Option<Transcript> {
    let text = without_recall(as_shown(text).replace("\r\n", "\n").replace('\r', "\n"));
    let lines: Vec<&str> = text.lines().collect();
    let labels = labels(&lines);
    let speaks = |role| labels.iter().any(|(_, label)| label.role == Some(role));
    if !speaks(Role::User) || !speaks(Role::Assistant) {
        return None;
    }
    let (title, started) = preamble(&lines[..labels[0].0], out);
    let (mut turns, mut namer, mut latest) = (Vec::new(), Namer::default(), started);
    let ends = labels.iter().skip(1).map(|(at, _)| *at).chain([lines.len()]);
    for ((at, label), end) in labels.iter().zip(ends) {
        let Some(role) = label.role else { continue };
        let mut body: Vec<&str> = [label.rest].into_iter().chain(lines[at + 1..end].iter().copied()).collect();
        while body.pop_if(|line| line.trim().is_empty() || is_rule(line)).is_some() {}
        let body = body.into_iter().skip_while(|line| line.trim().is_empty()).collect::<Vec<_>>().join("\n");
        let text = if role == Role::Assistant { without_thinking(&body) } else { &body }.trim_end();
        latest = label.aside.and_then(|aside| time_on(aside.trim(), latest)).or(latest);
        if !text.is_empty() {
            turns.push(ImportedMessage { time: latest, ..ImportedMessage::new(namer.next(role, text), role, text) });
        }
    }
    // The id ignores times, so that a heading with a date, added later, makes no second chat.
    let untimed: Vec<ImportedMessage> =
        turns.iter().map(|turn| ImportedMessage { time: None, ..turn.clone() }).collect();
    let head = ChatHead {
        source: "transcript".to_owned(),
        chat_id: ids::from_opening(&untimed),
        naming: Naming::Derived,
        title,
        ..ChatHead::default()
    };
    content::inherit_times(&mut turns, started);
    Some(Transcript { head, turns })
}

/// The labels that open turns, each with its line. Others are quoted, or only look like labels.
fn labels<'a>(lines: &[&'a str]) -> Vec<(usize, Label<'a>)> {
    let last_fence = lines.iter().rposition(|line| fence(line).is_some()).unwrap_or(0);
    let (mut found, mut open_fence) = (Vec::new(), None);
    for (at, line) in lines.iter().enumerate() {
        if let Some(opening) = open_fence {
            let closes = fence(line).is_some_and(|mark| mark.starts_with(opening) && mark == line.trim());
            open_fence = open_fence.filter(|_| !closes && at < last_fence);
            continue;
        }
        let label = label::parse(line);
        open_fence = fence(label.as_ref().map_or(line, |label| label.rest)).filter(|_| at < last_fence);
        found.extend(label.map(|label| (at, label)));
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

/// The marks that open or close a block of code.
fn fence(line: &str) -> Option<&str> {
    let line = line.trim();
    let rest = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
    Some(&line[..line.len() - rest.len()]).filter(|marks| marks.len() >= 3 && !rest.contains('`'))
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
