//! The fastembed engine: ONNX models, on an ONNX Runtime that is found at run time.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fastembed::{EmbeddingModel, InitOptionsUserDefined, TextEmbedding, TokenizerFiles, UserDefinedEmbeddingModel};
use serde_json::json;

use super::cache::env_path;
use super::folder::read_json;
use super::model::{FASTEMBED, Model, Origin, Pooling, REGISTRY, Remote, RemoteFile, Usage};
use super::{Embedder, Purpose, lock, unit_vector};
use crate::{Error, Result};

/// A batch is padded to its longest text, so small batches of similar texts waste least.
const BATCH: usize = 16;

struct Onnx {
    model: Model,
    session: Mutex<TextEmbedding>,
    dimensions: usize,
    batch: usize,
}

/// Describes a model of fastembed's catalogue, by fastembed's name for it or by its repository.
pub(super) fn from_catalogue(name: &str) -> Result<Model> {
    let mut catalogue = TextEmbedding::list_supported_models();
    // A quantised model's name extends the plain one's, so a repository that holds both means the plain one.
    catalogue.sort_by_cached_key(|info| format!("{:?}", info.model));
    let variant = name.parse::<EmbeddingModel>().ok();
    let found = catalogue
        .iter()
        .find(|info| Some(&info.model) == variant.as_ref() || info.model_code.eq_ignore_ascii_case(name));
    let Some(info) = found else {
        let pinned = REGISTRY.iter().filter_map(|entry| entry.name.strip_prefix(FASTEMBED)).map(str::to_owned);
        let names: Vec<_> = pinned.chain(catalogue.iter().map(|info| format!("{:?}", info.model))).collect();
        return Err(Error::Invalid(format!(
            "fastembed has no model {name:?}. After {FASTEMBED} put one of {}",
            names.join(", ")
        )));
    };
    let paths = ["config.json", "tokenizer.json", "tokenizer_config.json", &info.model_file];
    let paths = paths.into_iter().chain(info.additional_files.iter().map(String::as_str));
    let files = paths.map(|path| RemoteFile { path: path.into(), size: None, sha256: None }).collect();
    let pooling = match TextEmbedding::get_default_pooling_method(&info.model) {
        Some(fastembed::Pooling::Mean) => Pooling::Mean,
        _ => Pooling::Cls,
    };
    let (query, passage) = prefixes(&info.model_code.to_lowercase());
    Ok(Model {
        name: format!("{FASTEMBED}{:?}", info.model),
        origin: Origin::Hub(Remote { repository: info.model_code.clone(), revision: "main".into(), files }),
        weights: info.model_file.clone(),
        usage: Usage { pooling, query_prefix: query.into(), passage_prefix: passage.into(), ..Usage::default() },
    })
}

/// The query and passage prefixes that a family of models was trained with. fastembed leaves them to its caller.
fn prefixes(repository: &str) -> (&'static str, &'static str) {
    let is_any = |families: &[&str]| families.iter().any(|family| repository.contains(family));
    if is_any(&["-e5-"]) {
        ("query: ", "passage: ")
    } else if is_any(&["nomic-embed", "modernbert-embed"]) {
        ("search_query: ", "search_document: ")
    } else if is_any(&["embeddinggemma"]) {
        ("task: search result | query: ", "title: none | text: ")
    } else if is_any(&["arctic-embed", "mxbai-embed", "bge-small-en", "bge-base-en", "bge-large-en"]) {
        ("Represent this sentence for searching relevant passages: ", "")
    } else {
        ("", "")
    }
}

/// Looks for ONNX Runtime before it calls `fetch`, so that nothing is downloaded in vain.
pub(super) fn load(model: &Model, fetch: impl FnOnce() -> Result<PathBuf>) -> Result<Arc<dyn Embedder>> {
    let options = runtime_options(&model.name)?.with_max_length(model.usage.max_tokens);
    let files = read_files(model, &fetch()?).map_err(|problem| model.unusable(problem))?;
    // Such a graph scales its activations by the whole batch, and a vector must depend on its own text alone.
    let scales_by_batch = memchr::memmem::find(&files.onnx_file, b"DynamicQuantize").is_some();
    let mut session =
        TextEmbedding::try_new_from_user_defined(files, options).map_err(|error| model.unusable(error))?;
    let probe = session.embed(["a"], None).map_err(|error| model.unusable(error))?;
    Ok(Arc::new(Onnx {
        model: model.clone(),
        session: Mutex::new(session),
        dimensions: probe.first().map_or(0, Vec::len),
        batch: if scales_by_batch { 1 } else { BATCH },
    }))
}

/// Loads the library here, because fastembed would panic if it were missing.
fn runtime_options(model: &str) -> Result<InitOptionsUserDefined> {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    let library = env_path("ORT_DYLIB_PATH").unwrap_or_else(|| format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}").into());
    let unavailable = |error: &dyn std::fmt::Display| {
        let advice = "Install ONNX Runtime 1.24 or later and set ORT_DYLIB_PATH to its library, or choose a model of the built-in engine";
        Error::model(model, format!("ONNX Runtime cannot be loaded ({error})"), advice)
    };
    // A process may have only one.
    static ENVIRONMENT: Mutex<Option<ort::environment::Environment>> = Mutex::new(None);
    let mut shared = lock(&ENVIRONMENT);
    if shared.is_none() {
        let builder = ort::init_from(library).map_err(|error| unavailable(&error))?;
        // This fails when the program around ibid has made its own, which fastembed then finds.
        *shared = builder.with_telemetry(false).build().ok();
    }
    let mut options = InitOptionsUserDefined::new();
    options.environment.clone_from(&shared);
    Ok(options)
}

fn read_files(model: &Model, folder: &Path) -> Result<UserDefinedEmbeddingModel, String> {
    let read = |file: &str| fs::read(folder.join(file)).map_err(|error| format!("{file} cannot be read ({error})"));
    // fastembed insists on these two settings, which a folder may leave out.
    let settings = read_json(folder, "tokenizer_config.json")?;
    let setting = |name: &str, default| settings.get(name).filter(|value| !value.is_null()).cloned().unwrap_or(default);
    let settings = json!({
        "model_max_length": setting("model_max_length", json!(model.usage.max_tokens)),
        "pad_token": setting("pad_token", json!("[PAD]")),
    });
    let tokenizer = TokenizerFiles {
        tokenizer_file: read("tokenizer.json")?,
        config_file: read("config.json")?,
        // tokenizer.json lists the special tokens too.
        special_tokens_map_file: b"{}".into(),
        tokenizer_config_file: settings.to_string().into(),
    };
    let mut files =
        UserDefinedEmbeddingModel::new(read(&model.weights)?, tokenizer).with_pooling(match model.usage.pooling {
            Pooling::Mean => fastembed::Pooling::Mean,
            Pooling::Cls => fastembed::Pooling::Cls,
        });
    let variant = model.name.strip_prefix(FASTEMBED).and_then(|name| name.parse::<EmbeddingModel>().ok());
    files.output_key = variant.and_then(|variant| TextEmbedding::get_model_info(&variant).ok()?.output_key.clone());
    // A large graph keeps its weights in files beside it, and names them.
    let graph = folder.join(&model.weights);
    for sibling in fs::read_dir(graph.parent().unwrap_or(folder)).map_err(|error| error.to_string())?.flatten() {
        let name = sibling.file_name().to_string_lossy().into_owned();
        let holds_data = name.ends_with("data") || name.ends_with("_value");
        if holds_data && memchr::memmem::find(&files.onnx_file, name.as_bytes()).is_some() {
            let bytes = fs::read(sibling.path()).map_err(|error| format!("{name} cannot be read ({error})"))?;
            files = files.with_external_initializer(name, bytes);
        }
    }
    Ok(files)
}

impl Embedder for Onnx {
    fn name(&self) -> &str {
        &self.model.name
    }

    fn dimensions(&self) -> usize {
        self.dimensions
    }

    fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
        let mut order: Vec<_> = (0..texts.len()).collect();
        order.sort_by_key(|&index| texts[index].len());
        let mut vectors = vec![Vec::new(); texts.len()];
        for batch in order.chunks(self.batch) {
            let inputs: Vec<_> = batch.iter().map(|&index| self.model.usage.prefixed(texts[index], purpose)).collect();
            let outputs = lock(&self.session).embed(&inputs, None).map_err(|error| self.model.unusable(error))?;
            for (&index, vector) in batch.iter().zip(outputs) {
                vectors[index] = unit_vector(&self.model.name, vector)?;
            }
        }
        Ok(vectors)
    }
}
