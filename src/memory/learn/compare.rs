//! What the memories nearest to a statement say of it.

use jiff::ZonedDateTime;
use rustc_hash::FxHashMap;

use super::Learner;
use crate::embed::{MULTILINGUAL_MODEL, Purpose, embed_checked};
use crate::error::Result;
use crate::index::{decode, encode};
use crate::judge::{self, Input, Judged, Relation, Statement, encoder_for};
use crate::ledger::{Body, Record};
use crate::llm::Known;
use crate::memory::{Arrival, Candidate};
use crate::text::cues::Spaced;
use crate::types::{MemoryStatus, words_hash};
use crate::util::Top;

/// How many of the nearest memories a statement is compared with.
const NEIGHBOURS: usize = 20;
/// One statement seldom replaces more.
const MOST_REPLACED: usize = 2;
/// A match is the probability plus the cosine. One this near to the best is as good.
const AS_GOOD: f32 = 0.15;
const DECIDED: f32 = 2.0;
/// A language model is shown so many memories, and none that is further from the statement than this cosine unless
/// it shares its topic. That bounds what a misled model can retire.
const RIVALS: usize = 6;
const RIVAL_FROM: f32 = 0.3;

/// What the memories say of a new statement, by their places in [`Learner::records`].
#[derive(Default)]
pub(super) struct Bearing {
    pub repeats: Option<usize>,
    pub replaces: Vec<usize>,
    /// A memory that was said later and replaces it.
    pub outdated_by: Option<usize>,
    /// See [`Body::at_odds_with`].
    pub at_odds_with: Vec<usize>,
}

struct Neighbour {
    place: usize,
    relation: Relation,
    confidence: f32,
    /// The memory was said after the statement.
    is_later: bool,
    cosine: f32,
}

impl Learner<'_> {
    /// The current memories that a language model may weigh the statement against, the nearest first. There are none
    /// if the statement may not be saved.
    pub fn rivals(&mut self, candidate: &Candidate) -> Result<Vec<Known>> {
        let said = self.when_said(candidate);
        let body = candidate.body(&said);
        let (Some(judged), true) = (&candidate.judged, self.admits(candidate, &body)?) else { return Ok(Vec::new()) };
        let peers = self.peers(candidate, &body);
        let rivals = self.relations(candidate, judged, &peers, &said)?.into_iter().filter_map(
            |Neighbour { place, cosine, .. }| {
                let record = &self.records[place];
                let is_near = cosine >= RIVAL_FROM || (record.body.topic == body.topic && body.topic != "general");
                // Its words may come from a chat that has since left this scope.
                let is_worded_here = record.evidence.iter().all(|evidence| {
                    evidence.cite.key != record.body.wording
                        || (!evidence.scope.is_barred
                            && evidence.scope.home(record.body.subject) == candidate.scope.home(body.subject))
                });
                (is_near && is_worded_here && record.body.status == MemoryStatus::Current).then(|| Known {
                    identity: (record.row, record.version),
                    text: record.body.text.clone(),
                    said: record.said(),
                })
            },
        );
        Ok(rivals.take(RIVALS).collect())
    }

    /// The places of the memories in the statement's own scope.
    fn peers(&self, candidate: &Candidate, body: &Body) -> Vec<usize> {
        let home = candidate.scope.home(body.subject);
        let shares_home = |record: &Record| {
            record
                .evidence
                .iter()
                .any(|evidence| !evidence.scope.is_barred && evidence.scope.home(record.body.subject) == home)
        };
        (0..self.records.len()).filter(|&place| shares_home(&self.records[place])).collect()
    }

    pub(super) fn bearing(&mut self, candidate: &Candidate, body: &Body, said: &ZonedDateTime) -> Result<Bearing> {
        let (peers, words) = (self.peers(candidate, body), words_hash(&candidate.text));
        // Saying an old thing again after it was replaced is news, and so is the same plan for another date.
        let may_join = |records: &[Record], record: &Record| {
            let successor = records.iter().find(|later| Some(&later.key) == record.body.superseded_by.as_ref());
            let is_old_news = candidate.arrival == Arrival::Imported
                || successor.is_some_and(|later| later.said() > said.timestamp());
            let same_period =
                record.body.period.zip(body.period).is_none_or(|(old, new)| old.0 < new.1 && new.0 < old.1);
            same_period && (record.body.status != MemoryStatus::Superseded || is_old_news)
        };
        let is_same = |&place: &usize| {
            let record = &self.records[place];
            let quotes_it = record.evidence.iter().any(|evidence| {
                let cite = evidence.cite;
                cite.key == candidate.quote.key
                    && cite.range().start < candidate.quote.start + candidate.quote.text.len()
                    && candidate.quote.start < cite.range().end
            });
            quotes_it || (self.traits[place].0 == words && may_join(&self.records, record))
        };
        let mut bearing = Bearing { repeats: peers.iter().copied().find(is_same), ..Bearing::default() };
        let Some(judged) = candidate.judged.as_ref().filter(|_| bearing.repeats.is_none()) else { return Ok(bearing) };
        let (mut replaces, mut doubts) = (Vec::new(), Vec::new());
        for Neighbour { place, relation, confidence, is_later, cosine } in
            self.relations(candidate, judged, &peers, said)?
        {
            let record = &self.records[place];
            let decided = self.decision.and_then(|decision| decision.relation_to((record.row, record.version)));
            let (relation, confidence) = decided.map_or((relation, confidence), |relation| (relation, 1.0));
            let may_replace = match candidate.arrival {
                Arrival::Asked | Arrival::Live => true,
                Arrival::Dreamed => !record.body.by_hand,
                Arrival::Imported => false,
            };
            // Two parts of one message were meant together, so neither corrects the other.
            let is_beside = record.evidence.iter().any(|evidence| evidence.cite.key == candidate.quote.key);
            match relation {
                Relation::Replaces | Relation::Unrelated if is_beside => {}
                Relation::Repeats if may_join(&self.records, record) => {
                    bearing.repeats = bearing.repeats.or(Some(place))
                }
                Relation::Replaces if is_later && candidate.arrival != Arrival::Asked => {
                    bearing.outdated_by = bearing.outdated_by.or(Some(place))
                }
                Relation::Replaces if may_replace && record.body.status == MemoryStatus::Current => {
                    replaces.push((place as u32, if decided.is_some() { DECIDED } else { confidence + cosine }))
                }
                Relation::Unrelated if 1.0 - confidence >= judge::DOUBT_FROM && (may_replace || is_later) => {
                    doubts.push((place, 1.0 - confidence + cosine))
                }
                _ => {}
            }
        }
        // A change is mostly of one thing, so a good match explains away the poorer ones.
        let replaces = Top::of(MOST_REPLACED, replaces);
        let best = replaces.first().map_or(0.0, |&(_, fit)| fit);
        bearing.replaces =
            replaces.iter().filter(|(_, fit)| *fit >= best - AS_GOOD).map(|&(place, _)| place as usize).collect();
        bearing.at_odds_with =
            doubts.iter().filter(|(_, fit)| *fit >= best - 2.0 * AS_GOOD).map(|&(place, _)| place).collect();
        if bearing.replaces.is_empty() && Spaced::new(&candidate.text).takes_back() {
            let of_chat = |record: &Record| {
                record
                    .evidence
                    .iter()
                    .any(|evidence| evidence.place.is_some_and(|(chat, _)| Some(chat) == candidate.chat))
            };
            let is_open = |record: &Record| {
                record.body.status == MemoryStatus::Current
                    && (!record.body.by_hand || candidate.arrival != Arrival::Dreamed)
            };
            bearing.replaces.extend(
                peers.into_iter().rfind(|&place| of_chat(&self.records[place]) && is_open(&self.records[place])),
            );
        }
        Ok(bearing)
    }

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
            relations.push(Neighbour { place, relation, confidence, is_later, cosine });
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
        Ok(embed_checked(&*self.memories.models.embedder(encoder)?, &[text], Purpose::Passage)?.remove(0))
    }
}

/// A memory's words without the date that a dream may have added.
fn own_words(record: &Record) -> &str {
    let worded = record.evidence.iter().find(|evidence| evidence.cite.key == record.body.wording);
    let quote = worded
        .map(|evidence| evidence.quote.trim())
        .filter(|quote| !record.body.by_hand && record.body.text.starts_with(quote));
    quote.unwrap_or(&record.body.text)
}

pub(super) fn traits_of(record: &Record) -> (i64, &'static str) {
    (words_hash(own_words(record)), encoder_for(own_words(record)))
}
