//! One mail, as text: who sent it, when, what it says and what is attached.

use jiff::Timestamp;
use mail_parser::DateTime;
use mail_parser::decoders::base64::base64_decode;
use serde::{Deserialize, Serialize};

use super::attached::{Attached, Section};
use super::mime::Part;
use super::subject;
use crate::import::calendar::Agenda;
use crate::import::output::Output;
use crate::import::time;
use crate::secrets;
use crate::types::{derived_id, id_hash};

/// Of a subject, a name or an id.
const MAX_FIELD_BYTES: usize = 1000;
const NAMED_SUBJECT_CHARS: usize = 60;
/// The first ancestor and the nearest are enough to find a thread.
const NEAREST_ANCESTORS: usize = 20;
/// Outlook adds five bytes to these for each reply.
const THREAD_INDEX_BYTES: usize = 22;

#[derive(Serialize, Deserialize)]
pub(super) struct Letter {
    pub id: String,
    pub parent: Option<String>,
    /// Whether it answers a mail, which it need not name.
    pub is_reply: bool,
    pub subject: String,
    pub sender: Option<String>,
    pub time: Option<Timestamp>,
    /// Whether `time` is its own, and so the same in every copy of it.
    pub has_date: bool,
    /// With its quotes.
    pub body: String,
    pub file_names: Vec<String>,
    pub sections: Vec<Section>,
}

/// Stands for a message id, or for the id that Gmail or Outlook gave a thread.
pub(super) type Key = i64;

/// What ties a mail to others.
pub(super) struct Links {
    pub own: Option<Key>,
    /// All that it shares a thread with. The first is the best name for the thread.
    pub kin: Vec<Key>,
    /// Its topic with its sender, with its recipient, and alone.
    pub topics: Option<[Key; 3]>,
}

impl Links {
    pub fn of(mail: &Part) -> Self {
        let mut ancestors = mail.ids("References");
        if ancestors.len() > NEAREST_ANCESTORS {
            ancestors.drain(1..=ancestors.len() - NEAREST_ANCESTORS);
        }
        ancestors.extend(mail.ids("In-Reply-To").last());
        let gmail = mail.field("X-GM-THRID").map(|id| id_hash(&format!("gmail {id}")));
        let outlook = thread_index(mail).map(|index| id_hash(&format!("outlook {:?}", &index[..THREAD_INDEX_BYTES])));
        let ancestors = ancestors.into_iter().map(|id| id_hash(&label(id)));
        let (id, topic) = (own_id(mail), subject::topic(&subject_of(mail)));
        let address = |field| mail.address(field).map(str::to_lowercase);
        let with = |address: Option<String>| id_hash(&format!("{topic} {}", address.unwrap_or_default()));
        Self {
            own: id.as_deref().map(id_hash),
            kin: gmail.into_iter().chain(ancestors).chain(outlook).collect(),
            topics: (!topic.is_empty()).then(|| [with(address("From")), with(address("To")), with(None)]),
        }
    }
}

/// An error is the reason why the mail is skipped.
pub(super) fn read(
    mail: &Part,
    links: &Links,
    envelope: &[u8],
    out: &mut Output,
    events: &mut Agenda,
) -> Result<Letter, &'static str> {
    let (subject, sender) = (subject_of(mail), sender(mail));
    let mut attached = Attached { out, events, file_names: Vec::new(), sections: Vec::new() };
    let body = attached.text_of(mail, 0)?;
    let Attached { file_names, sections, .. } = attached;
    if body.is_empty() && subject.is_empty() && file_names.is_empty() && sections.is_empty() {
        return Err("mail with no text");
    }
    let id = own_id(mail).unwrap_or_else(|| {
        let (date, words) = (mail.field("Date").unwrap_or_default(), body.split_whitespace().collect::<String>());
        let parts = [sender.as_deref().unwrap_or_default(), date, &subject, &words, &file_names.concat()];
        format!("{}@derived", derived_id(&parts))
    });
    let is_forward = subject::is_forward(&subject);
    let parent = mail.ids("In-Reply-To").last().or(mail.ids("References").last()).map(|id| label(id));
    let parent = parent.filter(|parent| !is_forward && Some(id_hash(parent)) != links.own);
    let has_ancestors = thread_index(mail).is_some_and(|index| index.len() > THREAD_INDEX_BYTES);
    let is_reply = !is_forward && (parent.is_some() || has_ancestors || subject::is_reply(&subject));
    let received = || parse_date(mail.field("Received")?.rsplit_once(';')?.1);
    let time = sent(mail).or_else(received).or_else(|| delivered(envelope));
    Ok(Letter {
        id,
        parent,
        is_reply,
        subject,
        sender,
        time,
        has_date: sent(mail).is_some(),
        body,
        file_names,
        sections,
    })
}

/// The mail, as a warning names it.
pub(super) fn name(mail: &Part) -> String {
    let subject: String = secrets::masked(&subject_of(mail)).chars().take(NAMED_SUBJECT_CHARS).collect();
    let date = sent(mail).map(|sent| format!(" of {}", sent.strftime("%F")));
    let subject = if subject.is_empty() { "with no subject".to_owned() } else { format!("{subject:?}") };
    subject + &date.unwrap_or_default()
}

/// On one line, and short enough to be stored.
pub(super) fn label(text: &str) -> String {
    let is_gap = |letter: char| letter.is_whitespace() || letter.is_control();
    let mut label = text.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    label.truncate(label.floor_char_boundary(MAX_FIELD_BYTES));
    label
}

fn own_id(mail: &Part) -> Option<String> {
    mail.ids("Message-ID").first().map(|id| label(id)).filter(|id| !id.is_empty())
}

pub(super) fn subject_of(mail: &Part) -> String {
    label(mail.field("Subject").unwrap_or_default())
}

pub(super) fn sender(mail: &Part) -> Option<String> {
    let of = |field| match (mail.person(field), mail.address(field)) {
        (Some(name), Some(address)) if name != address => Some(format!("{name} <{address}>")),
        (name, address) => address.or(name).map(str::to_owned),
    };
    of("From").or_else(|| of("Sender")).map(|sender| label(&sender))
}

fn thread_index(mail: &Part) -> Option<Vec<u8>> {
    base64_decode(mail.field("Thread-Index")?.as_bytes()).filter(|index| index.len() >= THREAD_INDEX_BYTES)
}

fn sent(mail: &Part) -> Option<Timestamp> {
    parse_date(mail.field("Date")?)
}

/// A date of 1970's first day or before is a clock that was never set.
fn parse_date(text: &str) -> Option<Timestamp> {
    let leniently = || {
        let date = DateTime::parse_rfc822(&format!("{text}\n")).filter(DateTime::is_valid)?;
        Timestamp::from_second(date.to_timestamp()).ok()
    };
    time::from_text(text.trim()).or_else(leniently).filter(|time| time.as_second() > 86_400)
}

/// An envelope ends like `Fri Sep 26 17:18:40 2025`. Gmail puts an offset before the year.
fn delivered(envelope: &[u8]) -> Option<Timestamp> {
    let words: Vec<&str> = str::from_utf8(envelope).ok()?.split_whitespace().collect();
    let clock = words.iter().rposition(|word| word.contains(':')).filter(|&at| at >= 3)?;
    let (offsets, rest): (Vec<&str>, Vec<&str>) =
        words[clock + 1..].iter().partition(|word| word.starts_with(['+', '-']));
    let (year, offset) = (rest.iter().find(|word| word.parse::<u16>().is_ok())?, offsets.first().unwrap_or(&"+0000"));
    parse_date(&format!("{} {} {year} {} {offset}", words[clock - 1], words[clock - 2], words[clock]))
}
