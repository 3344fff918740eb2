//! Gives arriving messages their place in a chat.

use super::Writer;
use super::sql::params;
use crate::error::Result;
use crate::types::ImportedMessage;

impl Writer<'_> {
    /// Each turn's `seq`. A known message keeps its order, and new ones go before the next known one, or last.
    pub(super) fn places(&self, chat: i64, turns: &[ImportedMessage]) -> Result<Vec<u32>> {
        let end: i64 = self.value("SELECT coalesce(max(seq) + 1, 0) FROM messages WHERE chat = ?1", [chat])?;
        let stored_place = |turn: &ImportedMessage| -> Result<Option<u32>> {
            let sql = "SELECT (SELECT seq FROM messages WHERE chat = ?1 AND message_id = ?2 ORDER BY revision LIMIT 1)";
            if end == 0 { Ok(None) } else { self.value(sql, params![chat, turn.message_id]) }
        };
        // Each known message that new ones go before, with how many.
        let (mut gaps, mut waiting) = (Vec::new(), 0u32);
        for turn in turns.iter().filter(|turn| turn.seq.is_none()) {
            match stored_place(turn)? {
                Some(seq) if waiting > 0 => gaps.push((seq, std::mem::take(&mut waiting))),
                Some(_) => {}
                None => waiting += 1,
            }
        }
        gaps.sort_unstable();
        for &(seq, width) in gaps.iter().rev() {
            let moved = "chat = ?1 AND seq >= ?2";
            let sql =
                format!("UPDATE messages SET seq = CASE WHEN seq + ?3 < ?4 THEN seq + ?3 ELSE ?4 END WHERE {moved}");
            self.run(&sql, params![chat, seq, width, u32::MAX])?;
            self.touch_all(moved, params![chat, seq])?;
        }
        let widened: i64 = gaps.iter().map(|&(_, width)| i64::from(width)).sum();
        let mut next = u32::try_from(end + widened).unwrap_or(u32::MAX);
        let (mut places, mut unplaced) = (vec![0; turns.len()], Vec::new());
        for (index, turn) in turns.iter().enumerate() {
            match (turn.seq, stored_place(turn)?) {
                (Some(seq), _) => (places[index], next) = (seq, next.max(seq.saturating_add(1))),
                (None, Some(seq)) => {
                    places[index] = seq;
                    for (back, new) in (1..).zip(unplaced.drain(..).rev()) {
                        places[new] = seq.saturating_sub(back);
                    }
                }
                (None, None) => unplaced.push(index),
            }
        }
        for (ahead, new) in (0..).zip(unplaced) {
            places[new] = next.saturating_add(ahead);
        }
        Ok(places)
    }
}
