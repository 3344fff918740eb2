//! The models of one store: each is loaded once, when it is first needed.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::{DEFAULT_MODEL, Embedder, MULTILINGUAL_MODEL, Purpose};
use crate::error::{Error, Result};
use crate::progress::{Observer, Progress};

/// A model that could not be had is not tried again on every search.
const RETRY_AFTER: Duration = Duration::from_secs(60);

/// A download in the background gets this long to end, as it does at once when it is refused or finds a local copy.
const HEAD_START: Duration = Duration::from_secs(1);

const UNRELATED: [[&str; 2]; 3] = [
    ["when does the ferry leave?", "My aunt knits."],
    ["fix this query", "We planted three pear trees."],
    ["what should I read next?", "The boiler is twelve years old."],
];

/// What a call does when it needs a model that is not on this machine yet.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Downloads {
    /// It downloads the model, and then goes on.
    #[default]
    Wait,
    /// It starts the download on another thread, and goes on without the model, as by keyword.
    Background,
    /// It goes on without the model.
    Never,
}

/// A model that the user asked for.
#[derive(Clone)]
pub(crate) enum Requested {
    Named(String),
    Supplied(Arc<dyn Embedder>),
}

impl Requested {
    pub fn name(&self) -> &str {
        match self {
            Self::Named(name) => name,
            Self::Supplied(embedder) => embedder.name(),
        }
    }
}

pub(crate) struct Models {
    pub requested: Option<Requested>,
    pub observer: Observer,
    pub downloads: Downloads,
    /// By name.
    attempts: Mutex<FxHashMap<String, Attempt>>,
    baselines: Mutex<FxHashMap<String, f32>>,
    last_query: Mutex<Option<(String, String, Vec<f32>)>>,
}

type Loaded = Result<Arc<dyn Embedder>>;

enum Attempt {
    Loaded(Arc<dyn Embedder>),
    Downloading(JoinHandle<Loaded>),
    Failed { problem: String, advice: String, at: Instant },
}

impl Models {
    pub fn new(requested: Option<Requested>, observer: Observer) -> Self {
        Self {
            requested,
            observer,
            downloads: Downloads::default(),
            attempts: Mutex::default(),
            baselines: Mutex::default(),
            last_query: Mutex::default(),
        }
    }

    pub fn supplies(&self, name: &str) -> bool {
        matches!(&self.requested, Some(Requested::Supplied(embedder)) if embedder.name() == name)
    }

    /// Tells the user something that is no error.
    pub fn notice(&self, text: &str) {
        (self.observer)(Progress::Notice(text));
    }

    pub fn embedder(&self, name: &str) -> Result<Arc<dyn Embedder>> {
        if let Some(Requested::Supplied(embedder)) = &self.requested
            && embedder.name() == name
        {
            return Ok(Arc::clone(embedder));
        }
        let mut attempts = self.attempts.lock().unwrap_or_else(PoisonError::into_inner);
        match attempts.get(name) {
            Some(Attempt::Loaded(embedder)) => return Ok(Arc::clone(embedder)),
            Some(Attempt::Failed { problem, advice, at }) if at.elapsed() < RETRY_AFTER => {
                return Err(Error::model(name, problem, advice));
            }
            _ => {}
        }
        let loaded = match (attempts.remove(name), self.downloads) {
            (Some(Attempt::Downloading(download)), _) => ended(download),
            (_, Downloads::Background) if !super::is_cached(name) => self.start_download(name),
            (_, Downloads::Never) if !super::is_cached(name) => {
                return Err(Error::model(name, "it is not downloaded yet", crate::advice::EMBED));
            }
            _ => Ok(super::load(name, &*self.observer)),
        };
        let loaded = loaded.map_err(|download| {
            attempts.insert(name.to_owned(), Attempt::Downloading(download));
            Error::model(name, "it is still being downloaded", "Try again in a minute")
        })?;
        let (problem, advice) = match loaded {
            Ok(embedder) => {
                attempts.insert(name.to_owned(), Attempt::Loaded(Arc::clone(&embedder)));
                return Ok(embedder);
            }
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(Error::Model { problem, advice, .. }) => (problem, advice),
            Err(other) => (other.to_string(), format!("{} once that is mended", crate::advice::EMBED)),
        };
        let error = Error::model(name, &problem, &advice);
        attempts.insert(name.to_owned(), Attempt::Failed { problem, advice, at: Instant::now() });
        Err(error)
    }

    fn start_download(&self, name: &str) -> Result<Loaded, JoinHandle<Loaded>> {
        let (model, observer, (running, end)) = (name.to_owned(), Arc::clone(&self.observer), mpsc::channel::<()>());
        let download = thread::spawn(move || (super::load(&model, &*observer), running).0);
        match end.recv_timeout(HEAD_START) {
            Err(RecvTimeoutError::Timeout) => Err(download),
            _ => Ok(joined(download)),
        }
    }

    /// Whether the model is on its way, so that a call which needs it had better be made again later.
    pub fn is_downloading(&self, name: &str) -> bool {
        matches!(self.attempts.lock().unwrap_or_else(PoisonError::into_inner).get(name), Some(Attempt::Downloading(_)))
    }

    /// Rescales a model's cosines so that unrelated texts have about 0, as they do under the two default models. Some
    /// put all texts within a narrow cone.
    pub fn relatedness(&self, model: &str) -> impl Fn(f32) -> f32 + use<> {
        let measure = || {
            let embedder = self.embedder(model).ok()?;
            let [queries, passages] = [(0, Purpose::Query), (1, Purpose::Passage)]
                .map(|(side, purpose)| embed_checked(&*embedder, &UNRELATED.map(|pair| pair[side]), purpose));
            let products = queries.ok()?.concat().into_iter().zip(passages.ok()?.concat()).map(|(a, b)| a * b);
            Some((products.sum::<f32>() / UNRELATED.len() as f32).clamp(0.0, 0.9))
        };
        let known = || self.baselines.lock().unwrap_or_else(PoisonError::into_inner);
        let stored =
            if [DEFAULT_MODEL, MULTILINGUAL_MODEL].contains(&model) { Some(0.0) } else { known().get(model).copied() };
        let baseline = stored
            .or_else(|| measure().inspect(|&baseline| _ = known().insert(model.to_owned(), baseline)))
            .unwrap_or(0.0);
        move |cosine| (cosine - baseline) / (1.0 - baseline)
    }

    /// Remembers the last answer, as a recall asks it for both chats and memories.
    pub fn embed_query(&self, model: &str, text: &str) -> Result<Vec<f32>> {
        let last = || self.last_query.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., vector)) = last().as_ref().filter(|(known, same, _)| known == model && same == text) {
            return Ok(vector.clone());
        }
        let vector = embed_checked(&*self.embedder(model)?, &[text], Purpose::Query)?.remove(0);
        *last() = Some((model.to_owned(), text.to_owned(), vector.clone()));
        Ok(vector)
    }
}

fn ended(download: JoinHandle<Loaded>) -> Result<Loaded, JoinHandle<Loaded>> {
    if download.is_finished() { Ok(joined(download)) } else { Err(download) }
}

fn joined(download: JoinHandle<Loaded>) -> Loaded {
    download.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Embeds `texts`, and holds the embedder, which may be a caller's own, to its contract.
pub(crate) fn embed_checked(embedder: &dyn Embedder, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
    let vectors = embedder.embed(texts, purpose)?;
    if vectors.len() == texts.len() && vectors.iter().all(|vector| vector.len() == embedder.dimensions()) {
        return Ok(vectors);
    }
    let problem = format!("it did not return one vector of {} numbers for each text", embedder.dimensions());
    Err(Error::model(embedder.name(), problem, "Mend the embedder, or choose another model"))
}
