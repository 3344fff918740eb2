//! Erases what is older than the settings allow.

use std::sync::PoisonError;

use jiff::Timestamp;

use super::Store;
use crate::error::{Error, Result};
use crate::ledger::{Forget, Viewpoint};
use crate::memory::erase_untouched_since;
use crate::types::Settings;

/// The times before which chats and memories have been erased.
pub(super) type Retained = [Option<Timestamp>; 2];

impl Store {
    /// Run on opening and before every use, so that a process may live for any time. It erases at most once a day.
    ///
    /// A damaged store must still open, and says what is wrong when it is used.
    pub fn keep_retention(&self) {
        let Some(Ok((settings, lags))) = self.ledger.exists().then(|| self.settings_and_lag()) else { return };
        let due = [settings.oldest_chat(), settings.oldest_memory()];
        // Other threads wait, so that none of them reads what is about to go.
        let mut retained = self.retained.lock().unwrap_or_else(PoisonError::into_inner);
        if (*retained != due || lags) && self.apply_retention_or_say_so() {
            *retained = due;
        }
    }

    /// After something has come in that may be old already. Returns false if it is worth trying again soon.
    pub fn apply_retention_or_say_so(&self) -> bool {
        let outcome = self.apply_retention();
        if let Some(error) = outcome.as_ref().err().filter(|error| !matches!(error, Error::Damaged { .. })) {
            self.notice(&format!("The retention period could not be applied: {error}"));
        }
        !matches!(outcome, Err(Error::Unavailable { .. }))
    }

    /// With whether the store has yet to follow the organisation's policy.
    fn settings_and_lag(&self) -> Result<(Settings, bool)> {
        self.ledger.read(|reader| {
            let settings = reader.settings()?;
            reader.lags_policy(&settings).map(|lags| (settings, lags))
        })
    }

    pub fn apply_retention(&self) -> Result<()> {
        let (settings, lags) = self.settings_and_lag()?;
        if lags && self.ledger.exists() {
            // Any write follows it.
            self.ledger.write(|_| Ok(()))?;
            self.purge_or_say_so()?;
        }
        if let Some(before) = settings.oldest_chat()
            && self.ledger.read(|reader| reader.any_message_before(before))?
        {
            let erased = self.forget(&Viewpoint::Owner, &Forget::Expired(before))?.messages;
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
