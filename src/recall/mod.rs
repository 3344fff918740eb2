//! One pack for a prompt: instructions, memories, passages and recent turns, within a budget.

mod brief;
mod discretion;
mod foreign;
mod gather;
mod packer;
mod passages;
mod provenance;
mod quoting;
mod replies;
mod rolling;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

pub(crate) use self::gather::Recaller;
#[cfg(feature = "cli")]
pub(crate) use self::passages::PASSAGE_SIGNS;
pub use self::quoting::quote;
use crate::error::{Error, Result};
use crate::ledger::ChatSummary;
use crate::search::Hit;
use crate::types::{Memory, Message, Metadata};

/// The pack's own markers take about half of this.
const SMALLEST_BUDGET: usize = 32;

/// What to recall for.
#[derive(Clone)]
#[must_use]
pub struct Recall {
    pub(crate) question: String,
    pub(crate) budget: usize,
    pub(crate) chat: Option<(String, Option<String>)>,
    pub(crate) turns: Vec<Message>,
    pub(crate) personalise: bool,
    pub(crate) metadata: Metadata,
    window: usize,
    count: Arc<dyn Fn(&str) -> usize + Send + Sync>,
}

impl Recall {
    /// A pack of up to 1,000 tokens for what the user has just said.
    pub fn new(question: impl Into<String>) -> Self {
        let count = Arc::new(crate::text::estimate_tokens);
        Self {
            question: question.into(),
            budget: 1000,
            chat: None,
            turns: Vec::new(),
            personalise: true,
            metadata: Metadata::default(),
            window: 6,
            count,
        }
    }

    /// The most tokens that the pack may take.
    pub fn budget(mut self, tokens: usize) -> Self {
        self.budget = tokens;
        self
    }

    /// Adds this stored chat's last turns, and a summary of its earlier ones. `source` tells two with one id apart.
    pub fn chat(mut self, chat_id: impl Into<String>, source: Option<&str>) -> Self {
        self.chat = Some((chat_id.into(), source.map(str::to_owned)));
        self
    }

    /// The same for a temporary chat, whose turns are not stored. [`Ibid::add`](crate::Ibid::add) can save them later.
    pub fn turns(mut self, turns: impl IntoIterator<Item = Message>) -> Self {
        self.turns = turns.into_iter().collect();
        self
    }

    /// How many of the chat's last turns stand whole. By default 6.
    pub fn window(mut self, turns: usize) -> Self {
        self.window = turns;
        self
    }

    /// With `false`, the pack holds the chat's own turns and nothing else.
    pub fn personalise(mut self, personalise: bool) -> Self {
        self.personalise = personalise;
        self
    }

    /// Takes only the memories and passages with this metadata. Custom instructions and the chat's own turns stay.
    pub fn metadata(mut self, metadata: Metadata) -> Self {
        self.metadata = metadata;
        self
    }

    /// Counts tokens as your model does. The built-in estimate is cautious, and leaves some of the budget unused.
    pub fn tokenizer(mut self, count: impl Fn(&str) -> usize + Send + Sync + 'static) -> Self {
        self.count = Arc::new(count);
        self
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.budget < SMALLEST_BUDGET {
            return Err(Error::Invalid(format!(
                "a budget of {} tokens is too small for anything. Give at least {SMALLEST_BUDGET}",
                self.budget
            )));
        }
        crate::search::check_length(&self.question)
    }
}

impl From<&str> for Recall {
    fn from(question: &str) -> Self {
        Self::new(question)
    }
}

impl fmt::Debug for Recall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recall").field("question", &self.question).field("budget", &self.budget).finish_non_exhaustive()
    }
}

/// What an assistant should know before it answers.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Pack {
    /// Ready for a prompt. Empty if there is nothing to tell.
    pub text: String,
    /// Its size, as it was counted against the budget.
    pub tokens: usize,
    /// The instructions and memories in it. Each one's text stands whole in `text`.
    pub memories: Vec<Memory>,
    /// The passages in it, likewise.
    pub passages: Vec<Hit>,
    /// What was left out for want of room or of a model.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// A turn of the chat at hand. One that is not stored has no citation key.
pub(crate) struct RecentMessage {
    pub message: Message,
    pub key: Option<u64>,
}

/// All that a pack may be made of.
#[derive(Default)]
pub(crate) struct Material<'a> {
    /// The project that the pack is for.
    pub project: Option<&'a str>,
    /// A project's first.
    pub instructions: Vec<&'a Memory>,
    /// The highest priority first.
    pub memories: Vec<&'a Memory>,
    /// Places in `memories`, the most relevant first.
    pub relevant: Vec<usize>,
    /// Places in `memories`: one that may no longer hold, and the later one that goes in instead.
    pub doubted: Vec<(usize, usize)>,
    pub passages: Vec<Hit>,
    /// For a question about what the assistant said, which no memory holds. The best first.
    pub replies: Vec<Hit>,
    pub turns: Vec<RecentMessage>,
    /// What a language model wrote of the first turns.
    pub chat_summary: Option<ChatSummary>,
    /// The question is about all that is known of the user.
    pub wants_summary: bool,
    pub warnings: Vec<String>,
}
