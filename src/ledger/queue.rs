//! The embedding queue, and the model that the store's vectors come from.

use super::sql::{params, random};
use super::{Reader, Viewpoint, Writer};
use crate::error::Result;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ModelChoice {
    pub name: String,
    /// The user named it, so ibid never replaces it by itself.
    pub by_user: bool,
}

impl Reader<'_> {
    pub fn model(&self) -> Result<Option<ModelChoice>> {
        self.row("SELECT model, model_chosen FROM store", [], |row| {
            let by_user = row.get(1)?;
            Ok(row.get::<Option<String>>(0)?.map(|name| ModelChoice { name, by_user }))
        })
    }

    /// How many of the user's own messages are not English, and of how many. Without any, all messages count.
    pub fn non_english_share(&self) -> Result<(i64, i64)> {
        self.row(
            "SELECT CAST(coalesce(sum(non_english), 0) AS BIGINT), CAST(coalesce(sum(messages), 0) AS BIGINT)
             FROM language_counts
             WHERE role = 'user' OR NOT EXISTS (SELECT 1 FROM language_counts WHERE role = 'user' AND messages > 0)",
            [],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }

    /// Chunks without a vector.
    pub fn pending(&self) -> Result<u64> {
        self.value("SELECT count(*) FROM embed_queue", []).map(i64::unsigned_abs)
    }

    pub fn leases(&self) -> Result<Vec<i64>> {
        self.rows("SELECT DISTINCT lease FROM embed_queue WHERE lease IS NOT NULL", [], |row| row.get(0))
    }
}

impl Writer<'_> {
    /// Records the model. If it is another one, every vector goes and every chunk is queued again.
    pub fn set_model(&self, model: &ModelChoice) -> Result<()> {
        if self.model()?.is_some_and(|old| old.name != model.name) {
            self.run(
                "INSERT INTO embed_queue (chunk, priority) SELECT k.id, coalesce(c.updated, 0) FROM chunks k
                 CROSS JOIN messages m ON m.id = k.message CROSS JOIN chats c ON c.id = m.chat WHERE TRUE ON CONFLICT DO NOTHING",
                [],
            )?;
            self.run("UPDATE embed_queue SET lease = NULL WHERE lease IS NOT NULL", [])?;
            self.run("DELETE FROM vectors", [])?;
            self.run("UPDATE store SET vector_epoch = ?1", [random()])?;
        }
        self.run("UPDATE store SET model = ?1, model_chosen = ?2", params![model.name, model.by_user]).map(drop)
    }

    /// Leases up to `limit` chunks of the newest chats, and returns each one's id and text.
    pub fn claim(&self, lease: i64, limit: u32) -> Result<Vec<(i64, String)>> {
        let sql = "SELECT chunk FROM embed_queue WHERE lease IS NULL ORDER BY priority DESC, chunk DESC LIMIT ?1";
        let chunks: Vec<i64> = self.rows(sql, [limit], |row| row.get(0))?;
        self.run(
            "UPDATE embed_queue SET lease = ?1 WHERE chunk IN (SELECT value FROM json_each(?2))",
            params![lease, chunks],
        )?;
        let texts = self.chunk_texts(&Viewpoint::Owner, &chunks)?;
        Ok(chunks.into_iter().zip(texts).collect())
    }

    /// Stores a vector, unless the chunk has one or was erased, or a change of model has ended its `lease`.
    pub fn fulfil(&self, lease: Option<i64>, chunk: i64, code: &[u8]) -> Result<()> {
        if self.run("DELETE FROM embed_queue WHERE chunk = ?1 AND (?2 IS NULL OR lease = ?2)", params![chunk, lease])?
            > 0
        {
            self.run("INSERT INTO vectors (chunk, code) VALUES (?1, ?2)", params![chunk, code])?;
        }
        Ok(())
    }

    pub fn release(&self, lease: i64) -> Result<()> {
        self.run("UPDATE embed_queue SET lease = NULL WHERE lease = ?1", [lease]).map(drop)
    }
}
