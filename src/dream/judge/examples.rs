//! Reads the labelled sentences and pairs of `datasets/memory`, whose README gives the format.

use std::path::Path;

use super::Relation;
use super::heads::Head;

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

fn lines(folder: &Path, name: &str) -> Vec<String> {
    let text = std::fs::read_to_string(folder.join(name)).unwrap_or_else(|error| panic!("{name}: {error}"));
    text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

pub(super) fn sentences(folder: &Path, language: &str) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    let mut classes = [None; Head::ALL.len()];
    for line in lines(folder, &format!("sentences-{language}.txt")) {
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
        assert!(known || ["none", "either"].contains(label), "{label:?} in {line:?} is no label");
    }
    let mut classes = Head::ALL.map(|head| {
        let named = head.classes().position(|class| labels.contains(&class));
        named.or_else(|| (head.classes().next() == Some("-")).then_some(0))
    });
    let lasts = classes[Head::Kind as usize].is_some();
    classes[Head::Lasting as usize] = (labels[0] != "either").then_some(usize::from(lasts));
    if !lasts {
        // Nobody asks these of a sentence that is not kept.
        for head in [Head::Project, Head::Passing, Head::Slot, Head::Stance] {
            classes[head as usize] = classes[head as usize].filter(|&class| class > 0);
        }
    }
    classes
}

pub(super) fn groups(folder: &Path, language: &str) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for line in lines(folder, &format!("pairs-{language}.txt")) {
        let (mark, text) = line.split_once(' ').unwrap_or_else(|| panic!("{line:?} has no mark"));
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
