//! Chooses and loads the store's model.

use std::path::Path;
use std::sync::Arc;

use super::Store;
use crate::advice;
use crate::embed::{Embedder, MULTILINGUAL_MODEL, Requested, is_cached};
use crate::error::Result;
use crate::index::wanted_model;
use crate::judge::{self, Language};
use crate::ledger::ModelChoice;

impl Store {
    /// A folder or an engine that does not work is the user's to mend, and is refused before any work is done.
    pub(super) fn check_requested_model(&self) -> Result<()> {
        match &self.models.requested {
            Some(Requested::Named(name)) if name.starts_with("fastembed:") || Path::new(name).is_absolute() => {
                self.models.embedder(name).map(drop)
            }
            _ => Ok(()),
        }
    }

    pub fn fetch_model(&self) -> Result<String> {
        let model = self.ledger.read(|reader| wanted_model(reader, &self.models))?.name;
        self.models.embedder(&model)?;
        // The judge's copy of the encoder is prepared when it first reads, which a hook should not be the one to do.
        if is_cached(Language::English.model()) {
            judge::judge_whole(&self.judge, &["I take my tea without milk."])?;
        }
        Ok(model)
    }

    /// Records the user's choice for a later `embed`, unless that would drop vectors for a model not yet proven.
    pub(super) fn note_requested_model(&self) -> Result<()> {
        let Some(requested) = &self.models.requested else { return Ok(()) };
        self.ledger.write(|writer| {
            let name = requested.name().to_owned();
            match writer.model()? {
                Some(old) if old.name != name && writer.pending()? < writer.chunk_count()? => {
                    self.notice(&format!("The store keeps {} {} {name}.", old.name, advice::CHANGE_MODEL));
                    Ok(())
                }
                _ => writer.set_model(&ModelChoice { name, by_user: true }),
            }
        })
    }

    /// Loads the model to embed with, and makes it the store's. The old vectors go only once the new model works.
    ///
    /// With `may_move` false, a default model stays even where the languages call for the other.
    pub(super) fn settle_model(&self, may_move: impl FnOnce() -> Result<bool>) -> Result<Arc<dyn Embedder>> {
        let (stored, wanted, (non_english, all)) = self
            .ledger
            .read(|reader| Ok((reader.model()?, wanted_model(reader, &self.models)?, reader.non_english_share()?)))?;
        let wanted = match &stored {
            Some(stored) if !wanted.by_user && *stored != wanted && !may_move()? => stored.clone(),
            _ => wanted,
        };
        let embedder = match (self.models.embedder(&wanted.name), &stored) {
            (Ok(embedder), _) => embedder,
            (Err(error), Some(stored)) if !wanted.by_user && stored.name != wanted.name => {
                self.notice(&format!("Staying with {} for now: {error}", stored.name));
                return self.models.embedder(&stored.name);
            }
            (Err(error), _) => return Err(error),
        };
        if stored.as_ref() != Some(&wanted) {
            let overtaken_by = self.ledger.write(|writer| {
                // A default that was chosen before the model loaded must not undo a choice made since.
                let since = writer.model()?.filter(|now| !wanted.by_user && Some(now) != stored.as_ref());
                if since.is_some() { Ok(since) } else { writer.set_model(&wanted).map(|()| None) }
            })?;
            if let Some(model) = overtaken_by {
                return self.models.embedder(&model.name);
            }
            let again = if stored.as_ref().is_some_and(|old| old.name != wanted.name) {
                let chunks = self.ledger.read(|reader| reader.chunk_count())?;
                format!(
                    ", and embedding everything again: {chunks} passages, the newest first. Until that is done, search finds the rest by their words"
                )
            } else {
                String::new()
            };
            if !wanted.by_user && wanted.name == MULTILINGUAL_MODEL {
                self.notice(&format!(
                    "{non_english} of {all} messages are not in English. Using the multilingual model {}{again}.",
                    wanted.name
                ));
            } else if !again.is_empty() {
                self.notice(&format!("Changing the model to {}{again}.", wanted.name));
            }
        }
        Ok(embedder)
    }
}
