//! What ibid knows, under topic headings. It is made on reading, so it never outlives what it rests on.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::chat::{Memory, MemoryStatus};

/// The memories in front, by topic.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "serve", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Summary {
    /// When any of them last changed.
    #[cfg_attr(feature = "serve", schemars(with = "Option<crate::chat::Time>"))]
    pub updated: Option<Timestamp>,
    /// The topic with the highest priority first.
    pub topics: Vec<Topic>,
    /// How many more current memories are in the background.
    pub background: u64,
    /// The same as prose, if a language model has written it from exactly these memories.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prose: Vec<Section>,
}

/// A paragraph that a language model wrote. Unlike a memory, it is not checked against a quote.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "serve", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Section {
    /// Its heading.
    pub heading: String,
    /// The paragraph.
    pub text: String,
}

/// The memories under one heading.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "serve", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Topic {
    /// The heading.
    pub topic: String,
    /// The highest priority first.
    pub memories: Vec<Memory>,
    /// Other topics that came up in the same chats.
    pub related: Vec<String>,
}

impl Summary {
    /// `memories` are in the order of their priority.
    pub(crate) fn new(memories: impl IntoIterator<Item = Memory>) -> Self {
        let mut summary = Self::default();
        for memory in memories
            .into_iter()
            .filter(|memory| memory.status == MemoryStatus::Current && memory.origin != super::AFTERSTATE)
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
