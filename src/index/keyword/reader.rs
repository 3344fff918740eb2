//! Reads postings across the segments on disk and the tail that is not indexed yet.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tantivy::columnar::Column;
use tantivy::directory::RamDirectory;
use tantivy::indexer::SingleSegmentIndexWriter;
use tantivy::postings::Postings;
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocSet, Index, InvertedIndexReader, SegmentReader, TantivyError, Term};

use super::document::{FIELDS, documents, event_period, tokenizers};
use crate::error::Result;
use crate::index::Traits;
use crate::index::catalog::{Catalog, Entry, NONE};
use crate::index::follow::damaged;
use crate::ledger::{Change, Position, Reader};

/// Sizes the tail's first hash table, which grows as needed.
const TAIL_MEMORY: usize = 1 << 20;

/// The terms of every current chunk, and the catalog that numbers the chunks.
pub(crate) struct Keywords {
    pub catalog: Catalog,
    segments: Vec<Segment>,
}

struct Segment {
    first_doc: u32,
    postings: Arc<InvertedIndexReader>,
    events: Column<u64>,
}

impl Keywords {
    pub(in crate::index) fn load(
        files: Option<(Position, Vec<SegmentReader>)>,
        ledger: &Reader<'_>,
        head: Position,
    ) -> Result<Self> {
        let usable = files.filter(|(position, _)| position.behind(head).is_some());
        let (indexed, on_disk) = usable.map_or((0, Vec::new()), |(position, segments)| (position.seq, segments));
        let (changed, tail) = if indexed < head.seq { index_tail(ledger, indexed)? } else { Default::default() };
        let mut loader = Loader::default();
        for segment in &on_disk {
            loader.add(segment, &changed)?;
        }
        // Chunk ids size a table later on, so a damaged one could ask for any amount of memory.
        let possible = 0..=ledger.last_chunk()?;
        if !loader.entries.iter().all(|entry| possible.contains(&entry.chunk)) {
            return Err(damaged("keyword"));
        }
        for segment in &tail {
            loader.add(segment, &FxHashSet::default())?;
        }
        Ok(loader.finish())
    }

    /// An index in memory of messages that are not the ledger's.
    pub(in crate::index) fn of_changes(changes: impl Iterator<Item = Change>) -> Result<Self> {
        let segments = in_memory(|writer| changes.into_iter().try_for_each(|change| add(writer, &change)))?;
        let mut loader = Loader::default();
        segments.iter().try_for_each(|segment| loader.add(segment, &FxHashSet::default()))?;
        Ok(loader.finish())
    }

    /// Each chunk that holds `term` with how often it does, in the catalog's order.
    pub fn postings(&self, term: &str) -> Result<Vec<(u32, u32)>> {
        let term = Term::from_field_text(FIELDS.text, term);
        let mut found = Vec::new();
        for segment in &self.segments {
            let blocks = segment.postings.read_block_postings(&term, IndexRecordOption::WithFreqs);
            let Some(mut blocks) = blocks.map_err(TantivyError::from)? else { continue };
            let chunk_of_doc = &self.catalog.chunk_of_doc[segment.first_doc as usize..];
            found.reserve(blocks.doc_freq() as usize);
            while !blocks.docs().is_empty() {
                let chunks = blocks.docs().iter().map(|&doc| chunk_of_doc.get(doc as usize).copied().unwrap_or(NONE));
                found.extend(chunks.zip(blocks.freqs().iter().copied()).filter(|&(chunk, _)| chunk != NONE));
                blocks.advance();
            }
        }
        found.sort_by_key(|&(chunk, _)| chunk);
        Ok(found)
    }

    /// Where `term` stands in each of `chunks`, all of which hold it.
    pub fn positions(&self, term: &str, chunks: impl Iterator<Item = u32>) -> Result<FxHashMap<u32, Vec<u32>>> {
        let term = Term::from_field_text(FIELDS.text, term);
        let mut docs: Vec<(u32, u32)> = chunks.map(|chunk| (self.catalog.chunk(chunk).doc, chunk)).collect();
        docs.sort_unstable();
        let mut found = FxHashMap::default();
        for docs in docs.chunk_by(|a, b| self.segment(a.0).first_doc == self.segment(b.0).first_doc) {
            let segment = self.segment(docs[0].0);
            let postings = segment.postings.read_postings(&term, IndexRecordOption::WithFreqsAndPositions);
            let Some(mut postings) = postings.map_err(TantivyError::from)? else { continue };
            for &(doc, chunk) in docs {
                let doc = doc - segment.first_doc;
                if postings.doc() <= doc && postings.seek(doc) == doc {
                    postings.positions(found.entry(chunk).or_default());
                }
            }
        }
        Ok(found)
    }

    /// The periods that a turn speaks of, in seconds since 1970.
    pub fn events(&self, turn: u32) -> impl Iterator<Item = Range<i64>> {
        let doc = self.catalog.chunk(self.catalog.turn(turn).chunks.start).doc;
        let segment = self.segment(doc);
        segment.events.values_for_doc(doc - segment.first_doc).map(event_period)
    }

    fn segment(&self, doc: u32) -> &Segment {
        &self.segments[self.segments.partition_point(|segment| segment.first_doc <= doc) - 1]
    }
}

/// The messages that changed after `seq`, and an index in memory of what they are now.
fn index_tail(ledger: &Reader<'_>, seq: i64) -> Result<(FxHashSet<i64>, Vec<SegmentReader>)> {
    let mut changed = FxHashSet::default();
    let segments = in_memory(|writer| {
        ledger.changes_after(seq, |change| {
            changed.insert(change.message);
            add(writer, &change).map(|()| true)
        })
    })?;
    Ok((changed, segments))
}

fn in_memory(fill: impl FnOnce(&mut SingleSegmentIndexWriter) -> Result<()>) -> Result<Vec<SegmentReader>> {
    let index = Index::builder().schema(FIELDS.schema.clone()).tokenizers(tokenizers());
    let mut writer = index.single_segment_index_writer(RamDirectory::create(), TAIL_MEMORY)?;
    fill(&mut writer)?;
    let segments = writer.finalize()?.searchable_segments()?;
    Ok(segments.iter().map(SegmentReader::open).collect::<tantivy::Result<_>>()?)
}

fn add(writer: &mut SingleSegmentIndexWriter, change: &Change) -> Result<()> {
    Ok(documents(change).try_for_each(|document| writer.add_document(document))?)
}

#[derive(Default)]
struct Loader {
    entries: Vec<Entry>,
    segments: Vec<Segment>,
    speakers: FxHashMap<String, u32>,
    docs: u32,
}

impl Loader {
    fn finish(self) -> Keywords {
        let mut speakers: Vec<_> = self.speakers.into_iter().collect();
        speakers.sort_unstable_by_key(|&(_, number)| number);
        let speakers = speakers.into_iter().map(|(name, _)| name).collect();
        Keywords { catalog: Catalog::new(self.entries, self.docs, speakers), segments: self.segments }
    }

    fn add(&mut self, segment: &SegmentReader, outdated: &FxHashSet<i64>) -> tantivy::Result<()> {
        if segment.max_doc() == 0 {
            return Ok(());
        }
        let (first_entry, first_doc) = (self.entries.len(), self.docs);
        let lengths = segment.get_fieldnorms_reader(FIELDS.text)?;
        self.entries.extend((0..segment.max_doc()).map(|doc| Entry {
            doc,
            length: lengths.fieldnorm(doc),
            speaker: NONE,
            ..Entry::default()
        }));
        let entries = &mut self.entries[first_entry..];
        let mut values = vec![0; entries.len()];
        let mut fill = |field: Field, set: fn(&mut Entry, u64)| -> tantivy::Result<()> {
            segment.fast_fields().u64(FIELDS.schema.get_field_name(field))?.values.get_range(0, &mut values);
            entries.iter_mut().zip(&values).for_each(|(entry, &value)| set(entry, value));
            Ok(())
        };
        fill(FIELDS.chunk, |entry, value| entry.chunk = value.cast_signed())?;
        fill(FIELDS.message, |entry, value| entry.message = value.cast_signed())?;
        fill(FIELDS.chat, |entry, value| entry.chat = value.cast_signed())?;
        fill(FIELDS.place, |entry, value| entry.place = value as u32)?;
        fill(FIELDS.time, |entry, value| entry.time = value.cast_signed())?;
        fill(FIELDS.traits, |entry, value| entry.traits = Traits(value as u16))?;
        fill(FIELDS.fingerprint, |entry, value| entry.fingerprint = value as u32)?;
        if let Some(names) = segment.fast_fields().str(FIELDS.schema.get_field_name(FIELDS.speaker))? {
            let mut numbers = Vec::new();
            for ord in 0..names.num_terms() as u64 {
                let (mut name, next) = (String::new(), self.speakers.len() as u32);
                names.ord_to_str(ord, &mut name)?;
                numbers.push(*self.speakers.entry(name).or_insert(next));
            }
            for entry in entries.iter_mut().filter(|_| !numbers.is_empty()) {
                entry.speaker = names.ords().first(entry.doc).map_or(NONE, |ord| numbers[ord as usize]);
            }
        }
        let mut kept = first_entry;
        for index in first_entry..self.entries.len() {
            let entry = self.entries[index];
            if !segment.is_deleted(entry.doc) && !outdated.contains(&entry.message) {
                self.entries[kept] = Entry { doc: first_doc + entry.doc, ..entry };
                kept += 1;
            }
        }
        self.entries.truncate(kept);
        let events = segment.fast_fields().u64(FIELDS.schema.get_field_name(FIELDS.events))?;
        self.segments.push(Segment { first_doc, postings: segment.inverted_index(FIELDS.text)?, events });
        self.docs += segment.max_doc();
        Ok(())
    }
}
