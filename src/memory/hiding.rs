//! What the user has muted, erased or asked not to hear of, and so what an assistant is not handed.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Memories;
use crate::advice;
use crate::error::{Error, Result};
use crate::judge::commands::asks_to_forget;
use crate::judge::piece_ranges;
use crate::ledger::{Body, Edit, HiddenRow, Reach, Reader, Record, Stored, Viewpoint, Writer};
use crate::search::{Mode, Query};
use crate::text::cues::Words;
use crate::text::words::is_stop_word;
use crate::text::{is_cjk, is_han, is_hangul, names, sentences, terms};
use crate::types::{Chat, Cite, Memory, MemoryStatus, Message, Role, words_hash};

/// So many of a store's messages are looked through for repeats. The rest are hidden as they are met.
const MOST_REPEATS: usize = 300;
/// A sentence that holds this share of a statement's terms repeats it.
const REPEATS_FROM: f32 = 0.6;
const JOINTS: [&str; 7] = [" and ", " or ", "和", "跟", "、", "랑 ", "하고 "];
/// A reply may come after the attachments and tool calls of the turn that it answers.
const REPLY_REACH: u32 = 4;

/// Words that an assistant is not handed, though no muted memory holds them.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HiddenWords {
    /// Where they were said. [`Ibid::unhide`](crate::Ibid::unhide) takes it.
    pub cite: Cite,
    /// The subject or the statement. Empty where only some messages are hidden.
    pub words: String,
}

/// What a text that repeats a statement, or touches a subject, looks like.
pub(super) struct Pattern {
    terms: BTreeSet<String>,
    names: BTreeSet<String>,
    /// The words of a subject.
    subject: Option<String>,
    /// The terms of each subject that it joins: "the loan and the divorce".
    parts: Vec<BTreeSet<String>>,
}

/// Without the pairs of Chinese characters that straddle a pronoun or a particle, unless there are no others.
pub(super) fn content_terms(text: &str) -> BTreeSet<String> {
    let is_grammar = |term: &String| term.chars().any(|c| is_han(c) && is_stop_word(c.encode_utf8(&mut [0; 4])));
    let (grammar, content): (BTreeSet<_>, BTreeSet<_>) = terms(text).into_iter().partition(is_grammar);
    if content.is_empty() { grammar } else { content }
}

impl Pattern {
    pub fn new(text: &str, is_subject: bool) -> Self {
        let joined = JOINTS.iter().fold(text.to_owned(), |text, joint| text.replace(joint, "\n"));
        let parts = joined.lines().filter(|_| is_subject).map(content_terms).filter(|part| !part.is_empty()).collect();
        Self { terms: content_terms(text), names: names(text), subject: is_subject.then(|| text.to_owned()), parts }
    }

    pub fn is_in(&self, text: &str, role: Role) -> bool {
        self.is_among(&terms(text), text, role)
    }

    /// `all` are the terms of `text`.
    fn is_among(&self, all: &BTreeSet<String>, text: &str, role: Role) -> bool {
        if let Some(subject) = &self.subject {
            let has_most = self.parts.iter().any(|part| part.intersection(all).count() * 3 >= part.len() * 2);
            return has_most || !self.names.is_disjoint(all) || (subject.contains(is_cjk) && text.contains(subject));
        }
        !self.terms.is_disjoint(all) && sentences(text).any(|bytes| self.is_stated(&text[bytes], role))
    }

    fn is_stated(&self, sentence: &str, role: Role) -> bool {
        let weight = |term: &String| {
            if self.names.contains(term) || term.starts_with(|c: char| c.is_ascii_digit()) { 2.0 } else { 1.0 }
        };
        let (said, words) = (terms(sentence), Words::new(sentence));
        let share =
            self.terms.intersection(&said).map(weight).sum::<f32>() / self.terms.iter().map(weight).sum::<f32>();
        // Korean leaves the person out.
        let is_of_user = sentence.contains(is_hangul)
            || if role == Role::User { words.is_first_person() } else { words.has("_you_|_your_|你|您") };
        let only_asks = role == Role::User && words.opens("_how_|_can_|_could_|_what_|_why_|_please_");
        let names_it = !only_asks && !self.names.is_disjoint(&said);
        (share >= REPEATS_FROM && (is_of_user || self.terms.len() > 1)) || (is_of_user && names_it)
    }
}

#[derive(Default)]
pub(crate) struct Hidden {
    /// By citation key.
    messages: FxHashSet<u64>,
    patterns: Vec<Pattern>,
    /// The hashes of the words of erased memories.
    erased: FxHashSet<i64>,
}

impl Hidden {
    /// `records` are all of the store's memories.
    pub fn new(reader: &Reader<'_>, from: &Viewpoint, records: &[Record]) -> Result<Self> {
        let mut hidden =
            Self { erased: reader.unlearned()?.into_iter().collect(), ..Self::of_rows(reader.hidden(from)?) };
        let scope = reader.memory_scope(from)?;
        for record in
            records.iter().filter(|record| record.body.status == MemoryStatus::Muted && !record.body.withdrawn)
        {
            hidden.messages.extend(record.evidence.iter().map(|evidence| evidence.cite.key));
            if record.evidence.iter().any(|evidence| scope.sees(record, evidence) || !evidence.scope.stays) {
                hidden.patterns.push(Pattern::new(record.words(), false));
            }
        }
        Ok(hidden)
    }

    /// Only enough for [`Self::names_subject`].
    pub fn subjects(reader: &Reader<'_>, from: &Viewpoint) -> Result<Self> {
        Ok(Self::of_rows(reader.hidden(from)?))
    }

    fn of_rows(rows: Vec<HiddenRow>) -> Self {
        let patterns = rows
            .iter()
            .filter(|row| row.reach != Reach::Message)
            .map(|row| Pattern::new(&row.words, row.reach == Reach::Subject));
        Self {
            patterns: patterns.collect(),
            messages: rows.iter().map(|row| row.cite.key).collect(),
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.messages.is_empty() && self.patterns.is_empty() && self.erased.is_empty()
    }

    pub fn names_subject(&self, text: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.subject.is_some() && pattern.is_in(text, Role::User))
    }

    pub fn is_in_title(&self, title: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.is_in(title, Role::User))
    }

    /// Takes what is hidden out of a chat's title and record. `covered` are those of its citations that are.
    pub fn withhold_from(&self, chat: &mut Chat, covered: &FxHashSet<Cite>) {
        let record = &mut chat.record;
        let hides_task = record.asked.take_if(|asked| covered.contains(&asked.cite)).is_some();
        chat.title.take_if(|title| (hides_task && chat.is_titled_by_prompt) || self.is_in_title(title));
        record.outcome.retain(|said| !hides_task && !covered.contains(&said.cite));
        record.left_open.retain(|said| !hides_task && !covered.contains(&said.cite));
        record.files.retain(|file| !hides_task && !self.is_in_title(file));
        record.branch.take_if(|branch| hides_task || self.is_in_title(branch));
    }

    /// Whether a message itself says something hidden. A request to forget does.
    pub fn is_in(&self, key: Option<u64>, Message { text, role, title, file, heading, .. }: &Message) -> bool {
        let is_users = *role == Role::User;
        let matches = || {
            let all = terms(text);
            self.patterns.iter().any(|pattern| pattern.is_among(&all, text, *role))
        };
        let was_erased =
            || sentences(text).chain(piece_ranges(text)).any(|bytes| self.erased.contains(&words_hash(&text[bytes])));
        key.is_some_and(|key| self.messages.contains(&key))
            || (is_users && asks_to_forget(text))
            || (!self.patterns.is_empty()
                && (matches() || [title, file, heading].into_iter().flatten().any(|label| self.names_subject(label))))
            || (is_users && !self.erased.is_empty() && was_erased())
    }

    /// The same, or it replies to one that does, and so may say it again in any words.
    pub fn covers(&self, reader: &Reader<'_>, from: &Viewpoint, turn: &Stored) -> Result<bool> {
        let is_in = |turn: &Stored| self.is_in(Some(turn.key), &turn.message);
        Ok(is_in(turn) || (!self.is_empty() && answered(reader, from, turn)?.as_ref().is_some_and(is_in)))
    }
}

/// The user's turn that a message of the assistant's replies to.
pub(crate) fn answered(reader: &Reader<'_>, from: &Viewpoint, turn: &Stored) -> Result<Option<Stored>> {
    let before =
        if turn.message.role == Role::User { Vec::new() } else { reader.beside(from, turn, false, REPLY_REACH)? };
    Ok(before.into_iter().find(|earlier| earlier.message.role == Role::User && earlier.message.kind.is_none()))
}

impl Memories<'_> {
    /// The messages that match a pattern now. They are marked, so that they stay hidden once its words are erased.
    pub(super) fn repeats(&self, pattern: &Pattern, words: &str) -> Result<Vec<Cite>> {
        let query = Query::new(words).spoken().mode(Mode::Keyword).limit(MOST_REPEATS);
        let mut cites = Vec::new();
        for hit in self.searcher.search(self.from, &query)?.hits {
            if !pattern.is_in(&hit.message.text, hit.message.role) {
                continue;
            }
            cites.push(hit.cite);
            // A chat that opens with a subject goes on about it, in whatever words.
            if pattern.subject.is_some() && !asks_to_forget(&hit.message.text) {
                cites.extend(self.ledger.read(|reader| {
                    let turn = reader.cited(self.from, hit.cite)?;
                    let opens = reader.opening_of_chat(turn.chat)? == Some(turn.row);
                    let turns = if opens { reader.messages_of(self.from, turn.chat)? } else { Vec::new() };
                    Ok(turns.iter().map(|turn| turn.cite(0..turn.message.text.len())).collect::<Vec<_>>())
                })?);
            }
        }
        Ok(cites)
    }

    /// Marks the messages that repeat a memory, before it is muted or erased.
    pub(super) fn hide_repeats(&self, id: &str) -> Result<impl Fn(&Writer<'_>) -> Result<()> + use<>> {
        let record = self.ledger.read(|reader| self.find(reader, id))?.record;
        let (repeats, cause) = (self.repeats(&Pattern::new(record.words(), false), record.words())?, record.cause());
        Ok(move |writer: &Writer<'_>| repeats.iter().try_for_each(|&cite| writer.hide(cause, cite, Reach::Message)))
    }

    pub fn mute(&self, id: &str, reason: &str) -> Result<Memory> {
        let hide = self.hide_repeats(id)?;
        self.change(id, |writer, record| {
            hide(writer)?;
            let body = Body { status: MemoryStatus::Muted, ..record.body.clone() };
            writer.revise(record, &body, Edit { time: self.now.timestamp(), reason, dream: None })
        })
    }

    /// The user has asked that a statement be remembered, so it is no longer forgotten or hidden.
    pub(super) fn take_up_again(&self, writer: &Writer<'_>, statement: &str) -> Result<()> {
        let rows = writer.hidden(self.from)?.into_iter().filter(|row| row.reach == Reach::Statement);
        let own = content_terms(statement);
        rows.filter(|row| content_terms(&row.words).is_subset(&own)).try_for_each(|row| writer.unhide(row.cause))?;
        writer.relearn(words_hash(statement))
    }

    /// One for each request or erased memory. A muted memory is lifted by unmuting it.
    fn hidden_rows(&self, reader: &Reader<'_>) -> Result<Vec<HiddenRow>> {
        let (mut rows, muted) =
            (reader.hidden(self.from)?, reader.records()?.iter().map(Record::cause).collect::<FxHashSet<_>>());
        rows.dedup_by_key(|row| row.cause);
        rows.retain(|row| !muted.contains(&row.cause));
        Ok(rows)
    }

    pub fn hidden_words(&self) -> Result<Vec<HiddenWords>> {
        let rows = self.ledger.read(|reader| self.hidden_rows(reader))?;
        Ok(rows.into_iter().map(|HiddenRow { cite, words, .. }| HiddenWords { cite, words }).collect())
    }

    pub fn unhide(&self, cite: Cite) -> Result<()> {
        let found = self.ledger.read(|reader| self.hidden_rows(reader))?.into_iter().find(|row| row.cite == cite);
        let row =
            found.ok_or_else(|| Error::NotFound(format!("nothing is hidden by {cite}. {}", advice::FIND_HIDDEN)))?;
        self.ledger.write(|writer| writer.unhide(row.cause))
    }
}
