//! How stored memories read: from a viewpoint, at a moment, by priority, and as a summary.

pub(crate) mod markdown;
mod period;
mod summary;

use jiff::ZonedDateTime;
use rustc_hash::FxHashMap;

pub(crate) use self::period::{period_of, with_date};
pub use self::summary::{Section, Summary, Topic};
pub(crate) use crate::chat::INSTRUCTIONS;
use crate::chat::{Memory, MemoryStatus, Pin};
use crate::error::{Error, Result};
use crate::ledger::{Reader, Record, Viewpoint};
use crate::text::dates::DAY;

/// The origin of what the assistant left open.
pub(crate) const AFTERSTATE: &str = "afterstate";
pub(crate) const MAX_MEMORY_CHARS: usize = 2000;
/// So many memories stand in front. The rest move to the background, so memory is never full.
const FOREGROUND: usize = 60;
const HALF_LIFE_DAYS: f32 = 180.0;

/// A memory as it reads, with the record behind it. The record keeps only the evidence that is in sight.
pub(crate) struct Seen {
    pub memory: Memory,
    pub record: Record,
}

/// The memories in sight, the highest priority first.
pub(crate) fn seen(ledger: &Reader<'_>, from: &Viewpoint, now: &ZonedDateTime, prioritise: bool) -> Result<Vec<Seen>> {
    let scope = ledger.memory_scope(from)?;
    let mut records = ledger.records()?;
    for record in &mut records {
        let mut grounds = std::mem::take(&mut record.grounds);
        grounds.retain(|ground| scope.sees(record, ground));
        record.grounds = grounds;
    }
    let hidden: Vec<String> = records
        .extract_if(.., |record| record.body.withdrawn || record.grounds.is_empty())
        .map(|record| record.key)
        .collect();
    let mut mentions = FxHashMap::<String, usize>::default();
    records.iter().for_each(|record| *mentions.entry(record.body.topic.clone()).or_default() += record.grounds.len());
    let mut all: Vec<Seen> = records
        .into_iter()
        .map(|record| {
            let priority = priority(&record, mentions[&record.body.topic], now);
            Seen { memory: Memory { priority, ..read(&record, &hidden, now) }, record }
        })
        .collect();
    let rank = |seen: &Seen| {
        (seen.memory.status != MemoryStatus::Current, seen.memory.pin == Pin::Lowered, seen.memory.pin != Pin::Pinned)
    };
    all.sort_by(|a, b| {
        let by_priority =
            if prioritise { b.memory.priority.total_cmp(&a.memory.priority) } else { std::cmp::Ordering::Equal };
        rank(a).cmp(&rank(b)).then(by_priority).then((b.memory.said, b.record.row).cmp(&(a.memory.said, a.record.row)))
    });
    let mut in_block = FxHashMap::<&str, usize>::default();
    for (place, Seen { memory, record }) in all.iter_mut().enumerate() {
        let overflows_block =
            record.body.block.as_ref().is_some_and(|(name, limit)| {
                *in_block.entry(name).and_modify(|count| *count += 1).or_insert(1) > *limit
            });
        let is_crowded_out = prioritise && (place >= FOREGROUND || overflows_block) && memory.origin != INSTRUCTIONS;
        memory.background = memory.pin == Pin::Lowered || (memory.pin == Pin::Auto && is_crowded_out);
    }
    Ok(all)
}

/// `hidden` lists the memories that are out of sight, which therefore supersede nothing here.
fn read(record: &Record, hidden: &[String], now: &ZonedDateTime) -> Memory {
    let body = &record.body;
    let worded = record.grounds.iter().find(|ground| ground.evidence.cite.key == body.wording);
    let ground = worded.or(record.grounds.last());
    let statement = ground.filter(|_| worded.is_none()).map_or(&body.text, |other| &other.evidence.quote).clone();
    let superseded_by = body.superseded_by.clone().filter(|key| !hidden.contains(key));
    let is_over = body.period.filter(|&(_, end)| end <= now.timestamp());
    let status = match body.status {
        MemoryStatus::Superseded if superseded_by == body.superseded_by => MemoryStatus::Superseded,
        MemoryStatus::Muted => MemoryStatus::Muted,
        _ if is_over.is_some() => MemoryStatus::Elapsed,
        _ => MemoryStatus::Current,
    };
    let text = match is_over.filter(|_| status == MemoryStatus::Elapsed) {
        Some(period) => period::as_past(&statement, body.kind == "plan", period, now.time_zone()),
        None => statement.clone(),
    };
    Memory {
        id: record.key.clone(),
        text,
        statement,
        kind: body.kind.clone(),
        topic: body.topic.clone(),
        subject: body.subject.clone(),
        status,
        attributed_to: record.attributed_to.clone(),
        origin: record.origin.clone(),
        project: ground.and_then(|ground| ground.setting.home(&body.subject)).map(str::to_owned),
        said: record.said(),
        updated: record.updated,
        until: body.period.map(|(_, end)| end),
        superseded_by,
        version: record.version,
        priority: 0.0,
        pin: body.pin,
        background: false,
        sensitive: body.sensitive,
        block: body.block.as_ref().map(|(name, _)| name.clone()),
        fields: body.fields.clone(),
        evidence: record.grounds.iter().map(|ground| ground.evidence.clone()).collect(),
    }
}

/// Recency times frequency. Who someone is, and how they want to be answered, fade less than what they did.
fn priority(record: &Record, topic_mentions: usize, now: &ZonedDateTime) -> f32 {
    let days = (now.timestamp().as_second() - record.said().as_second()).max(0) as f32 / DAY as f32;
    let lasting =
        if record.body.by_hand || matches!(record.body.kind.as_str(), "profile" | "instruction") { 0.6 } else { 0.2 };
    let recency = lasting + (1.0 - lasting) * 0.5f32.powf(days / HALF_LIFE_DAYS);
    recency * (1.0 + (record.grounds.len() as f32).ln() + (topic_mentions as f32).ln() / 4.0)
}

/// The text of a memory, trimmed, or the reason that it cannot be one.
pub(crate) fn checked(text: &str) -> Result<&str> {
    match text.trim() {
        "" => Err(Error::Invalid("a memory cannot be empty. Give one statement, such as \"I am vegetarian\"".into())),
        text if text.chars().count() > MAX_MEMORY_CHARS => Err(Error::Invalid(format!(
            "a memory holds at most {MAX_MEMORY_CHARS} characters. Save it as several statements"
        ))),
        text => Ok(text),
    }
}
