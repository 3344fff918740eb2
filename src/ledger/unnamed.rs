//! Gives ids to live turns that came without any.
//!
//! Some callers send only what is new, and others the whole chat each time. Both must store each turn once.

use super::Writer;
use super::sql::params;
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

/// For each of the first turns that repeats one of `stored`, the place of that one.
///
/// One turn alone is never a repeat, since people do say "yes" twice. Three in a row are, and two that the chat ends
/// with, and its unanswered last prompt. So are two that open it, if `may_be_whole`. Stored turns may then be passed
/// over, as the caller drops a reply that it has had written again.
fn repeats(stored: &[StoredTurn], turns: &[ImportedMessage], may_be_whole: bool) -> Vec<usize> {
    let from = |start: usize| {
        let run = stored[start..].iter().zip(turns).take_while(|(old, new)| old.is(new)).count();
        let fewest = match start + run == stored.len() {
            true if stored[start].role == Role::User || start == 0 => 1,
            true => 2,
            false => 3 - usize::from(may_be_whole && start == 0),
        };
        let mut places: Vec<usize> = (start..start + run).filter(|_| run >= fewest && turns.len() > 1).collect();
        while let Some((&last, turn)) = places.last().zip(turns.get(places.len())) {
            let Some(next) = (last + 1..stored.len()).find(|&place| stored[place].is(turn)) else { break };
            places.push(next);
        }
        places
    };
    (0..stored.len()).map(from).max_by_key(Vec::len).unwrap_or_default()
}

impl Writer<'_> {
    /// Gives the turns that [repeat](repeats) stored ones their ids, and the others new ones.
    pub fn name_new_turns(&self, Transcript { head, turns }: &mut Transcript) -> Result<()> {
        if turns.iter().all(|turn| !turn.message_id.is_empty()) {
            return Ok(());
        }
        let (chat, reach) = ("chat = (SELECT id FROM chats WHERE chat_id = ?1 AND source = ?2)", 2 * turns.len() + 8);
        let mut last = self.rows(
            &format!(
                "SELECT message_id, role, text FROM messages WHERE {chat} AND is_current
                 ORDER BY seq DESC, id DESC LIMIT ?3"
            ),
            params![head.chat_id, head.source, reach as i64],
            |row| Ok(StoredTurn { id: row.get(0)?, role: row.get(1)?, text: row.get(2)? }),
        )?;
        last.reverse();
        let graveyard = self.graveyard(head)?;
        let is_buried = |turn: &ImportedMessage, id: String| {
            graveyard.holds(&ImportedMessage { message_id: id, ..ImportedMessage::new("", turn.role, "") })
        };
        let (is_closed, mut remembered) = (graveyard.holds_chat()?, Vec::new());
        for (place, turn) in turns.iter().enumerate() {
            let equal_before =
                turns[..place].iter().filter(|other| (other.role, &other.text) == (turn.role, &turn.text));
            if !turn.message_id.is_empty() || !is_buried(turn, id_of(turn, equal_before.count() as u32))? {
                remembered.push(turn.clone());
            }
        }
        let repeats = repeats(&last, &remembered, last.len() < reach && turns.len() > 2);
        let overlap = repeats.len();
        // A caller's copy of the chat still holds what was forgotten here.
        if overlap > 0 {
            *turns = remembered;
        }
        for (turn, place) in turns.iter_mut().zip(repeats) {
            turn.message_id.clone_from(&last[place].id);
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
