//! What `config.json` says of the encoder's shape.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::{attention, linear};
use crate::embed::folder::read_json;

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::embed) enum Architecture {
    /// Learnt positions, and a norm on the residual stream after each block.
    #[default]
    Bert,
    /// Rotary positions, local attention in most layers, a gated feed-forward block, and a norm before each block.
    ModernBert,
}

impl Architecture {
    /// The one that a `config.json` names, if the built-in engine runs it.
    pub fn of(config: &Value) -> Option<Self> {
        Self::deserialize(&config["model_type"]).ok()
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Activation {
    #[default]
    Gelu,
    Silu,
}

#[derive(Deserialize)]
pub(super) struct Config {
    #[serde(default, rename = "model_type")]
    pub architecture: Architecture,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    layer_norm_eps: Option<f32>,
    hidden_act: Option<Activation>,
    // The rest are ModernBERT's. Its files may hold BERT's keys too, which then mean nothing.
    norm_eps: Option<f32>,
    hidden_activation: Option<Activation>,
    local_attention: Option<usize>,
    global_attn_every_n_layers: Option<usize>,
    global_rope_theta: Option<f32>,
    local_rope_theta: Option<f32>,
    // transformers 5 writes these two in place of the three above.
    layer_types: Option<Vec<String>>,
    #[serde(default)]
    rope_parameters: Value,
}

const GLOBAL: &str = "full_attention";
const LOCAL: &str = "sliding_attention";

impl Config {
    pub fn read(folder: &Path) -> Result<Self, String> {
        let json = read_json(folder, "config.json")?;
        let require = |key: &str, found: &Value, supported: &[&str]| match found.as_str() {
            Some(found) if !supported.contains(&found) => {
                Err(format!("its {key} is {found}, and the built-in engine runs only {}", supported.join(" and ")))
            }
            _ => Ok(()),
        };
        require("model_type", &json["model_type"], &["bert", "modernbert"])?;
        for key in ["hidden_act", "hidden_activation"] {
            require(key, &json[key], &["gelu", "silu"])?;
        }
        for rope in [&json["rope_scaling"], &json["rope_parameters"][GLOBAL], &json["rope_parameters"][LOCAL]] {
            require("rope_type", &rope["rope_type"], &["default"])?;
        }
        let config = Self::deserialize(&json)
            .map_err(|error| format!("config.json does not describe a BERT model ({error})"))?;
        if config.architecture == Architecture::Bert {
            require("position_embedding_type", &json["position_embedding_type"], &["absolute"])?;
        }
        let divides = |size: usize, step: usize| size > 0 && size.is_multiple_of(step);
        if !(config.num_hidden_layers > 0
            && divides(config.hidden_size, linear::PANEL)
            && divides(config.intermediate_size, linear::PANEL)
            && divides(config.hidden_size, config.num_attention_heads.saturating_mul(attention::GROUP)))
        {
            return Err("config.json gives layer sizes that the built-in engine cannot run".into());
        }
        Ok(config)
    }

    pub fn is_modern(&self) -> bool {
        self.architecture == Architecture::ModernBert
    }

    pub fn epsilon(&self) -> f32 {
        if self.is_modern() { self.norm_eps.unwrap_or(1e-5) } else { self.layer_norm_eps.unwrap_or(1e-12) }
    }

    pub fn activation(&self) -> Activation {
        if self.is_modern() { self.hidden_activation } else { self.hidden_act }.unwrap_or_default()
    }

    /// How many tokens to either side a token attends to in this layer, if not to all.
    pub fn reach(&self, layer: usize) -> Option<usize> {
        let is_local = match &self.layer_types {
            Some(types) => types.get(layer).is_some_and(|kind| kind == LOCAL),
            None => !layer.is_multiple_of(self.global_attn_every_n_layers.unwrap_or(3)),
        };
        (self.is_modern() && is_local).then_some(self.local_attention.unwrap_or(128) / 2)
    }

    /// The base of this layer's rotary frequencies, if it has any.
    pub fn rotary_base(&self, layer: usize) -> Option<f32> {
        let (kind, older) = match self.reach(layer) {
            Some(_) => (LOCAL, self.local_rope_theta.unwrap_or(10_000.0)),
            None => (GLOBAL, self.global_rope_theta.unwrap_or(160_000.0)),
        };
        self.is_modern().then(|| self.rope_parameters[kind]["rope_theta"].as_f64().map_or(older, |base| base as f32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(keys: &str) -> Result<Config, String> {
        let folder = tempfile::tempdir().unwrap();
        let sizes = r#""model_type": "modernbert", "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 3,
            "num_attention_heads": 2, "max_position_embeddings": 99, "local_attention": 16"#;
        std::fs::write(folder.path().join("config.json"), format!("{{{sizes}, {keys}}}")).unwrap();
        Config::read(folder.path())
    }

    #[test]
    fn both_ways_to_describe_modernbert_agree() {
        let older = r#""global_attn_every_n_layers": 2, "global_rope_theta": 900, "local_rope_theta": 70.0"#;
        let newer = r#""layer_types": ["full_attention", "sliding_attention", "full_attention"],
            "rope_parameters": {"full_attention": {"rope_theta": 900}, "sliding_attention": {"rope_theta": 70.0}}"#;
        for config in [older, newer].map(|keys| read(keys).unwrap()) {
            let layers = [0, 1, 2].map(|layer| (config.reach(layer), config.rotary_base(layer)));
            assert_eq!(layers, [(None, Some(900.0)), (Some(8), Some(70.0)), (None, Some(900.0))]);
        }
    }

    #[test]
    fn what_cannot_be_run_is_named() {
        assert!(read(r#""hidden_activation": "relu""#).is_err_and(|problem| problem.contains("relu")));
        assert!(read(r#""rope_scaling": {"rope_type": "yarn"}"#).is_err_and(|problem| problem.contains("yarn")));
    }
}
