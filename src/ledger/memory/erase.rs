//! How forgetting and scrubbing reach memories.

use jiff::Timestamp;
use rusqlite::params;

use super::write::{masked_json, texts_of};
use super::{Body, Edit, Record, parse};
use crate::error::Result;
use crate::ledger::tombstones::Tombstone;
use crate::ledger::{Forget, Reader, Viewpoint, Writer};
use crate::secrets;
use crate::types::{MemoryStatus, id_hash, words_hash};

/// A memory's tombstones have no source, and one of these in place of a chat. The first keeps a restore from bringing
/// the memory back, and the second keeps its words from being learned again.
const ERASED_ID: i64 = 0;
const UNLEARNED_WORDS: i64 = 1;

fn tombstone(of: i64, hash: i64) -> Tombstone {
    Tombstone {
        message: hash,
        chat: of,
        source: String::new(),
        cite_key: hash,
        project: None,
        time: None,
        copy_of: None,
    }
}

impl Reader<'_> {
    pub fn is_unlearned(&self, words: i64) -> Result<bool> {
        self.has_tombstone(UNLEARNED_WORDS, words)
    }

    pub fn was_erased(&self, memory_id: &str) -> Result<bool> {
        self.has_tombstone(ERASED_ID, id_hash(memory_id))
    }

    /// The hashes of all the words that are not to be learned again.
    pub fn unlearned(&self) -> Result<Vec<i64>> {
        self.rows("SELECT message FROM tombstones WHERE chat = ?1 AND source = ''", [UNLEARNED_WORDS], |row| row.get(0))
    }

    fn has_tombstone(&self, of: i64, hash: i64) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM tombstones WHERE message = ?1 AND chat = ?2 AND source = '')",
            [hash, of],
        )
    }

    /// The saved and imported memories that go with a project, or with everything.
    pub(in crate::ledger) fn saved_memories_of(&self, from: &Viewpoint, what: &Forget) -> Result<Vec<i64>> {
        let project = match what {
            Forget::Project(name) => Some(name),
            Forget::Everything => None,
            _ => return Ok(Vec::new()),
        };
        let sql = "SELECT DISTINCT memory FROM evidence
                   WHERE message IS NULL AND (?1 IS 1 OR project = ?1) AND (?2 IS NULL OR project = ?2)";
        self.rows(sql, params![from, project], |row| row.get(0))
    }

    /// The statements of those of `rows` that can be seen from the viewpoint.
    pub(in crate::ledger) fn statements(&self, from: &Viewpoint, rows: &[i64]) -> Result<Vec<String>> {
        let (scope, mut records) = (self.memory_scope(from)?, self.records()?);
        records.retain(|record| {
            rows.contains(&record.row) && record.evidence.iter().any(|evidence| scope.sees(record, evidence))
        });
        Ok(records.into_iter().filter(|record| !record.body.withdrawn).map(|record| record.body.text).collect())
    }

    /// The memories that the messages in `doomed` fed.
    pub(in crate::ledger) fn doomed_memories(&self) -> Result<Vec<i64>> {
        self.rows("SELECT DISTINCT e.memory FROM doomed CROSS JOIN evidence e USING (message)", [], |row| row.get(0))
    }
}

impl Writer<'_> {
    pub fn unlearn(&self, words: i64) -> Result<()> {
        self.bury(&tombstone(UNLEARNED_WORDS, words))
    }

    pub fn relearn(&self, words: i64) -> Result<()> {
        self.remove_tombstone(UNLEARNED_WORDS, words)
    }

    pub(super) fn unbury_memory(&self, key: &str) -> Result<()> {
        self.remove_tombstone(ERASED_ID, id_hash(key))
    }

    fn remove_tombstone(&self, of: i64, hash: i64) -> Result<()> {
        self.run("DELETE FROM tombstones WHERE message = ?1 AND chat = ?2 AND source = ''", [hash, of]).map(drop)
    }

    /// In a backup: erases the memories that the store has erased since.
    pub(in crate::ledger) fn erase_buried_memories(&self) -> Result<()> {
        let mut buried = Vec::new();
        for record in self.records()? {
            buried.extend(self.has_tombstone(ERASED_ID, id_hash(&record.key))?.then_some(record.row));
        }
        self.erase_memories(&buried, false)
    }

    /// Deletes memories with all their versions and evidence. What they had superseded holds again, if `revive`.
    pub fn erase_memories(&self, rows: &[i64], revive: bool) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let (gone, kept): (Vec<Record>, Vec<Record>) =
            self.records()?.into_iter().partition(|record| rows.contains(&record.row));
        for record in &gone {
            // Erasing never hides less than muting.
            if record.body.status == MemoryStatus::Muted || self.is_unlearned(words_hash(&record.body.text))? {
                self.hide_evidence(record)?;
            }
            self.run("DELETE FROM memories WHERE id = ?1", [record.row])?;
            self.bury(&tombstone(ERASED_ID, id_hash(&record.key)))?;
        }
        for record in &kept {
            let successor = |key: Option<&String>| gone.iter().find(|gone| Some(&gone.key) == key);
            let Some(mut replaced_by) = successor(record.body.superseded_by.as_ref()) else { continue };
            for _ in 0..gone.len() {
                replaced_by = successor(replaced_by.body.superseded_by.as_ref()).unwrap_or(replaced_by);
            }
            let superseded_by = replaced_by.body.superseded_by.clone();
            let holds_again = revive && superseded_by.is_none() && record.body.status == MemoryStatus::Superseded;
            let status = if holds_again { MemoryStatus::Current } else { record.body.status };
            let edit = Edit { time: Timestamp::now(), reason: "what replaced it was forgotten", dream: None };
            self.revise(record, &Body { status, superseded_by, ..record.body.clone() }, edit)?;
        }
        self.demand_rewrite()
    }

    /// After their messages are deleted: erases these memories, and derives again those that have other evidence.
    pub(in crate::ledger) fn rederive(&self, rows: &[i64]) -> Result<()> {
        let mut baseless = Vec::new();
        for &row in rows {
            let record = self.record(row)?;
            let has_wording = record.evidence.iter().any(|evidence| evidence.cite.key == record.body.wording);
            let Some(latest) = record.evidence.last() else {
                baseless.push(row);
                continue;
            };
            let body = match has_wording {
                true => record.body.clone(),
                false => Body {
                    text: latest.quote.clone(),
                    wording: latest.cite.key,
                    fields: Default::default(),
                    ..record.body.clone()
                },
            };
            self.run("DELETE FROM memory_versions WHERE memory = ?1", [row])?;
            self.run("DELETE FROM memory_vectors WHERE memory = ?1", [row])?;
            self.add_version(
                row,
                &body,
                Edit { time: Timestamp::now(), reason: "derived again after forgetting", dream: None },
            )?;
        }
        self.erase_memories(&baseless, true)
    }

    /// Masks `values` in the memories that rest on `message`. Out of its chat or table, no rule would know them.
    pub(in crate::ledger) fn mask_in_memories(&self, message: i64, values: &[&str]) -> Result<()> {
        const RESTING: &str = "memory IN (SELECT memory FROM evidence WHERE message = ?1)";
        let mask = |text: &mut String| {
            for value in values {
                *text = text.replace(value, &"*".repeat(value.len()));
            }
        };
        let sql = format!("SELECT rowid, body FROM memory_versions WHERE {RESTING}");
        for (row, json) in self.rows::<(i64, String)>(&sql, [message], |row| row.try_into())? {
            let mut body = parse(&json)?;
            texts_of(&mut body).for_each(mask);
            self.run("UPDATE memory_versions SET body = ?2 WHERE rowid = ?1", params![row, masked_json(&body)?])?;
        }
        let sql = "SELECT id, quote FROM evidence WHERE message = ?1";
        for (row, mut quote) in self.rows::<(i64, String)>(sql, [message], |row| row.try_into())? {
            mask(&mut quote);
            self.run("UPDATE evidence SET quote = ?2 WHERE id = ?1", params![row, quote])?;
        }
        self.run(&format!("DELETE FROM memory_vectors WHERE {RESTING}"), [message]).map(drop)
    }

    /// Masks every version and quote by today's rules. Returns whether any changed.
    pub(in crate::ledger) fn scrub_memories(&self) -> Result<bool> {
        let mut changed = 0;
        for (row, memory, json) in
            self.rows::<(i64, i64, String)>("SELECT rowid, memory, body FROM memory_versions", [], |row| {
                row.try_into()
            })?
        {
            let body = parse(&json)?;
            let mut texts = body.fields.values().filter_map(|value| value.as_str()).chain([body.text.as_str()]);
            if texts.any(|text| !secrets::find(text).is_empty()) {
                changed += self
                    .run("UPDATE memory_versions SET body = ?2 WHERE rowid = ?1", params![row, masked_json(&body)?])?;
                self.run("DELETE FROM memory_vectors WHERE memory = ?1", [memory])?;
            }
        }
        for (row, mut quote) in
            self.rows::<(i64, String)>("SELECT id, quote FROM evidence", [], |row| row.try_into())?
        {
            if secrets::mask(&mut quote) {
                changed += self.run("UPDATE evidence SET quote = ?2 WHERE id = ?1", params![row, quote])?;
            }
        }
        Ok(changed > 0)
    }
}
