//! Live turns as model APIs spell them: `{role, content}`, with no ids.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::import::as_said;
use crate::types::derived_id;
use crate::{Error, Ibid, ImportReport, Message, Metadata, Result, Role};

/// What model APIs add to a message, which nobody need be warned of.
const OF_MODEL_APIS: [&str; 8] = [
    "annotations",
    "audio",
    "function_call",
    "reasoning",
    "reasoning_content",
    "refusal",
    "tool_call_id",
    "tool_calls",
];

/// Turns to add. A turn's own fields go before those that are given for all.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Turns {
    /// Only the new ones, or the whole chat again. One without a time is given the present.
    pub messages: Vec<Turn>,
    /// The chat to append to. By default a new one, whose id the report gives.
    pub chat_id: Option<String>,
    /// The chat's source. By default `native`.
    pub source: Option<String>,
    /// The chat's project.
    pub project: Option<String>,
    /// The chat's title.
    pub title: Option<String>,
    /// Put on each turn.
    #[serde(default)]
    pub metadata: Metadata,
}

/// `{role, content}`, or a message of the native format, whose ids may be left out.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Turn {
    /// user, assistant or tool. A system prompt is left out, and so is a tool's `content`.
    pub role: Option<String>,
    /// A string, or typed parts, of which the text is kept. Reasoning and a recalled pack are taken out.
    pub content: Option<Value>,
    /// In place of `content`, text to store exactly as it is.
    pub text: Option<String>,
    /// The other fields of a message, such as `message_id`, `time`, `speaker` (or `name`) and `metadata`.
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

/// What [`Turns`] come to.
pub(crate) struct Resolved {
    /// One that came without an id has an empty one.
    pub messages: Vec<Message>,
    left_out: u64,
    unknown: BTreeSet<String>,
}

impl Turn {
    /// A turn in the role `user`, `assistant` or `tool`.
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role: Some(role.into()), text: Some(text.into()), ..Self::default() }
    }

    /// `None` for a turn that is never stored.
    fn said(&self) -> Result<Option<(Role, String)>> {
        let role = match self.role.as_deref().map(|role| role.trim().to_ascii_lowercase()).as_deref() {
            None => return Err(Error::Invalid("it has no role. Give user or assistant".into())),
            Some("system" | "developer") => return Ok(None),
            Some("tool" | "function") if self.text.is_none() => return Ok(None),
            Some("human") => Role::User,
            Some("ai" | "model") => Role::Assistant,
            Some(role) => role.parse()?,
        };
        let parts = match (&self.text, &self.content) {
            (Some(text), None) => return Ok(Some((role, text.clone()))),
            (None, Some(Value::Array(parts))) => &parts[..],
            (None, Some(part @ (Value::String(_) | Value::Object(_)))) => std::slice::from_ref(part),
            (None, None) if OF_MODEL_APIS.iter().any(|field| self.fields.contains_key(*field)) => return Ok(None),
            _ => return Err(Error::Invalid("give it either `content`, as a string or parts, or `text`".into())),
        };
        let is_text = |part: &&Value| {
            matches!(part["type"].as_str(), None | Some("text" | "input_text" | "output_text"))
                && part["thought"] != true
        };
        let texts = parts.iter().filter(is_text).filter_map(|part| part.as_str().or(part["text"].as_str()));
        Ok(Some((role, as_said(role, texts))).filter(|(_, text)| !text.is_empty()))
    }
}

impl Turns {
    /// As messages, as for [`Recall::turns`](crate::Recall::turns). One that came without an id has an empty one.
    pub fn into_messages(self) -> Result<Vec<Message>> {
        Ok(self.resolve()?.messages)
    }

    pub(crate) fn resolve(self) -> Result<Resolved> {
        let fresh =
            || format!("chat-{}", derived_id(&[&fastrand::u128(..).to_string(), &jiff::Timestamp::now().to_string()]));
        let chat_id = self.chat_id.clone().unwrap_or_else(fresh);
        let mut resolved = Resolved { messages: Vec::new(), left_out: 0, unknown: BTreeSet::new() };
        for (turn, number) in self.messages.iter().zip(1..) {
            let message = self.message(turn, &chat_id, &mut resolved.unknown);
            match message.map_err(|error| Error::Invalid(format!("nothing was added. Turn {number}: {error}")))? {
                Some(message) => resolved.messages.push(message),
                None => resolved.left_out += 1,
            }
        }
        Ok(resolved)
    }

    fn message(&self, turn: &Turn, chat_id: &str, unknown: &mut BTreeSet<String>) -> Result<Option<Message>> {
        #[derive(Deserialize)]
        struct Native {
            #[serde(flatten)]
            message: Message,
            #[serde(flatten)]
            others: Map<String, Value>,
        }
        let Some((role, text)) = turn.said()? else { return Ok(None) };
        let mut fields = turn.fields.clone();
        fields.retain(|name, value| !value.is_null() && !OF_MODEL_APIS.contains(&name.as_str()));
        if fields.get("message_id").is_some_and(|id| id == "") {
            return Err(Error::Invalid("its message id is empty. Give one, or leave the field out".into()));
        }
        let defaults = [
            ("chat_id", chat_id.into()),
            ("message_id", "".into()),
            ("speaker", fields.remove("name").unwrap_or_default()),
            ("source", self.source.clone().into()),
            ("project", self.project.clone().into()),
            ("title", self.title.clone().into()),
            ("role", role.as_str().into()),
            ("text", text.into()),
        ];
        defaults.into_iter().for_each(|(name, value)| _ = fields.entry(name).or_insert(value));
        let Native { message, others } =
            serde_json::from_value(Value::Object(fields)).map_err(|error| Error::Invalid(error.to_string()))?;
        unknown.extend(others.into_iter().map(|(name, _)| name));
        Ok(Some(Message { metadata: self.metadata.updated(&message.metadata)?, ..message }))
    }
}

impl Ibid {
    /// As [`add`](Self::add), for turns that may have no ids. [`ImportReport::chat_ids`] says where they went.
    ///
    /// Such turns are appended, but for those that open the list and repeat a run of the stored chat. So a
    /// caller may send only what is new, or the whole chat each time.
    pub fn add_turns(&self, turns: Turns) -> Result<ImportReport> {
        self.add_resolved(turns.resolve()?)
    }

    pub(crate) fn add_resolved(&self, Resolved { messages, left_out, unknown }: Resolved) -> Result<ImportReport> {
        let mut report = self.store.add(&self.settled()?.in_sight(), messages, true)?;
        if left_out > 0 {
            report.skipped += left_out;
            report.skipped_because.insert("system prompt, tool traffic or turn without text".into(), left_out);
        }
        // The native format allows other fields, as a hit has. One may also be a slip.
        let ignored = || format!("A message has no fields {unknown:?}, so they were ignored");
        report.warnings.extend((!unknown.is_empty()).then(ignored));
        Ok(report)
    }
}
