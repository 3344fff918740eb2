//! What ibid knows, under topic headings. It is made on reading, so it never outlives what it rests on.

use crate::types::{Memory, MemoryStatus, Origin, Summary, Topic};

impl Summary {
    /// `memories` are in the order of their priority.
    pub(crate) fn new(memories: impl IntoIterator<Item = Memory>) -> Self {
        let mut summary = Self::default();
        for memory in memories
            .into_iter()
            .filter(|memory| memory.status == MemoryStatus::Current && memory.origin != Origin::Afterstate)
        {
            summary.updated = summary.updated.max(Some(memory.updated));
            match summary.topics.iter_mut().find(|known| known.topic == memory.topic) {
                _ if memory.background => summary.background += 1,
                Some(known) => known.memories.push(memory),
                None => summary.topics.push(Topic {
                    topic: memory.topic.clone(),
                    memories: vec![memory],
                    related: Vec::new(),
                }),
            }
        }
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
