//! A dream: extracts candidates from each new or changed chat, then consolidates them into memories.

mod check;
mod consolidate;
mod extract;
mod lineage;
mod llm;
mod log;
mod rejudge;
mod undo;

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use self::consolidate::Consolidation;
use self::extract::{Extraction, save};
use self::llm::LlmDream;
pub use self::log::Dream;
use self::rejudge::Review;
use crate::advice;
use crate::error::Result;
use crate::ledger::{Duty, Undreamed, Viewpoint, Writer};
use crate::llm::{Client, Llm, LlmReport};
use crate::memory::{Extractor, Memories, STEP};
use crate::progress::Progress;
use crate::types::MemoryChange;
use crate::util::unless_cancelled;

/// Chats that are read at once, and so the most work that an interruption loses.
const CHATS_PER_STEP: usize = 32;
/// The dreamer's name in the log, where no language model is.
const BUILT_IN: &str = "built-in";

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

    /// Withdraws what dreams made and the user has not touched, and reads every chat again. From inside a project,
    /// that is every chat that it sees.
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

/// What a dream did, or would do, as far as its viewpoint sees.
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
}

impl Dreamer<'_> {
    /// `configured` is the language model of the settings.
    pub fn dream(&self, options: &DreamOptions, configured: Option<Llm>) -> Result<DreamReport> {
        let extractor = Extractor::new(&self.memories, options.blocks.as_deref())?;
        let llm = options.llm.clone().map(|llm| llm.or(configured.clone())).or(configured);
        let client = llm.filter(|_| !options.built_in).map(|llm| Client::new(&llm, options.dry_run)).transpose()?;
        let mut report = DreamReport::default();
        if !self.memories.ledger.exists() {
            return self.memories.ledger.read(|_| Ok(report));
        }
        let _one_at_a_time = self.memories.ledger.turn(Duty::Dream)?;
        // The chats that it may read. A language model gets only those in sight.
        let from = self.memories.from;
        let reach = match (&client, options.rebuild) {
            (Some(_), _) => from,
            (None, true) => from.as_owner(),
            (None, false) => &Viewpoint::Owner,
        };
        let (settings, head, mut changed, has_candidates) = self.memories.ledger.read(|reader| {
            if options.rebuild && !options.dry_run {
                reader.refuse_unknown_project(from)?;
            }
            Ok((
                reader.settings()?,
                reader.heads()?.text.seq,
                reader.undreamed(from, options.rebuild)?,
                reader.chats_with_candidates(reach)? > 0,
            ))
        })?;
        if !settings.memory {
            let (why, next) = settings.why_no_memory("memory is paused");
            report.warnings.push(format!("Nothing was read, since {why}. {next}"));
            return Ok(report);
        }
        let beyond: Vec<_> = changed.extract_if(.., |chat| !chat.is_in_sight && *reach != Viewpoint::Owner).collect();
        let (due, mut waiting) = options.due(changed, self.memories.now.timestamp());
        let leaves_closed_chats = *from == Viewpoint::Outside && !beyond.is_empty();
        waiting.extend(beyond);
        let review = Review::of(&self.memories, &extractor)?;
        if due.is_empty() && !has_candidates && review.is_none() && options.idle_for.is_some() {
            return Ok(DreamReport { pending: in_sight(&waiting), ..report });
        }
        if let Some(client) = &client {
            let dream = LlmDream { dreamer: self, memories: &self.memories, client, extractor: &extractor, options };
            let mut report = dream.run(&due, waiting, head, review.as_ref())?;
            if leaves_closed_chats {
                report.warn(format!("The chats of closed projects were not sent. {}", advice::DREAM_INSIDE));
            }
            return self.memories.ledger.read(|reader| report.seen(reader, from));
        }
        let unsaved = self.extract_all(&extractor, &due, options, reach, &mut waiting, &mut report)?;
        report.pending = in_sight(&waiting);
        let (ledger, mut work) = (self.memories.ledger, Consolidation::new(&self.memories, reach, BUILT_IN));
        if options.dry_run {
            let prepare = |writer: &Writer<'_>, work: &Consolidation<'_>, report: &mut DreamReport| {
                save(writer, &unsaved, options.rebuild.then_some(reach))
                    .and_then(|()| work.begin(writer, options, review.as_ref(), report))
            };
            let proposals = ledger.rehearse(|writer| {
                prepare(writer, &work, &mut DreamReport::default()).and_then(|()| writer.candidates(reach, u32::MAX))
            })?;
            let all = work.weigh(proposals)?;
            return ledger.rehearse(|writer| {
                prepare(writer, &work, &mut report)?;
                work.take(writer, &all, None, &mut report).and_then(|()| work.end(writer, &mut report))?;
                DreamReport { id: None, ..report }.seen(writer, from)
            });
        }
        if options.rebuild || review.is_some() {
            ledger.write(|writer| work.begin(writer, options, review.as_ref(), &mut report))?;
        }
        loop {
            unless_cancelled()?;
            let step = work.weigh(ledger.read(|reader| reader.candidates(reach, STEP as u32))?)?;
            fail_point!("candidates-weighed");
            let is_last = step.len() < STEP;
            ledger.write(|writer| {
                work.take(writer, &step, None, &mut report)?;
                if is_last {
                    work.end(writer, &mut report)?;
                    writer.set_dreamed(waiting.iter().map(|chat| chat.first_change - 1).min().unwrap_or(head))?;
                }
                Ok(())
            })?;
            if is_last {
                return ledger.read(|reader| report.seen(reader, from));
            }
        }
    }

    pub fn preview_rebuild(&self) -> Result<u64> {
        self.memories.ledger.read(|reader| {
            let lineage = lineage::Lineage::new(reader)?;
            Ok(consolidate::derivable(reader, &lineage, self.memories.from.as_owner())?.0.len() as u64)
        })
    }

    /// Adds the chats that it could not read whole to `waiting`. A dry run stores nothing, and gets it back instead.
    fn extract_all(
        &self,
        extractor: &Extractor<'_>,
        due: &[Undreamed],
        options: &DreamOptions,
        reach: &Viewpoint,
        waiting: &mut Vec<Undreamed>,
        report: &mut DreamReport,
    ) -> Result<Vec<Extraction>> {
        let mut unsaved = Vec::new();
        for (step, chats) in due.chunks(CHATS_PER_STEP).enumerate() {
            unless_cancelled()?;
            let (parts, last_messages): (Vec<_>, Vec<_>) =
                chats.iter().map(|chat| self.new_turns(chat)).collect::<Result<_>>()?;
            for ((chat, last_message), findings) in chats.iter().zip(last_messages).zip(extractor.extract(&parts)?) {
                if let Some(why) = &findings.missing_model {
                    report.warn(format!("Some turns wait for their model: {why}"));
                    waiting.push(chat.clone());
                } else if chat.is_in_sight {
                    report.chats += 1;
                    report.nothing_to_keep += u64::from(findings.proposals.is_empty());
                }
                unsaved.push(Extraction { chat: chat.clone(), last_message, findings });
            }
            if !options.dry_run {
                let done = std::mem::take(&mut unsaved);
                self.memories
                    .ledger
                    .write(|writer| save(writer, &done, (options.rebuild && step == 0).then_some(reach)))?;
            }
            (self.memories.models.observer)(Progress::Dream { done: report.chats, total: in_sight(due) });
        }
        Ok(unsaved)
    }
}

fn in_sight(chats: &[Undreamed]) -> u64 {
    chats.iter().filter(|chat| chat.is_in_sight).count() as u64
}

impl DreamReport {
    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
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
