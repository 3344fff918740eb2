//! Which of the two encoders reads a text.

use serde::{Deserialize, Serialize};

use crate::embed::{DEFAULT_MODEL, MULTILINGUAL_MODEL};
use crate::text::{is_cjk, language};

/// English has the small model, so that an English user never downloads the large one. That one reads English too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    English,
    Other,
}

impl Language {
    pub const ALL: [Self; 2] = [Self::English, Self::Other];

    pub fn of(text: &str) -> Self {
        // Korean or Chinese around long English names is still Korean or Chinese.
        let wide = text.chars().filter(|&c| is_cjk(c)).count();
        let mixed = wide >= 4 && wide * 8 >= text.len() - wide * 3;
        if mixed || language::is_non_english(text) { Self::Other } else { Self::English }
    }

    pub fn model(self) -> &'static str {
        [DEFAULT_MODEL, MULTILINGUAL_MODEL][self as usize]
    }
}
