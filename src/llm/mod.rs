//! Asks a language model, through any OpenAI-compatible endpoint.
//!
//! The model only proposes. The dream decides what is believed, and nothing here writes to the store.

mod client;
mod decide;
mod propose;
mod split;
mod summarise;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(crate) use self::client::{Client, Failure};
pub(crate) use self::decide::{Decision, Known, decide, invents_names};
pub(crate) use self::propose::{KINDS, Proposed, propose};
pub(crate) use self::summarise::{summarise_chat, summarise_memories};

/// A language model to dream with. The store's `config.toml` can hold the same, as its `[llm]` table.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Llm {
    pub(crate) url: String,
    pub(crate) model: Option<String>,
    pub(crate) context: Option<usize>,
    pub(crate) key_env: Option<String>,
    pub(crate) timeout_seconds: Option<u32>,
    pub(crate) parallel: Option<usize>,
}

impl Llm {
    /// `url` is the base of the API, such as `http://127.0.0.1:8080/v1`. Chats are sent there.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), model: None, context: None, key_env: None, timeout_seconds: None, parallel: None }
    }

    /// The model's name, which a server with one model does not need.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.model = Some(model.into());
        self
    }

    /// The tokens that a request and its reply may take together. By default 4,096.
    pub fn context(mut self, tokens: usize) -> Self {
        self.context = Some(tokens);
        self
    }

    /// The environment variable that holds the key. By default `IBID_LLM_KEY`.
    pub fn key_env(mut self, variable: impl Into<String>) -> Self {
        self.key_env = Some(variable.into());
        self
    }

    /// How long one request may take, in whole seconds. By default five minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout_seconds = Some(timeout.as_secs().try_into().unwrap_or(u32::MAX));
        self
    }

    /// How many chats are read at once. By default one, which suits a local server.
    pub fn parallel(mut self, chats: usize) -> Self {
        self.parallel = Some(chats);
        self
    }

    /// Fills what is unset from `configured`, but only for the same endpoint: its key must go to no other.
    pub(crate) fn or(self, configured: Option<Self>) -> Self {
        let is_same = |other: &Self| other.url.trim_end_matches('/') == self.url.trim_end_matches('/');
        let Some(other) = configured.filter(is_same) else { return self };
        Self {
            url: self.url,
            model: self.model.or(other.model),
            context: self.context.or(other.context),
            key_env: self.key_env.or(other.key_env),
            timeout_seconds: self.timeout_seconds.or(other.timeout_seconds),
            parallel: self.parallel.or(other.parallel),
        }
    }
}

/// What a dream asked of its language model.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LlmReport {
    /// Where the requests went.
    pub url: String,
    /// Requests sent, the retries among them.
    pub requests: u64,
    /// Requests that repeated a failed one.
    pub retries: u64,
    /// Tokens read, as the server counted them.
    pub prompt_tokens: u64,
    /// Tokens written, likewise.
    pub completion_tokens: u64,
    /// Memories that the model proposed.
    pub proposed: u64,
    /// How many of them were dropped, by reason: `empty`, `not_in_message`, `assistants_words`, `not_own_words` or
    /// `unsupported`.
    pub dropped: BTreeMap<&'static str, u64>,
    /// In a dry run, the requests that would read the chats.
    pub would_send: Vec<LlmRequest>,
}

/// A request that a dry run held back.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LlmRequest {
    /// `memories` or `chat_summary`.
    pub purpose: &'static str,
    /// The system message.
    pub instructions: String,
    /// The chat's text, as JSON.
    pub data: String,
    /// An estimate of both, on the high side.
    pub tokens: usize,
}
