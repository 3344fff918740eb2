//! Finds which mails make a thread. Their texts wait in a temporary file, so a mail costs only its links in memory.

use std::io::{self, Read, Seek, SeekFrom, Write};

use rustc_hash::{FxHashMap, FxHashSet};
use tempfile::SpooledTempFile;

use super::conversation;
use super::letter::{Key, Letter, Links};
use crate::error::{AtPath, Result};
use crate::import::Sink;
use crate::import::calendar::Agenda;
use crate::types::id_hash;

/// More than this goes to a file that has no name, and so cannot outlive the process.
const SPOOL_IN_MEMORY: usize = 4 << 20;
/// A reply that names no parent is matched by its subject with a mail of at most this many seconds before.
const TOPIC_LASTS: i64 = 90 * 86_400;

/// A mail that waits in the spool.
pub(super) struct Waiting {
    start: u64,
    length: usize,
    /// Unlike its id, no other mail has it.
    pub identity: Key,
    pub own: Key,
    pub parent: Option<Key>,
    pub second: Option<i64>,
    thread_name: Key,
    topics: Option<[Key; 3]>,
    is_stray_reply: bool,
}

pub(super) struct Spool(SpooledTempFile);

impl Default for Spool {
    fn default() -> Self {
        Self(tempfile::spooled_tempfile(SPOOL_IN_MEMORY))
    }
}

impl Spool {
    pub fn letter(&mut self, mail: &Waiting) -> Result<Letter> {
        let mut read = || -> io::Result<Letter> {
            let mut json = vec![0; mail.length];
            self.0.seek(SeekFrom::Start(mail.start))?;
            self.0.read_exact(&mut json)?;
            Ok(serde_json::from_slice(&json)?)
        };
        read().at(&std::env::temp_dir())
    }
}

#[derive(Default)]
pub(in crate::import) struct Threads {
    spool: Spool,
    mails: Vec<Waiting>,
    families: Families,
    identities: FxHashSet<Key>,
    left_out: FxHashSet<Key>,
}

impl Threads {
    pub(super) fn leave_out(&mut self, links: &Links) {
        self.left_out.extend(links.own);
    }

    /// Returns the mail's identity, which its copies share.
    pub(super) fn add(&mut self, letter: &Letter, links: &Links) -> io::Result<Key> {
        // An id is not enough, as some programs use theirs again. A mailing list's copy differs only in its footer.
        let opening: String = letter.body.trim_start().lines().take(1).flat_map(str::split_whitespace).collect();
        let date = letter.time.filter(|_| letter.has_date).map_or_else(|| letter.body.clone(), |time| time.to_string());
        let identity = id_hash(&[&*letter.id, &date, &opening].concat());
        if !self.identities.insert(identity) {
            return Ok(identity);
        }
        let (start, json) = (self.spool.0.stream_position()?, serde_json::to_vec(letter)?);
        self.spool.0.write_all(&json)?;
        let own = id_hash(&letter.id);
        links.kin.iter().chain([&own]).for_each(|&kin| self.families.join(own, kin));
        self.mails.push(Waiting {
            start,
            length: json.len(),
            identity,
            own,
            parent: letter.parent.as_deref().map(id_hash),
            second: letter.time.map(|time| time.as_second()),
            thread_name: links.kin.first().copied().unwrap_or(own),
            topics: links.topics,
            is_stray_reply: letter.is_reply && links.kin.is_empty(),
        });
        Ok(identity)
    }

    pub fn send(mut self, events: &mut Agenda, sink: &mut dyn Sink) -> Result<()> {
        if self.mails.is_empty() {
            return Ok(());
        }
        self.mails.sort_by_key(|mail| (mail.second.is_none(), mail.second, mail.is_stray_reply));
        self.join_by_topic();
        // A thread goes on in the chat that holds any of it. Where that is two, each mail stays in its own.
        let (mut of_family, mut of_mail) = (FxHashMap::<Key, String>::default(), FxHashMap::<Key, String>::default());
        sink.stored_mail(&mut |chat_id, message_id, parent_id| {
            let own = id_hash(message_id);
            let keys = [Some(own), parent_id.map(id_hash), Key::from_str_radix(chat_id, 16).ok()];
            for family in keys.into_iter().flatten().filter_map(|key| self.families.of(key)) {
                if of_family.entry(family).or_insert_with(|| chat_id.to_owned()) != chat_id {
                    of_mail.insert(own, chat_id.to_owned());
                }
            }
        })?;
        let mut names = FxHashMap::<Key, Key>::default();
        // By the id of a stored chat, or else by what a new one is named after.
        let mut placed: Vec<(Result<&str, Key>, &Waiting)> = Vec::with_capacity(self.mails.len());
        for mail in &self.mails {
            let family = self.families.of(mail.own).unwrap_or(mail.own);
            placed.push(match of_mail.get(&mail.own).or(of_family.get(&family)) {
                Some(stored) => (Ok(stored), mail),
                None => (Err(*names.entry(family).or_insert(mail.thread_name)), mail),
            });
        }
        drop((names, self.families, self.identities));
        placed.sort_by(|one, other| one.0.cmp(&other.0));
        let mut threads: Vec<_> = placed.chunk_by(|one, other| one.0 == other.0).collect();
        threads.sort_by_key(|thread| thread[0].1.second);
        for thread in threads {
            let chat_id = thread[0].0.map_or_else(|name| format!("{name:015x}"), str::to_owned);
            let mails: Vec<&Waiting> = thread.iter().map(|(.., mail)| *mail).collect();
            conversation::send(&chat_id, thread[0].0.is_ok(), &mails, &self.left_out, &mut self.spool, events, sink)?;
        }
        Ok(())
    }

    /// A stray reply joins the last mail with its subject that its recipient or its sender wrote.
    fn join_by_topic(&mut self) {
        let mut latest = FxHashMap::<Key, &Waiting>::default();
        for mail in &self.mails {
            let Some([by_sender, by_recipient, by_anyone]) = mail.topics else { continue };
            let is_recent = |earlier: &&&Waiting| {
                mail.second.zip(earlier.second).is_none_or(|(now, then)| now - then <= TOPIC_LASTS)
            };
            let earlier = [by_recipient, by_sender].iter().find_map(|topic| latest.get(topic).filter(is_recent));
            if let Some(earlier) = earlier.filter(|_| mail.is_stray_reply) {
                self.families.join(earlier.own, mail.own);
            }
            latest.extend([(by_sender, mail), (by_anyone, mail)]);
        }
    }
}

/// Disjoint sets. Each key leads to another of its set, and the set's head to itself.
#[derive(Default)]
struct Families(FxHashMap<Key, Key>);

impl Families {
    fn of(&mut self, mut key: Key) -> Option<Key> {
        loop {
            let next = *self.0.get(&key)?;
            if next == key {
                return Some(key);
            }
            let after = self.0[&next];
            self.0.insert(key, after);
            key = after;
        }
    }

    fn join(&mut self, one: Key, other: Key) {
        let [one, other] = [one, other].map(|key| self.of(key).unwrap_or(key));
        self.0.extend([(one, other), (other, other)]);
    }
}
