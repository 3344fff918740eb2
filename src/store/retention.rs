//! Erases what is older than the settings allow.

use jiff::{SignedDuration, Timestamp};

use super::Store;
use crate::error::{Error, Result};
use crate::ledger::{Forget, Viewpoint};
use crate::memory::erase_untouched_since;
use crate::text::dates::DAY;

/// The start of the day that lies `days` back, so that retention erases at most once a day.
pub(super) fn cutoff(days: u32) -> Timestamp {
    let today = Timestamp::now().as_second().div_euclid(DAY);
    Timestamp::UNIX_EPOCH + SignedDuration::from_secs((today - i64::from(days)) * DAY)
}

impl Store {
    /// A damaged store must still open, and says what is wrong when it is used.
    pub fn apply_retention_on_opening(&self) {
        if self.ledger.exists()
            && let Err(error) = self.apply_retention()
            && !matches!(error, Error::Damaged { .. })
        {
            self.notice(&format!("The retention period could not be applied: {error}"));
        }
    }

    /// Goes by the real clock alone: pretending that it is later must not erase anything.
    pub fn apply_retention(&self) -> Result<()> {
        let settings = self.ledger.read(|reader| reader.settings())?;
        if let Some(before) = settings.keep_chats.map(cutoff)
            && self.ledger.read(|reader| reader.any_message_before(before))?
        {
            let erased = self.forget(&Viewpoint::Owner, &Forget::Before(before))?.messages;
            self.notice(&format!("Forgot {erased} messages that were older than `keep-chats` allows."));
        }
        let Some(before) = settings.keep_memories.map(cutoff) else { return Ok(()) };
        if erase_untouched_since(&self.ledger, before)? {
            self.notice("Erased the memories that were older than `keep-memories` allows.");
            self.purge_or_say_so()?;
        }
        Ok(())
    }
}
