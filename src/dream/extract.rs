//! The first phase: reads the new turns of chats, and stores what may be worth keeping.

use super::Dreamer;
use crate::error::Result;
use crate::ledger::{Undreamed, Viewpoint, Writer};
use crate::memory::{ChatPart, Findings};

pub(super) struct Extraction {
    pub chat: Undreamed,
    pub last_message: i64,
    pub findings: Findings,
}

impl Dreamer<'_> {
    /// A chat with its new turns wanted, and the row of its last message.
    pub(super) fn new_turns(&self, chat: &Undreamed) -> Result<(ChatPart, i64)> {
        self.memories.ledger.read(|reader| {
            let turns = reader.messages_of(&Viewpoint::Owner, chat.chat)?;
            let last_message = turns.iter().map(|turn| turn.row).fold(chat.read_up_to, i64::max);
            Ok((ChatPart::new(reader, turns, |turn| turn.row > chat.read_up_to)?, last_message))
        })
    }
}

/// A chat with a turn that could not be read gives what it can, and is read again. A rebuild names the
/// viewpoint whose chats start `from_scratch`.
pub(super) fn save(writer: &Writer<'_>, extractions: &[Extraction], from_scratch: Option<&Viewpoint>) -> Result<()> {
    from_scratch.map_or(Ok(()), |reach| writer.forget_extractions(reach))?;
    for Extraction { chat, last_message, findings } in extractions {
        writer.add_candidates(&findings.proposals)?;
        writer.add_readings(&findings.readings)?;
        if findings.missing_model.is_none() {
            writer.add_extraction(chat, *last_message)?;
        }
    }
    Ok(())
}
