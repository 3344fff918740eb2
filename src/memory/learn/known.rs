//! The memories that a statement is weighed against, kept from one transaction to the next.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Result;
use crate::judge::Language;
use crate::ledger::{Author, Reader, Record};
use crate::types::{MemoryStatus, Origin, words_hash};

#[derive(Default)]
pub(super) struct Known {
    /// The ledger's memory stamp when these were all its memories.
    pub stamp: Option<i64>,
    pub records: Vec<Record>,
    /// The hash of each record's words, and their language.
    pub wordings: Vec<(i64, Language)>,
    /// The words of the suggestions that the user has turned down.
    pub dismissed: FxHashSet<i64>,
    /// Places in `records`, by the hash of their words or of words that joined them.
    by_words: FxHashMap<i64, Vec<usize>>,
    /// By the citation key of a message that they quote.
    by_message: FxHashMap<u64, Vec<usize>>,
    by_key: FxHashMap<String, usize>,
    /// Those that came as suggestions.
    pub suggestions: Vec<usize>,
}

impl Known {
    pub fn refresh(&mut self, reader: &Reader<'_>) -> Result<()> {
        let stamp = Some(reader.memory_stamp()?);
        if stamp == self.stamp {
            return Ok(());
        }
        *self = Self { stamp, ..Self::default() };
        for record in reader.records()? {
            match record.origin {
                Origin::Instructions | Origin::Afterstate => {}
                _ if !record.body.withdrawn => _ = self.push(record),
                _ => self.dismissed.extend((record.body.author == Author::User).then(|| words_hash(&record.body.text))),
            }
        }
        Ok(())
    }

    pub fn push(&mut self, record: Record) -> usize {
        let (place, words) = (self.records.len(), words_hash(record.words()));
        self.wordings.push((words, Language::of(record.words())));
        self.by_key.insert(record.key.clone(), place);
        record.evidence.iter().for_each(|evidence| self.link(place, words, evidence.cite.key));
        self.suggestions.extend((record.body.status == MemoryStatus::Suggested).then_some(place));
        self.records.push(record);
        place
    }

    pub fn link(&mut self, place: usize, words: i64, message: u64) {
        for places in [self.by_words.entry(words).or_default(), self.by_message.entry(message).or_default()] {
            places.extend((!places.contains(&place)).then_some(place));
        }
    }

    pub fn worded(&self, words: i64) -> impl Iterator<Item = usize> {
        self.by_words.get(&words).into_iter().flatten().copied()
    }

    pub fn quoting(&self, message: u64) -> impl Iterator<Item = usize> {
        self.by_message.get(&message).into_iter().flatten().copied()
    }

    pub fn successor(&self, record: &Record) -> Option<&Record> {
        self.by_key.get(record.body.superseded_by.as_ref()?).map(|&place| &self.records[place])
    }
}

/// Whether a memory lives in the project `home`, or with `None` in the account.
pub(super) fn lives_in(record: &Record, home: Option<&str>) -> bool {
    let mut scopes = record.evidence.iter().map(|evidence| &evidence.scope);
    !record.body.withdrawn && scopes.any(|scope| !scope.is_barred && scope.home(record.body.subject) == home)
}
