//! Reads the labelled text of `datasets/memory`, whose README gives the formats.

use std::path::Path;

use crate::judge::Relation;
use crate::judge::heads::Head;
use crate::judge::needs::FACETS;

/// All of one language.
pub(super) struct Corpus {
    pub language: &'static str,
    pub sentences: Vec<Sentence>,
    pub groups: Vec<Group>,
    pub needs: Vec<Need>,
    pub people: Vec<Person>,
}

impl Corpus {
    pub fn read(folder: &Path, language: &'static str) -> Self {
        let lines = |kind: &str| {
            let path = folder.join(format!("{kind}-{language}.txt"));
            let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
            text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect::<Vec<_>>()
        };
        Self {
            language,
            sentences: sentences(lines("sentences")),
            groups: groups(lines("pairs")),
            needs: needs(&lines("needs")),
            people: lines("people").split(|line| line == "@person").skip(1).map(person).collect(),
        }
    }
}

pub(super) struct Sentence {
    pub text: String,
    /// The class for each head, or none where the sentence teaches that head nothing.
    pub classes: [Option<usize>; Head::ALL.len()],
}

/// An older statement, and newer ones with their relation to it.
pub(super) struct Group {
    /// Statements of groups with different subjects are unrelated.
    pub subject: String,
    pub older: String,
    pub newer: Vec<(Relation, String)>,
}

impl Group {
    pub fn statements(&self) -> impl Iterator<Item = &str> {
        self.newer.iter().map(|(_, text)| text.as_str()).chain([self.older.as_str()])
    }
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
    pub label: char,
    /// What probes call it, or nothing.
    key: String,
    pub text: String,
}

pub(super) struct Probe {
    pub axis: String,
    pub text: String,
    pub wants_reply: bool,
    gold: Vec<String>,
    stale: Vec<String>,
}

impl Person {
    pub fn replaces(&self, newer: &Line, older: &Line) -> bool {
        self.probes.iter().any(|probe| probe.gold.contains(&newer.key) && probe.stale.contains(&older.key))
    }
}

fn marked(line: &str) -> (&str, &str) {
    line.split_once(' ').unwrap_or_else(|| panic!("{line:?} has no mark"))
}

fn sentences(lines: Vec<String>) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    let mut classes = [None; Head::ALL.len()];
    for line in lines {
        match line.strip_prefix("# ") {
            Some(labels) => classes = parse_labels(labels),
            None => sentences.push(Sentence { text: line, classes }),
        }
    }
    sentences
}

fn parse_labels(line: &str) -> [Option<usize>; Head::ALL.len()] {
    let labels: Vec<&str> = line.split(' ').collect();
    for label in &labels {
        let known = Head::ALL.iter().any(|head| head.classes().any(|class| class == *label));
        assert!(known || ["none", "chatter", "either"].contains(label), "{label:?} in {line:?} is no label");
    }
    let mut classes = Head::ALL.map(|head| {
        let named = head.classes().position(|class| labels.contains(&class));
        named.or_else(|| (head.classes().next() == Some("-")).then_some(0))
    });
    let lasts = classes[Head::Kind as usize].is_some();
    classes[Head::Lasting as usize] = (labels[0] != "either").then_some(usize::from(lasts));
    classes[Head::Frame as usize].take_if(|_| labels[0] == "chatter");
    if !lasts {
        // Nobody asks these of a sentence that is not kept.
        for head in [Head::Project, Head::Passing, Head::Slot, Head::Stance] {
            classes[head as usize] = classes[head as usize].filter(|&class| class > 0);
        }
    }
    classes
}

fn groups(lines: Vec<String>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for line in lines {
        let (mark, text) = marked(&line);
        let relation = match mark {
            "+" => Relation::Unrelated,
            "=" => Relation::Repeats,
            ">" => Relation::Replaces,
            _ => {
                let subject = mark.strip_prefix('@').unwrap_or_else(|| panic!("{line:?} has no mark")).to_owned();
                groups.push(Group { subject, older: text.to_owned(), newer: Vec::new() });
                continue;
            }
        };
        groups.last_mut().expect("a group starts the file").newer.push((relation, text.to_owned()));
    }
    groups
}

fn needs(lines: &[String]) -> Vec<Need> {
    let (mut needs, mut main) = (Vec::new(), "");
    for (mark, rest) in lines.iter().map(|line| marked(line)) {
        if mark == "#" {
            main = rest;
            continue;
        }
        let (text, others) = rest.split_once(" | ").unwrap_or((rest, ""));
        let names = [main].into_iter().chain(others.split_whitespace()).filter(|_| main != "replies");
        let number =
            |name| FACETS.split(' ').position(|facet| facet == name).unwrap_or_else(|| panic!("{name:?} is no facet"));
        needs.push(Need { text: text.to_owned(), asks: mark == "?", facets: names.map(number).collect() });
    }
    needs
}

fn person(lines: &[String]) -> Person {
    let mut person = Person::default();
    for (mark, rest) in lines.iter().map(|line| marked(line)).filter(|(mark, _)| *mark != "#") {
        if let Some(axis) = mark.strip_prefix('?') {
            let parts: Vec<&str> = rest.split(" | ").chain([""]).collect();
            let [gold, stale] = [1, 2].map(|at| parts[at].split_whitespace().map(str::to_owned).collect::<Vec<_>>());
            let wants_reply = person.lines.iter().any(|line| line.label == 'a' && line.key == gold[0]);
            person.probes.push(Probe { axis: axis.to_owned(), text: parts[0].to_owned(), wants_reply, gold, stale });
        } else {
            let is_key = |key: &str| key.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
            let (key, text) = rest.split_once(": ").filter(|(key, _)| is_key(key)).unwrap_or(("", rest));
            person.lines.push(Line { label: mark.parse().unwrap(), key: key.to_owned(), text: text.to_owned() });
        }
    }
    person
}
