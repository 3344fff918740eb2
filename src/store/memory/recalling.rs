//! Gathers what a pack may hold.

use super::bearing::Read;
use super::{Lens, Settings, Store};
use crate::beside::beside;
use crate::chat::{ChatMode, MemoryStatus, Pin, Role};
use crate::dream::commands::{Command, command};
use crate::dream::judge::{self, encoder_for};
use crate::error::{Error, Result};
use crate::index::Probe;
use crate::ledger::{ChatSummary, Stored};
use crate::memory::{AFTERSTATE, INSTRUCTIONS, Seen};
use crate::recall::{Material, Pack, Recall, Turn};
use crate::search::{Hit, Query, Results};
use crate::text::cues::Spaced;

/// A memory that shares no word with the question bears on it from this cosine on, or if it shares its topic.
const RELATED: f32 = 0.15;
/// The probability from which a question is taken to have a topic.
const ON_TOPIC: f32 = 0.15;
/// How many hits are looked through for the messages that memories rest on.
const HITS_FOR_MEMORIES: usize = 30;
/// What each sign adds to a memory's cosine. They are round figures that suited six invented histories.
const WORDS: f32 = 0.1;
const RANKED_FIRST: f32 = 0.15;
const SOURCE_FOUND: f32 = 0.1;
const CHAT_FOUND: f32 = 0.15;
const SAME_TOPIC: f32 = 0.4;
const BLAND: f32 = -0.7;
const DETAIL: f32 = 0.08;
const STANDING: f32 = 0.04;
/// For a preference, where the question is a task and not about the user.
const WISH: f32 = 0.08;
const ELAPSED: f32 = -0.25;
const BACKGROUND: f32 = -0.03;
const VOTE: f32 = 0.15;
/// So many of the most relevant memories are taken to answer the question.
const ANSWERS: usize = 5;
/// Only so many of the nearest memories are weighed by all their signs.
const WEIGHED: u16 = 400;
const SHORTEST_MEMORY_TOKENS: usize = 20;
/// A passage takes about this many tokens.
const PASSAGE_TOKENS: usize = 60;

/// What is stored of the conversation so far.
#[derive(Default)]
struct ChatAtHand {
    turns: Vec<Stored>,
    summary: Option<ChatSummary>,
}

impl Store {
    pub fn recall(&self, lens: &Lens<'_>, request: &Recall) -> Result<Pack> {
        request.check()?;
        let settings = self.ledger.read(Settings::read)?;
        let chat = self.chat_at_hand(lens, request)?;
        let chat_reads_memory = chat.turns.iter().all(|turn| turn.message.mode != Some(ChatMode::NoMemory));
        let cues = Spaced::new(&request.question);
        let (wants_summary, reads_memory) = (cues.asks_about_self(), settings.memory && chat_reads_memory);
        let limit = (request.budget / PASSAGE_TOKENS).clamp(6, 100);
        let search = || {
            let query = Query::new(&request.question).limit(limit.max(HITS_FOR_MEMORIES)).now(lens.now.clone());
            (settings.chat_search && request.personalise && !wants_summary)
                .then(|| self.search(lens.from, &query))
                .transpose()
        };
        let load = || -> Result<_> {
            let all = if request.personalise { self.memories(lens)? } else { Vec::new() };
            let usable: Vec<&Seen> = all.iter().filter(|seen| reads_memory && is_usable(seen)).collect();
            let read = (!wants_summary && !usable.is_empty() && !request.question.trim().is_empty())
                .then(|| self.read_memories(&usable))
                .transpose()?;
            Ok((all, read))
        };
        let (found, loaded) = beside(search, load);
        let (found, (all, read)) = (found?, loaded?);
        let usable: Vec<&Seen> = all.iter().filter(|seen| reads_memory && is_usable(seen)).collect();

        let muted: Vec<&Seen> = all.iter().filter(|seen| seen.memory.status == MemoryStatus::Muted).collect();
        let mut material = Material { wants_summary, ..Material::default() };
        // A summary cannot leave out what has been muted since, so it then gives way to the chat's own sentences.
        let row = chat.turns.first().map(|turn| turn.chat);
        let mut muted_places = muted.iter().flat_map(|seen| &seen.record.grounds).filter_map(|ground| ground.place);
        let may_summarise = request.personalise && reads_memory;
        material.chat_summary = chat.summary.filter(|_| may_summarise && !muted_places.any(|(of, _)| Some(of) == row));
        let stored = chat.turns.into_iter().map(|turn| Turn { key: Some(turn.key), message: turn.message });
        let passed_in = request.turns.iter().map(|message| Turn { message: message.clone(), key: None });
        material.turns = stored.chain(passed_in).collect();
        if let Some((chat_id, _)) = request.chat.as_ref().filter(|_| material.turns.is_empty()) {
            material.warnings.push(format!("There is no chat {chat_id:?} in sight, so it is taken to be a new one"));
        }
        let memories = all.iter().map(|seen| &seen.memory);
        material.instructions =
            memories.filter(|one| one.origin == INSTRUCTIONS && one.status == MemoryStatus::Current).collect();
        material.instructions.sort_by_key(|memory| memory.project.is_none());
        material.memories = usable.iter().map(|seen| &seen.memory).collect();
        material.wants_replies = !wants_summary && cues.asks_what_assistant_said();
        if let Some(read) = read {
            let hits = found.as_ref().map_or(&[][..], |found| &found.hits);
            material.relevant = self.relevant(lens, &usable, &read, &request.question, hits);
            material.relevant.truncate(ANSWERS + request.budget / SHORTEST_MEMORY_TOKENS);
            material.doubted = doubted(&usable, &material.relevant);
        }
        if let Some(mut found) = found {
            found.hits.truncate(if calls_for_passages(&cues, &found) { limit } else { 0 });
            let is_muted = |hit: &Hit| {
                muted.iter().flat_map(|seen| &seen.memory.evidence).any(|quote| quote.cite.key == hit.cite.key)
            };
            // "Forget that …" says again what was muted.
            let asks_to_forget = |hit: &Hit| {
                hit.message.role == Role::User && matches!(command(&hit.message.text), Some(Command::Forget(_)))
            };
            material.passages = found.hits.into_iter().filter(|hit| !is_muted(hit) && !asks_to_forget(hit)).collect();
            material.warnings.extend(found.warnings);
        }
        Ok(material.pack(request, &lens.now))
    }

    fn chat_at_hand(&self, lens: &Lens<'_>, request: &Recall) -> Result<ChatAtHand> {
        let Some((chat_id, source)) = &request.chat else { return Ok(ChatAtHand::default()) };
        self.ledger.read(|reader| match reader.find_chat(lens.from, chat_id, source.as_deref()) {
            // A new chat has no turns yet.
            Err(Error::NotFound(_)) => Ok(ChatAtHand::default()),
            chat => {
                let turns = reader.spoken_turns(lens.from, chat?)?;
                Ok(ChatAtHand { summary: reader.chat_summary(&turns)?, turns })
            }
        })
    }

    /// The places of the memories that bear on the question, the best first.
    fn relevant(&self, lens: &Lens<'_>, memories: &[&Seen], read: &Read, question: &str, hits: &[Hit]) -> Vec<usize> {
        let (asked, encoder) = (self.vector_of_question(&read.model, question), encoder_for(question));
        let mut ranked = read.bearings(memories, question, &lens.now, asked.as_deref().map(Probe::new).as_ref());
        let vector = match asked {
            Some(vector) if read.model == encoder => Some(vector),
            Some(_) if crate::embed::is_cached(encoder) => self.embed_query(encoder, question).ok(),
            _ => None,
        };
        let topics = vector.map_or_else(Vec::new, |vector| judge::topics(question, &vector));
        let on_topic = |place: usize| {
            let topic = &memories[place].memory.topic;
            topics.iter().find(|(name, _)| name == topic && topic != "general").map_or(0.0, |&(_, chance)| chance)
        };
        ranked.retain(|found| found.coverage > 0.1 || found.cosine >= RELATED || on_topic(found.place) >= ON_TOPIC);
        let is_a_task = !Spaced::new(question).speaks_of_self();
        let by_rank = |rank: Option<usize>| rank.map_or(0.0, |rank| 1.0 / (1.0 + rank as f32 / 5.0));
        let mut scored = Vec::new();
        for (found, rank) in ranked.iter().zip(0..WEIGHED) {
            let Seen { memory, record } = memories[found.place];
            // The whole message, and the turns around it, often say what a short statement is about.
            let cited = hits.iter().position(|hit| memory.evidence.iter().any(|quote| quote.cite.key == hit.cite.key));
            let votes: i32 = record.grounds.iter().map(|ground| ground.votes).sum();
            let in_chat =
                hits.iter().position(|hit| memory.evidence.iter().any(|quote| quote.chat_id == hit.message.chat_id));
            // Among so few texts the best word match may be a poor one, so nothing is scaled by the best.
            let score = found.cosine
                + WORDS * found.coverage
                + RANKED_FIRST / (1.0 + f32::from(rank))
                + SOURCE_FOUND * by_rank(cited)
                + CHAT_FOUND * by_rank(in_chat)
                + BLAND * found.blandness
                + DETAIL * (memory.statement.len().clamp(20, 200) as f32).ln()
                + SAME_TOPIC * on_topic(found.place).sqrt()
                + WISH * f32::from(is_a_task && matches!(memory.kind.as_str(), "preference" | "instruction"))
                + STANDING * f32::from(matches!(memory.kind.as_str(), "preference" | "profile"))
                + ELAPSED * f32::from(memory.status == MemoryStatus::Elapsed)
                + BACKGROUND * f32::from(memory.background)
                + VOTE * votes.clamp(-3, 3) as f32;
            scored.push((found.place, score));
        }
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        scored.into_iter().map(|(place, _)| place).collect()
    }
}

fn is_usable(Seen { memory, .. }: &Seen) -> bool {
    let has_expired = memory.origin == AFTERSTATE && memory.status != MemoryStatus::Current;
    memory.origin != INSTRUCTIONS && memory.status != MemoryStatus::Muted && !has_expired
}

/// Each memory that a later one may have replaced, with that one. That it answers the question settles the doubt.
fn doubted(memories: &[&Seen], relevant: &[usize]) -> Vec<(usize, usize)> {
    let is_current = |&place: &usize| memories[place].memory.status == MemoryStatus::Current;
    let answers: Vec<usize> = relevant.iter().copied().filter(is_current).take(ANSWERS).collect();
    let names = |one: &Seen, other: &Seen| one.record.body.at_odds_with.contains(&other.memory.id);
    let outdates = |later: &Seen, seen: &Seen| {
        let stands = seen.record.body.by_hand || seen.memory.pin == Pin::Pinned;
        !stands && later.memory.said > seen.memory.said && (names(later, seen) || names(seen, later))
    };
    let with_later = |&place: &usize| {
        let later = answers.iter().find(|&&later| outdates(memories[later], memories[place]));
        later.map(|&later| (place, later))
    };
    relevant.iter().filter(|place| is_current(place)).filter_map(with_later).collect()
}

/// A question that points at neither the user nor the past gets passages only if they match it closely.
fn calls_for_passages(cues: &Spaced, found: &Results) -> bool {
    let points_back = cues.speaks_of_self() || cues.asks_what_assistant_said() || found.names_time_or_speaker;
    points_back || found.is_close || (!found.weak && !cues.is_question())
}
