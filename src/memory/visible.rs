//! How stored memories read: from a viewpoint, at a moment, and by priority.

use jiff::ZonedDateTime;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Memories, period};
use crate::error::Result;
use crate::ledger::{Author, Reader, Record};
use crate::text::dates::DAY;
use crate::types::{Cite, Memory, MemoryKind, MemoryStatus, Message, Metadata, Origin, Pin, Role};

/// So many memories stand in front. The rest move to the background, so memory is never full.
const FOREGROUND: usize = 60;
const HALF_LIFE_DAYS: f32 = 180.0;

/// A memory as it reads, with the record behind it. The record keeps only the evidence that is in sight.
pub(crate) struct VisibleMemory {
    pub memory: Memory,
    pub record: Record,
}

impl VisibleMemory {
    /// A memory without metadata of its own passes by any of its messages.
    pub fn passes(&self, filter: &Metadata) -> bool {
        let is_learned = self.record.body.metadata.is_empty();
        self.memory.metadata.passes(filter)
            || (is_learned && self.record.evidence.iter().any(|evidence| evidence.metadata.passes(filter)))
    }
}

impl Memories<'_> {
    /// The memories in sight, the highest priority first.
    pub fn visible(&self, ledger: &Reader<'_>) -> Result<Vec<VisibleMemory>> {
        self.in_sight(ledger, ledger.records()?)
    }

    pub(super) fn in_sight(&self, ledger: &Reader<'_>, mut records: Vec<Record>) -> Result<Vec<VisibleMemory>> {
        let (now, prioritise, scope) = (&self.now, ledger.settings()?.priority, ledger.memory_scope(self.from)?);
        records.iter_mut().for_each(|record| record.keep_evidence(|record, evidence| scope.sees(record, evidence)));
        let hidden: FxHashSet<String> = records
            .extract_if(.., |record| record.body.withdrawn || record.evidence.is_empty())
            .map(|record| record.key)
            .collect();
        let mut mentions = FxHashMap::<String, usize>::default();
        for record in records.iter().filter(|record| record.body.status != MemoryStatus::Suggested) {
            *mentions.entry(record.body.topic.clone()).or_default() += record.evidence.len();
        }
        let mut all: Vec<VisibleMemory> = records
            .into_iter()
            .map(|record| {
                // The likeliest suggestion comes first.
                let confidence = record.body.confidence.filter(|_| record.body.status == MemoryStatus::Suggested);
                let priority = confidence.unwrap_or_else(|| {
                    priority(&record, mentions.get(&record.body.topic).map_or(1, |&count| count), now)
                });
                VisibleMemory { memory: Memory { priority, ..read(&record, &hidden, now) }, record }
            })
            .collect();
        let rank = |one: &VisibleMemory| {
            (one.memory.status != MemoryStatus::Current, one.memory.pin == Pin::Lowered, one.memory.pin != Pin::Pinned)
        };
        all.sort_by(|a, b| {
            let by_priority =
                if prioritise { b.memory.priority.total_cmp(&a.memory.priority) } else { std::cmp::Ordering::Equal };
            rank(a)
                .cmp(&rank(b))
                .then(by_priority)
                .then((b.memory.said, b.record.row).cmp(&(a.memory.said, a.record.row)))
        });
        let mut in_block = FxHashMap::<&str, usize>::default();
        for (place, VisibleMemory { memory, record }) in all.iter_mut().enumerate() {
            let overflows_block = record.body.block.as_ref().is_some_and(|(name, limit)| {
                *in_block.entry(name).and_modify(|count| *count += 1).or_insert(1) > *limit
            });
            let is_crowded_out =
                prioritise && (place >= FOREGROUND || overflows_block) && memory.origin != Origin::Instructions;
            memory.background = memory.pin == Pin::Lowered || (memory.pin == Pin::Auto && is_crowded_out);
        }
        Ok(all)
    }

    /// The saved words that `cite` points at, as a message.
    pub(crate) fn source_of_memory(&self, cite: Cite) -> Result<Option<Message>> {
        Ok(self.all()?.into_iter().find_map(|VisibleMemory { memory, .. }| {
            let quote = memory
                .evidence
                .into_iter()
                .find(|quote| quote.cite.key == cite.key && quote.quote.get(cite.range()).is_some())?;

            let (source, title) = (Some(memory.origin.into()), Some("The source of a memory".to_owned()));
            Some(Message {
                time: quote.time,
                source,
                title,
                project: memory.project,
                ..Message::new(quote.chat_id, quote.message_id, memory.attributed_to, quote.quote)
            })
        }))
    }
}

/// `hidden` lists the memories that are out of sight, which therefore supersede nothing here.
fn read(record: &Record, hidden: &FxHashSet<String>, now: &ZonedDateTime) -> Memory {
    let body = &record.body;
    let worded = record.evidence.iter().find(|evidence| evidence.cite.key == body.wording);
    let evidence = worded.or(record.evidence.last());
    let statement = record.statement(body).to_owned();
    let superseded_by = body.superseded_by.clone().filter(|key| !hidden.contains(key));
    let is_over = body.period.filter(|&(_, end)| end <= now.timestamp());
    let expired = body.expires.is_some_and(|time| time <= now.timestamp());
    let mut metadata = std::iter::once(&body.metadata).chain(record.evidence.iter().rev().map(|one| &one.metadata));
    let status = match body.status {
        MemoryStatus::Superseded if superseded_by == body.superseded_by => MemoryStatus::Superseded,
        status @ (MemoryStatus::Muted | MemoryStatus::Suggested) => status,
        _ if is_over.is_some() || expired => MemoryStatus::Elapsed,
        _ => MemoryStatus::Current,
    };
    let text = match is_over.filter(|_| status == MemoryStatus::Elapsed) {
        Some(period) => period::as_past(&statement, body.kind == MemoryKind::Plan, period, now.time_zone()),
        None => statement.clone(),
    };
    Memory {
        id: record.key.clone(),
        text,
        statement,
        kind: body.kind.clone(),
        topic: body.topic.clone(),
        subject: body.subject,
        status,
        attributed_to: if body.author == Author::Assistant { Role::Assistant } else { record.attributed_to },
        origin: record.origin.clone(),
        project: evidence.and_then(|evidence| evidence.scope.home(body.subject)).map(str::to_owned),
        said: record.said(),
        updated: record.updated,
        until: body.period.map(|(_, end)| end),
        expires: body.expires,
        expired,
        metadata: metadata.find(|metadata| !metadata.is_empty()).cloned().unwrap_or_default(),
        superseded_by,
        replaced: Vec::new(),
        version: record.version,
        priority: 0.0,
        pin: body.pin,
        background: false,
        sensitive: body.sensitive,
        block: body.block.as_ref().map(|(name, _)| name.clone()),
        fields: worded.map(|_| body.fields.clone()).unwrap_or_default(),
        evidence: record.evidence.iter().map(|evidence| evidence.cited.clone()).collect(),
    }
}

/// Recency times frequency. Who someone is, and how they want to be answered, fade less than what they did.
fn priority(record: &Record, topic_mentions: usize, now: &ZonedDateTime) -> f32 {
    let days = (now.timestamp().as_second() - record.said().as_second()).max(0) as f32 / DAY as f32;
    let lasting = if record.body.author == Author::User
        || matches!(record.body.kind, MemoryKind::Profile | MemoryKind::Instruction)
    {
        0.6
    } else {
        0.2
    };
    let recency = lasting + (1.0 - lasting) * 0.5f32.powf(days / HALF_LIFE_DAYS);
    recency * (1.0 + (record.evidence.len() as f32).ln() + (topic_mentions as f32).ln() / 4.0)
}
