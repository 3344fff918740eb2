//! The vectors of memories. They are stored, and made again when missing.

use crate::embed::{DEFAULT_MODEL, MULTILINGUAL_MODEL, Purpose, embed_checked};
use crate::error::Result;
use crate::index::{encode, wanted_model};
use crate::judge::Language;
use crate::ledger::Record;
use crate::memory::{Memories, VisibleMemory};

const FEW: usize = 32;

impl Memories<'_> {
    /// The store's, unless the memories call for the multilingual one before its messages do.
    pub(super) fn model_for(&self, memories: &[&VisibleMemory]) -> Result<String> {
        let (wanted, stored) = self.ledger.read(|reader| Ok((wanted_model(reader, self.models)?, reader.model()?)))?;
        // A multilingual store answers with the model that it has until it has moved.
        if let Some(stored) = stored.filter(|stored| !wanted.by_user && stored.name != DEFAULT_MODEL) {
            return Ok(stored.name);
        }
        // Telling a language takes time, and with many memories there are messages enough to show an unaccented one.
        let may_be_foreign =
            |text: &str| memories.len() <= FEW || text.chars().any(|c| c.is_alphabetic() && !c.is_ascii());
        let statements = memories.iter().map(|one| one.memory.statement.as_str());
        let foreign = statements.filter(|text| may_be_foreign(text) && Language::of(text) == Language::Other);
        let is_settled = wanted.by_user || wanted.name == MULTILINGUAL_MODEL;
        Ok(if !is_settled && foreign.count() * 10 > memories.len() {
            MULTILINGUAL_MODEL.to_owned()
        } else {
            wanted.name
        })
    }

    pub(super) fn vector_of_question(&self, model: &str, question: &str) -> Option<Vec<f32>> {
        let vector = self.models.embed_query(model, question);
        vector.inspect_err(|error| self.models.notice(&format!("Searched memories by keyword alone: {error}"))).ok()
    }

    pub(super) fn codes_by(&self, memories: &[&VisibleMemory], model: &str) -> Result<Vec<Vec<u8>>> {
        let records: Vec<&Record> = memories.iter().map(|one| &one.record).collect();
        self.codes(&records, model, |texts| embed_checked(&*self.models.embedder(model)?, texts, Purpose::Passage))
    }

    /// Each memory's vector from `model`. `embed` makes those that are not stored yet.
    pub(in crate::memory) fn codes(
        &self,
        records: &[&Record],
        model: &str,
        embed: impl Fn(&[&str]) -> Result<Vec<Vec<f32>>>,
    ) -> Result<Vec<Vec<u8>>> {
        let Some(first) = records.iter().map(|record| record.row).min() else { return Ok(Vec::new()) };
        let mut codes = self.ledger.read(|reader| reader.memory_vectors(model, first))?;
        let missing: Vec<&Record> = records.iter().copied().filter(|record| !codes.contains_key(&record.row)).collect();
        if !missing.is_empty() {
            let vectors = embed(&missing.iter().map(|record| record.words()).collect::<Vec<_>>())?;
            codes.extend(missing.iter().zip(vectors).map(|(record, vector)| (record.row, encode(&vector))));
            // Keeping them only saves time, so a store that cannot be written still answers.
            let _ = (self.ledger).write(|writer| {
                missing.iter().try_for_each(|record| writer.set_memory_vector(record, model, &codes[&record.row]))
            });
        }
        Ok(records.iter().filter_map(|record| codes.remove(&record.row)).collect())
    }
}
