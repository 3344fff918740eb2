//! A dream: extracts candidates from each new or changed chat, then consolidates them into memories.

mod blocks;
mod check;
mod consolidate;
mod extract;
mod llm;
mod log;

use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;
use serde::Serialize;

use self::consolidate::Step;
use self::extract::{Extraction, Extractor};
use self::llm::LlmDream;
pub use self::log::Dream;
use crate::advice;
use crate::error::Result;
use crate::ledger::{Undreamed, Writer};
use crate::llm::{Client, Llm, LlmReport};
use crate::memory::Memories;
use crate::progress::Progress;
use crate::types::MemoryChange;
use crate::util::files::Lock;

/// Chats that are read at once, and so the most work that an interruption loses.
const CHATS_PER_STEP: usize = 32;
/// Candidates in one transaction, so that other writers soon get their turn.
const CANDIDATES_PER_STEP: u32 = 512;

/// How to dream.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct DreamOptions {
    dry_run: bool,
    rebuild: bool,
    blocks: Option<PathBuf>,
    idle_for: Option<Duration>,
    most_chats: Option<usize>,
    llm: Option<Llm>,
    built_in: bool,
}

impl DreamOptions {
    /// Reports the changes, and makes none.
    pub fn dry_run(mut self, dry_run: bool) -> Self {
        self.dry_run = dry_run;
        self
    }

    /// Withdraws what dreams made and the user has not touched, and reads every chat again.
    pub fn rebuild(mut self, rebuild: bool) -> Self {
        self.rebuild = rebuild;
        self
    }

    /// What to keep: `personal`, `coding`, or a TOML file. By default the store's `blocks.toml` if it has one, and
    /// otherwise `coding` for a coding agent's chats and `personal` for the rest.
    pub fn blocks(mut self, blocks: impl Into<PathBuf>) -> Self {
        self.blocks = Some(blocks.into());
        self
    }

    /// Sends the chats to this language model, in place of the one that `config.toml` may name.
    pub fn llm(mut self, llm: Llm) -> Self {
        self.llm = Some(llm);
        self
    }

    /// Uses the built-in dreamer, whatever language model is named.
    pub fn built_in(mut self, built_in: bool) -> Self {
        self.built_in = built_in;
        self
    }

    /// Leaves chats with a turn more recent than this for later.
    pub fn idle_for(mut self, quiet: Duration) -> Self {
        self.idle_for = Some(quiet);
        self
    }

    /// Reads at most this many chats, the oldest first, and leaves the rest pending.
    pub fn most_chats(mut self, chats: usize) -> Self {
        self.most_chats = Some(chats);
        self
    }
}

/// What a dream did, or would do.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DreamReport {
    /// Its id in the log. `None` if it changed nothing.
    pub id: Option<i64>,
    /// Chats read.
    pub chats: u64,
    /// Of those, how many held nothing worth keeping.
    pub nothing_to_keep: u64,
    /// Chats left for a later dream.
    pub pending: u64,
    /// Statements that were compared with the memories.
    pub candidates: u64,
    /// Of those, how many may not be saved: they are sensitive, or were forgotten.
    pub withheld: u64,
    /// The difference that it made.
    pub changes: Vec<MemoryChange>,
    /// What it asked of a language model, if it used one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub llm: Option<LlmReport>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// All that a dream uses of a store.
pub(crate) struct Dreamer<'a> {
    pub memories: Memories<'a>,
    /// The store's folder, which holds its blocks and its locks.
    pub dir: &'a Path,
}

impl Dreamer<'_> {
    /// `configured` is the language model of the settings.
    pub fn dream(&self, options: &DreamOptions, configured: Option<Llm>) -> Result<DreamReport> {
        let extractor = Extractor::new(self, options)?;
        let llm = options.llm.clone().map(|llm| llm.or(configured.clone())).or(configured);
        let client = llm.filter(|_| !options.built_in).map(|llm| Client::new(&llm, options.dry_run)).transpose()?;
        let mut report = DreamReport::default();
        if !self.memories.ledger.exists() {
            return self.memories.ledger.read(|_| Ok(report));
        }
        let _one_at_a_time = Lock::wait(&self.dir.join("locks/dream"))?;
        let (settings, head, changed, has_candidates) = self.memories.ledger.read(|reader| {
            Ok((
                reader.settings()?,
                reader.heads()?.text.seq,
                reader.undreamed(options.rebuild)?,
                reader.has_candidates()?,
            ))
        })?;
        if !settings.memory {
            report.warnings.push(format!("Memory is paused, so nothing was read. {}", advice::RESUME_MEMORY));
            return Ok(report);
        }
        let (due, mut waiting) = options.due(changed, self.memories.now.timestamp());
        if due.is_empty() && !has_candidates && options.idle_for.is_some() {
            return Ok(DreamReport { pending: waiting.len() as u64, ..report });
        }
        if let Some(client) = &client {
            return LlmDream { dreamer: self, memories: &self.memories, client, extractor: &extractor, options }
                .run(&due, waiting, head);
        }

        let mut unsaved = Vec::new();
        for (step, chats) in due.chunks(CHATS_PER_STEP).enumerate() {
            let extractions = chats.par_iter().map(|chat| extractor.extract(chat)).collect::<Result<Vec<_>>>()?;
            for extraction in extractions {
                report.chats += 1;
                report.nothing_to_keep += u64::from(extraction.found.is_empty());
                unsaved.push(extraction);
            }
            if !options.dry_run {
                self.memories
                    .ledger
                    .write(|writer| save(writer, &std::mem::take(&mut unsaved), options.rebuild && step == 0))?;
            }
            (self.memories.models.observer)(Progress::Dream { done: report.chats, total: due.len() as u64 });
        }
        report.pending = waiting.len() as u64;
        waiting.sort_by_key(|chat| chat.first_change);
        let dreamed = waiting.first().map_or(head, |chat| chat.first_change - 1);

        if options.dry_run {
            self.memories.ledger.rehearse(|writer| {
                save(writer, &unsaved, options.rebuild)?;
                self.consolidate(writer, options, &Step::built_in(u32::MAX), &mut report)
            })?;
            return Ok(DreamReport { id: None, ..report });
        }
        let step = Step::built_in(CANDIDATES_PER_STEP);
        while !self.memories.ledger.write(|writer| self.consolidate(writer, options, &step, &mut report))? {}
        self.memories.ledger.write(|writer| writer.set_dreamed(dreamed))?;
        Ok(report)
    }
}

impl DreamOptions {
    /// The chats to read now, and those that wait.
    fn due(&self, changed: Vec<Undreamed>, now: jiff::Timestamp) -> (Vec<Undreamed>, Vec<Undreamed>) {
        let is_idle = |chat: &Undreamed| {
            let quiet = chat.updated.map(|updated| now.duration_since(updated).unsigned_abs());
            self.idle_for.zip(quiet).is_none_or(|(needed, quiet)| quiet >= needed)
        };
        let (mut due, mut waiting): (Vec<_>, Vec<_>) = changed.into_iter().partition(is_idle);
        waiting.extend(due.drain(self.most_chats.unwrap_or(usize::MAX).min(due.len())..));
        (due, waiting)
    }
}

fn save(writer: &Writer<'_>, extractions: &[Extraction], from_scratch: bool) -> Result<()> {
    if from_scratch {
        writer.forget_extractions()?;
    }
    extractions.iter().try_for_each(|done| writer.add_extraction(&done.chat, done.last_message, &done.found))
}
