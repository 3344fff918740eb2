//! Text to token ids.

use std::path::Path;

use tokenizers::{PostProcessor, TruncationParams};

pub(super) struct Tokenizer(tokenizers::Tokenizer);

impl Tokenizer {
    pub fn load(folder: &Path, _prepared: &Path, max_tokens: usize) -> Result<Self, String> {
        let unreadable = |error| format!("tokenizer.json cannot be read ({error})");
        let mut tokenizer = tokenizers::Tokenizer::from_file(folder.join("tokenizer.json")).map_err(unreadable)?;
        if max_tokens <= tokenizer.get_post_processor().map_or(0, |processor| processor.added_tokens(false)) {
            return Err(format!("its limit of {max_tokens} tokens leaves no room for text"));
        }
        // The file may ask for padding and a limit of its own.
        let truncation = TruncationParams { max_length: max_tokens, ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(unreadable)?;
        Ok(Self(tokenizer))
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>, String> {
        let encoding = self.0.encode_fast(text, true).map_err(|error| format!("its tokenizer failed ({error})"))?;
        Ok(encoding.get_ids().to_vec())
    }
}
