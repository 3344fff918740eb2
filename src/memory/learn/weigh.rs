//! The half of learning that runs models, and so stays outside any transaction: it finds each statement's nearest
//! memories, and has the judge compare the two.

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Learner;
use super::known::lives_in;
use crate::error::{Error, Result};
use crate::index::{Probe, decode, encode};
use crate::judge::needs::Facets;
use crate::judge::{self, Belief, Language, Relation};
use crate::ledger::Record;
use crate::memory::{Arrival, Candidate, Memories};
use crate::types::{MemoryStatus, words_hash};
use crate::util::Top;

/// So many of the nearest by cosine are weighed by their facets too, and so many of those are compared.
const SHORTLIST: usize = 24;
const NEIGHBOURS: usize = 4;
/// Nearness is the cosine plus the likeness of the facets. Two statements further apart concern different things.
const NEAR_FROM: f32 = 0.45;
/// Nobody has two names or two homes, so from this probability that both statements give one, a likely change is sure.
const RIVALS_FROM: f32 = 0.3;
/// A file of memories replaces nothing, so only what may be a repeat is compared.
const NEAR_COPY_FROM: f32 = 0.8;

/// A memory, or an earlier statement that may have become one, as it bears on a statement.
#[derive(Clone)]
pub(crate) struct Neighbour {
    pub(super) words: i64,
    pub(super) nearness: f32,
    /// It was said after the statement, so the relation is of what it does to the statement.
    pub(super) is_later: bool,
    pub(super) relation: Relation,
}

/// What models have made of texts, by language and the hash of the words.
#[derive(Default)]
pub(super) struct Vectors {
    pub codes: [FxHashMap<i64, Vec<u8>>; 2],
    pub facets: [FxHashMap<i64, Facets>; 2],
}

struct Peer<'a> {
    text: &'a str,
    words: i64,
    language: Language,
    said: Timestamp,
    source: Source<'a>,
}

enum Source<'a> {
    /// With the time of what superseded it. Only a statement from before then may concern it.
    Memory(&'a Record, Option<Timestamp>),
    Statement(&'a Candidate),
}

impl Peer<'_> {
    fn concerns(&self, statement: &Peer<'_>, home: Option<&str>) -> bool {
        let is_in_reach = match self.source {
            Source::Memory(record, until) => until.is_none_or(|until| statement.said < until) && lives_in(record, home),
            Source::Statement(earlier) => earlier.home() == home,
        };
        is_in_reach && (self.words != statement.words || judge::differ(self.text, statement.text))
    }
}

impl Learner<'_> {
    /// The neighbours of each candidate. Where a model is missing, statements are compared by their words alone.
    pub fn weigh(&mut self, candidates: &[&Candidate]) -> Result<Vec<Vec<Neighbour>>> {
        let mut neighbours = vec![Vec::new(); candidates.len()];
        if candidates.is_empty() {
            return Ok(neighbours);
        }
        self.memories.ledger.read(|reader| self.known.refresh(reader))?;
        let (known, now) = (&self.known, self.memories.now.timestamp());
        let memories = known.records.iter().zip(&known.wordings).map(|(record, &(words, language))| {
            let until = || known.successor(record).map_or(Timestamp::MIN, Record::said);
            let source = Source::Memory(record, (record.body.status == MemoryStatus::Superseded).then(until));
            Peer { text: record.words(), words, language, said: record.said(), source }
        });
        let statements = candidates.iter().map(|&candidate| {
            let (text, said) = (candidate.text.as_str(), candidate.quote.time.unwrap_or(now));
            Peer {
                text,
                words: words_hash(text),
                language: Language::of(text),
                said,
                source: Source::Statement(candidate),
            }
        });
        let peers: Vec<Peer<'_>> = memories.chain(statements).collect();
        let first = known.records.len();
        for space in Language::ALL {
            // Two statements meet in the small model only if both are English.
            let judged = |peer: &&Peer<'_>| !matches!(peer.source, Source::Statement(one) if one.verdict.is_none());
            let members: Vec<&Peer<'_>> = peers.iter().filter(|peer| peer.language <= space).filter(judged).collect();
            let is_needed = members.iter().any(|peer| peer.language == space)
                && peers[first..].iter().filter(judged).any(|peer| peer.language <= space);
            if !is_needed {
                continue;
            }
            let compared = self.vectors.fill(self.memories, space, &members).and_then(|()| {
                let mut pairs = Vec::new();
                for (at, candidate) in candidates.iter().enumerate() {
                    let near = self.vectors.nearest(space, candidate, &peers[first + at], &peers[..first + at]);
                    pairs.extend(near.into_iter().map(|(peer, nearness)| (at, &peers[peer], nearness)));
                }
                let is_later = |at: usize, peer: &Peer<'_>| peer.said > peers[first + at].said;
                let texts = pairs.iter().map(|&(at, peer, _)| match is_later(at, peer) {
                    true => (candidates[at].text.as_str(), peer.text),
                    false => (peer.text, candidates[at].news()),
                });
                let texts: Vec<(&str, &str)> = texts.collect();
                let relations =
                    if texts.is_empty() { Vec::new() } else { self.memories.judge.compare(space, &texts)? };
                for ((&(at, peer, nearness), (older, newer)), relation) in pairs.iter().zip(texts).zip(relations) {
                    let facets = &self.vectors.facets[space as usize];
                    let are_rivals = facets
                        .get(&peer.words)
                        .zip(facets.get(&peers[first + at].words))
                        .is_some_and(|(a, b)| a.rival_of(b) >= RIVALS_FROM);
                    let is_settled =
                        relation == Relation::Doubts && are_rivals && judge::are_of_one_person(older, newer);
                    let relation = judge::guarded(if is_settled { Relation::Replaces } else { relation }, older, newer);
                    neighbours[at].push(Neighbour {
                        words: peer.words,
                        nearness,
                        is_later: is_later(at, peer),
                        relation,
                    });
                }
                Ok(())
            });
            match compared {
                Err(Error::Model { .. }) => {}
                other => other?,
            }
        }
        neighbours.iter_mut().for_each(|near| near.sort_by(|a, b| b.nearness.total_cmp(&a.nearness)));
        Ok(neighbours)
    }
}

impl Vectors {
    fn fill(&mut self, memories: &Memories<'_>, space: Language, peers: &[&Peer<'_>]) -> Result<()> {
        let (codes, mut seen) = (&mut self.codes[space as usize], FxHashSet::default());
        let (mut stored, mut new) = ((Vec::new(), Vec::new()), (Vec::new(), Vec::new()));
        for peer in peers.iter().filter(|peer| !codes.contains_key(&peer.words) && seen.insert(peer.words)) {
            match peer.source {
                Source::Memory(record, _) => stored.extend([(peer.words, record)]),
                Source::Statement(_) => new.extend([(peer.words, peer.text)]),
            }
        }
        let embed = |texts: &[&str]| if texts.is_empty() { Ok(Vec::new()) } else { memories.judge.embed(space, texts) };
        codes.extend(new.0.into_iter().zip(embed(&new.1)?.iter().map(|vector| encode(vector))));
        codes.extend(stored.0.into_iter().zip(memories.codes(&stored.1, space.model(), embed)?));
        Ok(())
    }

    /// The places among `earlier` of those worth comparing with, and their nearness.
    fn nearest(
        &mut self,
        space: Language,
        candidate: &Candidate,
        own: &Peer<'_>,
        earlier: &[Peer<'_>],
    ) -> Vec<(usize, f32)> {
        let (codes, facets) = (&self.codes[space as usize], &mut self.facets[space as usize]);
        let Some(code) = codes.get(&own.words).filter(|_| own.language <= space && candidate.verdict.is_some()) else {
            return Vec::new();
        };
        let (probe, home) = (Probe::new(&decode(code)), candidate.home());
        let in_space = (0..).zip(earlier).filter(|(_, peer)| peer.language.max(own.language) == space);
        let cosines = in_space.filter_map(|(at, peer)| Some((at, probe.cosine(codes.get(&peer.words)?))));
        // The latest of those with the same words stands for them all.
        let mut near: Vec<_> = cosines.filter(|&(at, _)| earlier[at as usize].concerns(own, home)).collect();
        let mut seen = FxHashSet::default();
        near.reverse();
        near.retain(|&(at, _)| seen.insert(earlier[at as usize].words));
        let mut facets_of = |peer: &Peer<'_>| {
            facets
                .entry(peer.words)
                .or_insert_with(|| Facets::of(space, peer.text, &decode(&codes[&peer.words])))
                .clone()
        };
        let own_facets = facets_of(own);
        let chosen = match candidate.arrival {
            Arrival::Imported => Top::of(1, near.into_iter().filter(|&(_, cosine)| cosine >= NEAR_COPY_FROM)),
            _ => {
                let shortlist = Top::of(SHORTLIST, near).into_iter();
                let near = shortlist
                    .map(|(at, cosine)| (at, cosine + own_facets.shared_with(&facets_of(&earlier[at as usize]))));
                let most = if candidate.belief() == Belief::Sure { NEIGHBOURS } else { NEIGHBOURS / 2 };
                Top::of(most, near.filter(|&(_, nearness)| nearness >= NEAR_FROM))
            }
        };
        chosen.into_iter().map(|(at, nearness)| (at as usize, nearness)).collect()
    }
}
