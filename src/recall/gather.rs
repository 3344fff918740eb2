//! Gathers what a pack may hold.

use std::sync::Arc;

use super::discretion::asks_about;
use super::passages::Passages;
use super::{Material, Pack, Recall, RecentMessage};
use crate::error::{Error, Result};
use crate::judge::needs::Needs;
use crate::ledger::{Author, ChatSummary, Stored};
use crate::memory::rank::weights::Weights;
use crate::memory::rank::{Asked, Relevance};
use crate::memory::{Hidden, Loaded, Memories, VisibleMemory};
use crate::search::{Filter, Query, Results};
use crate::text::cues::Words;
use crate::types::{ChatMode, MemoryStatus, Metadata, Origin, Pin, Role};
use crate::util::beside;

/// How many hits are looked through for the messages that memories rest on.
const HITS_FOR_MEMORIES: usize = 30;
/// So many of the most relevant memories are taken to answer the question.
const ANSWERS: usize = 5;
/// A memory with its share of the passages takes about this many tokens, and a passage this many.
const MEMORY_TOKENS: usize = 100;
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
    /// Puts its turns, and those that the request brings, into `material`.
    fn hand_over(self, request: &Recall, hidden: &Hidden, may_summarise: bool, material: &mut Material<'_>) {
        let stored = self.turns.into_iter().map(|turn| RecentMessage { key: Some(turn.key), message: turn.message });
        let passed_in = request.turns.iter().map(|message| RecentMessage { message: message.clone(), key: None });
        material.turns = stored.chain(passed_in).collect();
        if let Some((chat_id, _)) = request.chat.as_ref().filter(|_| material.turns.is_empty()) {
            material.warnings.push(format!("There is no chat {chat_id:?} in sight, so it is taken to be a new one"));
        }
        let (all, mut answers_hidden) = (material.turns.len(), false);
        material.turns.retain(|RecentMessage { key, message }| {
            let is_hidden = !hidden.is_empty() && hidden.is_in(*key, message);
            answers_hidden = if message.role == Role::User { is_hidden } else { answers_hidden };
            !is_hidden && !answers_hidden
        });
        // A summary cannot leave out what has been hidden since, so it then gives way to the chat's own sentences.
        material.chat_summary = self.summary.filter(|_| may_summarise && material.turns.len() == all);
    }
}

/// All that a recall uses of a store.
pub(crate) struct Recaller<'a> {
    pub memories: Memories<'a>,
}

/// What a question finds, before anything is chosen.
pub(crate) struct Weighed {
    pub loaded: Arc<Loaded>,
    /// By places among the [usable](Loaded::usable) memories, the best first.
    pub ranked: Vec<Relevance>,
    pub found: Results,
    needs: Option<Needs>,
    request: Words,
}

impl Weighed {
    pub fn passages(&self) -> Passages<'_> {
        Passages { found: &self.found, request: &self.request, needs: self.needs.as_ref() }
    }
}

impl Recaller<'_> {
    pub fn recall(&self, request: &Recall) -> Result<Pack> {
        request.check()?;
        let chat = self.chat_at_hand(request)?;
        if request.personalise {
            return self.personal_pack(request, chat);
        }
        let mut material = Material::default();
        chat.hand_over(request, &self.memories.loaded()?.hidden, false, &mut material);
        Ok(material.pack(request, &self.memories.now))
    }

    /// Looks for up to `hits` hits, of the kinds that are switched on, and ranks the memories if `ranks`.
    pub fn weigh(&self, question: &str, hits: usize, ranks: bool, metadata: &Metadata) -> Result<Weighed> {
        let memories = &self.memories;
        let withheld = memories.ledger.read(|reader| reader.settings())?.withheld();
        let query = Query::new(question)
            .spoken()
            .filter(Filter { withheld, ..Filter::default() }.metadata(metadata.clone()))
            .limit(if hits > 0 { hits.max(HITS_FOR_MEMORIES) } else { 0 })
            .now(memories.now.clone());
        let search = || -> Result<_> {
            let found = if hits > 0 { memories.searcher.search(memories.from, &query)? } else { Results::default() };
            Ok(((!found.hits.is_empty()).then(|| memories.needs_of(&query.text)).flatten(), found))
        };
        let load = || -> Result<_> {
            let loaded = memories.loaded()?;
            Ok((if ranks { memories.ranker_of(&loaded)? } else { None }, loaded))
        };
        // Loading allocates most, which is quicker on a thread whose heap has already grown.
        let (loaded, searched) = beside(load, search);
        let ((ranker, loaded), (needs, mut found)) = (loaded?, searched?);
        let relatedness = memories.models.relatedness(loaded.model());
        found.hits.iter_mut().for_each(|hit| hit.cosine = hit.cosine.map(&relatedness));
        let needs = needs.or_else(|| ranker.as_ref().and_then(|_| memories.needs_of(&query.text)));
        let asked = Asked {
            text: &query.text,
            now: &memories.now,
            needs: needs.as_ref(),
            hits: (hits > 0).then_some(&found.hits),
        };
        let ranked = ranker.map(|ranker| memories.rank(&ranker, &loaded.usable(), &asked)).unwrap_or_default();
        Ok(Weighed { loaded, ranked, found, needs, request: Words::new(question) })
    }

    fn personal_pack(&self, request: &Recall, chat: ChatAtHand) -> Result<Pack> {
        let (settings, question) = (self.memories.ledger.read(|reader| reader.settings())?, request.question.as_str());
        let reads_memory =
            settings.memory && chat.turns.iter().all(|turn| turn.message.mode != Some(ChatMode::NoMemory));
        let wants_summary = Words::new(question).asks_about_self();
        let has_subject = !wants_summary && !question.trim().is_empty();
        let quotes = has_subject && !settings.withheld().is_everything();
        let limit = if quotes { (request.budget / PASSAGE_TOKENS).clamp(6, 100) } else { 0 };
        let weighed = self.weigh(question, limit, reads_memory && has_subject, &request.metadata)?;
        let Weighed { loaded, ranked, found, needs, .. } = &weighed;
        let passing = loaded.usable().into_iter().enumerate();
        let (places, usable): (Vec<usize>, Vec<&VisibleMemory>) =
            passing.filter(|(_, one)| reads_memory && one.passes(&request.metadata)).unzip();

        let mut material = Material {
            project: self.memories.project(),
            wants_summary,
            warnings: found.warnings.clone(),
            ..Material::default()
        };
        chat.hand_over(request, &loaded.hidden, reads_memory, &mut material);
        let memories = loaded.visible.iter().map(|one| &one.memory);
        material.instructions =
            memories.filter(|one| one.origin == Origin::Instructions && one.status == MemoryStatus::Current).collect();
        material.instructions.sort_by_key(|memory| memory.project.is_none());
        material.memories = usable.iter().map(|one| &one.memory).collect();
        let may_be_told = |(place, found): &(usize, &Relevance)| {
            let body = &usable[*place].record.body;
            !body.sensitive
                || settings.sensitive
                || body.author == Author::User
                || asks_about(question, found.cosine, found.coverage > 0.0)
        };
        let bearing = ranked
            .iter()
            .filter(|found| found.bears())
            .filter_map(|found| Some((places.binary_search(&found.place).ok()?, found)))
            .filter(may_be_told);
        material.relevant = bearing.take(ANSWERS + request.budget / MEMORY_TOKENS).map(|(place, _)| place).collect();
        material.doubted = doubted(&usable, &material.relevant);

        let mut passages = weighed.passages().bearing(Weights::of(loaded.model()));
        let wants_reply =
            weighed.request.asks_what_assistant_said() || needs.as_ref().is_some_and(|needs| needs.reply >= REPLY_FROM);
        let discreet =
            |hits| self.discreet(self.without_foreign_rules(hits)?, &loaded.hidden, question, settings.sensitive);
        if wants_reply
            && !(found.hits.is_empty() || (found.is_barren && passages.is_empty() && material.relevant.is_empty()))
        {
            let relevant: Vec<&VisibleMemory> = material.relevant.iter().map(|&place| usable[place]).collect();
            material.replies = discreet(self.replies(&relevant, &found.hits)?)?;
            material.replies.retain(|reply| reply.message.metadata.passes(&request.metadata));
        }
        passages.truncate(limit);
        material.passages = discreet(passages)?;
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
}

/// Each memory that a later one may have replaced, with that one. That it answers the question settles the doubt.
fn doubted(memories: &[&VisibleMemory], relevant: &[usize]) -> Vec<(usize, usize)> {
    let is_current = |&place: &usize| memories[place].memory.status == MemoryStatus::Current;
    let answers: Vec<usize> = relevant.iter().copied().filter(is_current).take(ANSWERS).collect();
    let names = |one: &VisibleMemory, other: &VisibleMemory| one.record.body.at_odds_with.contains(&other.memory.id);
    let outdates = |later: &VisibleMemory, one: &VisibleMemory| {
        let stands = one.record.body.author == Author::User || one.memory.pin == Pin::Pinned;
        !stands && later.memory.said > one.memory.said && (names(later, one) || names(one, later))
    };
    let with_later = |&place: &usize| {
        let later = answers.iter().find(|&&later| outdates(memories[later], memories[place]));
        later.map(|&later| (place, later))
    };
    relevant.iter().filter(|place| is_current(place)).filter_map(with_later).collect()
}
