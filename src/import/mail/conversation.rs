//! Turns the mails of one thread into a chat, in view of those that an earlier import stored.

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::letter::{Key, Letter};
use super::quotes::{Parent, without_quotes};
use super::said::Said;
use super::subject;
use super::threads::{Spool, Waiting};
use crate::error::Result;
use crate::import::Sink;
use crate::import::calendar::Agenda;
use crate::secrets;
use crate::types::{ChatHead, ImportedMessage, Kind, MAIL, Role, Transcript, derived_id, id_hash};

/// A long thread is sent in pieces of about this much.
const PIECE_BYTES: usize = 1 << 20;

enum Origin<'a> {
    Read(&'a Waiting),
    Stored(&'a ImportedMessage),
}

struct Mail<'a> {
    own: Key,
    parent: Option<Key>,
    second: Option<i64>,
    origin: Origin<'a>,
}

pub(super) fn send(
    chat_id: &str,
    is_stored: bool,
    read: &[&Waiting],
    left_out: &FxHashSet<Key>,
    spool: &mut Spool,
    events: &mut Agenda,
    sink: &mut dyn Sink,
) -> Result<()> {
    let Transcript { head, turns: mut stored } =
        if is_stored { sink.stored(MAIL, chat_id)? } else { Transcript::default() };
    stored.retain(|turn| turn.kind == Some(Kind::Mail));
    let stored_times: FxHashMap<Key, _> = stored.iter().map(|turn| (id_hash(&turn.message_id), turn.time)).collect();
    let mails = parents_first(merged(read, &stored));
    let members: FxHashSet<Key> = mails.iter().map(|mail| mail.own).collect();
    let mut chat = Conversation {
        head: ChatHead {
            source: MAIL.to_owned(),
            chat_id: chat_id.to_owned(),
            title: head.title,
            ..ChatHead::default()
        },
        ..Conversation::default()
    };
    let mut taken = FxHashSet::default();
    for mail in mails {
        let parent = match mail.parent {
            Some(parent) if members.contains(&parent) => Parent::InThread,
            Some(parent) if left_out.contains(&parent) || sink.has_forgotten_mail(parent)? => Parent::LeftOut,
            _ => Parent::Missing,
        };
        match mail.origin {
            Origin::Read(waiting) => {
                let mut letter = spool.letter(waiting)?;
                let is_anothers = match stored_times.get(&mail.own) {
                    Some(Some(stored)) => letter.time.is_some_and(|time| time != *stored) && letter.has_date,
                    _ => false,
                };
                if is_anothers || !taken.insert(mail.own) {
                    let time = letter.time.unwrap_or_default().to_string();
                    letter.id = format!("{}~{}", letter.id, derived_id(&[&time, &letter.subject, &letter.body]));
                }
                events.name_carrier(waiting.identity, chat_id, &letter.id);
                chat.add(letter, parent);
            }
            Origin::Stored(turn) if mail.parent.is_some_and(|parent| !stored_times.contains_key(&parent)) => {
                chat.trim_stored(turn, parent);
            }
            Origin::Stored(turn) => chat.note(turn),
        }
        if chat.bytes >= PIECE_BYTES {
            chat.flush(sink)?;
        }
    }
    chat.flush(sink)
}

/// In order of time. A mail that is both read and stored counts as read.
fn merged<'a>(read: &[&'a Waiting], stored: &'a [ImportedMessage]) -> Vec<Mail<'a>> {
    let is_read: FxHashSet<Key> = read.iter().map(|mail| mail.own).collect();
    let stored = stored.iter().map(|turn| Mail {
        own: id_hash(&turn.message_id),
        parent: turn.parent_id.as_deref().map(id_hash),
        second: turn.time.map(Timestamp::as_second),
        origin: Origin::Stored(turn),
    });
    let read = read.iter().map(|&mail| Mail {
        own: mail.own,
        parent: mail.parent,
        second: mail.second,
        origin: Origin::Read(mail),
    });
    let mut mails: Vec<_> = stored.filter(|mail| !is_read.contains(&mail.own)).chain(read).collect();
    mails.sort_by_key(|mail| (mail.second.is_none(), mail.second));
    mails
}

/// A wrong clock or a missing date must not put a quote before the words that it repeats.
fn parents_first(mails: Vec<Mail<'_>>) -> Vec<Mail<'_>> {
    let mut to_come: FxHashSet<Key> = mails.iter().map(|mail| mail.own).collect();
    let (mut ordered, mut early) = (Vec::with_capacity(mails.len()), FxHashMap::<Key, Vec<Mail>>::default());
    for mail in mails {
        if let Some(parent) = mail.parent.filter(|parent| to_come.contains(parent)) {
            early.entry(parent).or_default().push(mail);
            continue;
        }
        let mut next = ordered.len();
        ordered.push(mail);
        while let Some(own) = ordered.get(next).map(|mail| mail.own) {
            to_come.remove(&own);
            ordered.extend(early.remove(&own).unwrap_or_default());
            next += 1;
        }
    }
    // These answer each other in a ring.
    ordered.extend(early.into_values().flatten());
    ordered
}

#[derive(Default)]
struct Conversation {
    head: ChatHead,
    turns: Vec<ImportedMessage>,
    bytes: usize,
    said: Said,
    last_seq: u32,
}

impl Conversation {
    fn add(&mut self, letter: Letter, parent: Parent) {
        let Letter { id, subject, body, time, .. } = &letter;
        let body = if letter.is_reply { without_quotes(body, parent, &mut self.said) } else { body.clone() };
        if self.head.title.is_none() {
            self.head.title = Some(subject::title(subject).to_owned()).filter(|title| !title.is_empty());
        }
        // The title is indexed with each mail, so a mail has to hold only a subject that differs.
        let topic = |subject: &str| subject::topic(&secrets::masked(subject));
        let is_titled = self
            .head
            .title
            .as_deref()
            .is_none_or(|title| title == subject::title(subject) || topic(title) == topic(subject));
        let text = match (body.is_empty(), is_titled) {
            (true, _) => [subject].into_iter().chain(&letter.file_names).cloned().collect::<Vec<_>>().join("\n"),
            (false, true) => body,
            (false, false) => format!("{subject}\n\n{body}"),
        };
        let seq =
            time.map_or(self.last_seq.saturating_add(1), |time| u32::try_from(time.as_second()).unwrap_or(u32::MAX));
        let turn = |id: String, kind, text: &str| ImportedMessage {
            time: *time,
            seq: Some(seq),
            kind: Some(kind),
            speaker: letter.sender.clone(),
            ..ImportedMessage::new(id, Role::Other, text.trim_start_matches('\n'))
        };
        let mail = ImportedMessage { parent_id: letter.parent.clone(), ..turn(id.clone(), Kind::Mail, &text) };
        self.note(&mail);
        self.push(mail);
        for (number, section) in (1..).zip(&letter.sections) {
            self.push(ImportedMessage {
                parent_id: Some(id.clone()),
                file: section.file.clone(),
                page: section.page,
                heading: section.heading.clone(),
                speaker: section.sender.clone().or_else(|| letter.sender.clone()),
                ..turn(format!("{id}#{number}"), Kind::Attachment, &section.text)
            });
        }
    }

    /// A reply that was stored before its parent still holds its quotes.
    fn trim_stored(&mut self, stored: &ImportedMessage, parent: Parent) {
        let text = without_quotes(&stored.text, parent, &mut self.said);
        let text = if text.is_empty() { self.head.title.clone().unwrap_or_default() } else { text };
        let turn = ImportedMessage { text, ..stored.clone() };
        self.note(&turn);
        if turn.text != stored.text {
            self.push(turn);
        }
    }

    fn note(&mut self, mail: &ImportedMessage) {
        self.said.add(&mail.text);
        self.last_seq = mail.seq.unwrap_or(self.last_seq);
    }

    fn push(&mut self, turn: ImportedMessage) {
        if !turn.text.trim().is_empty() {
            self.bytes += turn.text.len();
            self.turns.push(turn);
        }
    }

    fn flush(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.bytes = 0;
        let turns = std::mem::take(&mut self.turns);
        if turns.is_empty() { Ok(()) } else { sink.chat(Transcript { head: self.head.clone(), turns }) }
    }
}
