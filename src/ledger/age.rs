//! How old a message is, for retention. One without a time is as old as its chat's last activity.

use jiff::Timestamp;

use super::Reader;
use super::row::micros;
use super::sql::params;
use crate::error::Result;
use crate::types::ChatHead;

/// Of a chat `c`: its latest message's time, or failing that when its source last changed it. A copy's is 0.
pub(super) const CHAT_TIME: &str = "coalesce(c.updated, nullif(c.as_of, 0))";

impl Reader<'_> {
    pub fn any_message_before(&self, time: Timestamp) -> Result<bool> {
        let sql = format!("SELECT EXISTS (SELECT 1 FROM chats c WHERE coalesce(c.started, {CHAT_TIME}) < ?1)");
        self.value(&sql, [time.as_microsecond()])
    }

    /// What [`CHAT_TIME`] would be with messages up to the time `arriving`.
    pub(super) fn chat_time(&self, head: &ChatHead, arriving: Option<i64>) -> Result<Option<i64>> {
        let sql = "SELECT updated, as_of FROM chats WHERE chat_id = ?1 AND source = ?2";
        let stored: Vec<(Option<i64>, Option<i64>)> =
            self.rows(sql, params![head.chat_id, head.source], |row| row.try_into())?;
        let (updated, as_of) = stored.first().copied().unwrap_or_default();
        Ok(updated.max(arriving).or(as_of.max(micros(head.as_of)).filter(|&time| time != 0)))
    }
}
