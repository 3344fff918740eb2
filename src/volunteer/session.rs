//! A coding agent's session, and the chat that the store holds of it.

use std::path::PathBuf;

use crate::error::Result;
use crate::ledger::{ChatFilter, Reader, Viewpoint};
use crate::types::ChatMode;

const UUID_BYTES: usize = 36;

/// A coding agent's session, as far as its hook is told.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Session {
    /// The agent's own id for it, which is the id of its chat.
    pub id: Option<String>,
    /// The file that the agent writes the chat to.
    pub log: Option<PathBuf>,
    /// The working folder.
    pub folder: Option<PathBuf>,
}

/// What is stored of the chat at hand.
#[derive(Default)]
pub(crate) struct AtHand {
    /// The ids that it may have, and that of the chat it was forked from, whose turns the agent has too.
    pub ids: Vec<String>,
    /// The rows of those that are stored.
    pub chats: Vec<i64>,
    pub project: Option<String>,
    pub is_out_of_memory: bool,
}

impl Session {
    /// Most agents end a log's name with its chat's id.
    fn ids(&self) -> Vec<String> {
        let name = self.log.as_deref().and_then(|log| log.file_stem()?.to_str());
        let ending = name.and_then(|name| name.get(name.len().saturating_sub(UUID_BYTES)..));
        self.id.as_deref().into_iter().chain(ending).map(str::to_owned).collect()
    }

    pub(crate) fn at_hand(&self, reader: &Reader<'_>) -> Result<AtHand> {
        let rows = |id: &String| {
            let filter = ChatFilter { chat_id: Some(id.clone()), ..ChatFilter::default() };
            reader.chat_rows(&Viewpoint::Owner, &filter).map(Option::unwrap_or_default)
        };
        let mut at_hand = AtHand { ids: self.ids(), ..AtHand::default() };
        at_hand.ids.dedup();
        for chat in at_hand.ids.iter().map(rows).collect::<Result<Vec<_>>>()?.concat() {
            at_hand.chats.push(chat);
            let opening = reader.opening_of_chat(chat)?.map(|row| reader.message(&Viewpoint::Owner, row));
            let Some(opening) = opening.transpose()?.flatten().map(|stored| stored.message) else { continue };
            at_hand.is_out_of_memory |= opening.mode == Some(ChatMode::NoMemory);
            at_hand.project = at_hand.project.or(opening.project);
            if let Some(parent) = opening.forked_from {
                at_hand.chats.extend(rows(&parent)?);
                at_hand.ids.push(parent);
            }
        }
        Ok(at_hand)
    }
}
