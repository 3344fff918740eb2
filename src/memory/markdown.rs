//! Memories as Markdown files that a person can read and edit, and that `import` reads back.

use std::collections::BTreeMap;

use super::VisibleMemory;
use crate::import::escaping::{escaped, is_control, spelled};
use crate::import::own::{ESCAPED, INDEX, INDEX_MARK, MARK, PROJECT, STATUSES, sealed};
use crate::types::{MemoryStatus, Origin, Pin, Role, Subject};

/// An assistant loads only 200 lines or 25 KB of an index. These leave room for its heading and its last link.
const MOST_LINKS: usize = 190;
const MOST_LINK_BYTES: usize = 24_000;
const LONGEST_NAME: usize = 40;
const HOW_TO_EDIT: &str = "Edit, add or move bullets, then run `ibid import` on this folder. Keep each one's comment.";

pub(crate) struct Page {
    pub name: String,
    pub text: String,
}

/// The files of an export, the index last. None takes a name that `is_taken`.
pub(crate) fn pages(memories: &[VisibleMemory], is_taken: impl Fn(&str) -> bool) -> Vec<Page> {
    let mut pages = Vec::<Page>::new();
    let mut add = |title: &str, text: String| {
        let stem = file_stem(title);
        let mut names = (1..).map(|n| if n == 1 { format!("{stem}.md") } else { format!("{stem}-{n}.md") });
        let name =
            names.find(|name| !is_taken(name) && pages.iter().all(|page| page.name != *name)).unwrap_or_default();
        pages.push(Page { name: name.clone(), text: sealed(&text) });
        let title: String =
            title.chars().map(|c| if "[]<>\\`*\n".contains(c) || is_control(c) { ' ' } else { c }).collect();
        format!("- [{}]({name})", title.trim())
    };
    let (instructions, rest): (Vec<&VisibleMemory>, Vec<&VisibleMemory>) =
        memories.iter().partition(|one| one.memory.origin == Origin::Instructions);
    let mut topics = Vec::<(&str, Vec<&VisibleMemory>)>::new();
    for one in rest {
        match topics.iter_mut().find(|(topic, _)| *topic == one.memory.topic) {
            Some((_, members)) => members.push(one),
            None => topics.push((&one.memory.topic, vec![one])),
        }
    }
    let mut links = Vec::new();
    if !instructions.is_empty() {
        let head = format!("{MARK}instructions. Edit inside the fences. -->\n# Custom instructions\n");
        links.push(add("Custom instructions", head + &sections(&instructions, fenced)) + "\n");
    }
    for (topic, members) in topics {
        let head = format!("{MARK}topic. {HOW_TO_EDIT} -->\n# {}\n", spelled(topic, true));
        let count = if members.len() == 1 { "1 memory".to_owned() } else { format!("{} memories", members.len()) };
        links.push(format!("{}: {count}\n", add(topic, head + &sections(&members, bullet))));
    }
    let index = |title: &str, links: &[String]| format!("{INDEX_MARK} -->\n# {title}\n\n{}", links.concat());
    let mut bytes = 0;
    let fitting = links.iter().take(MOST_LINKS).take_while(|link| {
        bytes += link.len();
        bytes <= MOST_LINK_BYTES
    });
    let overflow = links.split_off(fitting.count());
    if !overflow.is_empty() {
        links.push(add("More topics", index("More topics", &overflow)) + "\n");
    }
    pages.push(Page { name: INDEX.to_owned(), text: sealed(&index("Memory", &links)) });
    pages
}

/// The files that an index links to.
pub(crate) fn linked(index: &str) -> impl Iterator<Item = &str> {
    let names = index.lines().filter_map(|line| Some(line.split_once("](")?.1.split_once(')')?.0));
    names.filter(|name| {
        name.strip_suffix(".md").is_some_and(|stem| stem.chars().all(|c| c.is_alphanumeric() || c == '-'))
    })
}

/// A name that is safe on any system, whatever the topic holds.
fn file_stem(topic: &str) -> String {
    let lower = topic.to_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("-").chars().take(LONGEST_NAME).collect();
    // Windows keeps some names for devices, and an assistant obeys the files that have some others.
    let reserved = ["memory", "con", "prn", "aux", "nul", "com", "lpt", "claude", "agents", "gemini"];
    match stem.trim_end_matches(|c: char| c.is_ascii_digit()) {
        _ if stem.is_empty() => "topic".to_owned(),
        name if reserved.contains(&name) => format!("{stem}-topic"),
        _ => stem,
    }
}

/// The account's memories, then each project's. In each, those that no longer count come last.
fn sections(memories: &[&VisibleMemory], entry: fn(&VisibleMemory) -> String) -> String {
    let mut groups = BTreeMap::<(Option<&str>, Option<usize>), String>::new();
    for one in memories {
        let status = STATUSES.iter().position(|&(status, _)| status == one.memory.status);
        *groups.entry((one.memory.project.as_deref(), status)).or_default() += &entry(one);
    }
    let (mut text, mut open) = (String::new(), None);
    for ((project, status), entries) in groups {
        if let Some(name) = project.filter(|_| project != open) {
            text += &format!("\n{PROJECT}{}\n", spelled(name, true));
        }
        text.extend(status.map(|place| format!("\n{}\n", STATUSES[place].1)));
        text.extend(["\n", &entries]);
        open = project;
    }
    text
}

fn bullet(VisibleMemory { memory, record }: &VisibleMemory) -> String {
    let is_superseded = matches!(memory.status, MemoryStatus::Superseded | MemoryStatus::Muted);
    let labels = [
        ("id", Some(memory.id.clone())),
        ("v", Some(memory.version.to_string())),
        ("kind", Some(memory.kind.to_string())),
        ("said", Some(format!("{:.0}", memory.said))),
        ("from", Some(memory.origin.to_string())),
        ("about", (memory.subject != Subject::User).then(|| memory.subject.to_string())),
        ("by", (memory.attributed_to != Role::User).then(|| memory.attributed_to.to_string())),
        ("priority", (memory.pin != Pin::Auto).then(|| memory.pin.to_string())),
        ("period", record.body.period.map(|(start, end)| format!("{start}/{end}"))),
        ("expires", memory.expires.map(|time| time.to_string())),
        ("metadata", serde_json::to_string(&memory.metadata).ok().filter(|_| !memory.metadata.is_empty())),
        ("next", memory.superseded_by.clone().filter(|_| is_superseded)),
    ];
    let spell = |(key, value): (&str, Option<String>)| {
        value.map(|value| format!("{key}={} ", spelled(&value, !value.contains(char::is_whitespace))))
    };
    let labels: String = labels.into_iter().filter_map(spell).collect();
    format!("- {} <!-- {labels}-->\n", escaped(&memory.statement).replace('\n', "\n  "))
}

fn fenced(VisibleMemory { memory, .. }: &VisibleMemory) -> String {
    let longest_run = memory.statement.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let (note, text) = match memory.statement.contains(is_control) {
        true => (ESCAPED, escaped(&memory.statement)),
        false => ("", memory.statement.clone()),
    };
    format!("{fence}text instructions id={} v={}{note}\n{text}\n{fence}\n", memory.id, memory.version)
}
