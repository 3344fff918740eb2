//! Where each architecture keeps its tensors in a checkpoint.
//!
//! The encoder takes a norm to follow its block. So ModernBERT's norm before a block counts as the one after the
//! block before, and its final norm as the one after the last.

use super::config::Config;

pub(super) const POSITIONS: &str = "embeddings.position_embeddings.weight";
pub(super) const TOKEN_TYPES: &str = "embeddings.token_type_embeddings.weight";

/// One product of a layer: the modules whose weights are stacked in it, and the size of each.
pub(super) struct Dense {
    pub modules: Vec<String>,
    pub inputs: usize,
    pub outputs: usize,
}

pub(super) fn words(config: &Config) -> &'static str {
    if config.is_modern() { "embeddings.tok_embeddings.weight" } else { "embeddings.word_embeddings.weight" }
}

pub(super) fn input_norm(config: &Config) -> &'static str {
    if config.is_modern() { "embeddings.norm" } else { "embeddings.LayerNorm" }
}

/// The norms after a layer's attention, and after its feed-forward block.
pub(super) fn norms(config: &Config, layer: usize) -> [String; 2] {
    if !config.is_modern() {
        return ["attention.output", "output"].map(|block| format!("encoder.layer.{layer}.{block}.LayerNorm"));
    }
    let next = layer + 1;
    let last = if next == config.num_hidden_layers { "final_norm".into() } else { format!("layers.{next}.attn_norm") };
    [format!("layers.{layer}.mlp_norm"), last]
}

/// A layer's products, in the order that they are applied.
pub(super) fn dense_parts(config: &Config, layer: usize) -> [Dense; 4] {
    let (hidden, inner) = (config.hidden_size, config.intermediate_size);
    let layers = if config.is_modern() { "layers" } else { "encoder.layer" };
    let dense = |modules: &[&str], inputs, outputs| {
        let modules = modules.iter().map(|module| format!("{layers}.{layer}.{module}")).collect();
        Dense { modules, inputs, outputs }
    };
    if config.is_modern() {
        [
            dense(&["attn.Wqkv"], hidden, hidden.saturating_mul(3)),
            dense(&["attn.Wo"], hidden, hidden),
            dense(&["mlp.Wi"], hidden, inner.saturating_mul(2)),
            dense(&["mlp.Wo"], inner, hidden),
        ]
    } else {
        [
            dense(&["attention.self.query", "attention.self.key", "attention.self.value"], hidden, hidden),
            dense(&["attention.output.dense"], hidden, hidden),
            dense(&["intermediate.dense"], hidden, inner),
            dense(&["output.dense"], inner, hidden),
        ]
    }
}

/// The names of a layer's dense weights.
pub(super) fn dense_weights(config: &Config, layer: usize) -> impl Iterator<Item = String> + use<> {
    dense_parts(config, layer).into_iter().flat_map(|dense| dense.modules).map(|module| module + ".weight")
}
