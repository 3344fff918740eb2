//! Gathers what a pack may hold.

use super::bearing::Asked;
use super::{Lens, Settings, Store};
use crate::beside::beside;
use crate::chat::{ChatMode, MemoryStatus, Pin};
use crate::dream::judge::{Needs, encoder_for};
use crate::error::{Error, Result};
use crate::index::Probe;
use crate::ledger::{ChatSummary, Stored};
use crate::memory::{INSTRUCTIONS, Seen};
use crate::recall::{Material, Pack, Recall, Turn};
use crate::search::{Query, Results};
use crate::text::cues::Spaced;

/// How many hits are looked through for the messages that memories rest on.
const HITS_FOR_MEMORIES: usize = 30;
/// So many of the most relevant memories are taken to answer the question.
const ANSWERS: usize = 5;
const SHORTEST_MEMORY_TOKENS: usize = 20;
/// A passage takes about this many tokens.
const PASSAGE_TOKENS: usize = 60;
/// The probability from which a question is taken to ask for an earlier reply.
const REPLY_FROM: f32 = 0.3;

/// What is stored of the conversation so far.
#[derive(Default)]
struct ChatAtHand {
    turns: Vec<Stored>,
    summary: Option<ChatSummary>,
}

impl ChatAtHand {
    /// Puts its turns, and those that the request brings, into `material`. Without `muted`, no summary may be used.
    fn hand_over(self, request: &Recall, muted: Option<&[&Seen]>, material: &mut Material<'_>) {
        // A summary cannot leave out what has been muted since, so it then gives way to the chat's own sentences.
        let row = self.turns.first().map(|turn| turn.chat);
        let was_said_here = |seen: &&Seen| {
            seen.record.grounds.iter().filter_map(|ground| ground.place).any(|(chat, _)| Some(chat) == row)
        };
        material.chat_summary = self.summary.filter(|_| muted.is_some_and(|muted| !muted.iter().any(was_said_here)));
        let stored = self.turns.into_iter().map(|turn| Turn { key: Some(turn.key), message: turn.message });
        let passed_in = request.turns.iter().map(|message| Turn { message: message.clone(), key: None });
        material.turns = stored.chain(passed_in).collect();
        if let Some((chat_id, _)) = request.chat.as_ref().filter(|_| material.turns.is_empty()) {
            material.warnings.push(format!("There is no chat {chat_id:?} in sight, so it is taken to be a new one"));
        }
    }
}

impl Store {
    pub fn recall(&self, lens: &Lens<'_>, request: &Recall) -> Result<Pack> {
        request.check()?;
        let chat = self.chat_at_hand(lens, request)?;
        if request.personalise {
            return self.personal_pack(lens, request, chat);
        }
        let mut material = Material::default();
        chat.hand_over(request, None, &mut material);
        Ok(material.pack(request, &lens.now))
    }

    fn personal_pack(&self, lens: &Lens<'_>, request: &Recall, chat: ChatAtHand) -> Result<Pack> {
        let (settings, question) = (self.ledger.read(Settings::read)?, request.question.as_str());
        let reads_memory =
            settings.memory && chat.turns.iter().all(|turn| turn.message.mode != Some(ChatMode::NoMemory));
        let cues = Spaced::new(question);
        let wants_summary = cues.asks_about_self();
        let has_subject = !wants_summary && !question.trim().is_empty();
        let limit = (request.budget / PASSAGE_TOKENS).clamp(6, 100);
        let search = || -> Result<_> {
            let query = Query::new(question).limit(limit.max(HITS_FOR_MEMORIES)).now(lens.now.clone());
            let searches = settings.chat_search && has_subject;
            let found = if searches { self.search(lens.from, &query)? } else { Results::default() };
            Ok(((!found.hits.is_empty()).then(|| self.needs_of(question)).flatten(), found))
        };
        let load = || -> Result<_> {
            let shelf = self.shelf(lens, settings.priority)?;
            Ok((if reads_memory && has_subject { self.read_shelf(&shelf)? } else { None }, shelf))
        };
        // Loading allocates most, which is quicker on a thread whose heap has already grown.
        let (loaded, searched) = beside(load, search);
        let ((read, shelf), (needs, mut found)) = (loaded?, searched?);
        let needs = needs.or_else(|| read.as_ref().and_then(|_| self.needs_of(question)));
        let usable = if reads_memory { shelf.usable() } else { Vec::new() };
        let muted: Vec<&Seen> = shelf.all.iter().filter(|seen| seen.memory.status == MemoryStatus::Muted).collect();

        let mut material = Material { wants_summary, ..Material::default() };
        chat.hand_over(request, reads_memory.then_some(&muted), &mut material);
        let memories = shelf.all.iter().map(|seen| &seen.memory);
        material.instructions =
            memories.filter(|one| one.origin == INSTRUCTIONS && one.status == MemoryStatus::Current).collect();
        material.instructions.sort_by_key(|memory| memory.project.is_none());
        material.memories = usable.iter().map(|seen| &seen.memory).collect();
        if let Some(read) = &read {
            let probe = self.vector_of_question(&read.model, question).map(|vector| Probe::new(&vector));
            let asked = Asked { text: question, now: &lens.now, probe, needs: needs.as_ref(), hits: &found.hits };
            material.relevant = read.relevant(&usable, &asked);
            material.relevant.truncate(ANSWERS + request.budget / SHORTEST_MEMORY_TOKENS);
            material.doubted = doubted(&usable, &material.relevant);
        }

        found.hits = self.without_muted(lens, found.hits, &muted)?;
        let wants_reply = cues.asks_what_assistant_said() || needs.is_some_and(|needs| needs.reply >= REPLY_FROM);
        if wants_reply && !found.hits.is_empty() {
            let relevant: Vec<&Seen> = material.relevant.iter().map(|&place| usable[place]).collect();
            material.replies = self.replies(lens, &relevant, &found.hits, &muted)?;
        }
        found.hits.truncate(if wants_reply || calls_for_passages(&cues, &found) { limit } else { 0 });
        material.passages = found.hits;
        material.warnings.extend(found.warnings);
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

    /// `None` without the question's encoder, which is not worth a download.
    fn needs_of(&self, question: &str) -> Option<Needs> {
        let encoder = Some(encoder_for(question)).filter(|encoder| crate::embed::is_cached(encoder))?;
        Some(Needs::of(question, &self.embed_query(encoder, question).ok()?))
    }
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
    let points_back = cues.speaks_of_self() || found.names_time_or_speaker;
    points_back || found.is_close || (!found.weak && !cues.is_question())
}
