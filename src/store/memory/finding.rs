//! Searches memories with the machinery that searches chats, each memory as a chat of one message.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Lens, Store};
use crate::chat::{Cite, Message, Role};
use crate::dream::judge::encoder_for;
use crate::embed::{MULTILINGUAL_MODEL, Purpose};
use crate::error::Result;
use crate::index::{Probe, Snapshot, encode};
use crate::memory::Seen;
use crate::search::{Relevance, rank_texts};
use crate::store::model::embed_checked;

/// A memory that shares no word with a query is not listed under this cosine.
const UNRELATED_BELOW: f32 = 0.1;
const FEW: usize = 32;

/// The index of the memories that were last searched, by their model and their texts.
#[derive(Default)]
pub(in crate::store) struct MemoryIndex(Mutex<Option<Indexed>>);

type Indexed = (Option<String>, Vec<String>, Arc<Snapshot>);

impl Store {
    /// The places in `memories` of those that bear on `question`, the best first.
    pub(super) fn rank_memories(&self, lens: &Lens<'_>, memories: &[&Seen], question: &str) -> Result<Vec<Relevance>> {
        if memories.is_empty() || question.trim().is_empty() {
            return Ok(Vec::new());
        }
        let model = self.model_for(memories)?;
        let probe = self.vector_of_question(&model, question).map(|vector| Probe::new(&vector));
        let snapshot = self.memory_snapshot(memories, probe.as_ref().map(|_| model.as_str()))?;
        rank_texts(&snapshot, question, &lens.now, probe.as_ref())
    }

    /// The store's, unless the memories call for the multilingual one before its messages do.
    pub(super) fn model_for(&self, memories: &[&Seen]) -> Result<String> {
        let wanted = self.ledger.read(|reader| self.wanted_model(reader))?;
        // Telling a language takes time, and with many memories there are messages enough to show an unaccented one.
        let may_be_foreign =
            |text: &str| memories.len() <= FEW || text.chars().any(|c| c.is_alphabetic() && !c.is_ascii());
        let statements = memories.iter().map(|seen| seen.memory.statement.as_str());
        let foreign = statements.filter(|text| may_be_foreign(text) && encoder_for(text) == MULTILINGUAL_MODEL);
        let is_settled = wanted.by_user || wanted.name == MULTILINGUAL_MODEL;
        Ok(if !is_settled && foreign.count() * 10 > memories.len() {
            MULTILINGUAL_MODEL.to_owned()
        } else {
            wanted.name
        })
    }

    pub(super) fn vector_of_question(&self, model: &str, question: &str) -> Option<Vec<f32>> {
        let vector = self.embed_query(model, question);
        vector.inspect_err(|error| self.notice(&format!("Searched memories by keyword alone: {error}"))).ok()
    }

    fn memory_snapshot(&self, memories: &[&Seen], model: Option<&str>) -> Result<Arc<Snapshot>> {
        let texts: Vec<String> = memories.iter().map(|seen| seen.memory.statement.clone()).collect();
        let mut cached = self.memory_index.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., snapshot)) =
            cached.as_ref().filter(|(known, same, _)| known.as_deref() == model && *same == texts)
        {
            return Ok(Arc::clone(snapshot));
        }
        let codes = model.map_or(Ok(Vec::new()), |model| self.memory_codes(memories, model))?;
        let said = memories.iter().map(|seen| seen.memory.said);
        let snapshot = Arc::new(Snapshot::of_texts(texts.iter().map(String::as_str).zip(said), codes)?);
        *cached = Some((model.map(str::to_owned), texts, Arc::clone(&snapshot)));
        Ok(snapshot)
    }

    pub(super) fn memory_codes(&self, memories: &[&Seen], model: &str) -> Result<Vec<Vec<u8>>> {
        let mut codes = self.ledger.read(|reader| reader.memory_vectors(model, 0))?;
        let missing: Vec<&Seen> =
            memories.iter().copied().filter(|seen| !codes.contains_key(&seen.record.row)).collect();
        if !missing.is_empty() {
            let texts: Vec<&str> = missing.iter().map(|seen| seen.record.body.text.as_str()).collect();
            let vectors = embed_checked(&*self.embedder(model)?, &texts, Purpose::Passage)?;
            codes.extend(missing.iter().zip(vectors).map(|(seen, vector)| (seen.record.row, encode(&vector))));
            // Keeping them only saves time, so a store that cannot be written still answers.
            let _ = self.ledger.write(|writer| {
                missing
                    .iter()
                    .try_for_each(|seen| writer.set_memory_vector(&seen.record, model, &codes[&seen.record.row]))
            });
        }
        Ok(memories.iter().filter_map(|seen| codes.remove(&seen.record.row)).collect())
    }

    pub fn search_memories(&self, lens: &Lens<'_>, question: &str) -> Result<Vec<Seen>> {
        let all = self.memories(lens)?;
        let ranked = self.rank_memories(lens, &all.iter().collect::<Vec<_>>(), question)?;
        let mut all: Vec<Option<Seen>> = all.into_iter().map(Some).collect();
        let bearing = ranked.iter().filter(|found| found.coverage > 0.0 || found.cosine >= UNRELATED_BELOW);
        Ok(bearing.filter_map(|found| all[found.place].take()).collect())
    }

    /// The saved words that `cite` points at, as a message.
    pub(in crate::store) fn source_of_memory(&self, lens: &Lens<'_>, cite: Cite) -> Result<Option<Message>> {
        Ok(self.memories(lens)?.into_iter().find_map(|Seen { memory, .. }| {
            let quote = memory
                .evidence
                .into_iter()
                .find(|quote| quote.cite.key == cite.key && quote.quote.get(cite.range()).is_some())?;
            let role = if memory.attributed_to == "assistant" { Role::Assistant } else { Role::User };
            let (source, title) = (Some(memory.origin), Some("The source of a memory".to_owned()));
            Some(Message {
                time: quote.time,
                source,
                title,
                project: memory.project,
                ..Message::new(quote.chat_id, quote.message_id, role, quote.quote)
            })
        }))
    }
}
