//! Finds the request that makes a bare reply a secret.

use super::Reader;
use super::sql::params;
use crate::error::Result;
use crate::secrets::Answer;
use crate::types::{ImportedMessage, Role};

/// How far back a request may lie, as when "one moment" and a user name come before the password.
const MOST_MESSAGES_BACK: u32 = 3;

/// Where a reply stands in its chat, and whose it is.
pub(super) struct Reply<'a> {
    pub chat: i64,
    pub seq: u32,
    pub parent_id: Option<&'a str>,
    pub role: Role,
    pub speaker: Option<&'a str>,
}

impl Reader<'_> {
    /// Masks `turn` if it answers a request for a secret. The turns before it must be stored.
    pub(super) fn mask_answer(&self, chat: i64, seq: u32, turn: &mut ImportedMessage) -> Result<()> {
        let Some(answer) = Answer::of(&turn.text) else { return Ok(()) };
        let masked = answer.masked(&turn.text);
        let (parent_id, speaker) = (turn.parent_id.as_deref(), turn.speaker.as_deref());
        // The request may have been forgotten since the answer was first stored.
        let sql = "SELECT EXISTS (SELECT 1 FROM messages WHERE chat = ?1 AND message_id = ?2 AND text = ?3)";
        if self.was_asked(&answer, &Reply { chat, seq, parent_id, role: turn.role, speaker })?
            || self.value(sql, params![chat, turn.message_id, masked])?
        {
            (turn.text, turn.masked) = (masked, true);
        }
        Ok(())
    }

    /// Reads back from the reply's parent, as far as the last message of someone else. A tool's is passed over.
    pub(super) fn was_asked(&self, answer: &Answer, reply: &Reply<'_>) -> Result<bool> {
        let earlier: Vec<(String, bool)> = self.rows(
            "SELECT text, role = ?4 AND speaker IS NOT DISTINCT FROM ?5 FROM messages
             WHERE chat = ?1 AND is_current AND coalesce(kind, 'mail') = 'mail' AND (role != 'tool' OR ?4 = 'tool')
                AND seq <= coalesce(
                    (SELECT seq FROM messages WHERE chat = ?1 AND message_id = ?3 ORDER BY revision LIMIT 1), ?2 - 1)
             ORDER BY seq DESC, id DESC LIMIT ?6",
            params![reply.chat, reply.seq, reply.parent_id, reply.role, reply.speaker, MOST_MESSAGES_BACK],
            |row| row.try_into(),
        )?;
        let own = earlier.iter().take_while(|(_, is_own)| *is_own).count();
        Ok(earlier.iter().take(own + 1).enumerate().any(|(back, (text, _))| answer.answers(text, back == 0)))
    }
}
