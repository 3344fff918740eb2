//! Consolidation: compares a statement with the memories nearest to it, then adds, joins, supersedes or does nothing.
//!
//! Saving, live turns, imports and dreams all come through here.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::ZonedDateTime;
use rustc_hash::FxHashMap;

use super::{MemoryChange, Store};
use crate::chat::{MemoryStatus, Note, words_hash};
use crate::dream::judge::{self, Input, Judged, KEEP_FROM, Relation, Sensitivity, Statement, encoder_for};
use crate::dream::llm::{Decision, Known};
use crate::embed::{MULTILINGUAL_MODEL, Purpose};
use crate::error::Result;
use crate::index::{decode, encode};
use crate::ledger::{Body, Closure, Edit, Quote, Record, Setting, Stored, Writer};
use crate::memory::{AFTERSTATE, INSTRUCTIONS, period_of, with_date};
use crate::secrets;
use crate::store::model::embed_checked;
use crate::text::cues::Spaced;
use crate::top::Top;

/// How many of the nearest memories a statement is compared with.
const NEIGHBOURS: usize = 20;
/// One statement seldom replaces more.
const MOST_REPLACED: usize = 2;
/// A language model is shown so many memories, and none that is further from the statement than this cosine unless
/// it shares its topic. That bounds what a misled model can retire.
const RIVALS: usize = 6;
const RIVAL_FROM: f32 = 0.3;

/// On whose word a statement is offered, which decides what it may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Warrant {
    /// The user asked for it. It may be sensitive, and brings back what was muted or forgotten.
    Asked,
    /// The user has just said it, or the assistant saves it. It may correct what the user wrote.
    Live,
    /// A dream found it. It overrides nothing that the user wrote.
    Dreamed,
    /// A file of memories holds it. It replaces nothing.
    Imported,
}

pub(crate) struct Candidate {
    pub text: String,
    pub note: Note,
    pub quote: Quote,
    pub setting: Setting,
    /// The row of the chat that it was said in.
    pub chat: Option<i64>,
    /// `None` where no model could be had.
    pub judged: Option<Judged>,
    pub warrant: Warrant,
    pub origin: String,
    /// The id that it had in another store.
    pub key: Option<String>,
    /// See [`Body::block`].
    pub block: Option<(String, usize)>,
    pub fields: BTreeMap<String, serde_json::Value>,
}

impl Candidate {
    /// Words that are their own source.
    pub fn saved(text: &str, quote: Quote, judged: Option<Judged>, warrant: Warrant, origin: &str) -> Self {
        let setting = Setting { project: quote.project.clone(), stays: true, is_barred: false };
        let (text, origin) = (text.to_owned(), origin.to_owned());
        Self {
            text,
            note: Note::default(),
            quote,
            setting,
            chat: None,
            judged,
            warrant,
            origin,
            key: None,
            block: None,
            fields: BTreeMap::new(),
        }
    }

    /// A part of a stored message.
    pub fn said(
        stored: &Stored,
        bytes: Range<usize>,
        setting: Setting,
        judged: Option<Judged>,
        warrant: Warrant,
    ) -> Self {
        let (quote, origin) = (Quote::of(stored, bytes), if warrant == Warrant::Dreamed { "dream" } else { "chat" });
        Self {
            setting,
            chat: Some(stored.chat),
            ..Self::saved(quote.text.clone().trim(), quote, judged, warrant, origin)
        }
    }

    /// Why it may never be a memory, if so.
    pub fn forbidden(&self) -> Option<&'static str> {
        let is_id = |secret: secrets::Secret| secret.kind.ends_with("number") || secret.kind == "IBAN";
        let judged = self.judged.as_ref().is_some_and(|judged| judged.verdict.sensitivity == Sensitivity::Forbidden);
        (judged || secrets::find(&self.text).into_iter().any(is_id)).then_some(
            "government ids, account numbers, criminal record and immigration status are never saved as memories",
        )
    }

    pub fn body(&self, said: &ZonedDateTime) -> Body {
        let verdict = self.judged.as_ref().map(|judged| &judged.verdict);
        let cues = Spaced::new(&self.text);
        let judged_kind = verdict.map_or("fact", |verdict| &verdict.kind);
        let lasts = self.note.kind.as_deref().is_some_and(|kind| kind != "plan" && kind != "fact") || cues.recurs();
        let is_plan = self.note.kind.as_deref().unwrap_or(judged_kind) == "plan" || cues.looks_ahead();
        let is_passing = verdict.is_some_and(|verdict| verdict.passing) && !cues.begins_something();
        let period = period_of(&self.text, said).filter(|_| !lasts && (is_plan || is_passing));
        let kind = if period.is_some() && is_plan { "plan" } else { judged_kind };
        let is_of_project = self.setting.project.is_some() && verdict.is_some_and(|verdict| verdict.about_project);
        Body {
            text: if self.warrant == Warrant::Dreamed && self.quote.time.is_some() {
                with_date(&self.text, period, said)
            } else {
                self.text.clone()
            },
            block: self.block.clone(),
            fields: self.fields.clone(),
            wording: self.quote.key,
            kind: self.note.kind.clone().unwrap_or_else(|| kind.to_owned()),
            topic: self
                .note
                .topic
                .clone()
                .or(verdict.map(|verdict| verdict.topic.clone()))
                .unwrap_or_else(|| "general".into()),
            subject: self.note.subject.clone().unwrap_or_else(|| if is_of_project { "project" } else { "user" }.into()),
            period,
            sensitive: verdict.is_some_and(|verdict| verdict.sensitivity == Sensitivity::Sensitive),
            by_hand: matches!(self.warrant, Warrant::Asked | Warrant::Imported),
            ..Body::default()
        }
    }
}

/// What the memories say of a new statement, by their places in [`Learner::records`].
#[derive(Default)]
struct Bearing {
    repeats: Option<usize>,
    replaces: Vec<usize>,
    /// A memory that was said later and replaces it.
    outdated_by: Option<usize>,
}

type Neighbour = (usize, Relation, f32, bool, f32);

/// Learns within one transaction.
pub(crate) struct Learner<'a> {
    store: &'a Store,
    writer: &'a Writer<'a>,
    now: &'a ZonedDateTime,
    dream: Option<i64>,
    records: Vec<Record>,
    /// The hash of each record's words, and the encoder for its language.
    traits: Vec<(i64, &'static str)>,
    /// By model, then by row.
    vectors: FxHashMap<&'static str, FxHashMap<i64, Vec<f32>>>,
    pub changes: Vec<MemoryChange>,
    /// Stands in for the judge, on the memories that a language model was shown.
    pub decision: Option<&'a Decision>,
}

impl<'a> Learner<'a> {
    pub fn new(store: &'a Store, writer: &'a Writer<'a>, now: &'a ZonedDateTime, dream: Option<i64>) -> Result<Self> {
        let mut records = writer.records()?;
        records.retain(|record| !record.body.withdrawn && record.origin != INSTRUCTIONS && record.origin != AFTERSTATE);
        let traits = records.iter().map(traits_of).collect();
        Ok(Self {
            store,
            writer,
            now,
            dream,
            records,
            traits,
            vectors: FxHashMap::default(),
            changes: Vec::new(),
            decision: None,
        })
    }

    /// Returns the memory that now holds the statement, if any does.
    pub fn learn(&mut self, candidate: &Candidate) -> Result<Option<Record>> {
        let said = candidate.quote.time.unwrap_or(self.now.timestamp()).to_zoned_datetime(self.now.time_zone().clone());
        let mut body = candidate.body(&said);
        if !self.admits(candidate, &body)? {
            return Ok(None);
        }
        let bearing = self.bearing(candidate, &body, &said)?;
        if let Some(place) = bearing.repeats {
            return self.join(place, candidate).map(Some);
        }
        let lasts = candidate.judged.as_ref().is_none_or(|judged| judged.verdict.lasting >= KEEP_FROM);
        if !lasts
            && candidate.quote.message.is_some()
            && candidate.warrant != Warrant::Asked
            && bearing.replaces.is_empty()
        {
            return Ok(None);
        }
        if let Some(later) = bearing.outdated_by {
            (body.status, body.superseded_by) = (MemoryStatus::Superseded, Some(self.records[later].key.clone()));
        }
        let reason = match candidate.warrant {
            _ if body.sensitive && !body.by_hand => "a sensitive statement, saved because `sensitive` is on",
            _ if bearing.outdated_by.is_some() => "said before the memory that replaces it",
            _ if !bearing.replaces.is_empty() => "it replaces an earlier memory",
            Warrant::Asked => "saved on request",
            Warrant::Imported => "imported",
            Warrant::Live | Warrant::Dreamed => "a lasting statement",
        };
        let attributed_to = if candidate.note.by_assistant { "assistant" } else { "user" };
        let row = self.writer.add_memory(
            candidate.key.as_deref(),
            (&candidate.origin, attributed_to),
            &body,
            self.edit(reason),
        )?;
        self.writer.add_evidence(row, &candidate.quote, self.dream)?;
        let record = self.writer.record(row)?;
        if let Some(judged) = &candidate.judged {
            self.writer.set_memory_vector(&record, &judged.encoder, &encode(&judged.vector))?;
        }
        self.note("added", &record, reason, candidate);
        for place in bearing.replaces {
            let (old, reason) = (&self.records[place], format!("replaced by {}", record.key));
            let body =
                Body { status: MemoryStatus::Superseded, superseded_by: Some(record.key.clone()), ..old.body.clone() };
            self.writer.revise(old, &body, self.edit(&reason))?;
            self.records[place] = self.writer.record(old.row)?;
            self.note("superseded", &self.records[place].clone(), &reason, candidate);
        }
        self.traits.push(traits_of(&record));
        self.records.push(record.clone());
        Ok(Some(record))
    }

    /// The current memories that a language model may weigh the statement against, the nearest first. There are none
    /// if the statement may not be saved.
    pub fn rivals(&mut self, candidate: &Candidate) -> Result<Vec<Known>> {
        let said = candidate.quote.time.unwrap_or(self.now.timestamp()).to_zoned_datetime(self.now.time_zone().clone());
        let body = candidate.body(&said);
        let (Some(judged), true) = (&candidate.judged, self.admits(candidate, &body)?) else { return Ok(Vec::new()) };
        let peers = self.peers(candidate, &body);
        let rivals = self.relations(candidate, judged, &peers, &said)?.into_iter().filter_map(|(place, .., cosine)| {
            let record = &self.records[place];
            let is_near = cosine >= RIVAL_FROM || (record.body.topic == body.topic && body.topic != "general");
            // Its words may come from a chat that has since left this scope.
            let is_worded_here = record.grounds.iter().all(|ground| {
                ground.evidence.cite.key != record.body.wording
                    || (!ground.setting.is_barred
                        && ground.setting.home(&record.body.subject) == candidate.setting.home(&body.subject))
            });
            (is_near && is_worded_here && record.body.status == MemoryStatus::Current).then(|| Known {
                identity: (record.row, record.version),
                text: record.body.text.clone(),
                said: record.said(),
            })
        });
        Ok(rivals.take(RIVALS).collect())
    }

    fn admits(&mut self, candidate: &Candidate, body: &Body) -> Result<bool> {
        let (writer, words) = (self.writer, [words_hash(&candidate.text), words_hash(&candidate.quote.text)]);
        let is_withheld = || -> Result<bool> {
            let message = candidate.quote.message.map_or_else(|| writer.last_message().map(|last| last + 1), Ok)?;
            Ok(body.sensitive
                && !body.by_hand
                && writer.is_closed(Closure::Sensitive, message, candidate.quote.time)?)
        };
        let refusal = match candidate.forbidden() {
            Some(why) => why,
            None if candidate.warrant == Warrant::Asked => return writer.relearn(words[0]).map(|()| true),
            None if writer.is_unlearned(words[0])? || writer.is_unlearned(words[1])? => {
                "it was forgotten, and is not learned again"
            }
            None if is_withheld()? => {
                "sensitive topics are not saved unless you ask, or run `ibid config set sensitive on`"
            }
            None => return Ok(true),
        };
        self.changes.push(MemoryChange::refused(refusal));
        Ok(false)
    }

    fn join(&mut self, place: usize, candidate: &Candidate) -> Result<Record> {
        let record = self.records[place].clone();
        let is_known = record.grounds.iter().any(|ground| match candidate.warrant {
            Warrant::Imported => words_hash(&ground.evidence.quote) == words_hash(&candidate.quote.text),
            _ => ground.evidence.cite.key == candidate.quote.key,
        });
        if !is_known {
            self.writer.add_evidence(record.row, &candidate.quote, self.dream)?;
            self.note("joined", &record, "it repeats this memory", candidate);
        }
        if candidate.warrant == Warrant::Asked {
            let Note { kind, topic, .. } = candidate.note.clone();
            let (kind, topic) = (kind.unwrap_or(record.body.kind.clone()), topic.unwrap_or(record.body.topic.clone()));
            let body = Body { status: MemoryStatus::Current, by_hand: true, kind, topic, ..record.body.clone() };
            self.writer.revise(&record, &body, self.edit("saved again"))?;
        }
        self.records[place] = self.writer.record(record.row)?;
        Ok(self.records[place].clone())
    }

    /// The places of the memories in the statement's own scope.
    fn peers(&self, candidate: &Candidate, body: &Body) -> Vec<usize> {
        let home = candidate.setting.home(&body.subject);
        let shares_home = |record: &Record| {
            record
                .grounds
                .iter()
                .any(|ground| !ground.setting.is_barred && ground.setting.home(&record.body.subject) == home)
        };
        (0..self.records.len()).filter(|&place| shares_home(&self.records[place])).collect()
    }

    fn bearing(&mut self, candidate: &Candidate, body: &Body, said: &ZonedDateTime) -> Result<Bearing> {
        let (peers, words) = (self.peers(candidate, body), words_hash(&candidate.text));
        // Saying an old thing again after it was replaced is news, and so is the same plan for another date.
        let may_join = |records: &[Record], record: &Record| {
            let successor = records.iter().find(|later| Some(&later.key) == record.body.superseded_by.as_ref());
            let is_old_news = candidate.warrant == Warrant::Imported
                || successor.is_some_and(|later| later.said() > said.timestamp());
            let same_period =
                record.body.period.zip(body.period).is_none_or(|(old, new)| old.0 < new.1 && new.0 < old.1);
            same_period && (record.body.status != MemoryStatus::Superseded || is_old_news)
        };
        let is_same = |&place: &usize| {
            let record = &self.records[place];
            let quotes_it = record.grounds.iter().any(|ground| {
                let cite = ground.evidence.cite;
                cite.key == candidate.quote.key
                    && cite.range().start < candidate.quote.start + candidate.quote.text.len()
                    && candidate.quote.start < cite.range().end
            });
            quotes_it || (self.traits[place].0 == words && may_join(&self.records, record))
        };
        let mut bearing = Bearing { repeats: peers.iter().copied().find(is_same), ..Bearing::default() };
        let Some(judged) = candidate.judged.as_ref().filter(|_| bearing.repeats.is_none()) else { return Ok(bearing) };
        let mut replaces = Vec::new();
        for (place, relation, confidence, is_later, _) in self.relations(candidate, judged, &peers, said)? {
            let record = &self.records[place];
            let decided = self.decision.and_then(|decision| decision.relation_to((record.row, record.version)));
            let (relation, confidence) = decided.map_or((relation, confidence), |relation| (relation, 1.0));
            let may_replace = match candidate.warrant {
                Warrant::Asked | Warrant::Live => true,
                Warrant::Dreamed => !record.body.by_hand,
                Warrant::Imported => false,
            };
            match relation {
                Relation::Repeats if may_join(&self.records, record) => {
                    bearing.repeats = bearing.repeats.or(Some(place))
                }
                Relation::Replaces if is_later && candidate.warrant != Warrant::Asked => {
                    bearing.outdated_by = bearing.outdated_by.or(Some(place))
                }
                Relation::Replaces if may_replace && record.body.status == MemoryStatus::Current => {
                    replaces.push((place as u32, confidence))
                }
                _ => {}
            }
        }
        bearing.replaces = Top::of(MOST_REPLACED, replaces).into_iter().map(|(place, _)| place as usize).collect();
        if bearing.replaces.is_empty() && Spaced::new(&candidate.text).takes_back() {
            let of_chat = |record: &Record| {
                record.grounds.iter().any(|ground| ground.place.is_some_and(|(chat, _)| Some(chat) == candidate.chat))
            };
            let is_open = |record: &Record| {
                record.body.status == MemoryStatus::Current
                    && (!record.body.by_hand || candidate.warrant != Warrant::Dreamed)
            };
            bearing.replaces.extend(
                peers.into_iter().rfind(|&place| of_chat(&self.records[place]) && is_open(&self.records[place])),
            );
        }
        Ok(bearing)
    }

    /// For each of the nearest `peers`: its place, the relation, the confidence, whether it was said later, and the cosine.
    fn relations(
        &mut self,
        candidate: &Candidate,
        judged: &Judged,
        peers: &[usize],
        said: &ZonedDateTime,
    ) -> Result<Vec<Neighbour>> {
        let own_encoder = encoder_for(&candidate.text);
        let shared_encoder = |place: usize| {
            if self.traits[place].1 == own_encoder { own_encoder } else { MULTILINGUAL_MODEL }
        };
        let encoders: Vec<&'static str> = peers.iter().map(|&place| shared_encoder(place)).collect();
        let mut own = FxHashMap::from_iter([(own_encoder, judged.vector.clone())]);
        let mut nearest = Top::new(NEIGHBOURS);
        for (number, (&place, &encoder)) in (0..).zip(peers.iter().zip(&encoders)) {
            if !own.contains_key(encoder) {
                own.insert(encoder, self.embedded(&candidate.text, encoder)?);
            }
            nearest.offer(number, own[encoder].iter().zip(self.vector(place, encoder)?).map(|(a, b)| a * b).sum());
        }
        let mut relations = Vec::new();
        for (number, cosine) in nearest.into_sorted() {
            let (place, encoder) = (peers[number as usize], encoders[number as usize]);
            let text = own_words(&self.records[place]).to_owned();
            let verdict = judge::judge_vector(
                &Input { sentence: &text, message: &text },
                self.vector(place, self.traits[place].1)?,
            );
            let is_later = self.records[place].said() > said.timestamp();
            let stored = Statement { text: &text, verdict: &verdict, vector: self.vector(place, encoder)? };
            let offered = Statement { text: &candidate.text, verdict: &judged.verdict, vector: &own[encoder] };
            let (relation, confidence) = if is_later {
                judge::relate(&stored, &offered, encoder)
            } else {
                judge::relate(&offered, &stored, encoder)
            };
            relations.push((place, relation, confidence, is_later, cosine));
        }
        Ok(relations)
    }

    fn vector(&mut self, place: usize, encoder: &'static str) -> Result<&[f32]> {
        let record = &self.records[place];
        if !self.vectors.get(encoder).is_some_and(|known| known.contains_key(&record.row)) {
            let stored =
                self.writer.memory_vectors(encoder, if self.vectors.contains_key(encoder) { record.row } else { 0 })?;
            self.vectors.entry(encoder).or_default().extend(stored.into_iter().map(|(row, code)| (row, decode(&code))));
        }
        if !self.vectors[encoder].contains_key(&record.row) {
            let vector = self.embedded(&record.body.text, encoder)?;
            self.writer.set_memory_vector(record, encoder, &encode(&vector))?;
            self.vectors.entry(encoder).or_default().insert(record.row, vector);
        }
        Ok(&self.vectors[encoder][&record.row])
    }

    fn embedded(&self, text: &str, encoder: &str) -> Result<Vec<f32>> {
        Ok(embed_checked(&*self.store.embedder(encoder)?, &[text], Purpose::Passage)?.remove(0))
    }

    fn edit<'r>(&self, reason: &'r str) -> Edit<'r> {
        Edit { time: self.now.timestamp(), reason, dream: self.dream }
    }

    fn note(&mut self, action: &'static str, record: &Record, reason: &str, cause: &Candidate) {
        let quote = secrets::masked(&cause.quote.text);
        self.changes.push(MemoryChange { quotes: vec![quote], ..MemoryChange::new(action, record, reason) });
    }
}

/// A memory's words without the date that a dream may have added.
fn own_words(record: &Record) -> &str {
    let worded = record.grounds.iter().find(|ground| ground.evidence.cite.key == record.body.wording);
    let quote = worded
        .map(|ground| ground.evidence.quote.trim())
        .filter(|quote| !record.body.by_hand && record.body.text.starts_with(quote));
    quote.unwrap_or(&record.body.text)
}

fn traits_of(record: &Record) -> (i64, &'static str) {
    (words_hash(own_words(record)), encoder_for(own_words(record)))
}

impl MemoryChange {
    pub(crate) fn new(action: &'static str, record: &Record, reason: &str) -> Self {
        Self {
            action,
            id: record.key.clone(),
            text: record.body.text.clone(),
            reason: reason.to_owned(),
            quotes: Vec::new(),
        }
    }

    pub(crate) fn refused(reason: &str) -> Self {
        Self {
            action: "refused",
            id: String::new(),
            text: String::new(),
            reason: reason.to_owned(),
            quotes: Vec::new(),
        }
    }
}
