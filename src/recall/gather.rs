//! Gathers what a pack may hold.

use crate::error::{Error, Result};
use crate::index::Probe;
use crate::judge::{Needs, encoder_for};
use crate::ledger::{ChatSummary, Stored};
use crate::memory::{Asked, Memories, VisibleMemory};
use crate::recall::{Material, Pack, Recall, RecentMessage};
use crate::search::{Query, Results, Searcher};
use crate::text::cues::Spaced;
use crate::types::{ChatMode, MemoryStatus, Origin, Pin};
use crate::util::beside;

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
    fn hand_over(self, request: &Recall, muted: Option<&[&VisibleMemory]>, material: &mut Material<'_>) {
        // A summary cannot leave out what has been muted since, so it then gives way to the chat's own sentences.
        let row = self.turns.first().map(|turn| turn.chat);
        let was_said_here = |one: &&VisibleMemory| {
            one.record.evidence.iter().filter_map(|evidence| evidence.place).any(|(chat, _)| Some(chat) == row)
        };
        material.chat_summary = self.summary.filter(|_| muted.is_some_and(|muted| !muted.iter().any(was_said_here)));
        let stored = self.turns.into_iter().map(|turn| RecentMessage { key: Some(turn.key), message: turn.message });
        let passed_in = request.turns.iter().map(|message| RecentMessage { message: message.clone(), key: None });
        material.turns = stored.chain(passed_in).collect();
        if let Some((chat_id, _)) = request.chat.as_ref().filter(|_| material.turns.is_empty()) {
            material.warnings.push(format!("There is no chat {chat_id:?} in sight, so it is taken to be a new one"));
        }
    }
}

/// All that a recall uses of a store.
pub(crate) struct Recaller<'a> {
    pub memories: Memories<'a>,
    pub searcher: Searcher<'a>,
}

impl Recaller<'_> {
    pub fn recall(&self, request: &Recall) -> Result<Pack> {
        request.check()?;
        let chat = self.chat_at_hand(request)?;
        if request.personalise {
            return self.personal_pack(request, chat);
        }
        let mut material = Material::default();
        chat.hand_over(request, None, &mut material);
        Ok(material.pack(request, &self.memories.now))
    }

    fn personal_pack(&self, request: &Recall, chat: ChatAtHand) -> Result<Pack> {
        let (settings, question) = (self.memories.ledger.read(|reader| reader.settings())?, request.question.as_str());
        let reads_memory =
            settings.memory && chat.turns.iter().all(|turn| turn.message.mode != Some(ChatMode::NoMemory));
        let cues = Spaced::new(question);
        let wants_summary = cues.asks_about_self();
        let has_subject = !wants_summary && !question.trim().is_empty();
        let limit = (request.budget / PASSAGE_TOKENS).clamp(6, 100);
        let search = || -> Result<_> {
            let query = Query::new(question).limit(limit.max(HITS_FOR_MEMORIES)).now(self.memories.now.clone());
            let searches = settings.chat_search && has_subject;
            let found = if searches { self.searcher.search(self.memories.from, &query)? } else { Results::default() };
            Ok(((!found.hits.is_empty()).then(|| self.needs_of(question)).flatten(), found))
        };
        let load = || -> Result<_> {
            let all = self.memories.loaded(settings.priority)?;
            Ok((if reads_memory && has_subject { self.memories.ranker_of(&all)? } else { None }, all))
        };
        // Loading allocates most, which is quicker on a thread whose heap has already grown.
        let (loaded, searched) = beside(load, search);
        let ((read, all), (needs, mut found)) = (loaded?, searched?);
        let needs = needs.or_else(|| read.as_ref().and_then(|_| self.needs_of(question)));
        let usable = if reads_memory { all.usable() } else { Vec::new() };
        let muted: Vec<&VisibleMemory> =
            all.visible.iter().filter(|one| one.memory.status == MemoryStatus::Muted).collect();

        let mut material = Material { wants_summary, ..Material::default() };
        chat.hand_over(request, reads_memory.then_some(&muted), &mut material);
        let memories = all.visible.iter().map(|one| &one.memory);
        material.instructions =
            memories.filter(|one| one.origin == Origin::Instructions && one.status == MemoryStatus::Current).collect();
        material.instructions.sort_by_key(|memory| memory.project.is_none());
        material.memories = usable.iter().map(|one| &one.memory).collect();
        if let Some(read) = &read {
            let probe = self.memories.vector_of_question(&read.model, question).map(|vector| Probe::new(&vector));
            let asked = Asked {
                text: question,
                now: &self.memories.now,
                probe,
                needs: needs.as_ref(),
                hits: Some(&found.hits),
            };
            material.relevant = read.relevant(&usable, &asked).iter().map(|found| found.place).collect();
            material.relevant.truncate(ANSWERS + request.budget / SHORTEST_MEMORY_TOKENS);
            material.doubted = doubted(&usable, &material.relevant);
        }

        found.hits = self.without_muted(found.hits, &muted)?;
        let wants_reply = cues.asks_what_assistant_said() || needs.is_some_and(|needs| needs.reply >= REPLY_FROM);
        if wants_reply && !found.hits.is_empty() {
            let relevant: Vec<&VisibleMemory> = material.relevant.iter().map(|&place| usable[place]).collect();
            material.replies = self.replies(&relevant, &found.hits, &muted)?;
        }
        found.hits.truncate(if wants_reply || calls_for_passages(&cues, &found) { limit } else { 0 });
        material.passages = found.hits;
        material.warnings.extend(found.warnings);
        Ok(material.pack(request, &self.memories.now))
    }

    fn chat_at_hand(&self, request: &Recall) -> Result<ChatAtHand> {
        let Some((chat_id, source)) = &request.chat else { return Ok(ChatAtHand::default()) };
        self.memories.ledger.read(|reader| match reader.find_chat(self.memories.from, chat_id, source.as_deref()) {
            // A new chat has no turns yet.
            Err(Error::NotFound(_)) => Ok(ChatAtHand::default()),
            chat => {
                let turns = reader.spoken_turns(self.memories.from, chat?)?;
                Ok(ChatAtHand { summary: reader.chat_summary(&turns)?, turns })
            }
        })
    }

    /// `None` without the question's encoder, which is not worth a download.
    fn needs_of(&self, question: &str) -> Option<Needs> {
        let encoder = Some(encoder_for(question)).filter(|encoder| crate::embed::is_cached(encoder))?;
        Some(Needs::of(question, &self.memories.models.embed_query(encoder, question).ok()?))
    }
}

/// Each memory that a later one may have replaced, with that one. That it answers the question settles the doubt.
fn doubted(memories: &[&VisibleMemory], relevant: &[usize]) -> Vec<(usize, usize)> {
    let is_current = |&place: &usize| memories[place].memory.status == MemoryStatus::Current;
    let answers: Vec<usize> = relevant.iter().copied().filter(is_current).take(ANSWERS).collect();
    let names = |one: &VisibleMemory, other: &VisibleMemory| one.record.body.at_odds_with.contains(&other.memory.id);
    let outdates = |later: &VisibleMemory, one: &VisibleMemory| {
        let stands = one.record.body.by_hand || one.memory.pin == Pin::Pinned;
        !stands && later.memory.said > one.memory.said && (names(later, one) || names(one, later))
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
