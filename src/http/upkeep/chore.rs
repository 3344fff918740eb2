//! What the server does for a store by itself, each in steps that are short enough to take turns.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::ledger::{Duty, Undreamed, Viewpoint};

use crate::{DreamOptions, Error, Ibid, Result};

const CHUNKS_PER_STEP: u64 = 64;
const CHATS_PER_STEP: usize = 16;
const CHATS_PER_LLM_STEP: usize = 4;
const DAY: i64 = 24 * 60 * 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chore {
    Retain,
    Embed,
    Dream,
    /// For a user whose own `config.toml` names a language model.
    DreamWithLlm,
}

/// What came of one step.
#[derive(Default)]
pub struct Step {
    /// Chunks or chats.
    pub done: u64,
    /// Those that are due and still to do.
    pub left: u64,
    /// When there may be more to do, even if nobody writes to the store.
    pub again_in: Option<Duration>,
    /// It could have got further, and did not.
    pub is_stuck: bool,
}

impl Chore {
    pub const ALL: [Self; 4] = [Self::Retain, Self::Embed, Self::Dream, Self::DreamWithLlm];

    pub fn name(self) -> &'static str {
        match self {
            Self::Retain => "retain",
            Self::Embed => "embed",
            Self::Dream => "dream",
            Self::DreamWithLlm => "llm_dream",
        }
    }

    pub fn step(self, ibid: &Ibid, idle_after: Duration) -> Result<Step> {
        let store = &ibid.store;
        if !store.ledger.exists() {
            return Ok(Step::default());
        }
        match self {
            Self::Retain => {
                store.finish_interrupted_erasure()?;
                store.apply_retention()?;
                // Retention moves on at midnight, UTC.
                let seconds = DAY - Timestamp::now().as_second().rem_euclid(DAY);
                let settings = store.ledger.read(|reader| reader.settings())?;
                let again_in = settings
                    .oldest_chat()
                    .or(settings.oldest_memory())
                    .map(|_| Duration::from_secs(seconds.unsigned_abs()));
                Ok(Step { again_in, ..Step::default() })
            }
            Self::Embed => {
                let done = store.embed_slice(CHUNKS_PER_STEP)?;
                Ok(Step { done, left: store.ledger.read(|reader| reader.pending())?, ..Step::default() })
            }
            Self::Dream | Self::DreamWithLlm => dream(ibid, idle_after, self == Self::DreamWithLlm),
        }
    }
}

fn dream(ibid: &Ibid, idle_after: Duration, with_llm: bool) -> Result<Step> {
    if ibid.store.config()?.llm.is_some() != with_llm || !ibid.settings()?.memory {
        return Ok(Step::default());
    }
    let (due, again_in) = due_chats(ibid, idle_after, with_llm)?;
    // Waiting for another dream of this user's would hold up everyone else.
    if ibid.store.ledger.turn_if_free(Duty::Dream)?.is_none() {
        return Ok(Step { left: due.len() as u64, again_in: Some(Duration::ZERO), ..Step::default() });
    }
    let most = if with_llm { CHATS_PER_LLM_STEP } else { CHATS_PER_STEP };
    // Even with no chat due, an interrupted dream or a new judge may have left work.
    ibid.dream(&DreamOptions::default().built_in(!with_llm).idle_for(idle_after).most_chats(most))?;
    if due.is_empty() {
        return Ok(Step { again_in, ..Step::default() });
    }
    let (left, again_in) = due_chats(ibid, idle_after, with_llm)?;
    let is_left = |chat: &Undreamed| left.iter().any(|it| (it.chat, it.last_change) == (chat.chat, chat.last_change));
    let done = due.iter().take(most).filter(|chat| !is_left(chat)).count() as u64;
    Ok(Step { done, left: left.len() as u64, again_in, is_stuck: done == 0 })
}

/// The idle chats that a dream would read, and how long it is until the next one goes idle.
fn due_chats(ibid: &Ibid, idle_after: Duration, with_llm: bool) -> Result<(Vec<Undreamed>, Option<Duration>)> {
    let mut chats = ibid.store.ledger.read(|reader| reader.undreamed(&Viewpoint::Outside, false))?;
    // A closed project's chats are sent nowhere.
    chats.retain(|chat| chat.is_in_sight || !with_llm);
    let now = ibid.now().timestamp();
    let wait = |chat: &Undreamed| {
        let quiet: SignedDuration = now.duration_since(chat.updated?);
        idle_after.checked_sub(quiet.unsigned_abs()).filter(|wait| !wait.is_zero())
    };
    let again_in = chats.iter().filter_map(wait).min();
    chats.retain(|chat| wait(chat).is_none());
    Ok((chats, again_in))
}

/// One word for a log. The message itself may quote a chat, or name its user.
pub fn cause(error: &Error) -> &'static str {
    match error {
        Error::Model { .. } => "model",
        Error::Damaged { .. } => "damaged",
        Error::NewerFormat { .. } => "newer_format",
        Error::Input { .. } | Error::Invalid(_) => "settings",
        Error::Io { .. } => "disk",
        Error::Unavailable { .. } => "database",
        _ => "internal",
    }
}
