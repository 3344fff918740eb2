//! What ibid knows, under topic headings. It is made on reading, so it never outlives what it rests on.

use crate::types::{Memory, MemoryKind, MemoryStatus, Origin, Summary, Topic};

/// In their order, each with the topics that it gathers. A topic of the user's own, or a block's, is its own heading.
const HEADINGS: [(&str, &[&str]); 8] = [
    ("about you", &["identity", "beliefs", "general"]),
    ("people", &["people", "family"]),
    ("home", &["home", "pets", "money", "technology"]),
    ("work and study", &["work", "projects", "learning"]),
    ("food and health", &["food", "health", "fitness"]),
    ("interests", &["hobbies", "media", "travel"]),
    (PLANS, &[]),
    (ANSWERS, &["style", "instructions"]),
];
const PLANS: &str = "plans";
const ANSWERS: &str = "how to answer";

fn heading(memory: &Memory) -> &str {
    match HEADINGS.iter().find(|(_, topics)| topics.contains(&memory.topic.as_str())) {
        Some(_) if memory.kind == MemoryKind::Instruction => ANSWERS,
        Some(_) if memory.until.is_some() && memory.kind == MemoryKind::Plan => PLANS,
        Some((heading, _)) => heading,
        None => &memory.topic,
    }
}

impl Summary {
    /// `memories` are in the order of their priority.
    pub(crate) fn new(memories: impl IntoIterator<Item = Memory>) -> Self {
        let mut summary = Self::default();
        for memory in memories
            .into_iter()
            .filter(|memory| memory.status == MemoryStatus::Current && memory.origin != Origin::Afterstate)
        {
            summary.updated = summary.updated.max(Some(memory.updated));
            match summary.topics.iter_mut().find(|known| known.topic == heading(&memory)) {
                _ if memory.background => summary.background += 1,
                Some(known) => known.memories.push(memory),
                None => summary.topics.push(Topic {
                    topic: heading(&memory).to_owned(),
                    memories: vec![memory],
                    related: Vec::new(),
                }),
            }
        }
        summary.topics.sort_by_key(|topic| {
            HEADINGS.iter().position(|(heading, _)| *heading == topic.topic).unwrap_or(usize::MAX)
        });
        let chats = |topic: &Topic| -> Vec<String> {
            let quotes = topic
                .memories
                .iter()
                .flat_map(|memory| memory.evidence.iter().filter(|quote| quote.message_id != memory.id));
            quotes.map(|quote| quote.chat_id.clone()).collect()
        };
        let chats: Vec<(String, Vec<String>)> =
            summary.topics.iter().map(|topic| (topic.topic.clone(), chats(topic))).collect();
        for (topic, (_, own)) in summary.topics.iter_mut().zip(&chats) {
            let sharing = chats
                .iter()
                .filter(|(name, theirs)| *name != topic.topic && theirs.iter().any(|chat| own.contains(chat)));
            topic.related = sharing.map(|(name, _)| name.clone()).collect();
        }
        summary
    }
}
