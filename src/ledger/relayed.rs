//! Stores a chat once, though one agent has copied it from another. Either may be read first, or alone.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::Reader;
use crate::error::Result;
use crate::import::CopyNamer;
use crate::types::{Branch, ChatHead, ImportedMessage, id_hash};

impl Reader<'_> {
    /// A copy adds nothing to its original. An original that comes second takes over the ids of its copy's messages.
    ///
    /// What was forgotten counts as stored, so that neither brings back the other.
    pub(super) fn merge_with_copy(&self, head: &ChatHead, turns: &mut Vec<ImportedMessage>) -> Result<()> {
        // ibid's own export gives each message its place, and has the ids that were stored.
        if turns.iter().any(|turn| turn.seq.is_some()) {
            return Ok(());
        }
        // A copy is dated before any original, which a caller's own messages with such ids are not.
        let is_copy = head.as_of == Some(Timestamp::UNIX_EPOCH)
            && turns.first().is_some_and(|turn| turn.message_id.starts_with(CopyNamer::PREFIX));
        // A copy looks for any stored id, and an original for those of a copy.
        let prefix = if is_copy { "" } else { CopyNamer::PREFIX };
        let stored: Vec<String> = self.rows(
            "SELECT message_id FROM messages WHERE chat = (SELECT id FROM chats WHERE chat_id = ?1 AND source = ?2)
                AND message_id > ?3 AND message_id < ?4",
            [&*head.chat_id, &head.source, prefix, &format!("{prefix}{}", char::MAX)],
            |row| row.get(0),
        )?;
        let forgotten = self.forgotten_of(&head.source, &head.chat_id)?.into_iter().map(|(message, _)| message);
        let known: FxHashSet<i64> = stored.iter().map(|id| id_hash(id)).chain(forgotten).collect();
        if is_copy {
            let own: FxHashSet<i64> = turns.iter().map(|turn| id_hash(&turn.message_id)).collect();
            if !known.is_subset(&own) {
                turns.clear();
            }
        } else if !known.is_empty() {
            let mut namer = CopyNamer::default();
            for turn in turns.iter_mut().filter(|turn| turn.branch != Some(Branch::Subagent)) {
                let id = namer.next(turn);
                if known.contains(&id_hash(&id)) {
                    turn.message_id = id;
                }
            }
        }
        Ok(())
    }
}
