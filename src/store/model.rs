//! Chooses and loads the store's model.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Store;
use crate::embed::{self, DEFAULT_MODEL, Embedder, MULTILINGUAL_MODEL, Purpose};
use crate::error::{Error, Result};
use crate::ledger::{ModelChoice, Reader};

/// A model that could not be had is not tried again on every search.
const RETRY_AFTER: Duration = Duration::from_secs(60);
const LEAST_NON_ENGLISH: i64 = 5;

/// A model that the user asked for.
#[derive(Clone)]
pub(crate) enum Requested {
    Named(String),
    Supplied(Arc<dyn Embedder>),
}

impl Requested {
    fn name(&self) -> &str {
        match self {
            Self::Named(name) => name,
            Self::Supplied(embedder) => embedder.name(),
        }
    }
}

pub(crate) struct Models {
    requested: Option<Requested>,
    /// By name.
    attempts: Mutex<FxHashMap<String, Attempt>>,
    last_query: Mutex<Option<(String, String, Vec<f32>)>>,
}

enum Attempt {
    Loaded(Arc<dyn Embedder>),
    Failed { problem: String, advice: String, at: Instant },
}

impl Models {
    pub fn new(requested: Option<Requested>) -> Self {
        Self { requested, attempts: Mutex::default(), last_query: Mutex::default() }
    }

    pub fn supplies(&self, name: &str) -> bool {
        matches!(&self.requested, Some(Requested::Supplied(embedder)) if embedder.name() == name)
    }
}

impl Store {
    pub(super) fn embedder(&self, name: &str) -> Result<Arc<dyn Embedder>> {
        if let Some(Requested::Supplied(embedder)) = &self.models.requested
            && embedder.name() == name
        {
            return Ok(Arc::clone(embedder));
        }
        let mut attempts = self.models.attempts.lock().unwrap_or_else(PoisonError::into_inner);
        match attempts.get(name) {
            Some(Attempt::Loaded(embedder)) => return Ok(Arc::clone(embedder)),
            Some(Attempt::Failed { problem, advice, at }) if at.elapsed() < RETRY_AFTER => {
                return Err(Error::model(name, problem, advice));
            }
            _ => {}
        }
        let (problem, advice) = match embed::load(name, &*self.observer) {
            Ok(embedder) => {
                attempts.insert(name.to_owned(), Attempt::Loaded(Arc::clone(&embedder)));
                return Ok(embedder);
            }
            Err(Error::Model { problem, advice, .. }) => (problem, advice),
            Err(other) => (other.to_string(), "Run `ibid embed` once that is mended".to_owned()),
        };
        let error = Error::model(name, &problem, &advice);
        attempts.insert(name.to_owned(), Attempt::Failed { problem, advice, at: Instant::now() });
        Err(error)
    }

    /// Remembers the last answer, as a recall asks it for both chats and memories.
    pub(super) fn embed_query(&self, model: &str, text: &str) -> Result<Vec<f32>> {
        let last = || self.models.last_query.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., vector)) = last().as_ref().filter(|(known, same, _)| known == model && same == text) {
            return Ok(vector.clone());
        }
        let vector = embed_checked(&*self.embedder(model)?, &[text], Purpose::Query)?.remove(0);
        *last() = Some((model.to_owned(), text.to_owned(), vector.clone()));
        Ok(vector)
    }

    /// A folder or an engine that does not work is the user's to mend, and is refused before any work is done.
    pub(super) fn check_requested_model(&self) -> Result<()> {
        match &self.models.requested {
            Some(Requested::Named(name)) if name.starts_with("fastembed:") || Path::new(name).is_absolute() => {
                self.embedder(name).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Records the user's choice for a later `embed`, unless that would drop vectors for a model not yet proven.
    pub(super) fn note_requested_model(&self) -> Result<()> {
        let Some(requested) = &self.models.requested else { return Ok(()) };
        self.ledger.write(|writer| {
            let name = requested.name().to_owned();
            match writer.model()? {
                Some(old) if old.name != name && writer.pending()? < writer.chunk_count()? => {
                    self.notice(&format!("The store keeps {} until you run `ibid embed --model {name}`.", old.name));
                    Ok(())
                }
                _ => writer.set_model(&ModelChoice { name, by_user: true }),
            }
        })
    }

    /// The user's choice, or else the default for the store's languages. A multilingual store never moves back.
    pub(super) fn wanted_model(&self, reader: &Reader<'_>) -> Result<ModelChoice> {
        if let Some(requested) = &self.models.requested {
            return Ok(ModelChoice { name: requested.name().to_owned(), by_user: true });
        }
        if let Some(settled) = reader.model()?.filter(|model| model.by_user || model.name == MULTILINGUAL_MODEL) {
            return Ok(settled);
        }
        let (non_english, all) = reader.non_english_share()?;
        let multilingual = non_english >= LEAST_NON_ENGLISH && non_english * 10 > all;
        Ok(ModelChoice {
            name: if multilingual { MULTILINGUAL_MODEL } else { DEFAULT_MODEL }.to_owned(),
            by_user: false,
        })
    }

    /// Loads the model to embed with, and makes it the store's. The old vectors go only once the new model works.
    ///
    /// With `may_move` false, a default model stays even where the languages call for the other.
    pub(super) fn settle_model(&self, may_move: impl FnOnce() -> Result<bool>) -> Result<Arc<dyn Embedder>> {
        let (stored, wanted, (non_english, all)) = self
            .ledger
            .read(|reader| Ok((reader.model()?, self.wanted_model(reader)?, reader.non_english_share()?)))?;
        let wanted = match &stored {
            Some(stored) if !wanted.by_user && *stored != wanted && !may_move()? => stored.clone(),
            _ => wanted,
        };
        let embedder = match (self.embedder(&wanted.name), &stored) {
            (Ok(embedder), _) => embedder,
            (Err(error), Some(stored)) if !wanted.by_user && stored.name != wanted.name => {
                self.notice(&format!("Staying with {} for now: {error}", stored.name));
                return self.embedder(&stored.name);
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
                return self.embedder(&model.name);
            }
            let again = if stored.as_ref().is_some_and(|old| old.name != wanted.name) {
                ", and embedding everything again"
            } else {
                ""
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

/// Embeds `texts`, and holds the embedder, which may be a caller's own, to its contract.
pub(super) fn embed_checked(embedder: &dyn Embedder, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
    let vectors = embedder.embed(texts, purpose)?;
    if vectors.len() == texts.len() && vectors.iter().all(|vector| vector.len() == embedder.dimensions()) {
        return Ok(vectors);
    }
    let problem = format!("it did not return one vector of {} numbers for each text", embedder.dimensions());
    Err(Error::model(embedder.name(), problem, "Mend the embedder, or choose another model"))
}
