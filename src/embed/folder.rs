//! Describes a model in a user's folder, from the files that sentence-transformers saves.

use std::path::Path;
use std::{fs, io};

use serde_json::Value;

use super::bert::Architecture;
use super::cache::sha256_of;
use super::model::{Model, Origin, Pooling, REGISTRY, Usage};
use crate::util::RealPath;
use crate::{Error, Result};

pub(super) const ADVICE: &str = "Give a folder with the config.json and tokenizer.json of an embedding model, and its model.safetensors (BERT or ModernBERT) or model.onnx (any kind)";

/// In order of preference.
const WEIGHTS: [&str; 6] = [
    "model.safetensors",
    "model.onnx",
    "onnx/model.onnx",
    "model_optimized.onnx",
    "model_quantized.onnx",
    "onnx/model_quantized.onnx",
];

pub(super) fn describe(folder: &Path) -> Result<Model> {
    read_model(folder).map_err(|problem| Error::model(folder.display().to_string(), problem, ADVICE))
}

fn read_model(folder: &Path) -> Result<Model, String> {
    let folder = folder.real_path().map_err(|error| error.to_string())?;
    let name = folder.to_str().ok_or("its path is not UTF-8")?.to_owned();
    let mut present = WEIGHTS.into_iter().filter(|file| folder.join(file).is_file());
    let mut weights = present.next().ok_or("the folder holds no weights")?;
    if let Some(missing) = ["config.json", "tokenizer.json"].into_iter().find(|file| !folder.join(file).is_file()) {
        return Err(format!("the folder has no {missing}"));
    }
    // Repositories often hold both formats, and the built-in engine runs few architectures.
    if weights == WEIGHTS[0] && Architecture::of(&read_json(&folder, "config.json")?).is_none() {
        weights = present.next().unwrap_or(weights);
    }
    let usage = read_usage(&folder)?;
    Ok(Model { name, origin: Origin::Folder(folder), weights: weights.to_owned(), usage })
}

fn read_usage(folder: &Path) -> Result<Usage, String> {
    let mut usage = registered_usage(folder).unwrap_or_default();
    let mut pooling_folder = "1_Pooling";
    let modules = read_json(folder, "modules.json")?;
    for module in modules.as_array().into_iter().flatten() {
        match module["type"].as_str().and_then(|class| class.rsplit('.').next()).unwrap_or_default() {
            "Transformer" | "Normalize" => {}
            "Pooling" => pooling_folder = module["path"].as_str().unwrap_or(pooling_folder),
            other => return Err(format!("modules.json lists a {other} module, which ibid cannot run")),
        }
    }
    if let Some(pooling) = pooling_of(&read_json(folder, &format!("{pooling_folder}/config.json"))?)? {
        usage.pooling = pooling;
    }
    if let Some(length) = read_json(folder, "sentence_bert_config.json")?["max_seq_length"].as_u64() {
        usage.max_tokens = usize::try_from(length).unwrap_or(usize::MAX);
    }
    let settings = read_json(folder, "config_sentence_transformers.json")?;
    let prompt = |name: &str| settings["prompts"][name].as_str().filter(|prompt| !prompt.is_empty()).map(str::to_owned);
    usage.query_prefix = prompt("query").unwrap_or(usage.query_prefix);
    usage.passage_prefix = prompt("document").or_else(|| prompt("passage")).unwrap_or(usage.passage_prefix);
    Ok(usage)
}

/// Knows a copy of a registry model by its configuration, since no file of E5 names its prefixes.
fn registered_usage(folder: &Path) -> Option<Usage> {
    let checksum = Some(sha256_of(&folder.join("config.json")).ok()?);
    let entry = REGISTRY.iter().find(|entry| entry.remote.files.iter().any(|file| file.sha256 == checksum))?;
    // A store that knows the model by its folder holds its vectors as they come.
    Some(Usage { centre: Vec::new(), ..entry.usage.clone() })
}

/// Older files have a flag for each mode, and newer ones name the mode.
fn pooling_of(config: &Value) -> Result<Option<Pooling>, String> {
    let flags = config.as_object().into_iter().flatten().filter(|(_, value)| **value == true);
    let flagged = flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    let modes: Vec<_> = config["pooling_mode"].as_str().map_or_else(|| flagged.collect(), |mode| vec![mode]);
    match modes[..] {
        [] => Ok(None),
        ["mean" | "mean_tokens"] => Ok(Some(Pooling::Mean)),
        ["cls" | "cls_token"] => Ok(Some(Pooling::Cls)),
        _ => Err(format!("it pools by {}, and ibid pools only by the mean or the first token", modes.join(" and "))),
    }
}

/// A missing file reads as null.
pub(super) fn read_json(folder: &Path, file: &str) -> Result<Value, String> {
    match fs::read(folder.join(file)) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| format!("{file} is not valid JSON ({error})")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Value::Null),
        Err(error) => Err(format!("{file} cannot be read ({error})")),
    }
}
