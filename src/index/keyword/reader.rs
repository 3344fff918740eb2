//! Reads postings across the segments on disk and the tail that is not indexed yet.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tantivy::columnar::Column;
use tantivy::directory::RamDirectory;
use tantivy::indexer::SingleSegmentIndexWriter;
use tantivy::postings::{Postings, TermInfo};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, Index, InvertedIndexReader, SegmentReader, TantivyError, Term};

use super::document::{FIELDS, documents, event_period, tokenizers};
use super::segments::{KeywordFiles, Tail};
use crate::error::Result;
use crate::index::catalog::{Catalog, NONE, NOWHERE, Place};
use crate::ledger::{Change, Position, Reader};
use crate::util::merge_runs;

/// Sizes the tail's first hash table, which grows as needed.
const TAIL_MEMORY: usize = 1 << 20;

/// The terms of every current chunk, and the catalog that numbers the chunks.
pub(crate) struct Keywords {
    pub catalog: Arc<Catalog>,
    segments: Vec<Segment>,
}

#[derive(Clone, Copy)]
pub(crate) struct Posting {
    pub place: Place,
    /// How often the chunk holds the term.
    pub count: u32,
}

/// Where a term lies in each segment.
pub(crate) struct Located(Vec<Option<TermInfo>>);

struct Segment {
    first_doc: u32,
    postings: Arc<InvertedIndexReader>,
    events: Column<u64>,
}

impl Keywords {
    pub(in crate::index) fn load(
        files: Option<(Position, KeywordFiles)>,
        ledger: &Reader<'_>,
        head: Position,
    ) -> Result<Self> {
        let usable = files.filter(|(position, _)| position.behind(head).is_some());
        let (indexed, files) = usable.map_or_else(Default::default, |(position, files)| (position.seq, files));
        let tail = if indexed < head.seq { index_tail(ledger, indexed)? } else { Tail::default() };
        Self::new(&files, &tail, ledger.last_chunk()?)
    }

    fn new(files: &KeywordFiles, tail: &Tail, last_chunk: i64) -> Result<Self> {
        let (mut segments, mut first_doc) = (Vec::new(), 0);
        for segment in files.segments.iter().chain(&tail.segments).filter(|segment| segment.max_doc() > 0) {
            let events = segment.fast_fields().u64(FIELDS.schema.get_field_name(FIELDS.events))?;
            segments.push(Segment { first_doc, postings: segment.inverted_index(FIELDS.text)?, events });
            first_doc += segment.max_doc();
        }
        Ok(Self { catalog: Arc::new(files.catalog(tail, last_chunk)?), segments })
    }

    /// Fills `found` with each chunk that holds `term`, in the catalog's order.
    pub fn postings(&self, term: &str, found: &mut Vec<Posting>) -> Result<Located> {
        let locate = |segment: &Segment| segment.postings.terms().get(term);
        let located: Vec<_> =
            self.segments.iter().map(locate).collect::<std::io::Result<_>>().map_err(TantivyError::from)?;
        found.clear();
        found.reserve(located.iter().flatten().map(|info| info.doc_freq as usize).sum());
        for (segment, info) in self.segments.iter().zip(&located) {
            let Some(info) = info else { continue };
            let blocks = segment.postings.read_block_postings_from_terminfo(info, IndexRecordOption::WithFreqs);
            let mut blocks = blocks.map_err(TantivyError::from)?;
            let places = self.catalog.places().get(segment.first_doc as usize..).unwrap_or_default();
            while !blocks.docs().is_empty() {
                // Nothing here depends on what is read, so the reads of a block overlap.
                let placed = |(&doc, &count)| Posting { place: *places.get(doc as usize).unwrap_or(&NOWHERE), count };
                found.extend(blocks.docs().iter().zip(blocks.freqs()).map(placed));
                blocks.advance();
            }
        }
        found.retain(|posting| posting.place.chunk != NONE);
        // tantivy merges segments by their size, not their age.
        merge_runs(found, |posting| posting.place.chunk);
        Ok(Located(located))
    }

    /// About how many chunks hold `term`. Those that were replaced since the last merge count too.
    pub fn frequency(&self, term: &str) -> Result<u32> {
        let term = Term::from_field_text(FIELDS.text, term);
        let counts = self.segments.iter().map(|segment| segment.postings.doc_freq(&term));
        Ok(counts.sum::<std::io::Result<u32>>().map_err(TantivyError::from)?)
    }

    /// Up to `most` terms of each segment that start with `opening`.
    pub fn completions(&self, opening: &str, most: usize) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for segment in &self.segments {
            let mut terms = segment.postings.terms().range().ge(opening).into_stream().map_err(TantivyError::from)?;
            let full = found.len() + most;
            while found.len() < full && terms.advance() && terms.key().starts_with(opening.as_bytes()) {
                found.push(String::from_utf8_lossy(terms.key()).into_owned());
            }
        }
        Ok(found)
    }

    /// Where `term` stands in each of `chunks` that holds it.
    pub fn positions(&self, term: &Located, chunks: impl Iterator<Item = u32>) -> Result<FxHashMap<u32, Vec<u32>>> {
        let mut docs: Vec<(u32, u32)> = chunks.map(|chunk| (self.catalog.chunk(chunk).doc, chunk)).collect();
        docs.sort_unstable();
        let mut found = FxHashMap::default();
        for docs in docs.chunk_by(|a, b| self.segment_of(a.0) == self.segment_of(b.0)) {
            let number = self.segment_of(docs[0].0);
            let (segment, Some(info)) = (&self.segments[number], &term.0[number]) else { continue };
            let postings = segment.postings.read_postings_from_terminfo(info, IndexRecordOption::WithFreqsAndPositions);
            let mut postings = postings.map_err(TantivyError::from)?;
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
        let doc = self.catalog.chunk(self.catalog.turn(turn).chunks().start).doc;
        let segment = &self.segments[self.segment_of(doc)];
        segment.events.values_for_doc(doc - segment.first_doc).map(event_period)
    }

    fn segment_of(&self, doc: u32) -> usize {
        self.segments.partition_point(|segment| segment.first_doc <= doc) - 1
    }
}

fn index_tail(ledger: &Reader<'_>, seq: i64) -> Result<Tail> {
    let mut tail = Tail::default();
    tail.segments = in_memory(|writer| {
        ledger.changes_after(seq, |change| {
            tail.messages.insert(change.message);
            tail.chats.insert(change.chat);
            add(writer, &change).map(|()| true)
        })
    })?;
    Ok(tail)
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
