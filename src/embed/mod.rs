//! Turns text into vectors.
//!
//! A name resolves to a [`Model`]: where its files are, and how it is used. [`Hub`] fetches the files into the
//! [`Cache`], and one of two engines runs them: `bert` for safetensors, `onnx` for ONNX.

mod bert;
mod cache;
mod folder;
mod hub;
mod model;
#[cfg(feature = "fastembed")]
mod onnx;
mod service;
#[cfg(test)]
mod tests;
mod tuned;

/// Stands in for the ONNX engine in a build without it.
#[cfg(not(feature = "fastembed"))]
mod onnx {
    use super::{Arc, Embedder, Model, Result};

    fn left_out(name: &str) -> crate::Error {
        let advice = "Build ibid with its `fastembed` feature, or choose a model of the built-in engine";
        crate::Error::model(name, "this build of ibid cannot run ONNX models", advice)
    }

    pub(super) fn from_catalogue(name: &str) -> Result<Model> {
        Err(left_out(&format!("{}{name}", super::model::FASTEMBED)))
    }

    pub(super) fn load(
        model: &Model,
        _fetch: impl FnOnce() -> Result<std::path::PathBuf>,
    ) -> Result<Arc<dyn Embedder>> {
        Err(left_out(&model.name))
    }
}

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

pub(crate) use self::bert::Sequence;
use self::bert::{Adapter, Bert, Kernel};
use self::cache::Cache;
use self::hub::Hub;
use self::model::{Model, Origin};
pub use self::service::Downloads;
pub(crate) use self::service::{Models, Requested, embed_checked};
pub(crate) use self::tuned::Tuned;
use crate::{Error, Progress, Result};

/// The model of a store whose user chose none.
pub(crate) const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// The model that takes the default's place when much of a store is not English.
pub(crate) const MULTILINGUAL_MODEL: &str = "ibm-granite/granite-embedding-97m-multilingual-r2";

/// Turns texts into vectors whose dot product says how alike the texts are in meaning.
///
/// [`load_embedder`] gives one of ibid's own engines. Implement this trait to bring another.
pub trait Embedder: Send + Sync {
    /// Names the vector space. A store records it, and never compares vectors of two names.
    ///
    /// For ibid's own engines, [`load_embedder`] gives the same model again from this name.
    fn name(&self) -> &str;

    /// The length of each vector.
    fn dimensions(&self) -> usize;

    /// One vector of unit length for each text, in order.
    ///
    /// A store passes some hundreds of texts a call, in no order of length. ibid's own engines ignore what lies
    /// beyond the model's limit of tokens.
    fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>>;

    /// For each of `texts` and each of `words`, how nearly the text holds that word or one of like meaning, from 0 to 1.
    ///
    /// Every search asks this of some dozens of passages, so it is of use only if it costs far less than embedding
    /// them. With `None`, the default, ranking goes by the words themselves.
    fn resemblances(&self, _words: &[&str], _texts: &[&str]) -> Option<Vec<Vec<f32>>> {
        None
    }
}

/// What a text is for. Some models embed a question differently from the passage that answers it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Purpose {
    /// Something to search with.
    Query,
    /// Something to be found.
    Passage,
}

/// Loads an embedding model, and downloads it on first use. A process holds one copy of each model.
///
/// `model` is one of:
///
/// - `all-MiniLM-L6-v2`, `paraphrase-multilingual-MiniLM-L12-v2`, `e5-small-v2`,
///   `granite-embedding-97m-multilingual-r2` or `granite-embedding-small-english-r2`, with or without its publisher;
/// - a folder that holds a model as safetensors or ONNX;
/// - `fastembed:NAME`, for a model of fastembed's catalogue.
///
/// # Errors
///
/// [`Error::Invalid`] for an unknown name, and [`Error::Model`] when the model cannot be downloaded or loaded.
pub fn load_embedder(model: &str) -> Result<Arc<dyn Embedder>> {
    load(model, &|_| {})
}

/// Keeps each model that is loaded from now on until the process ends. Otherwise it goes with the last store that uses
/// it, and a program that opens a store for each request would load it each time.
pub fn keep_models() {
    KEEPS_MODELS.store(true, Ordering::Relaxed);
}

static KEEPS_MODELS: AtomicBool = AtomicBool::new(false);

/// What is loaded, by the model's name and its adapter's checksum. Each entry has a lock of its own, so that a long
/// download holds up only those who wait for the same model.
type Loaded<T> = Mutex<BTreeMap<(String, Option<String>), Arc<Mutex<Option<Weak<T>>>>>>;
static EMBEDDERS: Loaded<dyn Embedder> = Mutex::new(BTreeMap::new());
static TUNED: Loaded<Tuned> = Mutex::new(BTreeMap::new());

/// [`load_embedder`], with reports of the download.
pub(crate) fn load(model: &str, progress: &(dyn Fn(Progress<'_>) + Sync)) -> Result<Arc<dyn Embedder>> {
    let model = Model::resolve(model)?;
    shared(&EMBEDDERS, &model, None, || start_engine(&model, &Cache::from_env(), &Hub::from_env(), progress))
}

/// Loads a model of the built-in engine with a low-rank adapter merged in. A process holds one copy of each pair.
///
/// `adapter` is a safetensors file. For a dense weight `NAME` it may hold `NAME.a`, of rank by inputs, and `NAME.b`,
/// of outputs by rank, which make the weight W + b·a. Its other tensors are ignored.
pub(crate) fn load_tuned(
    model: &str,
    adapter: &'static [u8],
    progress: &(dyn Fn(Progress<'_>) + Sync),
) -> Result<Arc<Tuned>> {
    let model = Model::resolve(model)?;
    if model.is_onnx() {
        return Err(Error::Invalid(format!("{} is an ONNX model, which cannot take an adapter", model.name)));
    }
    let adapter = Adapter::new(adapter).map_err(|problem| model.unusable(problem))?;
    shared(&TUNED, &model, Some(&adapter), || {
        let cache = Cache::from_env();
        let folder = fetch(&model, &cache, &Hub::from_env(), progress)?;
        let bert = Bert::load(&model, &folder, Some(&adapter), &cache.prepared(&model.name), Kernel::best())?;
        Tuned::new(bert).map(Arc::new)
    })
}

/// The copy that someone still holds, or else a new one from `start`.
fn shared<T: ?Sized>(
    loaded: &Loaded<T>,
    model: &Model,
    adapter: Option<&Adapter>,
    start: impl FnOnce() -> Result<Arc<T>>,
) -> Result<Arc<T>> {
    let key = (model.name.clone(), adapter.map(|adapter| adapter.checksum.clone()));
    let slot = Arc::clone(lock(loaded).entry(key).or_default());
    let mut slot = lock(&slot);
    if let Some(copy) = slot.as_ref().and_then(Weak::upgrade) {
        return Ok(copy);
    }
    let copy = start()?;
    if KEEPS_MODELS.load(Ordering::Relaxed) {
        std::mem::forget(Arc::clone(&copy));
    }
    *slot = Some(Arc::downgrade(&copy));
    Ok(copy)
}

fn start_engine(model: &Model, cache: &Cache, hub: &Hub, progress: &dyn Fn(Progress<'_>)) -> Result<Arc<dyn Embedder>> {
    let folder = || fetch(model, cache, hub, progress);
    if model.is_onnx() {
        return onnx::load(model, folder);
    }
    Ok(Arc::new(Bert::load(model, &folder()?, None, &cache.prepared(&model.name), Kernel::best())?))
}

/// The folder of the model's files, which are downloaded if need be.
fn fetch(model: &Model, cache: &Cache, hub: &Hub, progress: &dyn Fn(Progress<'_>)) -> Result<PathBuf> {
    match &model.origin {
        Origin::Folder(folder) => Ok(folder.clone()),
        Origin::Hub(remote) => hub.fetch(&model.name, remote, &cache.downloads(remote), progress),
    }
}

/// What [`Embedder::name`] would be, found without the network.
pub(crate) fn canonical_name(model: &str) -> Result<String> {
    Ok(Model::resolve(model)?.name)
}

/// Whether the model's files are all here, so that loading it needs no network.
pub(crate) fn is_cached(model: &str) -> bool {
    Model::resolve(model).is_ok_and(|model| Cache::from_env().holds(&model))
}

/// Compares the downloaded files with their checksums. A file that is not downloaded yet is no fault.
pub(crate) fn verify(model: &str) -> Result<()> {
    Cache::from_env().verify(&Model::resolve(model)?)
}

/// Removes what ibid downloaded or prepared for the model, and never a file of a user's folder.
pub(crate) fn evict(model: &str) -> Result<()> {
    let model = Model::resolve(model)?;
    lock(&EMBEDDERS).retain(|(name, _), _| *name != model.name);
    lock(&TUNED).retain(|(name, _), _| *name != model.name);
    Cache::from_env().evict(&model)
}

/// A panic elsewhere leaves nothing half done behind these locks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Scales a model's output to unit length, and keeps what damaged weights produce out of a store.
fn unit_vector(model: &str, mut vector: Vec<f32>) -> Result<Vec<f32>> {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
    if !length.is_normal() {
        return Err(Error::model(
            model,
            "it gave a vector that is zero or not a number",
            "Check its files, or choose another model",
        ));
    }
    vector.iter_mut().for_each(|x| *x /= length);
    Ok(vector)
}
