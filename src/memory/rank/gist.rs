//! A memory's facets and words. They are kept beside its vectors, since a recall cannot wait to work them out.

use std::collections::BTreeMap;

use crate::embed::is_cached;
use crate::error::{Error, Result};
use crate::index::decode;
use crate::judge::Language;
use crate::judge::needs::{self, Facets};
use crate::ledger::{Record, Writer};
use crate::memory::{Memories, VisibleMemory};
use crate::search::term_hashes;

/// Raise this when tokens or facets change their form.
const LAYOUT: u32 = 2;

/// The number of facets, their [code](Facets::code), and the hashes of the terms.
pub(in crate::memory) struct Gist(Vec<u8>);

/// It stands where a vector has its model's name.
fn name() -> String {
    format!("gist-{LAYOUT}-{}", needs::version())
}

impl Gist {
    pub fn new(text: &str, facets: &Facets) -> Self {
        let facets = facets.code();
        let terms = term_hashes(text).into_iter().flat_map(u32::to_le_bytes);
        Self([facets.len() as u8].into_iter().chain(facets).chain(terms).collect())
    }

    pub fn keep(&self, writer: &Writer<'_>, record: &Record) -> Result<()> {
        writer.set_memory_vector(record, &name(), &self.0)
    }

    fn parts(&self) -> (&[u8], &[u8]) {
        self.0.split_first().and_then(|(&facets, rest)| rest.split_at_checked(facets.into())).unwrap_or_default()
    }

    pub fn facets(&self) -> &[u8] {
        self.parts().0
    }

    pub fn terms(&self) -> impl Iterator<Item = u32> {
        self.parts().1.as_chunks().0.iter().map(|&hash| u32::from_le_bytes(hash))
    }
}

impl Memories<'_> {
    pub(super) fn gists(&self, memories: &[&VisibleMemory]) -> Result<Vec<Gist>> {
        let mut known = self.ledger.read(|reader| reader.memory_vectors(&name(), 0))?;
        let mut missing = BTreeMap::<Language, Vec<&VisibleMemory>>::new();
        for &one in memories.iter().filter(|one| !known.contains_key(&one.record.row)) {
            missing.entry(Language::of(one.record.words())).or_default().push(one);
        }
        for (&language, alike) in &missing {
            // Facets are not worth a download.
            let codes = match is_cached(language.model()).then(|| self.codes_by(alike, language.model())) {
                None | Some(Err(Error::Model { .. })) => continue,
                Some(codes) => codes?,
            };
            let gist = |(one, code): (&&VisibleMemory, &Vec<u8>)| {
                Gist::new(&one.record.body.text, &Facets::of(language, one.record.words(), &decode(code)))
            };
            let gists: Vec<Gist> = alike.iter().zip(&codes).map(gist).collect();
            // Keeping them only saves time, so a store that cannot be written still answers.
            let _ = (self.ledger)
                .write(|writer| alike.iter().zip(&gists).try_for_each(|(one, gist)| gist.keep(writer, &one.record)));
            known.extend(alike.iter().zip(gists).map(|(one, gist)| (one.record.row, gist.0)));
        }
        let gist = |VisibleMemory { memory, record }: &&VisibleMemory| {
            // A memory whose own wording is out of sight reads as another of its quotes.
            let stored = known.remove(&record.row).filter(|_| memory.statement == record.body.text);
            stored.map_or_else(|| Gist::new(&memory.statement, &Facets::default()), Gist)
        };
        Ok(memories.iter().map(gist).collect())
    }
}
