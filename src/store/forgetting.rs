//! Forgetting and scrubbing: a deletion in the ledger, then a purge of every file.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::Store;
use crate::advice;
use crate::error::{Error, Result};
use crate::ledger::{Duty, Erasure, Exposure, Forget, Turn, Viewpoint};
use crate::types::{Chat, Cite};

/// A search is over in far less. Whoever reads for longer, such as a stalled export, defers the purge.
const WAIT_FOR_READERS: Duration = Duration::from_secs(5);
const WAIT_ON_OPENING: Duration = Duration::from_millis(100);

/// What a `forget` erased, or would erase.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ForgetReport {
    /// The number of chats that go whole.
    pub chats: u64,
    /// The number of messages that go.
    pub messages: u64,
    /// Of those, the copies in forked chats.
    pub copies: u64,
    /// The chats that go whole.
    pub erased_chats: Vec<Chat>,
    /// The chats that only lose messages.
    pub trimmed_chats: Vec<Chat>,
    /// Of those, how many lose their title, which was made from the erased text.
    pub titles: u64,
    /// The messages of those chats that quote the erased text, and stay.
    pub quoted_by: Vec<Cite>,
    /// The memories that go with it.
    pub memories: Vec<String>,
    /// The number of memories that only lose a quote, as they have other evidence or were edited.
    pub memories_kept: u64,
    /// The folders of ledgers that a restore set aside, which may still hold it. A server gives only their names.
    pub set_aside: Vec<PathBuf>,
    /// No file of the store holds any of it now. If a reader prevented that, the next open finishes it.
    pub purged: bool,
}

/// What a `scrub` masked, or would mask.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ScrubReport {
    /// The secrets.
    pub secrets: Vec<Exposure>,
    /// As [`ForgetReport::purged`].
    pub purged: bool,
}

impl Store {
    pub fn preview_forget(&self, from: &Viewpoint, what: &Forget) -> Result<ForgetReport> {
        Ok(self.report(self.ledger.read(|reader| reader.mark(from, what))?, false))
    }

    fn report(&self, erasure: Erasure, purged: bool) -> ForgetReport {
        let Erasure { chats, trimmed, messages, copies, memories, memories_kept, titles, quoted_by, .. } = erasure;
        ForgetReport {
            chats: chats.len() as u64,
            messages,
            copies,
            erased_chats: chats,
            trimmed_chats: trimmed,
            titles,
            quoted_by,
            memories,
            memories_kept,
            set_aside: self.set_aside(),
            purged,
        }
    }

    pub fn forget(&self, from: &Viewpoint, what: &Forget) -> Result<ForgetReport> {
        if !self.ledger.exists() {
            return self.preview_forget(from, what);
        }
        let erasure = self.ledger.write(|writer| writer.erase(from, what))?;
        fail_point!("erased");
        // The rows are deleted, and the cache's next sweep sees to the rest.
        let unless_away = |error| if matches!(error, Error::Unavailable { .. }) { Ok(false) } else { Err(error) };
        let purged = self.purge().or_else(unless_away).inspect_err(|_| {
            self.notice(
                "It can no longer be found, but is still on disk. The next command that can will finish the erasure.",
            );
        })?;
        Ok(self.report(erasure, purged))
    }

    pub fn lift(&self, from: &Viewpoint, what: &Forget) -> Result<u64> {
        if !self.ledger.exists() {
            return Ok(0);
        }
        // Sync passed over what was forgotten, so it must read its files again.
        let _between_syncs = self.ledger.turn(Duty::Sync)?;
        let freed = self.ledger.write(|writer| writer.clear_synced().and_then(|()| writer.lift(from, what)))?;
        self.ledger.copy_tombstones()?;
        Ok(freed)
    }

    pub fn preview_scrub(&self, from: &Viewpoint) -> Result<ScrubReport> {
        Ok(ScrubReport { secrets: self.ledger.read(|reader| reader.exposures(from))?, purged: false })
    }

    pub fn scrub(&self, from: &Viewpoint) -> Result<ScrubReport> {
        if !self.ledger.exists() {
            return self.preview_scrub(from);
        }
        let pending = || self.ledger.read(|reader| reader.pending());
        let was_embedded = pending()? == 0;
        let secrets = self.ledger.write(|writer| writer.scrub(from))?;
        let purged = self.purge()?;
        if !secrets.is_empty() {
            self.name_what_is_set_aside();
        }
        if was_embedded
            && pending()? > 0
            && let Err(error) = self.embed_all()
        {
            self.notice(&format!("The masked messages are not embedded yet: {error}. {}", advice::EMBED));
        }
        Ok(ScrubReport { secrets, purged })
    }

    /// Clears every file of what was deleted. Returns false if a reader prevents it for now.
    pub(super) fn purge(&self) -> Result<bool> {
        self.purge_holding(&self.ledger.turn(Duty::Purge)?, WAIT_FOR_READERS)
    }

    pub fn purge_or_say_so(&self) -> Result<()> {
        if self.ledger.read(|reader| reader.unpurged())? > 0 {
            self.name_what_is_set_aside();
        }
        if !self.purge()? {
            self.notice("Another process is reading the store, so the erased text stays on disk until the next command after it.");
        }
        Ok(())
    }

    fn purge_holding(&self, _: &Turn, wait: Duration) -> Result<bool> {
        let deletions = self.ledger.read(|reader| reader.unpurged())?;
        if deletions == 0 {
            return Ok(true);
        }
        self.ledger.copy_tombstones()?;
        self.indexes.renew(&self.ledger)?;
        Ok(crate::util::mapped::clear_discarded(&self.dir) && self.ledger.purge(deletions, wait)?)
    }

    /// Run on opening. Only a newer format stops that, since a damaged store must still open to be restored.
    pub fn finish_interrupted_erasure(&self) -> Result<()> {
        if let Err(error) = self.ledger.remove_abandoned_draft() {
            self.notice(&format!("An interrupted restore left a copy of its backup: {error}"));
        }
        if !self.ledger.exists() {
            return Ok(());
        }
        match self.ledger.read(|reader| reader.unpurged()) {
            Err(error @ Error::NewerFormat { .. }) => return Err(error),
            Ok(0) | Err(_) => return Ok(()),
            Ok(_) => {}
        }
        let free = self.ledger.turn_if_free(Duty::Purge);
        match free.and_then(|lock| lock.map(|lock| self.purge_holding(&lock, WAIT_ON_OPENING)).transpose()) {
            Ok(None) => {}
            Ok(Some(true)) => self.notice("Finished an erasure that had been held up."),
            Ok(Some(false)) => self.notice("Forgotten text is still on disk, as another process is reading the store."),
            Err(error) => self.notice(&format!("Forgotten text may still be on disk: {error}")),
        }
        Ok(())
    }
}
