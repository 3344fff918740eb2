//! Gives ids to live turns that came without any.
//!
//! Some callers send only what is new, and others the whole chat each time. Both must store each turn once.

use rusqlite::params;

use super::Writer;
use crate::error::Result;
use crate::secrets;
use crate::types::{ImportedMessage, Role, Transcript, derived_id};

struct StoredTurn {
    id: String,
    role: Role,
    text: String,
}

impl StoredTurn {
    /// More may be masked in it, once the turns before it were in view.
    fn is(&self, turn: &ImportedMessage) -> bool {
        let is_alike = |(stored, arriving)| stored == arriving || stored == b'*';
        let is_named_so = turn.message_id.is_empty() || turn.message_id == self.id;
        (self.role, self.text.len()) == (turn.role, turn.text.len())
            && is_named_so
            && self.text.bytes().zip(turn.text.bytes()).all(is_alike)
    }
}

fn id_of(turn: &ImportedMessage, equal_before: u32) -> String {
    derived_id(&[turn.role.as_str(), &secrets::masked(&turn.text), &equal_before.to_string()])
}

impl Writer<'_> {
    /// Turns that open as the stored chat ends are those stored ones. One alone is not: people do say "yes" twice.
    pub fn name_new_turns(&self, Transcript { head, turns }: &mut Transcript) -> Result<()> {
        if turns.iter().all(|turn| !turn.message_id.is_empty()) {
            return Ok(());
        }
        let chat = "chat = (SELECT id FROM chats WHERE chat_id = ?1 AND source = ?2)";
        let mut last = self.rows(
            &format!(
                "SELECT message_id, role, text FROM messages WHERE {chat} AND is_current ORDER BY seq DESC LIMIT ?3"
            ),
            params![head.chat_id, head.source, turns.len() as i64 + 1],
            |row| Ok(StoredTurn { id: row.get(0)?, role: row.get(1)?, text: row.get(2)? }),
        )?;
        last.reverse();
        let graveyard = self.graveyard(head)?;
        let is_buried = |turn: &ImportedMessage, id: String| {
            graveyard.holds(&ImportedMessage { message_id: id, ..ImportedMessage::new("", turn.role, "") })
        };
        let (is_closed, mut remembered) = (graveyard.holds_chat()?, Vec::new());
        for turn in turns.iter() {
            if !turn.message_id.is_empty() || !is_buried(turn, id_of(turn, 0))? {
                remembered.push(turn.clone());
            }
        }
        let ends_with =
            |count: &usize| last[last.len() - count..].iter().zip(&remembered).all(|(old, new)| old.is(new));
        let is_telling = |count: &usize| *count > 1 || (*count == last.len() && turns.len() > 1);
        let overlap = (1..=last.len().min(remembered.len())).rev().filter(is_telling).find(ends_with).unwrap_or(0);
        // A caller's copy of the chat still holds what was forgotten here.
        if overlap > 0 {
            *turns = remembered;
        }
        for (turn, stored) in turns.iter_mut().zip(&last[last.len() - overlap..]) {
            turn.message_id.clone_from(&stored.id);
        }
        let is_stored = format!("SELECT EXISTS (SELECT 1 FROM messages WHERE {chat} AND message_id = ?3)");
        for place in overlap..turns.len() {
            let mut equal_before = 0;
            while turns[place].message_id.is_empty() {
                let id = id_of(&turns[place], equal_before);
                let is_taken = turns.iter().any(|other| other.message_id == id)
                    || self.value(&is_stored, [&head.chat_id, &head.source, &id])?
                    || (!is_closed && is_buried(&turns[place], id.clone())?);
                if !is_taken {
                    turns[place].message_id = id;
                }
                equal_before += 1;
            }
        }
        Ok(())
    }
}
