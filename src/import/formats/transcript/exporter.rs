//! What "ChatGPT Exporter" and the browser extensions like it write: a header of fields above the Markdown and a credit
//! below it, or the same chat as JSON.

use std::sync::LazyLock;

use regex::Regex;

use super::label::{self, Label};
use super::stamp::{self, Stamp};
use super::{Said, assemble};
use crate::error::Result;
use crate::import::formats::lists;
use crate::import::json::Json;
use crate::import::markup::without_recall;
use crate::import::output::Output;
use crate::import::time;
use crate::types::Role;

/// In the order in which they stand for the chat's start.
const DATE_KEYS: [&str; 3] = ["created", "updated", "exported"];

/// The fields under the title. One may be `**User:**` with the account's name and address, which is no turn.
#[derive(Default)]
pub(super) struct Header {
    pub dates: Vec<Stamp>,
    pub link: Option<String>,
}

impl Header {
    /// Blanks the fields that it reads, and those that look like labels.
    pub fn take(lines: &mut [&str]) -> Option<Self> {
        let start = lines.iter().position(|line| !line.trim().is_empty() && !line.starts_with("# "))?;
        let fields: Vec<_> = lines[start..].iter().copied().map_while(field).collect();
        let value = |key: &str| fields.iter().find(|(name, _)| name == key).map(|(_, value)| *value);
        let (above, below) = lines.split_at_mut(start + fields.len());
        if DATE_KEYS.into_iter().chain(["link"]).all(|key| value(key).is_none())
            || !below.iter().any(|line| line.starts_with("## "))
        {
            return None;
        }
        for (line, (name, value)) in above[start..].iter_mut().zip(&fields) {
            let is_date = DATE_KEYS.contains(&name.as_str()) && Stamp::parse(value).is_some();
            if is_date || name == "link" || label::parse(line).is_some() {
                *line = "";
            }
        }
        let dates = DATE_KEYS.iter().filter_map(|key| Stamp::parse(value(key)?)).collect();
        Some(Self { dates, link: value("link").and_then(address) })
    }
}

fn field(line: &str) -> Option<(String, &str)> {
    let (name, value) = line.trim_start().strip_prefix("**")?.split_once(":**")?;
    Some((name.to_lowercase(), value))
}

fn address(link: &str) -> Option<String> {
    link.split(['[', ']', '(', ')', '<', '>', ' ']).find(|part| part.starts_with("https://")).map(str::to_owned)
}

/// Takes the extension's credit off the end, and says whether there was one.
pub(super) fn drop_credit(lines: &mut Vec<&str>) -> bool {
    static CREDIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^Powered by \[?[\w ]{1,24} Exporter\]? ?\(https?://\S+\)$").expect("the pattern is valid")
    });
    while lines.pop_if(|line| line.trim().is_empty()).is_some() {}
    lines.pop_if(|line| CREDIT.is_match(line.trim())).is_some()
}

/// The two headings that open turns, letter for letter, so that no other line of a message can pass for one.
pub(super) fn headings<'a>(lines: &[&'a str], labels: &[(usize, Label)]) -> Option<[&'a str; 2]> {
    let bare = labels.iter().filter(|(_, label)| label.rest.is_empty() && label.aside.is_none());
    let found = bare.map(|(at, label)| (lines[*at].trim_end(), label.role)).filter(|(line, _)| line.starts_with("## "));
    let has_colon = found.clone().next()?.0.ends_with(':');
    let first = |side| found.clone().find(|(line, role)| *role == Some(side) && line.ends_with(':') == has_colon);
    Some([first(Role::User)?.0, first(Role::Assistant)?.0])
}

pub(in crate::import) fn recognises(record: &Json) -> bool {
    record["messages"].items().iter().any(|message| message.has("role") && message["say"].as_str().is_some())
}

pub(in crate::import) fn read(record: &Json, out: &mut Output) -> Result<()> {
    let stamp = |time: &Json| Stamp::parse(time.text()).or_else(|| time::parse(time).map(Stamp::Known));
    let (mut said, mut stamps) = (Vec::new(), Vec::new());
    for message in record["messages"].items() {
        let role = match message["role"].text().to_ascii_lowercase().as_str() {
            "prompt" => Some(Role::User),
            "response" | "gemini" | "grok" | "deepseek" => Some(Role::Assistant),
            other => lists::role(other, out).filter(|&role| role != Role::Tool),
        };
        let Some(role) = role else { continue };
        said.push(Said { role, text: without_recall(message["say"].text().replace("\r\n", "\n")), time: None });
        stamps.push(stamp(&message["time"]));
    }
    let about = &record["metadata"];
    let dates: Vec<_> = DATE_KEYS.iter().filter_map(|key| stamp(&about["dates"][key])).collect();
    let (started, times) = stamp::resolve(&dates, &stamps);
    said.iter_mut().zip(times).for_each(|(said, time)| said.time = time);
    let mut chat = assemble(said, started);
    chat.head.title = about["title"].label().or_else(|| record["title"].label());
    chat.head.url = address(about["link"].text());
    out.chat(chat)
}
