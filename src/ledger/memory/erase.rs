//! How forgetting and scrubbing reach memories.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::write::{masked_json, texts_of};
use super::{Body, Edit, Record, StoredEvidence, parse};
use crate::error::Result;
use crate::ledger::sql::params;
use crate::ledger::tombstones::Tombstone;
use crate::ledger::{Forget, Reader, Viewpoint, Writer};
use crate::secrets;
use crate::types::{MemoryStatus, id_hash, words_hash};

/// A memory's tombstones have no source, and one of these in place of a chat. The first keeps a restore from bringing
/// the memory back, and the second keeps its words from being learned again.
const ERASED_ID: i64 = 0;
const UNLEARNED_WORDS: i64 = 1;
/// The memory went with its chat, so no export of memories brings it back either.
const FORGOTTEN_ID: i64 = 2;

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

    pub fn went_with_its_chat(&self, memory_id: &str) -> Result<bool> {
        self.has_tombstone(FORGOTTEN_ID, id_hash(memory_id))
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

    /// The memory's row and the citation key of all evidence that goes with the messages in `doomed`.
    ///
    /// The user's own words go only with their project, with everything, or with a chat that was kept out of memory.
    pub(in crate::ledger) fn doomed_evidence(
        &self,
        from: &Viewpoint,
        what: Option<&Forget>,
    ) -> Result<Vec<(i64, i64)>> {
        let (takes_own_words, project) = match what {
            Some(Forget::Project(name)) => (true, Some(name)),
            what => (what == Some(&Forget::Everything), None),
        };
        self.rows(
            "SELECT e.memory, e.cite_key FROM doomed d CROSS JOIN evidence e ON e.message = d.message
             UNION SELECT memory, cite_key FROM evidence WHERE ?2 AND message IS NULL AND chat IS NULL
                AND ?1 IN ('', project) AND (?3 IS NULL OR project = ?3)
             UNION SELECT e.memory, e.cite_key FROM evidence e CROSS JOIN chats c ON c.id = e.chat
             WHERE e.chat IS NOT NULL AND (?2 OR c.mode = 'no-memory')
                AND NOT EXISTS (SELECT 1 FROM messages WHERE chat = c.id AND id NOT IN (SELECT message FROM doomed))
             ORDER BY 1, 2",
            params![from, takes_own_words, project],
            |row| row.try_into(),
        )
    }

    /// The statements that go from the viewpoint with this evidence, and how many others only lose some of theirs.
    pub(in crate::ledger) fn losses(&self, from: &Viewpoint, doomed: &[(i64, i64)]) -> Result<(Vec<String>, u64)> {
        let (scope, doomed) = (self.memory_scope(from)?, doomed.iter().collect::<FxHashSet<_>>());
        let (mut gone, mut kept) = (Vec::new(), 0);
        for mut record in self.records()?.into_iter().filter(|record| !record.body.withdrawn) {
            record.keep_evidence(|record, evidence| scope.holds(record, evidence));
            let is_doomed =
                |evidence: &&StoredEvidence| doomed.contains(&(record.row, evidence.cite.key.cast_signed()));
            match record.evidence.iter().filter(is_doomed).count() {
                0 => {}
                lost if lost == record.evidence.len() => gone.push(record.statement(&record.body).to_owned()),
                _ => kept += 1,
            }
        }
        Ok((gone, kept))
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

    /// Erases some evidence, and the memories that have no other. Returns how many memories in use it bore on.
    pub fn erase_evidence(&self, is_meant: impl Fn(&Record, &StoredEvidence) -> bool) -> Result<u64> {
        let (mut whole, mut count) = (Vec::new(), 0);
        for record in self.records()? {
            let meant: Vec<_> = record.evidence.iter().filter(|evidence| is_meant(&record, evidence)).collect();
            count += u64::from(!meant.is_empty() && !record.body.withdrawn);
            if meant.len() == record.evidence.len() {
                whole.push(record.row);
            } else if !meant.is_empty() {
                meant.iter().try_for_each(|evidence| self.drop_evidence(record.row, evidence.cite))?;
                self.rederive(&[record.row])?;
                self.demand_rewrite()?;
            }
        }
        self.erase_memories(&whole, false).map(|()| count)
    }

    /// After they have lost evidence: erases the memories that have none left, and the versions that it had worded.
    pub fn rederive(&self, rows: &[i64]) -> Result<()> {
        let mut baseless = Vec::new();
        for &row in rows {
            let record = self.record(row)?;
            let Some(latest) = record.evidence.last() else {
                self.bury(&tombstone(FORGOTTEN_ID, id_hash(&record.key)))?;
                baseless.push(row);
                continue;
            };
            for (version, .., old) in self.versions(row)?.into_iter().filter(|(.., body)| !record.bears_out(body)) {
                if version < record.version {
                    self.run("DELETE FROM memory_versions WHERE memory = ?1 AND version = ?2", [row, version.into()])?;
                    continue;
                }
                let body =
                    Body { text: latest.quote.clone(), wording: latest.cite.key, fields: Default::default(), ..old };
                let sql = "UPDATE memory_versions SET body = ?3, reason = 'derived again from its other evidence'
                           WHERE memory = ?1 AND version = ?2";
                self.run(sql, params![row, version, masked_json(&body)?])?;
                self.run("DELETE FROM memory_vectors WHERE memory = ?1", [row])?;
            }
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
            let masked = masked_json(&body)?;
            if serde_json::to_string(&body).is_ok_and(|json| json != masked) {
                changed += self.run("UPDATE memory_versions SET body = ?2 WHERE rowid = ?1", params![row, masked])?;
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
