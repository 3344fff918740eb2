//! Asks for JSON that fits a schema, retries within bounds, and counts what it cost.

use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{HeaderValue, Uri};

use super::{Llm, LlmReport, LlmRequest};
use crate::advice;
use crate::error::{Error, Result};
use crate::text::estimate_tokens;
use crate::util::{agent_config, proxy_for};

const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that asks for a longer pause is left for the next dream.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const SMALLEST_CONTEXT: usize = 2048;
/// Models overlook more in a longer text, whatever their context.
const MOST_DATA_TOKENS: usize = 4000;
const MOST_REPLY_TOKENS: usize = 4096;
const MOST_REPLY_BYTES: u64 = 1 << 20;
/// The chat template, and the JSON around the data.
const FRAME_TOKENS: usize = 64;
/// The `reasoning_effort` to ask for, in turn: once a reply is spent on reasoning, and whenever the server refuses one.
const EFFORTS: [Option<&str>; 4] = [None, Some("none"), Some("low"), None];

/// Why a request gave nothing.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("the request does not fit the model's context. {}", advice::SET_LLM_CONTEXT)]
    TooLong,
    /// The trouble is with this request, and another may succeed.
    #[error("{0}")]
    Unusable(String),
    /// The trouble is with the server, or with how it is called.
    #[error("{0}")]
    Unavailable(String),
}

pub(super) struct Question<'a> {
    pub purpose: &'static str,
    pub instructions: &'a str,
    /// Stored text travels only here, as JSON strings, which it cannot break out of.
    pub data: Value,
    pub schema: Value,
}

/// A failed attempt, with the least pause before the next if another is of any use.
struct Setback(Failure, Option<Duration>);

/// What the client has learnt about how to ask this server.
#[derive(Clone, Copy, PartialEq)]
struct Dialect {
    refuses_sampling: bool,
    effort: usize,
}

pub(crate) struct Client {
    agent: Agent,
    url: String,
    model: Option<String>,
    key: Option<String>,
    key_env: String,
    context: usize,
    pub parallel: usize,
    is_dry: bool,
    /// Reasoning models refuse `max_tokens` and `temperature`.
    refuses_sampling: AtomicBool,
    /// A place in [`EFFORTS`].
    effort: AtomicUsize,
    report: Mutex<LlmReport>,
}

impl Client {
    pub fn new(llm: &Llm, is_dry: bool) -> Result<Self> {
        let invalid = |problem: &str| Err(Error::Invalid(problem.to_owned()));
        // The address is not echoed, since a faulty one may hold a key.
        let is_plain = |uri: &Uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.host().is_some_and(|host| !host.is_empty())
                && !llm.url.contains(['@', '?', '#'])
        };
        let Some(uri) = llm.url.parse::<Uri>().ok().filter(is_plain) else {
            return invalid(
                "the LLM's address must be like http://127.0.0.1:8080/v1, with no password or query. \
                 A key goes in IBID_LLM_KEY",
            );
        };
        let (context, seconds) = (llm.context.unwrap_or(4096), llm.timeout_seconds.unwrap_or(300));
        if context < SMALLEST_CONTEXT {
            return invalid(&format!("the LLM's context must be at least {SMALLEST_CONTEXT} tokens"));
        }
        if seconds == 0 || llm.parallel == Some(0) {
            return invalid("the LLM's `timeout_seconds` and `parallel` must be at least 1");
        }
        let key_env = llm.key_env.clone().unwrap_or_else(|| "IBID_LLM_KEY".into());
        let key = std::env::var(&key_env).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        if key.is_none() && llm.key_env.is_some() && !is_dry {
            return invalid("the variable that `key_env` names is not set. Give a variable's name there, not the key");
        }
        if key.as_ref().is_some_and(|key| HeaderValue::from_str(key).is_err()) {
            return invalid(&format!("{key_env} holds characters that no key has. Set it again"));
        }
        let base = llm.url.trim_end_matches('/').trim_end_matches("/chat/completions");
        let url = format!("{base}{}/chat/completions", if uri.path() == "/" { "/v1" } else { "" });
        Ok(Self {
            agent: agent(&uri, Duration::from_secs(seconds.into()))?,
            report: Mutex::new(LlmReport { url: url.clone(), ..LlmReport::default() }),
            url,
            model: llm.model.clone(),
            key,
            key_env,
            context,
            parallel: llm.parallel.unwrap_or(1),
            is_dry,
            refuses_sampling: AtomicBool::new(false),
            effort: AtomicUsize::new(0),
        })
    }

    /// For the log of dreams.
    pub fn name(&self) -> String {
        self.model.as_ref().map_or_else(|| "llm".to_owned(), |model| format!("llm {model}"))
    }

    pub fn report(&self) -> MutexGuard<'_, LlmReport> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn reply_tokens(&self) -> usize {
        (self.context / 3).min(MOST_REPLY_TOKENS)
    }

    /// Runs `work` with the tokens that its data may take, and with fewer if the server finds that too many.
    pub(super) fn fitting<T>(
        &self,
        instructions: &str,
        work: impl Fn(usize) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let taken = self.reply_tokens() + estimate_tokens(instructions) + FRAME_TOKENS;
        let room = self.context.saturating_sub(taken).min(MOST_DATA_TOKENS);
        let rooms = [room, room / 2, room / 4].into_iter().filter(|&room| room >= 2 * FRAME_TOKENS);
        rooms.map(work).find(|result| !matches!(result, Err(Failure::TooLong))).unwrap_or(Err(Failure::TooLong))
    }

    /// A dry run notes the question, and answers with the default.
    pub(super) fn ask<T: DeserializeOwned + Default>(&self, question: &Question<'_>) -> Result<T, Failure> {
        if self.is_dry {
            let (instructions, data) = (question.instructions.to_owned(), question.data.to_string());
            let tokens = estimate_tokens(&instructions) + estimate_tokens(&data);
            self.report().would_send.push(LlmRequest { purpose: question.purpose, instructions, data, tokens });
            return Ok(T::default());
        }
        let mut attempt = 0;
        loop {
            let dialect = self.dialect();
            match self.attempt(question, attempt, dialect) {
                Ok(answer) => return Ok(answer),
                // It changes only a few times, so this costs no attempt.
                Err(Setback(Failure::Unusable(_), _)) if self.dialect() != dialect => self.report().retries += 1,
                Err(Setback(_, Some(pause))) if attempt + 1 < ATTEMPTS && pause <= LONGEST_PAUSE => {
                    std::thread::sleep(pause.max(FIRST_PAUSE * 2u32.pow(attempt)));
                    self.report().retries += 1;
                    attempt += 1;
                }
                Err(Setback(failure, _)) => return Err(failure),
            }
        }
    }

    fn dialect(&self) -> Dialect {
        Dialect {
            refuses_sampling: self.refuses_sampling.load(Ordering::Relaxed),
            effort: self.effort.load(Ordering::Relaxed),
        }
    }

    fn body(&self, question: &Question<'_>, attempt: u32, dialect: Dialect) -> Value {
        let mut body = json!({
            "messages": [
                { "role": "system", "content": question.instructions },
                // Chat templates open their special tokens with `<`, and a server would read them as such.
                { "role": "user", "content": question.data.to_string().replace("<|", "\\u003c|") },
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": { "name": question.purpose, "strict": true, "schema": question.schema },
            },
        });
        if let Some(model) = &self.model {
            body["model"] = json!(model);
        }
        if let Some(effort) = EFFORTS[dialect.effort] {
            body["reasoning_effort"] = json!(effort);
        }
        if dialect.refuses_sampling {
            body["max_completion_tokens"] = json!(self.reply_tokens());
        } else {
            // At zero, a retry would get the same faulty reply.
            body["temperature"] = json!(f64::from(attempt) / 4.0);
            body["max_tokens"] = json!(self.reply_tokens());
        }
        body
    }

    fn attempt<T: DeserializeOwned>(
        &self,
        question: &Question<'_>,
        attempt: u32,
        dialect: Dialect,
    ) -> Result<T, Setback> {
        let mut request = self.agent.post(&self.url).header("Content-Type", "application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let unreachable = |error: ureq::Error| {
            let problem = format!("{} gave no answer ({error}). Check that the server runs, and its address", self.url);
            Setback(Failure::Unavailable(problem), Some(Duration::ZERO))
        };
        self.report().requests += 1;
        let mut response = request.send(self.body(question, attempt, dialect).to_string()).map_err(unreachable)?;
        let bytes = response.body_mut().with_config().limit(MOST_REPLY_BYTES).read_to_vec().map_err(unreachable)?;
        if !response.status().is_success() {
            let pause = response.headers().get("retry-after").and_then(|value| pause_of(value.to_str().ok()?));
            return Err(self.refusal(response.status().as_u16(), &String::from_utf8_lossy(&bytes), pause, dialect));
        }
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let (used, mut report) = (|name: &str| reply["usage"][name].as_u64().unwrap_or(0), self.report());
        report.prompt_tokens = report.prompt_tokens.saturating_add(used("prompt_tokens"));
        report.completion_tokens = report.completion_tokens.saturating_add(used("completion_tokens"));
        if was_cut(&format!("{} {}", question.instructions, question.data), used("prompt_tokens")) {
            return Err(Setback(Failure::TooLong, None));
        }
        let choice = &reply["choices"][0];
        choice["message"]["content"].as_str().and_then(object_in).ok_or_else(|| {
            let problem = match choice["finish_reason"].as_str() {
                Some("length") if is_spent_on_reasoning(&choice["message"]) => {
                    self.effort.fetch_max(1, Ordering::Relaxed);
                    &format!(
                        "the model spent its reply on reasoning. {}, or choose a model that does not reason",
                        advice::RAISE_LLM_CONTEXT
                    )
                }
                Some("length") => &format!(
                    "the model's reply was cut off. {}, a third of which it may take",
                    advice::RAISE_LLM_CONTEXT
                ),
                _ => "the reply is not the JSON that was asked for. Check that the server supports JSON schemas",
            };
            Setback(Failure::Unusable(problem.into()), Some(Duration::ZERO))
        })
    }

    fn refusal(&self, status: u16, body: &str, pause: Option<Duration>, dialect: Dialect) -> Setback {
        let (lower, url) = (body.to_lowercase(), &self.url);
        let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        // Servers quote a wrong key back, whole or in part.
        let shown = self.key.as_ref().map_or_else(|| body.to_owned(), |key| body.replace(key, "[key]"));
        let shown: String = shown.chars().filter(|c| !c.is_control()).take(200).collect();
        let answered = |advice: &str| format!("{url} answered with status {status} ({shown}). {advice}");
        match status {
            401 | 403 => {
                let problem = format!("{url} refused the key, with status {status}. Check {}", self.key_env);
                Setback(Failure::Unavailable(problem), None)
            }
            400 if says(&["max_completion_tokens", "temperature"]) && !dialect.refuses_sampling => {
                self.refuses_sampling.store(true, Ordering::Relaxed);
                Setback(Failure::Unusable(answered("Dream again")), None)
            }
            400 | 422 if says(&["reasoning", "think"]) && EFFORTS[dialect.effort].is_some() => {
                self.effort.fetch_max(dialect.effort + 1, Ordering::Relaxed);
                Setback(Failure::Unusable(answered("Dream again")), None)
            }
            // llama.cpp. A bare "context" is in every error of a server that is written in Go.
            500 if says(&["context size", "context_size", "context length", "context shift", "context window"]) => {
                Setback(Failure::TooLong, None)
            }
            429 if says(&["insufficient_quota"]) => {
                Setback(Failure::Unavailable(answered("Check the account's credit with the provider")), None)
            }
            400 | 413 | 422 if status == 413 || says(&["context", "too long", "too many tokens"]) => {
                Setback(Failure::TooLong, None)
            }
            400 | 422 => Setback(Failure::Unusable(answered(&format!("Check {}", advice::CHECK_LLM_MODEL))), None),
            408 | 429 | 500.. => {
                Setback(Failure::Unavailable(answered("Dream again later")), Some(pause.unwrap_or_default()))
            }
            _ => Setback(
                Failure::Unavailable(answered(&format!("Check the address and {}", advice::CHECK_LLM_MODEL))),
                None,
            ),
        }
    }
}

/// Follows no redirect, and uses no proxy for this machine: chats go only where the user said.
fn agent(uri: &Uri, timeout: Duration) -> Result<Agent> {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let proxy = if is_local { None } else { proxy_for(&uri.to_string()).map_err(Error::Invalid)? };
    let config = agent_config(proxy)
        .http_status_as_error(false)
        .max_redirects(0)
        .max_redirects_will_error(false)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(timeout));
    Ok(config.build().new_agent())
}

/// Ollama cuts a prompt that passes its own context and answers all the same. Only its count of tokens shows it.
fn was_cut(prompt: &str, counted: u64) -> bool {
    let counted = usize::try_from(counted).unwrap_or(usize::MAX);
    // No tokenizer makes much less than a token of a word, or of six letters of another script.
    let words = prompt.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).count();
    let fewest = words * 9 / 10 + prompt.chars().filter(|c| !c.is_ascii() && c.is_alphabetic()).count() / 6;
    let fills_context = counted.abs_diff(counted.saturating_add(4) / SMALLEST_CONTEXT * SMALLEST_CONTEXT) <= 4;
    // No context is this small: such a server counts nothing, or only what it had not cached.
    counted >= SMALLEST_CONTEXT / 4 - 4 && (counted < fewest || fills_context && counted < estimate_tokens(prompt))
}

/// Of a reply that reached its limit.
fn is_spent_on_reasoning(message: &Value) -> bool {
    let text = |field: &str| message[field].as_str().unwrap_or_default().trim();
    text("content").is_empty()
        || text("content").starts_with("<think>")
        || ["reasoning", "reasoning_content"].iter().any(|field| !text(field).is_empty())
}

/// `Retry-After` holds seconds or a date.
fn pause_of(header: &str) -> Option<Duration> {
    let until = || {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header).ok()?;
        Some(time.duration_since(Timestamp::now()).try_into().unwrap_or_default())
    };
    header.trim().parse().ok().map(Duration::from_secs).or_else(until)
}

/// A server that does not enforce the schema may let the model think aloud first, or put a fence around its JSON.
fn object_in<T: DeserializeOwned>(content: &str) -> Option<T> {
    let thought = content.trim_start().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let answer = thought.map_or(content, |(_, answer)| answer);
    serde_json::from_str(answer.get(answer.find('{')?..=answer.rfind('}')?)?).ok()
}

/// An object in which every property is required, as strict mode demands.
pub(super) fn object(properties: &[(&str, Value)]) -> Value {
    let required: Vec<&str> = properties.iter().map(|(name, _)| *name).collect();
    let properties: serde_json::Map<_, _> =
        properties.iter().map(|(name, schema)| ((*name).to_owned(), schema.clone())).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// llama.cpp cannot build a grammar for 2,000 characters or more.
pub(super) fn string(most_chars: usize) -> Value {
    json!({ "type": "string", "maxLength": most_chars.min(1999) })
}

pub(super) fn one_of(choices: &[&str]) -> Value {
    json!({ "type": "string", "enum": choices })
}

pub(super) fn array(items: Value, most: usize) -> Value {
    json!({ "type": "array", "items": items, "maxItems": most })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!(pause_of(" 7"), Some(Duration::from_secs(7)));
        assert_eq!(pause_of("Wed, 21 Oct 2015 07:28:00 GMT"), Some(Duration::ZERO));
        assert!(pause_of("Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > LONGEST_PAUSE);
        assert_eq!(pause_of("soon"), None);
    }

    #[test]
    fn a_cut_shows_in_a_count_that_is_too_low_or_at_a_limit() {
        let prompt = "Incomprehensibilities notwithstanding, 12345678. ".repeat(700);
        assert!([1024, 2048, 4095].iter().all(|&counted| was_cut(&prompt, counted)));
        assert!([0, 100, 3000, 5000, u64::MAX].iter().all(|&counted| !was_cut(&prompt, counted)));
    }

    #[test]
    fn json_is_found_behind_thoughts_and_fences() {
        assert_eq!(object_in("<think>{no}</think>```json\n{\"a\": 1}\n```"), Some(json!({ "a": 1 })));
        for broken in ["", "} {", "{\"a\": [{\"b\": 1}"] {
            assert_eq!(object_in::<Value>(broken), None);
        }
    }

    #[test]
    fn an_address_may_be_a_host_a_base_or_the_whole_path() {
        for url in ["http://127.0.0.1:9", "http://127.0.0.1:9/v1/", "http://127.0.0.1:9/v1/chat/completions"] {
            assert_eq!(Client::new(&Llm::new(url), true).unwrap().url, "http://127.0.0.1:9/v1/chat/completions");
        }
    }
}
