//! Turns a history into a temporary store.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use ibid::{Embedder, Error, Ibid, ImportOptions, Options, Result, load_embedder};
use tempfile::TempDir;

use super::cache::CachingEmbedder;
use super::sets::History;
use super::unwritable;

#[derive(clap::Args)]
pub struct StoreArgs {
    /// The embedding model [default: the one that an import of each history would choose]
    #[arg(long)]
    model: Option<String>,
    /// Keep the passages' vectors in this folder, for later runs
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

/// Makes stores that share their models and vectors.
pub struct Stores {
    options: Options,
    model: Option<String>,
    cache: Option<PathBuf>,
    embedders: BTreeMap<String, Arc<CachingEmbedder>>,
}

/// A store that is removed when dropped.
pub struct Temporary {
    pub ibid: Ibid,
    home: TempDir,
}

impl Stores {
    pub fn new(options: Options, args: &StoreArgs) -> Result<Self> {
        let (model, cache) = (args.model.clone(), args.cache.clone());
        let mut stores = Self { options, model, cache, embedders: BTreeMap::new() };
        // A wrong name is refused before any work is done.
        if let Some(model) = &args.model {
            stores.embedder(model)?;
        }
        Ok(stores)
    }

    /// Goes the way of `ibid import --no-embed`.
    pub fn without_vectors(&self, history: &History) -> Result<Temporary> {
        let home = tempfile::tempdir().map_err(|error| unwritable(&std::env::temp_dir(), &error))?;
        let ibid = self.options.clone().home(home.path()).open()?;
        let mut lines = Vec::new();
        for message in &history.messages {
            serde_json::to_writer(&mut lines, message).map_err(|error| Error::Invalid(error.to_string()))?;
            lines.push(b'\n');
        }
        ibid.import_from(&history.name, lines.as_slice(), &ImportOptions::default().embed(false))?;
        Ok(Temporary { ibid, home })
    }

    pub fn embedded(&mut self, history: &History) -> Result<Temporary> {
        let mut store = self.without_vectors(history)?;
        let model = match &self.model {
            Some(model) => model.clone(),
            None => store.ibid.status()?.next_model,
        };
        store.ibid = self.options.clone().home(store.home.path()).embedder(self.embedder(&model)?).open()?;
        store.ibid.embed()?;
        Ok(store)
    }

    /// Each model that was used, with the number of passages that it embedded.
    pub fn usage(&self) -> BTreeMap<String, u64> {
        self.embedders.values().map(|embedder| (embedder.name().to_owned(), embedder.embedded())).collect()
    }

    fn embedder(&mut self, model: &str) -> Result<Arc<dyn Embedder>> {
        if let Some(embedder) = self.embedders.get(model) {
            return Ok(embedder.clone());
        }
        let embedder = Arc::new(CachingEmbedder::new(load_embedder(model)?, self.cache.as_deref())?);
        self.embedders.insert(model.to_owned(), Arc::clone(&embedder));
        Ok(embedder)
    }
}
