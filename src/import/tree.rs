//! Puts a tree of messages in reading order.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::types::{Branch, ImportedMessage, Kind, Role, derived_id};

/// One message of the source. A hidden one has no turns, and still links the chain.
pub(super) struct Node {
    pub id: String,
    pub parent: Option<String>,
    pub time: Option<Timestamp>,
    turns: Vec<ImportedMessage>,
}

impl Node {
    pub fn new(id: String, parent: Option<String>, time: Option<Timestamp>) -> Self {
        Self { id, parent, time, turns: Vec::new() }
    }

    /// Sets the message's own text, which comes before its other parts.
    pub fn say(&mut self, role: Role, text: &str) {
        if !text.trim().is_empty() {
            self.turns.insert(0, ImportedMessage::new(&self.id, role, text));
        }
    }

    /// Adds the sections of uploaded files.
    pub fn attach(&mut self, sections: Vec<ImportedMessage>) {
        self.turns.extend(sections);
    }

    /// Adds an attachment, a document or (with no `kind`) tool text. `place` is part of its id.
    pub fn add(&mut self, role: Role, kind: Option<Kind>, place: impl std::fmt::Display, text: &str) {
        if !text.trim().is_empty() {
            let id = format!("{}:{}:{place}", self.id, kind.map_or("tool", Kind::as_str));
            self.turns.push(ImportedMessage { kind, ..ImportedMessage::new(id, role, text) });
        }
    }
}

/// An id for a chat that has none. It rests on the earliest message, so it holds as the chat grows or is renamed.
pub(super) fn derived_chat_id(nodes: &[Node]) -> String {
    let spoken = nodes.iter().filter_map(|node| Some((node, node.turns.iter().find(|turn| turn.role != Role::Tool)?)));
    let first = spoken.min_by_key(|(node, _)| node.time.unwrap_or(Timestamp::MAX));
    first.map_or_else(
        || derived_id(&[nodes.first().map_or("", |node| &node.id)]),
        |(node, turn)| {
            let time = node.time.map(|time| time.as_second().to_string()).unwrap_or_default();
            derived_id(&[&node.id, &time, &turn.text])
        },
    )
}

/// The turns of the thread that ends at `leaf` (failing that, at the newest leaf), with each abandoned branch after
/// the message that it forks from. A missing time is the parent's, or `started`.
pub(super) fn thread(mut nodes: Vec<Node>, leaf: Option<&str>, started: Option<Timestamp>) -> Vec<ImportedMessage> {
    let root = nodes.len();
    let parents = link(&nodes);
    let mut children = vec![Vec::new(); root + 1];
    for (child, &parent) in parents.iter().enumerate() {
        children[parent].push(child);
    }

    let started = started.or_else(|| nodes.iter().filter_map(|node| node.time).min());
    let mut pending = vec![(root, started)];
    while let Some((parent, time)) = pending.pop() {
        for &child in &children[parent] {
            nodes[child].time = nodes[child].time.or(time);
            pending.push((child, nodes[child].time));
        }
    }

    let named = nodes.iter().position(|node| Some(node.id.as_str()) == leaf);
    let newest = || (0..root).filter(|&at| children[at].is_empty()).max_by_key(|&at| nodes[at].time);
    let mut main = vec![false; root];
    let mut at = named.or_else(newest).unwrap_or(root);
    while at != root {
        main[at] = true;
        at = parents[at];
    }

    let mut turns = Vec::new();
    let mut pending = vec![(root, None::<String>)];
    while let Some((at, mut ancestor)) = pending.pop() {
        if let Some(node) = nodes.get_mut(at) {
            for (place, turn) in node.turns.drain(..).enumerate() {
                let parent_id = if place == 0 { ancestor.replace(turn.message_id.clone()) } else { ancestor.clone() };
                let branch = (!main[at]).then_some(Branch::Abandoned);
                turns.push(ImportedMessage { time: node.time, parent_id, branch, ..turn });
            }
        }
        children[at].sort_by_key(|&child| (main[child], nodes[child].time));
        pending.extend(children[at].iter().rev().map(|&child| (child, ancestor.clone())));
    }
    turns
}

/// Each node's parent, with no cycles. `nodes.len()` stands for the root.
fn link(nodes: &[Node]) -> Vec<usize> {
    let root = nodes.len();
    if nodes.iter().all(|node| node.parent.is_none()) {
        return (0..root).map(|at| at.checked_sub(1).unwrap_or(root)).collect();
    }
    let places: HashMap<&str, usize> = nodes.iter().enumerate().map(|(at, node)| (node.id.as_str(), at)).collect();
    let (mut parents, mut guessed) = (vec![root; root], vec![false; root]);

    // A parent that the export left out must not cut the thread: the message before its first child stands in.
    let mut by_time: Vec<usize> = (0..root).collect();
    by_time.sort_by_key(|&at| nodes[at].time);
    let untimed = nodes.iter().all(|node| node.time.is_none());
    let (mut stand_ins, mut previous) = (HashMap::new(), root);
    for at in by_time {
        if let Some(parent) = nodes[at].parent.as_deref() {
            guessed[at] = !places.contains_key(parent);
            parents[at] = places.get(parent).copied().unwrap_or_else(|| *stand_ins.entry(parent).or_insert(previous));
        }
        if untimed || nodes[at].time.is_some() {
            previous = at;
        }
    }

    let mut visited_from = vec![None; root];
    for start in 0..root {
        let mut at = start;
        while at != root && visited_from[at].is_none() {
            visited_from[at] = Some(start);
            at = parents[at];
        }
        if at != root && visited_from[at] == Some(start) {
            let cycle = std::iter::successors(Some(at), |&node| Some(parents[node]).filter(|&next| next != at));
            let weakest = cycle.min_by_key(|&node| (!guessed[node], nodes[node].time, node)).unwrap_or(at);
            parents[weakest] = root;
        }
    }
    parents
}
