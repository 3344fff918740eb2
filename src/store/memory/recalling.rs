//! Gathers what a pack may hold.

use super::{Lens, Settings, Store};
use crate::chat::{ChatMode, Memory, MemoryStatus, Role};
use crate::dream::judge::{self, Input, encoder_for};
use crate::error::{Error, Result};
use crate::ledger::ChatSummary;
use crate::memory::{AFTERSTATE, INSTRUCTIONS, Seen};
use crate::recall::{Material, Pack, Recall, Turn};
use crate::search::{Hit, Query, Results};
use crate::text::cues::Spaced;

/// A memory that shares no word with the question bears on it from this cosine on, or if it shares its topic.
const RELATED: f32 = 0.15;
/// How many hits are looked through for the messages that memories rest on.
const HITS_FOR_MEMORIES: usize = 30;
/// What each sign adds to a memory's cosine. They are set by judgement, and checked on invented histories.
const WORDS: f32 = 0.3;
const RANKED_FIRST: f32 = 0.15;
const SOURCE_FOUND: f32 = 0.15;
const SAME_TOPIC: f32 = 0.1;
const STANDING: f32 = 0.05;
const ELAPSED: f32 = -0.1;
const BACKGROUND: f32 = -0.03;
const VOTE: f32 = 0.15;
/// A passage takes about this many tokens.
const PASSAGE_TOKENS: usize = 60;

impl Store {
    pub fn recall(&self, lens: &Lens<'_>, request: &Recall) -> Result<Pack> {
        request.check()?;
        let settings = self.ledger.read(Settings::read)?;
        let (turns, chat_reads_memory) = self.turns_of(lens, request)?;
        let cues = Spaced::new(&request.question);
        let all = if request.personalise { self.memories(lens)? } else { Vec::new() };
        let (instructions, mut usable): (Vec<&Seen>, Vec<&Seen>) =
            all.iter().partition(|seen| seen.memory.origin == INSTRUCTIONS);
        usable.retain(|seen| settings.memory && chat_reads_memory && seen.memory.status != MemoryStatus::Muted);
        usable.retain(|seen| seen.memory.origin != AFTERSTATE || seen.memory.status == MemoryStatus::Current);

        let mut material = Material { turns, wants_summary: cues.asks_about_self(), ..Material::default() };
        material.chat_summary =
            self.chat_summary(lens, request, &all)?.filter(|_| settings.memory && chat_reads_memory);
        if let Some((chat_id, _)) = request.chat.as_ref().filter(|_| material.turns.is_empty()) {
            material.warnings.push(format!("There is no chat {chat_id:?} in sight, so it is taken to be a new one"));
        }
        material.instructions = instructions
            .iter()
            .filter(|seen| seen.memory.status == MemoryStatus::Current)
            .map(|seen| seen.memory.clone())
            .collect();
        material.instructions.sort_by_key(|memory| memory.project.is_none());
        material.memories = usable.iter().map(|seen| seen.memory.clone()).collect();
        if !material.wants_summary {
            let limit = (request.budget / PASSAGE_TOKENS).clamp(6, 100);
            let query = Query::new(&request.question).limit(limit.max(HITS_FOR_MEMORIES)).now(lens.now.clone());
            let found =
                (settings.chat_search && request.personalise).then(|| self.search(lens.from, &query)).transpose()?;
            material.relevant =
                self.relevant(lens, &usable, &request.question, found.as_ref().map_or(&[], |found| &found.hits))?;
            material.wants_replies = cues.asks_what_assistant_said();
            if let Some(mut found) = found {
                let muted: Vec<&Memory> =
                    all.iter().map(|seen| &seen.memory).filter(|memory| memory.status == MemoryStatus::Muted).collect();
                found.hits.truncate(if calls_for_passages(&cues, &found) { limit } else { 0 });
                let is_muted = |hit: &Hit| {
                    muted.iter().flat_map(|memory| &memory.evidence).any(|quote| quote.cite.key == hit.cite.key)
                };
                material.passages = found.hits.into_iter().filter(|hit| !is_muted(hit)).collect();
                material.warnings.extend(found.warnings);
            }
        }
        Ok(material.pack(request, &lens.now))
    }

    /// The conversation so far, and whether it may read memory.
    fn turns_of(&self, lens: &Lens<'_>, request: &Recall) -> Result<(Vec<Turn>, bool)> {
        let passed_in = request.turns.iter().map(|message| Turn { message: message.clone(), key: None });
        let stored = match &request.chat {
            None => Vec::new(),
            Some((chat_id, source)) => {
                self.ledger.read(|reader| match reader.find_chat(lens.from, chat_id, source.as_deref()) {
                    // A new chat has no turns yet.
                    Err(Error::NotFound(_)) => Ok(Vec::new()),
                    chat => reader.messages_of(lens.from, chat?),
                })?
            }
        };
        let reads_memory = stored.iter().all(|turn| turn.message.mode != Some(ChatMode::NoMemory));
        let spoken = stored.into_iter().filter(|turn| turn.message.branch.is_none() && turn.message.role != Role::Tool);
        Ok((
            spoken.map(|turn| Turn { key: Some(turn.key), message: turn.message }).chain(passed_in).collect(),
            reads_memory,
        ))
    }

    /// A summary cannot leave out what has been muted since, so it then gives way to the chat's own sentences.
    fn chat_summary(&self, lens: &Lens<'_>, request: &Recall, memories: &[Seen]) -> Result<Option<ChatSummary>> {
        let Some((chat_id, source)) = request.chat.as_ref().filter(|_| request.personalise) else { return Ok(None) };
        let muted = || memories.iter().filter(|seen| seen.memory.status == MemoryStatus::Muted);
        let mut quoted_chats = muted().flat_map(|seen| &seen.record.grounds).filter_map(|ground| ground.place);
        self.ledger.read(|reader| match reader.find_chat(lens.from, chat_id, source.as_deref()) {
            Ok(chat) if !quoted_chats.any(|(quoted, _)| quoted == chat) => {
                reader.chat_summary(&reader.spoken_turns(lens.from, chat)?)
            }
            _ => Ok(None),
        })
    }

    /// The places of the memories that bear on the question, the best first.
    fn relevant(&self, lens: &Lens<'_>, memories: &[&Seen], question: &str, hits: &[Hit]) -> Result<Vec<usize>> {
        let (mut ranked, asked) = self.rank_memories(lens, memories, question)?;
        let vector = match asked {
            Some((model, vector)) if model == encoder_for(question) => Some(vector),
            Some(_) if crate::embed::is_cached(encoder_for(question)) => {
                self.embed_query(encoder_for(question), question).ok()
            }
            _ => None,
        };
        let topic =
            vector.map(|vector| judge::judge_vector(&Input { sentence: question, message: question }, &vector).topic);
        let topic = topic.filter(|topic| topic != "general");
        let shares_topic = |place: usize| Some(&memories[place].memory.topic) == topic.as_ref();
        ranked.retain(|found| found.coverage > 0.1 || found.cosine >= RELATED || shares_topic(found.place));
        for (found, rank) in ranked.iter_mut().zip(0u16..=u16::MAX) {
            let Seen { memory, record } = memories[found.place];
            // The whole message, and the turns around it, often say what a short statement is about.
            let cited = hits.iter().position(|hit| memory.evidence.iter().any(|quote| quote.cite.key == hit.cite.key));
            let votes: i32 = record.grounds.iter().map(|ground| ground.votes).sum();
            // Among so few texts the best word match may be a poor one, so nothing is scaled by the best.
            found.score = found.cosine
                + WORDS * found.coverage
                + RANKED_FIRST / (1.0 + f32::from(rank))
                + SOURCE_FOUND * cited.map_or(0.0, |rank| 1.0 / (1.0 + rank as f32 / 5.0))
                + SAME_TOPIC * f32::from(shares_topic(found.place))
                + STANDING * f32::from(matches!(memory.kind.as_str(), "preference" | "profile"))
                + ELAPSED * f32::from(memory.status == MemoryStatus::Elapsed)
                + BACKGROUND * f32::from(memory.background)
                + VOTE * votes.clamp(-3, 3) as f32;
        }
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(ranked.into_iter().map(|found| found.place).collect())
    }
}

/// A question that points at neither the user nor the past gets passages only if they match it closely.
fn calls_for_passages(cues: &Spaced, found: &Results) -> bool {
    let points_back = cues.speaks_of_self() || cues.asks_what_assistant_said() || found.names_time_or_speaker;
    points_back || found.is_close || (!found.weak && !cues.is_question())
}
