//! Gemini's activity in Google Takeout: one exchange a record, newest first, with no ids.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::Log;
use crate::error::Result;
use crate::import::ids::Namer;
use crate::import::json::Json;
use crate::import::output::Output;
use crate::import::{content, html, time};
use crate::types::{Branch, ChatHead, ImportedMessage, Kind, Role, Transcript};

const CHAT_LINK: &str = "gemini.google.com/app/";
/// Exchanges that name no chat belong together until a pause this long.
const PAUSE: SignedDuration = SignedDuration::from_mins(30);
/// A prefix that is not listed stays in the prompt.
const PROMPT_PREFIXES: &[&str] = &["Prompted", "Eingegebener Prompt:", "Wysłano zapytanie:", "送信したメッセージ:"];
const CANVAS_PREFIX: &str = "Created Gemini Canvas";
/// The first words of records that hold no prompt.
const HOUSEKEEPING: &[&str] =
    &["Used ", "Selected ", "Created ", "Cleared ", "Deleted ", "Added ", "Updated ", "Shared ", "Turned "];
const FEEDBACK: &[&str] =
    &["feedback", "commentaire", "comentario", "opinię", "отзыв", "フィードバック", "의견", "反馈", "意見回饋"];

/// Any product's record, since a mixed file may hold thousands before Gemini's first.
pub(super) fn recognises(record: &Json) -> bool {
    record.has("title") && (record.has("safeHtmlItem") || record.has("header") && record.has("time"))
        || record.has("header") && record.has("products")
}

pub(super) fn open() -> Box<dyn Log> {
    Box::<Activity>::default()
}

struct Exchange {
    time: Option<Timestamp>,
    /// Several, if the chat branched after this exchange.
    chats: Vec<String>,
    turns: Vec<ImportedMessage>,
}

#[derive(Default)]
struct Activity {
    exchanges: Vec<Exchange>,
    namer: Namer,
}

impl Log for Activity {
    fn record(&mut self, record: &Json, out: &mut Output) -> Result<()> {
        let chats: Vec<String> = record["details"].items().iter().filter_map(chat_id).collect();
        if !recognises(record) {
            out.skip("record that is not a readable conversation or message");
        } else if is_gemini(record) || !chats.is_empty() {
            let (title, time) = (record["title"].text(), time::parse(&record["time"]));
            let id = self.namer.next(Role::User, &format!("{:?} {title}", time.map(Timestamp::as_millisecond)));
            let turns: Vec<ImportedMessage> =
                turns(&id, record).into_iter().map(|turn| ImportedMessage { time, ..turn }).collect();
            if !turns.is_empty() {
                if time.is_none() {
                    out.note("kept with no time, as its time cannot be read".to_owned());
                }
                self.exchanges.push(Exchange { time, chats, turns });
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) -> Result<()> {
        self.exchanges.reverse();
        self.exchanges.sort_by_key(|exchange| exchange.time.unwrap_or(Timestamp::MAX));
        let mut chats = BTreeMap::<String, Transcript>::new();
        let mut sitting: Option<(String, Timestamp)> = None;
        for Exchange { time, chats: linked, turns } in self.exchanges {
            let id = linked.first().cloned().unwrap_or_else(|| {
                let goes_on =
                    sitting.take().filter(|(_, last)| time.is_some_and(|now| now.duration_since(*last) < PAUSE));
                let id = goes_on.map_or_else(|| format!("inferred-{}", turns[0].message_id), |(id, _)| id);
                sitting = time.map(|time| (id.clone(), time));
                id
            });
            for branch in linked.iter().filter(|other| **other != id) {
                chats.entry(branch.clone()).or_default().head.forked_from = Some(id.clone());
            }
            let chat = chats.entry(id).or_default();
            chat.head.url = linked.first().map(|id| format!("https://{CHAT_LINK}{id}"));
            chat.turns.extend(turns);
        }
        chats.into_iter().try_for_each(|(chat_id, Transcript { head, mut turns })| {
            content::inherit_times(&mut turns, None);
            out.chat(Transcript { head: ChatHead { source: "gemini".to_owned(), chat_id, ..head }, turns })
        })
    }
}

/// In other products' records, the header may be the name of a site that was visited.
fn is_gemini(record: &Json) -> bool {
    let names = content::parts(if record.has("products") { &record["products"] } else { &record["header"] });
    names.iter().map(|name| name.text().to_lowercase()).any(|name| name.contains("gemini") || name == "bard")
}

fn chat_id(detail: &Json) -> Option<String> {
    let link = detail["url"].as_str().or(detail["name"].as_str())?;
    let (_, path) = link.split_once("gemini.google.com/")?.1.split_once("app/")?;
    let id = path.split(['?', '#']).next()?.trim_end_matches('/').rsplit('/').next()?;
    (!id.is_empty()).then(|| id.to_owned())
}

fn turns(id: &str, record: &Json) -> Vec<ImportedMessage> {
    let title = record["title"].text();
    let replies = content::parts(&record["safeHtmlItem"]).iter().map(|item| html::to_text(item["html"].text()));
    let replies: Vec<String> = replies.filter(|reply| !reply.is_empty()).collect();
    let mut turns = Vec::new();
    if title.starts_with(CANVAS_PREFIX) {
        let text = content::join(record["subtitles"].items().iter().map(|subtitle| subtitle["name"].text()));
        turns.push(ImportedMessage {
            kind: Some(Kind::Document),
            ..ImportedMessage::new(format!("{id}:document:0"), Role::Assistant, text)
        });
    } else if let Some(prompt) = prompt(title, !replies.is_empty()) {
        turns.push(ImportedMessage::new(id, Role::User, content::join([prompt])));
    } else {
        return turns;
    }
    for (place, reply) in replies.into_iter().enumerate() {
        let branch = (place > 0).then_some(Branch::Abandoned);
        turns.push(ImportedMessage {
            branch,
            ..ImportedMessage::new(format!("{id}:reply:{place}"), Role::Assistant, reply)
        });
    }
    turns.retain(|turn| !turn.text.trim().is_empty());
    turns
}

/// `None` for feedback and housekeeping.
fn prompt(title: &str, answered: bool) -> Option<&str> {
    if let Some(prompt) = PROMPT_PREFIXES.iter().find_map(|prefix| title.strip_prefix(prefix)) {
        return Some(prompt.trim_start());
    }
    let label = title.split_once([':', '：']).map_or("", |(label, _)| label).to_lowercase();
    let is_feedback = label.split_whitespace().count() <= 5 && FEEDBACK.iter().any(|word| label.contains(word));
    if title.starts_with("Gave feedback") || is_feedback && !answered {
        None
    } else if HOUSEKEEPING.iter().any(|opening| title.starts_with(opening)) {
        // A spoken exchange has a reply, and no record of the words that asked for it.
        (answered && title.starts_with("Used ")).then_some("")
    } else {
        Some(title)
    }
}
