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

/// The index of the memories that were last searched, by their model and their texts.
#[derive(Default)]
pub(in crate::store) struct MemoryIndex(Mutex<Option<Indexed>>);

type Indexed = (Option<String>, Vec<String>, Arc<Snapshot>);

/// A question's vector, with the name of its model.
pub(super) type Asked = Option<(String, Vec<f32>)>;

impl Store {
    /// The places in `memories` of those that bear on `question`, the best first, and the question's vector.
    pub(super) fn rank_memories(
        &self,
        lens: &Lens<'_>,
        memories: &[&Seen],
        question: &str,
    ) -> Result<(Vec<Relevance>, Asked)> {
        if memories.is_empty() || question.trim().is_empty() {
            return Ok((Vec::new(), None));
        }
        let wanted = self.ledger.read(|reader| self.wanted_model(reader))?;
        let foreign = memories.iter().filter(|seen| encoder_for(&seen.memory.statement) == MULTILINGUAL_MODEL).count();
        let model = if !wanted.by_user && foreign * 10 > memories.len() { MULTILINGUAL_MODEL } else { &wanted.name };
        let asked = match self.embed_query(model, question) {
            Ok(vector) => Some((model.to_owned(), vector)),
            Err(error) => {
                self.notice(&format!("Searched memories by keyword alone: {error}"));
                None
            }
        };
        let snapshot = self.memory_snapshot(memories, asked.as_ref().map(|_| model))?;
        let probe = asked.as_ref().map(|(_, vector)| Probe::new(vector));
        Ok((rank_texts(&snapshot, question, &lens.now, probe.as_ref())?, asked))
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

    fn memory_codes(&self, memories: &[&Seen], model: &str) -> Result<Vec<Vec<u8>>> {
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
        let (ranked, _) = self.rank_memories(lens, &all.iter().collect::<Vec<_>>(), question)?;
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
