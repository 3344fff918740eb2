//! The vectors of memories. They are stored, and made again when missing.

use crate::embed::{MULTILINGUAL_MODEL, Purpose, embed_checked};
use crate::error::Result;
use crate::index::{encode, wanted_model};
use crate::judge::encoder_for;
use crate::memory::{Memories, VisibleMemory};

const FEW: usize = 32;

impl Memories<'_> {
    /// The store's, unless the memories call for the multilingual one before its messages do.
    pub(super) fn model_for(&self, memories: &[&VisibleMemory]) -> Result<String> {
        let wanted = self.ledger.read(|reader| wanted_model(reader, self.models))?;
        // Telling a language takes time, and with many memories there are messages enough to show an unaccented one.
        let may_be_foreign =
            |text: &str| memories.len() <= FEW || text.chars().any(|c| c.is_alphabetic() && !c.is_ascii());
        let statements = memories.iter().map(|one| one.memory.statement.as_str());
        let foreign = statements.filter(|text| may_be_foreign(text) && encoder_for(text) == MULTILINGUAL_MODEL);
        let is_settled = wanted.by_user || wanted.name == MULTILINGUAL_MODEL;
        Ok(if !is_settled && foreign.count() * 10 > memories.len() {
            MULTILINGUAL_MODEL.to_owned()
        } else {
            wanted.name
        })
    }

    pub fn vector_of_question(&self, model: &str, question: &str) -> Option<Vec<f32>> {
        let vector = self.models.embed_query(model, question);
        vector.inspect_err(|error| self.models.notice(&format!("Searched memories by keyword alone: {error}"))).ok()
    }

    pub(super) fn memory_codes(&self, memories: &[&VisibleMemory], model: &str) -> Result<Vec<Vec<u8>>> {
        let mut codes = self.ledger.read(|reader| reader.memory_vectors(model, 0))?;
        let missing: Vec<&VisibleMemory> =
            memories.iter().copied().filter(|one| !codes.contains_key(&one.record.row)).collect();
        if !missing.is_empty() {
            let texts: Vec<&str> = missing.iter().map(|one| one.record.body.text.as_str()).collect();
            let vectors = embed_checked(&*self.models.embedder(model)?, &texts, Purpose::Passage)?;
            codes.extend(missing.iter().zip(vectors).map(|(one, vector)| (one.record.row, encode(&vector))));
            // Keeping them only saves time, so a store that cannot be written still answers.
            let _ = self.ledger.write(|writer| {
                missing.iter().try_for_each(|one| writer.set_memory_vector(&one.record, model, &codes[&one.record.row]))
            });
        }
        Ok(memories.iter().filter_map(|one| codes.remove(&one.record.row)).collect())
    }
}
