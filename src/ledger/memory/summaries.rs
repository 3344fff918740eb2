//! Prose that a language model wrote, each piece under the hash of its exact inputs.

use crate::error::{Error, Result};
use crate::ledger::sql::params;
use crate::ledger::{Reader, Stored, Viewpoint, Writer};
use crate::secrets;
use crate::types::{Role, Section, Summary, id_hash};

/// The summary of a chat's first turns.
#[derive(Debug, Clone, Default)]
pub(crate) struct ChatSummary {
    pub turns: usize,
    inputs: i64,
    pub text: String,
}

impl ChatSummary {
    pub fn new(turns: &[Stored], text: String) -> Self {
        Self { turns: turns.len(), inputs: hash_of_turns(turns), text }
    }

    fn fits(&self, turns: &[Stored]) -> bool {
        turns.get(..self.turns).is_some_and(|covered| hash_of_turns(covered) == self.inputs)
    }
}

fn hash_of_turns(turns: &[Stored]) -> i64 {
    id_hash(&turns.iter().map(|turn| format!("{} {} ", turn.key, id_hash(&turn.message.text))).collect::<String>())
}

/// The order is left out, since priorities drift with the clock.
fn hash_of_memories(summary: &Summary) -> i64 {
    let memories = summary.topics.iter().flat_map(|topic| &topic.memories);
    let mut inputs: Vec<_> = memories.map(|memory| (&memory.id, &memory.topic, &memory.text)).collect();
    inputs.sort_unstable();
    id_hash(&format!("{inputs:?}"))
}

impl Reader<'_> {
    /// The turns of a chat's main thread, which its summary counts.
    pub fn spoken_turns(&self, from: &Viewpoint, chat: i64) -> Result<Vec<Stored>> {
        let mut turns = self.messages_of(from, chat)?;
        turns.retain(|turn| turn.message.branch.is_none() && turn.message.role != Role::Tool);
        Ok(turns)
    }

    /// The summary of the first of these spoken turns, unless they have changed since.
    pub fn chat_summary(&self, turns: &[Stored]) -> Result<Option<ChatSummary>> {
        let sql = "SELECT turns, inputs, text FROM chat_summaries WHERE chat = ?1";
        let mut found = self.rows(sql, [turns.first().map(|turn| turn.chat)], |row| {
            Ok(ChatSummary { turns: row.get::<u32>(0)? as usize, inputs: row.get(1)?, text: row.get(2)? })
        })?;
        Ok(found.pop().filter(|summary| summary.fits(turns)))
    }

    /// The prose that was written from exactly these memories.
    pub fn prose_of(&self, summary: &Summary) -> Result<Option<Vec<Section>>> {
        let sql = "SELECT sections FROM memory_summaries WHERE inputs = ?1";
        let mut found: Vec<String> = self.rows(sql, [hash_of_memories(summary)], |row| row.get(0))?;
        Ok(found.pop().and_then(|json| serde_json::from_str(&json).ok()))
    }
}

impl Writer<'_> {
    /// Does nothing if the turns were changed or forgotten while it was being written.
    pub fn set_chat_summary(&self, chat: i64, summary: &ChatSummary) -> Result<()> {
        if summary.fits(&self.spoken_turns(&Viewpoint::Owner, chat)?) {
            let values = params![chat, summary.turns as i64, summary.inputs, secrets::masked(&summary.text)];
            let sql = "INSERT INTO chat_summaries VALUES (?1, ?2, ?3, ?4)
                       ON CONFLICT (chat) DO UPDATE SET turns = ?2, inputs = ?3, text = ?4";
            self.run(sql, values)?;
        }
        Ok(())
    }

    /// Keeps the prose that was written from `written_from`, unless the memories are no longer those.
    pub fn set_prose(&self, project: Option<&str>, written_from: &Summary, now: &Summary) -> Result<()> {
        let (inputs, mut sections) = (hash_of_memories(written_from), written_from.prose.clone());
        if inputs == hash_of_memories(now) {
            for text in sections.iter_mut().flat_map(|section| [&mut section.heading, &mut section.text]) {
                secrets::mask(text);
            }
            let json = serde_json::to_string(&sections).map_err(|error| Error::Storage(error.to_string()))?;
            self.run(
                "DELETE FROM memory_summaries WHERE project IS NOT DISTINCT FROM ?1 OR inputs = ?2",
                params![project, inputs],
            )?;
            self.run("INSERT INTO memory_summaries VALUES (?1, ?2, ?3)", params![inputs, project, json])?;
        }
        Ok(())
    }

    pub(in crate::ledger) fn erase_summaries(&self) -> Result<()> {
        self.run("DELETE FROM memory_summaries", [])?;
        self.run("DELETE FROM chat_summaries", []).map(drop)
    }
}
