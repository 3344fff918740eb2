//! Erases what is older than the settings allow.

use std::sync::PoisonError;

use jiff::Timestamp;

use super::Store;
use crate::error::{Error, Result};
use crate::ledger::{Forget, Viewpoint};
use crate::memory::erase_untouched_since;

/// The times before which chats and memories have been erased.
pub(super) type Retained = [Option<Timestamp>; 2];

impl Store {
    /// Run on opening and before every use, so that a process may live for any time. It erases at most once a day.
    ///
    /// A damaged store must still open, and says what is wrong when it is used.
    pub fn keep_retention(&self) {
        let settings = self.ledger.exists().then(|| self.ledger.read(|reader| reader.settings()));
        let Some(Ok(settings)) = settings else { return };
        let due = [settings.oldest_chat(), settings.oldest_memory()];
        // Other threads wait, so that none of them reads what is about to go.
        let mut retained = self.retained.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(&mut *retained, due) != due {
            self.apply_retention_or_say_so();
        }
    }

    /// After something has come in that may be old already.
    pub fn apply_retention_or_say_so(&self) {
        if let Err(error) = self.apply_retention()
            && !matches!(error, Error::Damaged { .. })
        {
            self.notice(&format!("The retention period could not be applied: {error}"));
        }
    }

    pub fn apply_retention(&self) -> Result<()> {
        let settings = self.ledger.read(|reader| reader.settings())?;
        if let Some(before) = settings.oldest_chat()
            && self.ledger.read(|reader| reader.any_message_before(before))?
        {
            let erased = self.forget(&Viewpoint::Owner, &Forget::Before(before))?.messages;
            self.notice(&format!("Forgot {erased} messages that were older than `keep-chats` allows."));
        }
        let Some(before) = settings.oldest_memory() else { return Ok(()) };
        if erase_untouched_since(&self.ledger, before)? {
            self.notice("Erased the memories that were older than `keep-memories` allows.");
            self.purge_or_say_so()?;
        }
        Ok(())
    }
}
