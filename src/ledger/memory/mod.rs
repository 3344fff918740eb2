//! Memories, their versions and their evidence.

mod dreams;
mod erase;
mod hidden;
mod settings;
mod splitting;
mod summaries;
mod write;

use std::collections::BTreeMap;

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub(crate) use self::dreams::{Dreamed, Proposal, Undreamed};
pub(crate) use self::hidden::{HiddenRow, Reach};
pub(crate) use self::settings::Closure;
pub(crate) use self::summaries::ChatSummary;
pub(crate) use self::write::{Edit, Quote};
use super::row::time;
use super::{Reader, Viewpoint};
use crate::error::{Error, Result};
use crate::ledger::sql::params;
use crate::types::{Cite, Evidence, MemoryKind, MemoryStatus, Metadata, Origin, Pin, ProjectMode, Role, Subject};

/// All of a memory that can change. It is stored as JSON, so a new field needs a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Body {
    pub text: String,
    /// The citation key of the words that `text` comes from.
    pub wording: u64,
    pub kind: MemoryKind,
    pub topic: String,
    pub subject: Subject,
    /// Never `Elapsed`, which is a matter of when it is read.
    pub status: MemoryStatus,
    pub superseded_by: Option<String>,
    /// Memories that it may replace, or be replaced by, though not surely enough to supersede either.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub at_odds_with: Vec<String>,
    pub pin: Pin,
    /// The period of a plan or a passing state.
    pub period: Option<(Timestamp, Timestamp)>,
    pub sensitive: bool,
    pub author: Author,
    /// Of a suggestion: the probability that it is worth keeping.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f32>,
    /// It was superseded because its messages were edited, and holds again if one is edited back.
    pub is_baseless: bool,
    /// Taken back with its dream, or dismissed as a suggestion. It is kept only so that the dream's log is whole.
    pub withdrawn: bool,
    /// The block that a dream put it in, with how many memories that block keeps in front.
    pub block: Option<(String, usize)>,
    /// The block's typed fields, as far as they were filled.
    pub fields: BTreeMap<String, serde_json::Value>,
    #[serde(skip_serializing_if = "Metadata::is_empty")]
    pub metadata: Metadata,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<Timestamp>,
}

/// Who answers for a memory as it stands, which decides who may change it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Author {
    /// ibid took it from a chat. It follows its messages, and a new judge weighs it again.
    #[default]
    Learned,
    /// An assistant saved or corrected it. It yields to whatever the user says.
    Assistant,
    /// The user saved, imported, edited or accepted it. Only their own request or live turn replaces it.
    User,
}

/// A memory with all its evidence, before any viewpoint or clock is applied.
#[derive(Debug, Clone)]
pub(crate) struct Record {
    pub row: i64,
    pub key: String,
    pub origin: Origin,
    pub attributed_to: Role,
    pub version: u32,
    pub updated: Timestamp,
    pub body: Body,
    pub evidence: Vec<StoredEvidence>,
}

/// A piece of evidence, with what decides who may see it.
#[derive(Debug, Clone)]
pub(crate) struct StoredEvidence {
    pub cited: Evidence,
    /// The rows of the chat and the message, unless the words were saved.
    pub place: Option<(i64, i64)>,
    /// The chat whose scope it has: the message's, or for the words of an edit, that of what was edited.
    pub chat: Option<i64>,
    pub scope: EvidenceScope,
    pub votes: i32,
    /// The message has since been edited, or left on an abandoned branch.
    pub is_stale: bool,
    /// The dream that added it.
    pub dream: Option<i64>,
    /// Of its message.
    pub metadata: Metadata,
}

impl std::ops::Deref for StoredEvidence {
    type Target = Evidence;

    fn deref(&self) -> &Evidence {
        &self.cited
    }
}

/// Where words were said, as far as that decides who may see them.
#[derive(Debug, Clone, Default)]
pub(crate) struct EvidenceScope {
    pub project: Option<String>,
    /// Nothing said there leaves the project: it is closed, or the words were saved into it.
    pub stays: bool,
    /// The chat is `no-memory`.
    pub is_barred: bool,
}

impl EvidenceScope {
    /// The project that a memory stays with. What an open project's chats say of the user is the account's.
    pub fn home(&self, subject: Subject) -> Option<&str> {
        self.project.as_deref().filter(|_| self.stays || subject != Subject::User)
    }
}

/// Which memories can be seen from where. Every read of a memory passes this one test.
pub(crate) struct MemoryScope<'a> {
    from: &'a Viewpoint,
    reads_account: bool,
}

impl MemoryScope<'_> {
    pub fn sees(&self, record: &Record, evidence: &StoredEvidence) -> bool {
        *self.from == Viewpoint::Owner || (self.holds(record, evidence) && !evidence.scope.is_barred)
    }

    /// It is in this scope, even if its chat is kept out of memory.
    pub fn holds(&self, record: &Record, evidence: &StoredEvidence) -> bool {
        match (self.from, evidence.scope.home(record.body.subject)) {
            (Viewpoint::Owner, _) => true,
            (_, None) => self.reads_account,
            (Viewpoint::Project(own), Some(home)) => own == home,
            (Viewpoint::Outside, Some(_)) => false,
        }
    }
}

impl Record {
    /// Its words without the date that a dream may have added.
    pub fn words(&self) -> &str {
        let dated = self.body.text.strip_suffix(')').and_then(|text| text.rsplit_once(" ("));
        let is_added = |date: &str| {
            date.contains(|c: char| c.is_ascii_digit())
                && self.evidence.iter().all(|evidence| !evidence.quote.contains(date))
        };
        dated
            .filter(|(_, date)| self.body.author == Author::Learned && is_added(date))
            .map_or(&self.body.text, |(words, _)| words)
    }

    /// Leaves out the other evidence, as a viewpoint must.
    pub fn keep_evidence(&mut self, keep: impl Fn(&Self, &StoredEvidence) -> bool) {
        let mut evidence = std::mem::take(&mut self.evidence);
        evidence.retain(|evidence| keep(self, evidence));
        self.evidence = evidence;
    }

    /// The words of one of its versions. If their evidence has been left out, the latest quote stands in for them.
    pub fn statement<'r>(&'r self, version: &'r Body) -> &'r str {
        self.evidence.last().filter(|_| !self.bears_out(version)).map_or(&version.text, |other| &other.quote)
    }

    /// Whether a version was worded from evidence that it has.
    pub fn bears_out(&self, version: &Body) -> bool {
        self.evidence.iter().any(|evidence| evidence.cite.key == version.wording)
    }

    /// Whether it quotes some of the cited bytes.
    pub fn quotes(&self, cite: Cite) -> bool {
        let overlaps = |own: Cite| own.range().start < cite.range().end && cite.range().start < own.range().end;
        self.evidence.iter().any(|evidence| evidence.cite.key == cite.key && overlaps(evidence.cite))
    }

    /// When it was last said, or failing that stored.
    pub fn said(&self) -> Timestamp {
        self.evidence.iter().filter_map(|evidence| evidence.time).max().unwrap_or(self.updated)
    }
}

/// The [`EvidenceScope`] of a chat `c`, as three columns.
const SETTING: &str = "c.project, EXISTS (SELECT 1 FROM projects WHERE name = c.project AND mode != 'open'),
    c.mode IS NOT DISTINCT FROM 'no-memory'";

fn parse(json: &str) -> Result<Body> {
    serde_json::from_str(json)
        .map_err(|error| Error::Damaged { path: "".into(), problem: format!("a memory cannot be read: {error}") })
}

impl Reader<'_> {
    pub fn memory_scope<'v>(&self, from: &'v Viewpoint) -> Result<MemoryScope<'v>> {
        let sql = "SELECT NOT EXISTS (SELECT 1 FROM projects WHERE name = ?1 AND mode = ?2)";
        Ok(MemoryScope { from, reads_account: self.value(sql, params![from, ProjectMode::Isolated])? })
    }

    pub fn scope_of_chat(&self, chat: i64) -> Result<EvidenceScope> {
        self.row(&format!("SELECT {SETTING} FROM chats c WHERE id = ?1"), [chat], |row| {
            Ok(EvidenceScope { project: row.get(0)?, stays: row.get(1)?, is_barred: row.get(2)? })
        })
    }

    /// Changes whenever [`records`](Self::records) or a [`MemoryScope`] may have.
    pub fn memory_stamp(&self) -> Result<i64> {
        self.value("SELECT memory_stamp FROM store", [])
    }

    /// Every memory, the oldest first.
    pub fn records(&self) -> Result<Vec<Record>> {
        self.records_between(0, i64::MAX)
    }

    pub fn record(&self, row: i64) -> Result<Record> {
        self.records_between(row, row)?
            .pop()
            .ok_or_else(|| Error::NotFound("that memory has just been forgotten".into()))
    }

    /// The bytes of a message that state something which stays with its project.
    pub fn project_statements(&self, message: i64) -> Result<Vec<std::ops::Range<usize>>> {
        let sql = "SELECT start_byte, quote, body FROM evidence e CROSS JOIN memories m ON m.id = e.memory
                   CROSS JOIN memory_versions v ON v.memory = m.id AND v.version = m.version WHERE e.message = ?1 ORDER BY e.id";
        let statements = self.rows(sql, [message], |row| {
            let (start, length) = (row.get::<u32>(0)? as usize, row.text(1)?.len());
            Ok(matches!(parse(row.text(2)?)?.subject, Subject::Project | Subject::Team)
                .then_some(start..start + length))
        })?;
        Ok(statements.into_iter().flatten().collect())
    }

    fn records_between(&self, first: i64, last: i64) -> Result<Vec<Record>> {
        let mut by_memory = FxHashMap::<i64, Vec<StoredEvidence>>::default();
        let sql = format!(
            "SELECT e.memory, e.cite_key, e.start_byte, e.quote, e.time, CASE WHEN m.id IS NULL THEN 'memory' ELSE c.chat_id END,
                coalesce(m.message_id, (SELECT key FROM memories WHERE id = e.memory)), c.id, m.id, e.project, {SETTING},
                coalesce((SELECT votes FROM feedback WHERE message = m.id), 0),
                coalesce(NOT m.is_current OR m.branch = 'abandoned', FALSE), e.dream,
                NOT e.is_personal OR e.project IN (SELECT name FROM projects WHERE mode != 'open'), m.metadata
             FROM evidence e LEFT JOIN messages m ON m.id = e.message LEFT JOIN chats c ON c.id = coalesce(m.chat, e.chat)
             WHERE e.memory BETWEEN ?1 AND ?2 ORDER BY e.time NULLS FIRST, e.id"
        );
        self.rows(&sql, [first, last], |row| {
            let (start, quote): (u32, String) = (row.get(2)?, row.get(3)?);
            let cite = Cite::new(row.get::<i64>(1)?.cast_unsigned(), start as usize..start as usize + quote.len());
            let cited = Evidence { cite, quote, time: time(row, 4)?, chat_id: row.get(5)?, message_id: row.get(6)? };
            let chat: Option<i64> = row.get(7)?;
            let scope = match chat {
                Some(_) => EvidenceScope { project: row.get(10)?, stays: row.get(11)?, is_barred: row.get(12)? },
                None => EvidenceScope {
                    project: row.get(9)?,
                    stays: row.get::<Option<bool>>(16)?.unwrap_or(true),
                    is_barred: false,
                },
            };
            by_memory.entry(row.get(0)?).or_default().push(StoredEvidence {
                cited,
                place: chat.zip(row.get::<Option<i64>>(8)?),
                chat,
                scope,
                votes: row.get(13)?,
                is_stale: row.get(14)?,
                dream: row.get(15)?,
                metadata: row.get(17)?,
            });
            Ok(())
        })?;
        let rows = self.rows(
            "SELECT id, key, origin, attributed_to, m.version, time, body FROM memories m
             CROSS JOIN memory_versions v ON v.memory = m.id AND v.version = m.version WHERE id BETWEEN ?1 AND ?2 ORDER BY id",
            [first, last],
            |row| Ok(((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?), time(row, 5)?, row.get::<String>(6)?)),
        )?;
        let record = |((row, key, origin, attributed_to, version), updated, body): (_, Option<Timestamp>, String)| {
            let (updated, evidence) = (updated.unwrap_or_default(), by_memory.remove(&row).unwrap_or_default());
            Ok(Record { row, key, origin, attributed_to, version, updated, body: parse(&body)?, evidence })
        };
        rows.into_iter().map(record).collect()
    }

    /// Each version's number, time, reason and body, the oldest first.
    pub fn versions(&self, memory: i64) -> Result<Vec<(u32, Timestamp, String, Body)>> {
        let sql = "SELECT version, time, reason, body FROM memory_versions WHERE memory = ?1 ORDER BY version";
        let rows =
            self.rows(sql, [memory], |row| Ok((row.get(0)?, time(row, 1)?, row.get(2)?, row.get::<String>(3)?)))?;
        rows.into_iter()
            .map(|(version, time, reason, body)| Ok((version, time.unwrap_or_default(), reason, parse(&body)?)))
            .collect()
    }

    /// The codes of the memories that have a vector from `model`, by row, from the row `first` on.
    pub fn memory_vectors(&self, model: &str, first: i64) -> Result<FxHashMap<i64, Vec<u8>>> {
        Ok(self
            .rows(
                "SELECT memory, code FROM memory_vectors WHERE model = ?1 AND memory >= ?2",
                params![model, first],
                |row| row.try_into(),
            )?
            .into_iter()
            .collect())
    }

    /// The first chunk of each message that has feedback, with its votes.
    pub fn votes(&self) -> Result<Vec<(i64, i32)>> {
        let sql = "SELECT min(k.id), votes FROM feedback f CROSS JOIN chunks k ON k.message = f.message
                   GROUP BY f.message, votes ORDER BY 1";
        self.rows(sql, [], |row| row.try_into())
    }
}
