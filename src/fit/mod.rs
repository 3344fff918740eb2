//! Fits weights of `models/`, whose README says which command makes which. This serves `ibid fit`, and is not part of
//! the stable API.

mod descent;
mod examples;
mod needs;
mod recall;

pub use self::needs::needs;
pub use self::recall::recall;
use crate::error::{Error, Result};
use crate::judge::{self, Conversation, Language};

/// Each encoder's name in a file's, and the languages that it is fitted on.
const ENCODERS: [(Language, &str, &[&str]); 2] =
    [(Language::English, "english", &["en"]), (Language::Other, "multilingual", &["en", "ko", "zh"])];

/// From a chat as `[is_with_agent, [[is_user, text], …]]` to what the tuned encoder is shown of it, both as JSON.
pub fn windows(chat: &str) -> Result<String> {
    let bad = |error: serde_json::Error| Error::Invalid(format!("that is no chat as the fit writes one: {error}"));
    let (is_with_agent, turns): (bool, Vec<(bool, String)>) = serde_json::from_str(chat).map_err(bad)?;
    let (wanted, turns) =
        ((0..turns.len()).collect(), turns.iter().map(|(is_user, text)| (*is_user, text.as_str())).collect());
    serde_json::to_string(&judge::windows(&Conversation { turns, wanted, is_with_agent })).map_err(bad)
}
