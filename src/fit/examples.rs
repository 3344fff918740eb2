//! Reads the requests and histories of `datasets/memory`, whose README gives the formats.

use std::path::Path;

use crate::error::{AtPath, Error, Result};
use crate::judge::needs::FACETS;

/// All of one language.
pub(super) struct Corpus {
    pub language: &'static str,
    pub needs: Vec<Need>,
    pub people: Vec<Person>,
}

/// A statement or a request.
pub(super) struct Need {
    pub text: String,
    pub asks: bool,
    /// Its main one first. A request for an earlier reply has none.
    pub facets: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Person {
    pub lines: Vec<Line>,
    pub probes: Vec<Probe>,
}

pub(super) struct Line {
    /// The date and the title of its chat.
    pub chat: String,
    pub is_reply: bool,
    /// What probes call it, or nothing.
    pub key: String,
    pub text: String,
}

pub(super) struct Probe {
    pub axis: String,
    pub text: String,
    pub wants_reply: bool,
    /// The keys of the lines that answer it, and of those that once did.
    pub gold: Vec<String>,
    pub stale: Vec<String>,
}

impl Corpus {
    pub fn read(folder: &Path, language: &'static str) -> Result<Self> {
        let path = |kind: &str| folder.join(format!("{kind}-{language}.txt"));
        let text = |kind: &str| std::fs::read_to_string(path(kind)).at(&path(kind));
        let unknown =
            |name| Error::input(path("needs").display(), format!("{name:?} is no facet"), "Correct that line");
        Ok(Self {
            language,
            needs: needs(&text("needs")?).map_err(unknown)?,
            people: text("people")?.split("@person").skip(1).map(person).collect(),
        })
    }
}

fn marked(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.split_once(' '))
}

fn needs(text: &str) -> Result<Vec<Need>, String> {
    let (mut needs, mut main) = (Vec::new(), "");
    for (mark, rest) in marked(text) {
        if mark == "#" {
            main = rest;
            continue;
        }
        let (text, others) = rest.split_once(" | ").unwrap_or((rest, ""));
        let names = [main].into_iter().chain(others.split_whitespace()).filter(|_| main != "replies");
        let number = |name: &str| FACETS.split(' ').position(|facet| facet == name).ok_or_else(|| name.to_owned());
        needs.push(Need {
            text: text.to_owned(),
            asks: mark == "?",
            facets: names.map(number).collect::<Result<_, _>>()?,
        });
    }
    Ok(needs)
}

fn person(text: &str) -> Person {
    let (mut person, mut chat) = (Person::default(), "");
    for (mark, rest) in marked(text) {
        if mark == "#" {
            chat = rest;
        } else if let Some(axis) = mark.strip_prefix('?') {
            let parts: Vec<&str> = rest.split(" | ").chain(["", ""]).collect();
            let [gold, stale] = [1, 2].map(|at| parts[at].split_whitespace().map(str::to_owned).collect::<Vec<_>>());
            let wants_reply = person.lines.iter().any(|line| line.is_reply && Some(&line.key) == gold.first());
            person.probes.push(Probe { axis: axis.to_owned(), text: parts[0].to_owned(), wants_reply, gold, stale });
        } else {
            let is_key = |key: &str| key.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
            let (key, text) = rest.split_once(": ").filter(|(key, _)| is_key(key)).unwrap_or(("", rest));
            person.lines.push(Line {
                chat: chat.to_owned(),
                is_reply: mark == "a",
                key: key.to_owned(),
                text: text.to_owned(),
            });
        }
    }
    person
}
