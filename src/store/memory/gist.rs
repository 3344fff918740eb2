//! A memory's facets and words. They are kept beside its vectors, since a recall cannot wait to work them out.

use std::collections::BTreeMap;

use super::Store;
use crate::dream::judge::{self, Facets, encoder_for};
use crate::embed::is_cached;
use crate::error::{Error, Result};
use crate::index::decode;
use crate::ledger::{Record, Writer};
use crate::memory::Seen;
use crate::search::term_hashes;

/// Raise this when tokens or facets change their form.
const LAYOUT: u32 = 1;

/// The number of facets, their [code](Facets::code), and the hashes of the terms.
pub(super) struct Gist(Vec<u8>);

/// It stands where a vector has its model's name.
fn name() -> String {
    format!("gist-{LAYOUT}-{}", judge::EDITION)
}

impl Gist {
    /// The vector is from [`encoder_for`].
    pub fn new(text: &str, vector: Option<&[f32]>) -> Self {
        let facets = vector.map_or_else(Vec::new, |vector| Facets::of(text, vector).code());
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

impl Store {
    pub(super) fn gists(&self, memories: &[&Seen]) -> Result<Vec<Gist>> {
        let mut known = self.ledger.read(|reader| reader.memory_vectors(&name(), 0))?;
        let mut missing = BTreeMap::<&str, Vec<&Seen>>::new();
        for &seen in memories.iter().filter(|seen| !known.contains_key(&seen.record.row)) {
            missing.entry(encoder_for(&seen.record.body.text)).or_default().push(seen);
        }
        for (encoder, alike) in &missing {
            // Facets are not worth a download.
            let codes = match is_cached(encoder).then(|| self.memory_codes(alike, encoder)) {
                None | Some(Err(Error::Model { .. })) => continue,
                Some(codes) => codes?,
            };
            let gist = |(seen, code): (&&Seen, &Vec<u8>)| Gist::new(&seen.record.body.text, Some(&decode(code)));
            let gists: Vec<Gist> = alike.iter().zip(&codes).map(gist).collect();
            // Keeping them only saves time, so a store that cannot be written still answers.
            let _ = (self.ledger)
                .write(|writer| alike.iter().zip(&gists).try_for_each(|(seen, gist)| gist.keep(writer, &seen.record)));
            known.extend(alike.iter().zip(gists).map(|(seen, gist)| (seen.record.row, gist.0)));
        }
        let gist = |Seen { memory, record }: &&Seen| {
            // A memory whose own wording is out of sight reads as another of its quotes.
            let stored = known.remove(&record.row).filter(|_| memory.statement == record.body.text);
            stored.map_or_else(|| Gist::new(&memory.statement, None), Gist)
        };
        Ok(memories.iter().map(gist).collect())
    }
}
