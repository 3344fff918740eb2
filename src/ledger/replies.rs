//! Finds what answered some messages, in one statement.

use rustc_hash::FxHashMap;

use super::Reader;
use super::sql::params;
use crate::error::Result;
use crate::types::Role;

pub(crate) struct Reply {
    pub key: u64,
    pub role: Role,
    pub speaker: Option<String>,
    pub opening: String,
}

impl Reader<'_> {
    /// By the row of each of `messages`, which the caller may see: the first thing that is said on its branch, among
    /// the next `reach` messages. Up to `bytes` of it are read.
    pub fn replies(&self, messages: &[i64], reach: u32, bytes: u32) -> Result<FxHashMap<i64, Reply>> {
        if messages.is_empty() {
            return Ok(FxHashMap::default());
        }
        let sql =
            "SELECT asked, m.cite_key, m.role, m.speaker, substr(CAST(m.text AS BLOB), 1, CAST(?3 AS INTEGER)) FROM (
                SELECT q.id AS asked, (
                    SELECT id FROM (
                        SELECT id, seq, branch, kind, role FROM messages
                        WHERE chat = q.chat AND is_current AND (seq, id) > (q.seq, q.id) AND message_id != q.message_id
                            AND (branch IS NULL OR branch = q.branch) ORDER BY seq, id LIMIT ?2
                    ) later WHERE branch IS NOT DISTINCT FROM q.branch AND kind IS NULL AND role != 'tool'
                    ORDER BY seq, id LIMIT 1
                ) AS reply FROM messages q WHERE q.id IN (SELECT value FROM json_each(?1))
            ) pairs CROSS JOIN messages m ON m.id = reply";
        let replies = self.rows(sql, params![messages, reach, bytes], |row| {
            let opening = row.bytes(4)?.utf8_chunks().next().map_or("", |whole| whole.valid()).to_owned();
            let key = row.get::<i64>(1)?.cast_unsigned();
            Ok((row.get(0)?, Reply { key, role: row.get(2)?, speaker: row.get(3)?, opening }))
        })?;
        Ok(replies.into_iter().collect())
    }
}
